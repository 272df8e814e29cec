//! Checks a route: is its command there, which version, and does it answer? No prompt is ever sent.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;

use super::probe::{PATIENCE, probe};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::reason::Reason;
use crate::common::status::Diagnosis;
use crate::common::turn::TurnSettings;
use crate::common::words::{Words, words};
use crate::config::{Launch, Route};
use crate::machines::{Links, Opener, wire};
use crate::process::{self, Command, Spawned, Spawner};
use crate::protocols::{Opening, Signal};
use crate::runtime::sleep_unpaused;

const MAX_VERSION_BYTES: u64 = 4096;
/// A turn would wait longer for a pending pod, but whoever runs a check wants to hear why it is pending.
const LINK_PATIENCE: Duration = Duration::from_secs(120);

/// Returns only when every process that it started is gone.
pub async fn examine(route: &Route, spawner: Arc<dyn Spawner>, cwd: &Path) -> Diagnosis {
    let Some(machine) = route.machine().filter(|_| route.problems.is_empty()) else {
        return examine_here(route, &*spawner, cwd).await;
    };
    let diagnosis = examine_there(route, &Opener { machine: Arc::clone(machine), spawner }).await;
    diagnosis.map(|diagnosis| Diagnosis { route: route.name.clone(), ..diagnosis }).unwrap_or_else(|failure| {
        let mut diagnosis = Diagnosis { route: route.name.clone(), ..Diagnosis::default() };
        note_failure(route, &failure, &mut diagnosis);
        diagnosis
    })
}

async fn examine_there(route: &Route, opener: &Opener) -> Result<Diagnosis, Failure> {
    let awaited = Mutex::new(None);
    let queued = |why| *awaited.lock() = Some(why);
    let Some(opened) = Links::default().get(opener, &queued, sleep_unpaused(LINK_PATIENCE)).await else {
        let (name, seconds) = (&opener.machine.name, LINK_PATIENCE.as_secs());
        let late = words!("the machine {name} was not ready in {seconds} s", "机器 {name} 在 {seconds} 秒内未就绪");
        let message = Words::join([late].into_iter().chain(awaited.into_inner()), ". ", "。");
        return Err(Failure::new(Stage::Spawn, Cause::Timeout, message));
    };
    let connection = opened?;
    let opening = wire::Opening::Examine {
        route: route.to_send(&TurnSettings::default()),
        has_copy: route.far_folder().is_none(),
    };
    let diagnosis = match async { connection.channel(&opening).await?.1.receive().await }.await {
        Ok(diagnosis) => Ok(diagnosis),
        Err(closed) => Err(Failure { hint: None, ..connection.failure(closed).await }),
    };
    connection.release().await;
    diagnosis
}

fn note_failure(route: &Route, failure: &Failure, diagnosis: &mut Diagnosis) {
    let problem = failure.with_evidence(failure.message.clone());
    *diagnosis.problem = Some(route.secrets().redact(problem).into_inner());
    *diagnosis.fix = failure.hint.as_deref().cloned().or_else(|| route.advice(failure));
}

pub(super) async fn examine_here(route: &Route, spawner: &dyn Spawner, cwd: &Path) -> Diagnosis {
    let is_whole = crate::runtime::aside(|| route.is_confined_whole());
    let mut diagnosis =
        Diagnosis { route: route.name.clone(), confined: route.has_preset() || is_whole, ..Diagnosis::default() };
    if let Err(failure) = check(route, spawner, cwd, &mut diagnosis).await {
        let failure = if is_whole { route.blame_sandbox(failure, true) } else { failure };
        note_failure(route, &failure, &mut diagnosis);
    }
    diagnosis
}

async fn check(route: &Route, spawner: &dyn Spawner, cwd: &Path, diagnosis: &mut Diagnosis) -> Result<(), Failure> {
    let mut launch = route.launch(cwd, &TurnSettings::default())?;
    process::locate(&launch.command)?;
    diagnosis.found = true;
    if let Err(why) = &launch.stand_in {
        note_unconfined(route, why, diagnosis);
    }
    if !diagnosis.confined
        && let Err(why) = route.sandbox_works()
    {
        diagnosis.unconfined = Some(words!(
            "Not confined, because {why}. It runs as configured, and refuses to start under read-only.",
            "未受限制，因为{why}。它按配置运行，并且在只读时拒绝启动。",
            why
        ));
    }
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
    let outcome = handshake(route, spawner, &launch).await;
    diagnosis.answers = Some(outcome.is_ok());
    if !outcome? {
        let why = words!(
            "it was started without our NODE_OPTIONS, or not on this machine's Node",
            "它启动时没有带上我们的 NODE_OPTIONS，或不在本机的 Node 上运行"
        );
        note_unconfined(route, &why, diagnosis);
    }
    Ok(())
}

fn note_unconfined(route: &Route, why: &Words, diagnosis: &mut Diagnosis) {
    diagnosis.unconfined = route.without_sandbox(why).map(|note| route.secrets().redact(note).into_inner());
}

async fn version(spawner: &dyn Spawner, command: &Command) -> Option<String> {
    let Spawned { stdin, stdout, mut stderr, gone, tree, .. } = spawner.spawn(command).ok()?;
    drop(stdin);
    let discard = tokio::spawn(async move { tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await });
    let mut text = String::new();
    _ = timeout(PATIENCE, stdout.take(MAX_VERSION_BYTES).read_to_string(&mut text)).await;
    tree.terminate();
    gone.await;
    discard.abort();
    let is_version = |word: &&str| word.starts_with(|first: char| first.is_ascii_digit()) && word.contains('.');
    text.split_whitespace()
        .map(|word| word.trim_start_matches('v').trim_end_matches('.'))
        .find(is_version)
        .map(str::to_owned)
}

/// Those of `1.20.3-beta.1` are 1, 20 and 3.
fn numbers(version: &str) -> Vec<u64> {
    version.split(|letter: char| !letter.is_ascii_digit()).take(3).map_while(|number| number.parse().ok()).collect()
}

/// False if the CLI answers, but has not taken up the stand-in shell that it was given.
async fn handshake(route: &Route, spawner: &dyn Spawner, launch: &Launch) -> Result<bool, Failure> {
    probe(route, spawner, launch, Opening::Session(None), |signal, tree| {
        matches!(signal, Signal::Ready { .. }).then(|| {
            let place = launch.stand_in.as_ref().ok().zip(tree.files_dir());
            place.is_none_or(|(stand_in, folder)| stand_in.is_in_place(&folder))
        })
    })
    .await
}
