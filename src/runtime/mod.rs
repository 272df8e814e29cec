//! Timers and threads that hold up when the host is paused or short of threads.

pub mod log;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};

/// A pause shows only in a timer that was due during it, so a long wait is made of short ones.
const STEP: Duration = Duration::from_millis(250);
/// A timer that is this late was not merely waiting for its turn on the thread.
const PAUSE: Duration = Duration::from_millis(100);

/// Waits until `deadline`, or until the host turns out to have been paused: by SIGSTOP, a debugger or swapping. Gives
/// the time that may have been lost then. No agent was heard or answered in it, so it counts towards no limit.
pub async fn sleep_or_pause(deadline: Instant) -> Option<Duration> {
    loop {
        let began = Instant::now();
        let due = deadline.clamp(began, began + STEP);
        sleep_until(due).await;
        if due.elapsed() > PAUSE {
            return Some(began.elapsed());
        } else if due >= deadline {
            return None;
        }
    }
}

/// Waits for `time` of the host's running time, counted from this call.
pub fn sleep_unpaused(time: Duration) -> impl Future<Output = ()> {
    let mut deadline = Instant::now().checked_add(time);
    async move {
        while let Some(at) = deadline {
            let Some(lost) = sleep_or_pause(at).await else { return };
            deadline = at.checked_add(lost);
        }
        std::future::pending().await
    }
}

/// Starts blocking work on another thread. Where the system refuses a thread, tokio panics, and the work is done on this
/// one instead: a short stall costs less than a record that is never written or a process that is never reaped.
/// The outcome is `None` if the work panicked.
pub fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> impl Future<Output = Option<T>> {
    let (done, outcome) = oneshot::channel();
    // tokio keeps a task that it found no thread for, so whoever comes first takes the work.
    let work = Arc::new(Mutex::new(Some(move || drop(done.send(work())))));
    let run = move || {
        let work = work.lock().take();
        work.into_iter().for_each(|work| work());
    };
    #[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
    if catch_unwind(AssertUnwindSafe(|| tokio::task::spawn_blocking(run.clone()))).is_err() {
        run();
    }
    async { outcome.await.ok() }
}

/// As [`unblock`], but gives up after `limit`: a disk can hang for good.
pub async fn unblock_within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    within(limit, unblock(work)).await?
}

/// Gives up on `work` after `limit` of the host's running time.
pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        outcome = work => Some(outcome),
        () = sleep_unpaused(limit) => None,
    }
}

/// Does slow work here, while another thread takes over every other task. All conversations share the runtime's one.
pub fn aside<T>(work: impl FnOnce() -> T) -> T {
    if !Handle::try_current().is_ok_and(|runtime| runtime.runtime_flavor() == RuntimeFlavor::MultiThread) {
        return work();
    }
    let mut work = Some(work);
    let mut run = || work.take().map(|work| work());
    match catch_unwind(AssertUnwindSafe(|| tokio::task::block_in_place(&mut run))) {
        Ok(outcome) => outcome.expect("the work is taken once"),
        // If the work has not run, the panic was tokio's, over a thread that the system refused, and the work is done
        // here.
        Err(panic) => run().unwrap_or_else(|| resume_unwind(panic)),
    }
}

/// As [`aside`], for work whose time grows with a number of bytes.
pub fn aside_if_large<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    /// Below this, handing the thread over costs more than the work.
    const LARGE: usize = 64 << 10;
    if bytes < LARGE { work() } else { aside(work) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_pause_does_not_count_towards_a_wait() {
        let began = Instant::now();
        let wait = tokio::spawn(sleep_unpaused(Duration::from_secs(4)));
        tokio::time::sleep(Duration::from_millis(1100)).await;
        tokio::time::advance(Duration::from_secs(5)).await;
        wait.await.unwrap();
        assert_eq!(began.elapsed().as_secs(), 9);
    }

    #[test]
    fn work_is_done_once_when_no_thread_can_be_started() {
        // No system grants a stack of this size.
        let runtime = tokio::runtime::Builder::new_current_thread().thread_stack_size(usize::MAX / 4).build().unwrap();
        assert_eq!(runtime.block_on(async { unblock(|| 7).await }), Some(7));
    }
}
