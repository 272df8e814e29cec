//! `compare`: one task on several agents, each of which is a subagent in a worktree.

mod attempt;
mod progress;
mod results;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueHint};
use dsh_supervisor::actors::Options;
use dsh_supervisor::common::access::Access;
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::common::turn::TurnSettings;
use dsh_supervisor::delegation::{Caller, StartArguments, TreeLimits};
use dsh_supervisor::permissions::sandbox;
use tokio::sync::{Mutex, Semaphore, mpsc, watch};

use self::attempt::{Attempt, Contender, Terms};
use self::progress::Progress;
use super::arguments::{ACCESSES, ConfigOption, access_parser, parse_time};
use super::ask::Prompts;
use super::input::Input;
use super::print::{self, Format, Printer};
use super::prompt::{self, Attachments};
use super::table::{json_lines, to_stdout};
use super::work::Shelf;
use super::{Code, Setup, bad_usage, fault, signals};

#[derive(Args)]
pub struct CompareOptions {
    #[command(flatten)]
    config: ConfigOption,
    /// Print one agent's result a line, as JSON
    #[arg(long)]
    json: bool,
    /// A shell command to run on each agent's work, such as the tests
    #[arg(long, value_name = "COMMAND", value_hint = ValueHint::CommandString)]
    check: Option<String>,
    /// Stop an agent, or a check, after this time, such as 90s, 10m or 1h30m
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,
    /// Give every agent this role's instructions, tools and budgets
    #[arg(long)]
    role: Option<String>,
    /// What the agents and the check may do
    #[arg(long, default_value = "workspace-write", ignore_case = true, value_parser = access_parser(&ACCESSES[1..]))]
    access: Access,
    /// The folder that the task is about [default: the current one]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cwd: Option<PathBuf>,
    /// Wait for stdin however long it is silent, although there is a PROMPT
    #[arg(long)]
    wait_for_stdin: bool,
    /// Routes or presets with commas between them, each as AGENT or AGENT/MODEL. One can be repeated
    agents: String,
    /// The task. What is piped in is sent with it, or in its place
    prompt: Option<String>,
}

pub async fn run(options: CompareOptions) -> Result<Code, Failure> {
    let (setup, cwd) = Setup::read_and_enter(options.config.file.as_deref(), options.cwd.as_deref())?;
    let mut contenders = Contender::list(&options.agents, TreeLimits::default().max_working, &setup.routes)?;
    let mut routes = setup.routes.clone();
    contenders.iter_mut().for_each(|it| routes.admit(&mut it.agent, &setup.host));
    let settings = TurnSettings { access: options.access, ..TurnSettings::default() };
    if let Some(why) = contenders.iter().find_map(|it| routes.refusal(&it.agent, &cwd, &settings)) {
        return Err(bad_usage(why.en));
    }
    check_the_check(&options, &setup)?;
    let shelf =
        Shelf::open(&setup.host).and_then(Shelf::fit_for_worktrees).map_err(|why| bad_usage(why.to_string()))?;

    let started = Options { spawner: setup.keeper.clone(), state_dir: None, on_happening: Box::new(drop) };
    let supervisor = setup.start(started, routes, &cwd, options.role.is_some())?;
    let caller = Caller { session: uuid::Uuid::new_v4().to_string(), cwd, access: options.access, ..Caller::default() };
    // No agent starts unless all can.
    for Contender { agent, model, name } in &contenders {
        let (role, provider, model) = (options.role.clone(), Some(agent.clone()), model.clone());
        let call = StartArguments { role, provider, model, ..StartArguments::default() };
        supervisor.subagents().assign(&caller, &call).await.map_err(|why| bad_usage(format!("{name}: {why}")))?;
    }
    let prompt = task(options.prompt, options.wait_for_stdin).await?;

    let (interrupt, interrupted) = watch::channel(false);
    // A second signal does not wait: the keepers end the processes, and the next command saves the work.
    signals::listen(move |_| {
        if interrupt.send_replace(true) {
            std::process::exit(Code::Interrupted as i32);
        }
    })
    .map_err(fault)?;
    let CompareOptions { json, check, timeout, role, .. } = options;
    let (keeper, folder, checking) = (setup.keeper.clone(), shelf.folder.clone(), Mutex::new(()));
    let working = Semaphore::new(setup.limits.max_processes.min(contenders.len()));
    let terms =
        Terms { supervisor, keeper, folder, caller, prompt, role, check, timeout, working, checking, interrupted };
    let (terms, mut input) = (Arc::new(terms), Input::open(!json));
    let attempts = follow(&terms, &contenders, &mut input, json).await;
    terms.supervisor.shutdown().await;

    let attempts = attempts.map_err(fault)?;
    to_stdout(|out| if json { json_lines(&attempts, out) } else { results::write(&attempts, out) })?;
    let mut interrupted = terms.interrupted.clone();
    if !json && !*interrupted.borrow() {
        tokio::select! {
            offered = results::offer(&attempts, &shelf, &mut input) => offered?,
            _ = interrupted.changed() => {}
        }
    }
    Ok(match attempts.iter().any(Attempt::has_succeeded) {
        _ if *interrupted.borrow() => Code::Interrupted,
        true => Code::Done,
        false => Code::Failed,
    })
}

fn check_the_check(options: &CompareOptions, setup: &Setup) -> Result<(), Failure> {
    match &options.check {
        Some(check) if check.trim().is_empty() => Err(bad_usage("--check: the command is empty")),
        Some(_) if options.access < Access::DangerFullAccess => sandbox::proof(&setup.host.binary).map_err(|why| {
            bad_usage(format!("--check runs the agents' code, and cannot be confined here, because {}", why.en))
                .hint("With --access danger-full-access, the agents and the check run unconfined.")
        }),
        _ => Ok(()),
    }
}

async fn task(given: Option<String>, waits: bool) -> Result<String, Failure> {
    let piped = match prompt::piped(given.is_some(), waits).await {
        Some(stdin) => Some(stdin.await?),
        None => None,
    };
    prompt::notice_on(piped.as_ref()).iter().for_each(|notice| print::aside(print::WARNING, &format!("{notice}\n")));
    let mut attachments = Attachments::default();
    let prompt = attachments.prompt_from(given, piped.map(|piped| piped.text))?;
    Ok(prompt + attachments.text())
}

/// Runs all to their ends, with their progress and their requests on the terminal.
async fn follow(
    terms: &Arc<Terms>,
    contenders: &[Contender],
    input: &mut Input,
    is_json: bool,
) -> std::io::Result<Vec<Attempt>> {
    let mut prompts = Prompts::new(&terms.supervisor, input.is_attended);
    let (mut printer, mut progress) = (Printer::new(Format::Answer), Progress::new(contenders, is_json));
    let (tell, mut news) = mpsc::unbounded_channel();
    let start = |(index, contender): (usize, &Contender)| {
        let tell = tell.clone();
        tokio::spawn(attempt::run(terms.clone(), contender.clone(), move |step| _ = tell.send((index, step))))
    };
    let running: Vec<_> = contenders.iter().enumerate().map(start).collect();
    drop(tell);
    let mut seconds = tokio::time::interval(Duration::from_secs(1));
    loop {
        if !prompts.is_empty() {
            progress.hide();
            prompts.show(&mut printer, input)?;
        }
        if prompts.is_empty() {
            progress.show();
        }
        tokio::select! {
            heard = prompts.next(input) => drop(prompts.take(heard)),
            step = news.recv() => match step {
                Some((index, step)) => progress.update(index, step),
                None => break,
            },
            _ = seconds.tick() => {}
        }
    }
    prompts.make_room();
    progress.hide();
    let mut attempts = Vec::new();
    for attempt in running {
        attempts.push(attempt.await?);
    }
    Ok(attempts)
}
