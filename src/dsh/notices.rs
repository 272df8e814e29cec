//! What a notice's message in dsh's log has no room for. It is stored under the notice's English text, which a fork copies.

use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use crate::common::words::Words;
use crate::store::{FactKind, Facts};

#[derive(Debug, Serialize, Deserialize, TS)]
#[ts(export, export_to = "facts.ts")]
pub struct SessionNotice {
    #[ts(type = "import(\"./events.js\").NoticeKind | \"ownTurn\" | \"orchestrate\"")]
    pub kind: String,
    pub text: Words,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    kind: String,
    #[serde(rename = "textZh")]
    translation: Option<String>,
}

impl SessionNotice {
    pub fn put(self, facts: &Facts) {
        facts.put(FactKind::Notice, &self.text.en, json!(Stored { kind: self.kind, translation: Some(self.text.zh) }));
    }

    pub fn load(facts: &Facts, en: String) -> Option<Self> {
        let Stored { kind, translation } = serde_json::from_value(facts.load(FactKind::Notice, &en)?).ok()?;
        Some(Self { kind, text: Words { zh: translation.unwrap_or_else(|| en.clone()), en } })
    }
}
