use super::{Protocol, Resume, Setup, Tuning};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// The agent drops a failed or cancelled prompt from its history.
    pub forgets_unfinished: bool,
    /// The prompt that makes the agent compact its session.
    pub compact_command: Option<String>,
}

pub fn protocol(_setup: &Setup, _options: &Options, _resume: Option<Resume>, _tuning: &Tuning) -> Box<dyn Protocol> {
    todo!()
}
