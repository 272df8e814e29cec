//! Puts subagents' requests to the person at the client.

use std::collections::HashSet;
use std::sync::Arc;

use crate::actors::subagent::{Call, Subagents};
use crate::common::events::{Answer, Subject};
use parking_lot::Mutex;
use rmcp::model::{ClientResult, ElicitRequest, ElicitRequestParams, ServerRequest};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleServer};

use super::form;

#[derive(Clone)]
pub struct Elicitations {
    subagents: Subagents,
    /// The ids of the requests that the client is showing. A form outlasts a call that returns `running`, and the
    /// next call hears of the same request.
    shown: Arc<Mutex<HashSet<String>>>,
}

impl Elicitations {
    pub fn new(subagents: Subagents) -> Self {
        Self { subagents, shown: Arc::default() }
    }

    pub fn ask(&self, peer: &Peer<RoleServer>, call: &Arc<Call>, id: String, subagent: &str, subject: Subject) {
        if !self.shown.lock().insert(id.clone()) {
            return;
        }
        let (Self { subagents, shown }, peer, call) = (self.clone(), peer.clone(), Arc::clone(call));
        let form = form::of(subagent, &subject);
        tokio::spawn(async move {
            if let Some(answer) = elicit(&peer, form, &subject, subagents.request_closed(&id)).await {
                call.answer(&id, answer);
                subagents.request_closed(&id).await;
            }
            shown.lock().remove(&id);
        });
    }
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
