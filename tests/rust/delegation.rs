//! Delegation on agent actors, with real processes: the `demo` agent under its keeper.

use std::path::Path;
use std::sync::Arc;

use dsh_supervisor::actors::subagent::CallEvent;
use dsh_supervisor::actors::{Options, Supervisor};
use dsh_supervisor::common::access::Access;
use dsh_supervisor::common::events::Answer;
use dsh_supervisor::config::{HostEnv, Routes};
use dsh_supervisor::delegation::{Caller, ToolResult, TreeLimits};
use dsh_supervisor::process::Keeper;
use dsh_supervisor::roles::RoleSet;
use serde_json::{Value, json};

fn start(state: &Path) -> Supervisor {
    let host = Arc::new(HostEnv { binary: env!("CARGO_BIN_EXE_dsh-supervisor").into(), ..HostEnv::default() });
    let spawner = Arc::new(Keeper::new(host.binary.clone()));
    let supervisor =
        Supervisor::start(Options { spawner, state_dir: Some(state.into()), on_happening: Box::new(drop) });
    let agents = json!({ "agents": {
        "demo": { "preset": "demo" },
        "planner": { "preset": "demo", "permissionMode": "read-only" },
        "absent": { "preset": "codex", "command": ["no-such-agent"] },
    }});
    supervisor.set_routes(Routes::parse(&agents, &Value::Null, &host));
    let mut role_set = RoleSet::default();
    role_set.update(
        &json!({ "defaultProvider": "demo", "roles": { "backed": { "provider": "absent", "fallback": "demo" } } }),
    );
    supervisor.set_roles(role_set.into(), TreeLimits::default());
    supervisor
}

fn root() -> Caller {
    Caller { session: "root".into(), cwd: std::env::temp_dir(), ..Caller::default() }
}

/// Refuses all that is asked, and gives the result with the number of requests.
async fn call(supervisor: &Supervisor, caller: Caller, tool: &str, arguments: Value) -> (ToolResult, usize) {
    let (call, mut asked) = (supervisor.call(caller, tool, arguments), 0);
    loop {
        match call.next().await {
            CallEvent::Done(result) => return (result, asked),
            CallEvent::Request { id, .. } => {
                asked += 1;
                call.answer(&id, Answer::Deny { message: None });
            }
            CallEvent::Progress(_) => {}
        }
    }
}

#[tokio::test]
async fn a_subagent_falls_back_is_continued_after_a_restart_and_is_closed() {
    let state = tempfile::tempdir().unwrap();
    let first = start(state.path());
    let (result, _) = call(&first, root(), "subagent_role", json!({ "role": "backed", "prompt": "hello" })).await;
    assert!(!result.is_error && result.text.contains("demo/default took the task"), "{}", result.text);
    let id = &result.structured["subagent_id"];
    first.shutdown().await;

    let second = start(state.path());
    let (result, _) = call(&second, root(), "send_message", json!({ "subagent_id": id, "message": "a plum" })).await;
    assert!(
        result.text.contains("a plum") && !result.text.contains("hello") && !result.text.contains("Note"),
        "{}",
        result.text
    );
    let (result, _) = call(&second, root(), "close_subagent", json!({ "subagent_id": id })).await;
    assert!(result.text.contains("it was idle; stopped the process tree of demo"), "{}", result.text);
    assert!(!second.holds(id.as_str().unwrap()));
}

#[tokio::test]
async fn a_request_reaches_the_call_or_is_listed_as_denied() {
    let state = tempfile::tempdir().unwrap();
    let supervisor = start(state.path());
    let task = json!({ "prompt": "permission" });
    let (result, asked) = call(&supervisor, Caller { attended: true, ..root() }, "subagent_role", task.clone()).await;
    assert!(asked == 1 && result.text.contains("The user did not allow it."), "{}", result.text);
    let (result, asked) = call(&supervisor, root(), "subagent_role", task.clone()).await;
    assert!(asked == 0 && result.structured["denied"][0].is_string() && result.text.contains("Denied: "));

    let mut lead = Caller { access: Access::DangerFullAccess, ..root() };
    assert_eq!(call(&supervisor, lead.clone(), "subagent_role", task.clone()).await.0.structured["denied"], json!([]));
    lead.route.provider = Some("planner".into());
    assert!(call(&supervisor, lead, "subagent_role", task).await.0.structured["denied"][0].is_string());
    supervisor.shutdown().await;
}
