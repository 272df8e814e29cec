//! Spreads calls to the file system over the processors.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

const MAX_THREADS: usize = 8;
/// Fewer items than this take less time than starting a thread.
const ITEMS_PER_THREAD: usize = 16;

/// The outcomes come in no particular order. A thread that the system refuses is done without.
pub fn map<'a, T: Sync, U: Send>(items: &'a [T], work: impl Fn(&'a T) -> U + Sync) -> Vec<U> {
    if items.len() <= ITEMS_PER_THREAD {
        return items.iter().map(work).collect();
    }
    let processors = thread::available_parallelism().map_or(1, usize::from);
    let threads = items.len().div_ceil(ITEMS_PER_THREAD).min(processors).min(MAX_THREADS);
    // Neighbours tend to share a folder, whose lock two threads would wait for.
    let batches: Vec<_> = items.chunks(items.len().div_ceil(threads * 32)).collect();
    let next = AtomicUsize::new(0);
    let run = || -> Vec<U> {
        std::iter::from_fn(|| batches.get(next.fetch_add(1, Ordering::Relaxed)).copied()).flatten().map(&work).collect()
    };
    thread::scope(|scope| {
        let others: Vec<_> =
            (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, run).ok()).collect();
        let mut outcomes = run();
        outcomes.extend(others.into_iter().flat_map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic))));
        outcomes
    })
}
