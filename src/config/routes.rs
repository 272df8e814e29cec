//! The `dsh-host` row: the configured routes, and the presets found on the PATH.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use super::fields::{Fields, Problem, alike};
use super::info::RouteInfo;
use super::machine::Machine;
use super::mcp_servers::{Definitions, read_definitions};
use super::preset::{Preset, preset_ids};
use super::remote::Machines;
use super::route::{DEFAULT_MODEL, Route};
use super::{HostEnv, fallback, invalid, listed};
use crate::common::events::ReportedModel;
use crate::common::failure::Failure;
use crate::common::turn::TurnSettings;
use crate::common::words::{Words, words};
use crate::process;

/// What the settings page may change about a route.
pub(crate) const ROUTE_SETTINGS: &[&str] = &["enabled", "defaultModel", "permissionMode", "mcpServers"];

#[derive(Clone, Default)]
pub struct Routes {
    /// Enabled or not, discovered ones included.
    pub all: IndexMap<String, Arc<Route>>,
    pub problems: Vec<Problem>,
    /// The names of the user's MCP servers.
    servers: Vec<String>,
}

impl Routes {
    /// Reads the `dsh-host` row, applies `settings` (a mapping for each route) and discovers presets on the PATH.
    pub fn parse(row: &Value, settings: &Value, host: &Arc<HostEnv>) -> Self {
        let mut fields = Fields::new("", row);
        let servers = read_definitions(&mut fields, host);
        let parse = |(name, value): (&String, _)| (name.clone(), Machine::parse(name, value, host).map(Arc::new));
        let machines: Machines = fields.entries("machines").map(parse).collect();
        let mut found: Vec<_> = fields
            .entries("agents")
            .map(|(name, value)| Route::parse(name, value, host, &servers, &machines))
            .collect();
        for preset in Preset::all() {
            let is_taken = found.iter().any(|route| alike(&route.name, &preset.id));
            if !is_taken && preset.program.as_deref().is_some_and(|program| is_installed(program, host)) {
                found.push(Route::parse(&preset.id, &Value::Null, host, &servers, &machines));
            }
        }
        let mut routes =
            Self { all: IndexMap::new(), problems: fields.finish(), servers: servers.keys().cloned().collect() };
        let names: Vec<_> = found.iter().map(|route| route.name.clone()).collect();
        let settings = by_route(settings, &names, &mut routes.problems);
        for route in &mut found {
            let own = settings.get(route.name.as_str()).copied().unwrap_or(&Value::Null);
            let mut changes = Fields::new(format!("settings.{}", route.name), own);
            route.enabled = changes.flag("enabled").unwrap_or(route.enabled);
            route.default_model = changes.text("defaultModel").filter(|model| model != DEFAULT_MODEL);
            route.set_mode("permissionMode", changes.text("permissionMode"), &mut changes);
            route.set_servers(&mut changes, &servers);
            route.problems.extend(changes.finish());
        }
        fallback::link(&mut found);
        for route in found {
            routes.problems.extend(route.problems.iter().filter(|_| route.enabled).cloned());
            routes.all.insert(route.name.clone(), Arc::new(route));
        }
        // A machine's problems are those of its routes, if it has any.
        let unused =
            machines.into_values().filter_map(Result::err).flatten().filter(|it| !routes.problems.contains(it));
        routes.problems.extend(unused.collect::<Vec<_>>());
        routes
    }

    /// Turns what a person has typed into the name of its route. A preset gets a route, even if it is not installed.
    pub fn admit(&mut self, typed: &mut String, host: &HostEnv) {
        let names: Vec<_> = self.all.keys().cloned().collect();
        let preset = Preset::named(typed);
        match (route_meant(typed, &names).or_else(|| route_meant(&preset?.id, &names)), preset) {
            (Some(name), _) => name.clone_into(typed),
            (None, Some(preset)) => {
                typed.clone_from(&preset.id);
                self.all.insert(
                    preset.id.clone(),
                    Arc::new(Route::parse(&preset.id, &Value::Null, host, &Definitions::new(), &Machines::new())),
                );
            }
            (None, None) => {}
        }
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

    /// Why the agent CLI would not start with these settings, if it would not.
    pub fn refusal(&self, route: &str, cwd: &Path, settings: &TurnSettings) -> Option<Words> {
        let located = self.get(route).and_then(|found| {
            let launch = found.launch_anywhere(cwd, settings)?;
            if found.machine().is_some() {
                return Ok(());
            }
            process::locate(&launch.command)
                .map(drop)
                .map_err(|failure| found.advice(&failure).into_iter().fold(failure, Failure::hint))
        });
        Some(self.worded(route, located.err()?))
    }

    /// The whole text for the user about a failure of `route`, which may not exist.
    pub fn worded(&self, route: &str, failure: Failure) -> Words {
        let secrets = self.all.get(route).map(|route| route.secrets().clone()).unwrap_or_default();
        secrets.redact(failure).worded(route).into_inner().message
    }

    /// Every route, disabled and broken ones too.
    pub fn describe(&self, reported: &dyn Fn(&str) -> Vec<ReportedModel>) -> Vec<RouteInfo> {
        self.all.values().map(|route| route.describe(&reported(&route.name), &self.servers)).collect()
    }
}

/// The route that a key of the settings stands for, in whatever letter case it is typed.
pub(crate) fn route_meant<'a>(key: &str, routes: &'a [String]) -> Option<&'a str> {
    routes.iter().find(|name| *name == key).or_else(|| routes.iter().find(|name| alike(name, key))).map(String::as_str)
}

fn by_route<'a>(
    settings: &'a Value,
    routes: &'a [String],
    problems: &mut Vec<Problem>,
) -> IndexMap<&'a str, &'a Value> {
    let (mut fields, mut found) = (Fields::new("settings", settings), IndexMap::new());
    for (key, value) in settings.as_object().into_iter().flatten() {
        match route_meant(key, routes) {
            Some(name) if found.insert(name, value).is_some() => {
                fields.report(key, words!("{name} is given twice", "{name} 出现了两次"));
            }
            Some(_) => {}
            // A preset's settings wait until its CLI is installed.
            None if preset_ids().any(|id| alike(id, key)) => {}
            None => {
                let routes = listed(routes);
                fields.report(
                    key,
                    words!(
                        "is ignored, since no agent has this name. The agents are: {routes}",
                        "没有这个名称的智能体，因此被忽略。现有智能体：{routes}"
                    ),
                );
            }
        }
    }
    problems.append(&mut fields.problems);
    found
}

fn is_installed(program: &str, host: &HostEnv) -> bool {
    process::find(program, &host.env, Path::new(".")).is_some()
}
