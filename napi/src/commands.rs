//! An agent's slash commands and skills.

use dsh_supervisor::common::commands::AgentCommand;
use dsh_supervisor::common::turn::TurnRequest;
use napi_derive::napi;

use crate::Json;
use crate::supervisor::Supervisor;

#[napi]
impl Supervisor {
    /// The commands that would run in a turn like `request`. A name that is in `taken` gets `agent:` before it.
    #[napi]
    pub async fn list_commands(
        &self,
        request: Json<TurnRequest>,
        taken: Option<Vec<String>>,
    ) -> napi::Result<Json<Vec<AgentCommand>>> {
        let listed = self.core.commands(request.0, &taken.unwrap_or_default()).await;
        listed.map(Json).map_err(|failure| napi::Error::from_reason(failure.message.en))
    }
}
