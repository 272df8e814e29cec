//! What Mistral Vibe says in fields of its own.

use serde_json::Value;

use super::usage::Counts;
use crate::common::events::Usage;
use crate::protocols::rpc::text;

/// Gives an update of a call the tool's name in the usual field.
pub fn complete(update: &mut Value) {
    if let Some(name) = text(&update["_meta"]["tool_name"]) {
        update["name"] = name.into();
    }
    // A command's `output` is left empty. The update's content has it.
    if let Some(result) = update.get_mut("rawOutput").and_then(Value::as_object_mut) {
        result.remove("output");
    }
}

/// The session's totals, from the `_meta` of a `usage_update`.
pub fn totals(meta: &Value) -> Option<Usage> {
    let cached = (meta["cachedTokens"].as_u64().unwrap_or_default(), 0);
    Some(Counts::with_cached_input(meta["promptTokens"].as_u64()?, meta["completionTokens"].as_u64()?, cached).usage())
}

/// Its HTTP library puts a link to a page about the status ahead of the API's own words.
pub fn without_link(error: &str) -> Option<String> {
    let (status, rest) = error.split_once("\nFor more information check: ")?;
    Some(format!("{status}: {}", rest.split_once(": ")?.1))
}
