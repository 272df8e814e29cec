//! The agents whose presets rely on more than ACP says. A custom route to the same agent is spoken to plainly.

use serde::Deserialize;
use serde_json::Value;

use crate::common::failure::{Cause, Failure, Stage};
use crate::common::reason::Reason;
use crate::common::words::words;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Copilot,
    Kilo,
    Vibe,
}

/// An older release might not know the setting that names our shell, and run a command unconfined in silence.
pub fn check_version(agent: &Value, minimum: &str) -> Result<(), Failure> {
    let release = |text: &str| text.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u64>>();
    let version = agent["agentInfo"]["version"].as_str().unwrap_or("?");
    if release(version) >= release(minimum) {
        return Ok(());
    }
    let message = words!(
        "version {version} is too old: its preset needs {minimum} or later",
        "版本 {version} 过旧：其预设需要 {minimum} 或更高版本"
    );
    Err(Failure::new(Stage::Handshake, Cause::Invalid, message).because(Reason::Outdated))
}
