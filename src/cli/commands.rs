//! `commands`.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use dsh_supervisor::actors::Options;
use dsh_supervisor::common::access::Access;
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::common::turn::{TurnRequest, TurnSettings};

use super::arguments::{ACCESSES, ConfigOption, access_parser};
use super::table::{json_lines, shortened, to_stdout, write_table};
use super::{Code, Setup};

#[derive(Args)]
pub struct CommandsOptions {
    #[command(flatten)]
    config: ConfigOption,
    /// Print one command a line, as JSON
    #[arg(long)]
    json: bool,
    /// List those that would run with this access
    #[arg(long, default_value = "workspace-write", ignore_case = true, value_parser = access_parser(ACCESSES))]
    access: Access,
    /// The folder that the agent would work in [default: the current one]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cwd: Option<PathBuf>,
    /// A route of FILE, or a preset such as claude-code
    agent: String,
}

pub async fn list(CommandsOptions { config, json, access, cwd, mut agent }: CommandsOptions) -> Result<Code, Failure> {
    let (setup, folder) = Setup::read_and_enter(config.file.as_deref(), cwd.as_deref())?;
    let mut routes = setup.routes.clone();
    routes.admit(&mut agent, &setup.host);
    let options = Options { spawner: setup.keeper.clone(), state_dir: None, on_happening: Box::new(drop) };
    let supervisor = setup.start(options, routes, &folder, false)?;
    let settings = TurnSettings { access, ..TurnSettings::default() };
    let request = TurnRequest { session: "commands".into(), route: agent.clone(), settings, ..TurnRequest::default() };
    let listed = supervisor.commands(request, &[]).await;
    supervisor.shutdown().await;
    let commands = listed?;
    to_stdout(|out| match &commands[..] {
        _ if json => json_lines(&commands, out),
        [] => writeln!(out, "{agent} lists no command that would run here."),
        _ => {
            let rows = commands.iter().map(|it| vec![format!("/{}", it.name), shortened(&it.description)]);
            write_table(&["COMMAND", "DESCRIPTION"], 0..0, rows, out)
        }
    })?;
    Ok(Code::Done)
}
