//! `.worktreeinclude`: the project's own choice of ignored files, in the syntax of `.gitignore`.

use std::io;
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub const FILE: &str = ".worktreeinclude";
/// These come along whatever the file says, since they hold the user's rules and instructions for an agent.
const AGENT_FOLDERS: &[&str] = &[".claude", ".codex", ".agents", ".gemini", ".qwen", ".opencode"];
const AGENT_FILES: &[&str] = &[
    ".mcp.json",
    "opencode.json",
    "opencode.jsonc",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
    "QWEN.md",
];

pub struct Include {
    patterns: Gitignore,
    /// The part of each pattern before its first wildcard.
    beginnings: Vec<PathBuf>,
}

impl Include {
    pub fn read(checkout: &Path) -> io::Result<Option<Self>> {
        let path = checkout.join(FILE);
        if !path.is_file() {
            return Ok(None);
        }
        let invalid =
            |cause: String| io::Error::new(io::ErrorKind::InvalidData, format!("{}: {cause}", path.display()));
        let text = std::fs::read_to_string(&path).map_err(|error| invalid(error.to_string()))?;
        let mut patterns = GitignoreBuilder::new(".");
        let mut beginnings = Vec::new();
        for (index, line) in text.trim_start_matches('\u{feff}').split('\n').enumerate() {
            // Old Macs end a line with CR alone.
            for line in line.split('\r').map(str::trim_start) {
                patterns.add_line(None, line).map_err(|error| invalid(format!("line {}: {error}", index + 1)))?;
                let parts = line.trim_end().split('/').filter(|part| !part.is_empty());
                beginnings.push(parts.take_while(|part| !part.contains(['*', '?', '['])).collect());
            }
        }
        let within = AGENT_FOLDERS.iter().map(|folder| format!("**/{folder}/**"));
        for line in AGENT_FOLDERS.iter().chain(AGENT_FILES).map(ToString::to_string).chain(within) {
            patterns.add_line(None, &line).map_err(|error| invalid(error.to_string()))?;
        }
        Ok(Some(Self { patterns: patterns.build().map_err(|error| invalid(error.to_string()))?, beginnings }))
    }

    /// What the patterns say of this very path, if they speak of it.
    pub fn verdict(&self, path: &Path, is_folder: bool) -> Option<bool> {
        match self.patterns.matched(path, is_folder) {
            Match::None => None,
            verdict => Some(verdict.is_ignore()),
        }
    }

    /// What they say of the nearest folder above `path` that they speak of.
    pub fn covers(&self, path: &Path) -> bool {
        let mut above = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        above.find_map(|folder| self.verdict(folder, true)).unwrap_or(false)
    }

    /// Whether a pattern spells out a path into `folder`.
    pub fn leads_into(&self, folder: &Path) -> bool {
        self.beginnings.iter().any(|beginning| beginning.starts_with(folder))
    }
}
