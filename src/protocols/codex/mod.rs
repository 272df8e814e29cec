use super::{Protocol, Resume, Setup, Tuning};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// Overrides of Codex's own configuration for this thread.
    pub config: serde_json::Map<String, serde_json::Value>,
}

pub fn protocol(_setup: &Setup, _options: &Options, _resume: Option<Resume>, _tuning: &Tuning) -> Box<dyn Protocol> {
    todo!()
}
