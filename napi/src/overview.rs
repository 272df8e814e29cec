//! What the live view and `/agents` show.

use dsh_supervisor::common::status::AgentStatus;
use dsh_supervisor::dsh::live::{self, LoadedSession};
use dsh_supervisor::overview::Overview;
use napi::Result;
use napi::bindgen_prelude::Function;
use napi_derive::napi;

use crate::Json;
use crate::subagent::Subagents;
use crate::supervisor::Supervisor;

#[napi]
pub struct LiveView {
    overview: Overview,
}

#[napi]
impl LiveView {
    /// `busy` are the sessions for which dsh runs a turn or a job.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        supervisor: &Supervisor,
        agents: Json<Vec<AgentStatus>>,
        subagents: Option<&Subagents>,
        busy: Vec<String>,
        loaded: Function<String, Option<Json<LoadedSession>>>,
    ) -> Result<Self> {
        let subagents = subagents.map(|subagents| subagents.status().0).unwrap_or_default();
        let loaded = |id: &str| loaded.call(id.into()).map(|session| session.map(|session| session.0));
        let mut overview = live::overview(agents.0, subagents, busy, loaded)?;
        overview.add_activities(|session| supervisor.core.recorder().doing(session));
        overview.quotas = supervisor.core.quotas();
        Ok(Self { overview })
    }

    #[napi(catch_unwind)]
    pub fn overview(&self) -> Json<&Overview> {
        Json(&self.overview)
    }

    #[napi(catch_unwind)]
    pub fn text(&self, locale: String) -> String {
        self.overview.text(locale.starts_with("zh"))
    }
}
