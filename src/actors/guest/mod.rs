//! The far end of a link. Each conversation from home is a *guest*: an ordinary agent of this supervisor, whose route
//! and prompts come over the link, and whose record and history are kept at home.

mod attachments;
mod conversation;
mod files;

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;

use super::agent::PreparedLaunch;
use super::remote::carry;
use super::{Supervisor, Turn, doctor};
use crate::common::failure::Failure;
use crate::common::turn::TurnRequest;
use crate::config::{HostEnv, Route, SentRoute};
use crate::history::Handover;
use crate::machines::wire::{Opening, Report};
use crate::machines::{self, Channel, Closed, Sender};
use crate::process::BoxFuture;
use crate::protocols::Prompt;
use crate::runtime::{aside, unblock};
use crate::store::files::create_private_dir;
use crate::worktrees::Worktrees;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

/// By session. It is empty everywhere but in `serve`.
#[derive(Default)]
pub struct Guests(Mutex<HashMap<String, Arc<Guest>>>);

impl Guests {
    pub fn get(&self, session: &str) -> Option<Arc<Guest>> {
        self.0.lock().get(session).cloned()
    }

    pub fn lends(&self, session: &str) -> bool {
        self.get(session).is_some_and(|guest| guest.lends.load(Ordering::Relaxed))
    }
}

/// What a guest's agent and its conversation's task share.
pub struct Guest {
    /// What all its turns have in common.
    request: TurnRequest,
    route: Mutex<Arc<Route>>,
    /// The next prompt, and whether it was made for a session that the agent already has.
    prompt: Mutex<(Prompt, bool)>,
    has_begun: AtomicBool,
    lends: AtomicBool,
    has_leftovers: AtomicBool,
    /// The connections of its relays, until home has opened a channel for each.
    relays: Mutex<VecDeque<Box<dyn Stream>>>,
    outgoing: mpsc::UnboundedSender<Outgoing>,
}

enum Outgoing {
    Report(Report),
    Prompted(Arc<Turn>),
    OwnTurn(u32),
    Steered(BoxFuture<bool>),
    /// The agent's tree is gone.
    Closed,
}

impl Guest {
    pub fn route(&self) -> Arc<Route> {
        Arc::clone(&self.route.lock())
    }

    /// Home's prompt, with what only the launch here can add. `None` if it was made for a session that is gone.
    pub fn handover(&self, PreparedLaunch { launch, .. }: &PreparedLaunch, continues: bool) -> Option<Handover> {
        let (prompt, _) = Some(self.prompt.lock().clone()).filter(|(_, needs_session)| continues || !needs_session)?;
        let mut handover = Handover { prompt, ..Handover::default() };
        launch.preamble.iter().filter(|_| !continues).chain(&launch.reminder).for_each(|text| handover.put_first(text));
        Some(handover)
    }

    pub fn report(&self, report: Report) {
        self.post(Outgoing::Report(report));
    }

    pub fn began(&self) {
        self.has_begun.store(true, Ordering::Relaxed);
    }

    pub fn began_own_turn(&self, id: u32) {
        self.post(Outgoing::OwnTurn(id));
    }

    pub fn set_leftovers(&self, has_some: bool) {
        if self.has_leftovers.swap(has_some, Ordering::Relaxed) != has_some {
            self.report(Report::HasLeftovers(has_some));
        }
    }

    /// Its delegation tools are served at home.
    pub fn pass_home(&self, relay: impl Stream) {
        self.relays.lock().push_back(Box::new(relay));
        self.report(Report::Connected);
    }

    fn post(&self, outgoing: Outgoing) {
        _ = self.outgoing.send(outgoing);
    }
}

struct FarEnd {
    supervisor: Supervisor,
    host: Arc<HostEnv>,
    worktrees: Worktrees,
    /// An empty folder: the workspace of a route that has its own `cwd`, and the folder of one that needs no files.
    nowhere: PathBuf,
}

/// Serves one link until it closes or goes silent, and then ends every agent.
pub async fn serve(
    supervisor: Supervisor,
    host: Arc<HostEnv>,
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin,
) -> Result<(), Failure> {
    let nowhere = host.copies_dir().with_file_name("empty");
    // If this fails, the first launch names the folder.
    _ = create_private_dir(&nowhere);
    let worktrees = Worktrees::new(host.worktrees_dir(), &host.env);
    let (far, (accepted, mut channels)) =
        (Arc::new(FarEnd { supervisor, host, worktrees, nowhere }), mpsc::unbounded_channel());
    let dispatch = async {
        while let Some(channel) = channels.recv().await {
            tokio::spawn(Arc::clone(&far).answer(channel));
        }
    };
    let (outcome, ()) = tokio::join!(machines::accept(input, output, accepted), dispatch);
    far.supervisor.shutdown().await;
    outcome
}

impl FarEnd {
    async fn answer(self: Arc<Self>, (sender, mut receiver): Channel) -> Result<(), Closed> {
        match receiver.receive().await? {
            Opening::Converse(conversation) => self.converse(*conversation, (sender, receiver)).await,
            Opening::Tools(session) => {
                let relay = self.supervisor.shared.guests.get(&session).and_then(|it| it.relays.lock().pop_front());
                carry(relay.ok_or(Closed::Ended)?, (sender, receiver), std::future::ready, std::future::ready).await;
                Ok(())
            }
            Opening::Examine { route, has_copy } => self.examine(&route, has_copy, sender).await,
            Opening::Send { copy, shipment, setup, route } => {
                self.fill(copy, *shipment, setup, &route, (sender, receiver)).await
            }
            Opening::Fetch(copy) => self.deliver(copy, (sender, receiver)).await,
            Opening::Locate(copy) => self.locate(copy, sender).await,
            Opening::Unknown { copy, paths } => self.name_unknown(copy, paths, sender).await,
            Opening::Attach { digest, name } => self.attach(&digest, &name, (sender, receiver)).await,
            Opening::Commands { guest, parent, terms } => self.list_commands(guest, parent, *terms, sender).await,
        }
    }

    fn route(&self, sent: &SentRoute) -> Arc<Route> {
        aside(|| sent.parse(&self.host))
    }

    async fn examine(&self, route: &SentRoute, has_copy: bool, mut sender: Sender) -> Result<(), Closed> {
        let spawner = &*self.supervisor.shared.spawner;
        let mut diagnosis = doctor::examine_here(&self.route(route), spawner, &self.nowhere).await;
        if has_copy && diagnosis.problem.is_none() {
            let (worktrees, folder) = (self.worktrees.clone(), self.nowhere.clone());
            *diagnosis.problem = unblock(move || worktrees.folder(&folder).err()).await.flatten().map(|it| it.words());
        }
        sender.send(&diagnosis).await
    }
}
