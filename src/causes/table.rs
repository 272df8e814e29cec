//! What the vendors' APIs, the agent CLIs, dsh and the system say when they fail, and what each saying means.

use crate::common::reason::Reason;

/// An error belongs to a pattern if it has any one of its marks.
pub struct Pattern {
    pub reason: Reason,
    /// HTTP statuses.
    pub statuses: &'static [i64],
    /// Whole error codes: Claude Code's in snake case, Codex's in camel case, dsh's in capitals.
    pub codes: &'static [&'static str],
    /// Parts of a message from the start of a word, in lower case.
    pub wordings: &'static [&'static str],
}

const fn worded(reason: Reason, wordings: &'static [&'static str]) -> Pattern {
    Pattern { reason, statuses: &[], codes: &[], wordings }
}

/// The first pattern that matches wins, so a narrow meaning stands above the broad one that shares its status or its words.
pub const TABLE: &[Pattern] = &[
    worded(
        Reason::Resources,
        &[
            "no space left on device",
            "not enough space on the disk",
            "disk quota exceeded",
            "read-only file system",
            "too many open files",
            "cannot allocate memory",
            "heap out of memory",
            "memory allocation of",
            "resource temporarily unavailable",
            "uv_thread_create",
            "the temporary folder",
        ],
    ),
    // opencode and Codex keep their state in SQLite.
    worded(Reason::Contention, &["create table", "database is locked", "sqlite_busy", "failed query:"]),
    worded(Reason::Outdated, &["unknown option", "unknown argument", "unexpected argument", "unrecognized subcommand"]),
    Pattern {
        reason: Reason::TooLong,
        statuses: &[413],
        codes: &["contextWindowExceeded", "CONTEXT_WINDOW_EXCEEDED"],
        wordings: &[
            // Anthropic
            "prompt is too long",
            "request too large",
            "request_too_large",
            "request exceeds the maximum",
            "input is too long",
            // OpenAI, and the APIs that copy it
            "context_length_exceeded",
            "maximum context length",
            "exceeds the context window",
            "ran out of room in the model's context window",
            "input exceeds the maximum length",
            "string_above_max_length",
            // Copilot CLI
            "exceeds the model's prompt budget",
            // Google
            "exceeds the maximum number of tokens",
            "payload size exceeds the limit",
            // Alibaba
            "range of input length should be",
            // opencode, Qwen Code, proxies
            "too large to compact",
            "context is too large",
            "entity too large",
            "payload too large",
        ],
    },
    Pattern {
        reason: Reason::Content,
        statuses: &[],
        codes: &["cyberPolicy"],
        wordings: &[
            "could not process image",
            "image exceeds",
            "image does not match the provided media type",
            "does not represent a valid image",
            "provided image is not valid",
            "unable to process input image",
            "violate our usage policy",
            "violating our usage policy",
            "content management policy",
            "content exists risk",
            "inappropriate content",
        ],
    },
    worded(
        Reason::Session,
        &[
            "ids were found without `tool_result`",
            "tool use concurrency issues",
            "blocks in the latest assistant message cannot be modified",
            "invalid `signature` in `thinking` block",
            "invalid_encrypted_content",
            "no tool output found for function call",
            "must be followed by tool messages",
            "number of function response parts",
        ],
    ),
    // These errors quote a tool's schema, which may hold any word, so they must match before the patterns below.
    worded(Reason::Rejected, &["invalid schema for function", "input_schema", "function_declarations"]),
    worded(Reason::Region, &["territory not supported", "user location is not supported"]),
    worded(Reason::Quota, &["perday", "per day", "per-day", "daily quota", "free allocated quota"]),
    // Google and Alibaba call a limit per minute a quota, in the words that OpenAI uses for an empty account.
    worded(
        Reason::RateLimit,
        &[
            "per minute",
            "perminute",
            "please retry in",
            "gemini-api/docs/rate-limits",
            "allocated quota",
            "#token-limit",
            "not your usage limit",
        ],
    ),
    Pattern {
        reason: Reason::Quota,
        statuses: &[402],
        codes: &["billing_error", "account_on_hold", "usageLimitExceeded", "QUOTA", "ACCOUNT_QUOTA"],
        wordings: &[
            "usage limit",
            "usage_limit",
            "you've hit your",
            "limit · resets",
            "insufficient balance",
            "insufficient credits",
            "insufficient_quota",
            "credit balance is too low",
            "out of credits",
            "out of extra usage",
            "out of usage credits",
            "credits are depleted",
            "spend cap",
            "spending cap",
            "spend limit",
            "plan and billing details",
            "quota exhausted",
            "exhausted your capacity",
            "account is on hold",
            "account is in good standing",
            "free tier has been discontinued",
            "余额不足",
        ],
    },
    Pattern {
        reason: Reason::Unavailable,
        statuses: &[529],
        codes: &["overloaded", "serverOverloaded"],
        wordings: &["overloaded", "at capacity", "no capacity available", "high demand"],
    },
    Pattern {
        reason: Reason::RateLimit,
        statuses: &[429],
        codes: &["rate_limit", "rateLimitExceeded", "RATE_LIMIT"],
        wordings: &[
            "rate limit",
            "rate-limit",
            "rate_limit",
            "too many requests",
            "quota",
            "resource_exhausted",
            "resource exhausted",
        ],
    },
    Pattern {
        reason: Reason::NoModel,
        statuses: &[],
        codes: &["model_not_found", "UNKNOWN_MODEL", "NO_ADAPTER"],
        wordings: &[
            "model_not_found",
            "model not found",
            "model not exist",
            "does not exist or you do not have access",
            "issue with the selected model",
            "is not found for api version",
            "requested entity was not found",
            "model is not supported when using codex",
        ],
    },
    Pattern {
        reason: Reason::Login,
        statuses: &[401, 403],
        codes: &[
            "authentication_failed",
            "oauth_org_not_allowed",
            "cloud_credential_error",
            "unauthorized",
            "AUTH",
            "MISSING_CREDENTIAL",
            "INVALID_CREDENTIAL",
            "ACCOUNT_SIGN_IN_REQUIRED",
            "ACCOUNT_TOKEN_INVALID",
        ],
        wordings: &[
            "unauthorized",
            "unauthenticated",
            "authentication",
            "api key",
            "api_key",
            "api-key",
            "no auth credentials",
            "not logged in",
            "sign in again",
            "could not be refreshed",
            "token refresh failed",
            "token has expired",
            "token expired",
            "invalid access token",
            "invalid bearer token",
            "invalid_grant",
            "organization has been disabled",
            "missing environment variable",
            "authorize the application",
            "set an auth method",
        ],
    },
    Pattern {
        reason: Reason::Connection,
        statuses: &[],
        codes: &["httpConnectionFailed", "TRANSPORT", "TIMEOUT", "STREAM_CLOSED"],
        wordings: &[
            "econnrefused",
            "econnreset",
            "enotfound",
            "etimedout",
            "eai_again",
            "fetch failed",
            "unable to connect",
            "cannot connect to api",
            "connection error",
            "connection failed",
            "connection refused",
            "connection reset",
            "connection closed",
            "connection was closed",
            "socket hang up",
            "other side closed",
            "stream disconnected",
            "request timed out",
        ],
    },
    Pattern {
        reason: Reason::Unavailable,
        statuses: &[408, 500, 502, 503, 504, 520, 521, 522, 523, 524],
        codes: &["server_error", "internalServerError", "SERVER"],
        wordings: &[
            "internal server error",
            "service unavailable",
            "bad gateway",
            "gateway timeout",
            "server had an error",
            "server is busy",
        ],
    },
    Pattern { reason: Reason::NoModel, statuses: &[404], codes: &[], wordings: &[] },
    Pattern { reason: Reason::Rejected, statuses: &[400, 422], codes: &[], wordings: &["invalid_request_error"] },
];

/// What a CLI prints as it waits for a person to log in. Gemini CLI does, with its Google login gone.
pub const LOGIN_PROMPTS: &[&str] = &["visit the following URL to authorize", "Enter the authorization code"];
