//! Kills, full disks, failing commands and `git gc`.

use super::*;

#[test]
fn the_work_of_a_dead_host_is_recovered_and_a_live_ones_is_left() {
    let world = World::new(FIVE_PLACES);
    let (live, dead) = (world.checkout("live"), world.checkout("dead"));
    for checkout in [&live, &dead] {
        world.sh_in(checkout.path(), "put file 1 agent");
    }
    world.sh_in(dead.top(), "touch ../.slot/index.lock; echo damaged > ../.slot/index");
    drop(dead);
    let recovered = world.another_host().recover();
    assert!(recovered.stuck.is_empty() && live.path().exists(), "{recovered:?}");
    assert_eq!(recovered.work, world.folder().work().unwrap());
    assert_eq!(recovered.work.iter().map(|work| &work.subagent).collect::<Vec<_>>(), ["dead"]);
}

#[test]
fn a_folder_stays_until_its_work_is_on_a_branch() {
    let mut world = World::new(FIVE_PLACES);
    world.before_git("", "");
    let checkout = world.checkout("a");
    world.sh_in(checkout.path(), "put file 1 agent");
    world.before_git("update-ref", "echo 'No space left on device' >&2; exit 128");
    assert!(checkout.release().unwrap_err().to_string().contains("No space left"));
    assert_eq!(world.worktrees.recover().stuck.len(), 1);
    world.before_git("", "");
    world.sh(r#"mv "$PWD" ../moved"#);
    assert!(world.worktrees.recover().stuck[0].1.to_string().contains("moved or deleted"));
    fs::rename(world.top.with_file_name("moved"), &world.top).unwrap();
    world.folder().take(&world.worktrees.recover().work[0]).unwrap();
    assert_eq!(world.sh("head -1 file"), "agent");
}

#[test]
fn an_agent_that_breaks_or_deletes_its_repository_loses_no_file() {
    for damage in [
        "rm -rf .git",
        "echo x > .git/index",
        "git commit -qam x; rm -r .git/objects/??",
        "rm .git/index; mkfifo .git/index",
    ] {
        let world = World::new(FIVE_PLACES);
        let (checkout, _) = world.task("a", &format!("put file 1 agent; echo new > new; {damage}"));
        assert_eq!(world.merge(&checkout.release().unwrap()), ["Modified file", "Added new"], "{damage}");
    }
}

#[test]
fn git_gc_takes_nothing_that_is_needed() {
    let world = World::new(FIVE_PLACES);
    let gc = "git reflog expire --expire=now --all; git gc -q --prune=now";
    world.sh("put file 20 user; mkdir dir; echo untracked > dir/new");
    let stale = world.folder().snapshot().unwrap();
    world.sh(gc);
    let mut checkout = world.folder().checkout(&owner("a"), &stale).unwrap();
    world.sh(&format!("git commit -q --amend -m other; {gc}"));
    world.sh_in(checkout.path(), "git log; git diff; put file 1 agent");
    world.merge(&checkout.save().unwrap());
    world.sh(gc);
    world.refresh(&mut checkout);
    world.sh_in(checkout.path(), "put file 40 more");
    let saved = checkout.release().unwrap();
    world.sh(gc);
    world.merge(&saved);
    world.sh(gc);
    assert_eq!(world.files(world.checkout("b").top()), world.files(&world.top));
    assert_eq!(world.sh("grep '[a-z]' file | xargs"), "agent user more");
}

#[test]
fn a_write_that_fails_changes_no_file_and_keeps_the_branch() {
    let mut world = World::new("echo old | tee a b gone");
    let (_checkout, saved) = world.task("a", "echo new | tee a b; rm gone; head -c 100000 /dev/zero > z");
    let before = world.files(&world.top);
    // Once for a file that git cannot write whole, and once for the last one that we copy.
    let lose_last = r#"cd "$here"; "$git" "$@"; rm z; exit"#;
    for failure in ["ulimit -f 8", lose_last] {
        world.before_git("checkout-index", failure);
        world.folder().take(saved.work.as_ref().unwrap()).unwrap_err();
        assert_eq!(world.files(&world.top), before);
    }
    world.before_git("", "");
    assert_eq!(world.merge(&saved).len(), 4);
}

#[test]
fn a_merge_that_was_killed_half_way_is_finished_by_taking_it_again() {
    let world = World::new("seq 1 50 > a; seq 101 150 > b; seq 201 250 > old");
    let (_checkout, saved) = world.task("a", "put a 1 agent; put b 1 agent; mv old moved");
    world.sh("put a 20 user; put b 20 user; put old 20 user");
    world.sh(&format!("put a 1 agent; cp old moved; echo half > .0123456789ab{}", write::DRAFT));
    assert_eq!(world.merge(&saved), ["Modified b", "Deleted old"]);
    assert_eq!(
        world.sh("grep -h '[a-z]' a b moved | xargs; ls -A | xargs"),
        "agent user agent user user\n.git a b moved"
    );
}

#[test]
fn a_git_that_hangs_is_ended() {
    let mut world = World::new("");
    world.before_git("status", "exec sleep 600");
    let run = world.folder().home.git(&["status"]).within(std::time::Duration::from_millis(50));
    assert!(matches!(run.done(), Err(Error::Timeout { .. })));
}

#[test]
fn commits_come_home_while_a_ref_is_being_deleted() {
    let world = World::new(FIVE_PLACES);
    let mut checkout = world.checkout("a");
    world.sh_in(
        checkout.path(),
        "echo x > x; git stash -qu; git switch -qc idea; put file 1 idea; git commit -qam idea; git switch -q main",
    );
    // This is how git sees a ref that went between the listing of its folder and the reading of its file.
    world.sh(": > .git/refs/dsh-gone");
    let saved = checkout.save().unwrap();
    assert!(saved.side_work.len() == 2 && saved.ignored.is_empty(), "{saved:?}");
}
