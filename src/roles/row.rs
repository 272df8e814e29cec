//! The `subagent-director` row of `cordis.patch.yml`.

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::Findings;
use super::form::{Field, folded};

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "roles.ts")]
pub struct Row {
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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(export, export_to = "roles.ts")]
pub enum BackgroundMode {
    #[default]
    OneShot,
    Continuable,
}

impl Row {
    /// A wrong field keeps its default.
    pub fn parse(row: &Value) -> (Self, Findings) {
        const KEYS: &[&str] = &[
            "subagentProvider",
            "toolName",
            "enableRunInBackground",
            "backgroundMode",
            "maxDepth",
            "applyDefaultRoute",
        ];
        let mut findings = Findings::default();
        let found = &mut findings;
        let form = Field::root(row).form(KEYS, found);
        let depth = form.get("maxDepth");
        let managed = depth.value.as_str().is_some_and(|text| folded(text) == "providermanaged");
        let max_depth = if managed { None } else { depth.count(0, found) };
        let row = Self {
            subagent_provider: form.get("subagentProvider").name(found).unwrap_or_else(|| "spawn".into()),
            tool_name: read_tool_name(&form.get("toolName"), found).unwrap_or_else(|| "subagent_role".into()),
            enable_run_in_background: form.get("enableRunInBackground").flag(found).unwrap_or(true),
            background_mode: read_mode(&form.get("backgroundMode"), found).unwrap_or_default(),
            max_depth: max_depth.or((!managed).then_some(3)),
            max_depth_given: max_depth.is_some(),
            apply_default_route: form.get("applyDefaultRoute").flag(found).unwrap_or(true),
        };
        (row, findings)
    }
}

/// Model APIs refuse a whole request that offers a tool with any other kind of name.
fn read_tool_name(field: &Field, found: &mut Findings) -> Option<String> {
    let name = field.name(found)?;
    let valid = name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if valid { Some(name) } else { field.wrong("must be at most 64 ASCII letters, digits, _ or -", found) }
}

fn read_mode(field: &Field, found: &mut Findings) -> Option<BackgroundMode> {
    match folded(&field.name(found)?).as_str() {
        "oneshot" => Some(BackgroundMode::OneShot),
        "continuable" => Some(BackgroundMode::Continuable),
        _ => field.wrong("must be one-shot or continuable", found),
    }
}
