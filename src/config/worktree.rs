//! What a CLI in a worktree takes over from the user's own folder: its trust, and the rules that name it by its path.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::route::Route;
use crate::common::isolation::{Copied, Worktree};
use crate::permissions::user_files::{Leave, UserFiles, UserRules, repository_root, strings_at};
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
        let verdict = self.trust_file.as_ref().and_then(|trust| trust.verdict(user, &worktree.users_path(user.cwd)));
        let projects = self.projects.as_ref().and_then(|file| own_projects(file, worktree, user));
        let mut overlay = self.trusting(&worktree.top, verdict, projects.unwrap_or_default());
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

    /// For a launch in a copy from another machine.
    pub(super) fn copied(&self, Copied { top, verdict, projects, .. }: &Copied) -> Overlay {
        let entry = |(within, level): &(PathBuf, String)| {
            (text(&top.iter().chain(within).collect::<PathBuf>()), json!({ TRUST_LEVEL: level }))
        };
        self.trusting(top, verdict.clone(), projects.iter().map(entry).collect())
    }

    fn trusting(&self, top: &Path, verdict: Option<Value>, projects: Map<String, Value>) -> Overlay {
        let mut overlay = Overlay::default();
        if let Some(trust) = &self.trust_file {
            let verdicts: Map<_, _> = verdict.map(|it| (text(top), it)).into_iter().collect();
            overlay.files.insert(TRUST_FILE.into(), Value::from(verdicts).to_string());
            overlay.env.insert(trust.variable.clone(), format!("{FILES_DIR}/{TRUST_FILE}"));
        }
        // As an argument, so that it also holds when Codex reads its configuration before it starts a thread.
        if let Some(projects) = toml::Value::try_from(&projects).ok().filter(|_| !projects.is_empty()) {
            overlay.args.extend(["-c".to_owned(), format!("projects={projects}")]);
        }
        overlay
    }
}

impl Route {
    /// For the copy at `top` of the user's `checkout`, whose agent works in the folder `within` it. The route's own
    /// variables are for the other machine, so they do not count.
    pub fn trust_for_copy(&self, checkout: &Path, within: &Path, top: PathBuf) -> Copied {
        let (preset, cwd) = (self.preset, checkout.iter().chain(within).collect::<PathBuf>());
        let user = UserFiles { env: &self.environment.inherited, cwd: &cwd };
        let itself = Worktree { top: checkout.into(), origins: vec![checkout.into()], ..Worktree::default() };
        let projects = preset.by_folder.projects.as_ref().and_then(|file| own_projects(file, &itself, &user));
        let level_of = |(folder, entry): (String, Value)| {
            Some((Path::new(&folder).strip_prefix(checkout).ok()?.into(), entry[TRUST_LEVEL].as_str()?.into()))
        };
        Copied {
            top,
            is_trusted: preset.trust.as_ref().is_some_and(|trust| user.trusts(trust)),
            may_run_plugins: preset
                .plugins
                .iter()
                .any(|it| matches!(&it.leave, Leave::Trust(trust) if user.trusts(trust))),
            verdict: preset.by_folder.trust_file.as_ref().and_then(|trust| trust.verdict(&user, &cwd)),
            projects: projects.into_iter().flatten().filter_map(level_of).collect(),
        }
    }
}

/// Changes the variables that would lead a command in the worktree back to the caller's code.
pub(super) fn point_at(Worktree { top, origins, state }: &Worktree, env: &mut Env) {
    let origins: Vec<_> = origins.iter().map(PathBuf::as_path).collect();
    env.extend(Ignored { worktree: top, state }.environment(&origins, env));
}

const TRUST_LEVEL: &str = "trust_level";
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
fn own_projects(file: &str, worktree: &Worktree, user: &UserFiles) -> Option<Map<String, Value>> {
    let Value::Object(projects) = user.read(file)?.remove("projects")? else { return None };
    let entry_of =
        |folder: &Path| projects.iter().find(|(path, _)| Path::new(path).canonicalize().is_ok_and(|it| it == folder));
    let mut own = Map::new();
    for folder in user.cwd.ancestors().take_while(|folder| folder.starts_with(&worktree.top)) {
        let users = worktree.users_path(folder);
        let of_repository = || entry_of(&main_checkout(&users).filter(|_| folder == worktree.top)?);
        own.extend(entry_of(&users).or_else(of_repository).map(|(_, entry)| (text(folder), entry.clone())));
    }
    Some(own)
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
