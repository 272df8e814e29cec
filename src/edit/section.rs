//! Our two sections of the settings, and how the page is shown them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use strum::VariantNames;
use ts_rs::TS;

use crate::common::access::Access;
use crate::common::isolation::Isolation;
use crate::config::fields::{alike, truth};
use crate::config::{Problem, ROUTE_SETTINGS, route_meant};
use crate::roles::form::{known_as, meant, read_form, split_names};
use crate::roles::{FALLBACK_KEYS, FILTER_KEYS, Findings, ROLE_KEYS, ROW_KEYS, SETTINGS_KEYS, Settings};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export, export_to = "edit.ts")]
pub enum Section {
    Roles,
    Agents,
}

/// What a value of a section is meant to be.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// A mapping with these fields, which the file may spell in any way.
    Form(&'static [&'static str]),
    /// A mapping from ids to forms.
    Entries(&'static [&'static str]),
    Names,
    Fallbacks,
    Flag,
    /// One of these names, in any spelling.
    Choice(&'static [&'static str]),
    Other,
}

impl Shape {
    pub(super) fn of(field: &str) -> Self {
        match field {
            "roles" => Self::Entries(ROLE_KEYS),
            "agents" => Self::Entries(ROUTE_SETTINGS),
            "toolFilter" => Self::Form(&FILTER_KEYS),
            "allow" | "deny" => Self::Names,
            "fallback" => Self::Fallbacks,
            "fallbackOnInvalid" | "enabled" => Self::Flag,
            "access" => Self::Choice(Access::VARIANTS),
            "isolation" => Self::Choice(Isolation::VARIANTS),
            _ => Self::Other,
        }
    }

    /// The name of a key of this mapping in the manual's spelling. `routes` are the ids that an agent's key may mean.
    pub(super) fn name_of<'a>(self, key: &'a str, routes: &'a [String]) -> &'a str {
        match self {
            Self::Form(fields) => known_as(key, fields).unwrap_or(key),
            _ => route_meant(key, routes).unwrap_or(key.trim()),
        }
    }

    pub(super) fn below(self, name: &str) -> Self {
        match self {
            Self::Entries(fields) => Self::Form(fields),
            Self::Form(fields) if fields.contains(&name) => Self::of(name),
            _ => Self::Other,
        }
    }

    /// The value as delegation understands it, in the manual's spelling. What is wrong stays as it was typed.
    pub(super) fn read(self, value: &Value, routes: &[String]) -> Value {
        match (self, value) {
            (Self::Form(_) | Self::Entries(_), Value::Object(map)) => {
                let given = map.iter().filter(|(_, value)| !value.is_null() || matches!(self, Self::Entries(_)));
                let entries = given.map(|(key, value)| {
                    let name = self.name_of(key, routes);
                    (name.to_owned(), self.below(name).read(value, routes))
                });
                Value::Object(entries.collect())
            }
            (Self::Form(_), Value::Null) => json!({}),
            (Self::Names, Value::String(text)) if text.trim().is_empty() => Value::Null,
            (Self::Names, Value::String(text)) => split_names(text).collect(),
            (Self::Fallbacks, Value::String(_) | Value::Object(_)) => self.read(&json!([value]), routes),
            (Self::Fallbacks, Value::Array(items)) => {
                let route = |item: &Value| match item {
                    Value::String(_) => json!({ "provider": item }),
                    _ => Self::Form(FALLBACK_KEYS).read(item, routes),
                };
                items.iter().map(route).collect()
            }
            (Self::Flag, Value::String(text)) => truth(text.trim()).map_or_else(|| value.clone(), Value::from),
            (Self::Choice(names), Value::String(text)) => {
                names.iter().find(|name| alike(name, text)).map_or_else(|| value.clone(), |name| json!(name))
            }
            _ => value.clone(),
        }
    }
}

impl Section {
    /// Its key in `settings.yaml`, and the id of its row.
    pub fn id(self) -> &'static str {
        match self {
            Self::Roles => "subagent-director",
            Self::Agents => "supervisor",
        }
    }

    pub(super) fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Roles => SETTINGS_KEYS,
            Self::Agents => &["agents"],
        }
    }

    /// Parts a row's config into the row's own fields and the settings, misspelt ones included.
    pub fn split(self, config: &Value) -> (Value, Value) {
        let Value::Object(config) = config else { return (config.clone(), Value::Null) };
        let is_setting = |key: &str| known_as(key, ROW_KEYS).is_none() && meant(key, self.keys()).is_some();
        let (settings, row): (Map<_, _>, Map<_, _>) = config.clone().into_iter().partition(|(key, _)| is_setting(key));
        (row.into(), settings.into())
    }

    /// What the page shows of `settings`. Of an agent that is only what the page may set: never a command or `env`.
    pub fn view(self, settings: &Value, routes: &[String]) -> Value {
        let mut view = Shape::Form(self.keys()).read(&self.split(settings).1, routes);
        match self {
            Self::Roles => {
                let (settings, _) = Settings::parse(&view);
                if let Some(name) = &settings.default_role {
                    view["defaultRole"] = settings.id_of(name).unwrap_or(name).as_str().into();
                }
                view
            }
            Self::Agents => {
                let settable = |agent: &Value| {
                    let fields = ROUTE_SETTINGS.iter().map(|&field| (field.to_owned(), agent[field].clone()));
                    Value::Object(fields.filter(|(field, value)| is_agent_setting(field, value)).collect())
                };
                let agents = view["agents"].as_object().into_iter().flatten();
                json!({ "agents": agents.map(|(id, agent)| (id.clone(), settable(agent))).collect::<Map<_, _>>() })
            }
        }
    }

    pub(super) fn problems(self, settings: &Value) -> Vec<Problem> {
        match self {
            Self::Roles => Settings::parse(settings).1.problems,
            Self::Agents => read_agents(settings).1,
        }
    }
}

/// Whether the page may show and set `value` as this field of an agent.
pub(super) fn is_agent_setting(field: &str, value: &Value) -> bool {
    let is_plain = |value: &Value| value.is_string() || value.is_boolean() || value.is_number();
    is_plain(value) || (field == "mcpServers" && value.as_array().is_some_and(|names| names.iter().all(is_plain)))
}

/// The `agents` of the `supervisor` settings, for [`crate::config::Routes::parse`], and what else is wrong in them.
pub fn read_agents(settings: &Value) -> (Value, Vec<Problem>) {
    let mut findings = Findings::default();
    let agents = read_form("", settings, Section::Agents.keys(), &mut findings, |fields, _| {
        let respelled = |(id, agent): (&String, &Value)| (id.clone(), Shape::Form(ROUTE_SETTINGS).read(agent, &[]));
        Value::Object(fields.entries("agents").map(respelled).collect())
    });
    (agents, [findings.problems, findings.warnings].concat())
}
