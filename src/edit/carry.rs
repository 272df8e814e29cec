//! Takes a section over from the `settings.yaml` of dsh 0.1 into a profile's row, once for each profile.
//!
//! dsh 0.2 renames that file at its first start, whether or not a row took its section. Each profile records the section
//! that it took, so that what the user deletes afterwards stays deleted.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::section::{Section, Shape};
use super::section_key;
use crate::config::{read_yaml, rows};
use crate::process::Env;

const OLD_FILES: [&str; 2] = ["settings.yaml", "settings.yaml.imported"];

/// Settings that a profile has yet to take over.
#[derive(Debug, Clone, PartialEq)]
pub struct Carry {
    /// The old file, by the name that dsh leaves it under.
    pub source: PathBuf,
    /// Once the settings are saved, `record` is to be written to this file.
    pub record_file: PathBuf,
    pub record: Value,
    /// What the profile took from an earlier `settings.yaml`, and what it is to take now.
    earlier: Value,
    wanted: Value,
}

impl Carry {
    /// `None` if there is nothing new. An error names a file that cannot be read.
    pub fn pending(section: Section, home: &Path, profile: &Path) -> Result<Option<Self>, String> {
        // dsh may rename the file between the look and the read, so a read that fails is followed by another look.
        let read = |name: &&str| {
            let path = home.join(name);
            let document = read_yaml(&path, &Env::new()).map_err(|why| format!("{name} in {} {why}", home.display()));
            (document.is_ok() || path.exists()).then_some(document)
        };
        let Some(document) = OLD_FILES.iter().find_map(read).transpose()? else { return Ok(None) };
        let (_, record) = section.split(&document[section_key(&document, section)]);
        let earlier = recorded(section, profile);
        if record == earlier || record.as_object().is_none_or(|settings| settings.is_empty()) {
            return Ok(None);
        }
        // Profiles shared the old file. One that comes late starts from what the user has made of it in another.
        let mut others: Vec<_> =
            fs::read_dir(home.join("profiles")).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        others.sort();
        let edited = others.iter().filter(|other| earlier.is_null() && recorded(section, other) == record);
        let wanted = edited.filter_map(|other| settings_of(section, other)).next().unwrap_or_else(|| record.clone());
        let (source, record_file) = (home.join(OLD_FILES[1]), record_file(section, profile));
        Ok(Some(Self { source, record_file, record, earlier, wanted }))
    }

    /// Adds each role, agent and default to `config`. Gives the paths that `config` has its own value for, which stays.
    pub fn merge_into(&self, section: Section, config: &mut Value) -> Vec<String> {
        let mut kept = Vec::new();
        merge(Shape::Form(section.keys()), config, &self.earlier, &self.wanted, "", &mut kept);
        kept
    }
}

fn merge(shape: Shape, target: &mut Value, earlier: &Value, wanted: &Value, prefix: &str, kept: &mut Vec<String>) {
    if !target.is_object() && !target.is_null() {
        return kept.push(prefix.trim_end_matches('.').to_owned());
    }
    for (key, new) in wanted.as_object().into_iter().flatten() {
        let name = shape.name_of(key, &[]);
        let key_in = |map: &Value| map.as_object()?.keys().find(|key| shape.name_of(key, &[]) == name).cloned();
        let old = key_in(earlier).map(|key| &earlier[key]);
        let key = key_in(target).unwrap_or_else(|| key.clone());
        let (own, path) = (target.get(&key), format!("{prefix}{name}"));
        if old == Some(new) || own == Some(new) {
            continue;
        }
        match shape.below(name) {
            below @ Shape::Entries(_) if new.is_object() => {
                merge(below, &mut target[key], old.unwrap_or(&Value::Null), new, &(path + "."), kept);
            }
            _ if own.is_none() || own == old => target[key] = new.clone(),
            _ => kept.push(path),
        }
    }
}

fn record_file(section: Section, profile: &Path) -> PathBuf {
    profile.join(format!("{}.imported.json", section.id()))
}

fn recorded(section: Section, profile: &Path) -> Value {
    let text = fs::read_to_string(record_file(section, profile)).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

fn settings_of(section: Section, profile: &Path) -> Option<Value> {
    let patch = read_yaml(&profile.join("cordis.patch.yml"), &Env::new()).ok()?;
    let row = rows(&patch).into_iter().rfind(|row| row["id"] == section.id() && row.get("config").is_some());
    Some(row.map(|row| section.split(&row["config"]).1).unwrap_or_default())
}
