//! Read-only files that git tracks. A confined git moves to another commit without them, so the next commit would undo their change.
//!
//! Each checkout is therefore looked at before and after a command. Where git has left a guarded file behind, the new version is put in
//! place if it is the user's own. Any other such file is reported.

mod checkout;
mod sparse;
mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::libc::O_NOFOLLOW;
use nix::sys::signal::kill;
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use self::checkout::Checkout;
use self::versions::Versions;
use super::survey::file_for;
use super::{Note, Policy, made};

/// What a look found, as paths from the workspace.
#[derive(Default)]
pub struct Outcome {
    pub updated: BTreeSet<String>,
    pub stale: BTreeSet<String>,
}

pub struct Tracked<'a> {
    policy: &'a Policy,
    private_folder: &'a Path,
    checkouts: Vec<Checkout<'a>>,
}

/// A checkout at the last look.
#[derive(Default, Serialize, Deserialize)]
struct State {
    /// Of the index and of HEAD's log. While they stay the same, git need not be asked.
    stamps: Vec<(u64, i64, i64)>,
    /// The guarded files in the index.
    index: BTreeMap<String, Entry>,
    /// The length of HEAD's log.
    moves: usize,
    /// The process whose command has the sparse checkout.
    sparse_for: Option<i32>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Entry {
    mode: String,
    id: String,
}

/// An entry of HEAD's log. git does not translate the action.
struct Move<'a> {
    from: &'a str,
    to: &'a str,
    action: &'a str,
}

impl<'a> Tracked<'a> {
    pub fn of(policy: &'a Policy, private_folder: &'a Path, binary: &'a Path) -> Self {
        let checkouts = if policy.writes { Checkout::all(policy, private_folder, binary) } else { Vec::new() };
        Self { policy, private_folder, checkouts }
    }

    pub fn before_command(&self, outcome: &mut Outcome) {
        self.catch_up(false, outcome);
        if self.policy.writes {
            made::note_start(&self.policy.workspace, self.private_folder);
        }
    }

    /// Looks at each checkout. One that another command is still moving is left to that, unless the turn `is_over`.
    pub fn catch_up(&self, is_over: bool, outcome: &mut Outcome) {
        for checkout in &self.checkouts {
            with_state(checkout, |state| look(checkout, state, is_over, outcome));
        }
    }

    /// Lets the git commands in `script`, which `command` is about to run, go through.
    pub fn make_way(&self, script: &str, command: &mut Command) {
        let cwd = std::env::current_dir().unwrap_or_default();
        let is_meant = |checkout: &&Checkout| {
            cwd.starts_with(&checkout.top)
                || checkout.top.file_name().is_some_and(|it| script.contains(&*it.to_string_lossy()))
        };
        for checkout in self.checkouts.iter().filter(is_meant).filter(|_| sparse::is_wanted_by(script)) {
            with_state(checkout, |state| {
                let state = state.as_mut().filter(|state| !state.index.is_empty())?;
                sparse::begin(checkout, state.index.keys(), command)?;
                state.sparse_for = Some(Pid::this().as_raw());
                Some(())
            });
        }
    }
}

fn record(subject: &str, checkout: &Checkout) -> PathBuf {
    let part = checkout.top.join(checkout.subfolder.as_deref().unwrap_or_default());
    file_for(subject, &part, checkout.private_folder)
}

/// `change` runs under a lock, and gives `Some` if the state is to be saved.
fn with_state(checkout: &Checkout, change: impl FnOnce(&mut Option<State>) -> Option<()>) -> Option<()> {
    let path = record("tracked", checkout);
    let lock = File::options().create(true).append(true).open(&path).ok()?;
    lock.lock().ok()?;
    let mut state = serde_json::from_slice(&fs::read(&path).ok()?).ok().flatten();
    change(&mut state)?;
    fs::write(path, serde_json::to_vec(&state).ok()?).ok()
}

fn look(checkout: &Checkout, state: &mut Option<State>, is_over: bool, outcome: &mut Outcome) -> Option<()> {
    let stamps = || {
        let files = ["index", "logs/HEAD", "reftable/tables.list"].map(|name| checkout.folder.join(name).metadata());
        files.iter().flatten().map(|file| (file.ino(), file.ctime(), file.ctime_nsec())).collect::<Vec<_>>()
    };
    let was_sparse = sparse::is_on(checkout);
    if was_sparse {
        let other =
            state.as_ref().and_then(|state| state.sparse_for).map(Pid::from_raw).filter(|it| *it != Pid::this());
        if !is_over && other.is_some_and(|other| kill(other, None).is_ok()) {
            return None;
        }
        sparse::end(checkout)?;
    } else if state.as_ref().is_some_and(|state| state.stamps == stamps()) {
        return None;
    }
    let mut now = State { stamps: stamps(), ..State::default() };
    for entry in checkout.about_guarded("ls-files --stage -z")? {
        let (facts, path) = entry.split_once('\t')?;
        // In a conflict, stage 2 is what the file was.
        if let [mode, id, "0" | "2"] = facts.split(' ').collect::<Vec<_>>()[..] {
            now.index.insert(path.to_owned(), Entry { mode: mode.to_owned(), id: id.to_owned() });
        }
    }
    let log = checkout
        .about("log --walk-reflogs --no-show-signature --format=%H%x20%gs -z HEAD", &[], "")
        .unwrap_or_default();
    let log: Vec<_> = log.iter().filter_map(|entry| entry.split_once(' ')).collect();
    now.moves = log.len();
    let known = fs::read(record("versions", checkout)).unwrap_or_default();
    let mut versions: Versions = serde_json::from_slice(&known).unwrap_or_default();
    if !made::has_any_started(&checkout.policy.workspace, checkout.private_folder) {
        versions = Versions::committed(checkout).unwrap_or_default();
    }
    for path in now.index.keys().chain(state.iter().flat_map(|before| before.index.keys())) {
        let content = checkout.guarded_file(path).filter(|file| file.is_file()).and_then(|file| fs::read(file).ok());
        content.inspect(|content| versions.add(path, Some(content)));
    }
    if let Some(before) = state {
        let new = log.windows(2).take(now.moves.saturating_sub(before.moves));
        let moves = new.map(|pair| Move { from: pair[1].0, to: pair[0].0, action: pair[0].1 });
        let moves: Vec<_> = moves.filter(|it| it.from != it.to).collect();
        mend(checkout, [before, &now], &moves, was_sparse, &mut versions, outcome);
    }
    _ = fs::write(record("versions", checkout), serde_json::to_vec(&versions).ok()?);
    *state = Some(now);
    Some(())
}

/// Deals with the files that git has left behind since the look `before`.
fn mend(
    checkout: &Checkout,
    [before, now]: [&State; 2],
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
        let path = match &checkout.subfolder {
            Some(subfolder) => Path::new(path)
                .strip_prefix(subfolder)
                .map_or_else(|_| Path::new(subfolder).iter().map(|_| "..").chain([path]).collect(), Path::to_owned),
            None => {
                let workspace = checkout.policy.workspace.canonicalize().unwrap_or_default();
                checkout.top.strip_prefix(workspace).unwrap_or(&checkout.top).join(path)
            }
        };
        let path = path.to_string_lossy().into_owned();
        note.add(&checkout.policy.workspace, checkout.private_folder, &path);
        if matches!(note, Note::Updated) { &mut outcome.updated } else { &mut outcome.stale }.insert(path);
    };

    let committed = changed_by(&commits, &checkout.guarded_specs());
    let paths: BTreeSet<_> = before.index.keys().chain(now.index.keys()).chain(&committed).collect();
    for path in paths {
        let (old, new) = (before.index.get(path), now.index.get(path));
        // Such a commit has taken the file from the disk, and so has undone what the switch brought.
        let is_undone = old == new && !was_sparse && committed.contains(path);
        if (old == new && !is_undone)
            || !is_on_disk(checkout, path, old)
            || (old != new && is_on_disk(checkout, path, new))
        {
            continue;
        }
        // A file that was only taken out of the index is meant to stay. git refuses to do that to a sparse one.
        let is_untracked = || {
            new.is_none()
                && (committed.contains(path) || checkout.git(["cat-file", "-e", &format!("HEAD:{path}")], "").is_some())
        };
        let may_update = was_sparse || (!is_undone && resets.is_empty() && !is_untracked());
        let is_updated = may_update && update(checkout, path, new, versions).is_some();
        tell(if is_updated { Note::Updated } else { Note::Stale }, path);
    }

    if let Some(subfolder) = &checkout.subfolder {
        let outside = [".".to_owned(), format!(":(exclude,literal){subfolder}")];
        let switched = changed_by(&if was_sparse { [switches, resets].concat() } else { switches }, &outside);
        if !switched.is_empty() {
            let differing = checkout.about("status --porcelain -z --no-renames --untracked-files=all", &outside, "");
            let differing = differing.into_iter().flatten().filter_map(|line| Some(line.get(3..)?.to_owned()));
            let suspect: BTreeSet<_> = differing.chain(changed_by(&commits, &outside)).collect();
            switched.intersection(&suspect).for_each(|path| tell(Note::Stale, path));
        }
    }
}

/// With no entry, whether the file is missing.
fn is_on_disk(checkout: &Checkout, path: &str, entry: Option<&Entry>) -> bool {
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
