//! Why a call of a delegation tool does nothing. Each text is for the calling model, and says what would work.

use crate::common::schema::BadSchema;
use crate::common::words::{Words, listed};
use crate::roles::listing::Verdict;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("There is no tool \"{name}\". The tools are: {}.", listed(valid))]
    UnknownTool { name: String, valid: Vec<&'static str> },
    #[error("Your tool filter does not allow {0}.")]
    Filtered(&'static str),
    #[error("The arguments must be a JSON object. This tool takes {}.", names(.0))]
    NoObject(Vec<String>),
    #[error("There is no argument {}. This tool takes {}.", unknown.join(" or "), names(valid))]
    UnknownArguments { unknown: Vec<String>, valid: Vec<String> },
    #[error("{name} must be {expected}.")]
    BadArgument { name: String, expected: String },
    #[error("Nothing was started, because {0}.")]
    BadSchema(#[from] BadSchema),
    #[error("The row's enableRunInBackground is false. Call again without run_in_background.")]
    NoBackground,
    /// The role, the provider, the model or the effort does not exist.
    #[error("{}", .0.en)]
    Unresolved(Words),
    /// The transport or each of the routes is unable to run the role.
    #[error("{}", .0.en)]
    CannotRun(Words),
    #[error("A subagent at depth {depth} exceeds maxDepth {max_depth}. Do this task yourself.")]
    TooDeep { depth: u64, max_depth: u64 },
    #[error("{0} subagents are at work in this tree, which is its limit. Wait for one, or do this task yourself.")]
    TreeFull(usize),
    #[error("{0} messages are waiting for that subagent, which is its limit. Wait for its answers first.")]
    QueueFull(usize),
    #[error("There is no subagent with the id \"{id}\".{}", yours(valid))]
    UnknownSubagent { id: String, valid: Vec<String> },
    #[error("Subagent {0} belongs to another parent; only the agent that started it can reach it.")]
    NotYours(String),
    #[error("Subagent {id} was started in {folder}, and can be continued only from there.")]
    OtherFolder { id: String, folder: String },
    #[error(
        "Subagent {0} is in use by another dsh-supervisor, such as that of another window. It is free once it has been \
         closed there, or that one has ended."
    )]
    InOtherHost(String),
    #[error("It could not have a worktree, so nothing was run: {0}.")]
    NoWorktree(String),
    #[error(
        "You work in a worktree, and dsh cannot run one of its own models there, so nothing was run. Hand the task to an \
         agent CLI or to a read-only role, or do it yourself."
    )]
    CannotFollow,
    #[error("It could have no worktree, and waited {0} minutes in vain for its turn to write in your folder.")]
    NoTurn(u64),
    #[error("You are read-only, so you cannot merge. The user can, with `dsh-supervisor work take`.")]
    ReadOnlyMerge,
    #[error("Subagent {0} is at work. Wait for its result first.")]
    AtWork(String),
    #[error("Subagent {0} has no unmerged work in this repository.")]
    NothingToMerge(String),
    #[error("The merge has not ended yet. Call wait_subagents for its outcome.")]
    MergeGoesOn,
    #[error("That subagent is being closed. Send the message again to resume it.")]
    Closing,
    #[error("You are being closed, so you can give no more work to subagents.")]
    CallerClosing,
    #[error("The call was cancelled.")]
    Cancelled,
    #[error("{0} did not answer in time. Try again.")]
    NoAnswer(&'static str),
    #[error(
        "This subagent cannot be continued, because the record of its role, tool filter and budget is missing from \
         supervisor/facts in dsh's home folder. Start a new subagent for the task."
    )]
    TermsLost,
    #[error("The supervisor is shutting down, or it met a fault of its own.")]
    Stopped,
}

/// A role that cannot run, for a person.
impl From<Refusal> for Verdict {
    fn from(refusal: Refusal) -> Self {
        let why = match refusal {
            Refusal::Unresolved(why) | Refusal::CannotRun(why) => why,
            other => other.to_string().into(),
        };
        Self { choices: Vec::new(), notices: vec![why] }
    }
}

fn names(valid: &[String]) -> String {
    match valid {
        [] => "no arguments".into(),
        [only] => only.clone(),
        [first @ .., last] => format!("{} and {last}", listed(first)),
    }
}

fn yours(ids: &[String]) -> String {
    if ids.is_empty() { String::new() } else { format!(" Yours are: {}.", listed(ids)) }
}
