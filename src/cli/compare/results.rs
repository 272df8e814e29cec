//! Prints the attempts side by side, and has a person take one.

use std::io::{self, Write};

use dsh_supervisor::actors::check::Verdict;
use dsh_supervisor::common::describe::harmless;
use dsh_supervisor::common::failure::Failure;

use super::attempt::Attempt;
use crate::cli::input::Input;
use crate::cli::print;
use crate::cli::table::{blank_if_zero, cost, time, write_table};
use crate::cli::work::{Shelf, lines_changed};

pub fn write(attempts: &[Attempt], out: &mut impl Write) -> io::Result<()> {
    for (number, attempt @ Attempt { check, report, .. }) in (1..).zip(attempts) {
        let notes =
            report.notes.iter().chain(report.changes.iter().flat_map(|changes| &changes.notes).map(|it| &it.0.en));
        let failed = check.iter().filter(|check| check.verdict != Verdict::Passed && !check.output.is_empty());
        let parts =
            [report.output.clone()].into_iter().chain(report.error.iter().map(|error| format!("Error: {error}")));
        let advice = report.denied.first().map(|_| "Here, --access sets the session's permissions.".into());
        let parts =
            parts.chain(report.denied.iter().cloned()).chain(advice).chain(notes.map(|note| format!("Note: {note}")));
        writeln!(out, "{number} {}", harmless(&attempt.who()))?;
        // The indent keeps an agent's text from passing for a row of the table.
        for part in parts.chain(failed.map(|check| format!("The end of the check's output:\n{}", check.output))) {
            harmless(&part).lines().try_for_each(|line| writeln!(out, "{}", format!("    {line}").trim_end()))?;
        }
        writeln!(out)?;
    }
    let rows = (1..).zip(attempts).map(|(number, attempt): (u32, _)| {
        let changes = attempt.report.changes.clone().unwrap_or_default();
        vec![
            number.to_string(),
            attempt.who(),
            attempt.outcome(),
            attempt.verdict(),
            time(attempt.duration_ms),
            blank_if_zero(attempt.report.usage.total()),
            cost(&attempt.report.usage),
            (changes.files.len() + changes.more_files).to_string(),
            lines_changed(&changes.files) + if changes.more_files > 0 { " or more" } else { "" },
            changes.branch.unwrap_or_default(),
        ]
    });
    write_table(
        &["#", "AGENT", "OUTCOME", "CHECK", "TIME", "TOKENS", "COST", "FILES", "LINES", "WORK"],
        4..9,
        rows,
        out,
    )
}

pub async fn offer(attempts: &[Attempt], shelf: &Shelf, input: &mut Input) -> Result<(), Failure> {
    let mut left = shelf.list()?;
    left.retain(|it| attempts.iter().any(|attempt| attempt.report.subagent_id == it.subagent));
    let is_choice = input.is_attended && attempts.iter().any(|attempt| attempt.branch().is_some());
    let question = "\nType a number to take that work, d and a number to see it, or Enter to decide later: ";
    while let Some(typed) = async { if is_choice { Some(input.ask(question).await) } else { None } }.await {
        if typed.is_empty() {
            break;
        }
        let number = typed.trim_start_matches('d').trim().parse::<usize>().ok();
        let branch = number.and_then(|number| attempts.get(number.checked_sub(1)?)?.branch());
        let Some(index) = left.iter().position(|it| Some(it.name.as_str()) == branch) else {
            print::aside(print::WARNING, "No work has that number.\n");
            continue;
        };
        if typed.starts_with('d') {
            shelf.diff(&left[index])?;
        } else if let Err(failure) = shelf.take(&left[index], false, input).await {
            print::aside(print::ERROR, &format!("{failure}\n"));
        } else {
            let taken = left.remove(index);
            left.retain(|it| it.subagent != taken.subagent);
            if !left.is_empty() && input.confirm("Discard the work of the others?").await {
                return left.iter().try_for_each(|it| shelf.discard(it));
            }
            break;
        }
    }
    if !left.is_empty() {
        let how = "run `dsh-supervisor work diff`, `take` or `discard` with its name";
        print::aside(print::PLAIN, &format!("\nThe work is kept. In {}, {how}.\n", shelf.folder.top().display()));
    }
    Ok(())
}
