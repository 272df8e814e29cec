//! Keeps an agent to its session's rights as they change, in mid-turn and between turns.

use std::io;
use std::sync::Arc;

use super::State;
use super::state::{OpenTurn, PreparedLaunch, Process, Shell};
use crate::common::access::Rights;
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::turn::TurnSettings;
use crate::common::words::words;
use crate::permissions::Level;
use crate::runtime::aside;

impl State {
    pub(super) fn set_rights(&mut self, rights: Rights) {
        self.queue.set_rights(rights);
        self.rejudge(Some(rights));
    }

    /// A new message's rights also hold for what earlier turns have left running.
    pub(super) fn take_rights_of(&mut self, settings: &TurnSettings) {
        let is_lower = |process: &Process| Level::of_turn(settings) < Level::of_turn(&process.prepared().settings);
        let may_have_some = |process: &Process| {
            process.collateral().is_some()
                || (process.is_counting() && is_lower(process) && self.runs_commands(process))
        };
        let has_leftovers = self.turns.own().is_some() || self.life.process().is_some_and(may_have_some);
        if self.turns.prompted().is_none() && has_leftovers {
            self.rejudge(Some(Rights { access: settings.access, plan: settings.plan }));
        }
    }

    /// From now on, judges requests by the route as it is now, and by `rights` if they are new.
    pub(super) fn rejudge(&mut self, rights: Option<Rights>) {
        let Some(process) = self.life.usable_process() else { return };
        let old = self.turns.current().map_or(process.prepared(), |turn| &turn.prepared);
        let Ok(route) = self.route_for(&old.settings) else { return };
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
        let old = Arc::clone(old);
        self.remote().into_iter().for_each(|remote| remote.follow(&new, true));
        // Before the look at what runs, so that no command can start between the two with the old rights.
        self.order_shell(|shell| shell.follow(&new.launch));
        if self.life.usable_process().is_some_and(|process| self.could_exceed(process, &old, &new)) {
            let message = words!(
                "it was stopped, because its permissions were lowered and it cannot take that up in mid-turn",
                "它已被停止，因为其权限被调低，而它无法在一轮中途应用这一更改"
            );
            return self.stop_for(Failure::new(Stage::Turn, Cause::Invalid, message).hint(words!(
                "The conversation is kept. Send a message to go on with the new permissions.",
                "对话已保留。发送消息即可按新的权限继续。"
            )));
        }
        self.turns.iter_mut().for_each(|turn| turn.prepared = Arc::clone(&new));
        if let Some(process) = self.life.process_mut() {
            process.take_up(new);
        }
    }

    /// Whether the process could go on doing more than `new` allows, without a request that we could refuse.
    fn could_exceed(&self, process: &Process, old: &PreparedLaunch, new: &PreparedLaunch) -> bool {
        let (policy, level) = (&old.launch.policy, new.launch.policy.level);
        let is_widened = |turn: &OpenTurn| policy.widening_tools().any(|name| turn.job.outbox.has_called(name));
        // The CLI does not report all calls of its own subagents, so one of them may have loaded a skill that widens
        // its rights.
        let acts_unasked = old.launch.acts_unasked || process.has_subagents() || self.turns.iter().any(is_widened);
        let is_started_freer = !process.prepared().shares_process_with(new);
        // A command keeps the sandbox that it started in.
        let runs_commands = || old.launch.sandbox != new.launch.sandbox && self.runs_commands(process);
        (level.allows_less_than(policy.level) && (acts_unasked || runs_commands()))
            || (is_started_freer && level.allows_less_than(process.prepared().launch.policy.level))
    }

    fn runs_commands(&self, process: &Process) -> bool {
        let members = aside(|| self.shared.spawner.census(&[Arc::clone(process.tree())])).concat();
        !process.started_by_tools(members).is_empty()
    }

    /// Changes the orders of the stand-in shell. A process that would go on under its old ones is stopped.
    pub(super) fn order_shell(&mut self, change: impl FnOnce(&mut Shell) -> io::Result<()>) {
        let Some(Err(error)) = self.life.process_mut().and_then(|process| process.shell.as_mut()).map(change) else {
            return;
        };
        let message = words!(
            "it was stopped, because its permissions could not be written to the temporary folder: {error}",
            "它已被停止，因为无法将其权限写入临时文件夹：{error}"
        );
        self.stop_for(Failure::new(Stage::Turn, Cause::Internal, message));
    }

    fn stop_for(&mut self, failure: Failure) {
        self.interrupt(&failure.into());
        self.replace_process(&words!("its permissions were lowered", "其权限已被调低"));
        // Qwen Code goes on with its turn after SIGTERM, so a turn gets no grace.
        self.life.process().filter(|_| !self.turns.is_empty()).inspect(|process| process.tree().kill());
    }
}
