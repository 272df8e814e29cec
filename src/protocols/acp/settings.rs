//! The session's model, reasoning effort and mode: what the agent offers, and how to change them.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::common::events::ReportedModel;
use crate::common::failure::{Cause, Failure, Stage};
use crate::protocols::lenient::{self, apply, nonempty, or_default};
use crate::protocols::rpc::text;
use crate::protocols::{Output, Signal, Tuning};

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Model,
    Effort,
    Mode,
    /// Copilot CLI's switch for approving every request itself.
    #[strum(serialize = "allow_all")]
    AllowAll,
}

/// The model comes first, because it decides which efforts there are.
const KINDS: [Kind; 4] = [Kind::Model, Kind::Effort, Kind::Mode, Kind::AllowAll];

pub struct Change {
    kind: Kind,
    value: String,
    to_default: bool,
}

#[derive(Default)]
struct Setting {
    /// Set if it is a config option. Those are preferred: Qwen Code saves `session/set_model` as the user's default.
    config_id: Option<String>,
    /// Ids and names.
    choices: Vec<(String, String)>,
    current: Option<String>,
    default: Option<String>,
}

#[derive(Default)]
pub struct Settings {
    all: [Setting; 4],
    /// A slash command may have turned `allow_all` on, and it would outlast the session's access.
    pub keeps_asking: bool,
    /// The reasoning efforts of each model. An agent lists only those of its current model, so they are collected here.
    efforts: HashMap<String, Vec<String>>,
}

/// What a session's response offers in the older way, without config options.
#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct Session<'a> {
    #[serde(borrow)]
    models: Models<'a>,
    #[serde(borrow)]
    modes: Modes<'a>,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Models<'a> {
    #[serde(borrow)]
    available_models: Vec<SettingValue<'a>>,
    current_model_id: &'a str,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Modes<'a> {
    #[serde(borrow)]
    available_modes: Vec<SettingValue<'a>>,
    current_mode_id: &'a str,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ConfigOption<'a> {
    id: &'a str,
    category: &'a str,
    current_value: &'a str,
    #[serde(borrow)]
    options: Vec<SettingValue<'a>>,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SettingValue<'a> {
    /// A mode has this, a model `model_id`, and a choice of a config option `value`.
    id: &'a str,
    model_id: &'a str,
    value: &'a str,
    name: &'a str,
    /// Its members, if it is a group of choices.
    #[serde(borrow)]
    options: Vec<SettingValue<'a>>,
}

impl Setting {
    /// `choices` are ids and names.
    fn offer<'a>(&mut self, choices: impl Iterator<Item = (&'a str, &'a str)>, current: &str) {
        let choice = |(id, name): (&str, &str)| Some((nonempty(id)?, nonempty(name).unwrap_or_else(|| id.to_owned())));
        self.choices = choices.filter_map(choice).collect();
        self.current = nonempty(current);
        if self.default.is_none() {
            self.default.clone_from(&self.current);
        }
    }

    fn ids(&self) -> impl Iterator<Item = &str> {
        self.choices.iter().map(|(id, _)| id.as_str())
    }

    /// Users know a model by its name; Qwen Code takes only ids such as `$runtime|openai|NAME(openai)`.
    fn find(&self, wanted: &str) -> Option<&str> {
        let named = |(id, name): &&(String, String)| {
            [id, name].iter().any(|known| known.eq_ignore_ascii_case(wanted))
                || id.strip_prefix(wanted).is_some_and(|rest| rest.starts_with('('))
        };
        self.ids().find(|id| *id == wanted).or_else(|| self.choices.iter().find(named).map(|(id, _)| id.as_str()))
    }
}

impl Settings {
    fn get(&self, kind: Kind) -> &Setting {
        &self.all[kind as usize]
    }

    fn get_mut(&mut self, kind: Kind) -> &mut Setting {
        &mut self.all[kind as usize]
    }

    /// `defaults` is what [`Self::displaced_defaults`] gave before the session was resumed.
    pub fn begin(&mut self, session: &Value, defaults: &Value, out: &mut Output) {
        for kind in KINDS {
            self.get_mut(kind).default = text(&defaults[kind.to_string()]);
        }
        let Session { models, modes } = lenient::read(session);
        self.get_mut(Kind::Model)
            .offer(models.available_models.iter().map(|model| (model.model_id, model.name)), models.current_model_id);
        self.get_mut(Kind::Mode)
            .offer(modes.available_modes.iter().map(|mode| (mode.id, mode.name)), modes.current_mode_id);
        self.read_options(session, out);
    }

    /// For an agent that has named no model.
    pub fn assume_model(&mut self, model: &str) {
        let setting = self.get_mut(Kind::Model);
        if setting.default.is_none() {
            setting.offer(std::iter::empty(), model);
        }
    }

    /// A resumed session starts with what was last set, so the agent's own defaults have to be remembered.
    pub fn displaced_defaults(&self) -> Value {
        let displaced = KINDS.into_iter().filter(|kind| self.get(*kind).current != self.get(*kind).default);
        Value::Object(displaced.map(|kind| (kind.to_string(), json!(self.get(kind).default))).collect())
    }

    /// Takes in the `configOptions` of a response or an update, and reports the models.
    pub fn read_options(&mut self, state: &Value, out: &mut Output) {
        let options: Option<Vec<ConfigOption>> = lenient::read(&state["configOptions"]);
        for (kind, category) in KINDS.into_iter().zip(["model", "thought_level", "mode", "allow_all"]) {
            let setting = self.get_mut(kind);
            if let Some(option) =
                options.iter().flatten().find(|option| option.category == category || option.id == category)
            {
                setting.config_id = nonempty(option.id);
                let choices = option.options.iter().flat_map(|entry| entry.options.iter().chain([entry]));
                setting.offer(choices.map(|choice| (choice.value, choice.name)), option.current_value);
            } else if options.is_some() && setting.config_id.is_some() {
                *setting = Setting::default();
            }
        }
        let [model, effort, ..] = &mut self.all;
        if effort.default.as_deref().is_some_and(|default| effort.find(default).is_none()) {
            effort.default = effort.find("default").map(str::to_owned).or_else(|| effort.current.clone());
        }
        if let Some(current) = &model.current {
            self.efforts
                .insert(current.clone(), effort.ids().filter(|id| *id != "default").map(str::to_owned).collect());
        }
        let reported = |(id, name): &(String, String)| ReportedModel {
            id: id.clone(),
            name: name.clone(),
            efforts: self.efforts.get(id).cloned().unwrap_or_default(),
        };
        if !model.choices.is_empty() {
            out.signal(Signal::Models(model.choices.iter().map(reported).collect()));
        }
    }

    pub fn mode_is(&mut self, mode: &Value) {
        self.get_mut(Kind::Mode).current = text(mode);
    }

    pub fn model(&self) -> Option<String> {
        self.get(Kind::Model).current.clone()
    }

    pub fn has_mode(&self, mode: &str) -> bool {
        self.get(Kind::Mode).ids().any(|id| id == mode)
    }

    pub fn next_change(&self, tuning: &Tuning) -> Result<Option<Change>, Failure> {
        let Some(change) = KINDS.into_iter().find_map(|kind| self.change(kind, tuning)) else { return Ok(None) };
        if change.kind == Kind::Effort && self.get(Kind::Effort).config_id.is_none() {
            let message =
                format!("it has no reasoning effort to set for this model, so it cannot use \"{}\"", change.value);
            return Err(Failure::new(Stage::Turn, Cause::Invalid, message));
        }
        Ok(Some(change))
    }

    pub fn mode_change(&self, tuning: &Tuning) -> Option<Change> {
        self.change(Kind::Mode, tuning)
    }

    fn change(&self, kind: Kind, tuning: &Tuning) -> Option<Change> {
        let setting = self.get(kind);
        let wanted = match kind {
            Kind::Model => tuning.model.as_deref(),
            Kind::Effort => tuning.effort.as_deref(),
            Kind::Mode => tuning.mode.as_deref().or_else(|| setting.find("plan").filter(|_| tuning.plan)),
            Kind::AllowAll if self.keeps_asking && setting.config_id.is_some() => Some("off"),
            Kind::AllowAll => return None,
        };
        let value = wanted.map(|wanted| setting.find(wanted).unwrap_or(wanted)).or(setting.default.as_deref())?;
        (setting.current.as_deref() != Some(value)).then(|| Change {
            kind,
            value: value.to_owned(),
            to_default: wanted.is_none(),
        })
    }

    pub fn request(&self, change: &Change, session: &str) -> (&'static str, Value) {
        let value = &change.value;
        match (&self.get(change.kind).config_id, change.kind) {
            (Some(id), _) => {
                ("session/set_config_option", json!({ "sessionId": session, "configId": id, "value": value }))
            }
            (None, Kind::Mode) => ("session/set_mode", json!({ "sessionId": session, "modeId": value })),
            (None, _) => ("session/set_model", json!({ "sessionId": session, "modelId": value })),
        }
    }

    pub fn changed(&mut self, change: Change, state: &Value, out: &mut Output) {
        if state["configOptions"].is_array() {
            self.read_options(state, out);
        }
        // The agent may report the value under another name, and we would then ask for it again for ever.
        self.get_mut(change.kind).current = Some(change.value);
    }

    /// Why the turn cannot run. A default model or effort that is gone stops nothing: the current one takes its place.
    pub fn refused(&mut self, change: &Change, error: Failure) -> Option<Failure> {
        let Change { kind, value, to_default } = change;
        let setting = self.get_mut(*kind);
        if *to_default && *kind != Kind::Mode {
            setting.default.clone_from(&setting.current);
            return None;
        }
        let cause = match (error.cause, kind) {
            (Cause::Agent, Kind::Model) => Cause::Missing,
            (Cause::Agent, _) => Cause::Invalid,
            (known, _) => known,
        };
        let failure = Failure::new(Stage::Turn, cause, format!("it refused the {kind} \"{value}\": {error}"));
        let ids: Vec<_> = setting.ids().collect();
        Some(if ids.is_empty() { failure } else { failure.hint(format!("It offers: {}.", ids.join(", "))) })
    }
}
