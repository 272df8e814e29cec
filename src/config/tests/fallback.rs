use super::*;
use crate::common::events::{ReportedModel, Tool, ToolKind};
use crate::common::turn::Pick;
use crate::permissions::Level;

fn problems(agents: Value) -> Vec<String> {
    Machine::new().routes(agents, Value::Null).problems.iter().map(ToString::to_string).collect()
}

fn pick(model: Option<&str>, effort: Option<&str>) -> Pick {
    Pick { route: "a".into(), model: model.map(Into::into), effort: effort.map(Into::into) }
}

/// The launch of `b` in the place of `a`.
fn in_place(mut a: Value, b: Value, session: Access) -> Result<Launch, String> {
    let machine = Machine::new();
    a["fallback"] = "b".into();
    let settings = TurnSettings { picked: Some(pick(None, None)), ..access(session) };
    let routes = machine.routes(json!({ "a": a, "b": b }), Value::Null);
    routes.for_turn("b", &settings).unwrap().launch(&machine.workspace, &settings).map_err(|failure| failure.message.en)
}

#[test]
fn each_fallback_is_followed_by_its_own_and_tried_once() {
    let route = |fallback| json!({ "preset": "demo", "fallback": fallback });
    let agents = json!({
        "a": route(json!(["B", { "provider": "d" }, "off", "gemini-cli"])),
        "b": route(json!({ "provider": "c", "model": "m" })),
        "c": route(json!("d")),
        "d": route(Value::Null),
        "off": { "preset": "demo", "enabled": false },
    });
    let routes = Machine::new().routes(agents, Value::Null);
    assert_eq!(routes.problems, []);
    assert_eq!(routes.describe(&|_| Vec::new())[0].fallback, ["b", "c", "d"]);
}

#[test]
fn an_unknown_route_the_route_itself_and_a_cycle_are_named() {
    let to = |fallback: Value| json!({ "preset": "demo", "fallback": fallback });
    assert_eq!(
        problems(json!({ "a": to("deepseek".into()), "b": to("a".into()) })),
        ["agents.a.fallback: \"deepseek\" is no agent, and only an agent can take over. The other agents are: b"]
    );
    assert!(problems(json!({ "a": to("a".into()) }))[0].contains("names the route itself"));
    let cycle = problems(json!({ "a": to("b".into()), "b": to("c".into()), "c": to("b".into()) }));
    assert!(cycle.len() == 2 && cycle[0].starts_with("agents.b.fallback: forms a cycle: b → c → b."), "{cycle:?}");
    assert_eq!(problems(json!({ "a": to(json!([{ "model": "m" }])) })), ["agents.a.fallback[0].provider: is missing"]);
}

#[test]
fn a_fallback_has_the_lower_of_the_two_levels() {
    let modes = [None, Some("plan"), Some("default"), Some("acceptEdits"), Some("bypassPermissions")];
    let route = |mode| json!({ "preset": "claude-code", "permissionMode": mode });
    for session in [Access::ReadOnly, Access::WorkspaceWrite, Access::DangerFullAccess] {
        let alone = |mode| Machine::new().launch(route(mode), &access(session)).policy.level;
        for (a, b) in modes.into_iter().flat_map(|a| modes.map(|b| (a, b))) {
            let level = in_place(route(a), route(b), session).unwrap().policy.level;
            assert_eq!(level, alone(a).min(alone(b)), "{a:?} {b:?} {session}");
        }
    }
}

#[test]
fn a_denial_on_a_fallback_names_both_routes() {
    let route = |mode: Option<&str>| json!({ "preset": "claude-code", "permissionMode": mode });
    for (a, b) in [(Some("default"), None), (None, Some("default")), (Some("default"), Some("bypassPermissions"))] {
        let policy = in_place(route(a), route(b), Access::WorkspaceWrite).unwrap().policy;
        assert_eq!(
            policy.how_to_allow(&Tool { kind: ToolKind::Execute, ..Tool::default() }, false).en,
            "To allow it, set `permissionMode: danger-full-access` on both the route a and its fallback b."
        );
    }
}

#[test]
fn a_fallback_brings_no_folder_flag_or_mode_that_would_allow_more() {
    let a = json!({ "preset": "codex", "writable": ["/data/shared"] });
    let args = ["--add-dir", "/etc", "--allowedTools", "Bash", "--verbose"];
    let b = json!({ "preset": "claude-code", "permissionMode": "auto", "cwd": "/", "extraArgs": args });
    let launch = in_place(a.clone(), b, Access::WorkspaceWrite).unwrap();
    let line = command_line(&launch);
    assert!(!line.contains("/etc") && !line.contains("--allowedTools"), "{line}");
    assert!(launch.command.cwd.ends_with("work") && launch.tuning.mode.as_deref() != Some("auto"));
    assert_eq!(launch.policy.level, Level::Write);

    let b = json!({ "preset": "codex", "writable": ["/data", "/other", "/data/shared/../up"] });
    let line = format!("{:?}", in_place(a.clone(), b, Access::WorkspaceWrite).unwrap().setup.wire);
    assert!(line.contains("/data/shared\"") && !["/data\"", "/other", "/up"].iter().any(|it| line.contains(it)));

    let refusal = in_place(a, json!({ "command": ["tool"], "sandbox": false }), Access::WorkspaceWrite).err().unwrap();
    assert!(refusal.contains("cannot be held to the rights of a"), "{refusal}");
}

#[test]
fn the_model_and_effort_carry_over_only_where_the_fallback_has_them() {
    let agents = json!({ "a": { "preset": "claude-code" }, "twin": { "preset": "claude-code" }, "other": { "preset": "codex" } });
    let routes = Machine::new().routes(agents, Value::Null);
    let reported = |route: &str| match route {
        "other" => vec![ReportedModel { id: "large".into(), efforts: vec!["High".into()], ..ReportedModel::default() }],
        _ => Vec::new(),
    };
    let fit = |name, named, pick: Pick| {
        let fit = routes.fit(name, named, &pick, &reported);
        (fit.model.unwrap_or_default(), fit.effort.unwrap_or_default(), fit.lacks.len())
    };
    assert_eq!(
        fit("twin", None, pick(Some("claude-unlisted"), Some("high"))),
        ("claude-unlisted".into(), "high".into(), 0)
    );
    assert_eq!(fit("other", None, pick(Some("opus"), Some("unheard-of"))), (String::new(), String::new(), 2));
    assert_eq!(fit("other", Some("large"), pick(Some("opus"), Some("high"))), ("large".into(), "High".into(), 0));
}

#[test]
fn a_fallback_gets_only_the_servers_that_the_picked_route_has_too() {
    let server = json!({ "url": "http://127.0.0.1/mcp" });
    let agents = json!({
        "a": { "preset": "codex", "mcpServers": ["one"], "fallback": "b" },
        "b": { "preset": "claude-code", "mcpServers": "all" },
    });
    let row = json!({ "agents": agents, "mcpServers": { "one": server, "two": server } });
    let routes = Routes::parse(&row, &Value::Null, &Arc::new(Machine::new().host.clone()));
    let taken = |picked| {
        let route = routes.for_turn("b", &TurnSettings { picked, ..TurnSettings::default() }).unwrap();
        ["one", "two"].map(|name| route.takes_mcp_server(name))
    };
    assert_eq!([taken(None), taken(Some(pick(None, None)))], [[true, true], [true, false]]);
}
