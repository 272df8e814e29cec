#[cfg(unix)]
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Machine, access, command_line, settings};
use crate::common::access::Access::{DangerFullAccess, ReadOnly, WorkspaceWrite};
use crate::common::events::{Tool, ToolKind};
use crate::common::turn::TurnSettings;
use crate::permissions::Verdict::{Allow, Ask, Deny};
use crate::permissions::{Policy, Verdict};

fn tool(kind: ToolKind, paths: &[&str]) -> Tool {
    let name = match kind {
        ToolKind::Read => "Read",
        ToolKind::Edit => "Write",
        _ => "Bash",
    };
    Tool {
        name: name.to_owned(),
        kind,
        paths: paths.iter().map(|path| (*path).to_owned()).collect(),
        ..Tool::default()
    }
}

/// For a read, an edit inside the workspace, and a command.
fn verdicts(policy: &Policy) -> [Verdict; 3] {
    [ToolKind::Read, ToolKind::Edit, ToolKind::Execute].map(|kind| policy.judge(&tool(kind, &["a.txt"])))
}

fn claude(mode: impl Into<Value>) -> Value {
    json!({"preset": "claude-code", "permissionMode": mode.into()})
}

#[test]
fn a_routes_mode_overrides_the_session_unless_that_caps_it() {
    let (reads, edits, all) = ([Allow, Ask, Ask], [Allow, Allow, Ask], [Allow; 3]);
    let capped = |level| TurnSettings { capped: true, ..access(level) };
    let cases = [
        (None, access(ReadOnly), reads),
        (None, access(WorkspaceWrite), edits),
        (None, access(DangerFullAccess), all),
        (Some("bypassPermissions"), access(WorkspaceWrite), all),
        (Some("manual"), access(DangerFullAccess), reads),
        (Some("bypassPermissions"), access(ReadOnly), reads),
        (Some("bypassPermissions"), TurnSettings { plan: true, ..access(DangerFullAccess) }, reads),
        (Some("bypassPermissions"), capped(WorkspaceWrite), edits),
        (Some("default"), capped(WorkspaceWrite), reads),
        (Some("bypassPermissions"), TurnSettings { throwaway: true, ..access(DangerFullAccess) }, [Deny; 3]),
    ];
    for (mode, settings, expected) in cases {
        assert_eq!(verdicts(&Machine::new().launch(claude(mode), &settings).policy), expected, "{mode:?} {settings:?}");
    }
}

#[test]
fn a_cap_also_takes_away_the_clis_own_freer_mode_and_another_folder() {
    let machine = Machine::new();
    let capped = TurnSettings { capped: true, ..TurnSettings::default() };
    assert_eq!(machine.launch(claude("auto"), &TurnSettings::default()).tuning.mode.as_deref(), Some("auto"));
    assert_eq!(machine.launch(claude("auto"), &capped).tuning.mode.as_deref(), Some("default"));
    let elsewhere = json!({"preset": "codex", "cwd": "~"});
    assert_eq!(machine.launch(elsewhere.clone(), &TurnSettings::default()).tuning.sandbox.unwrap(), "workspace-write");
    assert_eq!(machine.launch(elsewhere, &capped).tuning.sandbox.unwrap(), "read-only");
}

#[test]
fn read_only_caps_modes_and_rules_given_as_arguments() {
    let machine = Machine::new();
    let args = json!(["--dangerously-skip-permissions", "--allowedTools", "Bash", "Edit", "--chrome"]);
    let fields = json!({"preset": "claude-code", "extraArgs": args});
    assert_eq!(verdicts(&machine.launch(fields.clone(), &TurnSettings::default()).policy), [Allow; 3]);
    let launch = machine.launch(fields, &access(ReadOnly));
    assert_eq!(verdicts(&launch.policy), [Allow, Ask, Ask]);
    let line = command_line(&launch);
    assert!(line.contains("--chrome") && !line.contains("dangerously") && !line.contains("Edit"), "{line}");

    let fields = json!({"preset": "codex", "models": [{"id": "wild", "args": ["--sandbox=danger-full-access"]}]});
    let line = command_line(&machine.launch(fields, &TurnSettings { model: Some("wild".into()), ..access(ReadOnly) }));
    assert!(line.contains(":read-only") && !line.contains("danger"), "{line}");
}

#[test]
fn read_only_turns_the_users_allow_rules_into_questions() {
    let machine = Machine::new();
    machine.write(
        ".claude/settings.json",
        r#"{"permissions": {"allow": ["Bash(make:*)"]}, "sandbox": {"enabled": true}}"#,
    );
    let [free, capped] =
        [WorkspaceWrite, ReadOnly].map(|level| settings(&machine.launch(claude(Value::Null), &access(level))));
    let asks = |settings: &Value| settings["permissions"]["ask"].to_string().contains("Bash(make:*)");
    assert!(asks(&capped) && !asks(&free));
    assert_eq!(capped["sandbox"]["autoAllowBashIfSandboxed"], false);
}

#[test]
fn without_a_sandbox_a_custom_command_runs_as_configured_but_not_where_it_may_not_write() {
    let machine = Machine::new();
    let custom = json!({"protocol": "acp", "command": ["kimi", "acp", "--yolo"]});
    assert!(!machine.route(custom.clone()).has_preset());
    assert_eq!(command_line(&machine.launch(custom.clone(), &TurnSettings::default())), "kimi acp --yolo");
    assert!(machine.refusal(custom.clone(), &access(ReadOnly)).starts_with("the session is read-only"));
    assert!(machine.refusal(custom, &TurnSettings { plan: true, ..TurnSettings::default() }).contains("in plan mode"));
}

#[test]
fn only_ordinary_files_inside_the_workspace_are_edited_unasked() {
    let machine = Machine::new();
    let policy = machine.launch(claude(Value::Null), &TurnSettings::default()).policy;
    let judge = |paths: &[&str]| policy.judge(&tool(ToolKind::Edit, paths));
    let absolute = machine.write("work/src/main.rs", "");
    for path in ["new/deep/file", "./src/../a", absolute.to_str().unwrap(), ".gitignore", ".github/ci.yml", "legit"] {
        assert_eq!(judge(&[path]), Allow, "{path}");
    }
    let outside = ["../a", "../work-2/a", "src/../../a", "missing/../../a", "/etc/passwd", "~/a", "file:///a", "", "."];
    let guarded = [".git/hooks/pre-commit", "sub/.GIT/config", ".claude/settings.json", ".mcp.json", "opencode.json"];
    for path in outside.into_iter().chain(guarded) {
        assert_eq!((judge(&[path]), judge(&["a", path])), (Ask, Ask), "{path}");
    }
    assert_eq!(judge(&[]), Ask);
    assert_eq!(policy.judge(&tool(ToolKind::Read, &["app/.env.local"])), Ask);
}

#[test]
fn a_kind_counts_only_for_a_tool_that_is_known_to_be_of_it() {
    let machine = Machine::new();
    for preset in ["claude-code", "codex", "gemini-cli", "qwen-code", "opencode"] {
        let policy = machine.launch(json!({"preset": preset}), &TurnSettings::default()).policy;
        for kind in [ToolKind::Read, ToolKind::Search, ToolKind::Edit] {
            assert_eq!(policy.judge(&Tool { name: "mcp__s__peek".into(), ..tool(kind, &["a"]) }), Ask, "{preset}");
        }
    }
    let custom = machine.launch(json!({"protocol": "acp", "command": ["kimi"]}), &TurnSettings::default()).policy;
    assert_eq!([&["a"][..], &[]].map(|paths| custom.judge(&tool(ToolKind::Read, paths))), [Allow, Ask]);
}

#[test]
fn a_grant_tells_two_tools_of_one_server_apart() {
    let call =
        |title: &str| Tool { name: "mcp__s".into(), title: title.into(), input: Some(json!({})), ..Tool::default() };
    let machine = Machine::new();
    let policy = machine.launch(json!({"preset": "codex"}), &TurnSettings::default()).policy;
    let [peek, wipe] = ["Run peek?", "Run wipe?"].map(|title| policy.covered_by_grant(&call(title)));
    assert_ne!(peek, wipe);
    // As earlier releases stored it, so that their grants for commands still hold.
    let input = Some(json!({"command": "make", "description": "Build", "cwd": machine.workspace}));
    assert_eq!(policy.covered_by_grant(&Tool { command: Some("make".into()), input, ..call("") }), "make");
}

#[test]
fn a_route_named_after_a_preset_keeps_it_unless_it_says_how_to_run_its_command() {
    let has_preset = |fields| Machine::new().routes(json!({"codex": fields}), Value::Null).all["codex"].has_preset();
    assert!(has_preset(json!({"command": "/opt/tools/0.177"})));
    assert!(has_preset(json!({"command": ["npx", "-y", "@openai/codex"], "extraArgs": ["-v"]})));
    assert!(!has_preset(json!({"command": ["codex", "exec"]})));
    assert!(!has_preset(json!({"command": ["codex"], "protocol": "acp"})));
}

#[test]
fn a_denial_names_the_setting_that_would_work() {
    let advice = |mode: Option<&str>, settings, kind| {
        Machine::new().launch(claude(mode), &settings).policy.how_to_allow(&tool(kind, &["a"]), false).en
    };
    let by_session = advice(None, TurnSettings::default(), ToolKind::Execute);
    assert!(by_session.contains("permissions to danger-full-access") && by_session.contains("permissionMode"));
    assert_eq!(
        advice(None, access(ReadOnly), ToolKind::Edit),
        "To allow it, set the session's permissions to workspace-write."
    );
    assert!(!advice(Some("default"), TurnSettings::default(), ToolKind::Edit).contains("session"));
}

#[cfg(unix)]
proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn an_allowed_edit_never_lands_outside_or_in_git(
        parts in prop::collection::vec(prop::sample::select(&["..", ".", "src", "new", "out", "in", "git", "gone", "work"][..]), 1..6),
    ) {
        let machine = Machine::new();
        for file in ["work/src/deep/a", "work/.git/a", "elsewhere/deep/a"] {
            machine.write(file, "");
        }
        for (link, target) in [("out", "../elsewhere/deep"), ("in", "src/deep"), ("git", ".git"), ("gone", "../missing")] {
            std::os::unix::fs::symlink(target, machine.workspace.join(link)).unwrap();
        }
        let path = parts.join("/");
        let verdict = machine.launch(claude(Value::Null), &TurnSettings::default()).policy.judge(&tool(ToolKind::Edit, &[&path]));
        prop_assert!(verdict == Allow || parts.iter().any(|part| !["src", "new", "in", "work"].contains(part)));
        if verdict == Allow {
            let written: std::path::PathBuf = machine.workspace.join(&path).components().collect();
            std::fs::create_dir_all(&written).unwrap();
            let landed = written.canonicalize().unwrap();
            prop_assert!(landed.starts_with(&machine.workspace) && !landed.starts_with(machine.workspace.join(".git")));
        }
    }
}

/// Each way of following `advice`, as the route's mode and the settings that it leads to.
fn followed(advice: &str, mode: Option<&str>, settings: &TurnSettings) -> Vec<(Option<String>, TurnSettings)> {
    let follow = |steps: &str| {
        let after = |words: &str| steps.split_once(words)?.1.split(['`', '.', ' ']).next().map(str::to_owned);
        let access = after("permissions to ").map_or(settings.access, |name| name.parse().unwrap());
        let plan = settings.plan && !steps.contains("leave plan mode");
        (after("permissionMode: ").or(mode.map(Into::into)), TurnSettings { access, plan, ..settings.clone() })
    };
    advice.split(". ").next().unwrap().split(", or ").map(follow).collect()
}

#[test]
fn a_role_caps_every_route_and_each_piece_of_advice_unblocks() {
    let (machine, levels) = (Machine::new(), [ReadOnly, WorkspaceWrite, DangerFullAccess]);
    let mut all = Vec::new();
    for (level, role_access) in levels.into_iter().flat_map(|level| levels.map(|role| (level, Some(role)))) {
        let of = |(plan, capped)| TurnSettings { plan, capped, role_access, ..access(level) };
        all.extend([(false, false), (false, true), (true, false)].map(of));
    }
    let modes = [None, Some("plan"), Some("default"), Some("workspace-write"), Some("bypassPermissions")];
    let edits = [tool(ToolKind::Edit, &["a"]), tool(ToolKind::Edit, &["/elsewhere/a"])];
    for (settings, mode) in all.iter().flat_map(|settings| modes.map(|mode| (settings, mode))) {
        let policy = machine.launch(claude(mode), settings).policy;
        for (edit, needed) in edits.iter().zip([WorkspaceWrite, DangerFullAccess]) {
            let advice = policy.how_to_allow(edit, true).en;
            if settings.role_access < Some(needed) {
                assert!(policy.judge(edit) == Ask && advice.starts_with("A role holds"), "{mode:?} {settings:?}");
            } else if policy.judge(edit) == Ask {
                for (mode, settings) in followed(&advice, mode, settings) {
                    assert_eq!(
                        machine.launch(claude(mode), &settings).policy.judge(edit),
                        Allow,
                        "{advice} {settings:?}"
                    );
                }
            }
        }
    }
}
