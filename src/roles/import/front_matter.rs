//! The front matter of a Markdown file. Claude Code takes much there that is not YAML.

use serde_json::Value;

use super::fields::Fields;
use crate::common::words::{Words, words};
use crate::roles::form::folded;

/// Folded words that begin a line of a dialogue, which descriptions often quote.
const DIALOGUE: [&str; 7] = ["user", "human", "assistant", "context", "commentary", "example", "examples"];

/// The fields and the body. `is_field` tells a folded key from a line of prose that holds a colon.
pub fn split(text: &str, is_field: impl Fn(&str) -> bool) -> Result<(Fields, &str), Words> {
    let (opening, rest) = text.trim_start().split_once('\n').unwrap_or_default();
    if !is_fence(opening) {
        return Err(words!(
            "it does not open with front matter between two --- lines",
            "文件开头没有由两行 --- 包围的 front matter"
        ));
    }
    let length: usize = rest.split_inclusive('\n').take_while(|line| !is_fence(line)).map(str::len).sum();
    let (head, body) = rest.split_at(length);
    if body.is_empty() {
        return Err(words!("its front matter has no closing --- line", "front matter 缺少结尾的 --- 行"));
    }
    let entries = match as_yaml(head) {
        Some(entries) => entries,
        None => entry_by_entry(head, is_field)?,
    };
    Ok((Fields::new(entries)?, body.trim_start_matches('-').trim()))
}

fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

fn as_yaml(text: &str) -> Option<Vec<(String, Value)>> {
    // Nesting costs the parser quadratic time, and aliases exponential memory. No real file has much of either.
    if text.matches(['[', '{']).count() > 500 || (text.contains('&') && text.matches('*').count() > 8) {
        return None;
    }
    let mapping: yaml_serde::Mapping = yaml_serde::from_str(text).ok()?;
    let Ok(Value::Object(entries)) = serde_json::to_value(mapping) else { return None };
    // `description: [beta]` and `description: {{x}}` parse as collections, but were meant as text.
    let prose = entries.get("description").is_none_or(|value| !value.is_array() && !value.is_object());
    prose.then(|| entries.into_iter().collect())
}

/// A key and the lines of its value.
struct Entry<'a> {
    key: &'a str,
    indent: usize,
    lines: Vec<&'a str>,
    /// The lines have opened an `<example>` and not closed it.
    in_example: bool,
}

impl<'a> Entry<'a> {
    fn push(&mut self, line: &'a str) {
        let (opened, closed) = (line.rfind("<example"), line.rfind("</example"));
        self.in_example = opened.or(closed).map_or(self.in_example, |_| opened > closed);
        self.lines.push(line);
    }

    fn is_description(&self) -> bool {
        folded(self.key) == "description"
    }

    /// Whether a key that we do not know, at this depth, begins the next field and is no part of this one's value.
    fn ends_at(&self, key: &str, indent: usize) -> bool {
        let is_capitalised = |key: &str| key.starts_with(char::is_uppercase);
        let typed_alike = key.is_ascii() && !key.contains(' ') && is_capitalised(key) == is_capitalised(self.key);
        let is_prose = !typed_alike || self.in_example || DIALOGUE.contains(&folded(key).as_str());
        indent <= self.indent && !(self.is_description() && is_prose)
    }

    /// Whether the value stands below the key, so that indented lines belong to it.
    fn is_block(&self) -> bool {
        matches!(self.lines[0], "" | "|" | "|-" | "|+" | ">" | ">-" | ">+")
    }

    /// As YAML where it is that, else as typed.
    fn value(&self) -> Value {
        let parsed = as_yaml(&format!("{}: {}", self.key, self.lines.join("\n")));
        if let Some([(_, value)]) = parsed.as_deref() {
            return value.clone();
        }
        self.lines[usize::from(self.is_block())..].join("\n").into()
    }
}

fn entry_by_entry(head: &str, is_field: impl Fn(&str) -> bool) -> Result<Vec<(String, Value)>, Words> {
    let mut entries: Vec<Entry> = Vec::new();
    for line in head.lines() {
        let (last, indent) = (entries.last(), line.len() - line.trim_start().len());
        let in_block = last.is_some_and(|entry| entry.is_block() && indent > entry.indent);
        let opens = |key: &str| is_field(&folded(key)) || last.is_none_or(|entry| entry.ends_at(key, indent));
        // In a description of several lines, a `#` begins a heading.
        let in_prose = |entry: &Entry| entry.is_description() && (entry.lines.len() > 1 || entry.in_example);
        if let Some((key, value)) = key_and_value(line).filter(|(key, _)| !in_block && opens(key)) {
            entries.push_mut(Entry { key, indent, lines: Vec::new(), in_example: false }).push(value);
        } else if line.starts_with('#') && !last.is_some_and(in_prose) {
            continue;
        } else if let Some(entry) = entries.last_mut() {
            entry.push(line);
        } else if !line.trim().is_empty() {
            return Err(words!(
                "its front matter is not made of `key: value` lines",
                "front matter 不是由 `key: value` 行组成的"
            ));
        }
    }
    Ok(entries.iter().map(|entry| (entry.key.to_owned(), entry.value())).collect())
}

fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once([':', '：', '='])?;
    let key = key.trim().trim_matches(['"', '\'']);
    let is_key = key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || "-_ ".contains(c));
    (is_key && key.split(' ').count() <= 2).then(|| (key, value.trim()))
}
