//! A host that has scanned a folder before asks git less, and must still see all that a new host would.

use super::*;

const FILES: &str =
    "mkdir -p src deep/er; echo 1 | tee a src/b deep/er/c; printf 'build/\\nout/*\\n*.log\\n' > .gitignore";
const OTHERS: &str = "mkdir -p empty/er logs build/x out ':odd'; echo 1 | tee new logs/a.log build/x/y out/z";

impl World {
    /// Lets the host learn all that it can of the folder as it is.
    fn settled(&self) -> Snapshot {
        for _ in 0..3 {
            std::thread::sleep(files::FINE_TICK * 2);
            self.folder().snapshot().unwrap();
        }
        self.folder().snapshot().unwrap()
    }

    fn count_runs(&mut self) {
        self.before_git("*", r#"[ -z "$GIT_OPTIONAL_LOCKS" ] || echo "$1" >> "$HOME/runs""#);
    }

    /// The commands of git that a task in place runs, if `script` is its work.
    fn runs_for(&self, script: &str) -> String {
        self.settled();
        self.sh(r#": > "$HOME/runs""#);
        let folder = self.folder();
        let before = folder.snapshot().unwrap();
        self.sh(script);
        folder.changes_since(&before).unwrap();
        self.sh(r#"echo $(cat "$HOME/runs")"#)
    }
}

#[test]
fn a_task_in_place_runs_git_only_for_what_it_changed() {
    for mut world in [World::new(FILES), World::plain(FILES)] {
        world.sh(OTHERS);
        world.count_runs();
        // An older git does not tell where its settings are, so nothing that depends on them is remembered.
        let is_told = world.folder().home.root.git.settings_files.is_some();
        for (script, expected) in
            [("", ""), ("echo 2 | tee build/x/new logs/a.log", ""), ("echo 2 > a", "update-index write-tree diff-tree")]
        {
            let runs = world.runs_for(script);
            assert!(if is_told { runs == expected } else { !runs.contains("diff-files") }, "{script}: {runs}");
        }
    }
}

#[test]
fn every_kind_of_change_is_seen_after_a_quiet_time() {
    let world = World::new(FILES);
    world.sh(OTHERS);
    for (script, expected) in [
        ("echo 2 > a", &["Modified a"][..]),
        ("chmod +x src/b", &["Modified src/b"]),
        ("rm deep/er/c", &["Deleted deep/er/c"]),
        ("echo 3 > deep/er/c", &["Added deep/er/c"]),
        ("echo 4 > empty/er/d", &["Added empty/er/d"]),
        ("echo 5 > logs/e", &["Added logs/e"]),
        ("echo 6 > ./:odd/f", &["Added :odd/f"]),
        ("rm new; ln -s a new", &["Modified new"]),
        ("rm a; mkdir a; echo 7 > a/g", &["Deleted a", "Added a/g"]),
        ("echo '!out/kept' >> .gitignore", &["Modified .gitignore"]),
        ("echo 8 > out/kept", &["Added out/kept"]),
        ("git add -f build/x/y", &["Added build/x/y"]),
        ("echo 9 > build/x/y", &["Modified build/x/y"]),
        ("mkdir own; echo '*' > own/.gitignore; echo 10 > own/h", &[]),
        ("echo .gitignore > own/.gitignore", &["Added own/h"]),
        ("mkdir -p .git/info i; echo i >> .git/info/exclude; echo 11 > i/i", &[]),
        (": > .git/info/exclude", &["Added i/i"]),
        ("mkdir -p ~/.config/git j; echo j > ~/.config/git/ignore; echo 12 > j/j", &[]),
        (": > ~/.config/git/ignore", &["Added j/j"]),
        ("git config --global include.path more; echo k > ~/.config/git/ignore; echo 13 > k", &[]),
        ("git config -f ~/more core.excludesFile '~/rules'", &["Added k"]),
        ("echo l > ~/rules; echo 14 > l", &[]),
        (": > ~/rules", &["Added l"]),
        ("git init -q inner; echo m > inner/.git/info/exclude; echo 15 > inner/m", &[]),
        (": > inner/.git/info/exclude", &["Added inner/m"]),
    ] {
        let before = world.settled();
        world.sh(script);
        // A stamp that is not settled would hide a fault here.
        std::thread::sleep(files::FINE_TICK * 2);
        assert_eq!(listed(&before.folder.changes_since(&before).unwrap()), expected, "{script}");
    }
}

#[test]
fn writes_of_one_size_in_quick_succession_are_all_seen() {
    let world = World::new(FILES);
    let folder = world.settled().folder;
    for round in 2..10 {
        let before = folder.snapshot().unwrap();
        fs::write(world.top.join("a"), format!("{round}\n")).unwrap();
        assert_eq!(listed(&folder.changes_since(&before).unwrap()), ["Modified a"]);
    }
}

#[test]
fn what_another_host_or_git_gc_did_meanwhile_is_noticed() {
    let world = World::new(FILES);
    world.sh(OTHERS);
    let before = world.settled();
    world.sh("rm new");
    world.another_host().folder(&world.top).unwrap().snapshot().unwrap();
    assert_eq!(listed(&before.folder.changes_since(&before).unwrap()), ["Deleted new"]);

    world.sh("echo uncommitted > a");
    world.settled();
    world.sh("git prune --expire=now");
    let tree = world.folder().snapshot().unwrap().tree;
    assert_eq!(world.sh(&format!("git show {tree}:a")), "uncommitted");
}

#[test]
fn a_folder_is_found_anew_when_its_repository_or_its_settings_change() {
    let world = World::plain(FILES);
    let inner = || {
        std::thread::sleep(files::FINE_TICK * 2);
        world.worktrees.folder(&world.top.join("src")).unwrap()
    };
    for (script, is_private, name) in [
        ("", true, None),
        ("git init -q", false, None),
        ("git config --global user.name one", false, Some("one")),
        ("git config user.name two", false, Some("two")),
        ("echo src >> .gitignore", true, Some("one")),
        ("git add -f src", false, Some("two")),
        ("rm -rf .git", true, Some("one")),
    ] {
        world.sh(script);
        for _ in 0..3 {
            let folder = inner();
            assert_eq!((folder.is_private(), folder.home.settings.get("user.name")), (is_private, name), "{script}");
        }
    }
}

#[test]
fn the_head_is_the_one_that_git_names() {
    let world = World::plain("git init -q");
    let commit = "git commit -q --allow-empty -m next";
    let alias = "git symbolic-ref refs/heads/alias refs/heads/other; git symbolic-ref HEAD refs/heads/alias";
    for script in [
        "",
        commit,
        "git pack-refs --all",
        commit,
        "git branch other; git checkout -q --detach",
        commit,
        alias,
        "git checkout -q --orphan new",
    ] {
        let expected = world.sh(&format!("{script}\ngit rev-parse -q --verify HEAD || true"));
        assert_eq!(world.folder().snapshot().unwrap().head.unwrap_or_default(), expected, "{script}");
    }
}
