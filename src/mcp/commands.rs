//! Each agent's slash commands and skills, as a resource.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, Resource, ResourceContents};

use super::history::JSON;
use crate::actors::Supervisor;
use crate::common::turn::{TurnRequest, TurnSettings};
use crate::delegation::Caller;

const PREFIX: &str = "supervisor://commands/";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

fn uri_of(route: &str) -> String {
    format!("{PREFIX}{}", utf8_percent_encode(route, ESCAPED))
}

fn enabled_routes(supervisor: &Supervisor) -> Vec<String> {
    supervisor.routes().all.values().filter(|route| route.enabled).map(|route| route.name.clone()).collect()
}

pub fn resources(supervisor: &Supervisor) -> impl Iterator<Item = Resource> + use<> {
    enabled_routes(supervisor).into_iter().map(|route| {
        let description = format!("The commands and skills of {route}. A task that starts with /NAME runs one.");
        Resource::new(uri_of(&route), format!("{route} commands")).with_description(description).with_mime_type(JSON)
    })
}

/// The route whose commands `uri` stands for.
pub fn route_of(uri: &str, supervisor: &Supervisor) -> Option<String> {
    enabled_routes(supervisor).into_iter().find(|route| uri_of(route) == uri)
}

/// Those that a subagent of `caller` could run. No subagent will use the process, so it is ended.
pub async fn read(route: String, supervisor: &Supervisor, caller: Caller) -> Result<ReadResourceResult, ErrorData> {
    let (uri, session) = (uri_of(&route), uuid::Uuid::new_v4().to_string());
    let request = TurnRequest {
        session: session.clone(),
        route,
        parent: Some(caller.session),
        cwd: Some(caller.cwd),
        settings: TurnSettings { access: caller.access, capped: true, ..TurnSettings::default() },
        ..TurnRequest::default()
    };
    let listed = supervisor.commands(request, &[]).await;
    supervisor.close(&session).await;
    let commands = listed.map_err(|failure| ErrorData::internal_error(failure.message.en, None))?;
    let text = serde_json::json!({ "commands": commands }).to_string();
    Ok(ReadResourceResult::new(vec![ResourceContents::text(text, uri).with_mime_type(JSON)]))
}
