//! Which of an agent's slash commands may reach it as commands.

use serde::Deserialize;

use super::{Level, Policy};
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
        let runs_shell = known.harmless_commands.is_some() && (message.contains("!`") || message.contains("!{"));
        let is_in = |names: &Vec<String>| names.iter().any(|listed| listed == name);
        let is_harmless = known.harmless_commands.as_ref().is_none_or(is_in) && !is_in(&known.acting_commands);
        let is_users_own = !is_delegated && self.level > Level::ReadOnly;
        self.level == Level::Full || (!runs_shell && (is_users_own || is_harmless))
    }
}
