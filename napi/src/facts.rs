//! The facts that are kept beside dsh's sessions, and the repair that moves them there from old logs.

use std::io;
use std::sync::Arc;

use dsh_supervisor::runtime::unblock;
use dsh_supervisor::store::FactKind;
use dsh_supervisor::{session_logs, store};
use napi::{Error, Result};
use napi_derive::napi;
use serde_json::Value;

use crate::Json;

#[napi]
pub struct Facts {
    pub(crate) core: Arc<store::Facts>,
}

#[napi]
impl Facts {
    #[napi(constructor, catch_unwind)]
    pub fn new(state_dir: String) -> Self {
        Self { core: store::Facts::new(state_dir.as_ref()) }
    }

    #[napi(catch_unwind)]
    pub fn load(&self, kind: Json<FactKind>, id: String) -> Json<Option<Value>> {
        Json(self.core.load(*kind, &id))
    }

    #[napi(catch_unwind)]
    pub fn put(&self, kind: Json<FactKind>, id: String, fact: Json<Value>) {
        self.core.put(*kind, &id, fact.0);
    }

    #[napi]
    pub async fn flush(&self) -> Result<()> {
        let facts = Arc::clone(&self.core);
        off_thread(move || facts.flush()).await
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

async fn off_thread(work: impl FnOnce() -> io::Result<()> + Send + 'static) -> Result<()> {
    let outcome = unblock(work).await.unwrap_or_else(|| Err(io::Error::other("it panicked")));
    outcome.map_err(|error| Error::from_reason(error.to_string()))
}
