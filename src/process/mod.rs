//! Starts a CLI so that nothing it starts can outlive its owner. `docs/processes.md` explains how.

mod ancestry;
mod env;
pub(crate) mod overlay;
mod private;
pub mod server;
#[cfg(any(windows, test))]
mod shim;
mod spec;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::collections::BTreeMap;
use std::future::Future;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};

pub use self::ancestry::is_beneath_agent;
pub use self::env::{nonempty_variable, variable, with_home, with_homes};
#[cfg(unix)]
pub use self::private::sweep_private_folder;
pub use self::private::{TEMP, private_folder};
pub use self::spec::{find, locate};
#[cfg(unix)]
pub use self::unix::{Keeper, keep_if_asked};
#[cfg(windows)]
pub use self::windows::Keeper;
use crate::common::failure::{Exit, Failure};

/// In an argument, a file or a value of the environment, stands for the folder that holds [`Command::files`].
/// No real argument can hold a NUL, so it never meets a user's text.
pub const FILES_DIR: &str = "\0files";

/// The name of the process that holds a sandbox's namespaces on Linux.
pub const SANDBOX_INIT: &std::ffi::CStr = c"agent-sandbox";

pub type Env = BTreeMap<String, String>;
pub type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;

#[derive(Clone, Default, PartialEq)]
pub struct Command {
    /// Looked up on the `PATH` of `env`.
    pub program: String,
    pub args: Vec<String>,
    /// The whole environment.
    pub env: Env,
    pub cwd: PathBuf,
    /// Names and contents of private files that last as long as the tree.
    pub files: Vec<(String, String)>,
    /// Names and targets of symbolic links among those files. Not on Windows.
    pub links: Vec<(String, PathBuf)>,
    /// The policy, as JSON, of the sandbox that the whole tree runs in.
    pub sandbox: Option<String>,
    /// A folder on which a shared lock is held until the tree is gone, even if the host dies first. Not on Windows, where
    /// the tree ends with the host.
    pub lock: Option<PathBuf>,
    /// From SIGTERM to SIGKILL.
    pub grace: Duration,
}

pub trait Spawner: Send + Sync {
    /// Must be called inside a tokio runtime, and does not wait for the CLI to start.
    fn spawn(&self, command: &Command) -> Result<Spawned, Failure>;

    /// The live processes of each tree, from one look at the system. It may block for milliseconds.
    fn census(&self, trees: &[Arc<dyn ProcessTree>]) -> Vec<Vec<Member>>;
}

pub struct Spawned {
    pub stdin: Box<dyn AsyncWrite + Send + Unpin>,
    pub stdout: Box<dyn AsyncRead + Send + Unpin>,
    pub stderr: Box<dyn AsyncRead + Send + Unpin>,
    /// The CLI itself has ended, or turned out not to start. What it leaves is then ended without being asked.
    pub exited: BoxFuture<Result<Exit, Failure>>,
    /// No process of the tree is left, and none is a zombie. It never depends on `exited` being polled.
    pub gone: BoxFuture<()>,
    pub tree: Arc<dyn ProcessTree>,
}

/// A CLI and all its descendants. Dropping it terminates them.
pub trait ProcessTree: std::any::Any + Send + Sync {
    /// The CLI's process id, once known.
    fn pid(&self) -> Option<u32>;
    /// The folder of its private files, where another process can change them.
    fn files_dir(&self) -> Option<PathBuf> {
        None
    }
    /// SIGTERM to all, and SIGKILL to those left after the grace period.
    fn terminate(&self);
    /// SIGKILL to all, now, even if the keeper is stopped or dead.
    fn kill(&self);
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    pub pid: u32,
    pub name: String,
    pub memory_bytes: u64,
    /// Time since it started.
    pub age: Duration,
    /// It is neither the CLI nor a helper that shares the CLI's session, but something that a tool started.
    pub from_tool: bool,
}
