//! [`Words`] in the form that the Node API and `--json` promise: two strings among the fields of their owner, such as
//! `text` and `textZh`. Each type here is meant for a field with `#[serde(flatten)]`.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value};
use ts_rs::{Config, TS};

use super::words::Words;

trait Wordings: Sized {
    /// English, then Chinese. `None` is written as null, and a wording that is not yielded gets no field.
    fn wordings(&self) -> impl Iterator<Item = Option<&str>>;
    fn from_wordings(en: Option<String>, zh: Option<String>) -> Option<Self>;
}

macro_rules! flat {
    ($name:ident($inner:ty), $key:literal, $typescript:literal) => {
        #[derive(Debug, Clone, Default, PartialEq)]
        pub struct $name(pub $inner);

        impl Deref for $name {
            type Target = $inner;

            fn deref(&self) -> &$inner {
                &self.0
            }
        }

        impl DerefMut for $name {
            fn deref_mut(&mut self) -> &mut $inner {
                &mut self.0
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map([$key, concat!($key, "Zh")].into_iter().zip(self.0.wordings()))
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let fields = Map::<String, Value>::deserialize(deserializer)?;
                let [en, zh] = [$key, concat!($key, "Zh")].map(|key| fields.get(key)?.as_str().map(str::to_owned));
                Wordings::from_wordings(en, zh).map(Self).ok_or_else(|| de::Error::missing_field($key))
            }
        }

        impl TS for $name {
            type WithoutGenerics = Self;
            type OptionInnerType = Self;

            fn name(config: &Config) -> String {
                Self::inline(config)
            }

            fn inline(_: &Config) -> String {
                $typescript.to_owned()
            }

            fn inline_flattened(config: &Config) -> String {
                Self::inline(config)
            }
        }
    };
}

flat!(FlatText(Words), "text", "{ text: string, textZh: string, }");
flat!(FlatMessage(Words), "message", "{ message: string, messageZh?: string, }");
flat!(FlatProblem(Option<Words>), "problem", "{ problem: string | null, problemZh: string | null, }");
flat!(FlatFix(Option<Words>), "fix", "{ fix: string | null, fixZh: string | null, }");
flat!(FlatOutput(Option<ToolOutput>), "output", "{ output?: string, outputZh?: string, }");

#[derive(Debug, Clone, PartialEq)]
pub enum ToolOutput {
    /// What the tool gave. It can be megabytes long, so it is not held once for each language.
    Text(String),
    /// A note of ours in its place.
    Note(Words),
}

impl FlatOutput {
    /// A note is given in English.
    pub fn text(&self) -> Option<&str> {
        self.0.as_ref().map(|(ToolOutput::Text(en) | ToolOutput::Note(Words { en, .. }))| en.as_str())
    }

    pub fn translation(&self) -> Option<&str> {
        if let Some(ToolOutput::Note(note)) = &self.0 { Some(&note.zh) } else { None }
    }
}

impl<T: Into<Option<String>>> From<T> for FlatOutput {
    fn from(text: T) -> Self {
        Self(text.into().map(ToolOutput::Text))
    }
}

impl Wordings for Words {
    fn wordings(&self) -> impl Iterator<Item = Option<&str>> {
        [Some(self.en.as_str()), Some(self.zh.as_str())].into_iter()
    }

    fn from_wordings(en: Option<String>, zh: Option<String>) -> Option<Self> {
        en.map(|en| Self { zh: zh.unwrap_or_else(|| en.clone()), en })
    }
}

impl Wordings for Option<Words> {
    fn wordings(&self) -> impl Iterator<Item = Option<&str>> {
        let (en, zh) = self.as_ref().map(|words| (words.en.as_str(), words.zh.as_str())).unzip();
        [en, zh].into_iter()
    }

    fn from_wordings(en: Option<String>, zh: Option<String>) -> Option<Self> {
        Some(Words::from_wordings(en, zh))
    }
}

impl Wordings for Option<ToolOutput> {
    fn wordings(&self) -> impl Iterator<Item = Option<&str>> {
        let wordings = match self {
            None => [None, None],
            Some(ToolOutput::Text(text)) => [Some(text.as_str()), None],
            Some(ToolOutput::Note(Words { en, zh })) => [Some(en.as_str()), Some(zh.as_str())],
        };
        wordings.into_iter().filter(Option::is_some)
    }

    fn from_wordings(en: Option<String>, zh: Option<String>) -> Option<Self> {
        Some(en.map(|en| match zh {
            Some(zh) => ToolOutput::Note(Words { en, zh }),
            None => ToolOutput::Text(en),
        }))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json, to_value};

    use super::*;
    use crate::common::events::{Event, NoticeKind, Tool};
    use crate::common::status::Diagnosis;
    use crate::common::words::words;

    #[test]
    fn a_notice_and_a_diagnosis_have_a_field_for_each_language() {
        let notice = to_value(Event::notice(NoticeKind::Other, words!("No.", "否。"))).unwrap();
        assert_eq!(notice, json!({ "type": "notice", "kind": "other", "text": "No.", "textZh": "否。" }));
        let diagnosis = Diagnosis { problem: FlatProblem(Some(words!("No.", "否。"))), ..Diagnosis::default() };
        let expected = json!({
            "route": "", "found": false, "version": null, "answers": null, "confined": false,
            "problem": "No.", "problemZh": "否。", "fix": null, "fixZh": null,
        });
        assert_eq!(to_value(diagnosis).unwrap(), expected);
    }

    #[test]
    fn only_a_note_gives_a_tool_a_translation() {
        for (output, en, zh) in [
            (None, None, None),
            (Some(ToolOutput::Text("42".into())), Some(json!("42")), None),
            (Some(ToolOutput::Note(words!("No.", "否。"))), Some(json!("No.")), Some(json!("否。"))),
        ] {
            let tool = Tool { output: FlatOutput(output), ..Tool::default() };
            let value = to_value(&tool).unwrap();
            assert_eq!((value.get("output"), value.get("outputZh")), (en.as_ref(), zh.as_ref()));
            assert_eq!(from_value::<Tool>(value).unwrap(), tool);
        }
    }
}
