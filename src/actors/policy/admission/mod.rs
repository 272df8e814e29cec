//! Who gets a process slot, who waits, and who is parked to make room.
//!
//! A busy agent whose subagents are at work lends its slot, and does not count. So does a subagent that waits for a
//! person. A tree in which every agent lends keeps one slot
//! for the next of its own waiters, so it never depends on a slot that it is itself holding up.

use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};
use std::hash::Hash;

use indexmap::IndexMap;

use crate::config::Limits;

pub const MAX_WAITING: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// Takes only a slot that nobody wants, or that an older warm start holds.
    Spare,
    Turn,
    /// Goes first, and is refused rather than made to wait for a busy agent.
    Now,
}

/// What a slot's holder does. The idle ones are parked in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// Started ahead of a message that has not come.
    Warm,
    Idle,
    /// Idle, but with background work or something that its tools started.
    Spared,
    Busy,
    Leaving,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pressure {
    Processes,
    Memory,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Grant,
    /// Busy agents hold every slot.
    Wait(Pressure),
    Refuse(Urgency),
    Evict(Pressure),
}

#[derive(Debug)]
struct Holder {
    doing: Use,
    memory_bytes: u64,
    /// The session at the top of its tree. Absent for a summary, which is no part of the tree's work.
    root: Option<String>,
    may_lend: bool,
}

impl Holder {
    fn lends(&self) -> bool {
        self.may_lend && self.doing == Use::Busy && self.root.is_some()
    }
}

/// The roots that keep a slot for their own waiters, because all their holders lend.
fn keeping<'h>(holders: impl Iterator<Item = &'h Holder> + Clone) -> HashSet<&'h str> {
    let mut roots: HashSet<_> = holders.clone().filter(|it| it.lends()).filter_map(|it| it.root.as_deref()).collect();
    if !roots.is_empty() {
        holders.filter(|it| !it.lends()).filter_map(|it| it.root.as_deref()).for_each(|root| _ = roots.remove(root));
    }
    roots
}

fn slots_of<'h>(holders: impl Iterator<Item = &'h Holder> + Clone) -> usize {
    holders.clone().filter(|holder| !holder.lends()).count() + keeping(holders).len()
}

#[derive(Debug)]
pub struct Admission<K> {
    pub limits: Limits,
    /// Least recently used first.
    holders: IndexMap<K, Holder>,
    urgent: VecDeque<K>,
    /// Per root session, served in rotation.
    queues: IndexMap<String, VecDeque<K>>,
    waiting: usize,
}

impl<K: Clone + Eq + Hash> Admission<K> {
    pub fn new(limits: Limits) -> Self {
        Self { limits, holders: IndexMap::new(), urgent: VecDeque::new(), queues: IndexMap::new(), waiting: 0 }
    }

    pub fn want(&mut self, key: &K, root: &str, urgency: Urgency) -> Vec<(K, Decision)> {
        let has_room = || self.coming_free() > 0 || self.holders.values().any(|holder| holder.doing == Use::Warm);
        let is_contended = self.waiting > 0 || !has_room() || self.is_over_memory(self.holders.values());
        match urgency {
            Urgency::Spare if is_contended => return vec![(key.clone(), Decision::Refuse(urgency))],
            Urgency::Turn if self.waiting >= MAX_WAITING => return vec![(key.clone(), Decision::Refuse(urgency))],
            Urgency::Now => self.urgent.push_back(key.clone()),
            Urgency::Spare | Urgency::Turn => self.queues.entry(root.to_owned()).or_default().push_back(key.clone()),
        }
        self.waiting += 1;
        let mut decisions = self.decide();
        if self.needing_slots() > self.coming_free() && !decisions.iter().any(|(decided, _)| decided == key) {
            decisions.push((key.clone(), Decision::Wait(self.pressure().unwrap_or(Pressure::Processes))));
        }
        decisions
    }

    pub fn withdraw(&mut self, key: &K) {
        for queue in self.queues.values_mut().chain([&mut self.urgent]) {
            if let Some(place) = queue.iter().position(|waiter| waiter == key) {
                queue.remove(place);
                self.waiting -= 1;
            }
        }
        self.queues.retain(|_, queue| !queue.is_empty());
    }

    pub fn uses(&mut self, key: &K, doing: Use) {
        if let Some((key, holder)) = self.holders.shift_remove_entry(key) {
            self.holders.insert(key, Holder { doing, ..holder });
        }
    }

    pub fn set_lenders(&mut self, may_lend: impl Fn(&K) -> bool) {
        self.holders.iter_mut().for_each(|(key, holder)| holder.may_lend = may_lend(key));
    }

    pub fn measured(&mut self, key: &K, memory_bytes: u64) {
        if let Some(holder) = self.holders.get_mut(key) {
            holder.memory_bytes = memory_bytes;
        }
    }

    /// The slot's whole tree is gone.
    pub fn release(&mut self, key: &K) {
        self.holders.shift_remove(key);
    }

    pub fn holders(&self) -> impl Iterator<Item = (&K, Use)> {
        self.holders.iter().map(|(key, holder)| (key, holder.doing))
    }

    pub fn waiters(&self) -> impl Iterator<Item = &K> {
        self.queues.values().flatten()
    }

    /// Puts those of `root`'s waiters first that rank highest. Equals keep their order.
    pub fn rank(&mut self, root: &str, rank: impl Fn(&K) -> usize) {
        if let Some(queue) = self.queues.get_mut(root) {
            queue.make_contiguous().sort_by_cached_key(|key| Reverse(rank(key)));
        }
    }

    /// What follows from the changes since the last call.
    pub fn decide(&mut self) -> Vec<(K, Decision)> {
        let mut decisions = Vec::new();
        while let Some((key, root)) = self.next_waiter() {
            self.holders.insert(key.clone(), Holder { doing: Use::Busy, memory_bytes: 0, root, may_lend: false });
            decisions.push((key, Decision::Grant));
        }
        while let Some(pressure) = self.lasting_pressure()
            && let Some((key, holder)) = self.next_victim()
        {
            holder.doing = Use::Leaving;
            decisions.push((key.clone(), Decision::Evict(pressure)));
        }
        while self.urgent.len() > self.coming_free()
            && let Some(key) = self.urgent.pop_back()
        {
            self.waiting -= 1;
            decisions.push((key, Decision::Refuse(Urgency::Now)));
        }
        decisions
    }

    /// What keeps one more process from starting now.
    fn pressure(&self) -> Option<Pressure> {
        if slots_of(self.holders.values()) >= self.limits.max_processes {
            return Some(Pressure::Processes);
        }
        self.is_over_memory(self.holders.values()).then_some(Pressure::Memory)
    }

    /// What will still be short once those who are leaving have gone.
    fn lasting_pressure(&self) -> Option<Pressure> {
        if slots_of(self.staying()) + self.needing_slots() > self.limits.max_processes {
            return Some(Pressure::Processes);
        }
        self.is_over_memory(self.staying()).then_some(Pressure::Memory)
    }

    /// The waiters for which no slot is being kept.
    fn needing_slots(&self) -> usize {
        self.waiting - keeping(self.staying()).into_iter().filter(|root| self.queues.contains_key(*root)).count()
    }

    fn coming_free(&self) -> usize {
        let free = self.limits.max_processes.saturating_sub(slots_of(self.staying()));
        if self.is_over_memory(self.staying()) { 0 } else { free }
    }

    fn staying(&self) -> impl Iterator<Item = &Holder> + Clone {
        self.holders.values().filter(|holder| holder.doing != Use::Leaving)
    }

    fn is_over_memory<'h>(&self, holders: impl Iterator<Item = &'h Holder>) -> bool {
        holders.map(|holder| holder.memory_bytes).sum::<u64>() > self.limits.max_memory_bytes
    }

    /// Ending a dev server is the last resort, so it waits while another slot is about to come free.
    fn next_victim(&mut self) -> Option<(&K, &mut Holder)> {
        let bound = if self.coming_free() > 0 { Use::Spared } else { Use::Busy };
        self.holders.iter_mut().filter(|(_, holder)| holder.doing < bound).min_by_key(|(_, holder)| holder.doing)
    }

    /// The next waiter that can start now, with its root.
    fn next_waiter(&mut self) -> Option<(K, Option<String>)> {
        if self.waiting == 0 {
            return None;
        }
        let (has_room, keeping) = (self.pressure().is_none(), keeping(self.holders.values()));
        // An agent that replaces one that failed waits until the old tree is gone.
        let is_free = |key: &K| !self.holders.contains_key(key);
        let next = self.urgent.pop_front_if(|key| has_room && is_free(key)).map(|key| (key, None)).or_else(|| {
            let may_start = |(root, queue): (&String, &VecDeque<K>)| {
                (has_room || keeping.contains(root.as_str())) && queue.front().is_some_and(is_free)
            };
            let turn = self.queues.iter().position(may_start)?;
            let (root, mut queue) = self.queues.shift_remove_index(turn)?;
            let key = queue.pop_front()?;
            if !queue.is_empty() {
                self.queues.insert(root.clone(), queue);
            }
            Some((key, Some(root)))
        })?;
        self.waiting -= 1;
        Some(next)
    }
}

#[cfg(test)]
mod tests;
