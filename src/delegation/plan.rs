//! Whether a role can run, and on which of its routes. A call, `/roles` and the settings page all ask here, before
//! anything starts.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Budget, Caller, Refusal, RouteName, StartArguments, Terms, TreeLimits};
use crate::common::access::Access;
use crate::common::isolation::Isolation;
use crate::common::schema::Schema;
use crate::common::turn::TurnSettings;
use crate::common::words::{Words, words};
use crate::roles::listing::Verdict;
use crate::roles::{Catalog, Choice, ChosenBy, Fitted, HostFilter, RoleSet, ToolOptions};

/// What the runner has to offer to one caller.
#[derive(Debug, Clone, Default)]
pub struct Survey {
    pub catalog: Arc<Catalog>,
    /// The names that a filter may use on one of dsh's models, if they are known.
    pub host_tools: Option<Vec<String>>,
    /// Absent outside dsh.
    pub transport: Option<Transport>,
    /// The user wrote `maxDepth`, so the transport has to keep to it.
    pub needs_depth_limit: bool,
}

/// One of dsh's ways to start a child, and what can be asked of it.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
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

impl Survey {
    pub fn of_dsh(
        row: &ToolOptions,
        catalog: Arc<Catalog>,
        transports: &[Transport],
        host_tools: Option<Vec<String>>,
    ) -> Result<Self, Refusal> {
        let name = catalog.transport(&row.subagent_provider).map_err(Refusal::Unresolved)?;
        let Some(transport) = transports.iter().find(|transport| transport.name == *name) else {
            return Err(Refusal::CannotRun(words!(
                "The transport {name} has just been unloaded.",
                "传输方式 {name} 刚刚被卸载。"
            )));
        };
        Ok(Self { transport: Some(transport.clone()), catalog, host_tools, needs_depth_limit: row.max_depth_given })
    }
}

/// A subagent that is ready to start.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct Assignment {
    /// It has at least one choice, and each can run.
    pub terms: Terms,
    /// What the caller is told of how the route was chosen.
    pub notes: Vec<String>,
}

pub struct Planner<'a> {
    pub role_set: &'a RoleSet,
    pub limits: TreeLimits,
    pub survey: &'a Survey,
    /// Why an agent CLI would not start with these settings in the caller's folder, if it would not.
    pub check: &'a dyn Fn(&str, &TurnSettings) -> Option<Words>,
}

impl Planner<'_> {
    pub fn plan(&self, caller: &Caller, call: &StartArguments, continuable: bool) -> Result<Assignment, Refusal> {
        self.limits.check_depth(caller.depth)?;
        let (terms, notes) = self.terms(caller, call, continuable)?;
        Ok(Assignment { terms, notes: notes.into_iter().map(|note| note.en).collect() })
    }

    /// What a call that names only the role would meet. A problem of the settings as a whole is left out.
    pub fn verdict(&self, caller: &Caller, role: &str, continuable: bool) -> Result<Verdict, Refusal> {
        let call = StartArguments { role: Some(role.into()), ..StartArguments::default() };
        let ((terms, mut notices), report) = (self.terms(caller, &call, continuable)?, self.role_set.report());
        notices.retain(|notice| Some(notice) != report.as_ref());
        Ok(Verdict { choices: terms.choices, notices })
    }

    fn terms(&self, caller: &Caller, call: &StartArguments, continuable: bool) -> Result<(Terms, Vec<Words>), Refusal> {
        let resolved = self.role_set.resolve(&call.routing(), &caller.route, &self.survey.catalog);
        let resolved = resolved.map_err(Refusal::Unresolved)?;
        let mut terms = Terms {
            role: resolved.role,
            persona: resolved.persona,
            choices: resolved.choices,
            access: Access::lower(resolved.access, caller.role_access),
            isolation: call.isolation.or(resolved.isolation).unwrap_or_default(),
            tool_filter: resolved.tool_filter,
            schema: call.schema.clone().map(Schema::parse).transpose()?,
            budget: Budget { timeout_ms: resolved.timeout_ms, max_tokens: resolved.max_tokens },
        };
        terms.inherit(&caller.rights());
        self.check_transport(caller, &terms, continuable).map_err(Refusal::CannotRun)?;
        let mut notes = resolved.notices;
        terms.choices = self.usable_choices(caller, &terms, &mut notes).map_err(|why| {
            let inherited = caller.tool_filter.as_ref().map(|_| {
                words!("Your own tool filter binds your subagents too.", "调用方自己的工具过滤同样约束其子智能体。")
            });
            Refusal::CannotRun(Words::join([why].into_iter().chain(inherited), "\n", "\n"))
        })?;
        Ok((terms, notes))
    }

    fn check_transport(&self, caller: &Caller, terms: &Terms, continuable: bool) -> Result<(), Words> {
        let Some(transport @ Transport { name, .. }) = &self.survey.transport else { return Ok(()) };
        // A transport that can continue a child runs it in this dsh, where its options bring it its terms.
        let is_held = transport.continuable && transport.agent_options;
        let is_limited = terms.access.is_some_and(|access| access < Access::DangerFullAccess);
        // An agent CLI can continue each of its subagents, whatever the row's `backgroundMode`.
        let providers = &self.survey.catalog.providers;
        let is_cli = providers.iter().any(|it| it.external && caller.route.provider.as_ref() == Some(&it.id));
        let needs = [
            (is_limited && !is_held, "enforce the role's access", "执行角色的 access"),
            // A child in this dsh finds its terms in its agent options.
            (
                terms.schema.is_some() && transport.continuable && !transport.agent_options,
                "hold an answer to a schema",
                "按 schema 约束回答",
            ),
            (terms.persona.is_some() && !transport.persona, "apply the role's persona", "应用角色的 persona"),
            (
                terms.tool_filter.is_some() && !transport.tool_filter,
                "enforce the role's toolFilter",
                "执行角色的 toolFilter",
            ),
            (
                self.survey.needs_depth_limit && !transport.depth_limit,
                "enforce maxDepth (it takes provider-managed)",
                "执行 maxDepth（请使用 provider-managed）",
            ),
            (
                continuable && !transport.continuable && is_cli,
                "run an agent CLI's subagents (it takes subagentProvider: spawn)",
                "运行智能体 CLI 的子智能体（请使用 subagentProvider: spawn）",
            ),
            (
                continuable && !transport.continuable && !is_cli,
                "continue a child (it takes backgroundMode: one-shot)",
                "继续子智能体（请使用 backgroundMode: one-shot）",
            ),
        ];
        let unmet = needs
            .into_iter()
            .filter(|(is_unmet, ..)| *is_unmet)
            .map(|(_, en, zh)| Words { en: en.into(), zh: zh.into() });
        match Words::join(unmet, " or ", "，也无法") {
            lacks if lacks.en.is_empty() => Ok(()),
            lacks => Err(words!(
                "The row's subagentProvider {name} cannot {lacks}.",
                "该行的 subagentProvider {name} 无法{lacks}。",
                lacks
            )),
        }
    }

    /// The routes that the task may run on. A fallback replaces a first route that cannot run at all, but not one that
    /// only cannot run this role.
    fn usable_choices(&self, caller: &Caller, terms: &Terms, notes: &mut Vec<Words>) -> Result<Vec<Choice>, Words> {
        let host_tools = self.survey.host_tools.as_deref();
        let host_filter =
            terms.tool_filter.as_ref().zip(host_tools).map(|(filter, tools)| HostFilter::new(filter, tools));
        let access = caller.rights().access;
        let runs_elsewhere = self.survey.transport.as_ref().is_some_and(|transport| !transport.continuable);
        let (mut usable, mut passed_over) = (Vec::new(), Vec::new());
        for (at, choice) in terms.choices.iter().enumerate() {
            let refusal = if terms.isolation == Isolation::Worktree && runs_elsewhere {
                Some(words!(
                    "This transport cannot give a subagent a worktree. Use spawn or fork, or remove `isolation: worktree`.",
                    "该传输方式无法给子智能体提供工作树。请改用 spawn 或 fork，或去掉 `isolation: worktree`。"
                ))
            } else if terms.isolation == Isolation::Worktree && !choice.external {
                Some(words!(
                    "dsh's own models cannot work in a worktree. Choose an agent CLI as the provider, or remove `isolation: worktree`.",
                    "dsh 自带的模型无法在工作树中工作。请选择一个智能体 CLI 作为提供方，或去掉 `isolation: worktree`。"
                ))
            } else if choice.external {
                (self.check)(
                    &choice.provider,
                    &TurnSettings { effort: None, schema: None, ..terms.settings(choice, access) },
                )
            } else {
                host_filter.as_ref().and_then(|filter| filter.refusal.clone())
            };
            let is_broken = || choice.external && (self.check)(&choice.provider, &TurnSettings::default()).is_some();
            match refusal {
                None => usable.push(choice.clone()),
                Some(why) if at == 0 && !is_broken() => return Err(why),
                Some(why) => {
                    let route = RouteName::from(choice);
                    passed_over.push(words!("{route} was passed over. {why}", "已跳过 {route}。{why}", why));
                }
            }
        }
        let Some(first) = usable.first() else { return Err(Words::join(passed_over, "\n", "\n")) };
        if *first != terms.choices[0] {
            let route = RouteName::from(first);
            notes.push(words!("{route} took the task.", "任务由 {route} 接手。"));
        }
        notes.extend(passed_over);
        notes.extend(host_filter.and_then(|filter| filter.notice).filter(|_| !first.external));
        Ok(usable)
    }
}

impl Assignment {
    pub fn route(&self) -> &Choice {
        &self.terms.choices[0]
    }

    /// Checks the first route's effort against those that its model has.
    pub fn fit_effort(&mut self, supported: &[String]) -> Result<(), Refusal> {
        let fitted = self.route().fit_effort(supported).map_err(|why| Refusal::Unresolved(format!("{why}.").into()))?;
        self.terms.choices[0].effort = fitted.effort;
        self.notes.extend(fitted.notice);
        Ok(())
    }
}

/// The effort for a task that is under way. A fallback's is first checked then, and an agent CLI tells its models'
/// efforts only once it runs. One that the model lacks is dropped even if the call gave it, so as not to fail the task.
pub fn effort_to_send(choice: &Choice, supported: &[String]) -> Fitted {
    Choice { layer: ChosenBy::Fallback, ..choice.clone() }.fit_effort(supported).unwrap_or_default()
}
