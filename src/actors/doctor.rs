//! Checks a route: is its command there, which version, and does it answer? No prompt is ever sent.

use std::path::Path;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use crate::actors::tail::Tail;
use crate::causes::{self};
use crate::common::failure::{Cause, Exit, Failure, Stage};
use crate::common::reason::Reason;
use crate::common::secrets::Redacted;
use crate::common::status::Diagnosis;
use crate::common::turn::TurnSettings;
use crate::common::words::{Words, words};
use crate::config::{Launch, Route};
use crate::process::{self, BoxFuture, Command, ProcessTree, Spawned, Spawner};
use crate::protocols::framing::Lines;
use crate::protocols::{Output, Protocol, Signal};

const PATIENCE: Duration = Duration::from_secs(60);
const MAX_VERSION_BYTES: u64 = 4096;

/// Returns only when every process that it started is gone.
pub async fn examine(route: &Route, spawner: &dyn Spawner, cwd: &Path) -> Diagnosis {
    let mut diagnosis = Diagnosis { route: route.name.clone(), confined: route.is_confined(), ..Diagnosis::default() };
    if let Err(failure) = check(route, spawner, cwd, &mut diagnosis).await {
        let problem = failure.with_evidence(failure.words());
        let Words { en, zh } = route.secrets().redact(problem).into_inner();
        (diagnosis.problem, diagnosis.problem_zh) = (Some(en), Some(zh));
        let usual = route.advice(&failure).map(|hint| (hint.en, hint.zh));
        (diagnosis.fix, diagnosis.fix_zh) = failure.hint.zip(failure.zh.hint).or(usual).unzip();
    }
    diagnosis
}

async fn check(route: &Route, spawner: &dyn Spawner, cwd: &Path, diagnosis: &mut Diagnosis) -> Result<(), Failure> {
    let mut launch = route.launch(cwd, &TurnSettings::default())?;
    process::locate(&launch.command)?;
    diagnosis.found = true;
    if let Some(args) = route.version_args() {
        // Before the handshake, not beside it: on their first run some CLIs set up files that two would fight over.
        let version = version(spawner, &Command { args, ..launch.command.clone() }).await;
        diagnosis.version = route.secrets().redact(version).into_inner();
    }
    if let Some((version, minimum)) = diagnosis.version.as_deref().zip(route.minimum_version())
        && numbers(version) < numbers(minimum)
    {
        let message = words!(
            "version {version} is too old: the oldest that is known to work is {minimum}",
            "版本 {version} 过旧：已知可用的最低版本是 {minimum}"
        );
        return Err(Failure::new(Stage::Config, Cause::Invalid, message).because(Reason::Outdated));
    }
    if !launch.setup.wire.is_resident() {
        return Ok(());
    }
    launch.setup.ephemeral = true;
    let outcome = handshake(route, spawner, launch).await;
    diagnosis.answers = Some(outcome.is_ok());
    outcome
}

async fn version(spawner: &dyn Spawner, command: &Command) -> Option<String> {
    let Spawned { stdin, stdout, stderr, gone, tree, .. } = spawner.spawn(command).ok()?;
    drop(stdin);
    let mut text = String::new();
    let read = async { timeout(PATIENCE, stdout.take(MAX_VERSION_BYTES).read_to_string(&mut text)).await };
    _ = supervise(read, stderr, &Tail::default(), &*tree, gone).await;
    let is_version = |word: &&str| word.starts_with(|first: char| first.is_ascii_digit()) && word.contains('.');
    text.split_whitespace().map(|word| word.trim_start_matches('v')).find(is_version).map(str::to_owned)
}

/// Those of `1.20.3-beta.1` are 1, 20 and 3.
fn numbers(version: &str) -> Vec<u64> {
    version.split(|letter: char| !letter.is_ascii_digit()).take(3).map_while(|number| number.parse().ok()).collect()
}

async fn handshake(route: &Route, spawner: &dyn Spawner, mut launch: Launch) -> Result<(), Failure> {
    let mut protocol = launch.setup.protocol(None, &launch.tuning);
    let mut out = Output::new(route.secrets().clone());
    protocol.open(&mut out);
    launch.command.args.extend(protocol.arguments()?);
    let Spawned { mut stdin, mut stdout, stderr, exited, gone, tree } = spawner.spawn(&launch.command)?;
    let failure = |cause, message: Words| Failure::new(Stage::Handshake, cause, message);
    let tail = Tail::new(route);

    let converse = async {
        let (mut lines, mut buffer) = (Lines::default(), vec![0; 16 << 10]);
        loop {
            // A process that has closed its stdin shows as an exit or a timeout.
            _ = stdin.write_all(&std::mem::take(&mut out.bytes)).await;
            let count = stdout.read(&mut buffer).await.unwrap_or(0);
            if count == 0 {
                return exited.await.map(Some);
            }
            let read = lines.feed(&buffer[..count], |line| protocol.read(line, &mut out));
            read.map_err(|error| failure(Cause::Limit, error.to_string().into()))?;
            if is_ready(&mut out, &tail)? {
                return Ok(None);
            }
        }
    };
    let patience = route.timeout.map_or(PATIENCE, |limit| limit.min(PATIENCE));
    let outcome = match supervise(timeout(patience, converse), stderr, &tail, &*tree, gone).await {
        Ok(Ok(None)) => Ok(()),
        Ok(Ok(Some(exit))) => explain_exit(&mut *protocol, exit, &mut out, &tail),
        Ok(Err(refusal)) => Err(refusal),
        Err(_) => Err(failure(
            Cause::Timeout,
            words!("it did not answer within {patience:?}", "它在 {patience:?} 内没有响应"),
        )
        .hint(protocol.holdup().unwrap_or_else(|| {
            words!(
                "Run the command by hand: it may wait for a login, or not speak the route's protocol.",
                "请手动运行该命令：它可能在等待登录，或不支持此路由的协议。"
            )
        }))),
    };
    outcome.map_err(|failure| Failure { stderr: tail.shown().map(Redacted::into_inner), ..failure })
}

fn is_ready(out: &mut Output, tail: &Tail) -> Result<bool, Failure> {
    let mut is_ready = false;
    let mut signals = Vec::new();
    out.drain(|signal| signals.push(signal.into_inner()));
    for signal in signals {
        match signal {
            Signal::Ready { .. } => is_ready = true,
            Signal::Refused(failure) | Signal::Doomed(failure) => return Err(failure),
            Signal::Noise(line) => tail.push_line(&line),
            _ => {}
        }
    }
    Ok(is_ready)
}

/// The protocol may know the cause from stderr.
fn explain_exit(protocol: &mut dyn Protocol, exit: Exit, out: &mut Output, tail: &Tail) -> Result<(), Failure> {
    protocol.exited(exit, &tail.text(), out);
    is_ready(out, tail)?;
    Err(causes::crash(Stage::Handshake, exit, &tail.text()))
}

/// Collects stderr while `work` runs, then ends the tree.
async fn supervise<T>(
    work: impl Future<Output = T>,
    mut stderr: impl AsyncRead + Unpin,
    tail: &Tail,
    tree: &dyn ProcessTree,
    gone: BoxFuture<()>,
) -> T {
    let collect = async {
        let mut buffer = vec![0; 4096];
        while let Ok(count @ 1..) = stderr.read(&mut buffer).await {
            tail.push(&buffer[..count]);
        }
    };
    let work = async {
        let outcome = work.await;
        tree.terminate();
        gone.await;
        outcome
    };
    tokio::pin!(collect, work);
    tokio::select! {
        () = &mut collect => work.await,
        outcome = &mut work => {
            // A process beyond our reach may hold the pipe open for good.
            _ = timeout(Duration::from_millis(200), collect).await;
            outcome
        }
    }
}
