//! The front matter of a Markdown file. Claude Code takes much there that is not YAML.

use serde_json::Value;

use super::fields::Fields;
use crate::roles::form::folded;
use crate::words::{Words, words};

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
    // `description: [beta]` and `description: {{x}}` are prose to whoever typed them.
    let prose = entries.get("description").is_none_or(|value| !value.is_array() && !value.is_object());
    prose.then(|| entries.into_iter().collect())
}

/// A key and the lines of its value.
struct Entry<'a> {
    key: &'a str,
    lines: Vec<&'a str>,
}

impl Entry<'_> {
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
    let mut in_description = false;
    for line in head.lines() {
        let indented = line.starts_with(char::is_whitespace);
        let in_block = entries.last().is_some_and(Entry::is_block);
        // Descriptions often quote dialogues, with lines such as `user: ...` at the margin.
        let opens = |key: &str| if indented || in_description { is_field(&folded(key)) } else { true };
        if let Some((key, value)) = key_and_value(line).filter(|(key, _)| !(indented && in_block) && opens(key)) {
            in_description = folded(key) == "description";
            entries.push(Entry { key, lines: vec![value] });
        } else if line.starts_with('#') && !in_description {
            continue;
        } else if let Some(entry) = entries.last_mut() {
            entry.lines.push(line);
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
