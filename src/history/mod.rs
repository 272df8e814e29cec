//! Decides what of a conversation an agent has yet to see, and words it. Pure.

mod images;
mod render;
mod takeover;
#[cfg(test)]
mod tests;
mod title;

pub use render::{digest, reminder};
pub use takeover::{TurnLog, call_in_brief};
pub use title::title;

use std::sync::LazyLock;

use crate::common::turn::{Message, Part};
use crate::protocols::Prompt;

/// The sources of dsh's own context, which is not handed over: it means nothing to an agent that has neither dsh's
/// tools nor its skills.
const STAYS_WITH_HOST: &[&str] = &[
    "system",
    "skill-catalog",
    "@deepseek-ai/dsh-system-prompt",
    "runtime-context",
    "repeat-tool-reminder",
    "time-context",
    "tmux-context",
    "tools-code-mode",
    "ptc-mode",
    "model-selection",
    "working-directory",
    "plan-mode",
    "user-approval",
    "dsh-supervisor",
];

static REFUSED: LazyLock<Message> = LazyLock::new(|| Message::user("[A message that was refused is left out.]"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// A message that asks for a reply.
    Input,
    Model,
    ToolResult,
    Summary,
    AgentsMd,
    HostOnly,
}

fn kind(message: &Message) -> Kind {
    match message.source.trim_start_matches("plugin:") {
        "model" => Kind::Model,
        "tool" => Kind::ToolResult,
        "compact" | "compact-checkpoint" => Kind::Summary,
        "agent-instructions" => Kind::AgentsMd,
        source if STAYS_WITH_HOST.contains(&source) => Kind::HostOnly,
        _ => Kind::Input,
    }
}

/// An agent, as far as the history is concerned.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reader<'a> {
    pub route: &'a str,
    /// The agent's own session goes on. If not, the agent starts from nothing.
    pub continues: bool,
    /// The last message that it was sent.
    pub seen: Option<&'a str>,
    /// A summary that covers only messages which the agent had seen, so it need not be sent.
    pub known_summary: Option<&'a str>,
    /// It took over the turn that `seen` began, and was told then what the agents before it had done.
    pub took_over: bool,
    pub reads_agents_md: bool,
    pub takes_images: bool,
    /// Its context is not the host's to manage, so a long history has to be cut to fit.
    pub keeps_session: bool,
    /// The ids of messages that its model has refused, and would refuse again.
    pub refused: &'a [String],
    /// The most history that its model takes, if that has proved to be less than usual.
    pub max_history_bytes: Option<usize>,
    /// Goes ahead of all else when it starts from nothing.
    pub opening: &'a [&'a str],
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Handover {
    pub prompt: Prompt,
    /// The last message that the prompt covers.
    pub through: Option<String>,
    /// The agent starts a new session although the history holds replies of its own.
    pub rebuilt: bool,
    /// Old messages left out for length.
    pub omitted: usize,
    /// How many images of earlier messages do not go with the prompt.
    pub omitted_images: usize,
    /// The ids of the messages that it is to answer.
    pub asked: Vec<String>,
    /// How much of the prompt is earlier messages.
    pub history_bytes: usize,
}

impl Handover {
    pub fn is_empty(&self) -> bool {
        self.prompt.text.is_empty() && self.prompt.images.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.prompt.text.len() + self.prompt.images.iter().map(|image| image.data.len()).sum::<usize>()
    }

    /// The prompt's text, short enough to be stored.
    pub fn kept_text(&self) -> String {
        render::clip(&self.prompt.text, 2 * render::MAX_HISTORY_BYTES).into_owned()
    }

    pub fn put_first(&mut self, text: &str) {
        self.prompt.text = format!("{text}\n\n{}", self.prompt.text);
    }

    /// A command has to stay at the end, so the text goes ahead of one.
    pub fn put_last(&mut self, text: &str) {
        match self.prompt.command_bytes {
            0 => self.prompt.text += &format!("\n\n{text}"),
            _ => self.put_first(text),
        }
    }

    /// Puts a prompt that the agent has dropped from its history ahead of this one.
    pub fn recall(&mut self, forgotten: &str) {
        self.prompt.text = render::recalled(forgotten, &self.prompt.text);
    }
}

impl Reader<'_> {
    /// `None` if `messages` is only the end of the conversation, and that is not enough.
    pub fn handover(&self, messages: &[Message], partial: bool) -> Option<Handover> {
        let after_seen = self.after_seen(messages);
        if partial && !(self.continues && after_seen.is_some()) {
            return None;
        }
        let unseen = if self.continues { self.unseen(messages) } else { 0 };
        let after_reply = after(messages, |message| matches!(kind(message), Kind::Model | Kind::ToolResult));
        // A message that was sent once counts as history from then on, even if its turn left no reply: it may have had
        // effects.
        let asking = after_reply.unwrap_or(0).max(after_seen.unwrap_or(0));

        let mut sections = render::Sections::default();
        let mut own_turn = self.continues;
        let told = self.after_takeover(messages, unseen);
        for (index, message) in messages.iter().enumerate().skip(unseen) {
            match kind(message) {
                Kind::HostOnly => {}
                Kind::AgentsMd if self.reads_agents_md => {}
                Kind::AgentsMd => sections.instructions.push(message),
                Kind::Summary if self.continues && self.knows(message) => {}
                Kind::Input if message.id.as_ref().is_some_and(|id| self.refused.contains(id)) => {
                    sections.earlier.push(&REFUSED);
                }
                Kind::Input if index >= asking => sections.current.push(message),
                Kind::Input | Kind::Summary => sections.earlier.push(message),
                reply @ (Kind::Model | Kind::ToolResult) => {
                    if reply == Kind::Model {
                        own_turn = self.continues && self.wrote(message);
                    }
                    if !own_turn && index >= told {
                        sections.earlier.push(message);
                    }
                }
            }
        }
        if sections.current.is_empty() && self.continues {
            // A message that was typed during the agent's last turn, and not delivered then, is the one to answer now.
            let typed = after(&sections.earlier, |message| kind(message) != Kind::Input).unwrap_or(0);
            sections.current = sections.earlier.split_off(typed);
        }
        Some(Handover {
            through: messages.last().and_then(|message| message.id.clone()),
            rebuilt: self.keeps_session && !self.continues && messages.iter().any(|message| self.wrote(message)),
            ..sections.render(self)
        })
    }

    /// What was typed among `messages`, which were added during the agent's turn.
    pub fn interjection(&self, messages: &[Message]) -> Option<Handover> {
        let current = self.typed(messages);
        let through = current.last()?.id.clone();
        Some(Handover { through, ..render::Sections { current, ..Default::default() }.render(self) })
    }

    pub fn typed<'m>(&self, messages: &'m [Message]) -> Vec<&'m Message> {
        let unseen = &messages[self.after_seen(messages).unwrap_or(0)..];
        unseen.iter().filter(|message| kind(message) == Kind::Input).collect()
    }

    /// Whether the agent has seen all that a summary of `messages` would cover. The last message asks for that summary.
    pub fn has_seen_all(&self, messages: &[Message]) -> bool {
        let covered = &messages[..messages.len().saturating_sub(1)];
        self.continues && self.handover(covered, false).is_some_and(|handover| handover.is_empty())
    }

    /// The agent's latest message that carries resume state, as that message's id and the state.
    pub fn logged_state<'m>(&self, messages: &'m [Message]) -> Option<(Option<&'m str>, &'m serde_json::Value)> {
        let state = messages.iter().rev().filter(|message| self.wrote(message)).find_map(|own| own.resume.as_ref())?;
        let last = messages.iter().rfind(|message| self.wrote(message))?;
        Some((last.id.as_deref(), state))
    }

    fn after_seen(&self, messages: &[Message]) -> Option<usize> {
        let seen = self.seen?;
        after(messages, |message| message.id.as_deref() == Some(seen))
    }

    /// Compaction may have removed the last message sent; the agent's own last reply then marks the place.
    fn unseen(&self, messages: &[Message]) -> usize {
        self.after_seen(messages).or_else(|| after(messages, |message| self.wrote(message))).unwrap_or(0)
    }

    /// The index after the agent's last reply in the turn that it took over, which begins at `start`.
    fn after_takeover(&self, messages: &[Message], start: usize) -> usize {
        if !(self.took_over && self.continues) {
            return 0;
        }
        let length = messages[start..].iter().take_while(|message| kind(message) != Kind::Input).count();
        after(&messages[start..start + length], |message| self.wrote(message)).map_or(0, |end| start + end)
    }

    fn wrote(&self, message: &Message) -> bool {
        kind(message) == Kind::Model && message.route.as_deref() == Some(self.route)
    }

    fn knows(&self, summary: &Message) -> bool {
        let holds =
            |known| summary.parts.iter().any(|part| matches!(part, Part::Text { text } if text.contains(known)));
        self.known_summary.is_some_and(holds)
    }
}

/// The index after the last item that matches.
fn after<T>(items: &[T], matches: impl Fn(&T) -> bool) -> Option<usize> {
    items.iter().rposition(matches).map(|index| index + 1)
}
