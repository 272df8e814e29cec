//! What git tracks and sees in a checkout, and in each repository nested in it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files::{Disk, children, is_real_file, to_path};
use super::git::{Run, Running, records, split_at_byte};
use super::repository::Repository;
use super::{Error, Result};

/// Lists an index in the form that [`entries`] reads.
const LIST_INDEX: [&str; 4] = ["ls-files", "-z", "-v", "--stage"];

/// From this size of the user's index, about 2,500 files, a walk of the checkout costs more than another run of git.
const LARGE_INDEX_BYTES: u64 = if cfg!(test) { 1 } else { 256 << 10 };
/// git compares each file with each path that it is given, and a command line has a limit.
const MAX_SCOPE: usize = 100;

/// The paths at or beneath which a checkout can have files that an index lacks. `None` stands for anywhere.
pub type Scope = Option<Vec<Vec<u8>>>;

/// Starts an `ls-files --others` that walks no more of the checkout than `scope`.
pub fn start_within(mut run: Run, scope: &Scope) -> Result<impl FnOnce() -> Result<Vec<u8>> + use<>> {
    if let Some(paths) = scope.as_ref().filter(|paths| paths.len() <= MAX_SCOPE) {
        let paths = paths.iter().map(|path| to_path(path.strip_suffix(b"/").unwrap_or(path)));
        // `.git` matches nothing. It keeps the paths from sharing a folder, at which `--directory` can fail.
        run = run.env("GIT_LITERAL_PATHSPECS", "1").args(["--", ".git"]).args(paths);
    }
    let running = scope.as_ref().is_none_or(|paths| !paths.is_empty()).then(|| run.start()).transpose()?;
    Ok(|| running.map_or(Ok(Vec::new()), Running::bytes))
}

/// A line of `git ls-files -v --stage`.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    tag: u8,
    /// Mode, object and stage, as `update-index --index-info` takes them. Empty for an untracked file.
    pub info: &'a [u8],
    pub path: &'a [u8],
}

impl Entry<'_> {
    pub fn is_tracked(&self) -> bool {
        self.tag != b'?'
    }

    pub fn is_submodule(&self) -> bool {
        self.info.starts_with(b"160000")
    }

    pub fn is_repository(&self) -> bool {
        self.is_submodule() || self.path.ends_with(b"/")
    }

    pub fn skips_worktree(&self) -> bool {
        self.tag.eq_ignore_ascii_case(&b'S')
    }

    pub fn is_assumed_unchanged(&self) -> bool {
        self.tag == b'h'
    }
}

fn entries(listed: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    records(listed).filter_map(|record| {
        let (tag, rest) = (*record.first()?, record.get(2..)?);
        let (info, path) = if tag == b'?' { (&rest[..0], rest) } else { split_at_byte(rest, b'\t')? };
        Some(Entry { tag, info, path })
    })
}

/// The tracked and untracked files of one repository.
pub struct Listing {
    /// Its folder with a final `/`, or nothing for the top.
    pub prefix: Vec<u8>,
    /// Its own index could be read. If not, all its files count as untracked.
    pub has_index: bool,
    bytes: Vec<u8>,
    /// Where its untracked and ignored files are.
    others: Scope,
}

/// Where the checkout has files that none of its repositories tracks, or a submodule.
pub fn scope_of(listings: &[Listing]) -> Scope {
    let mut paths = Vec::new();
    for listing in listings {
        let submodules = listing.entries().filter(Entry::is_submodule).map(|entry| entry.path);
        let others = listing.others.as_ref()?.iter().map(Vec::as_slice);
        paths.extend(others.chain(submodules).map(|path| listing.whole(path).into_owned()));
    }
    Some(paths)
}

impl Listing {
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        entries(&self.bytes)
    }

    /// The path from the checkout's top.
    pub fn whole<'a>(&self, path: &'a [u8]) -> Cow<'a, [u8]> {
        if self.prefix.is_empty() { path.into() } else { [&self.prefix, path].concat().into() }
    }
}

pub struct Lister<'a> {
    pub home: &'a Repository,
    pub top: &'a Path,
    /// For an agent's worktree, the nested repositories that we made in it.
    pub made: Option<&'a [String]>,
}

impl Lister<'_> {
    /// The top comes first.
    pub fn list(&self, limit: Duration) -> Result<Vec<Listing>> {
        let mut listings = vec![self.list_one(Vec::new(), limit)?];
        let mut disk = Disk::new(self.top);
        let mut next = 0;
        while let Some(outer) = listings.get(next) {
            let mut nested: Vec<_> = (outer.entries().filter(Entry::is_repository))
                .map(|entry| (outer.whole(entry.path.strip_suffix(b"/").unwrap_or(entry.path)), entry.is_submodule()))
                .filter(|(path, is_submodule)| disk.is_dir(path) && self.belongs(path, *is_submodule))
                .map(|(path, _)| [&path[..], b"/"].concat())
                .collect();
            // An unmerged submodule has an entry for each side.
            nested.dedup();
            for prefix in nested {
                listings.push(self.list_one(prefix, limit)?);
            }
            next += 1;
        }
        Ok(listings)
    }

    /// The ignored files, and the ignored folders as a whole.
    pub fn ignored(&self, listings: &[Listing]) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for listing in listings.iter().filter(|listing| self.top.join(to_path(&listing.prefix)).is_dir()) {
            let asked = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
            let found = start_within(self.git(&listing.prefix, listing.has_index, &asked), &listing.others)?()?;
            paths.extend(records(&found).map(|path| to_path(&listing.whole(path))));
        }
        let ours = self.home.root.path.strip_prefix(self.top).ok();
        paths.retain(|path| !ours.is_some_and(|ours| ours.starts_with(path) || path.starts_with(ours)));
        Ok(paths)
    }

    /// Whether a nested repository's files are part of the checkout.
    fn belongs(&self, path: &[u8], is_submodule: bool) -> bool {
        let folder = self.top.join(to_path(path));
        let dot_git = folder.join(".git");
        match self.made {
            Some(made) if made.iter().any(|made| made.as_bytes() == path) => true,
            // A submodule that the agent fetched is no work of its own, and is kept aside as ignored files are.
            Some(_) if is_submodule && dot_git.exists() => false,
            _ if is_submodule => children(&folder).next().is_some(),
            // A linked worktree is another checkout that happens to lie here.
            _ => !is_real_file(&dot_git),
        }
    }

    fn list_one(&self, prefix: Vec<u8>, limit: Duration) -> Result<Listing> {
        let is_home = prefix.is_empty() && self.made.is_none();
        match self.read(&prefix, true, limit) {
            Err(Error::Git { .. }) if !is_home => self.read(&prefix, false, limit),
            listing => listing,
        }
    }

    fn read(&self, prefix: &[u8], has_index: bool, limit: Duration) -> Result<Listing> {
        let git = |args: &[&str]| self.git(prefix, has_index, args).within(limit);
        let (all, prefix) = (git(&LIST_INDEX).args(["--cached", "--others"]), prefix.to_vec());
        if !self.home.at.git_dir.join("index").metadata().is_ok_and(|index| index.len() >= LARGE_INDEX_BYTES) {
            return Ok(Listing { prefix, has_index, bytes: all.args(["--exclude-standard"]).bytes()?, others: None });
        }
        // One walk finds what the index lacks, ignored or not, and later questions look only there. A folder in the place
        // of a tracked file is listed only as killed.
        let found = all.args(["--killed", "--directory"]).bytes()?;
        let others = records(&found).map_while(|record| record.strip_prefix(b"? ").or(record.strip_prefix(b"K ")));
        let others: Vec<_> = others.map(<[u8]>::to_vec).collect();
        let tracked = &found[others.iter().map(|path| "? \0".len() + path.len()).sum()..];
        let others = Some(others);
        let untracked = start_within(git(&["ls-files", "-z", "-v", "--others", "--exclude-standard"]), &others)?()?;
        Ok(Listing { prefix, has_index, bytes: [&untracked, tracked].concat(), others })
    }

    fn git(&self, prefix: &[u8], with_index: bool, args: &[&str]) -> Run {
        let folder = self.top.join(to_path(prefix));
        let (dot_git, at_home) = (folder.join(".git"), self.home.git(args).work_tree(&folder));
        match self.made {
            // Of an agent's repository only the index is read, and never the settings.
            Some(_) if with_index && is_real_file(&dot_git.join("index")) => at_home.index(&dot_git.join("index")),
            None if with_index && prefix.is_empty() => at_home.index(&self.home.at.git_dir.join("index")),
            None if with_index => self.home.root.git.run(&folder, args).env("GIT_DIR", dot_git).work_tree(&folder),
            _ => at_home,
        }
    }
}
