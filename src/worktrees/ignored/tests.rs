use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::prelude::*;
use tempfile::TempDir;

use super::choice::{LIMITS, Limits, Size};
use super::*;
use crate::process::Env;
use crate::worktrees::files::remove_all;

/// Two checkouts in which everything but `tracked` is ignored.
struct Pair {
    scratch: TempDir,
    caller: PathBuf,
    worktree: PathBuf,
    state: PathBuf,
    kept: PathBuf,
}

fn write(top: &Path, files: &[(&str, &str)]) {
    for (path, text) in files {
        fs::create_dir_all(top.join(path).parent().unwrap()).unwrap();
        fs::write(top.join(path), text).unwrap();
    }
}

fn listed(top: &Path) -> Vec<PathBuf> {
    let names = fs::read_dir(top).unwrap().map(|entry| PathBuf::from(entry.unwrap().file_name()));
    names.filter(|name| name != "tracked" && name != include::FILE).collect()
}

/// The text of each file, and the target of each link.
fn content(top: &Path) -> BTreeMap<String, String> {
    let (mut all, mut paths) = (BTreeMap::new(), vec![top.to_owned()]);
    while let Some(path) = paths.pop() {
        let name = path.strip_prefix(top).unwrap().display().to_string();
        if let Ok(target) = path.read_link() {
            all.insert(name, format!("-> {}", target.display()));
        } else if let Ok(entries) = path.read_dir() {
            paths.extend(entries.map(|entry| entry.unwrap().path()));
        } else if let Ok(text) = fs::read_to_string(&path) {
            all.insert(name, text);
        }
    }
    all
}

fn names(top: &Path) -> Vec<String> {
    content(top).into_keys().collect()
}

impl Pair {
    fn new(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let [caller, worktree, state, kept] =
            ["app", "one/app", "state", "kept"].map(|name| scratch.path().canonicalize().unwrap().join(name));
        [&caller, &worktree, &state].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        let pair = Self { scratch, caller, worktree, state, kept };
        for (path, text) in files {
            write(&pair.caller, &[(path, &text.replace("TOP", pair.caller.to_str().unwrap()))]);
        }
        pair
    }

    fn ignored(&self) -> Ignored<'_> {
        Ignored { worktree: &self.worktree, state: &self.state }
    }

    fn bring(&self, start: Start) -> Vec<LeftOut> {
        self.ignored().bring(&self.caller, &listed(&self.caller), &listed(&self.worktree), start).unwrap()
    }

    fn collect(&self) -> Produced {
        self.ignored().collect(&self.caller, &listed(&self.worktree), &self.kept).unwrap()
    }

    fn rename(&mut self, name: &str) {
        let path = self.caller.with_file_name(name);
        fs::rename(&self.worktree, &path).unwrap();
        self.worktree = path;
    }

    /// With the worktree's path as `HERE` and the caller's as `TOP`.
    fn read(&self, path: &str) -> String {
        let text = content(&self.worktree).remove(path).unwrap();
        text.replace(self.worktree.to_str().unwrap(), "HERE").replace(self.caller.to_str().unwrap(), "TOP")
    }
}

fn left_out(path: &str, reason: Reason) -> LeftOut {
    LeftOut { path: path.to_owned(), reason }
}

#[test]
fn dependencies_settings_and_output_come_along_and_caches_do_not() {
    let wanted = [
        ".env",
        "any/CACHEDIR.TAG",
        "any/pyvenv.cfg",
        "dist/index.js",
        "node_modules/a/.cache/x",
        "node_modules/a/b.pid",
        "vendor/lib/CMakeCache.txt",
    ];
    let unwanted = [
        ".claude/worktrees/x/a",
        ".next/a",
        "__pycache__/a.pyc",
        "any/lib/__pycache__/a.pyc",
        "build/CMakeCache.txt",
        "node_modules/.cache/x",
        "server.pid",
        "target/CACHEDIR.TAG",
    ];
    let pair = Pair::new(&wanted.iter().chain(&unwanted).map(|path| (*path, "text")).collect::<Vec<_>>());
    write(&pair.caller, &[(".claude/worktrees/x/.git", "gitdir: /app/.git/worktrees/x")]);
    fs::set_permissions(pair.caller.join(".env"), fs::Permissions::from_mode(0o500)).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(pair.caller.join("dist/socket")).unwrap();

    assert_eq!(pair.bring(Start::Fresh), ["build", "target"].map(|path| left_out(path, Reason::BuildFolder)));
    assert_eq!(names(&pair.worktree), wanted);
    let [source, copy] = [&pair.caller, &pair.worktree].map(|top| top.join(".env").metadata().unwrap());
    assert_eq!((copy.nlink(), copy.mode(), copy.modified().unwrap()), (1, source.mode(), source.modified().unwrap()));
    assert_eq!(pair.collect(), Produced::default());
    assert!(!pair.kept.exists());
}

#[test]
fn what_is_too_large_is_left_out_whole_and_named() {
    let long = "x".repeat(900);
    let pair = Pair::new(&[
        (".env", "DATA=TOP/data/a\nDB=TOP/database"),
        ("data/a", &long),
        ("data/b", &long),
        ("many/1", ""),
        ("many/2", ""),
        ("many/3", ""),
        ("many/4", ""),
        ("one", &long[..800]),
        ("two", &long),
        ("node_modules/a", &long),
        ("node_modules/b", &long),
    ]);
    let limits = Limits { each: Size { files: 4, bytes: 1000 }, all: Size { files: 99, bytes: 1500 }, ..LIMITS };
    let left = pair.ignored().bring_within(&limits, &pair.caller, &listed(&pair.caller), &[], Start::Fresh).unwrap();
    assert_eq!(names(&pair.worktree), [".env", "node_modules/a", "node_modules/b", "one"]);
    assert!(LeftOut::note(&left).unwrap().en.ends_with("unless .worktreeinclude lists them: data, many, two."));
    assert_eq!(pair.read(".env"), "DATA=TOP/data/a\nDB=HERE/database");
}

#[test]
fn worktreeinclude_replaces_the_choice_however_it_was_saved() {
    let patterns = ".env\n# a comment\n\n/target/\ndata/\n!data/raw\nnode_modules/a/\n*.key  \n";
    let saved =
        [patterns.to_owned(), format!("\u{feff}{}", patterns.replace('\n', "\r\n")), patterns.replace('\n', "\r")];
    let wanted = [".claude/rules", ".env", "certs/a.key", "data/a", "node_modules/a/x", "target/CACHEDIR.TAG"];
    let unwanted = ["__pycache__/a", "certs/a.txt", "data/raw/a", "dist/a", "node_modules/b/x", "vendor/.env"];
    for text in saved {
        let pair = Pair::new(&wanted.iter().chain(&unwanted).map(|path| (*path, "")).collect::<Vec<_>>());
        write(&pair.caller, &[(include::FILE, &text)]);
        for _ in 0..2 {
            assert_eq!(pair.bring(Start::Fresh), ["dist", "vendor"].map(|path| left_out(path, Reason::NotIncluded)));
            assert_eq!(names(&pair.worktree), wanted);
        }
    }
    let pair = Pair::new(&[(include::FILE, ".env\n[z-a]\n"), (".env", "")]);
    let error = pair.ignored().bring(&pair.caller, &listed(&pair.caller), &[], Start::Fresh).unwrap_err();
    assert!(error.to_string().contains(".worktreeinclude: line 2"), "{error}");
}

#[test]
fn paths_into_the_checkout_follow_each_rename_and_nothing_else_is_copied_again() {
    let mut pair = Pair::new(&[
        (".env", "A=TOP\nB=sqlite:///TOP/db\nC=TOP2/x\nD=/srvTOP/x"),
        ("env/pyvenv.cfg", ""),
        ("env/lib/site-packages/app.pth", "TOP/src\n"),
        ("env/lib/site-packages/app.dist-info/direct_url.json", "\"file://TOP\""),
        ("node_modules/.bin/tool", "NODE_PATH=\"TOP/node_modules:TOP/x\""),
        ("node_modules/a/index.js", "plain"),
    ]);
    let outside = pair.caller.with_file_name("lib");
    symlink(&pair.caller, pair.caller.with_file_name("alias")).unwrap();
    let alias = pair.caller.with_file_name("alias/tracked");
    write(&pair.caller, &[("env/lib/site-packages/alias.pth", alias.to_str().unwrap())]);
    let links = [
        ("absolute", pair.caller.join("tracked"), "HERE/tracked"),
        ("aliased", alias, "HERE/tracked"),
        ("around", "../../app/tracked".into(), "HERE/tracked"),
        ("relative", "../tracked".into(), "../tracked"),
        ("leaving", "../../lib".into(), outside.to_str().unwrap()),
    ];
    links.iter().for_each(|(name, target, _)| symlink(target, pair.caller.join("node_modules").join(name)).unwrap());

    let mut changed = Vec::new();
    for name in ["first", "other"] {
        pair.rename(name);
        pair.bring(Start::Fresh);
        assert_eq!(pair.read(".env"), "A=HERE\nB=sqlite:///HERE/db\nC=TOP2/x\nD=/srvTOP/x");
        assert_eq!(pair.read("env/lib/site-packages/app.pth"), "HERE/src\n");
        assert_eq!(pair.read("env/lib/site-packages/alias.pth"), "HERE/tracked");
        assert_eq!(pair.read("env/lib/site-packages/app.dist-info/direct_url.json"), "\"file://HERE\"");
        assert_eq!(pair.read("node_modules/.bin/tool"), "NODE_PATH=\"HERE/node_modules:HERE/x\"");
        for (name, _, target) in &links {
            assert_eq!(pair.read(&format!("node_modules/{name}")), format!("-> {target}"));
        }
        changed.push(manifest::stamp(&pair.worktree.join("node_modules/a/index.js").metadata().unwrap()));
    }
    assert_eq!(changed[0], changed[1]);
}

#[test]
fn a_python_script_starts_from_a_path_with_a_space() {
    let mut pair = Pair::new(&[("env/pyvenv.cfg", ""), ("env/bin/tool", "#!TOP/env/bin/python -I\n")]);
    fs::set_permissions(pair.caller.join("env/bin/tool"), fs::Permissions::from_mode(0o755)).unwrap();
    symlink(which::which("echo").unwrap(), pair.caller.join("env/bin/python")).unwrap();
    pair.rename("with space");
    pair.bring(Start::Fresh);
    let said = Command::new("sh").arg("env/bin/tool").arg("x").current_dir(&pair.worktree).output().unwrap().stdout;
    assert_eq!(String::from_utf8(said).unwrap(), "-I env/bin/tool x\n");
}

#[test]
fn nothing_is_written_through_a_link_or_over_a_tracked_file() {
    let pair = Pair::new(&[("dist/a", "1"), ("tracked/a", "1"), ("tracked/in/b", "1")]);
    let outside = pair.scratch.path().join("outside");
    write(&outside, &[("a", "mine")]);
    write(&pair.worktree, &[("tracked/a", "tracked")]);
    for link in ["dist", "tracked/in"] {
        symlink(&outside, pair.worktree.join(link)).unwrap();
    }
    let in_caller = ["dist/", "dist/a", "tracked/"].map(PathBuf::from);
    for start in [Start::Continued, Start::Fresh] {
        pair.ignored().bring(&pair.caller, &in_caller, &listed(&pair.worktree), start).unwrap();
        assert_eq!(content(&outside), [("a".into(), "mine".into())].into());
        assert_eq!(pair.read("tracked/a"), "tracked");
    }
    assert_eq!(pair.read("dist/a"), "1");
}

#[test]
fn a_continued_subagent_keeps_its_own_and_gets_the_rest() {
    let files = [".env", "a.local", "gone", "node_modules/a", "removed", "vendor/a"];
    let pair = Pair::new(&files.map(|path| (path, "old")));
    pair.bring(Start::Fresh);
    write(&pair.worktree, &[(".env", "own"), ("node_modules/b", "own"), ("report", "own")]);
    fs::remove_file(pair.worktree.join("removed")).unwrap();
    assert_eq!(pair.collect().installed, ["node_modules"]);
    write(&pair.caller, &files.map(|path| (path, "newer")));
    write(&pair.caller, &[("node_modules/c", "newer")]);
    fs::remove_file(pair.caller.join("gone")).unwrap();
    for _ in 0..2 {
        pair.bring(Start::Continued);
        let all: Vec<_> = content(&pair.worktree).iter().map(|(path, text)| format!("{path} {text}")).collect();
        let dependencies = ["node_modules/a old", "node_modules/b own"];
        assert_eq!(
            all,
            [&[".env own", "a.local newer"], &dependencies[..], &["report own", "vendor/a newer"]].concat()
        );
        assert_eq!(pair.collect(), Produced::default());
    }
}

#[test]
fn new_and_changed_files_are_kept_and_named_once() {
    let large = "x".repeat(files::SMALL_BYTES as usize + 1);
    let pair = Pair::new(&[(".env", "A=TOP"), ("db", &large), ("dist/same.js", "same"), ("node_modules/a", "")]);
    pair.bring(Start::Fresh);
    let env = format!("A={}\nB=1", pair.worktree.display());
    write(&pair.worktree, &[(".env", &env), ("db", &large), ("dist/same.js", "same"), ("video", &large)]);
    write(
        &pair.worktree,
        &["1", "2", "3", "4", "5", "6"].map(|name| format!("site/{name}")).each_ref().map(|it| (&**it, "")),
    );
    write(&pair.worktree, &[("__pycache__/a", ""), ("node_modules/.vite/a", ""), ("target/CACHEDIR.TAG", "")]);

    let produced = pair.collect();
    let kept: Vec<_> = produced.kept.iter().map(|kept| (kept.path.as_str(), kept.files)).collect();
    assert_eq!(kept, [(".env", 1), ("site/", 6), ("video", 1)]);
    assert_eq!((produced.dropped.join(" "), produced.installed.len()), ("db target".to_owned(), 0));
    assert_eq!(pair.collect(), Produced::default());

    pair.bring(Start::Fresh);
    assert_eq!(names(&pair.worktree), names(&pair.caller));
    let kept = content(&pair.kept);
    assert_eq!((kept.len(), &kept[".env"]), (8, &format!("A={}\nB=1", pair.caller.display())));
    assert!(kept["video"] == large);
}

#[test]
fn variables_point_into_the_worktree_where_it_has_the_path() {
    let pair = Pair::new(&[("env/pyvenv.cfg", ""), ("env/bin/python", "")]);
    pair.bring(Start::Fresh);
    let spelled = |text: &str| {
        let text = text.replace("TOP", pair.caller.to_str().unwrap()).replace("HERE", pair.worktree.to_str().unwrap());
        text.replace("STATE", pair.state.to_str().unwrap())
    };
    let env =
        |pairs: &[(&str, &str)]| pairs.iter().map(|(name, it)| ((*name).to_owned(), spelled(it))).collect::<Env>();
    let given = [
        ("PATH", "TOP/env/bin:TOP/absent:/usr/bin"),
        ("VIRTUAL_ENV", "TOP/env"),
        ("CARGO_TARGET_DIR", "TOP/out"),
        ("CODEX_HOME", "TOP/env"),
        ("GOPATH", "/go"),
    ];
    let changes = [
        ("PATH", "HERE/env/bin:TOP/absent:/usr/bin"),
        ("VIRTUAL_ENV", "HERE/env"),
        ("CARGO_TARGET_DIR", "HERE/out"),
        ("PYTHONPATH", "STATE/python"),
        ("DSH_SUPERVISOR_CHECKOUTS", r#"["HERE","TOP"]"#),
    ];
    assert_eq!(pair.ignored().environment(&[&pair.caller], &env(&given)), env(&changes));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_fresh_start_equals_the_caller_whatever_came_before(
        steps in prop::collection::vec((0..9, any::<bool>(), "(a|node_modules)(/[ab]){0,2}"), 1..40),
    ) {
        let pair = Pair::new(&[]);
        pair.bring(Start::Fresh);
        for (index, (action, is_callers, path)) in steps.iter().enumerate() {
            let top = if *is_callers { &pair.caller } else { &pair.worktree };
            let full = top.join(path);
            if *action < 6 {
                for blocker in full.ancestors().filter(|it| it.is_symlink() || it.is_file() || *it == full).collect::<Vec<_>>().iter().rev() {
                    if blocker.starts_with(top) {
                        remove_all(blocker).unwrap();
                    }
                }
                fs::create_dir_all(full.parent().unwrap()).unwrap();
            }
            match action {
                0..4 => fs::write(full, index.to_string()).unwrap(),
                4 => symlink("nowhere", full).unwrap(),
                5 => {}
                6 => _ = pair.collect(),
                7 => _ = pair.bring(Start::Continued),
                _ => _ = pair.bring(Start::Fresh),
            }
        }
        let before = content(&pair.caller);
        pair.bring(Start::Fresh);
        prop_assert_eq!(&content(&pair.worktree), &before);
        prop_assert_eq!(content(&pair.caller), before);
        prop_assert_eq!(pair.collect(), Produced::default());
    }
}
