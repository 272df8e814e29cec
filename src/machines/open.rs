//! Runs the programs here that reach a machine, such as ssh.

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::task::JoinHandle;

use crate::common::failure::{Cause, Exit, Failure, Stage};
use crate::common::words::{Words, words};
use crate::config::Machine;
use crate::process::{BoxFuture, Command, ProcessTree, Spawned, Spawner};
use crate::runtime::{aside, within};

const GRACE: Duration = Duration::from_secs(2);
const MAX_STDERR_BYTES: u64 = 2 << 10;

/// Tells the user what a link waits for.
pub type Queued<'a> = &'a (dyn Fn(Words) + Send + Sync);

#[derive(Clone)]
pub struct Opener {
    pub machine: Arc<Machine>,
    pub spawner: Arc<dyn Spawner>,
}

impl Opener {
    /// Runs a program here, under the keeper.
    pub(super) fn spawn(&self, command: &[String]) -> Result<Spawned, Failure> {
        let (program, args) = command.split_first().map(|(first, rest)| (first.clone(), rest.to_vec())).unzip();
        let command = Command {
            program: program.unwrap_or_default(),
            args: args.unwrap_or_default(),
            env: self.machine.env.clone(),
            // Not the session's folder, where a repository could supply the program or its settings.
            cwd: self.machine.binary.parent().unwrap_or("/".as_ref()).into(),
            grace: GRACE,
            ..Command::default()
        };
        aside(|| self.spawner.spawn(&command)).map_err(|failure| self.unreachable(&failure.message))
    }

    pub(super) fn unreachable(&self, why: &Words) -> Failure {
        let name = &self.machine.name;
        let message = words!("the machine {name} cannot be reached: {why}", "无法连接机器 {name}：{why}", why);
        Failure::new(Stage::Spawn, Cause::Unavailable, message)
    }
}

/// What is left to wait for of a process whose stdin and stdout are in use elsewhere.
pub struct Remains {
    stderr: JoinHandle<String>,
    exited: BoxFuture<Result<Exit, Failure>>,
    gone: BoxFuture<()>,
    tree: Arc<dyn ProcessTree>,
}

type Pipes = (Box<dyn AsyncWrite + Send + Unpin>, Box<dyn AsyncRead + Send + Unpin>);

impl Remains {
    pub fn of(Spawned { stdin, stdout, mut stderr, exited, gone, tree }: Spawned) -> (Pipes, Self) {
        let stderr = tokio::spawn(async move {
            let mut start = Vec::new();
            _ = (&mut stderr).take(MAX_STDERR_BYTES).read_to_end(&mut start).await;
            _ = tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await;
            String::from_utf8_lossy(&start).trim().to_owned()
        });
        ((stdin, stdout), Self { stderr, exited, gone, tree })
    }

    pub async fn stop(self) {
        self.tree.terminate();
        self.gone.await;
    }

    /// Gives the process `patience` to exit by itself, ends it, and adds what it said to `failure`.
    pub async fn end(self, patience: Duration, failure: Failure) -> Failure {
        let exit = within(patience, self.exited).await.and_then(Result::ok);
        self.tree.terminate();
        self.gone.await;
        let stderr = within(GRACE, self.stderr).await.and_then(Result::ok).filter(|text| !text.is_empty());
        Failure { exit, stderr, ..failure }
    }
}
