//! The environment that an agent starts with, and which of its values are secrets.

use std::path::Path;
use std::sync::LazyLock;

use super::fields::truth;
use super::preset::Preset;
use crate::common::secrets::{Secrets, is_count, is_secret_name, secrets_within};
use crate::process::{self, Env};

/// A password for a CLI's own server. One for the life of the host, so that equal launches stay equal.
pub static SERVER_PASSWORD: LazyLock<String> = LazyLock::new(|| uuid::Uuid::new_v4().simple().to_string());

/// A shorter value may equal a credential by chance, as a user's name does a local database's password.
const MIN_SOURCE_BYTES: usize = 12;

/// git refuses to run unless it has all of these or none.
const GIT_CONFIG: [&str; 3] = ["GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_*", "GIT_CONFIG_VALUE_*"];
/// Other variables that work only together. They are withheld together, and `passEnv` passes them together.
const GROUPS: [&[&str]; 4] = [
    &GIT_CONFIG,
    &["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
    &["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN"],
    &["CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE"],
];

#[derive(Clone, Default, PartialEq)]
pub struct Environment {
    /// The host's variables that the agent inherits.
    pub inherited: Env,
    /// The route's `env`.
    pub own: Env,
    /// The names of the keys that the host has and the agent does not get, the vendor's first.
    pub withheld: Vec<String>,
    pub secrets: Secrets,
    /// The vendor's credentials that it inherits though the route does not name them.
    pub passed_by_default: Vec<String>,
    /// The variables that it inherits because `passEnv` names them.
    passed: Vec<String>,
    /// The route names another endpoint than the host does.
    pub is_redirected: bool,
}

impl Environment {
    pub fn new(host: &Env, preset: &Preset, own: Env, pass: &[String]) -> Self {
        let vendor = &preset.variables;
        // The host's key was issued for the host's endpoint, so it is not passed to a route that names another.
        let redirected = own.iter().any(|(name, url)| matches(&vendor.endpoints, name) && host.get(name) != Some(url));
        let mut inherited = Env::new();
        let mut withheld = Vec::new();
        for (name, value) in host.iter().filter(|(name, _)| process::variable(&own, name).is_none()) {
            let credential = matches(&vendor.credentials, name);
            let group = GROUPS.iter().find(|group| matches(group, name));
            let mut members =
                host.iter().filter(|(other, _)| group.map_or(*other == name, |group| matches(group, other)));
            if members.clone().any(|(member, _)| matches(pass, member)) || (credential && !redirected) {
                inherited.insert(name.clone(), value.clone());
            } else if credential {
                withheld.insert(0, name.clone());
            } else if is_dsh_own(name) || Preset::all().iter().any(|preset| matches(&preset.variables.nesting, name)) {
                continue;
            } else if members.any(|(member, value)| is_secret(member, value)) && !matches(&vendor.harmless, name) {
                withheld.push(name.clone());
            } else {
                inherited.insert(name.clone(), value.clone());
            }
        }
        let secrets = secrets_of(&own, &[], &inherited, preset, pass);
        let by_default = inherited.keys().filter(|name| matches(&vendor.credentials, name) && !matches(pass, name));
        let passed_by_default = by_default.cloned().collect();
        let passed = inherited.keys().filter(|name| matches(pass, name)).cloned().collect();
        Self { inherited, own, withheld, secrets, passed_by_default, passed, is_redirected: redirected }
    }

    /// Hides these values like those of `own`, though they are no variables of the agent.
    pub fn hide(&mut self, private: &[(String, String)], preset: &Preset) {
        self.secrets = secrets_of(&self.own, private, &self.inherited, preset, &self.passed);
    }

    /// Withholds the host's variables that a credential among `private` was made from, whatever their names.
    pub fn withhold_sources(&mut self, private: &Env) {
        let is_source = |value: &str| {
            let mut starts =
                private.iter().filter(|it| is_secret(it.0, it.1)).filter_map(|it| it.1.strip_suffix(value));
            value.len() >= MIN_SOURCE_BYTES && starts.any(|start| start.is_empty() || start.ends_with([' ', '=', ':']))
        };
        let is_wanted = |name: &String| self.passed.contains(name) || self.passed_by_default.contains(name);
        let sources = self.inherited.extract_if(.., |name, value| !is_wanted(name) && is_source(value));
        self.withheld.extend(sources.map(|(name, _)| name));
    }

    /// The whole environment, with a preset's variables between the host's and the route's.
    pub fn with(&self, preset: Env) -> Env {
        self.inherited.clone().into_iter().chain(preset).chain(self.own.clone()).collect()
    }
}

fn secrets_of(own: &Env, private: &[(String, String)], inherited: &Env, preset: &Preset, pass: &[String]) -> Secrets {
    let given = own.iter().chain(private.iter().map(|(name, value)| (name, value)));
    let values = given.clone().filter(|(name, value)| !holds_no_secret(name, value)).map(|(_, value)| value.clone());
    let mut credentials = vec![SERVER_PASSWORD.clone()];
    for (name, value) in given.chain(inherited).filter(|(name, _)| !matches(&preset.variables.harmless, name)) {
        if is_secret(name, value) || (matches(&preset.variables.credentials, name) && !holds_no_secret(name, value)) {
            credentials.push(value.clone());
        }
        // What looks random in the host's other variables is mostly a commit or a session's id. A URL may hold a password.
        if !inherited.contains_key(name) || matches(pass, name) || value.contains("://") {
            credentials.extend(secrets_within(value).into_iter().map(str::to_owned));
        }
    }
    Secrets::new(&values.collect::<Vec<_>>(), &credentials)
}

pub(super) fn holds_no_secret(name: &str, value: &str) -> bool {
    value.trim().is_empty() || truth(value).is_some() || is_count(name, value)
}

/// dsh's rule goes by the name alone. A switch, a count and the path of a file are no secrets under any name.
fn is_secret(name: &str, value: &str) -> bool {
    if matches(&GIT_CONFIG, name) {
        return !secrets_within(value).is_empty();
    }
    let is_path = || Path::new(value).is_absolute() && Path::new(value).exists();
    is_secret_name(name) && !holds_no_secret(name, value) && !is_path()
}

fn is_dsh_own(name: &str) -> bool {
    name.to_ascii_uppercase().starts_with("DSH_")
}

fn same_variable(one: &str, other: &str) -> bool {
    if cfg!(windows) { one.eq_ignore_ascii_case(other) } else { one == other }
}

pub(super) fn matches(patterns: &[impl AsRef<str>], name: &str) -> bool {
    patterns.iter().map(AsRef::as_ref).any(|pattern| match pattern.strip_suffix('*') {
        Some(prefix) => name.get(..prefix.len()).is_some_and(|start| same_variable(prefix, start)),
        None => same_variable(pattern, name),
    })
}
