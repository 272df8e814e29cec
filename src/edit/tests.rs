use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Carry, EditOutcome, Editor, Layout, Request, Section, read_agents};

/// Stands in for dsh's parser, and shares no code with the editor's.
fn read(text: &str) -> Option<Value> {
    let yaml: yaml_serde::Value = yaml_serde::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    serde_json::to_value(yaml).ok()
}

/// A file that is saved to as the plugin does it.
struct File {
    editor: Editor,
    section: Section,
    layout: Layout,
    text: String,
}

impl File {
    fn new(text: &str) -> Self {
        let rows = Layout::Rows { plugin: "ours".into(), inherited: json!({}) };
        let layout = if read(text).expect(text).is_array() { rows } else { Layout::Sections };
        Self { editor: Editor::default(), section: Section::Roles, layout, text: text.to_owned() }
    }

    fn roles(lines: &str) -> Self {
        Self::new(&format!("subagent-director:\n{lines}"))
    }

    fn view(&self) -> Value {
        self.section.view(self.layout.config_in(&mut read(&self.text).unwrap(), self.section).1, &["codex".into()])
    }

    fn save(&mut self, changes: Value) -> Result<&str, EditOutcome> {
        let request = Request {
            section: self.section,
            layout: self.layout.clone(),
            text: self.text.clone(),
            document: read(&self.text).unwrap(),
            routes: if self.section == Section::Agents { vec!["codex".into()] } else { Vec::new() },
            carry: None,
            changes: serde_json::from_value(changes).unwrap(),
        };
        if let Some(save) = self.editor.edit(request)? {
            let good = save.texts.iter().find(|text| read(text).as_ref() == Some(&save.document));
            self.text = good.unwrap_or_else(|| panic!("{}\nbecame\n{}", self.text, save.texts.join("\nor\n"))).clone();
        }
        Ok(self.text.strip_prefix("subagent-director:\n").unwrap_or(&self.text))
    }

    /// Sets a field as a form does that shows the present file.
    fn set(&mut self, path: &str, after: Value) -> Result<&str, EditOutcome> {
        let path: Vec<_> = path.split('.').collect();
        let before = path.iter().fold(self.view(), |value, key| value[key].clone());
        self.save(json!([{ "op": "set", "path": path, "before": before, "after": after }]))
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<&str, EditOutcome> {
        self.save(json!([{ "op": "rename", "path": ["roles", from], "to": to }]))
    }
}

fn refusal(saved: Result<&str, EditOutcome>) -> String {
    saved.unwrap_err().problems[0].to_string()
}

#[test]
fn a_field_changed_elsewhere_is_a_conflict_unless_both_agree() {
    let mut file = File::roles("  roles:\n    a: { model: theirs, persona: same, provider: theirs }\n");
    let set = |field, before: Value, after| json!({ "op": "set", "path": ["roles", "a", field], "before": before, "after": after });
    let changes = [
        set("model", "old".into(), "mine"),
        set("persona", "old".into(), "same"),
        set("provider", Value::Null, "mine"),
    ];
    assert_eq!(file.save(json!(changes)).unwrap_err().conflicts, ["roles.a.model", "roles.a.provider"]);
}

#[test]
fn a_persona_of_several_lines_is_saved_after_the_last_role_was_deleted() {
    let mut file = File::roles("  roles: # mine\n    a: {}\nother: 1\n");
    assert_eq!(file.set("roles.a", Value::Null), Ok("  roles: {} # mine\nother: 1\n"));
    assert_eq!(
        file.set("roles.b", json!({ "persona": "Steps:\n- read" })),
        Ok("  roles: # mine\n    b:\n      persona: |-\n        Steps:\n        - read\nother: 1\n")
    );
}

#[test]
fn nothing_is_saved_beneath_a_value_of_the_wrong_shape() {
    for (lines, path, wrong) in [
        ("  roles:\n    - a: {}\n", "roles.b", "roles"),
        ("  roles:\n    a: text\n", "roles.a.model", "roles.a"),
        ("  roles:\n    a: { toolFilter: [read] }\n", "roles.a.toolFilter.deny", "roles.a.toolFilter"),
        ("  - roles\n", "defaultModel", "subagent-director"),
    ] {
        assert!(refusal(File::roles(lines).set(path, "x".into())).contains(&format!(" {wrong} is not a mapping")));
    }
    let twice = "  roles: { a: { model: x, Model: y } }\n";
    assert!(refusal(File::roles(twice).set("roles.a.model", "z".into())).contains("gives model twice"));
}

#[test]
fn a_key_is_found_however_the_file_spells_it() {
    let mut file = File::new("Subagent_Director:\n  Roles:\n    2024:\n      Tool_Filter: { Deny: 'a, b' }\n");
    assert_eq!(file.view(), json!({ "roles": { "2024": { "toolFilter": { "deny": ["a", "b"] } } } }));
    assert_eq!(
        file.set("roles.2024.toolFilter.deny", json!(["c"])),
        Ok("Subagent_Director:\n  Roles:\n    2024:\n      Tool_Filter: { Deny: [c] }\n")
    );
    let mut file =
        File { section: Section::Agents, ..File::new("supervisor:\n  Agents:\n    Codex: { Enabled: 'no' }\n") };
    assert_eq!(
        read_agents(&read(&file.text).unwrap()["supervisor"]),
        (json!({ "Codex": { "enabled": false } }), vec![])
    );
    assert_eq!(
        file.set("agents.codex.enabled", true.into()),
        Ok("supervisor:\n  Agents:\n    Codex: { Enabled: true }\n")
    );
}

#[test]
fn a_file_in_json_stays_editable() {
    let mut file = File::new(r#"{"subagent-director":{"defaultModel":"m","roles":{"a":{"model":"m"}}}}"#);
    file.rename("a", "b").unwrap();
    file.set("roles.c", json!({ "persona": "x\ny" })).unwrap();
    file.set("roles.b", Value::Null).unwrap();
    file.set("defaultModel", Value::Null).unwrap();
    assert_eq!(file.view(), json!({ "roles": { "c": { "persona": "x\ny" } } }));
}

#[test]
fn a_missing_or_empty_file_gets_the_section() {
    let section = "subagent-director:\n  defaultModel: m\n";
    for (text, head) in [("", ""), ("# only\n", "# only\n"), ("{}\n", ""), ("---\n", "---\n"), ("a: 1", "a: 1\n")] {
        let mut file = File::new(text);
        file.set("defaultModel", "m".into()).unwrap();
        assert_eq!(file.text, format!("{head}{section}"));
    }
}

#[test]
fn a_rename_and_an_undone_delete_keep_the_comments() {
    let lines = "  roles:\n    # above\n    a: # beside\n      # within\n      Model: m # after\n\n    # next\n    b: # empty\n";
    let mut file = File::roles(lines);
    assert_eq!(file.rename("a", "c"), Ok(lines.replace("a: #", "c: #").as_str()));
    assert_eq!(file.rename("c", "b").unwrap_err().conflicts, ["roles.b"]);
    assert_eq!(file.rename("gone", "gone").unwrap_err().conflicts, ["roles.gone"]);
    let (mut file, shown) = (File::roles(lines), File::roles(lines).view());
    for id in ["a", "b"] {
        file.set(&format!("roles.{id}"), Value::Null).unwrap();
        assert_eq!(file.set(&format!("roles.{id}"), shown["roles"][id].clone()), Ok(lines));
    }
}

#[test]
fn an_edit_of_an_anchor_or_an_alias_changes_no_other_role() {
    let lines =
        "  roles:\n    a:\n      toolFilter: &safe { deny: [bash] }\n    b:\n      toolFilter: *safe # shared\n";
    assert_eq!(
        File::roles(lines).set("roles.a.toolFilter.deny", json!(["bash", "edit"])),
        Ok(lines
            .replace("[bash]", "[bash, edit]")
            .replace(" *safe # shared", " # shared\n        deny: [bash]")
            .as_str())
    );
    assert_eq!(
        File::roles(lines).set("roles.b.toolFilter.deny", json!(["edit"])),
        Ok(lines.replace(" *safe # shared", " # shared\n        deny: [edit]").as_str())
    );
}

#[test]
fn a_row_is_added_with_what_it_inherits_and_keeps_its_own_fields() {
    let mut file = File::new("# mine\n[]\n");
    file.layout = Layout::Rows { plugin: "ours".into(), inherited: json!({ "maxDepth": 2 }) };
    let added = "# mine\n- id: subagent-director\n  config:\n    maxDepth: 2\n    defaultModel: m\n";
    assert_eq!(file.set("defaultModel", "m".into()), Ok(added));
    assert_eq!(file.view(), json!({ "defaultModel": "m" }));
    let skipped = "- id: subagent-director\n  name: old\n  config: { maxDepth: 1 }\n";
    assert!(File::new(skipped).set("defaultModel", "m".into()).unwrap().starts_with(skipped));
}

#[test]
fn a_row_on_one_line_gets_lines_with_its_first_role() {
    let mut file =
        File::new("- id: subagent-director\n  config: { toolName: 'go', maxDepth: 2 } # mine\n- id: other\n");
    assert!(file.set("defaultModel", json!("m")).unwrap().contains("maxDepth: 2, defaultModel: m }"));
    let fields = "    toolName: 'go'\n    maxDepth: 2\n    defaultModel: m # mine\n";
    let roles = "    roles:\n      a:\n        persona: |-\n          one\n          two\n";
    assert_eq!(
        file.set("roles.a", json!({ "persona": "one\ntwo" })).unwrap(),
        format!("- id: subagent-director\n  config:\n{fields}{roles}- id: other\n")
    );
}

#[test]
fn the_page_sees_and_sets_no_command_row_field_or_expression() {
    let text = "- id: supervisor\n  config: { idleMs: 5, agents: { codex: { env: { A: b }, enabled: true } } }\n";
    let mut agents = File { section: Section::Agents, ..File::new(text) };
    assert_eq!(agents.view(), json!({ "agents": { "codex": { "enabled": true } } }));
    let expression = json!({ "__jsExpr": "1" });
    for (path, value) in
        [("idleMs", json!(1)), ("agents.codex.command", json!("x")), ("agents.new", json!({ "env": {} }))]
    {
        assert!(refusal(agents.set(path, value)).contains("cannot be set"));
    }
    for (path, value) in
        [("maxDepth", json!(1)), ("roles.__jsExpr", json!({})), ("roles.a", json!({ "mine": expression }))]
    {
        assert!(refusal(File::new("[]").set(path, value)).contains("cannot be set"));
    }
    let mut computed = File::roles("  roles: { __jsExpr: load() }\n");
    assert!(refusal(computed.set("roles.a", json!({}))).contains("`!!js`"));
}

#[test]
fn a_save_may_leave_an_old_problem_but_brings_no_new_one() {
    let mut file =
        File::roles("  defaultRole: Alpha\n  roles: { a: { displayName: Alpha }, b: { maxTokens: many } }\n");
    assert_eq!(file.view()["defaultRole"], "a");
    assert!(file.set("roles.a.model", "m".into()).is_ok());
    assert!(refusal(file.set("roles.a.timeoutMs", "soon".into())).starts_with("roles.a.timeoutMs"));
}

#[test]
fn old_settings_are_taken_over_once_by_each_profile() {
    let home = tempfile::tempdir().unwrap();
    let [web, headless] = ["web", "headless"].map(|name| home.path().join("profiles").join(name));
    let take = |profile, mut config: Value| {
        fs::create_dir_all(profile).unwrap();
        let carry = Carry::pending(Section::Roles, home.path(), profile).unwrap()?;
        let kept = carry.merge_into(Section::Roles, &mut config);
        fs::write(&carry.record_file, carry.record.to_string()).unwrap();
        Some((config, kept))
    };
    assert_eq!(take(&web, json!({})), None);
    let old = "subagent-director:\n  maxDepth: 9\n  Default_Model: m\n  Roles: { a: , b: { model: old }, c: {} }\n";
    fs::write(home.path().join("settings.yaml.imported"), old).unwrap();
    let merged = json!({ "Default_Model": "m", "roles": { "a": null, "b": { "model": "own" }, "c": {} } });
    assert_eq!(take(&web, json!({ "roles": { "b": { "model": "own" } } })), Some((merged, vec!["roles.b".into()])));
    assert_eq!(take(&web, json!({})), None);

    let edited = json!({ "roles": { "b": {} } });
    fs::write(web.join("cordis.patch.yml"), json!([{ "id": "subagent-director", "config": edited }]).to_string())
        .unwrap();
    assert_eq!(take(&headless, Value::Null), Some((edited.clone(), vec![])));
    fs::write(home.path().join("settings.yaml"), old.replace("c: {}", "c: {}, d: {}")).unwrap();
    assert_eq!(take(&web, edited), Some((json!({ "roles": { "b": {}, "d": {} } }), vec![])));
    fs::write(home.path().join("settings.yaml"), "a: [").unwrap();
    assert!(Carry::pending(Section::Roles, home.path(), &web).unwrap_err().contains("not valid YAML"));
}

/// Ways to type a role. `@` stands for its id, which each of its comments and anchors holds, and a tab for one level.
const ROLES: [&str; 13] = [
    "@: {\"model\":\"m\",\"toolFilter\":{\"deny\":[\"bash\"]},\"fallback\":[{\"provider\":\"p\"}]}",
    "@:\n\t# <@ moved>\n\t{ model: m, toolFilter: { deny: [ bash ] } }",
    "@:\n\tmodel: !!str 5\t\n\tfallback: &list-@\n\t- model: m # <@ item>\n\t  provider: p\n\t-\n\t  model: n\n\tpersona: |+\n\t\tkept\n\n\tdescription: ~",
    "@:\n\ttoolFilter: {}\n\tfallback: codex # <@ lone>\n\tpersona: plain over\n\t\ttwo lines # <@ after>\n\tdescription: ''",
    "@: # <@ beside>",
    "@: {}",
    "# <@ above>\n@:\n\t# <@ within>\n\tDisplay_Name: '审查 ''@''' # <@ after>\n\n\tMODEL: \"m # 1\"\n",
    "@: { description: Short, toolFilter: { deny: [bash, \"edit\"] }, maxTokens: 5 } # <@ after>",
    "@:\n\tpersona: | # <@ block>\n\t\tFirst: line\n\n\t\t# 不是注释\n\tfallback:\n\t- codex\n\t- provider: p\n\t  model: m",
    "@: &role-@\n\ttool-filter: &filter-@\n\t\tdeny:\n\t\t\t- bash # <@ item>\n\t\t\t- write\n@-twin: *role-@\n@-kin:\n\ttoolFilter: *filter-@",
    "\"@\":\n\tdescription: >-\n\t\tFolded over\n\t\ttwo lines\n\tmodel:\n\ttoolFilter: { allow: [] }\n\t\t\t\t# <@ deep>",
    "@: {\n\tmodel: m, # <@ flow>\n\tpersona: ,\n\t}",
    "@:\n\tpersona: &text-@ \"two\n\t\tlines\"\n\tdescription: *text-@\n\tmodel:\n\t\tbelow",
];
const IDS: [&str; 5] = ["a", "2024", "d-e", "new", "译者"];
const TEXTS: [&str; 12] = [
    "plain",
    "Steps:\n- read",
    "一\n\n  二\n",
    " lead\nx",
    "a: b # c",
    "007",
    "null",
    "*x, [y]",
    "end\n\n",
    "\"q\" 'r' \\",
    "x\u{85}\r\ny",
    "😀",
];
const FIELDS: [&str; 7] =
    ["displayName", "description", "persona", "model", "toolFilter.deny", "toolFilter.allow", "fallback"];

fn typed_file() -> impl Strategy<Value = String> {
    let heads = [
        (
            "# <top>\nlocale: { preference: zh }\n\nsubagent-director: # <section>\n\troles:",
            "\t\t",
            "\n\nother: [1] # <end>",
        ),
        ("---\nSubagent-Director:\n\tfallbackOnInvalid: no # <flag>\n\tRoles: # <roles>", "\t\t", ""),
        (
            "- id: x # <row>\n- id: subagent-director\n  config:\n  \tmaxDepth: 2 # <own>\n  \troles:",
            "  \t\t",
            "\n- id: y",
        ),
    ];
    let roles = prop::collection::vec(prop::sample::select(&ROLES[..]), 0..5);
    (prop::sample::select(heads.to_vec()), roles, any::<[bool; 4]>()).prop_map(
        |((head, indent, tail), roles, [wide, crlf, bom, final_break])| {
            let typed =
                roles.iter().zip(IDS).map(|(role, id)| format!("\n{}", role.replace('@', id))).collect::<String>();
            let text = [
                head,
                &typed.replace('\n', &format!("\n{indent}")),
                tail,
                if final_break { "\n" } else { "\n# <last>" },
            ];
            let text = text.concat().replace('\t', if wide { "    " } else { "  " });
            ["\u{feff}".repeat(bom.into()), text.replace('\n', if crlf { "\r\n" } else { "\n" })].concat()
        },
    )
}

/// The comments and anchors that belong to none of `touched`.
fn marks<'a>(text: &'a str, touched: &[&str]) -> Vec<&'a str> {
    let comments = text.split("# <").skip(1).filter_map(|rest| rest.split('>').next());
    let anchors = text.split('&').skip(1).filter_map(|rest| rest.split_whitespace().next());
    let owned =
        |mark: &str| touched.iter().any(|id| mark.starts_with(&format!("{id} ")) || mark.ends_with(&format!("-{id}")));
    comments.chain(anchors).filter(|mark| !owned(mark)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300, rng_seed: proptest::test_runner::RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default()
    })]

    /// `File::save` fails unless the new text loads as the whole document that was meant.
    #[test]
    fn any_edits_of_any_file_leave_the_rest_of_it(
        text in typed_file(),
        edits in prop::collection::vec((0..8, 0..IDS.len(), 0..FIELDS.len(), 0..TEXTS.len()), 1..8),
    ) {
        let mut file = File::new(&text);
        let mut touched = Vec::new();
        for (kind, id, field, typed) in edits {
            let (id, field, typed, mut expected) = (IDS[id], FIELDS[field], TEXTS[typed], file.view());
            let (role, path, before) = (expected["roles"][id].clone(), format!("roles.{id}"), file.text.clone());
            match kind {
                _ if role.is_null() => {
                    expected["roles"][id] = json!({ "persona": typed, "fallback": [{ "model": typed }] });
                    file.set(&path, expected["roles"][id].clone()).unwrap();
                }
                0 => {
                    file.set(&path, Value::Null).unwrap();
                    expected["roles"].as_object_mut().unwrap().remove(id);
                    touched.push(id);
                }
                1 => {
                    file.set(&path, Value::Null).unwrap();
                    file.set(&path, role).unwrap();
                    prop_assert_eq!(marks(&file.text, &[]), marks(&before, &[]), "{}\nbecame\n{}", before, file.text);
                }
                2 => {
                    file.rename(id, "renamed: 1").unwrap();
                    prop_assert_eq!(&file.view()["roles"]["renamed: 1"], &role);
                    file.rename("renamed: 1", id).unwrap();
                }
                _ => {
                    let value = match field {
                        _ if kind == 3 => Value::Null,
                        "fallback" => json!([{ "provider": "codex" }, { "model": typed }]),
                        _ if field.contains('.') => json!(["write", typed]),
                        _ => typed.into(),
                    };
                    file.set(&format!("{path}.{field}"), value.clone()).unwrap();
                    let (shown, top) = (file.view()["roles"][id].clone(), field.split('.').next().unwrap());
                    prop_assert_eq!(field.split('.').fold(&shown, |inner, key| &inner[key]), &value);
                    let role = expected["roles"][id].as_object_mut().unwrap();
                    role.remove(top);
                    role.extend(shown.get(top).map(|value| (top.to_owned(), value.clone())));
                    touched.push(id);
                }
            }
            prop_assert_eq!(file.view(), expected);
            prop_assert_eq!(marks(&file.text, &touched), marks(&text, &touched), "{}\nbecame\n{}", before, file.text);
        }
        prop_assert_eq!(file.text.starts_with('\u{feff}'), text.starts_with('\u{feff}'));
        prop_assert!(!text.contains('\r') || !file.text.replace("\r\n", "").contains('\n'));
    }
}
