//! What is known about the client: which CLI it is, how long it waits, what it can show and where it works.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::runtime::within;
use percent_encoding::percent_decode_str;
use rmcp::RoleServer;
use rmcp::model::Implementation;
use rmcp::service::RequestContext;

/// The default of the protocol's TypeScript SDK, and so of most clients.
const USUAL_TIMEOUT_S: u64 = 60;
/// The default of Claude Code's `MCP_TOOL_TIMEOUT`. Progress resets only its other limit, on silence. opencode has none.
const LONGEST_TIMEOUT_S: u64 = 100_000;
const ROOTS_LIMIT: Duration = Duration::from_secs(5);

#[derive(Debug, PartialEq)]
pub struct Client {
    /// The preset that runs the same CLI.
    pub preset: Option<&'static str>,
    /// When it gives up on a call that sends progress.
    timeout: Duration,
}

impl Client {
    /// `tool_timeout` is Claude Code's setting. Other clients ignore it, so for them it can only shorten the wait.
    pub fn named(Implementation { name, version, .. }: &Implementation, tool_timeout: Option<Duration>) -> Self {
        let release: Vec<u64> = version.split('.').map_while(|number| number.parse().ok()).collect();
        let (preset, seconds) = match name.as_str() {
            "claude-code" => (Some("claude-code"), LONGEST_TIMEOUT_S),
            "codex-mcp-client" => (Some("codex"), if release >= vec![0, 142] { 300 } else { USUAL_TIMEOUT_S }),
            "gemini-cli-mcp-client" => (Some("gemini-cli"), 600),
            "opencode" => (Some("opencode"), LONGEST_TIMEOUT_S),
            // Qwen Code appends the name of the server to its own.
            name if name.starts_with("qwen-cli-mcp-client") => (Some("qwen-code"), 600),
            _ => (None, USUAL_TIMEOUT_S),
        };
        let default = Duration::from_secs(seconds);
        Self { preset, timeout: tool_timeout.map_or(default, |set| set.min(default)) }
    }

    /// How long a call may wait, with time left for its answer to arrive.
    pub fn longest_wait(&self) -> Duration {
        self.timeout / 6 * 5
    }
}

/// A client that names neither mode of elicitation has forms.
pub fn shows_forms(context: &RequestContext<RoleServer>) -> bool {
    let elicitation = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

/// Editors start a server outside the project, and name the project as a root.
#[expect(deprecated, reason = "the revisions that this server speaks have roots")]
pub async fn workspace(context: &RequestContext<RoleServer>, cwd: &Path) -> PathBuf {
    if context.client_capabilities().is_none_or(|capabilities| capabilities.roots.is_none()) {
        return cwd.to_owned();
    }
    let listed = within(ROOTS_LIMIT, context.peer.list_roots()).await.and_then(Result::ok);
    let roots: Vec<_> = listed.iter().flat_map(|list| &list.roots).filter_map(|root| folder_of(&root.uri)).collect();
    let holds_cwd = roots.iter().any(|root| cwd.starts_with(root));
    roots.into_iter().next().filter(|_| !holds_cwd).unwrap_or_else(|| cwd.to_owned())
}

fn folder_of(uri: &str) -> Option<PathBuf> {
    let path = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8().ok()?;
    // On Windows a drive letter follows the slash, and the real path has a prefix that programs do not expect.
    let folder = if cfg!(windows) { path.strip_prefix('/')?.into() } else { Path::new(&*path).canonicalize().ok()? };
    (path.starts_with('/') && folder.is_dir()).then_some(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_returns_before_its_client_gives_up() {
        let wait = |name, version, set: Option<u64>| {
            let client = Client::named(&Implementation::new(name, version), set.map(Duration::from_secs));
            client.longest_wait().as_secs()
        };
        assert_eq!(wait("cursor-vscode", "1.0.0", None), 50);
        assert_eq!(wait("cursor-vscode", "1.0.0", Some(600)), 50);
        assert_eq!(wait("claude-code", "2.1.0", Some(600)), 500);
        assert_eq!(wait("qwen-cli-mcp-client-supervisor", "0.0.1", None), 500);
        let of_codex = ["0.99.0", "0.177.4", "1.0.0-alpha.1", ""].map(|it| wait("codex-mcp-client", it, None));
        assert_eq!(of_codex, [50, 250, 250, 50]);
    }
}
