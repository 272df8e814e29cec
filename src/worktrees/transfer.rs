//! Home's side of a copy on another machine: what is sent there, and how its work becomes a branch here.
//!
//! No history is sent. A shipment is up to three commits of ours, made with a fixed date, so that the same files give
//! the same commits and the far end can say what it has.

use std::fs;

use serde::{Deserialize, Serialize};

use super::files::{is_real_file, key};
use super::git::{Run, is_object_id, records, terminated, text};
use super::repository::{Commit, Repository};
use super::undone::{Overlap, States};
use super::work::UNDONE;
use super::{Error, Folder, Owner, Result, Work};

/// Files of credentials are not sent unless they are committed, since a folder may have no rule for them.
const SECRETS: [&str; 2] = [".env", ".env.*"];
const NO_SECRETS: [&str; 4] = [".env*.example", ".env*.sample", ".env*.template", ".env*.dist"];
const MAX_KNOWN: usize = 256;
/// A smaller pack is stored as loose objects, so that packs do not pile up.
const SMALL_PACK_BYTES: usize = 256 << 10;

/// Names a copy at the far end.
#[derive(Clone, Serialize, Deserialize)]
pub struct CopyName {
    /// The copies of one repository share their objects.
    pub(super) project: String,
    pub(super) id: String,
    pub(super) folder: String,
}

/// A copy's record stores it, so a field keeps its name and a new one has a default.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shipment {
    /// Has the files of the user's last commit.
    pub(super) head: String,
    /// The caller's files, on `head`.
    pub(super) base: String,
    /// What the copy is to hold: `base`, with any work that is not merged.
    pub(super) files: Commit,
    pub(super) branch: Option<String>,
    /// What is ignored here, beside what the `.gitignore` files say.
    pub(super) exclude: String,
    /// The files of credentials that were left out. The copy ignores those that it has under these names.
    #[serde(default)]
    pub(super) withheld: Vec<String>,
    /// The text of `info/attributes`.
    pub(super) attributes: String,
    pub(super) subfolder: String,
    /// The files in which unmerged work conflicts with the caller's.
    pub conflicts: Vec<String>,
}

/// What a copy holds now. Nothing in it is trusted.
#[derive(Serialize, Deserialize)]
pub struct Delivery {
    pub(super) head: String,
    pub(super) base: String,
    pub(super) files: String,
    /// The agent has run `git reset` or `git stash`, or switched branches.
    pub(super) has_moved: bool,
}

impl Shipment {
    pub(super) fn branch(&self) -> &str {
        self.branch.as_deref().unwrap_or("main")
    }
}

impl Work {
    /// Equal for work that leaves the same files.
    pub fn files(&self) -> &str {
        &self.tree
    }
}

impl Repository {
    pub(super) fn fixed_commit(&self, tree: &str, parent: Option<&str>, message: &str) -> Result<String> {
        let run = self.git(&["commit-tree", tree, "-m", message]).args(parent.into_iter().flat_map(|id| ["-p", id]));
        ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].iter().fold(run, |run, name| run.env(name, "@946684800 +0000")).line()
    }

    /// `tree` without the files of credentials that the commit `head` lacks, and their paths.
    fn without_secrets(&self, tree: String, head: Option<&str>) -> Result<(String, Vec<String>)> {
        let empty = || self.git(&["hash-object", "-t", "tree", "--stdin"]).line();
        let committed = head.map_or_else(empty, |head| Ok(head.to_owned()))?;
        let added = self.git(&["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", &committed, &tree, "--"]);
        let added = added.args(SECRETS.map(|name| format!(":(glob)**/{name}")));
        let secrets = added.args(NO_SECRETS.map(|name| format!(":(glob,exclude)**/{name}"))).bytes()?;
        let paths: Vec<_> = records(&secrets).map(text).collect();
        Ok((self.without(&tree, &paths)?, paths))
    }

    pub(super) fn without(&self, tree: &str, paths: &[String]) -> Result<String> {
        if paths.is_empty() {
            return Ok(tree.to_owned());
        }
        let scratch = self.root.scratch()?;
        let git = |args: &[&str]| self.git_on_files(args).index(&scratch.path().join("index"));
        git(&["read-tree", tree]).done()?;
        git(&["update-index", "-z", "--force-remove", "--stdin"]).input(terminated(paths)).done()?;
        git(&["write-tree"]).line()
    }

    /// The patterns that hold in all of the user's repositories, and then this one's own.
    fn ignore_rules(&self) -> String {
        let users = fs::read(self.root.git.ignore_file(self.settings.users("core.excludesfile"))).unwrap_or_default();
        format!("{}\n{}\n", text(&users), self.info("exclude"))
    }

    fn info(&self, name: &str) -> String {
        let file = Some(self.at.common_dir.join("info").join(name)).filter(|file| is_real_file(file));
        file.and_then(|file| fs::read(file).ok()).map(|bytes| text(&bytes)).unwrap_or_default()
    }

    /// The objects of `commit` that none of `known` has, as differences from those where that is shorter.
    pub(super) fn pack(&self, commit: &str, known: &[&str]) -> Result<Vec<u8>> {
        let revisions: String = known.iter().map(|id| format!("^{id}\n")).chain([format!("{commit}\n")]).collect();
        // `--shallow` has git compare with the known commits although they are no ancestors.
        let run = self.git(&["pack-objects", "-q", "--revs", "--thin", "--shallow", "--delta-base-offset", "--stdout"]);
        run.set("pack.useBitmaps", "false").set("pack.useSparse", "false").input(revisions).bytes()
    }
}

/// `git` makes a command in the repository that is to have the objects.
pub(super) fn unpack(git: impl Fn(&[&str]) -> Run, pack: Vec<u8>, checks: &[&str]) -> Result<()> {
    let is_small = pack.len() < SMALL_PACK_BYTES;
    let command: &[&str] = if is_small { &["unpack-objects", "-q"] } else { &["index-pack", "--stdin", "--fix-thin"] };
    git(command).args(checks).input(pack).done()
}

impl Folder {
    pub fn copy_name(&self, owner: &Owner) -> CopyName {
        let folder = self.home().file_name().map_or("root".into(), |name| name.to_string_lossy().into_owned());
        let id = key(format!("{}\0{}", owner.subagent, self.top.display()));
        CopyName { project: key(&self.home.at.common_dir), id, folder }
    }

    /// The owner's work that is not merged.
    pub fn work_of(&self, owner: &Owner) -> Result<Option<Work>> {
        Ok(self.home.branches()?.of(owner).cloned())
    }

    pub fn shipment(&self, owner: &Owner) -> Result<Shipment> {
        let (home, mut snapshot) = (&self.home, self.snapshot()?);
        let withheld;
        (snapshot.tree, withheld) = home.without_secrets(snapshot.tree, snapshot.head.as_deref())?;
        let committed = snapshot.head.as_ref().map_or_else(|| snapshot.tree.clone(), |head| format!("{head}^{{tree}}"));
        let head = home.fixed_commit(&committed, None, "The user's last commit, without its history")?;
        let base = home.fixed_commit(&snapshot.tree, Some(&head), "The caller's files")?;
        let (mut files, mut conflicts) = (Commit { id: base.clone(), tree: snapshot.tree.clone() }, Vec::new());
        if let Some(work) = self.work_of(owner)? {
            let merged = home.merge(&self.top, &work.base, &work.tree, &snapshot.tree)?;
            let tree = home.for_resolving(&merged)?;
            conflicts = [merged.conflicts, home.unresolved(&snapshot.tree, &tree)?].concat();
            conflicts.sort();
            conflicts.dedup();
            files = Commit { id: home.fixed_commit(&tree, Some(&base), "The work, with the caller's changes")?, tree };
        }
        let (exclude, attributes) = (home.ignore_rules(), home.info("attributes"));
        Ok(Shipment {
            head,
            base,
            files,
            branch: home.at.branch(),
            exclude,
            withheld,
            attributes,
            subfolder: self.far_subfolder(),
            conflicts,
        })
    }

    /// The agent's folder, from the top, with `/`.
    pub fn far_subfolder(&self) -> String {
        self.subfolder().iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    /// What a far end that has the commits `known` lacks of `shipment`.
    pub fn pack(&self, shipment: &Shipment, known: &[String]) -> Result<Vec<u8>> {
        let asked: String =
            known.iter().filter(|id| is_object_id(id)).take(MAX_KNOWN).flat_map(|id| [id, "\n"]).collect();
        let found = self.home.git(&["cat-file", "--batch-check=%(objectname) %(objecttype)"]).input(asked).line()?;
        let shared: Vec<_> = found.lines().filter_map(|line| line.strip_suffix(" commit")).collect();
        self.home.pack(&shipment.files.id, &shared)
    }

    /// Puts the work on the owner's branch, and writes no file. If it undoes uncommitted edits of the caller's in a
    /// way that may be meant, those are kept on another branch, whose name is given.
    pub fn receive(&self, owner: &Owner, delivery: &Delivery, pack: Vec<u8>) -> Result<Option<String>> {
        let (home, Delivery { head, base, files, has_moved }) = (&self.home, delivery);
        if ![head, base, files].iter().all(|id| is_object_id(id)) {
            return Err(Error::Unusable(self.top.clone(), "the work names no object of git".into()));
        }
        // `--strict` refuses a tree with a name such as `.git` or `..`, and one with an object missing.
        unpack(|args| home.git(args), pack, &["--strict"])?;
        let trees =
            home.git(&["rev-parse"]).args([base, files].map(|id| format!("{id}^{{commit}}^{{tree}}"))).line()?;
        let (callers, mut tree) =
            trees.split_once('\n').map(|(base, files)| (base, files.to_owned())).unwrap_or_default();
        let undone = |earlier: &str, now: &str, overlap| {
            home.undone(&self.top, &States { head: Some(head), callers, earlier, now }, overlap)
        };
        if *has_moved && let Some(undone) = undone(callers, &tree, Overlap::Skip)? {
            tree = undone.tree;
        }
        let _lock = home.lock()?;
        let mut branches = home.branches()?;
        let old = branches.of(owner).filter(|old| !old.is_checked_out).cloned();
        let earlier = old.as_ref().filter(|old| old.base == *base).map_or(callers, |old| &old.tree);
        let overlap = if *has_moved { Overlap::TakeCallers } else { Overlap::TakeCallersIfLarge };
        let (mut updates, mut kept, folder) = (Vec::new(), None, &self.path);
        if let Some(undone) = undone(earlier, &tree, overlap)? {
            let before = home.commit(&tree, &[base], "What the side work began from")?;
            let commit = home.commit_work(&undone.tree, &before.id, owner, folder, Some(UNDONE))?;
            updates.push(format!(
                "create refs/heads/{} {}",
                kept.insert(branches.new_name(owner, Some(UNDONE))),
                commit.id
            ));
        }
        if tree == callers {
            updates.extend(old.as_ref().map(Work::deletion));
        } else {
            let commit = home.commit_work(&tree, base, owner, folder, None)?.id;
            updates.push(match &old {
                Some(old) => format!("update refs/heads/{} {commit} {}", old.branch, old.commit),
                None => format!("create refs/heads/{} {commit}", branches.new_name(owner, None)),
            });
        }
        if !updates.is_empty() {
            home.update_refs(&updates)?;
        }
        Ok(kept)
    }
}
