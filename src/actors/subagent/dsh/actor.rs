//! The actor of one subagent. Each stage of its drain ends in a message, so no handler waits.

use std::time::Duration;

use ractor::{Actor, ActorId, ActorProcessingErr, ActorRef, ActorRuntime};
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use super::{Budget, Closed, Halted, ReleasedChild, Step, Subagent, Subagents};
use crate::runtime::sleep_unpaused;
use crate::status::Released;

/// How often an idle child is checked for having nothing left, in which case its actor goes.
pub(super) const LINGER: Duration = Duration::from_secs(600);

pub(super) enum Order {
    Begin {
        timeout_ms: Option<u64>,
    },
    End,
    Close {
        reason: Option<String>,
        reply: Option<oneshot::Sender<Closed>>,
    },
    /// Each timer names the spell of work or rest in which it was set.
    Deadline {
        spell: u64,
        timeout_ms: u64,
    },
    Lingered {
        spell: u64,
    },
    Halted(Halted),
    DescendantsClosed(Vec<Closed>),
    Gone {
        partial: String,
        processes: Released,
    },
}

/// `None` if the supervisor has shut down.
pub(super) fn spawn(family: &Subagents, child: &Subagent) -> Option<ActorRef<Order>> {
    let arguments = (family.clone(), child.clone());
    let spawned = ActorRuntime::spawn_linked_instant(None, SubagentActor, arguments, family.root.clone());
    spawned.ok().map(|(actor, _)| actor)
}

struct SubagentActor;

struct State {
    family: Subagents,
    id: ActorId,
    step: Step,
    continuable: bool,
    running: bool,
    spell: u64,
    /// The timer or the stage of the drain. Dropping it aborts them.
    tasks: JoinSet<()>,
    drain: Option<Drain>,
}

#[derive(Default)]
struct Drain {
    replies: Vec<oneshot::Sender<Closed>>,
    interrupted: bool,
    closed: Closed,
}

/// Also runs after a panic or a kill, which skip `post_stop`.
impl Drop for State {
    fn drop(&mut self) {
        self.family.tree.lock().remove(&self.step.session, self.id);
    }
}

impl Actor for SubagentActor {
    type Msg = Order;
    type State = State;
    type Arguments = (Subagents, Subagent);

    async fn pre_start(
        &self,
        me: ActorRef<Order>,
        (family, child): Self::Arguments,
    ) -> Result<State, ActorProcessingErr> {
        let Subagent { session, parent, continuable, .. } = child;
        let step = Step { session, parent, reason: None };
        Ok(State {
            family,
            id: me.get_id(),
            step,
            continuable,
            running: false,
            spell: 0,
            tasks: JoinSet::new(),
            drain: None,
        })
    }

    async fn handle(&self, me: ActorRef<Order>, order: Order, state: &mut State) -> Result<(), ActorProcessingErr> {
        match order {
            Order::Begin { timeout_ms } => state.begin(me, timeout_ms),
            Order::End => state.rest(me),
            Order::Deadline { spell, timeout_ms } if spell == state.spell => {
                let order = Order::Close { reason: Some(Budget::overdue(timeout_ms)), reply: None };
                state.family.tree.lock().close(&state.step.session, order);
            }
            Order::Lingered { spell } if spell == state.spell => state.leave_if_unused(me),
            Order::Deadline { .. } | Order::Lingered { .. } => {}
            Order::Close { reason, reply } => state.close(me, reason, reply),
            Order::Halted(halted) => state.close_descendants(me, halted),
            Order::DescendantsClosed(descendants) => state.release(me, descendants),
            Order::Gone { partial, processes } => state.finish(&me, partial, processes),
        }
        Ok(())
    }
}

impl State {
    /// Ends the timer, and with it any message that it has already sent.
    fn next_spell(&mut self) -> u64 {
        self.tasks = JoinSet::new();
        self.spell += 1;
        self.spell
    }

    fn when_done(&mut self, me: ActorRef<Order>, work: impl Future<Output = Order> + Send + 'static) {
        self.tasks.spawn(async move {
            // If the actor has stopped, nobody needs the result.
            let _ = me.cast(work.await);
        });
    }

    fn after(&mut self, me: ActorRef<Order>, delay: Duration, order: Order) {
        let timer = sleep_unpaused(delay);
        self.when_done(me, async move {
            timer.await;
            order
        });
    }

    fn begin(&mut self, me: ActorRef<Order>, timeout_ms: Option<u64>) {
        self.running = true;
        let spell = self.next_spell();
        if let Some(timeout_ms) = timeout_ms {
            self.after(me, Duration::from_millis(timeout_ms), Order::Deadline { spell, timeout_ms });
        }
    }

    fn rest(&mut self, me: ActorRef<Order>) {
        self.running = false;
        let spell = self.next_spell();
        self.after(me, LINGER, Order::Lingered { spell });
    }

    fn leave_if_unused(&mut self, me: ActorRef<Order>) {
        let Subagents { host, tree, .. } = &self.family;
        if !host.has_processes(&self.step.session) && tree.lock().forget(&self.step.session, self.id) {
            me.stop(None);
        } else {
            self.rest(me);
        }
    }

    /// dsh is finished with a one-shot child whose run has ended.
    fn needs_dsh(&self) -> bool {
        self.running || self.continuable
    }

    fn close(&mut self, me: ActorRef<Order>, reason: Option<String>, reply: Option<oneshot::Sender<Closed>>) {
        if self.drain.is_none() {
            self.next_spell();
            self.step.reason = reason;
            let halt = self.needs_dsh().then(|| self.family.host.halt(self.step.clone()));
            self.when_done(me, async move { Order::Halted(or_default(halt).await) });
        }
        self.drain.get_or_insert_default().replies.extend(reply);
    }

    fn close_descendants(&mut self, me: ActorRef<Order>, Halted { interrupted, dropped }: Halted) {
        let drain = self.drain.get_or_insert_default();
        (drain.interrupted, drain.closed.dropped) = (interrupted, dropped);
        let children = self.family.tree.lock().children_of(&self.step.session);
        let closes = children.iter().map(|child| self.family.close_because(child, self.step.reason.clone()));
        let closes: JoinSet<Closed> = closes.collect();
        self.when_done(me, async move { Order::DescendantsClosed(closes.join_all().await) });
    }

    /// dsh waits for the turn, and a turn that ignores its cancel ends only with its process, so the two run together.
    fn release(&mut self, me: ActorRef<Order>, descendants: Vec<Closed>) {
        let closed = &mut self.drain.get_or_insert_default().closed;
        for descendant in descendants {
            closed.released.extend(descendant.released);
            closed.dropped += descendant.dropped;
        }
        let drain = self.needs_dsh().then(|| self.family.host.drain(self.step.clone()));
        let stop = self.family.host.stop_processes(&self.step.session);
        self.when_done(me, async move {
            let (partial, processes) = tokio::join!(or_default(drain), stop);
            Order::Gone { partial, processes }
        });
    }

    fn finish(&mut self, me: &ActorRef<Order>, partial: String, processes: Released) {
        let Drain { replies, interrupted, mut closed } = std::mem::take(self.drain.get_or_insert_default());
        let session = self.step.session.clone();
        self.family.tree.lock().remove(&session, self.id);
        closed.released.push(ReleasedChild { session, interrupted, is_stuck: false, routes: processes.routes });
        closed.partial = partial;
        for reply in replies {
            // A caller that has stopped waiting needs no answer.
            let _ = reply.send(closed.clone());
        }
        me.stop(None);
    }
}

async fn or_default<T: Default>(work: Option<impl Future<Output = T>>) -> T {
    match work {
        Some(work) => work.await,
        None => T::default(),
    }
}
