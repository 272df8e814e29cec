//! Bounds the number of values in a line of JSON. A parsed value takes a hundred times the room of its text.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

pub const MAX_VALUES: usize = 50_000;
/// Ends an array, or is the last key of an object, whose rest was dropped.
const LEFT_OUT: &str = "[the rest was left out for length]";

/// The line with its long arrays and objects cut short. Strings stay whole.
pub fn bound(line: &[u8]) -> Cow<'_, [u8]> {
    if line.len() <= MAX_VALUES || memchr::memchr3_iter(b',', b'[', b'{', line).nth(MAX_VALUES).is_none() {
        return line.into();
    }
    let (text, mut room) = (String::from_utf8_lossy(line), MAX_VALUES);
    match Within(&mut room).deserialize(&mut serde_json::Deserializer::from_str(&text)) {
        Ok(value) => value.to_string().into_bytes().into(),
        // The line is not JSON, so it is stray output, of which only the start is shown.
        Err(_) => line[..MAX_VALUES].into(),
    }
}

/// Whether [`bound`] has dropped a part of it.
pub fn is_cut(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.last().is_some_and(|last| last == LEFT_OUT) || items.iter().any(is_cut),
        Value::Object(members) => members.contains_key(LEFT_OUT) || members.values().any(is_cut),
        _ => false,
    }
}

/// Reads one value, and counts what it holds off the room that is left.
struct Within<'a>(&'a mut usize);

impl<'de> DeserializeSeed<'de> for Within<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        *self.0 = self.0.saturating_sub(1);
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident: $type:ty),*) => {
        $(fn $visit<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        })*
    };
}

impl<'de> Visitor<'de> for Within<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while *self.0 > 0 {
            let Some(item) = source.next_element_seed(Within(self.0))? else { return Ok(items.into()) };
            items.push(item);
        }
        if source.next_element::<IgnoredAny>()?.is_some() {
            while source.next_element::<IgnoredAny>()?.is_some() {}
            items.push(LEFT_OUT.into());
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while *self.0 > 0 {
            let Some(key) = source.next_key()? else { return Ok(members.into()) };
            // Some room is kept back, or one huge member would crowd out the id or the status that follows it.
            let reserved = *self.0 / 8;
            *self.0 -= reserved;
            members.insert(key, source.next_value_seed(Within(self.0))?);
            *self.0 += reserved;
        }
        while source.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {
            if !members.contains_key(LEFT_OUT) {
                members.insert(LEFT_OUT.to_owned(), Value::Null);
            }
        }
        Ok(members.into())
    }
}
