//! Begins and ends the runs of one supervisor. No call waits for the disk, and none fails.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use uuid::Uuid;

use super::database::Writer;
use super::recording::Draft;
use super::{Activity, FrontEnd, Recording, Run, RunHistory, RunKind, TurnRecording, now};
use crate::common::secrets::{Secrets, is_count, is_secret_name};
use crate::common::turn::{Purpose, TurnRequest};
use crate::config::HostEnv;
use crate::delegation::{Report, Status};
use crate::process::variable;
use crate::store::queue::Queue;
use crate::store::{files, key};

const SWITCH: &str = "DSH_SUPERVISOR_HISTORY";
const ID_DIGITS: usize = 12;

/// Those of all supervisors in this process.
static QUEUES: Mutex<Vec<Weak<Queue<Writer>>>> = Mutex::new(Vec::new());

/// Blocks. Without it, a program that exits right after a turn would leave that run unrecorded, or as interrupted.
pub fn store_before_exit() {
    let queues: Vec<_> = QUEUES.lock().iter().filter_map(Weak::upgrade).collect();
    queues.iter().filter_map(|queue| queue.write_here().err()).for_each(|error| tracing::warn!(%error));
}

#[derive(Clone, Default)]
pub struct Recorder(Arc<Inner>);

#[derive(Default)]
struct Inner {
    /// By session, the runs under way.
    open: Mutex<HashMap<String, Vec<Recording>>>,
    /// Until the front end has set it, runs are followed but not stored.
    keeping: OnceLock<Keeping>,
}

struct Keeping {
    front_end: FrontEnd,
    /// Tells this host's sessions from those of the same name in another, where they are not the same conversation.
    scope: String,
    secrets: Secrets,
    /// Absent if the user has switched the history off.
    queue: Option<Arc<Queue<Writer>>>,
    history: Arc<RunHistory>,
}

impl Recorder {
    /// Stores the runs from now on, in the user's state folder. Must be called inside a tokio runtime.
    pub fn keep(&self, host: &HostEnv, front_end: FrontEnd) {
        if self.0.keeping.get().is_some() {
            return;
        }
        let (dir, id) = (host.state_dir(), Uuid::new_v4());
        // As with a supervisor's own state folder, it must exist before a sandbox starts.
        drop(files::create_private_dir(&dir));
        let is_off = |value: &str| ["off", "0", "false", "no"].contains(&&*value.trim().to_lowercase());
        let is_on = !variable(&host.env, SWITCH).is_some_and(is_off);
        let is_secret = |(name, value): &(&String, &String)| {
            is_secret_name(name) && !is_count(name, value) && !Path::new(value).is_absolute()
        };
        let credentials: Vec<_> = host.env.iter().filter(is_secret).map(|(_, value)| value.clone()).collect();
        _ = self.0.keeping.set(Keeping {
            front_end,
            scope: if matches!(front_end, FrontEnd::Mcp | FrontEnd::NodeApi) { id.to_string() } else { String::new() },
            secrets: Secrets::new(&[], &credentials),
            queue: is_on.then(|| Queue::new(Some(Writer::new(&dir, id)))),
            history: Arc::new(RunHistory::new(&dir)),
        });
        let mut queues = QUEUES.lock();
        queues.retain(|queue| queue.strong_count() > 0);
        queues.extend(self.queue().map(Arc::downgrade));
    }

    fn queue(&self) -> Option<&Arc<Queue<Writer>>> {
        self.0.keeping.get()?.queue.as_ref()
    }

    pub async fn flush(&self) {
        if let Some(queue) = self.queue() {
            queue.flush().await;
        }
    }

    /// Why the latest runs are not stored, if they are not.
    pub fn error(&self) -> Option<String> {
        self.queue()?.error()
    }

    /// The stored runs of all front ends.
    pub fn history(&self) -> Option<Arc<RunHistory>> {
        self.0.keeping.get().map(|keeping| Arc::clone(&keeping.history))
    }

    /// The id of the tree that has the session `root` at its top.
    pub fn tree_of(&self, root: &str) -> String {
        short(key(&[self.0.keeping.get().map_or("", |keeping| &keeping.scope), root]))
    }

    pub fn doing(&self, session: &str) -> Option<Activity> {
        self.find(session, |draft| draft.run.doing.is_some())?.draft.lock().run.doing.clone()
    }

    /// The run of a subagent that is at work, unless an agent CLI's turn already reports to it.
    pub fn task_without_turn(&self, session: &str) -> Option<Recording> {
        self.find(session, |draft| draft.run.kind == RunKind::Task && !draft.has_turn)
    }

    /// A subagent's turn joins the run of its task. `is_own` if the agent began it by itself.
    pub fn begin_turn(&self, request: &TurnRequest, is_own: bool) -> TurnRecording {
        let kind = match request.purpose {
            Purpose::Summary | Purpose::Compact => RunKind::Compaction,
            Purpose::Turn if is_own => RunKind::OwnTurn,
            Purpose::Turn | Purpose::Commands => RunKind::Turn,
        };
        let joins = |draft: &Draft| kind != RunKind::Compaction && draft.run.kind == RunKind::Task;
        TurnRecording::new(self.find_or_begin(&request.session, joins, kind, request.root()))
    }

    fn find(&self, session: &str, is_meant: impl Fn(&Draft) -> bool) -> Option<Recording> {
        self.0.open.lock().get(session)?.iter().find(|it| is_meant(&it.draft.lock())).cloned()
    }

    fn find_or_begin(&self, session: &str, is_meant: impl Fn(&Draft) -> bool, kind: RunKind, root: &str) -> Recording {
        let mut open = self.0.open.lock();
        let recordings = open.entry(session.into()).or_default();
        if let Some(found) = recordings.iter().find(|it| is_meant(&it.draft.lock())) {
            return found.clone();
        }
        let (key, keeping, mut draft) = (Uuid::new_v4(), self.0.keeping.get(), Draft::default());
        draft.secrets[0] = keeping.map(|keeping| keeping.secrets.clone()).unwrap_or_default();
        draft.run = Run {
            id: short(key),
            tree: self.tree_of(root),
            front_end: keeping.map(|keeping| keeping.front_end).unwrap_or_default(),
            kind,
            session: session.into(),
            started_at: now(),
            ..Run::default()
        };
        let recording = Recording { key, draft: Arc::new(Mutex::new(draft)), recorder: self.clone() };
        recordings.push(recording.clone());
        recording
    }

    pub(super) fn write(&self, recording: &Recording) {
        self.queue().into_iter().for_each(|queue| queue.put(recording.key, Arc::clone(&recording.draft)));
    }

    /// Stores `run` under a new id.
    pub(super) fn add_ended(&self, run: Run) {
        let (key, mut draft) = (Uuid::new_v4(), Draft::default());
        draft.run = Run { id: short(key), ..run };
        self.write(&Recording { key, draft: Arc::new(Mutex::new(draft)), recorder: self.clone() });
    }

    pub(super) fn forget(&self, recording: &Recording) {
        let session = recording.draft.lock().run.session.clone();
        let mut open = self.0.open.lock();
        let Some(recordings) = open.get_mut(&session) else { return };
        recordings.retain(|other| other.key != recording.key);
        if recordings.is_empty() {
            open.remove(&session);
        }
    }
}

fn short(id: Uuid) -> String {
    id.simple().to_string()[..ID_DIGITS].into()
}

/// How a subagent's latest task stands.
pub struct Task<'a> {
    pub report: &'a Report,
    pub root: &'a str,
    pub parent: &'a str,
    pub role: Option<&'a str>,
    pub label: &'a str,
    pub folder: Option<&'a Path>,
    pub prompt: Option<&'a str>,
    /// Which of its routes it runs on.
    pub choice: usize,
}

/// Keeps the runs of one subagent.
#[derive(Default)]
pub struct TaskRecorder {
    /// The latest run, and the choice of route that it is on.
    latest: Option<(Recording, usize)>,
}

impl TaskRecorder {
    /// To be called whenever a task has begun, has moved to a fallback or has ended.
    pub fn follow(&mut self, recorder: &Recorder, task: &Task) {
        let Report { status, error, notes, .. } = task.report;
        if *status == Status::Running {
            if let Some((replaced, _)) = self.running().filter(|(_, choice)| *choice < task.choice) {
                let why = replaced.draft.lock().run.error.clone();
                replaced.end(Status::Failed, why.as_ref().or(notes.last()).map(String::as_str));
            }
            if self.running().is_none() {
                self.latest = Some((Self::begin(recorder, task), task.choice));
            }
        }
        let Some((recording, _)) = self.running() else { return };
        recording.change(|draft| describe(draft, task));
        if *status != Status::Running {
            recording.end(*status, error.as_deref());
        }
    }

    fn running(&self) -> Option<&(Recording, usize)> {
        self.latest.as_ref().filter(|(recording, _)| recording.draft.lock().run.outcome == Status::Running)
    }

    fn begin(recorder: &Recorder, task: &Task) -> Recording {
        // dsh may start a subagent's turn before its actor has heard of the task.
        let is_its_turn = |draft: &Draft| draft.run.kind == RunKind::Turn;
        let recording = recorder.find_or_begin(&task.report.subagent_id, is_its_turn, RunKind::Task, task.root);
        recording.change(|draft| {
            let clean = |text: &str| Some(draft.clean(text)).filter(|text| !text.is_empty());
            let (label, prompt) = (clean(task.label), task.prompt.and_then(clean));
            let run = &mut draft.run;
            (run.kind, run.label, run.prompt) = (RunKind::Task, label, prompt.or(run.prompt.take()));
            (run.parent, run.tree) = (Some(task.parent.into()), recorder.tree_of(task.root));
            run.folder = task.folder.map(|folder| folder.to_string_lossy().into_owned()).or(run.folder.take());
        });
        recording
    }
}

/// An actor that dies takes its task with it.
impl Drop for TaskRecorder {
    fn drop(&mut self) {
        self.running().into_iter().for_each(|(recording, _)| recording.end(Status::Interrupted, None));
    }
}

fn describe(draft: &mut Draft, Task { report, role, .. }: &Task) {
    draft.run.role = role.map(Into::into);
    report.changes.iter().for_each(|changes| draft.set_files(changes));
    if !draft.has_turn {
        draft.run.agent.clone_from(&report.route.provider);
        draft.run.model = Some(report.route.model.clone()).filter(|model| !model.is_empty());
    }
}
