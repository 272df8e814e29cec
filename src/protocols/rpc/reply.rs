//! The text of a reply, with its messages kept apart.

use crate::common::events::{Event, NoticeKind};
use crate::common::failure::Failure;
use crate::common::words::Words;
use crate::protocols::prose::Prose;
use crate::protocols::{Output, Signal};

#[derive(Default)]
pub struct Reply {
    message: Prose,
    spoken: bool,
    /// The next text starts a paragraph.
    apart: bool,
}

impl Reply {
    pub fn push(&mut self, text: String, out: &mut Output) {
        let Some(mut text) = self.message.add(text) else { return };
        if std::mem::take(&mut self.apart) {
            text.insert_str(0, "\n\n");
        }
        self.spoken = true;
        out.emit(Event::Text { text });
    }

    /// The model request is made again, so its message starts over.
    pub fn retry(&mut self, notice: impl Into<Words>, failure: Failure, out: &mut Output) {
        self.message.rewind();
        out.emit(Event::notice(NoticeKind::Retry, notice));
        out.signal(Signal::Retrying(failure));
    }

    /// The message that is being written.
    pub fn open_message(&self) -> &str {
        self.message.so_far()
    }

    pub fn end_message(&mut self) {
        (self.message, self.apart) = (Prose::default(), self.spoken);
    }

    /// A tool call or the end of the turn parts this text from the next.
    pub fn reset(&mut self) {
        *self = Self::default();
    }
}
