//! Asks a CLI which sessions it has, and opens none: Codex's `thread/list` and ACP's `session/list`.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::rpc::{self, CLIENT_NAME, CLIENT_VERSION, Incoming, Peer, list, text};
use super::{Output, Prompt, Protocol, Setup, Signal, Tuning, Wire};
use crate::common::failure::Stage;

/// A list for a person ends after this many sessions.
pub const MAX_LISTED: usize = 100;
/// An agent that never runs out of pages is not asked for more than these.
const MAX_PAGES: usize = 100;
const MAX_TITLE_CHARS: usize = 200;

/// A session that an agent's CLI has stored, whoever began it.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "terminal.ts")]
pub struct CliSession {
    pub id: String,
    /// Its name, or the start of its first message.
    pub title: String,
    pub folder: PathBuf,
    /// When it was last used, in milliseconds since 1970.
    pub updated_ms: Option<i64>,
}

impl CliSession {
    fn of_codex(thread: &Value) -> Option<Self> {
        let updated_ms = thread["updatedAt"].as_i64().map(|seconds| seconds.saturating_mul(1000));
        let title = text(&thread["name"]).or_else(|| text(&thread["preview"]));
        Self::new(&thread["id"], title, &thread["cwd"], updated_ms)
    }

    fn of_acp(session: &Value) -> Option<Self> {
        let updated = session["updatedAt"].as_str().and_then(|time| time.parse::<jiff::Timestamp>().ok());
        let updated_ms = updated.map(jiff::Timestamp::as_millisecond);
        Self::new(&session["sessionId"], text(&session["title"]), &session["cwd"], updated_ms)
    }

    fn new(id: &Value, title: Option<String>, folder: &Value, updated_ms: Option<i64>) -> Option<Self> {
        Some(Self { id: text(id)?, title: title.unwrap_or_default(), folder: text(folder)?.into(), updated_ms })
    }

    /// Comes after redacting, which would miss a credential that was cut in two.
    pub fn shorten_title(&mut self) {
        let words = self.title.split_whitespace().flat_map(|word| [" ", word]).skip(1);
        self.title = words.flat_map(str::chars).take(MAX_TITLE_CHARS).collect();
    }
}

/// Ends with [`Signal::Sessions`] or [`Signal::Refused`].
pub struct Listing {
    peer: Peer<Call>,
    is_codex: bool,
    cwd: String,
    /// The one session to look for.
    wanted: Option<String>,
    found: Vec<CliSession>,
    pages: usize,
}

enum Call {
    Initialize,
    List,
    ReadThread,
}

impl Listing {
    pub fn new(setup: &Setup, wanted: Option<String>) -> Self {
        let (is_codex, cwd) = (matches!(setup.wire, Wire::Codex(_)), setup.cwd.to_string_lossy().into_owned());
        Self { peer: Peer::new(), is_codex, cwd, wanted, found: Vec::new(), pages: 0 }
    }

    fn ask_for_page(&mut self, cursor: Option<String>, out: &mut Output) {
        self.pages += 1;
        let mut params = json!({ "cwd": self.cwd });
        cursor.into_iter().for_each(|cursor| params["cursor"] = cursor.into());
        if self.is_codex {
            params["limit"] = MAX_LISTED.into();
            params["sortKey"] = "updated_at".into();
            // By default it leaves out the threads of `codex exec`.
            params["sourceKinds"] = json!(["cli", "vscode", "exec", "appServer"]);
        }
        self.peer.call(Call::List, if self.is_codex { "thread/list" } else { "session/list" }, params, out);
    }

    fn on_page(&mut self, page: &Value, out: &mut Output) {
        let sessions: Vec<_> = if self.is_codex {
            list(&page["data"]).filter_map(CliSession::of_codex).collect()
        } else {
            list(&page["sessions"]).filter_map(CliSession::of_acp).collect()
        };
        self.found.extend(sessions.into_iter().filter(|it| self.wanted.as_ref().is_none_or(|id| *id == it.id)));
        let enough = if self.wanted.is_some() { 1 } else { MAX_LISTED };
        match text(&page["nextCursor"]).filter(|_| self.found.len() < enough && self.pages < MAX_PAGES) {
            Some(cursor) => self.ask_for_page(Some(cursor), out),
            None => out.signal(Signal::Sessions(Some(std::mem::take(&mut self.found)))),
        }
    }

    fn on_response(&mut self, call: Call, result: Result<Value, rpc::Error>, out: &mut Output) {
        match (call, result) {
            (Call::Initialize, Ok(_)) if self.is_codex => {
                rpc::notify("initialized", json!({}), out);
                match &self.wanted {
                    Some(id) => self.peer.call(Call::ReadThread, "thread/read", json!({ "threadId": id }), out),
                    None => self.ask_for_page(None, out),
                }
            }
            (Call::Initialize, Ok(agent)) if agent["agentCapabilities"]["sessionCapabilities"]["list"].is_object() => {
                self.ask_for_page(None, out);
            }
            (Call::Initialize, Ok(_)) => out.signal(Signal::Sessions(None)),
            (Call::List, Ok(page)) => self.on_page(&page, out),
            (Call::ReadThread, read) => {
                let thread = read.ok().and_then(|read| CliSession::of_codex(&read["thread"]));
                out.signal(Signal::Sessions(Some(thread.into_iter().collect())));
            }
            (Call::Initialize | Call::List, Err(error)) => out.signal(Signal::Refused(error.failure(Stage::Handshake))),
        }
    }
}

impl Protocol for Listing {
    fn open(&mut self, out: &mut Output) {
        let mut params = json!({ "clientInfo": { "name": CLIENT_NAME, "version": CLIENT_VERSION } });
        if !self.is_codex {
            (params["protocolVersion"], params["clientCapabilities"]) = (1.into(), json!({}));
        }
        self.peer.call(Call::Initialize, "initialize", params, out);
    }

    /// It never says that it is ready, so it is given no prompt.
    fn prompt(&mut self, _: &Prompt, _: &Tuning, _: &mut Output) {}

    fn interrupt(&mut self, _: &mut Output) -> bool {
        false
    }

    fn read(&mut self, line: &[u8], out: &mut Output) {
        match self.peer.receive(line, out) {
            Some(Incoming::Response { call, result }) => self.on_response(call, result, out),
            Some(Incoming::Request { id, .. }) => rpc::respond_unsupported(&id, out),
            Some(Incoming::Notification { .. }) | None => {}
        }
    }
}
