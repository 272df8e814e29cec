//! Reads a message into a struct so that one odd field costs only that field. The CLIs change their messages between
//! releases, and a request or a turn's end must not be lost over a field that we hardly use.
//!
//! Such a struct has `#[apply(_ => #[serde(default, deserialize_with = "or_default")])]`, and is made by [`read`].

use serde::{Deserialize, Deserializer};
use serde_json::Value;
pub use serde_with::apply;

/// The default, if `value` has another shape altogether.
pub fn read<'a, T: Deserialize<'a> + Default>(value: &'a Value) -> T {
    T::deserialize(value).unwrap_or_default()
}

/// A field that is null or of another type reads as its default. Only for parsed JSON: in text, the parser would
/// stop in the middle of that field.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(field: D) -> Result<T, D::Error> {
    Ok(T::deserialize(field).unwrap_or_default())
}

/// `None` for an empty text.
pub fn nonempty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[apply(_ => #[serde(default, deserialize_with = "or_default")])]
    #[derive(Debug, Default, PartialEq, Deserialize)]
    struct Message<'a> {
        name: &'a str,
        count: Option<u32>,
        tags: Vec<String>,
    }

    #[test]
    fn an_odd_field_spoils_no_other() {
        for odd in [json!(null), json!(-1), json!("2"), json!({ "a": [1] })] {
            let message = json!({ "count": odd, "tags": odd, "name": "kept", "unknown": odd });
            assert_eq!(read::<Message>(&message), Message { name: "kept", ..Message::default() });
            assert_eq!(read::<Message>(&odd), Message::default());
        }
    }
}
