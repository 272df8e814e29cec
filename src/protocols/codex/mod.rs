//! Codex's app-server. One of our turns may span several of its own: a late message or an approved plan adds one.

mod approvals;
mod items;
mod login;
mod notifications;
mod rollout;
mod sandbox;
mod skills;
mod thread;
mod usage;

use std::collections::HashMap;

use serde_json::{Value, json};

use self::approvals::ResponseKind;
use self::items::Items;
pub use self::login::ApiKey;
use self::rollout::Rollout;
pub use self::sandbox::one_shot_arguments;
use self::skills::Skills;
use self::thread::Thread;
use self::usage::Meter;
use super::notices::LimitWarnings;
use super::rpc::{self, Incoming, PLAN_APPROVED, PLAN_REVIEW, Peer, Reply, Requests, text};
use super::{Found, Output, Prompt, Protocol, Resume, Setup, Signal, Tuning};
use crate::common::commands::name_in;
use crate::common::events::{Answer, Event, Finish, Tool, ToolStatus};
use crate::common::failure::Stage;

/// What Codex's sandbox keeps from being written by itself, at the top of the workspace.
pub const GUARDED_BY_SANDBOX: [&str; 3] = [".git", ".codex", ".agents"];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// Overrides of Codex's own configuration for this thread, by dotted key.
    pub config: serde_json::Map<String, Value>,
    pub api_key: Option<ApiKey>,
    /// The guarded files and folders that the workspace has, which a sandbox that writes must leave alone.
    pub guarded: Vec<String>,
    /// The user has rules that let commands leave the sandbox, and this session must override them. That is fixed for
    /// the life of the process.
    pub overrides_rules: bool,
    /// Its commands run in our sandbox, through a stand-in for `bwrap`.
    pub has_stand_in: bool,
    /// The route's further folders.
    pub writable: Vec<String>,
    /// The checkouts that its worktree is a copy of, which none of those may open.
    pub read_only: Vec<String>,
    /// The user's servers that the route takes.
    pub mcp_servers: Vec<super::McpServer>,
}

pub fn protocol(setup: &Setup, options: &Options, resume: Option<Resume>, tuning: &Tuning) -> Box<dyn Protocol> {
    Box::new(Codex {
        peer: Peer::new(),
        api_key: options.api_key.clone(),
        thread: Thread::new(setup, options, resume),
        tuning: tuning.clone(),
        turn: None,
        own_turn: false,
        native: None,
        last_native_id: String::new(),
        cancelled: false,
        subagents: HashMap::new(),
        background: (0, 0),
        reply: Reply::default(),
        streamed_item: String::new(),
        items: Items::default(),
        requests: Requests::new(),
        meter: Meter::default(),
        limits: LimitWarnings::default(),
        rollout: Rollout::default(),
    })
}

struct Codex {
    peer: Peer<Call>,
    api_key: Option<ApiKey>,
    thread: Thread,
    tuning: Tuning,
    /// The turn that was asked for. It waits while `own_turn` is set.
    turn: Option<Turn>,
    /// Codex began the native turn by itself.
    own_turn: bool,
    native: Option<Native>,
    last_native_id: String,
    cancelled: bool,
    /// The running turn of each other thread.
    subagents: HashMap<String, String>,
    /// The subagents and commands last reported.
    background: (usize, usize),
    reply: Reply,
    /// The last item that had deltas, so that its whole text is not added again.
    streamed_item: String,
    items: Items,
    requests: Requests<ResponseKind>,
    meter: Meter,
    limits: LimitWarnings,
    rollout: Rollout,
}

enum Call {
    Initialize,
    ReadConfig,
    /// With the response to `ReadConfig`.
    LogIn(Value),
    OpenThread,
    ListModels,
    ListSkills,
    /// With the sandbox mode that it sets.
    StartTurn(Option<String>),
    /// With its input, in case the turn has ended.
    Steer(Vec<Value>),
    Compact,
    Interrupt,
}

#[derive(Default)]
struct Turn {
    /// A prompt that may name a skill, until Codex has listed them. It goes ahead of `unsent`.
    held: Option<Prompt>,
    /// Input that Codex has not been given.
    unsent: Vec<Value>,
    /// Codex refused to take a message in mid-turn, so `unsent` waits for its next turn.
    steering_refused: bool,
    compacts: bool,
    /// How the last native turn ended.
    outcome: Option<Finish>,
    plan: Option<String>,
    awaits_approval: bool,
}

/// A turn as Codex counts them.
struct Native {
    id: String,
    /// Before `turn/started` it can be neither interrupted nor steered.
    started: bool,
}

impl Protocol for Codex {
    fn open(&mut self, out: &mut Output) {
        self.peer.call(Call::Initialize, "initialize", thread::initialize(), out);
    }

    fn prompt(&mut self, prompt: &Prompt, tuning: &Tuning, out: &mut Output) {
        self.tuning.clone_from(tuning);
        if prompt.split_command().is_some_and(|(_, command)| name_in(command).is_some()) {
            self.turn = Some(Turn { held: Some(prompt.clone()), ..Turn::default() });
            self.list_commands(out);
        } else {
            self.turn = Some(Turn { unsent: input(prompt), ..Turn::default() });
        }
        self.advance(out);
    }

    fn list_commands(&mut self, out: &mut Output) -> bool {
        self.peer.call(Call::ListSkills, "skills/list", Skills::query(), out);
        true
    }

    fn steer(&mut self, prompt: &Prompt, out: &mut Output) -> bool {
        let open = |turn: &&mut Turn| !(self.cancelled || turn.compacts || turn.awaits_approval);
        let Some(turn) = self.turn.as_mut().filter(open) else { return false };
        turn.unsent.extend(input(prompt));
        self.advance(out);
        true
    }

    fn retune(&mut self, tuning: &Tuning, _out: &mut Output) {
        self.tuning.clone_from(tuning);
    }

    fn compact(&mut self, out: &mut Output) -> bool {
        self.turn = Some(Turn { compacts: true, ..Turn::default() });
        self.advance(out);
        true
    }

    fn interrupt(&mut self, out: &mut Output) -> bool {
        if !self.thread.is_open() {
            return true;
        }
        self.cancelled = self.turn.is_some() || self.own_turn;
        for (thread, turn) in self.subagents.clone() {
            self.interrupt_native(&thread, &turn, out);
        }
        match &self.native {
            Some(Native { id, started: true }) => self.interrupt_native(&self.thread.id.clone(), &id.clone(), out),
            Some(_) => {}
            None => self.end_commands(&self.thread.id.clone(), out),
        }
        self.requests.cancel_all(ResponseKind::refusal, out);
        if self.turn.as_mut().is_some_and(|turn| std::mem::take(&mut turn.awaits_approval)) {
            out.emit(Event::Withdrawn { id: PLAN_REVIEW.to_owned() });
        }
        self.advance(out);
        true
    }

    fn answer(&mut self, id: &str, answer: &Answer, out: &mut Output) {
        let reviewed =
            self.turn.as_mut().is_some_and(|turn| id == PLAN_REVIEW && std::mem::take(&mut turn.awaits_approval));
        if !reviewed {
            let Some(form) = self.requests.answer(id, |form| form.response(answer), out) else { return };
            form.answered_card(answer).into_iter().for_each(|card| out.emit(Event::Tool(card)));
        }
        // The response to a request has no field for the user's words, so they follow it as a message.
        let message = match answer {
            Answer::Allow if reviewed => {
                self.tuning.plan = false;
                Some(PLAN_APPROVED)
            }
            Answer::Feedback { text } => Some(text.as_str()),
            _ => None,
        };
        match (message, &mut self.turn) {
            (Some(message), Some(turn)) => turn.unsent.extend(input(&Prompt::plain(message))),
            (Some(message), None) => out.signal(Signal::Remind(message.to_owned())),
            (None, _) => {}
        }
        self.advance(out);
    }

    fn looked_up(&mut self, found: Option<Found>, out: &mut Output) {
        for tool in found.map(|found| self.rollout.read(found)).unwrap_or_default() {
            let started = Tool { status: ToolStatus::Running, output: None.into(), exit_code: None, ..tool.clone() };
            self.reply.reset();
            [started, tool].into_iter().for_each(|tool| out.emit(Event::Tool(Box::new(tool))));
        }
    }

    fn read(&mut self, line: &[u8], out: &mut Output) {
        if self.read_delta(line, out) {
            return;
        }
        match self.peer.receive(line, out) {
            Some(Incoming::Response { call, result }) => self.on_response(call, result, out),
            Some(Incoming::Request { id, method, params }) => self.on_request(id, &method, &params, out),
            Some(Incoming::Notification { method, params }) if method == "mcpServer/startupStatus/updated" => {
                let server = params.value();
                let failed = text(&server["name"]).filter(|_| server["status"] == "failed");
                out.signals.extend(failed.map(Signal::ServerFailed));
            }
            Some(Incoming::Notification { method, params }) => self.on_notification(&method, params, out),
            None => return,
        }
        self.advance(out);
    }
}

impl Codex {
    /// Does whatever is due: sends waiting input, puts a plan up for approval, or ends the turn.
    fn advance(&mut self, out: &mut Output) {
        let in_flight = |call: &Call| matches!(call, Call::StartTurn(_) | Call::Steer(_) | Call::Compact);
        if self.own_turn || self.peer.awaits(in_flight) {
            return;
        }
        let waits = |turn: &Turn| turn.awaits_approval || (turn.held.is_some() && !self.cancelled);
        let Some(turn) = self.turn.as_mut().filter(|turn| !waits(turn)) else { return };
        let has_input = !turn.unsent.is_empty() && !self.cancelled;
        if let Some(native) = &self.native {
            if has_input && native.started && !turn.steering_refused {
                let input = std::mem::take(&mut turn.unsent);
                let params = json!({ "threadId": self.thread.id, "expectedTurnId": native.id, "input": input });
                self.peer.call(Call::Steer(input), "turn/steer", params, out);
            }
        } else if has_input {
            let params = self.thread.turn(std::mem::take(turn).unsent, &self.tuning);
            self.peer.call(Call::StartTurn(self.tuning.sandbox.clone()), "turn/start", params, out);
        } else if turn.compacts && turn.outcome.is_none() && !self.cancelled {
            self.peer.call(Call::Compact, "thread/compact/start", json!({ "threadId": self.thread.id }), out);
        } else if let Some(plan) = turn.plan.take().filter(|_| turn.outcome == Some(Finish::Done) && !self.cancelled) {
            turn.awaits_approval = true;
            rpc::review_plan(plan, out);
        } else {
            let outcome = self.turn.take().and_then(|turn| turn.outcome);
            if outcome.is_none() {
                out.signal(Signal::Forgot);
            }
            self.finish(outcome.unwrap_or(Finish::Cancelled), out);
        }
    }

    fn finish(&mut self, finish: Finish, out: &mut Output) {
        self.requests.cancel_all(ResponseKind::refusal, out);
        self.reply.reset();
        out.emit(Event::Finish(if self.cancelled { Finish::Cancelled } else { finish }));
        self.cancelled &= self.turn.is_some();
    }

    fn open_thread(&mut self, config: Value, out: &mut Output) {
        let Some((method, params)) = self.thread.open(config, &self.tuning) else {
            return out.signal(Signal::SessionGone);
        };
        self.peer.call(Call::OpenThread, method, params, out);
        self.peer.call(Call::ListModels, "model/list", json!({}), out);
    }

    fn on_response(&mut self, call: Call, result: Result<Value, rpc::Error>, out: &mut Output) {
        match (call, result) {
            (Call::Initialize, Ok(_)) => {
                rpc::notify("initialized", json!({}), out);
                self.peer.call(Call::ReadConfig, "config/read", self.thread.config_query(), out);
            }
            (Call::ReadConfig, config) => {
                let config = config.unwrap_or_default();
                match self.api_key.as_ref().and_then(|key| key.login(&config)) {
                    Some(params) => self.peer.call(Call::LogIn(config), "account/login/start", params, out),
                    None => self.open_thread(config, out),
                }
            }
            (Call::LogIn(config), Ok(_)) => self.open_thread(config, out),
            (Call::OpenThread, Ok(opened)) => {
                out.lookup =
                    self.rollout.open(text(&opened["thread"]["path"]).map(Into::into), !self.thread.id.is_empty());
                self.thread.opened(&opened, out);
            }
            (Call::OpenThread, Err(error)) if error.message().contains("active writer") => {
                out.signal(Signal::SessionInUse);
            }
            (Call::OpenThread, Err(_)) if !self.thread.id.is_empty() => out.signal(Signal::SessionGone),
            (Call::Initialize | Call::LogIn(_) | Call::OpenThread, Err(error)) => {
                out.signal(Signal::Refused(error.failure(Stage::Handshake)));
            }
            (Call::ListModels, Ok(models)) => self.thread.listed(&models, out),
            (Call::ListSkills, listed) => {
                let skills = Skills(listed.unwrap_or_default());
                out.signal(Signal::Commands(skills.commands()));
                if let Some(turn) = &mut self.turn
                    && let Some(prompt) = turn.held.take()
                {
                    turn.unsent.splice(..0, skills.input(&prompt));
                }
            }
            (Call::StartTurn(sandbox), Ok(started)) => {
                self.thread.sandbox = sandbox;
                let id = text(&started["turn"]["id"]).unwrap_or_default();
                if self.native.is_none() && id != self.last_native_id {
                    self.native = Some(Native { id, started: false });
                }
            }
            (Call::Compact, Ok(_)) => {
                if self.native.is_none() && self.turn.as_ref().is_some_and(|turn| turn.outcome.is_none()) {
                    self.native = Some(Native { id: String::new(), started: false });
                }
            }
            (Call::StartTurn(_) | Call::Compact, Err(error)) => {
                out.signal(Signal::Forgot);
                self.turn = Some(Turn { outcome: Some(error.failure(Stage::Turn).into()), ..Turn::default() });
            }
            (Call::Steer(input), Err(_)) => {
                if let Some(turn) = &mut self.turn {
                    turn.unsent.splice(..0, input);
                    turn.steering_refused = true;
                }
            }
            (Call::ListModels | Call::Steer(_) | Call::Interrupt, _) => {}
        }
    }

    fn on_request(&mut self, id: Value, method: &str, params: &Value, out: &mut Output) {
        let Some((form, subject)) = approvals::read(method, params, &self.items) else {
            return rpc::respond_unsupported(&id, out);
        };
        let stale = params["threadId"] == self.thread.id && params["turnId"] == self.last_native_id;
        match subject {
            Some(subject) if !self.cancelled && !stale => {
                if let Some(card) = form.card() {
                    self.reply.reset();
                    out.emit(Event::Tool(card));
                }
                self.requests.ask(id, form, subject, out);
            }
            _ => rpc::respond(&id, &form.refusal(), out),
        }
    }

    fn interrupt_native(&mut self, thread: &str, turn: &str, out: &mut Output) {
        self.peer.call(Call::Interrupt, "turn/interrupt", json!({ "threadId": thread, "turnId": turn }), out);
    }

    /// Ends a thread's commands, which an interrupt alone would leave running.
    fn end_commands(&mut self, thread: &str, out: &mut Output) {
        self.peer.call(Call::Interrupt, "thread/backgroundTerminals/clean", json!({ "threadId": thread }), out);
        self.items.forget_commands(thread);
        self.report_background(out);
    }

    fn report_background(&mut self, out: &mut Output) {
        let (subagents, commands) = (self.subagents.len(), self.items.background_commands());
        if std::mem::replace(&mut self.background, (subagents, commands)) != (subagents, commands) {
            out.signal(Signal::Background { subagents, commands });
        }
    }
}

fn input(prompt: &Prompt) -> Vec<Value> {
    let images = prompt.images.iter().map(|image| format!("data:{};base64,{}", image.media_type, image.data));
    let text = json!({ "type": "text", "text": prompt.text });
    [text].into_iter().chain(images.map(|url| json!({ "type": "image", "url": url }))).collect()
}
