//! Who answers in `run` and `chat`: an agent, or a role.

use std::path::Path;

use dsh_supervisor::actors::Supervisor;
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::common::isolation::Isolation;
use dsh_supervisor::common::turn::TurnSettings;
use dsh_supervisor::delegation::{Budget, Caller, StartArguments};

use super::arguments::TurnOptions;
use super::bad_usage;

pub struct Target {
    pub route: String,
    pub settings: TurnSettings,
    /// The role's other routes, with their models.
    pub fallback: Vec<(String, String)>,
    pub budget: Budget,
    /// How the role's route was chosen.
    pub notes: Vec<String>,
}

impl Target {
    pub async fn choose(options: &TurnOptions, supervisor: &Supervisor, cwd: &Path) -> Result<Self, Failure> {
        let TurnOptions { agent, role, model, effort, access, plan, .. } = options;
        let (model, effort, access, plan) = (model.clone(), effort.clone(), *access, *plan);
        if role.is_none() {
            let settings = TurnSettings { model, effort, access, plan, ..TurnSettings::default() };
            let route = agent.clone().unwrap_or_default();
            return Ok(Self { route, settings, fallback: Vec::new(), budget: Budget::default(), notes: Vec::new() });
        }
        let caller = Caller { cwd: cwd.to_owned(), access, ..Caller::default() };
        let (role, provider) = (role.clone(), agent.clone());
        let call = StartArguments { role, provider, model, reasoning_effort: effort, ..StartArguments::default() };
        let assignment = supervisor.subagents().assign(&caller, &call).await.map_err(|why| {
            let how = format!(
                "To name the role's agent yourself, use `--role {} AGENT`.",
                call.role.as_deref().unwrap_or_default()
            );
            let failure = bad_usage(why.to_string());
            if agent.is_none() { failure.hint(how) } else { failure }
        })?;
        if assignment.terms.isolation == Isolation::Worktree {
            let role = call.role.unwrap_or_default();
            let why = format!("the role `{role}` has `isolation: worktree`, and `run` and `chat` work in your folder");
            return Err(bad_usage(why).hint(format!(
                "Have an agent start it as a subagent, or use `dsh-supervisor compare --role {role}`. Both give it a worktree."
            )));
        }
        let (choice, others) = (assignment.route(), assignment.terms.choices.iter().skip(1));
        Ok(Self {
            route: choice.provider.clone(),
            settings: TurnSettings { plan, ..assignment.terms.settings(choice, access) },
            fallback: others.map(|other| (other.provider.clone(), other.model.clone())).collect(),
            budget: assignment.terms.budget,
            notes: assignment.notes,
        })
    }
}
