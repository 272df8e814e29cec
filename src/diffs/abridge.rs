//! Cuts diffs down to their changes, so that what is stored and drawn does not grow with the file.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};
use uuid::Uuid;

use crate::common::events::{Diff, LineCounts};

/// Up to this size, both texts stay as they are.
pub const WHOLE_BYTES: usize = 8 << 10;
/// What one call keeps of the old texts, and as much of the new.
const SIDE_BYTES: usize = 128 << 10;
const CONTEXT_LINES: usize = 3;
/// How much is kept of a long unchanged line.
const CONTEXT_BYTES: usize = 400;
/// Past this many lines or this much time, a coarser diff is given: it is right, but not the shortest.
const MAX_LINES: usize = 500_000;
const MAX_SEARCH: Duration = Duration::from_millis(250);

/// A large diff becomes one for each changed place. Where not all fit, the first has the file's `total`.
pub fn abridge(diffs: Vec<Diff>) -> Vec<Diff> {
    let mut room = [SIDE_BYTES; 2];
    let mut abridged = Vec::new();
    for mut diff in diffs {
        let sizes = [diff.old_text.as_ref().map_or(0, String::len), diff.new_text.len()];
        if sizes[0] + sizes[1] <= WHOLE_BYTES && sizes[0] <= room[0] && sizes[1] <= room[1] {
            room = [room[0] - sizes[0], room[1] - sizes[1]];
            abridged.push(diff);
            continue;
        }
        let (old, new) = (diff.old_text.take(), std::mem::take(&mut diff.new_text));
        let Hunks { mut kept, total, is_cut } = Hunks::of(old.as_deref().unwrap_or_default(), &new, &mut room);
        if kept.is_empty() {
            kept.push(Default::default());
        }
        let mut total = is_cut.then_some(total);
        diff.digest = is_cut.then(|| Uuid::new_v5(&Uuid::NAMESPACE_OID, new.as_bytes()));
        abridged.extend(kept.into_iter().map(|[old_text, new_text]| Diff {
            old_text: old.is_some().then_some(old_text),
            new_text,
            total: total.take(),
            ..diff.clone()
        }));
    }
    abridged
}

#[derive(Default)]
struct Hunks {
    /// The old and the new text of each.
    kept: Vec<[String; 2]>,
    total: LineCounts,
    is_cut: bool,
}

impl Hunks {
    fn of(old: &str, new: &str, room: &mut [usize; 2]) -> Self {
        let texts = without_common_ends(old, new);
        let counts = texts.each_ref().map(|text| text.split_inclusive('\n').count());
        if counts[0] + counts[1] > MAX_LINES {
            let total = LineCounts { removed: counts[0], added: counts[1] };
            let mut hunks = Self { kept: vec![Default::default()], total, is_cut: false };
            (0..2).for_each(|side| hunks.keep_changed(side, texts[side].split_inclusive('\n'), room));
            return hunks;
        }
        let lines = texts.each_ref().map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let deadline = Some(Instant::now() + MAX_SEARCH);
        let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &lines[0], &lines[1], deadline);
        let mut hunks = Self::default();
        for group in similar::group_diff_ops(steps, CONTEXT_LINES) {
            if !hunks.is_cut {
                hunks.kept.push(Default::default());
            }
            group.iter().for_each(|step| hunks.take(step, &lines, room));
        }
        hunks
    }

    fn take(&mut self, step: &DiffOp, lines: &[Vec<&str>; 2], room: &mut [usize; 2]) {
        let sides = [&lines[0][step.old_range()], &lines[1][step.new_range()]];
        if !matches!(step, DiffOp::Equal { .. }) {
            self.total.removed += sides[0].len();
            self.total.added += sides[1].len();
            if !self.is_cut {
                (0..2).for_each(|side| self.keep_changed(side, sides[side].iter().copied(), room));
            }
        } else if let Some(hunk) = self.kept.last_mut().filter(|_| !self.is_cut) {
            let context: String = sides[0].iter().map(|line| start_of(line, CONTEXT_BYTES)).collect();
            for (text, room) in hunk.iter_mut().zip(room) {
                text.push_str(&context);
                *room = room.saturating_sub(context.len());
            }
        }
    }

    fn keep_changed<'a>(&mut self, side: usize, lines: impl Iterator<Item = &'a str>, room: &mut [usize; 2]) {
        let Some(hunk) = self.kept.last_mut() else { return };
        for line in lines {
            if line.len() > room[side] {
                // The start of a line that does not fit is kept, or a file of one long line would show nothing.
                if room[side] > CONTEXT_BYTES {
                    hunk[side].push_str(&start_of(line, room[side]));
                }
                (room[side], self.is_cut) = (0, true);
                return;
            }
            hunk[side].push_str(line);
            room[side] -= line.len();
        }
    }
}

fn start_of(line: &str, bytes: usize) -> String {
    if line.len() <= bytes { line.to_owned() } else { format!("{}…\n", &line[..line.floor_char_boundary(bytes)]) }
}

/// Both texts from a little before their first difference to a little after their last. `…` marks a cut line.
fn without_common_ends(old: &str, new: &str) -> [String; 2] {
    const KEPT: usize = (CONTEXT_LINES + 1) * CONTEXT_BYTES;
    let same = |(old, new): &(u8, u8)| old == new;
    let head = old.bytes().zip(new.bytes()).take_while(same).count();
    let tail = old.bytes().skip(head).rev().zip(new.bytes().skip(head).rev()).take_while(same).count();
    let start = old.floor_char_boundary(head.saturating_sub(KEPT));
    let dropped = old.len() - old.ceil_char_boundary(old.len() - tail.saturating_sub(KEPT));
    let mark = |is_cut| if is_cut { "…" } else { "" };
    [old, new].map(|text| [mark(start > 0), &text[start..text.len() - dropped], mark(dropped > 0)].concat())
}
