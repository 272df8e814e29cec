//! Answers the client's requests.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::Duration;

use dsh_supervisor::actors::Supervisor;
use dsh_supervisor::common::access::Access;
use dsh_supervisor::delegation::{Caller, Offer, ToolResult, ToolSpec};
use dsh_supervisor::process;
use dsh_supervisor::roles::ParentRoute;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::OnceCell;

use super::call;
use super::client::{self, Client};
use super::elicitation::Elicitations;

/// Every server has the same session, so that a later one can continue the subagents of an earlier one.
const SESSION: &str = "mcp";
const NESTED: &str = "This server offers no tools here, because dsh-supervisor started the agent that is its client. \
                      Do the task yourself.";
/// Claude Code and Codex show the model only a result's structured part, so a description has to say this.
const ON_RESULTS: &str = "The status `running` means that the subagent goes on: call wait_subagents for its result, as \
                          often as needed. The session's permissions are this server's --access, which the user sets.";
const READING_TOOLS: [&str; 2] = ["list_subagents", "wait_subagents"];

pub struct Server {
    pub(super) supervisor: Supervisor,
    access: Access,
    cwd: PathBuf,
    /// What the user has set `MCP_TOOL_TIMEOUT` to.
    tool_timeout: Option<Duration>,
    /// The client is one of our agents, with this server in its own settings. Its rights and depth are not known here.
    is_nested: bool,
    /// Settled by the first call.
    caller: OnceCell<Caller>,
    elicitations: Elicitations,
}

impl Server {
    pub fn new(supervisor: Supervisor, access: Access, cwd: PathBuf) -> Self {
        let tool_timeout = std::env::var("MCP_TOOL_TIMEOUT").ok().and_then(|text| text.trim().parse().ok());
        Self {
            elicitations: Elicitations::new(supervisor.subagents()),
            supervisor,
            access,
            cwd,
            tool_timeout: tool_timeout.filter(|ms| *ms > 0).map(Duration::from_millis),
            is_nested: process::is_beneath_agent(),
            caller: OnceCell::new(),
        }
    }

    fn offer(&self) -> Offer {
        if self.is_nested {
            return Offer { tools: Vec::new(), instructions: NESTED.into() };
        }
        self.supervisor.offer(&self.root())
    }

    fn root(&self) -> Caller {
        Caller { session: SESSION.into(), cwd: self.cwd.clone(), access: self.access, ..Caller::default() }
    }

    async fn identify(&self, client: &Client, context: &RequestContext<RoleServer>) -> Caller {
        let cwd = client::workspace(context, &self.cwd).await;
        // Desktop apps start their servers in `/`, where a workspace would be the whole disk.
        let has_no_workspace = cwd.parent().is_none() && self.access == Access::WorkspaceWrite;
        Caller {
            cwd,
            access: if has_no_workspace { Access::ReadOnly } else { self.access },
            route: ParentRoute { provider: self.route_like(client), capped: Some(true), ..ParentRoute::default() },
            attended: client::shows_forms(context),
            ..self.root()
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

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(self.offer().instructions)
    }

    /// In later revisions a server sends no requests, which is how approvals are asked for here.
    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        ProtocolVersion::known_up_to(&ProtocolVersion::LATEST_WITH_INITIALIZE).into()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.offer().tools.into_iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if self.is_nested {
            return Ok(CallToolResult::error(vec![ContentBlock::text(NESTED)]).into());
        }
        let client = Client::named(&context.client_info().unwrap_or_default(), self.tool_timeout);
        let caller = self.caller.get_or_init(|| self.identify(&client, &context)).await.clone();
        let call = self.supervisor.call(caller, &request.name, request.arguments.unwrap_or_default().into());
        Ok(result(call::follow(call, client.longest_wait(), &context, &self.elicitations).await).into())
    }
}

fn tool(ToolSpec { name, description, input_schema, output_schema }: ToolSpec) -> Tool {
    let annotations = ToolAnnotations::new().read_only(READING_TOOLS.contains(&name.as_str()));
    let description = if name == "subagent_role" { format!("{description} {ON_RESULTS}") } else { description.into() };
    Tool::new(name, description, input_schema).with_raw_output_schema(output_schema.into()).annotate(annotations)
}

fn result(ToolResult { text, structured, is_error }: ToolResult) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = Some(structured).filter(|structured| !structured.is_null());
    result.is_error = Some(is_error);
    result
}
