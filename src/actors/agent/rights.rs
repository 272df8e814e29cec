//! Keeps an agent to its session's rights as they change, in mid-turn and between turns.

use std::sync::Arc;

use super::State;
use super::process::{PreparedLaunch, Process};
use super::turns::{Job, Running};
use crate::common::access::Rights;
use crate::common::events::{Event, NoticeKind};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::turn::TurnSettings;
use crate::common::words::{listed, words};
use crate::history::Handover;
use crate::protocols::{Wire, codex};

impl State {
    pub(super) fn set_rights(&mut self, rights: Rights) {
        let waiting = self.jobs.iter_mut().map(|job| &mut job.request).chain(self.warming.as_deref_mut());
        waiting.for_each(|request| request.settings.set(rights));
        self.rejudge(Some(rights));
    }

    /// A new message's rights also hold for what earlier turns have left running.
    pub(super) fn take_rights_of(&mut self, settings: &TurnSettings) {
        let has_leftovers = self.own.is_some() || self.process().and_then(Process::collateral).is_some();
        if self.prompted.is_none() && has_leftovers {
            self.rejudge(Some(Rights { access: settings.access, plan: settings.plan }));
        }
    }

    /// From now on, judges requests by the route as it is now, and by `rights` if they are new.
    pub(super) fn rejudge(&mut self, rights: Option<Rights>) {
        let Ok(route) = self.shared.routes.read().get(&self.key.route).cloned() else { return };
        let Some(process) = self.process().filter(|process| !process.is_stopping()) else { return };
        let old = self.running().next().map_or(&process.plan, |turn| &turn.plan);
        let mut settings = old.settings.clone();
        rights.inspect(|rights| settings.set(*rights));
        if settings == old.settings && Arc::ptr_eq(&route, &old.route) {
            return;
        }
        let new = match PreparedLaunch::new(&route, old.cwd.clone(), settings) {
            Ok(new) => new,
            // The agent may not run at all with these rights.
            Err(refusal) if rights.is_some() => return self.stop_for(refusal),
            Err(_) => return,
        };
        if self.outruns(process, old, &new) {
            let message = words!(
                "it was stopped, because its permissions were lowered and it cannot take that up in mid-turn",
                "它已被停止，因为其权限被调低，而它无法在一轮中途应用这一更改"
            );
            return self.stop_for(Failure::new(Stage::Turn, Cause::Invalid, message).hint(words!(
                "The conversation is kept. Send a message to go on with the new permissions.",
                "对话已保留。发送消息即可按新的权限继续。"
            )));
        }
        self.running_mut().for_each(|turn| turn.plan = Arc::clone(&new));
        // A process that was started another way keeps its plan, so that the next turn sees that it must be replaced.
        if let Some(process) = self.process_mut().filter(|process| process.plan.shares_process_with(&new)) {
            process.plan = new;
        }
    }

    /// Whether the process could go on doing more than `new` allows, without a request that we could refuse.
    fn outruns(&self, process: &Process, old: &PreparedLaunch, new: &PreparedLaunch) -> bool {
        let (policy, level) = (&old.launch.policy, new.launch.policy.level);
        let is_widened = |turn: &Running| policy.widening_tools().any(|name| turn.job.outbox.has_called(name));
        // A subagent's own calls, and so the skills that it has loaded, are not all reported.
        let acts_unasked =
            old.launch.acts_unasked || process.background_subagents > 0 || self.running().any(is_widened);
        let is_started_freer = !process.plan.shares_process_with(new);
        (acts_unasked && level.allows_less_than(policy.level))
            || (is_started_freer && level.allows_less_than(process.plan.launch.policy.level))
    }

    fn stop_for(&mut self, failure: Failure) {
        self.interrupt(&failure.into());
        self.replace_process(&words!("its permissions were lowered", "其权限已被调低"));
        // Qwen Code goes on with its turn after SIGTERM, so a turn gets no grace.
        self.process().filter(|_| self.running().next().is_some()).inspect(|process| process.tree.kill());
    }
}

impl Running {
    /// Codex's sandbox cannot guard every name, so the user hears of the changes that it has let through.
    pub(super) fn tell_guarded_changes(&self) {
        let launch = &self.plan.launch;
        if launch.tuning.sandbox.as_deref() != Some("workspace-write") || !self.job.outbox.tally().had_effects {
            return;
        }
        let by_profile =
            if let Wire::Codex(codex::Options { guarded, .. }) = &launch.setup.wire { &guarded[..] } else { &[] };
        let guards = || by_profile.iter().map(String::as_str).chain(codex::GUARDED_BY_SANDBOX);
        let mut changes = launch.policy.guarded_changes(&self.job.outbox.take_edited(), self.began);
        changes.retain(|path| !guards().any(|name| path.starts_with(name)));
        if !changes.is_empty() {
            let (route, files) = (&self.plan.route.name, listed(changes.iter().map(|path| path.to_string_lossy())));
            let text = words!(
                "Changed in this turn, where the sandbox of {route} cannot guard: {files}. Such a file can run code or \
                 widen an agent's rights later, so look at it.",
                "这一轮中，{route} 的沙箱无法保护的以下位置发生了更改：{files}。这类文件之后可能运行代码或扩大智能体的权限，请检查。"
            );
            self.job.outbox.push(Event::notice(NoticeKind::Other, text));
        }
    }
}

impl Job {
    /// Turns a slash command that would act beyond the session's rights into plain text.
    pub(super) fn check_command(&mut self, plan: &PreparedLaunch) {
        let Some((_, Handover { prompt, .. })) = &mut self.handover else { return };
        let message = prompt.split_command().map_or(prompt.text.as_str(), |(_, command)| command).trim_start();
        // Gemini CLI takes `$` for a slash.
        let Some(command) = message.strip_prefix(['/', '$']).map(str::trim_start) else { return };
        if plan.launch.policy.allows_command(command, self.request.parent.is_some()) {
            return;
        }
        let name = command.split_whitespace().next().unwrap_or_default();
        if message.starts_with('/') && !name.contains('/') {
            let route = &plan.route.name;
            let text = words!(
                "/{name} was sent as plain text. As a command, {route} would carry it out without asking, beyond what this session allows.",
                "/{name} 已作为普通文本发送。若作为命令，{route} 会不经询问直接执行，超出此会话允许的范围。"
            );
            self.outbox.push(Event::notice(NoticeKind::Denied, text));
        }
        prompt.text.insert_str(0, "The user's message:\n");
        prompt.command_bytes = 0;
    }
}
