//! The commands that Codex leaves off its wire, taken from the thread's own file.
//!
//! It reports no item for a command that could not start, or that fails at once with words such as "Permission denied",
//! which it takes for the sandbox's doing. Such a command may have changed files.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;

use serde::Deserialize;

use super::items;
use crate::common::events::{Tool, ToolStatus};
use crate::protocols::framing::Lines;
use crate::protocols::{Found, Lookup};

const MAX_WAITING: usize = 1024;

#[derive(Default)]
pub struct Rollout {
    path: Option<PathBuf>,
    /// How much has been read. `None` while the thread's past has yet to be skipped.
    offset: Option<u64>,
    lines: Lines,
    /// The file can be ahead of the wire, so its entries wait until the wire has come as far.
    waiting: VecDeque<Entry>,
    /// The thread's total of tokens as the wire last gave it. The file has the same totals, so this marks how far the
    /// wire has come.
    reached: u64,
    /// The command line of each call, by call id.
    commands: HashMap<String, String>,
    shown: HashSet<String>,
}

enum Entry {
    Command { id: String, command: String },
    Output { id: String, output: String },
    Total(u64),
}

#[derive(Deserialize)]
struct Line {
    payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(rename = "type")]
    kind: String,
    call_id: String,
    name: String,
    arguments: String,
    output: String,
    info: Option<Info>,
}

#[derive(Deserialize)]
struct Info {
    total_token_usage: Total,
}

#[derive(Deserialize)]
struct Total {
    total_tokens: u64,
}

#[derive(Deserialize)]
struct Arguments {
    cmd: String,
}

impl Rollout {
    pub fn open(&mut self, path: Option<PathBuf>, has_past: bool) -> Option<Lookup> {
        (self.path, self.offset) = (path, (!has_past).then_some(0));
        self.lookup().filter(|_| has_past)
    }

    pub fn note_shown(&mut self, id: &str) {
        if self.path.is_some() {
            self.shown.insert(id.to_owned());
        }
    }

    /// A model request and its calls are over.
    pub fn reach(&mut self, total_tokens: u64) -> Option<Lookup> {
        self.reached = total_tokens;
        self.lookup()
    }

    fn lookup(&self) -> Option<Lookup> {
        Some(Lookup::File { path: self.path.clone()?, from: self.offset.unwrap_or(u64::MAX) })
    }

    /// The ended commands that have not been shown.
    pub fn read(&mut self, Found { offset, bytes }: Found) -> Vec<Tool> {
        self.offset = Some(offset + bytes.len() as u64);
        // A line that is too long is skipped like any other that cannot be read.
        let _ = self.lines.feed(&bytes, |line| self.waiting.extend(entry(line)));
        self.waiting.drain(..self.waiting.len().saturating_sub(MAX_WAITING));
        let due = self.waiting.iter().rposition(|entry| matches!(entry, Entry::Total(total) if *total == self.reached));
        let mut unshown = Vec::new();
        for entry in self.waiting.drain(..due.unwrap_or(0)) {
            match entry {
                Entry::Command { id, command } => drop(self.commands.insert(id, command)),
                Entry::Output { id, output } => {
                    if let (Some(command), false) = (self.commands.remove(&id), self.shown.remove(&id)) {
                        unshown.push(ended(items::command(id, &command), &output));
                    }
                }
                Entry::Total(_) => {}
            }
        }
        unshown
    }
}

fn entry(line: &[u8]) -> Option<Entry> {
    let Line { payload: Payload { kind, call_id: id, name, arguments, output, info } } =
        serde_json::from_slice(line).ok()?;
    match kind.as_str() {
        "function_call" if name == "exec_command" => {
            Some(Entry::Command { id, command: serde_json::from_str::<Arguments>(&arguments).ok()?.cmd })
        }
        "function_call_output" => Some(Entry::Output { id, output }),
        "token_count" => Some(Entry::Total(info?.total_token_usage.total_tokens)),
        _ => None,
    }
}

/// `told` is what the model was told: some lines about the process, and then its output.
fn ended(tool: Tool, told: &str) -> Tool {
    let (header, output) = told.split_once("\nOutput:\n").unwrap_or(("", told));
    let exit_code = header.lines().find_map(|line| line.strip_prefix("Process exited with code ")?.parse().ok());
    let status = if exit_code == Some(0) { ToolStatus::Done } else { ToolStatus::Failed };
    Tool { status, exit_code, output: output.to_owned().into(), ..tool }
}
