use super::*;
use crate::failure::Cause;

#[test]
fn only_an_unavailable_agent_that_has_done_nothing_is_replaced() {
    let reason = |cause, code: &str, had_effects| {
        RequestFailure { cause, code: code.into(), message: None, had_effects }.reason_to_hand_over()
    };
    for cause in [Cause::Missing, Cause::Auth, Cause::RateLimit, Cause::Unavailable, Cause::Paused] {
        assert!(reason(Some(cause), "", false).is_some() && reason(Some(cause), "", true).is_none());
    }
    assert_eq!(reason(None, "RATE_LIMIT", false), Some("is rate-limited"));
    assert_eq!(reason(None, "SERVER", false), Some("is unavailable"));
    assert_eq!(reason(None, "INVALID_REQUEST", false), None);
    let broke = RequestFailure {
        cause: None,
        code: "HTTP_402".into(),
        message: Some("Insufficient Balance".into()),
        had_effects: false,
    };
    assert!(broke.reason_to_hand_over().is_some());
    assert_eq!(reason(Some(Cause::Crashed), "AUTH", false), None);
}
