//! Turns paths into one checkout into paths into another, in links and in the text of files.

use std::path::{Component, Path, PathBuf};

use aho_corasick::{AhoCorasick, MatchKind};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Older kernels cut a script's first line at this length.
const MAX_SHEBANG_BYTES: usize = 127;
const IN_URL: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~').remove(b':');

pub struct Relocation<'a> {
    from: &'a Path,
    to: &'a Path,
    /// What `to` lacks. A path to one of these goes on pointing into `from`, where it can be read.
    staying: &'a [PathBuf],
    finder: AhoCorasick,
    replacements: [String; 4],
}

/// As it is, in a quoted string, with forward slashes, and in a URL.
fn spellings(path: &Path) -> [String; 4] {
    let plain = path.to_string_lossy();
    let plain = plain.trim_start_matches(r"\\?\");
    let forward = if cfg!(windows) { plain.replace('\\', "/") } else { plain.to_owned() };
    let in_url = utf8_percent_encode(&forward, IN_URL).to_string();
    [plain.to_owned(), plain.replace('\\', r"\\"), forward, in_url]
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._-~%@+".contains(byte)
}

impl<'a> Relocation<'a> {
    pub fn new(from: &'a Path, to: &'a Path, staying: &'a [PathBuf]) -> Self {
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(spellings(from));
        Self { from, to, staying, finder: finder.expect("four paths are few"), replacements: spellings(to) }
    }

    /// `None` if this is no text, or does not name the checkout.
    pub fn text(&self, text: &[u8]) -> Option<Vec<u8>> {
        if memchr::memchr(0, text).is_some() {
            return None;
        }
        let moved = self.replace(text)?;
        Some(self.with_working_shebang(text).unwrap_or(moved))
    }

    /// As [`Self::text`], for a file that names the checkout by way of a link, as under macOS's `/tmp`.
    pub fn text_by_alias(&self, text: &[u8]) -> Option<Vec<u8>> {
        let words = str::from_utf8(text).ok()?.split(['\n', '\r', '"', '\'']);
        let paths = words.filter_map(|word| Some(Path::new(&word[word.find('/')?..])));
        let alias = paths.take(100).find_map(|path| self.alias_in(path))?;
        Relocation::new(alias, self.to, self.staying).text(text)
    }

    fn alias_in<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let above: Vec<_> = path.ancestors().collect();
        let mut real = above.into_iter().rev().map_while(|folder| Some((folder, folder.canonicalize().ok()?)));
        real.find_map(|(folder, real)| (real == self.from).then_some(folder))
    }

    fn replace(&self, text: &[u8]) -> Option<Vec<u8>> {
        let (mut moved, mut done, mut is_named) = (Vec::new(), 0, false);
        for found in self.finder.find_iter(text) {
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            // `/app` is not named by `/srv/app`, `/app2` or `https://app`.
            let is_tail = before.last().is_some_and(is_in_name) && !before.ends_with(b"-I") && !before.ends_with(b"-L");
            if is_tail || before.ends_with(b":/") || after.first().is_some_and(is_in_name) {
                continue;
            }
            is_named = true;
            let leads_to = |path: &PathBuf| {
                let rest = after.get(1..).and_then(|rest| rest.strip_prefix(path.as_os_str().as_encoded_bytes()));
                rest.is_some_and(|rest| !rest.first().is_some_and(is_in_name))
            };
            if !self.staying.iter().any(leads_to) {
                moved.extend_from_slice(&text[done..found.start()]);
                moved.extend_from_slice(self.replacements[found.pattern().as_usize()].as_bytes());
                done = found.end();
            }
        }
        is_named.then(|| [&moved, &text[done..]].concat())
    }

    /// A Python script whose interpreter's path has become too long, or has gained a space, must start through the shell.
    fn with_working_shebang(&self, text: &[u8]) -> Option<Vec<u8>> {
        let (line, body) = text.strip_prefix(b"#!")?.split_at(memchr::memchr(b'\n', text)? - 2);
        let line = str::from_utf8(line).ok()?.trim();
        let (program, options) = line.split_once(' ').unwrap_or((line, ""));
        let program = String::from_utf8(self.replace(program.as_bytes())?).ok()?;
        let is_python = program.rsplit('/').next()?.starts_with("py");
        if !is_python || (program.len() + options.len() + 3 <= MAX_SHEBANG_BYTES && !program.contains(' ')) {
            return None;
        }
        // To the shell the second line is a command, and to Python it begins a string.
        let head = format!("#!/bin/sh\n'''exec' {} {options} \"$0\" \"$@\"\n' '''", shlex::try_quote(&program).ok()?);
        Some([head.as_bytes(), &self.replace(body).unwrap_or_else(|| body.to_owned())].concat())
    }

    /// Where a copy of the link at `path` must point. `None` if the same target will do wherever the checkout lies.
    pub fn link(&self, path: &Path, target: &Path) -> Option<PathBuf> {
        let folder = path.parent().unwrap_or(path);
        let ups = target.components().take_while(|part| *part == Component::ParentDir).count();
        let end = if target.has_root() {
            target.to_owned()
        } else if ups > folder.components().count() {
            self.from.join(folder).ancestors().nth(ups)?.join(target.components().skip(ups).collect::<PathBuf>())
        } else {
            return None;
        };
        let top = if end.starts_with(self.from) { Some(self.from) } else { self.alias_in(&end) };
        match top.and_then(|top| end.strip_prefix(top).ok()) {
            Some(inside) if inside.starts_with("..") || self.staying.iter().any(|it| inside.starts_with(it)) => {
                Some(end)
            }
            Some(inside) => Some(self.to.join(inside)),
            None => (end != target).then_some(end),
        }
    }
}
