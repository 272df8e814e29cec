//! Splits a byte stream into lines.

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
        line(bytes);
    }
}
