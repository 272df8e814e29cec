//! Deals with the read-only files that git has left behind.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use nix::libc::O_NOFOLLOW;

use super::checkout::Checkout;
use super::versions::Versions;
use super::{Entry, Outcome, State};
use crate::permissions::sandbox::Note;

/// An entry of HEAD's log. git does not translate the action.
pub struct Move<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub action: &'a str,
}

/// `moves` are those since the look `before`.
pub fn mend(
    checkout: &Checkout,
    (before, now): (&State, &mut State),
    moves: &[Move],
    was_sparse: bool,
    versions: &mut Versions,
    outcome: &mut Outcome,
) {
    let (commits, others): (Vec<_>, Vec<_>) = moves.iter().partition(|it| it.action.starts_with("commit"));
    // A reset may be meant to leave the files as they are.
    let (resets, switches): (Vec<&Move>, Vec<_>) = others.into_iter().partition(|it| it.action.starts_with("reset"));
    if switches.is_empty() && !was_sparse {
        return;
    }
    let changed_by = |moves: &[&Move], specs: &[String]| -> BTreeSet<String> {
        let pairs: String = moves.iter().map(|it| format!("{} {}\n", it.to, it.from)).collect();
        let args = "diff-tree --stdin -r --no-commit-id --name-only --no-renames -z";
        let is_needed = !pairs.is_empty() && !specs.is_empty();
        is_needed.then(|| checkout.about(args, specs, &pairs)).flatten().into_iter().flatten().collect()
    };
    let mut tell = |note: Note, path: &str| {
        let path = checkout.shown(path);
        note.add(&checkout.policy.workspace, checkout.private_folder, &path);
        if matches!(note, Note::Updated) { &mut outcome.updated } else { &mut outcome.stale }.insert(path);
    };
    // No confined command can write these files, so one that has been written is as the user or their own git wants it.
    let is_untouched = |path: &&String| {
        let nearest = checkout.top.join(path).ancestors().find_map(|it| it.symlink_metadata().ok());
        nearest.is_some_and(|it| (it.ctime(), it.ctime_nsec()) <= before.time)
    };

    let (paths, committed) = if was_sparse {
        let tracked = before.index.keys().chain(now.index.keys());
        (tracked.filter(|path| !before.edited.contains(*path)).cloned().collect(), BTreeSet::new())
    } else {
        let [switched, committed] = [&switches, &commits].map(|moves| changed_by(moves, &checkout.guarded_specs()));
        (switched, committed)
    };
    for path in paths.iter().filter(is_untouched).collect::<Vec<_>>() {
        let (was, new) = (before.index.get(path), now.index.get(path));
        let old = before.behind.get(path).map_or(was, Option::as_ref);
        // Such a commit has taken the file from the disk, and so has undone what the switch brought.
        let is_undone = was == new && committed.contains(path);
        if (!is_undone && (was == new || is_on_disk(checkout, path, new))) || !is_on_disk(checkout, path, old) {
            continue;
        }
        let may_update = was_sparse || (!is_undone && resets.is_empty());
        if may_update && update(checkout, path, new, versions).is_some() {
            tell(Note::Updated, path);
        } else {
            now.behind.insert(path.clone(), old.cloned());
            tell(Note::Stale, path);
        }
    }

    if let Some(subfolder) = &checkout.subfolder {
        let outside = [".".to_owned(), format!(":(exclude,literal){subfolder}")];
        let switched = changed_by(&if was_sparse { [switches, resets].concat() } else { switches }, &outside);
        if !switched.is_empty() {
            let differing = checkout.changes(&outside).into_iter().flatten().map(|change| change.path);
            let suspect: BTreeSet<_> = differing.chain(changed_by(&commits, &outside)).collect();
            switched.intersection(&suspect).filter(is_untouched).for_each(|path| tell(Note::Stale, path));
        }
    }
}

/// With no entry, whether the file is missing.
pub fn is_on_disk(checkout: &Checkout, path: &str, entry: Option<&Entry>) -> bool {
    let file = checkout.top.join(path);
    let (Some(entry), Ok(found)) = (entry, file.symlink_metadata()) else {
        return entry.is_none() && file.symlink_metadata().is_err();
    };
    let id = match fs::read_link(&file) {
        Ok(target) => checkout.git(["hash-object", "--stdin"], &target.to_string_lossy()),
        Err(_) => checkout.git(["hash-object", "--", path], ""),
    };
    id.is_some_and(|id| id.trim_ascii() == entry.id.as_bytes())
        && (found.is_symlink() || (found.mode() & 0o100 != 0) == (entry.mode == "100755"))
}

/// Gives the file at `path` the content of `entry`, or removes it, if that version is the user's own.
fn update(checkout: &Checkout, path: &str, entry: Option<&Entry>, versions: &mut Versions) -> Option<()> {
    let content = match entry {
        Some(entry) if entry.mode.starts_with("100") => {
            Some(checkout.git(["cat-file", "--filters", &format!("--path={path}"), &entry.id], "")?)
        }
        Some(_) => return None,
        None => None,
    };
    let file = checkout.guarded_file(path).filter(|_| versions.has(path, content.as_deref()))?;
    if !file.exists() {
        versions.add(path, None);
    }
    let Some((content, entry)) = content.zip(entry) else {
        fs::remove_file(&file).ok()?;
        let is_guarded = |folder: &&Path| checkout.guarded.iter().any(|it| folder.starts_with(checkout.top.join(it)));
        _ = file.ancestors().skip(1).take_while(is_guarded).try_for_each(fs::remove_dir);
        return Some(());
    };
    fs::create_dir_all(file.parent()?).ok()?;
    // A new file in its place would lack the guard in commands that are still running.
    let mut file = File::options().write(true).create(true).truncate(true).custom_flags(O_NOFOLLOW).open(file).ok()?;
    file.write_all(&content).ok()?;
    let plain = file.metadata().ok()?.mode() & 0o666;
    let mode = if entry.mode == "100755" { plain | (plain & 0o444) >> 2 } else { plain };
    file.set_permissions(fs::Permissions::from_mode(mode)).ok()
}
