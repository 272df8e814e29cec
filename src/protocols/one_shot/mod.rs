use super::{Protocol, Resume, Setup, Tuning};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Options {
    pub input: Input,
    pub output: Format,
    pub prompt_via: PromptVia,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Input {
    /// The whole conversation as text, every turn.
    Transcript,
    /// Claude's stream-json messages, with `--resume`.
    StreamJson,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Format {
    Text,
    StreamJson,
    CodexJsonl,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum PromptVia {
    Argv,
    Stdin,
    StdinDash,
}

pub fn protocol(_setup: &Setup, _options: &Options, _resume: Option<Resume>, _tuning: &Tuning) -> Box<dyn Protocol> {
    todo!()
}
