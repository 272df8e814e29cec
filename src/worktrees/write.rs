//! Writes a merge into the caller's files. Every new file is whole on the disk before the first old one is replaced,
//! so a full disk changes nothing, and a kill leaves each file either old or new.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::changes::{Edit, Version, vacated};
use super::files::{Disk, Stamp, about, children, is_real_dir, key, parents, remove_all, to_path};
use super::git::{terminated, text};
use super::{Folder, Result};

/// The end of the name of a new file that waits beside its place.
pub const DRAFT: &str = ".dsh-draft";
/// A larger file gets the line endings that git gives it.
const MAX_TEXT_BYTES: u64 = 16 << 20;

/// How some files were at one moment.
pub struct Stamps(HashMap<Vec<u8>, Option<Stamp>>);

impl Stamps {
    pub fn take(top: &Path, paths: Vec<Vec<u8>>) -> Self {
        let mut disk = Disk::new(top);
        Self(paths.into_iter().map(|path| (path.clone(), disk.file(&path).as_ref().map(Stamp::of))).collect())
    }

    pub fn cover(&self, paths: &[Vec<u8>]) -> bool {
        paths.iter().all(|path| self.0.contains_key(path))
    }

    fn holds(&self, top: &Path, path: &[u8]) -> bool {
        self.0.get(path) == Some(&Disk::new(top).file(path).as_ref().map(Stamp::of))
    }
}

fn folded(path: &[u8]) -> String {
    text(path).to_lowercase()
}

/// The new paths that are blocked by something that the snapshot does not hold, such as an ignored file or link.
pub fn obstacles(top: &Path, edits: &[Edit]) -> Vec<String> {
    let leaving: HashSet<_> = vacated(edits).map(|path| top.join(to_path(path))).collect();
    let mut disk = Disk::new(top);
    // Where letter case does not count, a file that is renamed to another case seems to be in its own way.
    let stamps: HashMap<_, _> = vacated(edits).filter_map(|it| Some((folded(it), Stamp::of(&disk.get(it)?)))).collect();
    let mut is_blocked = |path: &[u8], is_parent: bool| match disk.get(path) {
        Some(found) if found.is_dir() => !is_parent && !empties(&top.join(to_path(path)), &leaving),
        Some(found) => {
            !leaving.contains(&top.join(to_path(path))) && stamps.get(&folded(path)) != Some(&Stamp::of(&found))
        }
        None => false,
    };
    let added = edits.iter().filter(|edit| edit.replaced().is_none()).filter_map(|edit| edit.new.as_ref());
    added
        .filter(|new| parents(&new.path).any(|parent| is_blocked(parent, true)) || is_blocked(&new.path, false))
        .map(|new| text(&new.path))
        .collect()
}

fn empties(folder: &Path, leaving: &HashSet<PathBuf>) -> bool {
    children(folder).all(|child| if is_real_dir(&child) { empties(&child, leaving) } else { leaving.contains(&child) })
}

impl Folder {
    /// The edits lead to `tree`. Gives `false` if it stopped at a file that has changed since it was stamped.
    pub(super) fn write(&self, tree: &str, edits: &[Edit], stamps: &Stamps) -> Result<bool> {
        let drafts = self.draft_all(tree, edits)?;
        if !stamps.0.keys().all(|path| stamps.holds(&self.top, path)) {
            return Ok(false);
        }
        // A renamed file may hold the caller's own edits, so its old path goes last unless it is in the way.
        let new: HashSet<_> = drafts.iter().map(|(_, path, _)| folded(path)).collect();
        let above: HashSet<_> = drafts.iter().flat_map(|(_, path, _)| parents(path)).map(folded).collect();
        let (first, last): (Vec<_>, Vec<_>) = vacated(edits).partition(|path| {
            above.contains(&folded(path)) || parents(path).chain([*path]).any(|it| new.contains(&folded(it)))
        });
        if !self.delete(&first, stamps)? {
            return Ok(false);
        }
        for (draft, path, replaces) in drafts {
            if !self.make_room(path)? {
                return Ok(false);
            }
            let target = self.top.join(to_path(path));
            if if replaces { !stamps.holds(&self.top, path) } else { target.symlink_metadata().is_ok() } {
                return Ok(false);
            }
            draft.persist(&target).map_err(|failure| about(&target)(failure.error))?;
        }
        self.delete(&last, stamps)
    }

    /// Gives each draft with its path, and whether it replaces a file there.
    fn draft_all<'a>(&self, tree: &str, edits: &'a [Edit]) -> Result<Vec<(TempPath, &'a [u8], bool)>> {
        let new: Vec<_> = edits.iter().filter_map(|edit| Some((edit.new.as_ref()?, edit.replaced()))).collect();
        if new.is_empty() {
            return Ok(Vec::new());
        }
        // git converts the files in a folder of ours, by the attributes that the merged tree has.
        let scratch = self.home.root.scratch()?;
        let (index, files) = (scratch.path().join("index"), scratch.path().join("files"));
        fs::create_dir(&files)?;
        let git = |args: &[&str]| self.home.git_on_files(args).work_tree(&files).index(&index);
        git(&["read-tree", tree]).done()?;
        git(&["checkout-index", "-z", "--stdin"]).input(terminated(new.iter().map(|(new, _)| &new.path))).done()?;

        let mut disk = Disk::new(&self.top);
        let mut drafts = Vec::new();
        for (new, old) in new {
            let (source, target) = (files.join(to_path(&new.path)), self.top.join(to_path(&new.path)));
            let folder = parents(&new.path).rfind(|parent| disk.is_dir(parent)).unwrap_or_default();
            let place = self.top.join(to_path(folder)).join(format!(".{}{DRAFT}", key(&target)));
            remove_all(&place)?;
            let draft = TempPath::try_from_path(place)?;
            let existing = old.zip(disk.get(&new.path).filter(fs::Metadata::is_file));
            if let Some((old, _)) = &existing {
                self.keep_line_endings(old, &source, &target)?;
            }
            let existing = existing.map(|(old, found)| (found, old.is_executable() != new.is_executable()));
            copy(&source, &draft, existing).map_err(about(&target))?;
            drafts.push((draft, &new.path[..], old.is_some()));
        }
        Ok(drafts)
    }

    /// Where git converts line endings, the caller's file may have others than git would write. It keeps them.
    fn keep_line_endings(&self, old: &Version, source: &Path, target: &Path) -> Result<()> {
        let read = |path: &Path| {
            path.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_TEXT_BYTES)?;
            fs::read(path).ok().filter(|bytes| !bytes.contains(&0))
        };
        let Some((present, new)) = read(target).zip(read(source)) else { return Ok(()) };
        let has_crlf = |bytes: &[u8]| memchr::memmem::find(bytes, b"\r\n").is_some();
        if has_crlf(&present) == has_crlf(&new) {
            return Ok(());
        }
        let ending: &[u8] = if has_crlf(&present) { b"\r\n" } else { b"\n" };
        let convert = |bytes: &[u8]| -> Vec<u8> {
            let lines = bytes.split_inclusive(|byte| *byte == b'\n').flat_map(|line| match line.strip_suffix(b"\n") {
                Some(line) => [line.strip_suffix(b"\r").unwrap_or(line), ending],
                None => [line, &[]],
            });
            lines.flatten().copied().collect()
        };
        let run = self.git(&["cat-file", "--filters", "--path"]).args([to_path(&old.path), old.id.clone().into()]);
        let as_git_writes = run.bytes()?;
        if as_git_writes != present && convert(&as_git_writes) == present {
            fs::write(source, convert(&new))?;
        }
        Ok(())
    }

    /// Makes the folders above `path`, and removes empty ones at it. Gives `false` rather than pass through a link.
    fn make_room(&self, path: &[u8]) -> Result<bool> {
        for parent in parents(path).map(|parent| self.top.join(to_path(parent))) {
            match parent.symlink_metadata() {
                Ok(found) if found.is_dir() => {}
                Ok(_) => return Ok(false),
                Err(_) => fs::create_dir(&parent).map_err(about(&parent))?,
            }
        }
        remove_empty(&self.top.join(to_path(path)));
        Ok(true)
    }

    fn delete(&self, paths: &[&[u8]], stamps: &Stamps) -> Result<bool> {
        for path in paths {
            if !stamps.holds(&self.top, path) {
                return Ok(false);
            }
            remove_all(&self.top.join(to_path(path)))?;
            // As git does, this removes the folders that are left empty. The caller's own stays.
            let mut above = parents(path).rev().map(|parent| self.top.join(to_path(parent)));
            above.all(|folder| folder != self.path && fs::remove_dir(folder).is_ok());
        }
        Ok(true)
    }
}

fn remove_empty(folder: &Path) {
    if is_real_dir(folder) {
        children(folder).for_each(|child| remove_empty(&child));
        let _ = fs::remove_dir(folder);
    }
}

/// `existing` is the file that the copy will replace, and whether the work changes its executable bit.
fn copy(source: &Path, draft: &Path, existing: Option<(fs::Metadata, bool)>) -> io::Result<()> {
    let found = source.symlink_metadata()?;
    if found.is_symlink() {
        #[cfg(unix)]
        return std::os::unix::fs::symlink(fs::read_link(source)?, draft);
        #[cfg(windows)]
        return std::os::windows::fs::symlink_file(fs::read_link(source)?, draft);
    }
    let mut file = File::create_new(draft)?;
    // git knows only the executable bit, so the rest of the mode and the owner are those of the old file.
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
        let mode = match &existing {
            Some((old, false)) => old.mode(),
            Some((old, true)) if found.mode() & 0o100 == 0 => old.mode() & !0o111,
            Some((old, true)) => old.mode() | (old.mode() & 0o444) >> 2,
            None => found.mode(),
        };
        if let Some((old, _)) = &existing {
            // Only root may give a file away, and some file systems have neither owners nor modes.
            let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
        }
        let _ = file.set_permissions(fs::Permissions::from_mode(mode & 0o777));
    }
    io::copy(&mut File::open(source)?, &mut file)?;
    // A power cut must not leave an empty file in the place of one of the user's.
    if existing.is_some() { file.sync_data() } else { Ok(()) }
}
