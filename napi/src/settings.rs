//! Reading and saving the settings.

use dsh_supervisor::config::Problem;
use dsh_supervisor::dsh::patches::Patches;
use dsh_supervisor::dsh::settings::{self, SaveTarget, SectionView, SettingsEdit, SettingsNews, Successor};
use dsh_supervisor::edit::{self, EditOutcome, Layout, Section};
use napi::bindgen_prelude::{Either, Function};
use napi_derive::napi;
use serde_json::Value;

use crate::Json;

#[napi]
pub struct SettingsStore {
    core: settings::SettingsStore,
}

#[napi]
impl SettingsStore {
    /// `earlier` served the row before its reload.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        section: Json<Section>,
        successor: Option<Json<Successor>>,
        earlier: Option<&mut SettingsStore>,
    ) -> Self {
        let (successor, earlier) = (successor.map(|it| it.0), earlier.map(|it| &mut it.core));
        Self { core: settings::SettingsStore::new(*section, successor, earlier) }
    }

    #[napi(catch_unwind)]
    pub fn take_news(&mut self) -> Json<SettingsNews> {
        Json(self.core.take_news())
    }

    #[napi(catch_unwind)]
    pub fn read(&mut self, settings: Json<Value>) {
        self.core.read(Ok(settings.0));
    }

    #[napi(catch_unwind)]
    pub fn read_failed(&mut self, error: String) {
        self.core.read(Err(error));
    }

    #[napi(catch_unwind)]
    pub fn set_target(&mut self, target: Json<SaveTarget>) {
        self.core.set_target(Ok(target.0));
    }

    #[napi(catch_unwind)]
    pub fn target_failed(&mut self, error: String) {
        self.core.set_target(Err(error));
    }

    #[napi(catch_unwind)]
    pub fn close(&mut self) {
        self.core.close();
    }

    /// `routes` are the ids of the agents.
    #[napi(catch_unwind)]
    pub fn view(&self, routes: Vec<String>) -> Json<SectionView> {
        Json(self.core.view(&routes))
    }

    /// Returns whether an older dsh has left settings that need a save, with no changes.
    #[napi(catch_unwind)]
    pub fn begin_takeover(&mut self) -> bool {
        self.core.begin_takeover()
    }

    /// The outcome of a save that must not begin.
    #[napi(catch_unwind)]
    pub fn refusal(&mut self) -> Option<Json<EditOutcome>> {
        self.core.refusal().map(Json)
    }

    /// The text to write, once `parse` has read it back as what was meant. If there is none, the outcome of the save.
    #[napi(catch_unwind)]
    pub fn prepare(
        &mut self,
        edit: Json<SettingsEdit>,
        parse: Function<String, Json<Value>>,
    ) -> Either<String, Json<EditOutcome>> {
        let prepared = self.core.prepare(edit.0, |text| parse.call(text.into()).ok().map(|document| document.0));
        prepared.map_or_else(|outcome| Either::B(Json(outcome)), Either::A)
    }

    #[napi(catch_unwind)]
    pub fn saved(&mut self) -> Json<EditOutcome> {
        Json(self.core.saved())
    }

    #[napi(catch_unwind)]
    pub fn failed(&mut self, error: String) -> Json<EditOutcome> {
        Json(self.core.failed(&error))
    }
}

#[napi(catch_unwind)]
pub fn save_target(section: Json<Section>, patches: Json<Patches>) -> Json<SaveTarget> {
    Json(patches.0.save_target(*section))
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
pub fn read_agents(settings: Json<Value>) -> Json<(Value, Vec<Problem>)> {
    Json(edit::read_agents(&settings))
}
