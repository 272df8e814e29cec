//! What has happened in a turn so far, for an agent that has to take it over.

use std::collections::VecDeque;

use indexmap::IndexMap;

use super::render::{MAX_HISTORY_BYTES, MAX_TOOL_BYTES, clip};
use crate::common::events::{Event, Tool, ToolStatus};
use crate::common::turn::{Message, Part, Takeover};

/// It leaves room in a handover for the message that the turn answers.
const MAX_BYTES: usize = MAX_HISTORY_BYTES / 4;
const MAX_TITLE_BYTES: usize = 200;
const MAX_NAMED: usize = 20;

#[derive(Debug, Default)]
pub struct TurnLog {
    messages: VecDeque<Message>,
    bytes: usize,
    /// How many of the oldest messages were dropped for length.
    omitted: usize,
    /// By the agent's id for the call.
    running: IndexMap<String, Tool>,
    /// The titles of the calls that were cut off.
    unfinished: Vec<String>,
    /// The last message that was steered into the turn.
    steered: Option<String>,
}

/// A call that has ended and its outcome, small enough to keep for all of a long conversation.
pub fn call_in_brief(tool: &Tool) -> [Part; 2] {
    [call_of(tool, 2 * MAX_TITLE_BYTES), Part::ToolResult { text: outcome_of(tool) }]
}

fn call_of(tool: &Tool, max_bytes: usize) -> Part {
    let input = || tool.input.as_ref().map(ToString::to_string);
    let arguments = tool.command.clone().or_else(input).unwrap_or_else(|| tool.paths.join(" "));
    let arguments = if arguments.is_empty() { &tool.title } else { &arguments };
    Part::ToolCall { name: tool.name.clone(), arguments: clip(arguments, max_bytes).into() }
}

fn outcome_of(tool: &Tool) -> String {
    match (tool.refused, tool.status, tool.exit_code) {
        (Some(_), ..) => "Not allowed, so it was not done.".to_owned(),
        (_, _, Some(code)) => format!("Exit code {code}."),
        (_, ToolStatus::Failed, _) => "Failed.".to_owned(),
        _ => "Done.".to_owned(),
    }
}

impl TurnLog {
    pub fn hear(&mut self, event: &Event) {
        match event {
            Event::Text { text } => match self.messages.back_mut().map(|last| (&last.source, &mut last.parts[..])) {
                Some((source, [Part::Text { text: said }])) if source == "model" && said.len() < MAX_TOOL_BYTES => {
                    said.push_str(text);
                    self.bytes += text.len();
                }
                _ if text.is_empty() => {}
                _ => self.add("model", Part::Text { text: clip(text, MAX_BYTES / 2).into() }),
            },
            Event::Tool(tool) if tool.status == ToolStatus::Running || tool.outlasts_turn => {
                self.running.insert(tool.id.clone(), Tool::clone(tool));
            }
            Event::Tool(tool) => {
                self.running.shift_remove(&tool.id);
                self.add_call(tool, &outcome_of(tool));
            }
            _ => {}
        }
    }

    /// The agent was given `messages` in mid-turn.
    pub fn steered(&mut self, messages: Vec<&Message>) {
        for message in messages {
            self.steered.clone_from(&message.id);
            self.push(message.clone());
        }
    }

    /// The agent has been stopped, and with it the calls that were still running. Gives their titles.
    pub fn cut_off(&mut self) -> Vec<String> {
        let running = std::mem::take(&mut self.running);
        running.values().for_each(|tool| self.add_call(tool, "UNFINISHED: it was stopped, and may be partly done."));
        let titles = running.values().take(MAX_NAMED).map(|tool| clip(&tool.title, MAX_TITLE_BYTES).into_owned());
        let titles: Vec<_> = titles.collect();
        self.unfinished.extend_from_slice(&titles);
        titles
    }

    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    /// `hides_tools` is for an agent whose output does not show the tools that it ran.
    pub fn takeover(&self, hides_tools: bool) -> Takeover {
        let unfinished = serde_json::Value::from(&self.unfinished[..]);
        let sentences = [
            Some(
                "The agent that was working on the last message could not go on, and you are taking over. It has been \
                 stopped, with all that it had left running in the background. What it did is recorded above: do not do \
                 that again."
                    .to_owned(),
            ),
            (self.omitted > 0).then(|| format!("Its first {} steps are left out for length.", self.omitted)),
            hides_tools.then(|| "It may also have run tools that are not recorded.".to_owned()),
            (!self.unfinished.is_empty()).then(|| format!("These calls were unfinished: {unfinished}.")),
            Some("Check the state of the workspace where you are unsure, and finish the work.".to_owned()),
        ];
        let order = Message::user(sentences.into_iter().flatten().collect::<Vec<_>>().join(" "));
        Takeover { messages: self.messages.iter().cloned().chain([order]).collect(), through: self.steered.clone() }
    }

    fn add_call(&mut self, tool: &Tool, outcome: &str) {
        self.add("model", call_of(tool, MAX_TOOL_BYTES));
        let output = clip(tool.output.text().unwrap_or_default(), MAX_TOOL_BYTES / 2);
        self.add("tool", Part::ToolResult { text: format!("{outcome}\n{output}").trim_end().to_owned() });
    }

    fn add(&mut self, source: &str, part: Part) {
        self.push(Message { source: source.to_owned(), parts: vec![part], ..Message::default() });
    }

    /// What a person has said is never dropped.
    fn push(&mut self, message: Message) {
        self.bytes += message.bytes();
        self.messages.push_back(message);
        let is_agents = |message: &Message| matches!(&*message.source, "model" | "tool");
        while self.bytes > MAX_BYTES
            && let Some(oldest) = self.messages.iter().position(is_agents).and_then(|at| self.messages.remove(at))
        {
            self.bytes -= oldest.bytes();
            self.omitted += 1;
        }
    }
}
