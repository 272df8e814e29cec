//! The turns that an agent began by itself, which nobody asked for and so nobody may be reading.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::actors::outbox::Outbox;

/// Past either of these, the oldest unread turn is dropped.
const MAX_UNREAD: usize = 32;
const MAX_UNREAD_BYTES: usize = 32 << 20;
/// A host that reads these turns also keeps them, so their output between two prompts has a limit too.
pub const MAX_UNPROMPTED_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct OwnTurns {
    /// The turns that nobody had adopted when the latest one began, by id, oldest first.
    offered: VecDeque<(u32, Arc<Outbox>)>,
    /// The output of all but the latest, since the last prompt.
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

    /// Offers a turn for adoption. True if older ones were dropped to make room.
    pub fn offer(&mut self, id: u32, outbox: Arc<Outbox>) -> bool {
        self.offered.retain(|(_, outbox)| !outbox.is_claimed());
        let mut has_dropped = false;
        while (self.offered.len() >= MAX_UNREAD || self.unread_bytes() > MAX_UNREAD_BYTES)
            && let Some((_, oldest)) = self.offered.pop_front()
        {
            has_dropped |= oldest.claim();
        }
        self.offered.push_back((id, outbox));
        has_dropped
    }

    pub fn offered(&self) -> Vec<(u32, Arc<Outbox>)> {
        self.offered.iter().cloned().collect()
    }

    fn unread_bytes(&self) -> usize {
        self.offered.iter().map(|(_, outbox)| outbox.tally().bytes).sum()
    }
}
