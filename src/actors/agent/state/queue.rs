//! The turns of one conversation that wait to be sent, oldest first.

use std::collections::VecDeque;

use super::Job;
use crate::common::access::Rights;
use crate::common::turn::TurnRequest;

pub const MAX_WAITING_TURNS: usize = 1024;

#[derive(Default)]
pub struct TurnQueue {
    jobs: VecDeque<Job>,
    /// The turn that the host expects, for which a process may be started ahead of time.
    warm_start: Option<Box<TurnRequest>>,
}

impl TurnQueue {
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.jobs.len() >= MAX_WAITING_TURNS
    }

    pub fn first(&self) -> Option<&Job> {
        self.jobs.front()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Job> {
        self.jobs.iter_mut()
    }

    pub fn push(&mut self, job: Job) {
        self.jobs.push_back(job);
    }

    pub fn pop(&mut self) -> Option<Job> {
        self.jobs.pop_front()
    }

    pub fn pop_if(&mut self, is_meant: impl FnOnce(&Job) -> bool) -> Option<Job> {
        self.jobs.pop_front_if(|job| is_meant(job))
    }

    /// Returns a job that could not be sent yet to the head of the queue.
    pub fn put_back(&mut self, job: Job) {
        self.jobs.push_front(job);
    }

    /// Takes out the jobs with the given ids.
    pub fn remove(&mut self, is_meant: impl Fn(u32) -> bool) -> Vec<Job> {
        let (removed, kept): (Vec<_>, Vec<_>) = self.jobs.drain(..).partition(|job| is_meant(job.id));
        self.jobs = kept.into();
        removed
    }

    pub fn set_warm_start(&mut self, request: Box<TurnRequest>) {
        self.warm_start = Some(request);
    }

    pub fn take_warm_start(&mut self) -> Option<Box<TurnRequest>> {
        self.warm_start.take()
    }

    pub fn cancel_warm_start(&mut self) {
        self.warm_start = None;
    }

    pub fn set_rights(&mut self, rights: Rights) {
        let waiting = self.jobs.iter_mut().map(|job| &mut job.request).chain(self.warm_start.as_deref_mut());
        waiting.for_each(|request| request.settings.set(rights));
    }
}
