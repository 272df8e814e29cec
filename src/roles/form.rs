//! Reads a mapping as people type it, and notes each wrong field under its path.

use serde_json::Value;

use super::Findings;
use crate::config::Problem;

/// Above this likeness to a known key, an unknown one counts as a typo.
const TYPO_LIKENESS: f64 = 0.8;

/// A value and where it stands.
pub struct Field<'a> {
    pub path: String,
    pub value: &'a Value,
}

/// A mapping whose keys have been checked.
pub struct Form<'a> {
    path: String,
    fields: Vec<(&'static str, &'a Value)>,
}

/// Makes `toolFilter`, `tool_filter` and `Tool-Filter` equal.
pub fn folded(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn joined(path: &str, key: &str) -> String {
    if path.is_empty() { key.into() } else { format!("{path}.{key}") }
}

impl<'a> Form<'a> {
    /// An absent key reads as null.
    pub fn get(&self, key: &str) -> Field<'a> {
        let value = self.fields.iter().find(|(name, _)| *name == key).map_or(&Value::Null, |(_, value)| value);
        Field { path: joined(&self.path, key), value }
    }
}

impl<'a> Field<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { path: String::new(), value }
    }

    pub fn child(&self, key: &str, value: &'a Value) -> Self {
        Self { path: joined(&self.path, key), value }
    }

    pub fn wrong<T>(&self, message: impl Into<String>, findings: &mut Findings) -> Option<T> {
        findings.problems.push(Problem { path: self.path.clone(), message: message.into() });
        None
    }

    /// A misspelt key is a problem, since its value would be lost. Any other unknown key is only pointed out.
    pub fn form(&self, keys: &[&'static str], findings: &mut Findings) -> Form<'a> {
        let mut form = Form { path: self.path.clone(), fields: Vec::new() };
        for (key, value) in self.entries(findings) {
            let typed = folded(key);
            let exact = keys.iter().find(|known| *known == key);
            let field = self.child(key, value);
            if let Some(known) = exact.or_else(|| keys.iter().find(|known| folded(known) == typed)) {
                if form.fields.iter().any(|(name, _)| name == known) {
                    field.wrong::<()>(format!("{known} is given twice"), findings);
                }
                form.fields.push((known, value));
            } else if let Some(meant) = keys.iter().find(|known| resembles(&typed, &folded(known))) {
                field.wrong::<()>(format!("unknown field; did you mean {meant}?"), findings);
            } else {
                let message = format!("unknown field, ignored; the fields are {}", keys.join(", "));
                findings.warnings.push(Problem { path: field.path, message });
            }
        }
        form
    }

    pub fn entries(&self, findings: &mut Findings) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        if !self.value.is_object() && !self.value.is_null() {
            self.wrong::<()>("must be a mapping of `key: value` lines", findings);
        }
        self.value.as_object().into_iter().flatten()
    }

    /// Prose, kept as typed. Blank is unset.
    pub fn text(&self, findings: &mut Findings) -> Option<String> {
        match self.value {
            Value::Null => None,
            Value::String(text) => Some(text.clone()).filter(|text| !text.trim().is_empty()),
            Value::Number(_) | Value::Bool(_) => Some(self.value.to_string()),
            _ => self.wrong("must be text; put it in quotes if it starts with { or [, or holds a colon", findings),
        }
    }

    /// An id, without the space around it.
    pub fn name(&self, findings: &mut Findings) -> Option<String> {
        self.text(findings).map(|text| text.trim().to_owned())
    }

    pub fn flag(&self, findings: &mut Findings) -> Option<bool> {
        match self.name(findings)?.to_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => self.wrong("must be true or false", findings),
        }
    }

    pub fn count(&self, least: u64, findings: &mut Findings) -> Option<u64> {
        let count = self.name(findings)?.replace('_', "").parse().ok().filter(|count| *count >= least);
        count.or_else(|| self.wrong(format!("must be a whole number, {least} or more, with no unit"), findings))
    }

    /// A list, or a lone item in its place.
    pub fn items(&self) -> Vec<Self> {
        match self.value {
            Value::Null => Vec::new(),
            Value::Array(items) => items.iter().enumerate().map(|(i, item)| self.child(&i.to_string(), item)).collect(),
            value => vec![Self { path: self.path.clone(), value }],
        }
    }

    /// A list of names, or one text with commas between them.
    pub fn names(&self, findings: &mut Findings) -> Option<Vec<String>> {
        if self.value.is_array() {
            return Some(self.items().iter().filter_map(|item| item.name(findings)).collect());
        }
        let text = self.text(findings)?;
        Some(text.split([',', '，', '、']).map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect())
    }
}

fn resembles(typed: &str, known: &str) -> bool {
    strsim::jaro_winkler(typed, known) > TYPO_LIKENESS || (typed.len() > 3 && known.ends_with(typed))
}
