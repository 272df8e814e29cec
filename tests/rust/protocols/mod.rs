//! The protocols, with no process involved.

mod acp;
mod claude;
mod claude_scheduling;
mod codex;
mod exercise;
mod framing;
mod one_shot;
mod rpc;

use dsh_supervisor::common::events::{Event, Finish, Tool, Usage};
use dsh_supervisor::common::failure::{Exit, Failure};
use dsh_supervisor::protocols::{Output, Prompt, Protocol, Resume, Setup, Signal, Tuning, Wire};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::Value;

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn prompt(text: &str) -> Prompt {
    Prompt::plain(text)
}

/// A protocol, and all that it has put out.
struct Talk {
    protocol: Box<dyn Protocol>,
    out: Output,
}

impl Talk {
    fn open(wire: Wire, resume: Option<Resume>) -> Self {
        let setup = Setup { wire, cwd: "/work".into(), instructions: None, schema: None, ephemeral: false };
        let mut talk = Self { protocol: setup.protocol(resume, &Tuning::default()), out: Output::default() };
        talk.protocol.open(&mut talk.out);
        talk
    }

    fn ask(&mut self, text: &str) {
        self.protocol.prompt(&prompt(text), &Tuning::default(), &mut self.out);
    }

    fn hear(&mut self, lines: impl IntoIterator<Item = impl ToString>) {
        lines.into_iter().for_each(|line| self.protocol.read(line.to_string().as_bytes(), &mut self.out));
    }

    fn exit(&mut self, exit: Exit, stderr: &str) {
        self.protocol.exited(exit, stderr, &mut self.out);
    }

    /// The lines written since the last call.
    fn sent(&mut self) -> Vec<Value> {
        let bytes = std::mem::take(&mut self.out.bytes);
        serde_json::Deserializer::from_slice(&bytes).into_iter().map(|line| line.expect("JSON")).collect()
    }

    /// The signals since the last call.
    fn heard(&mut self) -> Heard {
        let mut heard = Heard::default();
        for signal in std::mem::take(&mut self.out.signals) {
            match signal {
                Signal::Event(Event::Text { text }) => heard.text += &text,
                Signal::Event(Event::Reasoning { text }) => heard.reasoning += &text,
                Signal::Event(Event::Tool(tool)) => heard.tools.push(*tool),
                Signal::Event(Event::Usage(usage)) => heard.usage += usage,
                Signal::Event(Event::Finish(finish)) => heard.finishes.push(finish),
                Signal::Session(session) => heard.session = Some(session),
                other => heard.others.push(other),
            }
        }
        heard
    }
}

#[derive(Debug, Default, PartialEq)]
struct Heard {
    text: String,
    reasoning: String,
    tools: Vec<Tool>,
    usage: Usage,
    finishes: Vec<Finish>,
    session: Option<Resume>,
    others: Vec<Signal>,
}

impl Heard {
    fn failure(&self) -> &Failure {
        match self.finishes.as_slice() {
            [Finish::Failed { failure }] => failure,
            finishes => panic!("expected one failure, got {finishes:?}"),
        }
    }
}

/// Also checks that the random conversations get far enough to prove something.
fn keeps_its_contract(play: fn(&[u8]) -> usize) {
    let finished = std::cell::Cell::new(0);
    let outcome = TestRunner::new(seeded()).run(&prop::collection::vec(any::<u8>(), 0..1200), |bytes| {
        finished.set(finished.get() + play(&bytes));
        Ok(())
    });
    assert_eq!(outcome, Ok(()));
    assert!(finished.get() > 40, "only {} turns finished", finished.get());
}

#[test]
fn claude_keeps_its_contract() {
    keeps_its_contract(exercise::claude);
}

#[test]
fn codex_keeps_its_contract() {
    keeps_its_contract(exercise::codex);
}

#[test]
fn acp_keeps_its_contract() {
    keeps_its_contract(exercise::acp);
}

#[test]
fn one_shot_keeps_its_contract() {
    keeps_its_contract(exercise::one_shot);
}
