//! Reads the fields of a mapping as people type them, and says what is wrong with the rest.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use super::listed;
use crate::common::flat_words::FlatMessage;
use crate::common::words::{Words, words};

/// The only key of the mapping that stands for a `!!js` expression which could not be evaluated.
pub const UNEVALUATED: &str = "!!js";

/// A wrong field. It never holds a value of `env`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "config.ts")]
pub struct Problem {
    /// Such as `agents.mine.output`.
    pub path: String,
    #[serde(flatten)]
    pub message: FlatMessage,
}

impl Problem {
    pub fn new(path: String, message: Words) -> Self {
        Self { path, message: FlatMessage(message) }
    }

    /// The path and the message.
    pub fn words(&self) -> Words {
        self.message.map(|message| format!("{}: {message}", self.path))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words().en)
    }
}

/// Each getter gives `None` for a field that is absent, null or wrong, and records the last as a problem.
pub struct Fields<'a> {
    path: String,
    map: Option<&'a Map<String, Value>>,
    known: Vec<&'static str>,
    pub problems: Vec<Problem>,
}

impl<'a> Fields<'a> {
    pub fn new(path: impl Into<String>, value: &'a Value) -> Self {
        let map = mapping(value);
        let mut fields = Self { path: path.into(), map, known: Vec::new(), problems: Vec::new() };
        if map.is_none() && !value.is_null() {
            fields.wrong_type("", &words!("a mapping", "映射"), value);
        }
        fields
    }

    pub fn path_of(&self, key: &str) -> String {
        match (self.path.as_str(), key) {
            ("", "") => "config".to_owned(),
            (whole, "") | ("", whole) => whole.to_owned(),
            (path, key) => format!("{path}.{key}"),
        }
    }

    pub fn report(&mut self, key: &str, message: Words) {
        self.problems.push(Problem::new(self.path_of(key), message));
    }

    fn wrong_type(&mut self, key: &str, wanted: &Words, value: &Value) {
        let found = match value {
            Value::Null => words!("an empty value", "空值"),
            Value::Bool(_) => words!("true or false", "布尔值"),
            Value::Number(_) => words!("a number", "数字"),
            Value::String(_) => words!("text", "文本"),
            Value::Array(_) => words!("a list", "列表"),
            Value::Object(_) if mapping(value).is_some() => words!("a mapping", "映射"),
            Value::Object(_) => {
                return self.report(
                    key,
                    words!(
                        "only `!!js process.env.NAME` can be evaluated outside dsh",
                        "在 dsh 之外只能对 `!!js process.env.NAME` 求值"
                    ),
                );
            }
        };
        self.report(key, words!("must be {wanted}, not {found}", "必须是{wanted}，而不是{found}", wanted, found));
    }

    pub fn get(&mut self, key: &'static str) -> Option<&'a Value> {
        self.known.push(key);
        self.map?.get(key).filter(|value| !value.is_null())
    }

    /// A scalar as text. No argument or variable can hold a NUL.
    pub fn text_of(&mut self, key: &str, value: &Value) -> Option<String> {
        match value {
            Value::String(text) if text.contains('\0') => {
                self.report(key, words!("must not hold a NUL character", "不能包含 NUL 字符"))
            }
            Value::String(text) => return Some(text.clone()),
            Value::Number(_) | Value::Bool(_) => return Some(value.to_string()),
            _ => self.wrong_type(key, &words!("text", "文本"), value),
        }
        None
    }

    /// Text without the space around it. Blank text counts as absent.
    pub fn text(&mut self, key: &'static str) -> Option<String> {
        let value = self.get(key)?;
        Some(self.text_of(key, value)?.trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// A list of texts. One word stands for a list of one.
    pub fn list(&mut self, key: &'static str) -> Option<Vec<String>> {
        let value = self.get(key)?;
        if let Value::Array(items) = value {
            let texts = items.iter().enumerate().filter_map(|(at, item)| self.text_of(&format!("{key}[{at}]"), item));
            return Some(texts.collect());
        }
        if value.is_object() {
            self.wrong_type(key, &words!("a list", "列表"), value);
            return None;
        }
        let text = self.text_of(key, value)?;
        let words: Vec<_> = text.split_whitespace().map(str::to_owned).collect();
        if words.len() > 1 {
            let list = list_form(&words);
            self.report(
                key,
                words!(
                    "must be a list, as no shell splits it. Write {key}: {list}",
                    "必须是列表，因为没有 shell 来拆分它。请写成 {key}: {list}"
                ),
            );
            return None;
        }
        Some(words)
    }

    pub fn entries(&mut self, key: &'static str) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        let value = self.get(key);
        if let Some(value) = value.filter(|value| mapping(value).is_none()) {
            self.wrong_type(key, &words!("a mapping", "映射"), value);
        }
        value.and_then(mapping).into_iter().flatten()
    }

    pub fn items(&mut self, key: &'static str) -> &'a [Value] {
        match self.get(key) {
            Some(Value::Array(items)) => return items,
            Some(value) => self.wrong_type(key, &words!("a list", "列表"), value),
            None => {}
        }
        &[]
    }

    /// One of `choices`, spelled as it is there.
    pub fn choice<'c>(&mut self, key: &'static str, choices: &[&'c str]) -> Option<&'c str> {
        let typed = self.text(key)?;
        let choice = choices.iter().copied().find(|choice| alike(choice, &typed));
        if choice.is_none() {
            self.report(key, not_one_of(&typed, &listed(choices)));
        }
        choice
    }

    pub fn variant<T: std::str::FromStr + strum::VariantNames>(&mut self, key: &'static str) -> Option<T> {
        self.choice(key, T::VARIANTS)?.parse().ok()
    }

    pub fn flag(&mut self, key: &'static str) -> Option<bool> {
        let typed = self.text(key)?;
        let flag = truth(&typed);
        if flag.is_none() {
            self.report(key, not_one_of(&typed, "true, false"));
        }
        flag
    }

    pub fn number(&mut self, key: &'static str, range: RangeInclusive<u64>) -> Option<u64> {
        let typed = self.text(key)?;
        // JavaScript hands large whole numbers over as floats.
        let whole = typed.replace('_', "").parse::<f64>().ok().filter(|number| number.fract() == 0.0 && *number >= 0.0);
        // "2.000" may mean two or two thousand.
        let ambiguous = self.map?[key].is_string() && typed.contains('.');
        let number = whole.map(|number| number as u64).filter(|number| range.contains(number) && !ambiguous);
        if number.is_none() {
            let (least, most) = range.into_inner();
            self.report(
                key,
                words!(
                    "\"{typed}\" is not a whole number from {least} to {most}",
                    "“{typed}”不是 {least} 到 {most} 之间的整数"
                ),
            );
        }
        number
    }

    /// All problems, with one for each key that no getter asked for.
    pub fn finish(mut self) -> Vec<Problem> {
        for key in self.map.into_iter().flat_map(Map::keys) {
            if self.known.contains(&key.as_str()) {
                continue;
            }
            let message = match self.known.iter().find(|known| alike(known, key)) {
                Some(known) => words!("is not a field; write {known}", "不是有效的字段；请写成 {known}"),
                None => not_a_field(&listed(&self.known)),
            };
            self.report(key, message);
        }
        self.problems
    }
}

pub fn not_one_of(typed: &str, choices: &str) -> Words {
    words!("\"{typed}\" is not one of: {choices}", "“{typed}”不在可选值之中：{choices}")
}

pub fn not_a_field(fields: &str) -> Words {
    words!("is not a field; the fields are: {fields}", "不是有效的字段；可用的字段有：{fields}")
}

fn mapping(value: &Value) -> Option<&Map<String, Value>> {
    value.as_object().filter(|map| !map.contains_key(UNEVALUATED))
}

pub fn truth(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// Whether two names differ only in letter case and in how their words are joined.
pub fn alike(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.replace(['-', '_', ' '], "").to_lowercase();
    letters(one) == letters(other)
}

fn list_form(words: &[String]) -> String {
    let plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_./~=".contains(c)) && word != "-";
    let quoted = |word: &String| if plain(word) { word.clone() } else { Value::from(word.as_str()).to_string() };
    format!("[{}]", listed(words.iter().map(quoted)))
}
