//! The `subagent-director` settings.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::form::Field;
use super::listed;
use crate::config::{Problem, ToolFilter};

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "roles.ts", optional_fields)]
pub struct Settings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_provider: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_reasoning_effort: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_role: Option<String>,
    /// Whether a role or default bound to a missing route runs on the next layer.
    pub fallback_on_invalid: bool,
    pub roles: IndexMap<String, Role>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "roles.ts", optional_fields)]
pub struct Role {
    /// The id, if none was given.
    pub display_name: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persona: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_filter: Option<ToolFilter>,
    /// Who takes the task, in order, when an agent cannot.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<FallbackRoute>>", optional)]
    pub fallback: Vec<FallbackRoute>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "roles.ts", optional_fields)]
pub struct FallbackRoute {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

/// What is wrong with a section. Paths read like `roles.reviewer.fallback.0.provider`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[ts(export, export_to = "roles.ts")]
pub struct Findings {
    /// Any of these makes the edit invalid.
    pub problems: Vec<Problem>,
    /// Fields that are ignored.
    pub warnings: Vec<Problem>,
}

impl Default for Settings {
    fn default() -> Self {
        Self::parse(&Value::Null).0
    }
}

impl Settings {
    /// A role with a problem is left out whole, so that it never runs with less than was written.
    pub fn parse(section: &Value) -> (Self, Findings) {
        const KEYS: &[&str] =
            &["defaultProvider", "defaultModel", "defaultReasoningEffort", "defaultRole", "fallbackOnInvalid", "roles"];
        let mut findings = Findings::default();
        let found = &mut findings;
        let form = Field::root(section).form(KEYS, found);
        let settings = Self {
            default_provider: form.get("defaultProvider").name(found),
            default_model: form.get("defaultModel").name(found),
            default_reasoning_effort: form.get("defaultReasoningEffort").name(found),
            default_role: form.get("defaultRole").name(found),
            fallback_on_invalid: form.get("fallbackOnInvalid").flag(found).unwrap_or(true),
            roles: read_roles(&form.get("roles"), found),
        };
        if let Some(name) = &settings.default_role
            && !settings.roles.iter().any(|(id, role)| id == name || role.display_name == *name)
            && form.get("roles").value.get(name).is_none()
        {
            let message = format!("there is no role \"{name}\"; the roles are: {}", listed(settings.roles.keys()));
            form.get("defaultRole").wrong::<()>(message, found);
        }
        (settings, findings)
    }

    pub fn has_default_route(&self) -> bool {
        self.default_provider.is_some() || self.default_model.is_some() || self.default_reasoning_effort.is_some()
    }
}

fn read_roles(field: &Field, found: &mut Findings) -> IndexMap<String, Role> {
    let mut roles = IndexMap::new();
    for (key, value) in field.entries(found) {
        let (id, field, known) = (key.trim(), field.child(key, value), found.problems.len());
        if id.is_empty() {
            field.wrong::<()>("a role needs an id", found);
        } else if roles.contains_key(id) {
            field.wrong::<()>(format!("the id {id} is given twice"), found);
        }
        let role = read_role(id, &field, found);
        if found.problems.len() == known {
            roles.insert(id.to_owned(), role);
        }
    }
    roles
}

fn read_role(id: &str, field: &Field, found: &mut Findings) -> Role {
    const KEYS: &[&str] = &[
        "displayName",
        "description",
        "persona",
        "provider",
        "model",
        "reasoningEffort",
        "toolFilter",
        "fallback",
        "timeoutMs",
        "maxTokens",
        "allow",
        "deny",
    ];
    let form = field.form(KEYS, found);
    for misplaced in [form.get("allow"), form.get("deny")].iter().filter(|field| !field.value.is_null()) {
        misplaced.wrong::<()>("must be indented under toolFilter", found);
    }
    Role {
        display_name: form.get("displayName").name(found).unwrap_or_else(|| id.to_owned()),
        description: form.get("description").text(found).unwrap_or_default(),
        persona: form.get("persona").text(found),
        provider: form.get("provider").name(found),
        model: form.get("model").name(found),
        reasoning_effort: form.get("reasoningEffort").name(found),
        tool_filter: read_tool_filter(&form.get("toolFilter"), found),
        fallback: form.get("fallback").items().iter().filter_map(|item| read_fallback(item, found)).collect(),
        timeout_ms: form.get("timeoutMs").count(1, found),
        max_tokens: form.get("maxTokens").count(1, found),
    }
}

fn read_tool_filter(field: &Field, found: &mut Findings) -> Option<ToolFilter> {
    let known = found.warnings.len();
    let form = field.form(&["allow", "deny"], found);
    // Ignoring part of a filter would give the child more tools than the user meant.
    let unknown = found.warnings.drain(known..).map(|warning| warning.path);
    found.problems.extend(unknown.map(|path| Problem { path, message: "unknown field; use allow or deny".into() }));

    let deny = form.get("deny").names(found);
    // Forms save an untouched list as `[]`. Only an empty `allow` that stands alone means "no tools".
    let allow = form.get("allow").names(found).filter(|names| !names.is_empty() || deny.is_none());
    let deny = deny.filter(|names| !names.is_empty());
    (allow.is_some() || deny.is_some()).then_some(ToolFilter { allow, deny })
}

fn read_fallback(field: &Field, found: &mut Findings) -> Option<FallbackRoute> {
    if field.value.is_string() {
        return field.name(found).map(|provider| FallbackRoute { provider: Some(provider), model: None });
    }
    let form = field.form(&["provider", "model"], found);
    match (form.get("provider").name(found), form.get("model").name(found)) {
        (None, None) => form.get("provider").wrong("a fallback needs a provider or a model", found),
        (provider, model) => Some(FallbackRoute { provider, model }),
    }
}

/// The settings in force, indexed so that finding a role does not depend on how many there are.
#[derive(Debug, Default)]
pub struct Roster {
    settings: Settings,
    findings: Findings,
    /// Whether `settings` came from a valid section.
    good: bool,
    by_display_name: HashMap<String, Vec<usize>>,
}

impl Roster {
    /// Takes a new section. An invalid one keeps the last good settings; if there are none, its valid parts apply.
    pub fn update(&mut self, section: &Value) {
        let (settings, findings) = Settings::parse(section);
        let good = findings.problems.is_empty();
        self.findings = findings;
        if good || !self.good {
            self.by_display_name.clear();
            for (index, role) in settings.roles.values().enumerate() {
                self.by_display_name.entry(role.display_name.clone()).or_default().push(index);
            }
            (self.settings, self.good) = (settings, good);
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What is wrong with the latest section.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// One sentence about the latest section, if it was invalid.
    pub fn report(&self) -> Option<String> {
        let problems = &self.findings.problems;
        let each: Vec<_> = problems.iter().map(|problem| format!("{}: {}", problem.path, problem.message)).collect();
        let effect = if self.good { "the last good ones stay in force" } else { "only their valid parts apply" };
        (!each.is_empty())
            .then(|| format!("The subagent-director settings are invalid, so {effect}. {}", each.join("; ")))
    }

    /// By id, else by exact display name.
    pub fn find(&self, name: &str, notices: &mut Vec<String>) -> Result<(&String, &Role), String> {
        let roles = &self.settings.roles;
        if let Some(found) = roles.get_key_value(name) {
            return Ok(found);
        }
        let named = self.by_display_name.get(name).into_iter().flatten();
        let named: Vec<_> = named.filter_map(|index| roles.get_index(*index)).collect();
        let Some(&(id, role)) = named.first() else {
            return Err(format!("There is no role \"{name}\". The roles are: {}.", listed(roles.keys())));
        };
        if named.len() > 1 {
            let ids = listed(named.iter().map(|(id, _)| *id));
            notices.push(format!("Several roles are named \"{name}\" ({ids}); the first, {id}, was used."));
        }
        Ok((id, role))
    }
}
