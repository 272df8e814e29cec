use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::actor::LINGER;
use super::*;
use crate::actors::{Options, Supervisor};
use crate::process::Keeper;

const GRACE: Duration = Duration::from_secs(2);

/// Logs each step. Every process takes the whole grace period to go, and the session `faulty` panics its actor.
struct Fake {
    _supervisor: Supervisor,
    log: Mutex<Vec<String>>,
    holds: AtomicBool,
}

impl Host for Fake {
    fn halt(&self, step: Step) -> Pending<Halted> {
        assert_ne!(step.session, "faulty");
        self.log.lock().push(format!("halt {} {}", step.session, step.reason.unwrap_or_default()).trim().into());
        Box::pin(async { Halted { interrupted: true, dropped: 1 } })
    }

    fn drain(&self, step: Step) -> Pending<String> {
        self.log.lock().push(format!("drain {}", step.session));
        Box::pin(async move { format!("half of {}", step.session) })
    }

    fn stop_processes(&self, session: &str) -> Pending<Released> {
        self.log.lock().push(format!("stop {session}"));
        let external = session.starts_with("cli");
        Box::pin(async move {
            sleep(GRACE * u32::from(external)).await;
            Released { routes: external.then(|| "codex".into()).into_iter().collect(), dropped_turns: 0 }
        })
    }

    fn has_processes(&self, _: &str) -> bool {
        self.holds.load(Ordering::Relaxed)
    }
}

fn family() -> (Subagents, Arc<Fake>) {
    let spawner = Arc::new(Keeper::new("never started".into()));
    let supervisor = Supervisor::start(Options { spawner, state_dir: None, on_happening: Box::new(drop) });
    let host = Arc::new(Fake { _supervisor: supervisor.clone(), log: Mutex::default(), holds: AtomicBool::default() });
    (Subagents::new(supervisor.root(), host.clone()), host)
}

fn child(session: &str, parent: &str) -> Subagent {
    Subagent { session: session.into(), parent: parent.into(), continuable: true, ..Subagent::default() }
}

fn tokens(input_tokens: u64) -> Usage {
    Usage { input_tokens, ..Usage::default() }
}

fn sessions(family: &Subagents) -> Vec<String> {
    family.status().into_iter().map(|status| status.child.session).collect()
}

#[tokio::test(start_paused = true)]
async fn a_close_cancels_downwards_and_releases_upwards_in_one_grace_period() {
    let (family, host) = family();
    for (session, parent) in [("a", "main"), ("b", "a"), ("cli-1", "b"), ("cli-2", "a"), ("other", "main")] {
        family.begin(child(session, parent), Budget::default());
    }
    let start = Instant::now();
    let (first, second) = (family.close("a"), family.close("a"));
    assert!(family.closing("cli-1").is_some() && family.closing("other").is_none());
    let (first, second) = tokio::join!(first, second);
    assert_eq!(start.elapsed(), GRACE);
    assert_eq!(first, second);
    assert_eq!((first.released.len(), first.dropped, &*first.partial), (4, 4, "half of a"));
    let log = host.log.lock().clone();
    let order = ["halt a", "halt b", "halt cli-1", "drain cli-1", "drain b", "drain a", "stop a"];
    assert_eq!(log.iter().filter(|line| order.contains(&line.as_str())).collect::<Vec<_>>(), order);
    assert_eq!(sessions(&family), ["other"]);
    assert_eq!(family.close("a").await, Closed::default());
}

#[tokio::test(start_paused = true)]
async fn a_child_that_starts_beneath_a_closing_one_is_closed_too() {
    let (family, _) = family();
    family.begin(child("cli", "main"), Budget::default());
    let close = family.close("cli");
    sleep(GRACE / 2).await;
    family.begin(child("late", "cli"), Budget::default());
    family.closing("late").unwrap().await;
    close.await;
    assert!(sessions(&family).is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_deadline_counts_work_and_starts_afresh_with_the_next_message() {
    let (family, host) = family();
    let budget = Budget { timeout_ms: Some(1000), max_tokens: None };
    for _ in 0..3 {
        family.begin(child("a", "main"), budget);
        sleep(Duration::from_millis(900)).await;
        family.end("a");
        sleep(Duration::from_secs(5)).await;
    }
    assert!(host.log.lock().is_empty());
    for _ in 0..2 {
        family.begin(child("a", "main"), budget);
        sleep(Duration::from_millis(600)).await;
    }
    assert!(host.log.lock()[0].ends_with("timeoutMs is 1000."));
    assert!(sessions(&family).is_empty());
}

#[tokio::test(start_paused = true)]
async fn tokens_count_against_every_budget_above() {
    let (family, host) = family();
    family.begin(child("a", "main"), Budget { timeout_ms: None, max_tokens: Some(100) });
    family.begin(child("b", "a"), Budget { timeout_ms: None, max_tokens: Some(500) });
    family.spend("a", tokens(40));
    family.spend("b", tokens(59));
    assert!(family.closing("a").is_none());
    family.spend("b", tokens(1));
    family.closing("a").unwrap().await;
    assert!(host.log.lock()[0].contains("halt a The delegation reached its token budget: 100 used"));
    assert!(sessions(&family).is_empty());
}

#[tokio::test(start_paused = true)]
async fn no_entry_stays_for_ever() {
    let (family, host) = family();
    host.holds.store(true, Ordering::Relaxed);
    family.begin(Subagent { continuable: false, ..child("once", "main") }, Budget::default());
    for (session, parent) in [("a", "main"), ("b", "a")] {
        family.begin(child(session, parent), Budget::default());
    }
    ["once", "b", "a"].into_iter().for_each(|session| family.end(session));
    sleep(LINGER * 3).await;
    assert_eq!(*host.log.lock(), ["stop once"]);
    assert_eq!(family.status().len(), 2);
    host.holds.store(false, Ordering::Relaxed);
    sleep(LINGER * 3).await;
    assert!(sessions(&family).is_empty());
    assert_eq!(family.root.get_children().len(), 1, "only the registry is left");
}

#[tokio::test(start_paused = true)]
async fn a_panic_touches_one_child_and_still_stops_its_processes() {
    let (family, host) = family();
    family.begin(child("faulty", "main"), Budget::default());
    family.begin(child("other", "main"), Budget::default());
    family.close("faulty").await;
    sleep(GRACE).await;
    assert_eq!(*host.log.lock(), ["stop faulty"]);
    assert_eq!(sessions(&family), ["other"]);
    assert_eq!(family.close("other").await.released.len(), 1);
}
