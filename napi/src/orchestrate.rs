//! Guidance, `/roles` and `/orchestrate`.

use dsh_supervisor::common::words::Words;
use dsh_supervisor::roles::guidance::{guidance, look_up};
use dsh_supervisor::roles::import::{Found, Places};
use dsh_supervisor::roles::listing::RolesCommand;
use dsh_supervisor::roles::orchestrate::{Mode, Rules, Situation};
use dsh_supervisor::roles::starter;
use dsh_supervisor::runtime::unblock;
use napi::bindgen_prelude::PromiseRaw;
use napi::{Env, Error, Result};
use napi_derive::napi;

use crate::roles::Roles;
use crate::supervisor::Supervisor;
use crate::{json, parse};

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
    places: String,
) -> Result<PromiseRaw<'env, RoleFiles>> {
    let (places, routes) = (parse::<Places>(&places)?, supervisor.core.describe());
    env.spawn_future(async move {
        let found = unblock(move || places.read(&routes)).await;
        Ok(RoleFiles { found: found.ok_or_else(|| Error::from_reason("reading the role files panicked"))? })
    })
}

#[napi(catch_unwind)]
pub fn imported_roles(roles: &Roles, files: &RoleFiles, permits: String, locale: String) -> Result<String> {
    json(&files.found.additions(&roles.role_set, parse(&permits)?).map_err(refusal(&locale))?)
}

#[napi(catch_unwind)]
pub fn starter_roles(roles: &Roles, language: String, locale: String) -> Result<String> {
    json(&starter::additions(&roles.role_set, parse(&language)?).map_err(refusal(&locale))?)
}

#[napi(catch_unwind)]
pub fn parse_roles_command(input: String, locale: String) -> Result<String> {
    json(&RolesCommand::parse(&input, &locale).map_err(Error::from_reason)?)
}

#[napi(catch_unwind)]
pub fn has_roles(roles: &Roles) -> bool {
    !roles.role_set.settings().roles.is_empty()
}

#[napi(catch_unwind)]
pub fn role_guidance(roles: &Roles, row: String) -> Result<String> {
    json(&guidance(roles.role_set.settings(), &parse(&row)?))
}

#[napi(catch_unwind)]
pub fn look_up_roles(roles: &Roles, row: String, lookup: String) -> Result<String> {
    Ok(look_up(roles.role_set.settings(), &parse(&row)?, &parse(&lookup)?))
}

#[napi(catch_unwind)]
pub fn orchestration_rules(tool: String) -> Result<String> {
    json(&Rules::new(&tool))
}

/// One session's orchestrate mode.
#[napi]
#[derive(Default)]
pub struct Orchestration {
    mode: Mode,
}

#[napi]
impl Orchestration {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi(catch_unwind)]
    pub fn is_on(&self) -> bool {
        self.mode.is_on()
    }

    /// An event of another shape, as another version of dsh may log, changes nothing.
    #[napi(catch_unwind)]
    pub fn observe(&mut self, event: String) {
        if let Ok(event) = parse(&event) {
            self.mode.observe(event);
        }
    }

    #[napi(catch_unwind)]
    pub fn claim(&mut self, text: String, is_task: bool) {
        self.mode.claim(&text, is_task);
    }

    #[napi(catch_unwind)]
    pub fn applies(&self, situation: String) -> Result<bool> {
        Ok(self.mode.is_on() && parse::<Situation>(&situation)?.obstacle().is_none())
    }

    #[napi(catch_unwind)]
    pub fn news(&mut self, situation: String) -> Result<Option<String>> {
        self.mode.news(parse::<Situation>(&situation)?.obstacle()).as_ref().map(json).transpose()
    }

    #[napi(catch_unwind)]
    pub fn standing(&self, situation: String) -> Result<String> {
        json(&self.mode.standing(parse::<Situation>(&situation)?.obstacle()))
    }

    #[napi(catch_unwind)]
    pub fn answer(&mut self, input: String, situation: String, locale: String) -> Result<String> {
        json(&self.mode.answer(&input, parse::<Situation>(&situation)?.obstacle()).map_err(refusal(&locale))?)
    }
}
