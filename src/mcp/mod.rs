//! The delegation tools over MCP, for a client on stdio and for the supervisor's own agents. `docs/mcp.md` describes it.

mod agents;
mod call;
mod client;
mod commands;
mod elicitation;
mod form;
mod history;
mod server;
mod socket;
mod stdio;

pub use agents::{relay, serve_agents};
pub use stdio::serve_stdio;
