//! One process, many turns: the control channel, and whose turn each line belongs to.
//!
//! The CLI runs one turn at a time, but its turns are not ours. It starts some by itself, and it takes a message either
//! into the running turn or into a later one. So each message carries a uuid, which the CLI names when it takes it up.

use serde_json::{Value, json};

use super::background::Background;
use super::commands;
use super::outcome::complaint;
use super::reader::{Reader, Seen};
use super::requests::Requests;
use super::settings::{Settings, models};
use super::wire::{control, list, text, user_message};
use crate::causes::ReportedError;
use crate::common::events::{Answer, Event, Finish, NoticeKind};
use crate::common::failure::{Cause, Exit, Failure, Stage};
use crate::common::words::words;
use crate::protocols::{Output, Prompt, Protocol, Resume, Setup, Signal, Tuning};

const INITIALIZE: &str = "initialize";

/// Whose turn the CLI is running.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Running {
    Nobody,
    /// It has taken up our message, but can still drop it without a `result`.
    Starting,
    Ours,
    Own,
}

/// A message that no `result` has answered yet.
struct Sent {
    uuid: String,
    taken: bool,
    /// Kept in case an interrupt drops it.
    prompts: Vec<Prompt>,
}

/// The turn that the caller prompted. It ends when it has nothing held or sent.
#[derive(Default)]
struct Turn {
    /// Waits for the settings to be accepted.
    held: Option<Prompt>,
    sent: Vec<Sent>,
    interrupted: bool,
    finish: Option<Finish>,
}

pub struct Resident {
    instructions: Option<String>,
    schema: Option<Value>,
    ephemeral: bool,
    ready: bool,
    /// Whether the CLI reports the uuid of each message that it takes up. One that does not is taken to answer in
    /// order.
    names_messages: bool,
    running: Running,
    turn: Option<Turn>,
    /// Messages whose turn ended before the model saw them. They go with the next prompt.
    dropped: Vec<Prompt>,
    interrupts: u64,
    reader: Reader,
    settings: Settings,
    requests: Requests,
    background: Background,
}

impl Resident {
    pub fn new(setup: &Setup, resume: Option<Resume>, tuning: &Tuning) -> Self {
        let reader = Reader::new(resume);
        Self {
            instructions: setup.instructions.clone(),
            schema: setup.schema.clone(),
            ephemeral: setup.ephemeral,
            ready: false,
            names_messages: false,
            running: Running::Nobody,
            turn: None,
            dropped: Vec::new(),
            interrupts: 0,
            settings: Settings::new(tuning, reader.carry.displaced_model.clone()),
            reader,
            requests: Requests::default(),
            background: Background::default(),
        }
    }

    fn send_held(&mut self, out: &mut Output) {
        if self.settings.settled()
            && let Some(turn) = &mut self.turn
            && let Some(prompt) = turn.held.take()
        {
            self.dropped.push(prompt);
            turn.send(user_message(&self.dropped), std::mem::take(&mut self.dropped), out);
        }
    }

    fn send_interrupt(&mut self, out: &mut Output) {
        self.interrupts += 1;
        let request = json!({"subtype": "interrupt", "cancel_queued": true});
        control(&format!("interrupt-{}", self.interrupts), &request, out);
    }

    /// The CLI has taken up the message `uuid`, which may be one of ours.
    fn take_up(&mut self, uuid: &str, out: &mut Output) {
        self.names_messages = true;
        let Some(sent) = self.turn.iter_mut().flat_map(|turn| &mut turn.sent).find(|sent| sent.uuid == uuid) else {
            return;
        };
        sent.taken = true;
        self.running = match self.running {
            Running::Nobody | Running::Starting => Running::Starting,
            Running::Ours => Running::Ours,
            Running::Own => {
                // The CLI took our prompt into a turn that it had begun by itself. That turn ends here, and its rest is
                // our answer.
                out.emit(Event::Finish(Finish::Done));
                Running::Ours
            }
        };
    }

    fn take_up_named(&mut self, line: &Value, out: &mut Output) {
        for uuid in list(line, "user_message_uuids").iter().filter_map(Value::as_str) {
            self.take_up(uuid, out);
        }
    }

    /// Whether a turn that begins now answers us.
    fn is_ours(&self) -> bool {
        self.running == Running::Starting
            || (!self.names_messages && self.turn.as_ref().is_some_and(|turn| !turn.sent.is_empty()))
    }

    /// A line has come that only a running turn produces.
    fn begin(&mut self, out: &mut Output) {
        if matches!(self.running, Running::Ours | Running::Own) {
            return;
        }
        let ours = self.is_ours();
        let turn = self.turn.as_ref().filter(|_| ours);
        self.reader.continue_in_new_paragraph(turn.is_some_and(|turn| turn.finish.is_some()));
        let Some(turn) = turn else {
            self.running = Running::Own;
            return out.signal(Signal::OwnTurn);
        };
        self.running = Running::Ours;
        // An interrupt that overtakes the start of a turn is acknowledged and lost.
        if turn.interrupted {
            self.send_interrupt(out);
        }
    }

    fn system(&mut self, line: &Value, out: &mut Output) {
        if line["subtype"] == "init" {
            self.reader.carry.displaced_model = self.settings.displaced_model().map(str::to_owned);
            self.requests.memory.locate(line);
            self.names_messages |= list(line, "capabilities").iter().any(|name| name == "msg_lifecycle_v1");
            self.take_up_named(line, out);
            self.begin(out);
            let failed = list(line, "mcp_servers").iter().filter(|server| server["status"] == "failed");
            out.signals.extend(failed.map(|server| Signal::ServerFailed(text(server, "name").to_owned())));
        } else if line["subtype"] == "commands_changed" {
            commands::report(line, out);
        }
        if let Some(mode) = line["permissionMode"].as_str() {
            self.settings.observe_mode(mode);
        }
        self.background.read(line, out);
    }

    fn result(&mut self, result: Value, out: &mut Output) {
        if self.reader.lost_session(&result) {
            return out.signal(Signal::SessionGone);
        }
        if !self.ready {
            return out.signal(Signal::Refused(ReportedError::worded(&complaint(&result)).failure(Stage::Handshake)));
        }
        self.take_up_named(&result, out);
        if self.running == Running::Nobody && !self.is_ours() && result["origin"].is_null() {
            return out.noise("a result that belongs to no turn");
        }
        self.begin(out);
        let unprompted = !self.names_messages && result["origin"]["kind"] == "task-notification";
        let finish = self.reader.read(Seen::Result(result), out);
        match (std::mem::replace(&mut self.running, Running::Nobody), &mut self.turn) {
            (Running::Ours, Some(_)) if unprompted => {
                out.emit(Event::notice(
                    NoticeKind::Background,
                    words!("That was a report on background work.", "以上是后台任务的汇报。"),
                ));
            }
            (Running::Ours, Some(turn)) => {
                turn.sent.retain(|sent| self.names_messages && !sent.taken);
                if let Some(Finish::Failed { failure }) = std::mem::replace(&mut turn.finish, finish) {
                    out.emit(Event::notice(NoticeKind::Other, failure.message.en));
                }
            }
            _ => out.signals.extend(finish.map(|finish| Signal::Event(Event::Finish(finish)))),
        }
    }

    fn control(&mut self, line: &Value, out: &mut Output) {
        match text(line, "type") {
            "control_request" => self.requests.open(line, out),
            "control_cancel_request" => self.requests.withdraw(text(line, "request_id"), out),
            "control_response" => self.response(&line["response"], out),
            _ => self.lifecycle(text(line, "command_uuid"), text(line, "state"), out),
        }
    }

    fn response(&mut self, response: &Value, out: &mut Output) {
        if response["request_id"] == INITIALIZE && !self.ready {
            if response["subtype"] == "error" {
                let failure = ReportedError::worded(text(response, "error")).failure(Stage::Handshake);
                return out.signal(Signal::Refused(failure));
            }
            self.ready = true;
            self.settings.observe_mode(text(&response["response"], "current_permission_mode"));
            commands::report(&response["response"], out);
            out.signal(Signal::Models(models(&response["response"])));
            return out.signal(Signal::Ready { takes_images: true });
        }
        match (self.settings.answered(response), &mut self.turn) {
            (Ok(()), _) => self.send_held(out),
            (Err(failure), Some(turn)) if turn.held.is_some() => {
                self.dropped.extend(turn.held.take());
                turn.finish = Some(failure.into());
            }
            // The CLI refused a change of mode in mid-turn, and must not go on in a mode that nobody chose.
            (Err(failure), Some(turn)) if !turn.sent.is_empty() => out.signal(Signal::Doomed(failure)),
            (Err(failure), _) => out.noise(&failure.message.en),
        }
    }

    fn lifecycle(&mut self, uuid: &str, state: &str, out: &mut Output) {
        self.names_messages = true;
        match state {
            "started" => self.take_up(uuid, out),
            "cancelled" | "discarded" | "refused" => self.drop_message(uuid, state),
            _ => {}
        }
    }

    fn drop_message(&mut self, uuid: &str, state: &str) {
        let Some(turn) = &mut self.turn else { return };
        // Once its turn runs, a message ends with that turn's result.
        let droppable = |sent: &mut Sent| sent.uuid == uuid && !(sent.taken && self.running == Running::Ours);
        let Some(sent) = turn.sent.extract_if(.., droppable).next() else { return };
        turn.finish = Some(if turn.interrupted {
            self.dropped.extend(sent.prompts);
            Finish::Cancelled
        } else {
            Failure::new(Stage::Turn, Cause::Agent, format!("it {state} the message")).into()
        });
        if self.running == Running::Starting && !turn.sent.iter().any(|sent| sent.taken) {
            self.running = Running::Nobody;
        }
    }

    /// Ends our turn if nothing of it is left. During the agent's own turn it must wait, or it would end that one.
    fn settle(&mut self, out: &mut Output) {
        if self.running == Running::Nobody
            && let Some(turn) = self.turn.take_if(|turn| turn.held.is_none() && turn.sent.is_empty())
        {
            out.emit(Event::Finish(turn.finish.unwrap_or(Finish::Cancelled)));
        }
    }
}

impl Turn {
    fn send(&mut self, mut message: Value, prompts: Vec<Prompt>, out: &mut Output) {
        let uuid = uuid::Uuid::new_v4().to_string();
        message["uuid"] = uuid.as_str().into();
        out.send(&message);
        self.sent.push(Sent { uuid, taken: false, prompts });
    }
}

impl Protocol for Resident {
    fn open(&mut self, out: &mut Output) {
        let mut request = json!({"subtype": INITIALIZE, "hooks": Requests::hooks()});
        if let Some(instructions) = self.instructions.take() {
            request["appendSystemPrompt"] = instructions.into();
            // Without this, a resumed session would keep its first persona. It is sent here and not as a flag, because
            // versions that keep no snapshot refuse the flag.
            request["systemPromptSnapshot"] = false.into();
        }
        if let Some(schema) = self.schema.take() {
            request["jsonSchema"] = schema;
        }
        control(INITIALIZE, &request, out);
        Settings::ask_usual(out);
    }

    fn arguments(&self) -> Result<Vec<String>, Failure> {
        let mut arguments = self.reader.resume_arguments();
        arguments.extend(self.ephemeral.then(|| "--no-session-persistence".to_owned()));
        Ok(arguments)
    }

    fn prompt(&mut self, prompt: &Prompt, tuning: &Tuning, out: &mut Output) {
        if self.running == Running::Nobody {
            self.reader.new_prompt();
        }
        self.turn = Some(Turn { held: Some(prompt.clone()), ..Turn::default() });
        self.settings.apply(tuning, out);
        self.send_held(out);
    }

    fn steer(&mut self, prompt: &Prompt, out: &mut Output) -> bool {
        match &mut self.turn {
            Some(turn) if self.names_messages && !turn.interrupted && !turn.sent.is_empty() => {
                turn.send(user_message([prompt]), vec![prompt.clone()], out);
                true
            }
            _ => false,
        }
    }

    fn retune(&mut self, tuning: &Tuning, out: &mut Output) {
        self.settings.apply_mode(tuning, out);
    }

    fn compact(&mut self, out: &mut Output) -> bool {
        let command = Prompt::plain("/compact");
        self.turn.insert(Turn::default()).send(user_message([&command]), Vec::new(), out);
        true
    }

    fn interrupt(&mut self, out: &mut Output) -> bool {
        if let Some(turn) = &mut self.turn {
            turn.interrupted = true;
            self.dropped.extend(turn.held.take());
        }
        self.background.interrupted(out);
        self.send_interrupt(out);
        self.requests.withdraw_all(out);
        self.settle(out);
        true
    }

    fn answer(&mut self, id: &str, answer: &Answer, out: &mut Output) {
        self.requests.answer(id, answer, out);
    }

    fn let_memorize(&mut self, id: &str, must_ask: bool, out: &mut Output) {
        Requests::let_memorize(id, must_ask, out);
    }

    fn read(&mut self, bytes: &[u8], out: &mut Output) {
        let line = String::from_utf8_lossy(bytes);
        match Seen::parse(&line, out) {
            Seen::Result(result) => self.result(result, out),
            Seen::Control(line) => self.control(&line, out),
            seen => {
                match &seen {
                    Seen::Delta(event) if !matches!(event.kind, "message_start" | "content_block_delta") => {}
                    Seen::Delta(_) | Seen::Assistant(_) => self.begin(out),
                    Seen::System(line) => self.system(line, out),
                    _ => {}
                }
                self.reader.read(seen, out);
            }
        }
        self.settle(out);
    }

    fn exited(&mut self, _exit: Exit, stderr: &str, out: &mut Output) {
        if self.reader.died_of_lost_session(stderr) {
            out.signal(Signal::SessionGone);
        }
    }
}
