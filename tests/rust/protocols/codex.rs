//! What the real Codex cannot be made to do on demand. `tests/agents/rpc-agents.test.ts` has the rest.

use dsh_supervisor::common::events::{Answer, Diff, Event, Finish, Subject};
use dsh_supervisor::common::failure::Cause;
use dsh_supervisor::protocols::{Resume, Signal, Tuning, Wire};
use serde_json::{Value, json};

use super::{Talk, prompt};

fn open(resume: Option<Resume>, thread: Value) -> Talk {
    let mut talk = Talk::open(Wire::Codex(Default::default()), resume);
    talk.respond("initialize", json!({}));
    let config = json!({"model": "usual", "sandbox_workspace_write": {"writable_roots": ["/cache"]}});
    talk.hear([json!({"id": 2, "result": {"config": config}}), thread]);
    talk.sent();
    talk
}

fn ready() -> Talk {
    let mut talk = open(None, json!({"id": 3, "result": {"thread": {"id": "main"}}}));
    talk.heard();
    talk
}

fn begin(talk: &mut Talk, turn: &str) -> Value {
    let params = talk.respond("turn/start", json!({"turn": {"id": turn}}));
    talk.hear([started(turn)]);
    params
}

pub fn in_turn() -> Talk {
    let mut talk = ready();
    talk.ask("hello");
    begin(&mut talk, "one");
    talk
}

fn report(method: &str, turn: &str, mut params: Value) -> Value {
    (params["threadId"], params["turnId"]) = ("main".into(), turn.into());
    json!({"method": method, "params": params})
}

fn started(turn: &str) -> Value {
    report("turn/started", turn, json!({"turn": {"id": turn}}))
}

fn completed(turn: &str) -> Value {
    report("turn/completed", turn, json!({"turn": {"id": turn, "status": "completed"}}))
}

pub fn delta(thread: &str, turn: &str, text: &str) -> Value {
    json!({"method": "item/agentMessage/delta", "params": {"threadId": thread, "turnId": turn, "itemId": "m", "delta": text}})
}

pub fn retry(info: Value) -> Value {
    report("error", "one", json!({"willRetry": true, "error": {"message": "Reconnecting", "codexErrorInfo": info}}))
}

#[test]
fn a_thread_that_cannot_be_resumed_is_gone() {
    let resume = Resume { id: "main".into(), ..Resume::default() };
    let mut talk = open(Some(resume), json!({"id": 3, "error": {"code": -32600, "message": "no rollout found"}}));
    assert_eq!(talk.heard().others, [Signal::SessionGone]);
}

#[test]
fn an_early_interrupt_waits_for_the_turn_to_start_and_then_ends_its_commands() {
    let mut talk = ready();
    talk.ask("hello");
    talk.interrupt();
    let start = talk.sent().remove(0);
    talk.hear([json!({"id": start["id"], "result": {"turn": {"id": "one"}}})]);
    assert!(talk.sent().is_empty());
    talk.hear([started("one")]);
    assert_eq!(talk.respond("turn/interrupt", json!({}))["turnId"], "one");
    talk.hear([completed("one")]);
    talk.sent_one("thread/backgroundTerminals/clean");
    assert_eq!(talk.heard().finishes, [Finish::Cancelled]);
}

#[test]
fn a_message_that_misses_the_turn_starts_another_under_the_same_finish() {
    let mut talk = in_turn();
    assert!(talk.protocol.steer(&prompt("also this"), &mut talk.out));
    talk.hear([delta("main", "one", "First."), completed("one")]);
    talk.refuse("turn/steer", -32600, "no active turn");
    assert_eq!(begin(&mut talk, "two")["input"], json!([{"type": "text", "text": "also this"}]));
    talk.hear([delta("main", "two", "Second."), completed("two")]);
    let heard = talk.heard();
    assert_eq!((heard.text.as_str(), heard.finishes), ("First.\n\nSecond.", vec![Finish::Done]));
}

#[test]
fn a_command_that_outlasts_its_turn_is_background_work_and_stays_out_of_the_next() {
    let mut talk = in_turn();
    let item = json!({"item": {"type": "commandExecution", "id": "c", "command": "/bin/bash -lc 'make it'"}});
    talk.hear([report("item/started", "one", item.clone()), completed("one")]);
    assert_eq!(talk.heard().others, [Signal::Background { subagents: 0, commands: 1 }]);
    talk.ask("next");
    begin(&mut talk, "two");
    talk.hear([report("item/completed", "one", item), delta("main", "one", "late"), completed("one")]);
    talk.hear([delta("child", "two", "foreign"), delta("main", "two", "mine")]);
    let heard = talk.heard();
    assert_eq!((heard.text.as_str(), heard.tools, heard.finishes), ("mine", vec![], vec![]));
    assert_eq!(heard.others, [Signal::Background { subagents: 0, commands: 0 }]);
}

#[test]
fn a_prompt_waits_behind_a_turn_that_codex_began() {
    let mut talk = ready();
    talk.hear([started("own")]);
    talk.ask("hello");
    assert!(talk.sent().is_empty());
    talk.hear([delta("main", "own", "ALPHA"), completed("own")]);
    let heard = talk.heard();
    assert_eq!(
        (heard.text.as_str(), heard.others, heard.finishes),
        ("ALPHA", vec![Signal::OwnTurn], vec![Finish::Done])
    );
    talk.sent_one("turn/start");
}

#[test]
fn a_retry_after_a_401_has_that_cause() {
    let mut talk = in_turn();
    talk.hear([retry(json!({"responseStreamDisconnected": {"httpStatusCode": 401}}))]);
    assert!(matches!(&talk.heard().others[..], [.., Signal::Retrying(failure)] if failure.cause == Cause::Auth));
}

#[test]
fn a_retry_that_says_something_else_is_shown_whole() {
    let mut talk = in_turn();
    let say = |text| delta("main", "one", text);
    talk.hear([say("It is red"), retry(json!("other")), say("It is "), say("blue.")]);
    assert_eq!(talk.heard().text, "It is red\n\nIt is blue.");
}

#[test]
fn a_new_sandbox_keeps_the_users_writable_roots_and_is_sent_once() {
    let mut talk = ready();
    let tuning = Tuning { sandbox: Some("workspace-write".into()), ..Tuning::default() };
    let mut policy = |tuning: &Tuning, turn| {
        talk.ask_with(tuning);
        let params = begin(&mut talk, turn);
        talk.hear([completed(turn)]);
        params["sandboxPolicy"].clone()
    };
    assert_eq!(policy(&tuning, "one")["writableRoots"], json!(["/cache"]));
    assert_eq!(policy(&tuning, "two"), Value::Null);
    assert_eq!(policy(&Tuning::default(), "three")["type"], "readOnly");
}

#[test]
fn a_file_request_has_every_path_and_hunk_of_its_item() {
    let mut talk = in_turn();
    let diff = "@@ -1,2 +1,2 @@\n same\n-old\n+new\n@@ -9 +9,0 @@\n-gone\n";
    let change = json!({"path": "/work/a", "kind": {"type": "update", "move_path": "/etc/b"}, "diff": diff});
    let mut request = report("item/fileChange/requestApproval", "one", json!({"itemId": "f"}));
    request["id"] = 0.into();
    talk.hear([
        report("item/started", "one", json!({"item": {"type": "fileChange", "id": "f", "changes": [change]}})),
        request,
    ]);
    let [Signal::Event(Event::Request(request))] = &talk.heard().others[..] else { panic!("expected one request") };
    let Subject::Permission { tool } = &request.subject else { panic!("expected a permission") };
    let moved = Diff { path: "/etc/b".into(), moved_from: Some("/work/a".into()), ..Diff::default() };
    let hunk = |old: &str, new: &str| Diff { old_text: Some(old.into()), new_text: new.into(), ..moved.clone() };
    assert_eq!(tool.paths, ["/work/a", "/etc/b"]);
    assert_eq!(tool.diffs[1..], [hunk("same\nold\n", "same\nnew\n"), hunk("gone\n", "")]);
    talk.give(&request.id, &Answer::Allow);
    assert_eq!(talk.sent()[0]["result"], json!({"decision": "accept"}));
}

#[test]
fn a_rejected_plan_ends_the_turn() {
    let mut talk = in_turn();
    talk.hear([
        report("item/completed", "one", json!({"item": {"type": "plan", "id": "p", "text": "Step"}})),
        completed("one"),
    ]);
    assert_eq!(talk.heard().finishes, []);
    talk.give("plan", &Answer::Deny { message: None });
    assert_eq!((talk.heard().finishes, talk.sent()), (vec![Finish::Done], vec![]));
}
