//! Where a subagent works.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

// Variants with doc comments would become a `oneOf` in the tools' schemas, which some model APIs refuse.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    TS,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[ts(export, export_to = "roles.ts")]
pub enum Isolation {
    #[default]
    Auto,
    Worktree,
    None,
}

impl Isolation {
    pub fn is_auto(&self) -> bool {
        *self == Self::Auto
    }
}

/// A copy of a folder on another machine, with the trust that its CLI has for that folder at home.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Copied {
    pub top: PathBuf,
    pub is_trusted: bool,
    pub may_run_plugins: bool,
    /// For a CLI that keeps a verdict on each folder.
    pub verdict: Option<serde_json::Value>,
    /// For a CLI that keeps an entry for each project: folders from the top, and their level of trust.
    pub projects: Vec<(PathBuf, String)>,
}

/// A worktree as the agent in it sees it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Worktree {
    pub top: PathBuf,
    /// The tops of the checkouts that it is a copy of, in each spelling that is known: its caller's first, and the
    /// user's own last.
    pub origins: Vec<PathBuf>,
    /// The folder beside it, with what its environment needs.
    pub state: PathBuf,
}

impl Worktree {
    /// The place in the worktree that stands for `path`, if that lies in one of its origins.
    pub fn own_path(&self, path: &Path) -> Option<PathBuf> {
        let within = self.origins.iter().find_map(|origin| path.strip_prefix(origin).ok());
        // The worktree of a home folder lies inside its origin.
        within.filter(|_| !path.starts_with(&self.top)).map(|within| self.top.iter().chain(within).collect())
    }

    /// The working directory for an agent that would have had `folder`, in whatever spelling.
    pub fn own_folder(&self, folder: &Path) -> PathBuf {
        let through_links = || self.own_path(&folder.canonicalize().ok()?);
        let is_plain = folder.components().all(|part| part != Component::ParentDir);
        self.own_path(folder).filter(|_| is_plain).or_else(through_links).unwrap_or_else(|| folder.to_owned())
    }

    /// The place in the user's own checkout that `path` is a copy of. Any other path stays as it is.
    pub fn users_path(&self, path: &Path) -> PathBuf {
        let copied = self.origins.last().zip(path.strip_prefix(&self.top).ok());
        copied.map_or_else(|| path.to_owned(), |(origin, within)| origin.iter().chain(within).collect())
    }

    /// What the agent is told at the start of its session.
    pub fn introduction(&self) -> String {
        format!(
            "You work in the git worktree {}, a copy of the user's checkout with its uncommitted changes. Paths in your \
             task have been changed to match. Change files only there. You need not commit: your \
             changes are brought back when you finish.",
            self.top.display()
        )
    }

    /// A text for the agent, with the paths of its origins pointed at the worktree.
    pub fn inward<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut tops: Vec<_> = self.origins.iter().chain([&self.top]).map(|top| top.to_string_lossy()).collect();
        tops.sort_by_key(|top| std::cmp::Reverse(top.len()));
        replace_folders(text, &tops, &self.top.to_string_lossy())
    }

    /// A text of the agent's, with the paths of the worktree pointed at its caller's checkout.
    pub fn outward<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some(origin) = self.origins.first() else { return text.into() };
        replace_folders(text, &[self.top.to_string_lossy()], &origin.to_string_lossy())
    }
}

/// Replaces each path in `text` that begins with one of `folders`. `/app` is not the start of `/app2` or `/app.bak`,
/// and not the end of `/srv/app`.
fn replace_folders<'a>(text: &'a str, folders: &[Cow<str>], with: &str) -> Cow<'a, str> {
    // Chinese prose has no space around a path, so only these letters count as part of a name.
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    let ends_name = |rest: &str| !rest.strip_prefix('.').unwrap_or(rest).starts_with(is_name);
    if !folders.iter().any(|folder| text.contains(&**folder)) {
        return text.into();
    }
    let (mut replaced, mut rest) = (String::new(), text);
    while let Some(letter) = rest.chars().next() {
        let after = folders.iter().filter_map(|folder| rest.strip_prefix(&**folder)).find(|after| ends_name(after));
        match after.filter(|_| !replaced.ends_with(|last| is_name(last) || ".~".contains(last))) {
            Some(after) => (replaced, rest) = (replaced + with, after),
            None => {
                replaced.push(letter);
                rest = &rest[letter.len_utf8()..];
            }
        }
    }
    replaced.into()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_whole_folders_are_pointed_elsewhere() {
        let worktree = Worktree { top: "/me/w/1".into(), origins: vec!["/me".into()], ..Worktree::default() };
        for (given, expected) in [
            ("Fix /me/a.rs, in /me.", "Fix /me/w/1/a.rs, in /me/w/1."),
            ("修改/me/a.rs和`/me`", "修改/me/w/1/a.rs和`/me/w/1`"),
            ("file:///me/a", "file:///me/w/1/a"),
        ] {
            assert_eq!((&*worktree.inward(given), &*worktree.outward(expected)), (expected, given));
        }
        let others = "/me2 /me.bak /me-too /srv/me ../me /me/w/1/a";
        assert_eq!(worktree.inward(others), others);
        assert_eq!(worktree.own_path("/me/a".as_ref()), Some("/me/w/1/a".into()));
        assert_eq!(worktree.own_path("/me/w/1/a".as_ref()), None);
        assert_eq!(worktree.users_path("/me/w/1".as_ref()).to_str(), Some("/me"));
    }
}
