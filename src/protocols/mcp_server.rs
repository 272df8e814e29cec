//! An MCP server that an agent is given.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Map, Value, json};

#[derive(Clone, PartialEq)]
pub struct McpServer {
    pub name: String,
    pub transport: Transport,
}

#[derive(Clone, PartialEq)]
pub enum Transport {
    Stdio { program: String, args: Vec<String>, env: BTreeMap<String, String> },
    Http { url: String, headers: BTreeMap<String, String> },
}

impl McpServer {
    /// Its entry in a CLI's settings. The CLIs agree on all keys but this one.
    pub fn config(&self, headers_key: &str) -> Map<String, Value> {
        let fields = match &self.transport {
            Transport::Stdio { program, args, env } => {
                vec![("command", json!(program)), ("args", json!(args)), ("env", json!(env))]
            }
            Transport::Http { url, headers } => vec![("url", json!(url)), (headers_key, json!(headers))],
        };
        fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

/// Its variables and headers may be credentials.
impl fmt::Debug for McpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpServer").field("name", &self.name).finish_non_exhaustive()
    }
}
