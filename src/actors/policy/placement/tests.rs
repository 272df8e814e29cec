use std::collections::BTreeMap;

use proptest::prelude::*;

use super::Decision::{Blocked, Go, Write};
use super::*;

/// A subagent is named by its place in the tree: `a1` is a child of the root `a`, and `a12` a child of `a1`.
fn request(subagent: &str, wish: Wish) -> Request {
    let ancestors = (1..subagent.len()).rev().map(|end| subagent[..end].to_owned()).collect();
    Request { wish, subagent: subagent.into(), ancestors }
}

#[test]
fn siblings_share_a_start_and_merge_before_the_writer_in_place_reports() {
    let mut placement = Placement::default();
    assert_eq!(placement.take(1, request("a1", Wish::WriteOrCopy)), [(1, Write)]);
    assert_eq!(placement.take(2, request("a2", Wish::WriteOrCopy)), [(2, Decision::Copy { beside: Some(1) })]);
    assert_eq!(placement.take(3, request("b1", Wish::WriteOrCopy)), [(3, Decision::Copy { beside: None })]);
    assert_eq!([placement.give_back(2), placement.give_back(3)].concat(), []);
    assert_eq!(placement.take(4, request("a2", Wish::Merge)), [(4, Blocked)]);
    assert_eq!(placement.take(5, request("b1", Wish::Merge)), [(5, Blocked)]);
    assert_eq!(placement.give_back(1), [(4, Go)]);
    assert_eq!(placement.take(6, request("a1", Wish::Read)), []);
    assert_eq!(placement.give_back(4), [(5, Go)]);
    assert_eq!(placement.give_back(5), [(6, Go)]);
}

#[test]
fn a_lead_in_place_is_no_rival_of_its_own_subagents() {
    let mut placement = Placement::default();
    placement.take(1, request("a1", Wish::Turn));
    assert_eq!(placement.take(2, request("a2", Wish::Turn)), [(2, Blocked)]);
    assert_eq!(placement.take(3, request("a11", Wish::Merge)), [(3, Go)]);
    assert_eq!(placement.take(4, request("a12", Wish::Turn)), []);
    assert_eq!(placement.give_back(3), [(4, Write)]);
    assert_eq!(placement.give_back(4), []);
    assert_eq!(placement.give_back(1), [(2, Write)]);
}

#[derive(Debug, Clone)]
enum Step {
    Take(&'static str, Wish),
    /// The nth ticket, granted or not.
    GiveBack(usize),
}

fn step() -> impl Strategy<Value = Step> {
    let subagent = proptest::sample::select(&["a1", "a2", "a3", "a11", "a12", "a21", "a111", "b1", "b11"][..]);
    let wishes = [Wish::WriteOrCopy, Wish::Copy, Wish::Write, Wish::Turn, Wish::Turn, Wish::Read, Wish::Merge];
    let wish = prop_oneof![9 => proptest::sample::select(wishes.to_vec()), 1 => Just(Wish::Quiet)];
    prop_oneof![3 => (subagent, wish).prop_map(|(subagent, wish)| Step::Take(subagent, wish)), 1 => (0..9_usize).prop_map(Step::GiveBack)]
}

/// Keeps its own account of the tickets, and checks each decision against it.
#[derive(Default)]
struct Model {
    placement: Placement,
    held: BTreeMap<u32, (&'static str, Wish, Option<Decision>)>,
}

impl Model {
    fn hear(&mut self, decisions: Vec<(u32, Decision)>) {
        for (id, decision) in decisions {
            let (subagent, wish, earlier) = self.held[&id];
            assert!(earlier.is_none() || (earlier == Some(Blocked) && decision != Blocked));
            let others = || self.held.values();
            let rivals = || others().filter(|(other, _, it)| *it == Some(Write) && !subagent.starts_with(other));
            let is_merging = others().any(|(_, wish, it)| (*wish, *it) == (Wish::Merge, Some(Go)));
            assert!(decision == Blocked || !is_merging, "something began during a merge");
            match (wish, decision) {
                (Wish::Merge, Go) => {
                    assert!(!others().any(|(.., it)| matches!(it, Some(Decision::Copy { .. } | Go))));
                    assert_eq!(rivals().count(), 0);
                }
                (Wish::WriteOrCopy, Write) => assert_eq!(rivals().count(), 0),
                (Wish::Turn, Write) => assert!(rivals().all(|(rival, ..)| self.is_held_up(rival))),
                (Wish::Quiet, Go) => assert!(others().all(|(.., it)| *it != Some(Write))),
                (Wish::WriteOrCopy, _) | (_, Blocked) => assert_ne!(rivals().count(), 0),
                _ => {}
            }
            self.held.insert(id, (subagent, wish, Some(decision)));
        }
    }

    /// Whether a subagent beneath `lead` has a task, or waits for its turn to begin one.
    fn is_held_up(&self, lead: &str) -> bool {
        let mut beneath = self.held.values().filter(|(other, ..)| *other != lead && other.starts_with(lead));
        beneath.any(|(_, wish, decision)| *wish == Wish::Turn || *decision == Some(Write))
    }

    fn give_back(&mut self, id: u32) {
        self.held.remove(&id);
        let decisions = self.placement.give_back(id);
        self.hear(decisions);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: proptest::test_runner::RngSeed::Fixed(14), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn no_merge_meets_a_rival_and_every_ticket_is_served(steps in proptest::collection::vec(step(), 1..40)) {
        let mut model = Model::default();
        for (id, step) in (0..).zip(steps) {
            match step {
                Step::Take(subagent, wish) if model.held.values().all(|(other, ..)| *other != subagent) => {
                    model.held.insert(id, (subagent, wish, None));
                    let decisions = model.placement.take(id, request(subagent, wish));
                    model.hear(decisions);
                }
                Step::Take(..) => {}
                Step::GiveBack(nth) => model.held.keys().nth(nth).copied().into_iter().for_each(|id| model.give_back(id)),
            }
        }
        // A lead ends only after its subagents have.
        while !model.held.is_empty() {
            let can_end = |(subagent, _, decision): &(&str, Wish, Option<Decision>)| match decision {
                None | Some(Blocked) => false,
                Some(Write) => !model.is_held_up(subagent),
                Some(_) => true,
            };
            let next = model.held.iter().find(|(_, held)| can_end(held)).map(|(id, _)| *id);
            prop_assert!(next.is_some(), "all wait for each other: {:?}", model.held);
            model.give_back(next.unwrap());
        }
        prop_assert!(model.placement.is_empty());
    }
}
