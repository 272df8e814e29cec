//! The life of a link: it opens for the first conversation on a machine, and closes after the last.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep_until};

use super::greeting::{self, VERSION};
use super::kubernetes::Job;
use super::mux::{Channel, Closed, Ending, Mux};
use super::open::{Opener, Queued, Remains};
use super::ssh;
use super::wire::Opening;
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::words::words;
use crate::config::{Kind, Machine};
use crate::process::Spawned;
use crate::runtime::within;

/// Home waits longer, so that the far end's agents have ended by the time it gives a link up.
const FAR_SILENCE: Duration = Duration::from_secs(30);
const HOME_SILENCE: Duration = Duration::from_secs(40);
/// A container's image may have to be pulled first.
const ANSWER_LIMIT: Duration = Duration::from_secs(600);
const GREETING_LIMIT: Duration = Duration::from_secs(120);
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

type Opened = Result<Arc<Connection>, Failure>;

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
    /// `None` if `stop` comes first. Nothing of the attempt is left then.
    pub async fn get(&self, opener: &Opener, queued: Queued<'_>, stop: impl Future<Output = ()>) -> Option<Opened> {
        match &opener.machine.kind {
            Kind::Ssh(destination) => unless(stop, self.shared(opener, ssh::open(destination, opener, queued))).await,
            Kind::Command(command) => {
                let command = [&command[..], &["dsh-supervisor".into(), "serve".into()]].concat();
                unless(stop, self.shared(opener, async { opener.spawn(&command) })).await
            }
            Kind::Kubernetes(cluster) => {
                let job = Arc::new(Job::new(opener.clone(), cluster));
                // Not cut short, or the Job could appear after it has been removed.
                if let Err(failure) = job.create().await {
                    return Some(Err(failure));
                }
                let open = async { Connection::open(job.connect(queued).await?, opener, Some(Arc::clone(&job))).await };
                let opened = unless(stop, open).await;
                if !matches!(opened, Some(Ok(_))) {
                    job.remove().await;
                }
                opened
            }
        }
    }

    /// `start` is only run if the machine has no link yet.
    async fn shared(&self, opener: &Opener, start: impl Future<Output = Result<Spawned, Failure>>) -> Opened {
        let machine = &opener.machine;
        let (asked, attempt) = (Instant::now(), Arc::clone(self.0.lock().entry(machine.name.clone()).or_default()));
        let mut attempt = attempt.lock().await;
        if let Some(open) = attempt.connection.upgrade().filter(|it| it.machine == *machine && !it.mux.has_ended()) {
            return Ok(open);
        } else if let Some((_, failure)) = attempt.failed.as_ref().filter(|(at, _)| *at > asked) {
            return Err(failure.clone());
        }
        let opened = async { Connection::open(start.await?, opener, None).await }.await;
        match &opened {
            Ok(connection) => attempt.connection = Arc::downgrade(connection),
            Err(failure) => attempt.failed = Some((Instant::now(), failure.clone())),
        }
        opened
    }
}

async fn unless<T>(stop: impl Future<Output = ()>, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        () = stop => None,
        outcome = work => Some(outcome),
    }
}

impl Connection {
    /// The stdin and stdout of `process` are those of the far end. An open link removes its `job` when it ends.
    async fn open(process: Spawned, opener: &Opener, job: Option<Arc<Job>>) -> Opened {
        let (machine, ((mut stdin, stdout), remains)) = (&opener.machine, Remains::of(process));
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
            let failure = remains.end(EXIT_PATIENCE, opener.unreachable(&why).hint(hint)).await;
            return Err(if let Some(job) = job { job.explain(failure).await } else { failure });
        }
        let (mux, run) = Mux::new(stdout, stdin, HOME_SILENCE, None);
        let ((in_use, unused), (tell, ended), name) = (oneshot::channel(), watch::channel(None), machine.name.clone());
        tokio::spawn(async move {
            let broke = unless(async { drop(unused.await) }, run).await;
            let (ending, ended_at) = (broke.unwrap_or(Ending::Closed), Instant::now());
            let patience = if ending == Ending::Closed { EXIT_PATIENCE } else { Duration::ZERO };
            let mut failure = remains.end(patience, lost(&name, ending)).await;
            if let Some(job) = job {
                if broke.is_some() {
                    failure = job.explain(failure).await;
                }
                // The turn will go on in a new pod, so the old one must have stopped. It may not have noticed the break.
                if !job.remove().await && matches!(broke, Some(Ending::Closed | Ending::Garbled)) {
                    sleep_until(ended_at + HOME_SILENCE).await;
                }
            }
            tell.send_replace(Some(failure));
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

    /// For the conversation that a pod belongs to. It also waits for tasks that still hold the link, and so for the pod's removal.
    pub async fn release_own(self: Arc<Self>) {
        let ended = self.ended.clone();
        drop(self);
        wait(ended).await;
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
