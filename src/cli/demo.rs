//! `demo`: a small offline ACP agent. It has no model, and its tools only pretend.

use std::io::{self, BufRead, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const SESSION_PREFIX: &str = "demo-";
const WORD_PAUSE: Duration = Duration::from_millis(8);
const COUNT_PAUSE: Duration = Duration::from_millis(200);
const QUOTED_CHARS: usize = 200;
const HELP: &str = "Say **tool** to see a tool call, **edit** for a diff, **permission** to be asked, **slow** for a \
                    reply that you can stop, or **fail** for an error.";

/// Speaks ACP on stdin and stdout until stdin ends.
pub fn serve() {
    let (sender, inbox) = channel();
    std::thread::spawn(move || {
        let lines = io::stdin().lock().lines().map_while(Result::ok);
        lines.filter_map(|line| serde_json::from_str(&line).ok()).try_for_each(|message| sender.send(message))
    });
    let mut demo = Demo { inbox, session: Value::Null, cwd: String::new(), turns: 0, calls: 0, written: 0 };
    while let Ok(message) = demo.inbox.recv() {
        demo.handle(&message);
    }
}

struct Demo {
    inbox: Receiver<Value>,
    session: Value,
    cwd: String,
    turns: usize,
    calls: usize,
    /// Bytes of this turn's reply.
    written: usize,
}

/// Why a turn ends early.
enum Stop {
    Cancelled,
    Failed,
}

impl Demo {
    fn handle(&mut self, message: &Value) {
        let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str()) else { return };
        let params = &message["params"];
        if let Some(cwd) = params["cwd"].as_str() {
            cwd.clone_into(&mut self.cwd);
        }
        let is_ours = params["sessionId"].as_str().is_some_and(|id| id.starts_with(SESSION_PREFIX));
        let outcome = match method {
            "initialize" => Ok(json!({
                "protocolVersion": 1,
                "agentInfo": { "name": "demo", "version": env!("CARGO_PKG_VERSION") },
                "agentCapabilities": {
                    "loadSession": true,
                    "promptCapabilities": { "image": true },
                    "sessionCapabilities": { "resume": {} },
                },
                "authMethods": [],
            })),
            "session/new" => Ok(json!({ "sessionId": format!("{SESSION_PREFIX}{}", uuid::Uuid::new_v4()) })),
            "session/load" | "session/resume" if !is_ours => Err((-32002, "Session not found")),
            "session/load" | "session/resume" | "session/set_mode" | "session/set_model" => Ok(json!({})),
            "session/prompt" => self.turn(params),
            _ => Err((-32601, "Method not found")),
        };
        send(&match outcome {
            Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            Err((code, message)) => {
                json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
            }
        });
    }

    fn turn(&mut self, params: &Value) -> Result<Value, (i32, &'static str)> {
        let blocks = params["prompt"].as_array().map_or(&[][..], Vec::as_slice);
        let prompt = blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n");
        let images = blocks.iter().filter(|block| block["type"] == "image").count();
        self.session = params["sessionId"].clone();
        self.turns += 1;
        self.written = 0;
        let reason = match self.reply(&prompt, images) {
            Ok(()) => "end_turn",
            Err(Stop::Cancelled) => "cancelled",
            Err(Stop::Failed) => return Err((-32603, "The demo agent failed, as you asked.")),
        };
        let (input, output) = (prompt.len().div_ceil(4), self.written.div_ceil(4));
        let usage = json!({ "inputTokens": input, "outputTokens": output, "totalTokens": input + output });
        Ok(json!({ "stopReason": reason, "usage": usage }))
    }

    fn reply(&mut self, prompt: &str, images: usize) -> Result<(), Stop> {
        // The message is the prompt's last line. Earlier lines may be a persona or a history that was handed over.
        let said = prompt.trim_end().lines().last().unwrap_or_default().trim();
        let asks = |word: &str| said.split(|c: char| !c.is_alphanumeric()).any(|it| it.eq_ignore_ascii_case(word));
        self.stream("agent_thought_chunk", "There is no model here, so I follow my script.")?;

        let quote: String = said.chars().take(QUOTED_CHARS).collect();
        let (turns, pid) = (self.turns, std::process::id());
        self.say(&format!("I am the demo agent: offline, with no model behind me. You said: \"{quote}\". "))?;
        if images > 0 {
            self.say(&format!("Images received: {images}. "))?;
        }
        self.say(&format!("This is message {turns} for process {pid}.\n\n"))?;

        let words = ["tool", "edit", "permission", "slow", "fail"].map(asks);
        let [tool, edit, permission, slow, fail] = words;
        let path = std::path::Path::new(&self.cwd).join("demo.txt");
        if tool {
            let call = json!({ "kind": "read", "title": "Read demo.txt (pretend)", "locations": [{ "path": path }] });
            self.pretend(call, false)?;
        }
        if edit {
            let diff = json!({ "type": "diff", "path": path, "oldText": "Hello\n", "newText": "Hello, world\n" });
            let title = "Edit demo.txt (pretend)";
            let call = json!({ "kind": "edit", "title": title, "locations": [{ "path": path }], "content": [diff] });
            self.pretend(call, true)?;
        }
        if permission {
            let command = "touch demo.txt";
            let title = format!("{command} (pretend)");
            self.pretend(json!({ "kind": "execute", "title": title, "rawInput": { "command": command } }), true)?;
        }
        if slow {
            for number in 1..=300 {
                self.say(&format!("{number} "))?;
                self.listen(Some(COUNT_PAUSE))?;
            }
        }
        if fail {
            return Err(Stop::Failed);
        }
        if words.contains(&true) { Ok(()) } else { self.say(HELP) }
    }

    fn pretend(&mut self, mut call: Value, needs_permission: bool) -> Result<(), Stop> {
        self.calls += 1;
        let id = format!("demo-{}-{}", std::process::id(), self.calls);
        call["toolCallId"] = json!(id);
        call["status"] = json!("in_progress");
        self.update("tool_call", call.clone());
        let allowed = !needs_permission || self.ask(&call)?;
        self.listen(Some(WORD_PAUSE))?;

        let mut end = json!({ "toolCallId": id, "status": if allowed { "completed" } else { "failed" } });
        if call.get("content").is_none() {
            let text = if allowed { "This output is made up." } else { "Denied." };
            end["content"] = json!([{ "type": "content", "content": { "type": "text", "text": text } }]);
        }
        self.update("tool_call_update", end);
        self.say(match (needs_permission, allowed) {
            (false, _) => "That tool call was pretend: nothing was read. ",
            (true, true) => "That was allowed, but I only pretend: nothing was changed. ",
            (true, false) => "That was denied, so I left it. ",
        })
    }

    fn ask(&mut self, call: &Value) -> Result<bool, Stop> {
        let options = json!([
            { "optionId": "allow", "name": "Allow", "kind": "allow_once" },
            { "optionId": "reject", "name": "Reject", "kind": "reject_once" },
        ]);
        let params = json!({ "sessionId": self.session, "toolCall": call, "options": options });
        send(&json!({ "jsonrpc": "2.0", "id": self.calls, "method": "session/request_permission", "params": params }));
        let outcome = &self.listen(None)?["result"]["outcome"];
        if outcome["outcome"] == "cancelled" { Err(Stop::Cancelled) } else { Ok(outcome["optionId"] == "allow") }
    }

    fn say(&mut self, text: &str) -> Result<(), Stop> {
        self.stream("agent_message_chunk", text)
    }

    fn stream(&mut self, kind: &str, text: &str) -> Result<(), Stop> {
        for word in text.split_inclusive(' ') {
            self.update(kind, json!({ "content": { "type": "text", "text": word } }));
            self.written += word.len();
            self.listen(Some(WORD_PAUSE))?;
        }
        Ok(())
    }

    /// Serves the client for `pause`, or with none, until it answers the latest request.
    fn listen(&mut self, pause: Option<Duration>) -> Result<Value, Stop> {
        let began = Instant::now();
        loop {
            match self.inbox.recv_timeout(pause.unwrap_or(Duration::MAX).saturating_sub(began.elapsed())) {
                Err(RecvTimeoutError::Timeout) => return Ok(Value::Null),
                Err(RecvTimeoutError::Disconnected) => return Err(Stop::Cancelled),
                Ok(message) if message["method"] == "session/cancel" => return Err(Stop::Cancelled),
                Ok(message) if message.get("method").is_none() && message["id"] == self.calls => return Ok(message),
                Ok(message) => self.handle(&message),
            }
        }
    }

    fn update(&self, kind: &str, mut update: Value) {
        update["sessionUpdate"] = json!(kind);
        let params = json!({ "sessionId": self.session, "update": update });
        send(&json!({ "jsonrpc": "2.0", "method": "session/update", "params": params }));
    }
}

/// A client that has gone also closes stdin, which ends the agent.
fn send(message: &Value) {
    _ = writeln!(io::stdout(), "{message}");
}
