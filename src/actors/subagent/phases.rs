//! The actor's side of the workplace. A task is placed before its runner has it, and its work is brought back before its
//! result is delivered.

use std::path::PathBuf;

use tokio::sync::oneshot;

use super::actor::{Body, Order, State};
use super::workplace::{Approval, Command, Finished, Place, Placing, Reply, Wanted, Workplace};
use super::{Ending, TreeMessage, Update};
use crate::actors::registry::RegistryMessage;
use crate::common::access::{Access, Rights};
use crate::common::isolation::Isolation;
use crate::common::words::words;
use crate::delegation::{ChangeState, Changes, Refusal, Report, RouteName, Status};
use crate::worktrees::Owner;

pub type Placed = oneshot::Sender<Result<Option<PathBuf>, Refusal>>;

pub enum Event {
    /// The runner asks where the task works.
    Place(Wanted, Placed),
    /// The number says which request this answers.
    Placed(u64, Result<Place, Refusal>),
    Rights(Rights),
    Raised(u64),
    Finished(Option<Finished>),
    MergedLater(Changes),
    /// Another subagent could use its worktree.
    Vacate(oneshot::Sender<()>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Its message waits for a folder.
    Placing,
    Working,
    /// Its runner has ended with this status, and its work is on the way back.
    Finishing(Status),
    /// It only merges or discards what earlier tasks left.
    Settling,
}

/// Where the subagent works, and how far its task has got with that.
#[derive(Default)]
pub(super) struct Whereabouts {
    workplace: Option<Workplace>,
    pub place: Place,
    /// What the task in hand was placed for, and on which of its terms' choices.
    request: Option<(Wanted, usize)>,
    requests: u64,
    /// Those who wait for the answer to that request. Absent once it has come.
    waiting: Option<Vec<Placed>>,
    /// The task's, if they have changed since it was placed.
    rights: Option<Rights>,
    /// What concerns the runner's next work, and came while the last was being brought back.
    deferred: Vec<Order>,
}

impl Whereabouts {
    fn access(&self) -> Option<Access> {
        let changed = self.rights.map(|rights| if rights.plan { Access::ReadOnly } else { rights.access });
        changed.or(self.request.as_ref().map(|(wanted, _)| wanted.access))
    }

    /// Gives the worktree back, behind whatever the worker has yet to do.
    pub fn release(&self) -> Option<Reply<Option<Changes>>> {
        Some(self.workplace.as_ref()?.ask(|reply| Command::Release { stops_processes: false, reply }))
    }
}

impl State {
    pub(super) fn phase(&self) -> Option<Phase> {
        self.task.as_ref().map(|task| task.phase)
    }

    /// Whether the runner is through with the task in hand.
    pub(super) fn is_wrapping_up(&self) -> bool {
        matches!(self.phase(), Some(Phase::Finishing(_) | Phase::Settling))
    }

    /// Gives `order` back unless it has to wait for the end of the task in hand.
    pub(super) fn unless_deferred(&mut self, order: Order) -> Option<Order> {
        let deferred = &self.whereabouts.deferred;
        let has_next_work = deferred.iter().any(|order| matches!(order, Order::Begin(_)));
        let must_wait = match &order {
            Order::Begin(_) | Order::Probe { is_own: true, .. } | Order::Workplace(Event::Place(..)) => true,
            Order::Update(Update::Asks(_) | Update::Denied(_)) => false,
            Order::Update(_) | Order::Spent { .. } | Order::HandOver(..) => has_next_work,
            _ => false,
        };
        if !(must_wait && self.is_wrapping_up()) {
            return Some(order);
        }
        self.whereabouts.deferred.push(order);
        None
    }

    pub(super) fn hear(&mut self, event: Event) {
        match event {
            Event::Place(wanted, reply) => self.place(wanted, Some(reply)),
            Event::Placed(request, place) if request == self.whereabouts.requests => self.placed(place),
            Event::Rights(rights) if self.task.is_some() => {
                self.whereabouts.rights = Some(rights);
                self.follow_rights();
            }
            Event::Raised(request) if request == self.whereabouts.requests => self.raised(),
            Event::Finished(finished) => self.finished(finished),
            Event::MergedLater(changes) => {
                if let Some(told) = self.record.report.changes.as_mut().filter(|it| it.state == ChangeState::Pending) {
                    *told = changes;
                    self.store();
                }
            }
            Event::Vacate(vacated) if self.task.is_none() => self.vacate(vacated),
            Event::Placed(..) | Event::Rights(_) | Event::Raised(_) | Event::Vacate(_) => {}
        }
    }

    /// Nothing if the supervisor has no worktrees.
    fn ask<T>(&mut self, command: impl FnOnce(oneshot::Sender<T>) -> Command) -> Option<Reply<T>> {
        if self.whereabouts.workplace.is_none() {
            let owner = Owner { subagent: self.id(), label: self.record.label.clone() };
            let (subagents, parent) = (self.subagents.clone(), self.record.parent.clone());
            self.whereabouts.workplace = Some(Workplace::start(self.subagents.workplaces()?, subagents, owner, parent));
        }
        Some(self.whereabouts.workplace.as_ref()?.ask(command))
    }

    /// The event goes by way of the registry, behind the denials that the worker has sent there.
    fn on_reply<T: Send + 'static>(
        &mut self,
        reply: Reply<T>,
        event: impl FnOnce(Option<T>) -> Option<Event> + Send + 'static,
    ) {
        let (subagents, id) = (self.subagents.clone(), self.id());
        let Some(task) = &mut self.task else { return };
        task.running.spawn(async move {
            event(reply.await.ok()).into_iter().for_each(|event| subagents.tell(&id, Order::Workplace(event)));
        });
    }

    fn placing(&self, wanted: Wanted) -> Placing {
        let (terms, RouteName { provider, model }) = (&self.record.terms, &self.record.report.route);
        let route = self.subagents.shared().ok().and_then(|shared| shared.routes().all.get(provider).cloned());
        Placing {
            wanted: Wanted { access: wanted.access.within(terms.access), ..wanted },
            isolation: terms.isolation,
            has_means: terms.has_writing_tools() && !route.iter().any(|it| it.keeps_from_writing(Some(model))),
            route,
            callers: self.subagents.place_of(&self.record.parent).worktree,
        }
    }

    /// Has the task of a message run, once it has a folder for its present route.
    pub(super) fn place_message(&mut self) {
        let Some(task) = &mut self.task else { return };
        let Some(message) = &task.message else { return };
        let wanted = Wanted {
            folder: message.folder.clone(),
            access: message.rights.access,
            is_waited_for: matches!(message.body, Body::Task { is_waited_for: true, .. }) && !message.reply.is_closed(),
            can_move: self.record.route().is_some_and(|choice| choice.external),
        };
        (task.phase, self.whereabouts.request) = (Phase::Placing, None);
        self.place(wanted, None);
    }

    /// A task is placed once, and again when a fallback takes over.
    fn place(&mut self, wanted: Wanted, reply: Option<Placed>) {
        if self.task.is_none() {
            return reply.into_iter().for_each(|reply| _ = reply.send(Err(Refusal::Closing)));
        }
        let choice = self.record.choice;
        let is_known = |known: &(Wanted, usize)| known.0.can_move == wanted.can_move && known.1 == choice;
        let Whereabouts { request, requests, waiting, place, .. } = &mut self.whereabouts;
        if request.as_ref().is_some_and(is_known) {
            return match waiting {
                Some(waiting) => waiting.extend(reply),
                None => reply.into_iter().for_each(|reply| _ = reply.send(Ok(place.folder.clone()))),
            };
        }
        waiting.get_or_insert_default().extend(reply);
        *requests += 1;
        let (number, placing) = (*requests, self.placing(wanted));
        self.whereabouts.request = Some((placing.wanted.clone(), choice));
        match self.ask(|reply| Command::Place(placing.into(), reply)) {
            Some(reply) => {
                self.on_reply(reply, move |it| Some(Event::Placed(number, it.unwrap_or(Err(Refusal::Stopped)))))
            }
            None => self.placed(Ok(Place::default())),
        }
    }

    fn placed(&mut self, place: Result<Place, Refusal>) {
        let folder = place.map(|place| {
            let is_waited_for = self.whereabouts.request.as_ref().is_some_and(|(wanted, _)| wanted.is_waited_for);
            self.whereabouts.place = Place { is_waited_for, ..place };
            self.whereabouts.place.folder.clone()
        });
        if folder.is_err() {
            self.whereabouts.request = None;
        }
        self.doing = None;
        // The agent may call a tool at once, and its rights and its folder must be known by then.
        self.publish();
        self.whereabouts.waiting.take().into_iter().flatten().for_each(|reply| _ = reply.send(folder.clone()));
        self.follow_rights();
        match folder {
            _ if self.phase() != Some(Phase::Placing) => {}
            Ok(_) => self.run(),
            Err(why) => self.end_work(Ending::failed(why)),
        }
    }

    fn follow_rights(&mut self) {
        let Whereabouts { place, request, requests, waiting, .. } = &self.whereabouts;
        let was_read_only = request.as_ref().is_some_and(|(wanted, _)| wanted.access == Access::ReadOnly);
        let may_write =
            self.whereabouts.access().is_some_and(|it| it.within(self.record.terms.access) > Access::ReadOnly);
        let number = *requests;
        if place.is_reading
            && waiting.is_none()
            && was_read_only
            && may_write
            && let Some(reply) = self.ask(|reply| Command::Raise { at_once: false, reply })
        {
            self.on_reply(reply, move |raised| raised.map(|()| Event::Raised(number)));
        }
    }

    /// Has a task that was only reading counted as a writer before `act` lets it do what a person has allowed.
    pub(super) fn before_allowing(&mut self, act: impl FnOnce() + Send + 'static) {
        let (is_reading, number) = (self.whereabouts.place.is_reading, self.whereabouts.requests);
        let Some(reply) = is_reading.then(|| self.ask(|reply| Command::Raise { at_once: true, reply })).flatten()
        else {
            return act();
        };
        self.on_reply(reply, move |raised| {
            act();
            raised.map(|()| Event::Raised(number))
        });
    }

    fn raised(&mut self) {
        let Whereabouts { place, rights, .. } = &mut self.whereabouts;
        place.is_reading = false;
        let rights = rights.filter(|_| place.is_held);
        place.is_held = false;
        self.publish();
        if let Some((rights, shared)) = rights.zip(self.subagents.shared().ok()) {
            shared.send(RegistryMessage::RightsChanged(self.id(), rights));
        }
    }

    /// The runner's part of the task is over. Its result waits until its work has been merged or kept.
    pub(super) fn end_work(&mut self, Ending { status, output, error, .. }: Ending) {
        let is_wrapping_up = self.is_wrapping_up();
        let Some(task) = self.task.as_mut().filter(|_| !is_wrapping_up) else { return };
        let (report, place) = (&mut self.record.report, &self.whereabouts.place);
        (report.status, report.output, report.error, self.doing) = (status, output, error, None);
        let mut value = task.leave_runner();
        if let Some(worktree) = place.worktree.as_ref().filter(|_| place.is_own) {
            report.output = worktree.outward(&report.output).into_owned();
            value = value.map(|value| serde_json::from_str(&worktree.outward(&value.to_string())).unwrap_or(value));
        }
        if task.message.is_some() {
            // In dsh the reply repeats the denials, for parents that get nothing else. A call's result lists them.
            for denial in &report.denied {
                report.output = report.output.replace(&format!("\n\n{denial}"), "");
            }
        }
        if let Some(schema) = self.record.terms.schema.as_ref().filter(|_| status == Status::Done) {
            report.hold_to(schema, value);
        }
        let is_done = report.status == Status::Done;
        if let Some(reason) = self.over_budget.clone() {
            report.note(reason);
            // A model that reports its tokens only with its last reply has finished the task by then.
            if !is_done {
                (report.status, report.error) = (Status::OverBudget, None);
            }
        }
        let (was_cancelled, cancels_beneath) = (status == Status::Cancelled, task.message.is_some() && !is_done);
        task.phase = Phase::Finishing(std::mem::take(&mut report.status));
        if cancels_beneath {
            // The task is over, so its subagents are cancelled: nobody would read their results, and no budget would
            // bind them.
            self.subagents.send(TreeMessage::CancelBeneath(self.id()));
        }
        self.bring_back(is_done, cancels_beneath || was_cancelled);
    }

    fn bring_back(&mut self, is_done: bool, has_cancelled_beneath: bool) {
        let access = self.whereabouts.access().unwrap_or_default().within(self.record.terms.access);
        let fate = match self.record.terms.isolation {
            _ if !is_done => Err(words!("its task did not run to its end", "它的任务没有完成")),
            Isolation::Worktree => Err(words!("it has `isolation: worktree`", "它设置了 `isolation: worktree`")),
            _ => Ok(Approval { access, asks: true }),
        };
        let Whereabouts { workplace, request, requests, waiting, rights, .. } = &mut self.whereabouts;
        (*requests, *waiting, *rights) = (*requests + 1, None, None);
        let finish = |reply| Command::Finish { fate, has_cancelled_beneath, reply };
        match request.take().and(workplace.as_ref()).map(|it| it.ask(finish)) {
            Some(reply) => self.on_reply(reply, |finished| Some(Event::Finished(finished))),
            None => self.finished(None),
        }
    }

    /// Merges the subagent's unmerged work into `folder`, or discards it if there is no approval.
    pub(super) fn settle(&mut self, folder: PathBuf, approval: Option<Approval>) {
        let placing = self.placing(Wanted { folder, access: Access::ReadOnly, is_waited_for: true, can_move: true });
        match self.ask(|reply| Command::Settle(placing.into(), approval, reply)) {
            Some(reply) => self.on_reply(reply, |finished| Some(Event::Finished(finished))),
            None => self.finished(Some(Changes::default().into())),
        }
    }

    fn finished(&mut self, finished: Option<Finished>) {
        let (changes, delivery) = finished.map(|it| (it.changes, it.delivery)).unzip();
        match self.phase() {
            Some(Phase::Finishing(status)) => {
                (self.record.report.status, self.record.report.changes) = (status, changes);
                self.end_task();
            }
            Some(Phase::Settling) => self.settled(changes),
            _ => return,
        }
        drop(delivery);
        if !self.is_ending() {
            self.next_message();
        }
        std::mem::take(&mut self.whereabouts.deferred).into_iter().for_each(|order| self.handle(order));
    }

    fn settled(&mut self, changes: Option<Changes>) {
        let message = self.task.take().and_then(|task| task.message);
        if changes.as_ref().is_some_and(|changes| changes.range.is_some() || changes.state == ChangeState::Merged) {
            self.record.report.changes.clone_from(&changes);
            self.store();
        }
        // It is idle again by the time that the caller hears.
        self.publish();
        let (subagent_id, route, status) = (self.id(), self.record.report.route.clone(), Status::Done);
        self.deliver(
            message,
            Report { subagent_id, status, route, changes, is_later_merge: true, ..Report::default() },
        );
    }

    fn vacate(&mut self, vacated: oneshot::Sender<()>) {
        self.whereabouts.place = Place::default();
        let Some(released) = self.ask(|reply| Command::Release { stops_processes: true, reply }) else { return };
        tokio::spawn(async move { released.await.map(|_| vacated.send(())) });
    }
}
