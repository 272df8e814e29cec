//! Read-only files that git tracks. A confined git moves to another commit without them, so the next commit would undo their change.
//!
//! Each checkout is therefore looked at before and after a command. Where git has left a guarded file behind, the new version is put in
//! place if it is the user's own. Any other such file is reported, and kept out of later commits.

mod calls;
mod checkout;
mod mend;
mod sparse;
mod stash;
mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use nix::sys::signal::kill;
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use self::calls::Call;
use self::checkout::Checkout;
use self::mend::{Move, is_on_disk, mend};
use self::versions::Versions;
use super::survey::file_for;
use super::{Note, Policy, made};

/// In the private folder. It holds the policy for each sparse checkout that has yet to be ended.
const PENDING: &str = "sparse";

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
    /// In seconds and nanoseconds.
    time: (i64, i64),
    /// Of HEAD's log. While they and `guarded` stay the same, git need not be asked.
    stamps: Vec<(u64, i64, i64)>,
    guarded: Vec<String>,
    /// The guarded files in the index.
    index: BTreeMap<String, Entry>,
    /// The version on the disk, for the files that could not be brought up to the index.
    behind: BTreeMap<String, Option<Entry>>,
    /// The length of HEAD's log.
    moves: usize,
    /// The processes whose commands share the sparse checkout.
    sparse_for: Vec<i32>,
    /// The guarded files that had uncommitted changes of the user's when it began.
    edited: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    mode: String,
    id: String,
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

    /// The read-only files that would stop a `git stash` in `script` half way.
    pub fn obstacles(&self, script: &str) -> Vec<String> {
        let mut files = Vec::new();
        self.for_calls_in(script, |checkout, calls| {
            files.extend(stash::obstacles(checkout, calls).iter().flatten().map(|path| checkout.shown(path)));
        });
        files
    }

    /// Lets the git commands in `script`, which `command` is about to run, go through.
    pub fn make_way(&self, script: &str, command: &mut Command) {
        self.for_calls_in(script, |checkout, calls| {
            with_state(checkout, |state| make_way(checkout, calls, state.as_mut()?, command));
        });
    }

    /// Calls `visit` for each checkout in which `script` runs git.
    fn for_calls_in(&self, script: &str, mut visit: impl FnMut(&Checkout, &[&Call])) {
        let calls = Call::all(script, &std::env::current_dir().unwrap_or_default());
        for checkout in &self.checkouts {
            let calls: Vec<_> = calls.iter().filter(|call| call.top == checkout.top).collect();
            if !calls.is_empty() {
                visit(checkout, &calls);
            }
        }
    }
}

/// For the keeper, whose host may have been killed: ends the sparse checkouts of the commands that could not do so.
/// `folder` is the agent's own.
pub fn recover(folder: &Path) {
    let (Some(private_folder), Ok(binary)) = (folder.parent(), std::env::current_exe()) else { return };
    for file in fs::read_dir(private_folder.join(PENDING)).into_iter().flatten().flatten() {
        let Ok(policy) = serde_json::from_slice(&fs::read(file.path()).unwrap_or_default()) else { continue };
        let tracked = Tracked::of(&policy, private_folder, &binary);
        tracked.catch_up(false, &mut Outcome::default());
        if !tracked.checkouts.iter().any(sparse::is_on) {
            _ = fs::remove_file(file.path());
        }
    }
}

fn record(subject: &str, checkout: &Checkout) -> PathBuf {
    let part = checkout.top.join(checkout.subfolder.as_deref().unwrap_or_default());
    file_for(subject, &part, checkout.private_folder)
}

fn pending(checkout: &Checkout) -> PathBuf {
    file_for("policy", &checkout.top, &checkout.private_folder.join(PENDING))
}

/// `change` runs under a lock, and gives `Some` if the state is to be saved.
fn with_state(checkout: &Checkout, change: impl FnOnce(&mut Option<State>) -> Option<()>) -> Option<()> {
    let mut options = File::options();
    let mut file = options.read(true).write(true).create(true).open(record("tracked", checkout)).ok()?;
    let mut saved = Vec::new();
    file.lock().and_then(|()| file.read_to_end(&mut saved)).ok()?;
    let mut state = serde_json::from_slice(&saved).ok().flatten();
    change(&mut state)?;
    // Some file systems flush a file that has been cut to nothing, which takes milliseconds.
    let text = serde_json::to_vec(&state).ok()?;
    file.write_all_at(&text, 0).and_then(|()| file.set_len(text.len() as u64)).ok()
}

fn make_way(checkout: &Checkout, calls: &[&Call], state: &mut State, command: &mut Command) -> Option<()> {
    let takes_files = |call: &&Call| ["add", "commit"].contains(&call.verb);
    let is_wanted =
        calls.iter().any(|call| call.moves()) || (!state.behind.is_empty() && calls.iter().any(takes_files));
    if !is_wanted || calls.iter().any(|call| call.shuns_sparse()) {
        return None;
    }
    if !sparse::is_on(checkout) {
        state.index = index(checkout).filter(|index| !index.is_empty())?;
        state.forget_mended(checkout);
        let mut changes = checkout.changes(&checkout.guarded_specs())?;
        changes.retain(|change| !state.behind.contains_key(&change.path));
        let is_users = |change: &&checkout::Change| change.is_staged && !checkout.is_mid_operation();
        state.edited = changes.iter().filter(is_users).map(|change| change.path.clone()).collect();
        if changes.iter().any(|change| !change.is_untracked) {
            // git then refuses at once, where its stash would have failed half way.
            sparse::configure(command, "rebase.autoStash", "false");
            sparse::configure(command, "merge.autoStash", "false");
        }
        // An edit that the user has approved can still be committed.
        let kept: Vec<_> = changes.iter().filter(|change| change.is_unstaged).map(|change| &change.path).collect();
        _ = fs::create_dir(checkout.private_folder.join(PENDING));
        fs::write(pending(checkout), serde_json::to_vec(checkout.policy).ok()?).ok()?;
        sparse::begin(checkout, state.index.keys(), &kept)?;
    }
    sparse::join(checkout, command);
    state.sparse_for.push(Pid::this().as_raw());
    Some(())
}

fn look(checkout: &Checkout, state: &mut Option<State>, is_over: bool, outcome: &mut Outcome) -> Option<()> {
    let logs = ["logs/HEAD", "reftable/tables.list"].map(|name| checkout.folder.join(name).metadata());
    let stamps: Vec<_> = logs.iter().flatten().map(|file| (file.ino(), file.ctime(), file.ctime_nsec())).collect();
    let mut now = State { stamps, guarded: checkout.guarded.clone(), ..State::default() };
    let was_sparse = sparse::is_on(checkout);
    if was_sparse {
        let (users, me) = (state.as_ref().map_or(&[][..], |state| &state.sparse_for), Pid::this().as_raw());
        let is_running = |pid: &i32| *pid != me && !is_over && kill(Pid::from_raw(*pid), None).is_ok();
        now.sparse_for = users.iter().copied().filter(is_running).collect();
        if now.sparse_for.is_empty() {
            if sparse::end(checkout, state.as_ref().map_or(&[], |state| &state.guarded)).is_some() {
                _ = fs::remove_file(pending(checkout));
            } else if is_over {
                Note::Skipped.add(&checkout.policy.workspace, checkout.private_folder, &checkout.top.to_string_lossy());
            }
        } else if !users.contains(&me) {
            return None;
        }
    } else if let Some(state) = state.as_mut().filter(|it| it.stamps == now.stamps && it.guarded == now.guarded) {
        state.time = clock();
        return Some(());
    }
    now.index = index(checkout)?;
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
        (now.behind, now.edited) = (before.behind.clone(), before.edited.clone());
        let new = log.windows(2).take(now.moves.saturating_sub(before.moves));
        let moves = new.map(|pair| Move { from: pair[1].0, to: pair[0].0, action: pair[0].1 });
        let moves: Vec<_> = moves.filter(|it| it.from != it.to).collect();
        mend(checkout, (before, &mut now), &moves, was_sparse, &mut versions, outcome);
        now.forget_mended(checkout);
    }
    _ = fs::write(record("versions", checkout), serde_json::to_vec(&versions).ok()?);
    *state = Some(State { time: clock(), ..now });
    Some(())
}

impl State {
    fn forget_mended(&mut self, checkout: &Checkout) {
        let index = &self.index;
        self.behind.retain(|path, old| index.get(path) != old.as_ref() && is_on_disk(checkout, path, old.as_ref()));
    }
}

fn index(checkout: &Checkout) -> Option<BTreeMap<String, Entry>> {
    let mut index = BTreeMap::new();
    for entry in checkout.about_guarded("ls-files --stage -z")? {
        let (facts, path) = entry.split_once('\t')?;
        // In a conflict, stage 2 is what the file was.
        if let [mode, id, "0" | "2"] = facts.split(' ').collect::<Vec<_>>()[..] {
            index.insert(path.to_owned(), Entry { mode: mode.to_owned(), id: id.to_owned() });
        }
    }
    Some(index)
}

fn clock() -> (i64, i64) {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    (now.as_secs().cast_signed(), now.subsec_nanos().into())
}
