//! The repository in a worktree. It borrows the objects of the user's and copies its refs, index and settings, so git
//! shows the agent what it shows the user, and nothing that the agent does reaches the user's repository.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::files::{Disk, children, copy_index, is_real_dir, is_real_file, key, remove_all, to_path};
use super::git::{is_object_id, terminated, text};
use super::index::Known;
use super::listing::{Entry, Listing};
use super::repository::Repository;
use super::{Folder, Result};

/// Files that are copied as they are. git-crypt's filter fails without its key.
const FILES: [&str; 5] =
    ["info/exclude", "info/attributes", "info/sparse-checkout", "shallow", "git-crypt/keys/default"];

/// Names and objects. `HEAD` is among them, and each stash is `stash@{N}`.
pub type Refs = HashMap<String, String>;

/// An entry in the reflog of the agent's HEAD.
pub struct Move {
    pub from: String,
    pub to: String,
    pub is_checkout: bool,
    /// `git stash` resets too.
    pub is_reset: bool,
}

pub struct Mirror {
    /// The agent's `.git`.
    pub path: PathBuf,
    /// Our copy of the refs that it was given.
    given: PathBuf,
}

impl Mirror {
    /// `folder` is relative to the worktree's top, and empty for the top itself.
    pub fn at(top: &Path, state: &Path, folder: &str) -> Self {
        Self {
            path: top.join(folder).join(".git"),
            given: state.join(format!("refs-{}", key(folder.replace('\\', "/")))),
        }
    }

    /// Makes the repository if it is missing, and gives it the refs and the index of `source`. `ours` is what is in our own
    /// index, for the top.
    pub fn reflect(
        &self,
        worktree: &Folder,
        source: &Repository,
        head: Option<&str>,
        listing: &Listing,
        ours: &[Known],
    ) -> Result<()> {
        let refs = source.git(&["for-each-ref", "--format=%(objectname) %(refname)"]).start()?;
        let branch = source.git(&["symbolic-ref", "-q", "HEAD"]).start()?;
        // The agent may be running, so nothing is written through a path that it can change.
        let scratch = source.root.scratch()?;
        let draft = scratch.path().join("git");
        for folder in ["objects/info", "refs/heads", "refs/tags", "hooks"] {
            fs::create_dir_all(draft.join(folder))?;
        }
        write_index(worktree, source, listing, ours, &draft.join("index"))?;

        let (is_on_branch, branch) = branch.answer()?;
        let branch = text(branch.trim_ascii());
        let is_shown = |name: &str| name != branch && name != "refs/stash" && !is_ours(name);
        let refs = text(&refs.bytes()?);
        let shown = refs.lines().filter(|line| line.split_once(' ').is_some_and(|(_, name)| is_shown(name)));
        let mut packed: String = shown.flat_map(|line| [line, "\n"]).collect();
        packed.extend(head.filter(|_| is_on_branch).map(|head| format!("{head} {branch}\n")));
        fs::write(draft.join("packed-refs"), &packed)?;
        let detached = head.filter(|_| !is_on_branch);
        fs::write(draft.join("HEAD"), detached.map_or_else(|| format!("ref: {branch}\n"), |head| format!("{head}\n")))?;
        packed.extend(head.map(|head| format!("{head} HEAD\n")));
        fs::write(&self.given, packed)?;

        if is_real_dir(&self.path) {
            for name in ["index", "packed-refs", "HEAD"] {
                remove_all(&self.path.join(name))?;
                fs::rename(draft.join(name), self.path.join(name))?;
            }
            if is_on_branch && Disk::new(&self.path).file(branch.as_bytes()).is_some() {
                remove_all(&self.path.join(branch))?;
            }
            return Ok(());
        }
        let objects = source.at.common_dir.join("objects");
        fs::write(draft.join("objects/info/alternates"), [objects.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
        fs::write(draft.join("config"), source.settings.for_worktree())?;
        for name in FILES {
            let found = [&source.at.git_dir, &source.at.common_dir].map(|folder| folder.join(name));
            if let Some(file) = found.iter().find(|file| is_real_file(file)) {
                fs::create_dir_all(draft.join(name).parent().unwrap_or(&draft))?;
                fs::copy(file, draft.join(name))?;
            }
        }
        remove_all(&self.path)?;
        Ok(fs::rename(draft, &self.path)?)
    }

    /// The agent's HEAD, branches, tags and stashes that point at something that it was neither given nor fetched.
    /// They are read from the files, since git would read the agent's settings too.
    pub fn new_refs(&self) -> io::Result<Refs> {
        if !is_real_dir(&self.path) {
            return Ok(Refs::new());
        }
        if self.path.join("reftable").exists() {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let mut refs = parse_packed(&self.read("packed-refs")?);
        self.read_loose("refs", &mut refs)?;
        let head = self.read("HEAD")?;
        let head = head.strip_prefix("ref: ").map_or(Some(&head), |branch| refs.get(branch)).cloned();
        refs.extend(head.map(|head| ("HEAD".to_owned(), head)));
        for (place, line) in self.read("logs/refs/stash")?.lines().rev().enumerate() {
            refs.extend(line.split(' ').nth(1).map(|id| (format!("stash@{{{place}}}"), id.to_owned())));
        }
        let given = parse_packed(&fs::read_to_string(&self.given).unwrap_or_default());
        let fetched = refs.iter().filter(|(name, _)| name.starts_with("refs/remotes/")).map(|(_, id)| id.clone());
        let known: HashSet<_> = given.into_values().chain(fetched).collect();
        let is_own = |name: &str| ["HEAD", "stash@", "refs/heads/", "refs/tags/"].iter().any(|it| name.starts_with(it));
        refs.retain(|name, id| is_own(name) && is_object_id(id) && !known.contains(id));
        Ok(refs)
    }

    /// Whether `git init` has run here. It adds a description, and a setting that a private repository lacks.
    pub fn was_initialised(&self) -> bool {
        self.path.join("description").exists() || self.read("config").is_ok_and(|it| it.contains("logallrefupdates"))
    }

    /// Oldest first.
    pub fn moves(&self) -> Vec<Move> {
        let parse = |line: &str| {
            let (ids, message) = line.split_once('\t')?;
            let mut ids = ids.split(' ').take_while(|id| is_object_id(id)).map(str::to_owned);
            let (is_checkout, is_reset) = (message.starts_with("checkout:"), message.starts_with("reset:"));
            Some(Move { from: ids.next()?, to: ids.next()?, is_checkout, is_reset })
        };
        self.read("logs/HEAD").unwrap_or_default().lines().filter_map(parse).collect()
    }

    fn read_loose(&self, folder: &str, refs: &mut Refs) -> io::Result<()> {
        for child in children(&self.path.join(folder)) {
            let name = format!("{folder}/{}", child.file_name().unwrap_or_default().display());
            if is_real_dir(&child) {
                self.read_loose(&name, refs)?;
            } else {
                refs.insert(name.clone(), self.read(&name)?);
            }
        }
        Ok(())
    }

    fn read(&self, name: &str) -> io::Result<String> {
        let path = self.path.join(name);
        Ok(if is_real_file(&path) { text(fs::read(path)?.trim_ascii()) } else { String::new() })
    }
}

fn is_ours(name: &str) -> bool {
    ["refs/dsh-", "refs/heads/dsh/", "refs/heads/dsh-work/"].iter().any(|prefix| name.starts_with(prefix))
}

fn parse_packed(packed: &str) -> Refs {
    packed.lines().filter_map(|line| line.split_once(' ')).map(|(id, name)| (name.to_owned(), id.to_owned())).collect()
}

/// The user's index. For the top it is made from ours, whose file times spare the agent's git from reading every file.
fn write_index(worktree: &Folder, source: &Repository, listing: &Listing, ours: &[Known], index: &Path) -> Result<()> {
    let top = worktree.top.join(to_path(&listing.prefix));
    // The agent may have an older git, or a library, that checks the index's hash.
    let git = |args: &[&str]| source.git_on_files(args).work_tree(&top).index(index).set("index.skipHash", "false");
    if listing.prefix.is_empty() {
        copy_index(&worktree.index(), index)?;
    }
    let mut updates = Vec::new();
    // A plain folder has no index, and its worktree starts with all files committed.
    if !source.at.is_private {
        let mut ours = ours.iter().peekable();
        let mut removals = Vec::new();
        let mut remove = |known: &Known| removals.push(known.removal());
        // Both lists are sorted by path.
        for entry in listing.entries().filter(Entry::is_tracked) {
            while let Some(other) = ours.next_if(|other| other.path < entry.path) {
                remove(other);
            }
            match ours.next_if(|other| other.path == entry.path) {
                Some(other) if other.matches(entry.info) => continue,
                other => other.into_iter().for_each(&mut remove),
            }
            updates.push([entry.info, b"\t", entry.path].concat());
        }
        ours.for_each(remove);
        updates.splice(..0, removals.into_iter().rev());
    }
    git(&["update-index", "-z", "--force-write-index", "--index-info"]).input(terminated(updates)).done()?;
    let flag = |flag, has: fn(&Entry) -> bool| {
        let paths = terminated(listing.entries().filter(has).map(|entry| entry.path));
        if paths.is_empty() { Ok(()) } else { git(&["update-index", "-z", flag, "--stdin"]).input(paths).done() }
    };
    flag("--skip-worktree", |entry| entry.skips_worktree())?;
    flag("--assume-unchanged", |entry| entry.is_assumed_unchanged())
}
