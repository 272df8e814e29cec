//! Finds the JSON in what a model wrote: alone, in a code fence, or with prose around it.

use serde_json::{Deserializer, Value};

/// A stretch of the answer that is JSON, or was meant to be.
pub struct Candidate<'a> {
    pub text: &'a str,
    /// The parser's complaint, if it is malformed.
    pub value: Result<Value, String>,
}

impl Candidate<'_> {
    /// Whether both are objects, or both are arrays.
    pub fn has_brackets_of(&self, other: &Self) -> bool {
        ['{', '['].into_iter().any(|bracket| self.text.starts_with(bracket) && other.text.starts_with(bracket))
    }
}

/// The outermost values, in order. A part of a malformed value is never one, or a cut-off answer could pass for whole.
pub fn candidates(answer: &str) -> impl Iterator<Item = Candidate<'_>> {
    let answer = answer.trim_start_matches('\u{feff}');
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let (before, rest) = answer.split_at(at);
            let first = rest.chars().next()?;
            let found = match first {
                '{' | '[' => bracketed(rest),
                _ if !first.is_whitespace() && begins_line(before) => scalar(rest),
                _ => None,
            };
            at += found.as_ref().map_or(first.len_utf8(), |found| found.text.len());
            if let Some(found) = found.filter(|found| is_meant_as_json(before, found.text, &answer[at..])) {
                return Some(found);
            }
        }
    })
}

fn begins_line(before: &str) -> bool {
    before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| last == '\n')
}

/// Prose has brackets too: a footnote `[1]`, a check box `[ ]`, an index `row["id"]`, or an empty `{}`.
fn is_meant_as_json(before: &str, text: &str, after: &str) -> bool {
    let ends_line =
        after.trim_start_matches([' ', '\t', '\r', '`', '*', '.']).chars().next().is_none_or(|it| it == '\n');
    let lead = before.trim_end_matches("json").trim_end_matches([' ', '`', '*']);
    let stands_apart = ends_line && (begins_line(lead) || lead.ends_with([':', '：']));
    let is_index = text.starts_with('[') && before.ends_with(|last: char| last.is_ascii_alphanumeric() || last == ']');
    stands_apart || (text.contains('"') && !is_index)
}

/// A number, a string, a boolean or null counts only on a line of its own.
fn scalar(rest: &str) -> Option<Candidate<'_>> {
    let text = rest.lines().next()?;
    Some(Candidate { text, value: Ok(serde_json::from_str(text).ok()?) })
}

fn bracketed(rest: &str) -> Option<Candidate<'_>> {
    let mut values = Deserializer::from_str(rest).into_iter();
    match values.next()? {
        Ok(value) => Some(Candidate { text: &rest[..values.byte_offset()], value: Ok(value) }),
        Err(error) => {
            opens_like_json(rest).then(|| Candidate { text: malformed_span(rest), value: Err(error.to_string()) })
        }
    }
}

/// Also true for the JavaScript and Python that models write in its place.
fn opens_like_json(rest: &str) -> bool {
    let inside = rest[1..].trim_start();
    let after_word = inside.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
    inside.starts_with(['"', '\'', '{', '[', '/']) || after_word.starts_with([':', ','])
}

/// Up to the bracket that closes it, or else to the end of its code fence or its paragraph.
fn malformed_span(rest: &str) -> &str {
    let (mut depth, mut in_string, mut is_escaped) = (0, false, false);
    for (at, byte) in rest.bytes().enumerate() {
        match byte {
            b'\n' if ends_block(&rest[at + 1..]) => return &rest[..at],
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = in_string,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string && depth == 1 => return &rest[..=at],
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
    }
    rest
}

fn ends_block(next_line: &str) -> bool {
    let paragraph = next_line.strip_prefix('\n').or_else(|| next_line.strip_prefix("\r\n"));
    next_line.starts_with("```") || paragraph.is_some_and(|text| text.starts_with(|it: char| it.is_alphabetic()))
}
