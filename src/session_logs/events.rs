//! What the old plugins wrote into a log's events, and what stands there after a repair. Pure.

use std::ops::Range;

use memchr::memmem;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::roles::orchestrate::OLD_EVENT;
use crate::store::FactKind;

const PLUGIN: &str = "dsh-supervisor";
/// The mark on a subagent's first prompt that says that it has terms, which version 0.1.0 called a charter. The plugin
/// writes and reads it too.
const CHARTER_MARK: &str = "dsh-supervisor:charter";
/// dsh carries any source over from a log of this format or a later one.
const FORMAT_WITH_FREE_SOURCES: u32 = 3;
/// A line with none of these needs no parsing.
const SIGNS: [&str; 4] = ["\"dsh-supervisor", "\"orchestrate", "\"charter\"", "\"subagent/descriptor\""];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    version: u32,
    id: String,
    parent_session: Option<String>,
    origin: Option<String>,
    /// How many events a fork took over from its parent.
    #[serde(default)]
    seed_length: u64,
}

impl Header {
    pub fn is_subagent_of(&self, parent: &str) -> bool {
        self.origin.as_deref() == Some("subagent") && self.parent_session.as_deref() == Some(parent)
    }
}

/// What has been taken out of a log.
#[derive(Default)]
pub struct Findings {
    pub facts: Vec<Fact>,
    /// Whether any of it was ours. If not, the log must stay as it is.
    pub ours: bool,
}

pub struct Fact {
    pub kind: FactKind,
    pub id: String,
    pub value: Value,
}

/// The parts that stay raw are never written anew, so a number or half a surrogate pair in them cannot change.
#[derive(Deserialize)]
struct Event<'a> {
    r#type: &'a str,
    seq: u64,
    time: i64,
    #[serde(borrow)]
    data: &'a RawValue,
}

#[derive(Deserialize)]
struct Splice<'a> {
    #[serde(borrow)]
    inserted: Vec<Message<'a>>,
}

#[derive(Deserialize)]
struct Message<'a> {
    id: String,
    #[serde(borrow)]
    content: &'a RawValue,
    #[serde(borrow)]
    source: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OldNotice {
    summary: String,
    notice: String,
    text_zh: String,
}

#[derive(Deserialize)]
struct TextBlock {
    text: String,
}

#[derive(Deserialize)]
struct Descriptor<'a> {
    #[serde(borrow)]
    version: &'a RawValue,
}

#[derive(Deserialize)]
struct OldChange {
    mode: String,
}

/// The lines repaired, if any needed it.
pub fn repair(header: &Header, lines: &[u8], found: &mut Findings) -> Option<Vec<u8>> {
    let signs = SIGNS.map(memmem::Finder::new);
    let suspects = lines.split(|byte| *byte == b'\n').filter(|line| signs.iter().any(|sign| sign.find(line).is_some()));
    let (mut repaired, mut copied) = (Vec::new(), 0);
    for (old, new) in suspects.flat_map(|line| replacements(header, line, found).unwrap_or_default()) {
        let Range { start, end } = place_in(lines, old);
        repaired.extend(&lines[copied..start]);
        repaired.extend(new.to_string().bytes());
        copied = end;
    }
    (copied > 0).then(|| [&repaired, &lines[copied..]].concat())
}

fn place_in(whole: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// Parts of `line`, in order, each with what takes its place.
fn replacements<'a>(header: &Header, line: &'a [u8], found: &mut Findings) -> Option<Vec<(&'a [u8], Value)>> {
    let Event { r#type, seq, time, data } = serde_json::from_slice(line).ok()?;
    let messages = match r#type {
        OLD_EVENT => {
            let OldChange { mode } = parse(data)?;
            found.ours = true;
            found.facts.push(Fact { kind: FactKind::OldMode, id: time.to_string(), value: mode.into() });
            // The event cannot be removed, because events are numbered without a gap. One that does nothing takes its
            // place.
            let nothing = json!({ "target": "next-step", "start": 0, "inserted": [] });
            return Some(vec![(
                line,
                json!({ "type": "agent/inbox/spliced", "seq": seq, "time": time, "data": nothing }),
            )]);
        }
        _ if header.version >= FORMAT_WITH_FREE_SOURCES => return None,
        // dsh refuses the version that 0.1.0 wrote, although the next one only adds an optional field to it.
        "subagent/descriptor" => {
            let Descriptor { version } = parse(data)?;
            return (version.get() == "2").then(|| vec![(version.get().as_bytes(), 3.into())]);
        }
        "user/message" => vec![parse(data)?],
        "agent/inbox/spliced" => parse::<Splice>(data)?.inserted,
        _ => return None,
    };
    let owner = (seq >= header.seed_length).then_some(header.id.as_str());
    let each = messages.iter().filter_map(|message| {
        // A subagent that a later version of ours started on dsh 0.1.0 has only its descriptor to repair.
        found.ours |= message.source.get().contains(CHARTER_MARK);
        let (source, fact) = accepted_source(message, owner)?;
        found.ours = true;
        found.facts.extend(fact);
        Some((message.source.get().as_bytes(), source))
    });
    Some(each.collect())
}

/// For a message with a source of ours, the one that dsh accepts. `owner` is the session, unless it inherited the message.
fn accepted_source(message: &Message, owner: Option<&str>) -> Option<(Value, Option<Fact>)> {
    let mut source: Map<String, Value> = parse(message.source)?;
    let kind = source.get("kind")?.as_str()?.to_owned();
    if kind == PLUGIN {
        let OldNotice { summary, notice, text_zh } = parse(message.source)?;
        let text = parse::<Vec<TextBlock>>(message.content)?.into_iter().map(|block| block.text).collect();
        let fact = Fact { kind: FactKind::Notice, id: text, value: json!({ "kind": notice, "textZh": text_zh }) };
        return Some((json!({ "kind": "plugin", "plugin": PLUGIN, "form": "notice", "summary": summary }), Some(fact)));
    }
    if kind == "user" && source.len() == 2 && source.get("orchestrate") == Some(&Value::Bool(true)) {
        let fact = Fact { kind: FactKind::OrchestratedTask, id: message.id.clone(), value: true.into() };
        return Some((json!({ "kind": "user" }), Some(fact)));
    }
    let charter = source.shift_remove("charter").filter(|charter| charter["choices"].is_array())?;
    if kind == "user" {
        source.entry("rpcId").or_insert(CHARTER_MARK.into());
    }
    Some((source.into(), owner.map(|id| Fact { kind: FactKind::Terms, id: id.into(), value: charter })))
}

fn parse<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Option<T> {
    serde_json::from_str(raw.get()).ok()
}
