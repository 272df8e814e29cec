//! The Job that holds a conversation's pod, made so that the cluster removes it when nobody needs it any more.

use std::time::Duration;

use serde_json::{Value, json};

use crate::config::Cluster;

/// How long the cluster keeps a Job whose host is not heard from before the link opens.
pub const LEASE: Duration = Duration::from_secs(60);
/// Long enough to read why a pod ended.
const TIME_TO_LIVE: Duration = Duration::from_secs(10);
/// A pipe that the link holds open. Every container can write to this folder, even with a read-only root.
const PIPE: &str = "/dev/shm/dsh-link";
/// Comes before the name of a folder that every agent needs, on the link's stderr.
pub const UNWRITABLE: &str = "cannot write: ";

pub fn job(name: &str, cluster: &Cluster) -> Value {
    let mut template = cluster.template.clone();
    template["spec"]["restartPolicy"] = "Never".into();
    template["spec"]["containers"][0]["command"] = json!(["sh", "-c", first_process()]);
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": {"app.kubernetes.io/managed-by": "dsh-supervisor"}},
        "spec": {
            // A second pod would have no link.
            "backoffLimit": 0,
            "activeDeadlineSeconds": LEASE.as_secs(),
            "ttlSecondsAfterFinished": TIME_TO_LIVE.as_secs(),
            "template": template,
        },
    })
}

/// Sets the age at which the cluster ends the Job.
pub fn deadline(age: Option<Duration>) -> Value {
    json!({"spec": {"activeDeadlineSeconds": age.map(|age| age.as_secs())}})
}

/// Ends, and the container with it, when the link does, or if no link has come in time. `serve` is not the first
/// process, because the cluster would put its stdout, the whole conversation, into the pod's log.
fn first_process() -> String {
    let seconds = LEASE.as_secs();
    format!("trap exit TERM; mkfifo {PIPE} 2>/dev/null; (sleep {seconds}; : >{PIPE}) & cat {PIPE} & wait $!")
}

/// The `exit` keeps the shell, which holds the pipe, from replacing itself with `serve`.
pub fn link_process() -> String {
    let check = format!(r#"[ -w "$it" ] || {{ echo "{UNWRITABLE}$it" >&2; exit 1; }}"#);
    let checks = format!(r#"for it in "$HOME" "${{TMPDIR:-/tmp}}"; do {check}; done"#);
    format!("mkfifo {PIPE} 2>/dev/null; exec 9>{PIPE}; {checks}; dsh-supervisor serve 9>&-; exit")
}
