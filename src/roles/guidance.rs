//! What the system prompt says about roles.

use serde_json::Value;

use super::{BackgroundMode, Role, Row, Settings};

/// Empty with no roles and no default, which leaves the prompt as it is without the plugin.
pub fn guidance(settings: &Settings, row: &Row) -> String {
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
        let each: Vec<_> = settings.roles.iter().map(|(id, role)| entry(id, role, tool)).collect();
        paragraphs.push(each.join("\n"));
    }
    if let Some(role) = &settings.default_role {
        paragraphs.push(format!("A call of {tool} that names no role uses the role {}.", quoted(role)));
    }
    if let Some(route) = route(&settings.default_provider, &settings.default_model) {
        paragraphs.push(format!("Where neither the call nor a role names a model, {tool} runs on {route}."));
    }
    paragraphs.join("\n\n")
}

fn collecting(row: &Row) -> &'static str {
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
