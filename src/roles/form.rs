//! Reads the mappings of the settings and the row, whose keys people spell in many ways.

use serde_json::{Map, Value};

use super::Findings;
use crate::common::words::words;
use crate::config::Problem;
use crate::config::fields::{Fields, not_a_field};

/// Above this likeness to a known key, an unknown one counts as a typo.
const TYPO_LIKENESS: f64 = 0.8;

/// Makes `toolFilter`, `tool_filter` and `Tool-Filter` equal.
pub fn folded(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Has `read` take the fields of a mapping under the spelling in `keys`.
///
/// A misspelt key is a problem, since its value would be lost. Any other unknown key is only a warning.
pub fn read_form<T>(
    path: &str,
    value: &Value,
    keys: &[&str],
    findings: &mut Findings,
    read: impl FnOnce(&mut Fields, &mut Findings) -> T,
) -> T {
    let mut typed = Fields::new(path, value);
    let mut respelled = Map::new();
    for (key, value) in value.as_object().into_iter().flatten() {
        if let Some(known) = known_as(key, keys) {
            if respelled.insert(known.into(), value.clone()).is_some() {
                typed.report(key, words!("{known} is given twice", "{known} 出现了两次"));
            }
        } else if let Some(meant) = meant(key, keys) {
            typed.report(key, words!("is not a field; did you mean {meant}?", "不是有效的字段；是否想写 {meant}？"));
        } else {
            findings.warnings.push(Problem::new(typed.path_of(key), not_a_field(&keys.join(", "))));
        }
    }
    findings.problems.append(&mut typed.problems);
    let respelled = Value::Object(respelled);
    let mut fields = Fields::new(path, &respelled);
    let read = read(&mut fields, findings);
    findings.problems.append(&mut fields.problems);
    read
}

/// The one of `keys` that `key` spells.
pub fn known_as<'a>(key: &str, keys: &[&'a str]) -> Option<&'a str> {
    let known = || keys.iter().copied();
    known().find(|known| *known == key).or_else(|| known().find(|known| folded(known) == folded(key)))
}

/// The one of `keys` that `key` spells, or else is most likely a typo of.
pub fn meant<'a>(key: &str, keys: &[&'a str]) -> Option<&'a str> {
    let typed = folded(key);
    let likeness = |known: &&str| strsim::jaro_winkler(&typed, &folded(known));
    let similar = keys.iter().copied().filter(|known| resembles(&typed, &folded(known)));
    similar.max_by(|one, other| likeness(one).total_cmp(&likeness(other)))
}

fn resembles(typed: &str, known: &str) -> bool {
    strsim::jaro_winkler(typed, known) > TYPO_LIKENESS || (typed.len() > 3 && known.ends_with(typed))
}

/// Text as it was typed, with the space around it. Blank text counts as absent.
pub fn prose(fields: &mut Fields, key: &'static str) -> Option<String> {
    let value = fields.get(key)?;
    fields.text_of(key, value).filter(|text| !text.trim().is_empty())
}

/// A list of names, or one text with commas between them.
pub fn names(fields: &mut Fields, key: &'static str) -> Option<Vec<String>> {
    let typed = match fields.get(key)? {
        Value::String(_) => split_names(&fields.text(key)?).map(Into::into).collect(),
        _ => fields.list(key)?,
    };
    Some(typed.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).map(Into::into).collect())
}

pub fn split_names(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', '，', '、']).map(str::trim).filter(|name| !name.is_empty())
}
