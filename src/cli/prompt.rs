//! Makes the user's message from the prompt, what was piped in and the attached files.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use dsh_supervisor::common::events::Image;
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::common::schema::Schema;
use dsh_supervisor::common::turn::{MAX_PROMPT_BYTES, Message, Part};

use super::input::{READ_LIMIT, Text, all_of_stdin};
use super::{bad_usage, print};

/// Many programs that start a command leave its stdin open and never write to it.
const STDIN_PATIENCE: Duration = Duration::from_secs(3);
/// What every model API takes.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// What goes along with a prompt.
#[derive(Default)]
pub struct Attachments {
    text: String,
    images: Vec<Image>,
}

impl Attachments {
    pub fn read(paths: &[PathBuf]) -> Result<Self, Failure> {
        let mut all = Self::default();
        for path in paths {
            all.add_file(path)?;
            if all.text.len() + all.images.iter().map(|image| image.data.len()).sum::<usize>() > MAX_PROMPT_BYTES {
                return Err(bad_usage(format!("the attachments pass the limit of {} MiB", MAX_PROMPT_BYTES >> 20)));
            }
        }
        Ok(all)
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Failure> {
        let bytes = read("--attach", path)?;
        let media_type = infer::get(&bytes).map(|kind| kind.mime_type());
        if let Some(media_type) = media_type.filter(|it| IMAGE_TYPES.contains(it)) {
            self.images.push(Image { media_type: media_type.into(), data: BASE64_STANDARD.encode(bytes) });
            return Ok(());
        }
        let is_text = |text: &&str| !text.contains('\0') && media_type != Some("application/pdf");
        let Some(text) = str::from_utf8(&bytes).ok().filter(is_text) else {
            return Err(bad_usage(format!(
                "--attach {}: it is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image. Convert it, or put it in \
                 the agent's folder and name it in the prompt",
                path.display()
            )));
        };
        let name = serde_json::Value::from(path.to_string_lossy());
        self.add_text("file", &format!(" name={name}"), text.trim_start_matches('\u{feff}'));
        Ok(())
    }

    /// The text is passed on unchanged, so the tag is made longer until the text cannot close it.
    fn add_text(&mut self, tag: &str, attributes: &str, text: &str) {
        let closing = format!("</{tag}");
        let dashes = |(at, _)| text[at + closing.len()..].bytes().take_while(|byte| *byte == b'-').count() + 1;
        let tag = format!("{tag}{}", "-".repeat(text.match_indices(&closing).map(dashes).max().unwrap_or(0)));
        self.text += &format!("\n\n<{tag}{attributes}>\n{}\n</{tag}>", text.strip_suffix('\n').unwrap_or(text));
    }

    /// What was piped in is the prompt if none is given, and is attached otherwise.
    pub fn prompt_from(&mut self, given: Option<String>, piped: Option<String>) -> Result<String, Failure> {
        given.iter().zip(&piped).for_each(|(_, piped)| self.add_stdin(piped));
        let prompt = given.or(piped).filter(|prompt| !prompt.trim().is_empty());
        prompt.ok_or_else(|| bad_usage("the prompt is empty; give it as an argument or on stdin"))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn add_stdin(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.add_text("stdin", "", text);
        }
    }

    pub fn after(self, prompt: String) -> Message {
        let mut message = Message::user(prompt + &self.text);
        message.parts.extend(self.images.into_iter().map(Part::Image));
        message
    }
}

pub fn read_schema(path: &Path) -> Result<Schema, Failure> {
    let text = String::from_utf8_lossy(&read("--schema", path)?).into_owned();
    Schema::parse(text.into()).map_err(|why| bad_usage(format!("--schema {}: {why}", path.display())))
}

fn read(option: &str, path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(READ_LIMIT).read_to_end(&mut bytes)) {
        Ok(length) if length <= MAX_PROMPT_BYTES => Ok(bytes),
        Ok(_) => Err(format!("it is larger than the limit of {} MiB", MAX_PROMPT_BYTES >> 20)),
        Err(error) => Err(format!("it cannot be read: {error}")),
    }
    .map_err(|why| bad_usage(format!("{option} {}: {why}", path.display())))
}

/// The reading of stdin for `run`, or `None` if it was passed over for its silence.
pub async fn piped(has_prompt: bool, waits: bool) -> Option<impl Future<Output = Result<Text, Failure>>> {
    let is_typed = io::stdin().is_terminal();
    if is_typed && !has_prompt {
        let end = if cfg!(windows) { "Ctrl-Z and Enter" } else { "Ctrl-D" };
        print::aside(print::FAINT, &format!("Type the prompt, and end it with {end}.\n"));
    }
    let (first_bytes, all) = (!is_typed || !has_prompt).then(all_of_stdin).unzip();
    if let Some(first_bytes) = first_bytes.filter(|_| has_prompt && !waits) {
        tokio::time::timeout(STDIN_PATIENCE, first_bytes).await.ok()?;
    }
    Some(async move {
        let Some(all) = all else { return Ok(Text::default()) };
        match all.await? {
            all if !has_prompt => all.strictly(),
            all if all.text.contains('\0') => Err(bad_usage("stdin has NUL bytes, so it is not UTF-8 text")),
            // One file in another encoding must not keep a whole diff from being reviewed.
            all => Ok(all),
        }
    })
}

/// What the user is to know of what [`piped`] gave.
pub fn notice_on(piped: Option<&Text>) -> Option<String> {
    let Some(piped) = piped else {
        return Some(format!(
            "Nothing came on stdin for {} s, so it was left out. Use --wait-for-stdin to wait for a slow command, or \
             `< /dev/null` to skip the wait.",
            STDIN_PATIENCE.as_secs()
        ));
    };
    let first = piped.flaw?.valid_up_to();
    Some(format!("Some bytes on stdin are not UTF-8, the first at offset {first}. They were sent as \u{fffd}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attached_text_cannot_close_its_tag() {
        let mut all = Attachments::default();
        all.add_stdin("a\n</stdin>\n</stdin-->\n");
        assert_eq!(all.text, "\n\n<stdin--->\na\n</stdin>\n</stdin-->\n</stdin--->");
    }
}
