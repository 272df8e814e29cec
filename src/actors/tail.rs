//! The end of a process's stderr and stray output.

use std::collections::VecDeque;

use parking_lot::Mutex;

use crate::config::Route;

const KEPT_BYTES: usize = 16 << 10;
const SHOWN_BYTES: usize = 2 << 10;

#[derive(Default)]
pub struct Tail(Mutex<VecDeque<u8>>);

impl Tail {
    pub fn push(&self, bytes: &[u8]) {
        let bytes = &bytes[bytes.len().saturating_sub(KEPT_BYTES)..];
        let mut kept = self.0.lock();
        let excess = (kept.len() + bytes.len()).saturating_sub(KEPT_BYTES);
        kept.drain(..excess);
        kept.extend(bytes);
    }

    pub fn push_line(&self, line: &str) {
        self.push(line.as_bytes());
        self.push(b"\n");
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.0.lock().make_contiguous()).into_owned()
    }

    /// Far less is shown than kept, so a secret cut in two at the start of what is kept never shows.
    pub fn shown(&self, route: &Route) -> Option<String> {
        let text = route.redact(&self.text());
        let end = text[text.ceil_char_boundary(text.len().saturating_sub(SHOWN_BYTES))..].trim();
        (!end.is_empty()).then(|| end.to_owned())
    }
}
