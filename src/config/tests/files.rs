use serde_json::{Value, json};

use super::Machine;
use crate::config::{ConfigFile, leftovers};

const PATCH: &str = "\
- id: other
  config: { when: !!js 'Date.now()' }
- id: dsh-host
  config: { agents: { replaced: { preset: demo } } }
- insert:
    - id: supervisor
      config: { maxProcesses: 2 }

- id: dsh-host
  config:
    agents:
      a:
        command: [x, 'say !!js']
        env:
          <<: { MERGED: 1 }
          SET: !!js process.env.MY_KEY
          QUOTED: !!js \"process.env['MY_KEY']\"
          UNSET: !!js process.env.NOTHING
          FALLBACK: !!js process.env.NOTHING ?? 'else'
";

fn read(text: impl AsRef<[u8]>) -> Result<ConfigFile, String> {
    let machine = Machine::new().with_env(&[("MY_KEY", "hunter22")]);
    ConfigFile::read(&machine.write("file.yml", text), &machine.host.env).map_err(|failure| failure.message.en)
}

#[test]
fn a_patch_file_gives_its_last_rows_however_it_was_saved() {
    let env = json!({"MERGED": 1, "SET": "hunter22", "QUOTED": "hunter22", "UNSET": null, "FALLBACK": "else"});
    for text in [PATCH.to_owned(), format!("\u{feff}{}", PATCH.replace('\n', "\r\n")), format!("---\n{PATCH}")] {
        let file = read(text).unwrap();
        assert_eq!(file.routes, json!({"agents": {"a": {"command": ["x", "say !!js"], "env": env}}}));
        assert_eq!(file.limits, json!({"maxProcesses": 2}));
    }
}

#[test]
fn an_agents_mapping_is_the_row_itself() {
    assert_eq!(read("agents:\n  1: {preset: demo}").unwrap().routes, json!({"agents": {"1": {"preset": "demo"}}}));
    assert_eq!(read("# nothing yet\n").unwrap().routes, Value::Null);
}

#[test]
fn an_expression_that_needs_javascript_is_a_problem_of_its_field() {
    let file = read("agents:\n  a:\n    command: [x]\n    cwd: !!js process.cwd()").unwrap();
    let problems = Machine::new().routes(file.routes["agents"].clone(), Value::Null).problems;
    assert_eq!(problems[0].to_string(), "agents.a.cwd: only `!!js process.env.NAME` can be evaluated outside dsh");
}

#[test]
fn a_file_that_cannot_be_used_says_why() {
    let cases: [(&[u8], &str); 5] = [
        (b"agents:\n\ta: 1", "at line 2"),
        (b"agents: {a: 1, a: 2}", "duplicate entry"),
        (b"just words", "must hold an `agents:` mapping"),
        (b"\xff\xfea\0", "UTF-8"),
        (&vec![b' '; 17 << 20], "limit of 16 MiB"),
    ];
    for (text, cause) in cases {
        let message = read(text).err().unwrap();
        assert!(message.contains("file.yml: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn leftovers_of_the_old_plugins_are_found_in_each_profile() {
    let machine = Machine::new();
    let dependencies = json!({"dependencies": {"dsh-host": "1", "dsh-host-health": "1", "dsh-supervisor": "1"}});
    machine.write(".dsh/profiles/web/package.json", dependencies.to_string());
    let rows = "- id: dsh-host\n- id: bridge\n  name: dsh-plugin-subagent-director/bridge";
    let patch = machine.write(".dsh/profiles/headless/cordis.patch.yml", rows);

    let found = leftovers(None, &machine.host.env);
    assert_eq!(found.len(), 2);
    assert!(found[0].message.en.ends_with("Delete the line `name: dsh-plugin-subagent-director/bridge`"));
    assert!(found[1].message.en.ends_with("`dsh plugin --profile web remove dsh-host`"));
    assert_eq!(leftovers(Some(&patch), &machine.host.env), found[..1]);
}
