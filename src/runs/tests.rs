use std::path::Path;

use super::database::{MAX_RUNS, Writer};
use super::*;
use crate::common::events::{Event, Finish, NoticeKind, Refusal, Tool, ToolKind};
use crate::common::turn::{Message, TurnRequest};
use crate::config::HostEnv;
use crate::delegation::{Report, RouteName};

const SECRET: &str = "hunter2-hunter2";

fn recorder(home: &Path) -> Recorder {
    let folder = home.to_str().unwrap();
    let env = [("XDG_STATE_HOME", folder), ("LOCALAPPDATA", folder), ("MY_TOKEN", SECRET)];
    let host = HostEnv {
        env: env.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
        binary: "".into(),
        own_paths: Vec::new(),
    };
    let recorder = Recorder::default();
    recorder.keep(&host, FrontEnd::Dsh);
    recorder
}

fn turn(recorder: &Recorder, session: &str, route: &str, prompt: &str) -> TurnRecording {
    let (session, route, cwd) = (session.into(), route.into(), Some("/work".into()));
    let request = TurnRequest { session, route, cwd, messages: vec![Message::user(prompt)], ..TurnRequest::default() };
    let turn = recorder.begin_turn(&request, false);
    turn.describe(&request, None);
    turn
}

async fn runs(recorder: &Recorder) -> Vec<Run> {
    recorder.flush().await;
    recorder.history().unwrap().runs(&RunQuery::default()).unwrap()
}

fn command(text: &str, status: ToolStatus) -> Tool {
    Tool {
        id: text.into(),
        kind: ToolKind::Execute,
        title: text.into(),
        command: Some(text.into()),
        status,
        ..Tool::default()
    }
}

fn tokens(input_tokens: u64, cost_usd: Option<f64>) -> Usage {
    Usage { input_tokens, cost_usd, ..Usage::default() }
}

fn task<'a>(report: &'a Report, choice: usize) -> Task<'a> {
    Task { report, root: "lead", parent: "lead", role: Some("coder"), label: "fix", folder: None, prompt: None, choice }
}

fn report(provider: &str, status: Status) -> Report {
    let route = RouteName { provider: provider.into(), model: "m".into() };
    Report { subagent_id: "child".into(), route, status, ..Report::default() }
}

#[tokio::test]
async fn a_turn_keeps_its_commands_denials_and_files_and_no_secret() {
    let home = tempfile::tempdir().unwrap();
    let recorder = recorder(home.path());
    let mut turn = turn(&recorder, "s", "codex", &format!("{}{SECRET}", "é".repeat(197)));
    let edit =
        Tool { kind: ToolKind::Edit, status: ToolStatus::Done, paths: vec!["/work/a.rs".into()], ..Tool::default() };
    let login = format!("login {SECRET}");
    for tool in [
        command("rm -r /", ToolStatus::Running),
        command(&login, ToolStatus::Running),
        Tool { refused: Some(Refusal::Denied), ..command("rm -r /", ToolStatus::Failed) },
        edit.clone(),
        edit,
    ] {
        turn.hear(&Event::Tool(Box::new(tool)));
    }
    turn.hear(&Event::notice(NoticeKind::Denied, "Denied: rm -r /\nNobody can be asked."));
    assert_eq!(recorder.doing("s"), Some(Activity::Tool { title: "login [redacted]".into() }));
    turn.hear(&Event::Tool(Box::new(Tool { exit_code: Some(3), ..command(&login, ToolStatus::Failed) })));
    turn.finish(&Finish::Done);

    let [run] = &runs(&recorder).await[..] else { panic!() };
    let failed = Command { command: "login [redacted]".into(), status: ToolStatus::Failed, exit_code: Some(3) };
    assert_eq!((&run.commands, &run.denied), (&vec![failed], &vec!["Denied: rm -r /".to_owned()]));
    assert_eq!(run.files, [ChangedFile { path: "a.rs".into(), ..ChangedFile::default() }]);
    assert!(run.prompt.as_ref().unwrap().ends_with("é[redac…"));
    assert_eq!((run.outcome, recorder.doing("s")), (Status::Done, None));
}

#[tokio::test]
async fn what_has_no_room_is_counted() {
    let home = tempfile::tempdir().unwrap();
    let recorder = recorder(home.path());
    let mut turn = turn(&recorder, "s", "codex", "go");
    for (n, status) in (0..130).flat_map(|n| [(n, ToolStatus::Running), (n, ToolStatus::Done)]) {
        turn.hear(&Event::Tool(Box::new(command(&n.to_string(), status))));
    }
    let run = runs(&recorder).await.remove(0);
    assert_eq!((run.commands.len(), run.omitted.commands), (100, 30));
}

#[tokio::test]
async fn a_task_is_one_run_for_each_route_and_counts_its_tokens_once() {
    let home = tempfile::tempdir().unwrap();
    let (recorder, mut subagent) = (recorder(home.path()), TaskRecorder::default());
    // The turn comes first, as it may in dsh.
    let mut first = turn(&recorder, "child", "codex", "do it");
    subagent.follow(&recorder, &task(&report("codex", Status::Running), 0));
    first.hear(&Event::Usage(tokens(5, Some(0.25))));
    first.finish(&Finish::Done);
    let mut second = turn(&recorder, "child", "codex", "the results");
    second.hear(&Event::Usage(tokens(6, Some(0.5))));
    second.finish(&Finish::Cancelled);
    assert!(recorder.task_without_turn("child").is_none());

    subagent.follow(&recorder, &task(&report("native", Status::Running), 1));
    recorder.task_without_turn("child").unwrap().spend(tokens(100, None));
    subagent.follow(&recorder, &task(&report("native", Status::OverBudget), 1));

    let mut runs = runs(&recorder).await;
    runs.sort_by(|a, b| a.agent.cmp(&b.agent));
    let seen: Vec<_> = runs.iter().map(|run| (&*run.agent, run.outcome, run.usage, run.prompt.as_deref())).collect();
    let codex = ("codex", Status::Failed, tokens(11, Some(0.75)), Some("do it"));
    assert_eq!(seen, [codex, ("native", Status::OverBudget, tokens(100, None), None)]);
    let timeline = recorder.history().unwrap().timeline(&recorder.tree_of("lead"), None).unwrap().unwrap();
    let Total { runs, runs_with_cost, usage, .. } = timeline.total;
    assert_eq!((timeline.lanes.len(), runs, runs_with_cost, usage), (1, 2, 1, tokens(111, Some(0.75))));
}

fn stored(n: i64, agent: &str) -> Run {
    let (id, started_at) = (format!("{n:012x}"), n * 1000);
    Run { id, started_at, tree: "f".into(), agent: agent.into(), outcome: Status::Done, ..Run::default() }
}

#[test]
fn only_the_run_of_a_host_that_has_ended_is_interrupted() {
    let dir = tempfile::tempdir().unwrap();
    let host = |n| {
        let writer = Writer::new(dir.path(), uuid::Uuid::new_v4());
        writer.store(&[Run { outcome: Status::Running, ..stored(n, "a") }]).unwrap();
        writer
    };
    let outcomes =
        || Vec::from_iter(RunHistory::new(dir.path()).runs(&RunQuery::default()).unwrap().iter().map(|it| it.outcome));
    let (first, _second) = (host(1), host(2));
    assert_eq!(outcomes(), [Status::Running, Status::Running]);
    drop(first);
    assert_eq!(outcomes(), [Status::Interrupted, Status::Running]);
    let _third = host(3);
    assert_eq!(outcomes(), [Status::Interrupted, Status::Running, Status::Running]);
    assert_eq!(std::fs::read_dir(dir.path().join("hosts")).unwrap().count(), 2);
}

#[test]
fn the_oldest_runs_go_and_the_totals_follow() {
    let dir = tempfile::tempdir().unwrap();
    let (writer, history) = (Writer::new(dir.path(), uuid::Uuid::new_v4()), RunHistory::new(dir.path()));
    let costly = |n, agent| Run { usage: tokens(u64::MAX, Some(0.1)), ..stored(n, agent) };
    writer.store(&[costly(0, "old"), costly(1, "new"), costly(2, "new"), stored(3, "new")]).unwrap();
    // Making that many runs would take seconds.
    let db = rusqlite::Connection::open(dir.path().join("history.db")).unwrap();
    db.execute("UPDATE totals SET runs = runs + ? WHERE kind = 'agent' AND name = 'new'", [MAX_RUNS - 2]).unwrap();
    writer.store(&[costly(2, "new")]).unwrap();
    let ids = Vec::from_iter(history.runs(&RunQuery::default()).unwrap().into_iter().map(|run| run.started_at));
    assert_eq!((ids, history.totals(Grouping::Agent, None).unwrap().len()), (vec![2000, 3000], 1));
    let [day] = &history.totals(Grouping::Day, None).unwrap()[..] else { panic!() };
    assert_eq!((day.runs, day.runs_with_cost, day.usage.cost_usd), (2, 1, Some(0.1)));
}

#[test]
fn an_id_names_a_run_a_tree_or_a_session_and_a_tree_is_in_order() {
    let dir = tempfile::tempdir().unwrap();
    let sessions = [("lead", None), ("a", Some("lead")), ("b", Some("lead")), ("a1", Some("a")), ("lead", None)];
    let run = |(n, (session, parent)): (i64, (&str, Option<&str>))| Run {
        session: session.into(),
        parent: parent.map(Into::into),
        ..stored(n, "x")
    };
    Writer::new(dir.path(), uuid::Uuid::new_v4()).store(&(10..).zip(sessions).map(run).collect::<Vec<_>>()).unwrap();
    let history = RunHistory::new(dir.path());
    let count = |id: &str| history.runs(&RunQuery { id: Some(id.into()), limit: None }).map(|runs| runs.len()).ok();
    assert_eq!(["00000000000A", "f", "lead", "9", "000"].map(count), [Some(1), Some(5), Some(2), Some(0), None]);
    let lanes = history.timeline("f", None).unwrap().unwrap().lanes;
    let lanes: Vec<_> = lanes.iter().map(|lane| (lane.depth, &*lane.runs[0].session, lane.runs.len())).collect();
    assert_eq!(lanes, [(0, "lead", 2), (1, "a", 1), (2, "a1", 1), (1, "b", 1)]);
}
