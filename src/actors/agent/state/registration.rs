//! What an agent tells the registry, and what it has told it already.

use std::sync::Arc;

use ractor::ActorRef;

use crate::actors::policy::admission::{Urgency, Use};
use crate::actors::registry::RegistryMessage;
use crate::actors::shared::Key;
use crate::common::failure::Failure;
use crate::config::Machine;

pub struct Registration {
    key: Key,
    registry: ActorRef<RegistryMessage>,
    /// The messages that came by [`RegistryMessage::Deliver`]. The registry compares this with its own count, so that
    /// it never drops an agent to which one is on its way.
    deliveries: u64,
    reported_use: Option<Use>,
    /// The count of deliveries when the agent last said that it was parked.
    reported_parked: Option<u64>,
}

impl Registration {
    pub fn new(key: Key, registry: ActorRef<RegistryMessage>) -> Self {
        Self { key, registry, deliveries: 0, reported_use: None, reported_parked: None }
    }

    pub fn tell(&self, message: RegistryMessage) {
        // If the registry has gone, this actor is being stopped too.
        let _ = self.registry.cast(message);
    }

    pub fn count_delivery(&mut self) {
        self.deliveries += 1;
    }

    pub fn ask_for_slot(&self, root: &str, urgency: Urgency, machine: Option<Arc<Machine>>) {
        self.tell(RegistryMessage::Want { key: self.key.clone(), root: root.to_owned(), urgency, machine });
    }

    pub fn stop_asking(&self) {
        self.tell(RegistryMessage::Withdraw(self.key.clone()));
    }

    pub fn report_failed_start(&self, failure: Failure) {
        self.tell(RegistryMessage::StartFailed(self.key.route.clone(), Box::new(failure)));
    }

    pub fn report_route_works(&self) {
        self.tell(RegistryMessage::RouteWorks(self.key.route.clone()));
    }

    /// Says what the agent does with its slot, if that has changed. `None` while it has no process.
    pub fn report_use(&mut self, doing: Option<Use>) {
        if std::mem::replace(&mut self.reported_use, doing) != doing
            && let Some(doing) = doing
        {
            self.tell(RegistryMessage::Uses(self.key.clone(), doing));
        }
    }

    /// Makes the next [`Self::report_use`] report even an unchanged use.
    pub fn forget_reported_use(&mut self) {
        self.reported_use = None;
    }

    pub fn report_parked(&mut self) {
        if self.reported_parked.replace(self.deliveries) != Some(self.deliveries) {
            self.tell(RegistryMessage::Parked(self.key.clone(), self.deliveries));
        }
    }
}
