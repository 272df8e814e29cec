//! An agent's one timer.

use ractor::ActorRef;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep_until};

use crate::actors::agent::AgentMessage;
use crate::runtime::sleep_or_pause;

#[derive(Default)]
pub struct Timer(Option<Armed>);

struct Armed {
    at: Instant,
    watches_for_pause: bool,
    task: AbortHandle,
}

impl Timer {
    /// Sends `agent` a tick by `at`. A timer that is set for an earlier time is left alone: its tick finds nothing due,
    /// and the agent sets the next. Watching for a pause of the host costs wake-ups, so it is only done on request.
    pub fn set(&mut self, at: Instant, watches_for_pause: bool, agent: &ActorRef<AgentMessage>) {
        if self.0.as_ref().is_some_and(|armed| armed.at <= at && armed.watches_for_pause == watches_for_pause) {
            return;
        }
        let agent = agent.clone();
        let task = tokio::spawn(async move {
            let paused = if watches_for_pause {
                sleep_or_pause(at).await
            } else {
                sleep_until(at).await;
                None
            };
            let _ = agent.cast(AgentMessage::Tick(paused));
        });
        self.0 = Some(Armed { at, watches_for_pause, task: task.abort_handle() });
    }

    pub fn clear(&mut self) {
        self.0 = None;
    }
}

impl Drop for Armed {
    fn drop(&mut self) {
        self.task.abort();
    }
}
