//! Plays any bytes as a conversation with a protocol, and panics when its contract is broken.
//!
//! The bytes choose among the caller's moves and the agent's lines in `lines/`, which they may also damage. The seeded
//! property tests and the fuzz targets both run this.

use std::collections::VecDeque;

use dsh_supervisor::common::events::{Answer, Event, Image};
use dsh_supervisor::common::failure::Exit;
use dsh_supervisor::protocols::framing::Lines;
use dsh_supervisor::protocols::one_shot::{Format, Input, PromptVia};
use dsh_supervisor::protocols::{Output, Prompt, Protocol, Resume, Setup, Signal, Tuning, Wire, acp, codex, one_shot};
use serde_json::{Value, json};

const CLAUDE: &str = include_str!("lines/claude.txt");

// Each returns how many prompted turns finished.

pub fn claude(bytes: &[u8]) -> usize {
    play(Wire::Claude, CLAUDE, Tape(bytes))
}

pub fn codex(bytes: &[u8]) -> usize {
    play(Wire::Codex(codex::Options::default()), include_str!("lines/codex.txt"), Tape(bytes))
}

pub fn acp(bytes: &[u8]) -> usize {
    let mut tape = Tape(bytes);
    let options = acp::Options { forgets_unfinished: tape.one_in(2), ..Default::default() };
    play(Wire::Acp(options), include_str!("lines/acp.txt"), tape)
}

pub fn one_shot(bytes: &[u8]) -> usize {
    let mut tape = Tape(bytes);
    let options = one_shot::Options {
        input: tape.pick(&[Input::Transcript, Input::StreamJson]),
        output: tape.pick(&[Format::Text, Format::StreamJson, Format::CodexJsonl]),
        prompt_via: tape.pick(&[PromptVia::Argv, PromptVia::Stdin, PromptVia::StdinDash]),
    };
    let lines = if options.output == Format::CodexJsonl { include_str!("lines/codex-exec.txt") } else { CLAUDE };
    play(Wire::OneShot(options), lines, tape)
}

/// The lines are the same however the stream is cut into reads. Returns their number.
pub fn framing(bytes: &[u8]) -> usize {
    let split = |size: usize| {
        let (mut framer, mut lines) = (Lines::default(), Vec::new());
        for chunk in bytes.chunks(size) {
            framer.feed(chunk, |line| lines.push(line.to_vec())).expect("below the limit");
        }
        framer.finish(|line| lines.push(line.to_vec()));
        lines
    };
    let whole = split(usize::MAX);
    assert_eq!(whole, split(1 + usize::from(Tape(bytes).byte())));
    assert!(whole.iter().all(|line| !line.is_empty() && !line.contains(&b'\n')));
    let parse = |line: &[u8]| serde_json::from_slice::<Value>(line).ok();
    let mut framed = whole.iter().filter_map(|line| parse(line));
    let mut written = bytes.split(|byte| *byte == b'\n').filter_map(parse);
    assert!(written.all(|value| framed.any(|seen| seen == value)), "a line of JSON was lost or changed");
    whole.len()
}

struct Tape<'a>(&'a [u8]);

impl<'a> Tape<'a> {
    fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    fn below(&mut self, count: usize) -> usize {
        usize::from(self.byte()) % count
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn maybe(&mut self, choices: &[&str]) -> Option<String> {
        self.one_in(3).then(|| self.pick(choices).to_owned())
    }

    fn bytes(&mut self) -> &'a [u8] {
        let length = self.below(24).min(self.0.len());
        self.0.split_off(..length).unwrap_or_default()
    }

    fn text(&mut self) -> String {
        if self.one_in(6) {
            return String::from_utf8_lossy(self.bytes()).into_owned();
        }
        self.pick(&["Hello", "Hel", "lo", " wörld 🙂", "", "-x", "/compact", "[Retry 1/10]", "a\nb\n"]).to_owned()
    }

    fn prompt(&mut self) -> Prompt {
        let image = self.one_in(8).then(|| Image { media_type: "image/png".into(), data: "AAAA".into() });
        let text = self.text();
        Prompt {
            command_bytes: if self.one_in(8) { text.len() } else { 0 },
            text,
            images: image.into_iter().collect(),
            earlier_images: 0,
        }
    }

    fn tuning(&mut self) -> Tuning {
        if !self.one_in(3) {
            return Tuning::default();
        }
        Tuning {
            model: self.maybe(&["small", "large"]),
            effort: self.maybe(&["low", "high"]),
            mode: self.maybe(&["default", "plan"]),
            sandbox: self.maybe(&["read-only", "workspace-write"]),
            plan: self.one_in(4),
            schema: None,
        }
    }

    /// Replaces one value somewhere in `value`.
    fn damage(&mut self, value: &mut Value) {
        let mut children: Vec<_> = match value {
            Value::Object(fields) => fields.values_mut().collect(),
            Value::Array(items) => items.iter_mut().collect(),
            _ => Vec::new(),
        };
        if !children.is_empty() && !self.one_in(5) {
            let child = self.below(children.len());
            return self.damage(children.swap_remove(child));
        }
        let text = self.text().into();
        *value = self.pick(&[
            Value::Null,
            text,
            json!(-1),
            json!(u64::MAX),
            json!(1e308),
            json!(true),
            json!([]),
            json!({}),
        ]);
    }
}

/// The caller's side, as the agent actor keeps it.
struct Caller {
    protocol: Box<dyn Protocol>,
    resident: bool,
    ready: bool,
    stopped: bool,
    prompted: bool,
    own_turn: bool,
    finished: usize,
    /// The method and id of each request that the agent has not answered.
    calls: VecDeque<(String, Value)>,
    uuids: Vec<Value>,
    requests: Vec<String>,
}

fn play(wire: Wire, lines: &str, mut tape: Tape) -> usize {
    let lines: Vec<_> = lines.lines().filter_map(|line| line.split_once(' ')).collect();
    let resident = wire.is_resident();
    let setup = Setup {
        wire,
        cwd: "/work".into(),
        instructions: tape.maybe(&["Be brief."]),
        schema: None,
        ephemeral: tape.one_in(4),
    };
    let resume = tape.maybe(&["s", "-s"]).map(|id| Resume { id, carry: tape.pick(&[Value::Null, json!([1])]) });
    let mut caller = Caller {
        protocol: setup.protocol(resume, &tape.tuning()),
        resident,
        ready: false,
        stopped: false,
        prompted: false,
        own_turn: false,
        finished: 0,
        calls: VecDeque::new(),
        uuids: vec![json!("foreign")],
        requests: Vec::new(),
    };
    caller.call(|protocol, out| protocol.open(out));
    if !resident {
        caller.prompt(&mut tape);
    }
    if caller.protocol.arguments().is_err() {
        return 0;
    }
    while !tape.0.is_empty() && !caller.stopped {
        caller.step(&lines, &mut tape);
    }
    if !caller.stopped {
        let exit = [Exit::Code(0), Exit::Code(1), Exit::Signal(9)][caller.uuids.len() % 3];
        caller.call(|protocol, out| protocol.exited(exit, "", out));
    }
    caller.finished
}

impl Caller {
    fn step(&mut self, lines: &[(&str, &str)], tape: &mut Tape) {
        let idle = self.resident && self.ready && !self.prompted;
        match tape.below(24) {
            0..=2 if idle => self.prompt(tape),
            3 if idle && !self.own_turn => {
                self.prompted = true;
                self.prompted &= self.attempt(|protocol, out| protocol.compact(out));
            }
            3 if self.prompted => drop(self.attempt(|protocol, out| protocol.steer(&tape.prompt(), out))),
            4 if self.ready => drop(self.attempt(|protocol, out| protocol.interrupt(out))),
            5 if !self.requests.is_empty() => self.answer(tape),
            6 => self.read(tape.bytes()),
            7..=11 if !self.calls.is_empty() => {
                let (method, id) = self.calls.remove(tape.below(self.calls.len())).unwrap_or_default();
                let label = if tape.one_in(16) { "error" } else { &method };
                let known = lines.iter().any(|(name, _)| *name == label);
                self.say(lines, if known { label } else { "other" }, &id, tape);
            }
            _ => self.say(lines, "-", &json!(tape.below(3)), tape),
        }
    }

    fn prompt(&mut self, tape: &mut Tape) {
        self.prompted = true;
        self.call(|protocol, out| protocol.prompt(&tape.prompt(), &tape.tuning(), out));
    }

    fn answer(&mut self, tape: &mut Tape) {
        if tape.one_in(4) {
            self.call(|protocol, out| protocol.retune(&tape.tuning(), out));
        }
        let id = self.requests.pop().unwrap_or_default();
        let chosen = Answer::Chosen { answers: vec![vec![tape.text()]] };
        let answer = tape.pick(&[
            Answer::Allow,
            Answer::Deny { message: None },
            Answer::Feedback { text: "No.".into() },
            chosen,
        ]);
        self.call(|protocol, out| protocol.answer(&id, &answer, out));
    }

    /// The agent writes one of the lines that have this label.
    fn say(&mut self, lines: &[(&str, &str)], label: &str, id: &Value, tape: &mut Tape) {
        let choices: Vec<_> = lines.iter().filter(|(name, _)| *name == label).map(|(_, line)| *line).collect();
        let uuid = &self.uuids[self.uuids.len() - 1 - tape.below(self.uuids.len().min(3))];
        let mut line = tape
            .pick(&choices)
            .replace("$ID", &id.to_string())
            .replace("$UUID", &uuid.to_string())
            .replace("$N", &tape.below(3).to_string())
            .replace("$TEXT", &json!(tape.text()).to_string());
        if tape.one_in(8) {
            let mut value = serde_json::from_str(&line).expect("the lines are JSON");
            tape.damage(&mut value);
            line = value.to_string();
        }
        self.read(line.as_bytes());
    }

    fn read(&mut self, bytes: &[u8]) {
        self.call(|protocol, out| protocol.read(bytes, out));
    }

    fn attempt(&mut self, action: impl FnOnce(&mut dyn Protocol, &mut Output) -> bool) -> bool {
        let mut done = false;
        self.call(|protocol, out| {
            done = action(protocol, out);
            assert!(done || out.bytes.is_empty(), "a declined call wrote to the agent");
        });
        done
    }

    fn call(&mut self, action: impl FnOnce(&mut dyn Protocol, &mut Output)) {
        let mut out = Output::default();
        action(self.protocol.as_mut(), &mut out);
        if self.resident {
            out.bytes.split_inclusive(|byte| *byte == b'\n').for_each(|line| self.note_sent(line));
        }
        out.signals.into_iter().for_each(|signal| self.check(signal));
    }

    fn note_sent(&mut self, line: &[u8]) {
        assert!(line.ends_with(b"\n"));
        let sent: Value = serde_json::from_slice(line).expect("only JSON is written to the agent");
        for (method, id) in [(&sent["method"], &sent["id"]), (&sent["request"]["subtype"], &sent["request_id"])] {
            if let Some(method) = method.as_str().filter(|_| !id.is_null()) {
                self.calls.push_back((method.to_owned(), id.clone()));
            }
        }
        self.uuids.extend(sent.get("uuid").cloned());
    }

    fn check(&mut self, signal: Signal) {
        let raise = |flag: &mut bool| !std::mem::replace(flag, true);
        match signal {
            _ if self.stopped => {}
            Signal::Ready { .. } => assert!(raise(&mut self.ready), "ready twice"),
            Signal::Refused(_) | Signal::SessionGone | Signal::SessionInUse => self.stopped = true,
            Signal::OwnTurn => assert!(raise(&mut self.own_turn), "an own turn within an own turn"),
            Signal::Forgot => assert!(self.prompted, "forgot a prompt with none open"),
            Signal::Event(Event::Finish(_)) if self.own_turn => self.own_turn = false,
            Signal::Event(Event::Finish(_)) => {
                assert!(std::mem::take(&mut self.prompted), "a finish with no turn open");
                self.finished += 1;
            }
            Signal::Event(Event::Text { .. } | Event::Reasoning { .. }) => {
                assert!(self.prompted || self.own_turn, "words with no turn open");
            }
            Signal::Event(Event::Request(request)) => self.requests.push(request.id),
            Signal::Event(Event::Withdrawn { id }) => {
                assert!(self.requests.contains(&id), "withdrew a request that was not open");
                self.requests.retain(|open| *open != id);
            }
            _ => {}
        }
    }
}
