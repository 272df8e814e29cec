//! The way back: work is merged into the caller's files. Its HEAD, index and stash are never touched.

use super::changes::{Changes, Edit, Range, paths};
use super::files::remove_all;
use super::root::MERGED;
use super::scan::Purpose;
use super::write::{Stamps, obstacles};
use super::{Error, Folder, Result, Work};

/// How often [`Folder::take_unless`] plans again for a folder that keeps changing.
const ATTEMPTS: usize = 10;

/// What a merge would do.
#[derive(Debug, Clone)]
pub(super) struct Plan {
    /// What would be written. If there are conflicts nothing would, and this is the work as it is.
    pub changes: Changes,
    pub conflicts: Vec<String>,
    work: Work,
    /// The caller's tree that this was planned for.
    caller: String,
    /// The paths that the work touches.
    touched: Vec<Vec<u8>>,
    edits: Vec<Edit>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Applied {
    /// These changes were written, and the branch is gone.
    Merged(Changes),
    /// Nothing was written.
    Conflict(Vec<String>),
    /// Nothing was written, because these files need approval. The range shows what the merge would do.
    Guarded(Vec<String>, Range),
}

impl Folder {
    /// Writes nothing.
    pub(super) fn plan(&self, work: &Work) -> Result<Plan> {
        let work = self.home.branches()?.named(&work.branch)?.clone();
        let (changes, edits) = self.home.compare(&work.base, &work.commit)?;
        let touched = paths(&edits);
        let conflicts = self.home.unresolved(&work.base, &work.commit)?;
        let caller = self.scan(Purpose::Including(&touched))?.tree;
        let plan = Plan { changes, conflicts, work, caller, touched, edits: Vec::new() };
        if plan.conflicts.is_empty() { self.merged(plan) } else { Ok(plan) }
    }

    fn merged(&self, plan: Plan) -> Result<Plan> {
        let merged = self.home.merge(&self.top, &plan.work.base, &plan.work.tree, &plan.caller)?;
        if !merged.conflicts.is_empty() {
            return Ok(Plan { conflicts: merged.conflicts, ..plan });
        }
        let (changes, edits) = self.home.compare(&plan.caller, &merged.tree)?;
        Ok(Plan { conflicts: obstacles(&self.top, &edits), changes, edits, ..plan })
    }

    /// Writes no file that the plan does not name. One that has been edited since is merged afresh. `None` if the work or
    /// the folder has changed so that the plan no longer holds.
    pub(super) fn apply(&self, plan: &Plan) -> Result<Option<Applied>> {
        if !plan.conflicts.is_empty() {
            return Ok(Some(Applied::Conflict(plan.conflicts.clone())));
        }
        let _lock = self.home.lock()?;
        let work = self.home.branches()?.named(&plan.work.branch)?.clone();
        if work.commit != plan.work.commit {
            return Ok(None);
        }
        // Stamps come before the scan, so that an edit is either in the scan or changes a stamp.
        let stamps = Stamps::take(&self.top, paths(&plan.edits));
        let scan = self.scan(Purpose::Including(&plan.touched))?;
        for draft in &scan.drafts {
            remove_all(&self.top.join(draft))?;
        }
        let plan = if scan.tree == plan.caller {
            Plan { conflicts: obstacles(&self.top, &plan.edits), ..plan.clone() }
        } else {
            self.merged(Plan { caller: scan.tree, ..plan.clone() })?
        };
        if !plan.conflicts.is_empty() {
            return Ok(Some(Applied::Conflict(plan.conflicts)));
        }
        if !stamps.cover(&paths(&plan.edits)) || !self.write(plan.changes.range.after(), &plan.edits, &stamps)? {
            return Ok(None);
        }
        // The files are in place, so the merge has happened. A branch that stays merges as no change the next time.
        let _ = std::fs::write(self.home.root.join(MERGED, &work.commit), "");
        if !work.is_checked_out
            && let Err(error) = self.home.update_refs(&[work.deletion()])
        {
            tracing::warn!(%error, work.branch, "a merged branch could not be deleted");
        }
        Ok(Some(Applied::Merged(plan.changes)))
    }

    /// Merges the work, unless `guarded` names any of the files that this would write. A merge follows the caller's
    /// renames, so those may be other files than the work has.
    pub fn take_unless(&self, work: &Work, guarded: impl Fn(&Changes) -> Vec<String>) -> Result<Applied> {
        for _ in 0..ATTEMPTS {
            let plan = self.plan(work)?;
            let guarded = guarded(&plan.changes);
            if plan.conflicts.is_empty() && !guarded.is_empty() {
                return Ok(Applied::Guarded(guarded, plan.changes.range));
            }
            if let Some(applied) = self.apply(&plan)? {
                return Ok(applied);
            }
        }
        Err(Error::KeptChanging)
    }

    /// Merges the work, whatever files it changes.
    pub fn take(&self, work: &Work) -> Result<Applied> {
        self.take_unless(work, |_| Vec::new())
    }
}
