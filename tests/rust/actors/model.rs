//! Random prompts, cancels, closes, evictions, reloads, crashes, panics and timeouts.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use dsh_supervisor::common::events::{Answer, Event, Finish};
use dsh_supervisor::common::failure::Cause;
use dsh_supervisor::common::status::AgentState;
use dsh_supervisor::common::turn::{Purpose, TurnRequest};
use dsh_supervisor::config::Limits;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;
use tokio::time::sleep;

use super::world::Mishap;
use super::{MINUTE, Rig, SECOND, read, read_with, request};

const CAP: usize = 3;

#[derive(Debug, Clone)]
enum Step {
    Prompt { session: u8, act: &'static str, purpose: Purpose, answer: Answer },
    Cancel(Index),
    Warm(u8),
    Stop(u8),
    Close(u8),
    Reload(u8),
    Limit { cap: usize, idle_seconds: u32 },
    Memory(u64),
    Mishap(Mishap),
    ForgetSessions,
    Wait(Duration),
}

fn step() -> impl Strategy<Value = Step> {
    let acts =
        select(&["say", "say", "say", "slow", "late", "hang", "deaf", "crash", "garbage", "serve", "build", "ask"][..]);
    let purposes = prop_oneof![8 => Just(Purpose::Turn), 1 => Just(Purpose::Summary), 1 => Just(Purpose::Compact)];
    let answers = select(vec![Answer::Allow, Answer::AllowAlways, Answer::Unavailable, Answer::Deny { message: None }]);
    let session = || 0..6u8;
    prop_oneof![
        12 => (session(), acts, purposes, answers).prop_map(|(session, act, purpose, answer)| Step::Prompt { session, act, purpose, answer }),
        4 => any::<Index>().prop_map(Step::Cancel),
        2 => session().prop_map(Step::Warm),
        1 => session().prop_map(Step::Stop),
        2 => session().prop_map(Step::Close),
        2 => (0..4u8).prop_map(Step::Reload),
        1 => (1..=CAP, select(&[0, 1, 600][..])).prop_map(|(cap, idle_seconds)| Step::Limit { cap, idle_seconds }),
        1 => select(&[0, 600 << 20][..]).prop_map(Step::Memory),
        2 => select(&[Mishap::Panic, Mishap::Missing, Mishap::DiesAtOnce, Mishap::NeverAnswers][..]).prop_map(Step::Mishap),
        1 => Just(Step::ForgetSessions),
        10 => select(&[0, 1, 10, 200, 210, 1000, 5000, 700_000][..]).prop_map(|ms| Step::Wait(Duration::from_millis(ms))),
    ]
}

async fn run(steps: Vec<Step>) {
    let rig = Rig::new(CAP);
    let (supervisor, mut turns, mut readers, mut closes) = (&rig.supervisor, Vec::new(), Vec::new(), Vec::new());
    let has_panics = steps.iter().any(|step| matches!(step, Step::Mishap(Mishap::Panic)));
    for step in steps {
        match step {
            Step::Prompt { session, act, purpose, answer } => {
                let (session, name) = (session.to_string(), format!("t{}", turns.len()));
                let asked = TurnRequest { purpose, attended: true, ..request(&session, &format!("{act} {name}")) };
                let turn = Arc::new(supervisor.prompt(asked));
                turns.push(Arc::clone(&turn));
                readers.push(tokio::spawn(async move {
                    let reply = |event: &Event| {
                        if let Event::Request(request) = event {
                            turn.answer(&request.id, answer.clone());
                        }
                    };
                    (name, purpose, read_with(&turn, reply).await)
                }));
            }
            Step::Cancel(index) if !turns.is_empty() => index.get(&turns[turns.len().saturating_sub(4)..]).cancel(),
            Step::Cancel(_) => {}
            Step::Warm(session) => supervisor.warm(request(&session.to_string(), "")),
            Step::Stop(session) => supervisor.stop(&session.to_string()),
            Step::Close(session) => closes.push(tokio::spawn(supervisor.close(&session.to_string()))),
            Step::Reload(version) => rig.configure(&match version {
                0 => json!({}),
                1 => json!({ "timeoutMs": 3000 }),
                2 => json!({ "extraArgs": ["--new"] }),
                _ => json!({ "enabled": false }),
            }),
            Step::Limit { cap, idle_seconds } => {
                supervisor.set_limits(Limits {
                    max_processes: cap,
                    max_memory_bytes: 1000 << 20,
                    idle: idle_seconds * SECOND,
                });
            }
            Step::Memory(bytes) => rig.world.facts().memory_bytes = bytes,
            Step::Mishap(mishap) => rig.world.facts().next_spawn = Some(mishap),
            Step::ForgetSessions => rig.world.facts().sessions.retain(|_, holder| holder.is_some()),
            Step::Wait(Duration::ZERO) => tokio::task::yield_now().await,
            Step::Wait(time) => sleep(time).await,
        }
    }

    for reader in readers {
        let (name, purpose, outcome) = reader.await.expect("the turn ends once");
        let ran = rig.world.facts().prompts.iter().filter(|prompt| prompt.ends_with(&format!(" {name}"))).count();
        assert!(ran <= 1, "{name} ran {ran} times");
        if purpose == Purpose::Turn {
            assert_eq!(outcome.text.replace(&format!("<{name}>"), ""), "", "{name} got another turn's output");
            assert!(outcome.finish != Finish::Done || (ran == 1 && !outcome.text.is_empty()), "{name} was lost");
        }
        assert!(
            has_panics || !matches!(&outcome.finish, Finish::Failed { failure } if failure.cause == Cause::Internal),
            "{outcome:?}"
        );
    }
    for close in closes {
        tokio::time::timeout(MINUTE, close).await.expect("the close ends").expect("the close does not panic");
    }

    rig.world.facts().server_has_exited = true;
    rig.world.facts().next_spawn = None;
    rig.world.facts().memory_bytes = 0;
    sleep(25 * MINUTE).await;
    assert_eq!(rig.world.facts().live, 0, "a process is still held");
    assert!(supervisor.status().iter().all(|agent| agent.state == AgentState::Parked));
    assert!(rig.world.facts().most_live <= CAP);
    assert_eq!(rig.world.facts().shared_sessions, 0, "two processes held one session");

    rig.configure(&json!({}));
    supervisor.set_limits(Limits { max_processes: CAP, ..Limits::default() });
    let last: Vec<_> = (0..CAP).map(|session| rig.ask(&session.to_string(), "slow last")).collect();
    sleep(2 * SECOND).await;
    let pids: HashSet<_> = supervisor.status().iter().filter_map(|agent| agent.pid).collect();
    assert_eq!(pids.len(), CAP, "a slot has leaked");
    supervisor.shutdown().await;
    for turn in last {
        assert_eq!(read(&turn).await.finish, Finish::Cancelled);
    }
    assert_eq!(rig.world.facts().live, 0);
    sleep(MINUTE).await;
    assert_eq!(tokio::runtime::Handle::current().metrics().num_alive_tasks(), 0, "a task has leaked");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn every_turn_ends_once_with_its_own_output_and_nothing_stays_held(steps in prop::collection::vec(step(), 1..70)) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(run(steps));
    }
}
