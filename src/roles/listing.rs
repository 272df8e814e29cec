//! `/roles`: its arguments, and the list that it prints.

use serde::Serialize;
use ts_rs::TS;

use super::form::folded;
use super::import::Permits;
use super::starter::Language;
use super::{Choice, ChosenBy, Role, RoleSet, listed_words};
use crate::common::words::{Words, words};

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
    pub fn parse(input: &str, locale: &str) -> Result<Self, Words> {
        let input = input.trim();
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
            _ => Err(words!(
                "/roles does not take \"{input}\". Use `/roles`, `/roles import [overwrite] [widen]` or \
                 `/roles starter [en|zh]`.",
                "/roles 不接受“{input}”。请使用 `/roles`、`/roles import [overwrite] [widen]` 或 \
                 `/roles starter [en|zh]`。"
            )),
        }
    }
}

/// What a call that names only the role would meet.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "roles.ts")]
pub struct Verdict {
    /// Empty if it cannot run.
    pub choices: Vec<Choice>,
    /// Why it cannot run, or else how it would differ from what was written.
    pub notices: Vec<Words>,
}

pub fn how_to_add() -> Words {
    words!(
        "Add some with `/roles starter` or `/roles import`, or in Settings.",
        "可以用 `/roles starter` 或 `/roles import` 添加，也可以在设置中添加。"
    )
}

/// Each role with the route that a call would get.
pub fn listing(role_set: &RoleSet, verdict_of: impl Fn(&str) -> Verdict) -> Words {
    let (roles, how) = (&role_set.settings().roles, how_to_add());
    let mut lines = vec![match roles.len() {
        0 => words!("There are no roles. {how}", "还没有角色。{how}", how),
        1 => words!("1 role:", "1 个角色："),
        count => words!("{count} roles:", "{count} 个角色："),
    }];
    let default = role_set.settings().default_role.as_ref().and_then(|name| role_set.find(name, &mut Vec::new()).ok());
    for (id, role) in roles {
        let name = &role.display_name;
        let name = if name == id { Words::default() } else { words!(" ({name})", "（{name}）") };
        let is_default = default.is_some_and(|(default, _)| default == id);
        let mark = if is_default { words!(", the default role", "，默认角色") } else { Words::default() };
        let Verdict { choices, notices } = verdict_of(id);
        let route = match choices.as_slice() {
            [] => words!("cannot run", "无法运行"),
            choices => Words::join(choices.iter().map(described), ", else ", "，其次 "),
        };
        lines.push(words!("- {id}{name}{mark}: {route}", "- {id}{name}{mark}：{route}", name, mark, route));
        let details = details(role).into_iter().chain(notices);
        lines.extend(details.map(|detail| detail.map(|text| format!("  {}", text.replace('\n', "\n  ")))));
    }
    lines.extend(role_set.report());
    Words::join(lines, "\n", "\n")
}

fn described(Choice { provider, model, effort, layer, .. }: &Choice) -> Words {
    let effort = effort.as_ref().map(|effort| words!(", effort {effort}", "，推理等级 {effort}")).unwrap_or_default();
    let origin = match layer {
        ChosenBy::Default => words!(" (the default)", "（默认值）"),
        ChosenBy::Parent => words!(" (this session's)", "（与本会话相同）"),
        ChosenBy::Call | ChosenBy::Role | ChosenBy::Fallback => Words::default(),
    };
    words!("{provider}/{model}{origin}{effort}", "{provider}/{model}{origin}{effort}", origin, effort)
}

fn details(role: &Role) -> Vec<Words> {
    let description = role.description.trim();
    let start: String = description.lines().next().unwrap_or_default().chars().take(DESCRIPTION_CHARS).collect();
    let cut = if start.len() < description.len() { "…" } else { "" };
    let filter = role.tool_filter.clone().unwrap_or_default();
    let details = [
        (!start.is_empty()).then(|| format!("{start}{cut}").into()),
        role.access.map(|access| words!("Access: at most {access}.", "权限：最高为 {access}。")),
        role.isolation.map(|isolation| words!("Isolation: {isolation}.", "隔离方式：{isolation}。")),
        filter.allow.map(listed_words).map(|names| words!("Tools allowed: {names}.", "允许的工具：{names}。", names)),
        filter.deny.map(listed_words).map(|names| words!("Tools denied: {names}.", "禁用的工具：{names}。", names)),
    ];
    details.into_iter().flatten().collect()
}
