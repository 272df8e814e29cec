//! Claude Code's agent files: front matter, then the system prompt.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::fields::{Fields, suggests_restriction};
use super::{RoleFile, front_matter};
use crate::common::access::{Access, ToolFilter};
use crate::common::isolation::Isolation;
use crate::common::words::{Words, listed, words};
use crate::config::{RouteInfo, dsh_tool_names};
use crate::roles::form::folded;

/// The known fields, folded, without those that [`suggests_restriction`] knows.
const FIELDS: &[&str] = &[
    "name",
    "description",
    "model",
    "effort",
    "color",
    "hooks",
    "skills",
    "mcpservers",
    "memory",
    "background",
    "initialprompt",
];

/// dsh's tools that change nothing.
const READING_TOOLS: [&str; 5] = ["read", "glob", "grep", "web_search", "web_fetch"];
/// git's commands that change nothing.
const READING_GIT: [&str; 5] = ["diff", "log", "show", "status", "blame"];

pub fn read(stem: &str, text: &str, route: Option<&RouteInfo>) -> Result<RoleFile, Words> {
    let (mut fields, body) = front_matter::split(text, |key| FIELDS.contains(&key) || suggests_restriction(key))?;
    let mut file = RoleFile::named(&mut fields, stem)?;
    if file.role.description.is_empty() {
        return Err(words!("it has no description", "缺少 description"));
    }
    file.role.persona = Some(body.to_owned()).filter(|body| !body.is_empty());
    file.role.reasoning_effort = fields.text("effort")?.map(|effort| effort.to_lowercase());
    file.role.tool_filter = read_filter(&mut fields, &mut file)?;
    if let Some(model) = fields.text("model")?.filter(|model| !model.eq_ignore_ascii_case("inherit")) {
        file.bind(model, route, "Claude Code");
    }
    if file.role.tool_filter.as_ref().and_then(|filter| filter.allow.as_ref()).is_some_and(Vec::is_empty) {
        file.notes.push(words!("it has no tools at all", "它没有任何工具"));
    }
    if let Some(isolation) = fields.text("isolation")? {
        file.role.isolation = isolation.to_lowercase().parse::<Isolation>().ok();
        file.lost_restrictions.extend(file.role.isolation.is_none().then(|| format!("isolation {isolation}")));
    }
    fields.take("color");
    let (restrictions, others) =
        fields.rest(|key, value| suggests_restriction(key) || (key == "hooks" && guards(value)));
    file.lost_restrictions.extend(restrictions);
    file.note_left_out(others);
    Ok(file)
}

/// Whether hooks may refuse a tool call.
fn guards(hooks: &Value) -> bool {
    let refuses = |event: &String| matches!(folded(event).as_str(), "pretooluse" | "permissionrequest");
    hooks.as_object().is_none_or(|events| events.keys().any(refuses))
}

type Names = IndexSet<String>;

fn read_filter(fields: &mut Fields, file: &mut RoleFile) -> Result<Option<ToolFilter>, Words> {
    // `allowed-tools` belongs to skills and Claude Code ignores it here, but whoever wrote it meant `tools`.
    let tools = fields.take("tools").or_else(|| fields.take("allowed-tools"));
    let tools = tools
        .map(|value| rules(&value).ok_or_else(|| words!("tools must be a list of names", "tools 必须是名称列表")))
        .transpose()?;
    let mut allow = tools.filter(|rules| *rules != ["*"]).map(|rules| allowed(&rules, file)).transpose()?;
    match fields.text("permissionMode")? {
        Some(mode) if folded(&mode) == "plan" => {
            let reading = READING_TOOLS.iter().chain(&["bash"]).map(|name| name.to_string());
            allow = Some(reading.filter(|name| allow.as_ref().is_none_or(|allow| allow.contains(name))).collect());
            file.role.access = Some(Access::ReadOnly);
            file.notes.push(words!(
                "for permissionMode plan, it is read-only, with only the shell and the tools that read",
                "因 permissionMode 为 plan，它是只读的，只有 shell 和读取类工具"
            ));
        }
        Some(mode) if ["default", "acceptedits", "auto", "dontask", "bypasspermissions"].contains(&&*folded(&mode)) => {
            file.notes.push(words!(
                "in place of permissionMode {mode}, it has the permissions of any subagent",
                "它不使用 permissionMode {mode}，权限与其他子智能体相同"
            ));
        }
        Some(mode) => file.lost_restrictions.push(format!("permissionMode {mode}")),
        None => {}
    }
    let refused = rules(&fields.take("disallowedTools").unwrap_or_default());
    let refused =
        refused.ok_or_else(|| words!("disallowedTools must be a list of names", "disallowedTools 必须是名称列表"))?;
    if refused.iter().any(|rule| rule == "*") {
        allow = Some(Names::new());
    }
    let deny = denied(&refused, file);
    Ok(match allow {
        Some(allow) => Some(ToolFilter { allow: Some(allow.difference(&deny).cloned().collect()), deny: None }),
        None if deny.is_empty() => None,
        None => Some(ToolFilter { allow: None, deny: Some(deny.into_iter().collect()) }),
    })
}

/// A list, or text with commas or spaces between the rules, such as `Read, Bash(git diff:*)`.
fn rules(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Null => Some(Vec::new()),
        Value::Array(items) => Some(items.iter().map(rules).collect::<Option<Vec<_>>>()?.concat()),
        Value::String(text) => {
            let mut rules: Vec<String> = Vec::new();
            let mut depth = 0_usize;
            let between = |c: char| {
                depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
                depth == 0 && (c.is_whitespace() || ",;，、[]\"'".contains(c))
            };
            for word in text.split(between).filter(|word| !matches!(*word, "" | "-")) {
                match rules.last_mut() {
                    Some(tool) if word.starts_with('(') => tool.push_str(word),
                    _ => rules.push(word.to_owned()),
                }
            }
            Some(rules)
        }
        _ => None,
    }
}

/// dsh's names for a tool, also for one that older versions of Claude Code had.
fn dsh_names(tool: &str) -> Vec<&'static str> {
    let current = match tool.to_lowercase().as_str() {
        "multiedit" => "Edit",
        "ls" => "Glob",
        _ => tool,
    };
    dsh_tool_names("claude-code", current)
}

/// A rule that allows only part of a dsh tool is left out. If that leaves none, the whole tools count as a widening.
/// An agent that may only read files and git's history keeps the shell, since `read-only` holds that to reading.
fn allowed(rules: &[String], file: &mut RoleFile) -> Result<Names, Words> {
    let (mut names, mut partly, mut left_out) = (Names::new(), IndexMap::new(), Vec::new());
    // In a list of names, a `*` is more likely a bullet than a wildcard for every tool.
    for rule in rules.iter().filter(|rule| *rule != "*") {
        let (tool, pattern) = rule.split_once('(').unwrap_or((rule, "*)"));
        match dsh_names(tool).first().filter(|_| !tool.eq_ignore_ascii_case("NotebookEdit")) {
            Some(name) if pattern == "*)" => drop(names.insert(name.to_string())),
            name => {
                partly.extend(name.map(|name| (rule.as_str(), name.to_string())));
                left_out.push(rule.as_str());
            }
        }
    }
    let only_reads = names.contains("read") && names.iter().all(|name| READING_TOOLS.contains(&name.as_str()));
    if only_reads && !partly.is_empty() && partly.iter().all(|(rule, name)| name == "bash" && is_reading_git(rule)) {
        let rules = listed(partly.keys());
        file.notes.push(words!("for {rules}, it has a read-only shell", "因 {rules}，它有一个只读的 shell"));
        file.role.access = Some(Access::ReadOnly);
        left_out.retain(|rule| !partly.contains_key(rule));
        names.insert("bash".into());
    } else if names.is_empty() && !partly.is_empty() {
        file.lost_restrictions.push(format!("tools {}", listed(partly.keys())));
        left_out.retain(|rule| !partly.contains_key(rule));
        names.extend(partly.into_values());
    } else if names.is_empty() && !left_out.is_empty() {
        let tools = left_out.join(", ");
        return Err(words!("dsh has none of its tools: {tools}", "它的工具 dsh 都没有：{tools}"));
    }
    if !left_out.is_empty() {
        let tools = left_out.join(", ");
        file.notes.push(words!(
            "it goes without {tools}, for which dsh has no equal",
            "dsh 没有与 {tools} 对应的工具，已略去"
        ));
    }
    Ok(names)
}

/// Whether the rule allows only a git command that changes nothing, as `Bash(git diff:*)` does.
fn is_reading_git(rule: &str) -> bool {
    let words: Vec<_> = rule.split(['(', ')', ':', '*', ' ']).filter(|word| !word.is_empty()).collect();
    matches!(words[..], [_, "git", command, ..] if READING_GIT.contains(&command))
}

/// A rule that denies part of a tool denies all of it.
fn denied(rules: &[String], file: &mut RoleFile) -> Names {
    let mut names = Names::new();
    for rule in rules.iter().filter(|rule| *rule != "*") {
        let tool = rule.split('(').next().unwrap_or(rule);
        let own = dsh_names(tool);
        if tool.starts_with("mcp__") {
            file.notes.push(words!(
                "it is refused on a route that cannot deny {tool}",
                "在无法禁用 {tool} 的路由上，它会被拒绝运行"
            ));
            names.insert(tool.to_owned());
        } else if own.is_empty() {
            file.lost_restrictions.push(format!("disallowedTools {rule}"));
        } else if tool != rule {
            let all = Words::join(own.iter().copied().map(Words::from), " and ", " 和 ");
            file.notes.push(words!("for {rule}, it is denied all of {all}", "因 {rule}，已完全禁用 {all}", all));
        }
        names.extend(own.into_iter().map(String::from));
    }
    names
}
