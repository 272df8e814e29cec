//! The tools and their arguments. Each is defined once, and gives both its schema and its parser.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::IntoEnumIterator;

use super::{Closed, Listing, Refusal, Report, Reports, SubagentChanges, Tool};
use crate::common::isolation::Isolation;
use crate::common::words::listed;
use crate::roles;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolSpec {
    pub name: String,
    pub description: &'static str,
    pub input_schema: Map<String, Value>,
    /// The schema of a result's `structured`. A refused call has none.
    pub output_schema: Map<String, Value>,
}

#[derive(Debug, Clone)]
pub enum ToolCall {
    Start(StartArguments),
    Message(MessageArguments),
    Wait(WaitArguments),
    List,
    Merge(SubagentArguments),
    Close(SubagentArguments),
}

// The doc comments of the arguments are what the model reads.

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct StartArguments {
    /// The task, with everything that the subagent needs to know.
    pub prompt: String,
    /// A role's id. It sets the subagent's instructions, tools and model.
    pub role: Option<String>,
    /// A model provider or agent CLI, in place of the role's.
    pub provider: Option<String>,
    /// A model id, in place of the role's.
    pub model: Option<String>,
    /// A reasoning effort that the model has, such as low or high.
    #[serde(rename = "reasoningEffort")]
    pub reasoning_effort: Option<String>,
    /// A few words that name the task in lists.
    pub description: Option<String>,
    /// Default: the role's, or auto, which gives it a git worktree if others may be writing and merges its work when it is done. worktree: its work waits for merge_subagent. none: it works in your folder.
    pub isolation: Option<Isolation>,
    /// A JSON Schema. Each answer of the subagent is then JSON that has been checked against it.
    #[schemars(with = "Option<Map<String, Value>>")]
    pub schema: Option<Value>,
    /// Default false: the call waits for the answer. True returns the subagent's id at once, for wait_subagents.
    pub run_in_background: Option<bool>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct MessageArguments {
    /// The id that you got when you started it.
    pub subagent_id: String,
    /// What it is to do next. It remembers its conversation.
    pub message: String,
    /// Default false: the call waits for the answer. True returns at once, for wait_subagents.
    pub run_in_background: Option<bool>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct WaitArguments {
    /// The subagents to wait for. Default: all of yours that are at work or have a new result.
    pub subagent_ids: Option<Vec<String>>,
    /// The longest wait, in milliseconds. 0 only looks. Default: 600000.
    pub timeout_ms: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
struct NoArguments {}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SubagentArguments {
    /// The id that you got when you started it.
    pub subagent_id: String,
}

impl StartArguments {
    pub fn label(&self) -> String {
        let given = self.description.as_deref().map(str::trim).filter(|text| !text.is_empty());
        given.map_or_else(|| crate::history::title(&self.prompt), str::to_owned)
    }

    pub(super) fn routing(&self) -> roles::Call {
        roles::Call {
            role: self.role.clone(),
            provider: self.provider.clone(),
            model: self.model.clone(),
            reasoning_effort: self.reasoning_effort.clone(),
        }
    }
}

impl Tool {
    pub fn named(name: &str) -> Result<Self, Refusal> {
        let valid = || Self::iter().map(Self::name).collect();
        name.parse().map_err(|_| Refusal::UnknownTool { name: name.into(), valid: valid() })
    }

    pub fn spec(self) -> &'static ToolSpec {
        static SPECS: LazyLock<Vec<ToolSpec>> = LazyLock::new(|| Tool::iter().map(Tool::define).collect());
        &SPECS[self as usize]
    }

    fn define(self) -> ToolSpec {
        match self {
            Self::SubagentRole => self.described::<StartArguments, Report>(
                "Hand a task to a subagent with a role, or on a model or agent CLI of your choice. What you leave out \
                 comes from the role, then from the user's default, then from your own model. To run several at \
                 once, set run_in_background.",
            ),
            Self::SendMessage => self.described::<MessageArguments, Report>(
                "Continue a subagent that you started, also one that was closed. If it is at work, the message waits \
                 for its turn.",
            ),
            Self::WaitSubagents => self.described::<WaitArguments, Reports>(
                "Wait until one of your subagents has a new result or none is at work, and get the state of each.",
            ),
            Self::ListSubagents => self.described::<NoArguments, Listing>(
                "List your subagents, and the roles and agents that you can hand a task to.",
            ),
            Self::MergeSubagent => self.described::<SubagentArguments, SubagentChanges>(
                "Merge a subagent's changes into your folder, when its result says that they are kept. Nothing is \
                 committed, and on a conflict nothing is written.",
            ),
            Self::CloseSubagent => self.described::<SubagentArguments, Closed>(
                "Release a subagent that you started and no longer need: its running turn is cancelled, its queued \
                 messages are dropped, and its own subagents and processes are stopped. A later send_message resumes \
                 its conversation, and unmerged work stays on its branch.",
            ),
        }
    }

    fn described<Input: JsonSchema, Output: JsonSchema>(self, description: &'static str) -> ToolSpec {
        let mut input_schema = schema_of::<Input>();
        input_schema.entry("properties").or_insert_with(|| Map::new().into());
        ToolSpec { name: self.name().into(), description, input_schema, output_schema: schema_of::<Output>() }
    }

    pub fn parse(self, arguments: Value) -> Result<ToolCall, Refusal> {
        Ok(match self {
            Self::SubagentRole => ToolCall::Start(self.read(arguments)?),
            Self::SendMessage => ToolCall::Message(self.read(arguments)?),
            Self::WaitSubagents => ToolCall::Wait(self.read(arguments)?),
            Self::ListSubagents => self.read(arguments).map(|NoArguments {}| ToolCall::List)?,
            Self::MergeSubagent => ToolCall::Merge(self.read(arguments)?),
            Self::CloseSubagent => ToolCall::Close(self.read(arguments)?),
        })
    }

    /// An argument that was passed over, such as a folder to work in, would leave the caller believing that it applied.
    pub(super) fn read<T: DeserializeOwned>(self, arguments: Value) -> Result<T, Refusal> {
        let schema = &self.spec().input_schema;
        let properties = schema["properties"].as_object().expect("every tool's schema lists its arguments");
        let valid = || properties.keys().cloned().collect();
        let given = match arguments {
            Value::Object(given) => given,
            Value::Null => Map::new(),
            _ => return Err(Refusal::NoObject(valid())),
        };
        let unknown: Vec<_> = given.keys().filter(|name| !properties.contains_key(*name)).cloned().collect();
        if !unknown.is_empty() {
            return Err(Refusal::UnknownArguments { unknown, valid: valid() });
        }
        let required = schema.get("required").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        for (name, property) in properties {
            let (value, is_required) = (given.get(name).unwrap_or(&Value::Null), required.iter().any(|it| it == name));
            if let Some(expected) = mismatch(value, property, is_required) {
                return Err(Refusal::BadArgument { name: name.clone(), expected: expected.into() });
            }
            if let Some(choices) = property["enum"].as_array().filter(|it| !value.is_null() && !it.contains(value)) {
                let expected = format!("one of {}", listed(choices.iter().filter_map(Value::as_str)));
                return Err(Refusal::BadArgument { name: name.clone(), expected });
            }
        }
        serde_json::from_value(given.into()).map_err(|_| Refusal::NoObject(valid()))
    }
}

/// What `value` should have been, if it does not fit `property`. Null is the same as leaving it out.
fn mismatch(value: &Value, property: &Value, is_required: bool) -> Option<&'static str> {
    let (fits, expected) = match property["type"].as_str()? {
        "string" if is_required => {
            (value.as_str().is_some_and(|text| !text.trim().is_empty()), "a text that is not empty")
        }
        "string" => (value.is_string(), "a text"),
        "boolean" => (value.is_boolean(), "true or false"),
        "integer" => (value.is_u64(), "a whole number, 0 or more"),
        "array" => (value.as_array().is_some_and(|items| items.iter().all(Value::is_string)), "a list of texts"),
        // Some models write an object of free form as its text.
        _ => (value.is_object() || value.is_string(), "a JSON object"),
    };
    (!fits && (is_required || !value.is_null())).then_some(expected)
}

/// A schema that every model API takes. Gemini's refuses references, lists of types and most formats.
fn schema_of<T: JsonSchema>() -> Map<String, Value> {
    let plain = RecursiveTransform(|schema: &mut Schema| {
        for key in ["title", "format", "default"] {
            schema.remove(key);
        }
        if let Some(kind) = schema.get("type").and_then(|kinds| kinds.get(0)).cloned() {
            schema.insert("type".into(), kind);
        }
        if let Some(Value::Array(choices)) = schema.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
    });
    let settings = SchemaSettings::draft07().with_transform(plain).with(|settings| {
        (settings.inline_subschemas, settings.meta_schema) = (true, None);
    });
    std::mem::take(settings.into_generator().into_root_schema_for::<T>().ensure_object())
}
