//! The actors, the tree and the calls, on a fake runner and a paused clock.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use proptest::prelude::*;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::actor::{CANCEL_LIMIT, LINGER};
use super::drain::STAGE_LIMIT;
use super::requests::ANSWER_LIMIT;
use super::*;
use crate::actors::{Options, Supervisor};
use crate::common::access::Access;
use crate::common::events::{Answer, Request, Subject, Tool, Usage};
use crate::delegation::{Caller, Refusal, RequestFailure, RouteName, Status, Survey, ToolResult, TreeLimits};
use crate::process::Keeper;
use crate::roles::{Catalog, ParentRoute, ProviderInfo, RoleSet};

const SECOND: Duration = Duration::from_secs(1);

/// Follows the words of each message: a number is that many seconds of work, and the rest are named in `perform`.
#[derive(Default)]
struct Fake {
    stored: Mutex<HashMap<String, Record>>,
    /// Each message that was run, with the subagent's record and access at the time.
    ran: Mutex<Vec<(String, Record, Access)>>,
    released: Mutex<Vec<String>>,
}

async fn perform(work: Work, subagents: &Subagents) -> Ending {
    let Work { record, message, mut cancelled, .. } = work;
    let (id, mut output) = (record.id(), String::new());
    for word in message.split(' ') {
        match word {
            "spend" => subagents.update(id, Update::Spent(Usage { input_tokens: 60, ..Usage::default() })),
            "stuck" => std::future::pending().await,
            "deny" => subagents.update(id, Update::Denied("no writing".into())),
            "limited" if record.choice == 0 => {
                let failure = RequestFailure { code: "RATE_LIMIT".into(), ..RequestFailure::default() };
                return Ending { failure: Some(failure), ..Ending::failed("too many requests") };
            }
            "ask" => {
                let (reply, answer) = tokio::sync::oneshot::channel();
                let tool = Box::new(Tool { title: "rm x".into(), ..Tool::default() });
                let request = Request { id: "1".into(), subject: Subject::Permission { tool } };
                let reply = Box::new(|answer| drop(reply.send(answer)));
                subagents.update(id, Update::Asks(Asking { request, remembers: true, reply }));
                output += &format!("{:?}", answer.await.ok());
            }
            word => match word.parse::<u32>() {
                Ok(seconds) => tokio::select! {
                    () = sleep(SECOND * seconds) => {}
                    _ = &mut cancelled => return Ending { status: Status::Cancelled, output, ..Ending::default() },
                },
                Err(_) => output += word,
            },
        }
    }
    Ending { status: Status::Done, output, ..Ending::default() }
}

impl Runner for Fake {
    fn survey(&self, _: &Caller) -> Pending<Result<Survey, Refusal>> {
        let provider = |id: &str| ProviderInfo { id: id.into(), models: vec!["m".into()], external: false };
        let catalog = Catalog { providers: vec![provider("first"), provider("second")], ..Catalog::default() };
        Box::pin(async { Ok(Survey { catalog: catalog.into(), ..Survey::default() }) })
    }

    fn efforts(&self, _: RouteName) -> Pending<Vec<String>> {
        Box::pin(async { Vec::new() })
    }

    fn run(&self, work: Work, subagents: Subagents) -> Pending<()> {
        self.ran.lock().push((work.message.clone(), work.record.clone(), work.access));
        let id = work.record.id().to_owned();
        Box::pin(async move { subagents.update(&id, Update::Ended(perform(work, &subagents).await)) })
    }

    fn halt(&self, id: &str) -> Pending<Halted> {
        assert_ne!(self.stored.lock()[id].label, "faulty");
        Box::pin(async { Halted { interrupted: true, ..Halted::default() } })
    }

    fn release(&self, id: &str, _: &str) -> Pending<String> {
        self.released.lock().push(id.into());
        Box::pin(async { String::new() })
    }

    fn store(&self, record: &Record) {
        self.stored.lock().insert(record.id().into(), record.clone());
    }

    fn restore(&self, id: &str) -> Pending<Option<Record>> {
        Box::pin(std::future::ready(self.stored.lock().get(id).cloned()))
    }
}

struct Team {
    supervisor: Supervisor,
    fake: Arc<Fake>,
}

fn caller(session: &str) -> Caller {
    let route = ParentRoute { provider: Some("first".into()), ..ParentRoute::default() };
    Caller { session: session.into(), access: Access::DangerFullAccess, route, ..Caller::default() }
}

async fn result_of(call: &Call) -> ToolResult {
    loop {
        if let CallEvent::Done(result) = call.next().await {
            return result;
        }
    }
}

impl Team {
    fn new() -> Self {
        Self::on(Arc::default())
    }

    fn on(fake: Arc<Fake>) -> Self {
        let spawner = Arc::new(Keeper::new("never started".into()));
        let supervisor = Supervisor::start(Options { spawner, state_dir: None, on_happening: Box::new(drop) });
        let mut role_set = RoleSet::default();
        role_set.update(&json!({ "roles": {
            "hasty": { "timeoutMs": 10_000 },
            "modest": { "access": "Workspace_Write" },
            "free": { "access": "danger-full-access" },
            "thrifty": { "maxTokens": 100 },
            "backed": { "fallback": ["second"] },
            "reader": { "toolFilter": { "allow": ["read", "grep", "subagent_role"] } },
            "writer": { "toolFilter": { "allow": ["Read", "write"], "deny": ["grep"] } },
        }}));
        supervisor.set_roles(role_set.into(), TreeLimits { max_working: 8, ..TreeLimits::default() });
        supervisor.set_runner(fake.clone());
        Self { supervisor, fake }
    }

    async fn call(&self, session: &str, tool: &str, arguments: Value) -> ToolResult {
        result_of(&self.supervisor.call(caller(session), tool, arguments)).await
    }

    /// Starts a subagent in the background. `role` may be empty.
    async fn start(&self, parent: &str, role: &str, prompt: &str) -> String {
        let arguments = json!({ "role": role, "prompt": prompt, "run_in_background": true });
        let result = self.call(parent, "subagent_role", arguments).await;
        sleep(Duration::from_millis(1)).await;
        result.structured["subagent_id"].as_str().expect(&result.text).into()
    }

    fn send(&self, id: &str, message: &str) -> Call {
        self.supervisor.call(caller("root"), "send_message", json!({ "subagent_id": id, "message": message }))
    }

    async fn wait(&self, parent: &str) -> Value {
        self.call(parent, "wait_subagents", Value::Null).await.structured["subagents"].take()
    }

    async fn close(&self, id: &str) -> ToolResult {
        self.call("root", "close_subagent", json!({ "subagent_id": id })).await
    }

    fn live(&self) -> Vec<String> {
        self.supervisor.subagents().status().into_iter().map(|status| status.session).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn messages_run_in_order_and_each_gets_its_own_answer() {
    let team = Team::new();
    let id = team.start("root", "", "5 one deny").await;
    let calls = [team.send(&id, "2 two"), team.send(&id, "three")];
    for (call, answer) in calls.iter().zip(["two", "three"]) {
        let result = result_of(call).await;
        assert_eq!(result.text, format!("{answer}\n\nSubagent {id} on first/m is done."));
    }
    let unread = team.wait("root").await;
    assert_eq!(
        (&unread[0]["output"], &unread[0]["denied"], &unread[1]),
        (&json!("one"), &json!(["no writing"]), &Value::Null)
    );
    assert_eq!(team.wait("root").await, json!([]));
}

#[tokio::test(start_paused = true)]
async fn a_cancel_keeps_the_output_and_a_detach_keeps_the_work() {
    let team = Team::new();
    let id = team.start("root", "", "ready").await;
    team.wait("root").await;
    let cancelled = team.send(&id, "half 9 rest");
    sleep(SECOND).await;
    let child = team.start(&id, "", "900").await;
    cancelled.cancel();
    let result = result_of(&cancelled).await;
    assert!(result.is_error && result.text.ends_with("was cancelled.\nIts output so far:\nhalf"));
    assert_eq!(team.wait(&id).await[0], json!(team.fake.stored.lock()[&child].report));
    assert_eq!(team.fake.stored.lock()[&child].report.status, Status::Cancelled);

    let detached = team.send(&id, "9 late");
    sleep(SECOND).await;
    detached.detach();
    assert_eq!(result_of(&detached).await.structured["status"], "running");
    drop(detached);
    assert_eq!(team.supervisor.subagents().next_results("root").await[0].output, "late");
}

#[tokio::test(start_paused = true)]
async fn a_close_cancels_downwards_and_releases_upwards() {
    let team = Team::new();
    let top = team.start("root", "", "half 900").await;
    let middle = team.start(&top, "", "900").await;
    let bottom = team.start(&middle, "", "900").await;
    let other = team.start("root", "", "900").await;
    let queued = team.send(&top, "never");
    sleep(SECOND).await;
    let (first, second) = tokio::join!(team.close(&top), team.close(&top));
    assert_eq!(first, second);
    assert!(first.text.ends_with("Dropped 1 queued message.\nIts output so far:\nhalf"), "{}", first.text);
    assert_eq!(*team.fake.released.lock(), [bottom, middle, top.clone()]);
    assert_eq!(result_of(&queued).await.structured["status"], "cancelled");
    assert_eq!(team.live(), [other]);
    assert!(team.close(&top).await.text.starts_with("The subagent is already closed"));
    assert_eq!(result_of(&team.send(&top, "back")).await.structured["output"], "back");
}

#[tokio::test(start_paused = true)]
async fn nothing_hangs_on_a_runner_that_does() {
    let team = Team::new();
    let (id, began) = (team.start("root", "", "stuck").await, Instant::now());
    assert!(team.close(&id).await.text.contains("ignored the cancel"));
    assert_eq!(began.elapsed(), STAGE_LIMIT);

    let result = team.call("root", "subagent_role", json!({ "role": "hasty", "prompt": "stuck" })).await;
    assert!(result.structured["status"] == "over_budget" && result.text.contains("timeoutMs is 10000"));

    let (call, began) = (team.send(&id, "stuck"), Instant::now());
    sleep(SECOND).await;
    call.cancel();
    assert_eq!(result_of(&call).await.structured["status"], "cancelled");
    assert_eq!(began.elapsed(), SECOND + CANCEL_LIMIT + STAGE_LIMIT);
}

#[tokio::test(start_paused = true)]
async fn budgets_cover_all_beneath_and_start_afresh_after_a_rest() {
    let team = Team::new();
    let hasty = team.start("root", "hasty", "9").await;
    team.wait("root").await;
    assert!(!result_of(&team.send(&hasty, "9")).await.is_error);
    let (first, second) = (team.send(&hasty, "6"), team.send(&hasty, "6"));
    assert!(!result_of(&first).await.is_error);
    assert_eq!(result_of(&second).await.structured["status"], "over_budget");

    let thrifty = team.start("root", "thrifty", "spend 900").await;
    team.start(&thrifty, "", "spend 900").await;
    let report = &team.wait("root").await[0];
    assert_eq!((&report["status"], &report["usage"]["inputTokens"]), (&json!("over_budget"), &json!(120)));
    sleep(SECOND).await;
    assert!(team.live().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_fallback_takes_over_and_keeps_the_subagent_over_a_restart() {
    let team = Team::new();
    let result = team.call("root", "subagent_role", json!({ "role": "backed", "prompt": "limited" })).await;
    assert!(result.text.contains("Note: first/m is rate-limited, so second/m took the task."));
    let id = result.structured["subagent_id"].as_str().unwrap();
    let cut_off = team.start("root", "", "900").await;

    let team = Team::on(Arc::new(Fake { stored: team.fake.stored.lock().clone().into(), ..Fake::default() }));
    let result = result_of(&team.send(id, "again")).await;
    assert_eq!((&result.structured["route"]["provider"], &result.structured["notes"]), (&json!("second"), &json!([])));
    let ids = json!({ "subagent_ids": [cut_off] });
    assert_eq!(team.call("root", "wait_subagents", ids).await.structured["subagents"][0]["status"], "interrupted");
    let elsewhere = Caller { cwd: "/elsewhere".into(), ..caller("root") };
    let moved = team.supervisor.call(elsewhere, "send_message", json!({ "subagent_id": cut_off, "message": "x" }));
    assert!(result_of(&moved).await.text.contains("can be continued only from there"));
}

#[tokio::test(start_paused = true)]
async fn a_request_reaches_the_person_and_stops_every_clock_above_it() {
    let team = Team::new();
    let subagents = team.supervisor.subagents();
    let mut requests = team.supervisor.requests();
    let (top, began) = (team.start("root", "hasty", "9000").await, Instant::now());
    sleep(SECOND * 4).await;
    team.start(&top, "hasty", "ask ask").await;
    let first = requests.next().await.unwrap();
    assert_eq!((first.root.as_str(), first.asker.name.as_str()), ("root", "9000 › ask ask (hasty, first/m)"));
    sleep(SECOND * 100).await;
    subagents.answer(&first.id, Answer::Allow);
    // The agent uses the same id again, and a second click must not answer that request.
    let second = requests.next().await.unwrap();
    subagents.answer(&first.id, Answer::Allow);
    subagents.answer(&second.id, Answer::Deny { message: None });
    let own = &team.wait(&top).await[0];
    assert!(own["status"] == "done" && own["output"].as_str().unwrap().contains(Answer::CARRY_ON), "{own}");
    assert_eq!(own["denied"], json!(["Denied: rm x\nThe user did not allow it."]));

    let above = team.call("root", "wait_subagents", Value::Null).await.text;
    assert!(above.starts_with("1 request was denied") && above.contains("That was the subagent 9000 › ask"), "{above}");
    assert!(above.contains("timeoutMs is 10000"));
    assert_eq!(began.elapsed().as_secs(), 110);
}

#[tokio::test(start_paused = true)]
async fn a_request_is_denied_without_a_person_or_an_answer_and_withdrawn_with_its_task() {
    let team = Team::new();
    let subagents = team.supervisor.subagents();
    let unanswered = async || {
        let began = Instant::now();
        let result = team.call("root", "subagent_role", json!({ "prompt": "ask" })).await;
        assert_eq!(result.structured["output"], "Some(Unavailable)");
        (began.elapsed(), result.text.contains("waited 30 minutes"))
    };
    assert_eq!(unanswered().await, (Duration::ZERO, false));
    let mut requests = team.supervisor.requests();
    assert_eq!(unanswered().await, (ANSWER_LIMIT, true));

    let (top, began) = (team.start("root", "", "ready").await, Instant::now());
    let call = team.send(&top, "ask");
    let asked = requests.next().await.unwrap();
    call.cancel();
    subagents.request_closed(&asked.id).await;
    team.start(&top, "", "ask").await;
    let asked = requests.next().await.unwrap();
    team.close(&top).await;
    subagents.request_closed(&asked.id).await;
    assert!(began.elapsed() < SECOND);
}

#[tokio::test(start_paused = true)]
async fn a_subagent_gains_nothing_by_delegating_whatever_its_front_end_says_of_it() {
    let team = Team::new();
    let planning = Caller { plan: true, ..caller("root") };
    let arguments = json!({ "role": "reader", "prompt": "900", "run_in_background": true });
    let started = result_of(&team.supervisor.call(planning, "subagent_role", arguments)).await;
    let reader = started.structured["subagent_id"].as_str().unwrap();
    sleep(SECOND).await;
    let writer = team.start(reader, "writer", "900").await;
    let (_, record, access) = team.fake.ran.lock().pop().unwrap();
    assert_eq!(json!(record.terms.tool_filter), json!({ "allow": ["read"], "deny": ["grep"] }));
    assert!(access == Access::ReadOnly && record.terms.choices[0].capped);

    assert!(team.supervisor.offer(&caller(&writer)).tools.is_empty());
    assert!(team.call(&writer, "subagent_role", json!({ "prompt": "x" })).await.text.contains("does not allow"));
    let sibling = team.start("root", "", "x").await;
    for (tool, arguments) in [
        ("send_message", json!({ "subagent_id": sibling, "message": "write for me" })),
        ("close_subagent", json!({ "subagent_id": sibling })),
        ("wait_subagents", json!({ "subagent_ids": [sibling] })),
    ] {
        assert!(team.call(reader, tool, arguments).await.text.contains("belongs to another parent"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_tree_is_bounded_in_depth_and_in_size() {
    let team = Team::new();
    let mut parent = "root".to_owned();
    for _ in 0..3 {
        parent = team.start(&parent, "", "900").await;
    }
    assert!(team.supervisor.offer(&caller(&parent)).tools.is_empty());
    let task = json!({ "prompt": "x" });
    assert!(team.call(&parent, "subagent_role", task.clone()).await.text.contains("depth 4 exceeds maxDepth 3"));
    for _ in 0..5 {
        team.start("root", "", "900").await;
    }
    assert!(team.call("root", "subagent_role", task.clone()).await.text.starts_with("8 subagents are at work"));
    assert!(!team.call("another root", "subagent_role", task).await.is_error);
}

#[tokio::test(start_paused = true)]
async fn a_panic_touches_one_subagent_and_those_beneath_it() {
    let team = Team::new();
    let faulty = team.start("root", "", "faulty").await;
    let other = team.start("root", "", "900").await;
    team.start(&faulty, "", "900").await;
    team.close(&faulty).await;
    sleep(SECOND).await;
    assert_eq!(team.live(), [other]);
}

#[derive(Debug, Clone)]
enum Step {
    /// Beneath the root or the nth subagent.
    Start(Option<usize>, &'static str, &'static str),
    Send(usize, &'static str),
    Cancel(usize),
    Detach(usize),
    Close(usize),
    Wait(Option<usize>),
    Pass(u32),
}

fn step() -> impl Strategy<Value = Step> {
    let (nth, under) = (|| 0..8_usize, || proptest::option::of(0..8_usize));
    let script = || proptest::sample::select(&["0", "3", "12", "spend 2 spend 2", "limited 1", "stuck"][..]);
    prop_oneof![
        3 => (under(), proptest::sample::select(&["", "hasty", "thrifty", "backed"][..]), script())
            .prop_map(|(parent, role, script)| Step::Start(parent, role, script)),
        3 => (nth(), script()).prop_map(|(nth, script)| Step::Send(nth, script)),
        1 => nth().prop_map(Step::Cancel),
        1 => nth().prop_map(Step::Detach),
        1 => nth().prop_map(Step::Close),
        1 => under().prop_map(Step::Wait),
        2 => (0..8_u32).prop_map(Step::Pass),
    ]
}

/// Whatever happens, every call ends, no message runs twice on a route, `done` is true, and nothing is left behind.
async fn play(steps: Vec<Step>) {
    let team = Team::new();
    let mut calls: Vec<(String, Call)> = Vec::new();
    for (at, step) in steps.into_iter().enumerate() {
        let mut known: Vec<_> = Vec::new();
        for (_, record, _) in team.fake.ran.lock().iter() {
            known.push((record.id().to_owned(), record.parent.clone()));
        }
        let pick = |nth: usize| known.get(nth % known.len().max(1)).cloned();
        let session = |nth: Option<usize>| nth.and_then(pick).map_or("root".into(), |(id, _)| id);
        let mark = format!("#{at}.");
        let mut call = |session: &str, tool, arguments| {
            calls.push((mark.clone(), team.supervisor.call(caller(session), tool, arguments)))
        };
        match step {
            Step::Start(parent, role, script) => {
                call(&session(parent), "subagent_role", json!({ "role": role, "prompt": format!("{script} {mark}") }))
            }
            Step::Send(nth, script) => pick(nth).into_iter().for_each(|(id, parent)| {
                call(&parent, "send_message", json!({ "subagent_id": id, "message": format!("{script} {mark}") }))
            }),
            Step::Close(nth) => pick(nth)
                .into_iter()
                .for_each(|(id, parent)| call(&parent, "close_subagent", json!({ "subagent_id": id }))),
            Step::Wait(parent) => call(&session(parent), "wait_subagents", json!({ "timeout_ms": 5_000 })),
            Step::Cancel(nth) => calls.get(nth).into_iter().for_each(|(_, call)| call.cancel()),
            Step::Detach(nth) => calls.get(nth).into_iter().for_each(|(_, call)| call.detach()),
            Step::Pass(seconds) => sleep(SECOND * seconds + Duration::from_millis(1)).await,
        }
        tokio::task::yield_now().await;
    }
    sleep(SECOND).await;
    for id in team.live() {
        team.supervisor.subagents().close(&id).await;
    }
    sleep(SECOND).await;
    assert!(team.live().is_empty());
    for (mark, call) in &calls {
        let result = tokio::time::timeout(SECOND, result_of(call)).await.expect("the call ends");
        let is_done = result.structured["status"] == "done";
        assert_eq!(is_done, result.structured["output"].as_str().is_some_and(|output| output.ends_with(mark)));
        assert!(!result.text.contains("a fault of its own"));
    }
    let mut ran: Vec<_> =
        team.fake.ran.lock().iter().map(|(message, record, _)| (message.clone(), record.choice)).collect();
    ran.sort();
    assert!(ran.windows(2).all(|pair| pair[0] != pair[1]));
    assert!(team.fake.stored.lock().values().all(|record| record.report.status != Status::Running));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: proptest::test_runner::RngSeed::Fixed(12), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_order_of_calls_cancels_and_closes_comes_to_rest(steps in proptest::collection::vec(step(), 1..30)) {
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap().block_on(play(steps));
    }
}

#[tokio::test(start_paused = true)]
async fn no_actor_stays_for_ever() {
    let team = Team::new();
    let top = team.start("root", "", "5").await;
    team.start(&top, "", "1").await;
    sleep(LINGER * 3).await;
    assert!(team.live().is_empty());
    assert!(team.supervisor.root().get_children()[0].get_children().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_roles_access_binds_all_beneath_and_outlasts_a_restart() {
    let team = Team::new();
    let top = team.start("root", "modest", "900").await;
    let beneath = team.start(&top, "free", "900").await;
    let restarted = Team::on(Arc::new(Fake { stored: team.fake.stored.lock().clone().into(), ..Fake::default() }));
    restarted.call(&top, "send_message", json!({ "subagent_id": beneath, "message": "x" })).await;
    result_of(&restarted.send(&top, "x")).await;
    let ran = [team, restarted].map(|team| team.fake.ran.lock().clone()).concat();
    let given = ran.iter().map(|(_, record, access)| record.terms.settings(&record.terms.choices[0], *access));
    let rights: Vec<_> = given.map(|settings| (settings.access, settings.role_access)).collect();
    assert_eq!(rights, [(Access::WorkspaceWrite, Some(Access::WorkspaceWrite)); 4]);
}
