//! Gives the agent what it has not seen of the conversation, and tells the user what had to be left out.

use super::State;
use super::commands::unqualify;
use super::state::{Job, PreparedLaunch, check_prompt};
use crate::common::commands::name_in;
use crate::common::events::NoticeKind;
use crate::common::failure::Failure;
use crate::common::turn::{Message, Purpose};
use crate::common::words::{Words, words};
use crate::history::Handover;
use crate::protocols::Resume;

impl State {
    pub(super) fn tell_store_error(&mut self, job: &Job) {
        if let Some(error) = self.record.new_store_error() {
            let text = words!(
                "The state folder cannot be written ({error}). The conversation goes on, but what was allowed for it \
                 is lost at a restart. Free some space there, or check its permissions.",
                "无法写入状态文件夹（{error}）。对话可以继续，但重启后会丢失已为其授予的许可。请释放该处的空间或检查权限。"
            );
            job.notify(NoticeKind::Other, text);
        }
    }

    pub(super) fn resumable(&self, job: &Job, prepared: &PreparedLaunch) -> Option<Resume> {
        // Listing commands needs no session, and must not open one that the user has in a terminal.
        let leaves_it_alone = job.request.purpose == Purpose::Commands && self.record.is_away();
        self.record.resumable(prepared).filter(|_| !job.starts_afresh() && !leaves_it_alone)
    }

    /// Makes the job's prompt, unless it has one that fits. False while the whole history is being fetched.
    pub(super) fn compose(&self, job: &mut Job, prepared: &PreparedLaunch, continues: bool) -> Result<bool, Failure> {
        // Whether the agent takes images is certain only after the handshake.
        let takes_images =
            prepared.route.takes_images && self.life.process().is_none_or(|process| process.takes_images());
        if !job.needs_handover(continues, takes_images) {
            return Ok(true);
        }
        let handover = match &self.guest {
            Some(guest) => guest.handover(prepared, continues),
            None => self.record.compose(job, prepared, continues, takes_images),
        };
        let Some(mut handover) = handover else {
            job.ask_for_history();
            return Ok(false);
        };
        // A far end does this itself.
        if prepared.route.machine().is_none() {
            unqualify(&mut handover.prompt);
        }
        let checked = check_prompt(&handover, prepared.route.takes_images);
        job.set_handover(handover, continues);
        checked.map(|()| true)
    }

    pub(super) fn supply_history(&mut self, turn: u32, messages: Vec<Message>) {
        if let Some(job) = self.queue.iter_mut().find(|job| job.id == turn) {
            job.supply_history(messages);
        }
    }

    /// Says if the job's prompt began a new session, or left out messages or images.
    pub(super) fn tell_handover(&self, job: &Job, prepared: &PreparedLaunch) {
        let Some(handover) = job.handover().filter(|_| self.key.throwaway.is_none()) else { return };
        let (route, omitted) = (&self.key.route, handover.omitted);
        let rebuilt = handover.rebuilt.then(|| {
            words!(
                "{route} started a new session and was given this conversation's history.",
                "{route} 已开始新会话，并收到了本对话的历史记录。"
            )
        });
        let cut = (omitted > 0).then(|| {
            words!("{omitted} older messages were left out for length.", "因长度所限，省略了 {omitted} 条较早的消息。")
        });
        let text = Words::join(rebuilt.into_iter().chain(cut), " ", "");
        if !text.en.is_empty() {
            job.notify(NoticeKind::Rebuilt, text);
        }
        if handover.omitted_images > 0 && prepared.route.keeps_session {
            let count = handover.omitted_images;
            let text = words!(
                "{route} was not given {count} of the images in earlier messages.",
                "较早消息中有 {count} 张图片未交给 {route}。"
            );
            job.notify(NoticeKind::Other, text);
        }
    }

    /// Sends what is new in `messages` into the running turn. False if it has to wait for the next prompt.
    pub(super) fn steer(&mut self, turn: u32, messages: &[Message]) -> bool {
        let Some(handover) = self.record.interjection(messages) else { return true };
        let Some(process) = self.life.process() else { return false };
        // A command waits for a turn of its own, where it is checked and the CLI looks for it.
        let is_command = handover.prompt.split_command().is_some_and(|(_, command)| name_in(command).is_some());
        let is_delivered = !is_command
            && self.turns.can_steer(turn)
            && check_prompt(&handover, process.prepared().route.takes_images && process.takes_images()).is_ok()
            && process.speak(|protocol, out| protocol.steer(&handover.prompt, out));
        self.steered(is_delivered, handover, messages);
        is_delivered
    }

    pub(super) fn steered(&mut self, is_delivered: bool, handover: Handover, messages: &[Message]) {
        if is_delivered {
            let typed = self.record.typed(messages);
            self.turns.current().inspect(|turn| _ = turn.job.outbox.with_log(|log| log.steered(typed)));
            self.record.interjected(handover);
        } else {
            self.turns.block_steering();
        }
    }
}
