//! Routes, presets and limits: from what the user typed to the command that an agent runs as.

mod advice;
mod arguments;
mod cli_settings;
mod delivery;
mod environment;
mod fallback;

pub(crate) mod fields;
mod file;
mod fit;
mod info;
mod invocation;
mod kubernetes;
mod launch;
mod lead;
mod leftovers;
mod limits;
mod machine;
mod mcp_servers;
mod modes;
mod preset;
mod remote;
mod route;
mod routes;
mod sandbox;
mod shell;
mod terminal;
#[cfg(test)]
mod tests;
mod whole;
mod worktree;

use std::path::PathBuf;

pub use fields::Problem;
pub use file::ConfigFile;
pub(crate) use file::{read_yaml, rows};
pub use info::{ModelInfo, RouteInfo};
pub use kubernetes::Cluster;
pub use launch::Launch;
pub use leftovers::leftovers;
pub use limits::Limits;
pub use machine::{Kind, Machine};
pub use mcp_servers::with_dsh_servers;
pub use preset::{GUARDED, dsh_tool_names, is_dsh_tool, preset_ids};
pub use remote::SentRoute;
pub use route::{DEFAULT_MODEL, Route};
pub use routes::Routes;
pub(crate) use routes::{ROUTE_SETTINGS, route_meant};
pub use terminal::{TerminalCommand, check_session_id};

use crate::common::failure::invalid;
use crate::common::words::listed;
use crate::process::Env;

/// What routes are resolved against.
#[derive(Clone, Default, PartialEq)]
pub struct HostEnv {
    /// The host's environment, not yet scrubbed.
    pub env: Env,
    /// Our own binary: the keeper and the `demo` agent.
    pub binary: PathBuf,
    /// A config file or a state folder that is not in the usual place. The sandbox keeps commands from it too.
    pub own_paths: Vec<PathBuf>,
}
