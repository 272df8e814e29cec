//! What an agent does to its worktree that is not meant for the caller's folder.

use super::*;

const WORDS: &str = "grep '[a-z]' file | xargs; ls | xargs";

fn edited_world() -> World {
    let world = World::new("seq 1 50 > file; echo gone > gone");
    world.sh("git switch -qc other; echo other > other; git add -A; git commit -qm other; git switch -q main");
    world.sh("put file 1 user; echo notes > notes; rm gone");
    world
}

#[test]
fn a_reset_or_a_stash_leaves_the_callers_edits_in_the_folder() {
    for (undo, put_back) in [
        ("git reset -q --hard", 2),
        ("git reset -q --hard; git clean -qf", 3),
        ("git stash -qu", 3),
        ("git stash -qu; git stash pop -q", 0),
        ("git stash -q; git switch -q other; git switch -q main", 2),
    ] {
        let world = edited_world();
        let (checkout, saved) = world.task("a", &format!("{undo}; put file 30 agent"));
        assert_eq!(saved.side_effects.put_back.len(), put_back, "{undo}");
        assert_eq!(world.merge(&saved), ["Modified file"], "{undo}");
        assert_eq!(world.sh(WORDS), "user agent\nfile notes", "{undo}");
        checkout.release().unwrap();
        assert_eq!(world.folder().work().unwrap(), [], "{undo}");
    }
}

#[test]
fn an_earlier_tasks_reset_does_not_keep_the_next_from_undoing_an_edit() {
    let world = edited_world();
    let (mut checkout, saved) = world.task("a", "git reset -q --hard");
    assert_eq!(saved.work, None);
    world.refresh(&mut checkout);
    world.sh_in(checkout.path(), "put file 1 1");
    assert_eq!(world.merge(&checkout.save().unwrap()), ["Modified file"]);
}

#[test]
fn uncommitted_edits_that_the_work_removes_are_kept() {
    for (undo, restored) in [
        ("git checkout -q file; put file 30 agent", Some("user agent\nfile notes")),
        ("git checkout -q .", Some("user\nfile notes")),
        ("git clean -qf", Some("user\nfile notes")),
        ("git reset -q --hard; put file 2 agent", Some("user\nfile notes")),
        ("put file 1 agent", None),
        ("mv notes moved", None),
    ] {
        let world = edited_world();
        let (checkout, saved) = world.task("a", undo);
        world.merge(&saved);
        assert!(checkout.release().unwrap().side_work.is_empty(), "{undo}");
        assert_eq!(saved.side_work.len(), usize::from(restored.is_some()), "{undo}");
        for work in &saved.side_work {
            assert!(work.is_undone && work.branch.ends_with("-undone"));
            world.folder().take(work).unwrap();
            assert_eq!(Some(&*world.sh(WORDS)), restored, "{undo}");
        }
    }
    let world = World::plain("git init -q; echo a > a; echo b > b");
    assert_eq!(world.task("a", "rm a").1.side_work.len(), 0);
    assert_eq!(world.task("b", "git clean -qf").1.side_work.len(), 1);
}

#[test]
fn the_files_of_another_branch_are_no_part_of_the_work() {
    let world = edited_world();
    let (_looked, saved) = world.task("a", "git stash -q; git switch -q other");
    assert_eq!((saved.work, saved.side_work), (None, vec![]));
    let (_edited, saved) = world.task("b", "git switch -q other; put file 30 agent");
    assert!(saved.side_effects.is_elsewhere);
    assert_eq!(listed(&saved.changes), ["Modified file"]);
    let (_merged, saved) = world.task("c", "git switch -qc mine; git merge -q other");
    assert!(!saved.side_effects.is_elsewhere);
    assert_eq!(listed(&saved.changes), ["Added other"]);
}

#[test]
fn the_worktrees_path_becomes_the_callers() {
    let world = World::new(FIVE_PLACES);
    let (checkout, saved) = world.task("a", r#"echo "data: $(pwd -P)/data" > config; ln -s "$(pwd -P)/file" link"#);
    world.merge(&saved);
    assert_eq!(checkout.release().unwrap().work, None);
    assert_eq!(world.sh("cat config; readlink link"), format!("data: {0}/data\n{0}/file", world.top.display()));
}

#[test]
fn a_save_tells_of_a_switched_branch_and_of_unmerged_work_beneath() {
    let world = World::new(FIVE_PLACES);
    let mut lead = world.checkout("lead");
    let folder = world.worktrees.folder(lead.path()).unwrap();
    let child = folder.checkout(&owner("child"), &folder.snapshot().unwrap()).unwrap();
    world.sh_in(child.path(), "echo a > a");
    let work = child.release().unwrap().work.unwrap();
    world.sh("git switch -qc hotfix");
    let saved = lead.save().unwrap();
    assert_eq!((saved.beneath, saved.switched), (vec![work], Some(("main".into(), "hotfix".into()))));
}

#[test]
fn a_plain_folders_work_is_found_from_a_subfolder_and_after_git_init() {
    let world = World::plain("mkdir src; echo a > src/a");
    world.task("a", "echo b > b").0.release().unwrap();
    let nearest = |path: &str| world.worktrees.folder(&world.top.join(path)).unwrap().nearest_with_work().unwrap();
    assert_eq!(nearest("src").work().unwrap().len(), 1);
    world.sh("git init -q");
    let folder = nearest("");
    folder.take(&folder.work().unwrap()[0]).unwrap();
    assert_eq!((&*world.sh("cat b"), nearest("").is_private()), ("b", false));
}

#[test]
fn a_repository_that_the_agent_makes_in_a_plain_folder_is_kept_whole() {
    for (script, last) in [
        ("git init -q", "The caller's files"),
        ("git init -q; echo b > b; git add -A; git commit -qm mine", "mine"),
        ("rm -rf .git; git init -q; git add -A; git commit -qm mine", "mine"),
    ] {
        let world = World::plain("echo a > a");
        let (checkout, saved) = world.task("a", script);
        assert!(saved.has_made_repository && !checkout.release().unwrap().has_made_repository, "{script}");
        saved.work.iter().for_each(|_| drop(world.merge(&saved)));
        fs::remove_dir_all(world.root("repositories")).unwrap();
        fs::rename(saved.kept_in.join(".git"), world.top.join(".git")).unwrap();
        assert_eq!(world.sh("git fsck --no-dangling; git status -s; git log -1 --format=%s"), last, "{script}");
    }
    let world = World::plain("echo a > a");
    assert!(!world.task("a", "git config user.name a; echo b > a; git commit -qam b").1.has_made_repository);
}
