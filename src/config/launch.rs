//! From a route and a turn's settings to the process that serves them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::environment::SERVER_PASSWORD;
use super::lead;
use super::preset::{GUARDED, is_dsh_tool};
use super::route::{DEFAULT_MODEL, Route};
use super::worktree::point_at;
use super::{arguments, invalid, listed};
use crate::common::failure::Failure;
use crate::common::isolation::Copied;
use crate::common::turn::TurnSettings;
use crate::common::words::{Words, words};
use crate::permissions::shell::{Orders, StandIn};
use crate::permissions::tool_filter::Removal;
use crate::permissions::user_files::{Leave, UserFiles, UserRules, repository_root};
use crate::permissions::{Level, Policy, sandbox};
use crate::process::overlay::Overlay;
use crate::process::{Command, FILES_DIR, nonempty_variable};
use crate::protocols::{Setup, Tuning, Wire, codex, one_shot};

const PLAN_REMINDER: &str = "Plan mode is on. Read and investigate as you need, but change nothing. \
                             Answer with a plan for the user to approve.";
const CODEX_SETTINGS: &str = "${CODEX_HOME:-~/.codex}/config.toml";
/// A longer text does not go in an argument: Windows allows a whole command line 32 K.
const MAX_ARGUMENT_BYTES: usize = 16 * 1024;

#[derive(Clone)]
pub struct Launch {
    pub command: Command,
    pub setup: Setup,
    pub tuning: Tuning,
    pub policy: Policy,
    /// That of the agent's commands, or of the whole agent.
    pub sandbox: Option<sandbox::Policy>,
    /// Or why the CLI's commands do not run in our sandbox.
    pub stand_in: Result<StandIn, Words>,
    /// The CLI makes changes without a request, so its rights are those that it had when its turn began.
    pub acts_unasked: bool,
    /// The CLI reads AGENTS.md by itself in this folder.
    pub reads_agents_md: bool,
    /// A persona that the CLI has no mechanism for. It goes ahead of a session's first prompt.
    pub preamble: Option<String>,
    /// Goes ahead of this turn's prompt: the instruction to plan, where the CLI has no plan mode.
    pub reminder: Option<String>,
    /// The CLI itself is given the schema of the answer, beside the prompt that asks for it.
    pub passes_schema: bool,
    /// For the user, with a process's first turn.
    pub warning: Option<Words>,
}

fn can_pass(overlay: &Overlay, value: &str) -> bool {
    let in_argument = overlay.args.iter().any(|arg| arg.contains("{value}"));
    !in_argument || (value.len() <= MAX_ARGUMENT_BYTES && !value.contains('\0'))
}

impl Launch {
    /// The first orders for its stand-in shell, if it has one.
    pub fn orders(&self) -> Option<Orders> {
        self.stand_in.is_ok().then(|| Orders { sandbox: self.sandbox.clone(), approvals: Vec::new() })
    }
}

impl Route {
    /// Called when a process is to start and when the settings change. A live process is kept if `command` and `setup`
    /// come out the same. Refuses what cannot be enforced.
    pub fn launch(&self, workspace: &Path, settings: &TurnSettings) -> Result<Launch, Failure> {
        self.check_fields()?;
        self.check_is_here()?;
        let (preset, form) = (self.preset, self.form(self.preset));
        let worktree = settings.worktree.as_deref();
        let users_cwd = self.folder_for(&worktree.map_or_else(|| workspace.to_owned(), |it| it.users_path(workspace)));
        let cwd = worktree.map_or_else(|| users_cwd.clone(), |worktree| worktree.own_folder(&users_cwd));
        let (model, mut args) = self.model(settings)?;
        let effort = settings.effort.clone().filter(|effort| !effort.is_empty());
        let removal = match &settings.tool_filter {
            _ if settings.throwaway => Removal::everything(&preset.tools),
            Some(filter) => Removal::of(filter, &preset.tools, &preset.name, is_dsh_tool)?,
            None => Removal::default(),
        };
        let denies_edits = removal.needs_read_only(&preset.tools);
        let grant = self.grant(settings, arguments::take_mode(&mut args, preset), workspace, &cwd)?;
        let cli_level = if denies_edits { grant.level.min(Level::ReadOnly) } else { grant.level };
        let level_setup = self.form(self.speaks_as()).level_setup(cli_level);
        let mode = grant.native.map(str::to_owned).or_else(|| level_setup.mode.clone());

        let (here, root) = (cwd.to_string_lossy(), repository_root(&cwd).unwrap_or(&cwd).to_string_lossy());
        let values = [
            ("files", FILES_DIR),
            ("cwd", &here),
            ("root", &root),
            ("secret", &SERVER_PASSWORD),
            ("mode", mode.as_deref().unwrap_or_default()),
            ("sandbox", level_setup.sandbox.as_deref().unwrap_or_default()),
        ];
        let mut stack = Overlay::default();
        for overlay in [&preset.always, &form.always, &level_setup.overlay] {
            stack.add(overlay, &values);
        }
        for (name, overlay, value) in [("model", &form.model, &model), ("effort", &form.effort, &effort)] {
            let Some((overlay, value)) = overlay.as_ref().zip(value.as_deref()) else { continue };
            if value.starts_with('-') || value.contains('\0') {
                return Err(invalid(format!("{value:?} is no {name}: the CLI would read it as an option")));
            }
            stack.add(overlay, &[("value", value)]);
        }
        for name in GUARDED.iter() {
            stack.add(&level_setup.guard, &[("name", name)]);
        }
        let persona = settings.persona.clone().filter(|persona| !persona.trim().is_empty() && !settings.throwaway);
        let (instructions, preamble) = self.place_persona(persona, &mut stack);
        let schema = self.place_schema(settings, &args, &mut stack)?;

        let env = self.environment.with(stack.env.clone());
        let user = UserFiles { env: &env, cwd: &cwd };
        let copied = settings.copied.as_deref();
        self.check_plugins(&user, &users_cwd, copied)?;
        self.check_switch(&user, &args)?;
        let distrust = preset
            .trust
            .as_ref()
            .filter(|trust| !user.trusts_original(trust, &users_cwd, copied.map(|it| it.is_trusted)));
        if let Some(trust) = distrust {
            stack.add(&trust.untrusted, &values);
        }
        // A flag that the user has given too is not repeated. The flags added from here on are restrictions, and are
        // always passed.
        stack.args = arguments::without_repeats(&stack.args, &args);
        let absorbed = preset.settings.absorbs.as_ref().and_then(|flag| arguments::take_value(&mut args, flag));
        let policies = arguments::values(&args, &preset.ask_rules.policy_flags);
        let rules = UserRules::read(&preset.allow_rules, &preset.ask_rules, &user, absorbed.as_ref(), &policies);
        for rule in rules.listed_asks() {
            stack.add(&level_setup.asked, &[("rule", rule)]);
        }
        let carried = worktree.map(|worktree| preset.by_folder.carried(worktree, &user, &rules));
        let carried = carried.or_else(|| copied.map(|copied| preset.by_folder.copied(copied))).unwrap_or_default();
        stack.add(&carried, &[]);
        if grant.level <= Level::ReadOnly {
            arguments::drop_flags(&mut args, &preset.allow_rules.flags);
        }
        let relay = settings.leading.as_ref().map(|leading| &leading.relay).filter(|_| self.takes_server(&user));
        let facts = preset.lead.as_ref().filter(|_| relay.is_some());
        if let Some(lead) = facts.filter(|_| removal.is_allow_list()) {
            arguments::drop_flags(&mut args, &lead.server_flags);
        }
        // An allow list can name no tool of a server.
        let has_servers = !removal.is_allow_list();
        let is_given = has_servers && !self.withholds_servers(grant.level);
        let servers = if is_given { self.place_servers(&mut stack) } else { Vec::new() };
        let bounds = self.sandbox_policy_in(&cwd, worktree);
        // A CLI's own sandbox cannot be told by a flag to leave out a part of a folder.
        for folder in bounds.writable.iter().filter(|it| !bounds.origins.iter().any(|origin| origin.starts_with(it))) {
            stack.add(&level_setup.writable, &[("folder", &folder.to_string_lossy())]);
        }
        let stand_in = if settings.throwaway { Err(Words::default()) } else { self.stand_in(&user, &rules, &args) };
        let completed = |stand_in: Option<&StandIn>| {
            let mut stack = stack.clone();
            if grant.level <= Level::ReadOnly {
                stack.add(&rules.overrides(stand_in.is_some()), &[]);
            }
            if let Some(stand_in) = stand_in {
                stack.add(&self.shell_overlay(stand_in, level_setup, &grant, &rules), &[]);
            }
            let only = facts.map(|lead| &lead.only).or(preset.tools.only.as_ref());
            removal.apply(&preset.tools, only, &mut stack, &values);
            if let Some((relay, overlay)) = relay.zip(form.lead.as_ref()) {
                lead::add(overlay, relay, &mut stack);
            }
            if settings.throwaway {
                stack.add(&preset.throwaway, &values);
            }
            stack
        };
        let unproved = stand_in.as_ref().is_ok_and(|it| it.cli.needs_preload()).then(|| completed(None));
        let mut stack = completed(stand_in.as_ref().ok());
        let mut wire = self.wire.clone();
        let codex_options = || {
            let [writable, read_only] = [&bounds.writable, &bounds.origins]
                .map(|folders| folders.iter().map(|it| it.to_string_lossy().into_owned()).collect());
            // Without our sandbox, a rule is how the user lets Codex commit or reach the network.
            let confines = cli_level <= Level::ReadOnly || (cli_level < Level::Full && stand_in.is_ok());
            let (overrides_rules, has_stand_in) = (confines && rules.has_signs(), stand_in.is_ok());
            codex::Options { overrides_rules, has_stand_in, writable, read_only, ..codex::Options::default() }
        };
        // A one-shot Codex that would take its user's rules out of the sandbox gets a profile instead.
        if let Some(mode) =
            level_setup.sandbox.as_deref().filter(|_| !wire.is_resident() && cli_level > Level::ReadOnly)
            && let options @ codex::Options { overrides_rules: true, .. } = codex_options()
            && let Some(profile) =
                codex::one_shot_arguments(&options, &user.read(CODEX_SETTINGS).unwrap_or_default(), mode)
        {
            arguments::drop_flags(&mut stack.args, &["--sandbox", "--add-dir"].map(str::to_owned));
            stack.args.extend(profile);
        }
        match (&mut wire, unproved) {
            (Wire::Codex(options), _) => {
                let (config, guarded) = (std::mem::take(&mut stack.settings), self.guarded_in(&cwd));
                let api_key = nonempty_variable(&env, codex::ApiKey::VARIABLE).map(|key| codex::ApiKey(key.into()));
                stack.args.extend(api_key.iter().flat_map(|_| codex::ApiKey::ARGUMENTS.map(String::from)));
                *options = codex::Options { config, api_key, guarded, mcp_servers: servers.clone(), ..codex_options() };
            }
            (_, Some(unproved)) => {
                let confined = std::mem::replace(&mut stack, unproved);
                preset.settings.deliver_on_proof(&mut stack, confined, &user)?;
            }
            (_, None) => preset.settings.deliver(&mut stack, absorbed.as_deref(), &user)?,
        }

        let mut command = self.command(args, stack, &user);
        // The route's own `env` may name the user's file, which knows nothing of the worktree.
        command.env.extend(carried.env);
        worktree.iter().for_each(|worktree| point_at(worktree, &mut command.env));
        command.lock = worktree.map(|worktree| worktree.state.clone());
        stand_in.iter().for_each(|stand_in| self.install(stand_in, &mut command));
        if let Wire::Acp(options) = &mut wire {
            options.server_login = form.server.as_ref().and_then(|server| server.login(&command));
            let named = form.model_variables.iter().find_map(|name| nonempty_variable(&command.env, name));
            options.default_model = named.map(str::to_owned);
            (options.mcp_server, options.users_servers) = (relay.map(lead::server), servers);
        }

        let plan = grant.level == Level::Plan;
        let launch = Launch {
            command,
            sandbox: stand_in.as_ref().ok().and_then(|it| self.command_policy(it, bounds, cli_level, &grant)),
            acts_unasked: grant.native.is_some() || level_setup.sandbox.is_some() || !wire.is_resident(),
            tuning: Tuning { model, effort, mode, sandbox: level_setup.sandbox.clone(), plan, schema: schema.clone() },
            policy: Policy {
                route: self.name.clone(),
                level: grant.level,
                bounds: grant.bounds.clone(),
                workspace: cwd.clone(),
                worktree: settings.worktree.clone(),
                guarded: &GUARDED,
                known: self.speaks_as().known_tools.as_ref(),
                ask_rules: rules.asks(self.command_tools()),
                confines_commands: stand_in.is_ok(),
                denies_all: settings.throwaway,
                denies_edits,
                delegation_prefix: facts.map(|lead| lead.tool_prefix.as_str()),
            },
            passes_schema: schema.is_some(),
            warning: self.doubt_about_servers(&user, &users_cwd, grant.level).filter(|_| has_servers),
            setup: Setup {
                schema: schema.filter(|_| wire == Wire::Claude),
                wire,
                cwd: cwd.clone(),
                instructions,
                ephemeral: settings.throwaway,
            },
            reads_agents_md: preset.reads_agents_md && distrust.is_none(),
            preamble,
            stand_in,
            reminder: (plan && !level_setup.plans).then(|| PLAN_REMINDER.to_owned()),
        };
        self.confine_whole(settings, workspace, launch)
    }

    /// Where its agent runs for a session in `workspace`.
    pub fn folder_for(&self, workspace: &Path) -> PathBuf {
        self.cwd.as_ref().map_or_else(|| workspace.to_owned(), |own| workspace.join(own))
    }

    pub(super) fn check_fields(&self) -> Result<(), Failure> {
        let problems: Vec<_> = self.problems.iter().map(super::Problem::words).collect();
        if problems.is_empty() { Ok(()) } else { Err(invalid(Words::join(problems, "\n", "\n"))) }
    }

    fn check_plugins(&self, user: &UserFiles, users_cwd: &Path, copied: Option<&Copied>) -> Result<(), Failure> {
        let Some(plugins) = &self.preset.plugins else { return Ok(()) };
        let Some(path) = user.untrusted_plugins(plugins, users_cwd, copied.map(|it| it.may_run_plugins)) else {
            return Ok(());
        };
        let (cli, path, name) = (&self.preset.name, path.display(), &self.name);
        let message =
            words!("{cli} cannot be kept from running the plugins in {path}", "无法阻止 {cli} 运行 {path} 中的插件");
        Err(invalid(message).hint(match &plugins.leave {
            Leave::Switch(switch) => words!(
                "If you trust this repository, set `{switch}: 0` in agents.{name}.env.",
                "如果你信任此仓库，请在 agents.{name}.env 中设置 `{switch}: 0`。"
            ),
            Leave::Trust(_) => words!(
                "If you trust this repository, start {cli} there in a terminal and have it remember the folder.",
                "如果你信任此仓库，请在终端中于该处启动 {cli}，并让它记住此文件夹。"
            ),
        }))
    }

    /// The guarded names that exist in `cwd`, without those that Codex's sandbox guards anyway. To guard a missing
    /// name, Codex would put an empty file there, and it refuses to guard a link.
    fn guarded_in(&self, cwd: &Path) -> Vec<String> {
        let exists = |name: &str| cwd.join(name).symlink_metadata().is_ok_and(|file| !file.is_symlink());
        GUARDED
            .iter()
            .filter(|name| self.has_preset() && !codex::GUARDED_BY_SANDBOX.contains(name) && exists(name))
            .map(|name| (*name).to_owned())
            .collect()
    }

    fn check_switch(&self, user: &UserFiles, args: &[String]) -> Result<(), Failure> {
        let blocked_by = self.form(self.preset).blocked_by.as_ref();
        let Some(switch) = blocked_by.filter(|switch| switch.is_on(user, args)) else { return Ok(()) };
        let (cli, variable, name) = (&self.preset.name, &switch.variable, &self.name);
        let setting = switch.at[1..].replace('/', ".");
        let message = words!(
            "{cli} cannot be spoken to while {setting} or {variable} is on",
            "启用 {setting} 或 {variable} 时，无法与 {cli} 通信"
        );
        Err(invalid(message).hint(words!(
            "To turn it off for this route alone, set `{variable}: \"false\"` in agents.{name}.env.",
            "如需仅对此路由关闭它，请在 agents.{name}.env 中设置 `{variable}: \"false\"`。"
        )))
    }

    /// The model to select by its id, and the route's arguments with the model's own.
    fn model(&self, settings: &TurnSettings) -> Result<(Option<String>, Vec<String>), Failure> {
        let wished = settings.model.as_deref().filter(|id| !id.is_empty() && *id != DEFAULT_MODEL);
        let id = wished.or(self.default_model.as_deref()).unwrap_or(DEFAULT_MODEL);
        let configured = self.models.iter().find(|model| model.id == id);
        let mut args = self.args.clone();
        if let Some(own) = configured.and_then(|model| model.args.as_ref()) {
            args.extend_from_slice(own);
            return Ok((None, args));
        }
        if id == DEFAULT_MODEL {
            return Ok((None, args));
        }
        if configured.is_none() && !self.wire.is_resident() && !self.has_preset() {
            let ids = listed(self.model_list(&[]).iter().map(|model| &model.id));
            return Err(invalid(format!("there is no model \"{id}\"; the models are: {ids}")));
        }
        for flag in &self.form(self.preset).model_flags {
            arguments::take_value(&mut args, flag);
        }
        Ok((Some(id.to_owned()), args))
    }

    /// Gives the persona as instructions for the wire or as a preamble, unless the stack takes it.
    fn place_persona(&self, persona: Option<String>, stack: &mut Overlay) -> (Option<String>, Option<String>) {
        let Some(text) = &persona else { return (None, None) };
        if self.preset.instruction_flags.iter().any(|flag| arguments::has_flag(&self.args, flag)) {
            return (None, persona);
        }
        let overlay = self.form(self.preset).persona.as_ref().filter(|overlay| can_pass(overlay, text));
        if let Some(overlay) = overlay {
            stack.add(overlay, &[("files", FILES_DIR), ("value", text)]);
        }
        match self.wire {
            Wire::Claude | Wire::Codex(_) => (persona, None),
            _ => (None, persona.filter(|_| overlay.is_none())),
        }
    }

    /// Gives the part of the schema that the CLI's own means take, if they take this one.
    fn place_schema(
        &self,
        settings: &TurnSettings,
        args: &[String],
        stack: &mut Overlay,
    ) -> Result<Option<Value>, Failure> {
        let Some(schema) = settings.schema.as_ref().filter(|_| !settings.throwaway) else { return Ok(None) };
        schema.check().map_err(|why| invalid(why.to_string()))?;
        // As plain text, a CLI prints nothing of a reply that its own check has refused.
        let prints_text = matches!(&self.wire, Wire::OneShot(options) if options.output == one_shot::Format::Text);
        let support =
            self.form(self.speaks_as()).schema.as_ref().filter(|_| !prints_text && !settings.withholds_schema);
        let Some((support, portable)) = support.zip(schema.portable()) else { return Ok(None) };
        let text = portable.schema.to_string();
        let is_taken = (portable.is_strict || !support.strict)
            && can_pass(&support.overlay, &text)
            && !support.not_with.iter().any(|flag| arguments::has_flag(args, flag));
        if is_taken {
            stack.add(&support.overlay, &[("files", FILES_DIR), ("value", &text)]);
        }
        Ok(is_taken.then_some(portable.schema))
    }

    fn command(&self, args: Vec<String>, stack: Overlay, user: &UserFiles) -> Command {
        let cwd = user.cwd.to_owned();
        let mut env = self.environment.with(stack.env.clone());
        if let Some(declined) = &self.preset.variables.declined
            && self.environment.passed_by_default.contains(&declined.variable)
            && declined.is_declined(user)
        {
            env.remove(&declined.variable);
        }
        env.extend(
            self.preset.settings.variables().filter_map(|name| Some((name.clone(), stack.env.get(name)?.clone()))),
        );
        // Some CLIs trust `PWD` more than their real working directory.
        env.insert("PWD".to_owned(), cwd.to_string_lossy().into_owned());
        Command {
            program: self.command[0].clone(),
            args: [&self.command[1..], &args, &stack.args, &self.ending].concat(),
            env,
            cwd,
            files: stack.files.into_iter().collect(),
            links: Vec::new(),
            sandbox: None,
            lock: None,
            grace: self.grace,
        }
    }
}
