//! What the config file, the PATH and the user's agent files give.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dsh_supervisor::actors::{Options, Supervisor};
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::config::{ConfigFile, HostEnv, Limits, Problem, Routes};
use dsh_supervisor::delegation::TreeLimits;
use dsh_supervisor::mcp;
use dsh_supervisor::process::{Keeper, variable};
use dsh_supervisor::roles::import::Places;
use dsh_supervisor::roles::{RoleSet, Settings};
use dsh_supervisor::runs::FrontEnd;
use serde_json::Value;

use super::{bad_usage, fault, print};

pub struct Setup {
    pub host: Arc<HostEnv>,
    pub keeper: Arc<Keeper>,
    pub routes: Routes,
    pub limits: Limits,
    /// Those that belong to no route and no role.
    pub problems: Vec<Problem>,
    /// The file's roles and defaults.
    roles: Value,
}

pub fn host_env(config: Option<&Path>) -> Result<HostEnv, Failure> {
    let env = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let (binary, own_paths) = (std::env::current_exe().map_err(fault)?, config.into_iter().map(Into::into).collect());
    Ok(HostEnv { env: env.collect(), binary, own_paths })
}

impl Setup {
    pub fn read(config: Option<&Path>) -> Result<Self, Failure> {
        let host = Arc::new(host_env(config)?);
        let path = config.map(Path::to_owned).or_else(|| Some(host.config_file()).filter(|path| path.exists()));
        let mut file = path.map(|path| ConfigFile::read(&path, &host.env)).transpose()?.unwrap_or_default();
        let roles = Settings::take_section(&mut file.routes);
        let routes = Routes::parse(&file.routes, &Value::Null, &host);
        let (limits, mut problems) = Limits::parse(&file.limits);
        let is_of_a_route = |problem: &&Problem| routes.all.values().any(|route| route.problems.contains(problem));
        problems.extend(routes.problems.iter().filter(|problem| !is_of_a_route(problem)).cloned());
        Ok(Self { keeper: Arc::new(Keeper::new(host.binary.clone())), host, routes, limits, problems, roles })
    }

    /// Reads the config file, which is named from the current folder, and then moves to `cwd`. Gives that folder too.
    pub fn read_and_enter(config: Option<&Path>, cwd: Option<&Path>) -> Result<(Self, PathBuf), Failure> {
        let config = config.map(std::path::absolute).transpose().map_err(fault)?;
        let setup = Self::read(config.as_deref())?.checked()?;
        if let Some(folder) = cwd {
            let refusal = |error| bad_usage(format!("--cwd {}: {error}", folder.display()));
            std::env::set_current_dir(folder).map_err(refusal)?;
        }
        Ok((setup, std::env::current_dir().map_err(fault)?))
    }

    /// The supervisor of a command that runs agents in `cwd`.
    pub fn start(
        &self,
        options: Options,
        routes: Routes,
        cwd: &Path,
        needs_roles: bool,
    ) -> Result<Supervisor, Failure> {
        let is_stored = options.state_dir.is_some();
        let supervisor = Supervisor::start(options);
        if !is_stored {
            supervisor.keep_quotas(self.host.state_dir());
        }
        supervisor.use_worktrees(&self.host);
        supervisor.recorder().keep(&self.host, FrontEnd::CommandLine);
        if self.has_roles() {
            self.offer_roles(&supervisor, cwd)?;
        } else if needs_roles {
            self.set_roles(&supervisor, cwd);
        }
        supervisor.set_limits(self.limits);
        supervisor.set_routes(routes);
        Ok(supervisor)
    }

    pub fn checked(self) -> Result<Self, Failure> {
        let problems: Vec<_> = self.problems.iter().map(ToString::to_string).collect();
        if problems.is_empty() { Ok(self) } else { Err(bad_usage(problems.join("\n"))) }
    }

    /// Whether the config file has a role or a default.
    fn has_roles(&self) -> bool {
        self.roles.as_object().is_some_and(|section| !section.is_empty())
    }

    /// Gives the supervisor the roles, and its agents the delegation tools.
    pub fn offer_roles(&self, supervisor: &Supervisor, cwd: &Path) -> Result<(), Failure> {
        self.set_roles(supervisor, cwd);
        mcp::serve_agents(supervisor, &self.host.binary).map_err(fault)
    }

    /// Warns of each thing that is left out.
    fn set_roles(&self, supervisor: &Supervisor, cwd: &Path) {
        let (role_set, remarks) = self.role_set(cwd);
        let problems = role_set.findings().problems.iter().map(ToString::to_string);
        problems.chain(remarks).for_each(|line| print::aside(print::WARNING, &format!("{line}\n")));
        supervisor.set_roles(Arc::new(role_set), TreeLimits::default());
    }

    /// The roles of the config file and of the agent files, and a line on each thing that is left out of them.
    pub fn role_set(&self, cwd: &Path) -> (RoleSet, Vec<String>) {
        let folder = |name| variable(&self.host.env, name).map(Into::into);
        let mut places = Places {
            workspace: None,
            home: self.host.home(),
            claude_home: folder("CLAUDE_CONFIG_DIR"),
            codex_home: folder("CODEX_HOME"),
        };
        let mut remarks = Vec::new();
        match places.project_of(cwd) {
            Some(project) if self.host.trusts(project) => places.workspace = Some(project.to_owned()),
            Some(project) => remarks.push(format!(
                "The agent files in {} are left out, since you have not trusted that folder in Claude Code or Codex.",
                project.display()
            )),
            None => {}
        }
        let mut section = self.roles.clone();
        remarks.extend(places.read(&self.routes.describe(&|_| Vec::new())).add_to(&mut section));
        let mut role_set = RoleSet::default();
        role_set.update(&section);
        remarks.extend(role_set.findings().warnings.iter().map(ToString::to_string));
        (role_set, remarks)
    }
}
