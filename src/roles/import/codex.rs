//! Codex's agent files: a name, a description and any keys of its `config.toml`.

use serde_json::{Map, Value};

use super::RoleFile;
use super::fields::{Fields, suggests_restriction};
use crate::common::access::{Access, ToolFilter};
use crate::common::words::{Words, words};
use crate::config::RouteInfo;
use crate::roles::form::folded;

pub fn read(stem: &str, text: &str, route: Option<&RouteInfo>) -> Result<RoleFile, Words> {
    let table: Map<String, Value> = toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let (line, why) = (before.matches('\n').count() + 1, error.message());
        words!("line {line} is not valid TOML: {why}", "第 {line} 行不是有效的 TOML：{why}")
    })?;
    let mut fields = Fields::new(table)?;
    let mut file = RoleFile::named(&mut fields, stem)?;
    file.role.persona = Some(
        fields
            .text("developer_instructions")?
            .ok_or_else(|| words!("it has no developer_instructions", "缺少 developer_instructions"))?,
    );
    file.role.reasoning_effort = fields.text("model_reasoning_effort")?.map(|effort| effort.to_lowercase());
    file.role.access = is_read_only(&mut fields, &mut file)?.then_some(Access::ReadOnly);
    if let Some(model) = fields.text("model")? {
        file.bind(model, route, "Codex");
    }
    match fields.text("web_search")? {
        Some(mode) if mode.eq_ignore_ascii_case("live") => {}
        Some(mode) => {
            let deny = Some(["web_search", "web_fetch"].map(String::from).into());
            file.role.tool_filter = Some(ToolFilter { allow: None, deny });
            file.notes
                .push(words!("for web_search {mode}, it has no web tools", "因 web_search 为 {mode}，它没有网络工具"));
        }
        None => {}
    }
    fields.take("nickname_candidates");
    let (restrictions, others) = fields.rest(restricts);
    file.lost_restrictions.extend(restrictions);
    file.note_left_out(others);
    Ok(file)
}

fn is_read_only(fields: &mut Fields, file: &mut RoleFile) -> Result<bool, Words> {
    let Some(mode) = fields.text("sandbox_mode")? else { return Ok(false) };
    match folded(&mode).as_str() {
        "readonly" => return Ok(true),
        "workspacewrite" | "dangerfullaccess" => {
            file.notes.push(words!(
                "in place of sandbox_mode {mode}, it has the permissions of any subagent",
                "它不使用 sandbox_mode {mode}，权限与其他子智能体相同"
            ));
        }
        _ => file.lost_restrictions.push(format!("sandbox_mode {mode}")),
    }
    Ok(false)
}

fn restricts(key: &str, value: &Value) -> bool {
    match key {
        // Without its `model_provider`, a task meant for a local model would go to Codex's usual provider.
        "hooks" | "shellenvironmentpolicy" | "profile" | "modelprovider" => true,
        "approvalpolicy" => !matches!(value.as_str(), Some("never" | "on-request" | "on-failure")),
        "tools" | "sandboxworkspacewrite" | "tooloutputtokenlimit" => switches_off(value),
        _ => suggests_restriction(key) || (value.is_object() && switches_off(value)),
    }
}

/// Whether a table, such as `features` or `mcp_servers`, takes something away.
fn switches_off(value: &Value) -> bool {
    match value {
        Value::Bool(on) => !on,
        Value::Array(items) => items.iter().any(switches_off),
        // A key typed below a table's header belongs to that table, as a misplaced `sandbox_mode` does.
        Value::Object(table) => table.iter().any(|(key, value)| {
            let key = folded(key);
            key.ends_with("abledtools") || key == "sandboxmode" || switches_off(value)
        }),
        _ => false,
    }
}
