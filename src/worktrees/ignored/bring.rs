//! Brings a worktree's ignored files in line with the caller's, and touches only those that differ.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::choice::{Choice, LIMITS, Limits, choose};
use super::files::{self, Copier, SMALL_BYTES};
use super::include::Include;
use super::manifest::{Manifest, Record, digest, stamp};
use super::outcome::{LeftOut, Reason};
use super::relocation::Relocation;
use super::scan::{Entry, Kind, Scan, outermost};
use super::{Ignored, Start, kinds};
use crate::worktrees::files::{about, make_writable, remove_all};
use crate::worktrees::parallel;

impl Ignored<'_> {
    /// Call it once the worktree has its path and its other files. Gives what did not come along.
    pub fn bring(
        &self,
        caller: &Path,
        in_caller: &[PathBuf],
        in_worktree: &[PathBuf],
        start: Start,
    ) -> io::Result<Vec<LeftOut>> {
        self.bring_within(&LIMITS, caller, in_caller, in_worktree, start)
    }

    pub(super) fn bring_within(
        &self,
        limits: &Limits,
        caller: &Path,
        in_caller: &[PathBuf],
        in_worktree: &[PathBuf],
        start: Start,
    ) -> io::Result<Vec<LeftOut>> {
        self.write_python_hook()?;
        let include = Include::read(caller)?;
        let mut manifest = Manifest::read(self.state).unwrap_or_else(Manifest::new);
        if start == Start::Fresh {
            // After a kill from here on, nothing in the worktree is taken for a subagent's work.
            Manifest::forget(self.state)?;
            manifest.began = std::time::SystemTime::now();
        }
        let mut roots = outermost(in_caller);
        // A checkout of the home folder holds the worktrees themselves.
        roots.retain(|root| !self.worktree.starts_with(caller.join(root)));
        let Choice { entries: wanted, mut left_out } = choose(caller, &roots, include.as_ref(), limits);
        let present = self.scan(&outermost(in_worktree), include.as_ref());

        let staying = left_out.iter().filter(|it| it.reason != Reason::BuildFolder).map(|it| PathBuf::from(&it.path));
        let staying: Vec<_> = staying.collect();
        let copying = Copying {
            caller,
            worktree: self.worktree,
            places: digest((caller, self.worktree, &staying)),
            for_dependencies: (Relocation::new(caller, self.worktree, &[]), Copier::default()),
            // Output that the caller built meanwhile must not look newer than the sources that the subagent has changed.
            for_others: (
                Relocation::new(caller, self.worktree, &staying),
                Copier::dated_before((start == Start::Continued).then_some(manifest.began)),
            ),
        };
        let (stale, missing) = copying.compare(&wanted, &present, &mut manifest, start);
        present.iter().filter(|entry| entry.kind == Kind::Folder && entry.is_read_only).for_each(|folder| {
            make_writable(&self.worktree.join(&folder.path));
        });
        let outcome = self.remove(&stale).and_then(|()| copying.copy_all(&missing, &mut manifest, &mut left_out));
        // What was copied before a failure is no work of the subagent's either.
        if outcome.is_ok() || start == Start::Continued {
            manifest.write(self.state)?;
        }
        left_out.sort();
        outcome.map(|()| left_out)
    }

    pub(super) fn scan(&self, roots: &[PathBuf], include: Option<&Include>) -> Vec<Entry> {
        Scan { top: self.worktree, include, is_source: false, goes_on: &|_| true }.run(roots)
    }

    fn remove(&self, stale: &[&Entry]) -> io::Result<()> {
        let (folders, rest): (Vec<&Entry>, Vec<_>) = stale.iter().partition(|entry| entry.kind == Kind::Folder);
        let remove = |entry: &&Entry| remove_all(&self.worktree.join(&entry.path));
        parallel::map(&rest, remove).into_iter().collect::<io::Result<()>>()?;
        // One that still holds something stays.
        folders.iter().rev().for_each(|folder| _ = fs::remove_dir(self.worktree.join(&folder.path)));
        Ok(())
    }
}

struct Copying<'a> {
    caller: &'a Path,
    worktree: &'a Path,
    /// A digest of all that a relocated file depends on, beside its source.
    places: u64,
    for_dependencies: (Relocation<'a>, Copier),
    for_others: (Relocation<'a>, Copier),
}

impl Copying<'_> {
    fn source_stamp(&self, source: &Entry, is_relocated: bool) -> u64 {
        if is_relocated { source.stamp ^ self.places } else { source.stamp }
    }

    /// Gives what to remove from the worktree and what to copy to it, and drops their records.
    fn compare<'e>(
        &self,
        wanted: &'e [Entry],
        present: &'e [Entry],
        manifest: &mut Manifest,
        start: Start,
    ) -> (Vec<&'e Entry>, Vec<&'e Entry>) {
        let is_continued = start == Start::Continued;
        // Two installations do not mix, so a dependency folder that the subagent changed stays whole.
        let installed: HashSet<_> =
            present.iter().filter(|_| is_continued).filter_map(|it| manifest.installation(it)).collect();
        let is_installed = |entry: &Entry| entry.dependency.as_deref().is_some_and(|it| installed.contains(it));

        let mut unmatched: HashMap<&[u8], &Entry> = present.iter().map(|entry| (entry.key(), entry)).collect();
        let mut old = std::mem::take(&mut manifest.records);
        manifest.records.reserve(wanted.len());
        let mut missing = Vec::new();
        for source in wanted {
            let (copy, known) = (unmatched.get(source.key()), old.remove_entry(source.key()));
            let record = known.as_ref().map(|(_, record)| record);
            let untouched = record.filter(|it| !it.is_own && copy.is_some_and(|copy| copy.stamp == it.copy));
            let is_current = untouched.is_some_and(|it| it.source == self.source_stamp(source, it.is_relocated));
            let is_own = untouched.is_none() && (copy.is_some() || record.is_some());
            if is_current || (is_continued && (is_own || is_installed(source))) {
                unmatched.remove(source.key());
                manifest.records.extend(known);
            } else {
                // This leaves its copy among those to remove.
                missing.push(source);
                old.extend(known);
            }
        }

        let mut stale = Vec::new();
        for entry in present.iter().filter(|entry| unmatched.contains_key(entry.key())) {
            let known = old.remove_entry(entry.key());
            let is_copy = known.as_ref().is_some_and(|(_, it)| !it.is_own && it.copy == entry.stamp);
            if is_continued && (!is_copy || is_installed(entry)) {
                manifest.records.extend(known);
            } else {
                stale.push(entry);
            }
        }
        (stale, missing)
    }

    fn copy_all(&self, missing: &[&Entry], manifest: &mut Manifest, left_out: &mut Vec<LeftOut>) -> io::Result<()> {
        let (mut folders, mut files) = (HashMap::new(), Vec::new());
        for entry in missing {
            if entry.kind != Kind::Folder {
                files.extend(self.make_folder(entry.path.parent(), &mut folders)?.then_some(*entry));
            } else if self.make_folder(Some(&entry.path), &mut folders)? {
                manifest.records.insert(entry.key().to_vec(), Record::default());
            }
        }
        // A folder such as `.venv` is ignored by a file of its own. Without that, a part copied would count as work.
        let (first, rest): (Vec<_>, Vec<_>) = files.into_iter().partition(|entry| entry.path.ends_with(".gitignore"));
        let mut failure = None;
        for (entry, outcome) in [first, rest].iter().flat_map(|files| parallel::map(files, |it| (*it, self.copy(it)))) {
            match outcome {
                Ok(record) => _ = manifest.records.insert(entry.key().to_vec(), record),
                // The caller has just removed it, or it is one of git's files in the worktree.
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) => {}
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    left_out.push(LeftOut::new(&entry.path, Reason::Unreadable));
                }
                Err(error) => {
                    _ = remove_all(&self.worktree.join(&entry.path));
                    failure.get_or_insert(about(&entry.path)(error));
                }
            }
        }
        failure.map_or(Ok(()), Err)
    }

    /// Says whether the folder is there now. It is not if a link or a file has its place, or that of one above it.
    fn make_folder<'p>(&self, folder: Option<&'p Path>, made: &mut HashMap<&'p Path, bool>) -> io::Result<bool> {
        let Some(folder) = folder.filter(|folder| !folder.as_os_str().is_empty()) else { return Ok(true) };
        if let Some(is_there) = made.get(folder) {
            return Ok(*is_there);
        }
        let full = self.worktree.join(folder);
        let is_there = self.make_folder(folder.parent(), made)?
            && match fs::create_dir(&full) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => full.symlink_metadata()?.is_dir(),
                outcome => outcome.map(|()| true).map_err(about(folder))?,
            };
        made.insert(folder, is_there);
        Ok(is_there)
    }

    fn copy(&self, entry: &Entry) -> io::Result<Record> {
        let (from, to) = (self.caller.join(&entry.path), self.worktree.join(&entry.path));
        let (relocation, copier) = if entry.dependency.is_some() { &self.for_dependencies } else { &self.for_others };
        let (copy, is_relocated) = if entry.kind == Kind::Link {
            let target = fs::read_link(&from)?;
            let moved = relocation.link(&entry.path, &target);
            // A junction's target is always absolute.
            (files::link(&from, moved.as_ref().unwrap_or(&target), &to)?, moved.is_some() || cfg!(windows))
        } else if let Some(content) = relocated(entry, &from, relocation)? {
            (copier.write(&from, &to, &content)?, true)
        } else {
            (copier.copy(&from, &to)?, false)
        };
        Ok(Record { source: self.source_stamp(entry, is_relocated), copy: stamp(&copy), is_relocated, is_own: false })
    }
}

/// The file's content for the worktree, if it names the caller's checkout.
fn relocated(entry: &Entry, file: &Path, relocation: &Relocation) -> io::Result<Option<Vec<u8>>> {
    let dependency = entry.dependency.as_deref();
    if entry.bytes > SMALL_BYTES || dependency.is_some_and(|folder| !kinds::may_name_checkout(&entry.path, folder)) {
        return Ok(None);
    }
    let content = fs::read(file)?;
    Ok(relocation.text(&content).or_else(|| dependency.and_then(|_| relocation.text_by_alias(&content))))
}
