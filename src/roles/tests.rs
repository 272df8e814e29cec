use serde_json::{Value, json};

use super::*;
use crate::common::access::ToolFilter;

/// Each provider lists `<id>1` and `<id>2`, and `shared`. Only `x` is external.
fn catalog() -> Catalog {
    let provider = |id: &str| ProviderInfo {
        id: id.into(),
        models: vec![format!("{id}1"), format!("{id}2"), "shared".into()],
        external: id == "x",
    };
    Catalog { providers: ["c", "r", "d", "p", "x"].map(provider).into(), transports: vec!["spawn".into()] }
}

fn role_set(section: Value) -> RoleSet {
    let mut role_set = RoleSet::default();
    role_set.update(&section);
    role_set
}

fn parent() -> ParentRoute {
    ParentRoute { provider: Some("p".into()), model: Some("p2".into()), ..ParentRoute::default() }
}

fn resolve(section: Value, call: Value) -> Result<Delegation, String> {
    role_set(section).resolve(&serde_json::from_value(call).unwrap(), &parent(), &catalog()).map_err(|why| why.en)
}

fn routes(delegation: &Delegation) -> Vec<String> {
    delegation.choices.iter().map(|choice| format!("{}/{}", choice.provider, choice.model)).collect()
}

fn paths(section: Value) -> Vec<String> {
    Settings::parse(&section).1.problems.into_iter().map(|problem| problem.path).collect()
}

#[test]
fn every_combination_of_the_four_layers() {
    // What a layer says: nothing, its provider, its provider and model, its own model, or a model that all list.
    let says = |id: &str, form: char| match form {
        '-' => (None, None),
        'P' => (Some(id.to_owned()), None),
        'B' => (Some(id.to_owned()), Some(format!("{id}2"))),
        'M' => (None, Some(format!("{id}2"))),
        _ => (None, Some("shared".to_owned())),
    };
    // Call, role, default and parent, where `.` is any form. The first row that matches counts; `!` is an error.
    let table = "B... c/c2  M... c/c2  PS.. c/shared  P.S. c/shared  P..S c/shared  P... c/c1
        SP.. r/shared  SB.. r/shared  S.P. d/shared  S.B. d/shared  S..P p/shared  S..B p/shared  S... !
        -B.. r/r2  -M.. r/r2  -PS. r/shared  -P.S r/shared  -P.. r/r1
        -SP. d/shared  -SB. d/shared  -S.P p/shared  -S.B p/shared  -S.. !
        --B. d/d2  --M. d/d2  --PS d/shared  --P. d/d1  --SP p/shared  --SB p/shared  --S. !
        ---B p/p2  ---M p/p2  ---P p/p1  ---S !  ---- !";
    let table: Vec<&str> = table.split_whitespace().collect();
    let forms: Vec<char> = "-PBMS".chars().collect();
    for (case, efforts) in (0..625_usize).flat_map(|case| (0..16_u32).map(move |efforts| (case, efforts))) {
        let case = [125, 25, 5, 1].map(|place| forms[case / place % 5]);
        let [c, r, d, p] = [0, 1, 2, 3].map(|i| says(["c", "r", "d", "p"][i], case[i]));
        let effort = |layer: u32| (efforts >> layer & 1 == 1).then(|| format!("e{layer}"));
        let role_set = role_set(json!({
            "defaultProvider": d.0, "defaultModel": d.1, "defaultReasoningEffort": effort(2),
            "roles": { "a": { "provider": r.0, "model": r.1, "reasoningEffort": effort(1) } },
        }));
        let call = Call { role: Some("a".into()), provider: c.0, model: c.1, reasoning_effort: effort(0) };
        let parent = ParentRoute { provider: p.0, model: p.1, reasoning_effort: effort(3), capped: None };
        let fits = |row: &&[&str]| row[0].chars().zip(case).all(|(want, form)| want == '.' || want == form);
        let expected = table.chunks(2).find(fits).unwrap()[1];
        let Ok(delegation) = role_set.resolve(&call, &parent, &catalog()) else {
            assert_eq!(expected, "!", "{case:?}");
            continue;
        };
        let choice = &delegation.choices[0];
        assert_eq!(routes(&delegation), [expected], "{case:?}");
        assert_eq!(choice.effort, (0..4).find_map(effort), "{case:?}");
        assert_eq!(choice.capped, choice.provider == "c", "{case:?}");
    }
}

#[test]
fn a_provider_alone_takes_a_lower_model_that_was_meant_for_it() {
    let section = json!({ "roles": { "a": { "provider": "r", "model": "unlisted" } } });
    let route = |call| routes(&resolve(section.clone(), call).unwrap()).remove(0);
    assert_eq!(route(json!({ "role": "a", "provider": "r" })), "r/unlisted");
    assert_eq!(route(json!({ "role": "a", "provider": "p" })), "p/p2");
    assert_eq!(route(json!({ "role": "a", "provider": " C ", "model": "C2" })), "c/c2");
    assert_eq!(route(json!({ "role": "", "provider": "", "model": " " })), "p/p2");
}

#[test]
fn errors_name_the_candidates() {
    let error = |call| resolve(json!({ "roles": { "a": {}, "b": {} } }), call).unwrap_err();
    assert!(error(json!({ "role": "z" })).ends_with("The roles are: a, b."));
    assert!(error(json!({ "provider": "z" })).ends_with("The providers are: c, r, d, p, x."));
    assert!(error(json!({ "provider": "spawn" })).contains("That is a transport"));
    assert!(error(json!({ "model": "z" })).contains("c (c1, c2, shared), r ("));
    assert!(catalog().transport("c").unwrap_err().en.contains("That is a model provider"));
    let call = Call { model: Some("shared".into()), ..Call::default() };
    let error = RoleSet::default().resolve(&call, &ParentRoute::default(), &catalog()).unwrap_err().en;
    assert!(error.ends_with("Name one of: c, r, d, p, x."));
}

#[test]
fn a_missing_route_gives_way_to_the_fallbacks_then_the_next_layer() {
    let with = |lenient: bool, fallback: Value| {
        let role = json!({ "provider": "gone", "model": "shared", "fallback": fallback });
        let section = json!({ "fallbackOnInvalid": lenient, "defaultProvider": "d", "roles": { "a": role } });
        resolve(section, json!({ "role": "a" }))
    };
    let next = with(true, json!([])).unwrap();
    assert_eq!(routes(&next), ["d/d1"]);
    assert!(next.notices[0].en.starts_with("The role's route is missing, so d/d1 was used."));
    assert!(with(false, json!([])).unwrap_err().contains("no model provider \"gone\""));
    let listed = with(false, json!(["lost", { "provider": "x" }, { "model": "c2" }])).unwrap();
    assert_eq!(routes(&listed), ["x/x1", "c/c2"]);
    assert_eq!(listed.notices.len(), 2);
}

#[test]
fn a_role_is_found_by_id_then_by_display_name() {
    let roles = json!({ "a": { "displayName": "b" }, "b": { "displayName": "审查" }, "c": { "displayName": "审查" } });
    let found = |name| resolve(json!({ "roles": roles, "defaultRole": "c" }), json!({ "role": name })).unwrap();
    assert_eq!((found("b").role.unwrap(), found("b").notices.len()), ("b".into(), 0));
    assert_eq!((found("审查").role.unwrap(), found("审查").notices.len()), ("b".into(), 1));
    assert_eq!(found("").role.unwrap(), "c");
}

#[test]
fn only_an_effort_given_in_the_call_is_an_error() {
    let choice = |call| resolve(json!({ "defaultReasoningEffort": "High" }), call).unwrap().choices.remove(0);
    assert_eq!(choice(json!({})).fit_effort(&["high".into()]).unwrap().effort.unwrap(), "high");
    let dropped = choice(json!({})).fit_effort(&[]).unwrap();
    assert!(dropped.effort.is_none() && dropped.notice.unwrap().contains("default's effort was dropped"));
    assert!(
        choice(json!({ "reasoningEffort": "max" }))
            .fit_effort(&["low".into()])
            .unwrap_err()
            .to_string()
            .contains("low")
    );
}

#[test]
fn a_cap_passes_to_a_child_that_inherits_the_route() {
    let parent = ParentRoute { capped: Some(true), ..parent() };
    let capped = |section| role_set(section).resolve(&Call::default(), &parent, &catalog()).unwrap().choices[0].capped;
    assert!(capped(json!({})));
    assert!(!capped(json!({ "defaultProvider": "d" })));
}

#[test]
fn an_external_default_spares_structured_children() {
    let default = |section, structured| role_set(section).default_for(&parent(), structured, &catalog()).unwrap();
    assert_eq!(default(json!({ "roles": { "a": { "provider": "r" } }, "defaultRole": "a" }), false), None);
    assert_eq!(default(json!({ "defaultProvider": "x" }), true), None);
    assert_eq!(default(json!({ "defaultProvider": "x" }), false).unwrap().model, "x1");
    assert_eq!(default(json!({ "defaultProvider": "d" }), true).unwrap().model, "d1");
}

#[test]
fn forms_that_people_type_read_like_the_clean_one() {
    let clean = json!({ "fallbackOnInvalid": false, "roles": { "a": {
        "displayName": "a", "model": "4", "timeoutMs": 60000, "fallback": [{ "provider": "x" }],
        "toolFilter": { "deny": ["bash", "write"] } } } });
    let typed = json!({ "fallback_on_invalid": "No", "defaultModel": " ", "Roles": { "a ": {
        "persona": null, "model": 4, "timeout-ms": "60_000", "fallback": "x",
        "toolfilter": { "allow": [], "Deny": "bash, write" } } } });
    assert_eq!(Settings::parse(&typed), (Settings::parse(&clean).0, Findings::default()));
}

#[test]
fn only_a_lone_empty_allow_list_means_no_tools() {
    let filter =
        |it| Settings::parse(&json!({ "roles": { "a": { "toolFilter": it } } })).0.roles[0].tool_filter.clone();
    assert_eq!(filter(json!(null)), None);
    assert_eq!(filter(json!({ "allow": [], "deny": [] })), None);
    assert_eq!(filter(json!({ "allow": [] })), Some(ToolFilter { allow: Some(vec![]), deny: None }));
}

#[test]
fn each_problem_has_its_path() {
    let role = json!({ "tools": [], "deny": ["bash"], "persona": {}, "toolFilter": { "block": [] },
        "fallback": [{}], "timeoutMs": "5m", "maxTokens": 0, "owner": "ignored" });
    let fields = ["deny", "tools", "toolFilter.block", "fallback.0.provider", "persona", "timeoutMs", "maxTokens"];
    assert_eq!(paths(json!({ "roles": { "a": role } })), fields.map(|field| format!("roles.a.{field}")));
    assert_eq!(paths(json!({ "roles": [], "defaultRole": "a" })), ["roles", "defaultRole"]);
}

#[test]
fn an_invalid_edit_applies_its_valid_parts_and_keeps_the_last_good_others() {
    let broken = json!({ "defaultModle": "new", "roles": { "b": {}, "c": { "toolFilter": ["read"] } } });
    let mut role_set = role_set(broken.clone());
    let ids = |role_set: &RoleSet| super::listed(role_set.settings().roles.keys());
    assert_eq!(ids(&role_set), "b");
    role_set
        .update(&json!({ "defaultModel": "old", "defaultProvider": "p", "roles": { "a": {}, "c": { "model": "m" } } }));
    assert_eq!(role_set.report(), None);
    role_set.update(&broken);
    let settings = role_set.settings();
    assert_eq!((ids(&role_set).as_str(), settings.roles["c"].model.as_deref()), ("b, c", Some("m")));
    assert_eq!((settings.default_model.as_deref(), settings.default_provider.as_deref()), (Some("old"), None));
    assert!(
        role_set
            .report()
            .unwrap()
            .en
            .contains("stay in force. defaultModle: is not a field; did you mean defaultModel?")
    );
    for misshapen in [json!({ "roles": ["d"] }), json!({ "rols": { "d": {} } }), json!("text")] {
        role_set.update(&misshapen);
        assert_eq!(ids(&role_set), "b, c", "{misshapen}");
    }
    role_set.update(&json!(null));
    assert_eq!((ids(&role_set).as_str(), role_set.report()), ("none", None));
}

#[test]
fn the_row_keeps_defaults_for_wrong_fields() {
    let (row, findings) =
        ToolOptions::parse(&json!({ "toolName": "a b", "backgroundMode": "Continuable", "maxDepth": -1 }));
    assert_eq!(
        (&*row.tool_name, row.background_mode, row.max_depth),
        ("subagent_role", BackgroundMode::Continuable, Some(3))
    );
    assert_eq!(findings.problems.len(), 2);
    assert_eq!(ToolOptions::parse(&json!({ "maxDepth": "provider-managed" })).0.max_depth, None);
}

#[test]
fn a_filter_is_put_in_dshs_names_without_widening() {
    let tools = ["read", "web_fetch"].map(String::from);
    let fit = |filter| HostFilter::new(&serde_json::from_value(filter).unwrap(), &tools);
    let allowed = fit(json!({ "allow": ["WebFetch", "NotebookEdit"] }));
    assert_eq!(allowed.filter, ToolFilter { allow: Some(vec!["web_fetch".into()]), deny: None });
    assert!(allowed.notice.unwrap().en.contains("NotebookEdit") && allowed.refusal.is_none());
    assert_eq!(fit(json!({ "deny": ["pwsh"] })).refusal, None);
    assert!(fit(json!({ "deny": ["raed"] })).refusal.unwrap().en.ends_with("Its tools are: read, web_fetch."));
}
