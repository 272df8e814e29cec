use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::*;

const ASKING: &[&str] = &[
    "use orchestrate mode",
    "Please use the orchestrator mode",
    "OK, now switch to orchestration mode",
    "please switch to orchestrator mode",
    "use `orchestrate` mode",
    "enable orchestrate-mode",
    "使用orchestrate模式",
    "请使用 Orchestrate 模式",
    "麻烦你用orchestrate模式",
    "开启编排模式",
];

#[test]
fn mentions_negations_and_questions_do_not_count() {
    let others = [
        "",
        "orchestrate mode is slow",
        "\"use orchestrate mode\" is the phrase",
        "> use orchestrate mode",
        "please don't use orchestrate mode",
        "use orchestrate mode?",
        "use orchestrate mode or not?",
        "use orchestrate mode is what the manual says",
        "use orchestrate models",
        "useorchestrate mode",
        "use normal mode, not orchestrate mode",
        "请不要使用orchestrate模式",
        "不用orchestrate模式",
        "使用orchestrate模式的好处",
        "使用orchestrate模式时报错了",
        "使用orchestrate模式好吗？",
        "使用orchestrate模式有什么好处",
        "使用orchestrate模式需要什么",
    ];
    for message in others {
        assert!(!asks_for_orchestration(message), "{message}");
    }
}

fn log(mode: &mut Mode, event: Value) {
    mode.observe(serde_json::from_value(event).unwrap());
}

fn command(mode: &mut Mode, name: &str, args: &str, kind: &str) {
    log(mode, json!({"type": "command/run", "commandId": "1", "name": name, "args": args}));
    log(mode, json!({"type": "command/done", "commandId": "1", "kind": kind}));
}

#[test]
fn only_a_successful_orchestrate_command_counts() {
    let mut mode = Mode::default();
    command(&mut mode, "plan", " on", "success");
    command(&mut mode, "orchestrate", " on", "error");
    command(&mut mode, "orchestrate", " on the tests", "success");
    assert!(!mode.is_on());
    command(&mut mode, "orchestrate", " On", "success");
    assert!(mode.is_on());
}

#[test]
fn an_obstacle_is_told_once_and_again_when_the_user_asks_again() {
    let mut mode = Mode::default();
    let missing = Situation { missing: vec!["the service tools".into()], ..Situation::default() }.obstacle();
    assert!(mode.answer("on", missing.clone()).unwrap_err().en.contains("lacks the service tools"));
    assert!(mode.answer("off", missing.clone()).is_ok());
    assert!(mode.news(Some(Obstacle::NoRoles)).is_some());
    assert!(mode.news(Some(Obstacle::NoRoles)).is_none());
    mode.claim("use orchestrate mode", false);
    assert!(mode.news(Some(Obstacle::NoRoles)).is_some());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn the_phrase_counts_however_it_is_typed(
        phrase in select(ASKING),
        blank in "[ \n\t\u{3000}\u{feff}]{0,300}",
        gap in "[ \t\u{a0}]{1,3}",
        upper: bool,
        task in "([,.:，：\n]\\PC{0,300}| to fix [a-z ]{0,30}\\??|分析这个项目)?",
    ) {
        let phrase = if upper { phrase.to_uppercase() } else { phrase.into() };
        let message = format!("{blank}{}{task}", phrase.replace(' ', &gap));
        prop_assert!(asks_for_orchestration(&message));
    }

    #[test]
    fn the_phrase_does_not_count_after_other_words(
        phrase in select(ASKING),
        before in "(don't |do not |never |why |不要|别|如何|[b-d]{1,8} )",
        after in "\\PC{0,20}",
    ) {
        let message = format!("{before}{phrase}{after}");
        prop_assert!(!asks_for_orchestration(&message));
    }

    /// A restart may come between any two turns, and replays the log into a new `Mode`.
    #[test]
    fn the_log_alone_restores_the_mode(actions in prop::collection::vec(0..6_usize, 0..20)) {
        let (mut live, mut events) = (Mode::default(), Vec::new());
        for action in actions {
            let logged = match action {
                0..3 => vec![
                    json!({"type": "command/run", "commandId": "1", "name": "orchestrate", "args": (["", "on", "off"][action])}),
                    json!({"type": "command/done", "commandId": "1", "kind": "success"}),
                ],
                3 => vec![json!({"type": "orchestrate/change", "mode": "on"})],
                _ => {
                    live.claim("use orchestrate mode", action == 5);
                    vec![json!({"type": "user/message", "source": {"kind": "user"}}), json!({"type": "turn/end", "turn": 1})]
                }
            };
            logged.iter().for_each(|event| log(&mut live, event.clone()));
            events.extend(logged);
        }
        let mut restored = Mode::default();
        events.into_iter().for_each(|event| log(&mut restored, event));
        for mode in [&mut live, &mut restored] {
            mode.claim("hello", false);
        }
        prop_assert_eq!(live.is_on(), restored.is_on());
    }
}
