//! Decides the permission requests that a CLI passes on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::Deserialize;

use super::commands::LeftOut;
use super::{AskRule, Bounds, Level, allowed_calls, paths, shell};
use crate::common::delegation_tool::DelegationTool;
use crate::common::events::{Caution, Tool, ToolKind};
use crate::common::isolation::Worktree;
use crate::common::words::{Words, words};

/// What a CLI's own tools are known to do. The kind that a request gives is not enough: an MCP server chooses its own.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KnownTools {
    /// The tools that change nothing.
    pub reads: Vec<String>,
    /// The tools that change only the files that they name. The CLI's rules may call any of them by the first one's
    /// name.
    pub edits: Vec<String>,
    /// The tools that run a command in the CLI's shell.
    pub commands: Vec<String>,
    /// The tools after which the CLI does more without asking, each with a text that says what.
    pub widening: BTreeMap<String, Words>,
    /// Where slash commands act without a request: those that change nothing.
    #[serde(rename = "harmlessCommands")]
    pub harmless_commands: Option<Vec<String>>,
    /// Where slash commands are prompts, under any name that a user gives them: the CLI's own that act without a request.
    #[serde(rename = "actingCommands")]
    pub acting_commands: Vec<String>,
    /// The slash commands that never run, with their other names.
    #[serde(rename = "leftOutCommands")]
    pub left_out_commands: BTreeMap<LeftOut, Vec<String>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Policy {
    pub(crate) route: String,
    pub(crate) level: Level,
    pub(crate) bounds: Bounds,
    pub(crate) workspace: PathBuf,
    pub(crate) worktree: Option<Arc<Worktree>>,
    /// The files and folders that may not be edited unasked, wherever they are in the workspace.
    pub(crate) guarded: &'static [&'static str],
    /// Absent for a CLI of which nothing is known.
    pub(crate) known: Option<&'static KnownTools>,
    pub(crate) ask_rules: Vec<AskRule>,
    /// The CLI runs its commands through the stand-in shell.
    pub(crate) confines_commands: bool,
    /// A throwaway session may do nothing.
    pub(crate) denies_all: bool,
    /// A tool filter took away editing, which the CLI still offers.
    pub(crate) denies_edits: bool,
    /// How the names of our own delegation tools begin, if it has them. They never act beyond the caller's rights.
    pub(crate) delegation_prefix: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    Ask,
    Deny,
}

impl Policy {
    /// Whether reading the file takes a person's approval.
    pub fn holds_secrets(path: &str) -> bool {
        paths::holds_secrets(path)
    }

    pub fn judge(&self, tool: &Tool) -> Verdict {
        if self.denies_all || (self.denies_edits && tool.kind == ToolKind::Edit) {
            Verdict::Deny
        } else if self.level >= self.needed(tool) && !self.needs_person(tool) {
            Verdict::Allow
        } else {
            Verdict::Ask
        }
    }

    /// What to tell an agent in a worktree whose call is aimed at its caller's checkout. Such a call is refused at any
    /// access if it edits, and otherwise where a person would be asked.
    pub fn redirection(&self, tool: &Tool) -> Option<String> {
        let worktree = self.worktree.as_ref()?;
        let edits = tool.kind == ToolKind::Edit || !tool.diffs.is_empty();
        if !edits && (tool.kind == ToolKind::Execute || self.judge(tool) == Verdict::Allow) {
            return None;
        }
        let mut paths = tool.paths.iter().chain(tool.diffs.iter().map(|diff| &diff.path));
        let (given, own) = paths.find_map(|it| Some((it, worktree.own_path(&paths::target(it, &self.workspace))?)))?;
        // It becomes a prompt, which some CLIs take for a command if it begins with a slash.
        Some(format!(
            "The path {given} is in your caller's checkout, so that call was not made. You work in a copy of it, where \
             that file is {}. Make the call there, and go on with your task.",
            own.display()
        ))
    }

    /// One sentence that names the setting which would allow `tool`.
    pub fn how_to_allow(&self, tool: &Tool, is_delegated: bool) -> Words {
        let name = &self.route;
        if self.judge(tool) == Verdict::Deny {
            return if self.denies_all {
                words!("This session has no tools.", "此会话没有任何工具。")
            } else {
                words!("The role's toolFilter denies it.", "角色的 toolFilter 禁用了它。")
            };
        }
        if tool.caution == Caution::Dangerous {
            return words!(
                "{name}'s own safety check wants a person to decide this, at any access.",
                "无论权限如何，{name} 自身的安全检查都要求由人来决定。"
            );
        }
        // The preset has rules of its own that ask about these.
        let is_asked_anyway = self.is_command(tool) && (self.level == Level::Ask || asks_to_leave(tool));
        if self.matches_ask_rule(tool) || (self.needs_person(tool) && !is_asked_anyway) {
            return words!(
                "An `ask` rule or a hook of {name} asks for it; change that in the CLI's own settings.",
                "{name} 的 `ask` 规则或钩子要求确认；请在该 CLI 自身的设置中修改。"
            );
        }
        let needs_full = self.needed(tool) == Level::Full && tool.caution != Caution::Memory;
        self.bounds.advice(if needs_full { Level::Full } else { Level::Write }, name, is_delegated)
    }

    /// What allowing `tool` lets the CLI do unasked from then on.
    pub fn widening(&self, tool: &Tool) -> Option<&Words> {
        self.known?.widening.get(&tool.name)
    }

    pub fn widening_tools(&self) -> impl Iterator<Item = &String> {
        self.known.into_iter().flat_map(|known| known.widening.keys())
    }

    /// A text that two calls share only if allowing one may allow the other.
    pub fn covered_by_grant(&self, tool: &Tool) -> String {
        allowed_calls::covered(tool, &self.workspace)
    }

    /// Where the command runs, unless that is the workspace.
    pub fn folder_of(&self, tool: &Tool) -> Option<String> {
        allowed_calls::folder(tool, &self.workspace)
    }

    /// The guarded files among `edited`, and those at the top of the workspace that have changed `since`.
    pub fn guarded_changes(&self, edited: &[String], since: SystemTime) -> Vec<PathBuf> {
        let has_changed = |name: &&Path| {
            self.workspace
                .join(name)
                .symlink_metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|time| time >= since)
        };
        let edited = edited
            .iter()
            .map(Path::new)
            .filter_map(|path| path.strip_prefix(&self.workspace).ok().or(path.is_relative().then_some(path)));
        let edited = edited.filter(|path| !paths::is_ordinary(path, self.guarded));
        let mut changes: Vec<_> =
            edited.chain(self.guarded.iter().map(Path::new).filter(has_changed)).map(PathBuf::from).collect();
        changes.sort();
        changes.dedup();
        changes
    }

    pub fn is_command(&self, tool: &Tool) -> bool {
        tool.command.is_some() && self.known.is_some_and(|known| known.commands.contains(&tool.name))
    }

    fn needs_person(&self, tool: &Tool) -> bool {
        // Under read-only we add `ask` rules for the user's MCP servers, and those may cover ours too.
        let is_our_rule = self.level <= Level::ReadOnly && self.is_delegation(&tool.name);
        (matches!(tool.caution, Caution::AskRule | Caution::Dangerous) && !is_our_rule) || self.matches_ask_rule(tool)
    }

    fn matches_ask_rule(&self, tool: &Tool) -> bool {
        let edits = self.known.map(|known| &known.edits).filter(|edits| edits.contains(&tool.name));
        let mut names: Vec<_> =
            edits.and_then(|edits| edits.first()).into_iter().chain([&tool.name]).map(String::as_str).collect();
        // opencode asks under this name about a command's paths outside the workspace.
        names.extend(tool.input.as_ref().and_then(|input| input.get("directories")).map(|_| "external_directory"));
        // A rule may name the user's own checkout by its path.
        let as_users = self.worktree.as_ref().map(|worktree| {
            let users = |path: &String| worktree.users_path(&self.workspace.join(path)).to_string_lossy().into_owned();
            let command = tool.command.as_ref().map(|command| worktree.outward(command).into_owned());
            Tool { paths: tool.paths.iter().map(users).collect(), command, ..Tool::default() }
        });
        self.ask_rules.iter().any(|rule| as_users.iter().chain([tool]).any(|tool| rule.matches(tool, &names)))
    }

    /// The prefix is not enough: it also fits the tools of a server named `supervisor_x`.
    fn is_delegation(&self, name: &str) -> bool {
        self.delegation_prefix
            .and_then(|prefix| name.strip_prefix(prefix))
            .is_some_and(|it| it.parse::<DelegationTool>().is_ok())
    }

    /// The lowest level at which `tool` runs unasked.
    fn needed(&self, tool: &Tool) -> Level {
        let mut paths = tool.paths.iter().chain(tool.diffs.iter().map(|diff| &diff.path)).peekable();
        let names_files = paths.peek().is_some();
        // A custom command's tools have no list. One that names no file could be anything, whatever its kind.
        let is_read = self.known.map_or(names_files, |known| known.reads.contains(&tool.name));
        // Qwen Code carries out a simple `sed -i` by itself, with no shell, and shows the change.
        let is_edit =
            names_files && (self.is_command(tool) || self.known.is_none_or(|known| known.edits.contains(&tool.name)));
        let is_confined = self.confines_commands && self.is_command(tool) && !names_files && !asks_to_leave(tool);
        match tool.kind {
            _ if matches!(tool.caution, Caution::Sensitive | Caution::Unconfined) => Level::Full,
            _ if self.is_delegation(&tool.name) => Level::Plan,
            ToolKind::Read | ToolKind::Search if is_read && !paths.any(|path| paths::holds_secrets(path)) => {
                Level::Plan
            }
            ToolKind::Execute if is_confined && self.level == Level::Ask => Level::Write,
            ToolKind::Execute if is_confined => Level::Plan,
            ToolKind::Edit | ToolKind::Execute
                if is_edit && paths.all(|path| paths::may_edit(path, &self.workspace, self.guarded)) =>
            {
                Level::Write
            }
            _ => Level::Full,
        }
    }
}

fn asks_to_leave(tool: &Tool) -> bool {
    tool.command.as_deref().is_some_and(shell::asks_to_leave)
}
