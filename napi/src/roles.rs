//! The roles in force and the providers that they resolve against.

use dsh_supervisor::roles::{Catalog, Choice, HostFilter, Roster, Row};
use napi::{Error, Result};
use napi_derive::napi;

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
        self.catalog.transport(&name).cloned().map_err(Error::from_reason)
    }

    #[napi(catch_unwind)]
    pub fn resolve(&self, call: String, parent: String) -> Result<String> {
        json(&self.roster.resolve(&parse(&call)?, &parse(&parent)?, &self.catalog).map_err(Error::from_reason)?)
    }

    #[napi(catch_unwind)]
    pub fn default_for(&self, parent: String, structured: bool) -> Result<String> {
        json(&self.roster.default_for(&parse(&parent)?, structured, &self.catalog).map_err(Error::from_reason)?)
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
