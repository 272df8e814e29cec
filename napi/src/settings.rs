//! Reading and saving the settings.

use std::path::Path;

use dsh_supervisor::config::Problem;
use dsh_supervisor::edit::{self, Carry, EditOutcome, Editor, Layout, Request as EditRequest, Save, Section};
use napi::bindgen_prelude::Either;
use napi::{Error, Result};
use napi_derive::napi;
use serde_json::Value;

use crate::Json;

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

    /// What to save, or why not. Gives nothing if the file already has what is asked for.
    #[napi(catch_unwind)]
    pub fn edit(&mut self, request: Json<EditRequest>) -> Option<Either<Json<Save>, Json<EditOutcome>>> {
        let edited = self.editor.edit(request.0).transpose()?;
        Some(edited.map_or_else(|refused| Either::B(Json(refused)), |save| Either::A(Json(save))))
    }
}

#[napi(catch_unwind)]
pub fn section_in(section: Json<Section>, mut document: Json<Value>) -> Json<Value> {
    Json(Layout::Sections.config_in(&mut document.0, *section).1.take())
}

/// The row's own fields, and the settings.
#[napi(catch_unwind)]
pub fn split_config(section: Json<Section>, config: Json<Value>) -> Json<(Value, Value)> {
    Json(section.split(&config))
}

#[napi(catch_unwind)]
pub fn view_section(section: Json<Section>, settings: Json<Value>, routes: Vec<String>) -> Json<Value> {
    Json(section.view(&settings, &routes))
}

#[napi(catch_unwind)]
pub fn read_agents(settings: Json<Value>) -> Json<(Value, Vec<Problem>)> {
    Json(edit::read_agents(&settings))
}

#[napi(catch_unwind)]
pub fn pending_carry(section: Json<Section>, home: String, profile: String) -> Result<Option<Json<Carry>>> {
    Ok(Carry::pending(*section, Path::new(&home), Path::new(&profile)).map_err(Error::from_reason)?.map(Json))
}

/// The merged settings, and the paths for which `settings` keep their own value.
#[napi(catch_unwind)]
pub fn merge_carry(
    section: Json<Section>,
    carry: Json<Carry>,
    mut settings: Json<Value>,
) -> Json<(Value, Vec<String>)> {
    let kept = carry.merge_into(*section, &mut settings.0);
    Json((settings.0, kept))
}
