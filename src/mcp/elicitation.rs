//! Puts subagents' requests to the person at the client.

use crate::actors::Supervisor;
use crate::actors::subagent::Asked;
use crate::common::events::{Answer, Subject};
use rmcp::model::{ClientResult, ElicitRequest, ElicitRequestParams, ServerRequest};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleServer};

use super::form;

/// From now on, each request is a form at once, whether or not a call waits for its subagent.
pub fn attend(supervisor: &Supervisor, peer: Peer<RoleServer>) {
    let (mut requests, subagents) = (supervisor.requests(), supervisor.subagents());
    tokio::spawn(async move {
        while let Some(Asked { id, asker, subject, .. }) = requests.next().await {
            let (subagents, peer) = (subagents.clone(), peer.clone());
            tokio::spawn(async move {
                let form = form::of(&asker.name, &subject);
                if let Some(answer) = elicit(&peer, form, &subject, subagents.request_closed(&id)).await {
                    subagents.answer(&id, answer);
                }
            });
        }
    });
}

/// Takes the form back, and gives nothing, if the request is `closed` first.
async fn elicit(
    peer: &Peer<RoleServer>,
    form: ElicitRequestParams,
    subject: &Subject,
    closed: impl Future<Output = ()>,
) -> Option<Answer> {
    let request = ServerRequest::ElicitRequest(ElicitRequest::new(form));
    let Ok(mut sent) = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await else {
        return Some(Answer::Unavailable);
    };
    tokio::select! {
        reply = &mut sent.rx => Some(match reply {
            Ok(Ok(ClientResult::ElicitResult(reply))) => form::answer(subject, &reply),
            _ => Answer::Unavailable,
        }),
        () = closed => {
            _ = sent.cancel(None).await;
            None
        }
    }
}
