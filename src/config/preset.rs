//! What is known about each agent CLI. The facts are in `presets/`; this is their schema.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use super::arguments::has_flag;
use super::delivery::Delivery;
use super::fields::alike;
use super::lead::Lead;
use super::mcp_servers::ServerSupport;
use super::shell::Shell;
use super::terminal::Terminal;
use super::worktree::ByFolder;
use crate::common::words::Words;
use crate::permissions::tool_filter::{Tools, is_dsh_only};
use crate::permissions::user_files::{AllowRules, AskRules, Plugins, Trust};
use crate::permissions::{KnownTools, Level, Mode, RUN_LATER};
use crate::process::Command;
use crate::process::overlay::Overlay;
use crate::protocols::acp::Dialect;

static PRESETS: LazyLock<Vec<Preset>> = LazyLock::new(|| {
    let sources = [
        include_str!("presets/claude-code.yaml"),
        include_str!("presets/codex.yaml"),
        include_str!("presets/gemini-cli.yaml"),
        include_str!("presets/qwen-code.yaml"),
        include_str!("presets/opencode.yaml"),
        include_str!("presets/copilot.yaml"),
        include_str!("presets/kilo.yaml"),
        include_str!("presets/mistral-vibe.yaml"),
        include_str!("presets/demo.yaml"),
    ];
    sources.iter().map(|source| yaml_serde::from_str(source).expect("a built-in preset fits its schema")).collect()
});

/// The files and folders that an agent may not edit unasked, wherever they are in the workspace.
pub static GUARDED: LazyLock<Vec<&str>> = LazyLock::new(|| {
    PRESETS.iter().flat_map(|preset| &preset.own_files).map(String::as_str).chain(RUN_LATER.iter().copied()).collect()
});

/// What a custom command starts from: no fact at all.
pub static CUSTOM: LazyLock<Preset> = LazyLock::new(Preset::default);

/// A path in a preset may begin with `~`, `${NAME}` or `${NAME:-default}`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Preset {
    pub id: String,
    pub name: String,
    /// Absent for an agent inside our own binary, which is never discovered.
    pub program: Option<String>,
    pub install: Option<String>,
    /// A route of this name that has a `command` and no `preset` is a custom command. Users had such routes first.
    pub yields_name: bool,
    /// The oldest release that the project tests.
    pub minimum_version: Option<String>,
    pub login: Option<Words>,
    pub reads_agents_md: bool,
    pub takes_images: bool,
    /// Ids and names, for the picker until the agent has reported its own.
    pub models: IndexMap<String, String>,
    pub efforts: Vec<String>,
    pub variables: Variables,
    pub modes: IndexMap<String, Mode>,
    /// Other names that a mode has had.
    pub renamed_modes: BTreeMap<String, String>,
    /// Flags that choose a mode, and which; with none named, the flag's value does.
    pub mode_flags: BTreeMap<String, Option<String>>,
    pub known_tools: Option<KnownTools>,
    pub allow_rules: AllowRules,
    pub ask_rules: AskRules,
    pub shell: Option<Shell>,
    pub trust: Option<Trust>,
    pub by_folder: ByFolder,
    pub plugins: Option<Plugins>,
    pub tools: Tools,
    pub lead: Option<Lead>,
    pub terminal: Option<Terminal>,
    /// What the CLI reads from a workspace to decide what it may do or start.
    pub own_files: Vec<String>,
    /// Flags with which the user has taken the CLI's one place for added instructions.
    pub instruction_flags: Vec<String>,
    pub always: Overlay,
    pub throwaway: Overlay,
    pub settings: Delivery,
    pub resident: Form,
    pub one_shot: Form,
}

/// Names of environment variables. One that ends in `*` is a prefix.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Variables {
    /// It can be set up for any vendor's API, so any key may be the one that it lacks.
    pub any_vendor: bool,
    pub endpoints: Vec<String>,
    pub credentials: Vec<String>,
    /// Variables that are no secrets, although dsh takes them for secrets by their names.
    pub harmless: Vec<String>,
    /// Variables that tell the CLI that it runs inside another one.
    pub nesting: Vec<String>,
    pub declined: Option<Declined>,
}

/// Where the CLI notes a key that the user has told it not to use, which it heeds only in a terminal.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declined {
    pub variable: String,
    pub file: String,
    /// A JSON pointer to the list of declined keys, each given by its last characters.
    pub list: String,
}

/// One way to run the CLI: resident, or once for each turn.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Form {
    pub protocol: Option<Protocol>,
    pub dialect: Option<Dialect>,
    /// The agent drops a failed or cancelled prompt from its history.
    pub forgets_unfinished: bool,
    /// The CLI's own HTTP server, which has the token counts that its wire leaves out.
    pub server: Option<Server>,
    pub blocked_by: Option<Switch>,
    /// The defaults of `input`, `output` and `promptVia`.
    pub defaults: BTreeMap<String, String>,
    /// What a route's `args` replace.
    pub args: Vec<String>,
    /// Further arguments, by the value of `input`, `output` or `promptVia`, as in `output=text`. Those for `promptVia`
    /// go last.
    pub formats: BTreeMap<String, Vec<String>>,
    /// Arguments that only this form takes.
    pub marks: Vec<String>,
    /// Added to every launch, with the setup's `{mode}` and `{sandbox}`.
    pub always: Overlay,
    /// The prefix of the log lines that `always` turns on. The protocol reads those lines, and the user is not shown
    /// them.
    pub log_prefix: Option<String>,
    /// A level that is missing takes the setup of the next lower one.
    pub levels: BTreeMap<Level, LevelSetup>,
    /// Replaces the setup for full access when the user is root.
    pub as_root: Option<LevelSetup>,
    /// The flags with which the route's own arguments may have named a model.
    pub model_flags: Vec<String>,
    /// The variables that name its default model, where its protocol may not.
    pub model_variables: Vec<String>,
    /// Each passes a `{value}` that the protocol does not carry.
    pub model: Option<Overlay>,
    pub effort: Option<Overlay>,
    pub persona: Option<Overlay>,
    pub schema: Option<SchemaSupport>,
    /// Gives it our MCP server, where the protocol does not. Absent if the CLI cannot lead in this form.
    pub lead: Option<Overlay>,
    /// Absent if the CLI cannot be given the user's servers in this form. Every ACP agent can.
    pub mcp_servers: Option<ServerSupport>,
}

/// The CLI's own means to make its answer fit a JSON Schema.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct SchemaSupport {
    /// Passes the schema as `{value}`. Absent where the protocol carries it.
    pub overlay: Overlay,
    /// It takes only what OpenAI's strict mode does.
    pub strict: bool,
    /// Flags among the route's own arguments that rule it out.
    pub not_with: Vec<String>,
}

/// A setting of the user's with which the CLI cannot run in some form. Its variable wins over its flags and its files.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    pub variable: String,
    pub flags: Vec<String>,
    pub files: Vec<String>,
    /// A JSON pointer into those files.
    pub at: String,
}

/// How the CLI is set for a level.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LevelSetup {
    pub mode: Option<String>,
    pub sandbox: Option<String>,
    /// The CLI itself tells the model to plan.
    pub plans: bool,
    pub overlay: Overlay,
    /// Added where the CLI's commands are confined.
    pub confined: Overlay,
    /// Where the CLI has a sandbox of its own: added for each `{folder}` of the route's `writable`.
    pub writable: Overlay,
    /// Where the CLI edits unasked: added for each `{name}` of a file or folder that it must leave alone.
    pub guard: Overlay,
    /// Where the CLI would pass over the user's ask rules: added for each `{rule}` in their lists.
    pub asked: Overlay,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Protocol {
    Claude,
    Codex,
    Acp,
}

impl Preset {
    pub fn all() -> &'static [Self] {
        &PRESETS
    }

    /// By its id, or by the name of its program.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|preset| [&preset.id].into_iter().chain(&preset.program).any(|id| alike(id, name)))
    }

    /// The preset whose CLI defines `protocol`, and so the modes that it carries.
    pub fn defining(protocol: Protocol) -> &'static Self {
        Self::all().iter().find(|preset| preset.resident.protocol == Some(protocol)).unwrap_or(&CUSTOM)
    }

    /// The names for `permissionMode`: the CLI's own, then the session's.
    pub fn modes(&self) -> impl Iterator<Item = (&str, Mode)> {
        let session = Level::OF_SESSION.map(|(name, level)| (name, Mode { level, native: false }));
        self.modes.iter().map(|(name, mode)| (name.as_str(), *mode)).chain(session)
    }

    pub fn mode(&self, typed: &str) -> Option<(&str, Mode)> {
        let renamed = self.renamed_modes.iter().find(|(old, _)| alike(old, typed));
        let wanted = renamed.map_or(typed, |(_, new)| new);
        self.modes().find(|(name, _)| alike(name, wanted))
    }
}

/// dsh's names for one of the tools of a preset's CLI, the closest first. Empty if dsh has no such tool.
pub fn dsh_tool_names(preset: &str, tool: &str) -> Vec<&'static str> {
    let names = Preset::named(preset).into_iter().flat_map(|preset| &preset.tools.names);
    names
        .filter(|(_, own)| own.iter().any(|own| own.eq_ignore_ascii_case(tool)))
        .map(|(name, _)| name.as_str())
        .collect()
}

pub fn is_dsh_tool(name: &str) -> bool {
    is_dsh_only(name) || Preset::all().iter().any(|preset| preset.tools.names.contains_key(name))
}

pub fn preset_ids() -> impl Iterator<Item = &'static str> {
    Preset::all().iter().map(|preset| preset.id.as_str())
}

impl PartialEq for Preset {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Server {
    /// The server's user name, unless `user_variable` is set.
    pub user: String,
    pub user_variable: String,
    pub password_variable: String,
}

impl Server {
    /// `USER:PASSWORD` for the server. `None` if the route's arguments choose its port or host name.
    pub fn login(&self, command: &Command) -> Option<String> {
        let user = command.env.get(&self.user_variable).unwrap_or(&self.user);
        let password = command.env.get(&self.password_variable)?;
        let is_placed = ["--port", "--hostname"].iter().any(|flag| has_flag(&command.args, flag));
        (!is_placed).then(|| format!("{user}:{password}"))
    }
}
