//! A session's title, from its first prompt.

use serde::Deserialize;

const MAX_TITLE_BYTES: usize = 60;
/// dsh's request for a title holds the prompts as JSON on the line after this.
const REQUEST_LEAD: &str = "Generate the session title";

#[derive(Deserialize)]
struct Asked {
    text: String,
}

/// `text` is a prompt, or dsh's request for a title.
pub fn title(text: &str) -> String {
    let asked = text.strip_prefix(REQUEST_LEAD).and_then(|rest| rest.split_once('\n'));
    let asked = asked.and_then(|(_, json)| serde_json::from_str::<Vec<Asked>>(json).ok());
    let prompt = asked.as_ref().and_then(|prompts| prompts.first()).map_or(text, |first| &first.text);
    let line = prompt.lines().map(|line| line.trim_start_matches(['#', '>', '`']).trim()).find(|line| !line.is_empty());
    let line = line.unwrap_or("Untitled");
    if line.len() <= MAX_TITLE_BYTES {
        return line.to_owned();
    }
    let head = &line[..line.floor_char_boundary(MAX_TITLE_BYTES)];
    let word_end = head.rfind(char::is_whitespace).filter(|end| *end > MAX_TITLE_BYTES / 2);
    format!("{}…", head[..word_end.unwrap_or(head.len())].trim_end())
}
