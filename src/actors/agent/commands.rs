//! What an agent does about its CLI's slash commands.

use super::State;
use super::state::{Job, Phase, PreparedLaunch, Process};
use crate::common::commands::{QUALIFIER, first_word};
use crate::common::events::{Finish, NoticeKind};
use crate::common::words::words;
use crate::machines::wire::Report;
use crate::protocols::Prompt;

impl State {
    /// Takes a job that asks for the list. It waits for no turn, and replaces no process that is in the right folder.
    pub(super) fn accept_listing(&mut self, job: Job) {
        let is_right = |process: &Process| {
            process.phase() == Phase::Ready && job.request.cwd.as_ref() == Some(&process.prepared().cwd)
        };
        if !self.turns.is_empty() || self.life.process().is_some_and(is_right) {
            self.list_commands(job);
        } else {
            self.queue.put_back(job);
        }
    }

    /// The list itself is published in the snapshot.
    pub(super) fn list_commands(&mut self, job: Job) {
        if self.life.usable_process().is_some_and(|process| process.speak(|protocol, out| protocol.list_commands(out)))
        {
            self.snapshot.send_modify(|snapshot| snapshot.commands = None);
        }
        self.end_job(job, Finish::Done);
    }

    /// `context` stood before a command, and was not sent with it.
    pub(super) fn defer(&mut self, context: &str) {
        self.record.remind(context);
        self.tell_home(|| Report::Remind(context.to_owned()));
        let has_history = |job: &&Job| job.handover().is_some_and(|handover| handover.history_bytes > 0);
        if let Some(job) = self.turns.prompted().map(|turn| &turn.job).filter(has_history) {
            let route = &self.key.route;
            let text = words!(
                "{route} takes a command only by itself, so it gets the messages that it has not seen with your next one.",
                "{route} 只接受单独发送的命令，因此它尚未看到的消息会随你的下一条消息一起发送。"
            );
            job.notify(NoticeKind::Other, text);
        }
    }
}

/// Turns `/agent:NAME` into the `/NAME` that the CLI knows.
pub(super) fn unqualify(prompt: &mut Prompt) {
    if prompt.split_command().is_some_and(|(_, command)| command[1..].starts_with(QUALIFIER)) {
        let start = prompt.text.len() - prompt.command_bytes + 1;
        prompt.text.replace_range(start..start + QUALIFIER.len(), "");
        prompt.command_bytes -= QUALIFIER.len();
    }
}

/// Makes the job's prompt plain text if it has a command that must not run.
pub(super) fn check_command(job: &mut Job, prepared: &PreparedLaunch) {
    let is_delegated = job.request.parent.is_some();
    // For an agent on another machine, the far end does this.
    let Some(prompt) = job.prompt_mut().filter(|_| prepared.route.machine().is_none()) else { return };
    let (policy, route) = (&prepared.launch.policy, &prepared.route.name);
    let message = prompt.split_command().map_or(prompt.text.as_str(), |(_, command)| command).trim_start();
    // Gemini CLI takes `$` for a slash.
    let Some(command) = message.strip_prefix(['/', '$']).map(str::trim_start) else { return };
    let (name, is_slash) = (first_word(command), message.starts_with('/'));
    let notice = if is_slash && prompt.command_bytes == 0 && prepared.route.has_preset() {
        // What begins the prompt is a skill of the host's, or a message before the last.
        None
    } else if let Some(why) = policy.leaves_out(command).filter(|_| prepared.is_resident()) {
        let advice = why.advice();
        let text = words!(
            "/{name} does not run here, and was sent as plain text. {advice}",
            "/{name} 在这里不会运行，已作为普通文本发送。{advice}",
            advice
        );
        Some((NoticeKind::Other, text))
    } else if !policy.allows_command(command, is_delegated) {
        let text = words!(
            "/{name} was sent as plain text. As a command, {route} would carry it out without asking, beyond what this session allows.",
            "/{name} 已作为普通文本发送。若作为命令，{route} 会不经询问直接执行，超出此会话允许的范围。"
        );
        Some((NoticeKind::Denied, text))
    } else {
        return;
    };
    let notice = notice.filter(|_| is_slash && !name.contains('/'));
    prompt.make_plain();
    notice.into_iter().for_each(|(kind, text)| job.notify(kind, text));
}
