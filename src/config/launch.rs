//! From a route and a turn's wishes to the process that serves them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Map, Value};

use super::environment::{repository_root, variable};
use super::layer::{Layer, Placeholders, merge};
use super::policy::{Level, Policy, Source};
use super::preset::{Form, Mode, Stance};
use super::route::{DEFAULT_MODEL, Route};
use super::tools::Removal;
use super::user_files::{UserFiles, parse_settings};
use super::wishes::Wishes;
use super::{arguments, invalid, listed};
use crate::failure::Failure;
use crate::process::{Command, FILES_DIR};
use crate::protocols::{Setup, Tuning, Wire};

const PLAN_REMINDER: &str = "Plan mode is on. Read and investigate as you need, but change nothing. \
                             Answer with a plan for the user to approve.";
/// A longer persona does not go in an argument: Windows allows a whole command line 32 K.
const MAX_ARGUMENT_BYTES: usize = 16 * 1024;

/// One for the life of the host, so that equal launches stay equal.
static SECRET: LazyLock<String> = LazyLock::new(|| uuid::Uuid::new_v4().simple().to_string());

#[derive(Clone)]
pub struct Launch {
    pub command: Command,
    pub setup: Setup,
    pub tuning: Tuning,
    pub policy: Policy,
    /// A persona that the CLI has no mechanism for. It goes ahead of a session's first prompt.
    pub preamble: Option<String>,
    /// Goes ahead of this turn's prompt: the instruction to plan, where the CLI has no plan mode.
    pub reminder: Option<String>,
}

/// What a turn may do, and why.
struct Grant {
    level: Level,
    source: Source,
    /// The CLI's own mode, if no level says all that it does.
    native: Option<&'static str>,
}

impl Route {
    /// Called when a process is to start and when the wishes change. A live process is kept if `command` and `setup`
    /// come out the same. Refuses what cannot be enforced.
    pub fn launch(&self, cwd: &Path, wishes: &Wishes) -> Result<Launch, Failure> {
        self.check(wishes)?;
        let (preset, form) = (self.preset, self.form(self.preset));
        let cwd = self.cwd.as_ref().map_or_else(|| cwd.to_owned(), |own| cwd.join(own));
        let (model, mut args) = self.model(wishes)?;
        let effort = wishes.effort.clone().filter(|effort| !effort.is_empty());
        let removal = match &wishes.tool_filter {
            _ if wishes.throwaway => Removal::everything(&preset.tools),
            Some(filter) => Removal::of(filter, preset)?,
            None => Removal::default(),
        };
        let denies_edits = removal.needs_read_only(&preset.tools);
        let grant = self.grant(wishes, arguments::take_mode(&mut args, preset))?;
        let stance =
            stance(self.form(self.speaks_as()), if denies_edits { grant.level.min(Level::Ask) } else { grant.level });
        let mode = grant.native.map(str::to_owned).or_else(|| stance.mode.clone());

        let (here, root) = (cwd.to_string_lossy(), repository_root(&cwd).unwrap_or(&cwd).to_string_lossy());
        let values = [
            ("files", FILES_DIR),
            ("cwd", &here),
            ("root", &root),
            ("secret", &SECRET),
            ("mode", mode.as_deref().unwrap_or_default()),
            ("sandbox", stance.sandbox.as_deref().unwrap_or_default()),
        ];
        let mut stack = Layer::default();
        for layer in [&preset.always, &form.always, &stance.layer] {
            stack.add(layer, &values);
        }
        for (name, layer, value) in [("model", &form.model, &model), ("effort", &form.effort, &effort)] {
            let Some((layer, value)) = layer.as_ref().zip(value.as_deref()) else { continue };
            if value.starts_with('-') || value.contains('\0') {
                return Err(invalid(format!("{value:?} is no {name}: the CLI would read it as an option")));
            }
            stack.add(layer, &[("value", value)]);
        }
        let persona = wishes.persona.clone().filter(|persona| !persona.trim().is_empty() && !wishes.throwaway);
        let (instructions, preamble) = self.place_persona(persona, &mut stack);

        let env = self.environment.with(stack.env.clone());
        let user = UserFiles { env: &env, cwd: &cwd };
        if let Some(trust) = preset.trust.as_ref().filter(|trust| !user.trusts(trust)) {
            stack.add(&trust.untrusted, &values);
        }
        if grant.level <= Level::ReadOnly {
            arguments::drop_flags(&mut args, &preset.allow_rules.flags);
            self.override_allow_rules(&user, &mut stack, &values);
        }
        removal.apply(&preset.tools, &mut stack, &values);
        if wishes.throwaway {
            stack.add(&preset.throwaway, &values);
        }
        let mut wire = self.wire.clone();
        let settings = std::mem::take(&mut stack.settings);
        match &mut wire {
            Wire::Codex(options) => options.config = settings,
            _ => self.deliver(settings, &user, &mut stack)?,
        }

        let plan = grant.level == Level::Plan;
        Ok(Launch {
            command: self.command(args, stack, cwd.clone()),
            tuning: Tuning { model, effort, mode, sandbox: stance.sandbox.clone(), plan },
            policy: Policy {
                route: self.name.clone(),
                level: grant.level,
                source: grant.source,
                workspace: cwd.clone(),
                denies_all: wishes.throwaway,
                denies_edits,
            },
            setup: Setup { wire, cwd, instructions, ephemeral: wishes.throwaway },
            preamble,
            reminder: (plan && !stance.plans).then(|| PLAN_REMINDER.to_owned()),
        })
    }

    fn check(&self, wishes: &Wishes) -> Result<(), Failure> {
        self.check_fields()?;
        if self.is_confined() || !(wishes.plan || Level::from(wishes.access) == Level::ReadOnly) {
            return Ok(());
        }
        let (state, step) = match wishes.plan {
            true => ("in plan mode", "Leave plan mode"),
            false => ("read-only", "Set the session's permissions to workspace-write"),
        };
        Err(invalid(format!("the session is {state}, and a custom command cannot be kept from writing"))
            .hint(format!("{step}, or give agents.{} the preset of its CLI.", self.name)))
    }

    pub(super) fn check_fields(&self) -> Result<(), Failure> {
        let problems: Vec<_> = self.problems.iter().map(ToString::to_string).collect();
        if problems.is_empty() { Ok(()) } else { Err(invalid(problems.join("\n"))) }
    }

    /// The model to select by its id, and the route's arguments with the model's own.
    fn model(&self, wishes: &Wishes) -> Result<(Option<String>, Vec<String>), Failure> {
        let wished = wishes.model.as_deref().filter(|id| !id.is_empty() && *id != DEFAULT_MODEL);
        let id = wished.or(self.default_model.as_deref()).unwrap_or(DEFAULT_MODEL);
        let configured = self.models.iter().find(|model| model.id == id);
        if let Some(args) = configured.and_then(|model| model.args.as_ref()) {
            return Ok((None, [arguments::without_repeats(&self.args, args), args.clone()].concat()));
        }
        if id == DEFAULT_MODEL {
            return Ok((None, self.args.clone()));
        }
        if configured.is_none() && !self.wire.is_resident() && !self.is_confined() {
            let ids = listed(self.model_list(&[]).iter().map(|model| &model.id));
            return Err(invalid(format!("there is no model \"{id}\"; the models are: {ids}")));
        }
        let selecting = self.form(self.preset).model.as_ref().map_or(&[][..], |layer| &layer.args);
        Ok((Some(id.to_owned()), arguments::without_repeats(&self.args, selecting)))
    }

    /// `flagged` is a mode that the model's own arguments chose.
    fn grant(&self, wishes: &Wishes, flagged: Option<String>) -> Result<Grant, Failure> {
        let session = if wishes.plan { Level::Plan } else { wishes.access.into() };
        let of_model = flagged.map(|typed| self.find_mode(&typed).map_err(invalid)).transpose()?;
        let caps = wishes.capped || session <= Level::ReadOnly;
        Ok(match of_model.or(self.mode) {
            _ if wishes.throwaway => Grant { level: Level::ReadOnly, source: Source::Cap, native: None },
            Some((name, Mode { level, native })) if !caps || level < session => {
                Grant { level, source: Source::Route, native: native.then_some(name) }
            }
            _ => Grant { level: session, source: if caps { Source::Cap } else { Source::Session }, native: None },
        })
    }

    /// Gives the persona as instructions for the wire or as a preamble, unless the stack takes it.
    fn place_persona(&self, persona: Option<String>, stack: &mut Layer) -> (Option<String>, Option<String>) {
        let Some(text) = &persona else { return (None, None) };
        let fits = |layer: &&Layer| {
            let in_argument = layer.args.iter().any(|arg| arg.contains("{value}"));
            !in_argument || (text.len() <= MAX_ARGUMENT_BYTES && !text.contains('\0'))
        };
        let layer = self.form(self.preset).persona.as_ref().filter(fits);
        if let Some(layer) = layer {
            stack.add(layer, &[("files", FILES_DIR), ("value", text)]);
        }
        match self.wire {
            Wire::Claude | Wire::Codex(_) => (persona, None),
            _ => (None, persona.filter(|_| layer.is_none())),
        }
    }

    /// Makes the CLI ask about what the user's rules would let it do unasked. With no rules the process can stay.
    fn override_allow_rules(&self, user: &UserFiles, stack: &mut Layer, values: &Placeholders) {
        let places = &self.preset.allow_rules;
        let rules = user.allow_rules(places);
        for rule in &rules {
            stack.add(&places.each, &[("rule", rule)]);
        }
        if !rules.is_empty() {
            stack.add(&places.any, values);
        }
    }

    /// Turns `settings` into the arguments, files and variables that carry them to the CLI.
    fn deliver(&self, settings: Map<String, Value>, user: &UserFiles, stack: &mut Layer) -> Result<(), Failure> {
        let delivery = &self.preset.settings;
        if settings.is_empty() {
            return Ok(());
        }
        if let Some(folder) = delivery.overruled_by.iter().find(|folder| !user.entries(folder).is_empty()) {
            let message = format!("{} ignores our restrictions while there are policies in {folder}", self.preset.name);
            return Err(invalid(message));
        }
        let mut whole = delivery.replaces.iter().find_map(|file| user.read(file)).unwrap_or_default();
        if let Some((name, text)) = delivery.variable.as_ref().and_then(|name| Some((name, variable(user.env, name)?)))
        {
            whole = parse_settings(text).ok_or_else(|| invalid(format!("{name} does not hold a JSON object")))?;
        }
        merge(&mut whole, settings);
        if let Some(flag) = &delivery.flag {
            stack.args.extend(whole.iter().flat_map(|(key, value)| [flag.clone(), format!("{key}={value}")]));
        }
        let json = || Value::from(whole.clone()).to_string();
        if let Some(name) = &delivery.variable {
            let escaped = Value::from(FILES_DIR).to_string();
            stack.env.insert(name.clone(), json().replace(escaped.trim_matches('"'), FILES_DIR));
        }
        if let Some(name) = &delivery.file {
            let text = if name.ends_with(".toml") { toml::to_string(&whole) } else { Ok(json()) };
            stack.files.insert(name.clone(), text.map_err(|error| invalid(format!("{name}: {error}")))?);
        }
        stack.add(&delivery.layer, &[("files", FILES_DIR)]);
        Ok(())
    }

    fn command(&self, args: Vec<String>, stack: Layer, cwd: PathBuf) -> Command {
        let delivery = &self.preset.settings;
        let mut env = self.environment.with(stack.env.clone());
        // These carry the route's own value within ours.
        let carriers = delivery.variable.iter().chain(delivery.layer.env.keys());
        env.extend(carriers.filter_map(|name| Some((name.clone(), stack.env.get(name)?.clone()))));
        // Some CLIs believe this before the working directory.
        env.insert("PWD".to_owned(), cwd.to_string_lossy().into_owned());
        let added = arguments::without_repeats(&stack.args, &args);
        Command {
            program: self.command[0].clone(),
            args: [&self.command[1..], &args, &added, &self.ending].concat(),
            env,
            cwd,
            files: stack.files.into_iter().collect(),
            grace: self.grace,
        }
    }
}

fn stance(form: &'static Form, level: Level) -> &'static Stance {
    static AS_IT_IS: LazyLock<Stance> = LazyLock::new(Stance::default);
    let as_root = form.as_root.as_ref().filter(|_| level == Level::Full && is_root());
    as_root.or_else(|| form.levels.range(..=level).next_back().map(|(_, stance)| stance)).unwrap_or(&AS_IT_IS)
}

fn is_root() -> bool {
    #[cfg(unix)]
    return nix::unistd::getuid().is_root();
    #[cfg(not(unix))]
    false
}
