//! The subagent actors, with dsh's sessions as their runner.

use std::sync::Arc;

use dsh_supervisor::actors::subagent::{self, Begun, Ending, Halted, Pending, Record, Runner, SubagentStatus, Update};
use dsh_supervisor::common::access::{Access, ToolFilter};
use dsh_supervisor::common::events::Usage;
use dsh_supervisor::delegation::dsh::{self, DshTool, Finished, LoadedChild, Origin, SessionMode};
use dsh_supervisor::delegation::{Closed, Refusal, RequestFailure, effort_to_send};
use dsh_supervisor::roles::{Choice, HostFilter, ToolOptions};
use dsh_supervisor::runtime::unblock;
use dsh_supervisor::store::{self, FactKind};
use napi::bindgen_prelude::{Promise, PromiseRaw};
use napi::threadsafe_function::ThreadsafeFunction;
use napi::{Env, Error, Result, Status};
use napi_derive::napi;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Json;
use crate::facts::Facts;
use crate::supervisor::Supervisor;

/// Weak, so that it never keeps Node alive.
#[napi]
pub type Handler<In, Out> = ThreadsafeFunction<Json<In>, Promise<Json<Out>>, Json<In>, Status, false, true>;

pub(crate) fn refused(refusal: Refusal) -> Error {
    Error::from_reason(refusal.to_string())
}

struct DshRunner {
    facts: Arc<store::Facts>,
    halt: Arc<Handler<String, Halted>>,
    release: Arc<Handler<(String, String), String>>,
    parent_of: Arc<Handler<String, Option<String>>>,
}

/// A drain goes on after a step that fails, since the processes must go all the same.
fn ask<In, Out>(handler: &Arc<Handler<In, Out>>, question: In) -> Pending<Out>
where
    In: Serialize + Send + 'static,
    Out: DeserializeOwned + Default + Send + 'static,
{
    let handler = Arc::clone(handler);
    let outcome = async move { handler.call_async_catch(Json(question)).await?.await.map(|answer| answer.0) };
    Box::pin(async { outcome.await.unwrap_or_default() })
}

/// dsh's own tools give these subagents their work, so the runner follows sessions and starts none.
impl Runner for DshRunner {
    fn halt(&self, id: &str) -> Pending<Halted> {
        ask(&self.halt, id.into())
    }

    fn release(&self, id: &str, parent: &str) -> Pending<String> {
        ask(&self.release, (id.into(), parent.into()))
    }

    /// dsh's log and the stored terms hold all but the notes, which the subagent's page shows over its whole life.
    fn store(&self, record: &Record) {
        if record.report.notes.is_empty() {
            return;
        }
        let (facts, id, notes) = (Arc::clone(&self.facts), record.id().to_owned(), record.report.notes.clone());
        drop(unblock(move || {
            facts.add_to_set(FactKind::SubagentNotes, &id, notes);
            // The terms go to the same folder, and a failure to write them is reported.
            drop(facts.flush());
        }));
    }

    fn restore(&self, id: &str) -> Pending<Option<Record>> {
        let parent = ask(&self.parent_of, id.into());
        Box::pin(async { Some(Record { parent: parent.await?, ..Record::default() }) })
    }
}

/// A subagent for as long as dsh has it loaded.
#[napi]
pub struct Child {
    id: String,
    facts: Arc<store::Facts>,
    core: dsh::Child,
}

#[napi]
impl Child {
    #[napi(constructor, catch_unwind)]
    pub fn new(facts: &Facts, id: String) -> Self {
        let mut core = dsh::Child::default();
        core.terms = facts.core.load(FactKind::Terms, &id).and_then(|stored| serde_json::from_value(stored).ok());
        Self { id, facts: Arc::clone(&facts.core), core }
    }

    #[napi(catch_unwind)]
    pub fn has_terms(&self) -> bool {
        self.core.terms.is_some()
    }

    /// Returns whether there are new terms to write.
    #[napi(catch_unwind)]
    pub fn load(&mut self, loaded: Json<LoadedChild>, parent: Option<&Child>) -> bool {
        let is_new = self.core.terms.is_none() && loaded.last_route.is_none();
        self.core = dsh::Child::new(self.core.terms.take(), loaded.0, parent.map(|parent| &parent.core));
        is_new && self.put_terms()
    }

    fn put_terms(&self) -> bool {
        self.core.terms.as_ref().map(|terms| self.facts.put(FactKind::Terms, &self.id, json!(terms))).is_some()
    }

    #[napi(catch_unwind)]
    pub fn take_route(&mut self, choice: Json<Choice>) {
        self.core.take_route(choice.0);
        self.put_terms();
    }

    #[napi(catch_unwind)]
    pub fn move_to(&mut self, choice: u32) {
        self.core.choice = choice as usize;
    }

    #[napi(catch_unwind)]
    pub fn route(&self) -> Option<Json<&Choice>> {
        self.core.route().map(Json)
    }

    #[napi(catch_unwind)]
    pub fn persona(&self) -> Option<&str> {
        self.core.terms.as_ref()?.persona.as_deref()
    }

    #[napi(catch_unwind)]
    pub fn is_capped(&self) -> bool {
        self.core.is_capped()
    }

    #[napi(catch_unwind)]
    pub fn has_fallback(&self) -> bool {
        self.core.has_fallback()
    }

    /// Throws if its terms are lost, as `wishes` does.
    #[napi(catch_unwind)]
    pub fn check(&self) -> Result<()> {
        self.core.check().map_err(refused)
    }

    #[napi(catch_unwind)]
    pub fn tool_filter(&self, origin: Json<Origin>) -> Option<Json<ToolFilter>> {
        self.core.tool_filter(&origin).map(Json)
    }

    /// The filter of its terms in dsh's own names, which are in `tools` if they are known.
    #[napi(catch_unwind)]
    pub fn host_filter(&self, tools: Option<Vec<String>>) -> Option<Json<ToolFilter>> {
        let filter = self.core.tool_filter(&Origin::default());
        filter.map(|filter| Json(HostFilter::translate(filter, tools.as_deref())))
    }

    #[napi(catch_unwind, ts_return_type = "Wishes")]
    pub fn wishes(&self, origin: Json<Origin>) -> Result<Json<Value>> {
        let wishes = self.core.settings(origin.0).map_err(refused)?;
        Ok(Json(json!({ "persona": wishes.persona, "toolFilter": wishes.tool_filter, "capped": wishes.capped })))
    }
}

#[napi]
pub struct Subagents {
    core: subagent::Subagents,
}

#[napi]
impl Subagents {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        supervisor: &Supervisor,
        facts: &Facts,
        halt: Handler<String, Halted>,
        release: Handler<(String, String), String>,
        parent_of: Handler<String, Option<String>>,
    ) -> Self {
        let (halt, release, parent_of) = (Arc::new(halt), Arc::new(release), Arc::new(parent_of));
        supervisor.core.set_runner(Arc::new(DshRunner { facts: Arc::clone(&facts.core), halt, release, parent_of }));
        Self { core: supervisor.core.subagents() }
    }

    #[napi(catch_unwind)]
    pub fn begin(&self, child: &Child, begun: Json<Begun>) {
        self.core.begin(begun.0.record(&child.id, &child.core));
    }

    #[napi(catch_unwind)]
    pub fn end(&self, id: String, ending: Json<Ending>) {
        self.core.update(&id, Update::Ended(ending.0));
    }

    #[napi(catch_unwind)]
    pub fn spend(&self, id: String, #[napi(ts_arg_type = "Partial<Usage>")] usage: Json<Usage>) {
        self.core.update(&id, Update::Spent(usage.0));
    }

    /// The effort for the child's next request, given those that its model has.
    #[napi(catch_unwind)]
    pub fn effort(&self, child: &Child, supported: Vec<String>) -> Option<String> {
        let fitted = effort_to_send(child.core.route()?, &supported);
        fitted.notice.into_iter().for_each(|note| self.core.update(&child.id, Update::Note(note)));
        fitted.effort
    }

    /// Resolves to the place in its terms of the fallback that takes over, if one does.
    #[napi(catch_unwind)]
    pub fn hand_over<'env>(
        &self,
        env: &'env Env,
        id: String,
        failure: Json<RequestFailure>,
    ) -> Result<PromiseRaw<'env, Option<u32>>> {
        let choice = self.core.hand_over(&id, failure.0);
        env.spawn_future(async { Ok(choice.await.and_then(|choice| choice.try_into().ok())) })
    }

    #[napi(catch_unwind)]
    pub fn is_closing(&self, id: String) -> bool {
        self.core.is_closing(&id)
    }

    /// Why dsh's `send_message` must not reach the subagent now, if it must not.
    #[napi(catch_unwind)]
    pub fn refusal(&self, id: String) -> Option<String> {
        self.core.is_closing(&id).then(|| Refusal::Closing.to_string())
    }

    #[napi(catch_unwind)]
    pub fn admits<'env>(&self, env: &'env Env, id: String) -> Result<PromiseRaw<'env, bool>> {
        let admits = self.core.admits(&id);
        env.spawn_future(async { Ok(admits.await) })
    }

    /// Resolves once a one-shot subagent has ended and has been released.
    #[napi(catch_unwind)]
    pub fn finished<'env>(
        &self,
        env: &'env Env,
        id: String,
        parent: String,
    ) -> Result<PromiseRaw<'env, Json<Finished>>> {
        let core = self.core.clone();
        env.spawn_future(async move {
            let report = core.result_of(&id, &parent).await.map_err(refused)?;
            Ok(Json(Finished::new(report, &core.close(&id).await)))
        })
    }

    #[napi(catch_unwind)]
    pub fn addendum<'env>(&self, env: &'env Env, id: String, parent: String) -> Result<PromiseRaw<'env, String>> {
        let core = self.core.clone();
        env.spawn_future(async move {
            let reports = core.results_so_far(&id, &parent).await;
            Ok(reports.iter().filter_map(dsh::addendum).collect::<Vec<_>>().join("\n"))
        })
    }

    /// Resolves to what was closed and the words for it. With a `caller`, it must be that session's own child.
    #[napi(catch_unwind)]
    pub fn close<'env>(
        &self,
        env: &'env Env,
        id: String,
        caller: Option<String>,
    ) -> Result<PromiseRaw<'env, Json<(Closed, String)>>> {
        let core = self.core.clone();
        env.spawn_future(async move {
            let closed = match caller {
                Some(caller) => core.close_own(&id, &caller).await.map_err(refused)?,
                None => core.close(&id).await,
            };
            let summary = closed.to_string();
            Ok(Json((closed, summary)))
        })
    }

    #[napi(catch_unwind)]
    pub fn status(&self) -> Json<Vec<SubagentStatus>> {
        Json(self.core.status())
    }
}

/// The tool that delegates, and the one that closes.
#[napi(catch_unwind)]
pub fn delegation_tools(row: Json<ToolOptions>) -> Json<(DshTool, DshTool)> {
    Json((dsh::delegation_tool(&row), dsh::close_tool()))
}

#[napi(catch_unwind)]
pub fn subagent_to_close(call: Json<Value>) -> Result<String> {
    dsh::subagent_to_close(call.0).map_err(refused)
}

#[napi(catch_unwind)]
pub fn least_access(above: Json<Vec<SessionMode>>) -> Json<Access> {
    Json(dsh::least_access(&above))
}

#[napi(catch_unwind)]
pub fn with_notes(text: String, notes: Vec<String>) -> String {
    dsh::with_notes(&text, &notes)
}
