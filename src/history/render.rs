//! Words messages as one prompt.

use std::borrow::Cow;

use super::images::{Attached, images_of};
use super::{Handover, Kind, Reader, kind};
use crate::common::commands::name_in;
use crate::common::turn::{MAX_PROMPT_BYTES, Message, Part};
use crate::protocols::Prompt;

/// About 100,000 tokens, which leaves room to work in the smallest context of the presets' default models.
pub(super) const MAX_HISTORY_BYTES: usize = 400_000;
const MAX_DIGEST_BYTES: usize = 16_000;
pub(super) const MAX_TOOL_BYTES: usize = 4_000;

#[derive(Default)]
pub(super) struct Sections<'m> {
    pub instructions: Vec<&'m Message>,
    pub earlier: Vec<&'m Message>,
    pub current: Vec<&'m Message>,
}

impl Sections<'_> {
    pub fn render(&self, reader: &Reader) -> Handover {
        if self.earlier.is_empty() && self.current.is_empty() {
            return Default::default();
        }
        let mut blocks: Vec<Cow<str>> = Vec::new();
        if !reader.continues {
            blocks.extend(reader.opening.iter().copied().map(Cow::from));
        }
        blocks.extend(self.instructions.iter().flat_map(|message| texts(message)).map(Cow::from));
        let usual = if reader.keeps_session { MAX_HISTORY_BYTES } else { MAX_PROMPT_BYTES / 2 };
        let budget = reader.max_history_bytes.unwrap_or(usual);
        // No earlier image is attached once the model has refused a message, because one of them may have been the
        // cause.
        let may_attach = reader.takes_images && reader.refused.is_empty() && reader.max_history_bytes.is_none();
        let attached = if may_attach { Attached::latest_of(&self.earlier) } else { Attached::default() };
        let (transcript, omitted) = transcript(&self.earlier, budget, &attached);
        if !transcript.is_empty() {
            let lead = if reader.continues {
                "These messages were added to the conversation since your last reply."
            } else {
                "This is the conversation so far."
            };
            let next = if self.current.is_empty() { "Carry on from there." } else { "The message to answer follows." };
            blocks.push(format!("{lead} What it records is done; do not do it again.\n{transcript}\n{next}").into());
        }
        let command = self.command();
        let others = self.current.iter().flat_map(|message| texts(message));
        let others = others.filter(|text| !command.iter().any(|part| std::ptr::eq(*part, *text)));
        blocks.extend(others.chain(command.iter().copied()).map(Cow::from));
        let earlier = attached.images();
        let images = earlier.iter().copied().chain(images_of(&self.current)).cloned();
        let command_bytes = command.join("\n\n").trim_start().len();
        Handover {
            prompt: Prompt {
                text: blocks.join("\n\n"),
                images: images.collect(),
                command_bytes,
                earlier_images: earlier.len(),
            },
            omitted,
            omitted_images: images_of(&self.earlier).count() - earlier.len(),
            asked: self.current.iter().filter_map(|message| message.id.clone()).collect(),
            history_bytes: transcript.len() + earlier.iter().map(|image| image.data.len()).sum::<usize>(),
            ..Handover::default()
        }
    }

    /// The text that may be a command for the agent, and then the notes of the files that were attached to it. They are
    /// moved behind what the host has added.
    fn command(&self) -> Vec<&str> {
        let typed = self.current.iter().rfind(|message| matches!(message.source.as_str(), "" | "user"));
        let mut parts: Vec<_> = typed.or(self.current.last()).into_iter().flat_map(|message| texts(message)).collect();
        // dsh puts the files first.
        if parts.first().is_some_and(|first| name_in(first).is_none()) {
            parts.rotate_right(1);
        }
        let Some(name) = parts.first().and_then(|first| name_in(first)) else {
            let last = self.current.last().and_then(|message| texts(message).last());
            return last.into_iter().filter(|last| last.trim_start().starts_with('/')).collect();
        };
        // For one of its own skills, dsh has added that skill's text.
        let opening = format!("<skill_content name=\"{name}\">");
        let is_hosts = self.current.iter().flat_map(|message| texts(message)).any(|text| text.starts_with(&opening));
        if is_hosts { Vec::new() } else { parts }
    }
}

pub(super) fn recalled(forgotten: &str, prompt: &str) -> String {
    format!(
        "This earlier message was interrupted, and is context only.\n<earlier>\n{forgotten}\n</earlier>\n\n{prompt}"
    )
}

/// The earlier reminder followed by the new one, cut short enough to be stored.
pub fn reminder(earlier: Option<&str>, more: &str) -> String {
    let both: Vec<_> = earlier.into_iter().chain([more]).collect();
    clip(&both.join("\n\n"), 2 * MAX_HISTORY_BYTES).into_owned()
}

/// A summary made without a model: the opening and the latest messages. The last message asks for the summary.
pub fn digest(messages: &[Message]) -> String {
    let covered = &messages[..messages.len().saturating_sub(1)];
    let spoken = |message: &&Message| matches!(kind(message), Kind::Input | Kind::Model | Kind::Summary);
    let (transcript, _) =
        transcript(&covered.iter().filter(spoken).collect::<Vec<_>>(), MAX_DIGEST_BYTES, &Attached::default());
    format!("No agent could write a summary, so this is the start and the end of the conversation.\n{transcript}")
}

fn texts(message: &Message) -> impl Iterator<Item = &str> {
    message.parts.iter().filter_map(|part| match part {
        Part::Text { text } => Some(text.as_str()),
        _ => None,
    })
}

/// Keeps the first message, which sets the task, and as many of the latest as fit.
fn transcript(messages: &[&Message], budget: usize, attached: &Attached) -> (String, usize) {
    let entries: Vec<String> = messages.iter().filter_map(|message| entry(message, attached)).collect();
    let Some((first, rest)) = entries.split_first() else { return Default::default() };
    let fits = entries.iter().map(String::len).sum::<usize>() <= budget;
    let longest = if fits { usize::MAX } else { budget / 2 };
    let first = clip(first, longest);
    let mut room = budget.saturating_sub(first.len());
    let mut kept: Vec<Cow<str>> = Vec::new();
    for entry in rest.iter().rev().map(|entry| clip(entry, longest)) {
        if entry.len() > room && !kept.is_empty() {
            break;
        }
        room = room.saturating_sub(entry.len());
        kept.push(entry);
    }
    let omitted = rest.len() - kept.len();
    if omitted > 0 {
        kept.push(format!("[{omitted} messages left out]").into());
    }
    kept.push(first);
    kept.reverse();
    (format!("<conversation>\n{}\n</conversation>", kept.join("\n")), omitted)
}

fn entry(message: &Message, attached: &Attached) -> Option<String> {
    let parts: Vec<Cow<str>> = (message.parts.iter())
        .map(|part| match part {
            Part::Text { text } => text.into(),
            Part::Image(image) => attached.mark(image).into(),
            Part::ToolCall { name, arguments } => {
                format!("[called {name}: {}]", clip(arguments, MAX_TOOL_BYTES)).into()
            }
            Part::ToolResult { text } => clip(text, MAX_TOOL_BYTES),
        })
        .collect();
    let speaker = match kind(message) {
        Kind::Model => "assistant",
        Kind::ToolResult => "tool",
        Kind::Summary => "summary",
        _ => "user",
    };
    // A tool's output must not be able to close its entry and go on as the user.
    let body = parts.join("\n").replace("</entry", "<\\/entry");
    (!body.is_empty()).then(|| format!("<entry from=\"{speaker}\">\n{body}\n</entry>"))
}

/// Cuts the middle, because a command's verdict is at its end.
pub(super) fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(limit / 2), text.ceil_char_boundary(text.len() - limit / 2));
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..]).into()
}
