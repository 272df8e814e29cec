//! The task that carries one conversation over a link: orders there, reports back, and the files in between.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::copy::{HomeCopy, Sent, Trouble, unmerged_branch};
use super::paths::{Paths, rewrite};
use super::{Controls, News, Start, Stop, attachments, on_machine, terms, tools, with_hint};
use crate::actors::agent::AgentMessage;
use crate::actors::link::{Link, LinkEvent, Owner};
use crate::actors::registry::Slot;
use crate::common::events::{Event, Finish, NoticeKind, Request, ToolKind, ToolStatus};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::words::{Words, words};
use crate::machines::wire::{Conversation, Occasion, Opening, Order, Report};
use crate::machines::{Closed, Connection, Opener, Receiver, Sender};
use crate::protocols::{Prompt, Signal};

/// A checkpoint follows each tool that may have written, but not sooner than this after the last one.
const SHORTEST_CHECKPOINT: Duration = Duration::from_secs(1);
/// Some agents do not show their tools, and some tools run for long.
const LONGEST_CHECKPOINT: Duration = Duration::from_secs(30);
/// A pod counts against `maxPods` until it is gone, which takes longer than an agent's grace.
const POD_REMOVAL: Duration = Duration::from_secs(10);
/// A CLI starts one relay, or a few while it restarts them.
const MAX_RELAYS: usize = 8;
const MAX_DIGEST_BYTES: usize = 64;

pub struct Bridge {
    pub start: Start,
    pub link: Arc<Link>,
    pub controls: Arc<Controls>,
    pub stopping: watch::Receiver<Stop>,
}

/// What exists once the conversation is open at the far end.
struct Open {
    id: String,
    connection: Arc<Connection>,
    copy: Option<Arc<HomeCopy>>,
    paths: Paths,
    has_written: Notify,
    is_in_turn: AtomicBool,
    /// That of the latest prompt.
    occasion: Mutex<Occasion>,
    /// The agent is making its work fit to be fetched.
    is_mending: AtomicBool,
}

impl Bridge {
    pub async fn run(self: Arc<Self>, orders: mpsc::UnboundedReceiver<Order>, slot: Slot) {
        let (bridge, owner) = (Arc::clone(&self), self.owner());
        // A task of its own, so that the agent hears of the end even after a panic.
        let mut carrying = tokio::spawn(async move { bridge.carry(orders).await });
        let given_up = async {
            self.stopped(Stop::AtOnce).await;
            if self.start.prepared.route.runs_in_pods() {
                sleep(POD_REMOVAL).await;
            }
        };
        tokio::select! {
            ended = &mut carrying => if ended.is_err() {
                owner(LinkEvent::Broken(Failure::new(Stage::Turn, Cause::Internal, "the supervisor panicked on its link")));
            },
            () = given_up => carrying.abort(),
        }
        drop(slot);
        owner(LinkEvent::Gone);
    }

    async fn carry(self: &Arc<Self>, orders: mpsc::UnboundedReceiver<Order>) {
        let Start { shared, prepared, agent, .. } = &self.start;
        let Some(machine) = prepared.route.machine() else { return };
        let queued = |why| drop(agent.cast(AgentMessage::Remote(News::Queued(why), oneshot::channel().0)));
        let opener = Opener { machine: Arc::clone(machine), spawner: Arc::clone(&shared.spawner) };
        let connection = match shared.links.get(&opener, &queued, self.stopped(Stop::Orderly)).await {
            Some(Ok(connection)) => connection,
            Some(Err(failure)) => return self.fail(failure).await,
            None => return,
        };
        let ended = tokio::select! {
            ended = self.converse(&connection, orders) => ended,
            () = self.stopped(Stop::AtOnce) => Ok(()),
        };
        if let Err(trouble) = ended {
            let failure = match trouble {
                Trouble::Link(closed) => connection.failure(closed).await,
                Trouble::Failed(failure) => *failure,
            };
            self.fail(failure).await;
        }
        if prepared.route.runs_in_pods() { connection.release_own().await } else { connection.release().await }
    }

    fn has_copy(&self) -> bool {
        self.start.prepared.route.far_folder().is_none() && !self.start.prepared.settings.throwaway
    }

    /// Names the branch with the last checkpoint, if that has not been merged.
    async fn fail(&self, failure: Failure) {
        let branch = if self.has_copy() { unmerged_branch(&self.start).await } else { None };
        let kept = branch.map(|branch| {
            words!(
                "Its changes so far are not in your folder. They are kept on the branch {branch}.",
                "它迄今的更改未合并到你的文件夹，而是保存在分支 {branch} 上。"
            )
        });
        let failure = kept.into_iter().fold(failure, with_hint);
        self.link.flush();
        self.owner()(LinkEvent::Exited(Err(failure)));
    }

    async fn converse(
        self: &Arc<Self>,
        connection: &Arc<Connection>,
        orders: mpsc::UnboundedReceiver<Order>,
    ) -> Result<(), Trouble> {
        let (open, sender, receiver) = tokio::select! {
            opened = self.open(connection) => opened?,
            () = self.stopped(Stop::Orderly) => return Ok(()),
        };
        self.tell(News::Opened(Arc::downgrade(connection), open.id.clone())).await;
        self.signal(Signal::Ready { takes_images: true }).await;
        let ordering = async {
            tokio::select! {
                Err(trouble) = self.pass_orders(&open, orders, sender) => return trouble,
                () = self.stopped(Stop::Orderly) => {}
            }
            // The sender has been dropped, at which the far end stops the agent.
            std::future::pending().await
        };
        let trouble = tokio::select! {
            trouble = ordering => trouble,
            trouble = self.pass_reports(&open, receiver) => trouble,
            never = self.take_checkpoints(&open) => match never {},
        };
        if *self.stopping.borrow() == Stop::No {
            return Err(trouble);
        }
        // What its background work has written since the last turn.
        if let Some(copy) = &open.copy {
            _ = copy.checkpoint().await;
        }
        Ok(())
    }

    async fn open(self: &Arc<Self>, connection: &Arc<Connection>) -> Result<(Open, Sender, Receiver), Trouble> {
        let Start { prepared, resume, allowed, .. } = &self.start;
        let copy = if self.has_copy() { Some(Arc::new(HomeCopy::new(self, connection).await?)) } else { None };
        let (mut paths, mut cwd, mut copied) = (Paths::default(), None, None);
        if let Some(copy) = &copy {
            let sent = copy.send().await?;
            copied = Some(copy.trust(&sent.top).await?);
            (paths, cwd) = (Paths::new(copy.spellings(), sent.top), Some(sent.cwd));
        }
        let id = uuid::Uuid::new_v4().to_string();
        let (terms, resume, allowed) = (terms(prepared), resume.clone(), allowed.clone());
        let conversation = Conversation { id: id.clone(), terms, cwd, copied, resume, allowed };
        let (sender, receiver) = connection.channel(&Opening::Converse(Box::new(conversation))).await?;
        let connection = Arc::clone(connection);
        let (has_written, is_in_turn, occasion, is_mending) = Default::default();
        Ok((Open { id, connection, copy, paths, has_written, is_in_turn, occasion, is_mending }, sender, receiver))
    }

    async fn pass_orders(
        &self,
        open: &Open,
        mut orders: mpsc::UnboundedReceiver<Order>,
        mut sender: Sender,
    ) -> Result<(), Trouble> {
        while let Some(mut order) = orders.recv().await {
            if let Order::Prompt(prompt) = &mut order {
                if let Err(trouble) = self.prepare(open, prompt).await {
                    self.tell(News::Unsent).await;
                    return Err(trouble);
                }
                open.is_in_turn.store(true, Ordering::Relaxed);
            } else if let Order::Occasion(occasion) = &order {
                open.occasion.lock().clone_from(occasion);
            } else if let Order::Steer(prompt) = &mut order
                && self.point_there(open, prompt).await.is_err()
            {
                // It then comes again as a prompt, whose failure is told.
                self.tell(News::Steered(false)).await;
                continue;
            }
            sender.send(&order).await?;
        }
        Ok(())
    }

    /// Sends the files that a turn needs.
    async fn prepare(&self, open: &Open, prompt: &mut Prompt) -> Result<(), Trouble> {
        if let Some(copy) = &open.copy {
            let Sent { news, warning, .. } = copy.send().await?;
            prompt.text.insert_str(0, &news);
            if let Some(warning) = warning {
                self.notify(NoticeKind::Other, warning).await;
            }
        }
        self.point_there(open, prompt).await
    }

    async fn point_there(&self, open: &Open, prompt: &mut Prompt) -> Result<(), Trouble> {
        let prepared = &self.start.prepared;
        if let Some(store) = prepared.route.attachment_store().filter(|_| !prepared.settings.throwaway) {
            attachments::send_named(prompt, store, &open.connection).await?;
        }
        rewrite(prompt, |text| open.paths.there(text).into_owned());
        Ok(())
    }

    async fn pass_reports(&self, open: &Open, mut receiver: Receiver) -> Trouble {
        let (mut relays, mut held) = (JoinSet::new(), String::new());
        loop {
            let passed = match receiver.receive().await {
                Ok(mut report) => {
                    if let Some(text) = open.paths.point_here(&mut report, &mut held) {
                        self.signal(Signal::Event(Event::Text { text })).await;
                    }
                    self.pass_on(report, open, &mut relays).await
                }
                Err(closed) => Err(closed.into()),
            };
            match (passed, self.link.excess()) {
                (Err(trouble), _) => return trouble,
                (Ok(()), Some(excess)) => return Failure::new(Stage::Turn, Cause::Limit, excess).into(),
                (Ok(()), None) => self.link.catch_up(&self.owner()).await,
            }
        }
    }

    async fn pass_on(&self, report: Report, open: &Open, relays: &mut JoinSet<()>) -> Result<(), Trouble> {
        let signal = match report {
            Report::Text(text) => Signal::Event(Event::Text { text }),
            Report::Reasoning(text) => Signal::Event(Event::Reasoning { text }),
            Report::Tool(tool) => {
                let only_reads = matches!(tool.kind, ToolKind::Read | ToolKind::Search | ToolKind::Fetch);
                if tool.status != ToolStatus::Running && !only_reads {
                    open.has_written.notify_one();
                }
                if (tool.kind, tool.status) == (ToolKind::Edit, ToolStatus::Done) {
                    open.copy.iter().for_each(|copy| copy.note_edits(&tool.paths));
                }
                Signal::Event(Event::Tool(tool))
            }
            Report::Request { id, subject } => Signal::Event(Event::Request(Box::new(Request { id, subject }))),
            Report::Withdrawn(id) => Signal::Event(Event::Withdrawn { id }),
            Report::Usage(usage) => Signal::Event(Event::Usage(usage)),
            Report::Notice { kind, text } => Signal::Event(Event::notice(kind, text)),
            Report::Finish(finish) => {
                open.is_in_turn.store(false, Ordering::Relaxed);
                if let Some(copy) = &open.copy {
                    let may_mend = !open.is_mending.swap(false, Ordering::Relaxed) && finish == Finish::Done;
                    match copy.merge().await {
                        Err(Trouble::Failed(_)) if may_mend && self.ask_to_mend(open).await => return Ok(()),
                        merged => merged?,
                    }
                    copy.tell_ignored_edits().await?;
                }
                Signal::Event(Event::Finish(match (finish, self.start.prepared.route.machine()) {
                    (Finish::Failed { failure }, Some(machine)) => on_machine(*failure, machine).into(),
                    (finish, _) => finish,
                }))
            }
            Report::SessionGone => Signal::SessionGone,
            Report::Session(session) => Signal::Session(session),
            Report::Models(models) => Signal::Models(models),
            Report::Limits(limits) => Signal::Limits(limits),
            Report::OwnTurn => {
                open.is_in_turn.store(true, Ordering::Relaxed);
                Signal::OwnTurn
            }
            Report::Retrying(failure) => Signal::Retrying(*failure),
            Report::Forgot => Signal::Forgot,
            Report::Remind(text) => Signal::Remind(text),
            Report::HasLeftovers(has_some) => Signal::Background { subagents: 0, commands: has_some.into() },
            Report::Unsent => return self.pass_news(News::Unsent).await,
            Report::Steered(is_delivered) => return self.pass_news(News::Steered(is_delivered)).await,
            Report::Allowed(digest) if digest.len() > MAX_DIGEST_BYTES => return Err(Closed::Unreadable.into()),
            Report::Allowed(digest) => return self.pass_news(News::Allowed(digest)).await,
            Report::Connected => {
                while relays.try_join_next().is_some() {}
                let Start { shared, key, .. } = &self.start;
                if let Some(stream) =
                    (relays.len() < MAX_RELAYS).then(|| shared.remote_leads.connect(shared, key)).flatten()
                {
                    let channel = open.connection.channel(&Opening::Tools(open.id.clone())).await?;
                    relays.spawn(tools::serve(stream, channel, open.copy.clone(), open.paths.in_json()));
                }
                return Ok(());
            }
        };
        self.signal(signal).await;
        Ok(())
    }

    /// Work that cannot be fetched would go with its pod, so the turn goes on with a prompt. Sending the files for
    /// that prompt adds what is wrong. False where the work can wait for the next message, or the agent has no session.
    async fn ask_to_mend(&self, open: &Open) -> bool {
        let route = &self.start.prepared.route;
        if !route.runs_in_pods() || !route.is_resident() {
            return false;
        }
        open.is_mending.store(true, Ordering::Relaxed);
        self.signal(Signal::Event(Event::Text { text: "\n\n".into() })).await;
        self.controls.order(Order::Occasion(Occasion { continues: true, ..open.occasion.lock().clone() }));
        self.controls.order(Order::Prompt(Prompt { text: "Then give your answer again.".into(), ..Prompt::default() }));
        true
    }

    async fn pass_news(&self, news: News) -> Result<(), Trouble> {
        self.tell(news).await;
        Ok(())
    }

    async fn take_checkpoints(&self, open: &Open) -> std::convert::Infallible {
        let Some(copy) = &open.copy else { return std::future::pending().await };
        loop {
            _ = tokio::time::timeout(LONGEST_CHECKPOINT, open.has_written.notified()).await;
            // What fails here fails again at the end of the turn, and is told then.
            if open.is_in_turn.load(Ordering::Relaxed) {
                _ = copy.checkpoint().await;
            }
            sleep(SHORTEST_CHECKPOINT).await;
        }
    }

    fn owner(&self) -> Owner {
        let agent = self.start.agent.clone();
        Arc::new(move |event| drop(agent.cast(AgentMessage::Link(event))))
    }

    pub async fn signal(&self, signal: Signal) {
        self.link.hear(signal, &self.owner()).await;
    }

    pub async fn notify(&self, kind: NoticeKind, text: Words) {
        self.signal(Signal::Event(Event::notice(kind, text))).await;
    }

    /// Waits until the agent has taken it in, so that no later signal overtakes it.
    async fn tell(&self, news: News) {
        let (done, handled) = oneshot::channel();
        _ = self.start.agent.cast(AgentMessage::Remote(news, done));
        _ = handled.await;
    }

    pub async fn stopped(&self, how: Stop) {
        _ = self.stopping.clone().wait_for(|stop| *stop >= how).await;
    }
}
