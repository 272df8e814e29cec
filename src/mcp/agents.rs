//! Serves the tools to the supervisor's own agents. Each CLI starts a relay as its MCP server, which passes the bytes on
//! to a local socket here. The caller is the agent whose process tree holds the relay, so there is no token to steal.

use std::io;
use std::path::Path;
use std::time::Duration;

use tokio::io::{copy, split};

use super::server::{Identity, Server, until_end_of_input};
use super::socket::{self, Listener};
use crate::actors::Supervisor;
use crate::actors::guest::Stream;
use crate::actors::lead::{Lead, Leads};
use crate::common::turn::Relay;

/// Accepting fails while the process is short of descriptors.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

/// From now on, an agent that may delegate gets the tools. `binary` is ours. Must be called inside a tokio runtime.
pub fn serve_agents(supervisor: &Supervisor, binary: &Path) -> io::Result<()> {
    let name = uuid::Uuid::new_v4().simple().to_string();
    let listener = Listener::bind(&name)?;
    let leads = supervisor.set_relay(Relay { program: binary.to_string_lossy().into_owned(), socket: name });
    tokio::spawn(async move {
        tokio::select! {
            () = leads.supervisor_gone() => {}
            () = accept_all(listener, &leads) => {}
            () = accept_remote(&leads) => {}
        }
    });
    Ok(())
}

async fn accept_all(mut listener: Listener, leads: &Leads) {
    loop {
        match listener.accept().await {
            Ok((stream, pid)) => drop(tokio::spawn(serve_agent(stream, pid, leads.clone()))),
            Err(_) => tokio::time::sleep(PAUSE_AFTER_ERROR).await,
        }
    }
}

async fn accept_remote(leads: &Leads) {
    while let Some((lead, stream)) = leads.next_remote().await {
        tokio::spawn(serve_lead(stream, lead));
    }
}

/// A process that belongs to no agent is hung up on.
async fn serve_agent(stream: impl Stream, pid: Option<u32>, leads: Leads) -> Option<()> {
    let lead = leads.with_process(pid?).await?;
    let Some(guest) = lead.guest() else { return serve_lead(stream, lead).await };
    guest.pass_home(stream);
    Some(())
}

async fn serve_lead(stream: impl Stream, lead: Lead) -> Option<()> {
    let (subagents, (input, output)) = (lead.subagents.clone(), split(stream));
    let offer = subagents.offer(&lead.calling().await?.caller);
    let service =
        until_end_of_input(Server::new(subagents, Identity::Agent(lead, offer)), input, output).await.ok()??;
    // This cancels the calls that the agent has left open.
    service.cancel().await.ok().map(drop)
}

/// What `dsh-supervisor relay` does. It ends when either side does.
pub async fn relay(name: &str) -> io::Result<()> {
    let (mut answers, mut requests) = split(socket::connect(name).await?);
    let (mut stdin, mut stdout) = rmcp::transport::io::stdio_pipes();
    let copied = tokio::select! {
        copied = copy(&mut stdin, &mut requests) => copied,
        copied = copy(&mut answers, &mut stdout) => copied,
    };
    copied.map(drop)
}
