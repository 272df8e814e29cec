//! Consecutive deltas mostly differ only in their text, so the rest of the line is compared and not parsed again.

use serde_json::value::RawValue;

/// An envelope that is longer than this is not worth keeping.
const MAX_BYTES: usize = 1024;

/// A line of JSON without one of its strings.
pub struct Envelope {
    before: Box<[u8]>,
    after: Box<[u8]>,
}

impl Envelope {
    /// `text` is borrowed from `line`.
    pub fn around(text: &RawValue, line: &[u8]) -> Option<Self> {
        let start = text.get().as_ptr().addr() - line.as_ptr().addr();
        let (before, after) = (&line[..start], &line[start + text.get().len()..]);
        (before.len() + after.len() <= MAX_BYTES).then(|| Self { before: before.into(), after: after.into() })
    }

    /// The string in `line`, if all else is the same.
    pub fn open(&self, line: &[u8]) -> Option<String> {
        serde_json::from_slice(line.strip_prefix(&*self.before)?.strip_suffix(&*self.after)?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_differs_in_that_one_string_is_opened() {
        let first = br#"["a", "text","z"]"#;
        let [_, text, _]: [&RawValue; 3] = serde_json::from_slice(first).unwrap();
        let envelope = Envelope::around(text, first).unwrap();
        assert_eq!(envelope.open(r#"["a", "\"好\n","z"]"#.as_bytes()).as_deref(), Some("\"好\n"));
        for other in
            [r#"["b", "x","z"]"#, r#"["a", "x","y","z"]"#, r#"["a", 1,"z"]"#, r#"["a", "x\","z"]"#, r#"["a", "z"]"#]
        {
            assert_eq!(envelope.open(other.as_bytes()), None, "{other}");
        }
    }
}
