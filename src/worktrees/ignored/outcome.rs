//! What a result says about ignored files.

use std::path::{MAIN_SEPARATOR, Path};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::include::FILE;
use crate::common::words::{Words, listed, words};

/// A note gives this many paths, and counts the rest.
const MAX_NAMED: usize = 20;
/// More files than this under one ignored path go by the name of that path.
const MAX_LISTED: usize = 5;

/// An ignored path of the caller's that the worktree lacks.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LeftOut {
    pub reason: Reason,
    pub path: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    TooLarge,
    BuildFolder,
    NotIncluded,
    Unreadable,
}

/// What a task did to ignored files.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "ignored.ts")]
pub struct Produced {
    pub kept: Vec<Kept>,
    /// Build folders, and large files of the caller's that it changed. They go with the worktree.
    pub dropped: Vec<String>,
    /// The dependency folders that it changed.
    pub installed: Vec<String>,
}

/// A file, or a folder with that many files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "ignored.ts", rename = "KeptFiles")]
pub struct Kept {
    pub path: String,
    pub files: u32,
}

pub(super) fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

fn named(paths: impl ExactSizeIterator<Item = String>) -> Words {
    let more = paths.len().saturating_sub(MAX_NAMED);
    let first = listed(paths.take(MAX_NAMED));
    if more == 0 { first.into() } else { words!("{first} and {more} more", "{first} 及另外 {more} 项") }
}

impl LeftOut {
    pub(super) fn new(path: &Path, reason: Reason) -> Self {
        Self { reason, path: shown(path) }
    }

    /// For the subagent and for its caller. `all` is as [`super::Ignored::bring`] gives it.
    pub fn note(all: &[Self]) -> Option<Words> {
        let sentences = all.chunk_by(|one, other| one.reason == other.reason).map(|alike| {
            let paths = named(alike.iter().map(|it| it.path.clone()));
            match alike[0].reason {
                Reason::TooLarge => words!(
                    "These ignored paths are too large to copy to the worktree, unless {FILE} lists them: {paths}.",
                    "以下被忽略的路径过大，未复制到工作树（可在 {FILE} 中列出）：{paths}。",
                    paths
                ),
                Reason::BuildFolder => words!(
                    "These build folders were not copied to the worktree: {paths}.",
                    "以下构建目录未复制到工作树：{paths}。",
                    paths
                ),
                Reason::NotIncluded => words!(
                    "These ignored paths were not copied to the worktree, since {FILE} does not list them: {paths}.",
                    "以下被忽略的路径未列在 {FILE} 中，未复制到工作树：{paths}。",
                    paths
                ),
                Reason::Unreadable => words!(
                    "These ignored paths could not be read, so the worktree lacks them: {paths}.",
                    "以下被忽略的路径无法读取，工作树中没有它们：{paths}。",
                    paths
                ),
            }
        });
        (!all.is_empty()).then(|| Words::join(sentences, " ", ""))
    }
}

impl Kept {
    pub(super) fn list(root: &Path, mut paths: Vec<&Path>) -> Vec<Self> {
        if paths.len() > MAX_LISTED {
            return vec![Self { path: format!("{}/", shown(root)), files: paths.len().try_into().unwrap_or(u32::MAX) }];
        }
        paths.sort_unstable();
        paths.into_iter().map(|path| Self { path: shown(path), files: 1 }).collect()
    }
}

impl Produced {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn notes(&self, kept_in: &Path) -> Vec<Words> {
        let (mut notes, folder) = (Vec::new(), kept_in.display());
        if !self.kept.is_empty() {
            let paths = named(self.kept.iter().map(|kept| kept.path.clone()));
            notes.push(words!(
                "It wrote files that git ignores, which are not merged: {paths}. They are kept in {folder}.",
                "它写入了被 git 忽略的文件，这些文件不会合并：{paths}。它们保存在 {folder}。",
                paths
            ));
        }
        if !self.dropped.is_empty() {
            let paths = named(self.dropped.iter().cloned());
            notes.push(words!(
                "What it wrote to these ignored build folders or large files is not kept: {paths}.",
                "它写入以下被忽略的构建目录或大文件的内容不会保留：{paths}。",
                paths
            ));
        }
        if !self.installed.is_empty() {
            let paths = named(self.installed.iter().cloned());
            notes.push(words!(
                "It changed the dependencies in its own copy of {paths}. Install them in your folder too, once you have its changes.",
                "它改动了自己那份 {paths} 中的依赖。取得它的改动后，请在你的目录中也安装这些依赖。",
                paths
            ));
        }
        notes
    }
}
