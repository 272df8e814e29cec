//! Where a CLI keeps the user's rules, trusted folders and plugins, as its preset states it.

use serde::Deserialize;
use serde_json::Value;

use crate::process::overlay::Overlay;

/// Where the user lets the CLI act unasked, which read-only and plan mode must override.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AllowRules {
    /// JSON files, folders of rules, or `${NAME}` alone for JSON in a variable.
    pub files: Vec<String>,
    /// JSON pointers to lists of rules. `each` is added for each `{rule}`.
    pub lists: Vec<String>,
    /// JSON pointers to Mistral Vibe's tables of tools. One that may run unasked counts as a rule.
    pub tables: Vec<String>,
    pub each: Overlay,
    /// Tools whose rules are left as they are, because they change nothing.
    pub reading: Vec<String>,
    /// Tools whose rules are left as they are where commands are confined.
    pub commands: Vec<String>,
    /// JSON pointers to other settings that may allow. `any` is added if one is there, or a folder holds anything.
    pub signs: Vec<String>,
    pub any: Overlay,
    /// Added with `any`, unless commands are confined.
    #[serde(rename = "anyCommand")]
    pub any_command: Overlay,
    /// Flags that give rules.
    pub flags: Vec<String>,
    pub definitions: Definitions,
}

/// Skills, commands and subagents: Markdown files whose front matter gives them rights of their own.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Definitions {
    pub folders: Vec<String>,
    /// The key that lists allow rules.
    pub rules: String,
    /// The key that chooses a mode, and the rules to override if one is freer than the `asking` ones.
    pub mode: String,
    pub asking: Vec<String>,
    pub freed: Vec<String>,
}

/// Where the user tells the CLI to ask.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct AskRules {
    /// Settings besides the files of [`AllowRules`].
    pub files: Vec<String>,
    /// The Markdown files, in the folders of [`AllowRules`], whose front matter counts as settings.
    pub agents: Vec<String>,
    /// JSON pointers to lists of `tool` or `tool(subject)`.
    pub lists: Vec<String>,
    /// JSON pointers to mappings from a tool, and perhaps from a subject, to a decision.
    pub mappings: Vec<String>,
    /// Folders of Gemini CLI's policy files.
    pub policies: Vec<String>,
    /// Folders of extensions, each of which may have a folder `policies`.
    pub extensions: Vec<String>,
    /// JSON pointers to lists of more policy files and folders, and the flags that name some.
    pub policy_lists: Vec<String>,
    pub policy_flags: Vec<String>,
    /// JSON pointers to settings that may deny commands.
    pub denying: Vec<String>,
}

/// The CLI's own record of trusted folders, where a launch depends on it. Outside those it reads no AGENTS.md.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trust {
    pub file: String,
    /// JSON pointers to the mapping from folder to entry, and to the place in an entry that holds `accepted`. A list of
    /// folders needs only the first.
    pub folders: String,
    #[serde(default)]
    pub at: String,
    #[serde(default)]
    pub accepted: Value,
    #[serde(default)]
    pub untrusted: Overlay,
}

/// Where a repository can bring code that the CLI runs whatever it is told. The CLI is not started in such a
/// repository.
#[derive(Deserialize)]
pub struct Plugins {
    /// These count in the working directory and in each folder above it.
    pub folders: Vec<String>,
    pub files: Vec<String>,
    /// Folders of Markdown files, whose front matter counts like those files.
    #[serde(default)]
    pub definitions: Vec<String>,
    /// The keys that list plugins in those files.
    pub keys: Vec<String>,
    #[serde(flatten)]
    pub leave: Leave,
}

/// How the user says that a repository's plugins may run.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Leave {
    /// The variable that a route sets to 0.
    Switch(String),
    Trust(Box<Trust>),
}
