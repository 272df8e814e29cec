//! Reads the user's own CLI settings: trusted folders and allow rules. Nothing here writes to them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::environment::{repository_root, variable, with_home};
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
            .filter(|(_, record)| record[&trust.accepted] == true)
            .filter_map(|(folder, _)| Path::new(folder).canonicalize().ok())
            .any(|folder| cwd.starts_with(&folder) && root.is_none_or(|root| folder.starts_with(root)))
    }

    /// Each rule of a list. A mapping or folder of rules stands as its keys or names.
    pub fn allow_rules(&self, places: &AllowRules) -> Vec<String> {
        let mut rules = Vec::new();
        for file in &places.files {
            rules.extend(self.entries(file));
            let settings = Value::from(self.read(file));
            for found in places.at.iter().filter_map(|pointer| settings.pointer(pointer)) {
                match found {
                    Value::Array(list) => rules.extend(list.iter().filter_map(Value::as_str).map(str::to_owned)),
                    other
                        if other.to_string().contains("\"allow\"") || other.to_string().contains("\"trust\":true") =>
                    {
                        rules.push(other.to_string());
                    }
                    _ => {}
                }
            }
        }
        rules
    }

    pub fn entries(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).and_then(|path| fs::read_dir(path).ok()).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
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

    fn path(&self, template: &str) -> Option<PathBuf> {
        Some(self.cwd.join(self.expand(template)?))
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
