//! Codex's sandbox for each mode. Where a plain mode allows more than the session, a permission profile takes its place.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Options;
use crate::permissions::shell::UNREADABLE;

const READ_ONLY: &str = "read-only";
const WORKSPACE_WRITE: &str = "workspace-write";
/// Codex describes its own sandbox to the model, which would then ask to leave it for every install and commit.
pub const STAND_IN_NOTE: &str = "Where the sandbox mode is workspace-write, commands also have the network, the \
    temporary folders and git's data, whatever else is said about the sandbox. Install packages and commit without \
    asking for escalated permissions, and ask only after the sandbox has stopped a command.";

/// The user's `sandbox_workspace_write`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WriteSettings {
    writable_roots: Vec<String>,
    network_access: bool,
    exclude_tmpdir_env_var: bool,
    exclude_slash_tmp: bool,
}

#[derive(Default)]
pub struct Sandboxes {
    write: WriteSettings,
    /// By the mode that each stands for.
    profiles: Vec<(&'static str, Value)>,
}

impl Sandboxes {
    pub fn new(options: &Options, mut write: WriteSettings) -> Self {
        write.writable_roots.retain(|root| !options.read_only.iter().any(|it| Path::new(root).starts_with(it)));
        write.writable_roots.extend_from_slice(&options.writable);
        write.exclude_slash_tmp |= options.has_stand_in;
        write.exclude_tmpdir_env_var |= options.has_stand_in;
        // Under such a profile an approved command has only the profile's network, and ours gives that to the others anyway.
        write.network_access |= options.has_stand_in && options.overrides_rules;
        let read_only = || (READ_ONLY, json!({ "extends": ":read-only", "filesystem": {} }));
        let guarding = || (WORKSPACE_WRITE, guarding(options, &write));
        let guards = options.overrides_rules || !(options.guarded.is_empty() && options.read_only.is_empty());
        let mut profiles = [options.overrides_rules.then(read_only), guards.then(guarding)];
        for (_, profile) in profiles.iter_mut().flatten().filter(|_| options.overrides_rules) {
            profile["filesystem"][format!("/{UNREADABLE}")] = "deny".into();
        }
        Self { profiles: profiles.into_iter().flatten().collect(), write }
    }

    /// The settings that define the profiles.
    pub fn definitions(&self) -> Map<String, Value> {
        let defined =
            self.profiles.iter().map(|(mode, profile)| (format!("permissions.{}", name(mode)), profile.clone()));
        // Codex refuses profiles without a default, though every thread and turn of ours names its own sandbox.
        let default = self.profiles.first().map(|_| ("default_permissions".to_owned(), json!(":read-only")));
        defined.chain(default).collect()
    }

    /// The profile that stands for `mode`, if one does.
    pub fn profile(&self, mode: Option<&str>) -> Option<String> {
        self.profiles.iter().find(|(own, _)| Some(*own) == mode).map(|(mode, _)| name(mode))
    }

    pub fn policy(&self, mode: Option<&str>) -> Value {
        match mode {
            Some("danger-full-access") => json!({ "type": "dangerFullAccess" }),
            Some(WORKSPACE_WRITE) => json!({
                "type": "workspaceWrite",
                "writableRoots": self.write.writable_roots,
                "networkAccess": self.write.network_access,
                "excludeTmpdirEnvVar": self.write.exclude_tmpdir_env_var,
                "excludeSlashTmp": self.write.exclude_slash_tmp,
            }),
            _ => json!({ "type": "readOnly", "networkAccess": false }),
        }
    }
}

/// What selects the profile for `mode` in a one-shot command, in place of `--sandbox`. `settings` are the user's.
pub fn one_shot_arguments(options: &Options, settings: &Map<String, Value>, mode: &str) -> Option<[String; 4]> {
    let write = settings.get("sandbox_workspace_write").and_then(|it| WriteSettings::deserialize(it).ok());
    let (_, profile) =
        Sandboxes::new(options, write.unwrap_or_default()).profiles.into_iter().find(|it| it.0 == mode)?;
    let (name, profile) = (name(mode), toml::Value::try_from(profile).ok()?);
    Some(["-c".into(), format!("permissions.{name}={profile}"), "-c".into(), format!("default_permissions={name}")])
}

fn name(mode: &str) -> String {
    format!("dsh-supervisor-{mode}")
}

fn guarding(Options { guarded, read_only, .. }: &Options, write: &WriteSettings) -> Value {
    let in_workspace: Value = guarded.iter().map(|name| (name, "read")).collect();
    let excluded = [(":tmpdir", write.exclude_tmpdir_env_var), (":slash_tmp", write.exclude_slash_tmp)];
    let excluded =
        excluded.into_iter().filter(|(_, is_excluded)| *is_excluded).map(|(place, _)| (place, json!("read")));
    let roots = write.writable_roots.iter().map(|root| (root.as_str(), json!("write")));
    let origins = read_only.iter().map(|origin| (origin.as_str(), json!("read")));
    let filesystem: Value = excluded.chain(roots).chain(origins).chain([(":workspace_roots", in_workspace)]).collect();
    json!({ "extends": ":workspace", "filesystem": filesystem, "network": { "enabled": write.network_access } })
}
