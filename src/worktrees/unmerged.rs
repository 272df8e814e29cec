//! All that subagents have left for the user: work on branches, and ignored files in folders of ours.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::files::{children, key, remove_all, written_at};
use super::root::KEPT;
use super::unsaved::Unsaved;
use super::{FileChange, Folder, Owner, Result, Work};

/// Lies beside a folder of kept files, and says whose they are.
#[derive(Serialize, Deserialize)]
struct Tag {
    repository: PathBuf,
    owner: Owner,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "worktrees.ts", optional_fields)]
pub struct Unmerged {
    /// The branch, or else a name for the ignored files or the worktree.
    pub name: String,
    pub subagent: String,
    pub label: String,
    /// In seconds since 1970.
    #[ts(type = "number")]
    pub saved_at: i64,
    pub commit: Option<String>,
    pub files: Vec<FileChange>,
    /// The folder that holds the ignored files that the subagent wrote.
    pub ignored_files: Option<PathBuf>,
    /// Present for a worktree whose work could not be put on a branch.
    pub unsaved: Option<Unsaved>,
    #[serde(skip)]
    pub work: Option<Work>,
}

impl Folder {
    /// Makes the subagent's kept files show in [`Self::unmerged`], if it has any.
    pub(super) fn tag_kept(&self, owner: &Owner) -> Result<()> {
        let folder = self.home.root.join(KEPT, key(&owner.subagent));
        if folder.exists() {
            let tag = Tag { repository: self.home.at.common_dir.clone(), owner: owner.clone() };
            fs::write(folder.with_extension("json"), serde_json::to_vec(&tag).map_err(std::io::Error::from)?)?;
        }
        Ok(())
    }

    /// What is left in this folder's repository, newest first.
    pub fn unmerged(&self) -> Result<Vec<Unmerged>> {
        let mut kept: Vec<_> = children(&self.home.root.path.join(KEPT)).filter_map(|it| self.kept(it)).collect();
        let mut all = Vec::new();
        for work in self.work()? {
            let own = kept.iter().position(|kept| kept.subagent == work.subagent && !work.is_side);
            all.push(Unmerged {
                name: work.branch.clone(),
                subagent: work.subagent.clone(),
                label: work.label.clone(),
                saved_at: work.saved_at,
                commit: Some(work.commit.clone()),
                files: self.home.compare(&work.base, &work.commit)?.0.files,
                ignored_files: own.and_then(|index| kept.remove(index).ignored_files),
                unsaved: None,
                work: Some(work),
            });
        }
        all.extend(kept);
        all.sort_by_key(|it| std::cmp::Reverse(it.saved_at));
        Ok(all)
    }

    fn kept(&self, folder: PathBuf) -> Option<Unmerged> {
        let file = folder.is_dir().then(|| folder.with_extension("json"))?;
        let Tag { repository, owner } = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
        (repository == self.home.at.common_dir).then(|| Unmerged {
            name: format!("ignored-{}", &key(&owner.subagent)[..8]),
            subagent: owner.subagent,
            label: owner.label,
            saved_at: written_at(&file),
            ignored_files: Some(folder),
            ..Unmerged::default()
        })
    }

    /// Undoes what has been saved of a subagent since `earlier` was listed. It must have no worktree any more.
    pub fn put_back(&self, subagent: &str, earlier: &[Unmerged]) -> Result<()> {
        let had_kept = earlier.iter().any(|it| it.subagent == subagent && it.ignored_files.is_some());
        for mut now in self.unmerged()?.into_iter().filter(|it| it.subagent == subagent) {
            now.ignored_files.take_if(|_| had_kept);
            let was = earlier.iter().find(|it| it.name == now.name).and_then(|it| it.commit.as_ref());
            if let Some((was, Work { branch, commit, .. })) = was.zip(now.work.take_if(|_| was.is_some())) {
                self.home.update_refs(&[format!("update refs/heads/{branch} {was} {commit}")])?;
            }
            self.discard_all(&now)?;
        }
        Ok(())
    }

    /// Deletes its branch, its ignored files and its worktree.
    pub fn discard_all(&self, unmerged: &Unmerged) -> Result<()> {
        unmerged.unsaved.iter().try_for_each(|unsaved| self.discard_unsaved(unsaved))?;
        unmerged.work.iter().try_for_each(|work| self.discard(work))?;
        let kept = unmerged.ignored_files.iter().flat_map(|folder| [folder.clone(), folder.with_extension("json")]);
        Ok(kept.into_iter().try_for_each(|path| remove_all(&path))?)
    }
}
