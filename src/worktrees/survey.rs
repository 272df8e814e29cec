//! Our own walk of a checkout, made before git looks at it. Compared with the one before the last scan, it tells which
//! files may have changed, and whether git would list the same ones again. It enters no folder that git would pass over.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::files::to_path;
use super::git::{records, terminated};
use super::index::Known;
use super::memo::Mark;
use super::scan::MAX_UNTRACKED_FILES;
use super::{Folder, Result, parallel};

pub struct Survey {
    /// One for each entry of our index, in its order. `None` for a file that was not found.
    files: Vec<Option<Mark>>,
    /// All that decides which files git lists: the names in each folder, the rules for ignoring, and the user's index.
    pub layout: Mark,
    /// For the folders that hold no file of our index, by [`Subfolder::key`].
    is_ignored: HashMap<Mark, bool>,
}

struct Subfolder<'a> {
    /// With a final `/`, or nothing for the top.
    prefix: Vec<u8>,
    /// The entries of our index beneath it, and the position of the first.
    known: &'a [Known<'a>],
    first: usize,
    /// The rules for ignoring that hold above it.
    rules: Mark,
}

struct Contents<'a> {
    mark: Mark,
    count: usize,
    files: Vec<(usize, Mark)>,
    folders: Vec<Subfolder<'a>>,
    has_repository: bool,
}

impl<'a> Subfolder<'a> {
    fn key(&self) -> Mark {
        Mark::of((&self.prefix, self.rules))
    }

    fn read(&self, top: &Path, now: SystemTime) -> io::Result<Contents<'a>> {
        let folder = top.join(to_path(&self.prefix));
        // The folder's own time shows a file that was away just while git listed them.
        let own = Mark::of_file(&self.prefix, folder.metadata(), now);
        let (mut names, mut files, mut folders) = (Vec::new(), Vec::new(), Vec::new());
        let (mut rules, mut has_repository, mut path) = (self.rules, false, self.prefix.clone());
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            path.truncate(self.prefix.len());
            path.extend_from_slice(name.as_encoded_bytes());
            if name.eq_ignore_ascii_case(".gitignore") {
                rules = Mark::of((rules, Mark::of_file(&path, fs::metadata(entry.path()), now)));
            }
            if name.eq_ignore_ascii_case(".git") {
                has_repository = !self.prefix.is_empty();
            } else if kind.is_dir() {
                folders.push([&path[..], b"/"].concat());
            } else if let Ok(at) = self.known.binary_search_by(|known| known.path.cmp(&path)) {
                files.push((self.first + at, Mark::of_file(&path, Ok(entry.metadata()?), now)));
            }
            names.push((name, kind));
        }
        let subfolder = |prefix: Vec<u8>| {
            let start = self.known.partition_point(|known| *known.path < *prefix);
            let count = self.known[start..].partition_point(|known| known.path.starts_with(&prefix));
            Self { prefix, known: &self.known[start..start + count], first: self.first + start, rules }
        };
        let folders = folders.into_iter().map(subfolder).collect();
        Ok(Contents { count: names.len(), mark: Mark::of((own, rules, names)), files, folders, has_repository })
    }
}

impl Survey {
    /// Of the entries that it was made for, the paths that may have changed since `last`.
    pub fn touched<'a>(&self, known: &[Known<'a>], last: &Self) -> Vec<&'a [u8]> {
        // Entries move only as files come and go, so the usual case needs no table.
        let moved: HashSet<_> = last
            .files
            .iter()
            .enumerate()
            .filter(|(at, mark)| self.files.get(*at) != Some(mark))
            .map(|it| it.1)
            .collect();
        let is_same = |at: usize| {
            let mark = &self.files[at];
            mark.is_some() && (last.files.get(at) == Some(mark) || moved.contains(mark))
        };
        (0..known.len()).filter(|at| !is_same(*at)).map(|at| known[at].path).collect()
    }
}

impl Folder {
    /// `known` is what our index has.
    pub(super) fn survey(&self, known: &[Known], last: Option<&Survey>) -> Survey {
        let now = SystemTime::now();
        let sources = self.home.ignore_sources(&self.top);
        let (mut is_whole, rules) = (sources.is_some(), Mark::of_files(&sources.unwrap_or_default()));
        let mut layout = vec![Mark::of_files(&[self.home.at.git_dir.join("index")])];
        let (mut files, mut is_ignored) = (vec![None; known.len()], HashMap::new());
        let (mut level, mut count) = (vec![Subfolder { prefix: Vec::new(), known, first: 0, rules }], 0);
        while !level.is_empty() {
            let mut next = Vec::new();
            for contents in parallel::map(&level, |folder| folder.read(&self.top, now)) {
                // A nested repository has an index and rules of its own.
                is_whole &= contents.as_ref().is_ok_and(|contents| !contents.has_repository);
                let Ok(contents) = contents else { continue };
                count += contents.count - contents.files.len();
                layout.push(contents.mark);
                contents.files.into_iter().for_each(|(at, mark)| files[at] = Some(mark));
                next.extend(contents.folders);
            }
            let mut others;
            (level, others) = next.into_iter().partition(|folder| !folder.known.is_empty());
            is_whole = is_whole
                && count <= known.len() + MAX_UNTRACKED_FILES
                && self.find_ignored(&others, last, &mut is_ignored).is_ok();
            others.retain(|folder| is_whole && is_ignored.get(&folder.key()) == Some(&false));
            level.extend(others);
        }
        layout.sort_unstable();
        Survey { files, layout: if is_whole { Mark::of(layout) } else { Mark::unknown() }, is_ignored }
    }

    /// git is asked only about folders that are new, or whose rules have changed.
    fn find_ignored(
        &self,
        folders: &[Subfolder],
        last: Option<&Survey>,
        found: &mut HashMap<Mark, bool>,
    ) -> Result<()> {
        let mut asked = Vec::new();
        for folder in folders {
            let key = folder.key();
            match last.and_then(|last| last.is_ignored.get(&key)) {
                Some(is_ignored) => _ = found.insert(key, *is_ignored),
                // A leading `:` would mean something to git, and with a final `/` the rule `folder/*` would match.
                None => asked.push((key, [b"./", &folder.prefix[..folder.prefix.len() - 1]].concat())),
            }
        }
        if !asked.is_empty() {
            let run = self.home.git(&["check-ignore", "-z", "--stdin", "--no-index"]).work_tree(&self.top);
            let (_, ignored) = run.input(terminated(asked.iter().map(|(_, path)| path))).start()?.answer()?;
            let ignored: HashSet<_> = records(&ignored).collect();
            found.extend(asked.iter().map(|(key, path)| (*key, ignored.contains(&path[..]))));
        }
        Ok(())
    }
}
