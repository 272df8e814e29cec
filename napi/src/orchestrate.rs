//! Guidance, `/roles` and `/orchestrate`.

use std::sync::Arc;

use dsh_supervisor::common::words::Words;
use dsh_supervisor::roles::ToolOptions;
use dsh_supervisor::roles::guidance::{Guidance, Lookup, guidance, look_up};
use dsh_supervisor::roles::import::{Additions, Found, Permits, Places};
use dsh_supervisor::roles::listing::RolesCommand;
use dsh_supervisor::roles::orchestrate::{Logged, Mode, Reply, Rules, Situation, Standing};
use dsh_supervisor::roles::starter::{self, Language};
use dsh_supervisor::runtime::unblock;
use dsh_supervisor::store::{self, FactKind};
use napi::bindgen_prelude::PromiseRaw;
use napi::{Env, Error, Result};
use napi_derive::napi;
use serde_json::Value;

use crate::Json;
use crate::facts::Facts;
use crate::roles::Roles;
use crate::supervisor::Supervisor;

fn refusal(locale: &str) -> impl Fn(Words) -> Error {
    move |why| Error::from_reason(why.pick(locale))
}

#[napi]
pub struct RoleFiles {
    found: Found,
}

#[napi(catch_unwind)]
pub fn read_role_files<'env>(
    env: &'env Env,
    supervisor: &Supervisor,
    places: Json<Places>,
) -> Result<PromiseRaw<'env, RoleFiles>> {
    let (places, routes) = (places.0, supervisor.core.describe());
    env.spawn_future(async move {
        let found = unblock(move || places.read(&routes)).await;
        Ok(RoleFiles { found: found.ok_or_else(|| Error::from_reason("reading the role files panicked"))? })
    })
}

#[napi(catch_unwind)]
pub fn imported_roles(
    roles: &Roles,
    files: &RoleFiles,
    permits: Json<Permits>,
    locale: String,
) -> Result<Json<Additions>> {
    files.found.additions(&roles.role_set, permits.0).map(Json).map_err(refusal(&locale))
}

#[napi(catch_unwind)]
pub fn starter_roles(roles: &Roles, language: Json<Language>, locale: String) -> Result<Json<Additions>> {
    starter::additions(&roles.role_set, language.0).map(Json).map_err(refusal(&locale))
}

#[napi(catch_unwind)]
pub fn parse_roles_command(input: String, locale: String) -> Result<Json<RolesCommand>> {
    RolesCommand::parse(&input, &locale).map(Json).map_err(refusal(&locale))
}

#[napi(catch_unwind)]
pub fn has_roles(roles: &Roles) -> bool {
    !roles.role_set.settings().roles.is_empty()
}

#[napi(catch_unwind)]
pub fn role_guidance(roles: &Roles, row: Json<ToolOptions>) -> Json<Guidance> {
    Json(guidance(roles.role_set.settings(), &row))
}

#[napi(catch_unwind)]
pub fn look_up_roles(
    roles: &Roles,
    row: Json<ToolOptions>,
    #[napi(ts_arg_type = "object")] lookup: Json<Lookup>,
) -> String {
    look_up(roles.role_set.settings(), &row, &lookup)
}

#[napi(catch_unwind)]
pub fn orchestration_rules(tool: String) -> Json<Rules> {
    Json(Rules::new(&tool))
}

#[napi(catch_unwind)]
pub fn orchestration_guidance(situation: Json<Situation>) -> Option<String> {
    situation.0.guidance()
}

/// One session's orchestrate mode.
#[napi]
pub struct Orchestration {
    mode: Mode,
    facts: Arc<store::Facts>,
}

#[napi]
impl Orchestration {
    #[napi(constructor)]
    pub fn new(facts: &Facts) -> Self {
        Self { mode: Mode::default(), facts: Arc::clone(&facts.core) }
    }

    #[napi(catch_unwind)]
    pub fn is_on(&self) -> bool {
        self.mode.is_on()
    }

    /// An event of another shape, as another version of dsh may log, changes nothing.
    #[napi(catch_unwind)]
    pub fn observe(&mut self, event: Json<Value>) {
        if let Ok(event) = serde_json::from_value(event.0) {
            self.mode.observe(event);
        }
    }

    /// For an event that does nothing, logged at `time`. A repair may have put it in the place of Subagent Director's.
    #[napi(catch_unwind)]
    pub fn observe_empty(&mut self, time: f64) {
        if let Some(Value::String(mode)) = self.facts.load(FactKind::OldMode, &time.to_string()) {
            self.mode.observe(Logged::OldChange { mode });
        }
    }

    /// Notes that the message with `id` is a task of `/orchestrate`.
    #[napi(catch_unwind)]
    pub fn mark_task(&self, id: String) {
        self.facts.put(FactKind::OrchestratedTask, &id, true.into());
    }

    /// A turn takes up a message of the user's. `is_marked` if the message itself says that it is a task.
    #[napi(catch_unwind)]
    pub fn claim(&mut self, id: String, text: String, is_marked: bool) {
        let is_stored = self.mode.has_had_task() && self.facts.load(FactKind::OrchestratedTask, &id).is_some();
        self.mode.claim(&text, is_marked || is_stored);
    }

    /// Whether the mode is on and nothing is in its way.
    #[napi(catch_unwind)]
    pub fn applies(&self, situation: Json<Situation>) -> bool {
        self.mode.is_on() && situation.0.obstacle().is_none()
    }

    #[napi(catch_unwind)]
    pub fn news(&mut self, situation: Json<Situation>) -> Option<Json<Words>> {
        self.mode.news(situation.0.obstacle()).map(Json)
    }

    #[napi(catch_unwind)]
    pub fn standing(&self, situation: Json<Situation>) -> Option<Json<Standing>> {
        self.mode.standing(situation.0.obstacle()).map(Json)
    }

    #[napi(catch_unwind)]
    pub fn answer(&mut self, input: String, situation: Json<Situation>, locale: String) -> Result<Json<Reply>> {
        self.mode.answer(&input, situation.0.obstacle()).map(Json).map_err(refusal(&locale))
    }
}
