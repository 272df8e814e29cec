//! Brings a live process to a turn's model, effort and mode.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::wire::{control, list, text};
use crate::events::ReportedModel;
use crate::failure::{Cause, Failure, Stage};
use crate::protocols::{Output, Tuning};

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
}

impl Settings {
    /// The command line has set the mode.
    pub fn new(first: &Tuning) -> Self {
        let current = [(Setting::Model, None), (Setting::Effort, None), (Setting::Mode, first.mode.clone())];
        Self { current: current.into(), unanswered: HashMap::new(), sent: 0 }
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
            Setting::Model => json!({"subtype": "set_model", "model": value}),
            Setting::Effort => json!({"subtype": "apply_flag_settings", "settings": {"effortLevel": value}}),
            Setting::Mode => json!({"subtype": "set_permission_mode", "mode": value.as_deref().unwrap_or("default")}),
        };
        self.sent += 1;
        let id = format!("set-{}", self.sent);
        control(&id, &request, out);
        self.current.insert(setting, value.clone());
        // Only the latest wish can fail a turn.
        self.unanswered.retain(|_, (asked, _)| *asked != setting);
        self.unanswered.insert(id, (setting, value.clone()));
    }

    pub fn settled(&self) -> bool {
        self.unanswered.is_empty()
    }

    pub fn answered(&mut self, response: &Value) -> Result<(), Failure> {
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
        if self.settled()
            && let Some(Some(current)) = self.current.get_mut(&Setting::Mode)
        {
            mode.clone_into(current);
        }
    }
}

pub fn models(initialized: &Value) -> Vec<ReportedModel> {
    let model = |model: &Value| {
        let id = model["value"].as_str()?;
        let efforts = list(model, "supportedEffortLevels").iter().filter_map(Value::as_str);
        Some(ReportedModel {
            id: id.to_owned(),
            name: model["displayName"].as_str().unwrap_or(id).to_owned(),
            efforts: efforts.map(str::to_owned).collect(),
        })
    };
    list(initialized, "models").iter().filter_map(model).collect()
}
