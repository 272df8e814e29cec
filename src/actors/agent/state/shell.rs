//! The orders of a process's stand-in shell, which say where its next command runs.

use std::io;
use std::path::PathBuf;

use crate::common::events::Tool;
use crate::config::Launch;
use crate::permissions::shell::{Approval, Orders, StandIn};
use crate::runtime::aside;

/// An approved command starts at once, so only calls that run side by side have approvals open together.
const MAX_APPROVALS: usize = 64;

pub struct Shell {
    stand_in: StandIn,
    folder: PathBuf,
    /// As the stand-in reads them.
    orders: Orders,
}

impl Shell {
    /// `folder` holds the private files of a process that was started as `launch`.
    pub fn new(launch: &Launch, folder: Option<PathBuf>) -> Option<Self> {
        Some(Self { stand_in: launch.stand_in.clone().ok()?, folder: folder?, orders: launch.orders()? })
    }

    pub fn is_in_place(&self) -> bool {
        aside(|| self.stand_in.is_in_place(&self.folder))
    }

    /// From now on commands run as `launch` says, and no earlier approval holds.
    pub fn follow(&mut self, launch: &Launch) -> io::Result<()> {
        let is_current = self.orders.sandbox == launch.sandbox && self.orders.approvals.is_empty();
        // A route that has lost its stand-in is about to lose this process too.
        launch.orders().filter(|_| !is_current).map_or(Ok(()), |orders| self.give(orders))
    }

    /// Lets the command of `tool` run outside the sandbox, once. `workspace` is the agent's folder.
    pub fn approve(&mut self, tool: &Tool, workspace: PathBuf) -> io::Result<()> {
        let Some(command) = tool.command.clone() else { return Ok(()) };
        let mut orders = self.orders.clone();
        orders.approvals.drain(..orders.approvals.len().saturating_sub(MAX_APPROVALS));
        orders.approvals.push(Approval {
            id: format!("spent-{}", uuid::Uuid::new_v4().simple()),
            call: tool.id.clone(),
            command,
            folder: workspace.join(tool.folder.as_deref().unwrap_or_default()),
        });
        self.give(orders)
    }

    /// opencode asks twice about a command that names a path outside the workspace.
    pub fn has_approved(&self, tool: &Tool) -> bool {
        let is_open = |approval: &Approval| aside(|| !self.folder.join(&approval.id).exists());
        let is_same = |it: &&Approval| it.call == tool.id && Some(&it.command) == tool.command.as_ref();
        self.orders.approvals.iter().filter(is_same).any(is_open)
    }

    fn give(&mut self, orders: Orders) -> io::Result<()> {
        if aside(|| orders.give(&self.folder))? {
            self.orders = orders;
        }
        Ok(())
    }
}
