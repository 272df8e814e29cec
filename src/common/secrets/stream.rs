//! Regroups a reply that comes in pieces, so that no credential begins in one piece and ends in another.

use super::{Audience, Secrets};

#[derive(Debug, Default)]
pub struct Stream {
    /// The end of what has come, while it could be the start of a credential.
    held: String,
}

impl Stream {
    /// Gives all that can be redacted now.
    pub fn push(&mut self, mut text: String, secrets: &Secrets) -> String {
        if let Some(held) = self.flush() {
            text = held + &text;
        }
        if let Some(start) = secrets.matcher(Audience::Content).unfinished(&text) {
            self.held = text.split_off(start);
        }
        text
    }

    /// Gives what was held back.
    pub fn flush(&mut self) -> Option<String> {
        Some(std::mem::take(&mut self.held)).filter(|text| !text.is_empty())
    }
}
