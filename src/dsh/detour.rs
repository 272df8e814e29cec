//! The route that a user picked, for a dsh session whose log ends on a fallback of it.

use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use crate::common::events::RunsOn;
use crate::store::{FactKind, Facts};

#[derive(Debug, Serialize, Deserialize, TS)]
#[ts(export, export_to = "facts.ts")]
pub struct Detour {
    pub picked: RunsOn,
    pub fallback: RunsOn,
}

impl Detour {
    pub fn put(detour: Option<Self>, facts: &Facts, session: &str) {
        facts.put(FactKind::Detour, session, json!(detour));
    }

    /// A fork begins with that of the session it was made from.
    pub fn load(facts: &Facts, session: &str, forked_from: Option<&str>) -> Option<Self> {
        let stored = facts.load(FactKind::Detour, session).or_else(|| facts.load(FactKind::Detour, forked_from?))?;
        serde_json::from_value(stored).ok()
    }
}
