//! Lists an agent's slash commands and skills.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use tokio::time::timeout;

use super::shared::Key;
use super::{Supervisor, remote};
use crate::common::commands::AgentCommand;
use crate::common::events::{Event, Finish};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::status::AgentState;
use crate::common::turn::{Purpose, TurnRequest, workspace};
use crate::common::words::words;
use crate::config::Route;
use crate::runtime::aside;

/// How long after the handshake a preset's CLI may take to list its commands.
const PATIENCE: Duration = Duration::from_secs(30);
/// ACP does not say whether an agent will list any, so one with no preset gets only this long.
const PATIENCE_WITH_CUSTOM: Duration = Duration::from_secs(2);

impl Supervisor {
    /// The commands that would run in a turn like `request`, whose messages are ignored. It starts the process that
    /// such a turn would use. `taken` holds the names that the front end keeps for itself.
    pub async fn commands(&self, request: TurnRequest, taken: &[String]) -> Result<Vec<AgentCommand>, Failure> {
        let route = Arc::clone(self.routes().get(&request.route)?);
        let listed = match route.machine().filter(|_| route.is_resident()) {
            Some(machine) => remote::list_commands(&self.shared, (&route, machine), request).await?,
            None => self.commands_of(&route, request).await?,
        };
        Ok(listed.into_iter().map(|command| command.beside(taken)).collect())
    }

    /// Under the names that the CLI has for them.
    pub(super) async fn commands_of(&self, route: &Route, request: TurnRequest) -> Result<Vec<AgentCommand>, Failure> {
        let (key, is_delegated) = (Key::new(&request.session, &request.route), request.parent.is_some());
        let cwd = workspace(request.cwd.as_deref())?;
        let launch = aside(|| route.launch_anywhere(&cwd, &request.settings))
            .map_err(|failure| route.secrets().redact(failure).into_inner())?;
        if !launch.setup.wire.is_resident() {
            return Ok(Vec::new());
        }
        self.start_for_list(TurnRequest { purpose: Purpose::Commands, cwd: Some(cwd), ..request }).await?;
        let listed =
            match self.published_list(&key, if route.has_preset() { PATIENCE } else { PATIENCE_WITH_CUSTOM }).await {
                Some(listed) => listed,
                None if route.has_preset() => return Err(unlisted(&key.route)),
                None => Arc::default(),
            };
        let policy = &launch.policy;
        let runs =
            |it: &&AgentCommand| policy.leaves_out(&it.name).is_none() && policy.allows_command(&it.name, is_delegated);
        // Of two with one name, the CLI runs the first.
        let mut by_name = IndexMap::new();
        for command in listed.iter().filter(runs) {
            by_name.entry(&command.name).or_insert_with(|| command.clone());
        }
        Ok(by_name.into_values().collect())
    }

    async fn start_for_list(&self, request: TurnRequest) -> Result<(), Failure> {
        let (route, turn) = (request.route.clone(), self.prompt(request));
        loop {
            match turn.next().await.events.pop() {
                Some(Event::Finish(Finish::Done)) => return Ok(()),
                Some(Event::Finish(Finish::Failed { failure })) => return Err(*failure),
                Some(Event::Finish(_)) => return Err(unlisted(&route)),
                _ => {}
            }
        }
    }

    async fn published_list(&self, key: &Key, patience: Duration) -> Option<Arc<[AgentCommand]>> {
        let mut agent = self.shared.agents.borrow().watch(key)?;
        let settled = agent.wait_for(|agent| agent.commands.is_some() || agent.state == AgentState::Parked);
        timeout(patience, settled).await.ok()?.ok()?.commands.clone()
    }
}

fn unlisted(route: &str) -> Failure {
    Failure::new(
        Stage::Handshake,
        Cause::Agent,
        words!("{route} has not listed its commands", "{route} 未列出它的命令"),
    )
}
