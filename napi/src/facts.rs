//! The facts that are kept beside dsh's sessions, and the repair that moves them there from old logs.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use dsh_supervisor::common::words::Words;
use dsh_supervisor::config::Problem;
use dsh_supervisor::dsh::detour::Detour;
use dsh_supervisor::dsh::notices::SessionNotice;
use dsh_supervisor::runtime::unblock;
use dsh_supervisor::store::FactKind;
use dsh_supervisor::{session_logs, store};
use napi::{Error, Result};
use napi_derive::napi;

use crate::Json;

#[napi]
pub struct Facts {
    pub(crate) core: Arc<store::Facts>,
    folder: String,
    /// Writers queue here, and not each on a thread of its own.
    writing: tokio::sync::Mutex<()>,
}

#[napi]
impl Facts {
    #[napi(constructor, catch_unwind)]
    pub fn new(state_dir: String) -> Self {
        Self { core: store::Facts::new(state_dir.as_ref()), folder: state_dir, writing: Default::default() }
    }

    /// By its English text.
    #[napi(catch_unwind)]
    pub fn notice(&self, text: String) -> Option<Json<SessionNotice>> {
        SessionNotice::load(&self.core, text).map(Json)
    }

    #[napi(catch_unwind)]
    pub fn put_notice(&self, notice: Json<SessionNotice>) {
        notice.0.put(&self.core);
    }

    #[napi(catch_unwind)]
    pub fn detour(&self, session: String, forked_from: Option<String>) -> Option<Json<Detour>> {
        Detour::load(&self.core, &session, forked_from.as_deref()).map(Json)
    }

    #[napi(catch_unwind)]
    pub fn put_detour(&self, session: String, detour: Option<Json<Detour>>) {
        Detour::put(detour.map(|detour| detour.0), &self.core, &session);
    }

    #[napi(catch_unwind)]
    pub fn subagent_notes(&self, session: String) -> Vec<String> {
        let notes = self.core.load(FactKind::SubagentNotes, &session);
        notes.and_then(|notes| serde_json::from_value(notes).ok()).unwrap_or_default()
    }

    /// Writes all that has been put. Resolves to the problem, if that fails.
    #[napi]
    pub async fn flush(&self, delay_ms: u32) -> Json<Vec<Problem>> {
        if delay_ms > 0 {
            tokio::time::sleep(Duration::from_millis(delay_ms.into())).await;
        }
        let (_alone, facts) = (self.writing.lock().await, Arc::clone(&self.core));
        let problem = off_thread(move || facts.flush()).await.err().map(|error| {
            let en =
                format!("cannot be written, so new subagents cannot be continued once dsh restarts: {}", error.reason);
            let zh = format!("无法写入，因此 dsh 重启后将无法继续新的子智能体：{}", error.reason);
            Problem::new(self.folder.clone(), Words { en, zh })
        });
        Json(problem.into_iter().collect())
    }
}

#[napi]
pub struct SessionLogs {
    core: Arc<session_logs::SessionLogs>,
}

/// Nothing for a dsh that converts no logs.
#[napi(catch_unwind)]
pub fn session_logs(example: String, state_dir: String) -> Option<SessionLogs> {
    session_logs::SessionLogs::new(example.as_ref(), state_dir.as_ref()).map(|logs| SessionLogs { core: logs.into() })
}

#[napi]
impl SessionLogs {
    #[napi]
    pub async fn repair_session(&self, id: String) -> Result<()> {
        let logs = Arc::clone(&self.core);
        off_thread(move || logs.repair_session(&id)).await
    }

    /// On a thread that nothing waits for, so that neither dsh's start nor its exit is held up.
    #[napi(catch_unwind)]
    pub fn sweep(&self) -> Result<()> {
        let logs = Arc::clone(&self.core);
        std::thread::Builder::new().name("log-repair".into()).spawn(move || logs.sweep())?;
        Ok(())
    }
}

pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> Result<T> {
    let outcome = unblock(work).await.unwrap_or_else(|| Err(io::Error::other("it panicked")));
    outcome.map_err(|error| Error::from_reason(error.to_string()))
}
