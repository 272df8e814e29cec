//! What an agent does differently when its CLI runs on another machine.

use std::sync::Arc;

use tokio::sync::oneshot;

use super::State;
use super::state::{Job, OpenTurn, Phase, PreparedLaunch, Process, check_prompt};
use crate::actors::remote::{News, Remote, Steering};
use crate::common::events::{Answer, Finish, NoticeKind, Subject};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::turn::{Message, Purpose, TurnSettings};
use crate::common::words::words;
use crate::machines::wire::{Occasion, Order};

const LOST_WORK: &str = "Its pod was lost, and you are in a new one. The files are as they were at the last checkpoint, so \
                         its last changes may be missing: make those again.";

const LOST_FOLDER: &str = "Its pod was lost, and you are in a new one. Only files on a lasting volume have been kept, so \
                           check which of its changes are there, and make the others again.";

impl State {
    pub(super) fn remote(&mut self) -> Option<&mut Remote> {
        self.life.process_mut()?.remote.as_mut()
    }

    pub(super) fn order_remote(&mut self, order: Order) {
        if let Some(remote) = self.remote() {
            remote.order(order);
        }
    }

    /// Comes just before the job's prompt.
    pub(super) fn announce(&mut self, job: &Job, prepared: &Arc<PreparedLaunch>) {
        let Some(remote) = self.remote() else { return };
        remote.follow(prepared, false);
        remote.order(Order::Occasion(Occasion {
            parent: job.request.parent.clone(),
            root: job.request.root().to_owned(),
            await_background: job.request.await_background,
            continues: job.continues_session(),
        }));
        if prepared.route.runs_in_pods() {
            job.outbox.keep_log();
        }
    }

    pub(super) fn hear(&mut self, news: News) {
        match news {
            News::Queued(why) => {
                self.remote().into_iter().for_each(|remote| remote.queued = Some(why.clone()));
                self.queue.first().into_iter().for_each(|job| job.notify(NoticeKind::Queued, why.clone()));
            }
            News::Opened(connection, id) => {
                self.remote().into_iter().for_each(|remote| remote.queued = None);
                self.snapshot.send_modify(|snapshot| snapshot.guest = Some((connection, id)));
            }
            News::Unsent => {
                let Some(job) = self.turns.prompted().map(|turn| &turn.job) else { return };
                if job.handover().is_some() && !job.continues_session() {
                    self.life.process_mut().into_iter().for_each(Process::forget_session);
                }
                self.record.take_back_prompt();
            }
            News::Steered(is_delivered) => {
                let Some(Steering { handover, messages, reply }) = self.remote().and_then(|it| it.steering.take())
                else {
                    return;
                };
                self.steered(is_delivered, handover, &messages);
                _ = reply.send(is_delivered);
            }
            News::Allowed(digest) => self.record.allow(digest),
        }
    }

    /// The answer comes from the far end. Dropping `reply` says no.
    pub(super) fn steer_remote(&mut self, turn: u32, messages: Vec<Message>, reply: oneshot::Sender<bool>) {
        let Some(handover) = self.record.interjection(&messages) else {
            _ = reply.send(true);
            return;
        };
        let can_steer = self.turns.can_steer(turn) && check_prompt(&handover, true).is_ok();
        let Some(remote) = self.remote().filter(|remote| can_steer && remote.steering.is_none()) else {
            return self.turns.block_steering();
        };
        remote.order(Order::Steer(handover.prompt.clone()));
        remote.steering = Some(Steering { handover, messages, reply });
    }

    /// The far end acts on the answer, and reports what became of the call. Only the end of plan mode matters here too.
    pub(super) fn answer_remote(&mut self, id: &str, answer: &Answer) {
        let Some((turn, subject)) = self.turns.iter_mut().find_map(|turn| turn.settle(id).map(|it| (turn, it))) else {
            return;
        };
        let PreparedLaunch { route, cwd, settings, .. } = &*turn.prepared;
        let acting = matches!((&subject, answer), (Subject::Plan { .. }, Answer::Allow | Answer::AllowAlways))
            .then(|| PreparedLaunch::new(route, cwd.clone(), TurnSettings { plan: false, ..settings.clone() }));
        if let Some(Ok(acting)) = acting {
            turn.prepared = Arc::clone(&acting);
            self.remote().into_iter().for_each(|remote| remote.follow(&acting, false));
            if let Some(process) = self.life.process_mut() {
                process.take_up(acting);
            }
        }
        self.reply(id, answer);
    }

    /// The far end has refused the prompt unread, so it is made again from the history, for the same link.
    pub(super) fn remote_session_gone(&mut self) {
        if self.turns.prompted().is_none_or(|turn| !turn.job.continues_session()) {
            return self.abort(Failure::new(Stage::Handshake, Cause::Agent, "it could not open a session"));
        }
        self.record.lose_session(true);
        self.life.process_mut().into_iter().for_each(Process::forget_session);
        match self.turns.take_for_resending() {
            Some(turn) => self.queue.put_back(turn.job),
            None => self.finished(Finish::Cancelled),
        }
    }

    /// A lost pod takes its disk and processes with it, so the turn goes on in a new one, as with a fallback. False
    /// if it cannot.
    pub(super) fn go_on_in_new_pod(&mut self, failure: &Failure) -> bool {
        let Some(process) = self.life.usable_process() else { return false };
        if !process.prepared().route.runs_in_pods() || failure.cause != Cause::Crashed {
            return false;
        }
        let has_copy = process.prepared().route.far_folder().is_none();
        if process.phase() == Phase::Starting {
            let Some(mut job) = self.queue.pop_if(Job::may_lose_pod) else { return false };
            job.lose_pod();
            let why = &failure.message;
            job.notify(
                NoticeKind::Queued,
                words!("Waiting for a new pod, because {why}.", "正在等待新的 Pod，因为{why}。", why),
            );
            self.queue.put_back(job);
            self.stop_process();
            return true;
        }
        // A command that prints plain text does not show what it has done, and would start over.
        let may_go_on = self.turns.prompted().is_some_and(|OpenTurn { job, prepared, .. }| {
            job.request.purpose == Purpose::Turn && job.may_lose_pod() && prepared.launch.setup.wire.shows_tools()
        });
        let Some(mut turn) = may_go_on.then(|| self.turns.take_for_resending()).flatten() else { return false };
        self.abandon(&mut turn);
        let mut job = turn.job;
        job.request.settings.plan = turn.prepared.settings.plan;
        self.record.add_usage(job.outbox.tally().usage);
        self.record.drop_session();
        job.outbox.change_agent(failure);
        job.request.takeover = job.outbox.with_log(|log| log.takeover(true));
        let lost = if has_copy { LOST_WORK } else { LOST_FOLDER };
        job.request.takeover.iter_mut().for_each(|takeover| takeover.messages.push(Message::user(lost)));
        job.lose_pod();
        let why = &failure.message;
        let files = if has_copy {
            words!("Its files are those of the last checkpoint.", "其文件来自最近一个检查点。")
        } else {
            words!("Only files on a lasting volume have been kept.", "只有持久卷上的文件得以保留。")
        };
        let text = words!(
            "The agent goes on in a new pod, because {why}. {files}",
            "智能体将在新的 Pod 中继续，因为{why}。{files}",
            why,
            files
        );
        job.notify(NoticeKind::Rebuilt, text);
        self.queue.put_back(job);
        self.stop_process();
        true
    }
}
