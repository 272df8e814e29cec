//! Notices that came up between turns, kept for the start of the next one.

use crate::common::events::Notice;

const MAX_PENDING: usize = 8;

#[derive(Default)]
pub struct PendingNotices(Vec<Notice>);

impl PendingNotices {
    /// False if the same notice is pending already.
    pub fn add(&mut self, notice: &Notice) -> bool {
        let is_new = !self.0.contains(notice);
        if is_new && self.0.len() < MAX_PENDING {
            self.0.push(notice.clone());
        }
        is_new
    }

    pub fn take(&mut self) -> impl Iterator<Item = Notice> {
        self.0.drain(..)
    }
}
