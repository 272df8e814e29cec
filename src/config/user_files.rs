//! Reads a CLI's own settings: trusted folders, allow rules and plugins. Nothing here writes to them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::environment::{repository_root, variable, with_home};
use super::layer::Layer;
use super::preset::{AllowRules, Plugins, Trust};
use crate::process::Env;

/// The files as the CLI finds them, with this environment and working directory.
pub struct UserFiles<'a> {
    pub env: &'a Env,
    pub cwd: &'a Path,
}

impl UserFiles<'_> {
    /// Trust given to a folder reaches those below it, but not into another repository.
    pub fn trusts(&self, trust: &Trust) -> bool {
        let (Some(record), Ok(cwd)) = (self.read(&trust.file), self.cwd.canonicalize()) else { return false };
        let folders = Value::from(record);
        let folders = folders.pointer(&trust.folders).and_then(Value::as_object).into_iter().flatten();
        let root = repository_root(&cwd);
        folders
            .filter(|(_, record)| record.pointer(&trust.at) == Some(&trust.accepted))
            .filter_map(|(folder, _)| Path::new(folder).canonicalize().ok())
            .any(|folder| cwd.starts_with(&folder) && root.is_none_or(|root| folder.starts_with(root)))
    }

    /// What makes the CLI ask about all that the user's rules allow. With no rules that is nothing, so a process can stay.
    pub fn overrides(&self, places: &AllowRules, absorbed: Option<&String>) -> Layer {
        let mut overrides = Layer::default();
        let mut has_signs = false;
        for file in places.files.iter().chain(absorbed) {
            let settings = Value::from(self.read(file));
            has_signs |= self.has_entries(file) || places.signs.iter().any(|sign| settings.pointer(sign).is_some());
            let rules = places.lists.iter().filter_map(|list| settings.pointer(list)?.as_array()).flatten();
            let only_reads = |rule: &str| places.reading.iter().any(|tool| rule.split('(').next() == Some(tool));
            for rule in rules.filter_map(Value::as_str).filter(|rule| !only_reads(rule)) {
                overrides.add(&places.each, &[("rule", rule)]);
            }
        }
        if has_signs {
            overrides.add(&places.any, &[]);
        }
        overrides
    }

    /// Where a repository that the route does not trust brings plugins. Those in the home folder are the user's.
    pub fn untrusted_plugins(&self, plugins: &Plugins) -> Option<PathBuf> {
        if matches!(variable(self.env, &plugins.switch), Some("0" | "false")) {
            return None;
        }
        let cwd = self.cwd.canonicalize().ok()?;
        let home = Path::new(&with_home("~", self.env)).canonicalize().ok();
        // The CLI's parser may get further than ours.
        let lists_plugins = |file: &PathBuf| {
            let lists = |settings: Map<String, Value>| {
                plugins.keys.iter().filter_map(|key| settings.get(key)).any(|list| *list != Value::Array(Vec::new()))
            };
            file.metadata().is_ok_and(|file| file.len() > 0) && read_settings(file).is_none_or(lists)
        };
        let root = repository_root(&cwd);
        let folders = cwd.ancestors().filter(|folder| root.is_none_or(|root| folder.starts_with(root)));
        folders.filter(|folder| Some(*folder) != home.as_deref()).find_map(|folder| {
            let code = plugins.folders.iter().map(|name| folder.join(name)).find(|path| has_entries(path));
            code.or_else(|| plugins.files.iter().map(|name| folder.join(name)).find(lists_plugins))
        })
    }

    pub fn has_entries(&self, folder: &str) -> bool {
        self.expand(folder).is_some_and(|path| has_entries(&self.cwd.join(path)))
    }

    /// A file that is missing or broken gives the CLI nothing either.
    pub fn read(&self, file: &str) -> Option<Map<String, Value>> {
        let expanded = self.expand(file)?;
        if expanded.trim_start().starts_with('{') {
            return parse_settings(&expanded);
        }
        read_settings(&self.cwd.join(expanded))
    }

    fn expand(&self, template: &str) -> Option<String> {
        let Some((lookup, rest)) = template.strip_prefix("${").and_then(|rest| rest.split_once('}')) else {
            return Some(with_home(template, self.env));
        };
        let (name, default) = lookup.split_once(":-").map_or((lookup, None), |(name, default)| (name, Some(default)));
        Some(with_home(variable(self.env, name).or(default)?, self.env) + rest)
    }
}

fn has_entries(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some())
}

fn read_settings(path: &Path) -> Option<Map<String, Value>> {
    // Reading a pipe or a device that a repository links to would never end.
    path.is_file().then(|| parse_settings(&String::from_utf8_lossy(&fs::read(path).ok()?)))?
}

/// The CLIs allow comments in their JSON.
pub fn parse_settings(text: &str) -> Option<Map<String, Value>> {
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default()).ok()
}
