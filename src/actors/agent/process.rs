//! What an agent knows about its live process.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::time::Instant;

use crate::actors::link::Link;
use crate::actors::policy::admission::Use;
use crate::actors::tail::Tail;
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::turn::{Purpose, TurnRequest, TurnSettings};
use crate::common::words::{Words, words};
use crate::config::{Launch, Route};
use crate::process::ProcessTree;
use crate::protocols::Resume;
use crate::runtime::aside;

/// A launch, with what it was made from.
pub struct PreparedLaunch {
    pub route: Arc<Route>,
    pub cwd: PathBuf,
    pub settings: TurnSettings,
    pub launch: Launch,
}

impl PreparedLaunch {
    pub fn new(route: &Arc<Route>, cwd: PathBuf, settings: TurnSettings) -> Result<Arc<Self>, Failure> {
        Ok(Arc::new(Self { launch: aside(|| route.launch(&cwd, &settings))?, route: Arc::clone(route), cwd, settings }))
    }

    /// Gives `last` again if nothing has changed, so that a follow-up reads no file.
    pub fn of(request: &TurnRequest, route: &Arc<Route>, last: Option<&Arc<Self>>) -> Result<Arc<Self>, Failure> {
        let cwd = std::path::absolute(request.cwd.as_deref().unwrap_or(".".as_ref()))
            .map_err(|error| Failure::new(Stage::Config, Cause::Invalid, format!("no working directory: {error}")))?;
        let settings = TurnSettings { throwaway: request.purpose == Purpose::Summary, ..request.settings.clone() };
        match last.filter(|last| Arc::ptr_eq(&last.route, route) && last.cwd == cwd && last.settings == settings) {
            Some(last) => Ok(Arc::clone(last)),
            None => Self::new(route, cwd, settings),
        }
    }

    /// Whether one process can serve both.
    pub fn shares_process_with(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (self.launch.command == other.launch.command && self.launch.setup == other.launch.setup)
    }

    pub fn is_resident(&self) -> bool {
        self.launch.setup.wire.is_resident()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Phase {
    Starting,
    Ready,
    /// SIGTERM has been sent. SIGKILL follows at `kill_at`, and is then `None`.
    Stopping {
        kill_at: Option<Instant>,
    },
}

pub struct Process {
    pub id: u32,
    pub phase: Phase,
    /// The last turn's.
    pub plan: Arc<PreparedLaunch>,
    pub link: Arc<Link>,
    pub tree: Arc<dyn ProcessTree>,
    pub tail: Arc<Tail>,
    pub started: Instant,
    pub idle_since: Instant,
    pub takes_images: bool,
    /// The session that it was told to resume.
    pub resumed: Option<String>,
    /// The session that it says it has. Most agents cannot resume one before its first prompt.
    pub session: Option<Resume>,
    /// When it was first prompted.
    pub first_prompt: Option<Instant>,
    /// Whether a person could be asked in its last turn.
    pub attended: bool,
    /// The limit on its last turn's output, which holds for the turns that it begins by itself too.
    pub max_output_bytes: Option<usize>,
    /// Why it must not serve another turn.
    pub retired: Option<Words>,
    pub told_holdup: bool,
    pub background_subagents: usize,
    pub background_commands: usize,
    pub leftovers: Leftovers,
}

/// What the agent's tools have left running.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Leftovers {
    #[default]
    None,
    /// A census is under way.
    Unknown,
    Some(Vec<String>),
}

impl Process {
    pub fn is_stopping(&self) -> bool {
        matches!(self.phase, Phase::Stopping { .. })
    }

    pub fn has_background_work(&self) -> bool {
        self.background_subagents + self.background_commands > 0
    }

    pub fn doing(&self, has_work: bool) -> Use {
        if self.is_stopping() {
            Use::Leaving
        } else if has_work {
            Use::Busy
        } else if self.has_background_work() || self.leftovers != Leftovers::None {
            Use::Spared
        } else if self.first_prompt.is_none() {
            Use::Warm
        } else {
            Use::Idle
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
            Leftovers::None | Leftovers::Unknown => None,
        }
    }
}

/// A panic skips `post_stop`, so the tree is ended here.
impl Drop for Process {
    fn drop(&mut self) {
        self.link.close_stdin();
        self.tree.terminate();
    }
}
