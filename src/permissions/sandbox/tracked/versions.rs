//! The versions of the guarded files that are the user's own: those committed before any command ran in the workspace, and
//! those that have been on the disk since.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::checkout::{Checkout, fields};

/// The newest commits come first, so in a very long history it is the old versions that are missed.
const PATIENCE: Duration = Duration::from_secs(2);
/// The branches under `dsh/` hold the work of subagents.
const LOG: &str = "git -c log.showRoot=false log --exclude=refs/heads/dsh/* --all --max-count=500 --full-history \
                   --no-show-signature --raw --no-abbrev --no-renames --format= -z -m --";
const ABSENT: &str = "000000";

/// A command can write git's objects, so a version is known by a digest of its content and not by git's id.
#[derive(Default, Serialize, Deserialize)]
pub struct Versions(BTreeSet<String>);

impl Versions {
    pub fn committed(checkout: &Checkout) -> Option<Self> {
        let mut versions = Self::default();
        if checkout.guarded.is_empty() {
            return Some(versions);
        }
        let (log, _) = checkout.run(LOG.split(' ').map(str::to_owned).chain(checkout.guarded_specs()), "", PATIENCE)?;
        let (log, mut blobs) = (fields(&log), BTreeSet::new());
        for [change, path] in log.as_chunks().0 {
            let parts: Vec<_> = change.trim_start_matches(['\n', ':']).split(' ').collect();
            let [old_mode, new_mode, old, new, _] = parts[..] else { break };
            for (mode, id) in [(old_mode, old), (new_mode, new)] {
                if mode == ABSENT {
                    versions.add(path, None);
                } else if mode.starts_with("100") {
                    blobs.insert((path, id));
                }
            }
        }
        let ids: String = blobs.iter().flat_map(|(_, id)| [*id, "\n"]).collect();
        let contents = checkout.git(["cat-file", "--batch=%(objectsize)"], &ids)?;
        let mut rest = &contents[..];
        for (path, _) in blobs {
            let (size, after) = rest.split_at(memchr::memchr(b'\n', rest)?);
            // An object that a partial clone lacks has a line with no size.
            let size = str::from_utf8(size).ok()?.parse::<usize>().ok();
            if let Some(size) = size {
                versions.add(path, Some(after.get(1..=size)?));
            }
            rest = after.get(size.map_or(1, |size| size + 2)..)?;
        }
        Some(versions)
    }

    /// With no content, the version is that the file does not exist.
    pub fn add(&mut self, path: &str, content: Option<&[u8]>) {
        self.0.insert(digest(path, content));
    }

    pub fn has(&self, path: &str, content: Option<&[u8]>) -> bool {
        self.0.contains(&digest(path, content))
    }
}

fn digest(path: &str, content: Option<&[u8]>) -> String {
    let of_path = Uuid::new_v5(&Uuid::NAMESPACE_URL, path.as_bytes());
    content.map_or(of_path, |content| Uuid::new_v5(&of_path, content)).simple().to_string()
}
