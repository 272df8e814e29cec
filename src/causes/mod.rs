//! The one classifier of errors, whichever CLI or model they come from. `table.rs` holds what it knows.

mod table;
#[cfg(test)]
mod tests;

use serde_json::Value;

use self::table::{LOGIN_PROMPTS, Pattern, TABLE};
use crate::common::failure::{Cause, Exit, Failure, Stage};
use crate::common::reason::Reason;
use crate::common::words::{Words, words};

/// How much of stderr may tell why a process ended. What lies above it is progress, and may quote anything.
const LAST_LINES: usize = 8;

/// An error as it was reported. Whatever is not known stays empty.
#[derive(Debug, Clone, Copy, Default)]
pub struct ReportedError<'a> {
    /// The model API's HTTP status.
    pub status: Option<i64>,
    pub code: &'a str,
    pub text: &'a str,
}

impl<'a> ReportedError<'a> {
    pub fn worded(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn reason(&self) -> Option<Reason> {
        let spelt = self.text.replace('’', "'");
        let text = spelt.to_ascii_lowercase();
        let status = self.status.filter(is_http_error).or_else(|| quoted_status(&text));
        // A wording must begin a word. `PerDay` begins one within `RequestsPerDay`, but `ModuleNotFoundError` does not
        // say `ENOTFOUND`.
        let begins_word = |at: usize| {
            !text[..at].ends_with(|letter: char| letter.is_ascii_alphabetic())
                || !spelt.as_bytes()[at].is_ascii_lowercase()
        };
        // What a model API says of its own disk or database is not about this machine.
        let is_from_api =
            |line: &str| self.status.is_some_and(|it| is_http_error(&it)) || quoted_status(line).is_some();
        let says = |wording: &str, reason: Reason| {
            text.match_indices(wording).any(|(at, _)| begins_word(at))
                && (!reason.is_local() || text.lines().any(|line| line.contains(wording) && !is_from_api(line)))
        };
        let matches = |pattern: &&Pattern| {
            status.is_some_and(|status| pattern.statuses.contains(&status))
                || pattern.codes.contains(&self.code)
                || pattern.wordings.iter().any(|wording| says(wording, pattern.reason))
        };
        // Node's fetch reports a cut stream as just `terminated`. The word counts only on its own, since within a
        // sentence it means other things.
        let is_cut = text.rsplit(": ").next().is_some_and(|last| last.trim_end_matches([']', '.']) == "terminated");
        if is_cut { Some(Reason::Connection) } else { TABLE.iter().find(matches).map(|pattern| pattern.reason) }
    }

    /// The reason in a sentence, then the reporter's own words, which name the reset time if it gave one.
    pub fn failure(&self, stage: Stage) -> Failure {
        let failure = Failure::new(stage, Cause::Agent, readable(self.text));
        self.reason().into_iter().fold(failure, explained)
    }
}

/// `failure` with the reason's sentence ahead of its message, and with the reason's cause and advice.
pub fn explained(failure: Failure, reason: Reason) -> Failure {
    let parts = [reason.sentence(), failure.message].into_iter().filter(|part| !part.en.is_empty());
    Failure::new(failure.stage, reason.cause(), Words::join(parts, ": ", "：")).because(reason)
}

/// The end of a process that had not finished its work. `stage` tells whether it had been given a prompt.
pub fn crash(stage: Stage, exit: Exit, stderr: &str) -> Failure {
    const SIGKILL: i32 = 9;
    // Within a turn, stderr also tells of errors that the CLI got over.
    let reason = reason_in_stderr(stderr).filter(|reason| stage != Stage::Turn || *reason == Reason::Resources);
    // A CLI prints a failed SQL statement whole, so the words that show a collision lie far from the end of stderr.
    let has_collided = stage != Stage::Turn && ReportedError::worded(stderr).reason() == Some(Reason::Contention);
    let reason = if has_collided { Some(Reason::Contention) } else { reason };
    let ended = words!("its process ended", "其进程已结束");
    let failure = match reason.map(|reason| (reason, reason.sentence())) {
        Some((reason, why)) => {
            Failure::new(stage, reason.cause(), words!("{ended}: {why}", "{ended}：{why}", ended, why)).because(reason)
        }
        None if exit == Exit::Signal(SIGKILL) => {
            Failure::new(stage, Cause::Crashed, words!("its process was killed", "其进程被终止")).hint(words!(
                "Unless somebody killed it, the system ran out of memory: lower maxProcesses or maxMemoryMb. \
                 Then try again.",
                "如果不是有人终止了它，那就是系统内存不足：请调低 maxProcesses 或 maxMemoryMb，然后重试。"
            ))
        }
        None => Failure::new(stage, Cause::Crashed, ended),
    };
    Failure { exit: Some(exit), ..failure }
}

/// Whether a stray line shows that the CLI waits for a person to log in.
pub fn asks_to_log_in(line: &str) -> bool {
    LOGIN_PROMPTS.iter().any(|prompt| line.contains(prompt))
}

/// Why a process ended, by the last lines of its stderr that are not part of a stack trace.
pub fn reason_in_stderr(stderr: &str) -> Option<Reason> {
    let lines = stderr.lines().map(str::trim).filter(|line| line.len() > 2 && !line.starts_with("at "));
    let last: Vec<&str> = lines.rev().take(LAST_LINES).collect();
    ReportedError::worded(&last.join("\n")).reason()
}

fn is_http_error(status: &i64) -> bool {
    (400..600).contains(status)
}

/// As in `429 Slow down`, `unexpected status 401` or `"code":400`. Any other number is not taken for a status.
fn quoted_status(text: &str) -> Option<i64> {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut pairs = ["status"].into_iter().chain(words.clone()).zip(words);
    pairs.find_map(|(before, word)| {
        let is_announced = matches!(before, "status" | "code" | "error" | "http" | "rejected");
        word.parse().ok().filter(|status| is_announced && is_http_error(status))
    })
}

/// `text`, with a response body in it replaced by that body's message.
pub fn readable(text: &str) -> String {
    let unwrapped = text.find('{').and_then(|start| {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        let body = values.next()?.ok()?;
        let places = ["/error/message", "/message", "/detail", "/error"];
        let message = places.into_iter().find_map(|place| body.pointer(place)?.as_str())?;
        // Google's client wraps one body in the message of another.
        Some([&text[..start], &readable(message), &text[start + values.byte_offset()..]].concat())
    });
    unwrapped.as_deref().unwrap_or(text).trim().to_owned()
}
