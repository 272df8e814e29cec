//! The agent's slash commands, and how a message that starts with a slash reaches it.

use std::collections::HashSet;

use serde_json::Value;

use crate::common::commands::{AgentCommand, first_word};
use crate::common::events::{Event, Image, NoticeKind};
use crate::common::words::words;
use crate::protocols::rpc::{list, text};
use crate::protocols::{Output, Prompt, Signal};

#[derive(Default)]
pub struct Commands {
    /// `None` until the agent has listed them.
    names: Option<HashSet<String>>,
    /// The agent is known to list them soon after it has opened a session.
    will_list: bool,
    /// The name of the one that compacts the session.
    compact: Option<String>,
    /// The agent throws away the images that come with a command.
    drops_images: bool,
    /// The images that had to wait behind a command.
    held_images: Vec<Image>,
}

impl Commands {
    pub fn of(agent: Option<&str>, has_dialect: bool) -> Self {
        // opencode does not list its command for compacting, and Qwen Code lists it too late for a session that was
        // just resumed.
        let compact = match agent {
            Some("OpenCode") => Some("compact".to_owned()),
            Some("qwen-code") => Some("compress".to_owned()),
            _ => None,
        };
        let will_list = has_dialect || matches!(agent, Some("OpenCode" | "qwen-code" | "gemini-cli"));
        Self { will_list, compact, drops_images: agent == Some("OpenCode"), ..Self::default() }
    }

    pub fn listed(&mut self, commands: &Value, out: &mut Output) {
        let names: HashSet<_> = list(commands).filter_map(|command| text(&command["name"])).collect();
        let read = |command: &Value| {
            let [name, description, hint] = [&command["name"], &command["description"], &command["input"]["hint"]]
                .map(|field| field.as_str().unwrap_or_default());
            AgentCommand::new(name, description, hint)
        };
        let unlisted = self.compact.iter().filter(|name| !names.contains(*name));
        let unlisted = unlisted.filter_map(|name| AgentCommand::new(name, "Compact the session", ""));
        out.signal(Signal::Commands(list(commands).filter_map(read).chain(unlisted).collect()));
        self.compact = self.compact.take().or_else(|| names.get("compact").or(names.get("compress")).cloned());
        self.names = Some(names);
    }

    pub fn compact(&self) -> Option<Prompt> {
        self.compact.as_ref().map(|name| Prompt::plain(format!("/{name}")))
    }

    /// Whether `prompt` has to wait for the list.
    pub fn holds_up(&self, prompt: &Prompt) -> bool {
        self.will_list && self.names.is_none() && prompt.split_command().is_some()
    }

    /// What to send. An agent takes a command only as the whole prompt, and opencode drops one that it lacks.
    pub fn prepare(&mut self, mut prompt: Prompt, out: &mut Output) -> Prompt {
        if let (Some((context, message)), Some(names)) = (prompt.split_command(), &self.names) {
            let name = first_word(message).strip_prefix('/').unwrap_or_default();
            match (names.contains(name) || self.compact.as_deref() == Some(name), context) {
                (true, _) => {
                    if !context.is_empty() {
                        out.signal(Signal::Deferred(context.to_owned()));
                    }
                    let mut command = Prompt::plain(message);
                    if !self.drops_images {
                        command.images = prompt.images.split_off(prompt.earlier_images);
                    } else if prompt.images.len() > prompt.earlier_images {
                        let text = words!(
                            "This agent takes no image with a command, so it gets yours with your next message.",
                            "此智能体不接受随命令发送的图片，因此图片会随你的下一条消息一起发送。"
                        );
                        out.emit(Event::notice(NoticeKind::Other, text));
                    }
                    self.held_images.append(&mut prompt.images);
                    return command;
                }
                (false, "") => prompt.make_plain(),
                (false, _) => {}
            }
        }
        prompt.images.splice(..0, self.held_images.drain(..));
        prompt
    }
}
