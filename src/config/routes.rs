//! The `dsh-host` row: the configured routes, and the presets found on the PATH.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::fields::{Fields, Problem};
use super::info::RouteInfo;
use super::preset::{Preset, preset_ids};
use super::route::{DEFAULT_MODEL, Route};
use super::{Host, invalid, listed};
use crate::events::ReportedModel;
use crate::failure::Failure;
use crate::process;
use crate::words::words;

/// What the settings page may change about a route.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "config.ts", optional_fields)]
pub struct RouteSettings {
    pub enabled: Option<bool>,
    pub default_model: Option<String>,
    pub permission_mode: Option<String>,
}

#[derive(Clone, Default)]
pub struct Routes {
    /// Enabled or not, discovered ones included.
    pub all: IndexMap<String, Arc<Route>>,
    pub problems: Vec<Problem>,
}

impl Routes {
    /// Reads the `dsh-host` row, applies `settings` (route name to [`RouteSettings`]) and discovers presets on the PATH.
    pub fn parse(row: &Value, settings: &Value, host: &Arc<Host>) -> Self {
        let mut fields = Fields::new("", row);
        let mut found: Vec<_> = fields.entries("agents").map(|(name, value)| Route::parse(name, value, host)).collect();
        for preset in Preset::all() {
            let is_taken = found.iter().any(|route| route.preset == preset || route.name == preset.id);
            if !is_taken && preset.program.as_deref().is_some_and(|program| is_installed(program, host)) {
                found.push(Route::parse(&preset.id, &Value::Null, host));
            }
        }
        let mut routes = Self { all: IndexMap::new(), problems: fields.finish() };
        for mut route in found {
            let mut changes = Fields::new(format!("settings.{}", route.name), &settings[&route.name]);
            route.enabled = changes.flag("enabled").unwrap_or(route.enabled);
            route.default_model = changes.text("defaultModel").filter(|model| model != DEFAULT_MODEL);
            route.set_mode("permissionMode", changes.text("permissionMode"), &mut changes);
            route.problems.extend(changes.finish());
            routes.problems.extend(route.problems.iter().filter(|_| route.enabled).cloned());
            routes.all.insert(route.name.clone(), Arc::new(route));
        }
        routes
    }

    /// Lets `name` be a preset, even one that is not installed or that a route of another name uses.
    #[must_use]
    pub fn with_preset(mut self, name: &str, host: &Host) -> Self {
        if let Some(preset) = Preset::named(name).filter(|_| !self.all.contains_key(name)) {
            let configured = self.all.get(&preset.id).map(|route| Route::clone(route));
            let route = configured.unwrap_or_else(|| Route::parse(&preset.id, &Value::Null, host));
            self.all.insert(name.to_owned(), Arc::new(Route { name: name.to_owned(), ..route }));
        }
        self
    }

    /// The enabled route, or why there is none: its problems, or the valid names.
    pub fn get(&self, name: &str) -> Result<&Arc<Route>, Failure> {
        match self.all.get(name) {
            Some(route) if route.enabled => route.check_fields().map(|()| route),
            Some(_) => Err(invalid(words!("the route \"{name}\" is disabled", "路由“{name}”已停用")).hint(words!(
                "Set agents.{name}.enabled to true, or switch it on in the settings.",
                "请将 agents.{name}.enabled 设为 true，或在设置中启用它。"
            ))),
            None => {
                let names = listed(self.all.values().filter(|route| route.enabled).map(|route| &route.name));
                let routes = if names.is_empty() { "none" } else { &names };
                let presets = listed(preset_ids());
                Err(invalid(format!("there is no route \"{name}\". Routes: {routes}. Presets: {presets}")))
            }
        }
    }

    /// Every route, disabled and broken ones too.
    pub fn describe(&self, reported: &dyn Fn(&str) -> Vec<ReportedModel>) -> Vec<RouteInfo> {
        self.all.values().map(|route| route.describe(&reported(&route.name))).collect()
    }
}

fn is_installed(program: &str, host: &Host) -> bool {
    process::find(program, &host.env, Path::new(".")).is_some()
}
