//! Reads an environment other than our own.

use std::path::PathBuf;

use super::Env;

/// On Windows, letter case does not count in a name.
pub fn variable<'a>(env: &'a Env, name: &str) -> Option<&'a str> {
    let matches = |other: &str| if cfg!(windows) { other.eq_ignore_ascii_case(name) } else { other == name };
    env.iter().find_map(|(other, value)| matches(other).then_some(value.as_str()))
}

/// The variable's value, unless it is empty.
pub fn nonempty_variable<'a>(env: &'a Env, name: &str) -> Option<&'a str> {
    variable(env, name).filter(|value| !value.is_empty())
}

/// `path` with a leading `~` replaced by the home folder.
pub fn with_home(path: &str, env: &Env) -> String {
    let rest = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(std::path::is_separator));
    let home = nonempty_variable(env, if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(PathBuf::from);
    match rest.zip(home.or_else(std::env::home_dir)) {
        Some((rest, home)) => format!("{}{rest}", home.display()),
        None => path.to_owned(),
    }
}

pub fn with_homes(words: &[String], env: &Env) -> Vec<String> {
    words.iter().map(|word| with_home(word, env)).collect()
}
