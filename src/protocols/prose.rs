//! Keeps a retried model request from showing the same words twice.

/// Past this much of one message, a retry is shown in full.
const MAX_REMEMBERED_BYTES: usize = 1 << 20;

/// The text, or the reasoning, of the message that is being written.
#[derive(Default)]
pub struct Prose {
    shown: String,
    /// How much of `shown` the current attempt has written.
    reached: usize,
}

impl Prose {
    /// Returns the part of `text` that the reader has not seen.
    pub fn add(&mut self, mut text: String) -> Option<String> {
        let ahead = &self.shown[self.reached..];
        if ahead.starts_with(&text) {
            self.reached += text.len();
            return None;
        }
        if text.starts_with(ahead) {
            text.drain(..ahead.len());
            self.shown.push_str(&text);
        } else {
            // The retry has departed from what was shown. That cannot be taken back, so the new text follows it in
            // full.
            self.shown.truncate(self.reached);
            self.shown.push_str(&text);
            text = format!("\n\n{}", self.shown);
        }
        self.reached = self.shown.len();
        if self.reached > MAX_REMEMBERED_BYTES {
            *self = Self::default();
        }
        Some(text)
    }

    pub fn so_far(&self) -> &str {
        &self.shown
    }

    /// The message starts over.
    pub fn rewind(&mut self) {
        self.reached = 0;
    }
}
