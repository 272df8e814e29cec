//! Takes a conversation to its CLI's own interface, and brings in a session that began there.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};
use ts_rs::TS;

use super::Supervisor;
use super::agent::{AgentMessage, Departed, Departure, Leaving, in_use};
use super::handle::gather;
use super::probe::probe;
use super::registry::RegistryMessage;
use super::shared::{Key, Shared};
use crate::common::failure::{Cause, Failure, Stage, invalid};
use crate::common::turn::{TurnSettings, workspace};
use crate::common::words::{Words, listed, words};
use crate::config::{Launch, Route, TerminalCommand, check_session_id};
use crate::protocols::listing::{CliSession, MAX_LISTED};
use crate::protocols::{Opening, Resume, Signal, Wire};
use crate::runtime::aside;
use crate::store::Record;

/// Names a conversation's agent, as the same fields of a turn's request do.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(export, export_to = "terminal.ts", optional_fields)]
pub struct Conversation {
    pub session: String,
    pub route: String,
    pub cwd: Option<PathBuf>,
    #[serde(default, rename = "wishes")]
    #[ts(as = "Option<TurnSettings>", optional)]
    pub settings: TurnSettings,
}

/// A conversation that is ready for the terminal.
#[derive(Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "terminal.ts")]
pub struct InTerminal {
    /// The route that has the conversation, which may be a fallback.
    pub route: String,
    /// The CLI's own id of the session.
    pub id: String,
    /// A line for the user's shell. It holds no secret.
    pub command: String,
    /// What the user has to do before the line is run, and what has ended with our process.
    pub warnings: Vec<Words>,
    /// How to come back, and what holds there.
    pub advice: Words,
    /// All of the above, with the command on a line of its own.
    pub text: Words,
    #[serde(skip)]
    pub process: Box<TerminalCommand>,
}

impl Supervisor {
    /// Releases the conversation's process, and starts none until its next turn. A busy conversation is refused.
    pub async fn to_terminal(&self, conversation: &Conversation) -> Result<InTerminal, Failure> {
        let (shared, mut route) = (&self.shared, conversation.route.clone());
        // A route passes its conversation on to a fallback at most once.
        for _ in 0..2 {
            let left = async {
                let folder = shared.routes().get(&route)?.folder_for(&workspace(conversation.cwd.as_deref())?);
                depart(shared, Key::new(&conversation.session, &route), folder, AgentMessage::ToTerminal).await
            };
            let Departed { value, ended } = left.await.map_err(|failure| worded(shared, &route, failure))?;
            match value {
                Leaving::Ask(fallback) => route = fallback,
                Leaving::Session { id, command } => return Ok(InTerminal::new(route, id, command, ended)),
            }
        }
        Err(worded(shared, &route, invalid(words!("it has reached its limit", "它已达到用量上限"))))
    }

    /// The latest sessions that the route's CLI has for `cwd`, newest first. `None` if its protocol lists none.
    pub async fn list_sessions(&self, route: &str, cwd: Option<&Path>) -> Result<Option<Vec<CliSession>>, Failure> {
        let found = async { Cli::new(&self.shared, route, cwd, &TurnSettings::default())?.sessions().await };
        found.await.map_err(|failure| worded(&self.shared, route, failure))
    }

    /// Has the conversation continue the CLI's session `id`, once the CLI has shown that it can. Gives what to tell the user.
    pub async fn import_session(&self, conversation: &Conversation, id: &str) -> Result<Words, Failure> {
        let imported = import(&self.shared, conversation, id.trim()).await;
        imported.map_err(|failure| worded(&self.shared, &conversation.route, failure))
    }
}

impl InTerminal {
    fn new(route: String, id: String, process: Box<TerminalCommand>, ended: Option<Words>) -> Self {
        let (shown, ended) = (&process.shown, ended.map(ended_too));
        let needs = shown.needs.iter().map(|(variable, source)| {
            words!(
                "First set {variable} in that terminal, to the secret in {source}.",
                "请先在该终端中将 {variable} 设为 {source} 中的机密值。"
            )
        });
        let names = listed(&shown.left_out);
        let left_out = (!names.is_empty()).then(|| {
            words!(
                "The command leaves out these variables of the route, which may hold secrets: {names}.",
                "此命令省略了该路由中可能含有机密的变量：{names}。"
            )
        });
        let advice = words!(
            "The CLI's own permissions apply there. To come back, quit it and send a message here. {route} will have \
             the turns that you took, but this conversation will not show them or give them to another agent.",
            "在那里适用的是 CLI 自己的权限。要返回，请退出它并在这里发送消息。{route} 会拥有你进行的各轮，\
             但本对话不会显示它们，也不会把它们交给其他智能体。"
        );
        let warnings: Vec<_> = needs.chain(left_out).chain(ended).collect();
        let lead = [words!("Run this in a terminal:", "请在终端中运行："), shown.line.clone().into()];
        let text = Words::join(lead.into_iter().chain(warnings.clone()).chain([advice.clone()]), "\n\n", "\n\n");
        Self { route, id, command: shown.line.clone(), warnings, advice, text, process }
    }
}

fn ended_too(what: Words) -> Words {
    words!("The agent's process has ended, and with it {what}.", "智能体的进程已结束，{what}也一并结束。", what)
}

/// Works the route, the evidence and the hint into the message. No turn has failed, so it does not say that one has.
fn worded(shared: &Shared, route: &str, failure: Failure) -> Failure {
    let found = shared.routes().all.get(route).cloned();
    let hint = failure.hint.as_deref().cloned().or_else(|| found.as_ref()?.advice(&failure));
    let failure = found.map(|route| route.secrets().clone()).unwrap_or_default().redact(failure).into_inner();
    let what = failure.message.map(|text| text.trim_end().trim_end_matches(['.', '。']).to_owned());
    let lead = failure.with_evidence(words!("{route}: {what}.", "{route}：{what}。", what));
    Failure { message: Words::join([lead].into_iter().chain(hint), "\n", "\n"), hint: None, ..failure }
}

/// Returns when the agent's process tree is gone and its record is on the disk.
async fn depart<T>(
    shared: &Shared,
    key: Key,
    folder: PathBuf,
    message: impl FnOnce(Departure<T>) -> AgentMessage,
) -> Result<Departed<T>, Failure> {
    let ((outcome, heard), (released, gone)) = (oneshot::channel(), mpsc::unbounded_channel());
    shared.send(RegistryMessage::Deliver(key, message(Departure { folder, outcome, released })));
    let stopped = |_| Failure::new(Stage::Spawn, Cause::Internal, words!("the supervisor has stopped", "监管器已停止"));
    let departed = heard.await.map_err(stopped)??;
    tokio::join!(gather(gone), shared.store.flush());
    Ok(departed)
}

async fn import(shared: &Shared, conversation: &Conversation, id: &str) -> Result<Words, Failure> {
    let Conversation { session, route, cwd, settings } = conversation;
    check_session_id(id)?;
    // A UUID is the same in capitals, but names another file.
    let id = if is_uuid(id) { id.to_lowercase() } else { id.to_owned() };
    let cli = Cli::new(shared, route, cwd.as_deref(), settings)?;
    let folder = cli.launch.command.cwd.clone();
    // Our own process may hold this very session, and Codex would not open it twice.
    let stored: Option<Record> = aside(|| shared.store.load(Record::new(session, route).key()));
    if !stored.is_some_and(|it| it.cwd == folder && it.native.is_some_and(|native| native.id == id)) {
        cli.check(&id).await?;
    }
    let import = |departure| AgentMessage::Import(id.clone(), departure);
    let Departed { value: replaced, ended } = depart(shared, Key::new(session, route), folder, import).await?;
    let done = words!(
        "{route} continues the session {id} with your next message.",
        "{route} 将从你的下一条消息起继续会话 {id}。"
    );
    let replaced = replaced.map(|old| {
        words!(
            "It replaces the session {old}, and is not given the turns that were taken in that one.",
            "它取代了会话 {old}，且不会得到在该会话中进行的各轮。"
        )
    });
    Ok(Words::join([done].into_iter().chain(replaced).chain(ended.map(ended_too)), " ", ""))
}

fn is_uuid(id: &str) -> bool {
    id.len() == uuid::fmt::Hyphenated::LENGTH && uuid::Uuid::try_parse(id).is_ok()
}

/// A route's CLI in one folder, to be asked about its sessions.
struct Cli<'a> {
    shared: &'a Shared,
    route: Arc<Route>,
    launch: Launch,
}

impl<'a> Cli<'a> {
    fn new(shared: &'a Shared, route: &str, cwd: Option<&Path>, settings: &TurnSettings) -> Result<Self, Failure> {
        let (route, workspace) = (Arc::clone(shared.routes().get(route)?), workspace(cwd)?);
        let launch = aside(|| route.launch(&workspace, settings))?;
        if !launch.setup.wire.is_resident() {
            return Err(invalid(words!(
                "it runs a one-shot command, which cannot be asked about its sessions",
                "它运行的是单次命令，无法向其查询会话"
            )));
        }
        Ok(Self { shared, route, launch })
    }

    async fn ask<T>(&self, opening: Opening, read: impl Fn(Signal) -> Option<T>) -> Result<T, Failure> {
        probe(&self.route, &*self.shared.spawner, &self.launch, opening, |signal, _| read(signal)).await
    }

    async fn list(&self, wanted: Option<&str>) -> Result<Option<Vec<CliSession>>, Failure> {
        if self.launch.setup.wire == Wire::Claude {
            return Ok(None);
        }
        let read = |signal| if let Signal::Sessions(sessions) = signal { Some(sessions) } else { None };
        self.ask(Opening::Listing(wanted.map(str::to_owned)), read).await
    }

    fn is_here(&self, session: &CliSession) -> bool {
        let (there, here) = (&session.folder, &self.launch.command.cwd);
        there == here || there.canonicalize().is_ok_and(|there| here.canonicalize().is_ok_and(|here| here == there))
    }

    async fn sessions(&self) -> Result<Option<Vec<CliSession>>, Failure> {
        let Some(mut sessions) = self.list(None).await? else { return Ok(None) };
        aside(|| sessions.retain(|session| check_session_id(&session.id).is_ok() && self.is_here(session)));
        sessions.sort_by_key(|session| std::cmp::Reverse(session.updated_ms));
        sessions.truncate(MAX_LISTED);
        sessions.iter_mut().for_each(CliSession::shorten_title);
        Ok(Some(sessions))
    }

    /// Fails unless the CLI has the session in this folder, and resumes it.
    async fn check(&self, id: &str) -> Result<(), Failure> {
        let here = self.launch.command.cwd.display();
        let unknown = || {
            invalid(words!("it has no session {id} in {here}", "它在 {here} 中没有会话 {id}")).hint(words!(
                "Check the id, and that the session began in this folder and under this route's account.",
                "请检查 ID，并确认该会话始于此文件夹，且使用的是此路由的账户。"
            ))
        };
        let elsewhere = |there: Words| {
            let message = words!(
                "the session {id} began in {there}, not in {here}",
                "会话 {id} 始于{there}，而不是 {here}",
                there
            );
            invalid(message)
                .hint(words!("Bring it into a conversation in that folder.", "请在该文件夹的对话中引入它。"))
        };
        // Claude Code would take anything else for a session's name, which can come to mean another session.
        if self.launch.setup.wire == Wire::Claude && !is_uuid(id) {
            return Err(unknown());
        }
        let listed = self.list(Some(id)).await?;
        match listed.as_deref() {
            Some([]) => return Err(unknown()),
            Some([session, ..]) if !aside(|| self.is_here(session)) => {
                let there = session.folder.display();
                return Err(elsewhere(words!("{there}", " {there}")));
            }
            None if aside(|| self.route.keeps_elsewhere(&self.launch.command.cwd, id)) => {
                return Err(elsewhere(words!("another folder", "另一个文件夹")));
            }
            _ => {}
        }
        let read = |signal| match signal {
            Signal::Ready { .. } => Some(Ok(())),
            Signal::SessionInUse => Some(Err(in_use())),
            Signal::SessionGone if listed.is_some() => Some(Err(invalid(words!(
                "it has the session {id}, but cannot resume it with this conversation's model, role or tools",
                "它有会话 {id}，但无法以本对话的模型、角色或工具恢复它"
            )))),
            Signal::SessionGone => Some(Err(unknown())),
            _ => None,
        };
        self.ask(Opening::Session(Some(Resume { id: id.to_owned(), ..Resume::default() })), read).await?
    }
}
