//! A caller's folder, and its snapshots.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::changes::{Changes, Edit, vacated};
use super::files::{Disk, key, real};
use super::listing::Listing;
use super::repository::Repository;
use super::root::{REPOSITORIES, Root};
use super::scan::Purpose;
use super::slot::Slot;
use super::{Error, Lock, Result};

/// A folder in a checkout, which is the user's, a plain folder or a subagent's worktree.
#[derive(Clone)]
pub struct Folder {
    pub(super) home: Arc<Repository>,
    pub(super) top: PathBuf,
    pub(super) path: PathBuf,
    /// Present for a subagent's worktree.
    pub(super) slot: Option<Slot>,
}

/// The files of a checkout at one moment, committed or not.
#[derive(Clone)]
pub struct Snapshot {
    pub(super) folder: Folder,
    pub(super) tree: String,
    /// The commit that the user had checked out.
    pub(super) head: Option<String>,
    pub(super) listings: Arc<[Listing]>,
}

impl Snapshot {
    /// The folder's ignored paths.
    pub(super) fn ignored(&self) -> Result<Vec<PathBuf>> {
        self.folder.lister(self.folder.lease()?.as_ref()).ignored(&self.listings)
    }
}

impl Folder {
    pub(super) fn find(root: &Arc<Root>, path: &Path) -> Result<Self> {
        let path = real(path)?;
        if !path.is_dir() {
            return Err(Error::Unusable(path, "it is not a folder".into()));
        }
        if let Some(slot) = Slot::around(root, &path)
            && let Some(lease) = slot.lease()?
        {
            let home = Repository::open(root, lease.home)?.into();
            return Ok(Self { path, ..Self::of_slot(home, slot, &lease.subfolder) });
        }
        let home = match Repository::around(root, &path)? {
            Some(home) => home,
            None if root.user_home.as_ref().is_some_and(|home| home.starts_with(&path)) => {
                return Err(Error::Unusable(path, "it holds the whole home folder, and is no git repository".into()));
            }
            None => Repository::private(root, &path)?,
        };
        Ok(Self { top: home.at.top.clone(), home: home.into(), path, slot: None })
    }

    /// This folder, unless it has no unmerged work and a private repository at or above it has. That is so in a
    /// subfolder of a plain folder, and after `git init`.
    pub fn nearest_with_work(&self) -> Result<Self> {
        let root = &self.home.root;
        let mut tops = self.path.ancestors().filter(|top| root.join(REPOSITORIES, key(top)).exists()).peekable();
        if tops.peek().is_some() && self.unmerged()?.is_empty() {
            for top in tops {
                let home = Repository::private(root, top)?.into();
                let above = Self { home, top: top.to_owned(), path: self.path.clone(), slot: None };
                if !above.unmerged()?.is_empty() {
                    return Ok(above);
                }
            }
        }
        Ok(self.clone())
    }

    /// The real path of the checkout's top folder.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The real path of the folder that was asked for.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The top of the user's own checkout, even if this is a subagent's worktree.
    pub fn home(&self) -> &Path {
        &self.home.at.top
    }

    /// Whether the user's folder is no git repository, so that its branches are in a repository of ours.
    pub fn is_private(&self) -> bool {
        self.home.at.is_private
    }

    /// Marks the checkout as being written in place, for all hosts. `None` if it is marked already.
    pub fn try_write(&self) -> Result<Option<Lock>> {
        let marker = self.slot.as_ref().map_or_else(|| self.home.at.git_dir.clone(), Slot::state);
        Lock::try_folder(&marker, &self.home.root.lock_file(&marker))
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        let head = self.home.head()?;
        let scan = self.scan(Purpose::Whole)?;
        Ok(Snapshot { folder: self.clone(), tree: scan.tree, head: head()?, listings: scan.listings })
    }

    /// What has changed in the folder, as by work in place.
    pub fn changes_since(&self, before: &Snapshot) -> Result<Changes> {
        let (changes, edits) = self.home.compare(&before.tree, &self.scan(Purpose::Whole)?.tree)?;
        self.with_hidden(&edits)?.map_or(Ok(changes), |tree| Ok(self.home.compare(&before.tree, &tree)?.0))
    }

    /// The files as they are. One of the tree `before` that has only become ignored is still among them.
    pub(super) fn tree_since(&self, before: &str) -> Result<String> {
        let tree = self.scan(Purpose::Whole)?.tree;
        let edits = if tree == before { Vec::new() } else { self.home.edits(before, &tree)? };
        Ok(self.with_hidden(&edits)?.unwrap_or(tree))
    }

    /// The files as they are, if some that `edits` delete have only become ignored.
    fn with_hidden(&self, edits: &[Edit]) -> Result<Option<String>> {
        let mut disk = Disk::new(&self.top);
        let hidden: Vec<_> = vacated(edits).filter(|path| disk.file(path).is_some()).map(<[u8]>::to_vec).collect();
        (!hidden.is_empty()).then(|| Ok(self.scan(Purpose::Including(&hidden))?.tree)).transpose()
    }
}
