//! Reads the user's own CLI settings: trusted folders and allow rules. Nothing here writes to them.

use std::fs;
use std::path::Path;

use serde_json::{Map, Value};

use super::environment::{repository_root, variable, with_home};
use super::layer::Layer;
use super::preset::{AllowRules, Trust};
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
            for rule in rules.filter_map(Value::as_str) {
                overrides.add(&places.each, &[("rule", rule)]);
            }
        }
        if has_signs {
            overrides.add(&places.any, &[]);
        }
        overrides
    }

    pub fn has_entries(&self, folder: &str) -> bool {
        let entries = self.expand(folder).and_then(|path| fs::read_dir(self.cwd.join(path)).ok());
        entries.is_some_and(|mut entries| entries.next().is_some())
    }

    /// A file that is missing or broken gives the CLI nothing either.
    pub fn read(&self, file: &str) -> Option<Map<String, Value>> {
        let expanded = self.expand(file)?;
        if expanded.trim_start().starts_with('{') {
            return parse_settings(&expanded);
        }
        let path = self.cwd.join(expanded);
        // Reading a pipe or a device that a repository links to would never end.
        path.is_file().then(|| parse_settings(&fs::read_to_string(&path).ok()?))?
    }

    fn expand(&self, template: &str) -> Option<String> {
        let Some((lookup, rest)) = template.strip_prefix("${").and_then(|rest| rest.split_once('}')) else {
            return Some(with_home(template, self.env));
        };
        let (name, default) = lookup.split_once(":-").map_or((lookup, None), |(name, default)| (name, Some(default)));
        Some(with_home(variable(self.env, name).or(default)?, self.env) + rest)
    }
}

/// The CLIs allow comments in their JSON.
pub fn parse_settings(text: &str) -> Option<Map<String, Value>> {
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default()).ok()
}
