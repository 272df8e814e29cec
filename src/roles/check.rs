//! Whether a role can run, and on which of its routes. A call, `/roles` and the settings page all ask here.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{BackgroundMode, Call, Catalog, Choice, Delegation, HostFilter, ParentRoute, Roster, Row};
use crate::config::{Access, Routes, ToolFilter, Wishes};
use crate::failure::Failure;
use crate::process;
use crate::words::{Words, words};

/// The session that delegates, or that would.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[ts(export, export_to = "roles.ts", optional_fields = nullable)]
pub struct Caller {
    pub route: ParentRoute,
    pub cwd: PathBuf,
    pub access: Option<Access>,
    /// The names that a filter may use on one of dsh's models, if they are known.
    pub tools: Option<Vec<String>>,
    pub transports: Vec<Transport>,
}

/// One of dsh's ways to start a child, and what can be asked of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "roles.ts")]
pub struct Transport {
    pub name: String,
    pub persona: bool,
    pub tool_filter: bool,
    pub depth_limit: bool,
    pub agent_options: bool,
    pub continuable: bool,
}

/// A delegation whose every choice can run.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "roles.ts")]
pub struct Runnable {
    pub delegation: Delegation,
    pub transport: Transport,
    /// The role's filter in dsh's own names.
    pub host_filter: Option<ToolFilter>,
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

pub struct Check<'a> {
    pub roster: &'a Roster,
    pub row: &'a Row,
    pub catalog: &'a Catalog,
    pub routes: &'a Routes,
    pub caller: &'a Caller,
}

impl Check<'_> {
    /// The call as it would run, or why it is refused before anything starts.
    pub fn call(&self, call: &Call, continuable: bool) -> Result<Runnable, Words> {
        let transport = self.transport()?;
        let mut delegation = self.roster.resolve(call, &self.caller.route, self.catalog)?;
        let Delegation { persona, tool_filter, .. } = &delegation;
        transport.check(Needs {
            persona: persona.is_some(),
            tool_filter: tool_filter.is_some(),
            depth_limit: self.row.max_depth_given,
            continuable,
        })?;
        let host = tool_filter.as_ref().map(|filter| match &self.caller.tools {
            Some(tools) => HostFilter::new(filter, tools),
            None => HostFilter { filter: filter.clone(), notice: None, refusal: None },
        });
        let wishes_for = |choice: &Choice| Wishes {
            model: Some(choice.model.clone()),
            access: self.caller.access.unwrap_or_default(),
            capped: choice.capped,
            persona: persona.clone(),
            tool_filter: tool_filter.clone(),
            ..Wishes::default()
        };
        let refusal = |route: &str, wishes: &Wishes| start_refusal(self.routes, &self.caller.cwd, route, wishes);
        let (choices, notices) = usable_choices(&delegation.choices, host.as_ref(), wishes_for, refusal)?;
        delegation.choices = choices;
        delegation.notices.extend(notices);
        Ok(Runnable { delegation, transport: transport.clone(), host_filter: host.map(|host| host.filter) })
    }

    /// A problem of the settings as a whole is left out, being no matter of one role.
    pub fn role(&self, id: &str) -> Verdict {
        let continuable = self.row.enable_run_in_background && self.row.background_mode == BackgroundMode::Continuable;
        let (choices, mut notices) = match self.call(&Call { role: Some(id.into()), ..Call::default() }, continuable) {
            Ok(Runnable { delegation, .. }) => (delegation.choices, delegation.notices),
            Err(why) => (Vec::new(), vec![why]),
        };
        let report = self.roster.report();
        notices.retain(|notice| Some(notice) != report.as_ref());
        Verdict { choices, notices }
    }

    fn transport(&self) -> Result<&Transport, Words> {
        let name = self.catalog.transport(&self.row.subagent_provider)?;
        let found = self.caller.transports.iter().find(|transport| transport.name == *name);
        found.ok_or_else(|| words!("The transport {name} has just been unloaded.", "传输方式 {name} 刚刚被卸载。"))
    }
}

/// What a delegation asks of its transport.
#[derive(Debug, Clone, Copy, Default)]
pub struct Needs {
    pub persona: bool,
    pub tool_filter: bool,
    pub depth_limit: bool,
    pub continuable: bool,
}

impl Transport {
    pub fn check(&self, needs: Needs) -> Result<(), Words> {
        let unmet = [
            (needs.persona && !self.persona).then(|| words!("apply the role's persona", "应用角色的 persona")),
            (needs.tool_filter && !self.tool_filter)
                .then(|| words!("enforce the role's toolFilter", "执行角色的 toolFilter")),
            (needs.depth_limit && !self.depth_limit).then(|| {
                words!("enforce maxDepth (it takes provider-managed)", "执行 maxDepth（请使用 provider-managed）")
            }),
            (needs.continuable && !self.continuable).then(|| {
                words!(
                    "continue a child (it takes backgroundMode: one-shot)",
                    "继续子智能体（请使用 backgroundMode: one-shot）"
                )
            }),
        ];
        let (name, lacks) = (&self.name, Words::join(unmet.into_iter().flatten(), " or ", "，也无法"));
        if lacks.en.is_empty() {
            return Ok(());
        }
        Err(words!(
            "The row's subagentProvider {name} cannot {lacks}.",
            "该行的 subagentProvider {name} 无法{lacks}。",
            lacks
        ))
    }
}

/// The choices that can run, at least one, and what the caller is told about them. The first gives way to a fallback
/// if it cannot run at all, but not if it cannot run this role. `refusal` is usually [`start_refusal`].
pub fn usable_choices(
    choices: &[Choice],
    host: Option<&HostFilter>,
    wishes_for: impl Fn(&Choice) -> Wishes,
    refusal: impl Fn(&str, &Wishes) -> Option<Words>,
) -> Result<(Vec<Choice>, Vec<Words>), Words> {
    let (mut usable, mut notices) = (Vec::new(), Vec::new());
    for (index, choice @ Choice { provider, model, external, .. }) in choices.iter().enumerate() {
        let is_broken = || *external && refusal(provider, &Wishes::default()).is_some();
        match if *external {
            refusal(provider, &wishes_for(choice))
        } else {
            host.and_then(|host| host.refusal.clone())
        } {
            None => usable.push(choice.clone()),
            Some(why) if index == 0 && !is_broken() => return Err(why),
            Some(why) => {
                notices.push(words!(
                    "{provider}/{model} was passed over. {why}",
                    "已跳过 {provider}/{model}。{why}",
                    why
                ));
            }
        }
    }
    let Some(first @ Choice { provider, model, .. }) = usable.first() else {
        return Err(Words::join(notices, "\n", "\n"));
    };
    if *first != choices[0] {
        notices.insert(0, words!("{provider}/{model} took the task.", "任务由 {provider}/{model} 接手。"));
    }
    notices.extend(host.filter(|_| !first.external).and_then(|host| host.notice.clone()));
    Ok((usable, notices))
}

/// Why an agent CLI would not start in `cwd` with these wishes, if it would not.
pub fn start_refusal(routes: &Routes, cwd: &Path, route: &str, wishes: &Wishes) -> Option<Words> {
    let located = routes.get(route).and_then(|found| {
        let launch = found.launch(cwd, wishes)?;
        process::locate(&launch.command)
            .map_err(|failure| found.advice(&failure).into_iter().fold(failure, Failure::hint))
    });
    let failure = located.err()?;
    let hint = failure.zh.hint.as_ref().map(|hint| format!("\n{hint}")).unwrap_or_default();
    let zh = format!("{route}：{}{hint}", failure.zh.message);
    Some(Words { en: failure.worded(route).message, zh })
}
