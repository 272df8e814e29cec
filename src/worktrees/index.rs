//! Reads an index of ours, which spares each scan some runs of git. It takes versions 2 and 3 of git's format
//! (`gitformat-index`), which are all that our commands write.

use super::git::split_at_byte;

/// Before an entry's object: its times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const MODE_AT: usize = 24;
const SUBMODULE: u32 = 0o160_000;
/// In an entry's flags. Either of the first two means that git does not compare it with the disk.
const ASSUMED_UNCHANGED: u16 = 0x8000;
const STAGE: u16 = 0x3000;
const HAS_MORE_FLAGS: u16 = 0x4000;
/// In its further flags.
const SKIPS_WORKTREE: u16 = 0x4000;

#[derive(Debug, PartialEq)]
pub struct Known<'a> {
    pub path: &'a [u8],
    /// It is a merged file, and git compares it with the disk.
    pub is_plain: bool,
    mode: u32,
    id: &'a [u8],
}

impl Known<'_> {
    /// Whether `info`, which is a mode, an object and a stage as git lists them, says the same of a merged file.
    pub fn matches(&self, info: &[u8]) -> bool {
        let mode = (0..6).rev().map(|place| b'0' + (self.mode >> (3 * place) & 7) as u8);
        mode.chain(*b" ").chain(hex(self.id)).chain(*b" 0").eq(info.iter().copied())
    }

    /// The record for `update-index --index-info` that takes it out.
    pub fn removal(&self) -> Vec<u8> {
        b"0 ".iter().copied().chain(hex(self.id)).chain(*b"\t").chain(self.path.iter().copied()).collect()
    }
}

fn hex(id: &[u8]) -> impl Iterator<Item = u8> {
    id.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

#[derive(Default)]
pub struct Index<'a> {
    /// Sorted by path.
    pub known: Vec<Known<'a>>,
    /// The tree that they make, if `write-tree` has run since the last of them changed.
    pub tree: Option<String>,
}

/// `id_bytes` is the length of an object's id. `None` for a damaged index.
pub fn parse(index: &[u8], id_bytes: usize) -> Option<Index<'_>> {
    let long = |at: usize| Some(u32::from_be_bytes(*index.get(at..)?.first_chunk()?));
    let short = |at: usize| Some(u16::from_be_bytes(*index.get(at..)?.first_chunk()?));
    if !index.starts_with(b"DIRC") || !matches!(long(4)?, 2 | 3) {
        return None;
    }
    let mut start = 12;
    let entry = |_| {
        let flags_at = start + STAT_BYTES + id_bytes;
        let (mode, flags) = (long(start + MODE_AT)?, short(flags_at)?);
        let (more, path_at) =
            if flags & HAS_MORE_FLAGS == 0 { (0, flags_at + 2) } else { (short(flags_at + 2)?, flags_at + 4) };
        let path = &index[path_at..path_at + memchr::memchr(0, index.get(path_at..)?)?];
        let id = &index[start + STAT_BYTES..flags_at];
        // One to eight NULs fill an entry up to a multiple of eight bytes.
        start += (path_at - start + path.len() + 1).next_multiple_of(8);
        let is_plain = mode != SUBMODULE && flags & (ASSUMED_UNCHANGED | STAGE) == 0 && more & SKIPS_WORKTREE == 0;
        Some(Known { path, is_plain, mode, id })
    };
    let known = (0..long(8)?).map(entry).collect::<Option<_>>()?;
    // Each extension has a name and a length. That of the trees begins with the top: no path, two counts, and its id.
    let mut extensions = std::iter::successors(Some(start), |at| Some(at + 8 + long(at + 4)? as usize));
    let tree = extensions.find(|at| index.get(*at..at + 4) == Some(b"TREE")).and_then(|at| {
        let (counts, rest) = split_at_byte(index.get(at + 9..)?, b'\n')?;
        let id = rest.get(..id_bytes).filter(|_| !counts.starts_with(b"-"))?;
        Some(hex(id).map(char::from).collect())
    });
    Some(Index { known, tree })
}
