//! Lists what lies under a checkout's ignored paths, with enough about each file to notice a change.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::include::Include;
use super::kinds;
use super::manifest::stamp;
use crate::worktrees::parallel;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Link,
    Folder,
    // The rest are not looked into.
    /// Also a socket or a pipe.
    Cache,
    BuildFolder,
    Unreadable,
}

#[derive(Debug)]
pub struct Entry {
    /// From the top of the checkout.
    pub path: PathBuf,
    pub kind: Kind,
    pub bytes: u64,
    pub stamp: u64,
    pub is_read_only: bool,
    /// The index of the ignored path that it lies under.
    pub root: usize,
    /// The outermost dependency folder that it lies in, or is.
    pub dependency: Option<Arc<Path>>,
}

impl Entry {
    pub fn key(&self) -> &[u8] {
        self.path.as_os_str().as_encoded_bytes()
    }

    pub fn is_copyable(&self) -> bool {
        matches!(self.kind, Kind::File | Kind::Link | Kind::Folder)
    }
}

/// Git lists a folder that holds only ignored files, and those files too.
pub fn outermost(listed: &[PathBuf]) -> Vec<PathBuf> {
    let mut roots: Vec<PathBuf> = listed.iter().map(|path| path.components().collect()).collect();
    roots.retain(|path| path.file_name().is_some());
    roots.sort_unstable();
    roots.dedup_by(|later, earlier| later.starts_with(earlier));
    roots
}

pub struct Scan<'a> {
    pub top: &'a Path,
    /// A cache that this names is looked into as any folder is.
    pub include: Option<&'a Include>,
    /// Whether to list only what may be copied from here.
    pub is_source: bool,
    /// Told of each entry, and says whether to go on beneath its root.
    pub goes_on: &'a (dyn Fn(&Entry) -> bool + Sync),
}

/// An entry whose kind may turn on its content, and whether `.worktreeinclude` takes it.
struct Visit {
    entry: Entry,
    is_included: bool,
}

#[derive(Default)]
struct Found {
    entries: Vec<Entry>,
    folders: Vec<Visit>,
}

impl Scan<'_> {
    /// A folder comes before its content.
    pub fn run(&self, roots: &[PathBuf]) -> Vec<Entry> {
        let roots: Vec<_> = roots.iter().enumerate().collect();
        let mut level = parallel::map(&roots, |(index, path)| self.root(*index, path));
        let mut entries = Vec::new();
        while !level.is_empty() {
            let mut folders = Vec::new();
            for found in level {
                entries.extend(found.entries);
                folders.extend(found.folders);
            }
            level = parallel::map(&folders, |folder| self.folder(folder));
        }
        entries
    }

    fn root(&self, root: usize, path: &Path) -> Found {
        let dependency = path.ancestors().skip(1).filter(|folder| kinds::has_dependency_name(folder)).last();
        let entry = Entry {
            path: PathBuf::new(),
            kind: Kind::Folder,
            bytes: 0,
            stamp: 0,
            is_read_only: false,
            root,
            dependency: dependency.map(Arc::from),
        };
        let above = Visit { entry, is_included: self.include.is_none_or(|include| include.covers(path)) };
        let mut found = Found::default();
        self.child(&above, path.to_owned(), self.top.join(path).symlink_metadata(), &mut found);
        found
    }

    fn folder(&self, visit: &Visit) -> Found {
        let (path, mut found) = (&visit.entry.path, Found::default());
        let mut entry = Entry { path: path.clone(), dependency: visit.entry.dependency.clone(), ..visit.entry };
        let full = self.top.join(path);
        let children: Vec<_> = match fs::read_dir(&full).and_then(Iterator::collect) {
            Ok(children) => children,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return found,
            Err(_) => {
                found.entries.extend(visit.is_included.then_some(Entry { kind: Kind::Unreadable, ..entry }));
                return found;
            }
        };
        let names: Vec<OsString> = children.iter().map(fs::DirEntry::file_name).collect();
        if entry.dependency.is_none() {
            if self.is_source && kinds::is_linked_worktree(&full, &names) {
                entry.kind = Kind::Cache;
            } else if kinds::has_dependency_name(path) || kinds::is_environment(&names) {
                entry.dependency = Some(Arc::from(&**path));
            } else if kinds::is_build_folder(&names) && !self.is_named(path, true) {
                entry.kind = Kind::BuildFolder;
            }
        }
        let is_wanted = visit.is_included || entry.dependency.is_none() || self.is_named(path, true);
        let above = Visit { entry, is_included: visit.is_included };
        if above.entry.kind == Kind::Folder && is_wanted && (self.goes_on)(&above.entry) {
            for (child, name) in children.iter().zip(names) {
                if !self.child(&above, path.join(name), child.metadata(), &mut found) {
                    break;
                }
            }
        }
        if above.is_included {
            found.entries.insert(0, above.entry);
        }
        found
    }

    /// Says whether to go on.
    fn child(&self, above: &Visit, path: PathBuf, metadata: io::Result<Metadata>, found: &mut Found) -> bool {
        let (root, dependency) = (above.entry.root, above.entry.dependency.clone());
        let mut entry =
            Entry { path, kind: Kind::Unreadable, bytes: 0, stamp: 0, is_read_only: false, root, dependency };
        match metadata {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return true,
            Err(_) => {}
            Ok(metadata) => {
                entry.kind = self.kind(&entry, &metadata);
                entry.bytes = if entry.kind == Kind::File { metadata.len() } else { 0 };
                entry.stamp = stamp(&metadata);
                entry.is_read_only = metadata.permissions().readonly();
            }
        }
        let is_folder = entry.kind == Kind::Folder;
        let include = self.include.filter(|_| self.is_source);
        let verdict = include.and_then(|include| include.verdict(&entry.path, is_folder));
        let is_included = include.is_none() || verdict.unwrap_or(above.is_included);
        if !is_folder {
            let goes_on = (self.goes_on)(&entry);
            found.entries.extend(is_included.then_some(entry));
            return goes_on;
        }
        if verdict != Some(false) || self.is_named(&entry.path, true) {
            found.folders.push(Visit { entry, is_included });
        }
        true
    }

    fn kind(&self, entry: &Entry, metadata: &Metadata) -> Kind {
        let is_cache = kinds::is_cache(&entry.path, entry.dependency.is_some())
            && (entry.path.ends_with(kinds::BYTECODE) || !self.is_named(&entry.path, metadata.is_dir()));
        match metadata.file_type() {
            _ if is_cache => Kind::Cache,
            kind if kind.is_symlink() => Kind::Link,
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_file() => Kind::File,
            _ => Kind::Cache,
        }
    }

    /// Whether `.worktreeinclude` asks for this very path, or for one in it.
    fn is_named(&self, path: &Path, is_folder: bool) -> bool {
        self.include.is_some_and(|include| include.verdict(path, is_folder) == Some(true) || include.leads_into(path))
    }
}
