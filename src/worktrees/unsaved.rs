//! Worktrees that a recovery could not save, as when their repository has been moved or deleted.

use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use super::files::{children, written_at};
use super::root::CHECKOUTS;
use super::slot::Slot;
use super::{Error, Folder, Recovered, Result, Unmerged};

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "worktrees.ts")]
pub struct Unsaved {
    /// The folder that has the subagent's files.
    pub worktree: PathBuf,
    pub reason: String,
    /// It belongs to the repository that was asked about. If not, its own repository cannot be found.
    pub is_of_this_repository: bool,
}

impl Folder {
    /// If this repository has been moved, the worktrees that were left behind are told where it is now.
    pub fn adopt_worktrees(&self) -> Result<()> {
        let (root, at) = (&self.home.root, &self.home.at);
        for slot in children(&root.path.join(CHECKOUTS)).map(Slot) {
            let lost = || slot.lease().ok().flatten().filter(|lease| !lease.home.common_dir.exists());
            if lost().is_some()
                && self.home.git(&["rev-parse", "-q", "--verify", &slot.pin()]).start()?.answer()?.0
                && let Some(_lock) = slot.try_lock(root)?
                && let Some(mut lease) = lost()
            {
                if lease.caller == lease.home.top {
                    lease.caller.clone_from(&at.top);
                }
                // `top` stays, since the worktree's folder is named after it.
                (lease.home.git_dir, lease.home.common_dir) = (at.git_dir.clone(), at.common_dir.clone());
                slot.record(&lease)?;
            }
        }
        Ok(())
    }

    /// Those of this repository, and those of none that can be found.
    pub fn unsaved(&self, recovered: Recovered) -> impl Iterator<Item = Unmerged> {
        recovered.stuck.into_iter().filter_map(|(path, error)| {
            let slot = Slot(path);
            let lease = slot.lease().ok().flatten();
            let home = lease.as_ref().map(|lease| &lease.home);
            let is_of_this_repository = home.is_some_and(|home| home.common_dir == self.home.at.common_dir);
            if !is_of_this_repository && home.is_some_and(|home| home.common_dir.exists()) {
                return None;
            }
            let worktree = home.map_or_else(|| slot.0.clone(), |home| slot.top(home));
            let (subagent, label) = lease.map(|it| (it.owner.subagent, it.owner.label)).unwrap_or_default();
            Some(Unmerged {
                name: format!("unsaved-{}", slot.name()),
                subagent,
                label,
                saved_at: written_at(&worktree),
                unsaved: Some(Unsaved { worktree, reason: error.to_string(), is_of_this_repository }),
                ..Unmerged::default()
            })
        })
    }

    pub(super) fn discard_unsaved(&self, unsaved: &Unsaved) -> Result<()> {
        let root = &self.home.root;
        let Some(slot) = Slot::around(root, &unsaved.worktree) else { return Ok(()) };
        let _lock = slot.try_lock(root)?.ok_or(Error::Busy)?;
        slot.wait_for_agents(root)?;
        slot.remove(root)?;
        if unsaved.is_of_this_repository { self.home.update_refs(&[format!("delete {}", slot.pin())]) } else { Ok(()) }
    }
}
