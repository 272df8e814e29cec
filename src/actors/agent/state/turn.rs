//! A turn from its prompt to its end.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::approvals::OpenApprovals;
use super::{Job, PreparedLaunch};
use crate::actors::outbox::Flow;
use crate::common::events::{Finish, NoticeKind, Subject};
use crate::common::failure::{Cause, Failure};
use crate::common::words::{listed, words};
use crate::permissions::sandbox::{Note, Watch};
use crate::protocols::{Wire, codex};

/// How long the protocol's own interrupt gets before SIGTERM.
const INTERRUPT_PATIENCE: Duration = Duration::from_secs(3);
/// On another machine, the far end escalates by itself, and the work has to come home.
const REMOTE_INTERRUPT_PATIENCE: Duration = Duration::from_secs(15);
/// For a route with no `timeoutMs`.
const SILENCE_LIMIT: Duration = Duration::from_secs(600);
/// How long an outage may last before a fallback takes the task. One failed request is often no outage.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Progress {
    /// The agent is in a turn, and a `Finish` will come.
    Working,
    /// The agent has answered, but its background subagents have not.
    AwaitingSubagents,
    /// The agent is between turns; this one is open only to carry a request of its background work.
    Asking,
}

#[derive(Debug, Clone, Copy)]
pub enum TurnDeadline {
    IgnoredInterrupt,
    /// The route's `timeoutMs`.
    Limit(Duration),
    Silence(Duration),
    /// A fallback is to take over from a CLI that keeps retrying.
    Fallback,
}

pub struct OpenTurn {
    pub job: Job,
    /// Requests are judged by this. It is replaced when the rights change in mid-turn.
    pub prepared: Arc<PreparedLaunch>,
    pub approvals: OpenApprovals,
    progress: Progress,
    /// Set by an interrupt: how the turn ends once the agent has stopped, whatever the agent says.
    forced_finish: Option<Finish>,
    /// When an ignored interrupt turns into SIGTERM.
    interrupt_deadline: Option<Instant>,
    /// The turn's limit counts from here. It moves forward by all time that was not the agent's.
    started: Instant,
    /// The start by the clock that stamps files.
    began: SystemTime,
    /// Present if it may write in our sandbox.
    guarded_files: Option<Watch>,
    /// Silence counts from here at the earliest.
    quiet_since: Instant,
    retry: Option<Retry>,
    /// Tells the agent when its subagents wait for a person. It ends with the turn.
    watcher: Option<JoinSet<()>>,
    /// For each of its calls of a delegation tool, the signal that cancels the call.
    calls: Vec<oneshot::Sender<()>>,
}

/// A failed model request that the CLI is trying again.
struct Retry {
    failure: Failure,
    since: Instant,
    /// The outbox's count of progress at that time. Once that has grown, the retry has worked.
    progress: usize,
}

impl OpenTurn {
    pub fn new(job: Job, prepared: Arc<PreparedLaunch>, progress: Progress) -> Self {
        let now = Instant::now();
        let started = job.spawned_at().unwrap_or(now);
        let writing = prepared.launch.sandbox.as_ref().filter(|policy| policy.writes);
        Self {
            started,
            guarded_files: writing.map(|policy| Watch::begin(policy, SystemTime::now() - (now - started))),
            job,
            prepared,
            approvals: OpenApprovals::default(),
            progress,
            forced_finish: None,
            interrupt_deadline: None,
            began: SystemTime::now(),
            quiet_since: now,
            retry: None,
            watcher: None,
            calls: Vec::new(),
        }
    }

    pub fn progress(&self) -> Progress {
        self.progress
    }

    pub(super) fn set_working(&mut self) {
        self.progress = Progress::Working;
    }

    /// The agent has answered while its background subagents work. True if the turn stays open for them.
    pub(super) fn stay_open_for_subagents(&mut self) -> bool {
        if self.is_interrupted() || (!self.job.request.await_background && self.approvals.is_empty()) {
            return false;
        }
        self.progress = if self.job.request.await_background { Progress::AwaitingSubagents } else { Progress::Asking };
        true
    }

    /// Whether a turn that expects no `Finish` from the agent has nothing left to wait for.
    pub fn has_run_out(&self, has_subagents: bool) -> bool {
        match self.progress {
            Progress::Working => false,
            Progress::AwaitingSubagents => !has_subagents && !self.is_interrupted(),
            Progress::Asking => self.approvals.is_empty(),
        }
    }

    fn is_remote(&self) -> bool {
        self.prepared.route.machine().is_some()
    }

    pub fn is_interrupted(&self) -> bool {
        self.forced_finish.is_some()
    }

    /// Fixes how the turn ends, unless that is fixed already, and drops the output that its reader has no room for.
    pub fn force_finish(&mut self, finish: &Finish) {
        self.forced_finish.get_or_insert_with(|| finish.clone());
        self.job.outbox.set_flow(Flow::Draining);
    }

    /// As [`Self::force_finish`], and gives the agent a limited time to stop.
    pub fn interrupt(&mut self, finish: &Finish) {
        self.force_finish(finish);
        let patience = if self.is_remote() { REMOTE_INTERRUPT_PATIENCE } else { INTERRUPT_PATIENCE };
        self.interrupt_deadline.get_or_insert(Instant::now() + patience);
        self.calls.drain(..).for_each(|call| _ = call.send(()));
    }

    /// `cancel` gets a value if the turn is interrupted.
    pub fn add_call(&mut self, cancel: oneshot::Sender<()>) {
        self.calls.retain(|call| !call.is_closed());
        if self.is_interrupted() {
            _ = cancel.send(());
        } else {
            self.calls.push(cancel);
        }
    }

    pub fn take_forced_finish(&mut self) -> Option<Finish> {
        self.forced_finish.take()
    }

    /// Closes an open request, and gives what it asked. The wait for a person counts towards no limit.
    pub fn settle(&mut self, id: &str) -> Option<Subject> {
        let (subject, waited) = self.approvals.close(id)?;
        waited.inspect(|waited| self.discount(*waited));
        Some(subject)
    }

    /// Runs `watch` for the rest of the turn, once, and only if the turn has a limit that a subagent could use up.
    pub fn watch_subagents<Watch: Future<Output = ()> + Send + 'static>(&mut self, watch: impl FnOnce(u32) -> Watch) {
        if self.prepared.route.timeout.is_some() && self.watcher.is_none() {
            self.watcher.insert(JoinSet::new()).spawn(watch(self.job.id));
        }
    }

    pub fn set_held_up(&mut self, is_held_up: bool) {
        self.approvals.set_held_up(is_held_up).inspect(|waited| self.discount(*waited));
    }

    /// Leaves time that was not the agent's out of the turn's limits.
    fn discount(&mut self, time: Duration) {
        self.started += time;
        self.restart_silence();
    }

    /// The agent takes this turn's prompt up only now that `ahead` is over.
    pub(super) fn discount_wait_behind(&mut self, ahead: &Self) {
        self.discount(self.started.max(ahead.started).elapsed());
    }

    /// Leaves a pause of the host out of the turn's limits.
    pub fn discount_pause(&mut self, time: Duration) {
        self.started = (self.started + time).min(Instant::now());
        self.interrupt_deadline = self.interrupt_deadline.map(|at| at + time);
        self.restart_silence();
    }

    pub fn restart_silence(&mut self) {
        self.quiet_since = Instant::now();
    }

    /// Whether the agent has a reason to be silent: a tool or a subagent runs, or the reader holds it up.
    pub fn may_be_silent(&self) -> bool {
        let tally = self.job.outbox.tally();
        tally.tools_running > 0 || tally.is_full || self.progress == Progress::AwaitingSubagents
    }

    pub fn next_deadline(&self, last_output: Instant) -> Option<(Instant, TurnDeadline)> {
        let (start, time, due) = match (self.interrupt_deadline, self.prepared.route.timeout) {
            (Some(at), _) => return Some((at, TurnDeadline::IgnoredInterrupt)),
            _ if self.approvals.stops_clock() => return None,
            // The far end keeps the turn to its limits.
            _ if self.is_remote() => return self.fallback_at().map(|at| (at, TurnDeadline::Fallback)),
            (None, Some(limit)) => (self.started, limit, TurnDeadline::Limit(limit)),
            (None, None) => (last_output.max(self.quiet_since), SILENCE_LIMIT, TurnDeadline::Silence(SILENCE_LIMIT)),
        };
        let limit = start.checked_add(time).map(|at| (at, due));
        limit.into_iter().chain(self.fallback_at().map(|at| (at, TurnDeadline::Fallback))).min_by_key(|(at, _)| *at)
    }

    /// The CLI says that it will send a failed model request again.
    pub fn note_retry(&mut self, failure: Failure) {
        let since = self.open_retry().map_or_else(Instant::now, |retry| retry.since);
        self.retry = Some(Retry { failure, since, progress: self.job.outbox.tally().progress });
    }

    /// The retry that the CLI is still in, as far as its output tells.
    fn open_retry(&self) -> Option<&Retry> {
        self.retry.as_ref().filter(|retry| retry.progress == self.job.outbox.tally().progress)
    }

    /// Why the turn has stalled, if it is over a failed request.
    pub fn retried_failure(&self) -> Option<Failure> {
        self.open_retry().map(|retry| retry.failure.clone())
    }

    /// When the retry is given up, for another agent to take the task.
    fn fallback_at(&self) -> Option<Instant> {
        let (retry, job) = (self.open_retry()?, &self.job);
        let (is_limit, had_effects) = (retry.failure.cause == Cause::RateLimit, job.outbox.tally().had_effects);
        let can_move = job.failover.as_ref().is_some_and(|it| it.has_next(job.request.purpose));
        // Work that is under way is not broken off for a limit that passes in a moment.
        let patience = if is_limit && !had_effects { Duration::ZERO } else { OUTAGE_PATIENCE };
        ((can_move && is_limit) || (job.request.replaceable && !had_effects)).then(|| retry.since + patience)
    }

    /// The guarded files that Codex has changed with its own tool for edits, or that are at the top of the workspace.
    fn changed_by_codex(&self, edited: &[String]) -> Vec<PathBuf> {
        let launch = &self.prepared.launch;
        if launch.tuning.sandbox.as_deref() != Some("workspace-write") || !self.job.outbox.tally().had_effects {
            return Vec::new();
        }
        let by_profile =
            if let Wire::Codex(codex::Options { guarded, .. }) = &launch.setup.wire { &guarded[..] } else { &[] };
        let guards = || by_profile.iter().map(String::as_str).chain(codex::GUARDED_BY_SANDBOX);
        let mut changes = launch.policy.guarded_changes(edited, self.began);
        changes.retain(|path| !guards().any(|name| path.starts_with(name)));
        changes
    }

    /// Present if a command may have written something in our sandbox.
    fn watch_of_commands(&self) -> Option<&Watch> {
        let (is_whole, tally) = (self.prepared.launch.command.sandbox.is_some(), self.job.outbox.tally());
        // A custom command that runs once need not say what it does.
        let may_have = tally.ran_command || (is_whole && (tally.had_effects || !self.prepared.is_resident()));
        self.guarded_files.as_ref().filter(|_| may_have)
    }

    /// The guarded files that a command in our sandbox has made.
    fn made_by_commands(&self, edited: &[String]) -> Vec<PathBuf> {
        let launch = &self.prepared.launch;
        let is_whole = launch.command.sandbox.is_some();
        let mut made = self.watch_of_commands().map(Watch::appeared).unwrap_or_default();
        // Such an edit by a preset's own tool was asked about.
        let is_edited = |path: &Path| {
            let whole = launch.policy.workspace.join(path);
            edited.iter().any(|edited| launch.policy.workspace.join(edited).starts_with(&whole))
        };
        made.retain(|path| is_whole || !is_edited(path));
        made
    }

    fn tell_sandbox_notes(&self) {
        let Some((watch, policy)) = self.watch_of_commands().zip(self.prepared.launch.sandbox.as_ref()) else { return };
        watch.catch_up(self.prepared.route.sandbox_binary());
        for note in [Note::Updated, Note::Stale, Note::Skipped, Note::Removed] {
            let Some(files) = Some(note.take(&policy.workspace)).filter(|files| !files.is_empty()) else { continue };
            let files = listed(files);
            let text = match note {
                Note::Updated => words!(
                    "git moved to another commit, so these guarded files now have the version that you committed there: {files}.",
                    "git 切换到了另一个提交，因此以下受保护的文件现在是你在那里提交的版本：{files}。"
                ),
                Note::Stale => words!(
                    "git could not update what the sandbox keeps read-only: {files}. Unless that has been put right, a commit \
                     can undo the change that git was to make there, so look at `git status` and at this turn's commits.",
                    "git 无法更新在沙箱中只读的以下文件：{files}。如果尚未修正，提交可能会撤销 git 本应在那里做的更改，请检查 `git status` 和这一轮的提交。"
                ),
                Note::Skipped => words!(
                    "git's index could not be written in {files}, so the guarded files there are still marked skip-worktree and \
                     `git status` hides changes to them. Remove `index.lock` if no git is running; the next command clears the marks.",
                    "无法写入 {files} 的 git 索引，因此其中受保护的文件仍标记为 skip-worktree，`git status` 不会显示它们的更改。如果没有 git 在运行，请删除 `index.lock`；下一条命令会清除这些标记。"
                ),
                Note::Removed => words!(
                    "A command made {files}, from which git would take its settings. The sandbox has removed that.",
                    "某条命令创建了 {files}，git 会从中读取设置。沙箱已将其删除。"
                ),
            };
            self.job.notify(NoticeKind::Other, text);
        }
    }

    /// No sandbox can guard a file that does not exist yet, so the user hears of those that it has let through.
    pub fn tell_guarded_changes(&self) {
        self.tell_sandbox_notes();
        let edited = self.job.outbox.take_edited();
        let mut changes = [self.changed_by_codex(&edited), self.made_by_commands(&edited)].concat();
        changes.sort();
        changes.dedup();
        if !changes.is_empty() {
            let (route, files) = (&self.prepared.route.name, listed(changes.iter().map(|path| path.to_string_lossy())));
            let text = words!(
                "Changed in this turn, where the sandbox of {route} cannot guard: {files}. Such a file can run code or \
                 widen an agent's rights later, so look at it.",
                "这一轮中，{route} 的沙箱无法保护的以下位置发生了更改：{files}。这类文件之后可能运行代码或扩大智能体的权限，请检查。"
            );
            self.job.notify(NoticeKind::Other, text);
        }
    }
}
