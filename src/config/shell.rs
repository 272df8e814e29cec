//! Gives a CLI the stand-in shell, if it is certain to run its commands through that.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::cli_settings::is_on;
use super::preset::{LevelSetup, Switch};
use super::route::Route;
use crate::common::words::{Words, words};
use crate::permissions::sandbox::Policy;
use crate::permissions::shell::{Cli, PRELOAD, StandIn};
use crate::permissions::user_files::{UserFiles, UserRules};
use crate::permissions::{Grant, Level};
use crate::process::overlay::Overlay;
use crate::process::{self, Command, Env, FILES_DIR, nonempty_variable};

/// How a CLI finds its shell.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Shell {
    cli: Cli,
    #[serde(default)]
    choice: Choice,
    /// Names the stand-in, `{shell}`, to the CLI.
    #[serde(default)]
    overlay: Overlay,
    /// Added where the user has allow rules, which could cover a command that asks to leave the sandbox.
    #[serde(default)]
    way_out: Overlay,
    /// Added for `permissionMode: default` where the user has none, since the CLI runs some commands without a request.
    #[serde(default)]
    ask_always: Overlay,
    /// Our rules outrank the user's. So those in `confined` are left out where the user has one that restricts commands.
    #[serde(default)]
    outranks_user: bool,
    #[serde(default)]
    withheld: Vec<String>,
    /// Where the CLI keeps what it will run or obey later. The user may have moved these to a folder that commands can write to.
    own_folders: Vec<String>,
    /// The CLI's own sandbox around its whole process.
    own_sandbox: Option<Switch>,
    #[serde(default)]
    obstacles: Vec<Obstacle>,
}

/// Where the user chooses a shell. With no choice that the CLI accepts, it is bash.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Choice {
    /// A JSON pointer into the user's own settings, which win over the variables.
    at: Option<String>,
    variables: Vec<String>,
    accepts: Vec<String>,
}

/// A setting with which the CLI may not call the stand-in.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Obstacle {
    /// If there are none, the files of the user's rules.
    #[serde(default)]
    files: Vec<String>,
    /// A JSON pointer. Without one, it is enough that the file exists.
    at: Option<String>,
    /// The value that stands in the way, if that is not any which switches something on.
    is: Option<Value>,
}

impl Obstacle {
    fn found(&self, user: &UserFiles, rules: &UserRules) -> Option<Words> {
        let own: Vec<_> = self.files.iter().flat_map(|file| user.each_file(file)).collect();
        let files = if self.files.is_empty() { &rules.files } else { &own };
        let (file, _) = files.iter().find(|(_, settings)| {
            let Some(at) = &self.at else { return true };
            let value = settings.as_ref().and_then(|settings| settings.pointer(at));
            value.is_some_and(|value| self.is.as_ref().map_or_else(|| is_on(value), |is| is == value))
        })?;
        let (file, setting) = (file.display(), self.at.as_ref().map(|at| at[1..].replace('/', ".")));
        Some(match setting {
            Some(setting) => words!("{setting} is set in {file}", "{file} 中设置了 {setting}"),
            None => words!("{file} may choose how it runs them", "{file} 可能决定它运行命令的方式"),
        })
    }
}

impl Route {
    /// The stand-in for a launch with these arguments, or why the CLI's commands cannot be confined.
    pub(super) fn stand_in(&self, user: &UserFiles, rules: &UserRules, args: &[String]) -> Result<StandIn, Words> {
        let Some(shell) = &self.preset.shell else { return Err(words!("it has no shell", "它没有 shell")) };
        self.sandbox_works()?;
        if let Some(switch) = shell.own_sandbox.as_ref().filter(|switch| switch.is_on(user, args)) {
            let variable = &switch.variable;
            return Err(words!("its own sandbox is on ({variable})", "它自己的沙箱已启用（{variable}）"));
        }
        if let Some(obstacle) = shell.obstacles.iter().find_map(|obstacle| obstacle.found(user, rules)) {
            return Err(obstacle);
        }
        let Policy { workspace, writable, temporary, .. } = self.sandbox_policy(user.cwd);
        let path = match shell.cli {
            Cli::Codex => self.check_codex(user).map(|()| PathBuf::from("bwrap"))?,
            // In a container it would not find the stand-in, and take another shell in silence.
            Cli::Opencode | Cli::Copilot | Cli::Vibe if self.command.len() > 1 => {
                return Err(words!(
                    "its command starts it through another program",
                    "它的 command 通过另一个程序启动它"
                ));
            }
            _ => self.real_shell(&shell.choice, user).ok_or_else(|| words!("bash was not found", "找不到 bash"))?,
        };
        Ok(StandIn {
            cli: shell.cli,
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            shell: path,
            writable: [vec![workspace], writable, temporary].concat(),
            withheld: shell.withheld.clone(),
            can_ask: self.wire.is_resident(),
        })
    }

    /// The sandbox of a command at `level`. With full access there is none.
    pub(super) fn command_policy(
        &self,
        stand_in: &StandIn,
        mut policy: Policy,
        level: Level,
        grant: &Grant,
    ) -> Option<Policy> {
        // Under `permissionMode: default`, what the user's own rules allow may write where the session may.
        // A one-shot Codex runs every command there, with or without a rule.
        let needs_rule = stand_in.cli != Cli::Codex || stand_in.can_ask;
        let is_by_rule = level == Level::Ask && grant.bounds.session >= Level::Write && needs_rule;
        policy.writes = level == Level::Write || is_by_rule;
        policy.protected.extend(stand_in.shell.is_absolute().then(|| stand_in.shell.clone()));
        let env = self.environment.with(Env::new());
        let user = UserFiles { env: &env, cwd: &policy.workspace };
        let own = self.preset.shell.iter().flat_map(|shell| &shell.own_folders);
        policy.protected.extend(own.flat_map(|folder| user.places(folder)));
        (level < Level::Full).then_some(policy)
    }

    /// Codex passes over a `bwrap` that its commands could change.
    fn check_codex(&self, user: &UserFiles) -> Result<(), Words> {
        if !cfg!(target_os = "linux") {
            return Err(words!(
                "on this system Codex runs them only in its own",
                "在此系统上，Codex 只在它自己的沙箱中运行命令"
            ));
        }
        if [&self.sandbox.binary, &std::env::temp_dir()].iter().any(|path| path.starts_with(user.cwd)) {
            return Err(words!(
                "the workspace holds dsh-supervisor or the temporary folder",
                "工作区包含 dsh-supervisor 或临时文件夹"
            ));
        }
        Ok(())
    }

    fn real_shell(&self, choice: &Choice, user: &UserFiles) -> Option<PathBuf> {
        // Not a repository's settings or programs: the CLI's housekeeping runs in this shell, outside the sandbox.
        let files = self.preset.allow_rules.files.iter().filter(|file| file.starts_with(['$', '~'])).rev();
        let set =
            files.filter_map(|file| Some(Value::from(user.read(file)?).pointer(choice.at.as_ref()?)?.as_str()?.into()));
        let variables = choice.variables.iter().filter_map(|name| nonempty_variable(user.env, name).map(str::to_owned));
        let is_accepted = |shell: &String| {
            choice
                .accepts
                .iter()
                .any(|name| name == shell || (shell.starts_with('/') && Path::new(shell).ends_with(name)))
        };
        let mut shells = set.chain(variables).filter(is_accepted).chain(["bash", "/bin/bash"].map(str::to_owned));
        shells.find_map(|shell| process::find(&shell, user.env, user.cwd).filter(|path| !path.starts_with(user.cwd)))
    }

    /// For `doctor`: what becomes of the CLI's commands, which do not run in our sandbox for this reason.
    pub fn without_sandbox(&self, why: &Words) -> Option<Words> {
        Some(if self.preset.shell.as_ref()?.cli == Cli::Codex {
            words!(
                "Its commands run in Codex's own sandbox, not in ours: {why}.",
                "它的命令在 Codex 自己的沙箱中运行，而非我们的沙箱：{why}。",
                why
            )
        } else {
            words!(
                "Its commands are asked about, since they cannot be confined: {why}.",
                "它的命令无法被限制，因此需要确认：{why}。",
                why
            )
        })
    }

    pub(super) fn command_tools(&self) -> &'static [String] {
        self.preset.known_tools.as_ref().map_or(&[], |known| &known.commands)
    }

    /// The settings with which the CLI calls the stand-in, and asks about what it must.
    pub(super) fn shell_overlay(
        &self,
        stand_in: &StandIn,
        setup: &LevelSetup,
        grant: &Grant,
        rules: &UserRules,
    ) -> Overlay {
        let mut overlay = Overlay::default();
        let Some(shell) = &self.preset.shell else { return overlay };
        overlay.add(&shell.overlay, &[("shell", &format!("{FILES_DIR}/{}", stand_in.name))]);
        if shell.outranks_user && rules.has_denying_settings() {
            return overlay;
        }
        if stand_in.can_ask && rules.may_allow_commands() {
            overlay.add(&shell.way_out, &[]);
        } else if stand_in.can_ask && grant.level == Level::Ask && grant.native.is_none() {
            overlay.add(&shell.ask_always, &[]);
        }
        if !(shell.outranks_user && rules.may_restrict(self.command_tools())) {
            overlay.add(&setup.confined, &[]);
        }
        overlay
    }

    /// Adds what must win over the route's own `env`.
    pub(super) fn install(&self, stand_in: &StandIn, command: &mut Command) {
        let mut prepend = |name: &str, first: String, separator: &str| {
            let rest = nonempty_variable(&command.env, name).map(|rest| format!("{separator}{rest}"));
            command.env.insert(name.to_owned(), first + &rest.unwrap_or_default());
        };
        if stand_in.cli == Cli::Codex {
            prepend("PATH", FILES_DIR.to_owned(), ":");
        } else if stand_in.cli.needs_preload() {
            prepend("NODE_OPTIONS", format!("--require \"{FILES_DIR}/{}\"", PRELOAD.0), " ");
            command.files.push((PRELOAD.0.to_owned(), PRELOAD.1.to_owned()));
        }
        command.files.push(stand_in.file());
        command.links.push((stand_in.name.clone(), self.sandbox.binary.clone()));
    }
}
