//! Changes a YAML text so that it holds another value, and leaves every other byte of it alone.

mod render;
mod tree;

use std::collections::HashMap;
use std::ops::Range;

pub use render::Style;
use render::{INDENT, Rendered, indented};
use saphyr_parser::ScalarStyle;
use serde_json::Value;
use tree::{Collection, Kind, Member, Node, line_before, line_end, next_token};

const BOM: &str = "\u{feff}";

/// An entry of the mapping at `parent` that has another key afterwards.
pub struct Rename {
    pub parent: Vec<String>,
    pub from: String,
    pub to: String,
}

/// An entry that was deleted, kept so that putting it back restores its comments and its place.
#[derive(Clone)]
pub struct Deleted {
    pub key: String,
    pub value: Value,
    /// The entry's text, from its key on.
    text: String,
    /// The entry's indentation. `None` if it stood between brackets.
    indent: Option<String>,
    /// The key before it, and the comments between that entry and this.
    previous: Option<String>,
    gap: String,
}

pub struct Rewrite<'a> {
    /// What the text holds now, and what it is to hold.
    pub before: &'a Value,
    pub after: &'a Value,
    pub renames: &'a [Rename],
    pub deleted: &'a [Deleted],
    pub style: Style,
}

impl Rewrite<'_> {
    /// The new text and the entries that it no longer has, or `None` for a text that is beyond this editor.
    pub fn apply(&self, text: &str) -> Option<(String, Vec<Deleted>)> {
        let (bom, text) = text.strip_prefix(BOM).map_or(("", text), |rest| (BOM, rest));
        let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let root = tree::parse(text)?;
        let mut editor = Editor {
            rewrite: self,
            text,
            line_break,
            path: Vec::new(),
            anchors: HashMap::new(),
            splices: Vec::new(),
            deleted: Vec::new(),
        };
        editor.visit(&root, Place::Root, self.before, self.after)?;
        editor.splices.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut edited, mut done) = (bom.to_owned(), 0);
        for (range, new) in &editor.splices {
            edited.extend([text.get(done..range.start)?, new]);
            done = range.end;
        }
        edited.push_str(&text[done..]);
        if !editor.splices.is_empty() && !edited.ends_with('\n') {
            edited.push_str(line_break);
        }
        Some((edited, editor.deleted))
    }
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Root,
    /// The value of a member that has lines of its own.
    Block(&'a Member),
    /// The value of a member between brackets.
    Flow(&'a Member),
}

/// How a collection's members change.
struct Pairing<'a> {
    /// For each member: its old value, and its new key and value unless it goes.
    members: Vec<(&'a Value, Option<Entry<'a>>)>,
    added: Vec<Entry<'a>>,
}

type Entry<'a> = (Option<&'a str>, &'a Value);

struct Editor<'a> {
    rewrite: &'a Rewrite<'a>,
    text: &'a str,
    line_break: &'static str,
    path: Vec<String>,
    /// What each anchor that stays stands for afterwards.
    anchors: HashMap<usize, &'a Value>,
    splices: Vec<(Range<usize>, String)>,
    deleted: Vec<Deleted>,
}

impl<'a> Editor<'a> {
    /// Unchanged nodes are visited too: an alias whose anchor changes or goes must get the value that it stood for.
    fn visit(&mut self, node: &'a Node, place: Place<'a>, before: &'a Value, after: &'a Value) -> Option<()> {
        let stays = match &node.kind {
            Kind::Alias(anchor) => self.anchors.get(anchor) == Some(&after),
            Kind::Scalar(..) => before == after,
            Kind::Collection(collection) => match self.pair(collection, before, after) {
                Some(pairing) if self.can_edit(collection, place, &pairing) => {
                    self.edit(node, collection, place, &pairing, after)?;
                    true
                }
                _ => before == after,
            },
        };
        if stays {
            self.anchors.insert(node.anchor, after);
        } else {
            self.replace(node, place, after);
        }
        Some(())
    }

    fn pair(&self, collection: &Collection, before: &'a Value, after: &'a Value) -> Option<Pairing<'a>> {
        match (before, after) {
            (Value::Object(old), Value::Object(new)) => {
                let mut added: indexmap::IndexMap<_, _> =
                    new.iter().map(|(key, value)| (key.as_str(), value)).collect();
                let renames = self.rewrite.renames.iter().filter(|rename| rename.parent == self.path);
                let mut members = Vec::new();
                for member in &collection.members {
                    let (key, _) = member.key.as_ref()?;
                    let renamed =
                        renames.clone().fold(key, |key, rename| if *key == rename.from { &rename.to } else { key });
                    let entry = added.shift_remove_entry(renamed.as_str());
                    members.push((old.get(key)?, entry.map(|(key, value)| (Some(key), value))));
                }
                Some(Pairing { members, added: added.into_iter().map(|(key, value)| (Some(key), value)).collect() })
            }
            (Value::Array(old), Value::Array(new)) if old.len() == collection.members.len() => {
                let (mut surplus, mut new) = (old.len().saturating_sub(new.len()), new.iter().peekable());
                let mut follow = |item: &'a Value| {
                    let goes = surplus > 0 && new.peek() != Some(&item);
                    surplus -= usize::from(goes);
                    (item, new.next_if(|_| !goes).map(|value| (None, value)))
                };
                let members = old.iter().map(&mut follow).collect();
                Some(Pairing { members, added: new.map(|value| (None, value)).collect() })
            }
            _ => None,
        }
    }

    /// A member that shares its line with a dash cannot be cut out, and an empty root is written anew.
    fn can_edit(&self, collection: &Collection, place: Place, pairing: &Pairing) -> bool {
        match collection.members.first() {
            Some(first) if collection.bracket.is_none() => {
                pairing.members[0].1.is_some() || line_before(self.text, first.start).trim().is_empty()
            }
            Some(_) => true,
            None => !matches!(place, Place::Root),
        }
    }

    fn edit(
        &mut self,
        node: &Node,
        collection: &'a Collection,
        place: Place<'a>,
        pairing: &Pairing<'a>,
        after: &Value,
    ) -> Option<()> {
        for (index, (member, &(old, new))) in collection.members.iter().zip(&pairing.members).enumerate() {
            let Some((key, new)) = new else { continue };
            if let (Some((old_key, end)), Some(key)) = (&member.key, key)
                && old_key != key
            {
                // As in JSON, a value may follow the colon with no space, but only after a key in quotes.
                let spaced = self.text[member.after_mark..].starts_with(char::is_whitespace);
                self.splice(member.start..*end, if spaced { self.rewrite.style } else { Style::Quoted }.text(key));
            }
            self.path.push(key.map_or_else(|| index.to_string(), str::to_owned));
            let place = if collection.bracket.is_some() { Place::Flow(member) } else { Place::Block(member) };
            self.visit(&member.value, place, old, new)?;
            self.path.pop();
        }
        match (collection.bracket, place) {
            // `{}` is how an emptied mapping is written. It gets lines again with its first entry.
            (Some(bracket), Place::Block(parent)) if collection.members.is_empty() && after.is_object() => {
                if !pairing.added.is_empty() {
                    self.splice(self.text[..bracket].trim_end().len()..node.span.end, String::new());
                    let indent = self.indent_of(parent) + INDENT;
                    self.add_lines(&[], line_end(self.text, node.span.end), &indent, &pairing.added);
                }
            }
            (Some(bracket), Place::Block(parent)) if self.outgrows_its_line(node, pairing) => {
                let indent = self.indent_of(parent) + INDENT;
                let mut from = self.text[..bracket].trim_end().len();
                for member in &collection.members {
                    self.splice(from..member.start, self.line_break.to_owned() + &indent);
                    from = member.value.span.end;
                }
                self.splice(from..node.span.end, String::new());
                self.add_lines(&[], line_end(self.text, node.span.end), &indent, &pairing.added);
            }
            (Some(bracket), _) => self.edit_flow(bracket, &collection.members, pairing),
            (None, _) => self.edit_block(&collection.members, place, pairing, after)?,
        }
        Some(())
    }

    /// Whether a mapping on one line gains a whole table, such as the roles, which nobody could read or edit on that line.
    fn outgrows_its_line(&self, node: &Node, pairing: &Pairing) -> bool {
        let is_new_table = |&(key, value): &Entry| {
            let is_table = value.as_object().is_some_and(|entries| entries.values().any(Value::is_object));
            is_table && key.is_some() && self.deleted_before(key, value).is_none()
        };
        self.rewrite.style == Style::Readable
            && line_end(self.text, node.span.start) >= node.span.end
            && pairing.members.iter().all(|(_, new)| new.is_some())
            && pairing.added.iter().any(is_new_table)
    }

    fn edit_block(&mut self, members: &[Member], place: Place, pairing: &Pairing, after: &Value) -> Option<()> {
        let (text, indent) = (self.text, self.indent_of(members.first()?));
        let top = if let Place::Block(parent) = place { line_end(text, parent.after_mark) } else { 0 };
        let mut previous: Option<&Member> = None;
        for (member, &(value, new)) in members.iter().zip(&pairing.members) {
            if new.is_none() {
                let start = member.start.checked_sub(indent.len() + self.line_break.len())?;
                let end = line_end(text, member.value.span.end);
                let gap = text.get(previous.map_or(top, |member| line_end(text, member.value.span.end))..start)?;
                self.splice(start..end, String::new());
                self.deleted.extend(member.key.as_ref().map(|(key, _)| Deleted {
                    key: key.clone(),
                    value: value.clone(),
                    text: text[member.start..end].to_owned(),
                    indent: Some(indent.clone()),
                    previous: previous.and_then(|member| member.key.clone()).map(|(key, _)| key),
                    gap: gap.to_owned(),
                }));
            }
            previous = Some(member);
        }
        if pairing.added.is_empty() && pairing.members.iter().all(|(_, new)| new.is_none()) {
            let Place::Block(parent) = place else { return None };
            let end = self.before_comment(parent.after_mark);
            self.splice(end..end, format!(" {after}"));
        }
        self.add_lines(members, top, &indent, &pairing.added);
        Some(())
    }

    /// Adds members after `members`, or after `top` if there are none. One that was deleted goes where it was.
    fn add_lines(&mut self, members: &[Member], top: usize, indent: &str, added: &[Entry]) {
        let end_of = |member: &Member| line_end(self.text, member.value.span.end);
        let bottom = members.last().map_or(top, end_of);
        let mut splices = Vec::new();
        for &(key, value) in added {
            let fits =
                |known: &&Deleted| known.indent.as_deref().is_some_and(|own| members.is_empty() || own == indent);
            let Some(known) =
                self.deleted_before(key, value).filter(fits).filter(|_| added.len() == 1 || !members.is_empty())
            else {
                splices.push((bottom..bottom, self.below(indent, &self.rewrite.style.member(key, value))));
                continue;
            };
            let previous =
                members.iter().find(|member| member.key.as_ref().map(|(key, _)| key) == known.previous.as_ref());
            let at = if known.previous.is_none() { top } else { previous.map_or(bottom, end_of) };
            let after_gap = Some(at + known.gap.len()).filter(|_| self.text[at..].starts_with(&known.gap));
            let at = after_gap.filter(|&end| end == line_end(self.text, end)).unwrap_or(at);
            splices.push((at..at, [self.line_break, known.indent.as_deref().unwrap_or(indent), &known.text].concat()));
        }
        self.splices.append(&mut splices);
    }

    fn edit_flow(&mut self, bracket: usize, members: &[Member], pairing: &Pairing) {
        let (text, style) = (self.text, self.rewrite.style);
        let last_kept = pairing.members.iter().rposition(|(_, new)| new.is_some());
        let render = |&(key, value): &Entry| match self.deleted_before(key, value) {
            Some(Deleted { text, indent: None, .. }) => text.clone(),
            _ => style.inline_member(key, value),
        };
        let added = pairing.added.iter().map(render).collect::<Vec<_>>().join(", ");
        if !added.is_empty() {
            let (at, comma) = match last_kept.map(|index| &members[index].value.span) {
                // Not every parser takes a comma right after a colon.
                Some(value) => (value.end, if value.is_empty() { " , " } else { ", " }),
                None => (bracket + 1, ""),
            };
            self.splice(at..at, format!("{comma}{added}"));
        }
        for (index, (member, &(value, new))) in members.iter().zip(&pairing.members).enumerate() {
            let end = member.value.span.end;
            if new.is_none() {
                self.splice(member.start..end, String::new());
                self.deleted.extend(member.key.as_ref().map(|(key, _)| Deleted {
                    key: key.clone(),
                    value: value.clone(),
                    text: text[member.start..end].to_owned(),
                    indent: None,
                    previous: None,
                    gap: String::new(),
                }));
            }
            let comma = next_token(text, end);
            let is_last_now = last_kept == Some(index) && index + 1 < members.len();
            if (new.is_none() || is_last_now) && text[comma..].starts_with(',') {
                // A comment needs the space before it.
                let rest = text[comma + 1..].trim_start_matches(' ');
                self.splice(
                    comma..if rest.starts_with('#') { comma + 1 } else { text.len() - rest.len() },
                    String::new(),
                );
            }
        }
    }

    fn replace(&mut self, node: &Node, place: Place, value: &Value) {
        let (text, style) = (self.text, self.rewrite.style);
        match place {
            Place::Root => {
                let lines: Vec<_> = style.block(value).lines.iter().map(|line| line.replacen(INDENT, "", 1)).collect();
                let rest = [&text[..node.span.start], &text[node.span.end..]].concat();
                let written = rest.trim_end().to_owned() + &self.below("", &lines);
                self.splice(0..text.len(), written.trim_start_matches(['\r', '\n']).to_owned());
            }
            Place::Flow(member) => match &member.key {
                Some((_, key_end)) => self.splice(*key_end..node.span.end, format!(": {}", style.inline(value))),
                None => self.splice(node.span.clone(), style.inline(value)),
            },
            Place::Block(member) => {
                let Rendered { mut head, mut lines } = style.block(value);
                if member.key.is_none() && head.is_empty() {
                    head = format!(" {}", lines.remove(0).trim_start());
                }
                let first_end = line_end(text, member.after_mark);
                let quoted =
                    matches!(node.kind, Kind::Scalar(_, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted));
                // A comment on the key's line stays there, and so does one after the old value.
                let (head_end, comment) = match node.span.end {
                    end if end <= first_end && (quoted || !text[node.span.clone()].contains(" #")) => (end, ""),
                    end if quoted && node.span.start < first_end => (first_end, &text[end..line_end(text, end)]),
                    end => (self.before_comment(member.after_mark), &text[end..line_end(text, end)]),
                };
                self.splice(member.after_mark..head_end, head);
                let below = comment.to_owned() + &self.below(&self.indent_of(member), &lines);
                self.splice(first_end..line_end(text, node.span.end.max(first_end)), below);
            }
        }
    }

    fn splice(&mut self, range: Range<usize>, new: String) {
        self.splices.push((range, new));
    }

    fn deleted_before(&self, key: Option<&str>, value: &Value) -> Option<&'a Deleted> {
        self.rewrite.deleted.iter().rfind(|known| Some(known.key.as_str()) == key && known.value == *value)
    }

    fn indent_of(&self, member: &Member) -> String {
        " ".repeat(line_before(self.text, member.start).chars().count())
    }

    /// The lines as they are inserted at the end of another.
    fn below(&self, indent: &str, lines: &[String]) -> String {
        lines.iter().map(|line| self.line_break.to_owned() + &indented(indent, line)).collect()
    }

    /// The end of the line that `at` is on, without its comment and the space before that.
    fn before_comment(&self, at: usize) -> usize {
        let line = &self.text[at..line_end(self.text, at)];
        let comment = line.match_indices('#').find(|(at, _)| line[..*at].ends_with([' ', '\t']));
        at + line[..comment.map_or(line.len(), |(at, _)| at)].trim_end().len()
    }
}
