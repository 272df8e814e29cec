//! The `subagent-director` settings.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::form::{meant, names, prose, read_form};
use super::{listed, listed_words};
use crate::common::access::{Access, ToolFilter};
use crate::common::isolation::Isolation;
use crate::common::words::{Words, words};
use crate::config::Problem;
use crate::config::fields::Fields;

/// The largest whole number that JavaScript holds exactly.
pub(super) const MAX_NUMBER: u64 = (1 << 53) - 1;

pub(crate) const SETTINGS_KEYS: &[&str] =
    &["defaultProvider", "defaultModel", "defaultReasoningEffort", "defaultRole", "fallbackOnInvalid", "roles"];
pub(crate) const ROLE_KEYS: &[&str] = &[
    "displayName",
    "description",
    "persona",
    "provider",
    "model",
    "reasoningEffort",
    "access",
    "isolation",
    "toolFilter",
    "fallback",
    "timeoutMs",
    "maxTokens",
];
pub(crate) const FILTER_KEYS: [&str; 2] = ["allow", "deny"];
pub(crate) const FALLBACK_KEYS: &[&str] = &["provider", "model"];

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
    /// The most that its subagent, and all beneath that, may do unasked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
    /// Where its subagent works, unless the call says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isolation: Option<Isolation>,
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
    /// Whether the user has a role or a default.
    pub fn is_set_up(&self) -> bool {
        !self.roles.is_empty() || self.default_provider.is_some() || self.default_model.is_some()
    }

    /// A role with a problem is left out whole, so that it never runs with less than was written.
    pub fn parse(section: &Value) -> (Self, Findings) {
        let mut findings = Findings::default();
        let settings = read_form("", section, SETTINGS_KEYS, &mut findings, |fields, found| {
            let settings = Self {
                default_provider: fields.text("defaultProvider"),
                default_model: fields.text("defaultModel"),
                default_reasoning_effort: fields.text("defaultReasoningEffort"),
                default_role: fields.text("defaultRole"),
                fallback_on_invalid: fields.flag("fallbackOnInvalid").unwrap_or(true),
                roles: read_roles(fields, found),
            };
            if let Some(name) = &settings.default_role
                && settings.id_of(name).is_none()
                && fields.get("roles").and_then(|roles| roles.get(name)).is_none()
            {
                let ids = listed_words(settings.roles.keys());
                fields.report(
                    "defaultRole",
                    words!(
                        "there is no role \"{name}\"; the roles are: {ids}",
                        "没有角色“{name}”；现有角色：{ids}",
                        ids
                    ),
                );
            }
            settings
        });
        (settings, findings)
    }

    /// Takes the settings, and what look like typos of them, out of a mapping that holds other things too.
    pub fn take_section(mapping: &mut Value) -> Value {
        let Some(fields) = mapping.as_object_mut() else { return Value::Null };
        let (section, rest) =
            std::mem::take(fields).into_iter().partition(|(key, _)| meant(key, SETTINGS_KEYS).is_some());
        *fields = rest;
        Value::Object(section)
    }

    /// The role that has this id, or else the first with this display name.
    pub fn id_of(&self, name: &str) -> Option<&String> {
        let named = || self.roles.iter().find(|(_, role)| role.display_name == name);
        self.roles.get_key_value(name).or_else(named).map(|(id, _)| id)
    }

    /// Takes from `last` each default and each role that a problem lies in, and so is missing here.
    fn mend(&mut self, last: &Self, problems: &[Problem]) -> bool {
        let unmended = self.clone();
        for Problem { path, .. } in problems {
            let whole = path == "config";
            let lost = |key| whole || (!path.contains('.') && meant(path, SETTINGS_KEYS) == Some(key));
            for (key, own, old) in [
                ("defaultProvider", &mut self.default_provider, &last.default_provider),
                ("defaultModel", &mut self.default_model, &last.default_model),
                ("defaultReasoningEffort", &mut self.default_reasoning_effort, &last.default_reasoning_effort),
                ("defaultRole", &mut self.default_role, &last.default_role),
            ] {
                if lost(key) && own.is_none() {
                    own.clone_from(old);
                }
            }
            if lost("fallbackOnInvalid") {
                self.fallback_on_invalid = last.fallback_on_invalid;
            }
            let all = lost("roles") && unmended.roles.is_empty();
            let within = |id: &str| {
                let rest = path.strip_prefix("roles.").and_then(|rest| rest.strip_prefix(id));
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            for (id, role) in last.roles.iter().filter(|(id, _)| all || within(id)) {
                self.roles.entry(id.clone()).or_insert_with(|| role.clone());
            }
        }
        *self != unmended
    }

    pub fn has_default_route(&self) -> bool {
        self.default_provider.is_some() || self.default_model.is_some() || self.default_reasoning_effort.is_some()
    }
}

fn read_roles(fields: &mut Fields, found: &mut Findings) -> IndexMap<String, Role> {
    let mut roles = IndexMap::new();
    for (key, value) in fields.entries("roles") {
        let (id, path, known) = (key.trim(), format!("roles.{key}"), found.problems.len());
        let role = read_role(id, &path, value, found);
        if id.is_empty() || roles.contains_key(id) {
            fields.report(&path, words!("a role needs an id of its own", "每个角色都需要唯一的 ID"));
        } else if found.problems.len() == known {
            roles.insert(id.to_owned(), role);
        }
    }
    roles
}

fn read_role(id: &str, path: &str, value: &Value, found: &mut Findings) -> Role {
    for misplaced in FILTER_KEYS.iter().filter(|key| value.get(key).is_some()) {
        let message = words!("must be indented under toolFilter", "必须缩进到 toolFilter 之下");
        found.problems.push(Problem::new(format!("{path}.{misplaced}"), message));
    }
    read_form(path, value, ROLE_KEYS, found, |fields, found| Role {
        display_name: fields.text("displayName").unwrap_or_else(|| id.to_owned()),
        description: prose(fields, "description").unwrap_or_default(),
        persona: prose(fields, "persona"),
        provider: fields.text("provider"),
        model: fields.text("model"),
        reasoning_effort: fields.text("reasoningEffort"),
        access: fields.variant("access"),
        isolation: fields.variant("isolation"),
        tool_filter: read_tool_filter(fields, found),
        fallback: read_fallbacks(fields, found),
        timeout_ms: fields.number("timeoutMs", 1..=MAX_NUMBER),
        max_tokens: fields.number("maxTokens", 1..=MAX_NUMBER),
    })
}

fn read_tool_filter(role: &mut Fields, found: &mut Findings) -> Option<ToolFilter> {
    let (path, value, known) = (role.path_of("toolFilter"), role.get("toolFilter")?, found.warnings.len());
    let [allow, deny] =
        read_form(&path, value, &FILTER_KEYS, found, |fields, _| FILTER_KEYS.map(|key| names(fields, key)));
    // Ignoring part of a filter would give the child more tools than the user meant.
    found.problems.extend(found.warnings.drain(known..));

    // Forms save an untouched list as `[]`. Only an empty `allow` that stands alone means "no tools".
    let allow = allow.filter(|names| !names.is_empty() || deny.is_none());
    let deny = deny.filter(|names| !names.is_empty());
    (allow.is_some() || deny.is_some()).then_some(ToolFilter { allow, deny })
}

/// A list, or a lone entry in its place. An entry may be just a provider's name.
fn read_fallbacks(role: &mut Fields, found: &mut Findings) -> Vec<FallbackRoute> {
    let Some(value) = role.get("fallback") else { return Vec::new() };
    let entries = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let read = |(at, entry): (usize, &Value)| {
        let entry = if entry.is_string() { &json!({ "provider": entry }) } else { entry };
        read_form(&role.path_of(&format!("fallback.{at}")), entry, FALLBACK_KEYS, found, |fields, _| {
            let route = FallbackRoute { provider: fields.text("provider"), model: fields.text("model") };
            if route.provider.is_none() && route.model.is_none() {
                fields.report(
                    "provider",
                    words!("a fallback needs a provider or a model", "备用模型需要填写提供方或模型"),
                );
            }
            route
        })
    };
    entries.iter().enumerate().map(read).collect()
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("There is no role \"{name}\". The roles are: {valid}.")]
pub struct NoSuchRole {
    name: String,
    valid: String,
}

/// The settings in force, indexed so that finding a role does not depend on how many there are.
#[derive(Debug, Clone, Default)]
pub struct RoleSet {
    settings: Settings,
    findings: Findings,
    /// Whether parts of `settings` come from an earlier section.
    mended: bool,
    /// Why the file cannot be read at the moment.
    unreadable: Option<Words>,
    by_display_name: HashMap<String, Vec<usize>>,
}

impl RoleSet {
    /// Takes a new section. Its valid parts apply, and a role or default with a problem stays as it last was.
    pub fn update(&mut self, section: &Value) {
        let (mut settings, findings) = Settings::parse(section);
        self.mended = !findings.problems.is_empty() && settings.mend(&self.settings, &findings.problems);
        self.by_display_name.clear();
        for (index, role) in settings.roles.values().enumerate() {
            self.by_display_name.entry(role.display_name.clone()).or_default().push(index);
        }
        (self.settings, self.findings) = (settings, findings);
    }

    pub fn set_unreadable(&mut self, why: Option<Words>) {
        self.unreadable = why;
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What is wrong with the latest section.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// What to tell the user, if the file or its latest section is invalid.
    pub fn report(&self) -> Option<Words> {
        let problems = &self.findings.problems;
        let each = Words::join(problems.iter().map(Problem::words), "; ", "；");
        let effect = if self.mended {
            words!(
                "their valid parts apply, and for the others the last good ones stay in force",
                "其中有效的部分生效，其余部分继续使用上一份有效的设置"
            )
        } else {
            words!("only their valid parts apply", "只有其中有效的部分生效")
        };
        self.unreadable.clone().or_else(|| {
            (!problems.is_empty()).then(|| {
                words!(
                    "The subagent-director settings are invalid, so {effect}. {each}",
                    "subagent-director 的设置有误，因此{effect}。{each}",
                    effect,
                    each
                )
            })
        })
    }

    /// By id, else by exact display name.
    pub fn find(&self, name: &str, notices: &mut Vec<String>) -> Result<(&String, &Role), NoSuchRole> {
        let roles = &self.settings.roles;
        if let Some(found) = roles.get_key_value(name) {
            return Ok(found);
        }
        let named = self.by_display_name.get(name).into_iter().flatten();
        let named: Vec<_> = named.filter_map(|index| roles.get_index(*index)).collect();
        let Some(&(id, role)) = named.first() else {
            return Err(NoSuchRole { name: name.to_owned(), valid: listed(roles.keys()) });
        };
        if named.len() > 1 {
            let ids = listed(named.iter().map(|(id, _)| *id));
            notices.push(format!("Several roles are named \"{name}\" ({ids}); the first, {id}, was used."));
        }
        Ok((id, role))
    }
}
