//! git gives up half way through a stash at a file that it cannot write, with the other changes gone from the disk.

use super::calls::Call;
use super::checkout::{Checkout, fields};

/// The read-only files at which the first stash among `calls` would stop.
pub fn obstacles(checkout: &Checkout, calls: &[&Call]) -> Option<Vec<String>> {
    // After a commit, the changes are no longer those of now.
    let call = calls.iter().take_while(|call| call.verb != "commit").find(|call| call.stashes())?;
    let mut operands = call.is_certain.then(|| call.operands())?;
    let mut files = match operands.next().filter(|_| call.verb == "stash") {
        Some("pop" | "apply") => {
            let show = "stash show --name-only --no-renames --include-untracked -z".split(' ');
            fields(&checkout.git(show.chain(operands.take(1)), "")?)
        }
        Some("push") if operands.next().is_some() && !call.has("-m --message") => return None,
        _ if call.has("--") => return None,
        _ => {
            let mut changes = checkout.changes(&[".".into()])?;
            let takes_untracked = call.has("-u --include-untracked -a --all");
            changes.retain(|change| takes_untracked || !change.is_untracked);
            // `git status` shows neither an empty folder nor what is ignored.
            let ignored = if call.has("-a --all") { "" } else { " --exclude-standard" };
            let unseen = takes_untracked.then(|| checkout.about_guarded(&format!("ls-files -oz --directory{ignored}")));
            changes.into_iter().map(|change| change.path).chain(unseen.flatten().into_iter().flatten()).collect()
        }
    };
    files.retain(|path| checkout.is_read_only(path));
    files.sort();
    files.dedup();
    Some(files)
}
