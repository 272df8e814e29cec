//! Puts what a subagent did on branches of the home repository.

use std::path::{Path, PathBuf};

use super::changes::Changes;
use super::commits::Side;
use super::files::{key, remove_all, to_path, to_paths};
use super::ignored::{Ignored, Produced};
use super::listing::{Listing, scope_of};
use super::root::KEPT;
use super::scan::Purpose;
use super::undone::{Overlap, States};
use super::work::UNDONE;
use super::{Checkout, Result, SideEffects, Work};

#[derive(Debug, Clone, Default)]
pub struct Saved {
    /// `None` if nothing differs. There is no branch then.
    pub work: Option<Work>,
    /// All that the branch holds.
    pub changes: Changes,
    /// How many commits the agent has made on its HEAD, if some are new. A merge brings their content, and makes no commit.
    pub commits: usize,
    /// The agent's other branches and stashes, and the caller's uncommitted edits that it undid. Each is on a branch of
    /// its own, and is told of once.
    pub side_work: Vec<Work>,
    pub side_effects: SideEffects,
    /// The unmerged work of its own subagents.
    pub beneath: Vec<Work>,
    /// The user's branch when the task began and now, if they differ.
    pub switched: Option<(String, String)>,
    pub ignored: Produced,
    /// The agent ran `git init` in the copy of a folder that is no repository. Its `.git` is among the kept files.
    pub has_made_repository: bool,
    /// Where the ignored files are kept.
    pub kept_in: PathBuf,
}

/// The agent's commits that have just been brought home.
#[derive(Default)]
struct Carried {
    head: Option<String>,
    commits: usize,
    /// Each with the name that the agent knows it by, and its commit.
    sides: Vec<(String, String, Side)>,
}

impl Checkout {
    /// Puts all that is unmerged on the subagent's branch. It changes no file of the worktree, even when it fails.
    pub fn save(&mut self) -> Result<Saved> {
        let home = self.folder.home.clone();
        let kept_in = home.root.join(KEPT, key(&self.lease.owner.subagent));
        let mut saved = Saved { kept_in, ..Saved::default() };
        let scan = self.has_files().then(|| self.folder.scan(Purpose::Whole)).transpose()?;
        if let Some(scan) = scan {
            let extra = self.folder.list_extra(&scope_of(&scan.listings))?;
            // A repository whose commits cannot be brought home is kept whole, as ignored files are.
            let mut repositories = self.nested_with_commits(&scan.listings);
            let carried = self.carry().unwrap_or_else(|error| {
                tracing::warn!(%error, "an agent's commits could not be brought home");
                repositories.push(".git".into());
                Carried::default()
            });
            saved.commits = carried.commits;
            let has_made_repository = self.has_made_repository();
            repositories.extend(has_made_repository.then(|| ".git".into()));
            let tree;
            (tree, saved.side_effects) = self.without_side_effects(scan.tree)?;
            self.update_branches(Some(&tree), carried, &mut saved)?;
            saved.switched = self.lease.given.branch.clone().zip(home.at.branch()).filter(|(then, now)| then != now);
            let ignored = Ignored { worktree: self.top(), state: &self.ignored_state() };
            let extra = [to_paths(&extra()?), repositories].concat();
            saved.ignored = ignored.collect(&self.lease.caller, &extra, &saved.kept_in)?;
            let is_kept = saved.ignored.kept.iter().any(|kept| kept.path.starts_with(".git/"));
            saved.has_made_repository = has_made_repository && is_kept;
            if saved.has_made_repository {
                self.detach(&saved.kept_in.join(".git"))?;
            }
            self.folder.tag_kept(&self.lease.owner)?;
        } else {
            self.update_branches(None, Carried::default(), &mut saved)?;
        }
        if let Some(work) = &saved.work {
            saved.changes = home.compare(&work.base, &work.commit)?.0;
        }
        Ok(saved)
    }

    /// Has a kept copy of the worktree's repository stop borrowing from the private one, which does not last.
    fn detach(&self, git_dir: &Path) -> Result<()> {
        let tips: Vec<_> = self.lease.head.iter().chain(&self.lease.carried).cloned().collect();
        self.folder.home.pack_into(git_dir, &tips)?;
        // Empty folders are not kept, and git knows a repository by this one.
        std::fs::create_dir_all(git_dir.join("refs"))?;
        Ok(remove_all(&git_dir.join("objects/info/alternates"))?)
    }

    /// The `.git` of each nested repository that the agent made or committed in. Its files are part of the work.
    fn nested_with_commits(&self, listings: &[Listing]) -> Vec<PathBuf> {
        let folders = listings.iter().filter_map(|listing| listing.prefix.strip_suffix(b"/")).map(to_path);
        let has_commits =
            |folder: &Path| !self.mirror(&folder.to_string_lossy()).new_refs().is_ok_and(|it| it.is_empty());
        folders.filter(|folder| has_commits(folder)).map(|folder| folder.join(".git")).collect()
    }

    fn carry(&self) -> Result<Carried> {
        let (home, mirror) = (&self.folder.home, self.mirror(""));
        let mut refs = mirror.new_refs()?;
        if refs.is_empty() {
            return Ok(Carried::default());
        }
        home.fetch(&mirror, &refs.values().map(String::as_str).collect::<Vec<_>>())?;
        let head = refs.remove("HEAD");
        let new_head = head.clone().filter(|head| !self.lease.carried.contains(head));
        let commits = new_head.as_ref().map_or(Ok(0), |head| home.count_commits(head, self.lease.head.as_deref()))?;
        let mut refs: Vec<_> = refs.into_iter().filter(|(_, id)| !self.lease.carried.contains(id)).collect();
        refs.sort_by(|a, b| (&a.1, &a.0).cmp(&(&b.1, &b.0)));
        refs.dedup_by(|a, b| a.1 == b.1);
        let mut sides = Vec::new();
        for (name, id) in refs {
            let side = if name.starts_with("stash@") {
                Some(home.stash_side(&id)?)
            } else {
                home.branch_side(&id, head.as_deref())?
            };
            let name = name.splitn(3, '/').last().unwrap_or_default().to_owned();
            sides.extend(side.map(|side| (name, format!("{id}^{{commit}}"), side)));
        }
        Ok(Carried { head: new_head, commits, sides })
    }

    /// `tree` is what the folder holds, if it holds anything. It enters the branches in `saved`.
    fn update_branches(&mut self, tree: Option<&str>, mut carried: Carried, saved: &mut Saved) -> Result<()> {
        let (home, mut lease) = (&self.folder.home, self.lease.clone());
        let _lock = home.lock()?;
        let mut branches = home.branches()?;
        let old = branches.of(&lease.owner).cloned();
        if lease.has_branch && old.is_none() {
            lease.base = lease.last.clone();
        }
        lease.has_branch = old.is_some();
        let Some(tree) = tree else {
            (self.lease, saved.work) = (lease, old);
            return Ok(());
        };

        let is_changed = tree != lease.base.tree;
        if let Some(head) = carried.head {
            if is_changed {
                lease.base = home.commit(&lease.base.tree, &[&lease.base.id, &head], "The subagent's commits")?;
            } else {
                // No file differs, so the commits are all that there is.
                carried.sides.extend(home.branch_side(&head, None)?.map(|side| ("commits".into(), head.clone(), side)));
            }
            lease.carried.push(head);
        }
        let states =
            States { head: lease.head.as_deref(), callers: &lease.base.tree, earlier: &lease.last.tree, now: tree };
        let overlap = if saved.side_effects.has_moved { Overlap::TakeCallers } else { Overlap::TakeCallersIfLarge };
        if let Some(undone) = home.undone(self.top(), &states, overlap)? {
            let side = Side { before: tree.to_owned(), after: undone.tree };
            carried.sides.push((UNDONE.into(), lease.base.id.clone(), side));
        }
        let folder = lease.caller.iter().chain(&lease.subfolder).collect::<PathBuf>();
        let (mut updates, mut side_names) = (Vec::new(), Vec::new());
        for (name, tip, Side { before, after }) in carried.sides {
            lease.carried.extend(tip.strip_suffix("^{commit}").map(str::to_owned));
            let base = home.commit(&before, &[&tip], "What the side work began from")?;
            // A stash of the caller's edits, or one that was applied, has nothing that the work lacks.
            if name.starts_with("stash@")
                && home.merge(self.top(), &base.id, &after, tree).is_ok_and(|it| it.is_just(tree))
            {
                continue;
            }
            let commit = home.commit_work(&after, &base.id, &lease.owner, &folder, Some(&name))?;
            let branch = branches.new_name(&lease.owner, Some(&name));
            updates.push(format!("create refs/heads/{branch} {}", commit.id));
            side_names.push(branch);
        }

        let movable = old.as_ref().filter(|old| !old.is_checked_out);
        let is_saved = old.as_ref().is_some_and(|old| old.tree == tree && old.base == lease.base.id);
        // The branch keeps the work as it was until the subagent has begun to resolve its conflicts.
        let is_waiting = !is_saved && old.is_some() && tree == lease.last.tree;
        let is_saved = is_saved || (is_waiting && !home.unresolved(&lease.base.id, tree)?.is_empty());
        if !is_changed {
            updates.extend(movable.map(Work::deletion));
            (lease.last, lease.has_branch) = (lease.base.clone(), false);
        } else if !is_saved {
            let commit = home.commit_work(tree, &lease.base.id, &lease.owner, &folder, None)?;
            updates.push(match movable {
                Some(old) => format!("update refs/heads/{} {} {}", old.branch, commit.id, old.commit),
                None => format!("create refs/heads/{} {}", branches.new_name(&lease.owner, None), commit.id),
            });
            updates.push(format!("update {} {}", self.slot.pin(), commit.id));
            (lease.last, lease.has_branch) = (commit, true);
        }
        if !updates.is_empty() {
            home.update_refs(&updates)?;
            branches = home.branches()?;
        }
        self.lease = lease;
        self.slot.record(&self.lease)?;
        saved.side_work = side_names.iter().map(|name| branches.named(name).cloned()).collect::<Result<_>>()?;
        saved.work = branches.of(&self.lease.owner).filter(|_| is_changed).cloned();
        saved.beneath = branches.work.into_iter().filter(|work| work.folder.starts_with(self.top())).collect();
        Ok(())
    }
}
