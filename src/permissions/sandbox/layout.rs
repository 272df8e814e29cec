//! From a policy and the disk as it is now to the right that a command has at each path.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::made::Made;
use super::{Policy, TEMP, git, survey};

/// As many as the kernel follows.
const MAX_LINKS: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Right {
    Write,
    Read,
    Hidden,
}

#[derive(Debug, Default)]
pub struct Layout {
    /// Real paths, each before those beneath it. The deepest decides, and all else is read-only.
    pub places: BTreeMap<PathBuf, Right>,
    /// Folders and links on the way to a place. Renaming or replacing one would put something else at that place's path.
    pub pinned: BTreeSet<PathBuf>,
    /// Files that git's folders lack and must go on lacking.
    pub absent: Vec<PathBuf>,
    /// The real path of the private temporary folder.
    pub temp: PathBuf,
    /// The steps of paths that are known not to be links. Most paths share their first ones.
    plain: HashSet<OsString>,
}

impl Layout {
    pub fn new(policy: &Policy, folder: &Path) -> Self {
        let private_folder = folder.parent().unwrap_or(folder);
        let mut layout = Self::default();
        let workspace = layout.resolve(&policy.workspace);
        let mut open: Vec<_> = policy.agent_folders.iter().filter_map(|path| layout.open(path)).collect();
        if policy.writes {
            layout.open(&policy.workspace);
            policy.temporary.iter().chain(&policy.caches).for_each(|path| _ = layout.open(path));
            open.extend(policy.writable.iter().filter_map(|path| layout.open_further(path)).collect::<Vec<_>>());
            layout.close_origins(policy);
            let is_opened = |home: &Path| workspace.iter().chain(&open).any(|folder| home.starts_with(folder));
            if let Some(home) = policy.home.as_ref().and_then(|home| layout.resolve(home)).filter(|it| !is_opened(it)) {
                layout.places.entry(home).or_insert(Right::Read);
            }
        }
        policy.protected.iter().chain(&std::env::current_exe().ok()).for_each(|path| layout.guard(path));
        for path in policy.hidden.iter().map(PathBuf::as_path).chain([private_folder]) {
            layout.hide(path);
        }
        let real = |file: &PathBuf| Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?));
        layout.places.extend(policy.shown.iter().filter_map(real).map(|file| (file, Right::Read)));
        layout.temp = layout.open(&folder.join(TEMP)).unwrap_or_default();

        let mut found: BTreeSet<_> = open.iter().flat_map(|path| survey::at_top(path, &policy.guarded)).collect();
        let mut in_git = Vec::new();
        let made = policy.writes.then(|| Made::read(policy, private_folder));
        let must_guard = |path: &PathBuf| made.as_ref().is_none_or(|made| made.must_guard(path));
        match workspace {
            Some(workspace) if policy.writes => {
                found.extend(survey::find(&workspace, &policy.guarded, private_folder).into_iter().filter(must_guard));
                // A subfolder, a linked worktree and a submodule have their part of the repository outside.
                let top = git::checkout_of(&workspace, policy);
                if let Some(top) = top.filter(|top| *top != workspace || !top.join(".git").is_dir()) {
                    let (writable, guarded) = git::written_by_commit(top);
                    writable.iter().for_each(|path| _ = layout.open(path));
                    in_git.extend(guarded);
                }
                in_git.extend(workspace.ancestors().skip(1).flat_map(git::hooks_of));
            }
            Some(workspace) => _ = layout.places.insert(workspace, Right::Read),
            None => {}
        }
        in_git.extend(found.iter().flat_map(|path| layout.guard_found(path, &policy.guarded)));
        in_git.retain(|path| !path.parent().is_some_and(|it| it.ends_with(git::WORKTREES)) || must_guard(path));
        layout.guard_in_git(in_git);
        layout.simplify();
        layout
    }

    /// The right at the folder that holds `path`.
    pub fn right_above(&self, path: &Path) -> Right {
        path.ancestors().skip(1).find_map(|above| self.places.get(above)).copied().unwrap_or(Right::Read)
    }

    fn open(&mut self, path: &Path) -> Option<PathBuf> {
        let real = self.resolve(path)?;
        if real.parent().is_some() {
            self.places.insert(real.clone(), Right::Write);
        } else {
            // The root holds the kernel's own files too.
            let is_kernels = |path: &PathBuf| ["/proc", "/sys", "/dev"].iter().any(|own| path == Path::new(own));
            let tops = fs::read_dir(&real).ok()?.flatten().filter(|top| top.file_type().is_ok_and(|it| it.is_dir()));
            self.places
                .extend(tops.map(|top| top.path()).filter(|top| !is_kernels(top)).map(|top| (top, Right::Write)));
        }
        Some(real)
    }

    /// Opens one of the route's `writable`, unless a link that a command could have made leads there.
    fn open_further(&mut self, path: &Path) -> Option<PathBuf> {
        let is_planted = |step: &Path| {
            let link = step.parent().and_then(|parent| parent.canonicalize().ok()).filter(|_| step.is_symlink());
            link.is_some_and(|parent| self.right_above(&parent.join("link")) == Right::Write)
        };
        // With a slash at its end, a link would pass for the folder that it leads to.
        if path.components().as_path().ancestors().any(is_planted) {
            return None;
        }
        // Any other name may be meant for a file, and a folder in its place would break the program that writes it.
        if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            _ = fs::create_dir_all(path);
        }
        self.open(path)
    }

    /// A home folder can be a checkout, and then holds the worktree, the caches and the agent's own folders.
    fn close_origins(&mut self, policy: &Policy) {
        let needed = policy.worktree.iter().chain(&policy.caches).chain(&policy.agent_folders);
        let needed: Vec<_> = needed.filter_map(|path| path.canonicalize().ok()).collect();
        for origin in &policy.origins {
            let Some(origin) = self.resolve(origin) else { continue };
            let is_needed = |path: &Path| needed.iter().any(|it| path.starts_with(it) && !origin.starts_with(it));
            self.places.retain(|path, _| !path.starts_with(&origin) || is_needed(path));
            self.places.insert(origin, Right::Read);
        }
    }

    /// Opens a place at which another folder will be shown, unless that would cover or uncover any other place.
    #[cfg(target_os = "linux")]
    pub fn open_swapped(&mut self, path: &Path) -> Option<PathBuf> {
        let real = path.canonicalize().ok().filter(|real| self.right_above(real) != Right::Hidden)?;
        let is_free = !self.places.keys().any(|place| place.starts_with(&real));
        is_free.then(|| self.places.insert(real.clone(), Right::Write)).map(|_| real)
    }

    /// Gives what is left to guard in git's folder, if `path` is or names one.
    fn guard_found(&mut self, path: &Path, names: &[String]) -> Vec<PathBuf> {
        if survey::is_repository(path, names) {
            if !path.ends_with(".git") {
                // A bare repository is known by these.
                ["objects", "refs"].iter().for_each(|name| _ = self.resolve(&path.join(name)));
            }
            return git::guarded_in(path);
        }
        self.guard(path);
        let Some(named) = path.ends_with(".git").then(|| git::named_by(path)).flatten() else { return Vec::new() };
        [git::guarded_in(&named), path.parent().map(git::hooks_of).unwrap_or_default()].concat()
    }

    fn guard_in_git(&mut self, paths: Vec<PathBuf>) {
        for path in paths {
            let real_folder = || path.parent()?.canonicalize().ok();
            if path.symlink_metadata().is_err()
                && let Some((folder, name)) = real_folder().zip(path.file_name())
                && self.right_above(&folder.join(name)) == Right::Write
            {
                if name == "hooks" && folder.join("objects").is_dir() {
                    _ = fs::create_dir(&path);
                } else if git::REDIRECTS.iter().any(|redirect| name == *redirect) {
                    self.absent.push(folder.join(name));
                }
            }
            self.guard(&path);
        }
    }

    /// A folder that was opened by its own path stays open, and what is hidden stays hidden.
    fn guard(&mut self, path: &Path) {
        if let Some(real) = self.resolve(path).filter(|real| self.right_above(real) != Right::Hidden) {
            self.places.entry(real).or_insert(Right::Read);
        }
    }

    fn hide(&mut self, path: &Path) {
        let nearest = path.ancestors().find_map(|above| above.canonicalize().ok());
        // Otherwise a command could make it, and fill it with what we would then read.
        if nearest.is_some_and(|nearest| self.right_above(&nearest.join("missing")) == Right::Write) {
            _ = fs::create_dir_all(path);
        }
        if let Some(real) = self.resolve(path).filter(|real| real.is_dir()) {
            self.places.entry(real).or_insert(Right::Hidden);
        }
    }

    /// The real path, if there is one. Pins each folder and link that leads there.
    fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        path.symlink_metadata().ok()?;
        let (mut real, mut rest, mut links) = (PathBuf::from("/"), path.to_owned(), 0);
        loop {
            let mut parts = rest.components();
            let Some(part) = parts.next() else { return Some(real) };
            let (step, mut remaining) = (real.join(part), parts.as_path().to_owned());
            if part == std::path::Component::ParentDir {
                real.pop();
            } else if self.plain.contains(step.as_os_str()) {
                real = step;
            } else if step.symlink_metadata().ok()?.is_symlink() {
                links += 1;
                remaining = fs::read_link(&step).ok().filter(|_| links <= MAX_LINKS)?.join(remaining);
                self.pinned.insert(step);
            } else {
                real = step.components().collect();
                self.pinned.insert(real.clone());
                self.plain.insert(real.clone().into());
            }
            rest = remaining;
        }
    }

    /// Drops what changes nothing, since each place and pin costs time.
    fn simplify(&mut self) {
        for (path, right) in std::mem::take(&mut self.places) {
            if right != self.right_above(&path) {
                self.places.insert(path, right);
            }
        }
        let pinned = std::mem::take(&mut self.pinned).into_iter();
        self.pinned =
            pinned.filter(|path| self.right_above(path) == Right::Write && !self.places.contains_key(path)).collect();
    }
}
