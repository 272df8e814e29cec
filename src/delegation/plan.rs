//! Turns a call of `subagent_role` into the terms of a subagent, or refuses it before anything starts.

use std::sync::Arc;

use serde::Deserialize;
use ts_rs::TS;

use super::{Budget, Caller, Refusal, RouteName, StartArguments, Terms, TreeLimits};
use crate::config::Wishes;
use crate::roles::{Catalog, Choice, Fitted, HostFilter, Layer, Roster};

/// What the runner has to offer to one caller.
#[derive(Debug, Clone, Default)]
pub struct Survey {
    pub catalog: Arc<Catalog>,
    /// The tools that a filter for one of dsh's own models may name, if dsh tells.
    pub host_tools: Option<Vec<String>>,
    /// Absent outside dsh.
    pub transport: Option<Transport>,
}

/// One of dsh's ways to start a child, and what can be asked of it.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts")]
pub struct Transport {
    pub name: String,
    pub persona: bool,
    pub tool_filter: bool,
    pub depth_limit: bool,
    pub agent_options: bool,
    /// It runs its children in this dsh, where they can take more messages.
    pub continuable: bool,
}

/// A subagent that is ready to start.
#[derive(Debug, Clone, PartialEq)]
pub struct Assignment {
    /// It has at least one choice.
    pub terms: Terms,
    /// What the caller is told of how the route was chosen.
    pub notes: Vec<String>,
}

pub struct Planner<'a> {
    pub roster: &'a Roster,
    pub limits: TreeLimits,
    pub survey: &'a Survey,
    /// Why an agent CLI would refuse a turn with these wishes in the caller's folder, if it would.
    pub check: &'a dyn Fn(&str, &Wishes) -> Option<String>,
}

impl Planner<'_> {
    pub fn plan(&self, caller: &Caller, call: &StartArguments, continuable: bool) -> Result<Assignment, Refusal> {
        self.limits.check_depth(caller.depth)?;
        let resolved = self.roster.resolve(&call.routing(), &caller.route, &self.survey.catalog);
        let resolved = resolved.map_err(Refusal::Unresolved)?;
        let mut terms = Terms {
            role: resolved.role,
            persona: resolved.persona,
            choices: resolved.choices,
            tool_filter: resolved.tool_filter,
            budget: Budget { timeout_ms: resolved.timeout_ms, max_tokens: resolved.max_tokens },
        };
        terms.inherit(&caller.rights());
        self.check_transport(&terms, continuable)?;
        let mut notes = resolved.notices;
        terms.choices = self.usable_choices(caller, &terms, &mut notes)?;
        Ok(Assignment { terms, notes })
    }

    fn check_transport(&self, terms: &Terms, continuable: bool) -> Result<(), Refusal> {
        let Some(transport) = &self.survey.transport else { return Ok(()) };
        let needs = [
            (terms.persona.is_some() && !transport.persona, "apply the role's persona"),
            (terms.tool_filter.is_some() && !transport.tool_filter, "enforce the role's toolFilter"),
            (continuable && !transport.continuable, "continue a child (it takes backgroundMode: one-shot)"),
        ];
        let lacks: Vec<_> = needs.into_iter().filter_map(|(is_lacking, need)| is_lacking.then_some(need)).collect();
        if lacks.is_empty() { Ok(()) } else { Err(Refusal::Transport { transport: transport.name.clone(), lacks }) }
    }

    /// The first route gives way to a fallback if it cannot run at all, but not if it cannot run this role.
    fn usable_choices(&self, caller: &Caller, terms: &Terms, notes: &mut Vec<String>) -> Result<Vec<Choice>, Refusal> {
        let host_tools = self.survey.host_tools.as_deref();
        let host_filter =
            terms.tool_filter.as_ref().zip(host_tools).map(|(filter, tools)| HostFilter::new(filter, tools));
        let access = caller.rights().access;
        let (mut usable, mut passed_over) = (Vec::new(), Vec::new());
        for (at, choice) in terms.choices.iter().enumerate() {
            let refusal = if choice.external {
                (self.check)(&choice.provider, &Wishes { effort: None, ..terms.wishes(choice, access) })
            } else {
                host_filter.as_ref().and_then(|filter| filter.refusal.clone())
            };
            let is_broken = || choice.external && (self.check)(&choice.provider, &Wishes::default()).is_some();
            match refusal {
                None => usable.push(choice.clone()),
                Some(why) if at == 0 && !is_broken() => return Err(Refusal::CannotRun(vec![why])),
                Some(why) => passed_over.push(format!("{} was passed over. {why}", RouteName::from(choice))),
            }
        }
        let Some(first) = usable.first() else { return Err(Refusal::CannotRun(passed_over)) };
        if *first != terms.choices[0] {
            notes.push(format!("{} took the task.", RouteName::from(first)));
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
        let fitted = self.route().fit_effort(supported).map_err(Refusal::Unresolved)?;
        self.terms.choices[0].effort = fitted.effort;
        self.notes.extend(fitted.notice);
        Ok(())
    }
}

/// The effort for a task that is under way. A fallback's is first checked then, and an agent CLI tells its models'
/// efforts only once it runs. One that the model lacks is dropped even if the call gave it, so as not to fail the task.
pub fn effort_to_send(choice: &Choice, supported: &[String]) -> Fitted {
    Choice { layer: Layer::Fallback, ..choice.clone() }.fit_effort(supported).unwrap_or_default()
}
