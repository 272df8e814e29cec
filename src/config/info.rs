//! A route as the picker and the settings page see it.

use indexmap::IndexMap;
use serde::Serialize;
use ts_rs::TS;

use super::fields::Problem;
use super::route::{DEFAULT_MODEL, Route};
use crate::common::events::ReportedModel;

/// A route as the picker and the settings page see it. It holds no command, argument or `env`.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "config.ts")]
pub struct RouteInfo {
    pub id: String,
    pub name: String,
    pub preset: Option<String>,
    pub enabled: bool,
    /// If there are any, a turn on this route fails with them.
    pub problems: Vec<Problem>,
    /// `default` first.
    pub models: Vec<ModelInfo>,
    pub default_model: Option<String>,
    pub permission_mode: Option<String>,
    pub permission_modes: Vec<String>,
    /// The names of the MCP servers that it is given, and of all that it could be.
    pub mcp_servers: Vec<String>,
    pub known_mcp_servers: Vec<String>,
    /// The routes that take over at a limit, in order.
    pub fallback: Vec<String>,
    pub keeps_session: bool,
    /// Its sessions can be resumed in its CLI's own interface.
    pub has_terminal: bool,
    pub takes_images: bool,
    pub forward_system_prompt: bool,
    /// What its CLI puts before the name of each delegation tool. Absent if it cannot be given them.
    pub tool_prefix: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "config.ts")]
pub struct ModelInfo {
    pub id: String,
    pub name: String,
    /// Never set for an agent that keeps its own session, so that dsh does not compact it.
    pub context_window: Option<u64>,
    pub efforts: Vec<String>,
}

impl Route {
    pub(super) fn describe(&self, reported: &[ReportedModel], servers: &[String]) -> RouteInfo {
        RouteInfo {
            id: self.name.clone(),
            name: self.title().to_owned(),
            preset: self.has_preset().then(|| self.preset.id.clone()),
            enabled: self.enabled,
            problems: self.problems.clone(),
            models: self.model_list(reported),
            default_model: self.default_model.clone(),
            permission_mode: self.mode.map(|(name, _)| name.to_owned()),
            permission_modes: self.modes().into_iter().map(str::to_owned).collect(),
            mcp_servers: self.mcp_servers.iter().map(|server| server.name.clone()).collect(),
            known_mcp_servers: servers.to_vec(),
            fallback: self.fallbacks.iter().map(|fallback| fallback.route.name.clone()).collect(),
            keeps_session: self.keeps_session,
            has_terminal: self.has_terminal(),
            takes_images: self.takes_images,
            forward_system_prompt: self.forward_system_prompt,
            tool_prefix: self.tool_prefix().map(str::to_owned),
        }
    }

    fn title(&self) -> &str {
        if self.name == self.preset.id { &self.preset.name } else { &self.name }
    }

    /// `default`, then the configured models or else the preset's, then those that the agent reported.
    pub(super) fn model_list(&self, reported: &[ReportedModel]) -> Vec<ModelInfo> {
        let configured = self.models.iter().map(|model| (model.id.as_str(), model.name.as_str()));
        let of_preset = self.preset.models.iter().filter(|_| self.models.is_empty());
        // dsh's picker button shows the name of the model alone.
        let mut names = IndexMap::from([(DEFAULT_MODEL, self.title())]);
        names.extend(configured.filter(|&(id, name)| (id, name) != (DEFAULT_MODEL, DEFAULT_MODEL)));
        names.extend(of_preset.map(|(id, name)| (id.as_str(), name.as_str())));
        for model in reported {
            names.entry(&model.id).or_insert(if model.name.is_empty() { &model.id } else { &model.name });
        }
        let describe = |(id, name): (&str, &str)| {
            let meant = self.default_model.as_deref().filter(|_| id == DEFAULT_MODEL).unwrap_or(id);
            let window = self.models.iter().find(|model| model.id == meant).and_then(|model| model.context_window);
            let efforts = reported.iter().find(|model| model.id == meant).map(|model| &model.efforts);
            ModelInfo {
                id: id.to_owned(),
                name: name.to_owned(),
                context_window: window.filter(|_| !self.keeps_session),
                efforts: efforts.unwrap_or(&self.speaks_as().efforts).clone(),
            }
        };
        names.into_iter().map(describe).collect()
    }
}
