//! The supervisor and its turns.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use dsh_supervisor::actors::transcript::{ReplyRecorder, Transcript};
use dsh_supervisor::actors::{self, Batch, Options};
use dsh_supervisor::common::access::Rights;
use dsh_supervisor::common::events::Answer;
use dsh_supervisor::common::quota::Quota;
use dsh_supervisor::common::status::{AgentStatus, Happening, Released};
use dsh_supervisor::common::turn::{Message, TurnRequest, TurnSettings};
use dsh_supervisor::config::{HostEnv, Limits, Problem, RouteInfo, Routes, with_dsh_servers};
use dsh_supervisor::process::Keeper;
use dsh_supervisor::runtime::unblock;
use napi::bindgen_prelude::{Either, PromiseRaw, Undefined};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Status};
use napi_derive::napi;
use serde_json::Value;

use crate::courier::{Courier, Deliver};
use crate::{Json, in_runtime};

/// Weak, so that it never keeps Node alive.
#[napi]
pub type Listener = ThreadsafeFunction<Json<Happening>, (), Json<Happening>, Status, false, true>;

#[napi]
pub struct Supervisor {
    pub(crate) core: actors::Supervisor,
    pub(crate) host: Arc<HostEnv>,
    pub(crate) courier: Courier,
    /// By session, for `ask`.
    transcripts: Mutex<HashMap<String, Transcript>>,
}

#[napi]
impl Supervisor {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        binary: String,
        env: Json<Value>,
        state_dir: Option<String>,
        listener: Listener,
        deliver: Deliver,
    ) -> napi::Result<Self> {
        let host = Arc::new(HostEnv {
            env: serde_json::from_value(env.0).map_err(|error| napi::Error::from_reason(error.to_string()))?,
            binary: binary.into(),
            own_paths: state_dir.iter().map(Into::into).collect(),
        });
        let options = Options {
            spawner: Arc::new(Keeper::new(host.binary.clone())),
            state_dir: state_dir.map(Into::into),
            on_happening: Box::new(move |happening| {
                listener.call(Json(happening), ThreadsafeFunctionCallMode::NonBlocking);
            }),
        };
        let core = in_runtime(|| actors::Supervisor::start(options));
        core.use_worktrees(&host);
        Ok(Self { core, host, courier: Courier(Arc::new(deliver)), transcripts: Mutex::default() })
    }

    /// `row` is `{ agents, mcpServers }`, as in the `dsh-host` row. Routes without problems work whatever is returned.
    #[napi(catch_unwind)]
    pub fn set_routes(&self, row: Json<Value>, settings: Option<Json<Value>>) -> Json<Vec<Problem>> {
        let routes = Routes::parse(&row, settings.as_deref().unwrap_or(&Value::Null), &self.host);
        let problems = Json(routes.problems.clone());
        self.core.set_routes(routes);
        problems
    }

    /// `row` with the MCP servers that are among dsh's `rows`, for `setRoutes`.
    #[napi(catch_unwind)]
    pub fn with_dsh_servers(&self, row: Json<Value>, rows: Json<Vec<Value>>) -> Json<Value> {
        Json(with_dsh_servers(row.0, &rows.0))
    }

    /// `row` is as in the `supervisor` row.
    #[napi(catch_unwind)]
    pub fn set_limits(&self, row: Json<Value>) -> Json<Vec<Problem>> {
        let (limits, problems) = Limits::parse(&row);
        self.core.set_limits(limits);
        Json(problems)
    }

    #[napi(catch_unwind)]
    pub fn routes(&self) -> Json<Vec<RouteInfo>> {
        Json(self.core.describe())
    }

    /// What is known of the account behind each enabled route. A route of which nothing is known is left out.
    #[napi(catch_unwind)]
    pub fn quotas(&self) -> Json<Vec<Quota>> {
        Json(self.core.quotas())
    }

    /// Why a turn with these wishes would be refused, if it would.
    #[napi(catch_unwind)]
    pub fn check(
        &self,
        route: String,
        cwd: String,
        #[napi(ts_arg_type = "Wishes")] wishes: Json<TurnSettings>,
    ) -> Either<String, Undefined> {
        let routes = self.core.routes();
        let launch = routes.get(&route).and_then(|found| found.launch_anywhere(cwd.as_ref(), &wishes));
        launch.err().map(|failure| routes.worded(&route, failure).en).into()
    }

    #[napi(catch_unwind)]
    pub fn start_turn(&self, request: Json<TurnRequest>) -> Turn {
        self.wrap(self.core.prompt(request.0))
    }

    /// As `startTurn`, with the messages taken from the session's transcript, to which `text` and the reply are added.
    #[napi(catch_unwind)]
    pub fn start_recorded_turn(&self, request: Json<TurnRequest>, text: String) -> Turn {
        let transcript = self.with_transcripts(|all| all.entry(request.session.clone()).or_default().clone());
        let (turn, reply) = transcript.ask(&self.core, request.0, Message::user(text));
        Turn { reply: Some(reply.into()), ..self.wrap(turn) }
    }

    /// Frees the texts that `ask` has kept.
    #[napi(catch_unwind)]
    pub fn forget(&self, session: String) {
        self.with_transcripts(|all| all.remove(&session));
    }

    #[napi(catch_unwind)]
    pub fn adopt_turn(&self, id: u32) -> Option<Turn> {
        self.core.adopt(id).map(|turn| self.wrap(turn))
    }

    /// Starts or resumes the process that `request` would need, if a slot is free. No prompt is sent.
    #[napi(catch_unwind)]
    pub fn warm(&self, request: Json<TurnRequest>) {
        self.core.warm(request.0);
    }

    #[napi(catch_unwind)]
    pub fn last_seen(&self, session: String, route: String) -> Either<String, Undefined> {
        self.core.last_seen(&session, &route).into()
    }

    /// Whether the session has a process or a turn.
    #[napi(catch_unwind)]
    pub fn holds(&self, session: String) -> bool {
        self.core.holds(&session)
    }

    /// Applies at once to the session's running and waiting turns, and to those that its agents begin by themselves.
    #[napi(catch_unwind)]
    pub fn set_rights(&self, session: String, rights: Json<Rights>) {
        self.core.set_rights(&session, rights.0);
    }

    /// Cancels the session's turns.
    #[napi(catch_unwind)]
    pub fn stop(&self, session: String) {
        self.core.stop(&session);
    }

    /// Resolves when the session's process trees are gone. A later turn resumes the conversation.
    // Not `async`, so that the close takes its place among the calls around it.
    #[napi(catch_unwind)]
    pub fn close<'env>(&self, env: &'env Env, session: String) -> napi::Result<PromiseRaw<'env, Json<Released>>> {
        let closed = self.core.close(&session);
        env.spawn_future(async { Ok(Json(closed.await)) })
    }

    #[napi(catch_unwind)]
    pub fn close_route<'env>(
        &self,
        env: &'env Env,
        session: String,
        route: String,
    ) -> napi::Result<PromiseRaw<'env, Json<Released>>> {
        let closed = self.core.close_route(&session, &route);
        env.spawn_future(async { Ok(Json(closed.await)) })
    }

    #[napi]
    pub async fn status(&self) -> napi::Result<Json<Vec<AgentStatus>>> {
        let core = self.core.clone();
        unblock(move || Json(core.status()))
            .await
            .ok_or_else(|| napi::Error::from_reason("reading the status panicked"))
    }

    /// Resolves when every tree is gone. Nothing starts afterwards.
    #[napi]
    pub async fn shutdown(&self) {
        self.with_transcripts(HashMap::clear);
        self.core.shutdown().await;
    }
}

impl Supervisor {
    fn with_transcripts<T>(&self, change: impl FnOnce(&mut HashMap<String, Transcript>) -> T) -> T {
        change(&mut self.transcripts.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn wrap(&self, turn: actors::Turn) -> Turn {
        Turn { core: Arc::new(turn), courier: self.courier.clone(), reply: None }
    }
}

#[napi]
pub struct Turn {
    core: Arc<actors::Turn>,
    reply: Option<Arc<ReplyRecorder>>,
    courier: Courier,
}

#[napi]
impl Turn {
    /// The courier brings the next events, and whether the turn needs the whole history.
    #[napi(catch_unwind)]
    pub fn next(&self, ticket: u32) {
        let (turn, reply) = (Arc::clone(&self.core), self.reply.clone());
        self.courier.send(ticket, async move {
            let Batch { events, history_needed } = turn.next().await;
            let Some(reply) = reply else { return (events, history_needed) };
            events.iter().for_each(|event| reply.hear(event));
            if history_needed {
                turn.supply_history(reply.history());
            }
            (events, false)
        });
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.core.cancel();
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, id: String, answer: Json<Answer>) {
        self.core.answer(id, answer.0);
    }

    #[napi(catch_unwind)]
    pub fn steer<'env>(&self, env: &'env Env, messages: Json<Vec<Message>>) -> napi::Result<PromiseRaw<'env, bool>> {
        let delivered = self.core.steer(messages.0);
        env.spawn_future(async { Ok(delivered.await) })
    }

    #[napi(catch_unwind)]
    pub fn supply_history(&self, messages: Json<Vec<Message>>) {
        self.core.supply_history(messages.0);
    }

    #[napi(catch_unwind)]
    pub fn resume_state(&self) -> Json<Option<Value>> {
        Json(self.core.resume_state())
    }
}
