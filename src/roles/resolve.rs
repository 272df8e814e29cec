//! The four layers: the call, the role, the default, the parent's current route.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::catalog::named;
use super::{Catalog, ProviderInfo, Role, RoleSet, listed, listed_words};
use crate::common::access::{Access, ToolFilter};
use crate::common::isolation::Isolation;
use crate::common::words::{Words, words};

/// The routing arguments of a tool call. Blank is unset, since models fill optional fields with "".
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "roles.ts", optional_fields)]
pub struct Call {
    pub role: Option<String>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub reasoning_effort: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "roles.ts", optional_fields)]
pub struct ParentRoute {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub reasoning_effort: Option<String>,
    /// The parent's own route was named by a tool call.
    pub capped: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "lowercase")]
#[ts(export, export_to = "roles.ts")]
pub enum ChosenBy {
    Call,
    Role,
    Fallback,
    Default,
    Parent,
}

impl ChosenBy {
    /// This layer's route, as the subject of a sentence.
    fn route(self) -> Words {
        let whose = match self {
            Self::Call => "调用",
            Self::Role => "角色",
            Self::Fallback => "备用",
            Self::Default => "默认",
            Self::Parent => "父会话",
        };
        Words { en: format!("The {self}'s route"), zh: format!("{whose}的路由") }
    }
}

/// A route that may run the task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "roles.ts")]
pub struct Choice {
    pub provider: String,
    pub model: String,
    /// The highest layer that named the provider or the model.
    pub layer: ChosenBy,
    pub external: bool,
    /// A tool call, not the user, picked the provider, so it gets no more than the calling session.
    pub capped: bool,
    /// Not yet checked against the model: see [`Choice::fit_effort`].
    pub effort: Option<String>,
    pub effort_layer: Option<ChosenBy>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "roles.ts")]
pub struct Delegation {
    pub role: Option<String>,
    /// The route, then its fallbacks. Never empty.
    pub choices: Vec<Choice>,
    pub persona: Option<String>,
    pub access: Option<Access>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub isolation: Option<Isolation>,
    pub tool_filter: Option<ToolFilter>,
    pub timeout_ms: Option<u64>,
    pub max_tokens: Option<u64>,
    pub notices: Vec<Words>,
}

/// The effort to send, or why none is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[ts(export, export_to = "roles.ts")]
pub struct Fitted {
    pub effort: Option<String>,
    pub notice: Option<String>,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{route} has no reasoning effort \"{effort}\" (it has: {})", listed(supported))]
pub struct NoSuchEffort {
    route: String,
    effort: String,
    supported: Vec<String>,
}

impl Choice {
    /// An effort that the model lacks is an error if the call gave it, and is dropped if it was inherited.
    pub fn fit_effort(&self, supported: &[String]) -> Result<Fitted, NoSuchEffort> {
        let (Some(effort), Some(layer)) = (&self.effort, self.effort_layer) else { return Ok(Fitted::default()) };
        if let Some(effort) = named(supported, effort, String::as_str) {
            return Ok(Fitted { effort: Some(effort.clone()), notice: None });
        }
        let lacks = NoSuchEffort {
            route: format!("{}/{}", self.provider, self.model),
            effort: effort.clone(),
            supported: supported.to_vec(),
        };
        if layer == ChosenBy::Call && self.layer != ChosenBy::Fallback {
            return Err(lacks);
        }
        Ok(Fitted { effort: None, notice: Some(format!("{lacks}, so the {layer}'s effort was dropped.")) })
    }
}

/// What one layer says.
#[derive(Clone, Copy)]
struct Binding<'a> {
    layer: ChosenBy,
    provider: Option<&'a str>,
    model: Option<&'a str>,
    effort: Option<&'a str>,
}

enum Unresolved {
    /// The route does not exist, so another layer may stand in.
    Missing(Words),
    Unclear(Words),
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

impl<'a> Binding<'a> {
    fn new(
        layer: ChosenBy,
        provider: &'a Option<String>,
        model: &'a Option<String>,
        effort: &'a Option<String>,
    ) -> Self {
        Self { layer, provider: given(provider), model: given(model), effort: given(effort) }
    }

    fn names_route(&self) -> bool {
        self.provider.is_some() || self.model.is_some()
    }

    /// This layer's model, if it was meant for `provider`.
    fn model_for(&self, provider: &'a ProviderInfo) -> Option<&'a str> {
        let listed = provider.lists(self.model?).map(String::as_str);
        match self.provider {
            Some(own) => listed.or(self.model).filter(|_| own.eq_ignore_ascii_case(&provider.id)),
            None => listed,
        }
    }
}

struct Layers<'a> {
    catalog: &'a Catalog,
    parent: &'a ParentRoute,
    /// Highest first.
    bindings: [Binding<'a>; 4],
}

impl<'a> Layers<'a> {
    /// Completes what `top` names from the layers below it.
    fn choose(&self, top: &Binding<'a>, below: &[Binding<'a>]) -> Result<Choice, Unresolved> {
        let (provider, model, picked_by) = match (top.provider, top.model) {
            (Some(id), _) => {
                let missing = || Unresolved::Missing(self.catalog.no_provider(id));
                let provider = self.catalog.provider(id).ok_or_else(missing)?;
                let meant = [top].into_iter().chain(below).find_map(|binding| binding.model_for(provider));
                let model = meant.or(provider.models.first().map(String::as_str));
                let unlisted = || {
                    Unresolved::Unclear(words!(
                        "{id} lists no models, so name one in `model`.",
                        "{id} 没有列出任何模型，请在 `model` 中指定一个。"
                    ))
                };
                (provider, model.ok_or_else(unlisted)?, top.layer)
            }
            (None, model) => self.provider_of(model.unwrap_or_default(), top.layer, below)?,
        };
        let effort = self.bindings.iter().find(|binding| binding.effort.is_some());
        Ok(Choice {
            provider: provider.id.clone(),
            model: model.into(),
            layer: top.layer,
            external: provider.external,
            capped: picked_by == ChosenBy::Call || (picked_by == ChosenBy::Parent && self.parent.capped == Some(true)),
            effort: effort.and_then(|binding| binding.effort).map(Into::into),
            effort_layer: effort.map(|binding| binding.layer),
        })
    }

    /// Where a model named without a provider goes, and the layer that picked that provider.
    fn provider_of(
        &self,
        model: &str,
        layer: ChosenBy,
        below: &[Binding<'a>],
    ) -> Result<(&'a ProviderInfo, &'a str, ChosenBy), Unresolved> {
        let catalog = self.catalog;
        let next = below.iter().find_map(|binding| Some((binding, catalog.provider(binding.provider?)?)));
        if let Some((binding, provider)) = next
            && let Some(model) = provider.lists(model).map(String::as_str).or(binding.model.filter(|own| *own == model))
        {
            return Ok((provider, model, binding.layer));
        }
        let listing = catalog.providers.iter().filter_map(|provider| Some((provider, provider.lists(model)?)));
        match listing.collect::<Vec<_>>().as_slice() {
            [(provider, model)] => Ok((provider, model, layer)),
            [] => {
                let each = catalog.providers.iter().map(|it| format!("{} ({})", it.id, listed(&it.models)));
                let all = listed(each);
                Err(Unresolved::Missing(words!(
                    "No provider lists the model \"{model}\". Name one of: {all}.",
                    "没有提供方列出模型“{model}”。请从中选择：{all}。"
                )))
            }
            several => {
                let ids = listed(several.iter().map(|(provider, _)| &provider.id));
                Err(Unresolved::Unclear(words!(
                    "Several providers list the model \"{model}\". Name one of: {ids}.",
                    "多个提供方都列出了模型“{model}”。请指定其中之一：{ids}。"
                )))
            }
        }
    }

    /// A role's fallbacks that exist. Those that do not are noted.
    fn fallbacks(&self, role: &'a Role, notices: &mut Vec<Words>) -> Vec<Choice> {
        let bindings = role.fallback.iter().map(|it| Binding::new(ChosenBy::Fallback, &it.provider, &it.model, &None));
        let each = bindings.filter_map(|binding| match self.choose(&binding, &self.bindings[2..]) {
            Ok(choice) => Some(choice),
            Err(Unresolved::Missing(why) | Unresolved::Unclear(why)) => {
                notices.push(words!(
                    "A fallback of the role was left out. {why}",
                    "已略去该角色的一个备用路由。{why}",
                    why
                ));
                None
            }
        });
        each.collect()
    }

    fn choices(&self, role: &'a Role, lenient: bool, notices: &mut Vec<Words>) -> Result<Vec<Choice>, Words> {
        let mut choices = self.fallbacks(role, notices);
        let mut skipped = Vec::new();
        for (index, top) in self.bindings.iter().enumerate().filter(|(_, binding)| binding.names_route()) {
            match self.choose(top, &self.bindings[index + 1..]) {
                Ok(first) => {
                    choices.retain(|other| (&other.provider, &other.model) != (&first.provider, &first.model));
                    choices.insert(0, first);
                    break;
                }
                Err(Unresolved::Missing(why)) if top.layer == ChosenBy::Role && !choices.is_empty() => {
                    skipped.push((top.layer, why));
                    break;
                }
                Err(Unresolved::Missing(why)) if lenient && matches!(top.layer, ChosenBy::Role | ChosenBy::Default) => {
                    skipped.push((top.layer, why));
                }
                Err(Unresolved::Missing(why) | Unresolved::Unclear(why)) => {
                    let route = top.layer.route();
                    return Err(words!("{route} cannot be used. {why}", "{route}无法使用。{why}", route, why));
                }
            }
        }
        let Some(Choice { provider, model, .. }) = choices.first() else {
            let none = words!(
                "Neither the call, the role, the default nor the parent has a route.",
                "调用、角色、默认设置和父会话都没有可用的路由。"
            );
            let providers = listed_words(self.catalog.providers.iter().map(|provider| &provider.id));
            let last = skipped
                .is_empty()
                .then(|| words!("The providers are: {providers}.", "现有提供方：{providers}。", providers));
            let reasons = skipped.into_iter().map(|(_, why)| why).chain(last);
            return Err(Words::join([none].into_iter().chain(reasons), " ", ""));
        };
        notices.extend(skipped.iter().map(|(layer, why)| {
            let route = layer.route();
            words!(
                "{route} is missing, so {provider}/{model} was used. {why}",
                "{route}不存在，因此改用 {provider}/{model}。{why}",
                route,
                why
            )
        }));
        Ok(choices)
    }
}

impl RoleSet {
    /// Finds the role and the routes of a call of the delegation tool. It does not check that they can run.
    pub fn resolve(&self, call: &Call, parent: &ParentRoute, catalog: &Catalog) -> Result<Delegation, Words> {
        let mut on_names = Vec::new();
        let name = given(&call.role).or(self.settings().default_role.as_deref());
        let found = name.map(|name| self.find(name, &mut on_names).map_err(|why| why.to_string())).transpose();
        let found = found.map_err(|why| Words::join([why.into()].into_iter().chain(self.report()), " ", " "))?;
        let mut notices = on_names.into_iter().map(Words::from).collect();
        let plain = Role::default();
        let role = found.map_or(&plain, |(_, role)| role);
        let choices = self.choices(call, role, parent, catalog, &mut notices)?;
        notices.extend(self.report());
        Ok(Delegation {
            role: found.map(|(id, _)| id.clone()),
            choices,
            persona: role.persona.clone(),
            access: role.access,
            isolation: role.isolation,
            tool_filter: role.tool_filter.clone(),
            timeout_ms: role.timeout_ms,
            max_tokens: role.max_tokens,
            notices,
        })
    }

    /// The route for a child that dsh's own tools started. `None` leaves it as it is.
    /// An agent CLI cannot call the tools that an agent preset gives a child, nor those of a dsh team.
    pub fn default_for(
        &self,
        parent: &ParentRoute,
        needs_host_tools: bool,
        catalog: &Catalog,
    ) -> Result<Option<Choice>, Words> {
        if !self.settings().has_default_route() {
            return Ok(None);
        }
        let choices = self.choices(&Call::default(), &Role::default(), parent, catalog, &mut Vec::new())?;
        Ok(choices.into_iter().next().filter(|choice| !(needs_host_tools && choice.external)))
    }

    fn choices(
        &self,
        call: &Call,
        role: &Role,
        parent: &ParentRoute,
        catalog: &Catalog,
        notices: &mut Vec<Words>,
    ) -> Result<Vec<Choice>, Words> {
        let it = self.settings();
        let bindings = [
            Binding::new(ChosenBy::Call, &call.provider, &call.model, &call.reasoning_effort),
            Binding::new(ChosenBy::Role, &role.provider, &role.model, &role.reasoning_effort),
            Binding::new(ChosenBy::Default, &it.default_provider, &it.default_model, &it.default_reasoning_effort),
            Binding::new(ChosenBy::Parent, &parent.provider, &parent.model, &parent.reasoning_effort),
        ];
        Layers { catalog, parent, bindings }.choices(role, it.fallback_on_invalid, notices)
    }
}
