//! Unmerged work. It is a branch with one commit, whose parent is the snapshot that the work began from and whose
//! message says whose it is. So refs alone are enough to list and merge it.

use std::path::{Path, PathBuf};

use serde::Serialize;
use ts_rs::TS;

use super::changes::Changes;
use super::files::key;
use super::git::{records, text};
use super::repository::{Commit, Repository};
use super::root::{DISCARDED, MERGED};
use super::{Error, Folder, Result};

/// The second is used where the user has a branch named `dsh`, beside which git allows no `dsh/…`.
const PREFIXES: [&str; 2] = ["dsh", "dsh-work"];
/// The name of the side work that `undone.rs` makes. No ref can have it, because of the space.
pub const UNDONE: &str = " undone";
const FORMAT: &str = "--format=%(refname:lstrip=2)%00%(objectname)%00%(tree)%00%(parent)%00%(committerdate:unix)%00%(worktreepath)%00%(contents:body)%00";

/// The subagent that a worktree or a branch belongs to.
#[derive(Debug, Clone, PartialEq, Serialize, serde::Deserialize)]
pub struct Owner {
    pub subagent: String,
    pub label: String,
}

impl Owner {
    /// Of the work in a conversation's copy on another machine.
    pub fn of_copy(session: &str, route: &str) -> Self {
        Self { subagent: format!("{session} on {route}"), label: route.to_owned() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "worktrees.ts")]
pub struct Work {
    pub branch: String,
    pub commit: String,
    pub subagent: String,
    pub label: String,
    /// The caller's folder.
    pub folder: PathBuf,
    /// In seconds since 1970.
    #[ts(type = "number")]
    pub saved_at: i64,
    /// It is one of the subagent's other branches or a stash, and not what it left in its files.
    pub is_side: bool,
    /// It is side work that puts back uncommitted edits of the caller's, which the subagent undid.
    #[serde(skip)]
    pub is_undone: bool,
    #[serde(skip)]
    pub(super) tree: String,
    #[serde(skip)]
    pub(super) base: String,
    #[serde(skip)]
    pub(super) is_checked_out: bool,
}

impl Work {
    pub fn is_from_copy_of(&self, session: &str) -> bool {
        !self.is_side && self.subagent == Owner::of_copy(session, &self.label).subagent
    }

    pub(super) fn deletion(&self) -> String {
        format!("delete refs/heads/{} {}", self.branch, self.commit)
    }

    fn parse([branch, commit, tree, base, time, checked_out_in, body]: &[String; 7]) -> Option<Self> {
        let trailer =
            |name| serde_json::from_str::<String>(body.lines().find_map(|line| line.strip_prefix(name))?).ok();
        Some(Self {
            branch: branch.trim_start().to_owned(),
            commit: commit.clone(),
            subagent: trailer("Subagent: ")?,
            label: trailer("Label: ")?,
            folder: trailer("Folder: ")?.into(),
            saved_at: time.parse().ok()?,
            is_side: trailer("Side: ").is_some(),
            is_undone: trailer("Side: ").is_some_and(|side| side == UNDONE),
            tree: tree.clone(),
            base: base.clone(),
            is_checked_out: !checked_out_in.is_empty(),
        })
    }
}

/// The branches under our prefixes, at one moment.
pub struct Branches {
    /// Newest first. A branch on which the user has committed is theirs, and not among these.
    pub work: Vec<Work>,
    names: Vec<String>,
}

impl Branches {
    /// The subagent's own work, as opposed to its side work.
    pub fn of(&self, owner: &Owner) -> Option<&Work> {
        let own = self.work.iter().filter(|work| work.subagent == owner.subagent && !work.is_side);
        own.min_by_key(|work| work.is_checked_out)
    }

    pub fn named(&self, branch: &str) -> Result<&Work> {
        self.work.iter().find(|work| work.branch == branch).ok_or_else(|| Error::Gone(branch.to_owned()))
    }

    /// A name that no branch has, and that was not given before.
    pub fn new_name(&mut self, owner: &Owner, side: Option<&str>) -> String {
        let prefix = PREFIXES[usize::from(self.names.iter().any(|name| name == PREFIXES[0]))];
        let mut parts = vec![slug(&owner.label), key(&owner.subagent)[..8].to_owned(), slug(side.unwrap_or_default())];
        parts.retain(|part| !part.is_empty());
        let stem = format!("{prefix}/{}", parts.join("-"));
        let names = (1..).map(|count| if count == 1 { stem.clone() } else { format!("{stem}-{count}") });
        let name = names.take(self.names.len() + 1).find(|name| !self.names.contains(name)).unwrap_or(stem);
        self.names.push(name.clone());
        name
    }
}

fn slug(label: &str) -> String {
    let words: Vec<_> = label.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase().chars().take(24).collect::<String>().trim_end_matches('-').to_owned()
}

impl Repository {
    pub fn branches(&self) -> Result<Branches> {
        let patterns = PREFIXES.map(|prefix| format!("refs/heads/{prefix}"));
        let listed = self.git(&["for-each-ref", "--sort=-committerdate", FORMAT]).args(patterns).bytes()?;
        let fields: Vec<_> = records(&listed).map(text).collect();
        let (branches, _) = fields.as_chunks();
        Ok(Branches {
            work: branches.iter().filter_map(Work::parse).collect(),
            names: branches.iter().map(|[name, ..]| name.trim_start().to_owned()).collect(),
        })
    }

    pub fn commit_work(
        &self,
        tree: &str,
        base: &str,
        owner: &Owner,
        folder: &Path,
        side: Option<&str>,
    ) -> Result<Commit> {
        let title: String = owner.label.chars().map(|it| if it.is_control() { ' ' } else { it }).take(60).collect();
        let mut message = format!("Work of a subagent: {title}\n");
        let folder = folder.to_string_lossy();
        let trailers = [("Subagent", &*owner.subagent), ("Label", &owner.label), ("Folder", &folder)];
        for (name, value) in trailers.into_iter().chain(side.map(|side| ("Side", side))) {
            message += &format!("\n{name}: {}", serde_json::Value::from(value));
        }
        self.commit(tree, &[base], &message)
    }
}

impl Folder {
    /// The unmerged work of this folder's repository, newest first.
    pub fn work(&self) -> Result<Vec<Work>> {
        Ok(self.home.branches()?.work)
    }

    pub fn changes(&self, work: &Work) -> Result<Changes> {
        let branches = self.home.branches()?;
        let work = branches.named(&work.branch)?;
        Ok(self.home.compare(&work.base, &work.commit)?.0)
    }

    pub fn discard(&self, work: &Work) -> Result<()> {
        let _lock = self.home.lock()?;
        match self.home.branches()?.named(&work.branch)? {
            work if work.is_checked_out => Err(Error::CheckedOut(work.branch.clone())),
            work => {
                self.home.update_refs(&[work.deletion()])?;
                // The mark only lets a running host tell its lead.
                let _ = std::fs::write(self.home.root.join(MERGED, &work.commit).with_extension(DISCARDED), "");
                Ok(())
            }
        }
    }
}
