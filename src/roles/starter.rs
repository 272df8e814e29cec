//! Six roles to begin with. None names a route, so each runs on the default or the parent's.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::import::Additions;
use super::{RoleSet, Settings};
use crate::common::words::Words;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export, export_to = "commands.ts")]
pub enum Language {
    En,
    Zh,
}

/// The starter roles whose ids are free.
pub fn additions(role_set: &RoleSet, language: Language) -> Result<Additions, Words> {
    let text = match language {
        Language::En => include_str!("starter/en.yaml"),
        Language::Zh => include_str!("starter/zh.yaml"),
    };
    let (starters, _) = Settings::parse(&yaml_serde::from_str(text).map_err(|error| error.to_string())?);
    let mut additions = Additions::to(role_set)?;
    for (id, role) in &starters.roles {
        additions.offer(role_set, id, role, false);
    }
    Ok(additions.reported(Vec::new()))
}
