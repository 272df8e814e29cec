//! The history of runs.

use std::io;

use dsh_supervisor::dsh::tool_request::ToolCall;
use dsh_supervisor::runs::{self, FrontEnd, Grouping, Run, RunHistory, RunQuery, Timeline, Total as RunTotal};
use napi::Result;
use napi_derive::napi;

use crate::facts::off_thread;
use crate::supervisor::Supervisor;
use crate::{Json, in_runtime};

#[napi]
impl Supervisor {
    #[napi(catch_unwind)]
    pub fn keep_history(&self, front_end: Json<FrontEnd>) {
        in_runtime(|| self.core.recorder().keep(&self.host, front_end.0));
    }

    /// The runs of every front end, oldest first.
    #[napi]
    pub async fn runs(&self, query: Option<Json<RunQuery>>) -> Result<Json<Vec<Run>>> {
        self.read(move |history| history.runs(&query.map(|query| query.0).unwrap_or_default())).await
    }

    /// The one with the latest run first.
    #[napi]
    pub async fn totals(&self, by: Json<Grouping>, limit: Option<u32>) -> Result<Json<Vec<RunTotal>>> {
        self.read(move |history| history.totals(by.0, limit)).await
    }

    /// A tree's latest runs, by session.
    #[napi]
    pub async fn timeline(&self, tree: String, limit: Option<u32>) -> Result<Option<Json<Timeline>>> {
        Ok(self.read(move |history| history.timeline(&tree, limit)).await?.0.map(Json))
    }

    /// Why the latest runs are not stored, if they are not.
    #[napi(catch_unwind)]
    pub fn history_error(&self) -> Option<String> {
        self.core.recorder().error()
    }

    /// One of dsh's own tools has begun or ended in a subagent.
    #[napi(catch_unwind)]
    pub fn record_tool_call(&self, session: String, call: Json<ToolCall>) {
        self.core.recorder().task_without_turn(&session).inspect(|run| run.tool(&call.0.tool()));
    }
}

impl Supervisor {
    async fn read<T: Default + Send + 'static>(
        &self,
        query: impl FnOnce(&RunHistory) -> io::Result<T> + Send + 'static,
    ) -> Result<Json<T>> {
        self.core.recorder().flush().await;
        let history = self.core.recorder().history();
        off_thread(move || history.map_or_else(|| Ok(T::default()), |history| query(&history))).await.map(Json)
    }
}

/// Blocks.
#[napi(catch_unwind)]
pub fn store_runs_before_exit() {
    runs::store_before_exit();
}
