//! Starts one of the user's MCP servers for an agent CLI.
//!
//! The CLIs differ in the folder and the variables that they give a server, and some expand `$NAME` in its settings. So
//! each is told to start our binary, with the real command in one variable that none of them can misread.

use std::io;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::spec::MARKER_PREFIX;
use super::{Env, find};

pub const SUBCOMMAND: &str = "start-server";
pub const VARIABLE: &str = "SUPERVISOR_SERVER_SECRET";

#[derive(Serialize, Deserialize)]
pub struct ServerCommand {
    pub program: String,
    pub args: Vec<String>,
    /// All of it.
    pub env: Env,
    pub cwd: PathBuf,
}

impl ServerCommand {
    pub fn encode(&self) -> String {
        BASE64_STANDARD.encode(serde_json::to_vec(self).unwrap_or_default())
    }
}

/// Becomes the server, or on Windows waits for it.
pub fn start() -> io::Result<()> {
    let encoded = std::env::var(VARIABLE).map_err(|error| io::Error::other(format!("{VARIABLE}: {error}")))?;
    let ServerCommand { program, args, env, cwd } =
        serde_json::from_slice(&BASE64_STANDARD.decode(encoded).map_err(io::Error::other)?)?;
    let path = find(&program, &env, &cwd)
        .ok_or_else(|| io::Error::other(format!("the MCP server's command `{program}` was not found")))?;
    // The keeper knows its tree by these.
    let markers = std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with(MARKER_PREFIX));
    let mut command = std::process::Command::new(path);
    command.args(args).current_dir(cwd).env_clear().envs(env).envs(markers);
    replace_with(command)
}

#[cfg(unix)]
fn replace_with(mut command: std::process::Command) -> io::Result<()> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

#[cfg(windows)]
fn replace_with(mut command: std::process::Command) -> io::Result<()> {
    std::process::exit(command.status()?.code().unwrap_or(1))
}
