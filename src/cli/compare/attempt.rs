//! One agent's attempt at the task: its subagent, the check on its work, and its close.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use dsh_supervisor::actors::Supervisor;
use dsh_supervisor::actors::check::{self, Check, Verdict};
use dsh_supervisor::actors::subagent::CallEvent;
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::common::isolation::Isolation;
use dsh_supervisor::config::Routes;
use dsh_supervisor::delegation::{Caller, ChangeState, Report, Status, Tool};
use dsh_supervisor::history::title;
use dsh_supervisor::process::Keeper;
use dsh_supervisor::runtime::{sleep_unpaused, unblock};
use dsh_supervisor::worktrees::Folder;
use serde::Serialize;
use serde_json::json;
use tokio::sync::{Mutex, Semaphore, watch};

use super::progress::Step;
use crate::cli::bad_usage;
use crate::cli::table::name_of;

#[derive(Clone)]
pub struct Contender {
    /// As it was typed.
    pub name: String,
    pub agent: String,
    pub model: Option<String>,
}

impl Contender {
    pub fn list(typed: &str, most: usize, routes: &Routes) -> Result<Vec<Self>, Failure> {
        let read = |name: &str| {
            let split = name.split_once('/').filter(|_| !routes.all.contains_key(name));
            let (agent, model) = split.map_or((name, None), |(agent, model)| (agent, Some(model.into())));
            Self { name: name.into(), agent: agent.into(), model }
        };
        let all: Vec<_> = typed.split([',', '，']).map(str::trim).filter(|name| !name.is_empty()).map(read).collect();
        if !(2..=most).contains(&all.len()) {
            return Err(bad_usage(format!(
                "give 2 to {most} agents with commas between them, as in `claude-code,codex`"
            )));
        }
        Ok(all)
    }
}

/// What is the same for all.
pub struct Terms {
    pub supervisor: Supervisor,
    pub keeper: Arc<Keeper>,
    pub folder: Folder,
    pub caller: Caller,
    pub prompt: String,
    pub role: Option<String>,
    pub check: Option<String>,
    pub timeout: Option<Duration>,
    /// One permit for each process that may run. An agent that waited in the supervisor's queue would lose that time.
    pub working: Semaphore,
    /// Checks take turns, since tests tend to assume that they have the machine's ports and databases to themselves.
    pub checking: Mutex<()>,
    pub interrupted: watch::Receiver<bool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub agent: String,
    /// The route that took over from it, whose work this then is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<String>,
    pub duration_ms: u64,
    /// `--timeout` is why it was cancelled.
    pub timed_out: bool,
    /// Absent without `--check`, and if the agent did not finish.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    #[serde(flatten)]
    pub report: Report,
}

impl Attempt {
    pub fn who(&self) -> String {
        self.fallback.as_ref().map_or_else(|| self.agent.clone(), |route| format!("{route} (for {})", self.agent))
    }

    pub fn has_succeeded(&self) -> bool {
        self.report.status == Status::Done && self.check.as_ref().is_none_or(|check| check.verdict == Verdict::Passed)
    }

    pub fn outcome(&self) -> String {
        if self.timed_out { "timed out".into() } else { name_of(&self.report.status).replace('_', " ") }
    }

    pub fn verdict(&self) -> String {
        self.check.as_ref().map(|check| name_of(&check.verdict).replace('_', " ")).unwrap_or_default()
    }

    pub fn branch(&self) -> Option<&str> {
        self.report.changes.as_ref()?.branch.as_deref()
    }
}

pub async fn run(terms: Arc<Terms>, contender: Contender, tell: impl Fn(Step)) -> Attempt {
    tell(Step::Doing("waits for its turn".into()));
    let turn = terms.working.acquire().await;
    tell(Step::Doing("working".into()));
    let began = Instant::now();
    let (report, timed_out) = terms.delegate(&contender, &tell).await;
    drop(turn);
    let fallback = Some(report.route.provider.clone()).filter(|route| !route.is_empty() && *route != contender.agent);
    let duration_ms = began.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
    let mut attempt = Attempt { agent: contender.name, fallback, duration_ms, timed_out, check: None, report };
    let id = attempt.report.subagent_id.clone();
    match terms.check.as_deref().filter(|_| attempt.report.status == Status::Done) {
        Some(line) => terms.check_and_close(line, &mut attempt, &tell).await,
        None if id.is_empty() => {}
        None => drop(terms.supervisor.subagents().close(&id).await),
    }
    let verdict = attempt.check.as_ref().map(|_| format!(", check {}", attempt.verdict())).unwrap_or_default();
    tell(Step::Ended(attempt.outcome() + &verdict));
    attempt
}

impl Terms {
    async fn interruption(&self) {
        _ = self.interrupted.clone().wait_for(|is| *is).await;
    }

    /// Ready at the timeout, counted from its first poll, or on a signal.
    async fn stop(&self) -> Verdict {
        tokio::select! {
            biased;
            () = self.interruption() => Verdict::Cancelled,
            () = sleep_unpaused(self.timeout.unwrap_or(Duration::MAX)) => Verdict::TimedOut,
        }
    }

    /// Also says whether the timeout stopped it.
    async fn delegate(&self, Contender { name, agent, model }: &Contender, tell: impl Fn(Step)) -> (Report, bool) {
        let label = format!("{name}: {}", title(&self.prompt));
        let arguments = json!({
            "prompt": self.prompt, "provider": agent, "model": model, "role": self.role,
            "description": label, "isolation": Isolation::Worktree,
        });
        let call = self.supervisor.call(self.caller.clone(), Tool::SubagentRole.name(), arguments);
        let (mut stop, mut stopped, prefix) = (pin!(self.stop()), None, format!("{label}: "));
        let result = loop {
            tokio::select! {
                event = call.next() => match event {
                    CallEvent::Progress(text) => tell(Step::Doing(text.strip_prefix(&prefix).unwrap_or(&text).into())),
                    CallEvent::Done(result) => break result,
                },
                why = &mut stop, if stopped.is_none() => {
                    stopped = Some(why);
                    call.cancel();
                }
            }
        };
        let not_begun = |_| match stopped {
            Some(_) => Report { status: Status::Cancelled, ..Report::default() },
            None => Report { status: Status::Failed, error: Some(result.text), ..Report::default() },
        };
        let report: Report = serde_json::from_value(result.structured).unwrap_or_else(not_begun);
        let timed_out = stopped == Some(Verdict::TimedOut) && report.status == Status::Cancelled;
        (report, timed_out)
    }

    async fn check_and_close(&self, line: &str, Attempt { check, report, .. }: &mut Attempt, tell: impl Fn(Step)) {
        let (subagents, id) = (self.supervisor.subagents(), report.subagent_id.clone());
        tell(Step::Doing("waits for its check".into()));
        let turn = self.checking.lock().await;
        tell(Step::Doing(format!("check: {line}")));
        let folder = self.folder.clone();
        let before = unblock(move || folder.unmerged().ok()).await.flatten();
        *check = Some(self.run_check(line, report).await.unwrap_or_else(Into::into));
        drop(turn);
        subagents.close(&id).await;

        // The close has saved what the check wrote. That is undone, unless the work had not been saved before it.
        let was_saved =
            report.changes.as_ref().is_some_and(|it| it.branch.is_some() || it.state == ChangeState::Unchanged);
        if let Some(before) = before.filter(|_| was_saved) {
            let folder = self.folder.clone();
            if let Some(Err(error)) = unblock(move || folder.put_back(&id, &before)).await {
                report.note(format!("Its branch also holds what the check wrote: {error}"));
            }
        }
    }

    async fn run_check(&self, line: &str, report: &Report) -> Result<Check, Failure> {
        let (subagents, routes) = (self.supervisor.subagents(), self.supervisor.routes());
        let (route, id) = (routes.get(&report.route.provider)?, &report.subagent_id);
        let place = subagents.place_of(id).worktree.zip(subagents.folder_of(id));
        let (worktree, cwd) = place.ok_or_else(|| bad_usage("its worktree is gone"))?;
        let command = route.shell_command(line, &cwd, &worktree, self.caller.access);
        Ok(check::run(route, &*self.keeper, &command, self.stop()).await)
    }
}
