//! Orchestrate mode, in which the main agent only delegates.

mod state;
#[cfg(test)]
mod tests;
mod trigger;

use serde::{Deserialize, Serialize};
pub use state::{Logged, Mode, OLD_EVENT, Span, Standing};
pub use trigger::asks_for_orchestration;
use ts_rs::TS;

use super::guidance::LOOKUP_TOOL;
use super::listing::how_to_add;
use crate::common::words::{Words, words};

const COMMAND: &str = "orchestrate";

/// dsh's and our tools for delegating, collecting results and asking the user, beside the row's own.
const TOOLS: &[&str] = &[
    "subagent",
    "subagent_fork",
    "spawn_teammate",
    "send_message",
    "followup_task",
    "interrupt_agent",
    "merge_subagent",
    "close_subagent",
    LOOKUP_TOOL,
    "list_agents",
    "wait_agent",
    "job_list",
    "job_output",
    "job_kill",
    "ask_user_question",
    "exit_plan_mode",
    // Without these, a `/goal` could never be marked complete, and dsh would run all its rounds.
    "get_goal",
    "update_goal",
];

/// What the host needs to follow the mode and to enforce it.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "commands.ts")]
pub struct Rules {
    pub tools: Vec<String>,
    /// The types of the session events from which the mode follows.
    pub events: Vec<String>,
    /// The one of those types that dsh does not know, because Subagent Director wrote it.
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
                 have their own. {}",
                method(tool, "Start independent tasks in the same reply")
            ),
            refusal: format!("This tool is not available in orchestrate mode. Delegate the work with {tool}."),
        }
    }
}

fn method(tool: &str, in_parallel: &str) -> String {
    format!(
        "Divide the request into tasks, and give each to the role that fits it best with {tool}. Say in each prompt \
         what is wanted, what is known already and what to report. {in_parallel}, and never let two subagents change \
         one file at a time. Check each result against its task, and delegate again what is missing. When all results \
         are in, give the user one answer, including whatever failed."
    )
}

/// For an agent CLI, which has its tools' names begin with `prefix`. It stays in the CLI's history, so it names its span.
fn guidance(prefix: &str) -> String {
    let in_parallel =
        format!("Start independent tasks with `run_in_background`, collect their results with {prefix}wait_subagents");
    format!(
        "For this turn only, you are in orchestrate mode: subagents do the work, and you direct it. Read no files, run \
         no commands, edit nothing and start none of your built-in subagents. {prefix}list_subagents gives the roles. \
         {} Continue a subagent with {prefix}send_message, and release it with {prefix}close_subagent.",
        method(&format!("{prefix}subagent_role"), &in_parallel)
    )
}

/// Why an agent works as usual although the mode was asked for. dsh unfolds only a text of several lines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Obstacle {
    Missing(String),
    Subagent,
    /// The agent CLI takes no MCP server.
    CannotLead(String),
    NoRoles,
}

impl Obstacle {
    fn words(&self) -> Words {
        let how = how_to_add();
        match self {
            Self::Missing(what) => words!(
                "Orchestrate mode is not available: this dsh lacks {what}.",
                "编排模式不可用：此 dsh 缺少 {what}。"
            ),
            Self::Subagent => words!(
                "Orchestrate mode is for a main session, and this is a subagent's.",
                "编排模式只用于主会话，而这是子智能体的会话。"
            ),
            Self::CannotLead(route) => words!(
                "Orchestrate mode cannot apply: {route} cannot be given the delegation tools.\n\
                 Pick another model as the main one; its roles can still run on {route}.",
                "编排模式无法生效：无法为 {route} 提供委派工具。\n请另选一个主模型；角色仍然可以在 {route} 上运行。"
            ),
            Self::NoRoles => words!(
                "There are no roles to orchestrate, so the agent works as usual.\n{how}",
                "没有可编排的角色，智能体将照常工作。\n{how}",
                how
            ),
        }
    }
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
    pub external: Option<AgentCli>,
    pub has_roles: bool,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "commands.ts", optional_fields = nullable)]
pub struct AgentCli {
    pub id: String,
    /// Absent if it cannot be given the delegation tools.
    pub tool_prefix: Option<String>,
}

impl Situation {
    /// What an agent CLI is told with each message that it is to orchestrate.
    pub fn guidance(self) -> Option<String> {
        let prefix = self.external.as_ref()?.tool_prefix.clone()?;
        self.obstacle().is_none().then(|| guidance(&prefix))
    }

    pub fn obstacle(self) -> Option<Obstacle> {
        if self.subagent {
            Some(Obstacle::Subagent)
        } else if !self.missing.is_empty() {
            Some(Obstacle::Missing(self.missing.join(", ")))
        } else {
            let lone = self.external.filter(|agent| agent.tool_prefix.is_none());
            lone.map(|agent| Obstacle::CannotLead(agent.id)).or((!self.has_roles).then_some(Obstacle::NoRoles))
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
    pub text: Words,
    /// To be queued as the user's message.
    pub task: Option<String>,
}

impl Mode {
    /// Answers `/orchestrate`. The mode changes when dsh logs that the command succeeded.
    pub fn answer(&mut self, input: &str, obstacle: Option<Obstacle>) -> Result<Reply, Words> {
        let request = Request::parse(input);
        let why = obstacle.as_ref().map(Obstacle::words).unwrap_or_default();
        let text = match (&request, &obstacle) {
            (Request::Off, _) => words!("Orchestrate mode is off.", "编排模式已关闭。"),
            (Request::On, Some(Obstacle::NoRoles)) => {
                words!("Orchestrate mode is on. {why}", "编排模式已开启。{why}", why)
            }
            (_, Some(Obstacle::NoRoles)) => why,
            (Request::Task(_), Some(_)) => {
                return Err(words!("{why} The task was not started.", "{why}任务未启动。", why));
            }
            (_, Some(_)) => return Err(why),
            (Request::On, None) => words!(
                "Orchestrate mode is on until `/orchestrate off`.",
                "编排模式已开启，可用 `/orchestrate off` 关闭。"
            ),
            (Request::ComingTurn, None) => {
                words!("Your next message runs in orchestrate mode.", "你的下一条消息将以编排模式运行。")
            }
            (Request::Task(_), None) => words!("The task runs in orchestrate mode.", "该任务将以编排模式运行。"),
        };
        self.news(obstacle);
        Ok(Reply { text, task: if let Request::Task(task) = request { Some(task) } else { None } })
    }
}
