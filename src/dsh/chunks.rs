//! One model reply, as the stream of chunks that dsh takes from a provider.

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use crate::common::events::{Finish, Usage};
use crate::common::failure::Cause;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[ts(export, export_to = "playback.ts")]
pub enum Chunk {
    BlockStart {
        index: usize,
        block_type: &'static str,
    },
    TextDelta {
        index: usize,
        text: String,
    },
    ReasoningDelta {
        index: usize,
        text: String,
    },
    ToolCallDelta {
        index: usize,
        id: String,
        name: &'static str,
        arguments_delta: String,
    },
    BlockEnd {
        index: usize,
        block: ReplyBlock,
    },
    Usage {
        usage: Usage,
    },
    Finish {
        reason: StopReason,
        /// dsh stores this with the reply.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[ts(type = "{ response: unknown }", optional)]
        replay_state: Option<Value>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "kebab-case")]
#[ts(export, export_to = "playback.ts")]
pub enum ReplyBlock {
    Text { text: String },
    Reasoning { text: String },
    ToolCall { id: String, name: &'static str, arguments: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[ts(export, export_to = "playback.ts")]
pub enum StopReason {
    Stop,
    ToolCalls,
    MaxTokens,
    Aborted { failure: StopFailure },
    Error { failure: StopFailure },
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "playback.ts")]
pub struct StopFailure {
    /// One of our own: dsh would answer one of its codes with a retry or a compaction.
    code: String,
    message: String,
}

impl From<&Finish> for StopReason {
    fn from(finish: &Finish) -> Self {
        let failure =
            |code: &str, message: &str| StopFailure { code: format!("AGENT_{code}"), message: message.into() };
        match finish {
            Finish::Done => Self::Stop,
            Finish::MaxTokens => Self::MaxTokens,
            Finish::Cancelled => Self::Aborted { failure: failure("STOPPED", "The agent's turn was stopped.") },
            Finish::Failed { failure: why } => {
                let code = match why.cause {
                    Cause::Agent => "ERROR".into(),
                    Cause::RateLimit => "RATE_LIMIT".into(),
                    one_word => format!("{one_word:?}").to_uppercase(),
                };
                Self::Error { failure: failure(&code, &why.message.en) }
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prose {
    Text,
    Reasoning,
}

#[derive(Debug, Default)]
pub struct Reply {
    /// What dsh has yet to be given.
    pub chunks: Vec<Chunk>,
    /// The text so far, without reasoning.
    pub text: String,
    /// The place of the open block, or of the next one.
    index: usize,
    open: Option<(Prose, String)>,
}

impl Reply {
    /// A whole reply of one text.
    pub fn saying(text: String) -> Vec<Chunk> {
        let mut reply = Self::default();
        reply.prose(Prose::Text, text);
        reply.end(StopReason::Stop, Usage::default(), None);
        reply.chunks
    }

    pub fn prose(&mut self, kind: Prose, text: String) {
        if self.open.as_ref().is_none_or(|(open, _)| *open != kind) {
            self.close();
            let block_type = if kind == Prose::Text { "text" } else { "reasoning" };
            self.chunks.push(Chunk::BlockStart { index: self.index, block_type });
        }
        self.open.get_or_insert((kind, String::new())).1.push_str(&text);
        if kind == Prose::Text {
            self.text.push_str(&text);
        }
        let index = self.index;
        self.chunks.push(match kind {
            Prose::Text => Chunk::TextDelta { index, text },
            Prose::Reasoning => Chunk::ReasoningDelta { index, text },
        });
    }

    pub fn tool_call(&mut self, id: &str, name: &'static str, arguments: &impl Serialize) {
        self.close();
        let (index, arguments) = (self.index, json!(arguments).to_string());
        self.chunks.push(Chunk::BlockStart { index, block_type: "tool-call" });
        // dsh takes the time of the first token from a delta. Any further one would only make its page draw every card again.
        if index == 0 {
            self.chunks.push(Chunk::ToolCallDelta { index, id: id.into(), name, arguments_delta: arguments.clone() });
        }
        self.end_block(ReplyBlock::ToolCall { id: id.into(), name, arguments });
    }

    pub fn end(&mut self, reason: StopReason, usage: Usage, resume: Option<Value>) {
        self.close();
        // dsh knows no cost, and pending tokens come again once they are sorted.
        let usage = Usage { cost_usd: None, pending_tokens: 0, ..usage };
        if usage.total() > 0 {
            self.chunks.push(Chunk::Usage { usage });
        }
        self.chunks.push(Chunk::Finish { reason, replay_state: resume.map(|resume| json!({ "response": resume })) });
    }

    fn close(&mut self) {
        match self.open.take() {
            Some((Prose::Text, text)) => self.end_block(ReplyBlock::Text { text }),
            Some((Prose::Reasoning, text)) => self.end_block(ReplyBlock::Reasoning { text }),
            None => {}
        }
    }

    fn end_block(&mut self, block: ReplyBlock) {
        self.chunks.push(Chunk::BlockEnd { index: self.index, block });
        self.index += 1;
    }
}
