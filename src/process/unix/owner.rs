//! The host's end of a lifeline. It learns of exits from the keeper's reports, never from SIGCHLD, which Node owns.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::{oneshot, watch};
use tokio::time::sleep;

use super::lifeline::{KeeperOrder, KeeperReport};
use super::os;
use super::tracker::{Process, Tracker};
use crate::common::failure::{Cause, Exit, Failure};
use crate::process::spec::{SpawnSpec, not_started};
use crate::process::{BoxFuture, Member, ProcessTree, SANDBOX_INIT};
use crate::runtime::unblock;

/// How often a keeper that has been given an order is woken, in case something has stopped it.
const NUDGE: Duration = Duration::from_millis(200);

pub struct KeptTree {
    orders: watch::Sender<KeeperOrder>,
    shared: Arc<Shared>,
}

struct Shared {
    files_dir: PathBuf,
    keeper: Pid,
    cli: OnceLock<u32>,
    /// It is taken out before the keeper is reaped, since the keeper's pid may then be reused.
    tracker: Mutex<Option<Tracker>>,
}

impl KeptTree {
    pub fn members(&self, table: &[Process]) -> Vec<Member> {
        let found = self.shared.tracker.lock().as_mut().map(|tracker| tracker.look(table)).unwrap_or_default();
        let member = |process: &Process| Member {
            pid: process.pid.as_raw().cast_unsigned(),
            name: process.name.clone(),
            memory_bytes: os::memory_bytes(process.pid),
            age: os::now().saturating_sub(process.started),
            from_tool: process.session != self.shared.keeper && process.name.as_bytes() != SANDBOX_INIT.to_bytes(),
        };
        found.into_iter().filter(|process| !process.zombie).map(member).collect()
    }

    fn order(&self, order: KeeperOrder) {
        self.orders.send_modify(|current| *current = order.max(*current));
    }
}

impl ProcessTree for KeptTree {
    fn pid(&self) -> Option<u32> {
        self.shared.cli.get().copied()
    }

    fn files_dir(&self) -> Option<PathBuf> {
        Some(self.shared.files_dir.clone())
    }

    fn terminate(&self) {
        self.order(KeeperOrder::Terminate);
    }

    fn kill(&self) {
        self.order(KeeperOrder::Kill);
    }
}

impl Drop for KeptTree {
    fn drop(&mut self) {
        self.terminate();
    }
}

pub struct Owner {
    shared: Arc<Shared>,
    exited: Option<oneshot::Sender<Result<Exit, Failure>>>,
    marker: String,
}

impl Owner {
    /// Gives the tree, and the futures for the CLI's exit and for the end of the whole tree.
    pub fn start(
        keeper: Pid,
        lifeline: UnixStream,
        plan_line: Vec<u8>,
        SpawnSpec { files_dir, marker, .. }: SpawnSpec,
    ) -> (Arc<KeptTree>, BoxFuture<Result<Exit, Failure>>, BoxFuture<()>) {
        let tracker = Mutex::new(Some(Tracker::under(keeper, &marker)));
        let shared = Arc::new(Shared { files_dir, keeper, cli: OnceLock::new(), tracker });
        let (orders, ordered) = watch::channel(KeeperOrder::Keep);
        let (exit, exited) = oneshot::channel();
        let mut owner = Self { shared: shared.clone(), exited: Some(exit), marker };
        let task = tokio::spawn(async move {
            let (reports, writer) = lifeline.into_split();
            let cleared = tokio::select! {
                cleared = owner.hear(reports) => cleared,
                never = give_orders(keeper, writer, plan_line, ordered) => match never {},
            };
            owner.finish(cleared).await;
        });
        let exited = Box::pin(async { exited.await.unwrap_or(Ok(Exit::Unknown)) });
        (Arc::new(KeptTree { orders, shared }), exited, Box::pin(async { drop(task.await) }))
    }

    /// Whether the keeper cleared the tree before it went.
    async fn hear(&mut self, reports: OwnedReadHalf) -> bool {
        let mut lines = BufReader::with_capacity(256, reports).lines();
        let mut cleared = false;
        while let Ok(Some(line)) = lines.next_line().await {
            match serde_json::from_str(&line) {
                Ok(KeeperReport::Started(pid)) => _ = self.shared.cli.set(pid),
                Ok(KeeperReport::NotStarted(why)) => self.tell_exit(Err(not_started(Cause::Missing, why))),
                Ok(KeeperReport::Exited(code)) => self.tell_exit(Ok(Exit::Code(code))),
                Ok(KeeperReport::Signalled(signal)) => self.tell_exit(Ok(Exit::Signal(signal))),
                Ok(KeeperReport::Cleared) => cleared = true,
                Err(error) => tracing::warn!(%error, "unreadable report from a keeper"),
            }
        }
        cleared
    }

    fn tell_exit(&mut self, exit: Result<Exit, Failure>) {
        if let Some(exited) = self.exited.take() {
            _ = exited.send(exit);
        }
    }

    async fn finish(mut self, cleared: bool) {
        let keeper = self.shared.keeper;
        let tracker = self.shared.tracker.lock().take();
        self.tell_exit(Ok(Exit::Unknown));
        let clear_up = move || {
            if !cleared && let Some(tracker) = tracker {
                tracing::warn!(%keeper, "a keeper was killed; ending what is left of its tree");
                // The keeper was killed, so its tree is killed from here. There is no grace period: nobody would finish
                // the job if the host died during it.
                tracker.marked(&self.marker).kill_all();
                _ = std::fs::remove_dir_all(&self.shared.files_dir);
            }
            // The keeper's descriptors are closed, so it is exiting. Only its own pid is waited for, never another
            // child of the host.
            while waitpid(keeper, None) == Err(Errno::EINTR) {}
        };
        _ = unblock(clear_up).await;
    }
}

/// A write fails only if the keeper is gone, which the reader finds out.
async fn give_orders(
    keeper: Pid,
    mut writer: OwnedWriteHalf,
    plan_line: Vec<u8>,
    mut ordered: watch::Receiver<KeeperOrder>,
) -> std::convert::Infallible {
    let mut ending = ordered.clone();
    let write = async move {
        _ = writer.write_all(&plan_line).await;
        drop(plan_line);
        while ordered.changed().await.is_ok() {
            let order = *ordered.borrow_and_update();
            _ = writer.write_u8(order as u8).await;
        }
    };
    let nudge = async {
        _ = ending.wait_for(|order| *order != KeeperOrder::Keep).await;
        loop {
            _ = kill(keeper, Signal::SIGCONT);
            sleep(NUDGE).await;
        }
    };
    tokio::join!(write, nudge).1
}
