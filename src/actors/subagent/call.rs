//! One call of a delegation tool, by an agent CLI or an MCP client.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{Mutex, mpsc, oneshot, watch};

use super::actor::{Body, Message, Order};
use super::tree::{Reader, SubagentState, SubagentTree};
use super::{Record, Runner, Subagents, TreeMessage};
use crate::delegation::{
    Caller, ChangeState, Closed, Listing, MessageArguments, Refusal, Report, Reports, StartArguments, Status,
    SubagentChanges, Survey, Tool, ToolCall, ToolResult, WaitArguments,
};
use crate::runtime::{sleep_unpaused, within};

/// How long the runner gets to find a stored subagent.
const LOOKUP_LIMIT: Duration = Duration::from_secs(20);
const DEFAULT_WAIT_MS: u64 = 600_000;

#[derive(Debug, Clone, PartialEq)]
pub enum CallEvent {
    /// What a subagent that the call waits for, or one beneath it, is doing.
    Progress(String),
    /// The last event.
    Done(ToolResult),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stop {
    Cancel,
    Detach,
}

/// Dropping it before it is done cancels it.
pub struct Call {
    events: Mutex<mpsc::UnboundedReceiver<CallEvent>>,
    stop: watch::Sender<Option<Stop>>,
}

impl Call {
    /// Must be called inside a tokio runtime.
    pub(super) fn start(subagents: Subagents, caller: Caller, tool: &str, arguments: Value) -> Self {
        let ((events, heard), (stop, stopped)) = (mpsc::unbounded_channel(), watch::channel(None));
        let caller = subagents.complete(caller);
        let call = Tool::named(tool).and_then(|tool| {
            if tool.is_allowed(&caller.rights()) { tool.parse(arguments) } else { Err(Refusal::Filtered(tool.name())) }
        });
        let watcher = Watcher { events: events.clone(), doing: HashMap::new() };
        let driver = Driver { subagents, caller, stopped, watcher };
        tokio::spawn(async move {
            let result = async { driver.carry_out(call?).await }.await;
            let _ = events.send(CallEvent::Done(result.unwrap_or_else(Into::into)));
        });
        Self { events: Mutex::new(heard), stop }
    }

    /// Safe to cancel. Do not call it again after `Done`.
    pub async fn next(&self) -> CallEvent {
        self.events.lock().await.recv().await.unwrap_or_else(|| CallEvent::Done(Refusal::Stopped.into()))
    }

    /// Stops the turn that this call asked for. `Done` follows, with its output so far, and it can be continued.
    pub fn cancel(&self) {
        self.stop.send_replace(Some(Stop::Cancel));
    }

    /// Ends the call now, with the status `running` and the id. The subagent goes on.
    pub fn detach(&self) {
        self.stop.send_modify(|stop| _ = stop.get_or_insert(Stop::Detach));
    }
}

struct Driver {
    subagents: Subagents,
    caller: Caller,
    stopped: watch::Receiver<Option<Stop>>,
    watcher: Watcher,
}

async fn stop_of(stopped: &mut watch::Receiver<Option<Stop>>) -> Stop {
    stopped.wait_for(Option::is_some).await.ok().and_then(|stop| *stop).unwrap_or(Stop::Cancel)
}

impl Driver {
    async fn carry_out(mut self, call: ToolCall) -> Result<ToolResult, Refusal> {
        let runner = self.subagents.runner();
        self.subagents.hear_of_decisions(&self.caller.session).await;
        if let ToolCall::Start(StartArguments { run_in_background: Some(true), .. })
        | ToolCall::Message(MessageArguments { run_in_background: Some(true), .. }) = call
            && !self.subagents.limits().allows_background
        {
            return Err(Refusal::NoBackground);
        }
        Ok(match call {
            ToolCall::Start(arguments) => self.start(arguments, &*runner).await?.into(),
            ToolCall::Message(arguments) => self.continue_with(arguments).await?.into(),
            ToolCall::Wait(arguments) => ToolResult::of(&self.wait(arguments).await?),
            ToolCall::List => ToolResult::of(&self.list(&runner.survey(&self.caller).await?).await),
            ToolCall::Merge(arguments) => self.merge(arguments.subagent_id.trim()).await?.into(),
            ToolCall::Close(arguments) => {
                ToolResult::of(&self.subagents.close_own(arguments.subagent_id.trim(), &self.caller.session).await?)
            }
        })
    }

    async fn list(&self, survey: &Survey) -> Listing {
        let stored =
            Vec::from_iter(self.subagents.runner().stored(&self.caller).await.into_iter().map(Record::restored));
        let has_any = !stored.is_empty() || self.subagents.has_children(&self.caller.session);
        let unmerged = if has_any { self.subagents.unmerged_in(&self.caller.cwd).await } else { Vec::new() };
        let role_set = self.subagents.role_set();
        let tree = self.subagents.tree.borrow();
        let own = tree.children_of(&self.caller.session).map(|(_, node)| (node.label.as_str(), &node.snapshot.report));
        let earlier = stored.iter().rev().filter(|record| tree.get(record.id()).is_none());
        Listing::new(
            earlier.map(|record| (record.label.as_str(), &record.report)).chain(own),
            &unmerged,
            role_set.settings(),
            &survey.catalog,
        )
    }

    async fn start(&mut self, arguments: StartArguments, runner: &dyn Runner) -> Result<Report, Refusal> {
        let assignment = self.subagents.assign(&self.caller, &arguments).await?;
        let id = uuid::Uuid::new_v4().to_string();
        let record = Record {
            parent: self.caller.session.clone(),
            depth: self.caller.depth + 1,
            label: arguments.label(),
            cwd: Some(self.caller.cwd.clone()),
            continuable: true,
            report: Report { subagent_id: id.clone(), route: assignment.route().into(), ..Report::default() },
            terms: assignment.terms,
            ..Record::default()
        };
        let record = runner.reserve(record).await?;
        let is_waited_for = arguments.run_in_background != Some(true);
        let body = Body::Task { text: arguments.prompt, is_waited_for };
        let sent = self.send(&id, Some(record), body, assignment.notes).await?;
        self.answer_to(sent, is_waited_for).await
    }

    async fn continue_with(&mut self, arguments: MessageArguments) -> Result<Report, Refusal> {
        let (id, is_waited_for) = (arguments.subagent_id.trim(), arguments.run_in_background != Some(true));
        let body = || Body::Task { text: arguments.message.clone(), is_waited_for };
        let sent = match self.send(id, None, body(), Vec::new()).await {
            Err(Refusal::UnknownSubagent { .. }) => {
                let record = self.subagents.restore_own(id, &self.caller.session).await?;
                // A subagent gets its caller's access, which is access to the caller's folder, so it cannot be
                // continued from another.
                let callers = self.subagents.place_of(&self.caller.session).worktree;
                let is_here = |folder: &PathBuf| {
                    *folder == self.caller.cwd || callers.iter().any(|it| it.own_folder(folder) == self.caller.cwd)
                };
                if let Some(folder) = record.cwd.as_ref().filter(|folder| !is_here(folder)) {
                    return Err(Refusal::OtherFolder { id: id.into(), folder: folder.display().to_string() });
                }
                self.send(id, Some(record), body(), Vec::new()).await?
            }
            sent => sent?,
        };
        self.answer_to(sent, is_waited_for).await
    }

    async fn merge(&mut self, id: &str) -> Result<SubagentChanges, Refusal> {
        let body = Body::merge_for(&self.caller)?;
        let record = self.subagents.record_to_settle(id, &self.caller.session).await?;
        let sent = self.send(id, record, body, Vec::new()).await?;
        self.result_of(sent, true).await?.into_merge()
    }

    async fn answer_to(&mut self, sent: Sent, is_waited_for: bool) -> Result<Report, Refusal> {
        let number = sent.number;
        let mut report = self.result_of(sent, is_waited_for).await?;
        if is_waited_for && self.subagents.tree.borrow().is_about_to_merge(&report.subagent_id, &self.caller.session) {
            report = self.once_merged(report, Reader::Call(number)).await?;
        }
        // Nobody may see the result of a cancelled call.
        let is_seen = *self.stopped.borrow() != Some(Stop::Cancel);
        self.subagents.add_later_merges(is_seen.then_some(&mut report), &self.caller.session).await;
        Ok(report)
    }

    /// A lead reads the results of one message together and in the order of its calls, so `pending` could follow the news of
    /// the merge. The result waits in the tree instead, where the end of the merge corrects it.
    async fn once_merged(&mut self, report: Report, reader: Reader) -> Result<Report, Refusal> {
        let (id, mut tree) = (report.subagent_id.clone(), self.subagents.tree.clone());
        self.subagents.send(TreeMessage::Unread { reader: reader.clone(), report: Box::new(report) });
        tokio::select! {
            _ = tree.wait_for(|tree| !tree.is_about_to_merge(&id, &self.caller.session)) => {}
            _ = stop_of(&mut self.stopped) => {}
        }
        self.subagents.take_unread(reader, |_| true).await?.pop().ok_or(Refusal::Stopped)
    }

    async fn send(&self, id: &str, record: Option<Record>, body: Body, notes: Vec<String>) -> Result<Sent, Refusal> {
        if *self.stopped.borrow() == Some(Stop::Cancel) {
            return Err(Refusal::Cancelled);
        }
        let (reply, result) = oneshot::channel();
        let (number, Caller { session, cwd, .. }) = (self.subagents.shared()?.next_id(), &self.caller);
        let (folder, rights) = (cwd.clone(), self.caller.rights());
        let message = Message { id: number, body, folder, rights, notes: notes.clone(), reply };
        self.subagents.deliver(id, session, record, message).await?;
        Ok(Sent { subagent: id.into(), number, notes, result })
    }

    async fn result_of(
        &mut self,
        Sent { subagent, number, notes, mut result }: Sent,
        is_waited_for: bool,
    ) -> Result<Report, Refusal> {
        if is_waited_for {
            let ids = [subagent.clone()];
            let stop = tokio::select! {
                biased;
                report = &mut result => return report.map_err(|_| Refusal::Stopped),
                stop = stop_of(&mut self.stopped) => stop,
                _ = self.watcher.until(&self.subagents, &ids, |_| false) => return Err(Refusal::Stopped),
            };
            if stop == Stop::Cancel {
                self.subagents.tell(&subagent, Order::Cancel(Some(number)));
                return result.await.map_err(|_| Refusal::Stopped);
            }
        }
        // Once the channel is closed, the actor keeps a later result as unread. One that has come already is taken
        // here.
        result.close();
        Ok(result.try_recv().unwrap_or_else(|_| {
            let route = self.subagents.tree.borrow().get(&subagent).map(|node| node.snapshot.report.route.clone());
            Report { subagent_id: subagent, route: route.unwrap_or_default(), notes, ..Report::default() }
        }))
    }

    async fn wait(&mut self, WaitArguments { subagent_ids, timeout_ms }: WaitArguments) -> Result<Reports, Refusal> {
        let parent = self.caller.session.clone();
        let mut ids: indexmap::IndexSet<_> = subagent_ids.iter().flatten().map(|id| id.trim().to_owned()).collect();
        for id in &ids {
            self.subagents.report_of(id, &parent).await?;
        }
        if ids.is_empty() {
            let tree = self.subagents.tree.borrow();
            ids.extend(tree.unread_by(&parent).map(|report| report.subagent_id.clone()));
            ids.extend(
                tree.children_of(&parent)
                    .filter(|(_, node)| node.state != SubagentState::Idle)
                    .map(|(id, _)| id.clone()),
            );
            ids.extend(tree.awaited_merges(&parent).cloned());
        }
        let ids = Vec::from_iter(ids);
        let is_over = |tree: &SubagentTree| {
            tree.unread_by(&parent).any(|report| ids.contains(&report.subagent_id))
                || (ids.iter().all(|id| tree.get(id).is_none_or(|node| node.state == SubagentState::Idle))
                    && !tree.awaited_merges(&parent).any(|id| ids.contains(id)))
        };
        tokio::select! {
            biased;
            stop = stop_of(&mut self.stopped) => if stop == Stop::Cancel {
                // The call was cancelled, so it must not take an unread result: nobody would see it.
                return Err(Refusal::Cancelled);
            },
            () = self.watcher.until(&self.subagents, &ids, is_over) => {}
            () = sleep_unpaused(Duration::from_millis(timeout_ms.unwrap_or(DEFAULT_WAIT_MS))) => {}
        }
        // The states are read before the unread results are taken, so a result that arrives in between is given only
        // once.
        let mut states = Vec::new();
        for id in &ids {
            states.push(self.subagents.report_of(id, &parent).await);
        }
        let mut subagents =
            self.subagents.take_unread(Reader::Lead(parent.clone()), move |it| ids.contains(&it.subagent_id)).await?;
        let told: HashSet<_> = subagents.iter().map(|report| report.subagent_id.clone()).collect();
        for state in states.into_iter().flatten().flatten() {
            let has_more = || {
                state.status == Status::Running
                    && self.subagents.tree.borrow().is_in(&state.subagent_id, SubagentState::Running)
            };
            if !told.contains(&state.subagent_id) || has_more() {
                subagents.push(state);
            }
        }
        self.subagents.add_later_merges(subagents.last_mut(), &parent).await;
        Ok(Reports { subagents })
    }
}

/// A message that a subagent has admitted.
struct Sent {
    subagent: String,
    number: u32,
    notes: Vec<String>,
    result: oneshot::Receiver<Report>,
}

/// Turns changes of the tree into a call's events.
struct Watcher {
    events: mpsc::UnboundedSender<CallEvent>,
    /// By subagent, what it was last said to be doing.
    doing: HashMap<String, String>,
}

impl Watcher {
    /// Follows `ids` and all beneath them, until `is_over` or the supervisor has gone.
    async fn until(&mut self, subagents: &Subagents, ids: &[String], is_over: impl Fn(&SubagentTree) -> bool) {
        let look = |tree: &SubagentTree| {
            self.look(tree, ids);
            is_over(tree)
        };
        drop(subagents.tree.clone().wait_for(look).await);
    }

    fn look(&mut self, tree: &SubagentTree, ids: &[String]) {
        for (id, node) in
            ids.iter().flat_map(|id| tree.get(id).map(|node| (id, node)).into_iter().chain(tree.beneath(id)))
        {
            let doing =
                if tree.asking.contains(id) { Some("waits for the user") } else { node.snapshot.doing.as_deref() };
            if let Some(doing) = doing.filter(|doing| self.doing.get(id).is_none_or(|said| said != doing)) {
                self.doing.insert(id.clone(), doing.into());
                // A call that has been dropped needs no events.
                drop(self.events.send(CallEvent::Progress(format!("{}: {doing}", node.label))));
            }
        }
    }
}

impl Subagents {
    /// Returns once the subagent has admitted the message. `record` is for one that may have no actor.
    pub(super) async fn deliver(
        &self,
        id: &str,
        caller: &str,
        record: Option<Record>,
        message: Message,
    ) -> Result<(), Refusal> {
        let (accepted, acceptance) = oneshot::channel();
        self.send(TreeMessage::Deliver {
            id: id.into(),
            caller: caller.into(),
            record: record.map(Box::new),
            message: Box::new(message),
            max_working: self.limits().max_working,
            accepted,
        });
        acceptance.await.map_err(|_| Refusal::Stopped)?
    }

    pub(super) async fn restore(&self, id: &str) -> Result<Option<Record>, Refusal> {
        within(LOOKUP_LIMIT, self.runner().restore(id)).await.ok_or(Refusal::NoAnswer("The store"))
    }

    /// The stored record of a subagent that has no actor, if it belongs to `parent`.
    pub(super) async fn restore_own(&self, id: &str, parent: &str) -> Result<Record, Refusal> {
        match self.restore(id).await? {
            Some(record) if record.parent == parent => Ok(self.runner().reserve(record).await?.restored()),
            Some(_) => Err(Refusal::NotYours(id.into())),
            None => Err(self.tree.borrow().unknown(id, parent)),
        }
    }

    /// How the latest task of a subagent of `parent` stands. It is absent if only dsh has a record of that.
    async fn report_of(&self, id: &str, parent: &str) -> Result<Option<Report>, Refusal> {
        let known = self.tree.borrow().get(id).map(|node| match &node.snapshot.report {
            _ if node.parent != parent => Err(Refusal::NotYours(id.into())),
            // Its actor has a message that it has not read yet.
            report if node.state == SubagentState::Running && report.status != Status::Running => {
                Ok(Report { subagent_id: id.into(), route: report.route.clone(), ..Report::default() })
            }
            // While its work is being merged it has its answer already, which is to be given once, with the changes.
            report if report.status == Status::Running => {
                Ok(Report { output: String::new(), value: None, error: None, ..report.clone() })
            }
            report => Ok(report.clone()),
        });
        if let Some(report) = known.transpose()? {
            // The user may have taken or discarded work that was left on a branch.
            let is_left =
                report.changes.as_ref().is_some_and(|it| it.branch.is_some() && it.state != ChangeState::Pending);
            let worktree = self.tree.borrow().get(id).and_then(|node| node.snapshot.place.worktree.clone());
            return Ok(Some(match worktree.as_ref().and_then(|it| it.origins.last()).filter(|_| is_left) {
                Some(folder) => self.with_present_changes(report, folder).await,
                None => report,
            }));
        }
        let Record { cwd: Some(folder), report, .. } = self.restore_own(id, parent).await? else { return Ok(None) };
        Ok(Some(self.with_present_changes(report, &folder).await))
    }

    /// What `close_subagent` does.
    pub async fn close_own(&self, id: &str, parent: &str) -> Result<Closed, Refusal> {
        let had_actor = self.tree.borrow().get(id).is_some();
        let report = self.report_of(id, parent).await?.filter(|_| !had_actor);
        let mut closed = self.close(id).await;
        let unmerged = report.and_then(|report| report.changes).filter(|changes| changes.is_unmerged());
        closed.unmerged.extend(unmerged.map(|changes| SubagentChanges { subagent_id: id.into(), changes }));
        Ok(closed)
    }
}
