//! The commands and their options.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser};
use dsh_supervisor::common::access::Access;
use dsh_supervisor::common::turn::TurnSettings;

const EXIT_CODES: &str = "Exit codes: 0 done, 1 the agent failed, 2 bad usage or config, 124 timeout, 130 interrupted.";

/// Runs agent CLIs as supervised processes that never outlive their owner.
#[derive(Parser)]
#[command(name = "dsh-supervisor", version, after_help = EXIT_CODES)]
pub enum Arguments {
    /// Run one turn
    Run {
        #[command(flatten)]
        turn: TurnOptions,
        /// What to ask [default: all of stdin]
        prompt: Option<String>,
    },
    /// Run one turn per line of stdin, on one process
    Chat {
        #[command(flatten)]
        turn: TurnOptions,
    },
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
        #[arg(long, default_value = "workspace-write", ignore_case = true, value_parser = access_parser())]
        access: Access,
    },
    #[command(hide = true)]
    DemoAgent,
    /// The MCP server that an agent CLI is given
    #[command(hide = true)]
    Relay { socket: String },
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
    /// One of the route's models, or a model that the agent knows
    #[arg(long, value_name = "ID")]
    model: Option<String>,
    /// The reasoning effort, in the agent's own words
    #[arg(long, value_name = "LEVEL")]
    effort: Option<String>,
    /// What the agent may do, as in a dsh session
    #[arg(long, default_value = "workspace-write", ignore_case = true, value_parser = access_parser())]
    access: Access,
    /// Have the agent plan, and change nothing until the plan is approved
    #[arg(long)]
    plan: bool,
    /// A route of FILE, or a preset such as claude-code or demo
    pub agent: String,
}

impl TurnOptions {
    pub fn settings(&self) -> TurnSettings {
        let (model, effort) = (self.model.clone(), self.effort.clone());
        TurnSettings { model, effort, access: self.access, plan: self.plan, ..TurnSettings::default() }
    }
}

fn access_parser() -> impl TypedValueParser<Value = Access> {
    PossibleValuesParser::new(["read-only", "workspace-write", "danger-full-access"])
        .try_map(|name| serde_json::from_value(name.to_lowercase().into()))
}
