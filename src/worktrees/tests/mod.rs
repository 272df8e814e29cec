//! These run real git: the one on the `PATH`, or the one in the folder that `SUPERVISOR_GIT_DIR` names.

mod checkouts;
mod failures;
mod merges;
mod parallel;
mod repositories;
mod side_effects;
mod surveys;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::*;

const FIVE_PLACES: &str = "seq 1 50 > file";

/// A user with a folder, and no git identity but in the commands that a test runs itself.
struct World {
    scratch: TempDir,
    top: PathBuf,
    env: Env,
    worktrees: Worktrees,
}

impl World {
    fn plain(script: &str) -> Self {
        let scratch = TempDir::new().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        let top = home.join("my 项目");
        fs::create_dir(&top).unwrap();
        let folders =
            [Ok(home.join("bin").display().to_string()), std::env::var("SUPERVISOR_GIT_DIR"), std::env::var("PATH")];
        let path = folders.into_iter().flatten().collect::<Vec<_>>().join(":");
        let env = [("HOME", home.to_str().unwrap()), ("PATH", &path), ("GIT_CONFIG_NOSYSTEM", "1")];
        let env: Env = env.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let world = Self { worktrees: Worktrees::new(home.join("root"), &env), scratch, top, env };
        world.sh(script);
        world
    }

    /// A repository whose first commit has what `script` makes.
    fn new(script: &str) -> Self {
        Self::plain(&format!("git init -q -b main\n{script}\ngit add -A; git commit -q --allow-empty -m first"))
    }

    fn another_host(&self) -> Worktrees {
        Worktrees::new(self.root(""), &self.env)
    }

    fn root(&self, part: &str) -> PathBuf {
        self.scratch.path().join("root").join(part)
    }

    fn sh(&self, script: &str) -> String {
        self.sh_in(&self.top, script)
    }

    fn sh_in(&self, folder: &Path, script: &str) -> String {
        let names = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        // `put FILE N TEXT` replaces a line.
        let put = r#"put() { awk -v n="$2" -v t="$3" 'NR == n { $0 = t } 1' "$1" > "$HOME/put.$$"; cat "$HOME/put.$$" > "$1"; }"#;
        let mut command = Command::new("sh");
        command.args(["-ec", &format!("{put}\n{script}")]).current_dir(folder).env_clear().envs(&self.env);
        let output = command.envs(names.map(|name| (name, "user"))).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// From now on `script` runs in the user's folder before each such command of git, which it knows as `$git`.
    fn before_git(&mut self, command: &str, script: &str) {
        let wrapper = format!(
            r#"case "$1" in {}) here=$PWD; cd '{}'; {script}
               cd "$here"; esac; exec "$git" "$@""#,
            if command.is_empty() { "none" } else { command },
            self.top.display(),
        );
        fs::write(self.scratch.path().join("wrapper"), wrapper).unwrap();
        // The shell writes it, since a file that any thread of ours has had open for writing may be too busy to run.
        self.sh(r#"git=$(PATH=${PATH#*:} command -v git); mkdir -p "$HOME/bin"; cd "$HOME/bin"
                   { echo '#!/bin/sh'; echo "git=$git"; cat ../wrapper; } > new; chmod +x new; mv new git"#);
        self.worktrees = self.another_host();
    }

    fn folder(&self) -> Folder {
        self.worktrees.folder(&self.top).unwrap()
    }

    fn checkout(&self, subagent: &str) -> Checkout {
        let folder = self.folder();
        folder.checkout(&owner(subagent), &folder.snapshot().unwrap()).unwrap()
    }

    /// A subagent that has run `script`, and whose work is saved.
    fn task(&self, subagent: &str, script: &str) -> (Checkout, Saved) {
        let mut checkout = self.checkout(subagent);
        self.sh_in(checkout.path(), script);
        let saved = checkout.save().unwrap();
        (checkout, saved)
    }

    fn take(&self, saved: &Saved) -> Applied {
        self.folder().take(saved.work.as_ref().unwrap()).unwrap()
    }

    #[track_caller]
    fn merge(&self, saved: &Saved) -> Vec<String> {
        match self.take(saved) {
            Applied::Merged(changes) => listed(&changes),
            other => panic!("{other:?}"),
        }
    }

    fn refresh(&self, checkout: &mut Checkout) {
        checkout.refresh(&self.folder().snapshot().unwrap()).unwrap();
    }

    /// All of the user's git state that a merge must leave alone.
    fn git_state(&self) -> String {
        self.sh(r#"cd "$(git rev-parse --git-dir)"; cat HEAD; cksum index; git for-each-ref | grep -v dsh || true"#)
    }

    /// Every name, kind and content, but for git's own.
    fn files(&self, folder: &Path) -> String {
        let each = r#"if [ -L "$f" ]; then echo "$f -> $(readlink "$f")"; else echo "$f $(cksum < "$f") $([ -x "$f" ] && echo x)"; fi"#;
        self.sh_in(
            folder,
            &format!("find . -name .git -prune -o ! -type d -print | sort | while read -r f; do {each}; done"),
        )
    }
}

fn owner(subagent: &str) -> Owner {
    Owner { subagent: subagent.into(), label: "Fix the login".into() }
}

fn listed(changes: &Changes) -> Vec<String> {
    changes.files.iter().map(|file| format!("{:?} {}", file.kind, file.path)).collect()
}

fn conflict(paths: &[&str]) -> Applied {
    Applied::Conflict(paths.iter().map(|path| (*path).to_owned()).collect())
}

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}
