//! Additions to a CLI's command. A launch adds up overlays from its preset, one for each condition that holds.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::process::Env;

/// Any text in an overlay may hold `{name}` placeholders.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Overlay {
    pub args: Vec<String>,
    /// The route's own `env` wins over these.
    pub env: Env,
    /// Settings in the CLI's own schema. Its preset says how they reach it.
    pub settings: Map<String, Value>,
    /// Private files, by name. `{files}` is their folder.
    pub files: Env,
}

pub type Placeholders<'a> = [(&'a str, &'a str)];

impl Overlay {
    pub fn add(&mut self, overlay: &Self, values: &Placeholders) {
        let filled = |(name, text): (&String, &String)| (name.clone(), fill(text, values));
        self.args.extend(overlay.args.iter().map(|arg| fill(arg, values)));
        self.env.extend(overlay.env.iter().map(filled));
        self.files.extend(overlay.files.iter().map(filled));
        merge(&mut self.settings, fill_map(&overlay.settings, values));
    }
}

/// Mappings merge, lists add up, and anything else replaces.
pub fn merge(into: &mut Map<String, Value>, more: Map<String, Value>) {
    for (key, value) in more {
        match (into.entry(key).or_insert(Value::Null), value) {
            (Value::Object(old), Value::Object(new)) => merge(old, new),
            (Value::Array(old), Value::Array(new)) => old.extend(new),
            (old, new) => *old = new,
        }
    }
}

/// One pass, so that braces in a value stay as they are.
fn fill(template: &str, values: &Placeholders) -> String {
    let mut parts = template.split('{');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let known = values.iter().find_map(|(name, value)| Some([*value, part.strip_prefix(name)?.strip_prefix('}')?]));
        text.extend(known.unwrap_or(["{", part]));
    }
    text
}

fn fill_map(map: &Map<String, Value>, values: &Placeholders) -> Map<String, Value> {
    map.iter().map(|(key, value)| (fill(key, values), fill_value(value, values))).collect()
}

fn fill_value(value: &Value, values: &Placeholders) -> Value {
    match value {
        Value::String(text) => fill(text, values).into(),
        Value::Array(items) => items.iter().map(|item| fill_value(item, values)).collect(),
        Value::Object(map) => fill_map(map, values).into(),
        _ => value.clone(),
    }
}
