//! What the settings page and `/roles` say about the stored roles.

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::common::words::{Words, words};
use crate::config::Problem;
use crate::edit::EditOutcome;
use crate::roles::RoleSet;

/// A role that is not in force as it is stored, since it has a problem.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "settings.ts")]
pub struct FaultyRole {
    id: String,
    has_last_good: bool,
}

/// `view` is the section as the page shows it.
pub fn faulty_roles(roles: &RoleSet, view: &Value) -> Vec<FaultyRole> {
    let paths: Vec<_> = roles.findings().problems.iter().map(|problem| format!("{}.", problem.path)).collect();
    let ids = view["roles"].as_object().into_iter().flat_map(|roles| roles.keys());
    ids.filter(|id| paths.iter().any(|path| path.starts_with(&format!("roles.{id}."))))
        .map(|id| FaultyRole { id: id.clone(), has_last_good: roles.settings().roles.contains_key(id) })
        .collect()
}

/// Why the save of new roles was refused, if it was.
pub fn not_added(EditOutcome { conflicts, problems }: &EditOutcome) -> Option<Words> {
    let changed = conflicts.iter().map(|path| words!("{path} was changed meanwhile.", "{path} 刚刚在别处被修改。"));
    let wrong =
        problems.iter().map(|Problem { path, message }| message.map(|text| format!("{path} {text}").trim().into()));
    let reasons = Words::join(changed.chain(wrong), "\n", "\n");
    (!reasons.en.is_empty()).then(|| words!("No role was added.\n{reasons}", "没有添加任何角色。\n{reasons}", reasons))
}
