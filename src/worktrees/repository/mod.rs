//! The home repository of a folder: the user's own, or a private one of ours. Snapshots and work are stored there.

mod settings;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::settings::Settings;
use super::files::{is_real_dir, is_real_file, key, real, to_path};
use super::git::{Run, is_object_id, text};
use super::ignored::CACHES;
use super::memo::{Mark, Sources};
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
    /// Where git finds the repository of `folder`, if it has one.
    fn find(root: &Root, folder: &Path) -> Result<(Option<Self>, Sources)> {
        let asked = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"];
        let found = root.git.run(folder, &asked).bytes();
        let mut looked_at: Vec<_> = folder.ancestors().map(|above| above.join(".git")).collect();
        let nearest = looked_at.iter().position(|dot_git| dot_git.exists());
        let found = match found {
            Err(Error::Git { message, .. }) if message.contains("not a git repository") => {
                return Ok((None, nearest.is_none().then_some(looked_at)));
            }
            Err(Error::Git { message, .. }) => return Err(Error::Unusable(folder.to_owned(), message)),
            found => found?,
        };
        let lines: Vec<_> = found.split(|byte| *byte == b'\n').map(to_path).collect();
        let [top, git_dir, common_dir, _] = &lines[..] else {
            return Err(Error::Unusable(folder.to_owned(), "its path has a line break".into()));
        };
        let at = Self { top: real(top)?, git_dir: real(git_dir)?, common_dir: real(common_dir)?, is_private: false };
        looked_at.truncate(nearest.map_or(0, |nearest| nearest + 1));
        // `core.worktree` could have a snapshot reach far beyond the folder.
        if looked_at.last() != Some(&at.top.join(".git")) {
            return Err(Error::Unusable(folder.to_owned(), "its repository names another folder as its own".into()));
        }
        // A `.git` folder itself changes with every lock that git takes in it.
        looked_at.pop_if(|dot_git| *dot_git == at.git_dir && is_real_dir(dot_git));
        looked_at.extend(["commondir", "HEAD"].map(|name| at.git_dir.join(name)));
        let sources = at.settings_files(root).map(|files| [files, looked_at].concat());
        Ok((Some(at), sources))
    }

    fn settings_files(&self, root: &Root) -> Sources {
        let own = [self.common_dir.join("config"), self.git_dir.join("config.worktree")];
        Some([root.git.settings_files.as_deref()?, &own].concat())
    }

    /// The commit that is checked out, where the files tell it plainly. The inner `None` is for a branch that has none.
    #[expect(clippy::option_option)]
    fn plain_head(&self) -> Option<Option<String>> {
        let file =
            self.branch().map_or_else(|| self.git_dir.join("HEAD"), |it| self.common_dir.join("refs/heads").join(it));
        match fs::read_to_string(file) {
            Ok(id) => is_object_id(id.trim_end()).then(|| Some(id.trim_end().to_owned())),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                ["packed-refs", "reftable"].iter().all(|it| !self.common_dir.join(it).exists()).then_some(None)
            }
            Err(_) => None,
        }
    }

    /// The branch that is checked out. It is read from the file, which spares a run of git.
    pub fn branch(&self) -> Option<String> {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        head.trim_end().strip_prefix("ref: refs/heads/").map(str::to_owned)
    }
}

pub struct Repository {
    pub root: Arc<Root>,
    pub at: Location,
    pub settings: Arc<Settings>,
    /// A folder of ours that stands in for `common_dir`, with harmless settings.
    stand_in: PathBuf,
}

impl Repository {
    /// The user's repository that `folder` is part of. A folder that it ignores is no part of it.
    pub fn around(root: &Arc<Root>, folder: &Path) -> Result<Option<Self>> {
        let Some(at) = root.locations.recall(folder, || Location::find(root, folder))? else { return Ok(None) };
        let home = Self::open(root, at)?;
        let ask = || {
            let (is_ignored, _) = root.git.run(folder, &["check-ignore", "-q", "."]).start()?.answer()?;
            let within = folder.ancestors().take_while(|above| above.starts_with(&home.at.top));
            let own = within.map(|above| above.join(".gitignore")).chain([home.at.git_dir.join("index")]);
            Ok((is_ignored, home.ignore_sources(&home.at.top).map(|files| files.into_iter().chain(own).collect())))
        };
        let is_ignored = folder != home.at.top && root.ignored_folders.recall(folder, ask)?;
        Ok((!is_ignored).then_some(home))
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
        let settings = root.settings.recall(&at.git_dir, || {
            let settings = Settings::parse(&root.git_in(&at.git_dir, &Settings::LIST).bytes()?);
            let sources = at.settings_files(root).and_then(|usual| settings.sources(&root.git, usual));
            Ok((Arc::new(settings), sources))
        })?;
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

    /// The files besides `.gitignore` that decide what git ignores in the checkout at `top`.
    pub fn ignore_sources(&self, top: &Path) -> Sources {
        let git = &self.root.git;
        let mut files = self.settings.sources(git, self.at.settings_files(&self.root)?)?;
        let excludes = git.ignore_file(self.settings.get("core.excludesfile"));
        files.extend([git.resolve(excludes.to_str()?, top)?, self.at.common_dir.join("info/exclude")]);
        Some(files)
    }

    /// Differs for another repository, and for other settings about files.
    pub fn mark(&self) -> Mark {
        Mark::of((&self.at.git_dir, &self.stand_in))
    }

    /// Differs once `git gc` may have pruned the object, which is either a file of its own or in a pack.
    pub fn mark_of_object(&self, id: &str) -> Mark {
        let objects = self.at.common_dir.join("objects");
        let is_loose = id.split_at_checked(2).is_some_and(|(folder, name)| objects.join(folder).join(name).exists());
        if is_loose { Mark::of(id) } else { Mark::of((id, Mark::of_files(&[objects.join("pack")]))) }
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
        let plain = self.at.plain_head();
        let running =
            plain.is_none().then(|| self.git(&["rev-parse", "-q", "--verify", "HEAD"]).start()).transpose()?;
        Ok(|| match running {
            Some(running) => running.answer().map(|(exists, id)| exists.then(|| text(id.trim_ascii()))),
            None => Ok(plain.flatten()),
        })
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
