//! Tells whether a supervisor started one of this process's ancestors.

use std::collections::HashSet;
use std::ffi::OsStr;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::spec::MARKER_PREFIX;

/// The marker in the environment is not enough, because Codex starts its MCP servers with only a few variables.
pub fn is_beneath_agent() -> bool {
    std::env::vars_os().any(|(name, _)| is_marker(&name)) || has_ancestor(is_ours)
}

fn is_marker(variable: &OsStr) -> bool {
    variable.as_encoded_bytes().starts_with(MARKER_PREFIX.as_bytes())
}

#[cfg(unix)]
fn is_ours(process: &Process) -> bool {
    process.cmd().first().is_some_and(|name| name.as_encoded_bytes() == super::unix::KEEPER_NAME.to_bytes())
}

/// Windows has no keeper process.
#[cfg(windows)]
fn is_ours(process: &Process) -> bool {
    process.environ().iter().any(|variable| is_marker(variable))
}

fn has_ancestor(is_wanted: fn(&Process) -> bool) -> bool {
    let Ok(mut system) = System::new() else { return false };
    let facts = ProcessRefreshKind::nothing().without_tasks();
    let facts = if cfg!(windows) { facts.with_environ(UpdateKind::Always) } else { facts.with_cmd(UpdateKind::Always) };
    // On Windows the id of a parent that has ended may be reused, so the chain can be a circle.
    let (mut next, mut seen) = (Some(Pid::from_u32(std::process::id())), HashSet::new());
    while let Some(pid) = next.filter(|pid| seen.insert(*pid)) {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, facts);
        let process = system.process(pid);
        if process.is_some_and(is_wanted) {
            return true;
        }
        next = process.and_then(Process::parent);
    }
    false
}
