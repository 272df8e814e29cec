//! What the system prompt says about roles, and the look-up for those that it has no room to describe.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use super::{BackgroundMode, Role, Settings, ToolOptions};

pub const LOOKUP_TOOL: &str = "list_roles";
/// For the guidance, which every request carries, and for one answer of the look-up. In UTF-16 units, as dsh counts.
const MAX_LENGTH: usize = 7_900;
/// Less of a description than this says nothing.
const MIN_EXCERPT: usize = 12;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "commands.ts")]
pub struct Guidance {
    /// Empty with no roles and no default, which leaves the prompt as it is without the plugin.
    pub text: String,
    /// The tool that the model needs, because the text does not describe every role in full.
    #[ts(type = "import(\"./subagent.js\").DshTool | null")]
    pub lookup_tool: Option<Value>,
}

fn lookup_tool(row: &ToolOptions) -> Value {
    let query = "A few words about the task, with spaces between them. Leave it out for all roles.";
    json!({
        "name": LOOKUP_TOOL,
        "description": format!("Search the roles that {} takes, and read their whole descriptions.", row.tool_name),
        "properties": {
            "query": { "type": "string", "description": query },
            "after": { "type": "string", "description": "To read on, the last role's id of an earlier answer." },
        },
        "required": [],
    })
}

pub fn guidance(settings: &Settings, row: &ToolOptions) -> Guidance {
    let each: Vec<_> = settings.roles.iter().map(|(id, role)| entry(id, role, &row.tool_name)).collect();
    let whole = around(&each.join("\n"), settings, row);
    if length(&whole) <= MAX_LENGTH {
        return Guidance { text: whole, lookup_tool: None };
    }
    let heading = format!(
        "There are {} roles, too many to describe here. Before you pick one, call {LOOKUP_TOOL} with a few words about \
         the task: it searches all of them and gives their whole descriptions. Their ids, as far as they fit:",
        settings.roles.len()
    );
    let room = MAX_LENGTH.saturating_sub(length(&around(&heading, settings, row)));
    Guidance {
        text: around(&(heading + &abridged(settings, room)), settings, row),
        lookup_tool: Some(lookup_tool(row)),
    }
}

/// The whole guidance, with `list` for the roles.
fn around(list: &str, settings: &Settings, row: &ToolOptions) -> String {
    let tool = &row.tool_name;
    let mut paragraphs = Vec::new();
    if !settings.roles.is_empty() {
        paragraphs.push(format!(
            "You can hand work to subagents in the roles below. When a task fits a role, call {tool} with that role \
             and a `prompt` that holds all that the subagent needs to know. A role brings its own instructions, model \
             and tools, so leave out `provider`, `model` and `reasoningEffort` unless the user asks for them. Calls \
             made in one reply run in parallel. {}",
            collecting(row)
        ));
        paragraphs.push(list.into());
    }
    if let Some(role) = &settings.default_role {
        paragraphs.push(format!("A call of {tool} that names no role uses the role {}.", quoted(role)));
    }
    if let Some(route) = route(&settings.default_provider, &settings.default_model) {
        paragraphs.push(format!("Where neither the call nor a role names a model, {tool} runs on {route}."));
    }
    paragraphs.join("\n\n")
}

/// A line per role within `room`. The ids come first, and the descriptions share what is left.
fn abridged(settings: &Settings, room: usize) -> String {
    let ids: Vec<_> = settings.roles.keys().map(|id| format!("\n- {}", quoted(id))).collect();
    let share = room.saturating_sub(ids.iter().map(|id| length(id)).sum()) / ids.len().max(1);
    let lines = ids.into_iter().zip(settings.roles.values()).map(|(id, role)| id + &excerpt(&role.description, share));
    fitting(lines, room, |line| length(line)).collect()
}

/// A colon and the start of `description`, on one line and within `room`.
fn excerpt(description: &str, room: usize) -> String {
    let whole = format!(": {}", description.split_whitespace().collect::<Vec<_>>().join(" "));
    match length(&whole) {
        _ if room < MIN_EXCERPT || description.trim().is_empty() => String::new(),
        length if length <= room => whole,
        _ => fitting(whole.chars(), room - 1, |c| c.len_utf16()).chain(['…']).collect(),
    }
}

/// The arguments of [`LOOKUP_TOOL`].
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lookup {
    query: Option<String>,
    /// The id of the last role that an earlier answer gave.
    after: Option<String>,
}

/// The roles that hold the most words of the query, in full.
pub fn look_up(settings: &Settings, row: &ToolOptions, Lookup { query, after }: &Lookup) -> String {
    let query = query.as_deref().unwrap_or_default().to_lowercase();
    let words: Vec<_> = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let score = |id: &str, role: &Role| -> usize {
        let (name, about) = (format!("{id} {}", role.display_name).to_lowercase(), role.description.to_lowercase());
        words.iter().map(|word| 2 * usize::from(name.contains(word)) + usize::from(about.contains(word))).sum()
    };
    let scored = settings.roles.iter().map(|(id, role)| (score(id, role), id, role));
    let mut found: Vec<_> = scored.filter(|(score, ..)| *score > 0 || words.is_empty()).collect();
    found.sort_by_key(|(score, ..)| Reverse(*score));
    let start = found.iter().position(|(_, id, _)| Some(*id) == after.as_ref()).map_or(0, |last| last + 1);
    let mut entries = found[start..].iter().map(|(_, id, role)| (*id, entry(id, role, &row.tool_name)));
    // However long it is, one role is always given, or there would be no way past it.
    let Some((mut last, mut answer)) = entries.next() else {
        return "No role matches. Try other words, or leave out `query` to go through all roles.".into();
    };
    let mut left = found.len() - start - 1;
    for (id, entry) in fitting(entries, MAX_LENGTH.saturating_sub(length(&answer)), |(_, entry)| length(entry) + 1) {
        (last, answer, left) = (id, format!("{answer}\n{entry}"), left - 1);
    }
    match left {
        0 => answer,
        _ => format!("{answer}\n\n{left} more match. For the next, call again with \"after\": {}.", quoted(last)),
    }
}

/// The first items, as many as fit in `room`.
fn fitting<T>(items: impl Iterator<Item = T>, room: usize, size: impl Fn(&T) -> usize) -> impl Iterator<Item = T> {
    items.scan(room, move |room, item| {
        *room = room.checked_sub(size(&item))?;
        Some(item)
    })
}

fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

fn collecting(row: &ToolOptions) -> &'static str {
    match (row.enable_run_in_background, row.background_mode) {
        (false, _) => "A call returns the subagent's result.",
        (true, BackgroundMode::OneShot) => {
            "A call returns the subagent's result, or with `run_in_background` a job id for job_output."
        }
        (true, BackgroundMode::Continuable) => {
            "A call returns a subagent id at once, and you are told when the subagent has finished. Continue its \
             conversation with send_message, and release it with close_subagent when you need it no more."
        }
    }
}

fn entry(id: &str, role: &Role, tool: &str) -> String {
    let name = (role.display_name != id).then(|| role.display_name.clone());
    let route = route(&role.provider, &role.model).map(|route| format!("on {route}"));
    let facts: Vec<_> = name.into_iter().chain(route).collect();
    let facts = if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) };
    let colon = if role.description.is_empty() { "" } else { ": " };
    format!("- {tool}({{\"role\": {}, \"prompt\": ...}}){facts}{colon}{}", quoted(id), role.description.trim_end())
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn route(provider: &Option<String>, model: &Option<String>) -> Option<String> {
    let parts: Vec<&str> = provider.iter().chain(model).map(String::as_str).collect();
    (!parts.is_empty()).then(|| parts.join("/"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn settings(count: usize, id: &str, description: &str) -> Settings {
        let role = |n: usize| (format!("{id}-{n}"), json!({ "description": format!("{description} topic{n}.") }));
        Settings::parse(&json!({ "roles": Value::from_iter((0..count).map(role)), "defaultProvider": "codex" })).0
    }

    fn row() -> ToolOptions {
        ToolOptions::parse(&Value::Null).0
    }

    #[test]
    fn two_hundred_roles_are_all_named_within_the_limit_and_can_be_looked_up() {
        let description = "Reviews a change.\nUse it when the user asks. ".repeat(8);
        let settings = settings(200, "code-reviewer", &description);
        let Guidance { text, lookup_tool } = guidance(&settings, &row());
        assert!(
            length(&text) < 8_000 && text.contains("- \"code-reviewer-199\": Reviews a") && text.ends_with("codex.")
        );
        assert_eq!(lookup_tool.unwrap()["name"], "list_roles");
        let find = |query: &str| look_up(&settings, &row(), &Lookup { query: Some(query.into()), after: None });
        assert_eq!(find("TOPIC137"), entry("code-reviewer-137", &settings.roles[137], "subagent_role"));
        assert!(find("change, topic137").starts_with(&find("topic137")));
        assert!(find("nothing").starts_with("No role matches"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 24, rng_seed: proptest::test_runner::RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn every_role_can_be_read_whole(count in 1..300_usize, id in "[a-z审😀]{1,40}", about in "[a-z 审😀\n]{0,200}") {
            let settings = settings(count, &id, &about);
            let Guidance { text: mut read, lookup_tool } = guidance(&settings, &row());
            prop_assert!(length(&read) < 8_000);
            let mut next = lookup_tool.map(|_| Lookup::default());
            while let Some(lookup) = next {
                let answer = look_up(&settings, &row(), &lookup);
                let after = answer.split_once("\"after\": ").map(|(_, id)| id.trim_matches(['"', '.']).to_owned());
                next = after.map(|id| Lookup { query: None, after: Some(id) });
                read += &answer;
            }
            for (id, role) in &settings.roles {
                prop_assert!(read.contains(&entry(id, role, "subagent_role")));
            }
        }
    }
}
