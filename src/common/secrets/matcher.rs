//! Finds secrets in a text, whole or in part.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use serde_json::Value;

const REDACTED: &str = "[redacted]";
/// A shorter value is not hidden: it would turn up in ordinary text by chance.
const MIN_BYTES: usize = 4;
/// A shorter value is hidden only where it stands as a word.
pub const MIN_BYTES_IN_WORD: usize = 8;
/// A CLI may cut or wrap a credential before we see it, so any piece of this length is hidden too.
const PIECE_BYTES: usize = 16;
/// The most pieces that one value is cut into, which bounds the automaton for a huge value.
const MAX_PIECES: usize = 4096;
/// A value this long is hidden in pieces even if it is no credential: it would seldom be shown whole.
const LONG_VALUE_BYTES: usize = 256;

#[derive(Default)]
pub struct Matcher {
    /// Each spelling of a value, and whether its pieces are hidden too.
    spellings: BTreeSet<(String, bool)>,
    /// Built on first use, since most routes never run.
    automaton: OnceLock<AhoCorasick>,
}

impl Matcher {
    pub fn new(values: &[String], credentials: &[String]) -> Self {
        let values = values.iter().map(|value| (value, value.len() >= LONG_VALUE_BYTES));
        let all = values.chain(credentials.iter().map(|value| (value, true)));
        let spellings = all.flat_map(|(value, in_pieces)| spellings(value).map(move |text| (text, in_pieces)));
        Self { spellings: spellings.collect(), automaton: OnceLock::new() }
    }

    pub fn hide(&self, text: &mut String) {
        let mut hidden: Vec<Range<usize>> = Vec::new();
        // Matches come in the order of their ends, so a new one can only swallow those at the end of the list.
        for mut found in self.find(text) {
            while let Some(last) = hidden.pop_if(|last| last.end >= found.start) {
                found.start = found.start.min(last.start);
            }
            hidden.push(found);
        }
        if hidden.is_empty() {
            return;
        }
        let (mut redacted, mut shown_from) = (String::with_capacity(text.len()), 0);
        for range in hidden {
            redacted.extend([&text[shown_from..range.start], REDACTED]);
            shown_from = range.end;
        }
        *text = redacted + &text[shown_from..];
    }

    /// Where the end of `text` begins to spell a secret that more text could complete.
    pub fn unfinished(&self, text: &str) -> Option<usize> {
        let starts = self.spellings.iter().flat_map(|(spelling, _)| {
            let from = text.len().saturating_sub(spelling.len() - 1);
            let starts = memchr::memchr_iter(spelling.as_bytes()[0], &text.as_bytes()[from..]).map(move |at| from + at);
            starts.filter(|start| spelling.as_bytes().starts_with(&text.as_bytes()[*start..]))
        });
        // The text must not be cut inside a complete secret, or neither half would be recognised.
        starts.filter(|start| !self.find(text).any(|found| found.start < *start && *start < found.end)).min()
    }

    fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let automaton = (!self.spellings.is_empty()).then(|| self.automaton.get_or_init(|| self.build()));
        let found = automaton.into_iter().flat_map(move |automaton| automaton.find_overlapping_iter(text));
        found.map(|found| found.range()).filter(|range| {
            let in_word = || {
                text[..range.start].ends_with(char::is_alphanumeric)
                    || text[range.end..].starts_with(char::is_alphanumeric)
            };
            range.len() >= MIN_BYTES_IN_WORD || !in_word()
        })
    }

    fn build(&self) -> AhoCorasick {
        let patterns = self.spellings.iter().flat_map(|(spelling, in_pieces)| {
            let starts = (0..spelling.len().saturating_sub(PIECE_BYTES - 1)).take_while(|_| *in_pieces);
            let pieces = starts.step_by(spelling.len().div_ceil(MAX_PIECES)).map(|start| {
                &spelling[spelling.floor_char_boundary(start)..spelling.ceil_char_boundary(start + PIECE_BYTES)]
            });
            pieces.chain([spelling.as_str()])
        });
        AhoCorasick::new(patterns.collect::<BTreeSet<_>>()).expect("an environment is far below the automaton's limits")
    }
}

/// The ways in which a value may turn up: as it is, line by line, and inside JSON.
fn spellings(value: &str) -> impl Iterator<Item = String> {
    let quoted = Value::from(value.trim()).to_string();
    let lines = value.lines().map(str::trim).filter(|line| line.len() >= MIN_BYTES_IN_WORD);
    let all = lines.chain([value.trim()]).map(str::to_owned).chain([quoted[1..quoted.len() - 1].to_owned()]);
    all.filter(|_| value.trim().len() >= MIN_BYTES)
}

impl PartialEq for Matcher {
    fn eq(&self, other: &Self) -> bool {
        self.spellings == other.spellings
    }
}

/// Shows none of the secrets.
impl fmt::Debug for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matcher").finish_non_exhaustive()
    }
}
