//! Decides an agent's requests, or puts them to a person.

use std::sync::Arc;

use super::state::{OpenTurn, PassedUp, PreparedLaunch, Progress, Shell};
use super::{AgentMessage, State};
use crate::actors::outbox::Flow;
use crate::actors::subagent::{Asking, Subagents};
use crate::common::describe::denied;
use crate::common::events::{Answer, Caution, Event, NoticeKind, Refusal, Request, Subject, Tool};
use crate::common::turn::TurnSettings;
use crate::common::words::{Words, words};
use crate::config::Launch;
use crate::machines::wire::Report;
use crate::permissions::{Level, Verdict};
use crate::store;

impl State {
    pub(super) fn requested(&mut self, Request { id, mut subject }: Request) {
        let Some(process) = self.life.process() else { return };
        let prepared = Arc::clone(self.turns.current().map_or(process.prepared(), |turn| &turn.prepared));
        if process.is_stopping() || self.turns.is_interrupted() {
            return self.reply(&id, &Answer::Deny { message: Some("The turn was cancelled.".into()) });
        }
        // The far end has judged it already, and passes on only what a person has to decide.
        let is_remote = process.remote.is_some();
        if let Subject::Permission { tool } = &subject
            && !is_remote
            && let Some(text) = prepared.launch.policy.redirection(tool)
        {
            self.turns.current().inspect(|turn| record(turn, &subject, Some(Refusal::Denied)));
            return self.reply(&id, &Answer::Feedback { text });
        }
        let verdict = match &mut subject {
            Subject::Permission { tool } if !is_remote => self.judge(tool, &prepared),
            _ => Verdict::Ask,
        };
        tracing::debug!(request = %id, ?verdict, "request");
        if verdict == Verdict::Allow {
            return self.reply(&id, &Answer::Allow);
        }
        if self.turns.is_empty() {
            self.open_own_turn(Progress::Asking);
        }
        let is_blocked = self.own_turn_is_stuck();
        let Some(turn) = self.turns.current_mut() else { return };
        let subagents = Subagents::new(&self.shared);
        let as_subagent = subagents.can_ask(&self.key.session);
        let can_ask = as_subagent.unwrap_or(turn.job.request.attended && !is_blocked) && !turn.approvals.is_full();
        if verdict == Verdict::Ask && can_ask {
            if let Subject::Permission { tool } = &subject
                && let Some(more) = prepared.launch.policy.widening(tool)
            {
                let text = words!("If you allow this: {more}", "如果允许此操作：{more}", more);
                turn.job.notify(NoticeKind::Other, text);
            }
            if as_subagent.is_none() {
                show(turn, Event::Request(Box::new(Request { id: id.clone(), subject: subject.clone() })));
                return turn.approvals.open(id, subject, None);
            }
            // A subagent's turn is read for a model, so its request goes round that to the person.
            let shown = prepared.route.secrets().redact_content(subject.clone()).into_inner();
            let (agent, request) = (self.myself.clone(), id.clone());
            let reply = Box::new(move |answer| drop(agent.cast(AgentMessage::Answer { request, answer })));
            let asking = Asking { request: Request { id: id.clone(), subject: shown }, remembers: true, reply };
            turn.approvals.open(id, subject, Some(PassedUp::new(subagents, Arc::clone(&self.key.session), asking)));
        } else if is_remote {
            self.reply(&id, &Answer::Unavailable);
        } else {
            let denial = deny_unasked(turn, &subject, verdict, false);
            self.reply(&id, &denial);
        }
    }

    /// Also adds to `tool` what a person must know to decide about it.
    fn judge(&mut self, tool: &mut Tool, prepared: &PreparedLaunch) -> Verdict {
        let Launch { policy, sandbox, .. } = &prepared.launch;
        let shell = self.life.process().and_then(|process| process.shell.as_ref());
        tool.folder = policy.folder_of(tool);
        if policy.is_command(tool) && tool.caution == Caution::None && !shell.is_some_and(Shell::is_in_place) {
            tool.caution = Caution::Unconfined;
        }
        let verdict = policy.judge(tool);
        if verdict != Verdict::Ask || shell.is_some_and(|shell| shell.has_approved(tool)) {
            return if verdict == Verdict::Deny { verdict } else { Verdict::Allow };
        }
        tool.leaves_sandbox |= policy.is_command(tool) && sandbox.is_some();
        if !self.record.allows(&fingerprint(tool, prepared)) {
            return Verdict::Ask;
        }
        self.let_out(tool, prepared);
        Verdict::Allow
    }

    /// A command that a person has approved runs outside the sandbox.
    fn let_out(&mut self, tool: &Tool, prepared: &PreparedLaunch) {
        if tool.leaves_sandbox {
            self.order_shell(|shell| shell.approve(tool, prepared.launch.setup.cwd.clone()));
        }
    }

    pub(super) fn denied_by_cli(&self, mut tool: Tool) {
        let Some(turn) = self.turns.current() else { return };
        // Our policy would allow the call, so it was a rule in the CLI's own settings that denied it.
        if turn.prepared.launch.policy.judge(&tool) == Verdict::Allow {
            tool.caution = Caution::AskRule;
        }
        let why = words!("A one-shot command cannot ask.", "单次命令无法询问。");
        show(turn, Event::notice(NoticeKind::Denied, denial(turn, &tool, &why)));
    }

    pub(super) fn memorizing(&self, id: &str) {
        let Some(process) = self.life.process() else { return };
        let prepared = self.turns.current().map_or(process.prepared(), |turn| &turn.prepared);
        let must_ask = process.is_stopping() || prepared.launch.policy.level <= Level::ReadOnly;
        process.speak(|protocol, out| protocol.let_memorize(id, must_ask, out));
    }

    pub(super) fn answer(&mut self, id: &str, answer: Answer) {
        if self.is_remote() {
            return self.answer_remote(id, &answer);
        }
        let Some((turn, subject)) =
            self.turns.iter_mut().find_map(|turn| turn.settle(id).map(|subject| (turn, subject)))
        else {
            return;
        };
        let prepared = Arc::clone(&turn.prepared);
        match &answer {
            Answer::Allow | Answer::AllowAlways | Answer::Chosen { .. } => record(turn, &subject, None),
            Answer::Deny { .. } | Answer::Feedback { .. } => record(turn, &subject, Some(Refusal::Rejected)),
            Answer::Unavailable => {}
        }
        let answer = match (answer, &subject) {
            (Answer::Unavailable, _) => deny_unasked(turn, &subject, Verdict::Ask, turn.job.request.parent.is_some()),
            (Answer::Allow | Answer::AllowAlways, Subject::Plan { .. }) => {
                if let Ok(acting) = PreparedLaunch::new(
                    &prepared.route,
                    prepared.cwd.clone(),
                    TurnSettings { plan: false, ..prepared.settings.clone() },
                ) {
                    turn.prepared = Arc::clone(&acting);
                    self.leave_plan_mode(acting);
                }
                Answer::Allow
            }
            (Answer::AllowAlways, Subject::Permission { tool }) => {
                let digest = fingerprint(tool, &prepared);
                self.tell_home(|| Report::Allowed(digest.clone()));
                self.record.allow(digest);
                Answer::Allow
            }
            (Answer::AllowAlways, Subject::Questions { .. }) => Answer::Allow,
            (answer, _) => answer,
        };
        if let (Answer::Allow, Subject::Permission { tool }) = (&answer, &subject) {
            self.let_out(tool, &prepared);
        }
        self.reply(id, &answer);
    }

    fn leave_plan_mode(&mut self, acting: Arc<PreparedLaunch>) {
        let Some(process) = self.life.process_mut() else { return };
        process.speak(|protocol, out| protocol.retune(&acting.launch.tuning, out));
        process.take_up(Arc::clone(&acting));
        self.order_shell(|shell| shell.follow(&acting.launch));
    }

    pub(super) fn withdraw(&mut self, id: &str) {
        for turn in self.turns.iter_mut() {
            turn.settle(id).inspect(|_| turn.job.outbox.push(Event::Withdrawn { id: id.to_owned() }));
        }
    }

    /// Withdraws a turn's requests and lets the agent go on without them.
    pub(super) fn abandon(&self, turn: &mut OpenTurn) {
        for id in turn.approvals.ids() {
            turn.settle(&id);
            self.reply(&id, &Answer::Deny { message: Some("The turn has ended.".into()) });
            turn.job.outbox.push(Event::Withdrawn { id });
        }
    }

    /// Whether a prompt waits behind a turn that the agent began by itself and that nobody reads. The host reads one
    /// turn at a time, so it would never see that turn's requests.
    fn own_turn_is_stuck(&self) -> bool {
        let is_unread = self.turns.own().is_some_and(|own| own.job.outbox.flow() == Flow::Unread);
        is_unread && (self.turns.prompted().is_some() || !self.queue.is_empty())
    }

    pub(super) fn deny_unread_requests(&mut self) {
        let Some(own) = self.turns.own().filter(|_| self.own_turn_is_stuck()) else { return };
        for id in own.approvals.ids() {
            self.turns.own().iter().for_each(|own| own.job.outbox.push(Event::Withdrawn { id: id.clone() }));
            self.answer(&id, Answer::Unavailable);
        }
    }

    pub(super) fn reply(&self, id: &str, answer: &Answer) {
        self.life.process().inspect(|process| process.speak(|protocol, out| protocol.answer(id, answer, out)));
    }
}

/// Passes on an event that quotes a request, which unlike the agent's other output has not been redacted yet.
fn show(turn: &OpenTurn, event: Event) {
    turn.job.outbox.push(turn.prepared.route.secrets().redact(event).into_inner());
}

/// Records the outcome of a request in the turn, since the request's dialog is about to close.
fn record(turn: &OpenTurn, subject: &Subject, refusal: Option<Refusal>) {
    match (subject, refusal) {
        (Subject::Permission { tool }, None) => turn.job.outbox.allow(&tool.id),
        (Subject::Permission { tool }, Some(refusal)) => {
            turn.job.outbox.refuse(turn.prepared.route.secrets().redact_content(Tool::clone(tool)), refusal);
        }
        (Subject::Plan { plan, in_reply: false }, _) => show(turn, Event::Text { text: format!("\n\n{plan}\n\n") }),
        // Questions and their answers are on a card of the agent's.
        (Subject::Plan { .. } | Subject::Questions { .. }, _) => {}
    }
}

/// Tells the user what was denied, and gives the answer for the agent. `was_passed_up` if it went to a subagent's actor.
fn deny_unasked(turn: &OpenTurn, subject: &Subject, verdict: Verdict, was_passed_up: bool) -> Answer {
    record(turn, subject, Some(Refusal::Denied));
    let nobody = if was_passed_up {
        words!("No person answered.", "无人回答。")
    } else {
        words!("Nobody can be asked in this session.", "此会话中无人可以询问。")
    };
    let (what, carry_on) = (subject.refused(), Answer::CARRY_ON);
    let (text, message) = match subject {
        Subject::Permission { tool } => {
            let why = if verdict == Verdict::Ask {
                nobody
            } else {
                words!("This session does not allow it.", "此会话不允许该操作。")
            };
            (
                denial(turn, tool, &why),
                format!("Denied. {} Do not try another way to the same effect. {carry_on}", why.en),
            )
        }
        Subject::Questions { .. } => {
            let text = words!("{what}\n{nobody}", "{what}\n{nobody}", what, nobody);
            (text, format!("{} Use your own judgement. {carry_on}", nobody.en))
        }
        Subject::Plan { .. } => {
            let text = words!(
                "{what} {nobody} Leave plan mode to have it carried out.",
                "{what}{nobody}退出计划模式后才能执行。",
                what,
                nobody
            );
            (text, format!("{} The plan has been shown; stop here.", nobody.en))
        }
    };
    show(turn, Event::notice(NoticeKind::Denied, text));
    Answer::Deny { message: Some(message) }
}

/// Says what was denied, why, and which setting allows it.
fn denial(turn: &OpenTurn, tool: &Tool, why: &Words) -> Words {
    let what = denied(tool);
    let how = turn.prepared.launch.policy.how_to_allow(tool, turn.job.request.parent.is_some());
    words!("{what}\n{why} {how}", "{what}\n{why}{how}", what, why, how)
}

/// A digest of a call and of the session's present rights. The call's text is not stored, as it may hold a secret.
fn fingerprint(tool: &Tool, prepared: &PreparedLaunch) -> String {
    let call = prepared.launch.policy.covered_by_grant(tool);
    let rights = serde_json::json!([prepared.settings.access, prepared.settings.plan, tool.kind]).to_string();
    store::key(&[&rights, &prepared.cwd.to_string_lossy(), &tool.name, &call]).to_string()
}
