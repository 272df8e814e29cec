//! The commands and their options.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueHint};
use clap_complete::Shell;
use dsh_supervisor::common::access::Access;
use jiff::SignedDuration;

pub const ACCESSES: &[&str] = &["read-only", "workspace-write", "danger-full-access"];
const EXIT_CODES: &str =
    "Exit codes: 0 done, 1 the agent failed, 2 bad usage or config, 3 denied, 124 timeout, 130 interrupted.";

/// Runs agent CLIs as supervised processes that never outlive their owner.
#[derive(Parser)]
#[command(name = "dsh-supervisor", version, after_help = EXIT_CODES)]
pub enum Arguments {
    /// Run one turn
    Run {
        #[command(flatten)]
        turn: TurnOptions,
        /// Wait for stdin however long it is silent, although there is a PROMPT
        #[arg(long)]
        wait_for_stdin: bool,
        /// What to ask. What is piped in is sent with it, or in its place
        prompt: Option<String>,
    },
    /// Run one turn per line of stdin, on one process
    Chat {
        #[command(flatten)]
        turn: TurnOptions,
    },
    /// List an agent's slash commands and skills, which `run` and `chat` take as prompts
    Commands(super::commands::CommandsOptions),
    /// Continue a conversation in the agent CLI's own interface
    Terminal(super::terminal::TerminalOptions),
    /// List the sessions that an agent CLI has for this folder, for --resume
    Sessions(super::terminal::SessionsOptions),
    /// Show what has run, what it changed and what it cost
    History(super::history::HistoryOptions),
    /// Run one task on several agents, each in a worktree, and show the results side by side
    Compare(super::compare::CompareOptions),
    /// List, read, take or discard the changes of subagents that have not been merged
    #[command(subcommand)]
    Work(super::work::WorkCommand),
    /// Check that each route is installed and answers, without spending tokens
    Doctor {
        #[command(flatten)]
        config: ConfigOption,
    },
    /// Serve the delegation tools to an MCP client, on stdin and stdout
    Mcp {
        #[command(flatten)]
        config: ConfigOption,
        /// What the client's subagents may do
        #[arg(long, default_value = "workspace-write", ignore_case = true, value_parser = access_parser(ACCESSES))]
        access: Access,
    },
    /// Run agents for a supervisor on another machine, which starts this over ssh or in a container
    Serve,
    /// Print the script that completes commands and options in a shell
    Completions { shell: Shell },
    #[command(hide = true)]
    DemoAgent,
    /// The MCP server that an agent CLI is given
    #[command(hide = true)]
    Relay { socket: String },
    /// Starts one of the user's MCP servers for an agent CLI
    #[command(hide = true, name = dsh_supervisor::process::server::SUBCOMMAND)]
    StartServer,
}

#[derive(Args)]
pub struct ConfigOption {
    /// `agents:` and `roles:`, or a whole cordis.patch.yml [default: dsh-supervisor/config.yaml in your config folder]
    #[arg(long = "config", value_name = "FILE")]
    pub file: Option<PathBuf>,
}

#[derive(Args)]
pub struct TurnOptions {
    #[command(flatten)]
    pub config: ConfigOption,
    /// Print one event a line, as JSON
    #[arg(long)]
    pub json: bool,
    /// Print only the final answer, and warnings on stderr
    #[arg(long, short, conflicts_with = "json")]
    pub quiet: bool,
    /// Continue this folder's conversation of that name, or begin it
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    pub session: Option<String>,
    /// Continue the session that has this id in the agent CLI, such as one begun in its own interface
    #[arg(long, value_name = "ID", value_parser = parse_name)]
    pub resume: Option<String>,
    /// Answer as this role, with its instructions, tools, access and route
    #[arg(long, value_parser = parse_name)]
    pub role: Option<String>,
    /// One of the route's models, or a model that the agent knows
    #[arg(long, value_name = "ID")]
    pub model: Option<String>,
    /// The reasoning effort, in the agent's own words
    #[arg(long, value_name = "LEVEL")]
    pub effort: Option<String>,
    /// What the agent may do, as in a dsh session
    #[arg(long, default_value = "workspace-write", ignore_case = true, value_parser = access_parser(ACCESSES))]
    pub access: Access,
    /// Have the agent plan, and change nothing until the plan is approved
    #[arg(long)]
    pub plan: bool,
    /// Send a text file or an image with the first message. It can be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub attach: Vec<PathBuf>,
    /// Hold the answer to this JSON Schema, and print only that JSON
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub schema: Option<PathBuf>,
    /// The folder that the agent works in [default: the current one]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub cwd: Option<PathBuf>,
    /// Stop the work on a message after this time, such as 90s, 10m or 1h30m
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub timeout: Option<Duration>,
    /// Exit with 3 if the agent or one of its subagents was denied something
    #[arg(long)]
    pub fail_on_denial: bool,
    /// A route of FILE, or a preset such as claude-code or demo. With --role it can be left out
    #[arg(required_unless_present = "role")]
    pub agent: Option<String>,
}

/// An empty name is most likely a variable that a script has not set.
pub fn parse_name(text: &str) -> Result<String, &'static str> {
    Some(text.trim()).filter(|name| !name.is_empty()).map(Into::into).ok_or("the name is empty")
}

/// A bare number is seconds, as it is for the `timeout` command.
pub fn parse_time(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim().to_lowercase();
    let time = text.parse().or_else(|_| format!("{text}s").parse::<SignedDuration>());
    let time = time
        .ok()
        .filter(SignedDuration::is_positive)
        .ok_or("give a time above zero in h, m or s, such as 90s, 10m or 1h30m");
    time.map(SignedDuration::unsigned_abs)
}

pub fn access_parser(names: &'static [&'static str]) -> impl TypedValueParser<Value = Access> {
    PossibleValuesParser::new(names.iter().copied()).try_map(|name| serde_json::from_value(name.to_lowercase().into()))
}
