//! A custom command runs its tools where we cannot see them, so the whole of it goes into the sandbox.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::invalid;
use super::launch::Launch;
use super::preset::GUARDED;
use super::route::Route;
use super::worktree::point_at;
use crate::common::access::Access;
use crate::common::failure::{Cause, Failure};
use crate::common::isolation::Worktree;
use crate::common::reason::Reason;
use crate::common::turn::TurnSettings;
use crate::common::words::{Words, words};
use crate::permissions::sandbox::{Policy, looks_refused};
use crate::permissions::{Level, RUN_LATER};
use crate::process::{Command, Env, find, nonempty_variable, with_home};

/// Programs that only start the agent, and others whose folders hold what the user's own commands run or trust.
const SHARED_PROGRAMS: &str = "aws bash bun bunx cache cargo conda config dash deno docker dsh-supervisor env fish gh git gnupg go \
                               java kube kubectl local nix node nodejs npm npx perl php pip pipx pnpm pnpx podman poetry pwsh \
                               python ruby rustup sh sudo systemd timeout tmux uv uvx vim yarn zsh";
/// What makes one of the known CLIs run code or ask less, in its own folder.
const CLI_SETTINGS: &str = "settings.json settings.local.json trustedFolders.json config.toml hooks.json agents bin commands \
                            extensions hooks plugin plugins policies rules skills";
/// Each variable, and the folder in the home that it moves.
const BASE_FOLDERS: [(&str, &str); 4] = [
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

impl Route {
    /// Puts a custom command into the sandbox. With none, it runs as configured, unless it would have to be kept from writing.
    pub(super) fn confine_whole(
        &self,
        settings: &TurnSettings,
        workspace: &Path,
        mut launch: Launch,
    ) -> Result<Launch, Failure> {
        let session = Level::of_turn(settings);
        // A summary needs the folders that a turn needs.
        let level = if settings.throwaway { session } else { launch.policy.level };
        if self.has_preset() || level == Level::Full {
            return Ok(launch);
        }
        if let Err(why) = self.sandbox_works() {
            return if session <= Level::ReadOnly { Err(self.cannot_confine(session, &why)) } else { Ok(launch) };
        }
        let bounds = self.sandbox_policy_in(&launch.command.cwd, settings.worktree.as_deref());
        let mut policy = Policy { whole: true, writes: level > Level::ReadOnly, ..bounds };
        if launch.policy.bounds.session == Level::Ask {
            // The route's own folder is more than the caller may write to.
            policy.workspace = workspace.to_owned();
        }
        add_agent_folders(&mut policy, &launch.command);
        let Command { program, args, env, cwd, .. } = &launch.command;
        let named = find(program, env, cwd).into_iter().chain(args.iter().map(PathBuf::from));
        policy.shown = named.filter(|path| self.sandbox.is_beside_config(path)).collect();
        launch.command.sandbox = Some(serde_json::to_string(&policy).map_err(|error| invalid(error.to_string()))?);
        launch.sandbox = Some(policy);
        Ok(launch)
    }

    /// A line of shell in a worktree, with the variables and the sandbox that this route's own commands have there.
    pub fn shell_command(&self, line: &str, cwd: &Path, worktree: &Worktree, access: Access) -> Command {
        let mut env = self.environment.with(Env::from([("PWD".into(), cwd.to_string_lossy().into())]));
        point_at(worktree, &mut env);
        let policy = Policy { writes: access > Access::ReadOnly, ..self.sandbox_policy_in(cwd, Some(worktree)) };
        let sandbox = (access < Access::DangerFullAccess).then(|| json!(policy).to_string());
        // The line goes in a variable on Windows, where cmd does not undo the quoting of an argument.
        let (program, args) = if cfg!(windows) {
            env.insert("SUPERVISOR_COMMAND".into(), line.into());
            ("cmd", vec!["/d", "/c", "%SUPERVISOR_COMMAND%"])
        } else {
            ("/bin/sh", vec!["-c", line])
        };
        let (program, args) = (program.into(), args.into_iter().map(Into::into).collect());
        let lock = Some(worktree.state.clone());
        Command { program, args, env, cwd: cwd.into(), sandbox, lock, grace: self.grace, ..Command::default() }
    }

    /// Whether it is a custom command that has a sandbox.
    pub fn is_confined_whole(&self) -> bool {
        !self.has_preset() && self.sandbox_works().is_ok()
    }

    fn cannot_confine(&self, session: Level, why: &Words) -> Failure {
        let (state, step) = match session {
            Level::Plan => (words!("in plan mode", "处于计划模式"), words!("Leave plan mode", "请退出计划模式")),
            _ => (
                words!("read-only", "为只读"),
                words!("Set the session's permissions to workspace-write", "请把会话的权限设为 workspace-write"),
            ),
        };
        let name = &self.name;
        invalid(words!(
            "the session is {state}, and this custom command cannot be kept from writing, because {why}",
            "会话{state}，而无法阻止此自定义命令写入，因为{why}",
            state,
            why
        ))
        .hint(words!(
            "{step}, or give agents.{name} the preset of its CLI.",
            "{step}，或为 agents.{name} 指定其 CLI 的预设。",
            step
        ))
    }

    /// Explains the failure of a custom command that ran in the sandbox, if a refused write may have caused it.
    pub fn blame_sandbox(&self, mut failure: Failure, writes: bool) -> Failure {
        let said = [failure.message.en.as_str(), failure.stderr.as_deref().unwrap_or_default()];
        if !said.into_iter().any(looks_refused) || failure.reason.is_some_and(|reason| reason != Reason::Resources) {
            return failure;
        }
        if failure.reason.is_some() {
            // Outside a sandbox, a read-only file system is a fault of the machine.
            let Failure { stage, exit, stderr, had_effects, .. } = failure;
            let message = words!("it could not write to a folder", "它无法写入某个文件夹");
            failure = Failure { exit, stderr, had_effects, ..Failure::new(stage, Cause::Crashed, message) };
        }
        let name = &self.name;
        let step = words!(
            "list the folder or file that it needs in agents.{name}.writable. A file must exist already, and a missing \
             folder is made if its name ends in a slash",
            "把它需要的文件夹或文件写入 agents.{name}.writable。文件必须已经存在；不存在的文件夹若名称以斜杠结尾则会被创建"
        );
        failure.hint(if writes {
            words!(
                "It runs in a sandbox, so {step}. `sandbox: false` there leaves it unconfined.",
                "它在沙箱中运行，请{step}。在同一处设置 `sandbox: false` 则不加限制。",
                step
            )
        } else {
            words!(
                "It runs in a read-only sandbox. Have it keep its files in $TMPDIR, or run it under workspace-write and {step}.",
                "它在只读沙箱中运行。请让它把文件放在 $TMPDIR 中，或在 workspace-write 下运行它，并{step}。",
                step
            )
        })
    }
}

fn add_agent_folders(policy: &mut Policy, command: &Command) {
    let stem = Path::new(&command.program).file_stem().unwrap_or_default().to_string_lossy();
    let (name, dotted) = (stem.as_ref(), format!(".{stem}"));
    let is = |other: &str, name: &str| other.eq_ignore_ascii_case(name);
    // `python3.12` is Python.
    let is_shared = SHARED_PROGRAMS.split_whitespace().any(|it| is(it, name.trim_end_matches(char::is_numeric)));
    if name.is_empty() || name.starts_with('.') || is_shared || RUN_LATER.iter().any(|guarded| is(guarded, &dotted)) {
        return;
    }
    let home = PathBuf::from(with_home("~", &command.env));
    let bases = BASE_FOLDERS.map(|(variable, usual)| {
        let named = nonempty_variable(&command.env, variable).map(PathBuf::from);
        named.filter(|path| path.is_absolute()).unwrap_or_else(|| home.join(usual))
    });
    let on_macos = ["Library/Application Support", "Library/Caches"].into_iter().filter(|_| cfg!(target_os = "macos"));
    let bases = bases.into_iter().chain(on_macos.map(|base| home.join(base)));
    policy.agent_folders = bases.map(|base| base.join(name)).chain([home.join(&dotted)]).collect();
    if GUARDED.iter().any(|guarded| is(guarded, &dotted)) {
        let settings =
            |folder: &PathBuf| CLI_SETTINGS.split_whitespace().map(|file| folder.join(file)).collect::<Vec<_>>();
        policy.protected.extend(policy.agent_folders.iter().flat_map(settings));
    }
}
