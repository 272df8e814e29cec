//! Keeps the slots of this machine apart from those of each other one.

use std::collections::HashMap;
use std::hash::Hash;

use super::admission::{Admission, Decision, Urgency, Use};
use crate::config::{Limits, Machine};

pub struct Pools<K> {
    pub here: Admission<K>,
    /// By the machine's name. One that applies its own limits has no limit here.
    elsewhere: HashMap<String, Admission<K>>,
}

const UNLIMITED: usize = usize::MAX / 2;

/// A pod cannot be lent. If each is held by a lead that waits for `key` or for another waiter, none would come free.
pub fn would_wait_for_ever<K: Clone + Eq + Hash>(
    pods: &Admission<K>,
    key: &K,
    is_above: impl Fn(&K, &K) -> bool,
) -> bool {
    let waits = |lead: &K| lead != key && pods.waiters().chain([key]).any(|waiter| is_above(lead, waiter));
    let is_full = pods.holders().count() >= pods.limits.max_processes;
    is_full && pods.holders().all(|(holder, doing)| doing == Use::Busy && waits(holder))
}

impl<K: Clone + Eq + Hash> Pools<K> {
    pub fn new(limits: Limits) -> Self {
        Self { here: Admission::new(limits), elsewhere: HashMap::new() }
    }

    fn all(&mut self) -> impl Iterator<Item = &mut Admission<K>> {
        [&mut self.here].into_iter().chain(self.elsewhere.values_mut())
    }

    /// The pool of `machine`, with its limit as it is now.
    pub fn of(&mut self, machine: Option<&Machine>) -> &mut Admission<K> {
        let Some(machine) = machine else { return &mut self.here };
        let max_processes = machine.max_pods().unwrap_or(UNLIMITED);
        let limits = Limits { max_processes, max_memory_bytes: u64::MAX, ..self.here.limits };
        let pool = self.elsewhere.entry(machine.name.clone()).or_insert_with(|| Admission::new(limits));
        pool.limits = limits;
        pool
    }

    pub fn want(&mut self, key: &K, root: &str, urgency: Urgency, machine: Option<&Machine>) -> Vec<(K, Decision)> {
        self.of(machine).want(key, root, urgency)
    }

    pub fn withdraw(&mut self, key: &K) {
        self.all().for_each(|pool| pool.withdraw(key));
    }

    pub fn uses(&mut self, key: &K, doing: Use) {
        self.all().for_each(|pool| pool.uses(key, doing));
    }

    pub fn release(&mut self, key: &K) {
        self.all().for_each(|pool| pool.release(key));
    }

    pub fn decide(&mut self) -> Vec<(K, Decision)> {
        self.all().flat_map(Admission::decide).collect()
    }

    pub fn is_empty(&mut self) -> bool {
        self.all().all(|pool| pool.holders().next().is_none())
    }

    /// The holders whose slots a far end counts, and so has to be told when they lend.
    pub fn counted_elsewhere(&self) -> impl Iterator<Item = &K> {
        let shared = self.elsewhere.values().filter(|pool| pool.limits.max_processes == UNLIMITED);
        shared.flat_map(Admission::holders).map(|(key, _)| key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two pods, wanted in this order. `a1` is a subagent of `a`.
    fn pods(wanted: &[&'static str]) -> Admission<&'static str> {
        let mut pods = Admission::new(Limits { max_processes: 2, ..Limits::default() });
        wanted.iter().for_each(|key| drop(pods.want(key, "root", Urgency::Turn)));
        pods
    }

    fn is_stuck(pods: &Admission<&'static str>, key: &'static str) -> bool {
        would_wait_for_ever(pods, &key, |lead, other| other != lead && other.starts_with(lead))
    }

    #[test]
    fn a_subagent_is_stuck_only_if_every_pod_has_a_lead_that_waits_for_one() {
        assert!(is_stuck(&pods(&["a", "a1"]), "a11"));
        assert!(is_stuck(&pods(&["a", "b", "a1"]), "b1"));
        assert!(!is_stuck(&pods(&["a"]), "a1"));
        assert!(!is_stuck(&pods(&["a", "a1"]), "a2"));
        assert!(!is_stuck(&pods(&["a", "b", "a1"]), "a2"));
        let mut one_is_idle = pods(&["a", "a1"]);
        one_is_idle.uses(&"a", Use::Idle);
        assert!(!is_stuck(&one_is_idle, "a11"));
    }

    #[test]
    fn the_deepest_waiters_go_first_in_their_order() {
        let mut pods = pods(&["a", "b", "c", "a1", "d", "a2"]);
        pods.rank("root", |key| key.len());
        assert_eq!(Vec::from_iter(pods.waiters().copied()), ["a1", "a2", "c", "d"]);
    }
}
