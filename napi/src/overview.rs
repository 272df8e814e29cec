//! What the web pages and `/agents` need.

use dsh_supervisor::overview::Overview;
use napi_derive::napi;

use crate::{json, parse};

fn build(sessions: &str, agents: &str) -> napi::Result<Overview> {
    Ok(Overview::build(parse(sessions)?, parse(agents)?))
}

#[napi(catch_unwind)]
pub fn overview(sessions: String, agents: String) -> napi::Result<String> {
    json(&build(&sessions, &agents)?)
}

#[napi(catch_unwind)]
pub fn overview_text(sessions: String, agents: String, chinese: bool) -> napi::Result<String> {
    Ok(build(&sessions, &agents)?.text(chinese))
}
