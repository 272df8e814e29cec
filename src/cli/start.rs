//! From the options of `run` and `chat` to a supervisor that is ready for their first turn.

use std::path::{Path, PathBuf};

use dsh_supervisor::actors::{Options, Supervisor};
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::common::status::Happening;
use dsh_supervisor::common::turn::TurnRequest;
use dsh_supervisor::delegation::Budget;
use dsh_supervisor::worktrees::Worktrees;
use tokio::sync::mpsc;

use super::arguments::TurnOptions;
use super::prompt::{Attachments, read_schema};
use super::target::Target;
use super::{Setup, print};

pub struct Start {
    pub supervisor: Supervisor,
    /// Each turn's request, without its messages.
    pub request: TurnRequest,
    pub session: SessionName,
    pub attachments: Attachments,
    pub budget: Budget,
    /// How the role's route was chosen.
    pub notes: Vec<String>,
    /// Set if the changed files are to be reported.
    pub worktrees: Option<Worktrees>,
    pub own_turns: mpsc::UnboundedReceiver<u32>,
}

/// What `--session` takes to continue the conversation.
pub struct SessionName {
    pub name: String,
    pub folder: PathBuf,
    pub is_given: bool,
    /// A later command can know the name, because it was given or `--json` prints it.
    pub is_stored: bool,
}

/// Each folder has sessions of its own.
pub fn session_id(name: &str, folder: &Path) -> String {
    format!("{name}@{}", folder.display())
}

impl Start {
    /// With `--role`, the only word after `run`'s options is its `prompt` unless it names an agent.
    pub async fn new(options: &mut TurnOptions, prompt: Option<&mut Option<String>>) -> Result<Self, Failure> {
        // The files are named from the folder in which the command was typed.
        let attachments = Attachments::read(&options.attach)?;
        let schema = options.schema.as_deref().map(read_schema).transpose()?;
        let (setup, folder) = Setup::read_and_enter(options.config.file.as_deref(), options.cwd.as_deref())?;

        let mut routes = setup.routes.clone();
        options.agent.iter_mut().for_each(|agent| routes.admit(agent, &setup.host));
        let agent = options.agent.as_deref().unwrap_or_default();
        match prompt {
            Some(prompt @ None) if options.role.is_some() && !routes.all.contains_key(agent) => {
                *prompt = options.agent.take();
            }
            _ if options.agent.is_some() => drop(routes.get(agent)?),
            _ => {}
        }
        for problem in &routes.problems {
            print::aside(print::WARNING, &format!("Another route has a problem: {problem}\n"));
        }

        let name = options.session.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        let is_given = options.session.is_some();
        let session = SessionName { name, folder, is_given, is_stored: is_given || options.json };
        let (announce, own_turns) = mpsc::unbounded_channel();
        let on_happening = Box::new(move |happening| {
            if let Happening::OwnTurn { id, .. } = happening {
                _ = announce.send(id);
            }
        });
        let state_dir = session.is_stored.then(|| setup.host.state_dir());
        let started = Options { spawner: setup.keeper.clone(), state_dir, on_happening };
        let supervisor = setup.start(started, routes, &session.folder, options.role.is_some())?;

        let Target { route, mut settings, fallback, budget, notes } =
            Target::choose(options, &supervisor, &session.folder).await?;
        settings.schema = schema;
        let worktrees = options.json.then(|| Worktrees::new(setup.host.worktrees_dir(), &setup.host.env));
        let id = session_id(&session.name, &session.folder);
        let request = TurnRequest {
            session: id,
            settings,
            route,
            await_background: true,
            replaceable: !fallback.is_empty(),
            fallback,
            ..TurnRequest::default()
        };
        Ok(Self { supervisor, request, session, attachments, budget, notes, worktrees, own_turns })
    }
}
