//! The environment that an agent starts with, and keeping its values out of messages.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::fields::truth;
use super::preset::Preset;
use crate::process::{self, Env};

const REDACTED: &str = "[redacted]";
/// A shorter value is too common to mean the variable.
const MIN_SECRET: usize = 4;
/// A shorter value is hidden only where it stands as a word.
const MIN_SECRET_IN_WORD: usize = 8;

#[derive(Clone, Default, PartialEq)]
pub struct Environment {
    /// What is left of the host's.
    pub inherited: Env,
    /// The route's `env`.
    pub own: Env,
    /// The names of the keys that the host has and the agent does not get, the vendor's first.
    pub withheld: Vec<String>,
    /// Longest first, so that no part of one is left standing.
    secrets: Vec<String>,
}

impl Environment {
    pub fn new(host: &Env, preset: &Preset, own: Env, pass: &[String]) -> Self {
        let vendor = &preset.variables;
        // The host's key was issued for the host's endpoint.
        let redirected = own.iter().any(|(name, url)| matches(&vendor.endpoints, name) && host.get(name) != Some(url));
        let mut inherited = Env::new();
        let mut withheld = Vec::new();
        let mut secrets: Vec<_> = own.iter().flat_map(|(name, value)| spellings(name, value)).collect();
        for (name, value) in host.iter().filter(|(name, _)| process::variable(&own, name).is_none()) {
            let credential = matches(&vendor.credentials, name);
            if matches(pass, name) || (credential && !redirected) {
                secrets.extend(spellings(name, value).into_iter().filter(|_| credential || looks_secret(name)));
                inherited.insert(name.clone(), value.clone());
            } else if credential {
                withheld.insert(0, name.clone());
            } else if is_dsh_own(name) || Preset::all().iter().any(|preset| matches(&preset.variables.nesting, name)) {
                continue;
            } else if looks_secret(name) && !matches(&vendor.harmless, name) {
                withheld.push(name.clone());
            } else {
                inherited.insert(name.clone(), value.clone());
            }
        }
        secrets.sort_by(|one, other| other.len().cmp(&one.len()).then_with(|| one.cmp(other)));
        secrets.dedup();
        Self { inherited, own, withheld, secrets }
    }

    /// The whole environment, with a preset's variables between the host's and the route's.
    pub fn with(&self, preset: Env) -> Env {
        self.inherited.clone().into_iter().chain(preset).chain(self.own.clone()).collect()
    }

    pub fn redact(&self, text: &str) -> String {
        let mut hidden = vec![false; text.len()];
        for secret in &self.secrets {
            for (start, _) in text.match_indices(secret) {
                let end = start + secret.len();
                let in_word =
                    text[..start].ends_with(char::is_alphanumeric) || text[end..].starts_with(char::is_alphanumeric);
                if secret.len() >= MIN_SECRET_IN_WORD || !in_word {
                    hidden[start..end].fill(true);
                }
            }
        }
        let mut redacted = String::with_capacity(text.len());
        for (at, letter) in text.char_indices() {
            if !hidden[at] {
                redacted.push(letter);
            } else if at == 0 || !hidden[at - 1] {
                redacted.push_str(REDACTED);
            }
        }
        redacted
    }
}

/// The ways in which a value may turn up in a message: as it is, line by line, and inside JSON.
fn spellings(name: &str, value: &str) -> Vec<String> {
    let trivial = !looks_secret(name) && (truth(value).is_some() || (value.len() < 8 && value.parse::<f64>().is_ok()));
    if trivial || value.trim().len() < MIN_SECRET {
        return Vec::new();
    }
    let quoted = Value::from(value).to_string();
    let lines = value.lines().map(str::trim).filter(|line| line.len() >= MIN_SECRET_IN_WORD);
    lines.chain([value.trim(), &quoted[1..quoted.len() - 1]]).map(str::to_owned).collect()
}

/// This and [`is_dsh_own`] are dsh's rule for what a child process does not inherit.
fn looks_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["KEY", "PASSWORD", "SECRET", "TOKEN"].iter().any(|word| name.contains(word))
}

fn is_dsh_own(name: &str) -> bool {
    name.to_ascii_uppercase().starts_with("DSH_")
}

fn same_variable(one: &str, other: &str) -> bool {
    if cfg!(windows) { one.eq_ignore_ascii_case(other) } else { one == other }
}

fn matches(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(prefix) => name.get(..prefix.len()).is_some_and(|start| same_variable(prefix, start)),
        None => same_variable(pattern, name),
    })
}

/// The variable's value, unless it is empty.
pub fn variable<'a>(env: &'a Env, name: &str) -> Option<&'a str> {
    process::variable(env, name).filter(|value| !value.is_empty())
}

/// `path` with a leading `~` replaced by the home folder.
pub fn with_home(path: &str, env: &Env) -> String {
    let rest = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(std::path::is_separator));
    let home = variable(env, if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(PathBuf::from);
    match rest.zip(home.or_else(std::env::home_dir)) {
        Some((rest, home)) => format!("{}{rest}", home.display()),
        None => path.to_owned(),
    }
}

pub fn with_homes(words: &[String], env: &Env) -> Vec<String> {
    words.iter().map(|word| with_home(word, env)).collect()
}

/// The top of the repository that holds `folder`.
pub fn repository_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}
