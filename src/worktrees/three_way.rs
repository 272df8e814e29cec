//! Merges a subagent's tree and its caller's, without touching a file.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::changes::Version;
use super::git::{records, split_at_byte, text};
use super::repository::Repository;
use super::{Error, Result};

const SIDES: [&str; 2] = ["subagent", "caller"];
/// Our own conflict markers. Those of a merge that the user is in the middle of do not match.
const MARKER: &str = r"-G^[<>]+ [0-9a-f]+\^\{/(subagent|caller)\}";

pub struct Merged {
    /// With markers, where there are conflicts.
    pub tree: String,
    pub conflicts: Vec<String>,
    /// The conflicting versions, each with its stage: 1 for the base, 2 for the subagent and 3 for the caller.
    stages: Vec<(u8, Version)>,
}

impl Merged {
    pub fn is_just(&self, tree: &str) -> bool {
        self.conflicts.is_empty() && self.tree == tree
    }
}

impl Repository {
    /// `base` is a commit and the others are trees. The `.gitattributes` files under `top` apply.
    pub fn merge(&self, top: &Path, base: &str, subagent: &str, caller: &str) -> Result<Merged> {
        // git 2.38 takes no merge base, so each side becomes a child of it. Markers show a side as it is named here, and
        // `COMMIT^{/TEXT}` is the only name with a word in it that needs no ref.
        let name = |tree, side| Ok::<_, Error>(format!("{}^{{/{side}}}", self.commit(tree, &[base], side)?.id));
        let sides = [name(subagent, SIDES[0])?, name(caller, SIDES[1])?];
        let run = self.git_on_files(&["merge-tree", "--write-tree", "-z", "--no-messages"]).args(sides).work_tree(top);
        let (is_clean, output) = run.start()?.answer()?;
        let mut records = records(&output);
        let tree = records.next().map(text).unwrap_or_default();
        let stages: Vec<_> = records.filter_map(parse_stage).collect();
        if tree.is_empty() || is_clean != stages.is_empty() {
            return Err(Error::Git { command: "merge-tree".into(), message: "it named no result".into() });
        }
        let conflicts: BTreeSet<_> = stages.iter().map(|(_, version)| text(displaced(&version.path).0)).collect();
        Ok(Merged { tree, conflicts: conflicts.into_iter().collect(), stages })
    }

    /// The tree in which the subagent is to resolve the conflicts. A version that markers cannot show lies beside the
    /// file as `NAME~caller` or `NAME~subagent`, so that neither side wins unnoticed.
    pub fn for_resolving(&self, merged: &Merged) -> Result<String> {
        if merged.stages.is_empty() {
            return Ok(merged.tree.clone());
        }
        let listed = self.git(&["ls-tree", "-r", "-z", &merged.tree]).bytes()?;
        let present: HashSet<_> = records(&listed).filter_map(|it| Some(split_at_byte(it, b' ')?.1)).collect();
        let record = |it: &Version| [format!("blob {}\t", it.id).as_bytes(), &it.path].concat();
        let unmarked: HashSet<_> = (merged.stages.iter())
            .filter(|(stage, it)| *stage == 2 && present.contains(&record(it)[..]))
            .map(|(_, version)| &version.path)
            .collect();
        let mut updates = Vec::new();
        for (stage, version) in merged.stages.iter().filter(|(stage, _)| *stage > 1) {
            let (path, side) = displaced(&version.path);
            let has = |wanted| merged.stages.iter().any(|(stage, it)| *stage == wanted && it.path == version.path);
            let is_deleted_by_other = has(1) && !(has(2) && has(3));
            let side = side.or(is_deleted_by_other.then(|| SIDES[usize::from(*stage - 2)]));
            if side.is_some() {
                updates.push(version.removal().info());
            }
            if let Some(side) = side.or((*stage == 3 && unmarked.contains(&version.path)).then_some(SIDES[1])) {
                updates.push(Version { path: [path, b"~", side.as_bytes()].concat(), ..version.clone() }.info());
            }
        }
        self.with_versions(&merged.tree, updates)
    }

    /// The files in which `work` still has what [`Self::for_resolving`] put there.
    pub fn unresolved(&self, base: &str, work: &str) -> Result<Vec<String>> {
        let list = |filter| self.git(&["diff-tree", "-r", "-z", "--name-only", "--text", filter, base, work]).start();
        let (marked, added) = (list(MARKER)?, list("--diff-filter=A")?);
        let mut paths: BTreeSet<_> = records(&marked.bytes()?).map(text).collect();
        for path in records(&added.bytes()?).map(text) {
            paths.extend(
                path.rsplit_once('~').filter(|(_, side)| SIDES.contains(side)).map(|(path, _)| path.to_owned()),
            );
        }
        Ok(paths.into_iter().collect())
    }
}

fn parse_stage(record: &[u8]) -> Option<(u8, Version)> {
    let (info, path) = split_at_byte(record, b'\t')?;
    let info = text(info);
    let [mode, id, stage] = info.split(' ').collect::<Vec<_>>()[..] else { return None };
    Some((stage.parse().ok()?, Version { path: path.to_vec(), mode: mode.into(), id: id.into() }))
}

/// git moves a file that is in the way of a folder or a link to `PATH~COMMIT^{_SIDE}`. Gives the path and the side.
fn displaced(path: &[u8]) -> (&[u8], Option<&'static str>) {
    let side = SIDES.into_iter().find(|side| path.ends_with(format!("^{{_{side}}}").as_bytes()));
    side.and(memchr::memrchr(b'~', path)).map_or((path, None), |at| (&path[..at], side))
}
