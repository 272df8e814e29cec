//! `terminal` and `sessions`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::{Args, ValueHint};
use dsh_supervisor::actors::stored_session::StoredSession;
use dsh_supervisor::actors::terminal::{Conversation, InTerminal};
use dsh_supervisor::actors::{Options, Supervisor};
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::config::TerminalCommand;
use dsh_supervisor::process;
use dsh_supervisor::runtime::aside;

use super::arguments::{ConfigOption, parse_name};
use super::start::session_id;
use super::table::{json_lines, shortened, to_stdout, write_table};
use super::{Code, Setup, bad_usage, fault, print, signals};

#[derive(Args)]
struct Place {
    #[command(flatten)]
    config: ConfigOption,
    /// The folder that the agent works in [default: the current one]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cwd: Option<PathBuf>,
}

#[derive(Args)]
pub struct TerminalOptions {
    #[command(flatten)]
    place: Place,
    /// The name that `run` or `chat` was given
    #[arg(long, value_name = "NAME", value_parser = parse_name, required_unless_present = "subagent")]
    session: Option<String>,
    /// A subagent of `mcp`, `run` or `chat` that has been closed, or whose server has ended
    #[arg(long, value_name = "ID", value_parser = parse_name, conflicts_with_all = ["session", "agent"])]
    subagent: Option<String>,
    /// Print the command and do not run it, as happens without a terminal
    #[arg(long)]
    print: bool,
    /// The route [default: the one that answered last]
    agent: Option<String>,
}

#[derive(Args)]
pub struct SessionsOptions {
    #[command(flatten)]
    place: Place,
    /// Print one session a line, as JSON
    #[arg(long)]
    json: bool,
    /// A route of FILE, or a preset such as codex
    agent: String,
}

impl Place {
    fn enter(&self) -> Result<(Setup, Supervisor, PathBuf), Failure> {
        let (setup, folder) = Setup::read_and_enter(self.config.file.as_deref(), self.cwd.as_deref())?;
        let (spawner, state_dir) = (setup.keeper.clone(), Some(setup.host.state_dir()));
        Ok((setup, Supervisor::start(Options { spawner, state_dir, on_happening: Box::new(drop) }), folder))
    }
}

fn admit(agent: &mut String, setup: &Setup, supervisor: &Supervisor) {
    let mut routes = setup.routes.clone();
    routes.admit(agent, &setup.host);
    supervisor.set_routes(routes);
}

pub async fn open(options: TerminalOptions) -> Result<Code, Failure> {
    let (setup, supervisor, folder) = options.place.enter()?;
    // Either lock keeps our other commands from the conversation while the user has it.
    let (mut conversation, _session, _subagent) = match (&options.session, options.subagent) {
        (Some(name), _) => {
            let session = session_id(name, &folder);
            let stored = aside(|| StoredSession::open(&supervisor, &session)).ok_or_else(|| {
                bad_usage(format!("another command is using the session {name}"))
                    .hint("Wait until it has ended. In `chat`, type /terminal.")
            })?;
            let last = stored.transcript.last_route();
            let route = options.agent.filter(|_| last.is_some()).or(last);
            let route =
                route.ok_or_else(|| bad_usage(format!("there is no session {name} in {}", folder.display())))?;
            (Conversation { session, route, cwd: Some(folder), ..Conversation::default() }, Some(stored), None)
        }
        (None, id) => {
            let (conversation, lock) = supervisor.subagents().reserve_conversation(&id.unwrap_or_default()).await?;
            (conversation, None, lock)
        }
    };
    admit(&mut conversation.route, &setup, &supervisor);
    let left = supervisor.to_terminal(&conversation).await?;
    if options.print || !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
        return print_command(&left).map(|()| Code::Done);
    }
    let code = run(&left.process, &setup.host.env).await?;
    print::aside(print::FAINT, &format!("The next message to {} goes on from here.\n", left.route));
    Ok(code)
}

fn print_command(left: &InTerminal) -> Result<(), Failure> {
    to_stdout(|out| writeln!(out, "{}", left.command))?;
    left.warnings.iter().for_each(|warning| print::aside(print::WARNING, &format!("{}\n", warning.en)));
    print::aside(print::FAINT, &format!("{}\n", left.advice.en));
    Ok(())
}

/// The CLI gets the route's secrets here, which a printed command cannot give it.
async fn run(command: &TerminalCommand, host: &process::Env) -> Result<Code, Failure> {
    let TerminalCommand { cwd, words, env, unset, .. } = command;
    let mut whole = host.clone();
    whole.retain(|name, _| !unset.contains(name) && name != "DSH_SUPERVISOR_LAUNCHED");
    whole.extend(env.clone());
    whole.insert("PWD".into(), cwd.to_string_lossy().into_owned());
    let missing = || bad_usage(format!("`{}` is not on the PATH", words[0]));
    let mut process = tokio::process::Command::new(process::find(&words[0], &whole, cwd).ok_or_else(missing)?);
    let (ended, mut endings) = tokio::sync::mpsc::unbounded_channel();
    // The terminal sends Ctrl-C to the CLI too, which has its own use for it.
    signals::listen(move |signal| _ = (signal != signal_hook::consts::SIGINT).then(|| ended.send(())))
        .map_err(fault)?;
    let mut child = process.args(&words[1..]).current_dir(cwd).env_clear().envs(whole).spawn().map_err(fault)?;
    tokio::select! {
        status = child.wait() => return Ok(if status.map_err(fault)?.success() { Code::Done } else { Code::Failed }),
        _ = endings.recv() => {}
    }
    // SIGTERM lets the CLI restore the terminal. A second signal to us does not wait for that.
    #[cfg(unix)]
    if let Some(pid) = child.id() {
        _ = nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid.cast_signed()), nix::sys::signal::SIGTERM);
        tokio::select! { _ = child.wait() => {}, _ = endings.recv() => {} }
    }
    _ = child.kill().await;
    Ok(Code::Interrupted)
}

pub async fn list(SessionsOptions { place, json, mut agent }: SessionsOptions) -> Result<Code, Failure> {
    let (setup, supervisor, folder) = place.enter()?;
    // Exiting is enough: the keeper then ends the CLI.
    signals::listen(|_| std::process::exit(Code::Interrupted as i32)).map_err(fault)?;
    admit(&mut agent, &setup, &supervisor);
    let sessions = supervisor.list_sessions(&agent, None).await?.ok_or_else(|| {
        bad_usage(format!("{agent} does not list its sessions to other programs"))
            .hint("Take the id from its own interface, and give it to `--resume`.")
    })?;
    if sessions.is_empty() {
        print::aside(print::PLAIN, &format!("{agent} has no session in {}.\n", folder.display()));
    } else if json {
        to_stdout(|out| json_lines(&sessions, out))?;
    } else {
        let rows = sessions.iter().map(|session| {
            let updated = session.updated_ms.and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok());
            let updated = updated.map(|time| time.strftime("%F %R").to_string()).unwrap_or_default();
            vec![session.id.clone(), updated, shortened(&session.title)]
        });
        to_stdout(|out| write_table(&["ID", "LAST USED (UTC)", "TITLE"], 0..0, rows, out))?;
    }
    Ok(Code::Done)
}
