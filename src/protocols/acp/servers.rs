//! The MCP servers that the agent is given.

use agent_client_protocol_schema::v1::{EnvVariable, HttpHeader, McpServer, McpServerHttp, McpServerStdio};
use serde_json::Value;

use super::{Acp, Dialect};
use crate::common::failure::{Failure, invalid};
use crate::common::words::words;
use crate::protocols::Transport;

impl Acp {
    /// For the request that opens the session. Every agent takes stdio servers, and says whether it takes others.
    pub(super) fn servers(&self, capabilities: &Value) -> Result<Vec<McpServer>, Failure> {
        // Mistral Vibe takes them without saying so.
        let takes_http = capabilities["mcpCapabilities"]["http"] == true || self.speaks(Dialect::Vibe);
        let convert = |crate::protocols::McpServer { name, transport }| match transport {
            Transport::Stdio { program, args, env } => {
                let env = env.into_iter().map(|(name, value)| EnvVariable::new(name, value)).collect();
                Ok(McpServer::Stdio(McpServerStdio::new(name, program).args(args).env(env)))
            }
            Transport::Http { url, headers } if takes_http => {
                let headers = headers.into_iter().map(|(name, value)| HttpHeader::new(name, value)).collect();
                Ok(McpServer::Http(McpServerHttp::new(name, url).headers(headers)))
            }
            Transport::Http { .. } => Err(invalid(words!(
                "it takes no MCP server over HTTP. Take {name} out of its route's mcpServers",
                "它不支持基于 HTTP 的 MCP 服务器。请从其路由的 mcpServers 中移除 {name}"
            ))),
        };
        self.options.mcp_server.iter().chain(&self.options.users_servers).cloned().map(convert).collect()
    }
}
