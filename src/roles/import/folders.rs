//! Finds the agent files on disk.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use ts_rs::TS;

use super::{Format, MAX_FILE_BYTES, RoleFile, read_role_file};
use crate::common::words::{Words, words};
use crate::config::RouteInfo;

/// How many files and folders one `agents` folder may hold, at any depth.
pub const MAX_ENTRIES: usize = 2000;

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "commands.ts", optional_fields)]
pub struct Places {
    pub workspace: Option<PathBuf>,
    pub home: PathBuf,
    /// `CLAUDE_CONFIG_DIR`
    pub claude_home: Option<PathBuf>,
    /// `CODEX_HOME`
    pub codex_home: Option<PathBuf>,
}

/// What was read, the workspace's files first.
#[derive(Debug, Default)]
pub struct Found {
    pub(super) places: Places,
    pub(super) folders: Vec<PathBuf>,
    pub(super) files: Vec<(PathBuf, Result<RoleFile, Words>)>,
}

impl Places {
    fn folders(&self) -> Vec<(Format, PathBuf)> {
        let homes = [(Format::Claude, ".claude", &self.claude_home), (Format::Codex, ".codex", &self.codex_home)];
        let local = homes.iter().filter_map(|(format, name, _)| Some((*format, self.workspace.as_ref()?.join(name))));
        let personal = homes.iter().map(|(format, name, moved)| {
            let moved = moved.as_ref().filter(|path| !path.as_os_str().is_empty());
            (*format, moved.cloned().unwrap_or_else(|| self.home.join(name)))
        });
        local.chain(personal).map(|(format, folder)| (format, folder.join("agents"))).collect()
    }

    /// The nearest folder with agent files, from `cwd` up to the top of its repository. The home folder is no project.
    pub fn project_of<'a>(&self, cwd: &'a Path) -> Option<&'a Path> {
        let top = cwd.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(cwd);
        let has_files = |folder: &&Path| [".claude", ".codex"].iter().any(|it| folder.join(it).join("agents").is_dir());
        let home = self.home.canonicalize().ok();
        let folders = cwd.ancestors().take_while(|folder| folder.starts_with(top));
        folders.filter(has_files).find(|folder| folder.canonicalize().ok() != home)
    }

    /// `path` from the workspace or from `~`, whichever is shorter.
    pub(super) fn short(&self, path: &Path) -> String {
        let local = self.workspace.iter().filter_map(|workspace| Some(path.strip_prefix(workspace).ok()?.to_owned()));
        let personal = path.strip_prefix(&self.home).ok().map(|rest| Path::new("~").join(rest));
        let shortest = local.chain(personal).min_by_key(|path| path.as_os_str().len());
        shortest.as_deref().unwrap_or(path).display().to_string()
    }

    /// Blocks. A file or folder that cannot be read does not hide the others.
    pub fn read(&self, routes: &[RouteInfo]) -> Found {
        let mut found = Found { places: self.clone(), ..Found::default() };
        let mut seen = HashSet::new();
        for (format, folder) in self.folders() {
            let (preset, extension) = match format {
                Format::Claude => ("claude-code", "md"),
                Format::Codex => ("codex", "toml"),
            };
            let usable = routes.iter().filter(|route| route.enabled && route.preset.as_deref() == Some(preset));
            let route = usable.min_by_key(|route| (route.permission_mode.is_some(), route.id != preset));
            for (path, listed) in walk(&folder, extension, &mut seen) {
                let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                let bytes = listed.and_then(|()| read_start(&path));
                let file = bytes.and_then(|bytes| read_role_file(format, &stem, &bytes, route));
                found.files.push((path, file));
            }
            found.folders.push(folder);
        }
        found
    }
}

/// The files with this extension in name order, and the folders that failed. Both CLIs look into subfolders.
fn walk(root: &Path, extension: &str, seen: &mut HashSet<PathBuf>) -> Vec<(PathBuf, Result<(), Words>)> {
    let mut found = Vec::new();
    let mut waiting = vec![root.to_owned()];
    let mut room = MAX_ENTRIES;
    while let Some(path) = waiting.pop() {
        let wanted = path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
        // Links may lead in a circle, and the workspace may be the home folder.
        if !(wanted || path.is_dir()) || path.canonicalize().is_ok_and(|real| !seen.insert(real.join(extension))) {
            continue;
        }
        if !path.is_dir() {
            found.push((path, Ok(())));
            continue;
        }
        match list(&path, room + 1) {
            Ok(entries) if entries.len() > room => {
                let crowded = words!(
                    "it holds more than {MAX_ENTRIES} files and folders",
                    "其中的文件和文件夹超过 {MAX_ENTRIES} 个"
                );
                return vec![(root.to_owned(), Err(crowded))];
            }
            Ok(entries) => {
                room -= entries.len();
                waiting.extend(entries.into_iter().rev().filter(|entry| !is_hidden(entry)));
            }
            Err(error) => found.push((path, Err(error.to_string().into()))),
        }
    }
    found
}

fn list(folder: &Path, most: usize) -> io::Result<Vec<PathBuf>> {
    let mut entries =
        fs::read_dir(folder)?.take(most).map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    Ok(entries)
}

/// Hidden names are skipped: `.git`, and the `._name.md` that macOS leaves on other file systems.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Enough of a file to tell whether it is too large.
fn read_start(path: &Path) -> Result<Vec<u8>, Words> {
    let said = |error: io::Error| Words::from(error.to_string());
    // Opening a pipe would wait for a writer.
    if !path.metadata().map_err(said)?.is_file() {
        return Err(words!("it is not a regular file", "它不是普通文件"));
    }
    let mut bytes = Vec::new();
    File::open(path).map_err(said)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(said)?;
    Ok(bytes)
}
