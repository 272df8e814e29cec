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
