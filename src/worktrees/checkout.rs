//! A subagent's worktree while this host has its lease: filling it, and giving it back. `save.rs` takes the work out.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::changes::paths;
use super::files::{Disk, age, is_real_dir, parents, remove_all, side_by_side, to_path, to_paths};
use super::git::{LIMIT, records, terminated, text};
use super::ignored::{Ignored, LeftOut, Start};
use super::index::Known;
use super::listing::{Entry, Lister, Listing, Scope};
use super::mirror::Mirror;
use super::repository::{Commit, Repository};
use super::slot::{Given, Lease, Slot, spares};
use super::{Error, Folder, Lock, Owner, Result, Saved, Snapshot};

/// For this long a spare is taken to be as it was left. That saves looking at each of its files again.
const CHECK_HOLDS: Duration = Duration::from_secs(600);

/// Dropping it only frees the lease, and leaves the folder to [`super::Worktrees::recover`].
pub struct Checkout {
    pub(super) folder: Folder,
    pub(super) slot: Slot,
    pub(super) lease: Lease,
    /// The folder is a spare whose files were compared with our index a moment ago.
    is_checked: bool,
    conflicts: Vec<String>,
    left_out: Vec<LeftOut>,
    _lock: Lock,
}

impl Folder {
    pub(super) fn of_slot(home: Arc<Repository>, slot: Slot, subfolder: &Path) -> Self {
        let top = slot.top(&home.at);
        Self { home, path: top.iter().chain(subfolder).collect(), top, slot: Some(slot) }
    }

    pub(super) fn subfolder(&self) -> &Path {
        self.path.strip_prefix(&self.top).unwrap_or("".as_ref())
    }

    /// The folder in which this subagent works if it gets a worktree.
    pub fn checkout_path(&self, subagent: &str) -> PathBuf {
        Self::of_slot(self.home.clone(), Slot::of(&self.home.root, subagent), self.subfolder()).path
    }

    pub fn has_spare(&self) -> bool {
        spares(&self.home.root, &self.home.at).any(|spare| spare.exists())
    }

    /// A worktree that holds `from`. Unmerged work that the subagent did earlier is restored, as by [`Checkout::refresh`].
    pub fn checkout(&self, owner: &Owner, from: &Snapshot) -> Result<Checkout> {
        let (root, at) = (&self.home.root, &self.home.at);
        let slot = Slot::of(root, &owner.subagent);
        let mut lock = slot.try_lock(root)?.ok_or(Error::Busy)?;
        if let Some(lease) = slot.lease()? {
            slot.wait_for_agents(root)?;
            // A slot that is not ready may be a spare that still has its last owner's lease.
            let can_go_on = lease.is_ready && lease.home == *at && lease.subfolder == self.subfolder();
            let mut orphan =
                Checkout::new(Repository::open(root, lease.home.clone())?.into(), slot.clone(), lease, lock);
            if can_go_on {
                return orphan.refresh(from).map(|()| orphan);
            }
            orphan.release()?;
            lock = slot.try_lock(root)?.ok_or(Error::Busy)?;
        }
        slot.remove(root)?;
        let is_spare = slot.take_spare(root, at);

        let branches = self.home.branches()?;
        let work = branches.of(owner);
        let lease = Lease {
            home: at.clone(),
            owner: owner.clone(),
            caller: self.top.clone(),
            subfolder: self.subfolder().to_owned(),
            is_ready: false,
            base: work.map(|work| Commit { id: work.base.clone(), tree: String::new() }).unwrap_or_default(),
            last: work.map(|work| Commit { id: work.commit.clone(), tree: work.tree.clone() }).unwrap_or_default(),
            has_branch: work.is_some(),
            head: None,
            carried: Vec::new(),
            nested: Vec::new(),
            given: Given::default(),
        };
        let mut checkout = Checkout::new(self.home.clone(), slot, lease, lock);
        checkout.is_checked = is_spare && age(&checkout.slot.state()) < CHECK_HOLDS;
        let mut filled = checkout.fill(from, Start::Fresh);
        // The last task may have left the spare in a state that cannot be reset.
        if filled.is_err() && is_spare {
            filled = checkout.slot.remove(root).and_then(|()| checkout.fill(from, Start::Fresh));
        }
        if let Err(error) = filled {
            let _ = checkout.unpin();
            let _ = checkout.slot.remove(root);
            return Err(error);
        }
        Ok(checkout)
    }
}

impl Checkout {
    pub(super) fn new(home: Arc<Repository>, slot: Slot, lease: Lease, lock: Lock) -> Self {
        let folder = Folder::of_slot(home, slot.clone(), &lease.subfolder);
        Self { folder, slot, lease, is_checked: false, conflicts: Vec::new(), left_out: Vec::new(), _lock: lock }
    }

    pub fn top(&self) -> &Path {
        &self.folder.top
    }

    /// The agent's working directory: the same subfolder as the caller's.
    pub fn path(&self) -> &Path {
        &self.folder.path
    }

    /// The files that the subagent has to resolve since it was given the caller's changes.
    pub fn conflicts(&self) -> &[String] {
        &self.conflicts
    }

    /// The caller's ignored files that did not come along.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    /// The `state` of [`Ignored`].
    pub fn ignored_state(&self) -> PathBuf {
        self.slot.ignored_state()
    }

    /// Saves, and then merges in what the caller has changed. Work that was merged or discarded meanwhile is no longer
    /// the subagent's.
    pub fn refresh(&mut self, from: &Snapshot) -> Result<()> {
        self.save()?;
        self.fill(from, if self.has_files() { Start::Continued } else { Start::Fresh })
    }

    /// Saves, and then makes the folder a spare or removes it. No process may be running in it.
    pub fn release(mut self) -> Result<Saved> {
        let saved = self.save()?;
        let (root, is_whole) = (&self.folder.home.root, self.has_files());
        // On a full disk this may fail, and removing the folder makes room.
        let is_spare = is_whole && self.slot.record(&Lease { is_ready: false, ..self.lease.clone() }).is_ok();
        self.unpin()?;
        if is_spare && self.tidy().is_ok() {
            self.slot.retire(root, &self.lease.home)
        } else {
            self.slot.remove(root)
        }?;
        Ok(saved)
    }

    pub(super) fn has_files(&self) -> bool {
        self.lease.is_ready && is_real_dir(self.top())
    }

    fn unpin(&self) -> Result<()> {
        self.folder.home.update_refs(&[format!("delete {}", self.slot.pin())])
    }

    pub(super) fn mirror(&self, folder: &str) -> Mirror {
        Mirror::at(self.top(), &self.slot.state(), folder)
    }

    /// Whether the agent ran `git init` for a caller whose folder is no repository. No merge brings that.
    pub(super) fn has_made_repository(&self) -> bool {
        self.lease.home.is_private && self.mirror("").was_initialised()
    }

    /// Gives the folder the caller's files and the unmerged work. All that it holds must have been saved.
    fn fill(&mut self, from: &Snapshot, start: Start) -> Result<()> {
        fs::create_dir_all(self.ignored_state())?;
        fs::create_dir_all(self.top())?;
        let _lock = self.folder.lock_index()?;
        let is_checked = std::mem::take(&mut self.is_checked);
        let renewed;
        let (from, (base, last)) = match self.merge_in(from) {
            // No ref holds a snapshot, so `git gc` may have pruned one that has waited.
            Err(Error::Git { .. }) => {
                renewed = from.folder.snapshot()?;
                (&renewed, self.merge_in(&renewed)?)
            }
            merged => (from, merged?),
        };
        let caller = &from.folder;

        self.lease.is_ready = false;
        self.slot.record(&self.lease)?;
        let (in_caller, stored) = side_by_side(
            || {
                self.folder.home.update_refs(&[format!("update {} {}", self.slot.pin(), last.id)])?;
                from.ignored()
            },
            || {
                // `-m` looks only at the files that differ, and refuses if an ignored file is in the way.
                if !is_checked || self.folder.git(&["read-tree", "-m", "-u", &last.tree]).done().is_err() {
                    self.reset(&last.tree)?;
                }
                Ok::<_, Error>(fs::read(self.folder.index())?)
            },
        );
        let (in_caller, stored) = (in_caller?, stored?);
        let ours = self.folder.parse_index(&stored)?.known;
        let (left_out, nested) = side_by_side(
            || {
                let ignored = Ignored { worktree: self.top(), state: &self.ignored_state() };
                let scope = if is_checked { self.extra_in_spare(&ours) } else { None };
                let extra = to_paths(&self.folder.list_extra(&scope)?()?);
                Ok::<_, Error>(ignored.bring(&caller.top, &in_caller, &extra, start)?)
            },
            || self.reflect(from, &base, &ours, start),
        );
        self.left_out = left_out?;
        if let Some(nested) = nested? {
            (self.lease.nested, self.lease.head) = (nested, self.head(from, &base));
        }
        // An empty folder is in no tree.
        let mut disk = Disk::new(self.top());
        let submodules = from
            .listings
            .iter()
            .flat_map(|it| it.entries().filter(Entry::is_submodule).map(|entry| it.whole(entry.path)));
        for path in submodules.chain([self.lease.subfolder.as_os_str().as_encoded_bytes().into()]) {
            if parents(&path).all(|parent| disk.file(parent).is_none()) && disk.file(&path).is_none() {
                fs::create_dir_all(self.top().join(to_path(&path)))?;
            }
        }
        let (branch, moves) = (self.folder.home.at.branch(), self.mirror("").moves().len());
        let given = Given { tree: base.tree.clone(), branch, moves };
        self.lease = Lease { base, last, given, caller: caller.top.clone(), is_ready: true, ..self.lease.clone() };
        self.slot.record(&self.lease)
    }

    /// The caller's state as the new base, and what the folder is to hold.
    fn merge_in(&mut self, from: &Snapshot) -> Result<(Commit, Commit)> {
        const MESSAGE: &str = "The caller's files";
        let (home, Lease { base, last, .. }) = (&self.folder.home, &self.lease);
        let mut parents: Vec<_> = from.head.as_deref().into_iter().collect();
        if !self.lease.has_branch {
            self.conflicts.clear();
            let base = home.commit(&from.tree, &parents, MESSAGE)?;
            return Ok((base.clone(), base));
        }
        let theirs = with_ignored(from, paths(&home.edits(&base.id, &last.id)?))?;
        let merged = home.merge(&from.folder.top, &base.id, &last.tree, &theirs)?;
        let tree = home.for_resolving(&merged)?;
        self.conflicts = [merged.conflicts, home.unresolved(&theirs, &tree)?].concat();
        self.conflicts.sort();
        self.conflicts.dedup();
        // The work as it was stays in the branch's history.
        parents.push(&last.id);
        let base = home.commit(&theirs, &parents, MESSAGE)?;
        let last = home.commit(&tree, &[&base.id], "The work, with the caller's changes")?;
        Ok((base, last))
    }

    /// Where [`Self::tidy`] found files that the index lacks. A folder that `ours` no longer has stands for those in it.
    fn extra_in_spare(&self, ours: &[Known]) -> Scope {
        let listed = fs::read(self.slot.extra()).ok()?;
        let folders: HashSet<_> =
            ours.iter().take_while(|_| !listed.is_empty()).flat_map(|it| parents(it.path)).collect();
        let outermost = |path| parents(path).find(|folder| !folders.contains(folder)).unwrap_or(path).to_vec();
        Some(records(&listed).map(outermost).collect())
    }

    fn reset(&self, tree: &str) -> Result<()> {
        self.folder.git(&["read-tree", "--reset", "-u", tree]).done()
    }

    /// Removes from the tracked folders what git neither lists nor resets: repositories, sockets and unusual modes.
    /// It notes what else is there, which spares the next task a walk.
    fn tidy(&self) -> Result<()> {
        let stored = fs::read(self.folder.index())?;
        let (usual, mut disk) = (self.slot.state().metadata()?.permissions(), Disk::new(self.top()));
        let folders: HashSet<_> =
            self.folder.parse_index(&stored)?.known.iter().flat_map(|it| parents(it.path)).collect();
        let folders = folders.into_iter().filter(|folder| disk.is_dir(folder)).map(|it| self.top().join(to_path(it)));
        let mut has_gaps = false;
        for folder in folders.chain([self.top().to_owned()]) {
            if folder.metadata()?.permissions() != usual {
                fs::set_permissions(&folder, usual.clone())?;
            }
            for entry in fs::read_dir(&folder)? {
                let entry = entry?;
                if entry.file_name() == ".git" || !is_usual(&entry.metadata()?, &usual) {
                    has_gaps |= entry.file_name() != ".git";
                    remove_all(&entry.path())?;
                }
            }
        }
        if has_gaps {
            self.reset(&self.lease.last.tree)?;
        }
        Ok(fs::write(self.slot.extra(), self.folder.list_extra(&None)?()?)?)
    }

    /// A plain folder has no commit, so its worktree starts from the snapshot.
    fn head(&self, from: &Snapshot, base: &Commit) -> Option<String> {
        if self.lease.home.is_private { Some(base.id.clone()) } else { from.head.clone() }
    }

    /// Gives the worktree the caller's repositories, and names the nested ones. `None` if it keeps those that it has.
    fn reflect(&self, from: &Snapshot, base: &Commit, ours: &[Known], start: Start) -> Result<Option<Vec<String>>> {
        let (home, head) = (&self.folder.home, self.head(from, base));
        let has_unmerged_commits = self.lease.has_branch && !self.lease.carried.is_empty();
        if start == Start::Continued && (head == self.lease.head || has_unmerged_commits || self.has_made_repository())
        {
            return Ok(None);
        }
        // A caller in a worktree has commits that are gone once it is released, so the user's repositories stand in.
        let listings = match from.folder.slot {
            Some(_) => Lister { home, top: &home.at.top, made: None }.list(LIMIT)?.into(),
            None => from.listings.clone(),
        };
        let Some((top, inner)) = listings.split_first() else { return Ok(None) };
        self.mirror("").reflect(&self.folder, home, head.as_deref(), top, ours)?;
        let folders: HashSet<_> = ours.iter().filter(|_| !inner.is_empty()).flat_map(|it| parents(it.path)).collect();
        let mut nested = Vec::new();
        for listing @ Listing { prefix, .. } in inner.iter().filter(|listing| listing.has_index) {
            let (folder, source) = (&prefix[..prefix.len() - 1], home.at.top.join(to_path(prefix)));
            if folders.contains(folder)
                && let Some(source) = Repository::around(&home.root, &source)?.filter(|it| it.at.top == source)
            {
                let head = source.head()?()?;
                self.mirror(&text(folder)).reflect(&self.folder, &source, head.as_deref(), listing, &[])?;
                nested.push(text(folder));
            }
        }
        Ok(Some(nested))
    }
}

/// Whether git could have made it so. `folder` is what a new folder gets.
fn is_usual(found: &fs::Metadata, folder: &fs::Permissions) -> bool {
    #[cfg(unix)]
    let has_usual_mode = {
        use std::os::unix::fs::PermissionsExt;
        [0o777, 0o666].map(|mask| folder.mode() & mask).contains(&(found.permissions().mode() & 0o7777))
    };
    #[cfg(windows)]
    let has_usual_mode = found.permissions().readonly() == folder.readonly();
    found.is_dir() || found.is_symlink() || (found.is_file() && has_usual_mode)
}

/// The snapshot's tree, and in it those of the caller's ignored files that the work touches. So a file that both have
/// is merged like any other.
fn with_ignored(from: &Snapshot, mut touched: Vec<Vec<u8>>) -> Result<String> {
    let ignored = from.ignored()?;
    let Folder { home, top, .. } = &from.folder;
    let (ignored, mut disk): (HashSet<_>, _) = (ignored.iter().map(PathBuf::as_path).collect(), Disk::new(top));
    touched.retain(|path| to_path(path).ancestors().any(|it| ignored.contains(it)) && disk.file(path).is_some());
    if touched.is_empty() {
        return Ok(from.tree.clone());
    }
    home.rewrite(&[&from.tree], |git| {
        git(&["update-index", "-z", "--add", "--replace", "--stdin"]).work_tree(top).input(terminated(touched)).done()
    })
}
