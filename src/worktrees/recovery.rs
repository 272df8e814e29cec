//! Saves the worktrees of hosts that died, and removes what has long been of no use.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::files::{age, children, remove_all};
use super::repository::{LAST_USE, Repository};
use super::root::{CHECKOUTS, INDEXES, LOCKS, MERGED, REPOSITORIES, Root, SCRATCH, SPARES};
use super::slot::{STATE, Slot};
use super::{Checkout, Error, Lock, Result, Saved, Work, Worktrees};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug, Default)]
pub struct Recovered {
    pub work: Vec<Work>,
    /// Folders whose work could not be saved. They stay, and the next recovery tries again.
    pub stuck: Vec<(PathBuf, Error)>,
}

impl Worktrees {
    /// Puts the work in every worktree that no live host has on a branch.
    pub fn recover(&self) -> Recovered {
        let mut recovered = Recovered::default();
        let Some(Ok(root)) = self.path.exists().then(|| self.root()) else { return recovered };
        for slot in children(&root.path.join(CHECKOUTS)).filter(|path| path.is_dir()).map(Slot) {
            match release_orphan(root, &slot) {
                Ok(saved) => recovered.work.extend(saved.work.into_iter().chain(saved.side_work)),
                Err(error) => recovered.stuck.push((slot.0, error)),
            }
        }
        prune(root);
        recovered
    }
}

fn release_orphan(root: &Arc<Root>, slot: &Slot) -> Result<Saved> {
    let Some(lock) = slot.try_lock(root)? else { return Ok(Saved::default()) };
    match slot.lease()? {
        Some(lease) => {
            slot.wait_for_agents(root)?;
            Checkout::new(Repository::open(root, lease.home.clone())?.into(), slot.clone(), lease, lock).release()
        }
        // The lease is written before the first file, so no agent has been here.
        None => slot.remove(root).map(|()| Saved::default()),
    }
}

/// What cannot be removed now is tried again the next time.
fn prune(root: &Root) {
    let older = |part, days, dated_by: &'static str| {
        let is_old =
            move |path: &PathBuf| age(&path.iter().chain(Path::new(dated_by)).collect::<PathBuf>()) > DAY * days;
        children(&root.path.join(part)).filter(is_old)
    };
    older(SPARES, 7, STATE).for_each(|spare| drop(Slot(spare).remove(root)));
    let has_refs = |path: &Path| {
        let refs = root.git_in(path, &["for-each-ref", "--count=1"]).bytes();
        !refs.is_ok_and(|refs| refs.is_empty())
    };
    for repository in older(REPOSITORIES, 14, "HEAD") {
        let _ = root.git_in(&repository, &["prune", "--expire=14.days.ago"]).done();
    }
    let unused = older(REPOSITORIES, 14, LAST_USE).filter(|path| !has_refs(path));
    for path in unused.chain(older(INDEXES, 14, "")).chain(older(MERGED, 30, "")).chain(older(SCRATCH, 1, "")) {
        let _ = remove_all(&path);
    }
    // A lock's file goes when it is dropped, so these are of hosts that died.
    older(LOCKS, 1, "").for_each(|path| drop(Lock::try_file(&path)));
}
