//! The subagent actors, with dsh's sessions as their runner.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use dsh_supervisor::actors::subagent::{self, Begun, DshQuestion, DshRunner, Ending, Pending, SubagentStatus, Update};
use dsh_supervisor::common::access::{Access, Rights, ToolFilter};
use dsh_supervisor::common::events::Usage;
use dsh_supervisor::common::words::Words;
use dsh_supervisor::delegation::dsh::{
    self, DshTool, Finished, LoadedChild, Origin, SessionMode, SettledNotice, Unreported,
};
use dsh_supervisor::delegation::{Caller, Closed, Refusal, RequestFailure, SubagentChanges, Tool, effort_to_send};
use dsh_supervisor::dsh::changes::Review;
use dsh_supervisor::dsh::elsewhere::StartedElsewhere;
use dsh_supervisor::mcp;
use dsh_supervisor::roles::{Choice, HostFilter, ToolOptions};
use dsh_supervisor::store::{self, FactKind};
use napi::bindgen_prelude::{Promise, PromiseRaw};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Error, Result, Status};
use napi_derive::napi;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::facts::Facts;
use crate::supervisor::Supervisor;
use crate::{Json, in_runtime};

/// Weak, so that it never keeps Node alive.
#[napi]
pub type Handler = ThreadsafeFunction<Json<DshQuestion>, Promise<Json<Value>>, Json<DshQuestion>, Status, false, true>;

pub(crate) fn refused(refusal: Refusal) -> Error {
    Error::from_reason(refusal.to_string())
}

fn ask(handler: &Handler, question: DshQuestion) -> Pending<std::result::Result<Value, String>> {
    let (reply, promise) = oneshot::channel();
    handler.call_with_return_value(Json(question), ThreadsafeFunctionCallMode::NonBlocking, |promise, _| {
        // Some questions need no answer.
        drop(reply.send(promise));
        Ok(())
    });
    Box::pin(async {
        let promise = promise.await.map_err(|_| Refusal::Stopped.to_string())?;
        async { promise?.await }.await.map(|answer| answer.0).map_err(|error| error.reason.clone())
    })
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

    /// What its system prompt has to say of its schema, if it has one.
    #[napi(catch_unwind)]
    pub fn instruction(&self) -> Option<String> {
        self.core.schema().map(|schema| schema.instruction())
    }

    #[napi(catch_unwind)]
    pub fn is_capped(&self) -> bool {
        self.core.is_capped()
    }

    #[napi(catch_unwind)]
    pub fn role_access(&self) -> Option<Json<Access>> {
        self.core.role_access().map(Json)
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
        Ok(Json(
            json!({ "persona": wishes.persona, "toolFilter": wishes.tool_filter, "capped": wishes.capped, "roleAccess": wishes.role_access, "schema": wishes.schema }),
        ))
    }
}

#[napi]
pub struct Subagents {
    core: subagent::Subagents,
    pub(crate) review: Review,
    facts: Arc<store::Facts>,
    /// The subagents between `begin` and `end`. The tree learns of either a moment later.
    working: HashSet<String>,
    /// By parent.
    unreported: HashMap<String, Unreported>,
}

#[napi]
impl Subagents {
    #[napi(constructor, catch_unwind)]
    pub fn new(supervisor: &Supervisor, facts: &Facts, handler: Handler) -> Result<Self> {
        let (core, facts) = (supervisor.core.subagents(), Arc::clone(&facts.core));
        let runner = DshRunner::new(Arc::new(move |question| ask(&handler, question)), Arc::clone(&facts), &core);
        supervisor.core.set_runner(Arc::new(runner.map_err(refused)?));
        let review = Review::new(core.clone(), Arc::clone(&facts)).map_err(refused)?;
        Ok(Self { core, review, facts, working: HashSet::new(), unreported: HashMap::new() })
    }

    /// Returns whether there are facts to write.
    #[napi(catch_unwind)]
    pub fn begin(&mut self, child: &Child, begun: Json<Begun>) -> bool {
        let pending =
            dsh::Awaited { session: child.id.clone(), label: begun.label.clone(), continuable: begun.continuable };
        let ((), is_changed) = self.with_unreported(&begun.parent, |unreported, _| unreported.add(pending));
        self.working.insert(child.id.clone());
        self.core.begin(begun.0.record(&child.id, &child.core));
        is_changed
    }

    /// As `begin`, for a child that its transport runs in another process.
    #[napi(catch_unwind)]
    pub fn begin_elsewhere(
        &mut self,
        id: String,
        #[napi(ts_arg_type = "Start")] start: Json<StartedElsewhere>,
        parent: String,
        depth: u32,
    ) -> bool {
        let (core, begun) = start.0.begun(parent, depth.into());
        self.begin(&Child { id, facts: Arc::clone(&self.facts), core }, Json(begun))
    }

    /// For a step of `parent` that tells of the children `reported`: a notice for each that an earlier dsh process cut
    /// off. Absent if there are no facts to write.
    #[napi(catch_unwind)]
    pub fn cut_off(&mut self, parent: String, reported: Vec<String>) -> Option<Json<Vec<SettledNotice>>> {
        let facts = Arc::clone(&self.facts);
        let had_worktree = |child: &str| facts.load(FactKind::CallersFolder, child).is_some();
        let (notices, is_changed) =
            self.with_unreported(&parent, |unreported, working| unreported.step(working, &reported, had_worktree));
        is_changed.then_some(Json(notices))
    }

    fn with_unreported<T>(
        &mut self,
        parent: &str,
        change: impl FnOnce(&mut Unreported, &HashSet<String>) -> T,
    ) -> (T, bool) {
        let stored = || self.facts.load(FactKind::Unreported, parent).and_then(|it| serde_json::from_value(it).ok());
        let unreported = self.unreported.entry(parent.into()).or_insert_with(|| stored().unwrap_or_default());
        let before = unreported.all().len();
        let outcome = change(unreported, &self.working);
        let is_changed = unreported.all().len() != before;
        if is_changed {
            self.facts.put(FactKind::Unreported, parent, json!(unreported.all()));
        }
        (outcome, is_changed)
    }

    /// Whether the session has subagents at work, or results that no call has taken.
    #[napi(catch_unwind)]
    pub fn expects_results(&self, parent: String) -> bool {
        self.core.expects_results(&parent)
    }

    /// As `expectsResults`, or the user may have taken or discarded work that its subagents left.
    #[napi(catch_unwind)]
    pub fn may_have_results(&self, parent: String) -> bool {
        self.core.expects_results(&parent) || self.core.has_left_work(&parent)
    }

    /// Resolves once it has such results, or expects none.
    #[napi(catch_unwind)]
    pub fn has_results<'env>(&self, env: &'env Env, parent: String) -> Result<PromiseRaw<'env, bool>> {
        let core = self.core.clone();
        env.spawn_future(async move { Ok(core.has_results(&parent).await) })
    }

    #[napi(catch_unwind)]
    pub fn take_results<'env>(
        &self,
        env: &'env Env,
        parent: String,
    ) -> Result<PromiseRaw<'env, Option<Json<SettledNotice>>>> {
        let core = self.core.clone();
        env.spawn_future(async move { Ok(SettledNotice::of(core.take_results(&parent).await).map(Json)) })
    }

    #[napi(catch_unwind)]
    pub fn end(&mut self, id: String, ending: Json<Ending>) {
        self.working.remove(&id);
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

    /// The prompt of a repair turn, if the answer needs one. Throws if it has had that and still does not fit.
    #[napi(catch_unwind)]
    pub fn review_answer(&self, child: &mut Child, answer: String) -> Result<Option<Json<Words>>> {
        Ok(self.core.review_answer(&child.id, &mut child.core, &answer).map_err(Error::from_reason)?.map(Json))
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
        is_continuable: bool,
    ) -> Result<PromiseRaw<'env, Json<Finished>>> {
        let core = self.core.clone();
        env.spawn_future(async move {
            let report = core.result_of(&id, &parent).await.map_err(refused)?;
            Ok(Json(Finished::new(report, &core.close(&id).await, is_continuable)))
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

    /// For a child of whose end dsh sends no notice.
    #[napi(catch_unwind)]
    pub fn notices_of_changes<'env>(
        &self,
        env: &'env Env,
        id: String,
        parent: String,
        is_continuable: bool,
    ) -> Result<PromiseRaw<'env, Json<Vec<SettledNotice>>>> {
        let core = self.core.clone();
        env.spawn_future(async move {
            let reports = core.results_so_far(&id, &parent).await;
            Ok(Json(reports.iter().filter_map(|report| SettledNotice::of_changes(report, is_continuable)).collect()))
        })
    }

    /// A call of `merge_subagent`. Resolves to the outcome and the words for it, and rejects if the work stays unmerged.
    #[napi(catch_unwind)]
    pub fn merge<'env>(
        &self,
        env: &'env Env,
        call: Json<Value>,
        caller: Json<Caller>,
    ) -> Result<PromiseRaw<'env, Json<(SubagentChanges, String)>>> {
        let (core, id) = (self.core.clone(), dsh::subagent_named(Tool::MergeSubagent, call.0).map_err(refused)?);
        env.spawn_future(async move {
            let merge = core.merge_own(&id, &caller.0).await.map_err(refused)?;
            let summary = merge.to_string();
            if merge.is_error() { Err(Error::from_reason(summary)) } else { Ok(Json((merge, summary))) }
        })
    }

    /// For a child on one of dsh's own models, whose access has changed in mid-task.
    #[napi(catch_unwind)]
    pub fn set_access(&self, id: String, access: Json<Access>) {
        self.core.set_rights(&id, Rights { access: access.0, plan: false });
    }

    /// What such a child has to be told if its caller works in a worktree.
    #[napi(catch_unwind)]
    pub fn folder_hint(&self, caller: String) -> Option<String> {
        self.core.folder_of(&caller).map(|folder| dsh::folder_hint(&folder))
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

    /// Closes the subagent for the user, and has its lead told.
    #[napi(catch_unwind)]
    pub fn release<'env>(&self, env: &'env Env, id: String) -> Result<PromiseRaw<'env, ()>> {
        let core = self.core.clone();
        env.spawn_future(async move {
            core.release(&id).await;
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn status(&self) -> Json<Vec<SubagentStatus>> {
        Json(self.core.status())
    }
}

/// From now on, an agent CLI that may delegate gets the tools.
#[napi(catch_unwind)]
pub fn serve_agents(supervisor: &Supervisor) -> Result<()> {
    Ok(in_runtime(|| mcp::serve_agents(&supervisor.core, &supervisor.host.binary))?)
}

/// The tools that delegate, close and merge.
#[napi(catch_unwind)]
pub fn delegation_tools(row: Json<ToolOptions>) -> Json<(DshTool, DshTool, DshTool)> {
    Json((dsh::delegation_tool(&row), Tool::CloseSubagent.into(), Tool::MergeSubagent.into()))
}

#[napi(catch_unwind)]
pub fn subagent_to_close(call: Json<Value>) -> Result<String> {
    dsh::subagent_named(Tool::CloseSubagent, call.0).map_err(refused)
}

#[napi(catch_unwind)]
pub fn least_access(above: Json<Vec<SessionMode>>) -> Json<Access> {
    Json(dsh::least_access(&above))
}

#[napi(catch_unwind)]
pub fn result_text(output: String, changes: String, notes: Vec<String>) -> String {
    dsh::result_text(&output, &changes, &notes)
}
