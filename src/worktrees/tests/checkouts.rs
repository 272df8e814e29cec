//! What a worktree holds, and what is left of it afterwards.

use super::*;

#[test]
fn five_subagents_change_one_file_and_leave_nothing_behind() {
    let world = World::new(FIVE_PLACES);
    world.sh("echo stashed >> file; git stash -q; put file 50 user");
    let (state, folder) = (world.git_state(), world.folder());
    let snapshot = folder.snapshot().unwrap();
    std::thread::scope(|scope| {
        for place in [1, 10, 20, 30, 40] {
            let (world, snapshot) = (&world, &snapshot);
            scope.spawn(move || {
                let folder = world.another_host().folder(&world.top).unwrap();
                let mut checkout = folder.checkout(&owner(&place.to_string()), snapshot).unwrap();
                world.sh_in(checkout.path(), &format!("put file {place} agent{place}"));
                assert_eq!(world.merge(&checkout.save().unwrap()), ["Modified file"]);
                assert_eq!(checkout.release().unwrap().work, None);
            });
        }
    });
    assert_eq!(world.sh("grep '[a-z]' file | xargs"), "agent1 agent10 agent20 agent30 agent40 user");
    assert_eq!(world.git_state(), state);
    assert_eq!(
        world.sh("git for-each-ref --format='%(refname)' | xargs; find .git -name '*.lock'"),
        "refs/heads/main refs/stash"
    );
    assert_eq!(world.sh_in(&world.root(""), "find checkouts locks scratch -mindepth 1"), "");
}

#[test]
fn a_worktree_is_the_callers_folder_as_it_is_now() {
    let world = World::new("mkdir src; echo 1 | tee src/a src/b src/c gone > staged; echo '*.log' > .gitignore");
    world.sh(
        "git tag v1; git switch -qc topic; git config user.name Ada; git remote add origin https://example.com/a.git
              echo 2 > staged; git add staged; echo 3 > staged; echo 2 > src/a; rm gone; echo new > src/new
              echo forced > kept.log; git add -f kept.log; git mv src/b src/moved; ln -s a src/link; chmod +x src/c",
    );
    let folder = world.worktrees.folder(&world.top.join("src")).unwrap();
    let checkout = folder.checkout(&owner("a"), &folder.snapshot().unwrap()).unwrap();
    assert_eq!(checkout.path(), folder.checkout_path("a"));
    assert!(checkout.path().ends_with("my 项目/src"));
    assert_eq!(world.files(checkout.top()), world.files(&world.top));
    let view = "git status -sb; git diff; git diff --cached; git log --decorate; git config user.name; git remote -v; git fsck";
    assert_eq!(
        world.sh_in(checkout.top(), view).split("dangling").next().unwrap().trim(),
        world.sh(view).split("dangling").next().unwrap().trim()
    );
    assert_eq!(checkout.release().unwrap().work, None);
}

#[test]
fn a_conflict_writes_nothing_and_is_resolved_in_the_worktree() {
    let world = World::new(FIVE_PLACES);
    let (_first, one) = world.task("a", "put file 5 one");
    let (mut second, two) = world.task("b", "put file 5 two; echo new > other");
    world.merge(&one);
    let before = world.files(&world.top);
    assert_eq!(world.take(&two), conflict(&["file"]));
    assert_eq!(world.files(&world.top), before);

    world.refresh(&mut second);
    assert_eq!(second.conflicts(), ["file"]);
    let marked = world.sh_in(second.path(), "sed -n 5,9p file | sed 's/ [0-9a-f]*^/ /' | xargs");
    assert_eq!(marked, "<<<<<<< {/subagent} two ======= one >>>>>>> {/caller}");
    assert_eq!(second.save().unwrap().work, two.work, "the branch has no markers while the subagent has done nothing");
    world.sh_in(second.path(), "echo more >> other");
    assert_eq!(world.take(&second.save().unwrap()), conflict(&["file"]));
    world.sh_in(second.path(), "seq 1 50 > file; put file 5 both");
    assert_eq!(world.merge(&second.save().unwrap()), ["Modified file", "Added other"]);
    assert_eq!(world.sh("sed -n 4,6p file | xargs"), "4 both 6");
}

#[test]
fn a_continued_subagent_gets_the_callers_changes_and_keeps_its_own() {
    let world = World::new(FIVE_PLACES);
    let (mut checkout, _) = world.task("a", "put file 1 first");
    world.sh("put file 20 user; git commit -qam second; echo new > new");
    world.refresh(&mut checkout);
    assert_eq!(
        world.sh_in(checkout.path(), "grep '[a-z]' file | xargs; git log -1 --format=%s; git status -s"),
        "first user\nsecond\n M file\n?? new"
    );
    let saved = checkout.save().unwrap();
    assert_eq!(listed(&saved.changes), ["Modified file"]);

    // What was merged is not merged again after the user has undone it.
    world.merge(&saved);
    assert!(world.another_host().was_merged(saved.changes.range.after()));
    world.sh("put file 1 1");
    assert_eq!(checkout.save().unwrap().work, None);
    world.refresh(&mut checkout);
    assert_eq!(world.files(checkout.top()), world.files(&world.top));

    world.sh_in(checkout.path(), "put file 30 unwanted; echo x > unwanted");
    let work = checkout.save().unwrap().work.unwrap();
    world.folder().discard(&work).unwrap();
    assert!(!world.worktrees.was_merged(&work.commit));
    assert!(matches!(world.folder().take(&work), Err(Error::Gone(_))));
    world.refresh(&mut checkout);
    assert_eq!(world.files(checkout.top()), world.files(&world.top));
}

#[test]
fn a_released_subagent_gets_its_path_and_its_unmerged_work_back() {
    let world = World::new(FIVE_PLACES);
    let (checkout, _) = world.task("a", "put file 1 first");
    let path = checkout.path().to_owned();
    assert!(matches!(world.folder().checkout(&owner("a"), &world.folder().snapshot().unwrap()), Err(Error::Busy)));
    checkout.release().unwrap();
    world.sh("put file 20 user");
    let (checkout, saved) = world.task("a", "put file 40 second");
    assert_eq!((checkout.path(), world.folder().work().unwrap().len()), (&*path, 1));
    world.merge(&saved);
    assert_eq!(world.sh("grep '[a-z]' file | xargs"), "first user second");
}

#[test]
fn nothing_of_one_task_reaches_the_next() {
    let world = World::new("mkdir src; echo a > src/a; echo b > b; echo c > c; echo '*.log' > .gitignore");
    world.sh("echo secret > env.log");
    let inode = "ls -i src/a";
    let (first, _) = world.task(
        "a",
        "git config alias.x y; echo : > .git/hooks/pre-commit; git tag t; git switch -qc side; echo x > b; git commit -qam x
         echo y > b; git stash -q; rm b; echo z > new; echo z > new.log; echo changed > env.log; git init -q src; git init -q inner
         echo z > inner/file; mkdir -p empty/empty; mkfifo fifo; chmod 444 c; git update-index --assume-unchanged c",
    );
    let reused = world.sh_in(first.path(), inode);
    first.release().unwrap();
    assert!(world.folder().has_spare());
    let second = world.checkout("b");
    assert_eq!(world.sh_in(second.path(), inode), reused);
    let view = "find . -path ./.git -prune -o -print | sort; git ls-files -v; git status -sb; git stash list; git tag
                git branch | grep -v dsh/; git config alias.x || true; test ! -e .git/hooks/pre-commit; ls -l c | cut -c1-3";
    assert_eq!(world.sh_in(second.path(), view), world.sh(view));
    assert_eq!(world.files(second.top()), world.files(&world.top));
}

#[test]
fn a_spare_that_has_waited_is_checked_again() {
    let world = World::new("echo a | tee a b");
    world.checkout("a").release().unwrap();
    world.sh_in(&world.root("spares"), "rm */*/a; echo damaged > \"$(echo */*/b)\"; touch -t 202001010000 */.slot");
    assert_eq!(world.files(world.checkout("b").top()), world.files(&world.top));
}

#[test]
fn the_spares_are_bounded() {
    let world = World::new(FIVE_PLACES);
    let checkouts: Vec<_> = (0..=slot::MAX_SPARES).map(|id| world.checkout(&id.to_string())).collect();
    checkouts.into_iter().for_each(|checkout| drop(checkout.release().unwrap()));
    assert_eq!(fs::read_dir(world.root("spares")).unwrap().count(), slot::MAX_SPARES);
    world.sh_in(&world.root("spares"), "touch -t 202001010000 */.slot");
    world.worktrees.recover();
    assert!(["spares", "checkouts", "scratch"].iter().all(|part| is_empty(&world.root(part))));
}

#[test]
fn an_agents_commits_branches_and_stashes_come_home() {
    let world = World::new(FIVE_PLACES);
    let state = world.git_state();
    let (checkout, saved) = world.task(
        "a",
        "git switch -qc idea; put file 10 idea; git commit -qam idea; git switch -q main
         put file 20 stashed; echo stashed > untracked; git stash -qu
         put file 1 one; git commit -qam one; put file 2 two; git commit -qam two; git tag done; put file 3 three; git gc -q",
    );
    assert_eq!((saved.commits, saved.side_work.len()), (2, 2));
    assert!(checkout.release().unwrap().side_work.is_empty());
    world.sh("git gc -q --prune=now; git fsck --no-dangling");
    let log = world.sh(&format!("git log --format=%s {}", saved.work.as_ref().unwrap().branch));
    assert!(log.contains("\ntwo\n") && log.contains("\none"), "{log}");
    world.merge(&saved);
    assert_eq!(world.sh("grep '[a-z]' file | xargs"), "one two three");
    for work in world.folder().work().unwrap() {
        assert!(work.is_side && matches!(world.folder().take(&work), Ok(Applied::Merged(_))));
    }
    assert_eq!(world.sh("grep '[a-z]' file | xargs; cat untracked"), "one two three idea stashed\nstashed");
    assert_eq!(world.git_state(), state);
}

#[test]
fn commits_that_change_no_file_in_the_end_are_kept_too() {
    let world = World::new(FIVE_PLACES);
    world.sh("put file 1 user");
    let (checkout, saved) = world.task("a", "git commit -qam 'as asked'");
    assert_eq!(saved.work, None);
    assert!(checkout.release().unwrap().side_work.is_empty());
    assert!(world.sh(&format!("git log --format=%s {}", saved.side_work[0].branch)).contains("as asked"));
}

#[test]
fn a_subagent_in_a_worktree_has_subagents_of_its_own() {
    let world = World::new(FIVE_PLACES);
    let (mut lead, _) = world.task("lead", "put file 1 lead; git commit -qam lead; echo staged > new; git add new");
    let folder = world.worktrees.folder(lead.path()).unwrap();
    assert_eq!((folder.top(), folder.home()), (lead.top(), &*world.top));
    let child = folder.checkout(&owner("child"), &folder.snapshot().unwrap()).unwrap();
    assert_eq!(world.files(child.top()), world.files(lead.top()));
    world.sh_in(child.path(), "git status; git fsck; put file 20 child");
    assert!(matches!(folder.take(&child.release().unwrap().work.unwrap()), Ok(Applied::Merged(_))));
    assert_eq!(world.sh("git status -s"), "");
    world.merge(&lead.save().unwrap());
    assert_eq!(world.sh("grep '[a-z]' file | xargs"), "lead child");
}

#[test]
fn work_in_place_is_listed_and_shown() {
    let world = World::new("seq 1 50 > old; echo a > a; echo b > b; echo run > run");
    world.sh("echo user >> a; echo notes > notes");
    let (state, folder) = (world.git_state(), world.folder());
    let before = folder.snapshot().unwrap();
    assert_eq!(folder.changes_since(&before).unwrap().files, []);
    world.sh(r"echo agent >> a; rm b; mv old 'new	名'; printf 'x\0' > bin; chmod +x run; echo notes > .gitignore");
    let changes = folder.changes_since(&before).unwrap();
    assert_eq!(
        serde_json::to_value(&changes.files).unwrap(),
        serde_json::json!([
            { "path": ".gitignore", "kind": "added", "added": 1, "removed": 0 },
            { "path": "a", "kind": "modified", "added": 1, "removed": 0 },
            { "path": "b", "kind": "deleted", "added": 0, "removed": 1 },
            { "path": "bin", "kind": "added" },
            { "path": "new\t名", "kind": "renamed", "from": "old", "added": 0, "removed": 0 },
            { "path": "run", "kind": "modified", "added": 0, "removed": 0, "executable": true },
        ])
    );
    assert_eq!(world.git_state(), state);
    let range: Range = serde_json::from_value(serde_json::to_value(&changes.range).unwrap()).unwrap();
    assert!(world.another_host().patch(&range, &["a"]).unwrap().ends_with(b" a\n user\n+agent\n"));
    let diffs = world.worktrees.diffs(&range, |path| ["a", "b", "bin"].contains(&path)).unwrap();
    let texts: Vec<_> = diffs.iter().map(|diff| (diff.old_text.as_deref(), &*diff.new_text, diff.deleted)).collect();
    assert_eq!(texts, [(Some("a\nuser\n"), "a\nuser\nagent\n", false), (Some("b\n"), "", true)]);
}

#[test]
fn an_edit_of_the_same_size_in_the_same_second_is_seen() {
    let world = World::new("echo 0 > file; git config core.ignoreStat true");
    let folder = world.folder();
    for round in 1..=5 {
        let before = folder.snapshot().unwrap();
        world.sh(&format!("echo {round} > file"));
        assert_eq!(listed(&folder.changes_since(&before).unwrap()), ["Modified file"]);
    }
}

#[test]
fn one_writer_in_place_shuts_out_the_hosts() {
    let world = World::new("");
    let other = Worktrees::new(world.root("../other"), &world.env).folder(&world.top).unwrap();
    let writing = world.folder().try_write().unwrap();
    assert!(writing.is_some() && other.try_write().unwrap().is_none());
    drop(writing);
    assert!(other.try_write().unwrap().is_some());
}

#[test]
fn a_spare_keeps_no_folder_that_the_caller_has_removed() {
    let world = World::new("mkdir old emptied; echo a | tee old/a emptied/a b; echo '*.log' > .gitignore");
    world.task("a", "echo z > old/z.log; rm emptied/a").0.release().unwrap();
    world.sh("git rm -qr old emptied; mkdir logs; echo y > logs/y.log; rm b; mkdir b; echo new | tee b/new b/new.log");
    let view = "find . -name .git -prune -o -print | sort";
    assert_eq!(world.sh_in(world.checkout("b").top(), view), world.sh(view));
}

#[test]
fn a_reused_worktree_costs_few_runs_of_git_and_two_walks() {
    let mut world = World::new("seq 1 50 > file; echo '*.log' > .gitignore");
    world.sh("echo user > new; echo x > env.log");
    world.checkout("a").release().unwrap();
    world.before_git("*", r#"[ -z "$GIT_OPTIONAL_LOCKS" ] || echo "$*" >> "$HOME/runs""#);
    world.task("b", "put file 1 agent");
    let runs = world.sh(r#"cat "$HOME/runs""#);
    let walks = runs.lines().filter(|run| run.contains("--others") && !run.contains(" -- "));
    assert!(walks.count() == 2 && runs.lines().count() <= 31, "{runs}");
}
