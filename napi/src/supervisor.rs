//! The supervisor and its turns.

use std::sync::Arc;

use dsh_supervisor::actors::{self, Batch, Options};
use dsh_supervisor::common::turn::TurnSettings;
use dsh_supervisor::config::{HostEnv, Limits, Routes};
use dsh_supervisor::process::Keeper;
use dsh_supervisor::runtime::unblock;
use napi::bindgen_prelude::{FnArgs, PromiseRaw, spawn};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Status};
use napi_derive::napi;

use crate::{in_runtime, json, parse};

/// Weak, so that it never keeps Node alive.
type Callback<Args> = ThreadsafeFunction<Args, (), Args, Status, false, true>;
/// Takes a ticket and its batch. One for all turns: a promise from here would cost a threadsafe function per batch.
type Courier = Callback<FnArgs<(u32, String)>>;

#[napi]
pub struct Supervisor {
    pub(crate) core: actors::Supervisor,
    pub(crate) host: Arc<HostEnv>,
    courier: Arc<Courier>,
}

#[napi]
impl Supervisor {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        binary: String,
        env: String,
        state_dir: Option<String>,
        listener: Callback<String>,
        courier: Courier,
    ) -> napi::Result<Self> {
        let host = Arc::new(HostEnv { env: parse(&env)?, binary: binary.into() });
        let options = Options {
            spawner: Arc::new(Keeper::new(host.binary.clone())),
            state_dir: state_dir.map(Into::into),
            on_happening: Box::new(move |happening| {
                if let Ok(happening) = json(&happening) {
                    listener.call(happening, ThreadsafeFunctionCallMode::NonBlocking);
                }
            }),
        };
        Ok(Self { core: in_runtime(|| actors::Supervisor::start(options)), host, courier: Arc::new(courier) })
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
        let wishes: TurnSettings = parse(&wishes)?;
        let launch = self.core.routes().get(&route).and_then(|found| found.launch(cwd.as_ref(), &wishes));
        Ok(launch.err().map(|failure| failure.worded(&route).message))
    }

    #[napi(catch_unwind)]
    pub fn prompt(&self, request: String) -> napi::Result<Turn> {
        Ok(self.wrap(self.core.prompt(parse(&request)?)))
    }

    #[napi(catch_unwind)]
    pub fn adopt(&self, id: u32) -> Option<Turn> {
        self.core.adopt(id).map(|turn| self.wrap(turn))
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
    pub fn set_rights(&self, session: String, rights: String) -> napi::Result<()> {
        self.core.set_rights(&session, parse(&rights)?);
        Ok(())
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

    #[napi(catch_unwind)]
    pub fn close_route<'env>(
        &self,
        env: &'env Env,
        session: String,
        route: String,
    ) -> napi::Result<PromiseRaw<'env, String>> {
        let closed = self.core.close_route(&session, &route);
        env.spawn_future(async { json(&closed.await) })
    }

    #[napi]
    pub async fn status(&self) -> napi::Result<String> {
        let core = self.core.clone();
        unblock(move || json(&core.status()))
            .await
            .ok_or_else(|| napi::Error::from_reason("reading the status panicked"))?
    }

    #[napi]
    pub async fn shutdown(&self) {
        self.core.shutdown().await;
    }
}

impl Supervisor {
    fn wrap(&self, turn: actors::Turn) -> Turn {
        Turn { core: Arc::new(turn), courier: Arc::clone(&self.courier) }
    }
}

#[napi]
pub struct Turn {
    core: Arc<actors::Turn>,
    courier: Arc<Courier>,
}

#[napi]
impl Turn {
    /// The next batch goes to the courier, with `ticket`.
    #[napi(catch_unwind)]
    pub fn next(&self, ticket: u32) {
        let (turn, courier) = (Arc::clone(&self.core), Arc::clone(&self.courier));
        spawn(async move {
            let Batch { events, history_needed } = turn.next().await;
            let batch = json(&(events, history_needed)).expect("events have only string keys");
            courier.call((ticket, batch).into(), ThreadsafeFunctionCallMode::NonBlocking);
        });
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.core.cancel();
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, id: String, answer: String) -> napi::Result<()> {
        self.core.answer(id, parse(&answer)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn steer<'env>(&self, env: &'env Env, messages: String) -> napi::Result<PromiseRaw<'env, bool>> {
        let delivered = self.core.steer(parse(&messages)?);
        env.spawn_future(async { Ok(delivered.await) })
    }

    #[napi(catch_unwind)]
    pub fn supply_history(&self, messages: String) -> napi::Result<()> {
        self.core.supply_history(parse(&messages)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn resume_state(&self) -> napi::Result<Option<String>> {
        self.core.resume_state().as_ref().map(json).transpose()
    }
}
