//! How soon a crashed agent or a failing route is started again.

use std::time::Duration;

use tokio::time::Instant;

use crate::common::failure::{Cause, Failure, Stage};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
const FAILED_STARTS_TO_PAUSE: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

fn doubled(first: Duration, times: u32, longest: Duration) -> Duration {
    first.saturating_mul(2u32.saturating_pow(times)).min(longest)
}

/// One conversation's crashes since its last good turn. The first costs no wait.
#[derive(Debug, Default)]
pub struct Backoff {
    crashes: u32,
    until: Option<Instant>,
}

impl Backoff {
    pub fn crashed(&mut self, now: Instant) {
        self.until = self.crashes.checked_sub(1).map(|times| now + doubled(FIRST_BACKOFF, times, LONGEST_BACKOFF));
        self.crashes = self.crashes.saturating_add(1);
    }

    pub fn until(&self, now: Instant) -> Option<Instant> {
        self.until.filter(|until| *until > now)
    }
}

/// One route's failed starts since its last good one.
#[derive(Debug, Default)]
pub struct Breaker {
    failures: u32,
    pause: Option<(Instant, Failure)>,
}

impl Breaker {
    pub fn failed(&mut self, failure: &Failure, now: Instant) {
        // A bad folder or an oversized prompt says nothing about the route, and a new login must work at once.
        let about_route = !matches!(failure.cause, Cause::Invalid | Cause::Limit | Cause::Auth);
        // Starts that were under way when the pause began do not lengthen it.
        if !about_route || self.refusal(now).is_some() {
            return;
        }
        self.failures = self.failures.saturating_add(1);
        if let Some(times) = self.failures.checked_sub(FAILED_STARTS_TO_PAUSE) {
            self.pause = Some((now + doubled(FIRST_PAUSE, times, LONGEST_PAUSE), failure.clone()));
        }
    }

    pub fn refusal(&self, now: Instant) -> Option<Failure> {
        let (until, last) = self.pause.as_ref().filter(|(until, _)| *until > now)?;
        let seconds = (*until - now).as_millis().div_ceil(1000);
        let message = format!(
            "it is paused after {} failed starts in a row and can be tried again in {seconds} s. The last one: {last}",
            self.failures
        );
        Some(Failure {
            stage: Stage::Spawn,
            cause: Cause::Paused,
            reason: None,
            message: message.into(),
            ..last.clone()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_starts_at_the_second_crash_and_is_capped() {
        let (mut backoff, now) = (Backoff::default(), Instant::now());
        let waits = [(); 9].map(|()| {
            backoff.crashed(now);
            backoff.until(now).map_or(0, |until| (until - now).as_millis())
        });
        assert_eq!(waits, [0, 250, 500, 1000, 2000, 4000, 8000, 8000, 8000]);
    }

    #[test]
    fn a_route_pauses_with_its_cause_and_recovers() {
        let (mut breaker, now) = (Breaker::default(), Instant::now());
        (0..5).for_each(|_| breaker.failed(&Failure::new(Stage::Spawn, Cause::Invalid, "no such folder"), now));
        assert_eq!(breaker.refusal(now), None);
        let missing = Failure::new(Stage::Spawn, Cause::Missing, "kimi was not found");
        (0..16).for_each(|_| breaker.failed(&missing, now));
        let refusal = breaker.refusal(now).unwrap();
        assert!(refusal.message.en.ends_with("in 5 s. The last one: kimi was not found"), "{refusal}");
        assert_eq!(breaker.refusal(now + FIRST_PAUSE), None);
        breaker.failed(&missing, now + FIRST_PAUSE);
        assert!(breaker.refusal(now + FIRST_PAUSE).unwrap().message.en.contains("in 10 s"));
    }
}
