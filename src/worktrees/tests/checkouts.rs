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
