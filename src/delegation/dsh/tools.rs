//! The three tools that dsh's own models get. dsh has its own for continuing, listing and waiting.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use crate::common::access::ToolFilter;
use crate::delegation::{
    Assignment, Caller, Planner, Refusal, StartArguments, SubagentArguments, Survey, Tool, Transport, TreeLimits,
};
use crate::roles::{BackgroundMode, HostFilter, ToolOptions};

const BACKGROUND: &str = "run_in_background";

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct DshTool {
    pub name: String,
    pub description: &'static str,
    #[ts(type = "Record<string, { type: \"string\" | \"boolean\" | \"object\"; description: string }>")]
    pub properties: Value,
    #[ts(type = "string[]")]
    pub required: Value,
}

impl From<Tool> for DshTool {
    fn from(tool: Tool) -> Self {
        let (spec, schema) = (tool.spec(), &tool.spec().input_schema);
        let (properties, required) = (schema["properties"].clone(), schema["required"].clone());
        Self { name: spec.name.clone(), description: spec.description, properties, required }
    }
}

pub fn delegation_tool(row: &ToolOptions) -> DshTool {
    let mut tool = DshTool { name: row.tool_name.clone(), ..Tool::SubagentRole.into() };
    tool.properties[BACKGROUND]["description"] = match row.background_mode {
        BackgroundMode::OneShot => {
            "Default false: the call waits for the result. True returns a job id for job_output and job_kill."
        }
        BackgroundMode::Continuable => {
            "Default true: the call returns a subagent id at once, and a notice brings the result. Continue the \
             subagent with send_message and end it with close_subagent. False waits for the result, and the subagent \
             cannot be continued."
        }
    }
    .into();
    if !row.enable_run_in_background {
        tool.properties.as_object_mut().map(|properties| Map::shift_remove(properties, BACKGROUND));
    }
    tool
}

impl From<&ToolOptions> for TreeLimits {
    fn from(row: &ToolOptions) -> Self {
        Self { max_depth: row.max_depth, allows_background: row.enable_run_in_background, ..Self::default() }
    }
}

/// For `close_subagent` and `merge_subagent`.
pub fn subagent_named(tool: Tool, arguments: Value) -> Result<String, Refusal> {
    tool.read(arguments).map(|SubagentArguments { subagent_id }| subagent_id.trim().to_owned())
}

/// The session that delegates, or that would, and what dsh has for it.
#[derive(Debug, Clone, Deserialize, TS)]
#[ts(export, export_to = "subagent.ts", optional_fields)]
pub struct DshCaller {
    pub caller: Caller,
    /// The names that a filter may use on one of dsh's models, if they are known.
    pub tools: Option<Vec<String>>,
    pub transports: Vec<Transport>,
}

/// How the caller gets the result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export, export_to = "subagent.ts")]
pub enum Mode {
    /// The call waits for it.
    Foreground,
    /// A job of dsh holds it.
    Background,
    /// A notice brings it, and the subagent can take more messages.
    Continuable,
}

impl Mode {
    pub fn of(row: &ToolOptions, in_background: Option<bool>) -> Result<Self, Refusal> {
        let continues = row.background_mode == BackgroundMode::Continuable;
        match in_background.unwrap_or(row.enable_run_in_background && continues) {
            false => Ok(Self::Foreground),
            true if !row.enable_run_in_background => Err(Refusal::NoBackground),
            true if continues => Ok(Self::Continuable),
            true => Ok(Self::Background),
        }
    }
}

/// What dsh is asked to start.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts")]
pub struct Start {
    pub mode: Mode,
    pub label: String,
    pub prompt: String,
    pub assignment: Assignment,
    pub transport: Transport,
    /// The filter in dsh's own names.
    pub host_filter: Option<ToolFilter>,
    pub max_depth: Option<u64>,
}

impl Start {
    pub fn plan(planner: &Planner, row: &ToolOptions, caller: &Caller, arguments: Value) -> Result<Self, Refusal> {
        let call: StartArguments = Tool::SubagentRole.read(arguments)?;
        let mode = Mode::of(row, call.run_in_background)?;
        let assignment = planner.plan(caller, &call, mode == Mode::Continuable)?;
        Self::new(mode, call.label(), call.prompt, assignment, planner.survey, row)
    }

    pub fn new(
        mode: Mode,
        label: String,
        prompt: String,
        assignment: Assignment,
        survey: &Survey,
        row: &ToolOptions,
    ) -> Result<Self, Refusal> {
        let transport = survey.transport.clone().ok_or(Refusal::Stopped)?;
        // A child that runs in another process can be reached only through its prompt.
        let prompt = match assignment.terms.schema.as_ref().filter(|_| !transport.continuable) {
            Some(schema) => format!("{prompt}\n\n{}", schema.instruction()),
            None => prompt,
        };
        let in_host_names = |filter| HostFilter::translate(filter, survey.host_tools.as_deref());
        Ok(Self {
            mode,
            label,
            prompt,
            host_filter: assignment.terms.tool_filter.clone().map(in_host_names),
            assignment,
            max_depth: row.max_depth.filter(|_| transport.depth_limit),
            transport,
        })
    }
}
