//! The runs of one server's subagents, as a resource. The client's model can read it, so it has no other run of the user's.

use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, Resource, ResourceContents};

use crate::runs::{Recorder, Timeline};
use crate::runtime::unblock;

const URI: &str = "supervisor://history";
pub const JSON: &str = "application/json";
/// All of it may go into a model's context.
const MAX_RUNS: u32 = 50;

pub fn resource() -> Resource {
    Resource::new(URI, "history")
        .with_description("The latest runs of your subagents: outcome, commands, denials, files, tokens and cost.")
        .with_mime_type(JSON)
}

pub async fn read(uri: &str, recorder: &Recorder, session: &str) -> Result<ReadResourceResult, ErrorData> {
    let unknown = || ErrorData::resource_not_found(format!("There is no resource {uri}."), None);
    let (history, tree) = (recorder.history().filter(|_| uri == URI).ok_or_else(unknown)?, recorder.tree_of(session));
    recorder.flush().await;
    let read = unblock(move || history.timeline(&tree, Some(MAX_RUNS))).await.unwrap_or(Ok(None));
    let timeline: Timeline =
        read.map_err(|error| ErrorData::internal_error(error.to_string(), None))?.unwrap_or_default();
    let text = serde_json::to_string(&timeline).expect("runs have only string keys");
    Ok(ReadResourceResult::new(vec![ResourceContents::text(text, URI).with_mime_type(JSON)]))
}
