//! How front ends, runners and the actors themselves reach the subagents: messages to the registry, and reads of the
//! tree that it publishes.

use std::sync::{Arc, Weak};

use tokio::sync::{mpsc, oneshot, watch};

use super::actor::Order;
use super::agent_runner::AgentRunner;
use super::tree::{Reader, SubagentState, SubagentStatus, SubagentTree};
use super::workplace::Workplaces;
use super::{Call, Record, Runner, TreeMessage, Update};
use crate::actors::registry::RegistryMessage;
use crate::actors::shared::Shared;
use crate::common::access::Access;
use crate::common::status::Released;
use crate::common::turn::TurnSettings;
use crate::delegation::{
    Assignment, Caller, Closed, Offer, Planner, Refusal, Report, RequestFailure, StartArguments, TreeLimits,
};
use crate::roles::RoleSet;

/// What the front end has set.
#[derive(Clone, Default)]
pub struct DelegationSettings {
    pub role_set: Arc<RoleSet>,
    pub limits: TreeLimits,
    /// Without one, subagents run on agent actors.
    pub runner: Option<Arc<dyn Runner>>,
    /// Without these, every subagent works in place and its changes are not listed.
    pub workplaces: Option<Arc<Workplaces>>,
    /// Alive while a front end holds the [`Requests`](super::Requests).
    pub(super) person: Weak<()>,
}

/// The handle to all subagents. It does not keep the supervisor alive, and every wait ends once that has gone.
#[derive(Clone)]
pub struct Subagents {
    shared: Weak<Shared>,
    pub(super) tree: watch::Receiver<SubagentTree>,
    delegation: watch::Receiver<DelegationSettings>,
}

impl Subagents {
    pub(in crate::actors) fn new(shared: &Arc<Shared>) -> Self {
        Self { shared: Arc::downgrade(shared), tree: shared.subagents.clone(), delegation: shared.delegation.clone() }
    }

    pub(super) fn shared(&self) -> Result<Arc<Shared>, Refusal> {
        self.shared.upgrade().ok_or(Refusal::Stopped)
    }

    pub(super) fn send(&self, message: TreeMessage) {
        if let Ok(shared) = self.shared() {
            shared.send(RegistryMessage::Subagents(message));
        }
    }

    pub(super) fn tell(&self, id: &str, order: Order) {
        self.send(TreeMessage::Tell(id.to_owned(), order));
    }

    pub(super) fn runner(&self) -> Arc<dyn Runner> {
        self.delegation.borrow().runner.clone().unwrap_or_else(|| Arc::new(AgentRunner(self.shared.clone())))
    }

    pub(super) fn role_set(&self) -> Arc<RoleSet> {
        Arc::clone(&self.delegation.borrow().role_set)
    }

    pub(super) fn has_person(&self) -> bool {
        self.delegation.borrow().person.strong_count() > 0
    }

    pub(super) fn limits(&self) -> TreeLimits {
        self.delegation.borrow().limits
    }

    /// Adds what the front end may not know: the depth and rights of a subagent, and what the caller's route takes away.
    pub(super) fn complete(&self, mut caller: Caller) -> Caller {
        for (up, node) in self.tree.borrow().upwards(&caller.session).enumerate() {
            caller.depth = if up == 0 { node.depth } else { caller.depth };
            caller.role_access = Access::lower(caller.role_access, node.role_access);
            node.snapshot.rights.iter().for_each(|rights| caller.limit_to(rights));
        }
        let (provider, model) = (caller.route.provider.as_deref(), caller.route.model.as_deref());
        if let Some((shared, provider)) = self.shared().ok().zip(provider)
            && shared.routes().all.get(provider).is_some_and(|route| route.keeps_from_writing(model))
        {
            caller.access = Access::ReadOnly;
        }
        caller
    }

    pub fn offer(&self, caller: &Caller) -> Offer {
        Offer::new(&self.complete(caller.clone()), self.role_set().settings(), self.limits())
    }

    /// Must be called inside a tokio runtime.
    pub fn call(&self, caller: Caller, tool: &str, arguments: serde_json::Value) -> Call {
        Call::start(self.clone(), caller, tool, arguments)
    }

    /// The terms on which a call's subagent would run, or why it cannot.
    pub async fn assign(&self, caller: &Caller, call: &StartArguments) -> Result<Assignment, Refusal> {
        let (runner, routes) = (self.runner(), self.shared()?.routes());
        let survey = &runner.survey(caller).await?;
        let check = |route: &str, settings: &TurnSettings| routes.refusal(route, &caller.cwd, settings);
        let mut assignment = Planner { role_set: &self.role_set(), limits: self.limits(), survey, check: &check }
            .plan(caller, call, true)?;
        if assignment.route().effort.is_some() {
            assignment.fit_effort(&runner.efforts(assignment.route().into()).await)?;
        }
        Ok(assignment)
    }

    /// The runner has given the subagent work by itself. If it was idle, its budgets start afresh.
    pub fn begin(&self, record: Record) {
        self.send(TreeMessage::Begin(Box::new(record)));
    }

    pub fn update(&self, id: &str, update: Update) {
        let run = || self.shared().ok()?.recorder.task_without_turn(id);
        match &update {
            Update::Spent(usage) => run().into_iter().for_each(|run| run.spend(*usage)),
            Update::Denied(denial) => run().into_iter().for_each(|run| run.deny(denial)),
            _ => {}
        }
        match update {
            Update::Spent(usage) => self.send(TreeMessage::Spend(id.to_owned(), usage)),
            Update::Denied(denial) => self.send(TreeMessage::Deny(id.to_owned(), denial)),
            update => self.tell(id, Order::Update(update)),
        }
    }

    /// For a runner that sends a failed request again by itself. Gives the choice that takes over, if one does.
    pub fn hand_over(&self, id: &str, failure: RequestFailure) -> impl Future<Output = Option<usize>> + use<> {
        let (reply, choice) = oneshot::channel();
        self.tell(id, Order::HandOver(failure, reply));
        async { choice.await.ok()? }
    }

    /// Returns once the subagent and those above it have read their mail, with whether any of them is being closed.
    fn probe(&self, id: &str) -> impl Future<Output = bool> + use<> {
        let (reply, mut replies) = mpsc::unbounded_channel();
        self.send(TreeMessage::Probe(id.to_owned(), reply));
        async move {
            let mut is_ending = false;
            while let Some(reply) = replies.recv().await {
                is_ending |= reply;
            }
            is_ending
        }
    }

    /// True if the subagent may take another step, with all that was reported before this call counted. If it is being
    /// closed, the future waits for the end of that and gives false.
    pub fn admits(&self, id: &str) -> impl Future<Output = bool> + use<> {
        let (probe, mut tree, id) = (self.probe(id), self.tree.clone(), id.to_owned());
        async move {
            let is_ending = probe.await;
            let actor_in = |tree: &SubagentTree| tree.get(&id).map(|node| node.actor.get_id());
            let actor = actor_in(&tree.borrow());
            if is_ending && actor.is_some() {
                drop(tree.wait_for(|tree| actor_in(tree) != actor).await);
            }
            !is_ending
        }
    }

    /// Resolves when the subagent, its descendants and their processes are gone.
    pub fn close(&self, id: &str) -> impl Future<Output = Closed> + use<> {
        self.close_because(id, None)
    }

    /// A close that the subagent's lead did not ask for, so the lead is told of the work that it cancels.
    pub async fn release(&self, id: &str) {
        self.send(TreeMessage::Close { id: id.into(), reason: None, reply: None });
        self.admits(id).await;
    }

    fn close_because(&self, id: &str, reason: Option<String>) -> impl Future<Output = Closed> + use<> {
        let (reply, closed) = oneshot::channel();
        let (subagents, id) = (self.clone(), id.to_owned());
        self.send(TreeMessage::Close { id: id.clone(), reason, reply: Some(reply) });
        async move {
            match closed.await {
                Ok(closed) => closed,
                // The subagent has no actor, or its actor failed. Its processes are stopped all the same.
                Err(_) => Closed::leftover(&id, subagents.stop_processes(&id).await),
            }
        }
    }

    /// Closes all the children of a session side by side. `reason` is the budget that ran out, if that is the cause.
    pub(super) fn close_children(
        &self,
        parent: &str,
        reason: Option<String>,
    ) -> impl Future<Output = Vec<Closed>> + use<> {
        let children: Vec<_> = self.tree.borrow().children_of(parent).map(|(id, _)| id.clone()).collect();
        let closes: Vec<_> = children.iter().map(|id| self.close_because(id, reason.clone())).collect();
        async move {
            let mut closed = Vec::new();
            for close in closes {
                closed.push(close.await);
            }
            closed
        }
    }

    /// Waits for results of the session's subagents that no call was waiting for. Each is given once, here or by
    /// `wait_subagents`. Empty once there are none and no subagent of the session is at work.
    pub async fn next_results(&self, parent: &str) -> Vec<Report> {
        while self.has_results(parent).await {
            let results = self.take_results(parent).await;
            if !results.is_empty() {
                return results;
            }
        }
        Vec::new()
    }

    /// Whether the session has results that no call was waiting for, subagents at work or pending merges.
    pub fn expects_results(&self, parent: &str) -> bool {
        let tree = self.tree.borrow();
        tree.has_more_for(parent) || tree.unread_by(parent).next().is_some()
    }

    /// Ready once the session has such a result, or expects none any more. It takes nothing.
    pub async fn has_results(&self, parent: &str) -> bool {
        self.hear_of_decisions(parent).await;
        let has_unread = |tree: &SubagentTree| tree.unread_by(parent).next().is_some();
        let is_over = |tree: &SubagentTree| has_unread(tree) || !tree.has_more_for(parent);
        self.tree.clone().wait_for(is_over).await.is_ok_and(|tree| has_unread(&tree))
    }

    /// Takes the results that the session has now.
    pub async fn take_results(&self, parent: &str) -> Vec<Report> {
        self.hear_of_decisions(parent).await;
        self.take_unread(Reader::Lead(parent.into()), |_| true).await.unwrap_or_default()
    }

    /// Waits for the result of work that the runner began, and that it has an [`Interest`](super::Interest) in.
    pub async fn result_of(&self, id: &str, parent: &str) -> Result<Report, Refusal> {
        self.probe(id).await;
        let reader = Reader::Runner(parent.into());
        let is_over = |tree: &SubagentTree| {
            let has_ended = tree.get(id).is_none() || tree.kept_for(&reader).any(|it| it.subagent_id == id);
            // The parent reads the results of one message together, and by then `pending` would be false.
            has_ended && !tree.is_about_to_merge(id, parent)
        };
        drop(self.tree.clone().wait_for(is_over).await);
        self.take_own(id, parent).await?.pop().ok_or(Refusal::Stopped)
    }

    /// Takes the subagent's unread results, with that of any end that was reported before this call.
    pub async fn results_so_far(&self, id: &str, parent: &str) -> Vec<Report> {
        self.probe(id).await;
        self.take_own(id, parent).await.unwrap_or_default()
    }

    async fn take_own(&self, id: &str, parent: &str) -> Result<Vec<Report>, Refusal> {
        let id = id.to_owned();
        let mut reports = self.take_unread(Reader::Runner(parent.into()), move |it| it.subagent_id == id).await?;
        self.add_later_merges(reports.last_mut(), parent).await;
        Ok(reports)
    }

    pub(super) async fn take_unread(
        &self,
        reader: Reader,
        is_wanted: impl Fn(&Report) -> bool + Send + 'static,
    ) -> Result<Vec<Report>, Refusal> {
        let (reply, taken) = oneshot::channel();
        self.send(TreeMessage::Take { reader, is_wanted: Box::new(is_wanted), reply });
        taken.await.map_err(|_| Refusal::Stopped)
    }

    pub fn is_closing(&self, id: &str) -> bool {
        self.tree.borrow().is_in(id, SubagentState::Closing)
    }

    pub fn status(&self) -> Vec<SubagentStatus> {
        self.tree.borrow().status()
    }

    pub(super) fn has_children(&self, id: &str) -> bool {
        self.tree.borrow().children_of(id).next().is_some()
    }

    pub(super) fn root_of(&self, id: &str) -> String {
        self.tree.borrow().root_of(id).to_owned()
    }

    pub(super) fn has_processes(&self, id: &str) -> bool {
        self.shared().is_ok_and(|shared| shared.holds(id))
    }

    pub(super) fn stop_processes(&self, id: &str) -> impl Future<Output = Released> + use<> {
        let stop = self.shared().map(|shared| shared.close(id));
        async move { if let Ok(stop) = stop { stop.await } else { Released::default() } }
    }

    pub(super) fn stop_route(&self, id: &str, route: &str) {
        // The request is sent at once, so the future need not be awaited.
        drop(self.shared().map(|shared| shared.close_route(id, route)));
    }
}
