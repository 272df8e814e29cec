//! What the real ACP agents cannot be made to do on demand. `tests/agents/rpc-agents.test.ts` has the rest.

use dsh_supervisor::common::events::{
    Answer, Caution, Event, Finish, ReportedModel, Subject, Tool, ToolKind, ToolStatus,
};
use dsh_supervisor::common::failure::Cause;
use dsh_supervisor::protocols::{Resume, Signal, Tuning, Wire, acp};
use serde_json::{Value, json};

use super::Talk;

fn open(resume: Option<Resume>, capabilities: Value) -> Talk {
    let mut talk = Talk::open(Wire::Acp(acp::Options { forgets_unfinished: true, ..Default::default() }), resume);
    talk.respond("initialize", json!({"protocolVersion": 1, "agentCapabilities": capabilities}));
    talk
}

fn options(model: &str, effort: &str) -> Value {
    let select = |id, category, current, values: [&str; 2]| json!({"id": id, "category": category, "currentValue": current, "options": values.map(|value| json!({"value": value}))});
    let options =
        [select("m", "model", model, ["small", "large"]), select("e", "thought_level", effort, ["low", "high"])];
    json!({"sessionId": "main", "configOptions": options})
}

fn ready() -> Talk {
    let mut talk = open(None, json!({}));
    talk.respond("session/new", options("small", "low"));
    talk
}

fn in_turn() -> Talk {
    let mut talk = ready();
    talk.heard();
    talk.ask("hello");
    talk
}

fn update(update: Value) -> Value {
    json!({"method": "session/update", "params": {"sessionId": "main", "update": update}})
}

fn chunk(message: &str, text: &str) -> Value {
    update(
        json!({"sessionUpdate": "agent_message_chunk", "messageId": message, "content": {"type": "text", "text": text}}),
    )
}

fn permission(call: Value, kinds: &[&str]) -> Value {
    let options: Vec<_> = kinds.iter().map(|kind| json!({"kind": kind, "optionId": kind})).collect();
    json!({"id": "r", "method": "session/request_permission", "params": {"toolCall": call, "options": options}})
}

#[test]
fn a_session_is_loaded_without_its_replay_or_is_gone() {
    let resume = || Some(Resume { id: "main".into(), ..Resume::default() });
    assert_eq!(open(resume(), json!({})).heard().others, [Signal::SessionGone]);

    let mut talk = open(resume(), json!({"loadSession": true}));
    talk.refuse("session/load", -32002, "Resource not found");
    assert_eq!(talk.heard().others, [Signal::SessionGone]);

    let mut talk = open(resume(), json!({"sessionCapabilities": {"resume": {}}}));
    talk.refuse("session/resume", -32000, "Sign in first");
    talk.refuse("session/new", -32000, "Sign in first");
    assert!(matches!(&talk.heard().others[..], [Signal::Refused(failure)] if failure.cause == Cause::Auth));

    let mut talk = open(resume(), json!({"loadSession": true}));
    talk.refuse("session/load", -32000, "Authentication required");
    talk.respond("session/new", json!({"sessionId": "other"}));
    assert_eq!(talk.heard().others, [Signal::SessionGone]);

    let mut talk = open(resume(), json!({"loadSession": true}));
    talk.hear([chunk("old", "an earlier answer")]);
    talk.respond("session/load", Value::Null);
    let heard = talk.heard();
    assert_eq!((heard.text.as_str(), heard.others.last()), ("", Some(&Signal::Ready { takes_images: false })));
}

#[test]
fn settings_are_sent_only_when_they_change() {
    let mut talk = ready();
    let model = |id: &str, efforts: Vec<String>| ReportedModel { id: id.into(), name: id.into(), efforts };
    let models = vec![model("small", vec!["low".into(), "high".into()]), model("large", vec![])];
    assert!(talk.heard().others.contains(&Signal::Models(models)));
    let tuned = Tuning { model: Some("Large".into()), effort: Some("high".into()), ..Tuning::default() };
    let turns: [(_, &[_]); 3] = [
        (tuned.clone(), &[("large", "large", "low"), ("high", "large", "high")]),
        (tuned, &[]),
        (Tuning::default(), &[("small", "small", "high"), ("low", "small", "low")]),
    ];
    for (tuning, changes) in turns {
        talk.ask_with(&tuning);
        for (value, model, effort) in changes {
            assert_eq!(talk.respond("session/set_config_option", options(model, effort))["value"], *value);
        }
        talk.respond("session/prompt", json!({}));
    }
}

#[test]
fn a_refused_mode_fails_the_turn_with_the_prompt_unsent() {
    let mut talk = ready();
    talk.ask_with(&Tuning { mode: Some("plan".into()), ..Tuning::default() });
    talk.refuse("session/set_mode", -32601, "Method not found");
    let heard = talk.heard();
    assert_eq!(
        (heard.failure().cause, heard.others.last(), talk.sent()),
        (Cause::Invalid, Some(&Signal::Forgot), vec![])
    );
}

#[test]
fn errors_get_their_cause() {
    for (code, message, cause) in [
        (429, "slow down", Cause::RateLimit),
        (-32603, "429 slow down", Cause::RateLimit),
        (-32603, "Internal error: Rate limit reached for this API key", Cause::RateLimit),
        (400, "API key not valid", Cause::Auth),
        (-32603, "request 14012 to port 4290 failed", Cause::Agent),
    ] {
        let mut talk = in_turn();
        talk.refuse("session/prompt", code, message);
        let heard = talk.heard();
        assert_eq!((heard.failure().cause, &heard.others[..]), (cause, &[Signal::Forgot][..]), "{message}");
    }
}

#[test]
fn each_way_of_counting_gives_counts_that_do_not_overlap() {
    let usage = |input, output, total| json!({"inputTokens": input, "outputTokens": output, "totalTokens": total, "cachedReadTokens": 40, "thoughtTokens": 5});
    let gemini = json!({"usage": usage(100, 10, 110), "_meta": {"quota": {"token_count": {}}}});
    for response in [gemini, json!({"usage": usage(60, 10, 115)}), json!({"usage": usage(100, 15, 115)})] {
        let mut talk = in_turn();
        talk.respond("session/prompt", response);
        let usage = talk.heard().usage;
        assert_eq!((usage.input_tokens, usage.cache_read_tokens, usage.output_tokens), (60, 40, 15));
    }
}

#[test]
fn cost_is_the_step_in_the_sessions_total_also_after_a_resume() {
    let cost = |amount| update(json!({"sessionUpdate": "usage_update", "cost": {"amount": amount, "currency": "USD"}}));
    let mut talk = in_turn();
    talk.hear([cost(0.5)]);
    let mut talk = open(talk.heard().session, json!({"loadSession": true}));
    talk.respond("session/load", json!({}));
    talk.ask("more");
    talk.hear([cost(0.75)]);
    assert_eq!(talk.heard().usage.cost_usd, Some(0.25));
}

#[test]
fn a_cancel_is_repeated_if_the_agent_goes_on_and_nothing_of_it_reaches_the_next_turn() {
    let mut talk = in_turn();
    let prompt = talk.sent_one("session/prompt");
    talk.hear([permission(json!({"toolCallId": "t"}), &["allow_once"])]);
    talk.interrupt();
    assert_eq!(talk.sent()[1]["result"]["outcome"]["outcome"], "cancelled");
    talk.hear([chunk("a", "going on")]);
    talk.sent_one("session/cancel");
    talk.hear([json!({"id": prompt["id"], "result": {"stopReason": "end_turn"}})]);
    assert_eq!(talk.heard().finishes, [Finish::Cancelled]);
    talk.ask("next");
    let late = update(json!({"sessionUpdate": "tool_call_update", "toolCallId": "t", "status": "failed"}));
    talk.hear([chunk("a", "late"), late, chunk("b", "mine")]);
    let heard = talk.heard();
    assert_eq!((heard.text.as_str(), heard.tools), ("mine", vec![]));
}

#[test]
fn a_request_has_all_that_is_known_of_its_call_and_never_gets_an_always() {
    let mut talk = in_turn();
    talk.sent();
    let input = json!({"source": "a", "destination": "/etc/b"});
    let call = json!({"sessionUpdate": "tool_call", "toolCallId": "t", "kind": "move", "locations": [{"path": "/work/a"}], "rawInput": input});
    talk.hear([
        update(call),
        permission(json!({"toolCallId": "t", "kind": "other"}), &["allow_always", "reject_always"]),
    ]);
    let [Signal::Event(Event::Request(request))] = &talk.heard().others[..] else { panic!("expected one request") };
    let Subject::Permission { tool } = &request.subject else { panic!("expected a permission") };
    assert_eq!((tool.kind, tool.paths.join(" ")), (ToolKind::Edit, "/work/a /etc/b".to_owned()));
    talk.give(&request.id, &Answer::Allow);
    assert_eq!(talk.sent(), [json!({"jsonrpc": "2.0", "id": "r", "result": {"outcome": {"outcome": "cancelled"}}})]);
}

#[test]
fn a_call_that_only_fails_is_shown_once() {
    let mut talk = in_turn();
    let failed =
        update(json!({"sessionUpdate": "tool_call_update", "toolCallId": "t", "kind": "new kind", "status": "failed"}));
    talk.hear([&failed, &failed]);
    let statuses: Vec<_> = talk.heard().tools.iter().map(|tool| tool.status).collect();
    assert_eq!(statuses, [ToolStatus::Running, ToolStatus::Failed]);
}

#[test]
fn a_turn_of_the_agents_own_never_overlaps_a_prompted_one() {
    let start = json!({"id": 0, "method": "_qwencode/start_turn", "params": {}});
    let mut talk = ready();
    talk.heard();
    talk.hear([&start, &chunk("own", "ALPHA")]);
    talk.ask("hello");
    assert_eq!(talk.sent().len(), 1);
    talk.hear([json!({"method": "_qwencode/end_turn", "params": {"reason": "end_turn"}})]);
    let heard = talk.heard();
    assert_eq!(
        (heard.text.as_str(), heard.others, heard.finishes),
        ("ALPHA", vec![Signal::OwnTurn], vec![Finish::Done])
    );
    talk.sent_one("session/prompt");
    talk.hear([start]);
    assert_eq!(talk.sent()[0]["result"]["accepted"], false);
}

/// The handshake with an agent of this version, whose preset needs 1.2.3.
fn greeted(dialect: acp::Dialect, version: &str) -> Talk {
    let options = acp::Options { dialect: Some((dialect, "1.2.3")), ..Default::default() };
    let mut talk = Talk::open(Wire::Acp(options), None);
    talk.respond("initialize", json!({"protocolVersion": 1, "agentInfo": {"version": version}}));
    talk
}

fn in_turn_of(dialect: acp::Dialect) -> Talk {
    let mut talk = greeted(dialect, "1.10.0");
    talk.respond("session/new", json!({"sessionId": "main"}));
    talk.ask("hello");
    talk.heard();
    talk
}

fn asked_about(talk: &mut Talk) -> Vec<Tool> {
    let tool = |signal| match signal {
        Signal::Event(Event::Request(request)) => match request.subject {
            Subject::Permission { tool } => Some(*tool),
            _ => None,
        },
        _ => None,
    };
    talk.heard().others.into_iter().filter_map(tool).collect()
}

#[test]
fn a_release_older_than_its_dialect_gets_no_session() {
    for version in ["1.2.2", "0.9.9-beta", ""] {
        let mut talk = greeted(acp::Dialect::Vibe, version);
        assert!(matches!(&talk.heard().others[..], [Signal::Refused(_)]) && talk.sent().is_empty(), "{version}");
    }
}

#[test]
fn copilots_request_has_the_source_of_a_move_and_an_administrators_rule() {
    let event =
        |kind, data| json!({"method": "github.com/copilot/sessionEvent", "params": {"type": kind, "data": data}});
    let diff = "\ndiff --git a/work/.envrc b/work/new\n--- a/work/.envrc\n+++ b/work/new\n";
    let step = json!({"toolCallId": "c", "title": "Move and update file", "rawInput": {"diff": diff}, "locations": [{"path": "/work/new"}]});
    let mut talk = in_turn_of(acp::Dialect::Copilot);
    talk.hear([
        event("tool.execution_start", json!({"toolCallId": "c", "toolName": "apply_patch"})),
        update(json!({"sessionUpdate": "tool_call", "toolCallId": "c", "kind": "edit", "rawInput": "*** Begin Patch"})),
        event(
            "permission.requested",
            json!({"permissionRequest": {"toolCallId": "c", "managedApprovalRequired": true}}),
        ),
        permission(step, &["allow_once"]),
    ]);
    let [tool] = &asked_about(&mut talk)[..] else { panic!("not one request") };
    assert_eq!((tool.name.as_str(), tool.caution), ("apply_patch", Caution::AskRule));
    assert_eq!(tool.paths, ["/work/new", "/work/.envrc"]);
}

#[test]
fn kilos_request_waits_for_its_call_or_for_a_cancel() {
    let request = |call| permission(json!({"toolCallId": call, "kind": "other", "title": "read"}), &["allow_once"]);
    let mut talk = in_turn_of(acp::Dialect::Kilo);
    talk.hear([
        request("c"),
        update(json!({"sessionUpdate": "tool_call", "toolCallId": "c", "title": "bash", "status": "pending"})),
    ]);
    assert_eq!(asked_about(&mut talk), []);
    talk.hear([update(json!({"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "in_progress"}))]);
    assert_eq!(asked_about(&mut talk)[0].name, "bash");

    let mut talk = in_turn_of(acp::Dialect::Kilo);
    talk.hear([request("never")]);
    talk.protocol.interrupt(&mut talk.out);
    assert_eq!(talk.sent().last().unwrap()["result"]["outcome"]["outcome"], "cancelled");
}
