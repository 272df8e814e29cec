//! The turns that an agent began by itself, which nobody asked for and so nobody may be reading.

use std::collections::VecDeque;
use std::sync::Arc;

use dashmap::DashMap;

use crate::actors::handle::Turn;
use crate::actors::outbox::Outbox;

/// Past either of these, the oldest unread turn goes.
const MAX_UNREAD: usize = 32;
const MAX_UNREAD_BYTES: usize = 32 << 20;
/// A host that reads them keeps them, so their output between two prompts has a limit too.
pub const MAX_UNPROMPTED_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct OwnTurns {
    /// Those that nobody had adopted when the latest began, oldest first.
    offered: VecDeque<(u32, Arc<Outbox>)>,
    /// The output of those before the latest, since the last prompt.
    unprompted_bytes: usize,
}

impl OwnTurns {
    pub fn prompted(&mut self) {
        self.unprompted_bytes = 0;
    }

    /// Whether the agent may begin another.
    pub fn admit(&mut self) -> bool {
        self.unprompted_bytes += self.offered.back().map_or(0, |(_, latest)| latest.tally().bytes);
        self.unprompted_bytes <= MAX_UNPROMPTED_BYTES
    }

    /// Adds a turn that is in `unadopted`. True if older ones were dropped for it.
    pub fn offer(&mut self, id: u32, outbox: Arc<Outbox>, unadopted: &DashMap<u32, Turn>) -> bool {
        self.offered.retain(|(id, _)| unadopted.contains_key(id));
        let before = self.offered.len();
        while (self.offered.len() >= MAX_UNREAD || self.unread_bytes() > MAX_UNREAD_BYTES)
            && let Some((oldest, _)) = self.offered.pop_front()
        {
            unadopted.remove(&oldest);
        }
        self.offered.push_back((id, outbox));
        self.offered.len() <= before
    }

    fn unread_bytes(&self) -> usize {
        self.offered.iter().map(|(_, outbox)| outbox.tally().bytes).sum()
    }

    pub fn withdraw_all(&self, unadopted: &DashMap<u32, Turn>) {
        self.offered.iter().for_each(|(id, _)| drop(unadopted.remove(id)));
    }
}
