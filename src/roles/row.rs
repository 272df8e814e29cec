//! The `subagent-director` row of `cordis.patch.yml`.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::Findings;
use super::form::read_form;
use super::settings::MAX_NUMBER;
use crate::common::words::words;
use crate::config::fields::{Fields, alike};

pub(crate) const ROW_KEYS: &[&str] =
    &["subagentProvider", "toolName", "enableRunInBackground", "backgroundMode", "maxDepth", "applyDefaultRoute"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "roles.ts")]
pub struct ToolOptions {
    /// The transport that starts children, not their model provider.
    pub subagent_provider: String,
    pub tool_name: String,
    pub enable_run_in_background: bool,
    pub background_mode: BackgroundMode,
    /// Null leaves the limit to the transport.
    pub max_depth: Option<u64>,
    /// Whether the user wrote `maxDepth`. If not, a transport that cannot enforce it runs without.
    pub max_depth_given: bool,
    pub apply_default_route: bool,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS, strum::EnumString, strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[ts(export, export_to = "roles.ts")]
pub enum BackgroundMode {
    #[default]
    OneShot,
    Continuable,
}

impl ToolOptions {
    /// A wrong field keeps its default.
    pub fn parse(row: &Value) -> (Self, Findings) {
        let mut findings = Findings::default();
        let row = read_form("", row, ROW_KEYS, &mut findings, |fields, _| {
            let managed =
                fields.get("maxDepth").and_then(Value::as_str).is_some_and(|text| alike(text, "provider-managed"));
            let max_depth = if managed { None } else { fields.number("maxDepth", 0..=MAX_NUMBER) };
            Self {
                subagent_provider: fields.text("subagentProvider").unwrap_or_else(|| "spawn".into()),
                tool_name: read_tool_name(fields).unwrap_or_else(|| "subagent_role".into()),
                enable_run_in_background: fields.flag("enableRunInBackground").unwrap_or(true),
                background_mode: fields.variant("backgroundMode").unwrap_or_default(),
                max_depth: max_depth.or((!managed).then_some(3)),
                max_depth_given: max_depth.is_some(),
                apply_default_route: fields.flag("applyDefaultRoute").unwrap_or(true),
            }
        });
        (row, findings)
    }
}

/// Model APIs refuse a whole request that offers a tool with any other kind of name.
fn read_tool_name(fields: &mut Fields) -> Option<String> {
    let name = fields.text("toolName")?;
    let valid = name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if !valid {
        fields.report(
            "toolName",
            words!(
                "must be at most 64 ASCII letters, digits, _ or -",
                "只能包含 ASCII 字母、数字、_ 或 -，最多 64 个字符"
            ),
        );
    }
    valid.then_some(name)
}
