//! Brings a live process to a turn's model, effort and mode.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::wire::{control, text};
use crate::common::events::ReportedModel;
use crate::common::failure::{Cause, Failure, Stage};
use crate::protocols::lenient::{self, apply, or_default};
use crate::protocols::{Output, Tuning};

const ASK_USUAL: &str = "usual-settings";

#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Setting {
    Model,
    Effort,
    #[strum(serialize = "permission mode")]
    Mode,
}

pub struct Settings {
    /// What the CLI has, or will have once it has answered. A setting that is missing is not known.
    current: HashMap<Setting, Option<String>>,
    /// By request id.
    unanswered: HashMap<String, (Setting, Option<String>)>,
    sent: u64,
    /// The model and effort that the user's own configuration gives. Resetting a setting would give the CLI's built-in
    /// default instead.
    usual_model: Option<String>,
    usual_effort: Option<String>,
}

impl Settings {
    /// `displaced_model` is from [`Self::displaced_model`], if the session is resumed.
    pub fn new(first: &Tuning, displaced_model: Option<String>) -> Self {
        let mut current = HashMap::from([(Setting::Effort, None)]);
        // A resumed session brings back its last model.
        current.extend(displaced_model.is_none().then_some((Setting::Model, None)));
        // A mode that the turn asks for is compared with the one that the CLI reports.
        current.extend(first.mode.is_none().then_some((Setting::Mode, None)));
        Self { current, unanswered: HashMap::new(), sent: 0, usual_model: displaced_model, usual_effort: None }
    }

    pub fn ask_usual(out: &mut Output) {
        control(ASK_USUAL, &json!({"subtype": "get_settings"}), out);
    }

    /// The user's usual model, if the session is on another one.
    pub fn displaced_model(&self) -> Option<&str> {
        self.usual_model.as_deref().filter(|_| self.current.get(&Setting::Model) != Some(&None))
    }

    /// Asks for all that differs at once; nothing, for an unchanged follow-up.
    pub fn apply(&mut self, tuning: &Tuning, out: &mut Output) {
        self.change(Setting::Model, &tuning.model, out);
        self.change(Setting::Effort, &tuning.effort, out);
        self.apply_mode(tuning, out);
    }

    pub fn apply_mode(&mut self, tuning: &Tuning, out: &mut Output) {
        self.change(Setting::Mode, &tuning.mode, out);
    }

    fn change(&mut self, setting: Setting, value: &Option<String>, out: &mut Output) {
        if self.current.get(&setting) == Some(value) {
            return;
        }
        let request = match setting {
            Setting::Model => json!({"subtype": "set_model", "model": value.as_ref().or(self.usual_model.as_ref())}),
            Setting::Effort => {
                json!({"subtype": "apply_flag_settings", "settings": {"effortLevel": value.as_ref().or(self.usual_effort.as_ref())}})
            }
            Setting::Mode => json!({"subtype": "set_permission_mode", "mode": value.as_deref().unwrap_or("default")}),
        };
        self.sent += 1;
        let id = format!("set-{}", self.sent);
        control(&id, &request, out);
        self.current.insert(setting, value.clone());
        // Only the refusal of the latest value of a setting can fail a turn.
        self.unanswered.retain(|_, (asked, _)| *asked != setting);
        self.unanswered.insert(id, (setting, value.clone()));
    }

    pub fn settled(&self) -> bool {
        self.unanswered.is_empty()
    }

    pub fn answered(&mut self, response: &Value) -> Result<(), Failure> {
        if response["request_id"] == ASK_USUAL {
            let applied = |key| response["response"]["applied"][key].as_str().map(str::to_owned);
            self.usual_model = self.usual_model.take().or_else(|| applied("model"));
            self.usual_effort = applied("effort");
        }
        let Some((setting, value)) = self.unanswered.remove(text(response, "request_id")) else { return Ok(()) };
        if response["subtype"] != "error" {
            return Ok(());
        }
        self.current.remove(&setting);
        let (value, why) = (value.as_deref().unwrap_or("default"), text(response, "error"));
        Err(Failure::new(Stage::Turn, Cause::Invalid, format!("it refused the {setting} \"{value}\": {why}")))
    }

    /// The model can enter and leave plan mode by itself, and the next turn must undo that.
    pub fn observe_mode(&mut self, mode: &str) {
        if self.settled() && self.current.get(&Setting::Mode) != Some(&None) {
            self.current.insert(Setting::Mode, Some(mode.to_owned()));
        }
    }
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct Initialized {
    models: Vec<Model>,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Model {
    value: Option<String>,
    display_name: Option<String>,
    supported_effort_levels: Vec<String>,
}

/// The models in the response to `initialize`.
pub fn models(response: &Value) -> Vec<ReportedModel> {
    let reported = |Model { value, display_name, supported_effort_levels: efforts }| {
        let id = value?;
        Some(ReportedModel { name: display_name.unwrap_or_else(|| id.clone()), id, efforts })
    };
    lenient::read::<Initialized>(response).models.into_iter().filter_map(reported).collect()
}
