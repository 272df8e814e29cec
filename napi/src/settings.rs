//! Reading and saving the settings.

use std::path::Path;

use dsh_supervisor::edit::{self, Carry, Editor, Layout, Section};
use napi::{Error, Result};
use napi_derive::napi;
use serde_json::Value;

use crate::{json, parse};

#[napi]
#[derive(Default)]
pub struct SettingsEditor {
    editor: Editor,
}

#[napi]
impl SettingsEditor {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives `{"Ok": Save or null}` or `{"Err": EditOutcome}`.
    #[napi(catch_unwind)]
    pub fn edit(&mut self, request: String) -> Result<String> {
        json(&self.editor.edit(parse(&request)?))
    }
}

#[napi(catch_unwind)]
pub fn section_in(section: String, document: String) -> Result<String> {
    json(Layout::Sections.config_in(&mut parse(&document)?, parse(&section)?).1)
}

#[napi(catch_unwind)]
pub fn split_config(section: String, config: String) -> Result<String> {
    json(&parse::<Section>(&section)?.split(&parse(&config)?))
}

#[napi(catch_unwind)]
pub fn view_section(section: String, settings: String, routes: Vec<String>) -> Result<String> {
    json(&parse::<Section>(&section)?.view(&parse(&settings)?, &routes))
}

#[napi(catch_unwind)]
pub fn read_agents(settings: String) -> Result<String> {
    json(&edit::read_agents(&parse(&settings)?))
}

#[napi(catch_unwind)]
pub fn pending_carry(section: String, home: String, profile: String) -> Result<String> {
    json(&Carry::pending(parse(&section)?, Path::new(&home), Path::new(&profile)).map_err(Error::from_reason)?)
}

#[napi(catch_unwind)]
pub fn merge_carry(section: String, carry: String, settings: String) -> Result<String> {
    let mut settings: Value = parse(&settings)?;
    let kept = parse::<Carry>(&carry)?.merge_into(parse(&section)?, &mut settings);
    json(&(settings, kept))
}
