//! The home repository of a folder: the user's own, or a private one of ours. Snapshots and work are stored there.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::files::{key, real, to_path};
use super::git::{Run, Running, records, text};
use super::ignored::CACHES;
use super::root::{REPOSITORIES, Root};
use super::{Error, Lock, Result};

/// Takes the place of every merge driver, since one may run a script that an agent wrote, or drop one side unasked.
const TEXT_MERGE: &str = "git merge-file -L '^{/subagent}' -L base -L '^{/caller}' %A %O %B || exit 1";

/// A file in a private repository, whose time is that of its last use.
pub const LAST_USE: &str = "last-use";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub top: PathBuf,
    /// Has this checkout's HEAD and index.
    pub git_dir: PathBuf,
    /// Has the objects and branches, which linked worktrees share.
    pub common_dir: PathBuf,
    pub is_private: bool,
}

pub struct Setting {
    /// It is the repository's own, and neither the user's nor the system's.
    pub is_local: bool,
    pub key: String,
    pub value: String,
}

pub struct Repository {
    pub root: Arc<Root>,
    pub at: Location,
    pub settings: Vec<Setting>,
    overrides: Vec<(String, String)>,
}

impl Repository {
    /// The user's repository that `folder` is part of. A folder that it ignores is no part of it.
    pub fn around(root: &Arc<Root>, folder: &Path) -> Result<Option<Self>> {
        let settings = list_settings(root, folder).start()?;
        let asked = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"];
        let found = match root.git.run(folder, &asked).bytes() {
            Err(Error::Git { message, .. }) if message.contains("not a git repository") => return Ok(None),
            Err(Error::Git { message, .. }) => return Err(Error::Unusable(folder.to_owned(), message)),
            found => found?,
        };
        let lines: Vec<_> = found.split(|byte| *byte == b'\n').map(to_path).collect();
        let [top, git_dir, common_dir, _] = &lines[..] else {
            return Err(Error::Unusable(folder.to_owned(), "its path has a line break".into()));
        };
        let at =
            Location { top: real(top)?, git_dir: real(git_dir)?, common_dir: real(common_dir)?, is_private: false };
        let is_ignored = || Ok::<_, Error>(root.git.run(folder, &["check-ignore", "-q", "."]).start()?.answer()?.0);
        if !folder.starts_with(&at.top) || (folder != at.top && is_ignored()?) {
            return Ok(None);
        }
        Self::new(root, at, settings).map(Some)
    }

    /// Makes the private repository of a plain folder, unless it exists.
    pub fn private(root: &Arc<Root>, top: &Path) -> Result<Self> {
        let git_dir = root.join(REPOSITORIES, key(top));
        if !git_dir.exists() {
            let draft = root.scratch()?;
            let init = ["init", "-q", "--bare", "--template=", "--object-format=sha1"];
            root.git.run(draft.path(), &init).env("GIT_DEFAULT_REF_FORMAT", "files").done()?;
            let info = draft.path().join("info");
            fs::create_dir_all(&info)?;
            // Nobody asked for conversions here, so files are stored byte for byte.
            fs::write(info.join("attributes"), "* -text -filter -ident -working-tree-encoding\n")?;
            let ignored = ["node_modules", ".venv", "venv"].iter().chain(CACHES);
            fs::write(info.join("exclude"), ignored.map(|name| format!("{name}\n")).collect::<String>())?;
            // Another host may have been quicker.
            fs::rename(draft.path(), &git_dir).or_else(|error| if git_dir.exists() { Ok(()) } else { Err(error) })?;
        }
        fs::write(git_dir.join(LAST_USE), "")?;
        Self::open(root, Location { top: top.to_owned(), common_dir: git_dir.clone(), git_dir, is_private: true })
    }

    pub fn open(root: &Arc<Root>, mut at: Location) -> Result<Self> {
        // A linked worktree may have been removed since, and its repository can still take the work.
        if !at.git_dir.exists() {
            at.git_dir.clone_from(&at.common_dir);
        }
        if !at.git_dir.exists() {
            return Err(Error::Unusable(at.top, "its repository has been moved or deleted".into()));
        }
        let settings = list_settings(root, &root.path).env("GIT_DIR", &at.git_dir).start()?;
        Self::new(root, at, settings)
    }

    fn new(root: &Arc<Root>, at: Location, settings: Running) -> Result<Self> {
        let listed = settings.bytes()?;
        let mut fields = records(&listed).map(text);
        let mut settings = Vec::new();
        while let Some((scope, setting)) = fields.next().zip(fields.next()) {
            let (key, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
            if scope != "command" {
                let is_local = scope == "local" || scope == "worktree";
                settings.push(Setting { is_local, key: key.to_owned(), value: value.to_owned() });
            }
        }
        let overrides = settings.iter().filter_map(|setting| disarm(setting, &at.top)).collect();
        Ok(Self { root: root.clone(), at, settings, overrides })
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.iter().rev().find(|setting| setting.key == key).map(|setting| setting.value.as_str())
    }

    /// As [`Root::git_in`], for commands that may run filters or merge drivers.
    pub fn git(&self, args: &[&str]) -> Run {
        let run = self.root.git_in(&self.at.git_dir, args);
        self.overrides.iter().fold(run, |run, (key, value)| run.set(key, value))
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<impl FnOnce() -> Result<Option<String>> + use<>> {
        let running = self.git(&["rev-parse", "-q", "--verify", "HEAD"]).start()?;
        Ok(|| running.answer().map(|(exists, id)| exists.then(|| text(id.trim_ascii()))))
    }

    pub fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<Commit> {
        let parents = parents.iter().flat_map(|parent| ["-p", parent]);
        let id = self.git(&["commit-tree", tree]).args(parents).input(format!("{message}\n")).line()?;
        Ok(Commit { id, tree: tree.to_owned() })
    }

    /// Applies lines of `git update-ref --stdin`, all or none.
    pub fn update_refs(&self, lines: &[String]) -> Result<()> {
        self.git(&["update-ref", "--no-deref", "--stdin"]).input(lines.join("\n") + "\n").done()
    }

    /// Held while a merge is written or a branch of work changes.
    pub fn lock(&self) -> Result<Lock> {
        let objects = self.at.common_dir.join("objects");
        Lock::wait(|| Lock::try_folder(&objects, &self.root.lock_file(&objects)))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub tree: String,
}

fn list_settings(root: &Root, cwd: &Path) -> Run {
    root.git.run(cwd, &["config", "--list", "--show-scope", "-z"])
}

/// The override for a setting through which git could run something that an agent wrote in its worktree.
fn disarm(Setting { key, value, .. }: &Setting, top: &Path) -> Option<(String, String)> {
    let (section, rest) = key.split_once('.')?;
    match (section, rest.rsplit_once('.')?) {
        ("merge", (_, "driver")) => Some((key.clone(), TEXT_MERGE.to_owned())),
        ("hook", (name, "command")) => Some((format!("hook.{name}.enabled"), "false".to_owned())),
        // A filter may name a script or a module by a relative path, which must be the user's copy.
        ("filter", (name, "clean" | "smudge" | "process")) if name != "lfs" && !value.is_empty() => {
            let top =
                shlex::try_quote(top.to_str()?).ok()?.replace('%', if rest.ends_with("process") { "%" } else { "%%" });
            Some((key.clone(), format!("cd {top} || exit 1; {value}")))
        }
        _ => None,
    }
}
