//! Imports between the folders of `src/` point one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// From each folder to the others that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).expect("it is a folder").map(|entry| entry.expect("it can be read").path()).collect()
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The top-level modules that the code in `path` names. `depth` is that of its module below the crate's root.
fn named_in(path: &Path, depth: usize) -> BTreeSet<String> {
    if path.is_dir() {
        let depth_of = |entry: &Path| depth + usize::from(name_of(entry) != "mod.rs");
        return entries(path).iter().flat_map(|entry| named_in(entry, depth_of(entry))).collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return BTreeSet::new();
    }
    let text = fs::read_to_string(path).expect("it can be read");
    let mut named = BTreeSet::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
        for root in ["crate::", "dsh_supervisor::", &"super::".repeat(depth)] {
            for rest in line.split(root).skip(1) {
                assert!(
                    root.starts_with("super") || !rest.starts_with('{'),
                    "{path:?}: give each folder its own `use`"
                );
                named.insert(rest.chars().take_while(|letter| letter.is_alphanumeric() || *letter == '_').collect());
            }
        }
    }
    named
}

/// A shortest way from `start` back to itself.
fn cycle_through<'a>(start: &'a str, imports: &'a Imports) -> Option<Vec<&'a str>> {
    let (mut ways, mut seen) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(way) = ways.pop_front() {
        for next in imports.get(*way.last()?).into_iter().flatten().filter(|next| seen.insert(*next)) {
            ways.push_back([&way[..], &[next]].concat());
            if next == start {
                return ways.pop_back();
            }
        }
    }
    None
}

#[test]
fn no_folder_imports_itself_through_another() {
    let (folders, files): (Vec<_>, Vec<_>) =
        entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).into_iter().partition(|path| path.is_dir());
    let loose: BTreeSet<_> = files.iter().map(|file| name_of(file)).filter(|name| name.ends_with(".rs")).collect();
    assert_eq!(Vec::from_iter(loose), ["lib.rs", "main.rs"], "every other file belongs in a folder");

    let mut imports: Imports = folders.iter().map(|folder| (name_of(folder), named_in(folder, 1))).collect();
    imports.iter_mut().for_each(|(folder, named)| named.retain(|other| other != folder));
    assert!(imports["actors"].contains("protocols"), "no import was found");
    assert_eq!(imports.keys().find_map(|folder| cycle_through(folder, &imports)), None);
}

#[test]
fn a_cycle_is_named() {
    let imports = [("a", "b"), ("b", "c"), ("c", "b")].map(|(from, to)| (from.into(), [to.into()].into())).into();
    assert_eq!((cycle_through("a", &imports), cycle_through("b", &imports)), (None, Some(vec!["b", "c", "b"])));
}
