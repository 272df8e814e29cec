//! Why a folder has no worktrees, or why one step failed.

use std::io;
use std::path::PathBuf;

use super::git::OLDEST;
use super::scan::{MAX_UNTRACKED_BYTES, MAX_UNTRACKED_FILES};
use crate::common::words::{Words, words};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[error("{}", self.words().en)]
pub enum Error {
    NoGit,
    /// Holds what `git version` printed.
    OldGit(String),
    TooLarge(PathBuf),
    /// A folder that git refuses, and the reason.
    Unusable(PathBuf, String),
    /// Another process holds the worktree or the repository.
    Busy,
    /// Each plan of a merge was out of date before it could be written.
    KeptChanging,
    /// The branch was merged or discarded meanwhile.
    Gone(String),
    /// The user has the branch checked out, so it cannot be deleted.
    CheckedOut(String),
    Git {
        command: String,
        message: String,
    },
    Timeout {
        command: String,
    },
    Io(#[from] io::Error),
}

impl Error {
    pub fn words(&self) -> Words {
        let (major, minor) = OLDEST;
        match self {
            Self::NoGit => words!("git is not on the PATH", "PATH 中没有 git"),
            Self::OldGit(found) => words!(
                "git {major}.{minor} or later is needed, and this is {found}",
                "需要 git {major}.{minor} 或更高版本，当前为 {found}"
            ),
            Self::TooLarge(folder) => {
                let (folder, files, megabytes) = (folder.display(), MAX_UNTRACKED_FILES, MAX_UNTRACKED_BYTES >> 20);
                words!(
                    "`{folder}` is too large: the limit for files that git neither tracks nor ignores is {files} files and {megabytes} MB",
                    "`{folder}` 太大：git 既未跟踪也未忽略的文件最多 {files} 个、{megabytes} MB"
                )
            }
            Self::Unusable(folder, reason) => {
                let folder = folder.display();
                words!("`{folder}` cannot be used: {reason}", "无法使用 `{folder}`：{reason}")
            }
            Self::Busy => {
                words!("another process is using the worktree or its repository", "另一个进程正在使用该工作树或其仓库")
            }
            Self::KeptChanging => words!("the folder kept changing during the merge", "合并期间文件夹一直在变化"),
            Self::Gone(branch) => {
                words!("the work on `{branch}` has been merged or discarded", "`{branch}` 上的工作已被合并或丢弃")
            }
            Self::CheckedOut(branch) => words!(
                "`{branch}` is checked out; switch to another branch first",
                "`{branch}` 已被检出，请先切换到其他分支"
            ),
            Self::Git { command, message } => {
                words!("`git {command}` failed: {message}", "`git {command}` 失败：{message}")
            }
            Self::Timeout { command } => words!("`git {command}` took too long", "`git {command}` 超时"),
            Self::Io(error) => words!("a file could not be read or written: {error}", "无法读写文件：{error}"),
        }
    }
}
