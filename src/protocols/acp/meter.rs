//! Counts each model request of a turn once, and as early as the agent allows, so that a budget can act in mid-turn.

use serde::Deserialize;

use crate::common::events::{Event, Usage};
use crate::protocols::{Found, Lookup, Output};

#[derive(Default)]
pub struct Meter {
    /// Qwen Code has reported this turn's requests one by one.
    is_itemized: bool,
    /// Gemini CLI gives the size of each request, and sorts the tokens only if the turn ends well.
    pub sizes_are_requests: bool,
    pending: i64,
    /// opencode gives only a turn's last request over ACP, and the session's totals on its HTTP server.
    server: Option<Server>,
    /// Mistral Vibe gives the session's totals, first before a turn has spent anything. These are the latest.
    totals: Option<Usage>,
}

struct Server {
    port: u16,
    login: String,
    /// The totals that have been accounted for. `None` while those of a resumed session are not known.
    counted: Option<Usage>,
}

#[derive(Deserialize)]
struct Session {
    tokens: Tokens,
}

#[derive(Deserialize)]
struct Tokens {
    input: u64,
    output: u64,
    reasoning: u64,
    cache: Cache,
}

#[derive(Deserialize)]
struct Cache {
    read: u64,
    write: u64,
}

/// What a session has cost so far, by the answer to [`Meter::lookup`].
pub fn cost(found: &Found) -> Option<f64> {
    serde_json::from_slice::<serde_json::Value>(&found.bytes).ok()?["cost"].as_f64()
}

impl Meter {
    pub fn serve(&mut self, port: u16, login: String, is_resumed: bool) {
        self.server = Some(Server { port, login, counted: (!is_resumed).then(Usage::default) });
    }

    pub fn arguments(&self) -> Vec<String> {
        self.server.iter().flat_map(|server| ["--port".to_owned(), server.port.to_string()]).collect()
    }

    pub fn lookup(&self, session: &str) -> Option<Lookup> {
        let is_plain = session.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let Server { port, login, .. } = self.server.as_ref().filter(|_| is_plain)?;
        Some(Lookup::Http { port: *port, path: format!("/session/{session}"), login: login.clone() })
    }

    /// The lookup that a resumed session needs before its first turn.
    pub fn first_lookup(&self, session: &str) -> Option<Lookup> {
        self.lookup(session).filter(|_| self.server.as_ref().is_some_and(|server| server.counted.is_none()))
    }

    /// Whether all that the session has spent is now reported.
    pub fn looked_up(&mut self, found: Option<Found>, out: &mut Output) -> bool {
        let session = found.and_then(|found| serde_json::from_slice(&found.bytes).ok());
        let (Some(server), Some(Session { tokens })) = (&mut self.server, session) else { return false };
        let totals = Usage {
            input_tokens: tokens.input,
            output_tokens: tokens.output.saturating_add(tokens.reasoning),
            cache_read_tokens: tokens.cache.read,
            cache_write_tokens: tokens.cache.write,
            ..Usage::default()
        };
        server.counted.replace(totals).inspect(|counted| report(totals.since(counted), out)).is_some()
    }

    pub fn request(&mut self, usage: Usage, out: &mut Output) {
        self.is_itemized = true;
        report(usage, out);
    }

    pub fn totals(&mut self, totals: Option<Usage>, out: &mut Output) {
        if let Some(totals) = totals
            && let Some(counted) = self.totals.replace(totals)
        {
            report(totals.since(&counted), out);
        }
    }

    /// How many tokens the context holds, after a request.
    pub fn context_size(&mut self, tokens: u32, out: &mut Output) {
        if self.sizes_are_requests {
            self.pending = self.pending.saturating_add(tokens.into());
            report(Usage { pending_tokens: tokens.into(), ..Usage::default() }, out);
        }
    }

    /// `stated` is what the response to the prompt gives.
    pub fn end_turn(&mut self, stated: Option<Usage>, out: &mut Output) {
        let pending = std::mem::take(&mut self.pending);
        let stated = stated.filter(|_| !self.is_itemized);
        self.is_itemized = false;
        // If the response gives no counts, the pending tokens count as input, which is nearly all of a request.
        let usage = stated.unwrap_or(Usage { input_tokens: pending.unsigned_abs(), ..Usage::default() });
        self.server.iter_mut().flat_map(|server| &mut server.counted).for_each(|counted| *counted += usage);
        report(Usage { pending_tokens: -pending, ..usage }, out);
    }
}

fn report(usage: Usage, out: &mut Output) {
    if usage != Usage::default() {
        out.emit(Event::Usage(usage));
    }
}
