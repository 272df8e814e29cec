//! Starts `dsh-supervisor serve` on a machine, in the way of its kind.

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::task::JoinHandle;

use super::ssh;
use crate::common::failure::{Cause, Exit, Failure, Stage};
use crate::common::words::{Words, words};
use crate::config::{Kind, Machine};
use crate::process::{BoxFuture, Command, ProcessTree, Spawned, Spawner};
use crate::runtime::{aside, within};

const GRACE: Duration = Duration::from_secs(2);
const MAX_STDERR_BYTES: u64 = 2 << 10;

pub struct Opener<'a> {
    pub machine: &'a Machine,
    pub spawner: &'a dyn Spawner,
    /// Tells the user what the link waits for.
    pub queued: &'a (dyn Fn(Words) + Send + Sync),
}

pub struct Transport {
    /// Its stdin and stdout are those of the far end.
    pub process: Spawned,
    /// Frees what the link held there, once the process is gone.
    pub release: Option<BoxFuture<()>>,
}

impl Opener<'_> {
    pub async fn open(&self) -> Result<Transport, Failure> {
        let process = match &self.machine.kind {
            Kind::Ssh(destination) => ssh::open(destination, self).await?,
            Kind::Command(command) => {
                self.spawn(&[&command[..], &["dsh-supervisor".into(), "serve".into()]].concat())?
            }
        };
        Ok(Transport { process, release: None })
    }

    /// Runs a program here, under the keeper.
    pub fn spawn(&self, command: &[String]) -> Result<Spawned, Failure> {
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

    pub fn unreachable(&self, why: &Words) -> Failure {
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

    /// Gives the process `patience` to exit by itself, ends it, and adds what it said to `failure`.
    pub async fn end(self, patience: Duration, failure: Failure) -> Failure {
        let exit = within(patience, self.exited).await.and_then(Result::ok);
        self.tree.terminate();
        self.gone.await;
        let stderr = within(GRACE, self.stderr).await.and_then(Result::ok).filter(|text| !text.is_empty());
        Failure { exit, stderr, ..failure }
    }
}
