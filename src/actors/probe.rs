//! Starts a CLI outside any conversation, to learn one thing from it. No prompt is ever sent.

use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::timeout;

use super::link::{Link, LinkEvent, Started};
use crate::causes;
use crate::common::failure::{Cause, Exit, Failure, Stage};
use crate::common::secrets::Redacted;
use crate::common::words::words;
use crate::config::{Launch, Route};
use crate::process::{ProcessTree, Spawner};
use crate::protocols::{Opening, Signal};

pub const PATIENCE: Duration = Duration::from_secs(60);

/// Gives the first answer that `read` makes of a signal. Returns only when every process that it started is gone.
pub async fn probe<T>(
    route: &Route,
    spawner: &dyn Spawner,
    launch: &Launch,
    opening: Opening,
    read: impl Fn(Signal, &dyn ProcessTree) -> Option<T>,
) -> Result<T, Failure> {
    let (sender, mut events) = mpsc::unbounded_channel();
    let Started { link, tree } =
        Link::start(route, launch, opening, None, spawner, (), move |event| drop(sender.send(event)))?;
    let patience = route.timeout.map_or(PATIENCE, |limit| limit.min(PATIENCE));
    let answer = until_answer(&link, &mut events, |signal| read(signal, &*tree));
    let outcome = timeout(patience, answer).await.unwrap_or_else(|_| {
        let message = words!("it did not answer within {patience:?}", "它在 {patience:?} 内没有响应");
        let hint = link.speak(|protocol, _| protocol.holdup()).unwrap_or_else(|| {
            words!(
                "Run the command by hand: it may wait for a login, or not speak the route's protocol.",
                "请手动运行该命令：它可能在等待登录，或不支持此路由的协议。"
            )
        });
        Err(Failure::new(Stage::Handshake, Cause::Timeout, message).hint(hint))
    });
    link.close_stdin();
    tree.terminate();
    while events.recv().await.is_some_and(|event| !matches!(event, LinkEvent::Gone)) {}
    outcome.map_err(|failure| Failure { stderr: link.stderr().shown().map(Redacted::into_inner), ..failure })
}

async fn until_answer<T>(
    link: &Link,
    events: &mut mpsc::UnboundedReceiver<LinkEvent>,
    read: impl Fn(Signal) -> Option<T>,
) -> Result<T, Failure> {
    let mut exit = Ok(Exit::Unknown);
    while let Some(event) = events.recv().await {
        while let Some(signal) = link.next_signal(None) {
            if let Signal::Refused(failure) | Signal::Doomed(failure) = signal {
                return Err(failure);
            }
            if let Some(answer) = read(signal) {
                return Ok(answer);
            }
        }
        match event {
            LinkEvent::Signals(done) => drop(done.send(())),
            LinkEvent::Broken(failure) => return Err(failure),
            LinkEvent::Exited(ended) => {
                exit = ended;
                break;
            }
            LinkEvent::Gone => break,
        }
    }
    Err(causes::crash(Stage::Handshake, exit?, &link.stderr().text()))
}
