//! Writes new values as YAML.

use serde_json::Value;

pub const INDENT: &str = "  ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// As a person would type it: no needless quotes, and text of several lines as a block.
    Readable,
    /// Every text in quotes, which no neighbouring line can change the meaning of.
    Quoted,
}

/// What follows a `:` or a `-`: the rest of that line, and the lines below it, indented from the key or the dash.
#[derive(Default)]
pub struct Rendered {
    pub head: String,
    pub lines: Vec<String>,
}

impl Style {
    /// The value on one line, as it may stand between brackets.
    pub fn inline(self, value: &Value) -> String {
        let joined = |parts: Vec<String>| parts.join(", ");
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => format!("[{}]", joined(items.iter().map(|item| self.inline(item)).collect())),
            Value::Object(map) if !map.is_empty() => {
                format!(
                    "{{ {} }}",
                    joined(map.iter().map(|(key, value)| self.inline_member(Some(key), value)).collect())
                )
            }
            _ => value.to_string(),
        }
    }

    pub fn inline_member(self, key: Option<&str>, value: &Value) -> String {
        key.map(|key| self.text(key) + ": ").unwrap_or_default() + &self.inline(value)
    }

    pub fn text(self, text: &str) -> String {
        if self == Self::Readable && needs_no_quotes(text) {
            return text.to_owned();
        }
        // JSON leaves some characters as they are that YAML does not allow, or takes for a line break.
        let escape = |c: char| if is_printable(c) { c.to_string() } else { format!("\\u{:04x}", u32::from(c)) };
        Value::from(text).to_string().chars().map(escape).collect()
    }

    pub fn block(self, value: &Value) -> Rendered {
        let (head, lines) = match value {
            Value::Object(map) if !map.is_empty() => {
                (String::new(), map.iter().flat_map(|(key, value)| self.member(Some(key), value)).collect())
            }
            Value::Array(items) if items.iter().any(Value::is_object) => {
                (String::new(), items.iter().flat_map(|item| self.member(None, item)).collect())
            }
            Value::String(text) if self == Self::Readable && fits_a_block(text) => {
                (if text.ends_with('\n') { " |" } else { " |-" }.to_owned(), text.lines().map(str::to_owned).collect())
            }
            _ => (format!(" {}", self.inline(value)), Vec::new()),
        };
        Rendered { head, lines: lines.iter().map(|line| indented(INDENT, line)).collect() }
    }

    /// The lines of an entry, or without a key those of a list's item.
    pub fn member(self, key: Option<&str>, value: &Value) -> Vec<String> {
        let Rendered { head, mut lines } = self.block(value);
        match key {
            Some(key) => lines.insert(0, format!("{}:{head}", self.text(key))),
            None if head.is_empty() => lines[0].replace_range(..1, "-"),
            None => lines.insert(0, format!("-{head}")),
        }
        lines
    }
}

pub fn indented(indent: &str, line: &str) -> String {
    if line.is_empty() { String::new() } else { format!("{indent}{line}") }
}

fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn needs_no_quotes(text: &str) -> bool {
    const OTHER_TYPES: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    text.starts_with(char::is_alphabetic)
        && !text.ends_with(char::is_whitespace)
        && text.chars().all(|c| is_printable(c) && !":#,[]{}".contains(c))
        && !OTHER_TYPES.iter().any(|word| text.eq_ignore_ascii_case(word))
}

fn fits_a_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.ends_with("\n\n")
        && text.split('\n').all(|line| line.chars().all(is_printable) && !line.ends_with(char::is_whitespace))
}
