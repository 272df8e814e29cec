//! Tables and lines of JSON on stdout.

use std::io::{self, BufWriter, StdoutLock, Write};

use dsh_supervisor::common::describe::harmless;
use dsh_supervisor::common::events::Usage;
use dsh_supervisor::common::failure::Failure;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::{bad_usage, fault};

const TITLE_CHARS: usize = 60;

/// A reader that stops early, as `head` does, is no failure.
pub fn to_stdout(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => Err(bad_usage(error.to_string())),
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(fault(error)),
        _ => Ok(()),
    }
}

/// JSON leaves some characters as they are that would steer a terminal.
pub fn json_lines(items: &[impl Serialize], out: &mut impl Write) -> io::Result<()> {
    items.iter().try_for_each(|item| {
        let escape = |it: char| match harmless(it.encode_utf8(&mut [0; 4])) {
            std::borrow::Cow::Borrowed(same) => same.to_owned(),
            std::borrow::Cow::Owned(_) => format!("\\u{:04x}", u32::from(it)),
        };
        let json = serde_json::to_string(item)?;
        writeln!(out, "{}", if harmless(&json) == json { json } else { json.chars().map(escape).collect() })
    })
}

/// The columns in `figures` are set flush right.
pub fn write_table(
    heads: &[&str],
    figures: std::ops::Range<usize>,
    rows: impl Iterator<Item = Vec<String>>,
    out: &mut impl Write,
) -> io::Result<()> {
    let rows = [heads.iter().map(|head| (*head).to_owned()).collect()].into_iter().chain(rows);
    let rows: Vec<Vec<_>> = rows.map(|row: Vec<_>| row.iter().map(|cell| one_line(cell)).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..heads.len()).map(width).collect();
    rows.iter().try_for_each(|row| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            let gap = " ".repeat(width - cell.width());
            if figures.contains(&column) { gap + cell } else { cell.clone() + &gap }
        });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())
    })
}

/// An agent's text can neither steer the terminal nor pass for a line of ours.
pub fn one_line(text: &str) -> String {
    harmless(text).replace('\n', " ↵ ").replace('\t', " ")
}

pub fn shortened(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    line.char_indices().nth(TITLE_CHARS).map_or_else(|| line.into(), |(end, _)| format!("{}…", &line[..end]))
}

/// As JSON spells it.
pub fn name_of(value: &impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|name| name.as_str().map(Into::into)).unwrap_or_default()
}

pub fn blank_if_zero(count: u64) -> String {
    if count == 0 { String::new() } else { count.to_string() }
}

pub fn cost(usage: &Usage) -> String {
    usage.cost_usd.map_or_else(String::new, |dollars| format!("${dollars:.4}"))
}

pub fn time(ms: u64) -> String {
    match ms / 1000 {
        0..60 => format!("{:.1}s", ms as f64 / 1000.0),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}
