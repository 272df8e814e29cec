//! One route: a preset or a custom command, with what the user changed about it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::environment::Environment;
use super::fallback::{self, Entry, Fallback};
use super::fields::{Fields, Problem, not_one_of};
use super::invocation::Invocation;
use super::limits::MAX_MS;
use super::mcp_servers::Definitions;
use super::preset::{CUSTOM, Form, Preset, Protocol, preset_ids};
use super::remote::{Machines, Remote};
use super::sandbox::Sandbox;
use super::{HostEnv, arguments, listed};
use crate::common::secrets::{Audience, Secrets, redact_each};
use crate::common::words::{Words, words};
use crate::permissions::Mode;
use crate::process::{Env, with_home, with_homes};
use crate::protocols::one_shot::Input;
use crate::protocols::{McpServer, Wire};

pub const DEFAULT_MODEL: &str = "default";
const DEFAULT_GRACE_MS: u64 = 2000;

/// Equal routes start the same process, so a reload leaves their agents alone.
#[derive(Clone, PartialEq)]
pub struct Route {
    pub name: String,
    pub timeout: Option<Duration>,
    pub grace: Duration,
    pub forward_system_prompt: bool,
    /// The CLI keeps its own session. If not, every turn sends the whole transcript.
    pub keeps_session: bool,
    pub takes_images: bool,
    pub enabled: bool,
    /// The route does not start while it has any.
    pub problems: Vec<Problem>,
    /// Those that are enabled, in the order in which they are tried.
    pub(super) fallbacks: Vec<Fallback>,
    pub(super) fallback_entries: Vec<Entry>,
    /// The route in whose place it runs, if it is a [`Fallback`].
    pub(super) picked: Option<Arc<Route>>,
    pub(super) preset: &'static Preset,
    pub(super) wire: Wire,
    /// The program, after any wrapper.
    pub(super) command: Vec<String>,
    pub(super) args: Vec<String>,
    /// The arguments that stay next to the prompt.
    pub(super) ending: Vec<String>,
    pub(super) models: Vec<Model>,
    pub(super) default_model: Option<String>,
    pub(super) mode: Option<(&'static str, Mode)>,
    pub(super) cwd: Option<String>,
    pub(super) environment: Environment,
    pub(super) sandbox: Sandbox,
    pub(super) mcp_servers: Vec<McpServer>,
    /// Set if it runs on another machine.
    pub(super) remote: Option<Remote>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Model {
    pub id: String,
    pub name: String,
    /// The arguments that select the model. Absent if its id does.
    pub args: Option<Vec<String>>,
    pub context_window: Option<u64>,
}

impl Route {
    pub(super) fn parse(name: &str, value: &Value, host: &HostEnv, servers: &Definitions, machines: &Machines) -> Self {
        let mut fields = Fields::new(format!("agents.{name}"), value);
        let named = read_preset(&mut fields);
        let given = read_command(&mut fields, &value["command"], host);
        let has = |key: &str| !value[key].is_null();
        let only_locates = |preset: &&Preset| {
            !["args", "protocol", "input", "output", "promptVia"].into_iter().any(has)
                && given.as_ref().is_some_and(|command| arguments::only_locates(command, preset))
        };
        let implied = Preset::named(name).filter(|preset| !has("preset") && (!has("command") || only_locates(preset)));
        let preset = named.or(implied);
        let own_binary = || host.binary.to_string_lossy().into_owned();
        let mut command = given
            .or_else(|| preset.map(|preset| vec![preset.program.clone().unwrap_or_else(own_binary)]))
            .map_or_else(Vec::new, |command| with_homes(&command, &host.env));
        if command.first().is_none_or(|program| program.trim().is_empty()) && fields.problems.is_empty() {
            let presets = listed(preset_ids());
            fields.report(
                "command",
                words!(
                    "is missing. Give a command as a list, or a preset: {presets}",
                    "未填写。请以列表形式给出命令，或指定预设：{presets}"
                ),
            );
        }
        let preset = preset.unwrap_or(&CUSTOM);

        let mut invocation = Invocation::read(&mut fields, &host.env);
        invocation.adopt(arguments::take_tail(&mut command, preset), preset);
        let models = read_models(&mut fields, host);
        let wire = invocation.wire(preset, &models, &mut fields);
        let (mut args, ending) = invocation.arguments(preset, &wire);
        let flagged_mode = arguments::take_mode(&mut args, preset);
        let mode = fields.text("permissionMode");
        let own = read_env(&mut fields, host);
        let pass = read_pass_env(&mut fields, &value["passEnv"]);

        let keeps_session = !matches!(wire, Wire::OneShot(options) if options.input == Input::Transcript);
        let mut route = Self {
            name: name.to_owned(),
            cwd: fields.text("cwd").map(|cwd| with_home(&cwd, &host.env)),
            timeout: fields.number("timeoutMs", 1..=MAX_MS).map(Duration::from_millis),
            grace: Duration::from_millis(fields.number("graceMs", 0..=MAX_MS).unwrap_or(DEFAULT_GRACE_MS)),
            enabled: fields.flag("enabled").unwrap_or(true),
            forward_system_prompt: fields.flag("forwardSystemPrompt").unwrap_or(false),
            keeps_session,
            takes_images: keeps_session && (preset.takes_images || preset == &*CUSTOM),
            problems: Vec::new(),
            preset,
            wire,
            command,
            args,
            ending,
            models,
            default_model: None,
            mode: None,
            environment: Environment::new(&host.env, preset, own, &pass),
            mcp_servers: Vec::new(),
            sandbox: Sandbox::read(&mut fields, host),
            fallbacks: Vec::new(),
            fallback_entries: fallback::read(&mut fields),
            picked: None,
            remote: None,
        };
        if let Some(remote) = Remote::read(&mut fields, value, machines, host, &pass) {
            route.make_remote(remote);
        }
        route.set_mode("args", flagged_mode, &mut fields);
        route.set_mode("permissionMode", mode, &mut fields);
        route.set_servers(&mut fields, servers);
        route.problems = fields.finish();
        for Problem { message, .. } in &mut route.problems {
            redact_each!(&route.environment.secrets, Audience::Diagnostics; &mut message.0);
        }
        route
    }

    pub(super) fn find_mode(&self, typed: &str) -> Result<(&'static str, Mode), Words> {
        let choices = self.modes();
        if choices.is_empty() {
            return Err(words!(
                "has no effect on a custom one-shot command; name a preset, or put its flag in args",
                "对自定义的单次命令无效；请指定预设，或把相应参数写入 args"
            ));
        }
        self.speaks_as().mode(typed).ok_or_else(|| not_one_of(typed, &listed(choices)))
    }

    pub(super) fn set_mode(&mut self, key: &str, typed: Option<String>, fields: &mut Fields) {
        match typed.map(|typed| self.find_mode(&typed)) {
            Some(Ok(mode)) => self.mode = Some(mode),
            Some(Err(message)) => fields.report(key, message),
            None => {}
        }
    }

    pub(super) fn modes(&self) -> Vec<&'static str> {
        let has_modes = self.has_preset() || self.wire.is_resident();
        self.speaks_as().modes().map(|(name, _)| name).filter(|_| has_modes).collect()
    }

    /// The preset whose modes and efforts apply: a custom command takes those that its protocol defines.
    pub(super) fn speaks_as(&self) -> &'static Preset {
        match self.wire {
            Wire::Claude if !self.has_preset() => Preset::defining(Protocol::Claude),
            Wire::Codex(_) if !self.has_preset() => Preset::defining(Protocol::Codex),
            _ => self.preset,
        }
    }

    pub(super) fn form(&self, preset: &'static Preset) -> &'static Form {
        if self.wire.is_resident() { &preset.resident } else { &preset.one_shot }
    }

    /// How the lines of stderr start that the CLI writes only because its preset asks for them.
    pub fn log_prefix(&self) -> Option<&'static str> {
        self.form(self.preset).log_prefix.as_deref()
    }

    /// False for a custom command.
    pub fn has_preset(&self) -> bool {
        self.preset != &*CUSTOM
    }

    /// The oldest release of its CLI that is known to work.
    pub fn minimum_version(&self) -> Option<&str> {
        self.preset.minimum_version.as_deref()
    }

    /// The arguments that make the program print its version. A custom command might take them for a task.
    pub fn version_args(&self) -> Option<Vec<String>> {
        let args = self.command.iter().skip(1).cloned().chain(["--version".to_owned()]);
        self.has_preset().then(|| args.collect())
    }

    /// The values of `env`, and the credentials that it inherits.
    pub fn secrets(&self) -> &Secrets {
        &self.environment.secrets
    }
}

fn read_preset(fields: &mut Fields) -> Option<&'static Preset> {
    let typed = fields.text("preset")?;
    let preset = Preset::named(&typed);
    if preset.is_none() {
        let ids = listed(preset_ids());
        fields.report("preset", not_one_of(&typed, &ids));
    }
    preset
}

/// A command given as one string with spaces is a mistake, unless that string is the path of a file.
fn read_command(fields: &mut Fields, value: &Value, host: &HostEnv) -> Option<Vec<String>> {
    match value.as_str().filter(|path| Path::new(&with_home(path, &host.env)).is_file()) {
        Some(_) => Some(vec![fields.text("command")?]),
        None => fields.list("command"),
    }
}

fn read_models(fields: &mut Fields, host: &HostEnv) -> Vec<Model> {
    let mut models: Vec<Model> = Vec::new();
    for (at, item) in fields.items("models").iter().enumerate() {
        let short = serde_json::json!({ "id": item });
        let mut model =
            Fields::new(fields.path_of(&format!("models[{at}]")), if item.is_object() { item } else { &short });
        let id = model.text("id");
        let name = model.text("name");
        let args = model.list("args").map(|args| with_homes(&args, &host.env));
        let context_window = model.number("contextWindow", 1..=u32::MAX.into());
        match id {
            Some(id) if models.iter().any(|model| model.id == id) => {
                model.report("id", words!("\"{id}\" is listed twice", "“{id}”重复出现"))
            }
            Some(id) => models.push(Model { name: name.unwrap_or_else(|| id.clone()), id, args, context_window }),
            None if model.problems.is_empty() => model.report("id", words!("is missing", "未填写")),
            None => {}
        }
        fields.problems.extend(model.finish());
    }
    models
}

fn read_env(fields: &mut Fields, host: &HostEnv) -> Env {
    let mut env = Env::new();
    // An empty value is what `!!js process.env.NAME` gives for a variable that is not set.
    for (name, value) in fields.entries("env").filter(|(_, value)| !value.is_null()) {
        if name.is_empty() || name.contains(['=', '\0']) {
            fields.report("env", words!("takes entries of the form `NAME: value`", "每一项都应写成 `NAME: value`"));
        } else if let Some(value) = fields.text_of(&format!("env.{name}"), value) {
            env.insert(name.clone(), with_home(&value, &host.env));
        }
    }
    env
}

/// A secret that was typed into `passEnv` by mistake is not repeated in the problem.
pub(super) fn read_pass_env(fields: &mut Fields, value: &Value) -> Vec<String> {
    if value.to_string().contains('=') {
        fields.get("passEnv");
        fields.report("passEnv", words!("takes names only; values go in env", "只能填写变量名；值请写在 env 中"));
        return Vec::new();
    }
    fields.list("passEnv").unwrap_or_default()
}
