//! Which of the caller's ignored files come along.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::include::Include;
use super::kinds::is_cache;
use super::outcome::{LeftOut, Reason};
use super::scan::{Entry, Kind, Scan};

#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    pub files: u64,
    pub bytes: u64,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For all dependency folders together.
    pub dependencies: Size,
    /// For each other ignored path.
    pub each: Size,
    /// For those together.
    pub all: Size,
}

pub const LIMITS: Limits = Limits {
    dependencies: Size { files: 500_000, bytes: 8_000_000_000 },
    each: Size { files: 10_000, bytes: 200_000_000 },
    all: Size { files: 100_000, bytes: 1_000_000_000 },
};

impl Size {
    fn fits(self, limit: Self) -> bool {
        self.files <= limit.files && self.bytes <= limit.bytes
    }

    fn plus(self, other: Self) -> Self {
        Self { files: self.files + other.files, bytes: self.bytes + other.bytes }
    }
}

#[derive(Default)]
struct Tally {
    files: AtomicU64,
    bytes: AtomicU64,
}

impl Tally {
    fn add(&self, bytes: u64) -> Size {
        Size { files: self.files.fetch_add(1, Relaxed) + 1, bytes: self.bytes.fetch_add(bytes, Relaxed) + bytes }
    }

    fn size(&self) -> Size {
        Size { files: self.files.load(Relaxed), bytes: self.bytes.load(Relaxed) }
    }
}

pub struct Choice {
    pub entries: Vec<Entry>,
    pub left_out: Vec<LeftOut>,
}

pub fn choose(caller: &Path, roots: &[PathBuf], include: Option<&Include>, limits: &Limits) -> Choice {
    // For each root: what is in dependency folders, and the rest.
    let tallies: Vec<(Tally, Tally)> = roots.iter().map(|_| Default::default()).collect();
    let goes_on = |entry: &Entry| match &tallies[entry.root] {
        _ if include.is_some() => true,
        (dependencies, _) if entry.dependency.is_some() => dependencies.add(entry.bytes).fits(limits.dependencies),
        (_, rest) => rest.add(entry.bytes).fits(limits.each),
    };
    let mut entries = Scan { top: caller, include, is_source: true, goes_on: &goes_on }.run(roots);

    let mut reasons = vec![None; roots.len()];
    if include.is_some() {
        reasons = roots.iter().map(|root| (!is_cache(root, false)).then_some(Reason::NotIncluded)).collect();
        entries.iter().for_each(|entry| reasons[entry.root] = None);
    } else {
        let mut sizes: Vec<_> = tallies.iter().map(|(one, other)| (one.size(), other.size())).enumerate().collect();
        // The small ones first, so that as few as can be are left out.
        sizes.sort_by_key(|(_, (dependencies, rest))| dependencies.bytes + rest.bytes);
        let mut taken = <(Size, Size)>::default();
        for (root, (dependencies, rest)) in sizes {
            let sum = (taken.0.plus(dependencies), taken.1.plus(rest));
            if rest.fits(limits.each) && sum.0.fits(limits.dependencies) && sum.1.fits(limits.all) {
                taken = sum;
            } else {
                reasons[root] = Some(Reason::TooLarge);
            }
        }
    }

    let whole = roots.iter().zip(&reasons).filter_map(|(root, reason)| Some(LeftOut::new(root, (*reason)?)));
    let mut left_out: Vec<_> = whole.collect();
    entries.retain(|entry| reasons[entry.root].is_none());
    left_out.extend(entries.iter().filter_map(|entry| match entry.kind {
        Kind::BuildFolder => Some(LeftOut::new(&entry.path, Reason::BuildFolder)),
        Kind::Unreadable => Some(LeftOut::new(&entry.path, Reason::Unreadable)),
        _ => None,
    }));
    entries.retain(Entry::is_copyable);
    Choice { entries, left_out }
}
