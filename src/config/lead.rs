//! How a CLI is given the delegation tools, on an MCP server of ours.

use serde::Deserialize;

use super::route::Route;
use crate::common::turn::Relay;
use crate::common::words::Words;
use crate::permissions::user_files::UserFiles;
use crate::process::overlay::Overlay;
use crate::process::{Env, FILES_DIR};
use crate::protocols::{McpServer, Transport, Wire};

pub const SERVER_NAME: &str = "supervisor";

/// A preset's facts on leading. Its overlays may use `{relay}`, `{quotedRelay}`, which is a JSON string, and `{socket}`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Lead {
    /// What the CLI puts before the name of each of our tools.
    pub tool_prefix: String,
    /// Takes the place of `tools.only`, which would remove our server with all others.
    #[serde(default)]
    pub only: Overlay,
    /// Flags with which the route may give other servers, which an allow list then takes away.
    #[serde(default)]
    pub server_flags: Vec<String>,
    /// While one of these files exists, the CLI refuses to start if it is given a server.
    #[serde(default)]
    pub forbidden_by: Vec<String>,
    /// Goes into the prompt with the roles, for a CLI that tells its model nothing of our server.
    pub introduction: Option<String>,
    /// Why the CLI may not have started the server, and what to do about it.
    pub hint: Words,
}

pub fn server(relay: &Relay) -> McpServer {
    let (program, args) = (relay.program.clone(), vec!["relay".into(), relay.socket.clone()]);
    McpServer { name: SERVER_NAME.into(), transport: Transport::Stdio { program, args, env: Env::new() } }
}

pub fn add(overlay: &Overlay, relay: &Relay, stack: &mut Overlay) {
    let quoted = serde_json::Value::from(relay.program.as_str()).to_string();
    stack.add(
        overlay,
        &[("files", FILES_DIR), ("relay", &relay.program), ("quotedRelay", &quoted), ("socket", &relay.socket)],
    );
}

impl Route {
    /// What its CLI puts before the name of each delegation tool. Absent if it cannot be given them.
    pub fn tool_prefix(&self) -> Option<&'static str> {
        let lead = self.preset.lead.as_ref().filter(|_| self.form(self.preset).lead.is_some())?;
        Some(&lead.tool_prefix)
    }

    pub fn lead_introduction(&self) -> Option<&'static str> {
        self.preset.lead.as_ref()?.introduction.as_deref()
    }

    /// What to tell the user if its CLI was to lead, and has not started our server.
    pub fn lead_hint(&self) -> Option<&'static Words> {
        Some(&self.preset.lead.as_ref()?.hint)
    }

    /// Every ACP agent has to take servers, also one of which nothing else is known. From inside the sandbox, it could not
    /// reach ours.
    pub(super) fn takes_server(&self, user: &UserFiles) -> bool {
        let is_forbidden = self.preset.lead.iter().flat_map(|lead| &lead.forbidden_by).any(|file| user.has_file(file));
        (self.tool_prefix().is_some() || (matches!(self.wire, Wire::Acp(_)) && !self.is_confined_whole()))
            && !is_forbidden
    }
}
