//! What differs between two trees: a list of files, a patch, or the texts.

use std::iter::Peekable;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::git::{Run, is_object_id, records, split_at_byte, terminated, text};
use super::repository::Repository;
use super::root::Root;
use super::{Error, Result};
use crate::common::events::Diff;
use crate::diffs::abridge;

/// [`Range::diffs`] leaves out larger files, and those past this many.
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_TEXTS: usize = 300;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Changes {
    pub files: Vec<FileChange>,
    pub range: Range,
}

impl Changes {
    /// Every path that they touch. A rename has two.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.files.iter().flat_map(|file| file.from.iter().chain([&file.path]))
    }
}

/// Two states of a folder. They can be compared until `git gc` prunes them, which by default is after two weeks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "worktrees.ts")]
pub struct Range {
    repository: PathBuf,
    before: String,
    after: String,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[ts(export, export_to = "worktrees.ts", optional_fields)]
pub struct FileChange {
    /// From the top of the repository, with `/`.
    pub path: String,
    pub kind: ChangeKind,
    /// The path before a rename.
    pub from: Option<String>,
    /// Lines added. Absent for a binary file.
    pub added: Option<u32>,
    /// Lines removed. Absent for a binary file.
    pub removed: Option<u32>,
    /// Present if the file became executable, or stopped being so.
    pub executable: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export, export_to = "worktrees.ts")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// A file as a tree has it.
#[derive(Debug, Clone, PartialEq)]
pub struct Version {
    pub path: Vec<u8>,
    pub mode: String,
    pub id: String,
}

impl Version {
    /// A record for `update-index --index-info`.
    pub fn info(&self) -> Vec<u8> {
        [format!("{} {}\t", self.mode, self.id).as_bytes(), &self.path].concat()
    }

    /// The version whose record takes the file out.
    pub fn removal(&self) -> Self {
        Self { mode: "0".into(), ..self.clone() }
    }

    pub fn is_executable(&self) -> bool {
        self.mode == "100755"
    }
}

/// One changed file, exactly. A rename has two paths.
#[derive(Debug, Clone)]
pub struct Edit {
    pub old: Option<Version>,
    pub new: Option<Version>,
}

/// The paths that the edits leave empty.
pub fn vacated(edits: &[Edit]) -> impl Iterator<Item = &[u8]> {
    let gone = edits.iter().filter(|edit| edit.replaced().is_none());
    gone.filter_map(|edit| Some(&edit.old.as_ref()?.path[..]))
}

impl Edit {
    /// For a rename, the new path.
    pub fn path(&self) -> &[u8] {
        self.new.as_ref().or(self.old.as_ref()).map_or(&[], |version| &version.path)
    }

    /// The old version, if the new one takes its place.
    pub fn replaced(&self) -> Option<&Version> {
        self.old.as_ref().filter(|old| self.new.as_ref().is_some_and(|new| new.path == old.path))
    }
}

/// Every path that the edits touch, in order.
pub fn paths(edits: &[Edit]) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> =
        edits.iter().flat_map(|edit| edit.old.iter().chain(&edit.new)).map(|it| it.path.clone()).collect();
    paths.sort_unstable();
    paths.dedup();
    paths
}

impl Repository {
    /// `before` and `after` are trees or commits.
    pub fn compare(&self, before: &str, after: &str) -> Result<(Changes, Vec<Edit>)> {
        let range = Range { repository: self.at.common_dir.clone(), before: before.into(), after: after.into() };
        let (files, edits) = range.list(&self.root)?.into_iter().unzip();
        Ok((Changes { files, range }, edits))
    }

    /// Quicker than [`Self::compare`], since it reads no file. A rename is a deletion and an addition.
    pub fn edits(&self, before: &str, after: &str) -> Result<Vec<Edit>> {
        self.raw_diff(&[before, after])
    }

    /// Those edits of text files and links whose changed lines hold `word`, which is letters and digits.
    pub fn edits_that_name(&self, word: &str, before: &str, after: &str) -> Result<Vec<Edit>> {
        self.raw_diff(&[&format!("-G{word}"), before, after])
    }

    fn raw_diff(&self, args: &[&str]) -> Result<Vec<Edit>> {
        let output = self.git(&["diff-tree", "-r", "-z", "--raw", "--no-abbrev"]).args(args).bytes()?;
        parse_edits(&mut records(&output).peekable()).ok_or_else(unexpected)
    }

    /// The tree with these records of `update-index --index-info` applied.
    pub fn with_versions(&self, tree: &str, infos: impl IntoIterator<Item = Vec<u8>>) -> Result<String> {
        self.rewrite(&[tree], |git| git(&["update-index", "-z", "--index-info"]).input(terminated(infos)).done())
    }

    /// Reads the trees into one new index, has `change` run commands on that, and gives the tree that results.
    pub fn rewrite(
        &self,
        trees: &[&str],
        change: impl FnOnce(&dyn Fn(&[&str]) -> Run) -> Result<()>,
    ) -> Result<String> {
        let scratch = self.root.scratch()?;
        let git = |args: &[&str]| self.git_on_files(args).index(&scratch.path().join("index"));
        git(&["read-tree"]).args(trees).done()?;
        change(&git)?;
        git(&["write-tree"]).line()
    }
}

impl Range {
    /// For the changes of a [`super::Work`], its commit.
    pub fn after(&self) -> &str {
        &self.after
    }

    fn git(&self, root: &Root, args: &[&str]) -> Run {
        root.git_in(&self.repository, args)
    }

    fn diff(&self, root: &Root, format: &[&str], paths: &[&str]) -> Result<Vec<u8>> {
        if self.before == self.after {
            return Ok(Vec::new());
        }
        // A range can come back from a page or a file.
        if !is_object_id(&self.before) || !is_object_id(&self.after) {
            return Err(Error::Unusable(self.repository.clone(), "a stored change names no object of git".into()));
        }
        let run = self.git(root, &["diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules"]);
        run.args(format).args([&self.before, &self.after, "--"]).args(paths).env("GIT_LITERAL_PATHSPECS", "1").bytes()
    }

    fn list(&self, root: &Root) -> Result<Vec<(FileChange, Edit)>> {
        let output = self.diff(root, &["-z", "--raw", "--numstat", "--no-abbrev"], &[])?;
        parse(&output).ok_or_else(unexpected)
    }

    pub(super) fn patch(&self, root: &Root, paths: &[&str]) -> Result<Vec<u8>> {
        self.diff(root, &["--patch", "--binary"], paths)
    }

    pub(super) fn diffs(&self, root: &Root, wanted: impl Fn(&str) -> bool) -> Result<Vec<Diff>> {
        let mut files = self.list(root)?;
        files.retain(|(file, _)| file.added.is_some() && wanted(&file.path));
        files.truncate(MAX_TEXTS);
        let ids = |files: &[(FileChange, Edit)]| -> String {
            files
                .iter()
                .flat_map(|(_, edit)| edit.old.iter().chain(&edit.new))
                .map(|it| format!("{}\n", it.id))
                .collect()
        };
        let sizes = self.git(root, &["cat-file", "--batch-check=%(objectsize)"]).input(ids(&files)).line()?;
        let mut sizes = sizes.lines().map(|size| size.parse().unwrap_or(usize::MAX));
        files.retain(|(_, edit)| {
            edit.old.iter().chain(&edit.new).filter_map(|_| sizes.next()).max() <= Some(MAX_TEXT_BYTES)
        });
        let contents = self.git(root, &["cat-file", "--batch=%(objectsize)"]).input(ids(&files)).bytes()?;
        let mut rest = &contents[..];
        let mut next_text = |_| {
            let (size, after) = split_at_byte(rest, b'\n')?;
            let (content, after) = after.split_at_checked(text(size).parse().ok()?)?;
            rest = after.get(1..)?;
            Some(text(content))
        };
        let diffs = files.into_iter().flat_map(|(file, edit)| {
            let (old_text, new_text) = (edit.old.and_then(&mut next_text), edit.new.and_then(&mut next_text));
            let (deleted, new_text) = (new_text.is_none(), new_text.unwrap_or_default());
            abridge(vec![Diff {
                path: file.path,
                old_text,
                new_text,
                deleted,
                moved_from: file.from,
                ..Diff::default()
            }])
        });
        Ok(diffs.collect())
    }
}

fn unexpected() -> Error {
    Error::Git { command: "diff-tree".into(), message: "unexpected output".into() }
}

/// Reads `--raw -z`.
fn parse_edits<'a>(fields: &mut Peekable<impl Iterator<Item = &'a [u8]>>) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    while let Some(header) = fields.next_if(|field| field.starts_with(b":")) {
        let header = text(&header[1..]);
        let [old_mode, new_mode, old_id, new_id, status] = header.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let old_path = fields.next()?;
        let new_path = if status.starts_with('R') { fields.next()? } else { old_path };
        let version = |path: &[u8], mode: &str, id: &str| {
            (mode != "000000").then(|| Version { path: path.to_vec(), mode: mode.into(), id: id.into() })
        };
        edits.push(Edit { old: version(old_path, old_mode, old_id), new: version(new_path, new_mode, new_id) });
    }
    Some(edits)
}

/// Reads `--raw --numstat -z`: first every file's modes, objects and paths, then every file's counts.
fn parse(output: &[u8]) -> Option<Vec<(FileChange, Edit)>> {
    let mut fields = records(output).peekable();
    let edits = parse_edits(&mut fields)?;
    let describe = |edit: Edit| {
        let counts = text(fields.next()?);
        let mut counts = counts.split('\t').map(|count| count.parse().ok());
        let (kind, path, from) = match (&edit.old, &edit.new) {
            (Some(old), Some(new)) if old.path != new.path => {
                fields.nth(1)?;
                (ChangeKind::Renamed, &new.path, Some(text(&old.path)))
            }
            (Some(_), Some(new)) => (ChangeKind::Modified, &new.path, None),
            (None, new) => (ChangeKind::Added, &new.as_ref()?.path, None),
            (Some(old), None) => (ChangeKind::Deleted, &old.path, None),
        };
        let was_executable = edit.old.as_ref().is_some_and(Version::is_executable);
        let executable = edit.new.as_ref().map(Version::is_executable).filter(|is| *is != was_executable);
        Some((
            FileChange { path: text(path), kind, from, added: counts.next()?, removed: counts.next()?, executable },
            edit,
        ))
    };
    edits.into_iter().map(describe).collect()
}
