use std::time::Duration;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::kubectl::{is_refusal, with_advice};
use super::status::{Event, List, Pod, State, state_by};
use super::wait::{PENDING_LIMIT, RETRY_LIMIT, Step, Wait};
use crate::common::failure::{Cause, Failure, Stage};

fn state(status: &Value) -> State {
    serde_json::from_value::<Pod>(json!({"status": status})).unwrap().state("agent")
}

fn agent(state: &Value) -> Value {
    json!({"containerStatuses": [{"name": "injected", "state": {"running": {}}}, {"name": "agent", "state": state}]})
}

#[test]
fn a_pod_is_judged_by_the_container_of_the_agent() {
    let waits = |reason| agent(&json!({"waiting": {"reason": reason, "message": "m"}}));
    let ends = |reason, code| agent(&json!({"terminated": {"reason": reason, "exitCode": code}}));
    let condition =
        |name, status| json!({"conditions": [{"type": name, "status": status, "reason": "R", "message": "m"}]});
    let first = json!([{"name": "first", "state": {"terminated": {"reason": "Error", "exitCode": 2}}}]);
    let cases = [
        (json!({}), State::Starting),
        (waits("ContainerCreating"), State::Starting),
        (condition("PodScheduled", "False"), State::Waiting("R: m".into())),
        (waits("ErrImagePull"), State::Retrying("ErrImagePull: m".into())),
        (waits("InvalidImageName"), State::Failed("InvalidImageName: m".into())),
        (agent(&json!({"running": {"startedAt": "now"}})), State::Running),
        (ends("Completed", 0), State::Completed),
        (ends("StartError", 128), State::Failed("StartError (exit code 128)".into())),
        (ends("OOMKilled", 137), State::Lost("OOMKilled (exit code 137)".into())),
        (condition("DisruptionTarget", "True"), State::Lost("R: m".into())),
        (json!({"phase": "Failed", "reason": "Evicted", "message": "m"}), State::Lost("Evicted: m".into())),
        (
            json!({"phase": "Failed", "initContainerStatuses": first}),
            State::Failed("container first: Error (exit code 2)".into()),
        ),
        (
            json!({"phase": "Pending", "initContainerStatuses": first}),
            State::Retrying("container first: Error (exit code 2)".into()),
        ),
    ];
    for (status, wanted) in cases {
        assert_eq!(state(&status), wanted, "{status}");
    }
}

#[test]
fn the_latest_event_gives_the_reason() {
    let event = |reason, time: Option<&str>| json!({"reason": reason, "message": "not found", "lastTimestamp": time});
    let by = |items| state_by(&serde_json::from_value::<List<Event>>(json!({"items": items})).unwrap().items);
    let (early, late) = (Some("2027-01-01T00:00:01Z"), Some("2027-01-01T00:00:02Z"));
    assert_eq!(by([event("Pulling", late), event("FailedMount", early)]), State::Waiting("Pulling: not found".into()));
    assert_eq!(
        by([event("FailedMount", late), event("Scheduled", None)]),
        State::Retrying("FailedMount: not found".into())
    );
    assert_eq!(by([event("FailedCreate", early), event("SuccessfulCreate", late)]), State::Starting);
}

#[test]
fn a_retry_that_passes_is_forgiven_and_one_that_lasts_fails_with_its_first_reason() {
    let (mut wait, retrying) = (Wait::new("m"), |why: &str| State::Retrying(why.into()));
    assert!(matches!(wait.step(retrying("quota"), Duration::ZERO), Ok(Step::Wait(Some(_)))));
    assert_eq!(wait.step(State::Starting, RETRY_LIMIT), Ok(Step::Wait(None)));
    assert!(wait.step(retrying("no such image"), RETRY_LIMIT * 2).is_ok());
    let failure = wait.step(retrying("backing off"), RETRY_LIMIT * 3).unwrap_err();
    assert_eq!(failure.message.en, "its pod on m cannot start: no such image");
}

#[test]
fn what_kubectl_says_gets_its_remedy_and_only_an_outage_is_tried_again() {
    let cases = [
        ("the server has asked for the client to provide credentials", Some("Log in")),
        ("Get \"http://localhost:8080/openapi/v2\": connection refused", Some("no kubeconfig")),
        ("pods is forbidden: User \"me\" cannot list", Some("rbac.yaml")),
        ("connect: network is unreachable", None),
    ];
    for (said, remedy) in cases {
        let stderr =
            Some(format!("{said}; if you choose to ignore these errors, turn validation off with --validate=false"));
        let failure = with_advice(Failure { stderr, ..Failure::new(Stage::Spawn, Cause::Unavailable, "failed") });
        assert_eq!((failure.stderr.as_deref(), is_refusal(&failure)), (Some(said), remedy.is_some()));
        assert!(remedy.is_none_or(|remedy| failure.hint.unwrap().en.contains(remedy)), "{said}");
    }
}

fn any_state() -> impl Strategy<Value = State> {
    prop_oneof![
        4 => Just(State::Starting),
        8 => "[ab]".prop_map(State::Waiting),
        4 => "[ab]".prop_map(State::Retrying),
        1 => Just(State::Running),
        1 => Just(State::Lost("gone".into())),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_wait_is_bounded_repeats_no_news_and_tries_again_only_after_a_loss(steps in prop::collection::vec((any_state(), 0u64..400), 0..40)) {
        let (mut wait, mut age, mut told) = (Wait::new("m"), Duration::ZERO, None);
        for (state, seconds) in steps {
            age += Duration::from_secs(seconds);
            match wait.step(state.clone(), age) {
                Ok(Step::Connect) => prop_assert_eq!(state, State::Running),
                Ok(Step::Wait(news)) => {
                    prop_assert!(age < PENDING_LIMIT && (news.is_none() || news != told));
                    told = news.or(told);
                }
                Err(failure) => {
                    prop_assert_eq!(failure.cause == Cause::Crashed, matches!(state, State::Lost(_)));
                    break;
                }
            }
        }
    }
}
