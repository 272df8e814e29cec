//! Home's side of a conversation on another machine.
//!
//! The agent's actor keeps the queue, the history, the resume record and the fallback, as for any agent. In place of a
//! process it has a bridge to a guest at the far end, which launches, judges and confines the CLI.

mod attachments;
mod bridge;
mod commands;
mod copy;
mod merge;
mod paths;
mod tools;

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use ractor::ActorRef;
use tokio::sync::{mpsc, oneshot, watch};

use self::bridge::Bridge;
pub(super) use self::commands::list_commands;
pub(super) use self::copy::{blocking, too_large};
pub(super) use self::tools::carry;
use super::agent::{AgentMessage, PreparedLaunch};
use super::link::{Link, Started};
use super::registry::Slot;
use super::shared::{Key, Shared};
use crate::common::events::Answer;
use crate::common::failure::Failure;
use crate::common::turn::Message;
use crate::common::words::{Words, words};
use crate::config::Machine;
use crate::history::Handover;
use crate::machines::Connection;
use crate::machines::wire::{Order, Terms};
use crate::permissions::Level;
use crate::process::ProcessTree;
use crate::protocols::{Output, Prompt, Protocol, Resume, Tuning};

/// What a bridge tells its agent beside the signals of a protocol.
pub enum News {
    /// The link waits for this.
    Queued(Words),
    /// The conversation is open at the far end, under this id.
    Opened(Weak<Connection>, String),
    Unsent,
    Steered(bool),
    Allowed(String),
}

/// The agent's hold on its bridge.
pub struct Remote {
    controls: Arc<Controls>,
    /// The launch whose terms the far end has.
    told: Arc<PreparedLaunch>,
    /// What its link waits for.
    pub queued: Option<Words>,
    pub steering: Option<Steering>,
}

/// A message that is on its way into the running turn.
pub struct Steering {
    pub handover: Handover,
    pub messages: Vec<Message>,
    pub reply: oneshot::Sender<bool>,
}

struct Controls {
    orders: mpsc::UnboundedSender<Order>,
    /// Bounds what a merge may write unasked.
    level: Mutex<Level>,
    /// The bridge's own request, about a merge.
    asked: Mutex<Option<(String, oneshot::Sender<Answer>)>>,
}

/// What a conversation takes to its machine.
pub struct Start {
    pub shared: Arc<Shared>,
    pub key: Key,
    pub agent: ActorRef<AgentMessage>,
    pub prepared: Arc<PreparedLaunch>,
    pub resume: Option<Resume>,
    pub allowed: Vec<String>,
}

impl Remote {
    /// `slot` is held until nothing of the conversation runs there.
    pub fn start(start: Start, slot: Slot) -> (Self, Started) {
        let ((orders, ordered), (stop, stopping)) = (mpsc::unbounded_channel(), watch::channel(Stop::No));
        let told = Arc::clone(&start.prepared);
        let controls = Arc::new(Controls { orders, level: told.launch.policy.level.into(), asked: Mutex::default() });
        let link = Link::new(&told.route, Box::new(Forward(Arc::clone(&controls))), None);
        let bridge = Bridge { start, link: Arc::clone(&link), controls: Arc::clone(&controls), stopping };
        tokio::spawn(Arc::new(bridge).run(ordered, slot));
        (Self { controls, told, queued: None, steering: None }, Started { link, tree: Arc::new(Hangup(stop)) })
    }

    pub fn order(&self, order: Order) {
        self.controls.order(order);
    }

    /// With `at_once`, the far end also holds what runs now to the new rights.
    pub fn follow(&mut self, prepared: &Arc<PreparedLaunch>, at_once: bool) {
        if !Arc::ptr_eq(&self.told, prepared) {
            *self.controls.level.lock() = prepared.launch.policy.level;
            self.told = Arc::clone(prepared);
            self.order(Order::Terms { terms: Box::new(terms(prepared)), at_once });
        }
    }
}

fn terms(PreparedLaunch { route, settings, .. }: &PreparedLaunch) -> Terms {
    Terms::new(route.to_send(settings), settings.clone())
}

fn with_hint(failure: Failure, more: Words) -> Failure {
    let hints = failure.hint.as_deref().cloned().into_iter().chain([more]).collect::<Vec<_>>();
    failure.hint(Words::join(hints, " ", ""))
}

/// The far end words a failure as if it were here, with its own paths and with advice such as to log in.
fn on_machine(failure: Failure, Machine { name, .. }: &Machine) -> Failure {
    with_hint(failure, words!("This was on the machine {name}.", "这发生在机器 {name} 上。"))
}

impl Controls {
    fn order(&self, order: Order) {
        // A bridge that has ended tells the agent why.
        _ = self.orders.send(order);
    }
}

/// Turns the actor's calls into orders. The bridge gives the signals, so there is no output to read.
struct Forward(Arc<Controls>);

impl Protocol for Forward {
    fn open(&mut self, _: &mut Output) {}

    fn read(&mut self, _: &[u8], _: &mut Output) {}

    fn prompt(&mut self, prompt: &Prompt, _: &Tuning, _: &mut Output) {
        self.0.order(Order::Prompt(prompt.clone()));
    }

    fn compact(&mut self, _: &mut Output) -> bool {
        self.0.order(Order::Compact);
        true
    }

    fn interrupt(&mut self, _: &mut Output) -> bool {
        self.0.asked.lock().take();
        self.0.order(Order::Cancel);
        true
    }

    fn answer(&mut self, id: &str, answer: &Answer, _: &mut Output) {
        match self.0.asked.lock().take_if(|(asked, _)| asked == id) {
            Some((_, reply)) => drop(reply.send(answer.clone())),
            None => self.0.order(Order::Answer { id: id.to_owned(), answer: answer.clone() }),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stop {
    No,
    /// The far end is asked to end the agent, and its work is fetched.
    Orderly,
    AtOnce,
}

/// Stands for the tree at the far end. Dropping it hangs up at once.
struct Hangup(watch::Sender<Stop>);

impl ProcessTree for Hangup {
    fn pid(&self) -> Option<u32> {
        None
    }

    fn terminate(&self) {
        self.0.send_modify(|stop| *stop = Stop::Orderly.max(*stop));
    }

    fn kill(&self) {
        self.0.send_replace(Stop::AtOnce);
    }
}
