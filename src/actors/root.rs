//! The top of the tree. It outlives the failure of any child, and replaces a failed registry.

use std::sync::Arc;

use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, ActorRuntime, SupervisionEvent};

use super::registry::Registry;
use super::shared::Shared;

pub struct Root(Arc<Shared>);

impl Root {
    pub fn start(shared: &Arc<Shared>) -> ActorCell {
        let (root, _) = ActorRuntime::spawn_instant(None, Self(Arc::clone(shared)), ()).expect(UNNAMED);
        start_registry(shared, root.get_cell());
        root.get_cell()
    }
}

/// Names are global to the process and would collide on a reload, so no actor has one.
pub const UNNAMED: &str = "only a name that is taken fails a spawn";

fn start_registry(shared: &Arc<Shared>, root: ActorCell) {
    let (registry, _) = ActorRuntime::spawn_linked_instant(None, Registry, Arc::clone(shared), root).expect(UNNAMED);
    *shared.registry.write() = Some(registry);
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
            if self.0.registry.read().as_ref().is_some_and(|registry| registry.get_id() == child.get_id()) {
                // Its agents died with it, and ended their turns and trees as they were dropped.
                self.0.table.clear();
                start_registry(&self.0, myself.get_cell());
            }
        }
        Ok(())
    }
}
