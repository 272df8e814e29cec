//! An agent that runs `git reset --hard`, `git stash` or `git clean` in its worktree undoes the caller's uncommitted edits
//! too, and the merge would repeat that in the caller's folder. git has no other copy of them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::Result;
use super::changes::{Edit, Version};
use super::files::side_by_side;
use super::git::text;
use super::repository::Repository;

/// To replace a few of the caller's uncommitted lines with others is ordinary work. To drop this many may not be.
const MANY_LINES: u32 = 10;

/// The states of a worktree that tell what has been undone. All but `head` are trees.
pub struct States<'a> {
    /// The caller's last commit.
    pub head: Option<&'a str>,
    /// The caller's files.
    pub callers: &'a str,
    /// What was undone before this has been dealt with.
    pub earlier: &'a str,
    pub now: &'a str,
}

/// What to do with a file in which the agent has written where the caller's edit was.
#[derive(Clone, Copy, PartialEq)]
pub enum Overlap {
    Skip,
    TakeCallers,
    TakeCallersIfLarge,
}

pub struct Undone {
    /// The files as they are now, with the caller's edits put back.
    pub tree: String,
    pub paths: Vec<String>,
}

impl Repository {
    /// The `.gitattributes` files under `top` apply.
    pub fn undone(&self, top: &Path, states: &States, overlap: Overlap) -> Result<Option<Undone>> {
        if states.now == states.earlier {
            return Ok(None);
        }
        let head = states.head.map_or_else(|| self.git(&["mktree"]).line(), |head| Ok(head.to_owned()))?;
        let (uncommitted, edits) =
            side_by_side(|| self.edits(&head, states.callers), || self.edits(states.earlier, states.now));
        let (uncommitted, edits) = (uncommitted?, edits?);
        if uncommitted.is_empty() {
            return Ok(None);
        }
        let now: HashMap<_, _> = edits.iter().map(|edit| (edit.path(), edit.new.as_ref())).collect();
        let written: HashSet<_> = edits.iter().filter_map(|edit| Some(&edit.new.as_ref()?.id)).collect();
        let is_new = |edit: &Edit| edit.old.is_none();
        let is_moved = |edit: &Edit| is_new(edit) && edit.new.as_ref().is_some_and(|it| written.contains(&it.id));
        let (undone, others): (Vec<_>, Vec<_>) =
            uncommitted.iter().partition(|edit| now.get(edit.path()) == Some(&edit.old.as_ref()) && !is_moved(edit));

        let is_rewritten = |edit: &&Edit| edit.replaced().is_some() && matches!(now.get(edit.path()), Some(Some(_)));
        let rewritten = others.iter().copied().filter(is_rewritten).filter_map(|edit| edit.new.as_ref()).collect();
        let mut versions = self.undone_within(top, &head, states, rewritten, overlap)?;
        // To delete some of the caller's new files is ordinary work. `git clean` deletes them all.
        let was_reset = !versions.is_empty() || !undone.iter().copied().all(is_new);
        let was_cleaned = !undone.is_empty() && !others.iter().copied().any(is_new);
        if !was_reset && !was_cleaned {
            return Ok(None);
        }
        versions
            .extend(undone.iter().filter_map(|edit| edit.new.clone().or_else(|| Some(edit.old.as_ref()?.removal()))));
        let paths = versions.iter().map(|version| text(&version.path)).collect();
        Ok(Some(Undone { tree: self.with_versions(states.now, versions.iter().map(Version::info))?, paths }))
    }

    /// Of the caller's edited files that the agent has edited too, those that it has brought nearer to the last commit
    /// than to the caller's version. Each comes with the caller's edits put back.
    fn undone_within(
        &self,
        top: &Path,
        head: &str,
        states: &States,
        callers: Vec<&Version>,
        overlap: Overlap,
    ) -> Result<Vec<Version>> {
        if callers.is_empty() {
            return Ok(Vec::new());
        }
        let lines_from = |from| -> Result<HashMap<_, _>> {
            let files = self.compare(from, states.now)?.0.files.into_iter();
            Ok(files.filter_map(|file| Some((file.path, file.added? + file.removed?))).collect())
        };
        let (from_head, from_callers) = side_by_side(|| lines_from(head), || lines_from(states.callers));
        let (from_head, from_callers) = (from_head?, from_callers?);
        let lines_lost = |version: &Version| {
            let path = text(&version.path);
            from_callers.get(&path)?.checked_sub(*from_head.get(&path)?).filter(|lost| *lost > 0)
        };
        let nearer: Vec<_> = callers.into_iter().filter_map(|version| Some((version, lines_lost(version)?))).collect();
        if nearer.is_empty() {
            return Ok(Vec::new());
        }
        let merged = self.merge(top, head, states.now, states.callers)?;
        let mut both: HashMap<_, _> =
            self.edits(states.now, &merged.tree)?.into_iter().map(|edit| (edit.path().to_vec(), edit.new)).collect();
        let put_back = |(callers, lost): (&Version, u32)| match overlap {
            _ if !merged.conflicts.contains(&text(&callers.path)) => both.remove(&callers.path).flatten(),
            Overlap::Skip => None,
            Overlap::TakeCallers => Some(callers.clone()),
            Overlap::TakeCallersIfLarge => (lost >= MANY_LINES).then(|| callers.clone()),
        };
        Ok(nearer.into_iter().filter_map(put_back).collect())
    }
}
