//! Notices that came up between turns, kept for the start of the next one.

use crate::common::events::Notice;

const MAX_PENDING: usize = 8;

#[derive(Default)]
pub struct PendingNotices {
    pending: Vec<Notice>,
    /// The CLI has started our MCP server, or the user has heard that it did not.
    is_server_accounted_for: bool,
}

impl PendingNotices {
    /// False if the same notice is pending already.
    pub fn add(&mut self, notice: &Notice) -> bool {
        let is_new = !self.pending.contains(notice);
        if is_new && self.pending.len() < MAX_PENDING {
            self.pending.push(notice.clone());
        }
        is_new
    }

    /// True the first time.
    pub fn account_for_server(&mut self) -> bool {
        !std::mem::replace(&mut self.is_server_accounted_for, true)
    }

    pub fn take(&mut self) -> impl Iterator<Item = Notice> {
        self.pending.drain(..)
    }
}
