//! Finds what the two plugins that this one replaces have left in dsh's profiles.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::fields::Problem;
use super::file::{dsh_home, read_yaml, rows};
use crate::process::Env;

const OLD_PACKAGES: [&str; 2] = ["dsh-host", "dsh-plugin-subagent-director"];
const PATCH: &str = "cordis.patch.yml";

/// Looks in the file `config` and the profile beside it, or with none given in every profile of dsh's home.
/// A problem's `path` is the file to change.
pub fn leftovers(config: Option<&Path>, env: &Env) -> Vec<Problem> {
    let patches = config.map_or_else(|| all_patches(env), |config| vec![config.to_owned()]);
    patches
        .iter()
        .flat_map(|patch| [installed(&patch.with_file_name("package.json")), named(patch, env)])
        .flatten()
        .collect()
}

fn all_patches(env: &Env) -> Vec<PathBuf> {
    let home = dsh_home(env);
    let profiles = fs::read_dir(home.join("profiles")).into_iter().flatten().flatten().map(|profile| profile.path());
    let mut patches: Vec<_> = profiles.chain([home]).map(|folder| folder.join(PATCH)).collect();
    patches.sort();
    patches
}

fn installed(manifest: &Path) -> Vec<Problem> {
    let text = fs::read_to_string(manifest).unwrap_or_default();
    let package: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let folder = manifest.canonicalize().ok();
    let profile = folder.as_deref().and_then(|manifest| manifest.parent()?.file_name()).unwrap_or_default().display();
    let names = package["dependencies"].as_object().into_iter().flat_map(|dependencies| dependencies.keys());
    let advice = |name| {
        format!(
            "the old plugin {name} is still installed, and its rows clash with those of dsh-supervisor. \
             Remove it with `dsh plugin --profile {profile} remove {name}`"
        )
    };
    names.filter(|name| is_old(name)).map(|name| problem(manifest, advice(name))).collect()
}

fn named(patch: &Path, env: &Env) -> Vec<Problem> {
    let document = read_yaml(patch, env).unwrap_or_default();
    let advice = |row: &Value| {
        let name = row["name"].as_str().filter(|name| is_old(name))?;
        let id = row["id"].as_str().unwrap_or(name);
        Some(format!("the row {id} names the old plugin, so dsh skips it. Delete the line `name: {name}`"))
    };
    rows(&document).into_iter().filter_map(advice).map(|message| problem(patch, message)).collect()
}

/// Whether `module` is one of the old plugins, also under an npm scope or with the path of one of its entries.
fn is_old(module: &str) -> bool {
    let package = module.split('/').nth(usize::from(module.starts_with('@')));
    package.is_some_and(|package| OLD_PACKAGES.contains(&package))
}

fn problem(file: &Path, message: String) -> Problem {
    Problem::new(file.display().to_string(), message.into())
}
