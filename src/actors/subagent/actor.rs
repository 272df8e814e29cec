//! The actor of one subagent. It owns the queue of messages, the route, the budgets, the rights, the notes and denials,
//! and the drain. Whatever takes time runs as a task that ends in a message, so no handler waits.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use super::drain::{Drain, Stage};
use super::phases::{Event, Phase, Whereabouts};
use super::requests::{ANSWER_LIMIT, OpenRequests};
use super::tree::{Reader, Snapshot};
use super::workplace::Approval;
use super::{Ending, Record, Runner, Subagents, TreeMessage, Update, Work};
use crate::common::events::{Answer, Usage};
use crate::delegation::{Budget, Ceiling, Closed, Report, RequestFailure, RouteName, Status};
use crate::runs::TaskRecorder;
use crate::runtime::sleep_unpaused;

/// How often an idle subagent checks whether it still has a process. Once it has none, the registry may stop its actor.
pub(super) const LINGER: Duration = Duration::from_secs(600);
/// A turn that is still running this long after its cancel is closed.
pub(super) const CANCEL_LIMIT: Duration = Duration::from_secs(15);
const MAX_DENIALS: usize = 100;

/// A caller's message for the subagent.
pub struct Message {
    /// The id by which a cancel names this message.
    pub id: u32,
    pub body: Body,
    /// The caller's.
    pub folder: PathBuf,
    /// The caller's rights at the time of the call.
    pub rights: Ceiling,
    pub notes: Vec<String>,
    /// If nobody takes the result here, it is kept unread.
    pub reply: oneshot::Sender<Report>,
}

pub enum Body {
    Task {
        text: String,
        is_waited_for: bool,
    },
    /// Merges the subagent's unmerged work, or discards it if there is no approval.
    Settle(Option<Approval>),
}

impl Body {
    fn text(&self) -> Option<&str> {
        if let Self::Task { text, .. } = self { Some(text) } else { None }
    }
}

pub enum Order {
    Message(Box<Message>),
    Begin(Box<Record>),
    Update(Update),
    Spent {
        usage: Usage,
        is_own: bool,
    },
    /// A request failed within a runner's own loop. The reply is the choice that takes over, if one does.
    HandOver(RequestFailure, oneshot::Sender<Option<usize>>),
    Probe {
        reply: mpsc::UnboundedSender<bool>,
        /// It is about this subagent, and not one beneath it.
        is_own: bool,
    },
    Workplace(Event),
    Answer {
        request: String,
        answer: Answer,
    },
    /// Nobody has answered this request in time.
    Unanswered(String),
    /// Cancels the message with this id, or all messages.
    Cancel(Option<u32>),
    Close {
        reason: Option<String>,
        reply: Option<oneshot::Sender<Closed>>,
    },
    Drained(Stage),
    /// A timer has fired. The number is the period of work or rest in which it was set, so that a stale one is ignored.
    Due(u64, Timer),
}

pub enum Timer {
    Budget(u64),
    /// A cancel has been ignored for too long. The number says which of the actor's tasks was cancelled.
    Cancel(u64),
    Linger,
}

pub(super) struct SubagentActor;

/// The work in hand.
pub(super) struct Task {
    /// Absent for work that the runner began by itself.
    pub message: Option<Box<Message>>,
    pub phase: Phase,
    /// Dropping it cancels the work.
    keep_going: Option<oneshot::Sender<()>>,
    is_cancelled: bool,
    /// Its latest answer that fits its schema.
    value: Option<serde_json::Value>,
    /// Dropped when the runner is through with the task, or else with the task, which tells the drain.
    pub on_end: Option<oneshot::Sender<()>>,
    requests: OpenRequests,
    /// The runner's work and the requests' timers.
    pub running: JoinSet<()>,
}

pub(super) struct State {
    pub me: ActorRef<Order>,
    pub subagents: Subagents,
    pub runner: Arc<dyn Runner>,
    pub record: Record,
    pub task: Option<Task>,
    pub queue: VecDeque<Box<Message>>,
    pub drain: Option<Drain>,
    /// The budget that has run out, whether this subagent's or an ancestor's.
    pub over_budget: Option<String>,
    pub whereabouts: Whereabouts,
    rights: Option<Ceiling>,
    pub doing: Option<String>,
    /// What this subagent has spent over its whole life, without its descendants.
    usage: Usage,
    /// Tokens since it last got work while idle, its descendants' included.
    spent: u64,
    /// How many messages it has had, and how many tasks it has begun.
    received: u64,
    tasks: u64,
    period: u64,
    timers: JoinSet<()>,
    runs: TaskRecorder,
}

/// Also runs after a panic or a kill, which skip `post_stop`.
impl Drop for State {
    fn drop(&mut self) {
        self.leave_tree();
    }
}

impl Actor for SubagentActor {
    type Msg = Order;
    type State = State;
    type Arguments = (Subagents, Record);

    async fn pre_start(
        &self,
        me: ActorRef<Order>,
        (subagents, record): Self::Arguments,
    ) -> Result<State, ActorProcessingErr> {
        Ok(State {
            me,
            runner: subagents.runner(),
            subagents,
            record,
            task: None,
            queue: VecDeque::new(),
            drain: None,
            over_budget: None,
            whereabouts: Whereabouts::default(),
            rights: None,
            doing: None,
            usage: Usage::default(),
            spent: 0,
            received: 0,
            tasks: 0,
            period: 0,
            timers: JoinSet::new(),
            runs: TaskRecorder::default(),
        })
    }

    async fn handle(&self, _: ActorRef<Order>, order: Order, state: &mut State) -> Result<(), ActorProcessingErr> {
        state.handle(order);
        Ok(())
    }
}

impl State {
    // A reply that cannot be sent is to a caller that has stopped waiting.
    pub fn handle(&mut self, order: Order) {
        let Some(order) = self.unless_deferred(order) else { return };
        match order {
            Order::Message(message) => self.receive(message),
            Order::Begin(record) => self.follow(*record),
            Order::Update(update) => self.update(update),
            Order::Spent { usage, is_own } => self.spend(usage, is_own),
            Order::HandOver(failure, reply) => _ = reply.send(self.hand_over(failure).then_some(self.record.choice)),
            Order::Workplace(event) => self.hear(event),
            Order::Probe { reply, .. } => {
                _ = reply.send(self.is_ending());
                return;
            }
            Order::Answer { request, answer } => _ = self.answer(&request, answer),
            Order::Unanswered(request) => {
                if self.answer(&request, Answer::Unavailable) {
                    self.note(format!("It waited {} minutes for the user in vain.", ANSWER_LIMIT.as_secs() / 60));
                }
            }
            Order::Cancel(message) => self.cancel(message),
            Order::Close { reason, reply } => self.close(reason, reply),
            Order::Drained(stage) => return self.drained(stage),
            Order::Due(period, timer) if period == self.period => self.ring(timer),
            Order::Due(..) => return,
        }
        self.publish();
    }

    pub fn id(&self) -> String {
        self.record.id().to_owned()
    }

    pub fn leave_tree(&self) {
        self.subagents.send(TreeMessage::Gone(self.id(), self.me.get_id()));
    }

    pub fn is_ending(&self) -> bool {
        self.drain.is_some() || self.over_budget.is_some()
    }

    pub fn publish(&self) {
        let requests = self.task.iter().flat_map(|task| task.requests.shown());
        let snapshot = Snapshot {
            report: self.record.report.clone(),
            rights: self.rights.clone(),
            place: self.whereabouts.place.clone(),
            usage: self.usage,
            doing: self.doing.clone(),
            requests: requests.collect(),
        };
        let finished = self.received - self.queue.len() as u64 - u64::from(self.task.is_some());
        self.subagents.send(TreeMessage::Publish {
            id: self.id(),
            actor: self.me.get_id(),
            snapshot: Box::new(snapshot),
            finished,
        });
    }

    /// Passes the record on to the runner, and to the history of runs.
    pub(super) fn store(&mut self) {
        self.runner.store(&self.record);
        let Ok(shared) = self.subagents.shared() else { return };
        let root = self.subagents.tree.borrow().root_of(&self.record.parent).to_owned();
        let prompt = self.task.as_ref().and_then(|task| task.message.as_ref()).and_then(|message| message.body.text());
        self.runs.follow(&shared.recorder, &self.record.task(&root, prompt));
    }

    /// Ends the timers, and voids any message that they have already sent.
    pub fn next_period(&mut self) {
        self.timers.abort_all();
        self.timers.detach_all();
        self.period += 1;
    }

    fn set_timer(&mut self, delay: impl Future<Output = ()> + Send + 'static, timer: Timer) {
        self.timers.spawn(after(&self.me, delay, Order::Due(self.period, timer)));
    }

    fn ring(&mut self, timer: Timer) {
        match timer {
            Timer::Budget(timeout_ms) => self.exhaust(Budget::overdue(timeout_ms)),
            Timer::Cancel(task) if task == self.tasks && !self.is_wrapping_up() => self.ask_for_close(),
            Timer::Cancel(_) => {}
            Timer::Linger => {
                if !self.subagents.has_processes(self.record.id()) {
                    self.subagents.send(TreeMessage::Unused(self.id()));
                }
                self.rest();
            }
        }
    }

    fn rest(&mut self) {
        self.next_period();
        // A timer that allows for pauses wakes four times a second, and an idle subagent must cost nothing.
        self.timers.spawn(after(&self.me, tokio::time::sleep(LINGER), Order::Due(self.period, Timer::Linger)));
    }

    fn start_budgets(&mut self) {
        self.next_period();
        self.spent = 0;
        if let Some(timeout_ms) = self.record.terms.budget.timeout_ms {
            let at_work = self.subagents.clone().sleep_at_work(self.id(), Duration::from_millis(timeout_ms));
            self.set_timer(at_work, Timer::Budget(timeout_ms));
        }
    }

    fn spend(&mut self, usage: Usage, is_own: bool) {
        if is_own {
            self.usage += usage;
        }
        if self.task.is_some() {
            self.record.report.usage += usage;
            self.spent = self.spent.saturating_add(usage.total());
            self.record.terms.budget.overspent(self.spent).into_iter().for_each(|reason| self.exhaust(reason));
        }
    }

    fn exhaust(&mut self, reason: String) {
        if !self.is_ending() {
            self.over_budget = Some(reason);
            self.ask_for_close();
        }
    }

    /// Asks the registry to close this subagent, because only the registry can mark the whole subtree as closing.
    fn ask_for_close(&self) {
        self.subagents.send(TreeMessage::Close { id: self.id(), reason: None, reply: None });
    }

    fn receive(&mut self, message: Box<Message>) {
        self.received += 1;
        self.queue.push_back(message);
        if self.task.is_none() && !self.is_ending() {
            self.start_budgets();
            self.next_message();
        }
    }

    /// The runner has begun work by itself. That work joins the current task, or becomes a new one. Its record may
    /// bring new terms.
    fn follow(&mut self, record: Record) {
        self.received += 1;
        if self.record.terms.choices.is_empty() {
            self.record.terms = record.terms;
        }
        (self.record.choice, self.record.report.route) = (record.choice, record.report.route);
        self.record.interest = record.interest;
        if self.task.is_some() {
            record.report.notes.into_iter().for_each(|note| self.note(note));
        } else if !self.is_ending() {
            self.start_budgets();
            self.record.continuable = record.continuable;
            self.begin_task(None, record.report.notes);
        }
    }

    fn begin_task(&mut self, message: Option<Box<Message>>, notes: Vec<String>) {
        self.tasks += 1;
        self.record.begin_task(notes);
        self.task = Some(Task::new(message, Phase::Working));
        self.store();
    }

    pub fn next_message(&mut self) {
        let Some(mut message) = self.queue.pop_front() else {
            self.rest();
            if !self.record.continuable && !self.subagents.has_children(self.record.id()) {
                self.ask_for_close();
            }
            return;
        };
        if let Body::Settle(approval) = message.body {
            let folder = message.folder.clone();
            self.task = Some(Task::new(Some(message), Phase::Settling));
            return self.settle(folder, approval);
        }
        self.record.terms.inherit(&message.rights);
        self.rights =
            Some(Ceiling { access: message.rights.access, tool_filter: self.record.terms.tool_filter.clone() });
        let notes = std::mem::take(&mut message.notes);
        self.begin_task(Some(message), notes);
        self.place_message();
    }

    pub fn run(&mut self) {
        let Some(Task { message: Some(message), phase, keep_going, running, .. }) = &mut self.task else { return };
        let (text, rights) = (message.body.text().unwrap_or_default(), &message.rights);
        let (go_on, cancelled) = oneshot::channel();
        (*phase, *keep_going) = (Phase::Working, Some(go_on));
        let work = Work { record: self.record.clone(), message: text.into(), access: rights.access, cancelled };
        running.spawn(self.runner.run(work, self.subagents.clone()));
    }

    fn update(&mut self, update: Update) {
        let Some(task) = &mut self.task else {
            // Nobody waits for this work, and no close or cancel would withdraw its request.
            return if let Update::Asks(asking) = update {
                (asking.reply)(Answer::Unavailable);
            };
        };
        match update {
            Update::Spent(usage) => self.spend(usage, true),
            Update::Doing(doing) => self.doing = Some(doing),
            Update::Note(note) => self.note(note),
            Update::RunsOn(route) => self.record.report.route = route,
            Update::Remark(note) if task.message.is_some() => self.note(note),
            Update::Remark(_) => {}
            Update::Structured(value) => task.value = Some(value),
            Update::Denied(denial) => self.deny(denial),
            Update::Asks(_) if task.is_cancelled => {}
            Update::Asks(asking) if !self.subagents.has_person() => (asking.reply)(Answer::Unavailable),
            Update::Asks(asking) => {
                let overdue = Order::Unanswered(task.requests.open(self.record.id(), asking));
                task.running.spawn(after(&self.me, sleep_unpaused(ANSWER_LIMIT), overdue));
            }
            Update::Withdrawn(id) => task.requests.withdraw(&id),
            Update::Exchanged(exchange, had_effects) => {
                self.record.had_effects |= had_effects;
                self.record.remember(exchange);
            }
            Update::Ended(mut ending) => {
                let may_move = !task.is_cancelled && task.phase == Phase::Working;
                if may_move && ending.failure.take().is_some_and(|failure| self.hand_over(failure)) {
                    return self.place_message();
                }
                self.end_work(ending);
            }
        }
    }

    fn note(&mut self, note: String) {
        if !self.record.report.notes.contains(&note) {
            self.record.report.notes.push(note);
            self.store();
        }
    }

    fn deny(&mut self, denial: String) {
        let denied = &mut self.record.report.denied;
        if denied.len() == MAX_DENIALS {
            self.record.report.note(format!("Only its first {MAX_DENIALS} denials are listed."));
        } else if !denied.contains(&denial) {
            denied.push(denial);
        }
    }

    /// False if the request is not open.
    fn answer(&mut self, id: &str, answer: Answer) -> bool {
        let Some(asking) = self.task.as_mut().and_then(|task| task.requests.take(id)) else { return false };
        let is_allowed = matches!(answer, Answer::Allow | Answer::AllowAlways) && !self.is_wrapping_up();
        let (subagents, id) = (self.subagents.clone(), self.id());
        let pass_on = move || asking.answer(answer, |denial| subagents.update(&id, Update::Denied(denial)));
        if is_allowed {
            self.before_allowing(pass_on)
        } else {
            pass_on()
        }
        true
    }

    /// Moves to the next fallback, if there is one and the failure allows it.
    fn hand_over(&mut self, failure: RequestFailure) -> bool {
        self.record.had_effects |= failure.had_effects;
        let may_move = self.record.is_replaceable() && !self.is_ending();
        let Some(reason) = failure.reason_to_hand_over().filter(|_| may_move) else { return false };
        self.record.choice += 1;
        let next = RouteName::from(&self.record.terms.choices[self.record.choice]);
        let failed = std::mem::replace(&mut self.record.report.route, next.clone());
        self.note(format!("{failed} {reason}, so {next} took the task. {}", failure.message.unwrap_or_default()));
        if failed.provider != next.provider {
            self.subagents.stop_route(self.record.id(), &failed.provider);
        }
        true
    }

    fn cancel(&mut self, only: Option<u32>) {
        self.drop_queued(only);
        let is_meant = |task: &&mut Task| only.is_none() || task.message.as_ref().map(|message| message.id) == only;
        let Some(task) = self.task.as_mut().filter(is_meant).filter(|task| !task.is_cancelled) else { return };
        task.stop();
        match task.phase {
            Phase::Placing => return self.end_work(Ending { status: Status::Cancelled, ..Ending::default() }),
            Phase::Finishing(_) | Phase::Settling => return,
            Phase::Working => {}
        }
        self.subagents.send(TreeMessage::CancelBeneath(self.id()));
        if self.drain.is_none() {
            let halt = self.runner.halt(self.record.id());
            self.timers.spawn(async move { _ = halt.await });
            self.set_timer(sleep_unpaused(CANCEL_LIMIT), Timer::Cancel(self.tasks));
        }
    }

    /// Answers the messages that will never run, and counts them.
    pub fn drop_queued(&mut self, only: Option<u32>) -> usize {
        let is_dropped = |message: &Message| only.is_none_or(|id| id == message.id);
        let (dropped, kept): (VecDeque<_>, _) =
            std::mem::take(&mut self.queue).into_iter().partition(|message| is_dropped(message));
        self.queue = kept;
        let count = dropped.len();
        for message in dropped {
            let notes =
                self.over_budget.iter().cloned().chain(["The message was dropped before it began.".into()]).collect();
            let route = self.record.report.route.clone();
            let report =
                Report { subagent_id: self.id(), status: Status::Cancelled, route, notes, ..Report::default() };
            self.deliver(Some(message), report);
        }
        count
    }

    /// Its report is final.
    pub fn end_task(&mut self) {
        let Some(task) = self.task.take() else { return };
        self.store();
        self.deliver(task.message, self.record.report.clone());
    }

    pub fn deliver(&self, message: Option<Box<Message>>, report: Report) {
        let is_called = message.is_some();
        let unread = match message {
            Some(message) => message.reply.send(report).err(),
            // For work that the runner began, the runner tells the parent. The report is kept only if the runner has an
            // interest in it.
            None => Some(report.with_denials_noted()).filter(|report| self.record.interest.covers(report)),
        };
        // A caller that closes a subagent gets its output from the close, so the report is not also kept as unread.
        let is_known =
            |report: &Report| report.status == Status::Cancelled && self.drain.as_ref().is_some_and(Drain::is_awaited);
        if let Some(report) = unread.filter(|report| !(is_called && is_known(report))) {
            let reader = if is_called { Reader::Lead } else { Reader::Runner }(self.record.parent.clone());
            self.subagents.send(TreeMessage::Unread { reader, report: Box::new(report) });
            if is_called {
                self.runner.announce(&self.record.parent);
            }
        }
    }
}

impl Task {
    fn new(message: Option<Box<Message>>, phase: Phase) -> Self {
        let (requests, running) = Default::default();
        Self { message, phase, keep_going: None, is_cancelled: false, value: None, on_end: None, requests, running }
    }

    /// Ends all that belongs to the runner's work, and gives its latest answer that fits the schema.
    pub fn leave_runner(&mut self) -> Option<serde_json::Value> {
        (self.keep_going, self.on_end, self.requests, self.running) = Default::default();
        self.value.take()
    }

    pub fn stop(&mut self) {
        (self.is_cancelled, self.keep_going) = (true, None);
        self.requests = OpenRequests::default();
    }
}

fn after<T: Future<Output = ()>>(actor: &ActorRef<Order>, timer: T, order: Order) -> impl Future<Output = ()> + use<T> {
    let actor = actor.clone();
    async move {
        timer.await;
        // If the actor has stopped, nobody needs the order.
        let _ = actor.cast(order);
    }
}
