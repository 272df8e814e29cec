//! How much of its allowance an account has used, and whether it has run out. Times are in seconds since 1970.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::common::reason::Reason;
use crate::common::words::{Words, words};

/// How long an account is left alone after a rate limit, and after a spent allowance, if it names no reset.
const RATE_LIMIT_SECONDS: i64 = 2 * 60;
const SPENT_SECONDS: i64 = 15 * 60;

/// One of an account's usage limits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "status.ts")]
pub struct UsageLimit {
    /// How long it takes to renew.
    pub minutes: Option<u64>,
    /// What it counts, such as one model, unless that is all use.
    pub scope: Option<String>,
    pub used_percent: Option<f64>,
    /// In seconds since 1970.
    pub resets_at: Option<i64>,
}

/// What is known of the account behind a route.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, export_to = "status.ts")]
pub struct Quota {
    pub route: String,
    /// As its CLI last reported them.
    pub limits: Vec<UsageLimit>,
    /// Its last turn was refused over a limit, and it is taken to be limited until then. In seconds since 1970.
    pub limited_until: Option<i64>,
    /// `limitedUntil` is the vendor's time of the reset, and not just when to try again.
    pub knows_reset: bool,
}

impl UsageLimit {
    /// Such as "5-hour usage limit". The Chinese starts with a space where it starts with a digit.
    pub fn name(&self) -> Words {
        let name = match self.minutes.map(|minutes| minutes.div_ceil(60)) {
            Some(hours @ ..48) => words!("{hours}-hour usage limit", " {hours} 小时用量上限"),
            Some(hours) => {
                let days = hours / 24;
                words!("{days}-day usage limit", " {days} 天用量上限")
            }
            None => words!("usage limit", "用量上限"),
        };
        match &self.scope {
            Some(scope) => words!("{name} for {scope}", "{name}（{scope}）", name),
            None => name,
        }
    }

    fn describe(&self) -> Words {
        let left = self.used_percent.map(|used| (100.0 - used).clamp(0.0, 100.0));
        let parts = [
            left.map(|left| words!("{left:.0}% left", "剩余 {left:.0}%")),
            self.resets_at.and_then(utc).map(|time| words!("resets at {time}", "{time} 重置")),
        ];
        let (name, state) = (self.name(), Words::join(parts.into_iter().flatten(), ", ", "，"));
        words!("{name}: {state}", "{name}：{state}", name, state).map(|text| text.trim_start().to_owned())
    }
}

impl Quota {
    /// A report may hold only some of the limits. The others stay as they were.
    pub fn report(&mut self, limits: Vec<UsageLimit>) {
        for limit in limits {
            self.limits.retain(|known| (known.minutes, &known.scope) != (limit.minutes, &limit.scope));
            self.limits.push(limit);
        }
        self.limits.sort_by(|a, b| (&a.scope, a.minutes).cmp(&(&b.scope, b.minutes)));
    }

    /// A turn was refused over a limit. The account works again when the last of its spent limits has been reset.
    pub fn refused(&mut self, reason: Option<Reason>, now: i64) {
        let spent = self.limits.iter().filter(|limit| limit.used_percent.is_some_and(|used| used >= 100.0));
        let reset = spent.filter_map(|limit| limit.resets_at).filter(|time| *time > now).max();
        let pause = if reason == Some(Reason::Quota) { SPENT_SECONDS } else { RATE_LIMIT_SECONDS };
        (self.limited_until, self.knows_reset) = (Some(reset.unwrap_or(now + pause)), reset.is_some());
    }

    /// A turn was answered, so the account is not limited, whatever was expected.
    pub fn answered(&mut self) {
        (self.limited_until, self.knows_reset) = (None, false);
    }

    /// Without what a reset has made untrue by `now`.
    #[must_use]
    pub fn at(mut self, now: i64) -> Self {
        self.limits.retain(|limit| limit.resets_at.is_none_or(|time| time > now));
        if self.limited_until.is_some_and(|time| time <= now) {
            self.answered();
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.limits.is_empty() && self.limited_until.is_none()
    }

    /// Until when it is limited, in words that follow the route's name.
    pub fn limitation(&self) -> Option<Words> {
        let time = self.limited_until.and_then(utc)?;
        Some(if self.knows_reset {
            words!("is limited until {time}", "已达到用量上限，{time} 重置")
        } else {
            words!("is limited and named no reset time", "已达到用量上限，且未给出重置时间")
        })
    }

    /// One line, without the route's name.
    pub fn describe(&self) -> Words {
        Words::join(self.limitation().into_iter().chain(self.limits.iter().map(UsageLimit::describe)), " · ", " · ")
    }
}

pub fn utc(second: i64) -> Option<String> {
    Some(Timestamp::from_second(second).ok()?.strftime("%F %R UTC").to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(hours: u64, used: f64, resets_at: i64) -> UsageLimit {
        UsageLimit { minutes: Some(hours * 60), scope: None, used_percent: Some(used), resets_at: Some(resets_at) }
    }

    #[test]
    fn an_account_is_limited_until_its_last_spent_limit_is_reset() {
        let mut quota = Quota::default();
        quota.report(vec![limit(168, 40.0, 90_000), limit(5, 100.0, 7200)]);
        quota.refused(Some(Reason::Quota), 0);
        assert_eq!(
            quota.describe().en,
            "is limited until 1970-01-01 02:00 UTC · 5-hour usage limit: 0% left, resets at 1970-01-01 02:00 UTC · \
             7-day usage limit: 60% left, resets at 1970-01-02 01:00 UTC"
        );
        let later = quota.clone().at(7200);
        assert_eq!((later.limited_until, later.limits), (None, vec![limit(168, 40.0, 90_000)]));

        quota.report(vec![limit(168, 100.0, 90_000)]);
        quota.refused(Some(Reason::Quota), 0);
        assert_eq!((quota.limited_until, quota.limits.len()), (Some(90_000), 2));
    }

    #[test]
    fn without_a_reset_time_it_is_tried_again_after_a_pause() {
        let mut quota = Quota { limits: vec![limit(5, 100.0, 50)], ..Quota::default() };
        for (reason, until) in [(Reason::Quota, 1000), (Reason::RateLimit, 220)] {
            quota.refused(Some(reason), 100);
            assert_eq!((quota.limited_until, quota.knows_reset), (Some(until), false));
            assert!(!quota.clone().at(until - 1).is_empty() && quota.clone().at(until).is_empty());
        }
    }
}
