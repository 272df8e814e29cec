//! Asks the far end for the commands of a route's CLI.

use std::sync::Arc;
use std::time::Duration;

use crate::actors::shared::{Key, Shared};
use crate::common::commands::AgentCommand;
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::turn::TurnRequest;
use crate::common::words::words;
use crate::config::{Machine, Route};
use crate::machines::Opener;
use crate::machines::wire::{Listing, Opening, Terms};
use crate::runtime::sleep_unpaused;

const LINK_PATIENCE: Duration = Duration::from_secs(120);

/// A list is not worth a copy of the folder, so a project's own commands appear only while the conversation is open there.
pub async fn list_commands(
    shared: &Shared,
    (route, machine): (&Route, &Arc<Machine>),
    TurnRequest { session, parent, settings, .. }: TurnRequest,
) -> Result<Vec<AgentCommand>, Failure> {
    let agent = shared.agents.borrow().watch(&Key::new(&session, &route.name));
    let guest = agent.and_then(|agent| agent.borrow().guest.clone());
    let (connection, guest) = match guest.and_then(|(connection, id)| Some((connection.upgrade()?, Some(id)))) {
        Some(open) => open,
        // Nor is it worth a pod.
        None if machine.max_pods().is_some() => return Ok(Vec::new()),
        None => {
            let (opener, name) =
                (Opener { machine: Arc::clone(machine), spawner: Arc::clone(&shared.spawner) }, &machine.name);
            let late = words!("the machine {name} did not answer", "机器 {name} 没有响应");
            let opened = shared.links.get(&opener, &drop, sleep_unpaused(LINK_PATIENCE)).await;
            (opened.unwrap_or_else(|| Err(Failure::new(Stage::Spawn, Cause::Timeout, late)))?, None)
        }
    };
    let opening = Opening::Commands { guest, parent, terms: Box::new(Terms::new(route.to_send(&settings), settings)) };
    let listed = match async { connection.channel(&opening).await?.1.receive().await }.await {
        Ok(Listing::Commands(commands)) => Ok(commands.iter().filter_map(checked).collect()),
        Ok(Listing::Failed(failure)) => Err(super::on_machine(*failure, machine)),
        Err(closed) => Err(connection.failure(closed).await),
    };
    connection.release().await;
    listed
}

/// The far end may have sent anything.
fn checked(AgentCommand { name, description, hint }: &AgentCommand) -> Option<AgentCommand> {
    AgentCommand::new(name, description, hint.as_deref().unwrap_or_default())
}
