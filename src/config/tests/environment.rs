use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Machine, seeded};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::turn::TurnSettings;
use crate::config::Route;

const HOST: [(&str, &str); 10] = [
    ("ANTHROPIC_API_KEY", "sk-ant-host"),
    ("ANTHROPIC_BASE_URL", "http://127.0.0.1:1"),
    ("OPENAI_API_KEY", "sk-openai-host"),
    ("github_token", "ghp-host-value"),
    ("MONKEY", "banana"),
    ("DSH_HOME", "/dsh"),
    ("CLAUDECODE", "1"),
    ("CODEX_SANDBOX_NETWORK_DISABLED", "1"),
    ("MAX_THINKING_TOKENS", "9000"),
    ("SSH_AUTH_SOCK", "/agent"),
];

/// Which of the host's variables the agent gets unchanged.
fn inherited(fields: Value) -> String {
    let env = Machine::new().with_env(&HOST).launch(fields, &TurnSettings::default()).command.env;
    let kept = HOST.iter().filter(|(name, value)| env.get(*name).is_some_and(|got| got == value));
    Vec::from_iter(kept.map(|(name, _)| *name)).join(" ")
}

fn redact(route: &Route, text: &str) -> String {
    route.secrets().redact(text.to_owned()).into_inner()
}

#[test]
fn an_agent_gets_its_own_vendors_key_and_no_other_secret() {
    let claude = "ANTHROPIC_API_KEY ANTHROPIC_BASE_URL MAX_THINKING_TOKENS SSH_AUTH_SOCK";
    assert_eq!(inherited(json!({"preset": "claude-code"})), claude);
    assert_eq!(
        inherited(json!({"preset": "codex"})),
        "ANTHROPIC_BASE_URL OPENAI_API_KEY MAX_THINKING_TOKENS SSH_AUTH_SOCK"
    );
    let passing = json!({"command": ["x"], "passEnv": ["github_*", "DSH_HOME"], "env": {"SSH_AUTH_SOCK": ""}});
    assert_eq!(inherited(passing), "ANTHROPIC_BASE_URL github_token DSH_HOME MAX_THINKING_TOKENS");
}

#[test]
fn the_hosts_key_does_not_follow_a_route_to_another_endpoint() {
    let mut fields = json!({"preset": "claude-code", "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:2"}});
    assert!(!inherited(fields.clone()).contains("API_KEY"));
    let hint = Machine::new()
        .with_env(&HOST)
        .route(fields.clone())
        .advice(&Failure::new(Stage::Turn, Cause::Auth, "no"))
        .unwrap()
        .en;
    assert!(hint.contains("claude auth login") && hint.contains("`passEnv: [ANTHROPIC_API_KEY]`"), "{hint}");
    assert!(!hint.contains("sk-"));
    fields["passEnv"] = json!(["ANTHROPIC_API_KEY"]);
    assert!(inherited(fields).contains("ANTHROPIC_API_KEY"));
}

#[test]
fn variables_that_hold_no_secret_or_work_only_together_are_not_split() {
    let passed = |host: &[(&str, &str)], pass: &[&str]| {
        let fields = json!({"preset": "codex", "passEnv": pass});
        let env = Machine::new().with_env(host).launch(fields, &TurnSettings::default()).command.env;
        host.iter().filter(|(name, _)| env.contains_key(*name)).count()
    };
    let git = |key, value| [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", key), ("GIT_CONFIG_VALUE_0", value)];
    assert_eq!(passed(&git("color.ui", "never"), &[]), 3);
    assert_eq!(passed(&git("http.extraHeader", "Authorization: Basic bWU6cHc="), &[]), 0);
    assert_eq!(passed(&git("url.https://me:pw@host/.insteadOf", "https://host/"), &[]), 0);
    assert_eq!(passed(&git("http.extraHeader", "Authorization: Basic bWU6cHc="), &["GIT_CONFIG_COUNT"]), 3);
    let aws = [("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "key"), ("AWS_SESSION_TOKEN", "token")];
    assert_eq!((passed(&aws, &[]), passed(&aws, &["AWS_SECRET_ACCESS_KEY"])), (0, 3));
    let file = std::env::current_exe().unwrap();
    let settings = [
        ("TOKENIZERS_PARALLELISM", "false"),
        ("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring"),
        ("MAX_TOKENS", "4096"),
        ("PGSSLKEY", file.to_str().unwrap()),
    ];
    assert_eq!(passed(&settings, &[]), 4);
    assert_eq!(passed(&[("PIN_KEY", "4321"), ("KEYRING_PASSWORD", "pw"), ("SECRET", "/no/such/file")], &[]), 0);
}

#[test]
fn hints_name_pass_env_only_when_a_key_was_withheld() {
    let route = Machine::new().route(json!({"preset": "codex"}));
    assert_eq!(route.advice(&Failure::new(Stage::Turn, Cause::Auth, "no")).unwrap().en, "Run `codex login`.");
    assert!(
        route
            .advice(&Failure::new(Stage::Turn, Cause::Missing, "no"))
            .unwrap()
            .en
            .contains("npm install -g @openai/codex")
    );
}

#[test]
fn redaction_hides_values_and_leaves_ordinary_text_alone() {
    let env = json!({
        "DEBUG": 1, "FAST": true, "PORT": 8080, "PIN_KEY": 4321, "MODE": "prod",
        "CERT": "first line of it\nsecond \"line\"",
    });
    let route = Machine::new().with_env(&HOST).route(json!({"preset": "claude-code", "env": env}));
    let plain = "exit 1: true, port 8080 in production";
    assert_eq!(redact(&route, plain), plain);
    assert_eq!(redact(&route, "prod 4321 key=sk-ant-hostX"), "[redacted] [redacted] key=[redacted]X");
    assert_eq!(redact(&route, "at second \"line\""), "at [redacted]");
    assert_eq!(redact(&route, r#"{"c":"first line of it\nsecond \"line\""}"#), r#"{"c":"[redacted]"}"#);
}

#[test]
fn a_problem_is_redacted_in_both_languages() {
    let agents = json!({"a": {"command": ["x"], "env": {"PIN_KEY": "k9k9"}, "enabled": "k9k9"}});
    let words = Machine::new().routes(agents, Value::Null).problems[0].words();
    assert!(words.en.ends_with("\"[redacted]\" is not one of: true, false"), "{words:?}");
    assert!(words.zh.ends_with("“[redacted]”不在可选值之中：true, false"), "{words:?}");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_part_of_overlapping_values_is_left(one in "[xyé]{8,12}", other in "[xyé]{8,12}", around in "[A-Z季 ]{0,4}") {
        let route = Machine::new().route(json!({"command": ["x"], "env": {"A": one, "B": other}}));
        let redacted = redact(&route, &format!("{around}{one}-{other}{around}"));
        prop_assert_eq!(redacted, format!("{around}[redacted]-[redacted]{around}"));
    }
}
