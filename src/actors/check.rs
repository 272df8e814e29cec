//! Runs a command of the user's, such as the tests, on a subagent's work.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::tail::Tail;
use crate::common::failure::{Exit, Failure};
use crate::config::Route;
use crate::process::{Command, Spawned, Spawner};
use crate::runtime::within;

/// How long its last output may take to arrive once its processes have been told to end.
const DRAIN_LIMIT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    TimedOut,
    Cancelled,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub verdict: Verdict,
    pub exit_code: Option<i32>,
    pub duration_ms: u64,
    /// The end of its stdout and stderr, without the route's secrets.
    pub output: String,
}

impl From<Failure> for Check {
    fn from(failure: Failure) -> Self {
        Self { verdict: Verdict::Failed, exit_code: None, duration_ms: 0, output: failure.to_string() }
    }
}

/// `stop` ends it early, with that verdict. Nothing that it started is left running.
pub async fn run(
    route: &Route,
    spawner: &dyn Spawner,
    command: &Command,
    stop: impl Future<Output = Verdict>,
) -> Check {
    let began = Instant::now();
    let Spawned { stdin, stdout, stderr, exited, gone, tree } = match spawner.spawn(command) {
        Ok(spawned) => spawned,
        Err(failure) => return failure.into(),
    };
    drop(stdin);
    let tail = Arc::new(Tail::new(route));
    let readers = [stdout, stderr].map(|pipe| tokio::spawn(keep_end(pipe, tail.clone())));
    let (verdict, exit_code) = tokio::select! {
        exit = exited => match exit {
            Ok(Exit::Code(code)) => (if code == 0 { Verdict::Passed } else { Verdict::Failed }, Some(code)),
            Ok(_) => (Verdict::Failed, None),
            Err(failure) => return failure.into(),
        },
        verdict = stop => (verdict, None),
    };
    let duration_ms = began.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
    tree.terminate();
    let drained = async {
        gone.await;
        for reader in readers {
            _ = reader.await;
        }
    };
    within(command.grace + DRAIN_LIMIT, drained).await;
    Check { verdict, exit_code, duration_ms, output: tail.shown().map(|end| (*end).clone()).unwrap_or_default() }
}

async fn keep_end(mut pipe: impl AsyncRead + Unpin, tail: Arc<Tail>) {
    let mut chunk = vec![0; 8 << 10];
    while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
        tail.push(&chunk[..length]);
    }
}
