//! What the user has set in a CLI itself that bears on how it is launched.

use std::path::Path;

use serde_json::Value;

use super::HostEnv;
use super::arguments::has_flag;
use super::preset::{Declined, Preset, Switch};
use crate::permissions::user_files::{Trust, UserFiles, strings_at};
use crate::process::nonempty_variable;

impl HostEnv {
    /// Whether the user has trusted the folder in Claude Code or in Codex.
    pub fn trusts(&self, folder: &Path) -> bool {
        // Codex's preset has no such record, because no launch depends on it.
        let codex = Trust {
            file: "${CODEX_HOME:-~/.codex}/config.toml".into(),
            folders: "/projects".into(),
            at: "/trust_level".into(),
            accepted: "trusted".into(),
            untrusted: Default::default(),
        };
        let claude = Preset::named("claude-code").and_then(|preset| preset.trust.as_ref());
        let user = UserFiles { env: &self.env, cwd: folder };
        claude.into_iter().chain([&codex]).any(|trust| user.trusts(trust))
    }
}

impl Declined {
    /// Whether the user has told the CLI not to use the key that it would inherit.
    pub fn is_declined(&self, user: &UserFiles) -> bool {
        let Some(key) = nonempty_variable(user.env, &self.variable) else { return false };
        let record = Value::from(user.read(&self.file));
        strings_at(&record, &self.list).any(|end| !end.is_empty() && key.trim().ends_with(end))
    }
}

pub(super) fn is_on(value: &Value) -> bool {
    match value.get("enabled").unwrap_or(value) {
        Value::String(text) => !matches!(text.trim().to_lowercase().as_str(), "" | "0" | "false"),
        other => *other == true,
    }
}

impl Switch {
    pub fn is_on(&self, user: &UserFiles, args: &[String]) -> bool {
        let in_file = |file: &String| Value::from(user.read(file)).pointer(&self.at).is_some_and(is_on);
        match nonempty_variable(user.env, &self.variable).filter(|value| !value.trim().is_empty()) {
            Some(value) => is_on(&value.into()),
            None => self.flags.iter().any(|flag| has_flag(args, flag)) || self.files.iter().any(in_file),
        }
    }
}
