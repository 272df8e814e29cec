use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::common::events::LineCounts;

fn claim(path: &str, old: Option<&str>, new: &str, basis: Basis) -> Diff {
    Diff { path: path.into(), old_text: old.map(Into::into), new_text: new.into(), basis, ..Diff::default() }
}

fn exact(old: Option<&str>, new: &str) -> Diff {
    claim("f", old, new, Basis::Exact)
}

fn on_disk(files: &[(&str, &str)], claimed: Vec<Diff>, moment: Moment) -> Vec<Diff> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let files = Files::read(folder.path(), paths_to_read(&claimed));
    settle(claimed, &files, moment)
}

#[test]
fn a_write_shows_what_it_replaces() {
    let write = || vec![claim("f", None, "new\n", Basis::WholeFile)];
    assert_eq!(on_disk(&[("f", "a\nb\n")], write(), Moment::Before), [exact(Some("a\nb\n"), "new\n")]);
    assert_eq!(on_disk(&[], write(), Moment::Before), [exact(None, "new\n")]);
    let overtaken = settle(write(), &Files::reported("f", Some("new\n".into())), Moment::During);
    assert_eq!(overtaken, [Diff { old_unknown: true, ..exact(None, "new\n") }]);
}

#[test]
fn what_may_not_or_cannot_be_read_is_not_called_new() {
    for path in [".env", "."] {
        let shown = on_disk(&[(".env", "KEY=1")], vec![claim(path, None, "x", Basis::WholeFile)], Moment::Before);
        assert_eq!(shown, [Diff { old_unknown: true, ..claim(path, None, "x", Basis::Exact) }]);
    }
}

#[test]
fn replacements_build_on_each_other_and_keep_line_endings() {
    let replace = |old, new, all| claim("f", Some(old), new, Basis::Replacement { all });
    let claimed = vec![replace("x", "y", true), replace("y\ny", "z\nz", false), replace("absent", "w", false)];
    assert_eq!(
        on_disk(&[("f", "x\r\nx\r\nx\r\n")], claimed, Moment::Before),
        [exact(Some("x\r\nx\r\nx\r\n"), "z\r\nz\r\ny\r\n"), exact(Some("absent"), "w")]
    );
}

#[test]
fn a_move_shows_the_file_that_it_lands_on() {
    let displaced = || vec![claim("f", None, "", Basis::Displaced { by: "g".into() })];
    assert_eq!(on_disk(&[("f", "lost"), ("g", "")], displaced(), Moment::Before), [exact(Some("lost"), "")]);
    assert_eq!(on_disk(&[("g", "")], displaced(), Moment::Before), []);
}

#[test]
fn a_notebook_cell_is_found_by_id_or_place() {
    let notebook = r#"{"cells": [{"id": "a", "source": ["1\n", "2"]}, {"source": "3"}]}"#;
    let cell = |id: &str| claim("f", None, "", Basis::Cell(id.into()));
    let shown = on_disk(&[("f", notebook)], vec![cell("a"), cell("cell-1")], Moment::Before);
    assert_eq!(shown, [exact(Some("1\n2"), ""), exact(Some("3"), "")]);
}

fn bytes(diffs: &[Diff]) -> usize {
    diffs.iter().map(Diff::bytes).sum()
}

#[test]
fn a_small_change_of_a_large_file_stays_small() {
    let lines: String = (0..20_000).map(|number| format!("行 {number}\n")).collect();
    let twice = abridge(vec![exact(Some(&lines), &lines.replace("行 1\n", "one\n").replace("行 19000\n", ""))]);
    assert_eq!(twice[0], exact(Some("行 0\n行 1\n行 2\n行 3\n行 4\n"), "行 0\none\n行 2\n行 3\n行 4\n"));
    assert!(twice.len() == 2 && bytes(&twice) < 300, "{twice:?}");

    let line = lines.replace('\n', " ");
    let once = abridge(vec![exact(Some(&line), &line.replace("行 9000 ", "行 9000!"))]);
    assert!(bytes(&once) < 8000 && once[0].new_text.contains("9000!") && once[0].total.is_none(), "{once:?}");
}

#[test]
fn a_large_change_keeps_its_start_and_its_counts() {
    let [old, new] = [("old\n", 600_000), ("new\n", 70_000)].map(|(line, count)| line.repeat(count));
    for (old, removed) in [(Some(&*old), 600_000), (None, 0)] {
        let shown = abridge(vec![exact(old, &new)]);
        assert_eq!(shown[0].total, Some(LineCounts { added: 70_000, removed }));
        assert!(bytes(&shown) <= 256 << 10 && shown[0].new_text.starts_with("new\n"));
        assert_ne!(shown[0].digest, abridge(vec![exact(old, &format!("{new}more"))])[0].digest);
        assert_eq!(shown[0].old_text.is_some(), old.is_some());
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_pieces_of_an_abridged_diff_make_the_same_change(edits in prop::collection::vec((0..1500usize, ".{0,9}\n?"), 1..9)) {
        let mut lines: Vec<String> = (0..1500).map(|number| format!("<{number}>é\n")).collect();
        let old = lines.concat();
        edits.into_iter().for_each(|(at, text)| lines[at] = text);
        let new = lines.concat();
        let apply = |text: String, piece: Diff| text.replacen(&piece.old_text.unwrap(), &piece.new_text, 1);
        prop_assert_eq!(abridge(vec![exact(Some(&old), &new)]).into_iter().fold(old, apply), new);
    }
}
