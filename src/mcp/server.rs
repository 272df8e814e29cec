//! Answers the client's requests.

use std::borrow::Cow;
use std::io;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, ProtocolVersion, ReadResourceRequestParams, ReadResourceResponse,
    ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, RunningService, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use super::client::Client;
use super::stdio::Root;
use super::{call, commands, history};
use crate::actors::lead::{Calling, Lead};
use crate::actors::subagent::Subagents;
use crate::delegation::{Offer, Refusal, ToolResult, ToolSpec};
use crate::protocols::framing::mend_surrogates;

const PIPE_BYTES: usize = 64 << 10;
/// rmcp refuses a longer line, so that one is passed on in parts.
const MAX_LINE_BYTES: u64 = 16 << 20;
const NESTED: &str = "This server offers no tools here, because dsh-supervisor started the agent that is its client. \
                      Do the task yourself.";
/// Claude Code and Codex show the model only a result's structured part, so a description has to say this.
const ON_RESULTS: &str =
    "The status `running` means that the subagent goes on: call wait_subagents for its result, as often as needed.";
const ON_ACCESS: &str = " The session's permissions are this server's --access, which the user sets.";
const READING_TOOLS: [&str; 2] = ["list_subagents", "wait_subagents"];

/// Who the client is.
pub enum Identity {
    Root(Box<Root>),
    /// One of our agents, through the relay that we gave it, and what it was offered when it connected.
    Agent(Lead, Offer),
    /// One of our agents, with `dsh-supervisor mcp` in its own settings. Its rights and depth are not known there.
    Nested,
}

pub struct Server {
    subagents: Subagents,
    identity: Identity,
}

impl Server {
    pub fn new(subagents: Subagents, identity: Identity) -> Self {
        Self { subagents, identity }
    }

    fn offer(&self) -> Offer {
        match &self.identity {
            Identity::Root(root) => self.subagents.offer(&root.presumed()),
            Identity::Agent(_, offer) => offer.clone(),
            Identity::Nested => Offer { tools: Vec::new(), instructions: NESTED.into() },
        }
    }

    fn tool(&self, ToolSpec { name, description, input_schema, output_schema }: ToolSpec) -> Tool {
        // For our own agents the tools are marked read-only, which is safe because a call never gives a right that the
        // agent lacks. CLIs run only read-only tools side by side, and some refuse all others in plan mode.
        let is_ours = matches!(self.identity, Identity::Agent(..));
        let annotations = ToolAnnotations::new().read_only(is_ours || READING_TOOLS.contains(&name.as_str()));
        let description = match name.as_str() {
            "subagent_role" => format!("{description} {ON_RESULTS}{}", if is_ours { "" } else { ON_ACCESS }),
            _ => description.into(),
        };
        Tool::new(name, description, input_schema).with_raw_output_schema(output_schema.into()).annotate(annotations)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let tools = ServerCapabilities::builder().enable_tools();
        let is_root = matches!(self.identity, Identity::Root(_));
        ServerConfig::new(if is_root { tools.enable_resources().build() } else { tools.build() })
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(self.offer().instructions)
    }

    /// Later revisions of MCP do not let a server send requests, and approvals need those.
    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        ProtocolVersion::known_up_to(&ProtocolVersion::LATEST_WITH_INITIALIZE).into()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.offer().tools.into_iter().map(|spec| self.tool(spec)).collect()))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let Identity::Root(root) = &self.identity else { return Ok(ListResourcesResult::with_all_items(Vec::new())) };
        let offered = [history::resource()].into_iter().chain(commands::resources(&root.supervisor));
        Ok(ListResourcesResult::with_all_items(offered.collect()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let Identity::Root(root) = &self.identity else {
            return Err(ErrorData::resource_not_found("There are no resources.", None));
        };
        if let Some(route) = commands::route_of(&request.uri, &root.supervisor) {
            let client = Client::named(&context.client_info().unwrap_or_default(), root.tool_timeout);
            return commands::read(route, &root.supervisor, root.caller(&client, &context).await).await.map(Into::into);
        }
        history::read(&request.uri, root.supervisor.recorder(), &root.presumed().session).await.map(Into::into)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let info = context.client_info().unwrap_or_default();
        let (client, caller, interrupted) = match &self.identity {
            Identity::Root(root) => {
                let client = Client::named(&info, root.tool_timeout);
                let caller = root.caller(&client, &context).await;
                (client, caller, None)
            }
            Identity::Agent(lead, _) => match lead.calling().await {
                Some(Calling { caller, interrupted }) => (Client::named(&info, None), caller, Some(interrupted)),
                None => return Ok(result(Refusal::CallerClosing.into()).into()),
            },
            Identity::Nested => return Ok(CallToolResult::error(vec![ContentBlock::text(NESTED)]).into()),
        };
        let call = self.subagents.call(caller, &request.name, request.arguments.unwrap_or_default().into());
        Ok(result(call::follow(call, client.longest_wait(), interrupted, &context).await).into())
    }
}

fn result(ToolResult { text, structured, is_error }: ToolResult) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = Some(structured).filter(|structured| !structured.is_null());
    result.is_error = Some(is_error);
    result
}

/// Serves until the client has closed `input`. Gives the service, unless the client left before the handshake.
pub async fn until_end_of_input(
    server: Server,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
) -> io::Result<Option<RunningService<RoleServer, Server>>> {
    let (requests, mended) = tokio::io::duplex(PIPE_BYTES);
    // rmcp alone would let calls go on for seconds after their client has gone.
    let (_, service) = tokio::try_join!(async { Ok(pass_on(input, mended).await) }, async {
        match server.serve((requests, output)).await {
            Ok(service) => Ok(Some(service)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(None),
            Err(error) => Err(io::Error::other(format!("the MCP handshake failed: {error}"))),
        }
    })?;
    Ok(service)
}

/// A client in JavaScript may send half a surrogate pair, and rmcp would drop that line without an answer.
async fn pass_on(input: impl AsyncRead + Unpin, mut output: impl AsyncWrite + Unpin) -> io::Result<()> {
    let mut input = BufReader::new(input);
    loop {
        let mut line = Vec::new();
        if (&mut input).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        output.write_all(&mend_surrogates(&line)).await?;
    }
}
