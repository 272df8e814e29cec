//! git gives up half way through a merge or a rebase at a file that it cannot replace. So for the time of such a command the
//! guarded files are left out of a sparse checkout. git then updates them in the index alone, and commits them from there.

use std::path::Path;
use std::process::Command;

use super::checkout::Checkout;
use crate::permissions::sandbox::caches::variable;
use crate::permissions::sandbox::git;

/// In git's folder. It switches the sparse checkout on, but only for a command that is told to include it.
const SETTINGS: &str = "info/dsh-supervisor-sparse";
/// Defines `skip`, which passes its option to `git update-index` with the paths in `$paths`. An editor's git often holds the index
/// for a moment.
const SKIP: &str = r#"skip() {
    for pause in .05 .1 .2 .3 .5 0; do
        if git update-index "$1" -z --stdin < "$paths"; then return; fi
        sleep $pause
    done
    false
}
paths=$0/info/dsh-supervisor-paths; trap 'rm -f "$paths"' EXIT; cat > "$paths"
"#;
/// `$0` is git's folder. The user's own sparse checkout would be lost, and so would their skip-worktree and assume-unchanged marks.
const BEGIN: &str = r#"[ ! -e "$0/info/sparse-checkout" ]
if git ls-files -v | grep -q '^[Ssh]'; then exit 1; fi
git update-index -q --unmerged --refresh || true
mkdir -p "$0/info"
printf '[core]\nsparseCheckout\nsparseCheckoutCone = false\n[sparse]\nexpectFilesOutsideOfPatterns\n' > "$0/info/dsh-supervisor-sparse"
cat > "$0/info/sparse-checkout""#;
/// Tells our patterns from the user's.
const HEADING: &str = "# dsh-supervisor";

pub fn is_on(checkout: &Checkout) -> bool {
    checkout.folder.join(SETTINGS).exists()
}

/// Leaves out the `tracked` files but for those `kept`.
pub fn begin<'a>(checkout: &Checkout, tracked: impl Iterator<Item = &'a String>, kept: &[&String]) -> Option<()> {
    let tracked: Vec<_> = tracked.filter(|file| !kept.contains(file)).collect();
    let has_tracked = |root: &&String| tracked.iter().any(|file| Path::new(file).starts_with(root));
    let left_out: String =
        checkout.guarded.iter().filter(has_tracked).map(|root| format!("!/{}\n", escaped(root))).collect();
    let kept: String = kept.iter().map(|file| format!("/{}\n", escaped(file))).collect();
    let files: String = tracked.iter().flat_map(|file| [file, "\0"]).collect();
    let has_begun = !left_out.is_empty() && checkout.shell(BEGIN, &format!("{HEADING}\n/*\n{left_out}{kept}"));
    (has_begun && checkout.shell(&format!("{SKIP}skip --skip-worktree"), &files)).then_some(())
}

/// Has the git in `command` heed the sparse checkout.
pub fn join(checkout: &Checkout, command: &mut Command) {
    let key = format!("includeIf.gitdir:{}.path", escaped(&checkout.folder.to_string_lossy()));
    configure(command, &key, &checkout.folder.join(SETTINGS).to_string_lossy());
}

pub fn configure(command: &mut Command, key: &str, value: &str) {
    let count = variable(command, "GIT_CONFIG_COUNT").and_then(|it| it.to_str()?.parse().ok()).unwrap_or(0_usize);
    command.env(format!("GIT_CONFIG_KEY_{count}"), key).env(format!("GIT_CONFIG_VALUE_{count}"), value);
    command.env("GIT_CONFIG_COUNT", (count + 1).to_string());
}

/// Leaves what the user has skipped in the meantime, and a sparse checkout that they have begun.
pub fn end(checkout: &Checkout, left_out: &[String]) -> Option<()> {
    let patterns = git::text(&checkout.folder.join("info/sparse-checkout"));
    let is_users = patterns.is_some_and(|patterns| !patterns.starts_with(HEADING));
    let is_ours = |path: &&str| {
        left_out.iter().chain(&checkout.guarded).any(|root| Path::new(path).starts_with(root))
            && (!is_users || checkout.top.join(path).exists())
    };
    let entries = checkout.about("ls-files -t -z", &[], "")?;
    let skipped = entries.iter().filter_map(|entry| entry.strip_prefix("S ")).filter(is_ours);
    let skipped: String = skipped.flat_map(|it| [it, "\0"]).collect();
    let patterns = if is_users { "" } else { r#""$0/info/sparse-checkout""# };
    let script = format!(r#"{SKIP}[ ! -s "$paths" ] || skip --no-skip-worktree; rm -f {patterns} "$0/{SETTINGS}""#);
    checkout.shell(&script, &skipped).then_some(())
}

/// As a pattern of git's that matches only `path`.
fn escaped(path: &str) -> String {
    path.chars().flat_map(|it| "\\*?[".contains(it).then_some('\\').into_iter().chain([it])).collect()
}
