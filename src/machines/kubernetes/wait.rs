//! Decides how long to wait for a pod, and what to tell the user meanwhile.

use std::time::Duration;

use super::status::State;
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::words::{Words, words};

/// Time for the cluster to get over a registry's hiccup, or to count a pod that has just ended out of a quota.
pub const RETRY_LIMIT: Duration = Duration::from_secs(20);
pub const PENDING_LIMIT: Duration = Duration::from_secs(30 * 60);

pub struct Wait<'a> {
    machine: &'a str,
    told: Option<String>,
    /// Since when the cluster retries, and its first reason, since later ones may only say that it backs off.
    retrying: Option<(Duration, String)>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Connect,
    /// With news for the user, if there is any.
    Wait(Option<Words>),
}

impl<'a> Wait<'a> {
    pub fn new(machine: &'a str) -> Self {
        Self { machine, told: None, retrying: None }
    }

    /// `age` is that of the Job.
    pub fn step(&mut self, state: State, age: Duration) -> Result<Step, Failure> {
        let (machine, retrying) = (self.machine, self.retrying.take());
        let why = match state {
            State::Running => return Ok(Step::Connect),
            State::Failed(why) => return Err(cannot_start(machine, &why)),
            State::Lost(why) => return Err(lost(machine, &why)),
            State::Completed => return Err(lost(machine, "Completed")),
            State::Retrying(why) => match self.retrying.insert(retrying.unwrap_or((age, why))) {
                (since, why) if age >= *since + RETRY_LIMIT => return Err(cannot_start(machine, why)),
                (_, why) => Some(why.clone()),
            },
            State::Waiting(why) => Some(why),
            State::Starting => None,
        };
        if age >= PENDING_LIMIT {
            let (minutes, why) = (PENDING_LIMIT.as_secs() / 60, why.unwrap_or_else(|| "Pending".into()));
            let message = words!(
                "its pod on {machine} did not start in {minutes} minutes: {why}",
                "它在 {machine} 上的 Pod 在 {minutes} 分钟内未能启动：{why}"
            );
            return Err(Failure::new(Stage::Spawn, Cause::Unavailable, message));
        }
        let news = why.filter(|why| self.told.replace(why.clone()).as_ref() != Some(why));
        Ok(Step::Wait(
            news.map(|why| words!("Waiting for a pod on {machine}. {why}", "正在等待 {machine} 上的 Pod。{why}")),
        ))
    }
}

fn cannot_start(machine: &str, why: &str) -> Failure {
    let message = words!("its pod on {machine} cannot start: {why}", "它在 {machine} 上的 Pod 无法启动：{why}");
    let hint = if why.contains("exceeded quota") {
        words!(
            "Lower machines.{machine}.kubernetes.maxPods, or have the quota raised.",
            "请调低 machines.{machine}.kubernetes.maxPods，或提高配额。"
        )
    } else {
        words!(
            "Check the image and the podTemplate in machines.{machine}.kubernetes.",
            "请检查 machines.{machine}.kubernetes 中的 image 和 podTemplate。"
        )
    };
    Failure::new(Stage::Spawn, Cause::Unavailable, message).hint(hint)
}

pub fn unwritable(machine: &str, folder: &str) -> Failure {
    let message = words!("its pod on {machine} cannot write to {folder}", "它在 {machine} 上的 Pod 无法写入 {folder}");
    Failure::new(Stage::Spawn, Cause::Unavailable, message).hint(words!(
        "An agent needs a home and a temporary folder. Mount an emptyDir there, or set HOME or TMPDIR, in machines.{machine}.kubernetes.podTemplate.",
        "智能体需要主目录和临时目录。请在 machines.{machine}.kubernetes.podTemplate 中在该处挂载 emptyDir，或设置 HOME 或 TMPDIR。"
    ))
}

pub fn lost(machine: &str, why: &str) -> Failure {
    let message = words!("its pod on {machine} was lost ({why})", "它在 {machine} 上的 Pod 已丢失（{why}）");
    Failure::new(Stage::Spawn, Cause::Crashed, message)
}
