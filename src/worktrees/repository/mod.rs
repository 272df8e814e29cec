//! The home repository of a folder: the user's own, or a private one of ours. Snapshots and work are stored there.

mod settings;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::settings::Settings;
use super::files::{is_real_file, key, real, to_path};
use super::git::{Run, Running, text};
use super::ignored::CACHES;
use super::root::{REPOSITORIES, Root, SETTINGS};
use super::{Error, Lock, Result};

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

impl Location {
    /// The branch that is checked out. It is read from the file, which spares a run of git.
    pub fn branch(&self) -> Option<String> {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        head.trim_end().strip_prefix("ref: refs/heads/").map(str::to_owned)
    }
}

pub struct Repository {
    pub root: Arc<Root>,
    pub at: Location,
    pub settings: Settings,
    /// A folder of ours that stands in for `common_dir`, with harmless settings.
    stand_in: PathBuf,
}

impl Repository {
    /// The user's repository that `folder` is part of. A folder that it ignores is no part of it.
    pub fn around(root: &Arc<Root>, folder: &Path) -> Result<Option<Self>> {
        let settings = root.git.run(folder, &Settings::LIST).start()?;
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
        // `core.worktree` could have a snapshot reach far beyond the folder.
        if folder.ancestors().find(|above| above.join(".git").exists()) != Some(&at.top) {
            return Err(Error::Unusable(folder.to_owned(), "its repository names another folder as its own".into()));
        }
        if folder != at.top && is_ignored()? {
            return Ok(None);
        }
        Self::new(root, at, settings).map(Some)
    }

    /// Makes the private repository of a plain folder, unless it exists.
    pub fn private(root: &Arc<Root>, top: &Path) -> Result<Self> {
        let git_dir = root.join(REPOSITORIES, key(top));
        root.make_once(&git_dir, |draft| {
            let init = ["init", "-q", "--bare", "--template=", "--object-format=sha1"];
            root.git.run(draft, &init).env("GIT_DEFAULT_REF_FORMAT", "files").done()?;
            let info = draft.join("info");
            fs::create_dir_all(&info)?;
            // Nobody asked for conversions here, so files are stored byte for byte.
            fs::write(info.join("attributes"), "* -text -filter -ident -working-tree-encoding\n")?;
            let ignored = ["node_modules", ".venv", "venv"].iter().chain(CACHES);
            Ok(fs::write(info.join("exclude"), ignored.map(|name| format!("{name}\n")).collect::<String>())?)
        })?;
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
        let settings = root.git_in(&at.git_dir, &Settings::LIST).start()?;
        Self::new(root, at, settings)
    }

    fn new(root: &Arc<Root>, at: Location, settings: Running) -> Result<Self> {
        let settings = Settings::parse(&settings.bytes()?);
        let (config, attributes) =
            (settings.for_our_commands(&root.git, &at.common_dir), at.common_dir.join("info/attributes"));
        let attributes = if is_real_file(&attributes) { fs::read(attributes)? } else { Vec::new() };
        // It is named by its content, so it never changes under a running command.
        let stand_in = root.join(SETTINGS, key(format!("{config}\0{}", text(&attributes))));
        root.make_once(&stand_in, |draft| {
            ["refs", "info"].iter().try_for_each(|folder| fs::create_dir(draft.join(folder)))?;
            fs::write(draft.join("config"), config)?;
            Ok(fs::write(draft.join("info/attributes"), attributes)?)
        })?;
        Ok(Self { root: root.clone(), at, settings, stand_in })
    }

    /// A command on refs and objects, or one that only lists files.
    pub fn git(&self, args: &[&str]) -> Run {
        let hooks = self.settings.hooks().map(|name| format!("hook.{name}.enabled"));
        hooks.fold(self.root.git_in(&self.at.git_dir, args), |run, key| run.set(&key, "false"))
    }

    /// A command that reads or writes files or an index, or that merges, and so could run a filter or a merge driver. It
    /// sees the repository's objects, and neither its refs nor its settings.
    pub fn git_on_files(&self, args: &[&str]) -> Run {
        (self.root.git_in(&self.at.git_dir, args))
            .env("GIT_COMMON_DIR", &self.stand_in)
            .env("GIT_OBJECT_DIRECTORY", self.at.common_dir.join("objects"))
            .env("GIT_SHALLOW_FILE", self.at.common_dir.join("shallow"))
            .env("GIT_CONFIG_GLOBAL", self.stand_in.join("none"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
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
