//! What a CLI in a worktree takes over from the user's own folder: its trust, and the rules that name it by its path.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::common::isolation::Worktree;
use crate::permissions::user_files::{UserFiles, UserRules, repository_root, strings_at};
use crate::process::overlay::Overlay;
use crate::process::{Env, FILES_DIR, with_home};
use crate::worktrees::ignored::Ignored;

/// Where a CLI keeps what it ties to a folder's path.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct ByFolder {
    trust_file: Option<TrustFile>,
    /// A file of settings whose table `projects` has an entry for each folder.
    projects: Option<String>,
    /// The lists under `permissions` whose rules restrict.
    rule_lists: Vec<String>,
}

/// A mapping from folders to verdicts, of which the deepest counts.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TrustFile {
    /// Names another file in its place.
    variable: String,
    file: String,
}

impl ByFolder {
    /// For the launch in `user.cwd`. None of the user's own files is changed.
    pub(super) fn carried(&self, worktree: &Worktree, user: &UserFiles, rules: &UserRules) -> Overlay {
        let mut overlay = Overlay::default();
        if let Some(trust) = &self.trust_file {
            let verdicts: Map<_, _> = trust
                .verdict(user, &worktree.users_path(user.cwd))
                .map(|it| (text(&worktree.top), it))
                .into_iter()
                .collect();
            overlay.files.insert(TRUST_FILE.into(), Value::from(verdicts).to_string());
            overlay.env.insert(trust.variable.clone(), format!("{FILES_DIR}/{TRUST_FILE}"));
        }
        // As an argument, so that it also holds when Codex reads its configuration before it starts a thread.
        if let Some(projects) = self.projects.as_ref().and_then(|file| own_projects(file, worktree, user)) {
            overlay.args.extend(["-c".to_owned(), format!("projects={projects}")]);
        }
        let mut lists = Map::new();
        for name in &self.rule_lists {
            let at = format!("/permissions/{name}");
            let given = rules.files.iter().flat_map(|(_, it)| it).flat_map(|settings| strings_at(settings, &at));
            let own: Vec<_> = given.filter_map(|rule| own_rule(rule, worktree, user)).collect();
            lists.extend((!own.is_empty()).then(|| (name.clone(), own.into())));
        }
        overlay.settings.extend((!lists.is_empty()).then(|| ("permissions".to_owned(), lists.into())));
        let denials: Vec<_> = rules.policy_denials().filter_map(|rule| own_denial(rule, worktree)).collect();
        overlay.settings.extend((!denials.is_empty()).then(|| ("rule".to_owned(), denials.into())));
        overlay
    }
}

/// Changes the variables that would lead a command in the worktree back to the caller's code.
pub(super) fn point_at(Worktree { top, origins, state }: &Worktree, env: &mut Env) {
    let origins: Vec<_> = origins.iter().map(PathBuf::as_path).collect();
    env.extend(Ignored { worktree: top, state }.environment(&origins, env));
}

const TRUST_FILE: &str = "trustedFolders.json";

impl TrustFile {
    fn verdict(&self, user: &UserFiles, folder: &Path) -> Option<Value> {
        let file = crate::process::nonempty_variable(user.env, &self.variable).unwrap_or(&self.file);
        let covering = user.read(file)?.into_iter().filter_map(|(path, verdict)| {
            let (path, is_parent) = (Path::new(&path), verdict == "TRUST_PARENT");
            let covered = if is_parent { path.parent()? } else { path }.canonicalize().ok()?;
            let verdict = if is_parent { json!("TRUST_FOLDER") } else { verdict };
            folder.starts_with(&covered).then(|| (covered.iter().count(), verdict != "TRUST_FOLDER", verdict))
        });
        covering.max_by_key(|(depth, refuses, _)| (*depth, *refuses)).map(|(.., verdict)| verdict)
    }
}

/// The entries for the user's checkout and the folders in it, under the worktree's paths.
fn own_projects(file: &str, worktree: &Worktree, user: &UserFiles) -> Option<toml::Value> {
    let Value::Object(projects) = user.read(file)?.remove("projects")? else { return None };
    let entry_of =
        |folder: &Path| projects.iter().find(|(path, _)| Path::new(path).canonicalize().is_ok_and(|it| it == folder));
    let mut own = Map::new();
    for folder in user.cwd.ancestors().take_while(|folder| folder.starts_with(&worktree.top)) {
        let users = worktree.users_path(folder);
        let of_repository = || entry_of(&main_checkout(&users).filter(|_| folder == worktree.top)?);
        own.extend(entry_of(&users).or_else(of_repository).map(|(_, entry)| (text(folder), entry.clone())));
    }
    toml::Value::try_from(&own).ok().filter(|_| !own.is_empty())
}

/// Codex keeps the trust of a linked worktree under the repository's main checkout.
fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let link = repository_root(folder).map(|top| top.join(".git")).filter(|link| link.is_file())?;
    let own = link.with_file_name(std::fs::read_to_string(&link).ok()?.strip_prefix("gitdir:")?.trim());
    own.parent().filter(|parent| parent.ends_with("worktrees"))?.ancestors().nth(2)?.canonicalize().ok()
}

/// The rule for the worktree, if `rule` names the user's checkout or a folder above it. In a rule, `//` begins an
/// absolute path.
fn own_rule(rule: &str, worktree: &Worktree, user: &UserFiles) -> Option<String> {
    let rule = rule.replacen("(~/", &format!("(/{}/", with_home("~", user.env)), 1);
    let from_above = || {
        let (tool, pattern) = rule.split_once("(/")?;
        let (above, rest) = pattern.split_once("/**")?;
        let covers = above.starts_with('/') && worktree.origins.iter().any(|origin| origin.starts_with(above));
        covers.then(|| format!("{tool}(/{}/**{rest}", text(&worktree.top)))
    };
    Some(worktree.inward(&rule).into_owned()).filter(|own| *own != rule).or_else(from_above)
}

/// The same for a rule of Gemini CLI's policies, in which a pattern is a regular expression.
fn own_denial(rule: &Value, worktree: &Worktree) -> Option<Value> {
    let mut own = rule.clone();
    for key in ["argsPattern", "commandRegex", "commandPrefix"] {
        if let Some(Value::String(given)) = own.get_mut(key) {
            *given = worktree.inward(given).into_owned();
        }
    }
    (own != *rule).then_some(own)
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_rule_that_names_the_checkout_by_its_path_holds_in_the_worktree() {
        let worktree = Worktree { top: "/w/app".into(), origins: vec!["/me/app".into()], ..Worktree::default() };
        let user = UserFiles { env: &[("HOME".into(), "/me".into())].into(), cwd: &worktree.top };
        for (rule, expected) in [
            ("Edit(//me/app/vault/**)", Some("Edit(//w/app/vault/**)")),
            ("Read(~/app/.env)", Some("Read(//w/app/.env)")),
            ("Read(~/**/*.key)", Some("Read(//w/app/**/*.key)")),
            ("Bash(rm /me/app/db)", Some("Bash(rm /w/app/db)")),
            ("Edit(~/other/**)", None),
            ("Edit(/**/x)", None),
            ("Edit(./vault/**)", None),
        ] {
            assert_eq!(own_rule(rule, &worktree, &user).as_deref(), expected, "{rule}");
        }
    }
}
