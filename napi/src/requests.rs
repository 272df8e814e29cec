//! Agents' requests in dsh's panels, and those of subagents on their way there.

use std::sync::Arc;

use dsh_supervisor::actors::subagent::{Asked, Subagents, Update};
use dsh_supervisor::common::describe::Asker;
use dsh_supervisor::common::events::{Answer, Subject};
use dsh_supervisor::dsh::dialog::{Dialog, PanelReply};
use dsh_supervisor::dsh::tool_request::{self, ToolRequest};
use napi::bindgen_prelude::PromiseRaw;
use napi::threadsafe_function::ThreadsafeFunction;
use napi::threadsafe_function::ThreadsafeFunctionCallMode::NonBlocking;
use napi::{Env, Error, Result, Status};
use napi_derive::napi;
use serde_json::Value;
use tokio::task::JoinHandle;

use crate::Json;
use crate::supervisor::Supervisor;

/// Gets each request when it opens, and again when it has closed. Weak, so that it never keeps Node alive.
#[napi]
pub type RequestListener = ThreadsafeFunction<Json<(Asked, bool)>, (), Json<(Asked, bool)>, Status, false, true>;

/// Until it is closed, subagents have a person to ask.
#[napi]
pub struct Requests {
    subagents: Subagents,
    following: JoinHandle<()>,
}

#[napi]
impl Requests {
    #[napi(constructor, catch_unwind)]
    pub fn new(supervisor: &Supervisor, listener: RequestListener) -> Self {
        let (subagents, mut requests) = (supervisor.core.subagents(), supervisor.core.requests());
        let (tree, listener) = (subagents.clone(), Arc::new(listener));
        let following = napi::bindgen_prelude::spawn(async move {
            while let Some(asked) = requests.next().await {
                let (tree, listener) = (tree.clone(), Arc::clone(&listener));
                listener.call(Json((asked.clone(), true)), NonBlocking);
                tokio::spawn(async move {
                    tree.request_closed(&asked.id).await;
                    listener.call(Json((asked, false)), NonBlocking);
                });
            }
        });
        Self { subagents, following }
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, id: String, answer: Json<Answer>) {
        self.subagents.answer(&id, answer.0);
    }

    /// For a subagent on one of dsh's own models. Resolves to what its tool is to be told.
    #[napi(catch_unwind)]
    pub fn ask<'env>(
        &self,
        env: &'env Env,
        session: String,
        id: String,
        request: Json<ToolRequest>,
    ) -> Result<PromiseRaw<'env, Json<Value>>> {
        let outcome = request.0.ask(&self.subagents, &session, id);
        env.spawn_future(async { outcome.await.map(Json).map_err(Error::from_reason) })
    }

    #[napi(catch_unwind)]
    pub fn withdraw(&self, session: String, id: String) {
        self.subagents.update(&session, Update::Withdrawn(id));
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.following.abort();
    }
}

#[napi(catch_unwind)]
pub fn asking_context() -> &'static str {
    tool_request::CONTEXT
}

#[napi(catch_unwind)]
pub fn dialog_for(subject: Json<Subject>, asker: Json<Asker>, locale: String) -> Json<Dialog> {
    Json(Dialog::new(&subject, &asker, &locale))
}

#[napi(catch_unwind)]
pub fn answer_to(subject: Json<Subject>, reply: Json<PanelReply>) -> Json<Answer> {
    Json(reply.0.answer_to(&subject))
}
