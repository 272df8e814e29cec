//! Turns what an agent says it will write into what that does to the file as it is.

mod abridge;
mod disk;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use serde::Deserialize;

pub use self::abridge::{WHOLE_BYTES, abridge};
use self::disk::File;
pub use self::disk::Files;
use crate::common::events::{Basis, Diff};

/// When the files were read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Moment {
    /// Certainly before the change, as while the agent waits for an answer.
    Before,
    /// The agent did not wait, and may have been quicker.
    During,
}

/// The files that [`settle`] needs.
pub fn paths_to_read(claimed: &[Diff]) -> Vec<String> {
    let paths = claimed.iter().flat_map(|diff| match &diff.basis {
        Basis::Exact => vec![],
        Basis::Displaced { by } => vec![&diff.path, by],
        _ => vec![&diff.path],
    });
    paths.cloned().collect()
}

/// Every diff that this gives is [`Basis::Exact`].
pub fn settle(claimed: Vec<Diff>, files: &Files, moment: Moment) -> Vec<Diff> {
    let mut settled: Vec<Diff> = Vec::new();
    // Where `settled` holds a file's whole text, on which a further replacement in that file builds.
    let mut whole: HashMap<String, usize> = HashMap::new();
    for mut diff in claimed {
        let file = files.get(&diff.path);
        let text = if let File::Text { text, .. } = file { Some(text) } else { None };
        let earlier =
            |looks_changed: bool| match file {
                File::Text { is_first_version, .. } if looks_changed && moment == Moment::During => {
                    if *is_first_version { &File::Missing } else { &File::Unknown }
                }
                file => file,
            };
        match std::mem::take(&mut diff.basis) {
            Basis::Exact => {}
            Basis::WholeFile => {
                let looks_changed = text.is_some_and(|text| text.is_empty() || *text == diff.new_text);
                start_from(&mut diff, earlier(looks_changed));
            }
            Basis::Displaced { by } => match earlier(*files.get(&by) == File::Missing) {
                File::Missing => continue,
                file => start_from(&mut diff, file),
            },
            Basis::Replacement { all } => {
                let index = whole.get(&diff.path).copied();
                let current = index.map(|index| &settled[index].new_text).or(text);
                match (current.and_then(|current| replaced(current, &diff, all)), index) {
                    (Some(new), Some(index)) => {
                        settled[index].new_text = new;
                        continue;
                    }
                    (Some(new), None) => {
                        whole.insert(diff.path.clone(), settled.len());
                        (diff.old_text, diff.new_text) = (text.cloned(), new);
                    }
                    (None, _) => {}
                }
            }
            Basis::Cell(id) => {
                diff.old_text = text.and_then(|notebook| cell_source(notebook, &id));
                diff.old_unknown = diff.old_text.is_none();
            }
        }
        settled.push(diff);
    }
    settled
}

fn start_from(diff: &mut Diff, file: &File) {
    diff.old_text = if let File::Text { text, .. } = file { Some(text.clone()) } else { None };
    diff.old_unknown = *file == File::Unknown;
}

/// The file after the change. `None` if the file does not hold the old text, as when the agent matches loosely; the
/// diff is then shown as the agent gave it.
fn replaced(file: &str, change: &Diff, all: bool) -> Option<String> {
    let (old, new) = (change.old_text.as_deref()?, &change.new_text);
    let attempt = |old: &str, new: &str| {
        let count = if all { file.matches(old).count() } else { usize::from(file.contains(old)) };
        let is_sane = count > 0 && count.saturating_mul(new.len()) <= disk::MAX_BYTES;
        is_sane.then(|| file.replacen(old, new, count))
    };
    // Agents write line feeds, and keep the file's own endings.
    let with_crlf = |text: &str| text.replace("\r\n", "\n").replace('\n', "\r\n");
    let as_crlf = file.contains("\r\n").then(|| attempt(&with_crlf(old), &with_crlf(new)));
    as_crlf.flatten().or_else(|| attempt(old, new))
}

/// `id` is the cell's own, or `cell-N` for its place.
fn cell_source(notebook: &str, id: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Notebook {
        cells: Vec<Cell>,
    }
    #[derive(Deserialize)]
    struct Cell {
        id: Option<String>,
        source: Source,
    }
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Source {
        Text(String),
        Lines(Vec<String>),
    }
    let Notebook { cells } = serde_json::from_str(notebook).ok()?;
    let named = cells.iter().find(|cell| cell.id.as_deref() == Some(id));
    Some(match &named.or_else(|| cells.get(id.strip_prefix("cell-")?.parse::<usize>().ok()?))?.source {
        Source::Text(text) => text.clone(),
        Source::Lines(lines) => lines.concat(),
    })
}
