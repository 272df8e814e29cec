//! The life of a link: it opens for the first conversation on a machine, and closes after the last.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::Instant;

use super::greeting::{self, VERSION};
use super::mux::{Channel, Closed, Ending, Mux};
use super::open::{Opener, Remains, Transport};
use super::wire::Opening;
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::words::{Words, words};
use crate::config::Machine;
use crate::process::Spawner;
use crate::runtime::within;

/// Home waits longer, so that the far end's agents have ended by the time it gives a link up.
const FAR_SILENCE: Duration = Duration::from_secs(30);
const HOME_SILENCE: Duration = Duration::from_secs(40);
/// A container's image may have to be pulled first.
const ANSWER_LIMIT: Duration = Duration::from_secs(600);
const GREETING_LIMIT: Duration = Duration::from_secs(120);
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

/// By the machine's name.
#[derive(Default)]
pub struct Links(Mutex<HashMap<String, Arc<tokio::sync::Mutex<Attempt>>>>);

/// The latest attempt to open a shared link.
#[derive(Default)]
struct Attempt {
    connection: Weak<Connection>,
    failed: Option<(Instant, Failure)>,
}

/// An open link. Dropping it closes the link.
pub struct Connection {
    machine: Arc<Machine>,
    mux: Mux,
    /// Set once nothing of the link is left.
    ended: watch::Receiver<Option<Failure>>,
    _in_use: oneshot::Sender<()>,
}

impl Links {
    pub async fn get(
        &self,
        machine: &Arc<Machine>,
        spawner: &dyn Spawner,
        queued: &(dyn Fn(Words) + Send + Sync),
    ) -> Result<Arc<Connection>, Failure> {
        let opener = Opener { machine, spawner, queued };
        if machine.max_links().is_some() {
            return Connection::open(machine, &opener).await;
        }
        let (asked, attempt) = (Instant::now(), Arc::clone(self.0.lock().entry(machine.name.clone()).or_default()));
        let mut attempt = attempt.lock().await;
        if let Some(open) = attempt.connection.upgrade().filter(|it| it.machine == *machine && !it.mux.has_ended()) {
            return Ok(open);
        } else if let Some((_, failure)) = attempt.failed.as_ref().filter(|(at, _)| *at > asked) {
            return Err(failure.clone());
        }
        let opened = Connection::open(machine, &opener).await;
        match &opened {
            Ok(connection) => attempt.connection = Arc::downgrade(connection),
            Err(failure) => attempt.failed = Some((Instant::now(), failure.clone())),
        }
        opened
    }
}

impl Connection {
    async fn open(machine: &Arc<Machine>, opener: &Opener<'_>) -> Result<Arc<Self>, Failure> {
        let Transport { process, release } = opener.open().await?;
        let ((mut stdin, stdout), remains) = Remains::of(process);
        let end = async |patience, failure| {
            let failure = remains.end(patience, failure).await;
            if let Some(release) = release {
                release.await;
            }
            failure
        };
        let mut stdout = BufReader::new(stdout);
        greeting::greet(&mut stdin).await;
        let version = within(ANSWER_LIMIT, greeting::hear(&mut stdout)).await.flatten();
        if version.as_deref() != Some(VERSION) {
            drop((stdin, stdout));
            let why = match version {
                Some(theirs) => words!(
                    "it has dsh-supervisor {theirs}, and this is {VERSION}",
                    "它的 dsh-supervisor 是 {theirs}，而本机是 {VERSION}"
                ),
                None => words!("`dsh-supervisor serve` did not answer", "`dsh-supervisor serve` 没有响应"),
            };
            let hint = words!(
                "The machine needs dsh-supervisor {VERSION} on its PATH, and its command must pass stdin and stdout on, with no terminal.",
                "该机器的 PATH 中需要有 dsh-supervisor {VERSION}，且其命令必须转发 stdin 和 stdout，不能使用终端。"
            );
            return Err(end(EXIT_PATIENCE, opener.unreachable(&why).hint(hint)).await);
        }
        let (mux, run) = Mux::new(stdout, stdin, HOME_SILENCE, None);
        let ((in_use, unused), (tell, ended), name) = (oneshot::channel(), watch::channel(None), machine.name.clone());
        tokio::spawn(async move {
            let ending = tokio::select! {
                ending = run => ending,
                _ = unused => Ending::Closed,
            };
            let patience = if ending == Ending::Closed { EXIT_PATIENCE } else { Duration::ZERO };
            tell.send_replace(Some(end(patience, lost(&name, ending)).await));
        });
        Ok(Arc::new(Self { machine: Arc::clone(machine), mux, ended, _in_use: in_use }))
    }

    pub async fn channel(&self, opening: &Opening) -> Result<Channel, Closed> {
        let (mut sender, receiver) = self.mux.open();
        sender.send(opening).await?;
        Ok((sender, receiver))
    }

    /// Why a channel ended early.
    pub async fn failure(&self, closed: Closed) -> Failure {
        let ending = if closed == Closed::Unreadable { Ending::Garbled } else { Ending::Closed };
        let told = if self.mux.has_ended() { wait(self.ended.clone()).await } else { None };
        told.unwrap_or_else(|| lost(&self.machine.name, ending))
    }

    /// If nobody else uses the link, returns only when nothing of it is left.
    pub async fn release(self: Arc<Self>) {
        let ended = Arc::into_inner(self).map(|last| last.ended);
        if let Some(ended) = ended {
            wait(ended).await;
        }
    }
}

async fn wait(mut ended: watch::Receiver<Option<Failure>>) -> Option<Failure> {
    ended.wait_for(Option::is_some).await.ok()?.clone()
}

fn lost(name: &str, ending: Ending) -> Failure {
    let how = match ending {
        Ending::Closed => words!("it was closed", "连接已关闭"),
        Ending::Garbled => words!("what came over it could not be read", "收到的内容无法解读"),
        Ending::Silent(time) => {
            let seconds = time.as_secs();
            words!("nothing came over it for {seconds} s", "{seconds} 秒内没有收到任何内容")
        }
    };
    let message = words!("the link to the machine {name} was lost: {how}", "与机器 {name} 的连接已断开：{how}", how);
    // What the agent did after its last report is unknown, so the turn must not be given to anyone as untouched.
    Failure { had_effects: true, ..Failure::new(Stage::Turn, Cause::Crashed, message) }
        .hint(words!("The turn was not repeated. Send a message to go on.", "这一轮没有被重复执行。发送消息即可继续。"))
}

/// The far end of a link. It passes on each channel that home opens, and returns when the link has closed or gone silent.
pub async fn accept(
    input: impl AsyncRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
    channels: mpsc::UnboundedSender<Channel>,
) -> Result<(), Failure> {
    let mut input = BufReader::new(input);
    let refusal = |message| Err(Failure::new(Stage::Handshake, Cause::Invalid, message));
    let Some(version) = within(GREETING_LIMIT, greeting::hear(&mut input)).await.flatten() else {
        return refusal("no supervisor greeted on stdin; `serve` is for another supervisor to start".to_owned());
    };
    greeting::greet(&mut output).await;
    if version != VERSION {
        return refusal(format!("the other end has version {version}, and this is {VERSION}"));
    }
    let ending = Mux::new(input, output, FAR_SILENCE, Some(channels)).1.await;
    tracing::info!(?ending, "the link ended");
    Ok(())
}
