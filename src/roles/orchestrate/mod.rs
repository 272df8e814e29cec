//! Orchestrate mode, in which the main agent only delegates.

mod state;
#[cfg(test)]
mod tests;
mod trigger;

use serde::{Deserialize, Serialize};
pub use state::{Logged, Mode};
pub use trigger::asks_for_orchestration;
use ts_rs::TS;

use super::listing::HOW_TO_ADD;

const COMMAND: &str = "orchestrate";

/// dsh's and our tools for delegating, collecting results and asking the user, beside the row's own.
const TOOLS: &[&str] = &[
    "subagent",
    "subagent_fork",
    "spawn_teammate",
    "send_message",
    "followup_task",
    "interrupt_agent",
    "close_subagent",
    "list_agents",
    "wait_agent",
    "job_list",
    "job_output",
    "job_kill",
    "ask_user_question",
    "exit_plan_mode",
];

/// What the host needs to follow the mode and to enforce it.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "commands.ts")]
pub struct Rules {
    pub tools: Vec<String>,
    /// The types of the session events from which the mode follows.
    pub events: Vec<String>,
    /// The one among them that dsh does not know.
    pub old_event: String,
    /// For the system prompt.
    pub instructions: String,
    /// The result of calling any other tool.
    pub refusal: String,
}

impl Rules {
    /// `tool` is the name of the delegation tool.
    pub fn new(tool: &str) -> Self {
        Self {
            tools: TOOLS.iter().chain([&tool]).map(|name| name.to_string()).collect(),
            events: state::EVENTS.map(String::from).into(),
            old_event: state::OLD_EVENT.into(),
            instructions: format!(
                "You are in orchestrate mode: subagents do the work, and you direct it. You have only the tools for \
                 delegating, collecting results and asking the user, whatever else this prompt mentions; subagents \
                 have their own. Divide the request into tasks, and give each to the role that fits it best with \
                 {tool}. Say in each prompt what is wanted, what is known already and what to report. Start \
                 independent tasks in the same reply, and never let two subagents change one file at a time. Check \
                 each result against its task, and delegate again what is missing. When all results are in, give the \
                 user one answer, including whatever failed."
            ),
            refusal: format!("This tool is not available in orchestrate mode. Delegate the work with {tool}."),
        }
    }
}

/// Why an agent works as usual although the mode was asked for. dsh unfolds only a text of several lines.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("Orchestrate mode is not available: this dsh lacks {0}.")]
    Missing(String),
    #[error("Orchestrate mode is for a main session, and this is a subagent's.")]
    Subagent,
    #[error(
        "Orchestrate mode cannot apply: the main model is the external agent {0}, which does not get dsh's tools.\n\
         Pick another model as the main one; its roles can still run on {0}."
    )]
    External(String),
    #[error("There are no roles to orchestrate, so the agent works as usual.\n{HOW_TO_ADD}")]
    NoRoles,
}

/// What the host knows about an agent.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "commands.ts", optional_fields)]
pub struct Situation {
    /// Services and tools that the mode needs and the agent lacks.
    pub missing: Vec<String>,
    pub subagent: bool,
    /// The main model's route, if that is an agent CLI.
    pub external: Option<String>,
    pub has_roles: bool,
}

impl Situation {
    pub fn obstacle(self) -> Option<Obstacle> {
        if self.subagent {
            Some(Obstacle::Subagent)
        } else if !self.missing.is_empty() {
            Some(Obstacle::Missing(self.missing.join(", ")))
        } else {
            self.external.map(Obstacle::External).or((!self.has_roles).then_some(Obstacle::NoRoles))
        }
    }
}

/// What follows `/orchestrate`.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Request {
    ComingTurn,
    On,
    Off,
    Task(String),
}

impl Request {
    fn parse(input: &str) -> Self {
        match input.trim().trim_end_matches(['.', '。']).to_lowercase().as_str() {
            "" => Self::ComingTurn,
            "on" => Self::On,
            "off" => Self::Off,
            _ => Self::Task(input.trim().to_owned()),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "commands.ts")]
pub struct Reply {
    pub text: String,
    /// To be queued as the user's message.
    pub task: Option<String>,
}

impl Mode {
    /// Answers `/orchestrate`. The mode changes when dsh logs that the command succeeded.
    pub fn answer(&mut self, input: &str, obstacle: Option<Obstacle>) -> Result<Reply, String> {
        let request = Request::parse(input);
        let text = match (&request, &obstacle) {
            (Request::Off, _) => "Orchestrate mode is off.".to_owned(),
            (Request::On, Some(why @ Obstacle::NoRoles)) => format!("Orchestrate mode is on. {why}"),
            (_, Some(why @ Obstacle::NoRoles)) => why.to_string(),
            (Request::Task(_), Some(why)) => return Err(format!("{why} The task was not started.")),
            (_, Some(why)) => return Err(why.to_string()),
            (Request::On, None) => "Orchestrate mode is on until `/orchestrate off`.".to_owned(),
            (Request::ComingTurn, None) => "Your next message runs in orchestrate mode.".to_owned(),
            (Request::Task(_), None) => "The task runs in orchestrate mode.".to_owned(),
        };
        self.news(obstacle);
        Ok(Reply { text, task: if let Request::Task(task) = request { Some(task) } else { None } })
    }
}
