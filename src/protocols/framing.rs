//! Splits a byte stream into lines of JSON.

mod bounded;

use std::borrow::Cow;

pub use self::bounded::{MAX_VALUES, is_cut};

pub const MAX_LINE_BYTES: usize = 64 << 20;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a line of output is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)]
pub struct LineTooLong;

#[derive(Debug, Default)]
pub struct Lines {
    unfinished: Vec<u8>,
}

impl Lines {
    /// Calls `line` for each line that `bytes` completes.
    pub fn feed(&mut self, mut bytes: &[u8], mut line: impl FnMut(&[u8])) -> Result<(), LineTooLong> {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            if self.unfinished.is_empty() {
                deliver(&bytes[..end], &mut line);
            } else {
                self.hold(&bytes[..end])?;
                self.finish(&mut line);
            }
            bytes = &bytes[end + 1..];
        }
        self.hold(bytes)
    }

    /// How much of a line has come.
    pub fn unfinished_bytes(&self) -> usize {
        self.unfinished.len()
    }

    /// Gives the last line, if the stream ended without a line feed.
    pub fn finish(&mut self, mut line: impl FnMut(&[u8])) {
        deliver(&std::mem::take(&mut self.unfinished), &mut line);
    }

    fn hold(&mut self, bytes: &[u8]) -> Result<(), LineTooLong> {
        if self.unfinished.len() + bytes.len() > MAX_LINE_BYTES {
            self.unfinished = Vec::new();
            return Err(LineTooLong);
        }
        self.unfinished.extend_from_slice(bytes);
        Ok(())
    }
}

fn deliver(bytes: &[u8], line: &mut impl FnMut(&[u8])) {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    if !bytes.is_empty() {
        line(&bounded::bound(&mend_surrogates(bytes)));
    }
}

/// JavaScript that cuts a string through an emoji writes half of a `\u` pair, for which serde refuses the whole line.
pub fn mend_surrogates(line: &[u8]) -> Cow<'_, [u8]> {
    let unit = |at: usize| {
        let digits = line.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut mended = Cow::Borrowed(line);
    let mut next = 0;
    for at in memchr::memchr_iter(b'\\', line) {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit(at) {
            Some(0xd800..0xdc00) if matches!(unit(at + 6), Some(0xdc00..0xe000)) => next = at + 12,
            Some(0xd800..0xe000) => mended.to_mut()[at + 2..at + 6].copy_from_slice(b"fffd"),
            _ => {}
        }
    }
    mended
}
