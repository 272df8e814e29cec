//! `dsh-supervisor mcp`: one client that the supervisor did not start, on stdin and stdout.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::service::RequestContext;
use tokio::sync::OnceCell;

use super::client::{self, Client};
use super::elicitation;
use super::server::{Identity, Server, until_end_of_input};
use crate::actors::Supervisor;
use crate::common::access::Access;
use crate::delegation::Caller;
use crate::process;
use crate::roles::ParentRoute;

/// Every server has the same session, so that a later one can continue the subagents of an earlier one.
const SESSION: &str = "mcp";

/// Serves the client until it closes stdin or `stop` is ready. Then it ends every agent.
pub async fn serve_stdio(
    supervisor: Supervisor,
    access: Access,
    cwd: PathBuf,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let identity = if process::is_beneath_agent() {
        Identity::Nested
    } else {
        let tool_timeout = std::env::var("MCP_TOOL_TIMEOUT").ok().and_then(|text| text.trim().parse().ok());
        let tool_timeout = tool_timeout.filter(|ms| *ms > 0).map(Duration::from_millis);
        Identity::Root(Box::new(Root {
            supervisor: supervisor.clone(),
            access,
            cwd,
            tool_timeout,
            caller: OnceCell::new(),
        }))
    };
    let (stdin, stdout) = rmcp::transport::io::stdio_pipes();
    let service = tokio::select! {
        service = until_end_of_input(Server::new(supervisor.subagents(), identity), stdin, stdout) => service?,
        () = stop => None,
    };
    supervisor.shutdown().await;
    if let Some(service) = service {
        // Lets the answers that are ready go out.
        service.waiting().await?;
    }
    Ok(())
}

/// The client as the root of a tree.
pub struct Root {
    pub supervisor: Supervisor,
    access: Access,
    cwd: PathBuf,
    /// What the user has set `MCP_TOOL_TIMEOUT` to.
    pub tool_timeout: Option<Duration>,
    /// Settled by the first call.
    caller: OnceCell<Caller>,
}

impl Root {
    /// What is known of it without asking it.
    pub fn presumed(&self) -> Caller {
        Caller { session: SESSION.into(), cwd: self.cwd.clone(), access: self.access, ..Caller::default() }
    }

    pub async fn caller(&self, client: &Client, context: &RequestContext<RoleServer>) -> Caller {
        self.caller.get_or_init(|| self.identify(client, context)).await.clone()
    }

    async fn identify(&self, client: &Client, context: &RequestContext<RoleServer>) -> Caller {
        if client::shows_forms(context) {
            elicitation::attend(&self.supervisor, context.peer.clone());
        }
        let cwd = client::workspace(context, &self.cwd).await;
        // Desktop apps start their servers in `/`, where a workspace would be the whole disk.
        let has_no_workspace = cwd.parent().is_none() && self.access == Access::WorkspaceWrite;
        Caller {
            cwd,
            access: if has_no_workspace { Access::ReadOnly } else { self.access },
            route: ParentRoute { provider: self.route_like(client), capped: Some(true), ..ParentRoute::default() },
            ..self.presumed()
        }
    }

    /// The route that runs the same CLI as the client. One that keeps its agent from writing would take the client's
    /// own rights away.
    fn route_like(&self, client: &Client) -> Option<String> {
        let (preset, routes) = (client.preset?, self.supervisor.routes());
        let writes = |id: &str| routes.get(id).is_ok_and(|route| !route.keeps_from_writing(None));
        let alike = self.supervisor.describe().into_iter().filter(|route| route.preset.as_deref() == Some(preset));
        alike.map(|route| route.id).filter(|id| writes(id)).min_by_key(|id| id != preset)
    }
}
