//! To the terminal and back. `locale` is dsh's, and picks the language of a refusal.

use std::path::Path;

use dsh_supervisor::actors::terminal::{Conversation, InTerminal};
use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::common::words::Words;
use dsh_supervisor::protocols::listing::CliSession;
use napi_derive::napi;

use crate::Json;
use crate::supervisor::Supervisor;

fn reply<T>(outcome: Result<T, Failure>, locale: Option<&str>) -> napi::Result<Json<T>> {
    outcome.map(Json).map_err(|failure| napi::Error::from_reason(failure.message.pick(locale.unwrap_or_default())))
}

#[napi]
impl Supervisor {
    /// Releases the conversation's process, and gives the command that resumes it in the CLI's own interface.
    #[napi]
    pub async fn to_terminal(
        &self,
        conversation: Json<Conversation>,
        locale: Option<String>,
    ) -> napi::Result<Json<InTerminal>> {
        reply(self.core.to_terminal(&conversation).await, locale.as_deref())
    }

    /// The latest sessions that the route's CLI has for `cwd`, newest first. `null` if its protocol lists none.
    #[napi]
    pub async fn list_sessions(
        &self,
        route: String,
        cwd: Option<String>,
        locale: Option<String>,
    ) -> napi::Result<Json<Option<Vec<CliSession>>>> {
        reply(self.core.list_sessions(&route, cwd.as_deref().map(Path::new)).await, locale.as_deref())
    }

    /// Has the conversation continue the CLI's session `id`. Gives what to tell the user.
    #[napi]
    pub async fn import_session(
        &self,
        conversation: Json<Conversation>,
        id: String,
        locale: Option<String>,
    ) -> napi::Result<Json<Words>> {
        reply(self.core.import_session(&conversation, &id).await, locale.as_deref())
    }
}
