//! Turns a call of `subagent_role` into the terms of a subagent, or refuses it before anything starts.

use std::sync::Arc;

use super::{Budget, Caller, Refusal, StartArguments, Terms, TreeLimits};
use crate::config::Wishes;
use crate::roles::{Catalog, Choice, Fitted, HostFilter, Layer, Needs, Roster, Transport, usable_choices};
use crate::words::Words;

/// What the runner has to offer to one caller.
#[derive(Debug, Clone, Default)]
pub struct Survey {
    pub catalog: Arc<Catalog>,
    /// The tools that a filter for one of dsh's own models may name, if dsh tells.
    pub host_tools: Option<Vec<String>>,
    /// Absent outside dsh.
    pub transport: Option<Transport>,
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
    pub check: &'a dyn Fn(&str, &Wishes) -> Option<Words>,
}

impl Planner<'_> {
    pub fn plan(&self, caller: &Caller, call: &StartArguments, continuable: bool) -> Result<Assignment, Refusal> {
        self.limits.check_depth(caller.depth)?;
        let resolved = self.roster.resolve(&call.routing(), &caller.route, &self.survey.catalog);
        let resolved = resolved.map_err(|why| Refusal::Unresolved(why.en))?;
        let mut terms = Terms {
            role: resolved.role,
            persona: resolved.persona,
            choices: resolved.choices,
            tool_filter: resolved.tool_filter,
            budget: Budget { timeout_ms: resolved.timeout_ms, max_tokens: resolved.max_tokens },
        };
        terms.inherit(&caller.rights());
        let cannot_run = |why: Words| Refusal::CannotRun(why.en);
        if let Some(transport) = &self.survey.transport {
            let (persona, tool_filter) = (terms.persona.is_some(), terms.tool_filter.is_some());
            transport.check(Needs { persona, tool_filter, continuable, ..Needs::default() }).map_err(cannot_run)?;
        }
        let host_tools = self.survey.host_tools.as_deref();
        let host = terms.tool_filter.as_ref().zip(host_tools).map(|(filter, tools)| HostFilter::new(filter, tools));
        let wishes_for = |choice: &Choice| Wishes { effort: None, ..terms.wishes(choice, caller.rights().access) };
        let (choices, notices) =
            usable_choices(&terms.choices, host.as_ref(), wishes_for, self.check).map_err(cannot_run)?;
        terms.choices = choices;
        Ok(Assignment { terms, notes: resolved.notices.into_iter().chain(notices).map(|notice| notice.en).collect() })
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
