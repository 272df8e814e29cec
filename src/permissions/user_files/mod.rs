//! Reads a CLI's own settings: permission rules, trusted folders and plugins. Nothing here writes to them.

mod places;
mod rules;

use std::collections::VecDeque;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub use self::places::{AllowRules, AskRules, Leave, Plugins, Trust};
pub use self::rules::UserRules;
use crate::process::{Env, nonempty_variable, with_home};

/// A folder of plugins or skills may hold whole repositories, and links may form a loop.
const MAX_ENTRIES: usize = 5000;
const MAX_DEPTH: usize = 6;

/// The files as the CLI finds them, with this environment and working directory.
pub struct UserFiles<'a> {
    pub env: &'a Env,
    pub cwd: &'a Path,
}

impl UserFiles<'_> {
    /// Trust given to a folder reaches those below it, but not into another repository.
    pub fn trusts(&self, trust: &Trust) -> bool {
        let (Some(record), Ok(cwd)) = (self.read(&trust.file), self.cwd.canonicalize()) else { return false };
        let record = Value::from(record);
        let entries = record.pointer(&trust.folders).and_then(Value::as_object).into_iter().flatten();
        let root = repository_root(&cwd);
        entries
            .filter(|(_, record)| record.pointer(&trust.at) == Some(&trust.accepted))
            .map(|(folder, _)| folder.as_str())
            .chain(strings_at(&record, &trust.folders))
            .filter_map(|folder| Path::new(folder).canonicalize().ok())
            .any(|folder| cwd.starts_with(&folder) && root.is_none_or(|root| folder.starts_with(root)))
    }

    /// Whether the folder that this one stands for is trusted: `users_cwd`, or for a copy, its folder `at_home`.
    pub fn trusts_original(&self, trust: &Trust, users_cwd: &Path, at_home: Option<bool>) -> bool {
        at_home.unwrap_or_else(|| UserFiles { cwd: users_cwd, env: self.env }.trusts(trust))
    }

    /// Where the CLI may look for `file`. A relative one counts in each folder from here up to the top of the repository.
    pub fn places(&self, file: &str) -> Vec<PathBuf> {
        let Some(file) = self.expand(file).filter(|file| !is_json(file)) else { return Vec::new() };
        let root = repository_root(self.cwd).filter(|_| Path::new(&file).is_relative()).unwrap_or(self.cwd);
        self.cwd.ancestors().take_while(|folder| folder.starts_with(root)).map(|folder| folder.join(&file)).collect()
    }

    /// Each file that `file` stands for, with its settings unless it cannot be read. A folder stands for its JSON files.
    pub fn each_file(&self, file: &str) -> Vec<(PathBuf, Option<Value>)> {
        if let Some(text) = self.expand(file).filter(|text| is_json(text)) {
            return vec![(file.into(), parse_settings(&text).map(Value::from))];
        }
        let within = |path: PathBuf| match fs::read_dir(&path) {
            Ok(entries) => {
                entries.flatten().map(|it| it.path()).filter(|it| it.extension() == Some("json".as_ref())).collect()
            }
            Err(_) => vec![path],
        };
        let is_there = |path: &PathBuf| match path.metadata() {
            Ok(file) => file.len() > 0,
            Err(error) => !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
        };
        let files = self.places(file).into_iter().flat_map(within).filter(is_there);
        files.map(|path| (path.clone(), read_settings(&path).map(Value::from))).collect()
    }

    /// Where a repository that the route does not trust brings plugins. Those in the home folder are the user's.
    /// `users_cwd` is the folder of which this one is a worktree, or else this one.
    pub fn untrusted_plugins(&self, plugins: &Plugins, users_cwd: &Path, at_home: Option<bool>) -> Option<PathBuf> {
        let has_leave = match &plugins.leave {
            Leave::Switch(switch) => matches!(nonempty_variable(self.env, switch), Some("0" | "false")),
            Leave::Trust(trust) => self.trusts_original(trust, users_cwd, at_home),
        };
        if has_leave {
            return None;
        }
        let cwd = self.cwd.canonicalize().ok()?;
        let home = Path::new(&with_home("~", self.env)).canonicalize().ok();
        // A file that we cannot parse counts as listing plugins, because the CLI's parser may accept it.
        let lists_plugins = |file: &PathBuf| {
            let lists = |settings: Map<String, Value>| {
                let is_empty = |list: &Value| *list == Value::Array(Vec::new()) || *list == Value::Object(Map::new());
                !plugins.keys.iter().filter_map(|key| settings.get(key)).all(is_empty)
            };
            file.metadata().is_ok_and(|file| file.len() > 0) && read_settings(file).is_none_or(lists)
        };
        // Many definitions are not valid YAML. Such a one counts only if a line of it begins with one of the keys.
        let defines_plugins = |file: &PathBuf| {
            let has_key =
                |line: &str| plugins.keys.iter().any(|key| line.trim_start_matches([' ', '"', '\'']).starts_with(key));
            let is_suspect =
                read_settings(file).is_some() || read_text(file).is_some_and(|text| text.lines().any(has_key));
            is_suspect && lists_plugins(file)
        };
        let root = repository_root(&cwd);
        let folders = cwd.ancestors().filter(|folder| root.is_none_or(|root| folder.starts_with(root)));
        folders.filter(|folder| Some(*folder) != home.as_deref()).find_map(|folder| {
            let code = plugins.folders.iter().map(|name| folder.join(name)).find(|path| has_entries(path));
            code.or_else(|| plugins.files.iter().map(|name| folder.join(name)).find(lists_plugins)).or_else(|| {
                let definitions = plugins.definitions.iter().map(|name| folder.join(name));
                files_within(definitions, "md").into_iter().find(defines_plugins)
            })
        })
    }

    pub fn has_file(&self, file: &str) -> bool {
        self.places(file).iter().any(|path| path.exists())
    }

    pub fn has_entries(&self, folder: &str) -> bool {
        self.places(folder).iter().any(|path| has_entries(path))
    }

    /// A file that is missing or broken gives the CLI nothing either.
    pub fn read(&self, file: &str) -> Option<Map<String, Value>> {
        let expanded = self.expand(file)?;
        if is_json(&expanded) {
            return parse_settings(&expanded);
        }
        read_settings(&self.cwd.join(expanded))
    }

    fn expand(&self, template: &str) -> Option<String> {
        let Some((lookup, rest)) = template.strip_prefix("${").and_then(|rest| rest.split_once('}')) else {
            return Some(with_home(template, self.env));
        };
        let (name, default) = lookup.split_once(":-").map_or((lookup, None), |(name, default)| (name, Some(default)));
        Some(with_home(nonempty_variable(self.env, name).or(default)?, self.env) + rest)
    }
}

/// The top of the repository that holds `folder`.
pub fn repository_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

/// The strings in the list at a JSON pointer.
pub fn strings_at<'a>(settings: &'a Value, list: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    settings.pointer(list).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

/// The files with this extension, found breadth first, so that the limits leave out only what lies deepest.
fn files_within(folders: impl Iterator<Item = PathBuf>, extension: &str) -> Vec<PathBuf> {
    let mut waiting: VecDeque<_> = folders.map(|path| (path, 0)).collect();
    let (mut files, mut seen) = (Vec::new(), 0);
    while let Some((path, depth)) = waiting.pop_front() {
        if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        } else if depth < MAX_DEPTH && seen < MAX_ENTRIES && !path.ends_with("node_modules") && !path.ends_with(".git")
        {
            let entries = fs::read_dir(&path).into_iter().flatten().flatten().inspect(|_| seen += 1);
            waiting.extend(entries.map(|entry| (entry.path(), depth + 1)));
        }
    }
    // The file system lists a folder in any order, and two launches must come out equal.
    files.sort();
    files
}

fn has_entries(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some())
}

fn read_settings(path: &Path) -> Option<Map<String, Value>> {
    let text = read_text(path)?;
    let text = text.trim_start_matches('\u{feff}');
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("toml") => toml::from_str(text).ok(),
        Some("md") => match text.trim_start().strip_prefix("---").and_then(|rest| rest.split_once("\n---")) {
            Some((front_matter, _)) => yaml_serde::from_str(front_matter).ok(),
            None => Some(Map::new()),
        },
        _ => parse_settings(text),
    }
}

fn read_text(path: &Path) -> Option<String> {
    // Reading a pipe or a device that a repository links to would never end.
    path.is_file().then(|| Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned()))?
}

/// The CLIs allow comments in their JSON.
pub fn parse_settings(text: &str) -> Option<Map<String, Value>> {
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default()).ok()
}
