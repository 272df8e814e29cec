//! A route with `machine`: what of it is sent there, and the little of its launch that is decided here.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::environment::matches;
use super::fields::{Fields, Problem, alike, not_one_of};
use super::file::dsh_home;
use super::launch::Launch;
use super::machine::Machine;
use super::mcp_servers::{self, read_definitions};
use super::preset::GUARDED;
use super::route::Route;
use super::{HostEnv, invalid, listed};
use crate::common::failure::Failure;
use crate::common::turn::TurnSettings;
use crate::common::words::{Words, words};
use crate::permissions::{Grant, Policy};
use crate::process::{Command, Env};
use crate::protocols::{Setup, Tuning};

/// Beyond the route's own grace, the time for the far end to answer and for the work to come home.
const LINK_GRACE: Duration = Duration::from_secs(20);

pub(super) type Machines = IndexMap<String, Result<Arc<Machine>, Vec<Problem>>>;

#[derive(Clone, PartialEq)]
pub struct Remote {
    pub machine: Arc<Machine>,
    /// The folder there. Without one, the session's folder is copied.
    pub cwd: Option<String>,
    /// Where dsh keeps the files that were attached to messages.
    attachment_store: PathBuf,
    /// The route as it was typed, so that `~` and the PATH are those of the far end.
    fields: Map<String, Value>,
    /// The MCP servers that it names, as they were typed.
    pub(super) servers: Map<String, Value>,
}

/// A route as it crosses a link.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SentRoute {
    name: String,
    fields: Value,
    servers: Map<String, Value>,
    default_model: Option<String>,
    /// For a fallback, as much of the picked route as bounds its rights.
    picked: Option<Box<SentRoute>>,
}

impl Remote {
    /// `None` for a route that runs here, or whose problem is then in `fields`.
    pub(super) fn read(
        fields: &mut Fields,
        value: &Value,
        machines: &Machines,
        host: &HostEnv,
        pass: &[String],
    ) -> Option<Self> {
        let typed = fields.text("machine")?;
        let found = machines.get_key_value(&typed).or_else(|| machines.iter().find(|(name, _)| alike(name, &typed)));
        let machine = match found {
            Some((_, Ok(machine))) => Arc::clone(machine),
            Some((_, Err(problems))) => {
                fields.problems.extend(problems.iter().cloned());
                return None;
            }
            None if machines.is_empty() => {
                let problem = words!("\"{typed}\" is not defined under `machines`", "`machines` 下没有定义“{typed}”");
                fields.report("machine", problem);
                return None;
            }
            None => {
                fields.report("machine", not_one_of(&typed, &listed(machines.keys())));
                return None;
            }
        };
        let cwd = value["cwd"].as_str().map(str::trim).filter(|cwd| !cwd.is_empty()).map(str::to_owned);
        if cwd.as_ref().is_some_and(|cwd| !cwd.starts_with(['/', '~']) && !cwd.contains(":\\")) {
            let problem = words!(
                "names a folder on the machine, so it must be absolute or begin with ~",
                "指的是该机器上的文件夹，因此必须是绝对路径或以 ~ 开头"
            );
            fields.report("cwd", problem);
        }
        let mut sent = value.as_object()?.clone();
        sent.retain(|key, _| !["machine", "fallback", "enabled"].contains(&key.as_str()));
        let named = host.env.iter().filter(|(name, _)| matches(pass, name));
        let mut env: Map<_, _> = named.map(|(name, value)| (name.clone(), value.as_str().into())).collect();
        env.extend(value["env"].as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value.clone())));
        sent.insert("env".into(), env.into());
        let attachment_store = dsh_home(&host.env).join("attachments").join("v1").join("files");
        Some(Self { machine, cwd, attachment_store, fields: sent, servers: Map::new() })
    }
}

impl SentRoute {
    /// The route as the far end runs it.
    pub fn parse(&self, host: &HostEnv) -> Arc<Route> {
        let (mut fields, row) = (self.fields.clone(), json!({ mcp_servers::KEY: self.servers }));
        fields[mcp_servers::KEY] = json!("all");
        let servers = read_definitions(&mut Fields::new("", &row), host);
        let mut route = Route::parse(&self.name, &fields, host, &servers, &Machines::new());
        route.default_model.clone_from(&self.default_model);
        Arc::new(self.picked.as_ref().map(|picked| route.in_place_of(&picked.parse(host))).unwrap_or(route))
    }
}

impl Route {
    pub fn machine(&self) -> Option<&Arc<Machine>> {
        self.remote.as_ref().map(|remote| &remote.machine)
    }

    pub fn runs_in_pods(&self) -> bool {
        self.machine().is_some_and(|machine| machine.max_pods().is_some())
    }

    /// `MACHINE:FOLDER`, if it works in a folder of its own on another machine.
    pub fn far_folder(&self) -> Option<String> {
        let remote = self.remote.as_ref()?;
        Some(format!("{}:{}", remote.machine.name, remote.cwd.as_ref()?))
    }

    pub fn attachment_store(&self) -> Option<&Path> {
        self.remote.as_ref().map(|remote| remote.attachment_store.as_path())
    }

    /// Its `cwd`, if that is on another machine.
    pub fn far_cwd(&self) -> Option<&str> {
        self.remote.as_ref()?.cwd.as_deref()
    }

    /// Whether one process of its CLI serves many turns.
    pub fn is_resident(&self) -> bool {
        self.wire.is_resident()
    }

    pub(super) fn make_remote(&mut self, remote: Remote) {
        (self.cwd, self.grace, self.remote) = (None, self.grace + LINK_GRACE, Some(remote));
    }

    /// A fallback works in the picked route's folder, which it cannot reach if that is on another machine.
    pub(super) fn follow_far_folder(&mut self, picked: &Self) {
        if let Some(folder) = picked.far_folder().filter(|_| self.machine() != picked.machine()) {
            let problem = words!("cannot reach the folder {folder}", "无法访问文件夹 {folder}");
            self.problems.push(Problem::new(format!("agents.{}", self.name), problem));
        } else if let Some(remote) = &mut self.remote {
            remote.cwd = picked.remote.as_ref().and_then(|picked| picked.cwd.clone());
        }
    }

    pub fn to_send(&self, settings: &TurnSettings) -> SentRoute {
        let mut fields = Value::from(self.remote.as_ref().map(|remote| remote.fields.clone()).unwrap_or_default());
        fields["permissionMode"] = json!(self.mode.map(|(name, _)| name));
        let named = self.remote.iter().flat_map(|remote| remote.servers.clone());
        let servers: Map<_, _> = named.filter(|(name, _)| self.takes_mcp_server(name)).collect();
        let picked = self.picked.as_ref().zip(settings.picked.as_ref()).map(|(picked, pick)| {
            let mode = picked.mode_of(pick.model.as_deref()).map(|(name, _)| name);
            let mut fields = match picked.speaks_as() {
                preset if picked.has_preset() || mode.is_some() => json!({"preset": preset.id, "permissionMode": mode}),
                _ => json!({"command": ["true"]}),
            };
            let beside = picked.remote.iter().filter(|_| picked.machine() == self.machine());
            let bounds =
                beside.flat_map(|it| &it.fields).filter(|it| ["cwd", "writable", "sandbox"].contains(&&**it.0));
            bounds.for_each(|(key, value)| fields[key] = value.clone());
            Box::new(SentRoute {
                name: picked.name.clone(),
                fields,
                servers: servers.clone(),
                default_model: None,
                picked: None,
            })
        });
        SentRoute { name: self.name.clone(), fields, servers, default_model: self.default_model.clone(), picked }
    }

    /// As [`Self::launch`], also for a route with a machine. Its command is made there, so that launch has none.
    pub fn launch_anywhere(&self, workspace: &Path, settings: &TurnSettings) -> Result<Launch, Failure> {
        let Some(machine) = self.machine() else { return self.launch(workspace, settings) };
        self.check_fields()?;
        let cwd = self.folder_for(workspace);
        let cwd = settings.worktree.as_ref().map_or_else(|| cwd.clone(), |worktree| worktree.own_folder(&cwd));
        // Here it bounds what a merge may write unasked.
        let own = Grant::new(settings, self.mode_of(settings.model.as_deref()), workspace, &cwd);
        let grant = self.hold_to_picked(own, settings, workspace, &cwd)?;
        // A session is resumed only where it began.
        let place = self.far_folder().unwrap_or_else(|| format!("{}:copy of {}", machine.name, cwd.display()));
        Ok(Launch {
            command: Command { cwd: place.into(), ..Command::default() },
            tuning: Tuning::default(),
            policy: Policy {
                route: self.name.clone(),
                level: grant.level,
                bounds: grant.bounds,
                workspace: cwd.clone(),
                worktree: None,
                guarded: &GUARDED,
                known: None,
                ask_rules: Vec::new(),
                confines_commands: false,
                denies_all: true,
                denies_edits: true,
                delegation_prefix: None,
            },
            setup: Setup { wire: self.wire.clone(), cwd, instructions: None, schema: None, ephemeral: false },
            sandbox: None,
            stand_in: Err(Words::default()),
            acts_unasked: false,
            reads_agents_md: self.preset.reads_agents_md && self.far_folder().is_none() && self.preset.trust.is_none(),
            warning: None,
            preamble: None,
            reminder: None,
            passes_schema: settings.schema.is_some() && !settings.withholds_schema,
        })
    }

    pub(super) fn check_is_here(&self) -> Result<(), Failure> {
        let Some(Machine { name, .. }) = self.machine().map(Arc::as_ref) else { return Ok(()) };
        Err(invalid(words!("it runs on the machine {name}, and not here", "它在机器 {name} 上运行，而不在本机")))
    }

    /// A machine's `setup`, with the variables that this route's agent has.
    pub fn setup_command(&self, setup: &[String], cwd: &Path) -> Option<Command> {
        let (program, args) = setup.split_first()?;
        let env = self.environment.with(Env::from([("PWD".into(), cwd.to_string_lossy().into())]));
        let (program, args) = (program.clone(), args.to_vec());
        Some(Command { program, args, env, cwd: cwd.into(), grace: self.grace, ..Command::default() })
    }
}
