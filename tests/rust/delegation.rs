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

async fn call(supervisor: &Supervisor, caller: Caller, tool: &str, arguments: Value) -> ToolResult {
    let call = supervisor.call(caller, tool, arguments);
    loop {
        if let CallEvent::Done(result) = call.next().await {
            return result;
        }
    }
}

#[tokio::test]
async fn a_subagent_falls_back_is_continued_after_a_restart_and_is_closed() {
    let state = tempfile::tempdir().unwrap();
    let first = start(state.path());
    let result = call(&first, root(), "subagent_role", json!({ "role": "backed", "prompt": "hello" })).await;
    assert!(!result.is_error && result.text.contains("demo/default took the task"), "{}", result.text);
    let id = &result.structured["subagent_id"];
    first.shutdown().await;

    let second = start(state.path());
    let result = call(&second, root(), "send_message", json!({ "subagent_id": id, "message": "a plum" })).await;
    assert!(
        result.text.contains("a plum") && !result.text.contains("hello") && !result.text.contains("Note"),
        "{}",
        result.text
    );
    let result = call(&second, root(), "close_subagent", json!({ "subagent_id": id })).await;
    assert!(result.text.contains("it was idle; stopped the process tree of demo"), "{}", result.text);
    assert!(!second.holds(id.as_str().unwrap()));
}

#[tokio::test]
async fn a_request_reaches_the_person_or_is_listed_as_denied() {
    let state = tempfile::tempdir().unwrap();
    let supervisor = start(state.path());
    let task = json!({ "prompt": "permission" });
    let mut requests = supervisor.requests();
    let refuse = async move { requests.next().await.unwrap().id };
    let refuse = async { supervisor.subagents().answer(&refuse.await, Answer::Deny { message: None }) };
    let (result, ()) = tokio::join!(call(&supervisor, root(), "subagent_role", task.clone()), refuse);
    assert!(result.text.contains("The user did not allow it."), "{}", result.text);
    let result = call(&supervisor, root(), "subagent_role", task.clone()).await;
    assert!(result.structured["denied"][0].is_string() && result.text.contains("Denied: "));

    let mut lead = Caller { access: Access::DangerFullAccess, ..root() };
    assert_eq!(call(&supervisor, lead.clone(), "subagent_role", task.clone()).await.structured["denied"], json!([]));
    lead.route.provider = Some("planner".into());
    assert!(call(&supervisor, lead, "subagent_role", task).await.structured["denied"][0].is_string());
    supervisor.shutdown().await;
}
