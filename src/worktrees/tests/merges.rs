//! What reaches the caller's files, and what must not.

use super::*;

#[test]
fn every_kind_of_change_arrives() {
    let world = World::new(
        "seq 1 50 > old; mkdir -p dir/deep linked; echo x | tee run gone file dir/deep/a linked/a; ln -s run link",
    );
    let (checkout, saved) = world.task(
        "a",
        r#"mkdir -p new/folder; mv old new/folder/moved; printf '\0\1\2' > binary; chmod +x run; rm gone; : > empty; echo y > './-a "b" 名'
           rm file; mkdir file; echo y > file/inner; rm -r dir; echo y > dir; rm link; echo y > link; rm -r linked; ln -s new linked"#,
    );
    world.merge(&saved);
    assert_eq!(world.files(&world.top), world.files(checkout.top()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_need_not_be_text() {
    let world = World::new("");
    let (_checkout, saved) = world.task("a", r#"echo x > "$(printf 'a\377\nb')""#);
    world.merge(&saved);
    assert_eq!(world.sh(r#"cat "$(printf 'a\377\nb')""#), "x");
}

#[test]
fn the_user_edits_renames_and_switches_branch_meanwhile() {
    let world = World::new(FIVE_PLACES);
    let (_checkout, saved) = world.task("a", "put file 1 agent");
    world.sh("git switch -qc other; git mv file renamed; put renamed 20 committed; git commit -qam other; put renamed 40 user; chmod 600 renamed");
    let state = world.git_state();
    assert_eq!(world.merge(&saved), ["Modified renamed"]);
    assert_eq!(
        world.sh("grep '[a-z]' renamed | xargs; ls -l renamed | cut -c1-10"),
        "agent committed user\n-rw-------"
    );
    assert_eq!(world.git_state(), state);
}

#[test]
fn an_edit_between_plan_and_apply_is_never_overwritten() {
    let world = World::new(FIVE_PLACES);
    let (_checkout, saved) = world.task("a", "put file 1 agent; echo agent > new");
    let folder = world.folder();
    let plan = folder.plan(saved.work.as_ref().unwrap()).unwrap();
    world.sh("put file 1 user");
    assert_eq!(folder.apply(&plan).unwrap(), Some(conflict(&["file"])));
    world.sh("put file 1 1; echo user > new");
    assert_eq!(folder.apply(&plan).unwrap(), Some(conflict(&["new"])));
    world.sh("rm new; mv file unplanned");
    assert_eq!(folder.apply(&plan).unwrap(), None);
    world.sh("mv unplanned file; put file 20 user");
    assert!(matches!(folder.apply(&plan).unwrap(), Some(Applied::Merged(_))));
    assert_eq!(world.sh("grep '[a-z]' file | xargs"), "agent user");
}

#[test]
fn an_edit_while_the_merge_is_written_is_never_overwritten() {
    let mut world = World::new(FIVE_PLACES);
    let (_checkout, saved) = world.task("a", "put file 1 agent");
    world.before_git("checkout-index", "grep -q late file || echo late >> file");
    world.merge(&saved);
    assert_eq!(world.sh("grep '[a-z]' file | xargs; ls -A | xargs"), "agent late\n.git file");
}

#[test]
fn a_file_that_the_caller_ignores_is_not_overwritten() {
    let world = World::new("echo '*.local' > .gitignore");
    let (mut checkout, saved) = world.task("a", "echo agent | tee a.local > b.local; git add -f a.local b.local");
    world.sh("echo user > a.local");
    assert_eq!(world.take(&saved), conflict(&["a.local"]));
    world.refresh(&mut checkout);
    assert_eq!(world.sh_in(checkout.path(), "grep -v '[<=>]' a.local | xargs; echo both > a.local"), "agent user");
    assert_eq!(world.merge(&checkout.save().unwrap()), ["Modified a.local", "Added b.local"]);
}

#[test]
fn a_changed_gitignore_neither_merges_copies_nor_hides_work() {
    let world = World::new(
        r"printf '.env\nnode_modules\n*.out\n' > .gitignore; echo old > tracked.out; git add -f tracked.out",
    );
    world.sh("echo secret > .env; mkdir -p node_modules/a; echo a > node_modules/a/index.js; echo user > notes");
    let (checkout, saved) = world.task(
        "a",
        r"cat .env node_modules/a/index.js; printf 'notes\nreport\n' > .gitignore; echo agent | tee -a notes tracked.out report new.out; git add -A",
    );
    assert_eq!(world.merge(&saved), ["Modified .gitignore", "Added new.out", "Modified notes", "Modified tracked.out"]);
    checkout.release().unwrap();
    assert_eq!(world.sh_in(&saved.kept_in, "ls -A; cat report"), "report\nagent");
}

#[test]
fn nothing_is_written_through_a_link_or_over_ignored_files() {
    let world = World::new(r"mkdir dir ../outside; echo a > dir/a; printf 'out\n*.log\n' > .gitignore");
    let (_a, through_ignored) = world.task("a", "mkdir out; echo x > out/x; git add -f out");
    let (_b, over_ignored) = world.task("b", "rm -r dir; echo file > dir");
    let (_c, through_tracked) = world.task("c", "echo new > dir/new; echo more >> dir/a");
    world.sh("ln -s ../outside out; echo log > dir/a.log");
    assert_eq!(world.take(&through_ignored), conflict(&["out/x"]));
    assert_eq!(world.take(&over_ignored), conflict(&["dir"]));
    world.sh("mv dir/* ../outside; rmdir dir; ln -s ../outside dir");
    assert!(matches!(world.take(&through_tracked), Applied::Conflict(_)));
    assert_eq!(world.sh("cd ../outside; ls | xargs; cat a"), "a a.log\na");
}

#[test]
fn a_conflict_without_markers_is_not_won_by_doing_nothing() {
    let world = World::new(r"printf '\0base' > image; echo base > doomed");
    let (mut checkout, saved) = world.task("a", r"printf '\0agent' > image; echo agent > swap; echo agent > doomed");
    world.sh(r"printf '\0user' > image; mkdir swap; echo user > swap/inner; rm doomed");
    assert_eq!(world.take(&saved), conflict(&["doomed", "image", "swap"]));
    world.refresh(&mut checkout);
    assert_eq!(
        world.sh_in(checkout.path(), "ls | xargs; touch other"),
        "doomed~subagent image image~caller swap swap~subagent"
    );
    assert_eq!(world.take(&checkout.save().unwrap()), conflict(&["doomed", "image", "swap"]));
    world.sh_in(
        checkout.path(),
        "mv image~caller image; mv swap~subagent swap/mine; mv doomed~subagent doomed; rm other",
    );
    assert_eq!(world.merge(&checkout.save().unwrap()), ["Added doomed", "Added swap/mine"]);
}

#[test]
fn line_endings_stay_as_the_caller_has_them() {
    for setting in [
        "git config core.autocrlf true",
        "git config core.autocrlf input",
        "echo '* text eol=crlf' > .gitattributes",
        "",
    ] {
        let world = World::new(&format!(
            "{setting}\n{}",
            r"printf '1\r\n2\r\n' | tee crlf idle; printf '1\n2\n' > lf; printf '1\r\n2\n' > mixed"
        ));
        let (_checkout, saved) = world.task("a", "for f in crlf lf; do tr 1 x < $f > new; mv new $f; done");
        assert_eq!(world.merge(&saved), ["Modified crlf", "Modified lf"], "{setting}");
        let read = |name| fs::read_to_string(world.top.join(name)).unwrap();
        assert_eq!(
            ["crlf", "lf", "idle", "mixed"].map(read),
            ["x\r\n2\r\n", "x\n2\n", "1\r\n2\r\n", "1\r\n2\n"],
            "{setting}"
        );
    }
}

#[test]
fn a_new_file_is_written_by_the_attributes_that_come_with_it() {
    let world = World::new("echo '*.png binary' > .gitattributes");
    let (checkout, saved) = world.task("a", r"echo '*.bat eol=crlf' >> .gitattributes; printf 'a\r\n' > run.bat");
    world.merge(&saved);
    assert_eq!(world.files(&world.top), world.files(checkout.top()));
}

#[test]
fn a_filtered_file_is_merged_as_it_is_on_the_disk() {
    let world = World::new(
        r#"echo 'touch "$HOME/ran"; grep -v output' > strip.sh; echo 'notebook filter=strip' > .gitattributes
           git config filter.strip.clean 'sh strip.sh'; seq 1 50 > notebook; put notebook 20 output; touch -t 202001010000 notebook"#,
    );
    world.sh("rm ../ran");
    let (_checkout, saved) = world.task("a", "grep output notebook; put notebook 1 agent");
    world.merge(&saved);
    assert_eq!(world.sh("test ! -e ../ran; grep '[a-z]' notebook | xargs"), "agent output");
}

#[test]
fn git_crypt_keeps_a_secret_off_the_branch() {
    // This stands in for git-crypt, which is started in the same way.
    let world = World::new(
        r#"mkdir ../bin; printf '#!/bin/sh\ntest -e "$(git rev-parse --git-dir)/git-crypt" && tr a-z n-za-m\n' > ../bin/git-crypt
           chmod +x ../bin/git-crypt; mkdir .git/git-crypt; echo 'secret filter=git-crypt' > .gitattributes; echo hello > secret
           for way in clean smudge; do git config filter.git-crypt.$way "git-crypt $way"; done"#,
    );
    let (_checkout, saved) = world.task("a", "grep hello secret; echo world >> secret");
    assert_eq!(world.sh(&format!("git show {}:secret", saved.work.as_ref().unwrap().branch)), "uryyb\njbeyq");
    world.merge(&saved);
    assert_eq!(world.sh("cat secret"), "hello\nworld");
}

#[test]
fn no_hook_driver_or_signing_program_runs() {
    let world = World::new(&format!("{FIVE_PLACES}; echo 'file merge=ours' > .gitattributes"));
    let arm = r#"printf '#!/bin/sh\ntouch "$HOME/ran"; exit 1\n' > "$HOME/trap"; chmod +x "$HOME/trap"; mkdir -p .git/hooks
        for hook in pre-commit post-checkout post-merge post-index-change reference-transaction; do cp "$HOME/trap" .git/hooks/$hook; done
        for key in core.fsmonitor gpg.program merge.ours.driver diff.external diff.x.textconv; do git config $key "$HOME/trap"; done
        git config commit.gpgSign true; git config user.useConfigOnly true"#;
    world.sh(arm);
    let filter = r#"for key in clean smudge; do git config filter.x.$key "$HOME/trap"; done; echo '* filter=x diff=x' >> .gitattributes"#;
    let (mut checkout, saved) = world.task("a", &format!("{arm}\n{filter}; put file 1 agent"));
    // An agent in place can write the settings of a repository that it made.
    world.sh(r#"for key in filter.x.clean filter.x.smudge filter.lfs.process; do git config $key "$HOME/trap"; done
                printf 'file filter=x\nother filter=lfs\n' > .git/info/attributes; touch other; put file 20 user"#);
    world.worktrees.patch(&saved.changes.range, &[]).unwrap();
    world.refresh(&mut checkout);
    world.sh("put file 40 later");
    world.merge(&checkout.release().unwrap());
    assert_eq!(world.sh("test ! -e ../ran; grep '[a-z]' file | xargs"), "agent user later");
}

#[test]
fn a_branch_that_the_user_has_taken_over_is_left_alone() {
    let world = World::new(FIVE_PLACES);
    let (mut checkout, saved) = world.task("a", "put file 1 agent");
    let work = saved.work.unwrap();
    assert!(work.branch.starts_with("dsh/fix-the-login-") && work.folder == world.top);
    world.sh(&format!("git switch -q {}", work.branch));
    assert!(matches!(world.folder().discard(&work), Err(Error::CheckedOut(_))));
    world.sh_in(checkout.path(), "put file 20 more");
    world.merge(&checkout.save().unwrap());
    assert_eq!(world.sh("git rev-parse HEAD; grep '[a-z]' file | xargs"), format!("{}\nagent more", work.commit));
    world.sh("git commit -qam mine");
    assert_eq!(world.folder().work().unwrap(), []);
}

#[test]
fn a_label_stays_text_and_a_branch_named_dsh_is_no_obstacle() {
    let world = World::new("");
    world.sh("git branch dsh");
    let (folder, label) = (world.folder(), "修复 ../x.lock\n\nSubagent: \"b\"\0");
    let owner = Owner { subagent: "../a\n".into(), label: label.into() };
    let checkout = folder.checkout(&owner, &folder.snapshot().unwrap()).unwrap();
    world.sh_in(checkout.path(), "touch new");
    let work = checkout.release().unwrap().work.unwrap();
    assert_eq!((&work.subagent, &*work.label), (&owner.subagent, label));
    assert!(work.branch.starts_with("dsh-work/修复-x-lock-"), "{}", work.branch);
}
