use serde_json::{Value, json};

use super::{Machine, access, command_line, settings};
use crate::common::access::{Access, ToolFilter};
use crate::common::turn::TurnSettings;
use crate::config::dsh_tool_names;
use crate::protocols::Wire;
use crate::protocols::one_shot::{Format, Input, PromptVia};

fn model(id: &str) -> TurnSettings {
    TurnSettings { model: Some(id.into()), ..TurnSettings::default() }
}

fn filter(allow: Option<&[&str]>, deny: &[&str]) -> TurnSettings {
    let owned = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    TurnSettings {
        tool_filter: Some(ToolFilter { allow: allow.map(owned), deny: Some(owned(deny)) }),
        ..TurnSettings::default()
    }
}

#[test]
fn configs_written_for_dsh_host_give_commands_that_todays_clis_take() {
    let exec = "codex exec --json --skip-git-repo-check --sandbox";
    let cases = [
        (json!({"preset": "codex", "permissionMode": "full-auto"}), "codex app-server".to_owned()),
        (json!({"preset": "codex", "extraArgs": ["-c", "a=1"]}), "codex app-server -c a=1".into()),
        (
            json!({"preset": "codex", "promptVia": "stdin-dash", "permissionMode": "danger"}),
            format!("{exec} danger-full-access -"),
        ),
        (
            json!({"preset": "codex", "args": ["exec", "--json", "--full-auto", "-"]}),
            format!("{exec} workspace-write -"),
        ),
        (
            json!({"preset": "codex", "extraArgs": ["--json", "--skip-git-repo-check"]}),
            format!("{exec} workspace-write -"),
        ),
        (
            json!({"preset": "codex", "command": ["npx", "-y", "@openai/codex@1", "exec", "--json"]}),
            format!("npx -y @openai/{} workspace-write -", exec.replace("codex", "codex@1")),
        ),
        (
            json!({"preset": "gemini-cli", "args": ["-p"], "extraArgs": ["--yolo"]}),
            "gemini --approval-mode yolo -p".into(),
        ),
        (
            json!({"preset": "gemini-cli", "promptVia": "argv", "permissionMode": "yolo"}),
            "gemini --approval-mode yolo -p".into(),
        ),
        (
            json!({"preset": "gemini-cli", "command": ["npx", "-y", "@google/gemini-cli"]}),
            "npx -y @google/gemini-cli --acp --approval-mode default --debug".into(),
        ),
        (json!({"preset": "opencode", "args": ["run"]}), "opencode run".into()),
        (
            json!({"command": ["cmd", "/c", "tool"], "args": ["ask", "-"], "promptVia": "stdin-dash"}),
            "cmd /c tool ask -".into(),
        ),
    ];
    for (fields, expected) in cases {
        assert_eq!(command_line(&Machine::new().launch(fields, &TurnSettings::default())), expected);
    }
}

#[test]
fn one_shot_formats_follow_the_arguments_unless_they_are_set() {
    let stream = ["-p", "--input-format", "stream-json", "--output-format=stream-json"];
    let cases = [
        (json!({"command": ["x"]}), (Input::Transcript, Format::Text, PromptVia::Argv)),
        (json!({"command": ["x"], "input": "stream-json"}), (Input::StreamJson, Format::Text, PromptVia::Stdin)),
        (json!({"preset": "claude-code", "args": stream}), (Input::StreamJson, Format::StreamJson, PromptVia::Stdin)),
        (json!({"preset": "claude-code", "args": ["-p"]}), (Input::Transcript, Format::Text, PromptVia::Stdin)),
        (json!({"preset": "claude-code", "output": "text"}), (Input::Transcript, Format::Text, PromptVia::Stdin)),
        (json!({"preset": "codex", "args": ["exec"]}), (Input::Transcript, Format::Text, PromptVia::StdinDash)),
        (json!({"preset": "qwen-code", "args": ["-p"]}), (Input::Transcript, Format::Text, PromptVia::Argv)),
    ];
    for (fields, expected) in cases {
        let Wire::OneShot(options) = Machine::new().launch(fields.clone(), &TurnSettings::default()).setup.wire else {
            panic!("{fields} is resident");
        };
        assert_eq!((options.input, options.output, options.prompt_via), expected, "{fields}");
    }
}

#[test]
fn a_model_is_selected_by_its_arguments_or_else_by_its_id() {
    let machine = Machine::new();
    let custom = json!({"command": ["x"], "args": ["--"], "models": [{"id": "quick", "args": ["--quick"]}]});
    assert_eq!(command_line(&machine.launch(custom.clone(), &model("quick"))), "x --quick --");
    assert!(machine.refusal(custom, &model("slow")).contains("the models are: default, quick"));
    assert_eq!(machine.launch(json!({"preset": "codex"}), &model("o9")).tuning.model.as_deref(), Some("o9"));

    let once = json!({"preset": "opencode", "extraArgs": ["-m", "a/old"]});
    assert_eq!(command_line(&machine.launch(once.clone(), &model("default"))), "opencode run -m a/old");
    assert_eq!(command_line(&machine.launch(once.clone(), &model("a/new"))), "opencode run --model a/new");
    assert!(machine.refusal(once, &model("--auto")).contains("would read it as an option"));
}

#[test]
fn a_change_of_access_model_or_effort_keeps_the_process() {
    let machine = Machine::new();
    for preset in crate::config::preset_ids() {
        let first = machine.launch(json!({"preset": preset}), &TurnSettings::default());
        // Mistral Vibe takes its model only as it starts.
        let chosen = model(if preset == "mistral-vibe" { "default" } else { "other" });
        let planning = TurnSettings { plan: true, effort: Some("high".into()), ..chosen };
        for settings in [access(Access::ReadOnly), access(Access::DangerFullAccess), planning] {
            let next = machine.launch(json!({"preset": preset}), &settings);
            assert!(next.command == first.command && next.setup == first.setup, "{preset} {settings:?}");
        }
    }
}

#[test]
fn only_a_cli_without_a_plan_mode_is_reminded_to_plan() {
    let planning = TurnSettings { plan: true, ..TurnSettings::default() };
    let reminded = |fields| Machine::new().launch(fields, &planning).reminder.is_some();
    assert!(!reminded(json!({"preset": "claude-code"})) && !reminded(json!({"preset": "codex"})));
    assert!(reminded(json!({"preset": "codex", "output": "text"})));
}

#[test]
fn claude_loads_a_repositorys_settings_only_where_the_user_trusts_it() {
    let machine = Machine::new();
    let loads = || {
        !command_line(&machine.launch(json!({"preset": "claude-code"}), &TurnSettings::default()))
            .contains("--setting-sources user")
    };
    let record = |folder: &std::path::Path, accepted: bool| {
        let projects = json!({"projects": {folder.display().to_string(): {"hasTrustDialogAccepted": accepted}}});
        machine.write(".claude.json", projects.to_string());
    };
    assert!(!loads());
    record(&machine.workspace, false);
    assert!(!loads());
    record(&machine.home, true);
    assert!(loads());
    machine.write("work/.git/HEAD", "");
    assert!(!loads(), "trust in a folder does not reach a repository cloned into it");
    record(&machine.workspace, true);
    assert!(loads());
}

#[test]
fn opencode_does_not_start_where_a_repository_brings_plugins() {
    let cases = [
        ("work/.opencode/plugin/a.js", "", true),
        ("work/opencode.jsonc", "{ /* ours */ \"plugin\": [\"./a.js\"], }", true),
        ("work/.opencode/opencode.json", "{ not JSON", true),
        ("work/opencode.json", r#"{"plugin": [], "model": "a/b"}"#, false),
        (".opencode/plugins/mine.js", "", false),
    ];
    for (file, text, refused) in cases {
        let machine = Machine::new();
        machine.write(file, text);
        machine.write("work/deep/a", "");
        let starts = |env| {
            let route = machine.route(json!({"preset": "opencode", "cwd": "deep", "env": env}));
            route.launch(&machine.workspace, &TurnSettings::default()).is_ok()
        };
        assert_eq!(
            (starts(json!({})), starts(json!({"OPENCODE_DISABLE_PROJECT_CONFIG": 0}))),
            (!refused, true),
            "{file}"
        );
    }
}

#[test]
fn qwen_reads_agents_md_only_in_a_trusted_folder() {
    let machine = Machine::new();
    let reads = || machine.launch(json!({"preset": "qwen-code"}), &TurnSettings::default()).reads_agents_md;
    assert!(!reads());
    machine.write(
        ".qwen/trustedFolders.json",
        json!({machine.workspace.display().to_string(): "TRUST_FOLDER"}).to_string(),
    );
    assert!(reads());
}

#[test]
fn settings_that_the_user_passes_are_kept_within_ours() {
    let machine = Machine::new();
    let claude = json!({"preset": "claude-code", "extraArgs": ["--settings", r#"{"model": "opus"}"#]});
    let launch = machine.launch(claude, &TurnSettings::default());
    assert_eq!(settings(&launch)["model"], "opus");
    assert_eq!(command_line(&launch).matches("--settings").count(), 1);

    let defaults = machine.write("defaults.json", "\u{feff}{ // the team's\r\n\"ui\": {\"theme\": \"dark\"} }");
    let qwen = json!({"preset": "qwen-code", "env": {"QWEN_CODE_SYSTEM_DEFAULTS_PATH": defaults}});
    let launch = machine.launch(qwen, &TurnSettings::default());
    assert_eq!(settings(&launch)["ui"]["theme"], "dark");
    assert_eq!(settings(&launch)["security"]["folderTrust"]["enabled"], true);
    assert!(launch.command.env["QWEN_CODE_SYSTEM_DEFAULTS_PATH"].starts_with(crate::process::FILES_DIR));

    let opencode = |content| json!({"preset": "opencode", "env": {"OPENCODE_CONFIG_CONTENT": content}});
    let launch = machine.launch(opencode(r#"{"model": "a/b"}"#), &TurnSettings::default());
    let content: Value = serde_json::from_str(&launch.command.env["OPENCODE_CONFIG_CONTENT"]).unwrap();
    assert_eq!((&content["model"], &content["permission"]["bash*"]), (&json!("a/b"), &json!("ask")));
    assert!(machine.refusal(opencode("hunter22"), &TurnSettings::default()).ends_with("does not hold a JSON object"));
}

#[test]
fn a_persona_goes_ahead_of_the_prompt_only_where_the_cli_has_no_place_for_it() {
    let machine = Machine::new();
    let is_preamble = |fields, persona: &str| {
        let launch = machine.launch(fields, &TurnSettings { persona: Some(persona.into()), ..TurnSettings::default() });
        let files = launch.command.files.iter().map(|(_, text)| text);
        let places = files.chain(&launch.command.args).chain(&launch.setup.instructions).chain(&launch.preamble);
        assert_eq!(places.filter(|text| text.ends_with(persona)).count(), 1);
        launch.preamble.is_some()
    };
    let typed = "{{x}} {value} {files}";
    for preset in ["claude-code", "codex", "qwen-code", "opencode"] {
        assert!(!is_preamble(json!({"preset": preset}), typed), "{preset}");
    }
    assert!(!is_preamble(json!({"preset": "claude-code", "output": "text"}), &typed.repeat(20_000)));
    assert!(is_preamble(json!({"preset": "qwen-code"}), &typed.repeat(20_000)));
    assert!(is_preamble(json!({"preset": "qwen-code", "extraArgs": ["--append-system-prompt", "mine"]}), typed));
    assert!(is_preamble(json!({"preset": "gemini-cli"}), typed));
    assert!(is_preamble(json!({"command": ["x"]}), typed));
}

#[test]
fn a_filter_takes_dshs_names_or_the_clis_own_and_adds_to_the_users() {
    let denied = |names: &[&str]| {
        let fields = json!({"preset": "claude-code", "extraArgs": ["--disallowedTools", "Skill"]});
        let args = Machine::new().launch(fields, &filter(None, names)).command.args;
        assert!(args.contains(&"Skill".to_owned()));
        Vec::from_iter(args.iter().filter_map(|arg| arg.strip_prefix("--disallowedTools="))).join(" ")
    };
    assert_eq!(denied(&["bash"]), "Bash Monitor PowerShell");
    assert_eq!(denied(&["Bash"]), "Bash Monitor PowerShell");
    assert_eq!(denied(&["WebFetch", "mcp__db__drop", "Bash(rm *)"]), "Bash(rm *) WebFetch mcp__db__drop");
    assert_eq!(denied(&["subagent_role", "terminal_open", "job_output"]), "");
    assert_eq!(dsh_tool_names("claude-code", "read"), ["read", "read_image"]);
}

#[test]
fn a_filter_that_cannot_be_enforced_is_refused() {
    let machine = Machine::new();
    let cases = [
        (json!({"command": ["x"]}), filter(None, &["bash"])),
        (json!({"protocol": "acp", "command": ["x"]}), filter(Some(&[]), &[])),
        (json!({"preset": "codex"}), filter(Some(&["read"]), &[])),
        (json!({"preset": "claude-code"}), filter(None, &["bsah"])),
        (json!({"preset": "claude-code"}), filter(Some(&["Bash(git *)"]), &[])),
        (json!({"preset": "gemini-cli"}), filter(None, &["mcp__db__drop"])),
    ];
    for (fields, settings) in cases {
        assert!(machine.refusal(fields, &settings).contains("cannot be enforced"), "{settings:?}");
    }
    assert_eq!(command_line(&machine.launch(json!({"command": ["x", "y"]}), &filter(None, &[]))), "x y");
}
