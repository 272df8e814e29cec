//! Folders and repositories of every shape.

use super::*;

/// Has a subagent change `file` and add `new`, and checks that it saw what the user sees and that only these changed.
#[track_caller]
fn round_trip(world: &World) {
    let state = world.git_state();
    let checkout = world.checkout("a");
    assert_eq!(world.files(checkout.top()), world.files(&world.top));
    let view = "git status -s; git ls-files -sv; git log --format=%H 2>&1 || true; git branch --show-current";
    assert_eq!(world.sh_in(checkout.top(), view), world.sh(&format!("export GIT_OPTIONAL_LOCKS=0; {view}")));
    world.sh_in(checkout.path(), "echo agent >> file; echo agent > new");
    let expected = world.files(checkout.top());
    assert_eq!(world.merge(&checkout.release().unwrap()), ["Modified file", "Added new"]);
    assert_eq!((world.files(&world.top), world.git_state()), (expected, state));
}

#[test]
fn a_repository_with_no_commit() {
    round_trip(&World::plain("git init -q; echo a > file; echo b > staged; git add staged"));
    let world = World::plain("git init -q");
    let (_checkout, saved) = world.task("a", "echo a > file; git add file; git commit -qm first");
    assert_eq!((saved.commits, world.merge(&saved)), (1, vec!["Added file".to_owned()]));
}

#[test]
fn a_rebase_with_an_unmerged_index() {
    let world = World::new(FIVE_PLACES);
    world.sh("git switch -qc topic; put file 1 topic; git commit -qam topic; git switch -q main; put file 1 main; git commit -qam main
              git switch -q topic; git rebase main || true; grep '<<<' file");
    round_trip(&world);
    world.sh("git add file; GIT_EDITOR=true git rebase --continue");
}

#[test]
fn a_linked_worktree_and_a_shallow_clone() {
    for make in ["git worktree add -q ../second", r#"git clone -q --depth 1 "file://$PWD" ../second"#] {
        let mut world = World::new(FIVE_PLACES);
        world.sh(&format!("git commit -q --allow-empty -m second; {make}"));
        world.top.set_file_name("second");
        round_trip(&world);
    }
}

#[test]
fn other_formats_of_objects_and_the_index() {
    round_trip(&World::plain("git init -q --object-format=sha256; echo a > file; git add file; git commit -qm first"));
    round_trip(&World::new("git config core.splitIndex true; git config feature.manyFiles true; echo a > file"));
}

#[test]
fn refs_in_a_table_where_git_has_them() {
    round_trip(&World::plain(
        "GIT_DEFAULT_REF_FORMAT=reftable git init -q; echo a > file; git add file; git commit -qm a",
    ));
}

#[test]
fn a_partial_clone_needs_no_server() {
    let mut world = World::new("git config uploadpack.allowFilter true; mkdir out; echo a > file; echo b > out/b");
    world.sh(r#"git clone -q --sparse --filter=blob:none "file://$PWD" ../partial; rm -rf .git"#);
    world.top.set_file_name("partial");
    round_trip(&world);
}

#[test]
fn files_that_git_is_told_not_to_look_at() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let world = World::new("echo a | tee file other");
        world.sh(&format!("git update-index {flag} file other; echo local | tee file other"));
        round_trip(&world);
    }
}

#[test]
fn a_sparse_checkout() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let world = World::new("mkdir in out; echo a | tee file in/a out/a");
        world.sh(&format!("git sparse-checkout set --cone {index} in; test ! -e out"));
        round_trip(&world);
    }
}

fn with_submodule() -> World {
    World::new(
        "git init -q ../lib; (cd ../lib; seq 1 50 > code; echo x > tracked.log; echo built > .gitignore; git add -A; git commit -qm lib)
         echo '*.log' > .gitignore; echo a > file; git -c protocol.file.allow=always submodule -q add ../lib lib",
    )
}

#[test]
fn submodules_and_nested_repositories_are_there_and_their_edits_arrive() {
    let world = with_submodule();
    world.sh("put lib/code 40 user; echo b > lib/built; git init -q nested; cd nested; echo a > a; git add a; git commit -qm a");
    round_trip(&world);
    let (checkout, saved) = world.task(
        "b",
        "test \"$(git -C lib status -s)\" = ' M code'; put lib/code 1 agent; echo new > lib/new; git -C lib commit -qam agent
         echo agent >> nested/a; git init -q made; cd made; echo a > a; git add a; git commit -qm a",
    );
    assert_eq!(world.merge(&saved), ["Modified lib/code", "Added lib/new", "Added made/a", "Modified nested/a"]);
    assert_eq!(world.sh("grep '[a-z]' lib/code | xargs; git -C lib status -s"), "agent user\n M code\n?? new");
    checkout.release().unwrap();
    assert_eq!(world.sh_in(&saved.kept_in, "git -C lib log -1 --format=%s; git -C made log --format=%s"), "agent\na");
}

#[test]
fn a_submodule_that_the_agent_fetches_is_kept_and_not_merged() {
    let world = with_submodule();
    world.sh("git submodule -q deinit lib");
    round_trip(&world);
    let (_checkout, saved) = world.task("b", r#"git clone -q "$HOME/lib" lib; echo agent >> lib/code"#);
    assert_eq!(saved.work, None);
    assert_eq!(world.sh_in(&saved.kept_in, "tail -1 lib/code"), "agent");
}

#[test]
fn a_plain_folder_and_an_ignored_one_get_a_private_repository() {
    let mut ignored = World::new("echo scratch > .gitignore; mkdir scratch");
    ignored.top.push("scratch");
    for world in [World::plain(""), ignored] {
        world.sh(
            r"printf 'a\r\n' > file; echo '* text=auto' > .gitattributes; mkdir node_modules; echo a > node_modules/a",
        );
        assert!(world.folder().is_private() && world.folder().top() == world.top);
        let (checkout, saved) =
            world.task("a", r#"test -z "$(git status -s)"; cat node_modules/a; echo b >> file; git commit -qam b"#);
        checkout.release().unwrap();
        assert_eq!(world.merge(&saved), ["Modified file"]);
        assert_eq!(world.sh("cat file; ls -A | xargs"), "a\r\nb\n.gitattributes file node_modules");
    }
}

#[test]
fn too_many_untracked_bytes_are_refused_but_do_not_stop_a_merge() {
    let world = World::new(FIVE_PLACES);
    let (_checkout, saved) = world.task("a", "put file 1 agent");
    fs::File::create(world.top.join("data")).unwrap().set_len(scan::MAX_UNTRACKED_BYTES + 1).unwrap();
    let refusal = world.folder().snapshot().err().unwrap().to_string();
    assert!(refusal.contains("20000 files and 256 MB"), "{refusal}");
    assert_eq!(world.merge(&saved), ["Modified file"]);
}

#[test]
fn a_folder_that_cannot_have_worktrees_says_why() {
    let world = World::new("mkdir ../bin");
    let refusal = |env: &Env, path: &Path| Worktrees::new(world.root(""), env).folder(path).err().unwrap().to_string();
    assert!(refusal(&world.env, world.scratch.path()).contains("the whole home folder"));
    assert!(refusal(&world.env, &world.top.join(".git")).contains("must be run in a work tree"));
    assert!(refusal(&world.env, &world.top.join("missing")).contains("missing"));
    world.sh(r#"git config core.worktree "$HOME""#);
    assert!(refusal(&world.env, &world.top).contains("names another folder"));
    let bare: Env = [("PATH".to_owned(), world.scratch.path().join("bin").display().to_string())].into();
    assert_eq!(refusal(&bare, &world.top), "git is not on the PATH");
    world.sh(r"printf '#!/bin/sh\necho git version 2.34.1\n' > ../bin/git; chmod +x ../bin/git");
    assert_eq!(refusal(&bare, &world.top), "git 2.38 or later is needed, and this is git version 2.34.1");
}

#[test]
fn the_hosts_git_variables_and_a_root_inside_the_folder_do_no_harm() {
    let mut world = World::new("echo a > file");
    let mut env = world.env.clone();
    env.extend(
        ["GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"].map(|name| (name.to_owned(), "/nowhere".to_owned())),
    );
    world.worktrees = Worktrees::new(world.top.join("state/root"), &env);
    let (_first, _) = world.task("a", "echo a > a");
    let (second, saved) = world.task("b", "echo b > b");
    assert_eq!(world.sh_in(second.path(), "ls | xargs"), "b file");
    assert_eq!(world.merge(&saved), ["Added b"]);
}

#[test]
fn our_copy_of_any_index_is_read_as_git_reads_it() {
    for (init, form) in [
        ("", "git update-index --index-version 4"),
        ("", "git update-index --split-index"),
        ("", "git sparse-checkout set --sparse-index kept"),
        (
            "",
            "git update-index --assume-unchanged a; git update-index --skip-worktree ab; echo x > new; git add -N new",
        ),
        ("--object-format=sha256", ""),
    ] {
        let files = "mkdir kept out; echo 1 | tee a ab abc abcd abcde abcdef abcdefg abcdefgh kept/名 out/x";
        let world = World::plain(&format!("git init -q {init}; {files}; git add -A; git commit -qm first; {form}"));
        let folder = world.folder();
        let before = folder.snapshot().unwrap();
        world.sh("echo 2 | tee a ab abcdefgh");
        assert_eq!(
            listed(&folder.changes_since(&before).unwrap()),
            ["Modified a", "Modified ab", "Modified abcdefgh"],
            "{form}"
        );
        let (stored, id_bytes) = (fs::read(folder.index()).unwrap(), folder.home.settings.id_bytes());
        let paths = git::terminated(index::parse(&stored, id_bytes).unwrap().known.iter().map(|known| known.path));
        assert_eq!(paths, folder.git(&["ls-files", "-z"]).bytes().unwrap(), "{form}");
        let staged = folder.git(&["ls-files", "-z", "--stage"]).bytes().unwrap();
        let infos: Vec<_> = git::records(&staged).map(|it| git::split_at_byte(it, b'\t').unwrap().0).collect();
        let known = index::parse(&stored, id_bytes).unwrap().known;
        for (known, own) in known.iter().zip(&infos) {
            assert!(infos.iter().all(|info| known.matches(info) == (info == own)), "{form}");
        }
        let tree = index::parse(&stored, id_bytes).unwrap().tree;
        assert_eq!(tree, folder.git(&["write-tree"]).line().ok(), "{form}");
        let whole = index::parse(&stored, id_bytes).map(|index| index.known);
        assert!(
            (0..stored.len())
                .map(|end| index::parse(&stored[..end], id_bytes).map(|index| index.known))
                .all(|cut| cut.is_none() || cut == whole)
        );
    }
}
