use super::*;

const ID: &str = "0b0e6a52-6c1c-4c53-9d3b-2f1a6f0a7e11";

#[cfg(unix)]
fn shown(machine: &Machine, fields: Value) -> crate::config::terminal::Shown {
    machine.route(fields).terminal_command(Path::new("/w"), ID).unwrap().shown
}

#[test]
fn every_cli_has_a_command_and_a_custom_one_has_none() {
    let machine = Machine::new();
    for preset in crate::config::preset_ids().filter(|id| *id != "demo") {
        let command = machine.route(json!({ "preset": preset })).terminal_command(Path::new("/w"), ID).unwrap();
        assert!(command.shown.line.contains(ID), "{preset}");
    }
    assert!(!machine.route(json!({ "command": ["mine"], "protocol": "acp" })).has_terminal());
    let vibe = machine.route(json!({ "preset": "mistral-vibe", "command": ["/opt/vibe-acp"] }));
    assert_eq!(Path::new(&vibe.terminal_command(Path::new("/w"), ID).unwrap().words[0]), Path::new("/opt/vibe"));
}

#[cfg(unix)]
#[test]
fn a_command_has_the_routes_home_and_flags_but_no_secret() {
    let machine = Machine::new().with_env(&[("CODEX_HOME", "/h/codex"), ("OPENAI_API_KEY", "the-hosts-key")]);
    let env = json!({ "OPENAI_BASE_URL": "http://localhost:1/v1", "CODEX_API_KEY": "short", "DB_PASS": "hunter2" });
    let args = ["-c", "model=o", "-c", "a.bearer_token=plain"];
    let shown = shown(&machine, json!({ "preset": "codex", "env": env, "extraArgs": args }));
    let expected = format!(
        "cd /w && env -u OPENAI_API_KEY -u CODEX_ACCESS_TOKEN CODEX_API_KEY=\"${{ROUTE_CODEX_API_KEY:?}}\" \
         CODEX_HOME=/h/codex OPENAI_BASE_URL=http://localhost:1/v1 codex -c 'model=o' -c \"${{ROUTE_ARGUMENT_4:?}}\" \
         -c 'check_for_update_on_startup=false' resume {ID}"
    );
    assert_eq!((shown.line, shown.left_out, shown.needs.len()), (expected, vec!["DB_PASS".to_owned()], 2));
}

#[cfg(unix)]
proptest::proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_folder_stays_text_or_is_refused(folder in "/[ -~\t\n\u{1b}é]{0,20}") {
        let route = Machine::new().route(json!({ "preset": "claude-code" }));
        match route.terminal_command(Path::new(&folder), ID) {
            Ok(command) => assert_eq!(shlex::split(&command.shown.line).unwrap(), ["cd", &folder, "&&", "claude", "--resume", ID]),
            Err(_) => assert!(folder.contains(char::is_control)),
        }
    }
}

#[test]
fn an_id_cannot_pass_for_an_option_or_a_path() {
    let route = Machine::new().route(json!({ "preset": "claude-code" }));
    for id in ["", "--help", "../x", "a b", "$(id)"] {
        assert!(route.terminal_command(Path::new("/w"), id).is_err(), "{id}");
    }
}
