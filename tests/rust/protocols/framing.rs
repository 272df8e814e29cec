use dsh_supervisor::protocols::framing::{LineTooLong, Lines, MAX_LINE_BYTES, MAX_VALUES, is_cut};
use proptest::prelude::*;

fn lines(stream: &str) -> Vec<String> {
    let (mut framer, mut lines) = (Lines::default(), Vec::new());
    let mut keep = |line: &[u8]| lines.push(String::from_utf8_lossy(line).into_owned());
    framer.feed(stream.as_bytes(), &mut keep).expect("below the limit");
    framer.finish(keep);
    lines
}

#[test]
fn a_bom_crlf_blank_lines_and_a_missing_last_line_feed_change_nothing() {
    assert_eq!(lines("\u{feff}{}\r\n\r\n \n[1]"), ["{}", "[1]"]);
}

#[test]
fn half_a_surrogate_pair_does_not_cost_the_line() {
    let line = &lines(r#""\ud83d \ude42 \ud83d\ude42 \\ud83d \ud83d\ud83d\ude42""#)[0];
    assert_eq!(serde_json::from_str::<String>(line).unwrap(), "\u{fffd} \u{fffd} 🙂 \\ud83d \u{fffd}🙂");
}

#[test]
fn a_line_may_reach_the_limit_but_not_pass_it() {
    let (mut framer, mut length) = (Lines::default(), 0);
    let longest = vec![b'x'; MAX_LINE_BYTES];
    assert_eq!(framer.feed(&longest, |_| panic!("the line has not ended")), Ok(()));
    assert_eq!(framer.feed(b"x", |_| panic!("the line has not ended")), Err(LineTooLong));
    assert_eq!(framer.feed(b"next\n", |line| length = line.len()), Ok(()));
    assert_eq!(length, 4);
}

#[test]
fn a_flood_of_values_is_cut_and_what_follows_it_stays() {
    let flood = format!("[{}1]", r#"{"a":1},"#.repeat(200_000));
    let line = &lines(&format!(r#"{{"params":{{"one":{flood},"two":{flood},"status":"done"}},"id":7}}"#))[0];
    let message: serde_json::Value = serde_json::from_str(line).unwrap();
    assert_eq!((&message["id"], &message["params"]["status"]), (&7.into(), &"done".into()));
    assert!(line.len() < 5 * MAX_VALUES && is_cut(&message["params"]["two"]), "{}", line.len());
    assert_eq!(lines(&flood[..flood.len() - 1])[0].len(), MAX_VALUES);

    let text = serde_json::json!({ "text": flood }).to_string();
    assert_eq!(lines(&text), [text]);
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn lines_do_not_depend_on_how_the_stream_is_cut(
        stream in r#"(\n|\r\n| |"|\\|\\ud83d|\\ude42|"é\\ud83d\\ude42"|\{\}|\u{feff}){0,200}"#,
    ) {
        super::exercise::framing(stream.as_bytes());
    }
}
