use super::Reason::*;
use super::*;

#[test]
fn the_vendors_wordings_have_their_reasons_with_no_status_to_go_by() {
    let wordings: &[(Reason, &[&str])] = &[
        (
            Quota,
            &[
                "Insufficient Balance",
                "You've hit your 5-hour limit · resets 2:06pm (UTC)",
                "The usage limit has been reached",
                "Quota exceeded. Check your plan and billing details.",
                "You’ve hit your usage limit. Try again at 3:05 PM.",
                "Your workspace is out of credits. Add credits to continue.",
                "You hit your spend cap set by the owner of your workspace.",
                "Your credit balance is too low to access the Anthropic API.",
                "Quota exceeded for metric: GenerateRequestsPerDayPerProjectPerModel. Please retry in 20s.",
                "429 Free allocated quota exceeded.",
            ],
        ),
        (
            RateLimit,
            &[
                "Rate limit reached for this API key",
                "You exceeded your current quota, please check your plan and billing details. Please retry in 23.4s.",
                "Allocated quota exceeded, please increase your quota limit.",
                "API Error: Request rejected (429)",
                "API Error: Server is temporarily limiting requests (not your usage limit)",
            ],
        ),
        (Unavailable, &["Selected model is at capacity. Please try a different model.", "Overloaded", "503 try later"]),
        (
            Login,
            &[
                "Your access token could not be refreshed because your refresh token was revoked.",
                "Missing environment variable: `MY_GATEWAY_KEY`.",
                "Incorrect API key provided: sk-a***b",
                "invalid x-api-key",
                "Not logged in · Please run /login",
                "unexpected status 403",
            ],
        ),
        (Connection, &["terminated", "Internal error: terminated", "stream disconnected before completion"]),
        (
            TooLong,
            &[
                "400 prompt is too long: 217000 tokens > 200000 maximum",
                "This model's maximum context length is 131072 tokens.",
                "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
                "Request too large for gpt-5 on tokens per min (TPM): Limit 30000, Requested 50000.",
            ],
        ),
        (
            Region,
            &["403 Country, region, or territory not supported", "User location is not supported for the API use."],
        ),
        (Connection, &["getaddrinfo ENOTFOUND api.example"]),
        (Rejected, &["Invalid schema for function 'log_in': 'api_key' is not of type 'object'."]),
        (Content, &["400 Could not process image", "Input data may contain inappropriate content."]),
        (NoModel, &["404 The model `gpt-9` does not exist or you do not have access to it."]),
        (Rejected, &["API Error: 400 Bad thing", r#"{"error":{"code":400,"message":"no"}}"#]),
        (Resources, &["Disk quota exceeded (os error 122)", "ENOSPC: no space left on device, write"]),
        (Outdated, &["error: unknown option '--system-prompt-snapshot=off'"]),
    ];
    for (reason, texts) in wordings {
        for text in *texts {
            assert_eq!(ReportedError::worded(text).reason(), Some(*reason), "{text}");
        }
    }
    for text in ["", "it read 429 files", "src/main.rs:401:7", "the tool was terminated by a hook", "error 4290"] {
        assert_eq!(ReportedError::worded(text).reason(), None, "{text}");
    }
}

#[test]
fn a_wording_does_not_begin_inside_a_word() {
    for text in ["ModuleNotFoundError: No module named 'click'", "FileNotFoundError: a.txt", "not in that capacity"] {
        assert_eq!(ReportedError::worded(text).reason(), None, "{text}");
    }
}

#[test]
fn a_servers_own_trouble_is_not_this_machines() {
    for text in ["500 database is locked", "unexpected status 503: Resource temporarily unavailable"] {
        assert_eq!(ReportedError::worded(text).reason(), Some(Unavailable), "{text}");
    }
    assert_eq!(
        ReportedError { status: Some(400), ..ReportedError::worded("unknown argument: top_k") }.reason(),
        Some(Rejected)
    );
    assert_eq!(ReportedError::worded("CUDA error: out of memory").reason(), None);
    assert_eq!(reason_in_stderr("Attempt 1 failed with status 503\nno space left on device"), Some(Resources));
}

#[test]
fn a_status_or_a_code_decides_where_the_words_say_nothing() {
    let reason = |status, code| ReportedError { status, code, text: "no" }.reason();
    for (status, wanted) in [(401, Login), (402, Quota), (413, TooLong), (429, RateLimit), (529, Unavailable)] {
        assert_eq!(reason(Some(status), ""), Some(wanted));
    }
    assert_eq!(reason(Some(403), "account_on_hold"), Some(Quota));
    assert_eq!(reason(None, "contextWindowExceeded"), Some(TooLong));
    assert_eq!(reason(Some(-32603), "other"), None);
    // Gemini CLI gives 500 for whatever has no status.
    assert_eq!(ReportedError { status: Some(500), ..ReportedError::worded("terminated") }.reason(), Some(Connection));
}

#[test]
fn no_mark_in_the_table_is_hidden_by_a_row_above_it() {
    for pattern in TABLE {
        let statuses =
            pattern.statuses.iter().map(|status| ReportedError { status: Some(*status), ..ReportedError::default() });
        let codes = pattern.codes.iter().map(|code| ReportedError { code, ..ReportedError::default() });
        for report in statuses.chain(codes).chain(pattern.wordings.iter().map(|text| ReportedError::worded(text))) {
            assert_eq!(report.reason(), Some(pattern.reason), "{report:?}");
        }
    }
}

#[test]
fn a_response_body_becomes_a_sentence_with_advice() {
    let inner = r#"{"error":{"code":400,"message":"Unknown name \"x\".","status":"INVALID_ARGUMENT"}}"#;
    let outer = serde_json::json!({ "error": { "message": inner } }).to_string();
    for text in [inner, &outer] {
        let failure = ReportedError::worded(text).failure(Stage::Turn);
        assert_eq!(failure.message.en, "the model API rejected the request: Unknown name \"x\".");
        assert!(failure.hint.is_some());
    }
    assert_eq!(readable(r#"[Retry 1/9] {"message":"Busy"}. Retrying"#), "[Retry 1/9] Busy. Retrying");
    assert_eq!(readable("expected { or ["), "expected { or [");
}

#[test]
fn only_the_end_of_stderr_tells_why_a_process_ended() {
    let trace = "    at run (main.js:1:1)\n".repeat(20);
    assert_eq!(reason_in_stderr(&format!("Error: 401 no\n{trace}")), Some(Login));
    assert_eq!(reason_in_stderr(&format!("adding a rate limit\n{}", "compiling\n".repeat(20))), None);
}

#[test]
fn a_process_that_ends_is_explained_by_its_signal_or_its_stderr() {
    let killed = crash(Stage::Turn, Exit::Signal(9), "Attempt 1 failed with status 429");
    assert_eq!((killed.cause, killed.message.en.as_str()), (Cause::Crashed, "its process was killed"));
    assert!(killed.hint.unwrap().en.contains("out of memory"));
    let statement = format!("Failed query: \nCREATE TABLE `workspace` (\n{});\nparams:", "`id` text,\n".repeat(10));
    assert_eq!(crash(Stage::Handshake, Exit::Code(1), &statement).reason, Some(Contention));
    assert_eq!(crash(Stage::Turn, Exit::Code(1), &statement).reason, None);
}
