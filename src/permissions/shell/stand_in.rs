//! The program that a CLI runs in place of its shell. Whatever it cannot tell from a command, it confines.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::os::unix::process::{CommandExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::time::SystemTime;

use nix::libc::{O_NOFOLLOW, O_NONBLOCK, PATH_MAX};
use nix::unistd::dup2_stdin;
use serde::de::DeserializeOwned;

use super::relay::Relay;
use super::{Approval, Cli, NAMES, Orders, PRELOAD, StandIn, WAY_OUT, asks_to_leave, bwrap, script};
use crate::permissions::sandbox::tracked::{Outcome, Tracked};
use crate::permissions::sandbox::{self, Policy};

/// Set by the preload.
const CLI_PID: &str = "DSH_SUPERVISOR_CLI_PID";
/// How programs say that there is no network.
const OFFLINE: [&str; 8] = [
    "Network is unreachable",
    "ENETUNREACH",
    "EAI_AGAIN",
    "ECONNREFUSED",
    "Connection refused",
    "Could not resolve",
    "Couldn't connect",
    "failure in name resolution",
];

/// Returns only if this process was not started as a stand-in. It must still have one thread.
pub fn stand_in_if_asked() {
    let mut args = env::args_os();
    let (called, args) = (PathBuf::from(args.next().unwrap_or_default()), args.collect::<Vec<_>>());
    if NAMES.iter().any(|name| called.ends_with(name)) || bwrap::is_asked_for_help(&args) {
        let Err(error) = Call::new(&called).and_then(|call| call.serve(args));
        eprintln!("dsh-supervisor: the command was not run: {error}");
        process::exit(126)
    }
}

struct Call {
    /// The agent's private folder.
    folder: PathBuf,
    stand_in: StandIn,
    /// The `PATH` without that folder.
    path: Vec<PathBuf>,
}

impl Call {
    fn new(called: &Path) -> io::Result<Self> {
        let mut path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let mut places = called.parent().into_iter().chain(path.iter().map(PathBuf::as_path));
        // A command could make such a file in a folder of the workspace that is on the `PATH`.
        let is_private = |folder: &Path| {
            folder
                .parent()
                .and_then(Path::file_name)
                .is_some_and(|it| it.as_encoded_bytes().starts_with(b"dsh-supervisor-"))
        };
        let folder = places.find(|folder| is_private(folder) && folder.join(StandIn::FILE).exists());
        let folder = folder.ok_or_else(|| io::Error::other("the agent's private folder is gone"))?.to_owned();
        path.retain(|entry| *entry != folder);
        Ok(Self { stand_in: read(&folder.join(StandIn::FILE))?, folder, path })
    }

    fn serve(&self, mut args: Vec<OsString>) -> io::Result<Infallible> {
        let (cli, mut program) = (self.stand_in.cli, self.stand_in.shell.clone());
        let orders = || read::<Orders>(&self.folder.join(Orders::FILE));
        let Orders { sandbox, approvals } = if cli == Cli::Codex {
            let mut orders = orders();
            let command = orders.as_mut().ok().and_then(|orders| bwrap::command(&args, orders.sandbox.as_mut()));
            let Some([first, rest @ ..]) = command else {
                let real = bwrap::real(&self.path, &self.stand_in.writable)
                    .ok_or_else(|| io::Error::other("there is no bwrap"))?;
                return bwrap::run_real(self.command(&real, &args));
            };
            (program, args) = (first.into(), rest.to_vec());
            orders?
        } else if self.is_housekeeping(&args) {
            return Err(self.command(&program, &args).exec());
        } else {
            orders()?
        };

        let mut text = last(&args);
        let command = script::command(cli, &text).unwrap_or_default();
        let approval = approvals.iter().find(|approval| self.spends(approval, &command));
        if let Some(policy) = sandbox.filter(|_| approval.is_none()) {
            if asks_to_leave(&command) && cli != Cli::Codex {
                return Err(io::Error::other("no person has approved that this very command leaves the sandbox"));
            }
            return self.confine(&policy, &program, args);
        }
        if let Some(approval) = approval.filter(|_| cli == Cli::Qwen) {
            text.clone_from(&approval.command);
        }
        // Its snapshot lies in the temporary folder, where a confined command could have changed it.
        if cli == Cli::Vibe {
            text.clone_from(&command);
        }
        if asks_to_leave(&command) {
            text = format!("{WAY_OUT}() {{ :; }}; {text}");
        }
        replace_last(&mut args, text);
        Err(self.command(&program, &args).exec())
    }

    /// Whether the call is the CLI's own, or comes from a hook or a server of the user's.
    fn is_housekeeping(&self, args: &[OsString]) -> bool {
        let text = &last(args);
        // Hooks and servers are spoken to on stdin, and commands are not.
        let is_spoken_to = || {
            let stdin = io::stdin().as_fd().try_clone_to_owned().and_then(|stdin| File::from(stdin).metadata());
            stdin.is_ok_and(|stdin| stdin.file_type().is_socket() || stdin.file_type().is_fifo())
        };
        let is_from_elsewhere = || env::var(CLI_PID).is_ok_and(|pid| pid != parent_id().to_string());
        match self.stand_in.cli {
            Cli::Claude => script::is_claude_snapshot(text),
            Cli::Gemini => !script::is_gemini_command(text) && (is_spoken_to() || is_from_elsewhere()),
            Cli::Qwen => env::var_os("QWEN_CODE").is_none() && (is_spoken_to() || is_from_elsewhere()),
            Cli::Copilot => {
                let has = |name| env::var_os(name).is_some();
                is_spoken_to() && has("COPILOT_PROJECT_DIR") && !has("COPILOT_AGENT_SESSION_ID")
            }
            // It reads the user's profile once, in a login shell, and runs a command with a bare `-c`.
            Cli::Vibe => args.first().is_some_and(|flag| flag == "-lc"),
            Cli::Codex | Cli::Opencode => false,
        }
    }

    /// True for the first call that `approval` covers, and for no other.
    fn spends(&self, approval: &Approval, command: &str) -> bool {
        let is_that_call = match self.stand_in.cli {
            Cli::Codex => env::var("CODEX_TOOL_CALL_ID").is_ok_and(|call| call == approval.call),
            // Its request does not name the folder.
            Cli::Opencode => true,
            _ => approval.folder.canonicalize().is_ok_and(|folder| env::current_dir().is_ok_and(|here| here == folder)),
        };
        is_that_call
            && script::comes_from(self.stand_in.cli, command, &approval.command)
            && File::create_new(self.folder.join(&approval.id)).is_ok()
    }

    fn confine(&self, policy: &Policy, program: &Path, mut args: Vec<OsString>) -> io::Result<Infallible> {
        let (cli, text) = (self.stand_in.cli, last(&args));
        let noted = self.folder.join(sandbox::TEMP).join(format!(".cwd-{}", process::id()));
        let mut meant = None;
        match cli {
            Cli::Claude => {
                if let Some((text, file)) = script::noting_folder_in(&text, &noted) {
                    replace_last(&mut args, text);
                    meant = Some(file);
                }
            }
            Cli::Gemini => replace_last(&mut args, script::without_job_list(&text)),
            // Its snapshot brings back the user's own temporary folder and caches.
            Cli::Codex => {
                if let Some(text) = script::keeping_variables(&text, sandbox::variables()) {
                    replace_last(&mut args, text);
                }
            }
            Cli::Qwen | Cli::Opencode | Cli::Copilot | Cli::Vibe => {}
        }
        let mut command = self.command(program, &args);
        for name in &self.stand_in.withheld {
            command.env_remove(name);
        }
        // Only Codex lets its model type at a command.
        let has_terminal = io::stdin().is_terminal() && cli == Cli::Codex;
        if io::stdin().is_terminal() && !has_terminal {
            dup2_stdin(File::open("/dev/null")?)?;
        }
        let (private_folder, binary) = (self.folder.parent().unwrap_or(&self.folder), env::current_exe()?);
        let (tracked, mut outcome) = (Tracked::of(policy, private_folder, &binary), Outcome::default());
        tracked.before_command(&mut outcome);
        let script = script::command(cli, &text).unwrap_or(text);
        if let Some(files) = Some(tracked.obstacles(&script).join(", ")).filter(|files| !files.is_empty()) {
            return Err(io::Error::other(format!(
                "git's stash would stop half way at {files}, which the sandbox keeps read-only. Stash only other files, with \
                 `git stash push -- FILE...`, or {}.",
                self.way_out()
            )));
        }
        tracked.make_way(&script, &mut command);
        let began = SystemTime::now();
        let looks_refused =
            |text: &str| sandbox::looks_refused(text) || (!policy.writes && OFFLINE.iter().any(|it| text.contains(it)));
        let relay = Relay::run(|| sandbox::exec(policy, &self.folder, command), has_terminal, &looks_refused)?;
        if policy.writes {
            sandbox::note_run(&policy.workspace, private_folder, began);
        }
        tracked.catch_up(false, &mut outcome);
        if let Some(meant) = meant {
            // Without it, Claude Code stays in the folder that it was in.
            _ = move_note(&noted, &meant);
        }
        if !outcome.stale.is_empty() {
            eprintln!("\n{}", self.advice_on_stale(&outcome.stale));
        } else if !outcome.updated.is_empty() {
            let files = Vec::from_iter(outcome.updated).join(", ");
            eprintln!("\n[sandbox] git cannot write {files} here, so the sandbox has made that change for it.");
        } else if relay.was_refused {
            eprintln!("\n{}", self.advice(policy));
        }
        relay.exit()
    }

    fn advice_on_stale(&self, files: &BTreeSet<String>) -> String {
        let files = shlex::try_join(files.iter().map(String::as_str)).unwrap_or_default();
        let step = match self.stand_in.cli {
            _ if !self.stand_in.can_ask => format!("tell the user to run `git checkout -- {files}`"),
            Cli::Codex => format!("run `git checkout -- {files}` with sandbox_permissions set to require_escalated"),
            _ => format!("run `{WAY_OUT}; git checkout -- {files}`"),
        };
        format!(
            "[sandbox] git could not update {files}, which the sandbox keeps read-only. A commit can undo the change that git \
             was to make there, so check any that this command has made. Before the next, {step} in the workspace; a file \
             that git was to delete has to be removed in the same way."
        )
    }

    /// How the agent can have a command run outside the sandbox.
    fn way_out(&self) -> String {
        match self.stand_in.cli {
            _ if !self.stand_in.can_ask => "say so in your answer: this run cannot ask for more".to_owned(),
            Cli::Codex => {
                "run it again with sandbox_permissions set to require_escalated, which asks the user. A command that one \
                 of the user's rules allows is not asked about and stays inside, so send that one as `env COMMAND`".to_owned()
            }
            _ => format!("run it again as `{WAY_OUT}; COMMAND`, which asks the user to let it run outside the sandbox"),
        }
    }

    fn advice(&self, policy: &Policy) -> String {
        let limits = if policy.writes {
            "It can write only to the workspace and the temporary folders, not to git's hooks and config or to other \
             settings files there, and it cannot reach the host's sockets"
        } else {
            "The session is read-only, so it has no network and can write only to $TMPDIR"
        };
        let step = self.way_out();
        // The worktree is not named, since its path turns into the caller's if the agent quotes this in its answer.
        let elsewhere = policy.origins.first().filter(|_| policy.worktree.is_some()).map(|callers| {
            format!(" {} is your caller's checkout: change the same files in your own worktree.", callers.display())
        });
        let elsewhere = elsewhere.unwrap_or_default();
        format!(
            "[sandbox] This command ran in a sandbox. {limits}.{elsewhere} If that stopped it and the task needs it, {step}."
        )
    }

    /// `program` with the environment that it would have had without the stand-in.
    fn command(&self, program: &Path, args: &[OsString]) -> Command {
        let mut command = Command::new(program);
        command.args(args).env_remove(CLI_PID);
        let own = self.folder.join(&self.stand_in.name);
        command.envs(env::vars_os().filter(|(_, value)| *value == own).map(|(name, _)| (name, &self.stand_in.shell)));
        command.envs(env::var_os("PATH").and(env::join_paths(&self.path).ok()).map(|path| ("PATH", path)));
        if let Ok(options) = env::var("NODE_OPTIONS") {
            match options.replace(&format!("--require \"{}\"", self.folder.join(PRELOAD.0).display()), "").trim() {
                "" => command.env_remove("NODE_OPTIONS"),
                rest => command.env("NODE_OPTIONS", rest),
            };
        }
        command
    }
}

fn read<T: DeserializeOwned>(file: &Path) -> io::Result<T> {
    Ok(serde_json::from_slice(&fs::read(file)?)?)
}

/// A shell's script is its last argument.
fn last(args: &[OsString]) -> String {
    args.last().map(|script| script.to_string_lossy().into_owned()).unwrap_or_default()
}

fn replace_last(args: &mut [OsString], script: String) {
    args.last_mut().into_iter().for_each(|last| *last = script.as_str().into());
}

/// The command could have put a link or a pipe at `from`, and another one a link at `to`.
fn move_note(from: &Path, to: &Path) -> io::Result<()> {
    let note = File::options().read(true).custom_flags(O_NOFOLLOW | O_NONBLOCK).open(from)?;
    fs::remove_file(from)?;
    io::copy(&mut note.take(PATH_MAX as u64), &mut File::create_new(to)?).map(drop)
}
