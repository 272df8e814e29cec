//! Plain output, passed on as it comes.

use crate::common::events::Event;
use crate::protocols::Output;

/// Blank space is held back until words follow it, but not without bound.
const MAX_HELD_BYTES: usize = 4096;

#[derive(Default)]
pub struct Decoder {
    /// The start of a character whose rest has not come.
    partial: Vec<u8>,
    /// White space that is held back, so that the final line feed is no part of the answer, and blank output is no
    /// answer.
    blank: String,
}

impl Decoder {
    pub fn read(&mut self, bytes: &[u8], out: &mut Output) {
        let mut bytes = [&self.partial, bytes].concat();
        let last = bytes[bytes.len().saturating_sub(3)..].utf8_chunks().last();
        let undecided = last.map(|chunk| chunk.invalid()).filter(|tail| is_unfinished(tail)).map_or(0, <[u8]>::len);
        self.partial = bytes.split_off(bytes.len() - undecided);
        self.pass(&bytes, out);
    }

    pub fn end(&mut self, out: &mut Output) {
        let partial = std::mem::take(&mut self.partial);
        self.pass(&partial, out);
    }

    fn pass(&mut self, bytes: &[u8], out: &mut Output) {
        let mut text = std::mem::take(&mut self.blank) + &String::from_utf8_lossy(bytes);
        let words = text.trim_end().len();
        if text.len() - words <= MAX_HELD_BYTES {
            self.blank = text.split_off(words);
        }
        if !text.is_empty() {
            out.emit(Event::Text { text });
        }
    }
}

fn is_unfinished(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_err_and(|error| error.error_len().is_none())
}
