//! The end of a process's stderr and stray output.

use std::collections::VecDeque;

use parking_lot::Mutex;

use crate::common::secrets::{Redacted, Secrets};
use crate::config::Route;

const KEPT_BYTES: usize = 16 << 10;
const SHOWN_BYTES: usize = 2 << 10;
const MAX_LINE_BYTES: usize = 2000;

#[derive(Default)]
pub struct Tail {
    kept: Mutex<VecDeque<u8>>,
    secrets: Secrets,
    log_prefix: Option<&'static str>,
}

impl Tail {
    pub fn new(route: &Route) -> Self {
        Self { kept: Mutex::default(), secrets: route.secrets().clone(), log_prefix: route.log_prefix() }
    }

    pub fn push(&self, bytes: &[u8]) {
        let bytes = &bytes[bytes.len().saturating_sub(KEPT_BYTES)..];
        let mut kept = self.kept.lock();
        let excess = (kept.len() + bytes.len()).saturating_sub(KEPT_BYTES);
        kept.drain(..excess);
        kept.extend(bytes);
    }

    /// Keeps the start of a stray line.
    pub fn push_line(&self, line: &str) {
        self.push(&line.as_bytes()[..line.floor_char_boundary(MAX_LINE_BYTES)]);
        self.push(b"\n");
    }

    /// The text without redaction. It is only for the protocol and the classifier, whose results are redacted.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.kept.lock().make_contiguous()).into_owned()
    }

    pub fn shown(&self) -> Option<Redacted<String>> {
        let end =
            |text: String| text[text.ceil_char_boundary(text.len().saturating_sub(SHOWN_BYTES))..].trim().to_owned();
        Some(self.secrets.redact(self.text_without_log()).map(end)).filter(|end| !end.is_empty())
    }

    fn text_without_log(&self) -> String {
        let text = self.text();
        let Some(prefix) = self.log_prefix else { return text };
        // In a full buffer the first line has lost its start, so nothing tells whether it belongs to the log. It is
        // skipped.
        let cut_lines = usize::from(text.len() >= KEPT_BYTES);
        text.split_inclusive('\n').skip(cut_lines).filter(|line| !line.starts_with(prefix)).collect()
    }
}
