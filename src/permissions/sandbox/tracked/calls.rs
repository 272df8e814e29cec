//! The calls of git in a shell script, as far as its words show them.

use std::path::{Path, PathBuf};

pub struct Call<'a> {
    pub verb: &'a str,
    args: Vec<&'a str>,
    /// The top of the checkout in which it runs.
    pub top: PathBuf,
    /// False if the call may be mere text, or may run in another checkout.
    pub is_certain: bool,
}

impl<'a> Call<'a> {
    pub fn all(script: &'a str, cwd: &Path) -> Vec<Self> {
        let (mut calls, mut folder) = (Vec::new(), cwd.to_owned());
        for command in script.split([';', '&', '|', '\n', '(', ')', '`']) {
            let words = command.split_whitespace().filter(|word| !word.contains(['<', '>']));
            let words: Vec<_> = words.map(|word| word.trim_matches(['\'', '"'])).collect();
            if let ["cd", to] = words[..] {
                folder.push(to);
            }
            let is_git = |word: &&str| matches!(word.rsplit('/').next(), Some("git" | "gh"));
            let Some(start) = words.iter().position(is_git) else { continue };
            let (mut folder, mut rest) = (folder.clone(), &words[start + 1..]);
            let (verb, args) = loop {
                rest = match rest {
                    ["-C", to, rest @ ..] => {
                        folder.push(to);
                        rest
                    }
                    ["-c", _, rest @ ..] => rest,
                    [option, rest @ ..] if option.starts_with('-') || *option == "pr" => rest,
                    [verb, args @ ..] => break (*verb, args.to_vec()),
                    [] => break ("", Vec::new()),
                }
            };
            let real = folder.canonicalize().ok();
            let is_certain = start == 0 && real.is_some();
            let top = real.as_deref().unwrap_or(cwd).ancestors().find(|it| it.join(".git").exists());
            calls.extend(top.map(|top| Self { verb, args, top: top.to_owned(), is_certain }));
        }
        calls
    }

    /// `options` has spaces between them.
    pub fn has(&self, options: &str) -> bool {
        let is_given = |option: &str, arg: &str| match (option.strip_prefix('-'), arg.strip_prefix('-')) {
            (Some(letter), Some(letters)) if letter.len() == 1 && letter != "-" && !letters.starts_with('-') => {
                letters.contains(letter)
            }
            _ => arg == option,
        };
        options.split(' ').any(|option| self.args.iter().any(|arg| is_given(option, arg)))
    }

    pub fn operands(&self) -> impl Iterator<Item = &'a str> {
        self.args.iter().copied().filter(|arg| *arg == "-" || !arg.starts_with('-'))
    }

    /// Whether it may bring the files of another commit.
    pub fn moves(&self) -> bool {
        match self.verb {
            "checkout" | "switch" => {
                let new_names = usize::from(self.has("-b -B -c -C --create"));
                !self.has("-- .") && self.operands().count() > new_names
            }
            "reset" => self.has("--hard --keep --merge"),
            verb => ["merge", "pull", "rebase", "cherry-pick", "revert", "am", "bisect"].contains(&verb),
        }
    }

    /// Whether it sets changes aside or brings them back.
    pub fn stashes(&self) -> bool {
        let only_keeps = matches!(self.args.first(), Some(&("list" | "show" | "drop" | "clear" | "create" | "store")));
        (self.verb == "stash" && !only_keeps) || self.has("--autostash")
    }

    /// Whether it changes the index alone on purpose, or would hand a sparse checkout on.
    pub fn shuns_sparse(&self) -> bool {
        match self.verb {
            "rm" | "apply" => self.has("--cached"),
            "reset" => !self.moves(),
            verb => ["worktree", "sparse-checkout"].contains(&verb),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_that_brings_other_files_moves_its_checkout() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for repository in [".git", "inner/.git"] {
            std::fs::create_dir_all(top.join(repository)).unwrap();
        }
        let moves = |script: &&str| Call::all(script, &top).iter().any(|call| call.moves() && call.top == top);
        let moving = [
            "git checkout -",
            "git fetch && git switch -c fix origin/fix 2>&1 | tail",
            "GIT_EDITOR=true /usr/bin/git -c a.b=c --no-pager rebase --continue",
            "cd inner; git -C .. reset --hard",
            "cd \"$ROOT\" && gh pr checkout 7",
        ];
        let still = [
            "git checkout -qb fix >/dev/null && npm test",
            "git checkout -- file; git checkout .",
            "git commit -m 'I am done with the merge'",
            "git stash; git merge-base a b; git log --grep revert",
            "cd inner && git pull",
            "git",
        ];
        assert_eq!(moving.into_iter().chain(still).filter(moves).collect::<Vec<_>>(), moving);
    }
}
