//! Kilo's permission request may overtake the call that it is about, and does not name the tool. So it waits for that call.

use std::collections::HashSet;

use serde_json::Value;

use crate::protocols::rpc::text;

#[derive(Default)]
pub struct EarlyRequests {
    /// The calls of this turn whose tool and arguments are known.
    begun: HashSet<String>,
    /// The id and the parameters of each request.
    waiting: Vec<(Value, Value)>,
}

impl EarlyRequests {
    pub fn must_wait(&self, params: &Value) -> bool {
        // A request that is about no call has the permission's own id there.
        params["toolCall"]["toolCallId"].as_str().is_some_and(|id| !id.starts_with("per_") && !self.begun.contains(id))
    }

    pub fn hold(&mut self, id: Value, params: Value) {
        self.waiting.push((id, params));
    }

    /// Gives the requests that have waited for this update of a call.
    pub fn released_by(&mut self, update: &Value) -> Vec<(Value, Value)> {
        let Some(call) = text(&update["toolCallId"]).filter(|_| update["status"] != "pending") else {
            return Vec::new();
        };
        let released = self.waiting.extract_if(.., |(_, params)| params["toolCall"]["toolCallId"] == call).collect();
        self.begun.insert(call);
        released
    }

    /// Gives the ids of the requests that still wait.
    pub fn end_turn(&mut self) -> Vec<Value> {
        std::mem::take(self).waiting.into_iter().map(|(id, _)| id).collect()
    }
}
