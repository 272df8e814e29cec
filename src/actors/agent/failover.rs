//! Moves a turn to a fallback when a limit is reached, and brings the conversation back after the reset.
//!
//! Every turn comes to the agent of the route that was picked, which keeps it or passes it on. The job moves with its
//! outbox, so its reader sees one turn.

use indexmap::IndexSet;

use super::state::{Candidate, Failover, Job};
use super::{AgentMessage, State};
use crate::actors::registry::RegistryMessage;
use crate::actors::shared::Key;
use crate::common::events::{Event, Finish, NoticeKind, RunsOn};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::secrets::Redacted;
use crate::common::turn::{Purpose, TurnRequest};
use crate::common::words::{Words, listed, words};
use crate::config::DEFAULT_MODEL;
use crate::delegation::RequestFailure;

impl State {
    /// Gives a job the stop or the rights that it has missed on its way here, or ends it.
    pub(super) fn catch_up(&mut self, mut job: Job) -> Option<Job> {
        let Some(orders) = job.failover.as_ref().map(|failover| failover.transit.orders()) else { return Some(job) };
        if orders.is_cancelled {
            self.end_job(job, Finish::Cancelled);
            return None;
        }
        orders.rights.inspect(|rights| job.request.settings.set(*rights));
        Some(job)
    }

    /// Gives the job back if it is for this agent. No turn is open, and no process is stopping.
    pub(super) fn keep_or_pass_on(&mut self, mut job: Job) -> Option<Job> {
        if job.failover.as_ref().is_some_and(|failover| !failover.has_begun()) {
            self.choose_first(&mut job);
        }
        let Some(mut failover) = job.failover.take_if(|failover| failover.is_leaving) else { return Some(job) };
        let key = Key { route: job.request.route.as_str().into(), ..self.key.clone() };
        failover.is_leaving = false;
        failover.transit.change(|orders| orders.holder = key.clone());
        let job = Job::new(job.id, job.request, job.outbox, Some(failover));
        self.registration.tell(RegistryMessage::Deliver(key, AgentMessage::Prompt(Box::new(job))));
        None
    }

    /// The route that the conversation has moved to, for as long as it should stay there. The first message after a visit
    /// to its terminal is about the turns taken there, which no other route has.
    pub(super) fn staying_on(&self, purpose: Purpose) -> Option<&str> {
        self.record.fallback().filter(|fallback| {
            purpose == Purpose::Compact
                || self.shared.quotas.is_limited(&self.key.route)
                || self.record.of_route(fallback).is_some_and(|record| record.is_away())
        })
    }

    /// A conversation that has not moved always tries its own route, so that a limit which ended early is noticed.
    fn first_candidate(&self, failover: &mut Failover, purpose: Purpose) -> Option<Candidate> {
        let staying_on = self.staying_on(purpose);
        let is_limited = |route: &str| purpose != Purpose::Compact && self.shared.quotas.is_limited(route);
        failover.advance(staying_on, |route| staying_on.is_some() && is_limited(route))
    }

    fn choose_first(&mut self, job: &mut Job) {
        let Some(failover) = &mut job.failover else { return };
        let Some(first) = self.first_candidate(failover, job.request.purpose) else { return };
        let Some(last) = self.record.fallback().map(str::to_owned) else { return };
        let (route, next) = (&self.key.route, &first.route);
        let limitation = self.shared.quotas.get(route).limitation();
        failover.is_leaving = !failover.is_at_home();
        let notice = match limitation {
            None if *next == last && job.request.purpose != Purpose::Compact => Some(words!(
                "{route} is no longer limited, but {last} takes this turn, since only it has the turns taken outside this conversation.",
                "{route} 已不再受限，但这一轮仍由 {last} 进行，因为只有它拥有在本对话之外进行的各轮。"
            )),
            _ if *next == last => None,
            Some(why) if failover.is_leaving => Some(moved(route, &why, next)),
            Some(_) => Some(words!(
                "Every fallback is limited too, so {route} is tried again.",
                "所有备用智能体也都已达到上限，因此再次尝试 {route}。"
            )),
            None => Some(words!(
                "The conversation returns from {last} to {route}, which is given what it missed.",
                "对话从 {last} 回到 {route}，并把它错过的内容交给它。"
            )),
        };
        let has_outside_turns = || self.record.of_route(&last).is_some_and(|record| record.outside.is_some());
        let lacks = (*next != last && has_outside_turns()).then(|| lacks_outside_turns(&last, next));
        let notice = notice.map(|notice| Words::join([notice].into_iter().chain(lacks), " ", ""));
        self.switch(job, &first, notice, None);
    }

    /// Starts the process of the agent that the next turn would go to.
    pub(super) fn warm(&mut self, mut request: Box<TurnRequest>) {
        let failover = self.staying_on(Purpose::Turn).and(Failover::of(&request, &self.key, &self.shared.routes()));
        let first = failover.and_then(|mut failover| self.first_candidate(&mut failover, Purpose::Turn));
        let Some(first) = first.filter(|first| *first.route != *self.key.route) else {
            return self.queue.set_warm_start(request);
        };
        self.address(&mut request, &first, false);
        request.fallback.clear();
        let key = Key::new(&self.key.session, &first.route);
        self.registration.tell(RegistryMessage::Deliver(key, AgentMessage::Warm(request)));
    }

    /// Notes what a turn's end says of the account.
    pub(super) fn note_account(&self, finish: &Finish) {
        match finish {
            Finish::Done | Finish::MaxTokens => self.shared.quotas.answered(&self.key.route),
            Finish::Failed { failure } if failure.cause == Cause::RateLimit => {
                self.shared.quotas.refused(&self.key.route, failure.reason);
            }
            Finish::Failed { .. } | Finish::Cancelled => {}
        }
    }

    /// Ends the job as `finish`, unless another route takes it over.
    pub(super) fn finish_or_fall_back(&mut self, mut job: Job, finish: Redacted<Finish>) {
        match &*finish {
            Finish::Failed { failure } if self.fall_back(&mut job, failure) => {
                // It leaves the queue only when the process is gone, so that two agents never work on it at once.
                self.queue.put_back(job);
                self.replace_process(&words!("another agent took over", "已由其他智能体接手"));
            }
            _ => job.outbox.finish(finish, self.record.for_log()),
        }
    }

    fn fall_back(&mut self, job: &mut Job, failure: &Failure) -> bool {
        let Some(failover) = job.failover.as_mut().filter(|it| it.has_begun() && !it.is_leaving) else { return false };
        let Some(why) = self.why_to_leave(failover, &job.request, failure) else { return false };
        if failover.transit.orders().is_cancelled || job.request.purpose == Purpose::Compact {
            return false;
        }
        let Some(next) = failover.advance(None, |route| self.shared.quotas.is_limited(route)) else {
            job.outbox.push(Event::notice(NoticeKind::Failover, self.none_left(failover)));
            return false;
        };
        failover.is_leaving = true;
        failover.hides_tools |= failure.had_effects && !job.outbox.tally().had_effects;
        let unfinished = job.outbox.change_agent(failure);
        // An agent that has been sent the message before needs something new to answer.
        let needs_order = failover.hides_tools || failover.is_second_visit();
        job.request.takeover = job
            .outbox
            .with_log(|log| (needs_order || !log.is_empty()).then(|| log.takeover(failover.hides_tools)))
            .flatten();

        let (route, taker, titles) = (&self.key.route, &next.route, listed(&unfinished));
        let sentences = [
            Some(moved(route, &why, taker)),
            failure.had_effects.then(|| {
                words!(
                    "{taker} is told what was done in this turn, and goes on from there.",
                    "{taker} 会获知这一轮已完成的操作，并从那里继续。"
                )
            }),
            (!unfinished.is_empty()).then(|| words!("Stopped unfinished: {titles}.", "未完成即被停止：{titles}。")),
            self.record.outside().map(|_| lacks_outside_turns(route, taker)),
        ];
        // The advice in a limit's own message, to wait or to pick another agent, no longer applies.
        let details = (failure.cause != Cause::RateLimit).then(|| failure.message.clone());
        self.switch(job, &next, Some(Words::join(sentences.into_iter().flatten(), " ", "")), details);
        true
    }

    /// A route's own fallback is for its limits. A role's is for all that makes a subagent's take over, and so is the rest
    /// of the list once the turn has moved, where an agent that cannot run with the turn's settings is passed over too.
    fn why_to_leave(&self, failover: &Failover, request: &TurnRequest, failure: &Failure) -> Option<Words> {
        let unfit = RequestFailure::from(failure).why_unfit();
        match failure.cause {
            Cause::RateLimit => self.shared.quotas.get(&self.key.route).limitation().or(unfit),
            _ if failover.is_at_home() => unfit.filter(|_| !request.fallback.is_empty()),
            _ if failure.stage == Stage::Config => Some(words!("cannot take this turn", "无法接手这一轮")),
            _ => unfit,
        }
    }

    fn none_left(&self, failover: &Failover) -> Words {
        let routes: IndexSet<_> = failover.routes().collect();
        let limited = routes.into_iter().filter_map(|route| {
            let state = self.shared.quotas.get(route).limitation()?;
            Some(words!("{route} {state}.", "{route} {state}。", state))
        });
        let lead = words!("No fallback is left to try.", "已没有可尝试的备用智能体。");
        Words::join([lead].into_iter().chain(limited), " ", "")
    }

    /// Readies the job for `next`, tells its reader, and has the picked route's agent remember where the conversation is.
    fn switch(&mut self, job: &mut Job, next: &Candidate, notice: Option<Words>, details: Option<Words>) {
        let Some(failover) = &job.failover else { return };
        let lacks = self.address(&mut job.request, next, failover.is_at_home());
        let settings = &job.request.settings;
        let model = settings.model.clone().unwrap_or_else(|| DEFAULT_MODEL.to_owned());
        let runs_on = Event::Route(RunsOn { route: next.route.clone(), model, effort: settings.effort.clone() });
        let notice = notice.map(|notice| Words::join([notice].into_iter().chain(lacks), " ", ""));
        let notice = notice.map(|notice| Words::join([notice].into_iter().chain(details), "\n", "\n"));
        job.outbox.extend([runs_on].into_iter().chain(notice.map(|text| Event::notice(NoticeKind::Failover, text))));

        let fallback = Some(next.route.clone()).filter(|route| route != failover.home());
        if *self.key.route == *failover.home() {
            self.record.set_fallback(fallback);
        } else {
            let home = Key { route: failover.home().into(), ..self.key.clone() };
            self.registration.tell(RegistryMessage::Tell(home, AgentMessage::MovedTo(fallback)));
        }
    }

    /// Makes `request` one for `next`. Gives a sentence for each of its wishes that cannot be met there.
    fn address(&self, request: &mut TurnRequest, next: &Candidate, is_home: bool) -> Vec<Words> {
        let settings = &mut request.settings;
        request.route.clone_from(&next.route);
        settings.picked = next.is_held_to_pick().then(|| next.pick.clone());
        if is_home {
            (settings.model, settings.effort) = (next.pick.model.clone(), next.pick.effort.clone());
            return Vec::new();
        }
        let reported = |route: &str| self.shared.models.get(route);
        let fit = self.shared.routes().fit(&next.route, next.model.as_deref(), &next.pick, &reported);
        (settings.model, settings.effort) = (fit.model, fit.effort);
        fit.lacks
    }
}

fn moved(from: &str, why: &Words, to: &str) -> Words {
    words!("{from} {why}, so {to} continues the conversation.", "{from} {why}，因此由 {to} 继续对话。", why)
}

fn lacks_outside_turns(from: &str, to: &str) -> Words {
    words!(
        "{to} is not given the turns that {from} took outside this conversation.",
        "{to} 不会得到 {from} 在本对话之外进行的各轮。"
    )
}
