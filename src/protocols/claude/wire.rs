//! The shapes of the frequent lines. Rare ones are parsed as JSON values first, so that a changed field cannot hide them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::tools::Details;
use crate::common::events::Usage;
use crate::common::quota::UsageLimit;
use crate::protocols::{Output, Prompt};

/// All that is needed of a delta, and enough of any other line to tell what it is.
#[derive(Deserialize)]
pub struct Envelope<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    #[serde(borrow)]
    pub event: Option<StreamEvent<'a>>,
    /// Set on a subagent's lines.
    pub parent_tool_use_id: Option<&'a str>,
}

#[derive(Deserialize)]
pub struct StreamEvent<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub delta: Option<Delta>,
    pub message: Option<MessageStart>,
    pub usage: Option<Tokens>,
}

#[derive(Deserialize)]
pub struct Delta {
    pub text: Option<String>,
    pub thinking: Option<String>,
}

#[derive(Default, Deserialize)]
pub struct MessageStart {
    pub id: Option<String>,
    pub usage: Option<Tokens>,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub struct Tokens {
    #[serde(alias = "inputTokens")]
    input_tokens: Option<u64>,
    #[serde(alias = "outputTokens")]
    output_tokens: Option<u64>,
    #[serde(alias = "cacheReadInputTokens")]
    cache_read_input_tokens: Option<u64>,
    #[serde(alias = "cacheCreationInputTokens")]
    cache_creation_input_tokens: Option<u64>,
    #[serde(rename = "costUSD")]
    cost_usd: Option<f64>,
    /// Only Qwen Code sends it, and its input count includes what was cached.
    total_tokens: Option<u64>,
}

impl Tokens {
    /// These counts, with `earlier` for those that are missing.
    pub fn or(self, earlier: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.or(earlier.input_tokens),
            output_tokens: self.output_tokens.or(earlier.output_tokens),
            cache_read_input_tokens: self.cache_read_input_tokens.or(earlier.cache_read_input_tokens),
            cache_creation_input_tokens: self.cache_creation_input_tokens.or(earlier.cache_creation_input_tokens),
            ..self
        }
    }
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        let cached = tokens.cache_read_input_tokens.unwrap_or(0);
        let overlap = if tokens.total_tokens.is_some() { cached } else { 0 };
        Self {
            input_tokens: tokens.input_tokens.unwrap_or(0).saturating_sub(overlap),
            output_tokens: tokens.output_tokens.unwrap_or(0),
            cache_read_tokens: cached,
            cache_write_tokens: tokens.cache_creation_input_tokens.unwrap_or(0),
            cost_usd: tokens.cost_usd,
            pending_tokens: 0,
        }
    }
}

/// A `rate_limit_event` line.
#[derive(Deserialize)]
pub struct RateLimit {
    rate_limit_info: RateLimitInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RateLimitInfo {
    status: String,
    /// The limit that `status` is about.
    rate_limit_type: Option<String>,
    #[serde(flatten)]
    window: Window,
    /// By type. Older releases report only the one limit.
    unified_windows: Option<BTreeMap<String, Window>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Window {
    utilization: Option<f64>,
    resets_at: Option<i64>,
}

impl Window {
    /// `kind` is such as `five_hour`, `seven_day_opus` or `overage`.
    fn limit(&self, kind: &str) -> UsageLimit {
        let lengths = [("five_hour", 5 * 60), ("seven_day", 7 * 24 * 60)];
        let known = lengths.into_iter().find_map(|(name, minutes)| Some((Some(minutes), kind.strip_prefix(name)?)));
        let (minutes, scope) = known.unwrap_or((None, kind));
        UsageLimit {
            minutes,
            scope: Some(scope.replace('_', " ").trim().to_owned()).filter(|scope| !scope.is_empty()),
            used_percent: self.utilization.map(|used| (used * 1000.0).round() / 10.0),
            resets_at: self.resets_at,
        }
    }
}

impl RateLimit {
    fn named(&self) -> UsageLimit {
        let info = &self.rate_limit_info;
        info.window.limit(info.rate_limit_type.as_deref().unwrap_or_default())
    }

    /// The limit that the vendor warns of, if it does.
    pub fn warning(&self) -> Option<UsageLimit> {
        (self.rate_limit_info.status == "allowed_warning").then(|| self.named())
    }

    pub fn limits(&self) -> Vec<UsageLimit> {
        let (info, mut named) = (&self.rate_limit_info, self.named());
        if info.status == "rejected" {
            named.used_percent = Some(100.0);
        }
        let windows = info.unified_windows.iter().flatten().map(|(kind, window)| window.limit(kind));
        windows.chain([named]).filter(|limit| limit.used_percent.is_some()).collect()
    }
}

/// An `assistant` or `user` line.
#[derive(Deserialize)]
pub struct Said<'a> {
    #[serde(borrow)]
    pub message: Message<'a>,
    /// Set when the text is an API failure, not an answer.
    pub error: Option<String>,
    #[serde(default)]
    pub is_api_error_message: bool,
    #[serde(borrow)]
    tool_use_result: Option<&'a serde_json::value::RawValue>,
}

impl Said<'_> {
    /// The tool's structured output. A failed call has a string in its place.
    pub fn details(&self) -> Details {
        self.tool_use_result.and_then(|details| serde_json::from_str(details.get()).ok()).unwrap_or_default()
    }
}

#[derive(Deserialize)]
pub struct Message<'a> {
    pub id: Option<String>,
    #[serde(borrow)]
    content: &'a serde_json::value::RawValue,
}

impl<'a> Message<'a> {
    pub fn blocks(&self) -> Vec<Block<'a>> {
        match serde_json::from_str(self.content.get()) {
            Ok(text) => vec![Block { kind: "text", text: Cow::Owned(text), ..Block::default() }],
            Err(_) => serde_json::from_str(self.content.get()).unwrap_or_default(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    #[serde(borrow, alias = "thinking")]
    pub text: Cow<'a, str>,
    #[serde(alias = "tool_use_id")]
    pub id: String,
    pub name: String,
    pub input: Value,
    pub content: Value,
    pub is_error: Option<bool>,
}

/// The string at `key`, or nothing.
pub fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

/// The array at `key`, or nothing.
pub fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().map_or(&[], Vec::as_slice)
}

pub fn user_message<'a>(prompts: impl IntoIterator<Item = &'a Prompt>) -> Value {
    let mut content = Vec::new();
    for prompt in prompts {
        content.extend(prompt.images.iter().map(|image| {
            json!({"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.data}})
        }));
        // The CLI looks for a command in the last block, and the API refuses an empty one.
        let (context, message) = prompt.split_command().unwrap_or(("", &prompt.text));
        let context = Some(context).filter(|context| !context.is_empty());
        let message = Some(message).filter(|message| !message.is_empty() || prompt.images.is_empty());
        content.extend(context.into_iter().chain(message).map(|text| json!({"type": "text", "text": text})));
    }
    json!({"type": "user", "message": {"role": "user", "content": content}})
}

pub fn control(id: &str, request: &Value, out: &mut Output) {
    out.send(&json!({"type": "control_request", "request_id": id, "request": request}));
}
