use std::time::Duration;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Machine, command_line, seeded};
use crate::common::events::ReportedModel;
use crate::common::turn::TurnSettings;
use crate::config::Limits;

#[test]
fn a_wrong_field_names_its_path_and_choices_and_spares_other_routes() {
    let cases = [
        (json!({"command": ["x"], "output": "xml"}), "output: \"xml\" is not one of: text, stream-json, codex-jsonl"),
        (json!({"preset": "cursor"}), "preset: \"cursor\" is not one of: claude-code, codex, gemini-cli"),
        (
            json!({"preset": "codex", "permissionMode": "all"}),
            "permissionMode: \"all\" is not one of: default, full-auto",
        ),
        (
            json!({"command": "mytool run --fast"}),
            "command: must be a list, as no shell splits it. Write command: [mytool, run, --fast]",
        ),
        (json!({}), "command: is missing"),
        (json!({"command": ["x"], "timeoutMs": "10s"}), "timeoutMs: \"10s\" is not a whole number from 1 to"),
        (json!({"command": ["x"], "graceMs": -1}), "graceMs: \"-1\" is not a whole number"),
        (json!({"command": ["x"], "extra_args": []}), "extra_args: is not a field; write extraArgs"),
        (json!({"command": ["x"], "colour": 1}), "colour: is not a field; the fields are: preset, command"),
        (json!({"command": ["x"], "args": [["y"]]}), "args[0]: must be text, not a list"),
        (json!({"command": ["x"], "args": ["a\0b"]}), "args[0]: must not hold a NUL"),
        (json!({"command": ["x"], "env": ["A=hunter22"]}), "env: must be a mapping, not a list"),
        (json!({"command": ["x"], "env": {"A=hunter22": 1}}), "env: takes entries of the form"),
        (json!({"command": ["x"], "passEnv": ["A=hunter22"]}), "passEnv: takes names only"),
        (json!({"command": ["x"], "passEnv": "A=hunter22 B"}), "passEnv: takes names only"),
        (json!({"command": ["x"], "models": [{"name": "M"}]}), "models[0].id: is missing"),
        (json!({"command": ["x"], "models": ["m", "m"]}), "models[1].id: \"m\" is listed twice"),
        (json!({"command": ["x"], "protocol": "acp", "output": "text"}), "protocol: keeps one process"),
        (json!({"preset": "codex", "protocol": "acp"}), "protocol: is not the one that codex speaks"),
        (json!({"preset": "demo", "output": "text"}), "preset: demo has no one-shot command"),
        (json!({"command": ["x"], "permissionMode": "danger"}), "permissionMode: has no effect"),
    ];
    for (fields, expected) in cases {
        let routes = Machine::new().routes(json!({"bad": fields, "good": {"preset": "demo"}}), Value::Null);
        let message = routes.get("bad").err().unwrap().message.en;
        assert!(message.starts_with(&format!("agents.bad.{expected}")), "{message}");
        assert!(!message.contains("hunter22"), "{message}");
        assert_eq!(routes.problems.len(), 1, "{message}");
        assert!(routes.get("good").is_ok());
    }
}

#[test]
fn values_are_read_as_people_type_them() {
    let machine = Machine::new();
    let typed = json!({
        "preset": " Claude-Code", "permissionMode": "ACCEPTEDITS", "promptVia": "Stdin", "enabled": "Yes",
        "timeoutMs": "60_000", "graceMs": 500.0, "passEnv": "MY_KEY", "cwd": "~/work", "command": "~/bin/claude",
        "env": {"PORT": 8080, "FAST": true, "UNSET": null, "DATA": "~/data", "NAME": "~user"},
    });
    let home = machine.home.display();
    let clean = json!({
        "preset": "claude-code", "permissionMode": "acceptEdits", "promptVia": "stdin",
        "timeoutMs": 60000, "graceMs": 500, "cwd": format!("{home}/work"), "command": [format!("{home}/bin/claude")],
        "env": {"PORT": "8080", "FAST": "true", "DATA": format!("{home}/data"), "NAME": "~user"},
    });
    assert!(machine.route(typed) == machine.route(clean));
}

#[test]
fn a_command_with_a_space_in_its_path_is_one_word() {
    let machine = Machine::new();
    let program = machine.write("My Tools/agent", "");
    let launch = machine.launch(json!({"command": program}), &TurnSettings::default());
    assert_eq!(launch.command.program, program.display().to_string());
}

#[cfg(unix)]
#[test]
fn presets_on_the_path_appear_also_beside_a_second_account() {
    use std::os::unix::fs::PermissionsExt;
    let machine = Machine::new();
    for program in ["claude", "codex", "gemini", "opencode"] {
        let path = machine.write(format!("bin/{program}"), "");
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
    let agents = json!({"work": {"preset": "claude-code"}, "codex": {"enabled": false}});
    let routes = machine.routes(agents, json!({"opencode": {"enabled": false}}));
    let listed: Vec<_> = routes.all.values().map(|route| (route.name.as_str(), route.enabled)).collect();
    assert_eq!(
        listed,
        [("work", true), ("codex", false), ("claude-code", true), ("gemini-cli", true), ("opencode", false)]
    );
    assert!(routes.get("codex").err().unwrap().message.en.contains("is disabled"));
    assert!(
        routes
            .get("nope")
            .err()
            .unwrap()
            .message
            .en
            .contains("Routes: work, claude-code, gemini-cli. Presets: claude-code")
    );
}

#[test]
fn a_custom_route_named_like_a_later_preset_stays_custom() {
    let machine = Machine::new();
    for name in ["copilot", "Kilo", "mistral-vibe", "vibe-acp"] {
        let has_preset = |fields| machine.routes(json!({ name: fields }), Value::Null).get(name).unwrap().has_preset();
        for command in [json!([name]), json!(["npx", name]), json!([name, "--acp"])] {
            assert!(!has_preset(json!({ "command": command })), "{command}");
        }
        assert!(has_preset(json!({ "timeoutMs": 1000 })) && has_preset(json!({ "preset": name, "command": ["mine"] })));
    }
}

#[test]
fn a_preset_can_be_named_directly() {
    let machine = Machine::new();
    let routes = machine.routes(json!({"codex": {"extraArgs": ["--oss"]}}), Value::Null);
    let line = |typed: &str| {
        let (mut routes, mut name) = (routes.clone(), typed.to_owned());
        routes.admit(&mut name, &machine.host);
        assert!(["demo", "gemini-cli", "codex"].contains(&&*name), "{name}");
        command_line(&routes.get(&name).unwrap().launch(&machine.workspace, &TurnSettings::default()).unwrap())
    };
    assert_eq!(line("demo"), "our-binary demo-agent");
    assert!(line("gemini").starts_with("gemini --acp"));
    assert!(line("Codex").contains("--oss"));
}

#[test]
fn a_change_to_one_route_leaves_the_others_equal() {
    let machine = Machine::new();
    let with = |grace| {
        machine.routes(json!({"a": {"preset": "opencode"}, "b": {"preset": "codex", "graceMs": grace}}), Value::Null)
    };
    let (before, after) = (with(1), with(2));
    assert!(before.all["a"] == after.all["a"] && before.all["b"] != after.all["b"]);
}

#[test]
fn settings_choose_the_default_model_and_the_mode() {
    let machine = Machine::new();
    let agents = json!({"a": {"preset": "claude-code", "permissionMode": "plan"}});
    let routes =
        machine.routes(agents.clone(), json!({"a": {"defaultModel": "opus", "permissionMode": "acceptEdits"}}));
    let tuning = |model: &str| {
        let settings = TurnSettings { model: Some(model.into()), ..TurnSettings::default() };
        routes.all["a"].launch(&machine.workspace, &settings).unwrap().tuning
    };
    assert_eq!(tuning("default").model.as_deref(), Some("opus"));
    assert_eq!(tuning("haiku").model.as_deref(), Some("haiku"));
    assert_eq!(tuning("haiku").mode.as_deref(), Some("acceptEdits"));
    let wrong = machine.routes(agents, json!({"a": {"permissionMode": "anything"}}));
    assert_eq!(wrong.problems[0].path, "settings.a.permissionMode");
}

#[test]
fn the_picker_gets_default_then_configured_then_reported_models() {
    let models = json!([{"id": "quick", "name": "Quick", "contextWindow": 128000}]);
    let agents = json!({
        "claude-code": {"models": models, "env": {"A": "hunter22"}},
        "mine": {"command": ["x"], "models": models},
    });
    let reported = |route: &str| {
        let model = ReportedModel { id: "new".into(), name: "New".into(), efforts: vec!["low".into()] };
        Vec::from_iter((route == "claude-code").then_some(model))
    };
    let infos = Machine::new().routes(agents, Value::Null).describe(&reported);
    let summary = |at: usize| {
        Vec::from_iter(infos[at].models.iter().map(|model| (&*model.name, model.context_window, model.efforts.len())))
    };
    assert_eq!(summary(0), [("Claude Code", None, 5), ("Quick", None, 5), ("New", None, 1)]);
    assert_eq!(summary(1), [("mine", None, 0), ("Quick", Some(128_000), 0)]);
    assert!(!format!("{infos:?}").contains("hunter22"));
}

#[test]
fn a_wrong_limit_keeps_its_default() {
    let (limits, problems) = Limits::parse(&json!({"maxProcesses": 0, "idleMs": "5000", "maxMemoryMb": 2}));
    assert_eq!(limits, Limits { max_processes: 16, idle: Duration::from_secs(5), max_memory_bytes: 2 << 20 });
    assert_eq!(Vec::from_iter(problems.iter().map(|problem| &problem.path)), ["maxProcesses"]);
    assert!((64 << 20..1 << 50).contains(&Limits::default().max_memory_bytes));
}

fn one_of(words: &'static str) -> impl Strategy<Value = &'static str> {
    prop::sample::select(Vec::from_iter(words.split(' ')))
}

fn any_value() -> impl Strategy<Value = Value> {
    let word =
        one_of("codex claude opencode acp exec -p - -- --sandbox --settings --model=x text stream-json argv ~ é{");
    let scalar =
        prop_oneof![4 => word.prop_map(Value::from), 1 => any::<i64>().prop_map(Value::from), 1 => Just(Value::Null)];
    scalar.prop_recursive(2, 8, 4, |inner| {
        let entries = prop::collection::vec((one_of("id args A"), inner.clone()), 0..3);
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), entries.prop_map(Value::from_iter)]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_route_has_problems_under_its_own_path_or_a_program(
        preset in one_of("claude-code codex gemini-cli qwen-code opencode copilot kilo mistral-vibe demo "),
        fields in prop::collection::vec((one_of("command args extraArgs protocol input output promptVia models env cwd"), any_value()), 0..3),
    ) {
        let machine = Machine::new();
        let fields = Value::from_iter([("preset", preset.into())].into_iter().chain(fields));
        let routes = machine.routes(json!({"a": fields}), Value::Null);
        prop_assert!(routes.problems.iter().all(|problem| problem.path.starts_with("agents.a.")));
        if let Ok(launch) = routes.all["a"].launch(&machine.workspace, &TurnSettings::default()) {
            prop_assert!(routes.problems.is_empty() && !launch.command.program.is_empty());
        }
    }
}
