//! The thread: how it is started or resumed, and the settings that each turn carries.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Options;
use super::sandbox::{STAND_IN_NOTE, Sandboxes, WriteSettings};
use crate::common::events::ReportedModel;
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::words::words;
use crate::protocols::lenient::{self, apply, nonempty, or_default};
use crate::protocols::rpc::{CLIENT_NAME, CLIENT_VERSION, text};
use crate::protocols::{Output, Resume, Setup, Signal, Tuning};

pub fn initialize() -> Value {
    json!({
        "clientInfo": { "name": CLIENT_NAME, "version": CLIENT_VERSION },
        "capabilities": {
            // For plan mode, and for ending commands.
            "experimentalApi": true,
            // This notification repeats every change so far after each step, and we have no use for it.
            "optOutNotificationMethods": ["turn/diff/updated"],
        },
    })
}

/// The response to `model/list`.
#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct ModelList<'a> {
    #[serde(borrow)]
    data: Vec<Model<'a>>,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Model<'a> {
    model: &'a str,
    display_name: &'a str,
    is_default: bool,
    #[serde(borrow)]
    supported_reasoning_efforts: Vec<Effort<'a>>,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Effort<'a> {
    reasoning_effort: &'a str,
}

pub struct Thread {
    /// The thread's id. Empty until there is a thread.
    pub id: String,
    /// The sandbox mode in force, if it is not the default.
    pub sandbox: Option<String>,
    cwd: PathBuf,
    ephemeral: bool,
    instructions: Option<String>,
    /// What [`Self::carry`] was when the thread began.
    first_carry: Value,
    options: Options,
    sandboxes: Sandboxes,
    /// The user's configuration, which has the defaults to return to.
    config: Value,
    /// The model that the thread opened with, until the list names Codex's own choice.
    fallback_model: Option<String>,
    open: bool,
}

impl Thread {
    pub fn new(setup: &Setup, options: &Options, resume: Option<Resume>) -> Self {
        let Resume { id, carry } = resume.unwrap_or_default();
        Self {
            id,
            sandbox: None,
            cwd: setup.cwd.clone(),
            ephemeral: setup.ephemeral,
            instructions: setup.instructions.clone(),
            first_carry: carry,
            options: options.clone(),
            sandboxes: Sandboxes::default(),
            config: Value::Null,
            fallback_model: None,
            open: false,
        }
    }

    pub fn is_open(&self) -> bool {
        self.open
    }

    pub fn config_query(&self) -> Value {
        json!({ "cwd": self.cwd.to_string_lossy() })
    }

    /// The request that opens it. None if its instructions have changed, since a resumed thread keeps the old ones.
    pub fn open(&mut self, mut config: Value, tuning: &Tuning) -> Option<(&'static str, Value)> {
        self.config = config.get_mut("config").map(Value::take).unwrap_or_default();
        self.sandbox.clone_from(&tuning.sandbox);
        let write = WriteSettings::deserialize(self.setting("sandbox_workspace_write")).unwrap_or_default();
        self.sandboxes = Sandboxes::new(&self.options, write);
        let mut overrides = self.options.config.clone();
        overrides.extend(self.sandboxes.definitions());
        // Codex refuses to start if our server's keys are merged into a remote server of the same name.
        if !self.setting("mcp_servers.supervisor.url").is_null() {
            overrides.retain(|key, _| !key.starts_with("mcp_servers.supervisor."));
        }
        // Codex would mix the keys of two servers with one name, so its own stays as it is.
        for server in self.options.mcp_servers.iter().filter(|it| self.config["mcp_servers"][&it.name].is_null()) {
            let mut config = server.config("http_headers");
            config.insert("default_tools_approval_mode".into(), "prompt".into());
            overrides.insert(format!("mcp_servers.{}", server.name), config.into());
        }
        overrides.extend(self.unset_approval_modes().map(|key| (key, "prompt".into())));
        let ours = self.options.has_stand_in.then_some(STAND_IN_NOTE).into_iter().chain(self.instructions.as_deref());
        let ours: Vec<_> = ours.collect();
        let users = self.setting("developer_instructions").as_str();
        let instructions = (!ours.is_empty()).then(|| [users.as_slice(), &ours].concat().join("\n\n"));
        let mut params = json!({
            "model": self.model(tuning),
            "approvalPolicy": tuning.mode,
            "developerInstructions": instructions,
            "config": overrides,
        });
        match self.sandboxes.profile(tuning.sandbox.as_deref()) {
            Some(profile) => params["permissions"] = profile.into(),
            None => params["sandbox"] = tuning.sandbox.clone().into(),
        }
        if self.id.is_empty() {
            // `cwd` is left out, because with it and a sandbox that writes, Codex would mark the folder as trusted.
            // Codex then uses its process's working directory.
            params["ephemeral"] = self.ephemeral.into();
            return Some(("thread/start", params));
        }
        params["threadId"] = self.id.clone().into();
        params["cwd"] = self.cwd.to_string_lossy().into();
        params["excludeTurns"] = true.into();
        (self.first_carry == self.carry()).then_some(("thread/resume", params))
    }

    /// The keys of `default_tools_approval_mode` for each MCP server where the user has not set it. While it is unset,
    /// a tool that calls itself read-only runs unasked.
    fn unset_approval_modes(&self) -> impl Iterator<Item = String> {
        let servers = self.config["mcp_servers"].as_object().into_iter().flat_map(|servers| servers.keys());
        // A dot in a name would be read as the start of another key.
        let keys = servers.filter(|name| !name.contains('.'));
        keys.map(|name| format!("mcp_servers.{name}.default_tools_approval_mode"))
            .filter(|key| self.setting(key).is_null())
    }

    fn carry(&self) -> Value {
        let digest = |instructions: &String| Uuid::new_v5(&Uuid::NAMESPACE_OID, instructions.as_bytes()).to_string();
        self.instructions.as_ref().map_or(Value::Null, |instructions| json!({ "instructions": digest(instructions) }))
    }

    pub fn opened(&mut self, response: &Value, out: &mut Output) {
        let Some(id) = text(&response["thread"]["id"]) else {
            return out.signal(Signal::Refused(Failure::new(
                Stage::Handshake,
                Cause::Agent,
                words!("its thread has no id", "它的线程没有 ID"),
            )));
        };
        self.id.clone_from(&id);
        self.open = true;
        self.fallback_model = self.fallback_model.take().or_else(|| text(&response["model"]));
        out.signal(Signal::Session(Resume { id, carry: self.carry() }));
        out.signal(Signal::Ready { takes_images: true });
    }

    pub fn listed(&mut self, response: &Value, out: &mut Output) {
        let ModelList { data: models } = lenient::read(response);
        if let Some(default) = models.iter().find(|model| model.is_default) {
            self.fallback_model = nonempty(default.model);
        }
        let reported = |model: &Model| {
            let id = nonempty(model.model)?;
            let efforts =
                model.supported_reasoning_efforts.iter().filter_map(|effort| nonempty(effort.reasoning_effort));
            Some(ReportedModel {
                name: nonempty(model.display_name).unwrap_or(id.clone()),
                id,
                efforts: efforts.collect(),
            })
        };
        out.signal(Signal::Models(models.iter().filter_map(reported).collect()));
    }

    /// Codex keeps what a turn has set, even over a resume, so each turn also states the settings that are at their default.
    pub fn turn(&self, input: Vec<Value>, tuning: &Tuning) -> Value {
        let approval =
            tuning.mode.as_deref().map_or_else(|| self.setting_or("approval_policy", "on-request"), Value::from);
        let plan_effort = text(self.setting("plan_mode_reasoning_effort")).filter(|_| tuning.plan);
        let effort = tuning.effort.clone().or(plan_effort).or_else(|| text(self.setting("model_reasoning_effort")));
        let mut params = json!({
            "threadId": self.id,
            "approvalPolicy": approval,
            // `collaborationMode` is the only way to return to the default effort.
            "collaborationMode": {
                "mode": if tuning.plan { "plan" } else { "default" },
                "settings": { "model": self.model(tuning), "reasoning_effort": effort, "developer_instructions": null },
            },
        });
        params["input"] = input.into();
        if let Some(schema) = &tuning.schema {
            params["outputSchema"] = schema.clone();
        }
        if tuning.sandbox != self.sandbox {
            let mode = tuning.sandbox.as_deref().or_else(|| self.setting("sandbox_mode").as_str());
            match self.sandboxes.profile(mode) {
                Some(profile) => params["permissions"] = profile.into(),
                None => params["sandboxPolicy"] = self.sandboxes.policy(mode),
            }
        }
        params
    }

    fn model(&self, tuning: &Tuning) -> Option<String> {
        tuning.model.clone().or_else(|| text(self.setting("model"))).or_else(|| self.fallback_model.clone())
    }

    fn setting(&self, key: &str) -> &Value {
        self.options.config.get(key).unwrap_or_else(|| key.split('.').fold(&self.config, |table, name| &table[name]))
    }

    fn setting_or(&self, key: &str, default: impl Into<Value>) -> Value {
        Some(self.setting(key)).filter(|value| !value.is_null()).cloned().unwrap_or_else(|| default.into())
    }
}
