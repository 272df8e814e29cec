//! The facts that are kept beside dsh's sessions.

use std::io;
use std::sync::Arc;

use dsh_supervisor::actors as store;
use dsh_supervisor::runtime::unblock;
use napi::bindgen_prelude::PromiseRaw;
use napi::{Env, Error, Result};
use napi_derive::napi;

use crate::{json, parse};

#[napi]
pub struct Facts {
    core: Arc<store::Facts>,
}

#[napi]
impl Facts {
    #[napi(constructor, catch_unwind)]
    pub fn new(state_dir: String) -> Self {
        Self { core: store::Facts::new(state_dir.as_ref()) }
    }

    #[napi(catch_unwind)]
    pub fn load(&self, kind: String, id: String) -> Result<Option<String>> {
        self.core.load(parse(&kind)?, &id).as_ref().map(json).transpose()
    }

    /// Not `async`, so that a `load` right after it finds the fact.
    #[napi(catch_unwind)]
    pub fn save<'env>(&self, env: &'env Env, kind: String, id: String, fact: String) -> Result<PromiseRaw<'env, ()>> {
        env.spawn_future(off_thread(self.core.save(parse(&kind)?, &id, parse(&fact)?)))
    }
}

async fn off_thread(work: impl FnOnce() -> io::Result<()> + Send + 'static) -> Result<()> {
    let outcome = unblock(work).await.unwrap_or_else(|| Err(io::Error::other("it panicked")));
    outcome.map_err(|error| Error::from_reason(error.to_string()))
}
