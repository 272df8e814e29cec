//! Where each node of a YAML text lies. What the nodes mean is for dsh's own parser to say.

use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle};

pub struct Node {
    /// In bytes, with the node's anchor and tag. An omitted value has an empty span, right after its `:` or `-`.
    pub span: Range<usize>,
    /// The parser's number for the node's anchor, or 0.
    pub anchor: usize,
    pub kind: Kind,
}

pub enum Kind {
    Scalar(String, ScalarStyle),
    /// Holds the number of the anchor.
    Alias(usize),
    Collection(Collection),
}

pub struct Collection {
    /// Where the opening bracket is, if the collection is written between brackets.
    pub bracket: Option<usize>,
    pub members: Vec<Member>,
}

/// An entry of a mapping or an item of a list.
pub struct Member {
    /// Where its key or its dash begins.
    pub start: usize,
    /// The key as JavaScript names it, so `2024` is "2024", and where it ends.
    pub key: Option<(String, usize)>,
    /// Just after its `:` or `-`.
    pub after_mark: usize,
    pub value: Node,
}

/// The root of the text's first document. Gives `None` for a text that is not YAML.
pub fn parse(text: &str) -> Option<Node> {
    let offsets: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    let byte = |index: usize| offsets.get(index).copied().unwrap_or(text.len());
    let mut events = Vec::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.ok()?;
        if !matches!(event, Event::StreamStart | Event::DocumentStart(_)) {
            events.push((event, byte(span.start.index())..byte(span.end.index())));
        }
    }
    let mut builder = Builder { text, events: events.into_iter().peekable() };
    if matches!(builder.events.peek(), Some((Event::StreamEnd, _))) {
        return Some(Node { span: 0..0, anchor: 0, kind: Kind::Scalar(String::new(), ScalarStyle::Plain) });
    }
    builder.node(0)
}

struct Builder<'a> {
    text: &'a str,
    events: std::iter::Peekable<std::vec::IntoIter<(Event<'a>, Range<usize>)>>,
}

impl Builder<'_> {
    /// `omitted_at` is where the node lies if it has no text.
    fn node(&mut self, omitted_at: usize) -> Option<Node> {
        let (event, span) = self.events.next()?;
        match event {
            Event::Alias(anchor) => Some(Node { span, anchor: 0, kind: Kind::Alias(anchor) }),
            Event::Scalar(value, style, anchor, tag) => {
                let omitted = style == ScalarStyle::Plain
                    && (anchor, tag.is_none()) == (0, true)
                    && (value.is_empty() || !self.text[span.clone()].starts_with(value.chars().next()?));
                let span =
                    if omitted { omitted_at..omitted_at } else { self.trimmed(span, &value, style, omitted_at)? };
                Some(Node { span, anchor, kind: Kind::Scalar(value.into_owned(), style) })
            }
            Event::MappingStart(anchor, _) => self.collection(span, anchor, true, omitted_at),
            Event::SequenceStart(anchor, _) => self.collection(span, anchor, false, omitted_at),
            _ => None,
        }
    }

    /// The parser's span of a scalar runs on over the space and the comment that follow it.
    fn trimmed(&self, span: Range<usize>, value: &str, style: ScalarStyle, after_mark: usize) -> Option<Range<usize>> {
        let source = &self.text[span.clone()];
        let length = match style {
            ScalarStyle::Plain => source.trim_end().len(),
            ScalarStyle::SingleQuoted => closing_quote(source, '\'')?,
            ScalarStyle::DoubleQuoted => closing_quote(source, '"')?,
            // Blank lines at the end belong to a block that keeps them.
            _ if value.ends_with("\n\n") => {
                source.rfind('\n').map(|end| end - usize::from(source[..end].ends_with('\r')))?
            }
            _ => source.trim_end_matches([' ', '\r', '\n']).len(),
        };
        let block = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded);
        Some(if block { next_token(self.text, after_mark) } else { span.start }..span.start + length)
    }

    fn collection(&mut self, opening: Range<usize>, anchor: usize, keyed: bool, after_mark: usize) -> Option<Node> {
        // For a list that is not indented, the parser's span begins after the first dash.
        let start = if after_mark == 0 { opening.start } else { opening.start.min(next_token(self.text, after_mark)) };
        let mut first = next_token(self.text, start);
        while first < opening.end && self.text[first..].starts_with(['&', '!']) {
            first = next_token(self.text, first + self.text[first..].find(char::is_whitespace)?);
        }
        let bracket = self.text[first..].starts_with(['{', '[']).then_some(first);
        let mut members: Vec<Member> = Vec::new();
        while !matches!(self.events.peek()?.0, Event::MappingEnd | Event::SequenceEnd) {
            let from = members.last().map_or(first, |member| member.value.span.end);
            members.push(if keyed { self.entry(from)? } else { self.item(from, bracket.is_some())? });
        }
        self.events.next();
        let mut end = members.last().map_or(first + 1, |member| member.value.span.end);
        if bracket.is_some() {
            let next = next_token(self.text, end);
            end = if self.text[next..].starts_with(',') { next_token(self.text, next + 1) } else { next } + 1;
        }
        let span = start.max(after_mark)..end;
        Some(Node { span, anchor, kind: Kind::Collection(Collection { bracket, members }) })
    }

    fn entry(&mut self, from: usize) -> Option<Member> {
        let key = self.node(from)?;
        let colon = next_token(self.text, key.span.end);
        let after_mark = if self.text[colon..].starts_with(':') { colon + 1 } else { key.span.end };
        let name = match key.kind {
            Kind::Scalar(name, ScalarStyle::Plain) => match yaml_serde::from_str::<serde_json::Value>(&name) {
                Ok(value) if value.is_number() || value.is_boolean() => value.to_string(),
                _ => name,
            },
            Kind::Scalar(name, _) => name,
            _ => return None,
        };
        Some(Member {
            start: key.span.start,
            key: Some((name, key.span.end)),
            after_mark,
            value: self.node(after_mark)?,
        })
    }

    fn item(&mut self, from: usize, in_brackets: bool) -> Option<Member> {
        let start = if in_brackets { self.events.peek()?.1.start } else { next_token(self.text, from) };
        let after_mark = start + usize::from(!in_brackets);
        Some(Member { start, key: None, after_mark, value: self.node(after_mark)? })
    }
}

/// The length of `source` up to the end of its first quoted text.
fn closing_quote(source: &str, quote: char) -> Option<usize> {
    let mut letters = source.char_indices().skip_while(|&(_, letter)| letter != quote).skip(1).peekable();
    while let Some((at, letter)) = letters.next() {
        let doubled = letter == quote && letters.peek().is_some_and(|&(_, next)| next == quote);
        if if quote == '"' { letter == '\\' } else { doubled } {
            letters.next();
        } else if letter == quote {
            return Some(at + 1);
        }
    }
    None
}

/// The first place from `at` on that is neither space nor a comment.
pub fn next_token(text: &str, mut at: usize) -> usize {
    loop {
        at = text.len() - text[at..].trim_start_matches([' ', '\t', '\r', '\n']).len();
        if !text[at..].starts_with('#') {
            return at;
        }
        at = line_end(text, at);
    }
}

/// Where the line that holds `at` ends, before its line break.
pub fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(['\r', '\n']).map_or(text.len(), |length| at + length)
}

/// What stands before `at` on its line.
pub fn line_before(text: &str, at: usize) -> &str {
    &text[text[..at].rfind(['\r', '\n']).map_or(0, |end| end + 1)..at]
}
