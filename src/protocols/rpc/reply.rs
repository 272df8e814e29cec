//! The text of a reply, without what a retried model request sends a second time.

use crate::events::{Event, NoticeKind};
use crate::protocols::Output;

/// A longer message is not checked for repeats, so that memory does not grow with the output.
const REMEMBERED_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Reply {
    /// The start of the message that is being streamed.
    sent: String,
    /// After a retry, how much of `sent` has come again.
    repeated: Option<usize>,
    /// The next text starts a paragraph.
    apart: bool,
}

impl Reply {
    pub fn push(&mut self, mut text: String, out: &mut Output) {
        if let Some(repeated) = self.repeated.take() {
            let expected = &self.sent[repeated..];
            if expected.starts_with(&text) {
                self.repeated = Some(repeated + text.len());
                return;
            } else if text.starts_with(expected) {
                text.drain(..expected.len());
            } else {
                text.insert_str(0, &self.sent[..repeated]);
                self.end_message();
            }
        }
        if text.is_empty() {
            return;
        }
        if self.sent.len() < REMEMBERED_BYTES {
            self.sent.push_str(&text);
        }
        if std::mem::take(&mut self.apart) {
            text.insert_str(0, "\n\n");
        }
        out.emit(Event::Text { text });
    }

    /// The model request is made again, so its message starts over.
    pub fn retry(&mut self, notice: &str, out: &mut Output) {
        out.emit(Event::notice(NoticeKind::Retry, notice));
        if self.sent.len() < REMEMBERED_BYTES {
            self.repeated = Some(0);
        } else {
            self.end_message();
        }
    }

    pub fn end_message(&mut self) {
        *self = Self { apart: self.apart || !self.sent.is_empty(), ..Self::default() };
    }

    /// A tool call or the end of the turn parts this text from the next.
    pub fn reset(&mut self) {
        *self = Self::default();
    }
}
