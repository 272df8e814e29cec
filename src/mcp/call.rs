//! Follows one tool call: its progress, its cancellation and the client's timeout.

use std::pin::pin;
use std::time::Duration;

use crate::actors::subagent::{Call, CallEvent};
use crate::delegation::ToolResult;
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::oneshot;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};

use crate::common::describe::harmless;

/// Some clients end a call that has been silent for a while.
const HEARTBEAT: Duration = Duration::from_secs(5);

pub async fn follow(
    call: Call,
    longest_wait: Duration,
    interrupted: Option<oneshot::Receiver<()>>,
    context: &RequestContext<RoleServer>,
) -> ToolResult {
    let token = context.meta.get_progress_token();
    let mut stop = pin!(async {
        let interrupted = async { interrupted?.await.ok() };
        tokio::select! {
            () = context.ct.cancelled() => {}
            Some(()) = interrupted => call.cancel(),
            () = sleep(longest_wait) => call.detach(),
        }
        context.ct.cancelled().await;
        call.cancel();
        std::future::pending::<()>().await;
    });
    let mut heartbeat = interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
    heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut doing, mut sent) = ("Waiting for a subagent".to_owned(), 0.0);
    loop {
        tokio::select! {
            biased;
            () = &mut stop => {}
            event = call.next() => match event {
                CallEvent::Done(result) => return result,
                CallEvent::Progress(text) => doing = harmless(&text).into_owned(),
            },
            _ = heartbeat.tick() => {}
        }
        if let Some(token) = token.clone().filter(|_| !context.ct.is_cancelled()) {
            sent += 1.0;
            // A client that has gone is noticed by the end of stdin.
            _ = context.peer.notify_progress(ProgressNotificationParam::new(token, sent).with_message(&doing)).await;
        }
    }
}
