//! dsh's messages as the core's.

use serde::Deserialize;
use serde_json::Value;
use ts_rs::TS;

use crate::common::events::Image;
use crate::common::turn::{Message, Part};

#[derive(Debug, Deserialize, TS)]
#[ts(export, export_to = "playback.ts")]
pub struct DshHistory {
    #[ts(type = "unknown[]")]
    messages: Vec<DshMessage>,
    /// For each image block, in order, the image or why it could not be read.
    #[ts(type = "(import(\"./events.js\").Image | string)[]")]
    images: Vec<Attachment>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Attachment {
    Read(Image),
    Lost(String),
}

/// On newer hosts, a message that is in no log has no id and no source.
#[derive(Debug, Deserialize)]
struct DshMessage {
    id: Option<String>,
    role: String,
    #[serde(default)]
    source: Source,
    content: Vec<Block>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Source {
    kind: String,
    /// dsh 0.1 names a plugin here.
    plugin: Option<String>,
    /// Other kinds of source are free to give these names to anything.
    #[serde(default)]
    provider: Value,
    #[serde(default)]
    replay_state: Value,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Block {
    Text {
        text: String,
    },
    Image {},
    ToolCall {
        name: String,
        arguments: String,
    },
    ToolResult {
        content: Vec<Block>,
    },
    #[serde(other)]
    Other,
}

impl From<DshHistory> for Vec<Message> {
    fn from(DshHistory { messages, images }: DshHistory) -> Self {
        let mut images = images.into_iter();
        let convert = |DshMessage { id, role, mut source, content }| {
            // Newer hosts give a tool's result a role of its own instead of a block.
            let content = if role == "tool" { vec![Block::ToolResult { content }] } else { content };
            Message {
                id,
                route: source.provider.as_str().filter(|_| source.kind == "model").map(String::from),
                resume: source.replay_state.get_mut("response").map(Value::take).filter(|it| !it.is_null()),
                source: source.plugin.unwrap_or(source.kind),
                parts: content.into_iter().filter_map(|block| part_of(block, &mut images)).collect(),
            }
        };
        messages.into_iter().map(convert).collect()
    }
}

fn part_of(block: Block, images: &mut impl Iterator<Item = Attachment>) -> Option<Part> {
    Some(match block {
        Block::Text { text } => Part::Text { text },
        Block::Image {} => match images.next()? {
            Attachment::Read(image) => Part::Image(image),
            // One lost attachment must not make the whole conversation unusable.
            Attachment::Lost(why) => {
                Part::Text { text: format!("[An image was attached here but could not be read: {why}]") }
            }
        },
        Block::ToolCall { name, arguments } => Part::ToolCall { name, arguments },
        Block::ToolResult { content } => {
            let text_of = |block| if let Block::Text { text } = block { text } else { String::new() };
            Part::ToolResult { text: content.into_iter().map(text_of).collect() }
        }
        Block::Other => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_image_goes_to_its_block_and_unknown_blocks_are_left_out() {
        let (image, text) = (json!({ "type": "image", "attachment": 1 }), json!({ "type": "text", "text": "seen" }));
        let source = json!({ "kind": "model", "provider": "codex", "replayState": { "response": 7 } });
        let messages = json!([
            { "role": "user", "source": { "kind": "plugin", "plugin": "ours" }, "content": [image] },
            { "role": "assistant", "source": source, "content": [{ "type": "reasoning", "text": "hm" }] },
            { "role": "tool", "content": [image, text] },
            { "role": "user", "content": [image] },
        ]);
        let history = json!({ "messages": messages, "images": ["gone", { "mediaType": "image/png", "data": "AA" }] });
        let [lost, reply, result, read] = &Vec::from(serde_json::from_value::<DshHistory>(history).unwrap())[..] else {
            panic!()
        };
        assert!(lost.source == "ours" && matches!(&lost.parts[..], [Part::Text { text }] if text.ends_with("gone]")));
        assert_eq!((reply.route.as_deref(), &reply.resume, reply.parts.len()), (Some("codex"), &Some(json!(7)), 0));
        assert!(matches!(&result.parts[..], [Part::ToolResult { text }] if text == "seen"));
        assert!(matches!(&read.parts[..], [Part::Image(image)] if image.data == "AA"));
    }
}
