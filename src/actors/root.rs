//! The top of the tree. It outlives the failure of any child, and replaces a failed registry.

use std::sync::Arc;

use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, ActorRuntime, SupervisionEvent};
use tokio::sync::watch;

use super::Options;
use super::registry::{Registry, RegistryMessage};
use super::shared::{Configuration, Directory, Shared};

/// Names are global to the process and would collide on a reload, so no actor has one.
pub const UNNAMED: &str = "only a name that is taken fails a spawn";

#[derive(Clone)]
pub struct Root {
    shared: Arc<Shared>,
    directory: Directory,
    registry: watch::Sender<Option<ActorRef<RegistryMessage>>>,
}

impl Root {
    pub fn start(options: Options, configuration: &Configuration) -> (ActorCell, Arc<Shared>) {
        let (directory, registry) = (Directory::default(), watch::Sender::default());
        let shared = Arc::new(Shared::new(options, configuration, &directory, registry.subscribe()));
        let root = Self { shared, directory, registry };
        let (actor, _) = ActorRuntime::spawn_instant(None, root.clone(), ()).expect(UNNAMED);
        root.start_registry(actor.get_cell());
        (actor.get_cell(), root.shared)
    }

    fn start_registry(&self, myself: ActorCell) {
        let args = (Arc::clone(&self.shared), self.directory.clone());
        let (registry, _) = ActorRuntime::spawn_linked_instant(None, Registry, args, myself).expect(UNNAMED);
        self.registry.send_replace(Some(registry));
    }
}

impl Actor for Root {
    type Msg = ();
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<()>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        myself: ActorRef<()>,
        event: SupervisionEvent,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorFailed(child, error) = event {
            tracing::error!(%error, "an actor failed");
            if self.registry.borrow().as_ref().is_some_and(|registry| registry.get_id() == child.get_id()) {
                // Its agents died with it, and ended their turns and trees as they were dropped.
                self.start_registry(myself.get_cell());
            }
        }
        Ok(())
    }
}
