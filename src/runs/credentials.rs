//! Hides the credentials in a prompt or a command that no variable holds, and that only their form gives away.

use std::ops::Range;

use crate::common::secrets::{is_count, is_secret_name};

const TOKEN_PREFIXES: [&str; 11] =
    ["sk-", "sk_live_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xox", "AKIA", "AIza", "eyJ"];
const MIN_TOKEN_BYTES: usize = 20;
const SEPARATORS: [char; 9] = [' ', '\t', '\n', '\r', '"', '\'', '`', '&', ';'];

pub fn hide(text: &str) -> String {
    let (mut shown, mut is_announced) = (String::with_capacity(text.len()), false);
    for piece in text.split_inclusive(SEPARATORS) {
        let word = piece.trim_end_matches(SEPARATORS);
        let secret = if is_announced && !word.starts_with('-') { Some(0..word.len()) } else { secret_in(word) };
        // A reference to a variable gives nothing away.
        match secret.filter(|at| !at.is_empty() && !word[at.clone()].starts_with(['$', '['])) {
            Some(at) => shown.extend([&piece[..at.start], "[redacted]", &piece[at.end..]]),
            None => shown.push_str(piece),
        }
        if !word.is_empty() {
            is_announced = announces_secret(word, &piece[word.len()..]);
        }
    }
    shown
}

/// As `Bearer`, `--password`, `X-Api-Key:` and `TOKEN="` do.
fn announces_secret(word: &str, separator: &str) -> bool {
    let is_option = word.starts_with("--") && !word.contains('=') && separator == " ";
    let is_header = word.ends_with(':') && word.contains(['-', '_']);
    let opens_quote = word.ends_with('=') && ["\"", "'"].contains(&separator);
    word == "Bearer" || ((is_option || is_header || opens_quote) && is_secret_name(word))
}

fn secret_in(word: &str) -> Option<Range<usize>> {
    let password = || {
        let user = word.find("://")? + 3;
        let end = user + word[user..].split('/').next()?.rfind('@')?;
        Some(user + word[user..end].find(':')? + 1..end)
    };
    let assigned = || {
        let (before, value) = word.split_once('=')?;
        let name = before.rsplit(['?', '/']).next()?;
        (is_secret_name(name) && !is_count(name, value)).then_some(before.len() + 1..word.len())
    };
    let token = || {
        let start = word.rfind(['=', ':', '(']).map_or(0, |at| at + 1);
        let rest = &word[start..];
        let is_token = rest.len() >= MIN_TOKEN_BYTES && TOKEN_PREFIXES.iter().any(|prefix| rest.starts_with(prefix));
        is_token.then_some(start..word.len())
    };
    password().or_else(assigned).or_else(token)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_credentials_are_hidden() {
        for (text, secret) in [
            ("curl -H 'Authorization: Bearer abc123' x", "abc123"),
            ("curl -H \"X-Api-Key: abc123\" x", "abc123"),
            ("API_TOKEN=abc123 npm publish", "abc123"),
            ("export DB_PASSWORD='abc123'; run", "abc123"),
            ("mysql --password abc123 db", "abc123"),
            ("git clone https://me:abc123@example.com/a", "abc123"),
            ("curl 'https://example.com/?a=1&token=abc123&b=2'", "abc123"),
            ("用 sk-0123456789abcdefghijklm 试试", "sk-0123456789abcdefghijklm"),
        ] {
            assert_eq!(hide(text), text.replace(secret, "[redacted]"));
        }
        for text in ["MAX_TOKENS=400 git show 02b3af3a02b3af3a02b3af3a", "TOKEN=$TOKEN a", "Fix the token: it expires"]
        {
            assert_eq!(hide(text), text);
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn any_text_keeps_its_separators(text in "(KEY|[=:/@ '$é中-]|://|Bearer|a){0,30}") {
            assert!(hide(&text).matches(SEPARATORS).eq(text.matches(SEPARATORS)));
        }
    }
}
