//! Finds a stored subagent's conversation, for the user to take to a terminal.

use super::Subagents;
use crate::actors::terminal::Conversation;
use crate::common::failure::{Failure, invalid};
use crate::store::Lock;

impl Subagents {
    /// The lock keeps every host from the subagent. It is refused while one has it.
    pub async fn reserve_conversation(&self, id: &str) -> Result<(Conversation, Option<Lock>), Failure> {
        let runner = self.runner();
        let record = runner.restore(id).await.ok_or_else(|| invalid(format!("there is no subagent {id}")))?;
        let record = runner.reserve(record).await.map_err(|_| {
            invalid(format!("a running server has the subagent {id}"))
                .hint("Have its client call close_subagent, or quit that client.")
        })?;
        let route = record.route().map_or(&record.report.route.provider, |choice| &choice.provider).clone();
        Ok((Conversation { session: id.to_owned(), route, cwd: record.cwd, ..Conversation::default() }, record.lock))
    }
}
