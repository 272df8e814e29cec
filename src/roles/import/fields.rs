//! The fields of an agent file, however their keys are spelt.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use crate::common::words::{Words, words};
use crate::roles::form::folded;

pub struct Fields {
    /// Those not yet taken, by folded key.
    left: IndexMap<String, (String, Value)>,
    /// The keys that were given again with another value.
    repeated: IndexSet<String>,
}

impl Fields {
    /// Of a repeated key the last value counts, unless that could undo a restriction.
    pub fn new(entries: impl IntoIterator<Item = (String, Value)>) -> Result<Self, Words> {
        let (mut left, mut repeated) = (IndexMap::new(), IndexSet::new());
        for (key, value) in entries {
            let name = folded(&key);
            if left.get(&name).is_some_and(|(_, earlier)| *earlier != value) && name != "color" {
                if suggests_restriction(&name) || ["hooks", "websearch"].contains(&name.as_str()) {
                    return Err(words!("{key} is given twice", "{key} 出现了两次"));
                }
                repeated.insert(key.clone());
            }
            left.insert(name, (key, value));
        }
        Ok(Self { left, repeated })
    }

    /// Says which fields lost an earlier value, if any did.
    pub fn note_on_repeats(&self) -> Option<Words> {
        let keys = crate::common::words::listed(&self.repeated);
        (!keys.is_empty()).then(|| words!("only the last value of {keys} was used", "{keys} 只采用了最后一个值"))
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.left.shift_remove(&folded(key)).map(|(_, value)| value)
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
        for (folded, (key, value)) in self.left.into_iter().filter(|(_, (_, value))| !value.is_null()) {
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
