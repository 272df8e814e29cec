//! Redaction, as text passes through a protocol's output.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use dsh_supervisor::common::events::{Event, Finish};
use dsh_supervisor::common::secrets::{Secrets, Stream, secrets_within};
use dsh_supervisor::protocols::{Output, Signal};

const KEY: &str = "sk-live-4eC39HqLyjWDarjtT1zdp7dc";

fn streamed(secrets: &Secrets, pieces: impl IntoIterator<Item = String>) -> String {
    let mut out = Output::new(secrets.clone());
    pieces.into_iter().for_each(|text| out.emit(Event::Text { text }));
    out.emit(Event::Finish(Finish::Done));
    let mut shown = String::new();
    out.drain(|signal| {
        if let Signal::Event(Event::Text { text }) = &*signal {
            shown += text;
        }
    });
    shown
}

#[test]
fn a_reply_loses_credentials_and_keeps_other_values() {
    let secrets = Secrets::new(&["production".into()], &[KEY.into(), "ollama".into()]);
    let text = format!("ollama in production uses {KEY}, says s");
    assert_eq!(streamed(&secrets, [text.clone()]), "ollama in production uses [redacted], says s");
    assert_eq!(*secrets.redact(text), "[redacted] in [redacted] uses [redacted], says s");
    assert_eq!(Stream::default().push("no delay".into(), &secrets), "no delay");
}

#[test]
fn a_credential_that_was_cut_or_wrapped_is_hidden_too() {
    let secrets = Secrets::new(&[], &[KEY.into()]);
    assert_eq!(*secrets.redact(format!("{}… is wrong", &KEY[..20])), "[redacted]… is wrong");
    assert_eq!(*secrets.redact(format!("{}\n{}", &KEY[..16], &KEY[16..])), "[redacted]\n[redacted]");
}

#[test]
fn credentials_are_found_inside_values_of_any_name() {
    assert_eq!(secrets_within("postgres://app:hunter2@db:5432/app"), ["hunter2"]);
    assert_eq!(secrets_within("postgres://app:password@localhost/app"), ["app:password"]);
    assert_eq!(secrets_within("Authorization: Bearer open-sesame"), ["open-sesame"]);
    assert_eq!(secrets_within("https://hooks.example/T0/4eC39HqLyjWDarjtT1zd"), ["4eC39HqLyjWDarjtT1zd"]);
    assert_eq!(secrets_within(&format!(r#"{{"auth":"{KEY}"}}"#)), [KEY]);
    for plain in
        ["claude-sonnet-4-5-20250929", "http://127.0.0.1:8080/v1", "git@host:me/app", "--max-old-space-size=4096"]
    {
        assert_eq!(secrets_within(plain), [""; 0], "{plain}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_stream_hides_a_credential_wherever_it_is_cut(
        credential in "[xyé]{8,40}",
        around in "[A-Z季 ]{1,4}",
        size in 1..20usize,
    ) {
        let letters: Vec<char> = format!("{around}{credential}{around}{credential}").chars().collect();
        let pieces = letters.chunks(size).map(String::from_iter);
        let shown = streamed(&Secrets::new(&[], &[credential]), pieces);
        prop_assert_eq!(shown, format!("{around}[redacted]{around}[redacted]"));
    }
}
