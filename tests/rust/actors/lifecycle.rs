//! Time limits, cancels, crashes and reloads.

use dsh_supervisor::common::events::{Answer, Event, Finish, NoticeKind};
use dsh_supervisor::common::failure::{Cause, Exit, Stage};
use dsh_supervisor::common::status::AgentState;
use dsh_supervisor::common::turn::TurnRequest;
use dsh_supervisor::delegation::Caller;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::world::Mishap;
use super::{MINUTE, Rig, SECOND, read, read_with, request};

#[tokio::test(start_paused = true)]
async fn silence_ends_a_turn_but_a_running_tool_does_not() {
    let rig = Rig::new(2);
    assert_eq!(rig.say("s", "build one").await.finish, Finish::Done);
    let start = Instant::now();
    let silent = rig.say("s", "hang two").await;
    assert_eq!(
        (start.elapsed().as_secs(), silent.text.as_str(), silent.failure().cause),
        (600, "<two>", Cause::Timeout)
    );
    assert!(silent.failure().message.en.contains("last output came 600.0 s ago"), "{silent:?}");
    assert_eq!(rig.say("s", "say three").await.text, "<three>");
}

#[tokio::test(start_paused = true)]
async fn waiting_for_a_slot_or_a_person_does_not_count() {
    let rig = Rig::new(1);
    rig.configure(&json!({ "timeoutMs": 1000 }));
    let asking = rig.supervisor.prompt(TurnRequest { attended: true, ..request("s", "ask one") });
    let queued = rig.ask("t", "say two");
    sleep(60 * MINUTE).await;
    let allow = |event: &Event| {
        if let Event::Request(request) = event {
            asking.answer(&request.id, Answer::AllowAlways);
        }
    };
    assert_eq!(read_with(&asking, allow).await.text, "<one><one>");
    assert_eq!(read(&queued).await.finish, Finish::Done);
    assert_eq!(rig.say("s", "ask again").await.text, "<again><again>", "the allowance outlasts the process");
    assert!(rig.say("t", "ask other").await.notice(NoticeKind::Denied).is_some_and(|text| text.contains("make")));
    assert_eq!(rig.say("t", "slow three").await.failure().cause, Cause::Timeout);
}

#[tokio::test(start_paused = true)]
async fn a_subagent_that_waits_for_a_person_stops_the_limit_of_its_lead() {
    let rig = Rig::new(2);
    // A call is refused unless the route's program exists.
    rig.configure(&json!({ "timeoutMs": 3000, "command": [std::env::current_exe().unwrap()] }));
    let mut requests = rig.supervisor.requests();
    let lead = rig.ask("s", "hang one");
    sleep(SECOND).await;
    let caller = Caller { session: "s".into(), cwd: std::env::temp_dir(), ..Caller::default() };
    let _call = rig.supervisor.call(caller, "subagent_role", json!({ "provider": "a", "prompt": "ask two" }));
    let asked = tokio::time::timeout(MINUTE, requests.next()).await.expect("the subagent asks").unwrap();
    sleep(20 * MINUTE).await;
    let states: Vec<_> = rig.supervisor.status().iter().map(|agent| (agent.parent.is_some(), agent.state)).collect();
    assert!(
        states.contains(&(false, AgentState::InTurn)) && states.contains(&(true, AgentState::Waiting)),
        "{states:?}"
    );
    rig.supervisor.subagents().answer(&asked.id, Answer::Allow);
    let answered = Instant::now();
    assert_eq!(read(&lead).await.failure().cause, Cause::Timeout);
    assert!((SECOND..3 * SECOND).contains(&answered.elapsed()), "{:?}", answered.elapsed());
}

#[tokio::test(start_paused = true)]
async fn a_request_is_withdrawn_when_its_turn_is_closed() {
    let rig = Rig::new(1);
    let asking = rig.supervisor.prompt(TurnRequest { attended: true, ..request("s", "ask one") });
    sleep(SECOND).await;
    assert_eq!(rig.supervisor.close("s").await.routes, ["a"]);
    let outcome = read(&asking).await;
    assert!(outcome.events.iter().any(|event| matches!(event, Event::Withdrawn { .. })), "{outcome:?}");
    assert_eq!((outcome.finish, rig.world.facts().live), (Finish::Cancelled, 0));
}

#[tokio::test(start_paused = true)]
async fn an_ignored_interrupt_ends_the_process_before_the_turn() {
    let rig = Rig::new(1);
    let deaf = rig.ask("s", "deaf one");
    sleep(SECOND).await;
    let start = Instant::now();
    deaf.cancel();
    assert_eq!(read(&deaf).await.finish, Finish::Cancelled);
    assert_eq!((start.elapsed().as_secs(), rig.world.facts().live), (5, 0));
}

#[tokio::test(start_paused = true)]
async fn shutdown_fits_in_five_seconds_whatever_the_grace() {
    let rig = Rig::new(8);
    rig.configure(&json!({ "graceMs": 60_000 }));
    let _turns: Vec<_> = (0..12).map(|n| rig.ask(&n.to_string(), "deaf one")).collect();
    sleep(SECOND).await;
    let start = Instant::now();
    rig.supervisor.shutdown().await;
    assert_eq!((start.elapsed().as_secs(), rig.world.facts().live), (4, 0));
    assert_eq!(rig.say("late", "say two").await.failure().cause, Cause::Internal);
}

#[tokio::test(start_paused = true)]
async fn a_stalled_reader_holds_back_only_its_own_agent_and_can_cancel() {
    let rig = Rig::new(2);
    let flood = rig.ask("s", "flood one");
    sleep(30 * MINUTE).await;
    assert!((1 << 20..2 << 20).contains(&rig.world.facts().flooded_bytes));
    assert_eq!(rig.say("t", "say two").await.text, "<two>");
    flood.cancel();
    sleep(SECOND / 20).await;
    assert_eq!(rig.say("s", "say three").await.text, "<three>");
    assert_eq!((read(&flood).await.finish, rig.world.facts().spawned), (Finish::Cancelled, 2));
}

#[tokio::test(start_paused = true)]
async fn stated_limits_are_refused_by_name() {
    let rig = Rig::new(1);
    let big = rig.say("s", &"x".repeat(33 << 20)).await;
    assert!(big.failure().message.en.contains("the limit is 32 MiB") && rig.world.facts().spawned == 0, "{big:?}");
    assert!(rig.say("s", "endless line").await.failure().message.en.contains("limit of 64 MiB"));
    assert!(rig.say("s", "flood turn").await.failure().message.en.contains("limit of 256 MiB"));
    assert_eq!(rig.say("s", "say after").await.text, "<after>");
}

#[tokio::test(start_paused = true)]
async fn a_crash_is_explained_and_the_second_in_a_row_backs_off() {
    let rig = Rig::new(1);
    let crashed = rig.say("s", "crash one").await;
    let failure = crashed.failure();
    assert_eq!((failure.stage, failure.cause, failure.exit), (Stage::Turn, Cause::Crashed, Some(Exit::Code(3))));
    assert!(crashed.text == "<one>" && failure.message.en.contains("(exit code 3)\nEnd of stderr:\na line of stderr"));
    assert_eq!(rig.say("s", "crash two").await.notice(NoticeKind::Queued), None);
    let after = rig.say("s", "say three").await;
    assert!(after.notice(NoticeKind::Queued).is_some() && after.finish == Finish::Done, "{after:?}");
    assert_eq!(rig.world.facts().sessions.len(), 1, "each restart resumed the session");
}

#[tokio::test(start_paused = true)]
async fn a_route_that_cannot_start_is_paused_and_recovers() {
    let rig = Rig::new(1);
    rig.world.facts().is_missing = true;
    for session in ["1", "2", "3"] {
        assert_eq!(rig.say(session, "say one").await.failure().cause, Cause::Missing);
    }
    rig.world.facts().is_missing = false;
    let paused = rig.say("4", "say one").await;
    assert!(paused.failure().cause == Cause::Paused && paused.failure().message.en.contains("`agent` was not found"));
    sleep(5 * SECOND).await;
    assert_eq!(rig.say("4", "say two").await.finish, Finish::Done);
}

#[tokio::test(start_paused = true)]
async fn a_panic_fails_one_conversation_and_no_other() {
    let rig = Rig::new(2);
    let bystander = rig.ask("s", "slow one");
    sleep(SECOND).await;
    rig.world.facts().next_spawn = Some(Mishap::Panic);
    assert_eq!(rig.say("t", "say two").await.failure().cause, Cause::Internal);
    assert_eq!(read(&bystander).await.finish, Finish::Done);
    assert_eq!(rig.say("t", "say three").await.text, "<three>");
}

#[tokio::test(start_paused = true)]
async fn a_reload_disturbs_only_routes_whose_process_would_differ() {
    let rig = Rig::new(2);
    rig.say("s", "say one").await;
    read(&rig.supervisor.prompt(TurnRequest { route: "b".into(), ..request("t", "say one") })).await;
    for (fields, live) in [(json!({}), 2), (json!({ "timeoutMs": 9000 }), 2), (json!({ "extraArgs": ["-x"] }), 1)] {
        rig.configure(&fields);
        sleep(SECOND).await;
        assert_eq!(rig.world.facts().live, live, "{fields}");
    }
    let running = rig.ask("s", "hang two");
    sleep(SECOND).await;
    rig.configure(&json!({ "enabled": false }));
    assert_eq!(read(&running).await.failure().cause, Cause::Invalid);
}
