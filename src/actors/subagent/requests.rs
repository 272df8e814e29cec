//! A subagent's requests on their way to the person at the root of its tree. No tool shows or answers one, so no model can.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tokio::sync::watch;
use tokio::time::Instant;
use ts_rs::TS;

use super::actor::Order;
use super::tree::SubagentTree;
use super::{DelegationSettings, Subagents};
use crate::common::describe::Asker;
use crate::common::events::{Answer, Request, Subject};
use crate::runtime::sleep_unpaused;

/// A request that no person has answered by then is denied.
pub(super) const ANSWER_LIMIT: Duration = Duration::from_secs(30 * 60);

/// A request of a subagent, and the way back to it.
pub struct Asking {
    pub request: Request,
    /// Whether the subagent can be allowed a call for the rest of its conversation.
    pub remembers: bool,
    pub reply: Box<dyn FnOnce(Answer) + Send>,
}

/// What a subagent's actor shows of a request.
#[derive(Debug)]
pub struct OpenRequest {
    /// Unique, unlike the agent's own ids, so that a late answer never reaches a later request.
    pub(super) id: String,
    subject: Subject,
    remembers: bool,
}

/// The open requests of one task.
#[derive(Default)]
pub(super) struct OpenRequests(Vec<(Arc<OpenRequest>, Asking)>);

impl OpenRequests {
    /// Gives the id by which it is answered.
    pub fn open(&mut self, subagent: &str, asking: Asking) -> String {
        let id = format!("{subagent}/{}", uuid::Uuid::new_v4());
        let shown =
            OpenRequest { id: id.clone(), subject: asking.request.subject.clone(), remembers: asking.remembers };
        self.0.push((Arc::new(shown), asking));
        id
    }

    /// `id` is the agent's own.
    pub fn withdraw(&mut self, id: &str) {
        self.0.retain(|(_, asking)| asking.request.id != id);
    }

    pub fn take(&mut self, id: &str) -> Option<Asking> {
        let at = self.0.iter().position(|(shown, _)| shown.id == id)?;
        Some(self.0.remove(at).1)
    }

    pub fn shown(&self) -> impl Iterator<Item = Arc<OpenRequest>> {
        self.0.iter().map(|(shown, _)| Arc::clone(shown))
    }
}

impl Asking {
    /// Passes the answer on, after `list` has had the denial if a person said no. The person is not in the subagent's
    /// conversation, so it is never told to wait for them.
    pub(super) fn answer(self, mut answer: Answer, list: impl FnOnce(String)) {
        let (why, instead) = match self.request.subject {
            Subject::Permission { .. } => ("The user did not allow it.", "Do not try another way to the same effect."),
            Subject::Questions { .. } => ("The user did not answer.", "Use your own judgement."),
            Subject::Plan { .. } => return (self.reply)(answer),
        };
        let what = self.request.subject.refused().en;
        match &mut answer {
            Answer::Deny { message } => {
                list(format!("{what}\n{why}"));
                *message = Some(format!("{why} {instead} {}", Answer::CARRY_ON));
            }
            Answer::Feedback { text } => list(format!("{what}\n{why} They said: {text}")),
            _ => {}
        }
        (self.reply)(answer);
    }
}

/// A request as a front end puts it to the person.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct Asked {
    pub id: String,
    /// The session at the top of the subagent's tree.
    pub root: String,
    pub asker: Asker,
    pub subject: Subject,
}

/// The requests of all subagents. Unless a front end holds this, there is nobody to ask and each is denied at once.
pub struct Requests {
    subagents: Subagents,
    given: HashSet<String>,
    _presence: Arc<()>,
}

impl Requests {
    pub(in crate::actors) fn new(subagents: Subagents, delegation: &watch::Sender<DelegationSettings>) -> Self {
        let presence = Arc::new(());
        delegation.send_modify(|delegation| delegation.person = Arc::downgrade(&presence));
        Self { subagents, given: HashSet::new(), _presence: presence }
    }

    /// Gives each request once, and nothing when the supervisor has gone. Safe to cancel.
    pub async fn next(&mut self) -> Option<Asked> {
        let Self { subagents, given, .. } = self;
        let has_new = |tree: &SubagentTree| tree.requests().any(|(_, request)| !given.contains(&request.id));
        let tree = subagents.tree.wait_for(has_new).await.ok()?;
        given.retain(|id| tree.has_request(id));
        let (subagent, request) = tree.requests().find(|(_, request)| given.insert(request.id.clone()))?;
        Some(Asked {
            id: request.id.clone(),
            root: tree.root_of(subagent).into(),
            asker: Asker { name: tree.name_of(subagent), is_subagent: true, remembers: request.remembers },
            subject: request.subject.clone(),
        })
    }
}

impl Subagents {
    /// Whether a person can be asked for the session, if it is a subagent.
    pub fn can_ask(&self, session: &str) -> Option<bool> {
        self.tree.borrow().get(session).map(|_| self.has_person())
    }

    /// Does nothing once the request is closed.
    pub fn answer(&self, id: &str, answer: Answer) {
        if let Some((subagent, _)) = id.rsplit_once('/') {
            self.tell(subagent, Order::Answer { request: id.into(), answer });
        }
    }

    pub fn is_open(&self, request: &str) -> bool {
        self.tree.borrow().has_request(request)
    }

    /// Ready once the request needs no answer any more.
    pub async fn request_closed(&self, id: &str) {
        drop(self.tree.clone().wait_for(|tree| !tree.has_request(id)).await);
    }

    /// Ready once it is `wanted` whether the session, or a subagent beneath it, waits for a person.
    pub(in crate::actors) async fn until_held_up(&self, session: &str, wanted: bool) {
        if self.tree.clone().wait_for(|tree| tree.is_held_up(session) == wanted).await.is_err() {
            std::future::pending().await
        }
    }

    /// Sleeps on a clock that stands still while the session is held up by a person.
    pub(super) async fn sleep_at_work(self, session: String, mut left: Duration) {
        loop {
            let began = Instant::now();
            tokio::select! {
                biased;
                () = self.until_held_up(&session, true) => left = left.saturating_sub(began.elapsed()),
                () = sleep_unpaused(left) => return,
            }
            self.until_held_up(&session, false).await;
        }
    }
}
