//! What Codex and ACP have in common, on turns recorded by `tests/fixtures/record-resident.ts`.

use dsh_supervisor::common::events::{Answer, Event, Finish, NoticeKind, ToolKind, ToolStatus};
use dsh_supervisor::protocols::{Signal, Tuning, Wire};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Heard, Talk, prompt, seeded};

const RECORDINGS: [&str; 4] = [
    include_str!("../../fixtures/codex-resident.jsonl"),
    include_str!("../../fixtures/gemini-cli-resident.jsonl"),
    include_str!("../../fixtures/qwen-code-resident.jsonl"),
    include_str!("../../fixtures/opencode-resident.jsonl"),
];

impl Talk {
    /// The only line written since the last call.
    pub fn sent_one(&mut self, method: &str) -> Value {
        let mut sent = self.sent();
        assert_eq!(sent.iter().map(|line| &line["method"]).collect::<Vec<_>>(), [method]);
        sent.remove(0)
    }

    /// Responds to the only line written since the last call, and gives its parameters.
    pub fn respond(&mut self, method: &str, result: Value) -> Value {
        let mut request = self.sent_one(method);
        self.hear([json!({"id": request["id"], "result": result})]);
        request["params"].take()
    }

    pub fn refuse(&mut self, method: &str, code: i32, message: &str) {
        let request = self.sent_one(method);
        self.hear([json!({"id": request["id"], "error": {"code": code, "message": message}})]);
    }

    pub fn ask_with(&mut self, tuning: &Tuning) {
        self.protocol.prompt(&prompt("hello"), tuning, &mut self.out);
    }

    pub fn interrupt(&mut self) {
        assert!(self.protocol.interrupt(&mut self.out));
    }

    pub fn give(&mut self, id: &str, answer: &Answer) {
        self.protocol.answer(id, answer, &mut self.out);
    }
}

/// Plays a recording, allowing every request, with `stray` lines put in before the line of that number.
fn replay(recording: usize, stray: &[(usize, String)]) -> Heard {
    let wire = if recording == 0 { Wire::Codex(Default::default()) } else { Wire::Acp(Default::default()) };
    let mut talk = Talk::open(wire, None);
    for (number, line) in RECORDINGS[recording].lines().enumerate() {
        talk.hear(stray.iter().filter(|(at, _)| *at == number).map(|(_, line)| line));
        let before = talk.out.signals.len();
        talk.hear([line]);
        for signal in talk.out.signals.clone().split_off(before) {
            match signal {
                Signal::Ready { .. } => talk.ask("hello"),
                Signal::Event(Event::Request(request)) => talk.give(&request.id, &Answer::Allow),
                _ => {}
            }
        }
    }
    talk.out.signals.retain(|signal| !matches!(signal, Signal::Noise(_)));
    talk.heard()
}

#[test]
fn each_recording_gives_the_same_turn() {
    for recording in 0..RECORDINGS.len() {
        let heard = replay(recording, &[]);
        assert_eq!((heard.text.as_str(), heard.finishes.as_slice()), ("It printed 42.", &[Finish::Done][..]));
        assert!(heard.reasoning.contains("A command will tell."), "{heard:?}");
        let tools: Vec<_> = heard.tools.iter().map(|tool| (tool.kind, tool.status, tool.command.as_deref())).collect();
        let command = |status| (ToolKind::Execute, status, Some("touch made && echo 42"));
        assert_eq!(tools, [command(ToolStatus::Running), command(ToolStatus::Done)]);
        assert_eq!(heard.tools[1].output.text().map(str::trim), Some("42"));
    }
}

fn stray_line() -> impl Strategy<Value = String> {
    let unknown = |name: String| json!({"method": format!("future/{name}"), "params": {"delta": name}}).to_string();
    let request = |id: u8| json!({"id": id, "method": "future/request"}).to_string();
    let unasked = |id: u32| json!({"id": id, "result": {"stopReason": "end_turn"}}).to_string();
    prop_oneof![".*", "[a-z]*".prop_map(unknown), any::<u8>().prop_map(request), (100..200u32).prop_map(unasked)]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn stray_lines_change_nothing(recording in 0..4usize, stray in prop::collection::vec((0..40usize, stray_line()), 1..8)) {
        prop_assert_eq!(replay(recording, &stray), replay(recording, &[]));
    }

    /// However often and wherever the stream is cut, and however each attempt is split into deltas.
    #[test]
    fn a_retried_message_comes_once(text in "[ab🙂 ]{1,30}", cuts in prop::collection::vec((0..30usize, 1..6usize), 0..4)) {
        let mut talk = super::codex::in_turn();
        let letters: Vec<char> = text.chars().collect();
        let deltas = |letters: &[char], size| -> Vec<_> {
            letters.chunks(size).map(|chunk| super::codex::delta("main", "one", &String::from_iter(chunk))).collect()
        };
        for (length, size) in &cuts {
            talk.hear(deltas(&letters[..letters.len().min(*length)], *size));
            talk.hear([super::codex::retry(json!("other"))]);
        }
        talk.hear(deltas(&letters, 3));
        let heard = talk.heard();
        prop_assert_eq!(heard.text, text);
        let is_retry = |signal: &&Signal| matches!(signal, Signal::Event(Event::Notice(notice)) if notice.kind == NoticeKind::Retry);
        prop_assert_eq!(heard.others.iter().filter(is_retry).count(), cuts.len());
    }
}
