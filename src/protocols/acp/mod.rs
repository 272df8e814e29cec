//! The Agent Client Protocol, version 1: Gemini CLI, Qwen Code, opencode and any other agent that speaks it.

mod commands;
mod copilot;
mod dialect;
mod ending;
mod envelope;
mod kilo;
mod logs;
mod meter;
mod permission;
mod servers;
mod session;
mod settings;
mod tools;
mod updates;
mod usage;
mod vibe;

use std::path::PathBuf;

use agent_client_protocol_schema::v1::{
    CancelNotification, ContentBlock, ImageContent, NewSessionRequest, PromptRequest,
};
use serde_json::{Value, json};

use self::commands::Commands;
pub use self::dialect::Dialect;
use self::ending::Ending;
use self::envelope::Envelope;
use self::logs::Log;
use self::meter::Meter;
use self::permission::AnswerOptions;
use self::settings::{Change, Settings};
use self::tools::Tools;
use self::updates::Header;
use super::rpc::{self, Incoming, PLAN_APPROVED, PLAN_REVIEW, Params, Peer, Reply, Requests};
use super::{Found, Output, Prompt, Protocol, Resume, Setup, Signal, Tuning};
use crate::causes::{ReportedError, asks_to_log_in};
use crate::common::events::{Answer, Event, Finish};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::reason::Reason;
use crate::common::words::{Words, words};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// The agent drops a prompt from its history if it is cancelled outside a tool call, or fails before the first.
    pub forgets_unfinished: bool,
    /// `USER:PASSWORD` for the HTTP server that opencode runs beside ACP.
    pub server_login: Option<String>,
    /// Ours, with the delegation tools.
    pub mcp_server: Option<super::McpServer>,
    pub users_servers: Vec<super::McpServer>,
    /// With the oldest release that speaks it.
    pub dialect: Option<(Dialect, &'static str)>,
    /// The model that a session starts on, for an agent that does not say.
    pub default_model: Option<String>,
}

pub fn protocol(setup: &Setup, options: &Options, resume: Option<Resume>, tuning: &Tuning) -> Box<dyn Protocol> {
    Box::new(Acp {
        peer: Peer::new(),
        options: options.clone(),
        cwd: setup.cwd.clone(),
        cost: resume.as_ref().map_or(Some(0.0), |resume| resume.carry["cost"].as_f64()),
        session: resume.unwrap_or_default(),
        takes_images: false,
        commands: Commands::default(),
        replies_with_plan: false,
        adds_server_later: false,
        feedback: None,
        denial: None,
        meter: Meter::default(),
        settings: Settings::default(),
        tuning: tuning.clone(),
        turn: None,
        own_turn: false,
        cancelled: false,
        reply: Reply::default(),
        message_id: String::new(),
        cancelled_message_id: None,
        last_chunk: None,
        tools: Tools::default(),
        requests: Requests::new(),
        log: Log::default(),
        copilot: matches!(options.dialect, Some((Dialect::Copilot, _))).then(copilot::Events::default),
        kilo: matches!(options.dialect, Some((Dialect::Kilo, _))).then(Default::default),
    })
}

struct Acp {
    peer: Peer<Call>,
    options: Options,
    cwd: PathBuf,
    /// Its id is empty until there is a session.
    session: Resume,
    takes_images: bool,
    commands: Commands,
    /// The agent asks for no review of a plan: it ends its turn with it.
    replies_with_plan: bool,
    /// Qwen Code starts a session's servers only in a trusted folder, and does not wait for them. One that its client
    /// adds afterwards is started anywhere.
    adds_server_later: bool,
    /// What the user wrote on refusing a request. A response has no place for it, so it follows as a prompt.
    feedback: Option<String>,
    /// Why a request was denied. Qwen Code and opencode end their turn over a denial, and go on once they are told this.
    denial: Option<String>,
    meter: Meter,
    settings: Settings,
    tuning: Tuning,
    turn: Option<Turn>,
    /// The agent is in a turn that it began by itself. Only Qwen Code marks the start and the end of one; other text
    /// between turns is dropped.
    own_turn: bool,
    /// We have cancelled the turn. opencode may report it as a normal end all the same.
    cancelled: bool,
    reply: Reply,
    message_id: String,
    /// Chunks of this message may still trail in.
    cancelled_message_id: Option<String>,
    last_chunk: Option<(Envelope, Header)>,
    tools: Tools,
    requests: Requests<AnswerOptions>,
    /// The session's cost so far, in dollars. It is unknown at first if turns were taken elsewhere.
    cost: Option<f64>,
    log: Log,
    copilot: Option<copilot::Events>,
    kilo: Option<kilo::EarlyRequests>,
}

enum Call {
    Initialize,
    NewSession,
    ResumeSession,
    /// A new session, asked for only to learn whether the login works.
    TryLogin,
    AddServer,
    Set(Change),
    Prompt,
}

impl Call {
    fn is_handshake(&self) -> bool {
        !matches!(self, Self::Set(_) | Self::Prompt)
    }
}

enum Turn {
    /// Not sent yet: settings are being changed, its commands are not known yet, or the agent is in a turn of its own.
    Held(Prompt),
    Sent,
    /// It has been answered, and its tokens are being looked up.
    Counting(Ending),
    /// The reply is a plan that waits for approval.
    InReview,
}

impl Protocol for Acp {
    fn listen(&mut self, free_port: fn() -> Option<u16>) {
        if let Some(login) = self.options.server_login.clone()
            && let Some(port) = free_port()
        {
            self.meter.serve(port, login, !self.session.id.is_empty());
        }
    }

    fn arguments(&self) -> Result<Vec<String>, Failure> {
        Ok(self.meter.arguments())
    }

    fn looked_up(&mut self, found: Option<Found>, out: &mut Output) {
        self.cost = self.cost.or_else(|| meter::cost(found.as_ref()?));
        self.on_totals(found, out);
    }

    fn open(&mut self, out: &mut Output) {
        self.initialize(out);
    }

    fn prompt(&mut self, prompt: &Prompt, tuning: &Tuning, out: &mut Output) {
        self.tuning.clone_from(tuning);
        self.turn = Some(Turn::Held(prompt.clone()));
        self.advance(out);
    }

    /// An agent picks a mode of its own as it leaves plan mode, so ours is set once that tool call has ended.
    fn retune(&mut self, tuning: &Tuning, _out: &mut Output) {
        self.tuning.clone_from(tuning);
    }

    fn compact(&mut self, out: &mut Output) -> bool {
        let Some(command) = self.commands.compact() else { return false };
        self.turn = Some(Turn::Held(command));
        self.advance(out);
        true
    }

    fn interrupt(&mut self, out: &mut Output) -> bool {
        if self.session.id.is_empty() {
            return true;
        }
        self.cancelled = self.turn.is_some() || self.own_turn;
        self.send_cancel(out);
        self.cancel_requests(out);
        self.tools.interrupt(out);
        if self.turn.take_if(|turn| matches!(turn, Turn::InReview)).is_some() {
            out.emit(Event::Withdrawn { id: PLAN_REVIEW.to_owned() });
            self.finish(Finish::Cancelled, out);
        }
        self.advance(out);
        true
    }

    fn answer(&mut self, id: &str, answer: &Answer, out: &mut Output) {
        if self.turn.take_if(|turn| id == PLAN_REVIEW && matches!(turn, Turn::InReview)).is_some() {
            match answer {
                Answer::Allow => {
                    self.tuning.plan = false;
                    self.go_on(PLAN_APPROVED, out);
                }
                Answer::Feedback { text } => self.go_on(text, out),
                _ => self.finish(Finish::Done, out),
            }
        } else if self.requests.answer(id, |form| form.response(answer), out).is_some() {
            match answer {
                Answer::Feedback { text } => {
                    let earlier = self.feedback.take();
                    self.feedback =
                        Some(earlier.map_or_else(|| text.clone(), |earlier| format!("{earlier}\n\n{text}")));
                }
                Answer::Deny { message } if matches!(self.turn, Some(Turn::Sent)) => self.denial.clone_from(message),
                _ => {}
            }
        }
    }

    fn read(&mut self, line: &[u8], out: &mut Output) {
        if self.read_chunk(line, out) {
            return;
        }
        match self.peer.receive(line, out) {
            Some(Incoming::Response { call, result }) => self.on_response(call, result, out),
            Some(Incoming::Request { id, method, params }) => self.on_request(id, &method, params, out),
            Some(Incoming::Notification { method, params }) => self.on_notification(&method, params, out),
            None if self.peer.awaits(Call::is_handshake) && asks_to_log_in(&String::from_utf8_lossy(line)) => {
                let message =
                    words!("it is logged out, and waits for a person to sign in", "它未登录，正在等待用户登录");
                out.signal(Signal::Refused(
                    Failure::new(Stage::Handshake, Cause::Auth, message).because(Reason::Login),
                ));
            }
            None => {}
        }
    }

    fn read_log(&mut self, line: &str, out: &mut Output) {
        self.on_log(line, out);
    }

    fn holdup(&self) -> Option<Words> {
        self.peer.awaits(|call| matches!(call, Call::NewSession | Call::ResumeSession)).then(|| {
            words!(
                "It speaks the protocol, but has not opened a session. It may be waiting for one of its MCP servers: \
                 check them in its own settings, and remove the one that does not answer or give it a timeout.",
                "它已响应协议，但尚未打开会话，可能正在等待某个 MCP 服务器：\
                 请在它自己的设置中检查，移除无响应的服务器或为其设置超时。"
            )
        })
    }
}

impl Acp {
    fn speaks(&self, dialect: Dialect) -> bool {
        self.options.dialect.is_some_and(|(own, _)| own == dialect)
    }

    /// Whether events have a turn to go to.
    fn in_turn(&self) -> bool {
        self.own_turn || matches!(self.turn, Some(Turn::Sent))
    }

    fn cancel_requests(&mut self, out: &mut Output) {
        self.requests.cancel_all(|_| permission::cancelled(), out);
        for id in self.kilo.iter_mut().flat_map(kilo::EarlyRequests::end_turn) {
            rpc::respond(&id, &permission::cancelled(), out);
        }
    }

    fn send_cancel(&self, out: &mut Output) {
        rpc::notify("session/cancel", CancelNotification::new(self.session.id.clone()), out);
    }

    /// Takes a held prompt one step towards being sent.
    fn advance(&mut self, out: &mut Output) {
        let busy = self.own_turn || self.peer.awaits(|call| matches!(call, Call::Set(_)));
        if busy || !matches!(self.turn, Some(Turn::Held(_))) {
            return;
        }
        if self.cancelled {
            return self.drop_prompt(Finish::Cancelled, out);
        }
        if matches!(&self.turn, Some(Turn::Held(prompt)) if self.commands.holds_up(prompt)) {
            return;
        }
        match self.settings.next_change(&self.tuning) {
            Ok(Some(change)) => self.set(change, out),
            Ok(None) => self.send_prompt(out),
            Err(failure) => self.drop_prompt(failure.into(), out),
        }
    }

    fn set(&mut self, change: Change, out: &mut Output) {
        let (method, params) = self.settings.request(&change, &self.session.id);
        self.peer.call(Call::Set(change), method, params, out);
    }

    fn send_prompt(&mut self, out: &mut Output) {
        let Some(Turn::Held(prompt)) = self.turn.replace(Turn::Sent) else { return };
        let prompt = self.commands.prepare(prompt, out);
        let text =
            Some(prompt.text).filter(|text| !text.is_empty() || prompt.images.is_empty()).map(ContentBlock::from);
        self.tools.begin_turn();
        self.log = Log::default();
        self.copilot.iter_mut().for_each(|events| *events = copilot::Events::default());
        let images = prompt.images.into_iter().map(|image| ImageContent::new(image.data, image.media_type));
        let blocks = text.into_iter().chain(images.map(ContentBlock::Image)).collect();
        self.peer.call(Call::Prompt, "session/prompt", PromptRequest::new(self.session.id.clone(), blocks), out);
    }

    fn drop_prompt(&mut self, finish: Finish, out: &mut Output) {
        out.signal(Signal::Forgot);
        self.turn = None;
        self.finish(finish, out);
    }

    fn on_response(&mut self, call: Call, result: Result<Value, rpc::Error>, out: &mut Output) {
        match (call, result) {
            (Call::Initialize, Ok(agent)) => self.open_session(&agent, out),
            (Call::NewSession | Call::ResumeSession, Ok(session)) => self.on_session(&session, out),
            (Call::Initialize | Call::NewSession | Call::TryLogin, Err(error)) => {
                out.signal(Signal::Refused(failure(&error, Stage::Handshake)));
            }
            // Gemini CLI loads a session only with a way to log in named in its settings, and opens a new one without.
            (Call::ResumeSession, Err(error)) if failure(&error, Stage::Handshake).cause == Cause::Auth => {
                self.peer.call(Call::TryLogin, "session/new", NewSessionRequest::new(self.cwd.clone()), out);
            }
            (Call::ResumeSession, Err(_)) | (Call::TryLogin, Ok(_)) => out.signal(Signal::SessionGone),
            // Without the server the agent can still work, and the user is told.
            (Call::AddServer, _) => out.signal(Signal::Ready { takes_images: self.takes_images }),
            (Call::Set(change), Ok(state)) => {
                self.settings.changed(change, &state, out);
                self.save_session(out);
                self.advance(out);
            }
            (Call::Set(change), Err(error)) => {
                let held = matches!(self.turn, Some(Turn::Held(_))) && !self.own_turn;
                match self.settings.refused(&change, failure(&error, Stage::Turn)) {
                    Some(failure) if held => self.drop_prompt(failure.into(), out),
                    _ => self.advance(out),
                }
            }
            (Call::Prompt, result) => self.on_prompt_end(result, out),
        }
    }

    fn begin_own_turn(&mut self, out: &mut Output) {
        if !std::mem::replace(&mut self.own_turn, true) {
            out.signal(Signal::OwnTurn);
        }
    }

    fn end_own_turn(&mut self, finish: Finish, out: &mut Output) {
        if std::mem::take(&mut self.own_turn) {
            self.finish(finish, out);
            self.advance(out);
        }
    }

    fn finish(&mut self, finish: Finish, out: &mut Output) {
        self.cancel_requests(out);
        self.tools.end_turn();
        self.denial = None;
        self.feedback.take().into_iter().for_each(|feedback| out.signal(Signal::Remind(feedback)));
        self.reply.reset();
        let message_id = std::mem::take(&mut self.message_id);
        if self.cancelled {
            self.cancelled_message_id = Some(message_id);
        }
        out.emit(Event::Finish(if self.cancelled { Finish::Cancelled } else { finish }));
        self.cancelled &= self.turn.is_some();
    }

    fn on_request(&mut self, id: Value, method: &str, params: Value, out: &mut Output) {
        match method {
            "session/request_permission" => self.on_permission_request(id, params, out),
            "_qwencode/start_turn" => {
                // If we refuse the turn now, Qwen Code asks again later.
                let accepted = self.turn.is_none();
                rpc::respond(&id, &json!({ "accepted": accepted }), out);
                if accepted {
                    self.begin_own_turn(out);
                }
            }
            _ => rpc::respond_unsupported(&id, out),
        }
    }

    fn on_permission_request(&mut self, id: Value, mut params: Value, out: &mut Output) {
        if self.cancelled {
            return rpc::respond(&id, &permission::cancelled(), out);
        }
        let is_in_turn = self.in_turn();
        if let Some(early) = self.kilo.as_mut().filter(|early| is_in_turn && early.must_wait(&params)) {
            return early.hold(id, params);
        }
        self.reply.reset();
        self.copilot.iter().for_each(|events| events.complete_request(&mut params));
        let mut subject = self.tools.subject(&params, is_in_turn, out);
        self.copilot.iter().for_each(|events| events.add_caution(&mut subject));
        self.requests.ask(id, AnswerOptions::new(&params["options"]), subject, out);
    }

    fn on_notification(&mut self, method: &str, params: Params, out: &mut Output) {
        match method {
            "session/update" => self.on_update(params, out),
            copilot::EVENT => self.on_copilot_event(&params.value(), out),
            "_session/retrying" if self.speaks(Dialect::Vibe) && self.in_turn() && !self.cancelled => {
                self.on_failed_request(rpc::text(&params.value()["detail"]).unwrap_or_default(), out);
            }
            "$/cancel_request" => self.requests.withdraw(&params.value()["requestId"], out),
            "qwen/notify/session/mode-update" => self.settings.mode_is(&params.value()["currentModeId"]),
            "_qwencode/start_turn" if !matches!(self.turn, Some(Turn::Sent)) => {
                self.begin_own_turn(out);
            }
            "_qwencode/end_turn" => self.end_own_turn(finish_of(&params.value()["reason"]), out),
            _ => {}
        }
    }
}

fn finish_of(stop_reason: &Value) -> Finish {
    let failed = |message| Failure::new(Stage::Turn, Cause::Agent, message).into();
    match stop_reason.as_str() {
        Some("cancelled") => Finish::Cancelled,
        Some("max_tokens") => Finish::MaxTokens,
        Some("refusal") => failed("the model refused to go on"),
        Some("max_turn_requests") => failed("the agent stopped at its limit of model requests for one turn"),
        _ => Finish::Done,
    }
}

fn failure(error: &rpc::Error, stage: Stage) -> Failure {
    const AUTH_REQUIRED: i64 = -32000;
    match error.failure(stage) {
        failure if failure.reason.is_none() && error.code() == AUTH_REQUIRED => {
            ReportedError { status: Some(401), ..ReportedError::worded(&error.message()) }.failure(stage)
        }
        failure => failure,
    }
}
