//! One actor per subagent, on any model. It keeps the deadline and carries out the drain.
//!
//! dsh disposes a continuable child after each message and rebuilds it for the next. The actor outlives that.

mod actor;
mod report;
#[cfg(test)]
mod tests;
mod tree;

use std::pin::Pin;
use std::sync::Arc;

use parking_lot::Mutex;
use ractor::ActorCell;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use ts_rs::TS;

use self::actor::Order;
pub use self::report::{Halted, SubagentState, SubagentStatus};
use self::tree::Tree;
use crate::actors::subagent::delegation::{Budget, Closed, ReleasedChild};
use crate::events::Usage;
use crate::status::Released;

pub type Pending<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// The parts of a drain that others carry out.
pub trait Host: Send + Sync {
    /// Cancels the child's running turn and empties its queue.
    fn halt(&self, step: Step) -> Pending<Halted>;
    /// Returns once dsh has let go of the child, with the text that the child had written.
    fn drain(&self, step: Step) -> Pending<String>;
    /// Returns once the session's process trees are gone.
    fn stop_processes(&self, session: &str) -> Pending<Released>;
    fn has_processes(&self, session: &str) -> bool;
}

#[derive(Debug, Clone, Serialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct Step {
    pub session: String,
    pub parent: String,
    /// The budget that ran out, if that is the cause.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[ts(export, export_to = "subagent.ts", optional_fields = nullable)]
pub struct Subagent {
    pub session: String,
    pub parent: String,
    pub role: Option<String>,
    pub label: Option<String>,
    pub provider: String,
    pub model: String,
    pub continuable: bool,
}

/// Every subagent that runs or may still hold something. Use it inside a tokio runtime.
#[derive(Clone)]
pub struct Subagents {
    root: ActorCell,
    host: Arc<dyn Host>,
    tree: Arc<Mutex<Tree>>,
}

impl Subagents {
    pub fn new(root: ActorCell, host: Arc<dyn Host>) -> Self {
        Self { root, host, tree: Arc::default() }
    }

    /// The child has work. If it was idle its budget starts afresh; if not, only its description changes.
    pub fn begin(&self, child: Subagent, budget: Budget) {
        let mut tree = self.tree.lock();
        let actor = if tree.contains(&child.session) { None } else { actor::spawn(self, &child) };
        tree.begin(child, budget, actor);
    }

    /// The child has settled. A one-shot child is released, unless it left subagents behind.
    pub fn end(&self, session: &str) {
        self.tree.lock().end(session);
    }

    /// Counts tokens against the child and all above it. One that is over its budget stops admitting at once.
    pub fn spend(&self, session: &str, usage: Usage) {
        self.tree.lock().spend(session, usage);
    }

    pub fn parent_of(&self, session: &str) -> Option<String> {
        self.tree.lock().status_of(session).map(|status| status.child.parent)
    }

    /// If the child is being closed, and so admits nothing, a wait for the end of that.
    pub fn closing(&self, session: &str) -> Option<impl Future<Output = ()> + use<>> {
        let mut presence = self.tree.lock().closing(session)?;
        Some(async move { while presence.changed().await.is_ok() {} })
    }

    /// Stops admitting now, and resolves when the child, its descendants and their processes are gone.
    pub fn close(&self, session: &str) -> impl Future<Output = Closed> + use<> {
        self.close_because(session, None)
    }

    fn close_because(&self, session: &str, reason: Option<String>) -> impl Future<Output = Closed> + use<> {
        let (reply, answer) = oneshot::channel();
        self.tree.lock().close(session, Order::Close { reason, reply: Some(reply) });
        let (host, session) = (Arc::clone(&self.host), session.to_owned());
        async move {
            match answer.await {
                Ok(closed) => closed,
                // It has no actor, or that failed. Its processes go all the same.
                Err(_) => Closed::leftover(&session, host.stop_processes(&session).await),
            }
        }
    }

    pub fn status(&self) -> Vec<SubagentStatus> {
        self.tree.lock().status()
    }
}
