//! The roles in force and the providers that they resolve against.

use std::sync::Arc;

use dsh_supervisor::common::turn::TurnSettings;
use dsh_supervisor::common::words::Words;
use dsh_supervisor::config::{Problem, Routes};
use dsh_supervisor::delegation::dsh::{DshCaller, Mode, Start};
use dsh_supervisor::delegation::{Assignment, Caller, Planner, Refusal, Survey, Terms, TreeLimits};
use dsh_supervisor::dsh::roles::{FaultyRole, faulty_roles, not_added};
use dsh_supervisor::dsh::settings::InForce;
use dsh_supervisor::edit::EditOutcome;
use dsh_supervisor::roles::listing::{Verdict, listing};
use dsh_supervisor::roles::{Catalog, Choice, Findings, ParentRoute, RoleSet, ToolOptions};
use napi::bindgen_prelude::Reference;
use napi::{Error, Result};
use napi_derive::napi;
use serde_json::Value;

use crate::Json;
use crate::subagent::refused;
use crate::supervisor::Supervisor;

#[napi]
#[derive(Default)]
pub struct Roles {
    pub(crate) role_set: RoleSet,
    pub(crate) catalog: Arc<Catalog>,
}

#[napi]
impl Roles {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns what is wrong with the settings.
    #[napi(catch_unwind)]
    pub fn update(&mut self, in_force: Json<InForce>) -> Json<Vec<Problem>> {
        self.role_set.set_unreadable(in_force.0.unreadable);
        self.role_set.update(&in_force.0.settings);
        Json(all_of(self.role_set.findings().clone()))
    }

    /// Has agent CLIs delegate by these roles and the row. With no row they get no tools.
    #[napi(catch_unwind)]
    pub fn offer(&self, supervisor: &Supervisor, row: Option<Json<ToolOptions>>) {
        let (roles, limits) = row.map(|row| (self.role_set.clone(), TreeLimits::from(&*row))).unwrap_or_default();
        supervisor.core.set_roles(Arc::new(roles), limits);
    }

    #[napi(catch_unwind)]
    pub fn set_catalog(&mut self, catalog: Json<Catalog>) {
        self.catalog = Arc::new(catalog.0);
    }

    /// The roles of `view`, the section as the page shows it, that are not in force as they stand there.
    #[napi(catch_unwind)]
    pub fn faulty(&self, view: Json<Value>) -> Json<Vec<FaultyRole>> {
        Json(faulty_roles(&self.role_set, &view))
    }

    #[napi(catch_unwind)]
    pub fn has_default_route(&self) -> bool {
        self.role_set.settings().has_default_route()
    }

    /// Throws if dsh has no such transport.
    #[napi(catch_unwind)]
    pub fn transport(&self, name: String) -> Result<String> {
        self.catalog.transport(&name).cloned().map_err(in_english)
    }

    #[napi(catch_unwind)]
    pub fn default_for(&self, parent: Json<ParentRoute>, structured: bool) -> Result<Option<Json<Choice>>> {
        Ok(self.role_set.default_for(&parent, structured, &self.catalog).map_err(in_english)?.map(Json))
    }
}

fn in_english(why: Words) -> Error {
    Error::from_reason(why.en)
}

/// The roles as seen from one session.
#[napi]
pub struct RoleCheck {
    roles: Reference<Roles>,
    routes: Arc<Routes>,
    row: ToolOptions,
    caller: Caller,
    survey: Planned<Survey>,
}

type Planned<T> = std::result::Result<T, Refusal>;

#[napi]
impl RoleCheck {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        roles: Reference<Roles>,
        supervisor: &Supervisor,
        row: Json<ToolOptions>,
        caller: Json<DshCaller>,
    ) -> Self {
        let (row, DshCaller { caller, tools, transports }) = (row.0, caller.0);
        let survey = Survey::of_dsh(&row, Arc::clone(&roles.catalog), &transports, tools);
        Self { roles, routes: supervisor.core.routes(), row, caller, survey }
    }

    /// Throws, with words for the calling model, if the call cannot run.
    #[napi(catch_unwind)]
    pub fn plan(&self, call: Json<Value>) -> Result<Json<Start>> {
        self.with_planner(|planner| Start::plan(planner, &self.row, &self.caller, call.0)).map(Json).map_err(refused)
    }

    /// Pairs of a role's id and its verdict.
    #[napi(catch_unwind)]
    pub fn verdicts(&self) -> Json<Vec<(String, Verdict)>> {
        Json(self.roles.role_set.settings().roles.keys().map(|id| (id.clone(), self.verdict(id))).collect())
    }

    #[napi(catch_unwind)]
    pub fn listing(&self, locale: String) -> String {
        listing(&self.roles.role_set, |id| self.verdict(id)).pick(&locale)
    }

    fn verdict(&self, role: &str) -> Verdict {
        let continuable = Mode::of(&self.row, None) == Ok(Mode::Continuable);
        self.with_planner(|planner| planner.verdict(&self.caller, role, continuable)).unwrap_or_else(Verdict::from)
    }

    fn with_planner<T>(&self, plan: impl FnOnce(&Planner) -> Planned<T>) -> Planned<T> {
        let survey = self.survey.as_ref().map_err(Refusal::clone)?;
        let check = |route: &str, wishes: &TurnSettings| self.routes.refusal(route, &self.caller.cwd, wishes);
        let limits = TreeLimits::from(&self.row);
        plan(&Planner { role_set: &self.roles.role_set, limits, survey, check: &check })
    }
}

#[napi(catch_unwind)]
pub fn parse_row(row: Json<Value>) -> Json<(ToolOptions, Vec<Problem>)> {
    let (row, findings) = ToolOptions::parse(&row);
    Json((row, all_of(findings)))
}

fn all_of(Findings { problems, warnings }: Findings) -> Vec<Problem> {
    [problems, warnings].concat()
}

/// Throws, with words for the user, if the save of new roles was refused.
#[napi(catch_unwind)]
pub fn check_added(outcome: Json<EditOutcome>, locale: String) -> Result<()> {
    not_added(&outcome).map_or(Ok(()), |why| Err(Error::from_reason(why.pick(&locale))))
}

#[napi(catch_unwind)]
pub fn fit_effort(terms: Json<Terms>, notes: Vec<String>, supported: Vec<String>) -> Result<Json<Assignment>> {
    let mut assignment = Assignment { terms: terms.0, notes };
    assignment.fit_effort(&supported).map(|()| Json(assignment)).map_err(refused)
}
