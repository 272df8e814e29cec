//! The handshake, and what is kept to resume the session.

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    Implementation, InitializeRequest, LoadSessionRequest, NewSessionRequest, ResumeSessionRequest,
};
use serde_json::{Value, json};

use super::commands::Commands;
use super::{Acp, Call, Dialect, copilot, dialect};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::words::{Words, words};
use crate::protocols::rpc::{CLIENT_NAME, CLIENT_VERSION, text};
use crate::protocols::{Output, Signal};

impl Acp {
    /// Offers neither files nor terminals: the agent runs its own tools.
    pub(super) fn initialize(&mut self, out: &mut Output) {
        let client = Implementation::new(CLIENT_NAME, CLIENT_VERSION);
        let mut request = InitializeRequest::new(ProtocolVersion::V1).client_info(client);
        if self.speaks(Dialect::Copilot) {
            request.client_capabilities.meta = copilot::subscription().as_object().cloned();
        }
        self.peer.call(Call::Initialize, "initialize", request, out);
    }

    pub(super) fn open_session(&mut self, agent: &Value, out: &mut Output) {
        if let Some(version) = agent["protocolVersion"].as_u64().filter(|version| *version != 1) {
            return refuse(
                words!(
                    "it speaks version {version} of ACP, and only version 1 is supported",
                    "它使用 ACP 第 {version} 版，而这里只支持第 1 版"
                ),
                out,
            );
        }
        if let Some(Err(failure)) = self.options.dialect.map(|(_, minimum)| dialect::check_version(agent, minimum)) {
            return out.signal(Signal::Refused(failure));
        }
        let capabilities = &agent["agentCapabilities"];
        self.takes_images = capabilities["promptCapabilities"]["image"] == true;
        // Kilo is a fork of opencode.
        let name = if self.speaks(Dialect::Kilo) { Some("OpenCode") } else { agent["agentInfo"]["name"].as_str() };
        self.commands = Commands::of(name, self.options.dialect.is_some());
        self.replies_with_plan = name == Some("OpenCode") || self.options.dialect.is_some();
        self.settings.keeps_asking = self.speaks(Dialect::Copilot);
        self.adds_server_later = name == Some("qwen-code");
        self.meter.sizes_are_requests = name == Some("gemini-cli");
        let (id, cwd) = (self.session.id.clone(), self.cwd.clone());
        let servers = match self.servers(capabilities) {
            Ok(servers) => servers,
            Err(failure) => return out.signal(Signal::Refused(failure)),
        };
        if id.is_empty() {
            self.peer.call(Call::NewSession, "session/new", NewSessionRequest::new(cwd).mcp_servers(servers), out);
        } else if self.speaks(Dialect::Vibe) && self.session.carry["model"].as_str() != self.tuning.model.as_deref() {
            // Its session keeps its first model. A change over ACP would be saved as the user's default.
            out.signal(Signal::SessionGone);
        } else if capabilities["sessionCapabilities"]["resume"].is_object() {
            self.peer.call(
                Call::ResumeSession,
                "session/resume",
                ResumeSessionRequest::new(id, cwd).mcp_servers(servers),
                out,
            );
        } else if capabilities["loadSession"] == true {
            // The history that this replays comes outside a turn, so it is dropped.
            self.peer.call(
                Call::ResumeSession,
                "session/load",
                LoadSessionRequest::new(id, cwd).mcp_servers(servers),
                out,
            );
        } else {
            out.signal(Signal::SessionGone);
        }
    }

    pub(super) fn on_session(&mut self, session: &Value, out: &mut Output) {
        if let Some(id) = text(&session["sessionId"]) {
            self.session.id = id;
        } else if self.session.id.is_empty() {
            return refuse(
                words!("its answer to session/new has no session id", "它对 session/new 的响应中没有会话 ID"),
                out,
            );
        }
        self.settings.begin(session, &self.session.carry["defaults"], out);
        self.options.default_model.iter().for_each(|model| self.settings.assume_model(model));
        self.session.carry = Value::Null;
        self.save_session(out);
        out.lookup = self.meter.first_lookup(&self.session.id);
        match self.options.mcp_server.as_ref().filter(|_| self.adds_server_later) {
            Some(server) => {
                let config = server.config("headers");
                let params = json!({ "sessionId": self.session.id, "name": server.name, "config": config });
                self.peer.call(Call::AddServer, "qwen/control/session/mcp/runtime-add", params, out);
            }
            None => out.signal(Signal::Ready { takes_images: self.takes_images }),
        }
    }

    pub(super) fn save_session(&mut self, out: &mut Output) {
        let mut carry = json!({ "cost": self.cost, "defaults": self.settings.displaced_defaults() });
        if self.speaks(Dialect::Vibe) {
            carry["model"] = json!(self.tuning.model);
        }
        if carry != self.session.carry {
            self.session.carry = carry;
            out.signal(Signal::Session(self.session.clone()));
        }
    }
}

fn refuse(message: Words, out: &mut Output) {
    out.signal(Signal::Refused(Failure::new(Stage::Handshake, Cause::Agent, message)));
}
