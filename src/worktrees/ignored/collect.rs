//! Keeps the ignored files that a task made, such as a report, since no branch holds them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::Ignored;
use super::files::{Copier, SMALL_BYTES};
use super::manifest::{Manifest, Record, stamp};
use super::outcome::{Kept, Produced, shown};
use super::relocation::Relocation;
use super::scan::{Entry, Kind, outermost};
use crate::worktrees::files::{about, remove_all};

impl Ignored<'_> {
    /// Call it after a task, and before the worktree is used again or removed. It puts the files under `keep_in`, which it
    /// makes if need be, and tells of each change once.
    pub fn collect(&self, caller: &Path, in_worktree: &[PathBuf], keep_in: &Path) -> io::Result<Produced> {
        let roots = outermost(in_worktree);
        let manifest = if roots.is_empty() { None } else { Manifest::read(self.state) };
        let Some(mut manifest) = manifest else { return Ok(Produced::default()) };
        let mut changed = self.scan(&roots, None);
        changed.retain(|entry| !manifest.knows(entry) && !matches!(entry.kind, Kind::Folder | Kind::Cache));
        if changed.is_empty() {
            return Ok(Produced::default());
        }

        let back = Relocation::new(self.worktree, caller, &[]);
        let mut kept: BTreeMap<usize, Vec<&Path>> = BTreeMap::new();
        let (mut dropped, mut installed) = (BTreeSet::new(), BTreeSet::new());
        for entry in &changed {
            let file = self.worktree.join(&entry.path);
            let mut record = manifest.records.get(entry.key()).copied().unwrap_or_default();
            record = Record { copy: entry.stamp, is_own: true, ..record };
            match (&entry.dependency, entry.kind) {
                (Some(_), _) => installed.extend(manifest.installation(entry).map(shown)),
                // A link holds nothing, and whoever opened the kept one could be led anywhere.
                (None, Kind::Link) => {}
                (None, Kind::File) if entry.bytes <= SMALL_BYTES || !record.was_copy() => {
                    let is_kept = keep(entry, &file, caller, keep_in, &back).map_err(about(&entry.path))?;
                    if is_kept {
                        kept.entry(entry.root).or_default().push(&entry.path);
                        record.copy = stamp(&file.symlink_metadata()?);
                    }
                }
                (None, _) => _ = dropped.insert(shown(&entry.path)),
            }
            manifest.records.insert(entry.key().to_vec(), record);
        }
        manifest.write(self.state)?;

        let kept = kept.into_iter().flat_map(|(root, paths)| Kept::list(&roots[root], paths)).collect();
        Ok(Produced { kept, dropped: dropped.into_iter().collect(), installed: installed.into_iter().collect() })
    }
}

/// Keeps the file unless the caller has the same, as after a rebuild, and says whether it did.
fn keep(entry: &Entry, file: &Path, caller: &Path, keep_in: &Path, back: &Relocation) -> io::Result<bool> {
    let (callers, to) = (caller.join(&entry.path), keep_in.join(&entry.path));
    let content = (entry.bytes <= SMALL_BYTES).then(|| fs::read(file)).transpose()?;
    let content = content.map(|content| back.text(&content).unwrap_or(content));
    // What an earlier task of the subagent left there is out of date.
    for blocker in to.ancestors().take_while(|path| *path != keep_in).filter(|path| *path == to || path.is_file()) {
        if blocker.exists() {
            remove_all(blocker)?;
        }
    }
    let is_callers = |content: &Vec<u8>| {
        callers.metadata().is_ok_and(|it| it.is_file() && it.len() == content.len() as u64)
            && fs::read(&callers).is_ok_and(|theirs| theirs == *content)
    };
    if content.as_ref().is_some_and(is_callers) {
        return Ok(false);
    }
    fs::create_dir_all(to.parent().unwrap_or(keep_in))?;
    match content {
        Some(content) => _ = Copier::default().write(file, &to, &content)?,
        // A second name costs no room, and the worktree's own goes when the next subagent gets it.
        None if fs::hard_link(file, &to).is_ok() => {}
        None => _ = Copier::default().copy(file, &to)?,
    }
    Ok(true)
}
