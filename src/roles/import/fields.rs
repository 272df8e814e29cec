//! The fields of an agent file, however their keys are spelt.

use indexmap::IndexMap;
use serde_json::Value;

use crate::roles::form::folded;
use crate::words::{Words, words};

/// Those not yet taken, by folded key.
pub struct Fields(IndexMap<String, (String, Value)>);

impl Fields {
    pub fn new(entries: impl IntoIterator<Item = (String, Value)>) -> Result<Self, Words> {
        let mut fields = IndexMap::new();
        for (key, value) in entries {
            if let Some((key, _)) = fields.insert(folded(&key), (key, value)) {
                return Err(words!("{key} is given twice", "{key} 出现了两次"));
            }
        }
        Ok(Self(fields))
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.shift_remove(&folded(key)).map(|(_, value)| value)
    }

    /// Blank is unset.
    pub fn text(&mut self, key: &str) -> Result<Option<String>, Words> {
        match self.take(key) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
            Some(Value::Array(_) | Value::Object(_)) => Err(words!("{key} must be text", "{key} 必须是文本")),
            Some(scalar) => Ok(Some(scalar.to_string())),
        }
    }

    /// The keys that nobody took: those that restrict the agent, and the others.
    pub fn rest(self, restricts: impl Fn(&str, &Value) -> bool) -> (Vec<String>, Vec<String>) {
        let (mut restrictions, mut others) = (Vec::new(), Vec::new());
        for (folded, (key, value)) in self.0.into_iter().filter(|(_, (_, value))| !value.is_null()) {
            if restricts(&folded, &value) { restrictions.push(key) } else { others.push(key) }
        }
        (restrictions, others)
    }
}

/// Whether a folded key may be meant as a restriction, misspelt or newer than this code.
pub fn suggests_restriction(key: &str) -> bool {
    const STEMS: [&str; 8] = ["tool", "permis", "sandbox", "allow", "deny", "readonly", "maxturn", "isolat"];
    STEMS.iter().any(|stem| key.contains(stem)) || (key.len() < 8 && strsim::osa_distance(key, "tools") == 1)
}
