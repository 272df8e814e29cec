//! The roles in force and the providers that they resolve against.

use std::sync::Arc;

use dsh_supervisor::config::Routes;
use dsh_supervisor::roles::listing::listing;
use dsh_supervisor::roles::{Caller, Catalog, Check, Choice, HostFilter, Roster, Row};
use dsh_supervisor::words::Words;
use napi::bindgen_prelude::Reference;
use napi::{Error, Result};
use napi_derive::napi;

use crate::supervisor::Supervisor;
use crate::{json, parse};

#[napi]
#[derive(Default)]
pub struct Roles {
    pub(crate) roster: Roster,
    pub(crate) catalog: Catalog,
}

#[napi]
impl Roles {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi(catch_unwind)]
    pub fn update(&mut self, section: String, unreadable: String) -> Result<()> {
        self.roster.set_unreadable(parse(&unreadable)?);
        self.roster.update(&parse(&section)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn set_catalog(&mut self, catalog: String) -> Result<()> {
        self.catalog = parse(&catalog)?;
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn settings(&self) -> Result<String> {
        json(self.roster.settings())
    }

    #[napi(catch_unwind)]
    pub fn findings(&self) -> Result<String> {
        json(self.roster.findings())
    }

    #[napi(catch_unwind)]
    pub fn has_default_route(&self) -> bool {
        self.roster.settings().has_default_route()
    }

    #[napi(catch_unwind)]
    pub fn transport(&self, name: String) -> Result<String> {
        self.catalog.transport(&name).cloned().map_err(in_english)
    }

    #[napi(catch_unwind)]
    pub fn default_for(&self, parent: String, structured: bool) -> Result<String> {
        json(&self.roster.default_for(&parse(&parent)?, structured, &self.catalog).map_err(in_english)?)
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
    row: Row,
    caller: Caller,
}

#[napi]
impl RoleCheck {
    #[napi(constructor, catch_unwind)]
    pub fn new(roles: Reference<Roles>, supervisor: &Supervisor, row: String, caller: String) -> Result<Self> {
        Ok(Self { roles, routes: supervisor.core.routes(), row: parse(&row)?, caller: parse(&caller)? })
    }

    #[napi(catch_unwind)]
    pub fn call(&self, call: String, continuable: bool) -> Result<String> {
        json(&self.core().call(&parse(&call)?, continuable).map_err(in_english)?)
    }

    /// Pairs of a role's id and its verdict.
    #[napi(catch_unwind)]
    pub fn verdicts(&self) -> Result<String> {
        let check = self.core();
        json(&check.roster.settings().roles.keys().map(|id| (id, check.role(id))).collect::<Vec<_>>())
    }

    #[napi(catch_unwind)]
    pub fn listing(&self, locale: String) -> String {
        listing(&self.core()).pick(&locale)
    }

    fn core(&self) -> Check<'_> {
        let Self { roles, routes, row, caller } = self;
        Check { roster: &roles.roster, catalog: &roles.catalog, routes, row, caller }
    }
}

#[napi(catch_unwind)]
pub fn parse_row(row: String) -> Result<String> {
    json(&Row::parse(&parse(&row)?))
}

#[napi(catch_unwind)]
pub fn fit_effort(choice: String, supported: Vec<String>) -> Result<String> {
    json(&parse::<Choice>(&choice)?.fit_effort(&supported).map_err(Error::from_reason)?)
}

#[napi(catch_unwind)]
pub fn host_filter(filter: String, tools: Vec<String>) -> Result<String> {
    json(&HostFilter::new(&parse(&filter)?, &tools))
}
