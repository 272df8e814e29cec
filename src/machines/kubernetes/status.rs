//! Reads how a pod fares from what the cluster says of it. The reasons are the cluster's own words.

use serde::Deserialize;

/// Reasons for which a container waits. The first kind never passes, and the cluster retries the second.
const HOPELESS: [&str; 2] = ["InvalidImageName", "ErrImageNeverPull"];
const RETRIED: [&str; 6] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "CreateContainerConfigError",
    "CreateContainerError",
    "RunContainerError",
    "CrashLoopBackOff",
];

#[derive(Debug, Clone, PartialEq)]
pub enum State {
    /// Nothing is known to hold it up.
    Starting,
    /// For a node or an image, say.
    Waiting(String),
    /// Something fails, and the cluster tries again.
    Retrying(String),
    Running,
    /// It ended by itself, as it does after its link.
    Completed,
    /// Another pod like it would fail too.
    Failed(String),
    /// It was taken away, and another may fare better.
    Lost(String),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct List<T> {
    pub items: Vec<T>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub metadata: Metadata,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    deletion_timestamp: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: String,
    #[serde(flatten)]
    why: Why,
    conditions: Vec<Condition>,
    init_container_statuses: Vec<Container>,
    container_statuses: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Condition {
    r#type: String,
    status: String,
    #[serde(flatten)]
    why: Why,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container {
    name: String,
    state: ContainerState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerState {
    waiting: Option<Why>,
    running: Option<serde::de::IgnoredAny>,
    terminated: Option<Why>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Why {
    reason: String,
    message: String,
    exit_code: i32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    #[serde(flatten)]
    why: Why,
    last_timestamp: Option<String>,
}

impl Why {
    fn text(&self) -> String {
        match (self.message.trim(), self.exit_code) {
            ("", 0) => self.reason.clone(),
            ("", code) => format!("{} (exit code {code})", self.reason),
            (message, _) => format!("{}: {message}", self.reason),
        }
    }
}

pub fn deleted() -> State {
    State::Lost("Deleted".into())
}

impl Pod {
    /// `agent` names the container that the link goes to.
    pub fn state(&self, agent: &str) -> State {
        let Status { phase, why, conditions, init_container_statuses: first, container_statuses: main } = &self.status;
        let condition =
            |name: &str, status: &str| conditions.iter().find(|it| it.r#type == name && it.status == status);
        let containers = || first.iter().chain(main);
        let waits_for = |reasons: &[&str]| {
            containers().filter_map(|it| it.state.waiting.as_ref()).find(|it| reasons.contains(&&*it.reason))
        };
        let failed = || {
            let mut ends = containers().filter_map(|it| Some((&it.name, it.state.terminated.as_ref()?)));
            let (name, end) = ends.find(|(_, end)| end.exit_code != 0)?;
            Some(format!("container {name}: {}", end.text()))
        };
        let own = main.iter().find(|it| it.name == agent).map(|it| &it.state);
        if let Some(disruption) = condition("DisruptionTarget", "True") {
            State::Lost(disruption.why.text())
        } else if self.metadata.deletion_timestamp.is_some() {
            deleted()
        } else if phase == "Failed" && !why.reason.is_empty() {
            State::Lost(why.text())
        } else if let Some(end) = own.and_then(|it| it.terminated.as_ref()) {
            match (&*end.reason, end.exit_code) {
                ("OOMKilled" | "Unknown" | "ContainerStatusUnknown", _) | ("Error", 137 | 143) => {
                    State::Lost(end.text())
                }
                (_, 0) => State::Completed,
                _ => State::Failed(end.text()),
            }
        } else if phase == "Failed" {
            State::Failed(failed().unwrap_or_else(|| phase.clone()))
        } else if own.is_some_and(|it| it.running.is_some()) {
            State::Running
        } else if let Some(why) = waits_for(&HOPELESS) {
            State::Failed(why.text())
        } else if let Some(why) = waits_for(&RETRIED).map(Why::text).or_else(failed) {
            // A sidecar that keeps crashing shows as ended for most of the time.
            State::Retrying(why)
        } else {
            condition("PodScheduled", "False").map_or(State::Starting, |it| State::Waiting(it.why.text()))
        }
    }
}

/// For a pod that gives no reason itself, or a Job that has no pod.
pub fn state_by(events: &[Event]) -> State {
    let Some(Event { why, .. }) = events.iter().max_by_key(|event| &event.last_timestamp) else {
        return State::Starting;
    };
    match &*why.reason {
        "FailedCreate" | "BackOff" => State::Retrying(why.text()),
        // A missing Secret or ConfigMap. Other volumes can take minutes.
        "FailedMount" if why.message.ends_with("not found") => State::Retrying(why.text()),
        "Scheduled" | "SuccessfulCreate" | "Pulled" | "Created" | "Started" => State::Starting,
        _ => State::Waiting(why.text()),
    }
}
