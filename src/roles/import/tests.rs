use std::fs;
use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::config::Routes;
use crate::roles::starter::{self, Language};
use crate::roles::{RoleSet, Settings};

fn route(config: Value) -> RouteInfo {
    Routes::parse(&json!({"agents": {"cli": config}}), &Value::Null, &Arc::default())
        .describe(&|_| Vec::new())
        .remove(0)
}

fn read(format: Format, text: &str) -> Result<RoleFile, String> {
    read_role_file(format, "stem", text.as_bytes(), None).map_err(|why| why.en)
}

fn claude(fields: &str) -> RoleFile {
    read(Format::Claude, &format!("---\ndescription: d\n{fields}\n---\nbody")).unwrap()
}

fn codex(fields: &str, route: Option<&RouteInfo>) -> RoleFile {
    read_role_file(Format::Codex, "stem", format!("developer_instructions = 'p'\n{fields}").as_bytes(), route).unwrap()
}

fn filter(file: &RoleFile) -> Value {
    json!(file.role.tool_filter)
}

#[test]
fn tools_are_mapped_and_never_widened() {
    let cases = [
        ("", json!(null)),
        ("tools: '*'", json!(null)),
        ("tools: *", json!(null)),
        ("tools:", json!({"allow": []})),
        ("tools: []", json!({"allow": []})),
        ("tools: Read, Grep Glob", json!({"allow": ["read", "grep", "glob"]})),
        ("tools:\n- Read\n- MultiEdit", json!({"allow": ["read", "edit"]})),
        ("tools: [Read, Grep", json!({"allow": ["read", "grep"]})),
        ("tools：read、BASH", json!({"allow": ["read", "bash"]})),
        ("tools:\n* Read\n* Grep", json!({"allow": ["read", "grep"]})),
        ("Allowed Tools = Read", json!({"allow": ["read"]})),
        ("  tools: Read", json!({"allow": ["read"]})),
        ("allowed-tools: Read", json!({"allow": ["read"]})),
        (
            "tools: Bash(git diff, Write), Bash (ls), Agent(a, b), NotebookEdit, mcp__db__query, Read",
            json!({"allow": ["read"]}),
        ),
        ("tools: Read, Write\ndisallowedTools: Write", json!({"allow": ["read"]})),
        ("disallowed-tools: [Write, 'Bash(rm:*)', mcp__db]", json!({"deny": ["write", "bash", "mcp__db"]})),
        ("disallowedTools: '*'", json!({"allow": []})),
        ("permissionMode: plan\ntools: Read, Bash, Edit", json!({"allow": ["read", "bash"]})),
        ("permissionMode: bypassPermissions", json!(null)),
    ];
    for (fields, expected) in cases {
        assert_eq!(filter(&claude(fields)), expected, "{fields}");
    }
}

#[test]
fn an_agent_keeps_its_isolation() {
    let file = claude("Isolation: Worktree");
    assert_eq!(
        (file.role.isolation.map(|it| it.to_string()), file.lost_restrictions),
        (Some("worktree".into()), vec![])
    );
}

#[test]
fn a_restriction_without_a_counterpart_is_named() {
    let claude_fields = [
        ("maxTurns: 3", "maxTurns"),
        ("isolation: remote", "isolation remote"),
        ("hooks: {PreToolUse: []}", "hooks"),
        ("toosl: Read", "toosl"),
        ("permissionMode: paln", "permissionMode paln"),
        ("disallowedTools: Wirte", "disallowedTools Wirte"),
    ];
    for (fields, lost) in claude_fields {
        assert_eq!(claude(fields).lost_restrictions, [lost]);
    }
    let codex_fields = [
        ("default_permissions = 'audit'", "default_permissions"),
        ("model_provider = 'ollama'", "model_provider"),
        ("approval_policy = 'untrusted'", "approval_policy"),
        ("[features]\nshell_tool = false", "features"),
        ("[mcp_servers.db]\nenabled_tools = ['query']", "mcp_servers"),
        ("[mcp_servers.db]\nurl = 'u'\nsandbox_mode = 'read-only'", "mcp_servers"),
    ];
    for (fields, lost) in codex_fields {
        assert_eq!(codex(fields, None).lost_restrictions, [lost]);
    }
    let harmless = claude("color: red\nskills: [a]\nhooks: {Stop: []}");
    assert!(harmless.lost_restrictions.is_empty());
    assert_eq!(
        harmless.notes.iter().map(|note| &note.en).collect::<Vec<_>>(),
        ["roles have no counterpart for skills, hooks"]
    );
}

#[test]
fn a_model_stays_with_its_cli() {
    let cli = route(json!({"preset": "codex"}));
    let role = codex("model = 'gpt-5'\nmodel_reasoning_effort = 'High'", Some(&cli)).role;
    assert_eq!(json!([role.provider, role.model, role.reasoning_effort]), json!(["cli", "gpt-5", "high"]));
    assert_eq!(codex("", Some(&cli)).role.provider, None);
    assert_eq!(claude("model: Inherit").role.model, None);
    assert!(claude("model: opus").notes[0].en.contains("no route runs Claude Code"));
    let wide = route(json!({"preset": "codex", "permissionMode": "danger"}));
    assert!(codex("model = 'gpt-5'", Some(&wide)).notes[0].en.contains("permission mode danger"));
}

#[test]
fn a_read_only_agent_stays_read_only_on_any_route() {
    let cli = route(json!({"preset": "codex"}));
    let scout = codex("sandbox_mode = 'read-only'\nweb_search = 'disabled'", Some(&cli));
    assert_eq!(json!([scout.role.provider, scout.role.access]), json!([null, "read-only"]));
    assert_eq!(filter(&scout), json!({"deny": ["web_search", "web_fetch"]}));
    for (fields, access, allow) in [
        ("tools: Read, Bash\npermissionMode: plan", json!("read-only"), json!(["read", "bash"])),
        ("tools: Read, Bash(git diff:*), Bash(git log *)", json!("read-only"), json!(["read", "bash"])),
        ("tools: Read, Bash(git diff:*), Bash(git push:*)", json!(null), json!(["read"])),
        ("tools: Read, Edit, Bash(git diff:*)", json!(null), json!(["read", "edit"])),
        ("tools: Read, Bash", json!(null), json!(["read", "bash"])),
    ] {
        let file = claude(fields);
        assert_eq!((json!(file.role.access), filter(&file)), (access, json!({ "allow": allow })), "{fields}");
    }
}

#[test]
fn a_description_that_quotes_a_dialogue_is_kept_whole() {
    let description = "Use when: asked. <example>\nContext: a change\nuser: \"check: it\"\n\n# Then\n</example>";
    let text = format!("---\nname: a\ndescription: {description}\ntools:\n  - Read\n---\nOne\n---\nTwo\n");
    let file = read(Format::Claude, &text).unwrap();
    assert_eq!((file.role.description.as_str(), filter(&file)), (description, json!({"allow": ["read"]})));
    assert_eq!(file.role.persona.as_deref(), Some("One\n---\nTwo"));
    for prose in ["{{x}}", "[beta]", "`x` or y"] {
        assert_eq!(read(Format::Claude, &format!("---\ndescription: {prose}\n---")).unwrap().role.description, prose);
    }
}

#[test]
fn a_field_after_a_description_that_is_no_yaml_is_a_field() {
    let quoted = "Use when: asked\nExamples:\nuser: hi\n<example>\nsteps: one\n</example>";
    let cases = [
        ("description: Use when: reviewing\ncategory: testing".to_owned(), "Use when: reviewing"),
        ("Description: Use when: reviewing\nCategory: testing".into(), "Use when: reviewing"),
        ("description: Use when: reviewing\n# A comment\ncategory:\n  - testing".into(), "Use when: reviewing"),
        ("  description: Use when: reviewing\n  category: testing".into(), "Use when: reviewing"),
        (
            "description: Use when: reviewing\n  scope: all\ncategory: testing".into(),
            "Use when: reviewing\n  scope: all",
        ),
        (format!("description: {quoted}\ncategory: testing"), quoted),
    ];
    for (head, description) in cases {
        let file = read(Format::Claude, &format!("---\n{head}\n---\n")).unwrap();
        assert_eq!(file.role.description, description);
        assert_eq!(file.notes[0].en.to_lowercase(), "roles have no counterpart for category", "{head}");
    }
}

#[test]
fn of_a_repeated_field_the_last_counts_unless_it_restricts() {
    assert_eq!(claude("color: red\ncolor: blue"), claude(""));
    assert_eq!(claude("tools: Read\ntools: Read"), claude("tools: Read"));
    let file = claude("effort: low\nEffort: high\ndescription: later");
    assert_eq!((file.role.reasoning_effort.as_deref(), file.role.description.as_str()), (Some("high"), "later"));
    assert_eq!(file.notes[0].en, "only the last value of Effort, description was used");
    let hooks = "---\ndescription: d\nhooks: {PreToolUse: []}\nhooks: {Stop: []}\n---\n";
    assert!(read(Format::Claude, hooks).unwrap_err().contains("hooks is given twice"));
}

#[test]
fn a_role_is_not_left_without_tools_unawares() {
    let patterns = claude("tools: Bash(git diff:*), Bash(git log:*), mcp__db");
    assert_eq!(patterns.lost_restrictions, ["tools Bash(git diff:*), Bash(git log:*)"]);
    assert_eq!(filter(&patterns), json!({"allow": ["bash"]}));
    let foreign = read(Format::Claude, "---\ndescription: d\ntools: mcp__db__query, Reed\n---\n");
    assert_eq!(foreign.unwrap_err(), "dsh has none of its tools: mcp__db__query, Reed");
    for fields in ["tools:", "tools: Edit\npermissionMode: plan", "tools: Bash\ndisallowedTools: Bash(rm:*)"] {
        assert_eq!(claude(fields).notes.last().unwrap().en, "it has no tools at all", "{fields}");
    }
}

#[test]
fn a_hopeless_file_is_refused_with_the_cause() {
    let cases = [
        (Format::Claude, "# Notes".to_owned(), "does not open with front matter"),
        (Format::Claude, "---\nname: a\n".into(), "no closing ---"),
        (Format::Claude, "---\nname: a\n---\n".into(), "no description"),
        (Format::Claude, "---\ndescription: d\ntools: Read\ntools: Bash\n---\n".into(), "tools is given twice"),
        (Format::Claude, "---\ndescription: d\ntools: {Read: true}\n---\n".into(), "list of names"),
        (Format::Claude, "---\ndescription: d\nname: __proto__\n---\n".into(), "its name must"),
        (Format::Claude, "-\0-\0-\0".into(), "not UTF-8"),
        (Format::Claude, "x".repeat(MAX_FILE_BYTES + 1), "larger than 256 KiB"),
        (Format::Codex, "name = 'a'\nmodel = gpt".into(), "line 2 is not valid TOML"),
        (Format::Codex, "name = 'a'".into(), "no developer_instructions"),
        (Format::Codex, format!("a = {}", "[".repeat(100_000)), "not valid TOML"),
    ];
    for (format, text, cause) in cases {
        let error = read(format, &text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(claude(&format!("skills: {}", "[".repeat(200_000))).role.description, "d");
}

fn save(path: &Path, description: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("---\ndescription: {description}\n---\n")).unwrap();
}

fn import(places: &Places, section: &Value) -> Additions {
    let mut role_set = RoleSet::default();
    role_set.update(section);
    places.read(&[]).additions(&role_set, Permits::default()).unwrap()
}

#[test]
fn a_file_that_is_held_back_does_not_give_way_to_a_wider_namesake() {
    let root = tempfile::tempdir().unwrap();
    save(&root.path().join("work/.claude/agents/a.md"), "d\nmaxTurns: 1");
    save(&root.path().join("moved/agents/a.md"), "d");
    save(&root.path().join("moved/agents/b.md"), "d");
    save(&root.path().join("moved/agents/c.md"), "d");
    let (workspace, claude_home) = (Some(root.path().join("work")), Some(root.path().join("moved")));
    let places = Places { workspace, claude_home, home: root.path().into(), codex_home: None };
    let additions = import(&places, &json!({"roles": {"mine": {"displayName": "c"}}}));
    assert_eq!(json!([additions.roles.keys().collect::<Vec<_>>(), additions.skipped]), json!([["b"], ["c"]]));
    assert_eq!(additions.remarks.len(), 2);
}

#[cfg(unix)]
#[test]
fn links_pipes_and_hidden_files_do_no_harm() {
    let home = tempfile::tempdir().unwrap();
    let agents = home.path().join(".claude/agents");
    save(&agents.join("._a.md"), "hidden");
    save(&home.path().join("dotfiles/a.md"), "linked");
    std::os::unix::fs::symlink(home.path().join("dotfiles/a.md"), agents.join("a.md")).unwrap();
    std::os::unix::fs::symlink(&agents, agents.join("circle")).unwrap();
    std::os::unix::fs::symlink("gone", agents.join("broken.md")).unwrap();
    nix::unistd::mkfifo(&agents.join("pipe.md"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let places = Places { workspace: Some(home.path().into()), home: home.path().into(), ..Places::default() };
    let additions = import(&places, &Value::Null);
    assert_eq!(additions.roles.keys().collect::<Vec<_>>(), ["a"]);
    assert_eq!(additions.remarks.len(), 2, "{}", additions.text.en);

    (0..folders::MAX_ENTRIES).for_each(|n| drop(fs::File::create(agents.join(n.to_string())).unwrap()));
    assert!(import(&places, &Value::Null).text.en.contains("more than 2000 files"));
}

#[test]
fn the_starter_roles_differ_only_in_language() {
    let [en, zh] = [Language::En, Language::Zh].map(|it| starter::additions(&RoleSet::default(), it).unwrap().roles);
    assert_eq!((en.len(), zh.len()), (6, 6));
    for ((id, en), (same, zh)) in en.iter().zip(&zh) {
        assert_eq!((id, &en.tool_filter), (same, &zh.tool_filter));
        assert!(en.persona.as_ref().unwrap().is_ascii() && !zh.persona.as_ref().unwrap().is_ascii());
    }
}

/// The same text as editors and systems save it.
fn saved(text: &str, (bom, crlf, gaps): (bool, bool, bool), blank: impl Fn(&str) -> bool) -> String {
    let lines =
        text.lines().map(|line| if gaps && blank(line) { format!("\n{line}  \n") } else { format!("{line}\n") });
    let text = format!("{}{}", if bom { "\u{feff}" } else { "" }, lines.collect::<String>());
    if crlf { text.replace('\n', "\r\n") } else { text }
}

const PROSE: &str = "[a-z审ж][a-z 审查жع😀:,{}\\[\\]*&'\"-]{0,30}[a-z查.]";
const PIECES: &str =
    "(---\n|\n|name|description|tools|hooks|developer_instructions|: | = |  |- |[-\\[\\]{}()'\"|>&*#,a审]){0,40}";

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_claude_file_reads_the_same_however_it_is_saved(description in PROSE, body in PROSE, style: (bool, bool, bool)) {
        let text = format!("---\nname: a\ndescription: {description}\ntools: Read\n---\n{body}");
        let file = read(Format::Claude, &saved(&text, style, |line| line != body)).unwrap();
        prop_assert_eq!(filter(&file), json!({"allow": ["read"]}));
        prop_assert_eq!((file.role.description, file.role.persona), (description, Some(body)));
    }

    #[test]
    fn a_codex_file_reads_the_same_however_it_is_saved(description in PROSE, body in PROSE, style: (bool, bool, bool)) {
        let text = format!("description = {}\ndeveloper_instructions = {}", json!(description), json!(body));
        let role = read(Format::Codex, &saved(&text, style, |_| true)).unwrap().role;
        prop_assert_eq!((role.description, role.persona), (description, Some(body)));
    }

    #[test]
    fn no_damage_beside_it_makes_a_tool_list_vanish(before in PIECES, after in PIECES) {
        let [before, after] = [before, after].map(|text| text.replace("---", ""));
        if let Ok(file) = read(Format::Claude, &format!("---\ndescription: d{before}\ntools: Read\n{after}\n---\n")) {
            prop_assert!(file.role.tool_filter.is_some_and(|filter| filter.allow.is_some()));
        }
    }

    #[test]
    fn whatever_is_read_is_a_valid_role(text in PIECES) {
        let openings = [(Format::Claude, "---\ndescription: d", "\n---\n"), (Format::Codex, "developer_instructions = 'p'\n", "")];
        for (format, opening, closing) in openings {
            if let Ok(RoleFile { id, role, .. }) = read(format, &format!("{opening}{text}{closing}")) {
                let (settings, findings) = Settings::parse(&json!({"roles": {&id: role}}));
                prop_assert_eq!((settings.roles.get(&id), findings), (Some(&role), Default::default()));
            }
        }
    }
}
