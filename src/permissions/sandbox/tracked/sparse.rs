//! git gives up half way through a merge or a rebase at a file that it cannot replace. So for the time of such a command the
//! guarded files are left out of a sparse checkout. git then updates them in the index alone, and commits them from there.

use std::process::Command;

use super::checkout::Checkout;
use crate::permissions::sandbox::caches::variable;

/// In git's folder. It switches the sparse checkout on, but only for a command that is told to include it.
const SETTINGS: &str = "info/dsh-supervisor-sparse";
/// `$0` is git's folder. A sparse checkout or a skipped file of the user's own would be lost.
const BEGIN: &str = r#"[ ! -e "$0/info/sparse-checkout" ]
if git ls-files -t | grep -q '^S'; then exit 1; fi
git update-index -q --unmerged --refresh || true
mkdir -p "$0/info"
printf '[core]\nsparseCheckout\nsparseCheckoutCone = false\n[sparse]\nexpectFilesOutsideOfPatterns\n' > "$0/info/dsh-supervisor-sparse"
cat > "$0/info/sparse-checkout""#;
const END: &str = r#"git update-index --no-skip-worktree -z --stdin
rm -f "$0/info/sparse-checkout" "$0/info/dsh-supervisor-sparse""#;

/// Whether `script` seems to have git move the checkout to another commit. A wrong guess either way is caught afterwards.
pub fn is_wanted_by(script: &str) -> bool {
    let words: Vec<_> = script.split(|it: char| !it.is_alphanumeric() && it != '-').collect();
    let has = |wanted: &str| wanted.split(' ').any(|word| words.contains(&word));
    // These change the index alone on purpose, or would hand the sparse checkout on.
    let is_unfit = has("--cached worktree sparse-checkout") || (has("reset") && !has("--hard"));
    has("git gh") && has("checkout switch merge pull rebase cherry-pick revert stash am bisect --hard") && !is_unfit
}

pub fn is_on(checkout: &Checkout) -> bool {
    checkout.folder.join(SETTINGS).exists()
}

/// Leaves out what is tracked and has no changes, so that an edit which the user has approved can still be committed.
pub fn begin<'a>(checkout: &Checkout, tracked: impl Iterator<Item = &'a String>, command: &mut Command) -> Option<()> {
    let changed = checkout.about_guarded("status --porcelain -z --no-renames --untracked-files=all")?;
    let is_in = |file: &str, root: &str| std::path::Path::new(file).starts_with(root);
    // The first column is the index against HEAD, as in a merge that has stopped at a conflict.
    let changed: Vec<_> =
        changed.iter().filter(|line| line.get(1..2) != Some(" ")).filter_map(|it| it.get(3..)).collect();
    let tracked: Vec<_> = tracked.filter(|file| !changed.contains(&file.as_str())).collect();
    let has_tracked = |root: &&String| tracked.iter().any(|file| is_in(file, root));
    let left_out: String =
        checkout.guarded.iter().filter(has_tracked).map(|root| format!("!/{}\n", escaped(root))).collect();
    let kept: String = changed.iter().map(|file| format!("/{}\n", escaped(file))).collect();
    if left_out.is_empty() || !checkout.shell(BEGIN, &format!("/*\n{left_out}{kept}")) {
        return None;
    }
    let files: String = tracked.iter().flat_map(|file| [file, "\0"]).collect();
    checkout.git("update-index --skip-worktree -z --stdin".split(' '), &files)?;
    let count = variable(command, "GIT_CONFIG_COUNT").and_then(|it| it.to_str()?.parse().ok()).unwrap_or(0_usize);
    command.env(
        format!("GIT_CONFIG_KEY_{count}"),
        format!("includeIf.gitdir:{}.path", escaped(checkout.folder.to_str()?)),
    );
    command.env(format!("GIT_CONFIG_VALUE_{count}"), checkout.folder.join(SETTINGS));
    command.env("GIT_CONFIG_COUNT", (count + 1).to_string());
    Some(())
}

pub fn end(checkout: &Checkout) -> Option<()> {
    let entries = checkout.about("ls-files -t -z", &[], "")?;
    let skipped: String =
        entries.iter().filter_map(|entry| entry.strip_prefix("S ")).flat_map(|it| [it, "\0"]).collect();
    checkout.shell(END, &skipped).then_some(())
}

/// As a pattern of git's that matches only `path`.
fn escaped(path: &str) -> String {
    path.chars().flat_map(|it| "\\*?[".contains(it).then_some('\\').into_iter().chain([it])).collect()
}
