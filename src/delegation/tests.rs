use proptest::prelude::*;
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::*;
use crate::common::access::{Access, ToolFilter};
use crate::common::failure::Cause;

#[test]
fn only_an_unavailable_agent_that_has_done_nothing_is_replaced() {
    let reason = |cause, code: &str, had_effects| {
        RequestFailure { cause, code: code.into(), message: None, had_effects }.reason_to_hand_over()
    };
    for cause in [Cause::Missing, Cause::Auth, Cause::RateLimit, Cause::Unavailable, Cause::Paused] {
        assert!(reason(Some(cause), "", false).is_some() && reason(Some(cause), "", true).is_none());
    }
    assert_eq!(reason(None, "RATE_LIMIT", false), Some("is rate-limited".into()));
    assert_eq!(reason(None, "SERVER", false), Some("is unavailable".into()));
    assert_eq!(reason(None, "INVALID_REQUEST", false), None);
    let broke = RequestFailure {
        cause: None,
        code: "HTTP_402".into(),
        message: Some("Insufficient Balance".into()),
        had_effects: false,
    };
    assert!(broke.reason_to_hand_over().is_some());
    assert_eq!(reason(Some(Cause::Crashed), "AUTH", false), None);
}

#[test]
fn a_bad_call_is_told_what_would_work() {
    let refusal = |tool, arguments| Tool::named(tool).and_then(|tool| tool.parse(arguments)).unwrap_err().to_string();
    assert_eq!(
        refusal("subagent_role", json!({ "prompt": "x", "isolation": "branch" })),
        "isolation must be one of auto, worktree, none."
    );
    assert!(refusal("merge", Value::Null).ends_with("wait_subagents, list_subagents, merge_subagent, close_subagent."));
    assert_eq!(
        refusal("send_message", json!({ "agent_id": "a", "message": "b" })),
        "There is no argument agent_id. This tool takes subagent_id, message and run_in_background."
    );
    assert_eq!(refusal("subagent_role", json!({ "prompt": " " })), "prompt must be a text that is not empty.");
    assert_eq!(refusal("wait_subagents", json!({ "timeout_ms": -1 })), "timeout_ms must be a whole number, 0 or more.");
    assert!(refusal("list_subagents", json!([])).ends_with("This tool takes no arguments."));
}

#[test]
fn schemas_hold_nothing_that_a_model_api_refuses() {
    for tool in Tool::iter() {
        let text = json!(tool.spec()).to_string();
        assert!(["$ref", "$schema", "\"null\"", "\"format\""].iter().all(|part| !text.contains(part)), "{text}");
    }
}

#[test]
fn terms_that_earlier_versions_stored_still_open() {
    let choice = json!({
        "provider": "codex", "model": "default", "layer": "role", "external": true, "capped": false,
        "effort": null, "effortLayer": null,
    });
    let stored = json!({
        "role": "reviewer", "persona": "You review.", "choices": [choice], "toolFilter": { "deny": ["write"] },
        "timeoutMs": 900, "maxTokens": null,
    });
    assert_eq!(json!(serde_json::from_value::<Terms>(stored.clone()).unwrap()), stored);
    assert!(serde_json::from_value::<Terms>(json!({ "choices": [choice] })).is_ok());
}

const NAMES: &[&str] = &["read", "Read", "write", "bash", "subagent_role"];

fn ceiling() -> impl Strategy<Value = Ceiling> {
    let names = || {
        proptest::option::of(proptest::collection::vec(proptest::sample::select(NAMES).prop_map(String::from), 0..4))
    };
    let access = proptest::sample::select(&[Access::ReadOnly, Access::WorkspaceWrite, Access::DangerFullAccess][..]);
    let filter = proptest::option::of((names(), names()).prop_map(|(allow, deny)| ToolFilter { allow, deny }));
    (access, filter).prop_map(|(access, tool_filter)| Ceiling { access, tool_filter })
}

fn argument() -> impl Strategy<Value = (&'static str, Value)> {
    let names =
        &["prompt", "role", "message", "subagent_id", "subagent_ids", "timeout_ms", "run_in_background", "x"][..];
    let values = vec![
        json!(null),
        json!(""),
        json!("a"),
        json!(1),
        json!(-1.5),
        json!(true),
        json!(["a"]),
        json!([1]),
        json!({}),
    ];
    (proptest::sample::select(names), proptest::sample::select(values))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_subagent_has_just_what_all_above_it_have(chain in proptest::collection::vec(ceiling(), 1..5)) {
        let bottom = chain.iter().fold(chain[0].clone(), |above, own| own.within(&above));
        prop_assert!(chain.iter().all(|above| bottom.access <= above.access));
        for tool in NAMES {
            prop_assert_eq!(bottom.allows(tool), chain.iter().all(|above| above.allows(tool)));
        }
    }

    #[test]
    fn a_refusal_of_an_object_names_the_argument_at_fault(given in proptest::collection::vec(argument(), 0..3)) {
        for tool in Tool::iter() {
            prop_assert!(!matches!(tool.parse(given.iter().cloned().collect()), Err(Refusal::NoObject(_))));
        }
    }
}
