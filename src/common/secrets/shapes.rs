//! Tells from a variable's name and value whether it is a credential, or holds one.

use std::path::Path;

/// dsh keeps a variable from its child processes if the name contains one of these.
const SECRET_WORDS: [&str; 4] = ["KEY", "PASSWORD", "SECRET", "TOKEN"];
/// These contain such a word, and mean something else.
const INNOCENT_WORDS: [&str; 6] = ["KEYBOARD", "KEYMAP", "KEYRING", "KEYTIMEOUT", "KEYWORD", "TOKENIZER"];
/// A number with more digits is not taken for a setting: it may be an account's or a card's.
const MAX_SETTING_DIGITS: usize = 7;
/// A run of this many letters and digits looks random. With both letters and digits in it, half as many are enough.
const RANDOM_RUN: usize = 32;

pub fn is_secret_name(name: &str) -> bool {
    let name = INNOCENT_WORDS.iter().fold(name.to_ascii_uppercase(), |name, word| name.replace(word, "_"));
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

/// Whether the value is a count, whatever the name suggests. `PIN_KEY=4321` is none; `MAX_TOKENS=4321` is.
pub fn is_count(name: &str, value: &str) -> bool {
    let is_the_secret = SECRET_WORDS.iter().any(|word| name.to_ascii_uppercase().ends_with(word));
    value.len() <= MAX_SETTING_DIGITS && value.parse::<f64>().is_ok() && !is_the_secret
}

/// The credentials inside any value: the password of a URL, what follows `Bearer` or `Basic`, and words that look random.
pub fn secrets_within(value: &str) -> Vec<&str> {
    let passwords = value.split("://").skip(1).filter_map(|rest| {
        let (user, _host) = rest.split(['/', ' ', '"']).next()?.rsplit_once('@')?;
        let (_, password) = user.split_once(':')?;
        // A local service's password is often a word such as `password` or `postgres`, which must not be taken out of
        // every reply.
        let is_word =
            (1..RANDOM_RUN / 2).contains(&password.len()) && password.bytes().all(|it| it.is_ascii_lowercase());
        Some(if is_word { user } else { password })
    });
    let words: Vec<_> =
        value.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_.+=/".contains(letter)).collect();
    let is_scheme = |word: &str| ["bearer", "basic"].iter().any(|scheme| scheme.eq_ignore_ascii_case(word));
    let authorizations = words.windows(2).filter(|pair| is_scheme(pair[0])).map(|pair| pair[1]);
    // A folder's name may be a hash. In a URL, only the part that looks random is a secret.
    let random = words.iter().filter(|_| !Path::new(value).is_absolute()).flat_map(|word| word.split(['/', '=']));
    passwords.chain(authorizations).chain(random.filter(|word| looks_random(word))).collect()
}

fn looks_random(word: &str) -> bool {
    let is_mixed =
        |run: &str| run.contains(|letter: char| letter.is_ascii_digit()) && run.contains(char::is_alphabetic);
    let mut runs = word.split(|letter: char| !letter.is_ascii_alphanumeric());
    uuid::Uuid::try_parse(word).is_ok()
        || runs.any(|run| run.len() >= RANDOM_RUN || (run.len() >= RANDOM_RUN / 2 && is_mixed(run)))
}
