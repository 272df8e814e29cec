//! The supervisor and its turns.

use std::sync::Arc;

use dsh_supervisor::actors::{self, Batch, Options};
use dsh_supervisor::config::{Host, Limits, Routes, Wishes};
use dsh_supervisor::process::Keeper;
use napi::bindgen_prelude::{PromiseRaw, spawn_blocking};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Status};
use napi_derive::napi;

use crate::{in_runtime, json, parse};

/// Weak, so that it never keeps Node alive.
type Listener = ThreadsafeFunction<String, (), String, Status, false, true>;

#[napi]
pub struct Supervisor {
    pub(crate) core: actors::Supervisor,
    pub(crate) host: Arc<Host>,
}

#[napi]
impl Supervisor {
    #[napi(constructor, catch_unwind)]
    pub fn new(binary: String, env: String, state_dir: Option<String>, listener: Listener) -> napi::Result<Self> {
        let host = Arc::new(Host { env: parse(&env)?, binary: binary.into() });
        let options = Options {
            spawner: Arc::new(Keeper::new(host.binary.clone())),
            state_dir: state_dir.map(Into::into),
            on_happening: Box::new(move |happening| {
                if let Ok(happening) = json(&happening) {
                    listener.call(happening, ThreadsafeFunctionCallMode::NonBlocking);
                }
            }),
        };
        Ok(Self { core: in_runtime(|| actors::Supervisor::start(options)), host })
    }

    #[napi(catch_unwind)]
    pub fn set_routes(&self, row: String, settings: String) -> napi::Result<String> {
        let routes = Routes::parse(&parse(&row)?, &parse(&settings)?, &self.host);
        let problems = json(&routes.problems);
        self.core.set_routes(routes);
        problems
    }

    #[napi(catch_unwind)]
    pub fn set_limits(&self, row: String) -> napi::Result<String> {
        let (limits, problems) = Limits::parse(&parse(&row)?);
        self.core.set_limits(limits);
        json(&problems)
    }

    #[napi(catch_unwind)]
    pub fn routes(&self) -> napi::Result<String> {
        json(&self.core.describe())
    }

    #[napi(catch_unwind)]
    pub fn check(&self, route: String, cwd: String, wishes: String) -> napi::Result<Option<String>> {
        let wishes: Wishes = parse(&wishes)?;
        let launch = self.core.routes().get(&route).and_then(|found| found.launch(cwd.as_ref(), &wishes));
        Ok(launch.err().map(|failure| failure.worded(&route).message))
    }

    #[napi(catch_unwind)]
    pub fn prompt(&self, request: String) -> napi::Result<Turn> {
        Ok(Turn(Arc::new(self.core.prompt(parse(&request)?))))
    }

    #[napi(catch_unwind)]
    pub fn adopt(&self, id: u32) -> Option<Turn> {
        self.core.adopt(id).map(|turn| Turn(Arc::new(turn)))
    }

    #[napi(catch_unwind)]
    pub fn warm(&self, request: String) -> napi::Result<()> {
        self.core.warm(parse(&request)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn last_seen(&self, session: String, route: String) -> Option<String> {
        self.core.last_seen(&session, &route)
    }

    #[napi(catch_unwind)]
    pub fn holds(&self, session: String) -> bool {
        self.core.holds(&session)
    }

    #[napi(catch_unwind)]
    pub fn stop(&self, session: String) {
        self.core.stop(&session);
    }

    /// Not `async`, so that the close takes its place among the calls around it.
    #[napi(catch_unwind)]
    pub fn close<'env>(&self, env: &'env Env, session: String) -> napi::Result<PromiseRaw<'env, String>> {
        let closed = self.core.close(&session);
        env.spawn_future(async { json(&closed.await) })
    }

    #[napi]
    pub async fn status(&self) -> napi::Result<String> {
        let core = self.core.clone();
        spawn_blocking(move || json(&core.status()))
            .await
            .map_err(|error| napi::Error::from_reason(error.to_string()))?
    }

    #[napi]
    pub async fn shutdown(&self) {
        self.core.shutdown().await;
    }
}

#[napi]
pub struct Turn(Arc<actors::Turn>);

fn batch_json(batch: &Batch) -> napi::Result<String> {
    json(&(&batch.events, batch.history_needed))
}

#[napi]
impl Turn {
    #[napi(catch_unwind)]
    pub fn next<'env>(&self, env: &'env Env) -> napi::Result<PromiseRaw<'env, String>> {
        let turn = Arc::clone(&self.0);
        env.spawn_future(async move { batch_json(&turn.next().await) })
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.0.cancel();
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, id: String, answer: String) -> napi::Result<()> {
        self.0.answer(id, parse(&answer)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn steer<'env>(&self, env: &'env Env, messages: String) -> napi::Result<PromiseRaw<'env, bool>> {
        let delivered = self.0.steer(parse(&messages)?);
        env.spawn_future(async { Ok(delivered.await) })
    }

    #[napi(catch_unwind)]
    pub fn supply_history(&self, messages: String) -> napi::Result<()> {
        self.0.supply_history(parse(&messages)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn resume_state(&self) -> napi::Result<Option<String>> {
        self.0.resume_state().as_ref().map(json).transpose()
    }
}
