//! A checkout in which a command cannot write every file, and git as we run it there.

use std::ffi::OsStr;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::permissions::sandbox::made::Made;
use crate::permissions::sandbox::{Policy, child, git, survey};

const PATIENCE: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

pub struct Checkout<'a> {
    pub top: PathBuf,
    /// git's folder for this checkout.
    pub folder: PathBuf,
    /// The guarded files and folders, from `top`.
    pub guarded: Vec<String>,
    /// The workspace, from `top`, if it is only a subfolder.
    pub subfolder: Option<String>,
    pub policy: &'a Policy,
    pub private_folder: &'a Path,
    binary: &'a Path,
}

/// A line of `git status`.
pub struct Change {
    pub path: String,
    pub is_staged: bool,
    /// The file differs from the index.
    pub is_unstaged: bool,
    pub is_untracked: bool,
}

impl<'a> Checkout<'a> {
    /// Those in the workspace and the one around it.
    pub fn all(policy: &'a Policy, private_folder: &'a Path, binary: &'a Path) -> Vec<Self> {
        let Ok(workspace) = policy.workspace.canonicalize() else { return Vec::new() };
        let (made, found) =
            (Made::read(policy, private_folder), survey::find(&workspace, &policy.guarded, private_folder));
        let (dot_gits, mut guarded): (Vec<_>, Vec<_>) = found.iter().partition(|path| path.ends_with(".git"));
        guarded.retain(|path| !survey::is_repository(path, &policy.guarded) && made.must_guard(path));
        let around = git::checkout_of(&workspace, policy).filter(|top| *top != workspace);
        // The deepest comes first, and takes what lies in it.
        let mut tops: Vec<_> = dot_gits.iter().filter_map(|path| path.parent()).chain(around).collect();
        tops.sort_by(|one, other| other.cmp(one));
        let checkout = |top: &Path| {
            let from_top = |path: &Path| Some(path.strip_prefix(top).ok()?.to_str()?.to_owned());
            let inside = guarded.extract_if(.., |path| path.starts_with(top));
            let guarded: Vec<_> = inside.filter_map(|path| from_top(path)).collect();
            let subfolder = from_top(&workspace).filter(|path| !path.is_empty());
            let folder = git::folder_of(top).filter(|_| !guarded.is_empty() || subfolder.is_some())?;
            Some(Self { top: top.to_owned(), folder, guarded, subfolder, policy, private_folder, binary })
        };
        tops.into_iter().filter_map(checkout).collect()
    }

    /// Where `path`, which git has given, is. It must be guarded, with no link on the way.
    pub fn guarded_file(&self, path: &str) -> Option<PathBuf> {
        let (path, file) = (Path::new(path), self.top.join(path));
        let is_inside = self.guarded.iter().any(|it| path.starts_with(it)) && path.iter().all(|part| part != "..");
        (is_inside && !file.ancestors().any(Path::is_symlink)).then_some(file)
    }

    pub fn is_read_only(&self, path: &str) -> bool {
        let is_in = |root: &String| Path::new(path).starts_with(root);
        self.guarded.iter().any(is_in) || !self.subfolder.iter().all(is_in)
    }

    /// `path`, which git has given, from the workspace.
    pub fn shown(&self, path: &str) -> String {
        let path = match &self.subfolder {
            Some(subfolder) => Path::new(path)
                .strip_prefix(subfolder)
                .map_or_else(|_| Path::new(subfolder).iter().map(|_| "..").chain([path]).collect(), Path::to_owned),
            None => {
                let workspace = self.policy.workspace.canonicalize().unwrap_or_default();
                self.top.strip_prefix(workspace).unwrap_or(&self.top).join(path)
            }
        };
        path.to_string_lossy().into_owned()
    }

    /// Whether a merge or its like has stopped, so that what is staged is git's doing.
    pub fn is_mid_operation(&self) -> bool {
        let signs = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG", "rebase-merge", "rebase-apply"];
        signs.iter().any(|name| self.folder.join(name).exists())
    }

    pub fn changes(&self, specs: &[String]) -> Option<Vec<Change>> {
        let lines = self.about("status --porcelain -z --no-renames --untracked-files=all", specs, "")?;
        let change = |line: &String| {
            let ([index, disk, _], path) = (*line.as_bytes().first_chunk()?, line.get(3..)?.to_owned());
            let is_untracked = index == b'?';
            Some(Change { path, is_staged: index != b' ' && !is_untracked, is_unstaged: disk != b' ', is_untracked })
        };
        lines.iter().map(change).collect()
    }

    /// The fields of what git prints, with the pathspecs of the guarded files after `args`.
    pub fn about_guarded(&self, args: &str) -> Option<Vec<String>> {
        if self.guarded.is_empty() {
            return Some(Vec::new());
        }
        self.about(args, &self.guarded_specs(), "")
    }

    pub fn guarded_specs(&self) -> Vec<String> {
        self.guarded.iter().map(|path| format!(":(literal){path}")).collect()
    }

    /// `args` must have git end each field with a NUL.
    pub fn about(&self, args: &str, specs: &[String], input: &str) -> Option<Vec<String>> {
        let args = args.split(' ').chain(["--"]).chain(specs.iter().map(String::as_str));
        Some(fields(&self.git(args, input)?))
    }

    pub fn git<'b>(&self, args: impl IntoIterator<Item = &'b str>, input: &str) -> Option<Vec<u8>> {
        let (output, succeeded) = self.run(["git"].into_iter().chain(args), input, PATIENCE)?;
        succeeded.then_some(output)
    }

    /// Runs in the sandbox, since a command may have written what git obeys there. For that reason the output proves nothing.
    pub fn run(
        &self,
        words: impl IntoIterator<Item = impl AsRef<OsStr>>,
        input: &str,
        patience: Duration,
    ) -> Option<(Vec<u8>, bool)> {
        let folder = tempfile::tempdir_in(self.private_folder).ok()?;
        let (mut stdin, mut stdout) = (tempfile::tempfile_in(&folder).ok()?, tempfile::tempfile_in(&folder).ok()?);
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).ok()?;
        let policy = Policy { whole: false, ..self.policy.clone() };
        let mut command = child::command(self.binary, folder.path(), &policy).ok()?;
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
            command.env_remove(name);
        }
        command.args(words).current_dir(&self.top).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1");
        let running = command.stdin(stdin).stdout(stdout.try_clone().ok()?).spawn().ok()?;
        let succeeded = child::finish(running, patience).is_ok_and(|(status, _)| status.success());
        let mut output = Vec::new();
        stdout.rewind().and_then(|()| stdout.take(MAX_OUTPUT_BYTES).read_to_end(&mut output)).ok()?;
        Some((output, succeeded))
    }

    /// Whether a shell script succeeds. It has `input` on stdin.
    pub fn shell(&self, script: &str, input: &str) -> bool {
        let words = ["sh", "-ec", script].map(OsStr::new).into_iter().chain([self.folder.as_os_str()]);
        self.run(words, input, PATIENCE).is_some_and(|(_, succeeded)| succeeded)
    }
}

pub fn fields(output: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(output).split_terminator('\0').map(str::to_owned).collect()
}
