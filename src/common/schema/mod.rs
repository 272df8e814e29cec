//! Structured results: a caller's JSON Schema, how a model is asked for an answer that fits it, and the check of that
//! answer. `docs/structured-results.md` describes it. Nothing here does I/O.

mod cost;
mod extract;
mod portable;
#[cfg(test)]
mod tests;

pub use portable::Portable;

use std::sync::Arc;

use jsonschema::{ValidationError, Validator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::extract::Candidate;
use super::words::{Words, words};

/// The schema is part of every prompt.
pub const MAX_SCHEMA_BYTES: usize = 64 << 10;
pub const MAX_ANSWER_BYTES: usize = 1 << 20;
/// The validator recurses once for each level of the schema and for each reference in a chain.
const MAX_DEPTH: usize = 64;
const MAX_REFERENCES: usize = 200;
const MAX_CHAIN: usize = 20;
const MAX_PROBLEMS: usize = 10;
const MAX_PROBLEM_CHARACTERS: usize = 300;

/// A schema that has none of these at its top would take any answer. It is most likely an example of one.
const LEADING_KEYWORDS: &[&str] =
    &["type", "properties", "required", "items", "enum", "const", "anyOf", "oneOf", "allOf", "not", "if", "$ref"];

/// A JSON Schema as the caller gave it. It is compiled when it is used, so a stored one can always be loaded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Schema(Arc<Value>);

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum BadSchema {
    #[error("the schema is not JSON: {0}")]
    NotJson(String),
    #[error("the schema must be a JSON object, such as {{\"type\": \"array\"}}")]
    NoObject,
    #[error("the schema has {} KiB, and the limit is {} KiB", .0.div_ceil(1 << 10), MAX_SCHEMA_BYTES >> 10)]
    TooLarge(usize),
    #[error("the schema is nested more than {MAX_DEPTH} levels deep, which is the limit")]
    TooDeep,
    #[error("the schema has more than {MAX_REFERENCES} references, which is the limit")]
    TooManyReferences,
    #[error(
        "the schema's references and combinations form a circle, or a chain of more than {MAX_CHAIN}, for one value"
    )]
    LongChain,
    #[error("the schema has no keyword such as \"type\" or \"properties\", so it describes nothing")]
    NoKeyword,
    #[error("the schema refers to {0}, and nothing outside a schema is fetched; put that part under \"$defs\"")]
    External(String),
    #[error("the schema is not a valid JSON Schema: {0}")]
    Invalid(String),
}

/// What is wrong with an answer.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Mismatch {
    #[error("the answer holds no JSON")]
    NoJson,
    #[error("the answer's JSON is malformed: {0}")]
    Malformed(String),
    #[error("the answer holds several JSON values, and only one is wanted")]
    Several,
    #[error("the answer is longer than {} MiB, which is the limit", MAX_ANSWER_BYTES >> 20)]
    TooLong,
    #[error("the answer does not fit the schema: {}", .0.join("; "))]
    Invalid(Vec<String>),
    #[error(transparent)]
    Schema(#[from] BadSchema),
}

impl Schema {
    /// Takes the schema itself, or its text, which is how some models write an argument of free form.
    pub fn parse(given: Value) -> Result<Self, BadSchema> {
        let schema = Self(Arc::new(match given {
            Value::String(text) => serde_json::from_str(text.trim_start_matches('\u{feff}'))
                .map_err(|error| BadSchema::NotJson(error.to_string()))?,
            schema => schema,
        }));
        schema.check().map(|()| schema)
    }

    pub fn check(&self) -> Result<(), BadSchema> {
        self.compile().map(drop)
    }

    fn compile(&self) -> Result<Validator, BadSchema> {
        let keywords = self.0.as_object().ok_or(BadSchema::NoObject)?;
        cost::check_size(&self.0)?;
        if !keywords.is_empty() && !LEADING_KEYWORDS.iter().any(|keyword| keywords.contains_key(*keyword)) {
            return Err(BadSchema::NoKeyword);
        }
        jsonschema::options().offline().should_validate_formats(true).build(&self.0).map_err(|error| {
            use jsonschema::ReferencingError::Unretrievable;
            match error.kind() {
                jsonschema::error::ValidationErrorKind::Referencing(Unretrievable { uri, .. }) => {
                    BadSchema::External(uri.clone())
                }
                _ => BadSchema::Invalid(describe(&error)),
            }
        })
    }

    /// What to add to a prompt. It holds whether or not the CLI has been given the schema too.
    pub fn instruction(&self) -> String {
        format!(
            "A program reads your final answer to the current message, so it must be one JSON value that fits this \
             JSON Schema:\n{}\nIf you have a tool for structured output, hand the value to that tool. Otherwise end with a \
             reply that is the JSON alone.",
            self.0
        )
    }

    /// The value in a model's answer. It is never a guess: an answer that leaves a doubt about it is a mismatch.
    pub fn read(&self, answer: &str) -> Result<Value, Mismatch> {
        if answer.len() > MAX_ANSWER_BYTES {
            return Err(Mismatch::TooLong);
        }
        let validator = self.compile()?;
        let mut fitting: Option<Candidate> = None;
        let mut unfit: Option<Candidate> = None;
        for candidate in extract::candidates(answer) {
            if candidate.value.as_ref().is_ok_and(|value| validator.is_valid(value)) {
                if fitting.as_ref().is_some_and(|earlier| earlier.value != candidate.value) {
                    return Err(Mismatch::Several);
                }
                (fitting, unfit) = (Some(candidate), None);
            } else if let Some(earlier) = &fitting {
                // A later value of the same kind may be a correction, which makes the earlier one a draft.
                unfit = Some(candidate).filter(|later| later.has_brackets_of(earlier)).or(unfit);
            } else if unfit.as_ref().is_none_or(|longest| longest.text.len() <= candidate.text.len()) {
                unfit = Some(candidate);
            }
        }
        let is_fit = unfit.is_none();
        match unfit.or(fitting).ok_or(Mismatch::NoJson)?.value.map_err(Mismatch::Malformed)? {
            value if is_fit => Ok(value),
            value if !cost::can_list_problems(&self.0, &value) => {
                Err(Mismatch::Invalid(vec!["there are too many places to look for the problem".into()]))
            }
            value => {
                let problems = validator.iter_errors(&value).take(MAX_PROBLEMS);
                Err(Mismatch::Invalid(problems.map(|error| describe(&error)).collect()))
            }
        }
    }
}

impl Mismatch {
    /// The prompt of the repair turn.
    pub fn repair(&self) -> Words {
        words!(
            "Your answer cannot be used, because {self}. Do not repeat the work. Give the corrected answer now.",
            "你的回答无法使用（{self}）。请不要重做任务，现在给出更正后的回答。"
        )
    }

    /// Tells the caller of the repair turn.
    pub fn notice(&self) -> Words {
        words!("It was asked once more, because {self}.", "回答不符合 schema（{self}），已要求它再答一次。")
    }

    /// Why the task has failed, if this is what is wrong after the repair turn.
    pub fn verdict(&self) -> String {
        format!("after a turn to repair it, {self}")
    }
}

fn describe(error: &ValidationError) -> String {
    // The value is quoted ahead of what is wrong with it, so a long one is left out.
    let is_short = error.instance().to_string().len() <= MAX_PROBLEM_CHARACTERS / 3;
    let problem = if is_short { error.to_string() } else { error.masked_with("the value").to_string() };
    let placed = match error.instance_path().as_str() {
        "" => problem,
        path => format!("at {path}, {problem}"),
    };
    placed.chars().take(MAX_PROBLEM_CHARACTERS).collect()
}
