//! Joins what the actors and dsh know of each session, for the live view and `/agents`.

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use ts_rs::TS;

use crate::actors::subagent::{SubagentState, SubagentStatus};
use crate::common::events::Usage;
use crate::common::status::AgentStatus;
use crate::delegation::RouteName;
use crate::overview::{Overview, SessionFacts};

/// A session that dsh has loaded.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "overview.ts", optional_fields = nullable)]
pub struct LoadedSession {
    /// Set for a subagent.
    pub parent: Option<String>,
    pub title: Option<String>,
    pub is_running: bool,
    /// One of dsh's own panels is open for it.
    pub is_waiting: bool,
    /// That of its latest request.
    pub last_route: Option<RouteName>,
    /// The provider that the user has picked for its next turn.
    pub picked: Option<String>,
    /// How many commands dsh runs in the background for it.
    pub commands: usize,
    pub usage: Option<Usage>,
}

/// `busy` are the sessions for which dsh runs a turn or a job.
pub fn overview<E>(
    mut agents: Vec<AgentStatus>,
    subagents: Vec<SubagentStatus>,
    busy: Vec<String>,
    loaded: impl Fn(&str) -> Result<Option<LoadedSession>, E>,
) -> Result<Overview, E> {
    for agent in &mut agents {
        agent.stderr = anstream::adapter::strip_str(&agent.stderr).to_string();
    }
    let mut held: IndexMap<_, _> = subagents.into_iter().map(|status| (status.session.clone(), status)).collect();
    let of_agents = agents.iter().flat_map(|agent| [Some(agent.session.clone()), agent.parent.clone()]).flatten();
    let mut ids: IndexSet<String> = held.keys().cloned().chain(busy).chain(of_agents).collect();
    let mut sessions = Vec::new();
    // The set grows while it is walked, up to the top of each tree.
    while let Some(id) = ids.get_index(sessions.len()).cloned() {
        let facts = match (held.swap_remove(&id), loaded(&id)?) {
            (Some(status), loaded) => of_subagent(status, loaded),
            (None, Some(loaded)) => of_session(id, loaded),
            (None, None) => SessionFacts { id, ..SessionFacts::default() },
        };
        ids.extend(facts.parent.clone());
        sessions.push(facts);
    }
    Ok(Overview::build(sessions, agents))
}

fn of_subagent(status: SubagentStatus, loaded: Option<LoadedSession>) -> SessionFacts {
    let is_unsettled = status.state == SubagentState::Running;
    // It has not settled while its own subagents work, although its turn is over.
    let waits = is_unsettled && loaded.as_ref().is_some_and(|loaded| !loaded.is_running);
    SessionFacts {
        id: status.session,
        parent: Some(status.parent),
        title: status.label,
        role: status.role,
        route: Some(status.route.provider),
        model: Some(status.route.model),
        running: is_unsettled && !waits,
        closing: status.state == SubagentState::Closing,
        state_ms: (!waits).then_some(status.state_ms),
        waiting: status.is_asking || loaded.as_ref().is_some_and(|loaded| loaded.is_waiting),
        held: true,
        commands: loaded.map_or(0, |loaded| loaded.commands),
        usage: Some(status.usage),
    }
}

fn of_session(id: String, loaded: LoadedSession) -> SessionFacts {
    let LoadedSession { parent, title, is_running: running, is_waiting: waiting, last_route, picked, commands, usage } =
        loaded;
    let route = picked.filter(|_| !running).or_else(|| last_route.as_ref().map(|last| last.provider.clone()));
    let model = last_route.filter(|last| Some(&last.provider) == route.as_ref()).map(|last| last.model);
    SessionFacts { id, parent, title, route, model, running, waiting, commands, usage, ..SessionFacts::default() }
}
