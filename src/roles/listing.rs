//! `/roles`: its arguments, and the list that it prints.

use serde::Serialize;
use ts_rs::TS;

use super::form::folded;
use super::import::Permits;
use super::starter::Language;
use super::{Call, Catalog, Choice, Layer, ParentRoute, Role, Roster, listed};

pub const HOW_TO_ADD: &str = "Add some with `/roles starter` or `/roles import`, or in Settings.";

/// How much of a description the list shows.
const DESCRIPTION_CHARS: usize = 160;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "verb", rename_all = "lowercase")]
#[ts(export, export_to = "commands.ts")]
pub enum RolesCommand {
    List,
    Import { permits: Permits },
    Starter { language: Language },
}

impl RolesCommand {
    /// `locale` is dsh's, such as `zh`.
    pub fn parse(input: &str, locale: &str) -> Result<Self, String> {
        let words: Vec<_> = input.split_whitespace().map(folded).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        match words.as_slice() {
            [] | ["list"] => Ok(Self::List),
            ["import", asked @ ..] if asked.iter().all(|word| matches!(*word, "overwrite" | "widen")) => {
                let permits = Permits { overwrite: asked.contains(&"overwrite"), widen: asked.contains(&"widen") };
                Ok(Self::Import { permits })
            }
            ["starter"] if locale.starts_with("zh") => Ok(Self::Starter { language: Language::Zh }),
            ["starter", "zh" | "zhcn" | "chinese" | "中文"] => Ok(Self::Starter { language: Language::Zh }),
            ["starter"] | ["starter", "en" | "english" | "英文"] => Ok(Self::Starter { language: Language::En }),
            _ => Err(format!(
                "/roles does not take \"{}\". Use `/roles`, `/roles import [overwrite] [widen]` or \
                 `/roles starter [en|zh]`.",
                input.trim()
            )),
        }
    }
}

/// Each role with the route that a call from `parent` would get.
pub fn listing(roster: &Roster, parent: &ParentRoute, catalog: &Catalog) -> String {
    let roles = &roster.settings().roles;
    let mut lines = vec![match roles.len() {
        0 => format!("There are no roles. {HOW_TO_ADD}"),
        1 => "1 role:".to_owned(),
        count => format!("{count} roles:"),
    }];
    let report = roster.report();
    let default = roster.settings().default_role.as_ref().and_then(|name| roster.find(name, &mut Vec::new()).ok());
    for (id, role) in roles {
        let name = if role.display_name == *id { String::new() } else { format!(" ({})", role.display_name) };
        let mark = if default.is_some_and(|(default, _)| default == id) { ", the default role" } else { "" };
        let (route, notices) =
            match roster.resolve(&Call { role: Some(id.clone()), ..Call::default() }, parent, catalog) {
                Ok(it) => (it.choices.iter().map(described).collect::<Vec<_>>().join(", else "), it.notices),
                Err(why) => ("cannot run".to_owned(), vec![why]),
            };
        lines.push(format!("- {id}{name}{mark}: {route}"));
        let notices = notices.into_iter().filter(|notice| Some(notice) != report.as_ref());
        lines.extend(details(role).into_iter().chain(notices).map(|detail| format!("  {detail}")));
    }
    lines.extend(report);
    lines.join("\n")
}

fn described(choice: &Choice) -> String {
    let effort = choice.effort.as_ref().map(|effort| format!(", effort {effort}")).unwrap_or_default();
    let origin = match choice.layer {
        Layer::Default => " (the default)",
        Layer::Parent => " (this session's)",
        Layer::Call | Layer::Role | Layer::Fallback => "",
    };
    format!("{}/{}{origin}{effort}", choice.provider, choice.model)
}

fn details(role: &Role) -> Vec<String> {
    let description = role.description.trim();
    let start: String = description.lines().next().unwrap_or_default().chars().take(DESCRIPTION_CHARS).collect();
    let cut = if start.len() < description.len() { "…" } else { "" };
    let filter = role.tool_filter.clone().unwrap_or_default();
    let details = [
        (!start.is_empty()).then(|| format!("{start}{cut}")),
        filter.allow.map(|names| format!("Tools allowed: {}.", listed(&names))),
        filter.deny.map(|names| format!("Tools denied: {}.", listed(&names))),
    ];
    details.into_iter().flatten().collect()
}
