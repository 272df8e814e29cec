//! Races a caller against a model of Claude Code's message queue, with both pipes delayed at random.

use std::collections::VecDeque;

use dsh_supervisor::common::events::Event;
use dsh_supervisor::protocols::Signal;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::claude::{accept, delta, ready};
use super::{Talk, prompt};

/// What the model says in a turn that it began by itself. Every other word is a message's text, said back.
const REPORT: &str = "report";

#[derive(Default)]
struct Cli {
    input: VecDeque<Value>,
    output: VecDeque<Value>,
    queue: VecDeque<Value>,
    /// The uuids that the running turn has taken up.
    turn: Option<Vec<Value>>,
}

impl Cli {
    fn lifecycle(&mut self, uuid: &Value, state: &str) {
        self.output.push_back(json!({"type": "command_lifecycle", "command_uuid": uuid, "state": state}));
    }

    fn read(&mut self) {
        let Some(line) = self.input.pop_front() else { return };
        if line["type"] == "user" {
            self.lifecycle(&line["uuid"], "queued");
            return self.queue.push_back(line);
        }
        while let Some(message) = self.queue.pop_front() {
            self.lifecycle(&message["uuid"], "cancelled");
        }
        self.output.push_back(accept(&line));
        self.end("aborted_streaming", "cancelled");
    }

    fn begin(&mut self, uuids: &[&Value]) {
        if self.turn.is_none() {
            self.turn = Some(Vec::new());
            let init = json!({"type": "system", "subtype": "init", "capabilities": ["msg_lifecycle_v1"], "user_message_uuids": uuids});
            self.output.push_back(init);
        }
    }

    fn report(&mut self) {
        if self.turn.is_none() {
            self.begin(&[]);
            self.output.push_back(delta(&format!("{REPORT} ")));
        }
    }

    /// Starts a turn for the next message, or takes it into the running one.
    fn take(&mut self) {
        let Some(message) = self.queue.pop_front() else { return };
        self.lifecycle(&message["uuid"], "started");
        self.begin(&[&message["uuid"]]);
        self.turn.get_or_insert_default().push(message["uuid"].clone());
        for block in message["message"]["content"].as_array().into_iter().flatten() {
            self.output.push_back(delta(&format!("{} ", block["text"].as_str().unwrap_or_default())));
        }
    }

    fn end(&mut self, reason: &str, state: &str) {
        let Some(uuids) = self.turn.take() else { return };
        self.output.push_back(json!({"type": "result", "terminal_reason": reason, "user_message_uuids": uuids}));
        uuids.iter().for_each(|uuid| self.lifecycle(uuid, state));
    }
}

struct Race {
    talk: Talk,
    cli: Cli,
    messages: usize,
    /// The messages that the model has yet to say back, in order.
    owed: VecDeque<String>,
    prompted: bool,
    interrupted: bool,
    own_turn: bool,
}

impl Race {
    fn step(&mut self, choice: u8) {
        let message = self.messages.to_string();
        let Talk { protocol, out } = &mut self.talk;
        match choice {
            0 if !self.prompted => {
                (self.prompted, self.interrupted) = (true, false);
                self.talk.ask(&message);
                self.owe(message);
            }
            0 if protocol.steer(&prompt(&message), out) => self.owe(message),
            1 if self.prompted => self.interrupted = protocol.interrupt(out),
            2 => self.cli.report(),
            3 | 4 => self.cli.read(),
            5 | 6 => self.cli.take(),
            7 => self.cli.end("completed", "completed"),
            _ => self.talk.hear(self.cli.output.pop_front()),
        }
        self.cli.input.extend(self.talk.sent());
        std::mem::take(&mut self.talk.out.signals).into_iter().for_each(|signal| self.check(signal));
    }

    fn owe(&mut self, message: String) {
        self.messages += 1;
        self.owed.push_back(message);
    }

    fn check(&mut self, signal: Signal) {
        match signal {
            Signal::OwnTurn => self.own_turn = true,
            Signal::Event(Event::Text { text }) if self.own_turn => assert_eq!(text.trim(), REPORT),
            Signal::Event(Event::Text { text }) => {
                assert!(self.prompted);
                assert_eq!(Some(text.trim()), self.owed.pop_front().as_deref());
            }
            Signal::Event(Event::Finish(_)) if self.own_turn => self.own_turn = false,
            Signal::Event(Event::Finish(_)) => {
                assert!(std::mem::take(&mut self.prompted));
                assert!(self.interrupted || self.owed.is_empty(), "finished without {:?}", self.owed);
            }
            _ => {}
        }
    }
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn each_message_is_answered_once_in_order_and_apart_from_reports(choices in prop::collection::vec(0..15u8, 0..400)) {
        let mut race = Race {
            talk: ready(None),
            cli: Cli::default(),
            messages: 0,
            owed: VecDeque::new(),
            prompted: false,
            interrupted: false,
            own_turn: false,
        };
        let wind_down = [3, 5, 7, 8].into_iter().cycle().take(2000);
        choices.into_iter().chain(wind_down).for_each(|choice| race.step(choice));
        prop_assert!(!race.prompted && !race.own_turn, "a turn never ended");
    }
}
