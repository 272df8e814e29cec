//! Stores the files of a checkout as a tree in the home repository. An index of our own remembers what is unchanged.
//! The files of submodules and nested repositories are stored like any others, so one tree holds all.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::files::{Disk, copy_index, key, remove_all, to_path};
use super::git::{LIMIT, Run, Running, records, terminated, text};
use super::ignored::Brought;
use super::index::{self, Index, Known};
use super::listing::{Entry, Lister, Listing, Scope, start_within};
use super::memo::Mark;
use super::root::INDEXES;
use super::slot::Lease;
use super::survey::Survey;
use super::write::DRAFT;
use super::{Error, Folder, Lock, Result};

pub const MAX_UNTRACKED_FILES: usize = 20_000;
pub const MAX_UNTRACKED_BYTES: u64 = 256 << 20;
/// git names no untracked file until it has found them all, so a huge folder shows only in the time that it takes.
const FIRST_LOOK: Duration = Duration::from_secs(5);
/// The first look gets a second more for each megabyte of the user's index, which is about 10,000 files.
const INDEX_BYTES_PER_SECOND: u64 = 1 << 20;
/// A refusal that took this long is remembered, so that not every task waits for it.
const SLOW_REFUSAL: Duration = Duration::from_secs(1);
const REFUSAL_HOLDS: Duration = Duration::from_secs(300);
/// For so many checkouts the last scan is remembered, at about 100 bytes for each file.
const REMEMBERED: usize = 4;

/// What lets the next scan of a checkout ask git only about what has changed.
pub struct LastScan {
    top: PathBuf,
    /// The repository and the settings that the files were compared under.
    home: Mark,
    survey: Survey,
    listings: Arc<[Listing]>,
    /// The tree that it gave.
    tree: Mark,
}

pub struct Scan {
    pub tree: String,
    pub listings: Arc<[Listing]>,
    /// What a merge that was killed left behind.
    pub drafts: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// All files are needed, so too many are an error.
    Whole,
    /// These paths are needed even if they are ignored, and other untracked files only if they are few.
    Including(&'a [Vec<u8>]),
}

type Paths<'a> = Vec<Cow<'a, [u8]>>;

impl Folder {
    pub(super) fn index(&self) -> PathBuf {
        self.slot.as_ref().map_or_else(|| self.home.root.join(INDEXES, key(&self.top)), |slot| slot.index())
    }

    /// A command on this checkout's files and our index of them.
    pub(super) fn git(&self, args: &[&str]) -> Run {
        self.home.git_on_files(args).work_tree(&self.top).index(&self.index())
    }

    pub(super) fn parse_index<'a>(&self, stored: &'a [u8]) -> Result<Index<'a>> {
        index::parse(stored, self.home.settings.id_bytes())
            .ok_or_else(|| Error::Git { command: "update-index".into(), message: "its index is damaged".into() })
    }

    pub(super) fn lock_index(&self) -> Result<Lock> {
        let index = self.index();
        let lock = Lock::wait(|| Lock::try_file(&self.home.root.lock_file(&index)))?;
        // Only a git that was killed can have left this.
        remove_all(&index.with_extension("lock"))?;
        Ok(lock)
    }

    pub(super) fn lister<'a>(&'a self, lease: Option<&'a Lease>) -> Lister<'a> {
        Lister { home: &self.home, top: &self.top, made: lease.map(|lease| &lease.nested[..]) }
    }

    pub(super) fn lease(&self) -> Result<Option<Lease>> {
        Ok(self.slot.as_ref().map(|slot| slot.lease()).transpose()?.flatten())
    }

    /// Starts listing all that is in the folder and not in our index, with folders as a whole.
    pub(super) fn list_extra(&self, scope: &Scope) -> Result<impl FnOnce() -> Result<Vec<u8>> + use<>> {
        start_within(self.git(&["ls-files", "-z", "--others", "--directory"]), scope)
    }

    pub(super) fn scan(&self, purpose: Purpose) -> Result<Scan> {
        let _lock = self.lock_index()?;
        let too_large = &self.home.root.too_large;
        let was_refused = too_large.lock().get(&self.top).is_some_and(|at| at.elapsed() < REFUSAL_HOLDS);
        if was_refused && matches!(purpose, Purpose::Whole) {
            return Err(Error::TooLarge(self.top.clone()));
        }
        let lease = self.lease()?;
        let began = Instant::now();
        let last = self.home.root.last_scans.lock().extract_if(.., |last| last.top == self.top).next();
        let had_last = last.is_some();
        let mut scan = self.scan_once(purpose, lease.as_ref(), true, last);
        // A survey counts a file that was written a moment before the last scan as unread.
        if had_last && matches!(scan, Err(Error::TooLarge(_))) {
            scan = self.scan_once(purpose, lease.as_ref(), true, None);
        }
        // A file may have changed while git read it. Or an index is damaged, or names objects that `git gc` has pruned.
        for may_copy in [true, false] {
            if matches!(scan, Err(Error::Git { .. })) {
                remove_all(&self.index())?;
                scan = self.scan_once(purpose, lease.as_ref(), may_copy, None);
            }
        }
        if matches!(scan, Err(Error::TooLarge(_))) {
            remove_all(&self.index())?;
            if began.elapsed() > SLOW_REFUSAL {
                too_large.lock().insert(self.top.clone(), Instant::now());
            }
        }
        scan
    }

    fn scan_once(
        &self,
        purpose: Purpose,
        lease: Option<&Lease>,
        may_copy: bool,
        last: Option<LastScan>,
    ) -> Result<Scan> {
        let (index, users) = (self.index(), self.home.at.git_dir.join("index"));
        let mut limit = LIMIT;
        if !index.exists() {
            if let Some(lease) = lease {
                self.git(&["read-tree", &lease.last.tree]).done()?;
            } else if may_copy && !self.home.settings.has_other_filters(&self.home.root.git) {
                // The copy only saves reading every file. git writes it anew, in the form that we read.
                let rewrite = self.git(&["update-index", "--index-version", "2", "--force-write-index"]);
                if copy_index(&users, &index).is_err() || rewrite.done().is_err() {
                    remove_all(&index)?;
                }
            }
            if lease.is_none() && matches!(purpose, Purpose::Whole) {
                limit = FIRST_LOOK
                    + Duration::from_secs(users.metadata().map_or(0, |it| it.len()) / INDEX_BYTES_PER_SECOND);
            }
        }
        let stored = index.exists().then(|| std::fs::read(&index)).transpose()?;
        let Index { known, tree } = stored.as_deref().map_or(Ok(Index::default()), |it| self.parse_index(it))?;
        // Another host may have written our index since.
        let (home, stored_tree) = (self.home.mark(), tree.as_deref().map(|tree| self.home.mark_of_object(tree)));
        let last = last.filter(|last| last.home == home && Some(last.tree) == stored_tree);
        // A worktree is seldom scanned twice between two resets, and on Windows no stamp ever settles.
        let is_surveyed = cfg!(unix) && self.slot.is_none() && stored.is_some();
        let survey = is_surveyed.then(|| self.survey(&known, last.as_ref().map(|last| &last.survey)));
        let since = survey.as_ref().zip(last.as_ref());

        let compare = || self.git(&["diff-files", "-z", "--name-only", "--ignore-submodules"]).start();
        let compared = (since.is_none() && !known.is_empty()).then(compare).transpose()?;
        let listings = match since {
            Some((now, last)) if now.layout == last.survey.layout && last.listings[0].entries().all(is_surveyable) => {
                last.listings.clone()
            }
            _ => match self.lister(lease).list(limit) {
                Err(Error::Timeout { .. }) if limit < LIMIT => return Err(Error::TooLarge(self.top.clone())),
                listings => listings?.into(),
            },
        };
        let compared = compared.map_or(Ok(Vec::new()), Running::bytes)?;
        let touched =
            since.map_or_else(|| records(&compared).collect(), |(now, last)| now.touched(&known, &last.survey));
        let mut disk = Disk::new(&self.top);
        let (mut wanted, mut untracked) = self.sort(&listings);
        let drafts =
            untracked.extract_if(.., |path| path.ends_with(DRAFT.as_bytes())).map(|path| to_path(&path)).collect();

        let is_current = |entry: &&Known| entry.is_plain && touched.binary_search(&entry.path).is_err();
        if self.slot.is_none() {
            let current = known.iter().filter(is_current).map(|entry| entry.path);
            if is_too_much(&untracked, current, &mut disk) {
                let Purpose::Including(_) = purpose else { return Err(Error::TooLarge(self.top.clone())) };
                untracked.clear();
            }
        }
        wanted.extend(untracked);
        if let Purpose::Including(needed) = purpose {
            self.add_needed(&mut wanted, needed);
        }

        // The index is sorted too, so one pass compares them.
        wanted.sort();
        wanted.dedup();
        let mut wanted = wanted.into_iter().peekable();
        let (mut removed, mut added, mut new) = (Vec::new(), Vec::new(), Vec::new());
        for entry in &known {
            new.extend(std::iter::from_fn(|| wanted.next_if(|path| **path < *entry.path)));
            // In a worktree a file stays part of the work even if the agent ignores it now.
            match wanted.next_if(|path| *path == entry.path).or_else(|| self.slot.as_ref().map(|_| entry.path.into())) {
                Some(_) if is_current(&entry) => {}
                Some(path) if entry.is_plain && self.can_store(&path, &mut disk) => added.push(path),
                // Removing an entry also clears its flags and stages.
                path => {
                    removed.push(entry.path);
                    added.extend(path.filter(|path| self.can_store(path, &mut disk)));
                }
            }
        }
        new.extend(wanted);
        // A changed `.gitignore` may have uncovered copies of the caller's ignored files, which are no work.
        if let Some(slot) = self.slot.as_ref().filter(|_| !new.is_empty()) {
            let brought = Brought::read(&slot.ignored_state(), &self.top);
            new.retain(|path| !brought.is_untouched(&to_path(path)));
        }
        added.extend(new.into_iter().filter(|path| self.can_store(path, &mut disk)));
        // git inserts into a sorted array, which in any other order takes quadratic time.
        added.sort_unstable();
        removed.reverse();
        let tree = tree.filter(|_| since.is_some() && removed.is_empty() && added.is_empty());
        if !removed.is_empty() {
            self.git(&["update-index", "-z", "--force-remove", "--stdin"]).input(terminated(removed)).done()?;
        }
        if !added.is_empty() {
            let update = self.git(&["update-index", "-z", "--add", "--remove", "--replace", "--stdin"]);
            update.input(terminated(added)).done()?;
        }
        let tree = tree.map_or_else(|| self.git(&["write-tree"]).line(), Ok)?;
        if let Some(survey) = survey {
            let (top, listings, tree) = (self.top.clone(), listings.clone(), self.home.mark_of_object(&tree));
            let mut scans = self.home.root.last_scans.lock();
            if scans.len() >= REMEMBERED {
                scans.remove(0);
            }
            scans.push(LastScan { top, home, survey, listings, tree });
        }
        Ok(Scan { tree, listings, drafts })
    }

    /// The files that this repository and its submodules track, and all others.
    fn sort<'a>(&self, listings: &'a [Listing]) -> (Paths<'a>, Paths<'a>) {
        let (mut tracked, mut untracked) = (Paths::new(), Paths::new());
        let mut strangers = Paths::new();
        for listing in listings {
            let is_stranger = strangers.iter().any(|prefix| *prefix == listing.prefix);
            for entry in listing.entries() {
                let (path, is_ours) = (listing.whole(entry.path), entry.is_tracked() && !is_stranger);
                match (entry.is_repository(), is_ours) {
                    (true, true) => {}
                    (true, false) if entry.is_submodule() => strangers.push([&path[..], b"/"].concat().into()),
                    (true, false) => strangers.push(path),
                    (false, true) => tracked.push(path),
                    (false, false) => untracked.push(path),
                }
            }
        }
        (tracked, untracked)
    }

    fn add_needed<'a>(&self, wanted: &mut Paths<'a>, needed: &'a [Vec<u8>]) {
        // Where letter case does not count, one file would be stored under two names.
        let ignores_case = self.home.settings.get("core.ignorecase") == Some("true");
        let folded: HashSet<_> = wanted.iter().filter(|_| ignores_case).map(|path| text(path).to_lowercase()).collect();
        wanted.extend(needed.iter().filter(|path| !folded.contains(&text(path).to_lowercase())).map(Cow::from));
    }

    /// A file of the user's that cannot be read is left out. One of an agent's fails the scan, so that its folder stays.
    fn can_store(&self, path: &[u8], disk: &mut Disk) -> bool {
        let is_readable = || File::open(self.top.join(to_path(path))).is_ok();
        disk.file(path).is_some_and(|found| self.slot.is_some() || found.is_symlink() || is_readable())
    }
}

/// A survey sees neither into a submodule's index, nor the rules that a sparse checkout has only in its own.
fn is_surveyable(entry: Entry) -> bool {
    let has_hidden_rules = entry.skips_worktree() && entry.path.ends_with(b".gitignore");
    !entry.is_repository() && !has_hidden_rules
}

/// Only files that are not `current` in the index would have to be read.
fn is_too_much<'a>(untracked: &Paths, current: impl Iterator<Item = &'a [u8]>, disk: &mut Disk) -> bool {
    if untracked.is_empty() || untracked.len() > MAX_UNTRACKED_FILES {
        return !untracked.is_empty();
    }
    let mut unread: HashSet<&[u8]> = untracked.iter().map(|path| &path[..]).collect();
    for path in current {
        unread.remove(path);
    }
    unread.into_iter().filter_map(|path| disk.file(path)).map(|found| found.len()).sum::<u64>() > MAX_UNTRACKED_BYTES
}
