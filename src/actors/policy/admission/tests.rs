use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Decision::*;
use super::*;

fn full(uses: &[(&'static str, Use)]) -> Admission<&'static str> {
    let mut admission =
        Admission::new(Limits { max_processes: uses.len(), max_memory_bytes: 100, ..Limits::default() });
    for (key, doing) in uses {
        assert_eq!(admission.want(key, "root", Urgency::Turn), [(*key, Grant)]);
        admission.uses(key, *doing);
    }
    admission
}

#[test]
fn warm_goes_first_then_the_least_recently_used_and_a_dev_server_last() {
    let mut admission = full(&[("server", Use::Spared), ("old", Use::Idle), ("new", Use::Idle), ("warm", Use::Warm)]);
    for (waiter, victim) in [("a", "warm"), ("b", "old"), ("c", "new"), ("d", "server")] {
        assert_eq!(admission.want(&waiter, "root", Urgency::Turn), [(victim, Evict(Pressure::Processes))]);
        admission.release(&victim);
        assert_eq!(admission.decide(), [(waiter, Grant)]);
    }
    assert_eq!(admission.want(&"e", "root", Urgency::Turn), [("e", Wait(Pressure::Processes))]);
}

#[test]
fn root_sessions_take_turns() {
    let mut admission = full(&[("busy", Use::Busy)]);
    for key in ["a1", "a2", "a3", "b1", "b2", "c1"] {
        admission.want(&key, &key[..1], Urgency::Turn);
    }
    admission.withdraw(&"b2");
    let mut holder = "busy";
    let order = [(); 5].map(|()| {
        admission.release(&holder);
        holder = admission.decide()[0].0;
        holder
    });
    assert_eq!(order, ["a1", "b1", "c1", "a2", "a3"]);
}

#[test]
fn memory_parks_the_idle_holds_back_the_new_and_spares_the_busy() {
    let mut admission = full(&[("busy", Use::Busy), ("idle", Use::Idle)]);
    admission.measured(&"busy", 150);
    assert_eq!(admission.decide(), [("idle", Evict(Pressure::Memory))]);
    admission.release(&"idle");
    assert_eq!(admission.want(&"new", "root", Urgency::Turn), [("new", Wait(Pressure::Memory))]);
    admission.measured(&"busy", 50);
    assert_eq!(admission.decide(), [("new", Grant)]);
}

#[test]
fn a_lent_slot_goes_only_to_the_lenders_own_tree_even_over_the_memory_limit() {
    let mut admission = full(&[("lead", Use::Busy)]);
    admission.measured(&"lead", 150);
    admission.set_lenders(|_| true);
    assert_eq!(admission.want(&"stranger", "other", Urgency::Turn), [("stranger", Wait(Pressure::Processes))]);
    assert_eq!(admission.want(&"first", "root", Urgency::Turn), [("first", Grant)]);
    assert_eq!(admission.want(&"second", "root", Urgency::Turn), [("second", Wait(Pressure::Processes))]);
    admission.uses(&"first", Use::Idle);
    assert_eq!(admission.decide(), [("first", Evict(Pressure::Processes))]);
    admission.release(&"first");
    assert_eq!(admission.decide(), [("second", Grant)]);
}

#[test]
fn summaries_and_warm_starts_never_wait_and_the_queue_has_a_limit() {
    let mut admission = full(&[("busy", Use::Busy)]);
    assert_eq!(admission.want(&"summary", "root", Urgency::Now), [("summary", Refuse(Urgency::Now))]);
    assert_eq!(admission.want(&"warm", "root", Urgency::Spare), [("warm", Refuse(Urgency::Spare))]);
    (0..MAX_WAITING).for_each(|_| drop(admission.want(&"waiter", "root", Urgency::Turn)));
    assert_eq!(admission.want(&"late", "root", Urgency::Turn), [("late", Refuse(Urgency::Turn))]);
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Task {
    NotAsked,
    Queued,
    Working,
    Done,
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each task starts its children at random moments, and ends only after them.
    #[test]
    fn no_shape_of_tree_deadlocks(
        picks in prop::collection::vec(any::<prop::sample::Index>(), 1..24),
        moves in prop::collection::vec(any::<prop::sample::Index>(), 128),
        max_processes in 1..4usize,
        bytes in 0..80u64,
    ) {
        let parents: Vec<_> = picks.iter().enumerate().map(|(at, pick)| Some(pick.index(at + 1)).filter(|it| *it < at)).collect();
        let root_of = |task| std::iter::successors(Some(task), |task: &usize| parents[*task]).last().unwrap().to_string();
        let children_of = |task| (0..parents.len()).filter(|child| parents[*child] == Some(task)).collect::<Vec<_>>();
        let mut admission = Admission::new(Limits { max_processes, max_memory_bytes: 100, ..Limits::default() });
        let (mut tasks, mut leaving) = (vec![Task::NotAsked; parents.len()], Vec::new());
        for choice in moves {
            let can_move = |task: &usize| match tasks[*task] {
                Task::NotAsked => parents[*task].is_none_or(|parent| tasks[parent] == Task::Working),
                Task::Queued => false,
                Task::Working => children_of(*task).iter().all(|child| tasks[*child] == Task::Done),
                Task::Done => leaving.contains(task),
            };
            let movable: Vec<_> = (0..tasks.len()).filter(can_move).collect();
            if movable.is_empty() {
                break;
            }
            let (task, mut decisions) = (*choice.get(&movable), Vec::new());
            match tasks[task] {
                Task::NotAsked => tasks[task] = Task::Queued,
                Task::Working => {
                    tasks[task] = Task::Done;
                    admission.uses(&task, Use::Idle);
                }
                _ => {
                    leaving.retain(|other| *other != task);
                    admission.release(&task);
                }
            }
            let is_unsettled = |child: &usize| matches!(tasks[*child], Task::Queued | Task::Working);
            admission.set_lenders(|task| children_of(*task).iter().any(is_unsettled));
            if tasks[task] == Task::Queued {
                decisions = admission.want(&task, &root_of(task), Urgency::Turn);
            }
            for (task, decision) in decisions.into_iter().chain(admission.decide()) {
                match decision {
                    Grant => {
                        tasks[task] = Task::Working;
                        admission.measured(&task, bytes);
                    }
                    Evict(_) => leaving.push(task),
                    Wait(_) | Refuse(_) => {}
                }
            }
            let working = (0..tasks.len()).filter(|task| tasks[*task] == Task::Working);
            prop_assert!(working.map(root_of).collect::<HashSet<_>>().len() <= max_processes);
        }
        prop_assert!(tasks.iter().all(|task| *task == Task::Done), "{tasks:?}");
    }
}
