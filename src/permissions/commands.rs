//! Which of an agent's slash commands may reach it as commands.

use std::path::Path;

use serde::Deserialize;

use super::user_files::repository_root;
use super::{Level, Policy, paths};
use crate::common::commands::first_word;
use crate::common::words::{Words, words};

/// Why a command is left out at any access: what it changes is kept here, and would then be shown wrongly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LeftOut {
    Model,
    Permissions,
    Session,
    /// It needs the CLI's own interface.
    Terminal,
}

const MAX_PATH_CHARS: usize = 4096;

/// For an agent with no preset, which is taken to use the usual names.
const USUAL: [(LeftOut, &[&str]); 4] = [
    (LeftOut::Model, &["model", "effort"]),
    (LeftOut::Permissions, &["mode", "permissions", "approval-mode", "yolo"]),
    (LeftOut::Session, &["clear", "new", "resume", "rewind", "fork", "exit", "quit"]),
    (LeftOut::Terminal, &["login", "logout", "auth"]),
];

impl LeftOut {
    pub fn advice(self) -> Words {
        match self {
            Self::Model => words!(
                "Choose the model and its effort in the model picker, or with --model and --effort.",
                "请在模型选择器中选择模型及其推理强度，或使用 --model 和 --effort。"
            ),
            Self::Permissions => words!(
                "What the agent may do is set by the session's permissions and by its route.",
                "智能体能做什么由会话的权限和它的路由决定。"
            ),
            Self::Session => words!(
                "The agent's session has to follow this conversation, so start or open another conversation instead.",
                "智能体的会话必须与本对话保持一致，请改为新建或打开另一个对话。"
            ),
            Self::Terminal => words!("Run it in the CLI's own terminal.", "请在该 CLI 自己的终端中运行它。"),
        }
    }
}

/// In both, `message` starts with a command's name.
impl Policy {
    pub fn leaves_out(&self, message: &str) -> Option<LeftOut> {
        let is_it = |listed: &str| listed.eq_ignore_ascii_case(first_word(message));
        let Some(known) = self.known else {
            return USUAL.iter().find(|(_, names)| names.iter().any(|name| is_it(name))).map(|(why, _)| *why);
        };
        known.left_out_commands.iter().find(|(_, names)| names.iter().any(|name| is_it(name))).map(|(why, _)| *why)
    }

    /// Whether the session's rights cover what the command may do without asking.
    pub fn allows_command(&self, message: &str, is_delegated: bool) -> bool {
        let Some(known) = self.known else { return true };
        let name = first_word(message);
        // opencode and Qwen Code run what stands between these marks in a shell.
        let runs_shell = message.contains("!`") || message.contains("!{");
        let expands = || known.harmless_commands.is_some() && (runs_shell || self.mentions_private_file(message));
        let is_in = |names: &Vec<String>| names.iter().any(|listed| listed == name);
        let is_harmless = known.harmless_commands.as_ref().is_none_or(is_in) && !is_in(&known.acting_commands);
        let is_users_own = !is_delegated && self.level > Level::ReadOnly;
        self.level == Level::Full || ((is_users_own || is_harmless) && !expands())
    }

    /// opencode reads each `@PATH` in a command's arguments unasked, and those may be a diff that was piped in.
    fn mentions_private_file(&self, message: &str) -> bool {
        // Outside a repository, its relative paths start at the root of the file system.
        let base = repository_root(&self.workspace).unwrap_or(Path::new("/"));
        let is_outside = |path: &str| {
            let file = base.join(path);
            file.exists() && !paths::may_edit(&file.to_string_lossy(), &self.workspace, &[])
        };
        message.match_indices('@').any(|(at, _)| {
            let in_word = message[..at].ends_with(|letter: char| letter.is_ascii_alphanumeric());
            let rest = message[at + 1..].chars().take(MAX_PATH_CHARS);
            let path: String = rest.take_while(|letter| !letter.is_whitespace() && !"`,".contains(*letter)).collect();
            // It ends a path at two dots, unless they begin it.
            let end = path.match_indices("..").find(|(at, _)| *at > 0).map_or(path.len(), |(at, _)| at);
            let path = path[..end].trim_end_matches('.');
            !in_word && !path.is_empty() && (path.starts_with("~/") || paths::holds_secrets(path) || is_outside(path))
        })
    }
}
