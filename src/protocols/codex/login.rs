//! `codex exec` takes its key from `CODEX_API_KEY`. The app-server ignores that variable, so it is logged in with it.

use std::fmt;

use serde_json::{Value, json};

#[derive(Clone, PartialEq)]
pub struct ApiKey(pub String);

impl ApiKey {
    pub const VARIABLE: &str = "CODEX_API_KEY";
    /// With these, Codex keeps the login in memory.
    pub const ARGUMENTS: [&str; 2] = ["-c", "cli_auth_credentials_store=ephemeral"];

    /// The parameters of `account/login/start`. None unless the response to `config/read` shows that the login would
    /// not replace the user's stored one.
    pub(super) fn login(&self, read: &Value) -> Option<Value> {
        let is_in_memory = read["config"]["cli_auth_credentials_store"] == "ephemeral";
        is_in_memory.then(|| json!({ "type": "apiKey", "apiKey": self.0 }))
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("ApiKey(..)")
    }
}
