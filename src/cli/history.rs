//! `history`: prints the runs of every front end, and their totals.

use std::io::{self, Write};

use clap::Args;
use dsh_supervisor::common::events::{ToolStatus, Usage};
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::delegation::Status;
use dsh_supervisor::runs::{Activity, Grouping, Run, RunHistory, RunKind, RunQuery, Timeline, Total};

use super::table::{blank_if_zero, cost, json_lines, name_of, one_line, shortened, time, to_stdout, write_table};
use super::{Code, print, setup};

const USUAL_RUNS: u32 = 20;
const USUAL_TOTALS: u32 = 7;

#[derive(Args)]
pub struct HistoryOptions {
    /// Print one run a line, as JSON
    #[arg(long)]
    json: bool,
    /// Print totals in place of runs
    #[arg(long, value_name = "GROUP", ignore_case = true, conflicts_with = "id")]
    by: Option<Grouping>,
    /// Only so many of the latest [default: 20 runs; all with --json, --by or ID]
    #[arg(long, short = 'n', value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// A run or a tree, by the start of its id; a subagent; or a session of this folder
    id: Option<String>,
}

pub fn show(options: &HistoryOptions) -> Result<Code, Failure> {
    let history = RunHistory::new(&setup::host_env(None)?.state_dir());
    to_stdout(|out| write(&history, options, out)).map(|()| Code::Done)
}

fn write(history: &RunHistory, options: &HistoryOptions, out: &mut impl Write) -> io::Result<()> {
    let &HistoryOptions { json, by, limit, ref id } = options;
    if let Some(by) = by {
        let totals = history.totals(by, limit)?;
        return if json { json_lines(&totals, out) } else { write_totals(by, &totals, out) };
    }
    let limit = limit.or((!json && id.is_none()).then_some(USUAL_RUNS));
    let mut runs = Vec::new();
    if let Some((name, folder)) = id.as_ref().zip(std::env::current_dir().ok()) {
        runs = history.runs(&RunQuery { id: Some(super::start::session_id(name, &folder)), limit })?;
    }
    if runs.is_empty() {
        runs = history.runs(&RunQuery { id: id.clone(), limit })?;
    }
    let is_named = |whole: &str| id.as_ref().is_some_and(|id| whole.starts_with(&id.trim().to_lowercase()));
    match (id, &runs[..]) {
        (Some(id), []) => {
            Err(io::Error::new(io::ErrorKind::InvalidInput, format!("the history has nothing with the id `{id}`")))
        }
        _ if json => json_lines(&runs, out),
        (None, []) => {
            print::aside(print::PLAIN, "No run has been recorded yet.\n");
            Ok(())
        }
        (_, [run]) if is_named(&run.id) => write_run(run, out),
        (_, [run, ..]) if is_named(&run.tree) => {
            history.timeline(&run.tree, limit)?.iter().try_for_each(|it| write_tree(it, out))
        }
        (Some(_), _) => write_runs(runs.iter().map(|run| (0, run)), out),
        (None, _) => {
            write_runs(runs.iter().map(|run| (0, run)), out)?;
            [Grouping::Tree, Grouping::Agent, Grouping::Day].into_iter().try_for_each(|by| {
                let totals = history.totals(by, Some(USUAL_TOTALS + 1))?;
                writeln!(out)?;
                write_totals(by, &totals[..totals.len().min(USUAL_TOTALS as usize)], out)?;
                match totals.len() > USUAL_TOTALS as usize {
                    true => writeln!(out, "(`history --by {}` has the rest.)", by.as_ref()),
                    false => Ok(()),
                }
            })
        }
    }
}

fn write_runs<'a>(runs: impl Iterator<Item = (usize, &'a Run)>, out: &mut impl Write) -> io::Result<()> {
    let rows = runs.map(|(depth, run)| {
        let count = |listed: usize, more: usize| blank_if_zero((listed + more) as u64);
        vec![
            run.id.clone(),
            run.local_time.get(..16).unwrap_or_default().into(),
            format!("{}{}", "  ".repeat(depth), who(run)),
            name_of(&run.outcome),
            duration(run),
            count(run.commands.len(), run.omitted.commands),
            count(run.denied.len(), run.omitted.denied),
            count(run.files.len(), run.omitted.files),
            blank_if_zero(run.usage.total()),
            cost(&run.usage),
            shortened(title(run)),
        ]
    });
    let heads = ["RUN", "STARTED", "AGENT", "OUTCOME", "TIME", "CMDS", "DENIED", "FILES", "TOKENS", "COST", "TASK"];
    write_table(&heads, 4..10, rows, out)
}

fn write_tree(Timeline { total, lanes }: &Timeline, out: &mut impl Write) -> io::Result<()> {
    write_runs(lanes.iter().flat_map(|lane| lane.runs.iter().map(|run| (lane.depth, run))), out)?;
    writeln!(out)?;
    write_totals(Grouping::Tree, std::slice::from_ref(total), out)
}

fn write_totals(by: Grouping, totals: &[Total], out: &mut impl Write) -> io::Result<()> {
    let rows = totals.iter().map(|Total { name, title, runs, runs_with_cost, usage, .. }| {
        let cost = cost(usage) + if (1..*runs).contains(runs_with_cost) { "+" } else { "" };
        vec![
            name.clone(),
            runs.to_string(),
            blank_if_zero(usage.total()),
            cost,
            shortened(title.as_deref().unwrap_or("")),
        ]
    });
    let last = if by == Grouping::Tree { "FIRST TASK" } else { "" };
    write_table(&[&by.as_ref().to_uppercase(), "RUNS", "TOKENS", "COST", last], 1..4, rows, out)
}

fn write_run(run: &Run, out: &mut impl Write) -> io::Result<()> {
    let Usage { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, .. } = run.usage;
    let tokens = format!(
        "{} ({input_tokens} in, {output_tokens} out, {cache_read_tokens} read from the cache, {cache_write_tokens} written to it)",
        run.usage.total()
    );
    let doing = run.doing.as_ref().map(|doing| match doing {
        Activity::Thinking => "thinking".into(),
        Activity::Writing => "writing".into(),
        Activity::Tool { title } => title.clone(),
    });
    let commands = run.commands.iter().map(|it| match (it.exit_code, it.status) {
        (Some(0), _) | (None, ToolStatus::Done) => it.command.clone(),
        (Some(code), _) => format!("{}  [exit code {code}]", it.command),
        (None, ToolStatus::Failed) => format!("{}  [failed]", it.command),
        (None, ToolStatus::Running) => format!("{}  [unfinished]", it.command),
    });
    let files = run.files.iter().map(|file| match file.added.zip(file.removed) {
        Some((added, removed)) => format!("{}  +{added} -{removed}", file.path),
        None => file.path.clone(),
    });
    let one = |value: &str| Vec::from_iter((!value.is_empty()).then(|| value.to_owned()));
    let optional = |value: &Option<String>| Vec::from_iter(value.clone());
    let list = |items: Vec<String>, more: usize| {
        [items, Vec::from_iter((more > 0).then(|| format!("and {more} more")))].concat()
    };
    let fields = [
        ("Run", one(&format!("{} ({}, from {})", run.id, name_of(&run.kind), name_of(&run.front_end)))),
        ("Tree", one(&run.tree)),
        ("Session", one(&run.session)),
        ("For", optional(&run.parent)),
        ("Role", optional(&run.role)),
        ("Agent", one(&run.agent)),
        ("Model", optional(&run.model)),
        ("Machine", optional(&run.machine)),
        ("Folder", optional(&run.folder)),
        ("Label", optional(&run.label)),
        ("Prompt", optional(&run.prompt)),
        ("Started", one(&run.local_time)),
        ("Time", one(&duration(run))),
        ("Outcome", one(&name_of(&run.outcome))),
        ("Doing", optional(&doing)),
        ("Error", optional(&run.error)),
        ("Tokens", one(if run.usage.total() > 0 { &tokens } else { "" })),
        ("Cost", one(&cost(&run.usage))),
        ("Commands", list(commands.collect(), run.omitted.commands)),
        ("Denials", list(run.denied.clone(), run.omitted.denied)),
        ("Files", list(files.collect(), run.omitted.files)),
    ];
    for (name, values) in fields {
        for (index, value) in values.iter().enumerate() {
            writeln!(out, "{:10}{}", if index == 0 { name } else { "" }, one_line(value))?;
        }
    }
    Ok(())
}

fn title(run: &Run) -> &str {
    match run.kind {
        RunKind::OwnTurn => "(a turn that it began by itself)",
        RunKind::Compaction => "(compaction)",
        RunKind::Turn | RunKind::Task => run.title(),
    }
}

fn who(run: &Run) -> String {
    let role = run.role.as_deref().or(run.parent.as_ref().map(|_| "subagent"));
    let who = role.map_or_else(|| run.agent.clone(), |role| format!("{} ({role})", run.agent));
    run.machine.iter().fold(who, |who, machine| format!("{who} on {machine}"))
}

fn duration(run: &Run) -> String {
    let end = if run.outcome == Status::Running { jiff::Timestamp::now().as_millisecond() } else { run.updated_at };
    let time = time((end - run.started_at).max(0).cast_unsigned());
    if run.outcome == Status::Interrupted { time + "+" } else { time }
}
