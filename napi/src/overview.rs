//! What the web pages and `/agents` need.

use dsh_supervisor::common::status::AgentStatus;
use dsh_supervisor::overview::{Overview, SessionFacts};
use napi_derive::napi;

use crate::Json;

#[napi(catch_unwind)]
pub fn overview(sessions: Json<Vec<SessionFacts>>, agents: Json<Vec<AgentStatus>>) -> Json<Overview> {
    Json(Overview::build(sessions.0, agents.0))
}

#[napi(catch_unwind)]
pub fn overview_text(sessions: Json<Vec<SessionFacts>>, agents: Json<Vec<AgentStatus>>, chinese: bool) -> String {
    Overview::build(sessions.0, agents.0).text(chinese)
}
