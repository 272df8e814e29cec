//! A route's `fallback`: the routes that take its conversations over at a limit, and what they may do there.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::fields::{Fields, Problem, alike};
use super::preset::preset_ids;
use super::route::Route;
use super::routes::{Routes, route_meant};
use super::{arguments, invalid, listed};
use crate::common::failure::Failure;
use crate::common::turn::{Pick, TurnSettings};
use crate::common::words::{Words, words};
use crate::permissions::{Grant, Level};

/// The arguments with which the CLIs are given further folders.
const FOLDER_FLAGS: [&str; 2] = ["--add-dir", "--include-directories"];

/// An entry of `fallback`, as it was typed.
#[derive(Clone, PartialEq)]
pub(super) struct Entry {
    provider: String,
    model: Option<String>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Fallback {
    /// Held to the rights of the route whose fallback it is.
    pub route: Arc<Route>,
    pub model: Option<String>,
}

/// A list, or a lone entry in its place. An entry may be just a route's name.
pub(super) fn read(fields: &mut Fields) -> Vec<Entry> {
    let Some(value) = fields.get("fallback") else { return Vec::new() };
    let mut entries = Vec::new();
    for (at, item) in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().enumerate() {
        let short: Value = json!({ "provider": item });
        let mut entry =
            Fields::new(fields.path_of(&format!("fallback[{at}]")), if item.is_object() { item } else { &short });
        match (entry.text("provider"), entry.text("model")) {
            (Some(provider), model) => entries.push(Entry { provider, model }),
            (None, _) if entry.problems.is_empty() => entry.report("provider", words!("is missing", "未填写")),
            (None, _) => {}
        }
        fields.problems.extend(entry.finish());
    }
    entries
}

/// Checks each route's entries against the other routes, and gives it its fallbacks, each followed by its own.
pub(super) fn link(routes: &mut [Route]) {
    let names: Vec<_> = routes.iter().map(|route| route.name.clone()).collect();
    let unlinked: IndexMap<_, _> = routes.iter().map(|route| (route.name.clone(), Arc::new(route.clone()))).collect();
    for route in routes.iter_mut().filter(|route| !route.fallback_entries.is_empty()) {
        let mut walk = Walk { routes: &unlinked, names: &names, reached: IndexMap::new(), problems: Vec::new() };
        walk.follow(&mut vec![route.name.as_str()]);
        let Walk { reached, problems, .. } = walk;
        let picked = &unlinked[&route.name];
        let enabled = reached.into_iter().filter(|(name, _)| unlinked[*name].enabled);
        route.fallbacks = enabled
            .map(|(name, model)| Fallback { route: Arc::new(unlinked[name].in_place_of(picked)), model })
            .collect();
        let path = format!("agents.{}.fallback", route.name);
        route.problems.extend(problems.into_iter().map(|message| Problem::new(path.clone(), message)));
    }
}

/// A depth-first walk along the fallbacks of one route.
struct Walk<'a> {
    routes: &'a IndexMap<String, Arc<Route>>,
    names: &'a [String],
    /// With the model that the entry names.
    reached: IndexMap<&'a str, Option<String>>,
    /// Only those of the route at the start. The others have walks of their own.
    problems: Vec<Words>,
}

impl<'a> Walk<'a> {
    fn follow(&mut self, path: &mut Vec<&'a str>) {
        let (start, is_start, routes) = (path[0], path.len() == 1, self.routes);
        for Entry { provider, model } in &routes[path[path.len() - 1]].fallback_entries {
            match route_meant(provider, self.names) {
                Some(name) if name == start && is_start => self.problems.push(words!(
                    "names the route itself. Name another account or agent",
                    "指向了此路由自身。请填写其他账户或智能体"
                )),
                Some(name) if name == start => {
                    let cycle = format!("{} → {start}", path.join(" → "));
                    self.problems.push(words!(
                        "forms a cycle: {cycle}. Remove one of these entries; a conversation returns by itself after the reset",
                        "形成了循环：{cycle}。请删除其中一项；额度重置后对话会自动返回"
                    ));
                }
                Some(name) if self.reached.contains_key(name) => {}
                Some(name) => {
                    self.reached.insert(name, model.clone());
                    path.push(name);
                    self.follow(path);
                    path.pop();
                }
                // A preset waits until its CLI is installed.
                None if !is_start || preset_ids().any(|id| alike(id, provider)) => {}
                None => {
                    let others = listed(self.names.iter().filter(|name| *name != start));
                    let others = if others.is_empty() { words!("none", "无") } else { others.into() };
                    self.problems.push(words!(
                        "\"{provider}\" is no agent, and only an agent can take over. The other agents are: {others}",
                        "“{provider}”不是智能体，而只有智能体才能接手。其他智能体：{others}",
                        others
                    ));
                }
            }
        }
    }
}

impl Route {
    /// This route as it runs for `picked`: in that one's folder, and with nothing of its own that would allow more.
    pub(super) fn in_place_of(&self, picked: &Arc<Self>) -> Self {
        let mut route = Self { cwd: picked.cwd.clone(), picked: Some(Arc::clone(picked)), ..self.clone() };
        route.follow_far_folder(picked);
        route.sandbox.narrow_to(&picked.sandbox);
        route.mcp_servers.retain(|server| picked.mcp_servers.contains(server));
        let flags = [&self.preset.allow_rules.flags[..], &FOLDER_FLAGS.map(String::from)].concat();
        let own_args = route.models.iter_mut().filter_map(|model| model.args.as_mut());
        for args in own_args.chain([&mut route.args]).filter(|args| **args != picked.args) {
            arguments::drop_flags(args, &flags);
        }
        route
    }

    /// Lowers `own` to what the picked route would have been granted, if this route runs in its place.
    pub(super) fn hold_to_picked(
        &self,
        own: Grant,
        settings: &TurnSettings,
        workspace: &Path,
        cwd: &Path,
    ) -> Result<Grant, Failure> {
        let Some((picked, pick)) = self.picked.as_ref().zip(settings.picked.as_ref()) else { return Ok(own) };
        let most = Grant::new(settings, picked.mode_of(pick.model.as_deref()), workspace, cwd);
        let bounds = own.bounds.held_to(&picked.name, &most.bounds);
        let native = match own.level.cmp(&most.level) {
            std::cmp::Ordering::Less => own.native,
            // A CLI's own mode may do more unasked than its level says.
            std::cmp::Ordering::Equal => own.native.filter(|_| own.native == most.native),
            std::cmp::Ordering::Greater => None,
        };
        let mut grant = Grant { level: own.level.min(most.level), bounds, native };
        // Whether a sandbox works on another machine is judged there.
        if self.has_preset() || grant.level == Level::Full || self.machine().is_some() {
            return Ok(grant);
        }
        let is_picked_held = picked.has_preset() || picked.is_confined_whole();
        if let Some(why) = self.sandbox_works().err().filter(|_| is_picked_held) {
            let name = &picked.name;
            return Err(invalid(words!(
                "this custom command cannot be held to the rights of {name}, because {why}",
                "无法将此自定义命令限制在 {name} 的权限之内，因为{why}",
                why
            )));
        }
        // It would write without asking, where the picked route asks first.
        if grant.level == Level::Ask && picked.has_preset() {
            grant.level = Level::ReadOnly;
        }
        Ok(grant)
    }
}

impl Routes {
    /// The routes that take over from `name` at a limit, each with the model that its entry names.
    pub fn fallbacks_of(&self, name: &str) -> Vec<(String, Option<String>)> {
        let fallbacks = self.all.get(name).into_iter().flat_map(|route| &route.fallbacks);
        fallbacks.map(|fallback| (fallback.route.name.clone(), fallback.model.clone())).collect()
    }

    /// As [`Self::get`], held to the rights of the picked route where `settings` are those of a fallback.
    pub fn for_turn(&self, name: &str, settings: &TurnSettings) -> Result<&Arc<Route>, Failure> {
        let own = self.get(name)?;
        let Some(Pick { route: picked, .. }) = &settings.picked else { return Ok(own) };
        let fallback = self.get(picked)?.fallbacks.iter().find(|fallback| fallback.route.name == name);
        fallback.map(|fallback| &fallback.route).ok_or_else(|| {
            invalid(words!("it is no longer a fallback of {picked}", "它已不再是 {picked} 的备用智能体"))
        })
    }
}
