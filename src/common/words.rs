//! Sentences for a person, in both of dsh's languages.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "words.ts")]
pub struct Words {
    pub en: String,
    pub zh: String,
}

/// Formats both wordings. The names after them are [`Words`], of which each wording takes its own language.
macro_rules! words {
    ($en:literal, $zh:literal $(, $part:ident)* $(,)?) => {
        $crate::common::words::Words { en: format!($en $(, $part = $part.en)*), zh: format!($zh $(, $part = $part.zh)*) }
    };
}
pub(crate) use words;

pub(crate) fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    names.into_iter().map(|name| name.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}

impl Words {
    /// Changes both wordings in the same way, as redacting does.
    #[must_use]
    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        Self { en: change(&self.en), zh: change(&self.zh) }
    }

    pub fn join(parts: impl IntoIterator<Item = Self>, en: &str, zh: &str) -> Self {
        let (english, chinese): (Vec<_>, Vec<_>) = parts.into_iter().map(|part| (part.en, part.zh)).unzip();
        Self { en: english.join(en), zh: chinese.join(zh) }
    }

    /// `locale` is dsh's, such as `zh`.
    pub fn pick(self, locale: &str) -> String {
        if locale.starts_with("zh") { self.zh } else { self.en }
    }
}

/// Text with one wording only, such as a name or what a CLI said.
impl<T: Into<String>> From<T> for Words {
    fn from(text: T) -> Self {
        let en = text.into();
        Self { zh: en.clone(), en }
    }
}
