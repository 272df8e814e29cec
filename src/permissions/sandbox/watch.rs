//! Tells which guarded files a turn has made or changed. A mount can only guard what exists, so those are reported instead.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use parking_lot::Mutex;

use super::Policy;
use super::survey::{self, FRESH, TICK};
use crate::runtime::{aside, unblock};

/// The last survey of each workspace, so that quick turns and parallel agents do not each begin with one.
static LATEST: Mutex<BTreeMap<PathBuf, Arc<Search>>> = Mutex::new(BTreeMap::new());

struct Search {
    began: SystemTime,
    found: OnceLock<BTreeSet<PathBuf>>,
}

impl Search {
    fn latest(policy: &Policy) -> Option<Arc<Self>> {
        let mut latest = LATEST.lock();
        latest.retain(|_, survey| survey.began.elapsed().is_ok_and(|age| age < FRESH));
        latest.get(&policy.workspace).cloned()
    }

    fn new(policy: &Policy) -> Arc<Self> {
        let survey = Arc::new(Self { began: SystemTime::now(), found: OnceLock::new() });
        LATEST.lock().insert(policy.workspace.clone(), survey.clone());
        survey
    }

    fn found(&self, policy: &Policy) -> &BTreeSet<PathBuf> {
        self.found.get_or_init(|| survey::list(policy))
    }
}

pub struct Watch {
    policy: Policy,
    began: SystemTime,
    before: Arc<Search>,
}

impl Watch {
    /// Does not wait for the survey. `began` is when the turn's process could first act.
    pub fn begin(policy: &Policy, began: SystemTime) -> Self {
        let before = Search::latest(policy).unwrap_or_else(|| {
            let survey = Search::new(policy);
            let (running, policy) = (survey.clone(), policy.clone());
            drop(unblock(move || _ = running.found(&policy)));
            survey
        });
        Self { policy: policy.clone(), began, before }
    }

    /// To be called when the turn has ended, if it ran a command. `binary` is ours.
    #[cfg(unix)]
    pub fn catch_up(&self, binary: &Path) {
        let Ok(folder) = crate::process::private_folder() else { return };
        aside(|| {
            if self.policy.whole {
                super::note_run(&self.policy.workspace, &folder, self.began);
            }
            super::tracked::Tracked::of(&self.policy, &folder, binary).catch_up(true, &mut Default::default());
        });
    }

    #[cfg(windows)]
    pub fn catch_up(&self, _binary: &Path) {}

    /// Those of `found` that earlier commands have made, and that have changed in this turn.
    #[cfg(unix)]
    fn changed<'a>(&self, found: &'a BTreeSet<PathBuf>) -> BTreeSet<&'a PathBuf> {
        let (Ok(workspace), Ok(folder)) = (self.policy.workspace.canonicalize(), crate::process::private_folder())
        else {
            return BTreeSet::new();
        };
        let made = super::made::Made::read(&self.policy, &folder);
        let is_named = |path: &&PathBuf| survey::is_guarded(path, &self.policy.guarded);
        found.iter().filter(is_named).filter(|path| made.has_changed(&workspace.join(path), self.began)).collect()
    }

    #[cfg(windows)]
    fn changed<'a>(&self, _found: &'a BTreeSet<PathBuf>) -> BTreeSet<&'a PathBuf> {
        BTreeSet::new()
    }

    /// The guarded files that have appeared or changed since, relative to the workspace.
    pub fn appeared(&self) -> Vec<PathBuf> {
        let now = Search::new(&self.policy);
        let (before, after) = aside(|| (self.before.found(&self.policy), now.found(&self.policy)));
        let is_new = |path: &Path| {
            let created = self.policy.workspace.join(path).symlink_metadata().and_then(|file| file.created()).ok();
            if before.contains(path) {
                // The first survey may have run beside the turn, and seen what it made.
                created.is_some_and(|created| created >= self.began)
            } else {
                // Or some seconds ahead of it, and missed what somebody else made.
                !created.is_some_and(|created| (self.before.began - TICK..self.began - TICK).contains(&created))
            }
        };
        let mut appeared: Vec<PathBuf> = Vec::new();
        let changed = aside(|| self.changed(after));
        for path in after.iter().filter(|path| is_new(path) || changed.contains(path)) {
            if !appeared.last().is_some_and(|parent| path.starts_with(parent)) {
                appeared.push(path.clone());
            }
        }
        appeared
    }
}
