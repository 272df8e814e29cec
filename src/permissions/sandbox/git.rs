//! Which parts of a repository a command may write. A commit needs most of git's folder, and the rest makes git run code.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

#[cfg(unix)]
use super::Policy;

/// Either would make git take its settings from elsewhere. A repository's main folder seldom has them.
pub const REDIRECTS: [&str; 2] = ["commondir", "config.worktree"];
/// Holds a folder for each linked worktree.
pub const WORKTREES: &str = "worktrees";
const MAX_TEXT_BYTES: u64 = 1 << 20;

/// The top of the checkout that holds `workspace`, which is a real path. A repository of the whole home is no project's.
#[cfg(unix)]
pub fn checkout_of<'a>(workspace: &'a Path, policy: &Policy) -> Option<&'a Path> {
    let is_within = |folder: &&Path| {
        policy.worktree.as_ref().is_none_or(|top| folder.starts_with(top) || !workspace.starts_with(top))
    };
    let top =
        workspace.ancestors().take_while(is_within).find(|folder| folder.join(".git").symlink_metadata().is_ok())?;
    let holds_home = || policy.home.iter().flat_map(|home| home.canonicalize()).any(|home| home.starts_with(top));
    (top == workspace || !holds_home()).then_some(top)
}

/// git's folder for the checkout at `top`.
#[cfg(unix)]
pub fn folder_of(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    named_by(&dot_git).or_else(|| dot_git.is_dir().then_some(dot_git))
}

/// The folders that a commit in the checkout at `top` writes to, and the paths in there that must stay as they are.
#[cfg(unix)]
pub fn written_by_commit(top: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let dot_git = top.join(".git");
    if dot_git.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        return (vec![dot_git.clone()], guarded_in(&dot_git));
    }
    let Some(own) = named_by(&dot_git) else { return Default::default() };
    // A command can write a `.git` file that names any repository, so the repository must name this checkout in turn.
    let is = |named: Option<PathBuf>, path: &Path| named.is_some_and(|named| same(&own.join(named), path));
    let common = own.parent().filter(|parent| parent.ends_with(WORKTREES)).and_then(Path::parent);
    match common {
        Some(common) if is(text(&own.join("gitdir")).map(|path| path.trim().into()), &dot_git) => {
            let of_main_checkout = ["HEAD", "index"].map(|name| common.join(name));
            let of_this_checkout = REDIRECTS.into_iter().chain(["gitdir"]).map(|name| own.join(name));
            let guarded = guarded_in(common).into_iter().chain(of_main_checkout).chain(of_this_checkout).collect();
            (vec![common.to_owned(), own], guarded)
        }
        _ if is(setting(&settings(&own), "worktree").next(), top) => (vec![own.clone()], guarded_in(&own)),
        _ => Default::default(),
    }
}

/// The folder that a `.git` file names.
#[cfg(unix)]
pub fn named_by(dot_git: &Path) -> Option<PathBuf> {
    dot_git.parent()?.join(text(dot_git)?.strip_prefix("gitdir:")?.trim()).canonicalize().ok()
}

/// What makes git run code for the repository in `folder` and for its submodules, whether it exists or not.
pub fn guarded_in(folder: &Path) -> Vec<PathBuf> {
    let names = ["hooks", "config"].into_iter().chain(REDIRECTS);
    let mut guarded: Vec<_> = names.map(|name| folder.join(name)).collect();
    guarded.extend(entries(&folder.join(WORKTREES), |_| true));
    let settings = settings(folder);
    let checkout = setting(&settings, "worktree").next().map_or_else(|| folder.join(".."), |path| folder.join(path));
    guarded.extend(hooks(folder, &settings, &checkout));
    // The `path` of an `include`.
    guarded.extend(setting(&settings, "path").map(|path| folder.join(path)));

    // A submodule's name may hold slashes.
    let mut modules = entries(&folder.join("modules"), fs::FileType::is_dir);
    while let Some(module) = modules.pop() {
        if module.join("config").is_file() {
            guarded.extend(guarded_in(&module));
        } else {
            modules.extend(entries(&module, fs::FileType::is_dir));
        }
    }
    guarded
}

/// The hooks that git runs in `checkout`, if that is the top of one. A relative `core.hooksPath` counts from each checkout anew.
#[cfg(unix)]
pub fn hooks_of(checkout: &Path) -> Vec<PathBuf> {
    let Some(own) = folder_of(checkout) else { return Vec::new() };
    let common = text(&own.join("commondir")).map_or_else(|| own.clone(), |path| own.join(path.trim()));
    let settings = [settings(&common), text(&own.join("config.worktree")).unwrap_or_default()].join("\n");
    hooks(&common, &settings, checkout)
}

/// The folders that `core.hooksPath` names, and the hooks that are links, as they often are to a script in the checkout.
fn hooks(folder: &Path, settings: &str, checkout: &Path) -> Vec<PathBuf> {
    let named: Vec<_> = setting(settings, "hookspath").map(|path| checkout.join(path)).collect();
    let usual = folder.join("hooks");
    let links: Vec<_> =
        named.iter().chain([&usual]).flat_map(|hooks| entries(hooks, fs::FileType::is_symlink)).collect();
    [links, named].concat()
}

fn settings(folder: &Path) -> String {
    text(&folder.join("config")).unwrap_or_default()
}

/// The values of `key`, in any section.
fn setting<'a>(settings: &'a str, key: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
    let pairs = settings.lines().filter_map(|line| line.split_once('='));
    let values = pairs.filter(move |(name, _)| name.trim().eq_ignore_ascii_case(key));
    values.map(|(_, value)| value.trim().trim_matches('"')).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn text(path: &Path) -> Option<String> {
    // Opening a named pipe would wait for ever.
    let file = path.is_file().then(|| fs::File::open(path).ok())??;
    let mut bytes = Vec::new();
    file.take(MAX_TEXT_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn entries(folder: &Path, is_wanted: fn(&fs::FileType) -> bool) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    all.filter(|entry| entry.file_type().is_ok_and(|kind| is_wanted(&kind))).map(|entry| entry.path()).collect()
}

/// The last part is not followed, since a command could make that a link to the other.
#[cfg(unix)]
fn same(one: &Path, other: &Path) -> bool {
    let real = |path: &Path| match path.file_name() {
        Some(name) if name == ".git" => Some(path.parent()?.canonicalize().ok()?.join(name)),
        _ => path.canonicalize().ok(),
    };
    real(one).is_some_and(|one| Some(one) == real(other))
}
