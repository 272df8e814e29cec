//! The command line's config file: a mapping with `agents:` and `roles:`, or a whole `cordis.patch.yml`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use yaml_serde::Value as Yaml;

use super::fields::{UNEVALUATED, alike};
use super::limits::LIMIT_KEYS;
use super::{HostEnv, invalid, with_dsh_servers};
use crate::common::failure::Failure;
use crate::process::{Env, nonempty_variable, with_home};

const MAX_BYTES: u64 = 16 << 20;
const JS_TAG: &str = "!!js";
/// What `!!js` is rewritten to before parsing. The parser drops an unknown tag with two `!`, and keeps one with a
/// single `!`.
const KEPT_JS_TAG: &str = "!dsh-js";

impl HostEnv {
    pub fn home(&self) -> PathBuf {
        with_home("~", &self.env).into()
    }

    /// The file that is read if `--config` names none.
    pub fn config_file(&self) -> PathBuf {
        self.own_folder("XDG_CONFIG_HOME", "APPDATA", ".config").join("config.yaml")
    }

    /// Where resume state is kept outside dsh.
    pub fn state_dir(&self) -> PathBuf {
        self.own_folder("XDG_STATE_HOME", "LOCALAPPDATA", ".local/state")
    }

    /// Where subagents' worktrees are. Unlike the state, they can be read in the sandbox.
    pub fn worktrees_dir(&self) -> PathBuf {
        self.own_folder("XDG_DATA_HOME", "LOCALAPPDATA", ".local/share").join("worktrees")
    }

    /// Where agents from other machines work.
    pub fn copies_dir(&self) -> PathBuf {
        self.worktrees_dir().with_file_name("copies")
    }

    /// Where package managers keep their caches in the sandbox.
    pub(super) fn cache_dir(&self) -> PathBuf {
        self.own_folder("XDG_CACHE_HOME", "LOCALAPPDATA", ".cache")
    }

    fn own_folder(&self, xdg: &str, windows: &str, in_home: &str) -> PathBuf {
        let named = nonempty_variable(&self.env, if cfg!(windows) { windows } else { xdg }).map(PathBuf::from);
        // A relative path would let a repository supply the file.
        named.filter(|path| path.is_absolute()).unwrap_or_else(|| self.home().join(in_home)).join("dsh-supervisor")
    }
}

pub(super) fn dsh_home(env: &Env) -> PathBuf {
    with_home(nonempty_variable(env, "DSH_HOME").unwrap_or("~/.dsh"), env).into()
}

/// The rows that the file gives, or null.
#[derive(Clone, Default, PartialEq)]
pub struct ConfigFile {
    /// For [`super::Routes::parse`], once the roles have been taken out.
    pub routes: Value,
    /// For [`super::Limits::parse`].
    pub limits: Value,
}

impl ConfigFile {
    /// `env` is what `!!js process.env.NAME` reads.
    pub fn read(path: &Path, env: &Env) -> Result<Self, Failure> {
        let rows = read_yaml(path, env).and_then(|document| Self::of(&document));
        rows.map_err(|cause| invalid(format!("{}: {cause}", path.display())))
    }

    fn of(document: &Value) -> Result<Self, String> {
        let mut file = Self::default();
        match document {
            Value::Object(fields) if document.get("id").is_none() => {
                let is_limit = |(key, _): &(String, Value)| LIMIT_KEYS.iter().any(|limit| alike(key, limit));
                let (limits, routes) = fields.clone().into_iter().partition(is_limit);
                file = Self { routes: Value::Object(routes), limits: Value::Object(limits) };
            }
            Value::Object(_) | Value::Array(_) | Value::Null => {
                // As in dsh, a later patch of a row replaces its whole config.
                for row in rows(document).into_iter().filter(|row| row.get("config").is_some()) {
                    match row["id"].as_str() {
                        Some("dsh-host") => file.routes = row["config"].clone(),
                        Some("supervisor") => file.limits = without_agents(&row["config"]),
                        _ => {}
                    }
                }
                file.routes = with_dsh_servers(file.routes, &patched_rows(document));
            }
            _ => return Err("must hold an `agents:` mapping, or the list of rows of a cordis.patch.yml".into()),
        }
        Ok(file)
    }
}

/// Each row as it stands after the later patches of its id.
fn patched_rows(patch: &Value) -> Vec<Value> {
    let mut patched: Vec<Value> = Vec::new();
    for row in rows(patch) {
        let earlier = patched.iter_mut().find(|earlier| row["id"].is_string() && earlier["id"] == row["id"]);
        match earlier.and_then(Value::as_object_mut).zip(row.as_object()) {
            Some((earlier, later)) => earlier.extend(later.clone()),
            None => patched.push(row.clone()),
        }
    }
    patched
}

/// From dsh 0.2 on, the settings page keeps its choices for the agents beside the limits.
fn without_agents(config: &Value) -> Value {
    let mut limits = config.clone();
    if let Some(fields) = limits.as_object_mut() {
        fields.retain(|key, _| !alike(key, "agents"));
    }
    limits
}

/// The rows of a patch, with those that it inserts or groups.
pub(crate) fn rows(patch: &Value) -> Vec<&Value> {
    match patch {
        Value::Array(items) => items.iter().flat_map(rows).collect(),
        Value::Object(_) => {
            let lists = [&patch["insert"], &patch["config"]].into_iter().filter(|list| list.is_array());
            [patch].into_iter().chain(lists.flat_map(rows)).collect()
        }
        _ => Vec::new(),
    }
}

pub(crate) fn read_yaml(path: &Path, env: &Env) -> Result<Value, String> {
    if fs::metadata(path).is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(format!("is larger than the limit of {} MiB", MAX_BYTES >> 20));
    }
    let text = fs::read_to_string(path).map_err(|error| format!("cannot be read: {error}"))?;
    let text = text.trim_start_matches('\u{feff}').replace(JS_TAG, KEPT_JS_TAG);
    let not_yaml = |error: yaml_serde::Error| format!("is not valid YAML: {error}");
    let mut document: Yaml = yaml_serde::from_str(&text).map_err(not_yaml)?;
    document.apply_merge().map_err(not_yaml)?;
    Ok(to_json(document, env))
}

fn to_json(yaml: Yaml, env: &Env) -> Value {
    match yaml {
        Yaml::String(text) => text.replace(KEPT_JS_TAG, JS_TAG).into(),
        Yaml::Sequence(items) => items.into_iter().map(|item| to_json(item, env)).collect(),
        Yaml::Mapping(entries) => {
            let key = |key| match to_json(key, env) {
                Value::String(text) => text,
                other => other.to_string(),
            };
            entries.into_iter().map(|(name, value)| (key(name), to_json(value, env))).collect::<Map<_, _>>().into()
        }
        Yaml::Tagged(tagged) => {
            let expression = tagged.value.as_str().filter(|_| tagged.tag == KEPT_JS_TAG);
            expression.and_then(|expression| evaluate(expression, env)).unwrap_or_else(|| json!({ UNEVALUATED: true }))
        }
        scalar => serde_json::to_value(scalar).unwrap_or_default(),
    }
}

/// `process.env.NAME`, `process.env['NAME']` or a quoted text, with `??` or `||` between them.
fn evaluate(expression: &str, env: &Env) -> Option<Value> {
    let expression = expression.trim();
    if let Some(text) = unquoted(expression) {
        return Some(text.into());
    }
    let operator = expression.find("??").into_iter().chain(expression.find("||")).min();
    let (lookup, rest) = expression.split_at(operator.unwrap_or(expression.len()));
    let lookup = lookup.trim_end().strip_prefix("process.env")?;
    let name = lookup.strip_prefix('.').or_else(|| unquoted(lookup.strip_prefix('[')?.strip_suffix(']')?))?;
    if !name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
        return None;
    }
    let fallback = if rest.is_empty() { Value::Null } else { evaluate(&rest[2..], env)? };
    let value = env.get(name).filter(|value| !(value.is_empty() && rest.starts_with("||")));
    Some(value.map_or(fallback, |value| value.as_str().into()))
}

fn unquoted(text: &str) -> Option<&str> {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|text| !text.contains([quote, '\\']));
    inside('\'').or_else(|| inside('"'))
}
