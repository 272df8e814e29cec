//! Guarded files that git could not update. It goes on without them, so the next commit would undo their change.
//!
//! The process that relays a command's output notes them in the private folder, and the host takes the note when the turn ends.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::survey::file_for;
use crate::process::private_folder;

/// The files that git's messages in `output` name, relative to the top of the checkout.
#[cfg(unix)]
pub fn named_in(output: &str) -> impl Iterator<Item = &str> {
    const STARTS: [&str; 3] = ["unable to unlink old ", "unable to unlink ", "unable to create file "];
    const ERRORS: [&str; 3] = ["Read-only file system", "Device or resource busy", "Operation not permitted"];
    output.lines().filter_map(|line| {
        let message = line.strip_prefix("error: ").or_else(|| line.strip_prefix("warning: "))?;
        let (file, error) = STARTS.iter().find_map(|start| message.strip_prefix(start))?.rsplit_once(": ")?;
        let file = file.trim_matches('\'');
        (ERRORS.contains(&error) && !file.starts_with('/') && !file.starts_with(".git/")).then_some(file)
    })
}

#[cfg(unix)]
pub fn note(workspace: &Path, private_folder: &Path, files: &BTreeSet<String>) -> std::io::Result<()> {
    use std::io::Write;
    let lines: String = files.iter().flat_map(|file| [file, "\n"]).collect();
    fs::File::options().create(true).append(true).open(note_of(workspace, private_folder))?.write_all(lines.as_bytes())
}

/// What has been noted since the last call.
pub fn take(workspace: &Path) -> BTreeSet<String> {
    let Ok(note) = private_folder().map(|folder| note_of(workspace, &folder)) else { return BTreeSet::new() };
    let Ok(text) = fs::read_to_string(&note) else { return BTreeSet::new() };
    _ = fs::remove_file(note);
    text.lines().map(str::to_owned).collect()
}

fn note_of(workspace: &Path, private_folder: &Path) -> PathBuf {
    file_for("stale", workspace, private_folder).with_extension("txt")
}
