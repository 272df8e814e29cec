//! A session that the user also has in the CLI's own interface. A process reads its session only when it starts, so
//! none has it from the moment that the user leaves until their next message.

use tokio::sync::{mpsc, oneshot};

use super::State;
use super::state::{Job, Process};
use crate::actors::subagent::Subagents;
use crate::common::events::NoticeKind;
use crate::common::failure::{Cause, Failure, Stage, invalid};
use crate::common::status::Released;
use crate::common::turn::Purpose;
use crate::common::words::{Words, words};
use crate::config::TerminalCommand;
use crate::store::Outside;

/// An order that takes the session out of our process. Its outcome comes at once, and `released` closes when the
/// process tree is gone.
pub struct Departure<T> {
    /// The folder that the conversation's agent runs in.
    pub folder: std::path::PathBuf,
    pub outcome: oneshot::Sender<Result<Departed<T>, Failure>>,
    pub released: mpsc::UnboundedSender<Released>,
}

pub struct Departed<T> {
    pub value: T,
    /// What ended with the process, besides the CLI.
    pub ended: Option<Words>,
}

pub enum Leaving {
    Session {
        id: String,
        command: Box<TerminalCommand>,
    },
    /// This fallback has the conversation.
    Ask(String),
}

impl State {
    pub(super) fn leave_for_terminal(&mut self, Departure { folder, outcome, released }: Departure<Leaving>) {
        // Even after the reset, it is the fallback that has the latest turns.
        let fallbacks = self.shared.routes().fallbacks_of(&self.key.route);
        let last = self.record.fallback().filter(|last| fallbacks.iter().any(|(route, _)| route == last));
        if let Some(fallback) = last.or_else(|| self.staying_on(Purpose::Turn)) {
            return drop(outcome.send(Ok(Departed { value: Leaving::Ask(fallback.to_owned()), ended: None })));
        }
        let leaving = self.check_at_rest().and_then(|()| {
            let routes = self.shared.routes();
            let route = routes.get(&self.key.route)?;
            route.check_terminal()?;
            let Some((id, cwd)) = self.record.session() else {
                return Err(invalid(words!("it has no session in this conversation yet", "它在此对话中还没有会话"))
                    .hint(words!("Send it a message first.", "请先给它发送一条消息。")));
            };
            if cwd != folder {
                let cwd = cwd.display();
                return Err(invalid(words!(
                    "its session began in another folder ({cwd}), so this conversation would not get the turns taken there",
                    "它的会话始于另一个文件夹（{cwd}），本对话将无法得到在那里进行的各轮"
                )));
            }
            let command = route.terminal_command(cwd, id)?;
            Ok(Leaving::Session { id: id.to_owned(), command: Box::new(command) })
        });
        drop(outcome.send(leaving.map(|value| {
            self.record.leave();
            Departed { value, ended: self.release_for_terminal(released) }
        })));
    }

    /// The outcome is the id of the session that `id` replaces, if there was another.
    pub(super) fn import(&mut self, id: String, Departure { folder, outcome, released }: Departure<Option<String>>) {
        drop(outcome.send(self.check_at_rest().map(|()| {
            // A process that is ending must not write its own session over the new one.
            self.retire(words!("another session was brought in", "已引入另一个会话"));
            Departed { value: self.record.import(id, folder), ended: self.release_for_terminal(released) }
        })));
    }

    fn check_at_rest(&mut self) -> Result<(), Failure> {
        let subagents = Subagents::new(&self.shared);
        // Typing our own command in dsh asks for the agent's list of commands, which is no work of the user's.
        let is_awaited = self.queue.iter_mut().any(|job| job.request.purpose != Purpose::Commands);
        let busy = if is_awaited || !self.turns.is_empty() {
            words!("it is in a turn", "它正在进行一轮对话")
        } else if subagents.expects_results(&self.key.session)
            || self.life.usable_process().is_some_and(Process::has_subagents)
        {
            words!("its subagents are at work", "它的子智能体仍在工作")
        } else {
            return Ok(());
        };
        Err(invalid(busy).hint(words!("Wait until it has finished, or stop it.", "请等它完成，或先停止它。")))
    }

    fn release_for_terminal(&mut self, released: mpsc::UnboundedSender<Released>) -> Option<Words> {
        let was_live = self.life.usable_process().is_some();
        self.close(released, false);
        self.life.process().filter(|_| was_live)?.collateral()
    }

    /// The job's prompt is going out. Says what the agent has that the history lacks, or that it has lost that.
    pub(super) fn come_back(&mut self, job: &Job) {
        let Some(outside) = self.record.outside() else { return };
        let (route, continues) = (&self.key.route, job.handover().is_none() || job.continues_session());
        self.record.set_outside(continues.then_some(Outside::Earlier));
        let text = match outside {
            _ if !continues => words!(
                "{route} no longer has the turns that were taken outside this conversation.",
                "{route} 已不再拥有在本对话之外进行的各轮。"
            ),
            Outside::Terminal => words!(
                "{route} is back from the terminal. It has any turns that you took there, but they are not shown here. \
                 If it is still open there, quit it: later turns there would not reach this conversation.",
                "{route} 已从终端返回。它拥有你在那里进行的各轮，但这里不会显示。如果它仍在终端中打开，请退出：之后在那里进行的各轮不会进入本对话。"
            ),
            Outside::Imported => words!(
                "{route} continues the session that was brought in. Its earlier turns are not shown here.",
                "{route} 将继续引入的会话。该会话此前的各轮不会在这里显示。"
            ),
            Outside::Earlier => return,
        };
        job.notify(NoticeKind::Other, text);
    }

    /// Fails the waiting turn, where a new session would lack turns that no history of ours has. False if there are none.
    pub(super) fn keep_outside_turns(&mut self, is_in_use: bool) -> bool {
        let is_at_stake = if is_in_use { self.record.outside().is_some() } else { self.record.is_away() };
        if !is_at_stake || !self.turns.is_empty() {
            return false;
        }
        if let Some(job) = self.queue.pop() {
            let failure = if is_in_use {
                in_use()
            } else {
                self.record.lose_session(false);
                let message = words!(
                    "it cannot resume the session that has the turns taken outside this conversation",
                    "它无法恢复含有本对话之外各轮的会话"
                );
                Failure::new(Stage::Turn, Cause::Agent, message).hint(words!(
                    "Bring a session in by its id, or send a message to go on without those turns.",
                    "请按 ID 引入一个会话，或再发送一条消息，在没有这些内容的情况下继续。"
                ))
            };
            self.end_job(job, failure.into());
        }
        self.stop_process();
        true
    }
}

pub fn in_use() -> Failure {
    let message = words!("its session is open in a terminal or another program", "它的会话正在终端或其他程序中打开");
    Failure::new(Stage::Turn, Cause::Agent, message).hint(words!(
        "Quit it there, and try again. Codex's background server may hold a session for a minute after that.",
        "请先在那里退出，然后重试。退出后，Codex 的后台服务可能还会占用该会话一分钟。"
    ))
}
