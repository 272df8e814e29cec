//! The time and the tokens that the work on one message may take.

use std::time::Duration;

use dsh_supervisor::actors::subagent::Subagents;
use dsh_supervisor::common::failure::{Cause, Failure, Stage};
use dsh_supervisor::delegation::Budget;
use tokio::time::Instant;

pub struct Limits {
    /// With what to say when it has passed.
    time: Option<(Duration, String)>,
    budget: Budget,
    began: Instant,
    pub passed: Option<Failure>,
}

impl Limits {
    /// The shorter of `timeout` and the role's counts.
    pub fn new(timeout: Option<Duration>, budget: Budget) -> Self {
        let of_option = timeout.map(|time| (time, format!("The --timeout of {time:?} has passed.")));
        let of_role = budget.timeout_ms.map(|ms| (Duration::from_millis(ms), Budget::overdue(ms)));
        Self { time: of_option.into_iter().chain(of_role).min(), budget, began: Instant::now(), passed: None }
    }

    pub fn restart(&mut self) {
        (self.began, self.passed) = (Instant::now(), None);
    }

    /// Ready once, when a limit is passed. The session's subagents add to its own `tokens`. Safe to cancel.
    pub async fn pass(&mut self, subagents: &Subagents, session: &str, tokens: u64) {
        let overdue = async {
            let (time, why) = self.time.as_ref()?;
            tokio::time::sleep_until(self.began.checked_add(*time)?).await;
            Some(Failure::new(Stage::Turn, Cause::Timeout, why.as_str()))
        };
        let overspent = async {
            self.budget.max_tokens?;
            let why = subagents.until_spent(session, |more| self.budget.overspent(tokens.saturating_add(more))).await?;
            Some(Failure::new(Stage::Turn, Cause::Limit, why))
        };
        let failure = tokio::select! {
            Some(failure) = overdue, if self.passed.is_none() => failure,
            Some(failure) = overspent, if self.passed.is_none() => failure,
            else => std::future::pending().await,
        };
        self.passed = Some(failure);
    }
}
