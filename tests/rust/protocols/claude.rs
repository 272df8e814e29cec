//! What the real Claude Code cannot be made to do on demand. `tests/agents/claude.test.ts` has the rest.

use dsh_supervisor::common::events::{Answer, Diff, Event, Finish, Subject, ToolKind};
use dsh_supervisor::common::failure::{Cause, Exit};
use dsh_supervisor::protocols::{Resume, Signal, Tuning, Wire};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Talk, prompt};

pub fn ready(resume: Option<Resume>) -> Talk {
    let mut talk = Talk::open(Wire::Claude, resume);
    let initialize = talk.sent().remove(0);
    talk.hear([accept(&initialize)]);
    assert!(talk.heard().others.contains(&Signal::Ready { takes_images: true }));
    talk
}

fn asked() -> Talk {
    let mut talk = ready(None);
    talk.ask("hello");
    talk.sent();
    talk
}

pub fn accept(request: &Value) -> Value {
    json!({"type": "control_response", "response": {"subtype": "success", "request_id": request["request_id"]}})
}

fn start(id: &str) -> Value {
    json!({"type": "stream_event", "event": {"type": "message_start", "message": {"id": id}}})
}

pub fn delta(text: &str) -> Value {
    json!({"type": "stream_event", "event": {"type": "content_block_delta", "delta": {"text": text}}})
}

fn assistant(id: &str, text: &str) -> Value {
    json!({"type": "assistant", "message": {"id": id, "content": [{"type": "text", "text": text}]}})
}

fn result() -> Value {
    json!({"type": "result", "subtype": "success"})
}

fn permission(id: &str, tool: &str, input: Value) -> Value {
    let request = json!({"subtype": "can_use_tool", "tool_name": tool, "input": input});
    json!({"type": "control_request", "request_id": id, "request": request})
}

#[test]
fn a_stored_id_is_never_read_as_an_option() {
    let arguments = |id: &str| ready(Some(Resume { id: id.into(), ..Resume::default() })).protocol.arguments().unwrap();
    assert_eq!(arguments("abc"), ["--resume", "abc"]);
    assert_eq!(arguments("--help"), ["--resume=--help"]);
}

#[test]
fn a_process_that_dies_of_a_lost_session_says_so() {
    let mut talk = Talk::open(Wire::Claude, Some(Resume { id: "abc".into(), ..Resume::default() }));
    talk.exit(Exit::Code(1), "No conversation found with session ID: abc");
    assert_eq!(talk.heard().others, [Signal::SessionGone]);
}

#[test]
fn settings_are_sent_only_when_they_change_and_before_the_prompt() {
    let mut talk = ready(None);
    let tuning = Tuning { model: Some("small".into()), effort: Some("low".into()), ..Tuning::default() };
    talk.protocol.prompt(&prompt("one"), &tuning, &mut talk.out);
    let changes = talk.sent();
    assert!(changes.len() == 2 && changes.iter().all(|line| line["type"] == "control_request"));
    talk.hear(changes.iter().map(accept).chain([result()]));
    talk.protocol.prompt(&prompt("two"), &tuning, &mut talk.out);
    let texts: Vec<_> = talk.sent().iter().map(|line| line["message"]["content"][0]["text"].clone()).collect();
    assert_eq!(texts, ["one", "two"]);
}

#[test]
fn a_refused_setting_fails_the_turn_unsent_and_is_asked_for_again() {
    let mut talk = ready(None);
    let tuning = Tuning { model: Some("huge".into()), ..Tuning::default() };
    for _ in 0..2 {
        talk.protocol.prompt(&prompt("one"), &tuning, &mut talk.out);
        let response = json!({"subtype": "error", "request_id": talk.sent()[0]["request_id"], "error": "unknown"});
        talk.hear([json!({"type": "control_response", "response": response})]);
        assert_eq!(talk.heard().failure().message.en, "it refused the model \"huge\": unknown");
        assert!(talk.sent().is_empty());
    }
}

#[test]
fn an_interrupt_that_overtakes_the_turn_is_sent_again() {
    let mut talk = asked();
    assert!(talk.protocol.interrupt(&mut talk.out));
    talk.sent();
    talk.hear([json!({"type": "system", "subtype": "init"})]);
    assert_eq!(talk.sent()[0]["request"]["subtype"], "interrupt");
}

#[test]
fn a_retry_in_other_words_follows_whole() {
    let mut talk = asked();
    talk.hear([start("1"), delta("It is red"), start("2"), delta("It is "), delta("blue"), delta(".")]);
    assert_eq!(talk.heard().text, "It is red\n\nIt is blue.");
}

#[test]
fn two_messages_may_say_the_same() {
    let mut talk = asked();
    let end = json!({"type": "stream_event", "event": {"type": "message_delta"}});
    talk.hear([start("1"), delta("ok"), assistant("1", "ok"), end, assistant("2", "ok"), assistant("3", "ok")]);
    assert_eq!(talk.heard().text, "okokok");
}

#[test]
fn a_result_gives_the_answer_only_if_nothing_else_did() {
    for lines in [vec![], vec![assistant("1", "yes")]] {
        let mut talk = asked();
        talk.hear(lines.into_iter().chain([json!({"type": "result", "result": "yes"})]));
        assert_eq!(talk.heard().text, "yes");
    }
}

#[test]
fn a_refreshable_login_gets_one_retry_and_a_usage_limit_none() {
    let doomed = |source: &str, mut retry: Value| {
        let mut talk = asked();
        (retry["type"], retry["subtype"]) = ("system".into(), "api_retry".into());
        talk.hear([json!({"type": "system", "subtype": "init", "apiKeySource": source}), retry]);
        if let Some(Signal::Doomed(failure)) = talk.heard().others.pop() { Some(failure.cause) } else { None }
    };
    assert_eq!(doomed("ANTHROPIC_API_KEY", json!({"attempt": 1, "error_status": 401})), Some(Cause::Auth));
    assert_eq!(doomed("none", json!({"attempt": 1, "error_status": 401})), None);
    assert_eq!(doomed("none", json!({"attempt": 2, "error_status": 401})), Some(Cause::Auth));
    assert_eq!(doomed("none", json!({"error_status": 429})), None);
    assert_eq!(doomed("none", json!({"error_status": 429, "usage_limit": {}})), Some(Cause::RateLimit));
}

#[test]
fn results_that_are_not_plain_successes() {
    let finish = |mut result: Value| {
        let mut talk = asked();
        result["type"] = "result".into();
        talk.hear([result]);
        talk.heard()
    };
    assert_eq!(finish(json!({"stop_reason": "max_tokens"})).finishes, [Finish::MaxTokens]);
    assert_eq!(finish(json!({"subtype": "error_max_turns"})).failure().message.en, "error_max_turns");
    let unchecked = finish(json!({"is_error": true, "terminal_reason": "completed", "errors": ["not run"]}));
    assert_eq!((unchecked.finishes, unchecked.others.len()), (vec![Finish::Done], 1));
}

#[test]
fn a_subagent_counts_until_its_report_begins() {
    let mut talk = ready(None);
    let tasks = |tasks| json!({"type": "system", "subtype": "background_tasks_changed", "tasks": tasks});
    talk.hear([
        tasks(json!([
            {"task_id": "a", "task_type": "local_agent"},
            {"task_id": "b", "task_type": "local_bash"},
            {"task_id": "c", "task_type": "monitor_ws", "ambient": true},
        ])),
        tasks(json!([])),
        json!({"type": "system", "subtype": "init"}),
    ]);
    let count = |subagents, commands| Signal::Background { subagents, commands };
    assert_eq!(talk.heard().others, [count(1, 1), count(1, 0), Signal::OwnTurn, count(0, 0)]);
}

#[test]
fn every_request_is_answered_or_withdrawn_once() {
    let mut talk = asked();
    let edit = json!({"file_path": "/f", "edits": [{"old_string": "a", "new_string": "b"}]});
    talk.hear([
        permission("1", "MultiEdit", edit),
        json!({"type": "control_request", "request_id": "2", "request": {"subtype": "elicitation"}}),
        json!({"type": "control_cancel_request", "request_id": "1"}),
        json!({"type": "control_cancel_request", "request_id": "1"}),
    ]);
    talk.protocol.answer("1", &Answer::Allow, &mut talk.out);
    let sent = talk.sent();
    assert!(sent.len() == 1 && sent[0]["response"]["subtype"] == "error" && sent[0]["response"]["request_id"] == "2");
    let others = talk.heard().others;
    let [Signal::Event(Event::Request(request)), Signal::Event(Event::Withdrawn { .. })] = others.as_slice() else {
        panic!("{others:?}");
    };
    let Subject::Permission { tool } = &request.subject else { panic!("{request:?}") };
    assert_eq!(tool.kind, ToolKind::Edit);
    let [Diff { path, old_text, new_text, .. }] = &tool.diffs[..] else { panic!("{tool:?}") };
    assert_eq!((&**path, old_text.as_deref(), &**new_text), ("/f", Some("a"), "b"));
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn text_comes_once_across_cut_streams_and_noise(
        words in prop::collection::vec("[ab é🙂]{0,3}", 1..12),
        cuts in prop::collection::vec(0..12usize, 0..4),
        streamed: bool,
        noise in r#"[^{].*|\{"type":"[a-z]{1,3}"\}"#,
    ) {
        let mut talk = asked();
        for (attempt, cut) in cuts.iter().enumerate() {
            talk.hear([start(&attempt.to_string())]);
            talk.hear(words.iter().take(*cut).map(|word| delta(word)));
            talk.hear([&noise]);
        }
        let whole = words.concat();
        if streamed {
            talk.hear([start("last")]);
            talk.hear(whole.chars().map(|letter| delta(&letter.to_string())));
        }
        talk.hear([assistant("last", &whole), json!({"type": "result", "result": whole})]);
        let heard = talk.heard();
        prop_assert_eq!((heard.text, heard.finishes), (whole, vec![Finish::Done]));
    }
}
