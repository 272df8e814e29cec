//! What an agent knows about its live process.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::{PreparedLaunch, Shell};
use crate::actors::link::{Link, Started};
use crate::actors::policy::admission::Use;
use crate::actors::remote::Remote;
use crate::common::turn::TurnRequest;
use crate::common::words::{Words, words};
use crate::process::{Member, ProcessTree};
use crate::protocols::{Output, Protocol, Resume};

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(120);
/// After this much of a handshake, the user hears what it may be waiting for.
const SLOW_HANDSHAKE: Duration = Duration::from_secs(20);
const SHORTEST_RECOUNT: Duration = Duration::from_secs(1);
/// dsh allows a whole shutdown 5 s.
const LONGEST_SHUTDOWN_GRACE: Duration = Duration::from_secs(4);
/// The keeper sends SIGKILL itself when the grace is over; ours is for a keeper that cannot.
const KEEPER_SLACK: Duration = Duration::from_millis(200);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Phase {
    Starting,
    Ready,
    /// SIGTERM has been sent. SIGKILL follows at `kill_at`, which is `None` once it has been sent.
    Stopping {
        kill_at: Option<Instant>,
    },
}

#[derive(Debug, Clone, Copy)]
pub enum ProcessDeadline {
    Kill,
    SlowHandshake,
    Handshake(Duration),
    /// The route's `timeoutMs`, where that is shorter than the limit on a handshake.
    TurnLimit(Duration),
    Idle,
    /// Time to see whether what the tools left running is still there.
    Recount,
}

pub struct Process {
    id: u32,
    phase: Phase,
    /// What it was started with, or a later launch that comes to the same command.
    prepared: Arc<PreparedLaunch>,
    link: Arc<Link>,
    tree: Arc<dyn ProcessTree>,
    /// Absent if its commands do not run in our sandbox.
    pub shell: Option<Shell>,
    /// The MCP servers that the user has been told it could not connect to.
    pub failed_servers: BTreeSet<String>,
    /// Set if it runs on another machine.
    pub remote: Option<Remote>,
    started: Instant,
    idle_since: Instant,
    takes_images: bool,
    /// The session that it was told to resume.
    resumed: Option<String>,
    /// The session that it says it has. Most agents cannot resume one before its first prompt.
    session: Option<Resume>,
    first_prompt: Option<Instant>,
    /// These two are the last prompted turn's, and hold for the turns that the agent begins by itself.
    attended: bool,
    max_output_bytes: Option<usize>,
    /// Why it must not serve another turn.
    retired: Option<Words>,
    told_slow_start: bool,
    background_subagents: usize,
    background_commands: usize,
    leftovers: Leftovers,
}

/// The processes that the agent's tools have left running.
#[derive(PartialEq)]
enum Leftovers {
    None,
    Counting,
    /// By name.
    Some(Vec<String>),
}

impl Process {
    pub fn new(
        id: u32,
        prepared: Arc<PreparedLaunch>,
        Started { link, tree }: Started,
        resumed: Option<String>,
    ) -> Self {
        let now = Instant::now();
        Self {
            id,
            phase: if prepared.is_resident() { Phase::Starting } else { Phase::Ready },
            shell: Shell::new(&prepared.launch, tree.files_dir()),
            remote: None,
            prepared,
            link,
            tree,
            failed_servers: BTreeSet::new(),
            started: now,
            idle_since: now,
            takes_images: true,
            resumed,
            session: None,
            first_prompt: None,
            attended: false,
            max_output_bytes: None,
            retired: None,
            told_slow_start: false,
            background_subagents: 0,
            background_commands: 0,
            leftovers: Leftovers::None,
        }
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn is_stopping(&self) -> bool {
        matches!(self.phase, Phase::Stopping { .. })
    }

    pub fn link(&self) -> &Link {
        &self.link
    }

    pub fn speak<T>(&self, call: impl FnOnce(&mut dyn Protocol, &mut Output) -> T) -> T {
        self.link.speak(call)
    }

    pub fn tree(&self) -> &Arc<dyn ProcessTree> {
        &self.tree
    }

    pub fn prepared(&self) -> &Arc<PreparedLaunch> {
        &self.prepared
    }

    /// Takes `new` for its launch if that comes to the same command. Otherwise it keeps the old one and gives false,
    /// so that the next turn sees that the process must be replaced.
    pub fn take_up(&mut self, new: Arc<PreparedLaunch>) -> bool {
        let fits = self.prepared.shares_process_with(&new);
        if fits {
            self.prepared = new;
        }
        fits
    }

    /// Whether it can take a turn that is launched as `prepared`, in the session `resume`.
    pub fn serves(&self, prepared: &PreparedLaunch, resume: Option<&Resume>) -> bool {
        let is_same_session = self.was_prompted() || self.resumed.as_ref() == resume.map(|resume| &resume.id);
        self.retired.is_none()
            && self.prepared.is_resident()
            && self.prepared.shares_process_with(prepared)
            && is_same_session
    }

    /// The protocol says that it is ready. True if that ends the handshake.
    pub fn ready(&mut self, takes_images: bool) -> bool {
        self.takes_images = takes_images;
        let was_starting = self.phase == Phase::Starting;
        if was_starting {
            (self.phase, self.idle_since) = (Phase::Ready, Instant::now());
        }
        was_starting
    }

    /// True until the handshake says otherwise.
    pub fn takes_images(&self) -> bool {
        self.takes_images
    }

    pub fn was_told_to_resume(&self) -> bool {
        self.resumed.is_some()
    }

    pub fn session(&self) -> Option<&Resume> {
        self.session.as_ref()
    }

    /// Notes the session that the agent reports. True if a later process could resume it.
    pub fn set_session(&mut self, session: Resume) -> bool {
        self.session = Some(session);
        self.was_prompted() && self.retired.is_none()
    }

    pub fn prompted(&mut self, request: &TurnRequest, prepared: Arc<PreparedLaunch>) {
        (self.prepared, self.attended, self.max_output_bytes) = (prepared, request.attended, request.max_output_bytes);
        self.first_prompt.get_or_insert_with(Instant::now);
    }

    /// The far end has no session after all, so its next prompt is a first one.
    pub fn forget_session(&mut self) {
        (self.resumed, self.session, self.first_prompt) = (None, None, None);
    }

    pub fn was_prompted(&self) -> bool {
        self.first_prompt.is_some()
    }

    /// What stands in for the request of a turn that the agent begins by itself.
    pub fn own_turn_request(&self) -> TurnRequest {
        TurnRequest { attended: self.attended, max_output_bytes: self.max_output_bytes, ..TurnRequest::default() }
    }

    /// It serves no further turn. It stays until the next message, so that what it has running is not ended early.
    pub fn retire(&mut self, why: Words) {
        self.retired = Some(why);
    }

    pub fn why_retired(&self) -> Option<&Words> {
        self.retired.as_ref()
    }

    pub fn set_background(&mut self, subagents: usize, commands: usize) {
        (self.background_subagents, self.background_commands) = (subagents, commands);
        self.restart_idle_time();
    }

    pub fn has_subagents(&self) -> bool {
        self.background_subagents > 0
    }

    fn has_background_work(&self) -> bool {
        self.background_subagents + self.background_commands > 0
    }

    pub fn restart_idle_time(&mut self) {
        self.idle_since = Instant::now();
    }

    /// Until [`Self::counted`], it is spared as if its tools had left something running.
    pub fn begin_count(&mut self) {
        self.leftovers = Leftovers::Counting;
    }

    pub fn is_counting(&self) -> bool {
        self.leftovers == Leftovers::Counting
    }

    /// The names of those among `members`, the live processes of its tree, that its tools have started.
    pub fn started_by_tools(&self, members: Vec<Member>) -> BTreeSet<String> {
        // What is older than the first prompt is the CLI's own, such as an MCP server. Ages are coarse.
        let oldest = self.first_prompt.map_or(Duration::ZERO, |at| at.elapsed() + Duration::from_millis(50));
        let left = members.into_iter().filter(|member| member.from_tool && member.age <= oldest);
        left.map(|member| member.name).collect()
    }

    pub fn counted(&mut self, members: Vec<Member>) {
        let names = self.started_by_tools(members);
        self.leftovers = if names.is_empty() { Leftovers::None } else { Leftovers::Some(names.into_iter().collect()) };
        self.restart_idle_time();
    }

    pub fn doing(&self, has_work: bool) -> Use {
        if self.is_stopping() {
            Use::Leaving
        } else if has_work {
            Use::Busy
        } else if self.has_background_work() || self.leftovers != Leftovers::None {
            Use::Spared
        } else if self.was_prompted() {
            Use::Idle
        } else {
            Use::Warm
        }
    }

    /// What stopping it would end besides the CLI, in words.
    pub fn collateral(&self) -> Option<Words> {
        match &self.leftovers {
            Leftovers::Some(names) => {
                let names = names.join(", ");
                Some(words!("what its tools had left running ({names})", "其工具留下的进程（{names}）"))
            }
            _ if self.has_background_work() => Some(words!("its background work", "其后台任务")),
            Leftovers::None | Leftovers::Counting => None,
        }
    }

    /// `has_work` tells whether a turn is open or waiting, and `idle` is how long it may go without one.
    pub fn next_deadline(&self, has_work: bool, idle: Duration) -> Option<(Instant, ProcessDeadline)> {
        let after = |start: Instant, time, due| Some((start.checked_add(time)?, due));
        match (self.phase, self.doing(has_work), &self.leftovers) {
            (Phase::Stopping { kill_at }, ..) => kill_at.map(|at| (at, ProcessDeadline::Kill)),
            // A link has limits of its own, and may rightly wait for long.
            (Phase::Starting, ..) if self.remote.is_some() => None,
            (Phase::Starting, ..) => {
                let (limit, due) = match self.prepared.route.timeout.filter(|limit| *limit < HANDSHAKE_LIMIT) {
                    Some(limit) => (limit, ProcessDeadline::TurnLimit(limit)),
                    None => (HANDSHAKE_LIMIT, ProcessDeadline::Handshake(HANDSHAKE_LIMIT)),
                };
                if has_work && !self.told_slow_start && SLOW_HANDSHAKE < limit {
                    return after(self.started, SLOW_HANDSHAKE, ProcessDeadline::SlowHandshake);
                }
                after(self.started, limit, due)
            }
            (Phase::Ready, Use::Idle | Use::Warm, _) => after(self.idle_since, idle, ProcessDeadline::Idle),
            (Phase::Ready, Use::Spared, Leftovers::Some(_)) => {
                after(self.idle_since, idle.max(SHORTEST_RECOUNT), ProcessDeadline::Recount)
            }
            (Phase::Ready, ..) => None,
        }
    }

    pub fn set_told_slow_start(&mut self) {
        self.told_slow_start = true;
    }

    /// Leaves a pause of the host out of the limit on the handshake.
    pub fn discount_pause(&mut self, time: Duration) {
        if self.phase == Phase::Starting {
            self.started = (self.started + time).min(Instant::now());
        }
    }

    /// The time since its last output, if there has been any.
    pub fn silence(&self) -> Option<Duration> {
        Some(self.link.last_output()).filter(|last| *last > self.started).map(|last| last.elapsed())
    }

    pub fn stop(&mut self) {
        if !self.is_stopping() {
            let kill_at = Instant::now().checked_add(self.prepared.route.grace.saturating_add(KEEPER_SLACK));
            self.phase = Phase::Stopping { kill_at };
            self.terminate();
        }
    }

    /// Cuts the grace of a process that is stopping to what a shutdown allows.
    pub fn hurry(&mut self) {
        if let Phase::Stopping { kill_at: Some(kill_at) } = &mut self.phase {
            *kill_at = (*kill_at).min(Instant::now() + LONGEST_SHUTDOWN_GRACE);
        }
    }

    pub fn kill(&mut self) {
        self.phase = Phase::Stopping { kill_at: None };
        self.tree.kill();
    }

    fn terminate(&self) {
        self.link.close_stdin();
        self.tree.terminate();
    }
}

/// A panic skips the actor's `post_stop`, so the tree is ended here.
impl Drop for Process {
    fn drop(&mut self) {
        self.terminate();
    }
}
