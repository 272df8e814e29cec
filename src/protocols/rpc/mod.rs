//! What Codex's app-server and ACP share: JSON-RPC, the requests that wait for a person, and the reply's text.

mod reply;
mod requests;

use std::borrow::Cow;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub use self::reply::Reply;
pub use self::requests::{PLAN_APPROVED, PLAN_REVIEW, Requests, question, review_plan};
use super::Output;
use crate::causes::ReportedError;
use crate::common::failure::{Failure, Stage};

pub const CLIENT_NAME: &str = env!("CARGO_PKG_NAME");
pub const CLIENT_VERSION: &str = env!("CARGO_PKG_VERSION");

/// Our end of a connection. A `Call` says what a response is for.
pub struct Peer<Call> {
    last_id: u64,
    waiting: HashMap<u64, Call>,
}

pub enum Incoming<'a, Call> {
    Request { id: Value, method: String, params: Value },
    Notification { method: String, params: Params<'a> },
    Response { call: Call, result: Result<Value, Error> },
}

/// A notification's parameters, unparsed until it is known to be of use.
#[derive(Clone, Copy)]
pub struct Params<'a>(Option<&'a RawValue>);

impl<'a> Params<'a> {
    /// Only the fields that `T` has.
    pub fn read<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0?.get()).ok()
    }

    pub fn value(self) -> Value {
        self.read().unwrap_or_default()
    }
}

#[derive(Deserialize)]
struct Message<'a> {
    id: Option<Value>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    /// A result may be null.
    #[serde(default, deserialize_with = "present")]
    result: Option<Value>,
    error: Option<Value>,
}

fn present<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(field).map(Some)
}

/// A notification that borrows from its line, for the ones that come by the thousand.
#[derive(Deserialize)]
pub struct Streamed<'a, Params> {
    #[serde(borrow)]
    pub method: Cow<'a, str>,
    pub params: Params,
}

#[derive(Serialize)]
struct Outgoing<'a, Params> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    method: &'a str,
    params: Params,
}

impl<Call> Peer<Call> {
    pub fn new() -> Self {
        Self { last_id: 0, waiting: HashMap::new() }
    }

    pub fn call(&mut self, call: Call, method: &str, params: impl Serialize, out: &mut Output) {
        self.last_id += 1;
        self.waiting.insert(self.last_id, call);
        out.send(&Outgoing { jsonrpc: "2.0", id: Some(self.last_id), method, params });
    }

    pub fn awaits(&self, wanted: impl Fn(&Call) -> bool) -> bool {
        self.waiting.values().any(wanted)
    }

    /// Anything that is not a message for us is reported as noise.
    pub fn receive<'a>(&mut self, line: &'a [u8], out: &mut Output) -> Option<Incoming<'a, Call>> {
        let incoming = serde_json::from_slice(line).ok().and_then(|message| self.sort(message));
        if incoming.is_none() {
            out.noise(&String::from_utf8_lossy(line));
        }
        incoming
    }

    fn sort<'a>(&mut self, Message { id, method, params, result, error }: Message<'a>) -> Option<Incoming<'a, Call>> {
        if let Some(method) = method {
            return Some(match id {
                Some(id) => Incoming::Request { id, method, params: Params(params).value() },
                None => Incoming::Notification { method, params: Params(params) },
            });
        }
        let result = error.map(|error| Err(Error(error))).or(result.map(Ok))?;
        Some(Incoming::Response { call: self.waiting.remove(&id?.as_u64()?)?, result })
    }
}

pub fn notify(method: &str, params: impl Serialize, out: &mut Output) {
    out.send(&Outgoing { jsonrpc: "2.0", id: None, method, params });
}

pub fn respond(id: &Value, result: &Value, out: &mut Output) {
    out.send(&json!({ "jsonrpc": "2.0", "id": id, "result": result }));
}

pub fn respond_unsupported(id: &Value, out: &mut Output) {
    out.send(&json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32601, "message": "Method not found" } }));
}

/// A JSON string that has something in it.
pub fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// The elements of what should be a JSON array.
pub fn list(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The error of a response.
pub struct Error(Value);

impl Error {
    pub fn code(&self) -> i64 {
        self.0["code"].as_i64().unwrap_or_default()
    }

    /// opencode's name for the kind of error.
    pub fn name(&self) -> Option<&str> {
        self.0["data"]["errorName"].as_str()
    }

    pub fn message(&self) -> String {
        let data = &self.0["data"];
        let details = [&data["details"], &data["message"], data].into_iter().find_map(text);
        match (text(&self.0["message"]), details) {
            (Some(message), Some(details)) if message != "Internal error" => format!("{message}: {details}"),
            (message, details) => details
                .or(message.map(|message| message.replacen("Internal error: ", "", 1)))
                .unwrap_or_else(|| self.0.to_string()),
        }
    }

    /// Gemini CLI gives the model API's HTTP status as the code; the others only put it into words.
    pub fn failure(&self, stage: Stage) -> Failure {
        // Gemini CLI also gives 500 for any fault of its own, so that code is ignored. A real HTTP 500 shows in the
        // message.
        ReportedError {
            status: Some(self.code()).filter(|code| *code != 500),
            ..ReportedError::worded(&self.message())
        }
        .failure(stage)
    }
}
