use dsh_supervisor::common::events::{Finish, ToolKind, ToolStatus};
use dsh_supervisor::common::failure::{Cause, Exit};
use dsh_supervisor::protocols::one_shot::{Format, Input, Options, PromptVia};
use dsh_supervisor::protocols::{Resume, Signal, Wire};
use proptest::prelude::*;
use serde_json::json;

use super::{Heard, Talk};

fn start(input: Input, output: Format, prompt_via: PromptVia, prompt: &str) -> Talk {
    let resume = Resume { id: "earlier".into(), ..Resume::default() };
    let mut talk = Talk::open(Wire::OneShot(Options { input, output, prompt_via }), Some(resume));
    talk.heard();
    talk.ask(prompt);
    assert!(talk.out.close_stdin);
    talk
}

fn by_argv(prompt: &str) -> Talk {
    start(Input::Transcript, Format::Text, PromptVia::Argv, prompt)
}

fn run(output: Format, stdout: &str, exit: Exit, stderr: &str) -> Heard {
    let mut talk = start(Input::Transcript, output, PromptVia::Stdin, "12345678");
    talk.hear(stdout.split_inclusive('\n'));
    talk.exit(exit, stderr);
    talk.heard()
}

#[test]
fn a_prompt_in_argv_is_never_an_option() {
    assert_eq!(by_argv("hello").protocol.arguments().unwrap(), ["hello"]);
    assert_eq!(by_argv("--help").protocol.arguments().unwrap(), [" --help"]);
    assert!(by_argv("hello").out.bytes.is_empty());
}

#[test]
fn a_prompt_that_argv_cannot_hold_is_refused() {
    assert_eq!(by_argv("a\0b").protocol.arguments().unwrap_err().cause, Cause::Invalid);
}

#[test]
fn only_stream_json_input_resumes() {
    let mut talk = start(Input::StreamJson, Format::StreamJson, PromptVia::Stdin, "hello");
    assert_eq!(talk.protocol.arguments().unwrap(), ["--resume", "earlier"]);
    assert_eq!(talk.sent()[0]["message"]["content"], json!([{"type": "text", "text": "hello"}]));
    talk.hear([json!({"type": "result", "is_error": true, "num_turns": 0, "errors": ["No conversation found"]})]);
    talk.exit(Exit::Code(1), "");
    assert_eq!(talk.heard(), Heard { others: vec![Signal::SessionGone], ..Heard::default() });

    let talk = start(Input::Transcript, Format::StreamJson, PromptVia::StdinDash, "hello");
    assert_eq!((talk.protocol.arguments().unwrap().len(), talk.out.bytes.as_slice()), (0, b"hello".as_slice()));
}

#[test]
fn text_is_estimated_at_four_characters_a_token() {
    let heard = run(Format::Text, "你好世界!\n", Exit::Code(0), "a warning");
    assert_eq!((heard.text.as_str(), heard.usage.input_tokens, heard.usage.output_tokens), ("你好世界!", 2, 2));
    assert_eq!(heard.finishes, [Finish::Done]);
}

#[test]
fn an_exit_code_or_a_blank_answer_fails_the_turn() {
    let failed = run(Format::Text, "half", Exit::Code(3), "Error: 429 slow down\n");
    assert_eq!(failed.text, "half");
    assert_eq!((failed.failure().exit, failed.failure().cause), (Some(Exit::Code(3)), Cause::RateLimit));
    let blank = run(Format::Text, " \n\n", Exit::Code(0), "permission rejected");
    assert_eq!(blank.failure().message.en, "it printed no answer");
    assert_eq!(blank.failure().stderr.as_deref(), Some("permission rejected"));
    assert_eq!(run(Format::Text, "half", Exit::Signal(9), "").finishes, []);
}

#[test]
fn codex_retries_are_no_failure_unless_they_are_its_last_word() {
    let retry = json!({"type": "error", "message": "Reconnecting... 1/5 (unexpected status 401 Unauthorized)"});
    let answer = json!({"type": "item.completed", "item": {"type": "agent_message", "text": "OK"}});
    let recovered = run(Format::CodexJsonl, &format!("{retry}\nbanner\n{answer}\n{answer}"), Exit::Code(0), "");
    assert_eq!((recovered.text.as_str(), recovered.finishes), ("OK\n\nOK", vec![Finish::Done]));
    assert_eq!(run(Format::CodexJsonl, &retry.to_string(), Exit::Code(1), "").failure().cause, Cause::Auth);
}

#[test]
fn recordings_give_the_command_its_output_and_the_answer() {
    for (format, recording) in [
        (Format::StreamJson, include_str!("../../fixtures/claude-print.jsonl")),
        (Format::StreamJson, include_str!("../../fixtures/qwen-print.jsonl")),
        (Format::CodexJsonl, include_str!("../../fixtures/codex-exec.jsonl")),
    ] {
        // The last line ends the turn, so what the process does afterwards is not judged.
        let heard = run(format, recording, Exit::Code(1), "");
        assert_eq!((heard.text.as_str(), heard.reasoning.as_str()), ("It printed 42.", "A command will tell."));
        assert_eq!((heard.usage.input_tokens, heard.usage.output_tokens), (200, 20));
        assert_eq!((heard.finishes, heard.session), (vec![Finish::Done], None));
        let [started, ended] = heard.tools.as_slice() else { panic!("{:?}", heard.tools) };
        assert_eq!(
            (started.status, ended.status, ended.kind),
            (ToolStatus::Running, ToolStatus::Done, ToolKind::Execute)
        );
        assert!(ended.command.as_ref().unwrap().contains("echo 42") && ended.output.text().unwrap().contains("42"));
    }
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn text_does_not_depend_on_how_the_output_is_cut(
        pieces in prop::collection::vec(prop_oneof!["[a \né界🙂]{0,4}".prop_map(String::into_bytes), any::<[u8; 1]>().prop_map(Vec::from)], 0..30),
        size in 1..6usize,
    ) {
        let (stdout, mut talk) = (pieces.concat(), by_argv("hello"));
        stdout.chunks(size).for_each(|chunk| talk.protocol.read(chunk, &mut talk.out));
        talk.exit(Exit::Code(0), "");
        prop_assert_eq!(talk.heard().text, String::from_utf8_lossy(&stdout).trim_end().to_owned());
    }
}
