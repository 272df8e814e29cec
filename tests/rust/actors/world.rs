//! A spawner whose processes are tasks that speak ACP. The last line of a prompt is `ACT NAME`; the reply is `<NAME>`.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dsh_supervisor::common::failure::{Cause, Exit, Failure, Stage};
use dsh_supervisor::process::{Command, Member, ProcessTree, Spawned, Spawner};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines};
use tokio::sync::{Notify, oneshot};
use tokio::time::sleep;

use super::{MINUTE, SECOND};

#[derive(Clone, Default)]
pub struct World(Arc<Mutex<Facts>>);

#[derive(Default)]
pub struct Facts {
    pub spawned: u32,
    pub live: usize,
    pub most_live: usize,
    /// Every prompt that reached an agent.
    pub prompts: Vec<String>,
    /// Per native session, the process that holds it.
    pub sessions: HashMap<String, Option<u32>>,
    pub shared_sessions: usize,
    pub flooded_bytes: usize,
    pub next_spawn: Option<Mishap>,
    pub is_missing: bool,
    pub memory_bytes: u64,
    pub server_has_exited: bool,
    /// A scan of the process table lasts as long as this is locked.
    pub census_gate: Arc<Mutex<()>>,
    /// The model API's error for a session that has been sent this much text, if any.
    pub refuses: Option<fn(&str) -> Option<&'static str>>,
    /// Per native session, all that it was sent.
    pub contexts: HashMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mishap {
    Panic,
    Missing,
    DiesAtOnce,
    NeverAnswers,
    NeverOpensSession,
    /// Another process is setting up its database.
    Collides,
}

impl World {
    pub fn facts(&self) -> MutexGuard<'_, Facts> {
        self.0.lock()
    }
}

#[derive(Default)]
struct FakeTree {
    pid: u32,
    terminated: Notify,
    killed: Notify,
    ignores_sigterm: AtomicBool,
    has_server: AtomicBool,
}

impl ProcessTree for FakeTree {
    fn pid(&self) -> Option<u32> {
        Some(self.pid)
    }

    fn terminate(&self) {
        self.terminated.notify_one();
    }

    fn kill(&self) {
        self.killed.notify_one();
    }
}

impl Spawner for World {
    fn spawn(&self, command: &Command) -> Result<Spawned, Failure> {
        let mut facts = self.facts();
        let mishap = facts.next_spawn.take();
        assert_ne!(mishap, Some(Mishap::Panic), "a planned panic");
        if facts.is_missing || mishap == Some(Mishap::Missing) {
            return Err(Failure::new(Stage::Spawn, Cause::Missing, "`agent` was not found"));
        }
        facts.spawned += 1;
        facts.live += 1;
        facts.most_live = facts.most_live.max(facts.live);
        let tree = Arc::new(FakeTree { pid: facts.spawned, ..FakeTree::default() });
        let [(stdin, input), (stdout, output), (stderr, mut log)] = [(); 3].map(|()| tokio::io::duplex(64 << 10));
        let ((tell_exit, exited), (tell_gone, gone)) = (oneshot::channel(), oneshot::channel::<()>());
        let (world, own, grace) = (self.clone(), Arc::clone(&tree), command.grace);
        let mut agent = Agent {
            world: world.clone(),
            tree: Arc::clone(&tree),
            input: BufReader::new(input).lines(),
            output,
            own_turns: None,
        };
        tokio::spawn(async move {
            let line = if mishap == Some(Mishap::Collides) { "Failed query: CREATE TABLE" } else { "a line of stderr" };
            let _ = log.write_all(format!("{line}\n").as_bytes()).await;
            let stopped = async {
                own.terminated.notified().await;
                sleep(if own.ignores_sigterm.load(Ordering::Relaxed) { grace } else { SECOND / 100 }).await;
            };
            let exit = tokio::select! {
                _ = agent.serve(mishap) => Exit::Code(3),
                () = stopped => Exit::Signal(15),
                () = own.killed.notified() => Exit::Signal(9),
            };
            drop((agent, log, tell_exit.send(Ok(exit))));
            sleep(SECOND / 100).await;
            let mut facts = world.facts();
            facts.live -= 1;
            facts.sessions.values_mut().filter(|holder| **holder == Some(own.pid)).for_each(|holder| *holder = None);
            drop(tell_gone);
        });
        Ok(Spawned {
            stdin: Box::new(stdin),
            stdout: Box::new(stdout),
            stderr: Box::new(stderr),
            exited: Box::pin(async { exited.await.unwrap_or(Ok(Exit::Unknown)) }),
            gone: Box::pin(async { drop(gone.await) }),
            tree,
        })
    }

    fn census(&self, trees: &[Arc<dyn ProcessTree>]) -> Vec<Vec<Member>> {
        let gate = self.facts().census_gate.clone();
        drop(gate.lock());
        let facts = self.facts();
        let members = |tree: &Arc<dyn ProcessTree>| {
            let tree: &FakeTree = (tree.as_ref() as &dyn std::any::Any).downcast_ref().expect("one of ours");
            let member = |name: &str, memory_bytes, from_tool| Member {
                pid: tree.pid,
                name: name.into(),
                memory_bytes,
                age: Duration::ZERO,
                from_tool,
            };
            let has_server = tree.has_server.load(Ordering::Relaxed) && !facts.server_has_exited;
            [member("agent", facts.memory_bytes, false)]
                .into_iter()
                .chain(has_server.then(|| member("vite", 0, true)))
                .collect()
        };
        trees.iter().map(members).collect()
    }
}

struct Agent {
    world: World,
    tree: Arc<FakeTree>,
    input: Lines<BufReader<DuplexStream>>,
    output: DuplexStream,
    /// How many turns it is about to begin by itself, and the update of each.
    own_turns: Option<(usize, Value)>,
}

impl Agent {
    /// Returning is a crash.
    async fn serve(&mut self, mishap: Option<Mishap>) -> Option<()> {
        match mishap {
            Some(Mishap::DiesAtOnce | Mishap::Collides) => return None,
            Some(Mishap::NeverAnswers) => std::future::pending().await,
            _ => sleep(SECOND / 5).await,
        }
        loop {
            let request = self.receive().await;
            let params = &request["params"];
            let result = match request["method"].as_str() {
                Some("initialize") => {
                    Some(json!({ "protocolVersion": 1, "agentCapabilities": { "loadSession": true } }))
                }
                Some("session/new") if mishap == Some(Mishap::NeverOpensSession) => continue,
                Some("session/new") => {
                    let id = format!("native-{}", self.tree.pid);
                    self.world.facts().sessions.insert(id.clone(), Some(self.tree.pid));
                    Some(json!({ "sessionId": id }))
                }
                Some("session/load") => {
                    let facts = &mut *self.world.facts();
                    let holder = facts.sessions.get_mut(params["sessionId"].as_str()?);
                    holder
                        .map(|holder| facts.shared_sessions += usize::from(holder.replace(self.tree.pid).is_some()))
                        .map(|()| json!({}))
                }
                Some("session/prompt") => {
                    let text = params["prompt"][0]["text"].as_str()?;
                    self.world.facts().prompts.push(text.into());
                    if let Some(message) = self.refusal(params["sessionId"].as_str()?, text) {
                        let error = json!({ "code": -32603, "message": message });
                        self.send(&json!({ "jsonrpc": "2.0", "id": request["id"], "error": error })).await?;
                        continue;
                    }
                    let (act, name) = text.lines().last()?.split_once(' ')?;
                    let usage = (act == "spend").then(|| json!({ "inputTokens": 100, "outputTokens": 10 }));
                    Some(json!({ "stopReason": self.act(&params["sessionId"], act, name).await?, "usage": usage }))
                }
                _ => continue,
            };
            self.send(&match result {
                Some(result) => json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }),
                None => json!({ "jsonrpc": "2.0", "id": request["id"], "error": { "code": -32002, "message": "Session not found" } }),
            })
            .await?;
            let (count, update) = self.own_turns.take().unwrap_or_default();
            for _ in 0..count {
                self.send(&json!({ "jsonrpc": "2.0", "method": "_qwencode/start_turn" })).await?;
                self.update(&params["sessionId"], &update).await?;
                self.send(&json!({ "jsonrpc": "2.0", "method": "_qwencode/end_turn" })).await?;
            }
        }
    }

    fn refusal(&self, session: &str, prompt: &str) -> Option<&'static str> {
        let facts = &mut *self.world.facts();
        let context = facts.contexts.entry(session.into()).or_default();
        context.push_str(prompt);
        facts.refuses?(context)
    }

    async fn act(&mut self, session: &Value, act: &str, name: &str) -> Option<&'static str> {
        let chunk =
            |text: &str| json!({ "sessionUpdate": "agent_message_chunk", "content": { "type": "text", "text": text } });
        let tool = |update: &str, status: &str| {
            json!({ "sessionUpdate": update, "toolCallId": name, "title": "make", "kind": "execute", "status": status,
                    "rawInput": { "command": "make" } })
        };
        let reply = chunk(&format!("<{name}>"));
        match act {
            "vanish" => return None,
            // As Gemini CLI reports a retry; `name` is the HTTP status.
            "retry" => {
                let text = format!("[Retry 1/10] status {name}. Retrying in 30s...");
                let thought =
                    json!({ "sessionUpdate": "agent_thought_chunk", "content": { "type": "text", "text": text } });
                self.update(session, &thought).await?;
                return self.is_cancelled_within(1_000 * MINUTE).await.then_some("cancelled");
            }
            // It stopped over a denial, and is told to go on.
            "Denied." => {}
            _ => self.update(session, &reply).await?,
        }
        match act {
            "crash" => return None,
            "slow" if self.is_cancelled_within(5 * SECOND).await => return Some("cancelled"),
            "hang" if self.is_cancelled_within(1_000_000 * MINUTE).await => return Some("cancelled"),
            "late" => {
                sleep(SECOND).await;
                self.update(session, &reply).await?;
            }
            // `name` turns of its own, of 1 KiB or 4 MiB each, once this one has ended.
            "chatter" | "ramble" => {
                let text = "x".repeat(if act == "chatter" { 1 << 10 } else { 4 << 20 });
                self.own_turns = Some((name.parse().ok()?, chunk(&text)));
            }
            "deaf" => {
                self.tree.ignores_sigterm.store(true, Ordering::Relaxed);
                sleep(60 * MINUTE).await;
            }
            "garbage" => {
                self.output.write_all(b"Welcome!\n\n{\"a\":\n\xff\xfe\n{\"method\":\"new/thing\"}\n").await.ok()?
            }
            "endless" => loop {
                self.output.write_all(&vec![b'x'; 1 << 20]).await.ok()?;
            },
            "flood" => {
                let big = chunk(&"x".repeat(32 << 10));
                while !self.is_cancelled_within(SECOND / 1000).await {
                    self.update(session, &big).await?;
                    self.world.facts().flooded_bytes += 32 << 10;
                }
                return Some("cancelled");
            }
            "build" | "serve" => {
                self.update(session, &tool("tool_call", "in_progress")).await?;
                self.tree.has_server.fetch_or(act == "serve", Ordering::Relaxed);
                if act == "build" && self.is_cancelled_within(45 * MINUTE).await {
                    return Some("cancelled");
                }
                self.update(session, &tool("tool_call_update", "completed")).await?;
            }
            "ask" => {
                let options =
                    ["allow_once", "reject_once"].map(|kind| json!({ "optionId": kind, "name": kind, "kind": kind }));
                let params =
                    json!({ "sessionId": session, "toolCall": tool("tool_call", "pending"), "options": options });
                self.send(
                    &json!({ "jsonrpc": "2.0", "id": name, "method": "session/request_permission", "params": params }),
                )
                .await?;
                let mut answer = self.receive().await;
                while answer["id"] != name {
                    answer = self.receive().await;
                }
                if answer["result"]["outcome"]["optionId"] == "allow_once" {
                    self.update(session, &reply).await?;
                }
            }
            _ => {}
        }
        Some("end_turn")
    }

    async fn is_cancelled_within(&mut self, time: Duration) -> bool {
        let cancelled = async { while self.receive().await["method"] != "session/cancel" {} };
        tokio::time::timeout(time, cancelled).await.is_ok()
    }

    /// The end of stdin is ignored, so that only signals end the process.
    async fn receive(&mut self) -> Value {
        match self.input.next_line().await {
            Ok(Some(line)) => serde_json::from_str(&line).expect("the supervisor writes JSON"),
            _ => std::future::pending().await,
        }
    }

    async fn update(&mut self, session: &Value, update: &Value) -> Option<()> {
        self.send(&json!({ "jsonrpc": "2.0", "method": "session/update", "params": { "sessionId": session, "update": update } })).await
    }

    async fn send(&mut self, message: &Value) -> Option<()> {
        self.output.write_all(format!("{message}\n").as_bytes()).await.ok()
    }
}
