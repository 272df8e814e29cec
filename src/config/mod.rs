//! Routes, presets and limits: from what the user typed to the command that an agent runs as.

mod advice;
mod arguments;
mod delivery;
mod environment;
pub(crate) mod fields;
mod file;
mod grant;
mod info;
mod invocation;
mod launch;
mod layer;
mod leftovers;
mod limits;
mod preset;
mod route;
mod routes;
#[cfg(test)]
mod tests;
mod tools;
mod user_files;
mod wishes;

use std::path::PathBuf;

pub use fields::Problem;
pub use file::ConfigFile;
pub(crate) use file::{read_yaml, rows};
pub use info::{ModelInfo, RouteInfo};
pub use launch::Launch;
pub use leftovers::leftovers;
pub use limits::Limits;
pub use preset::preset_ids;
pub use route::Route;
pub use routes::Routes;
pub(crate) use routes::{ROUTE_SETTINGS, route_meant};
pub use tools::{dsh_tool_names, is_dsh_tool};
pub use wishes::{Access, Rights, ToolFilter, Wishes};

use crate::failure::{Cause, Failure, Stage};
use crate::process::Env;
use crate::words::Words;

/// What routes are resolved against.
#[derive(Clone, Default, PartialEq)]
pub struct Host {
    /// The host's environment, not yet scrubbed.
    pub env: Env,
    /// Our own binary: the keeper and the `demo` agent.
    pub binary: PathBuf,
}

fn invalid(message: impl Into<Words>) -> Failure {
    Failure::new(Stage::Config, Cause::Invalid, message)
}

pub(crate) fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    names.into_iter().map(|name| name.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}
