//! The delegation tools over MCP, on stdin and stdout. `docs/mcp.md` describes it.
//! It is part of the binary and not of the library, so that the Node addon does not link rmcp.

mod call;
mod client;
mod elicitation;
mod form;
mod server;

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::sync::mpsc;

pub use self::server::Server;

/// Serves one client, until it closes stdin or `stop` is ready. Then it ends every agent.
pub async fn serve(server: Server, stop: impl Future<Output = ()>) -> io::Result<()> {
    let supervisor = server.supervisor.clone();
    let (stdin, stdout) = rmcp::transport::io::stdio_pipes();
    let (sender, mut end_of_input) = mpsc::unbounded_channel();
    let serving = async {
        let service = match server.serve((stdin.chain(EndOfInput(sender)), stdout)).await {
            Ok(service) => service,
            Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(None),
            Err(error) => return Err(io::Error::other(format!("the MCP handshake failed: {error}"))),
        };
        end_of_input.recv().await;
        Ok(Some(service))
    };
    let service = tokio::select! {
        service = serving => service?,
        () = stop => None,
    };
    supervisor.shutdown().await;
    if let Some(service) = service {
        // Lets the answers that are ready go out.
        service.waiting().await?;
    }
    Ok(())
}

/// Follows stdin and tells when it is reached. rmcp would let calls go on for seconds after their client has gone.
struct EndOfInput(mpsc::UnboundedSender<()>);

impl AsyncRead for EndOfInput {
    fn poll_read(self: Pin<&mut Self>, _: &mut Context, _: &mut ReadBuf) -> Poll<io::Result<()>> {
        _ = self.0.send(());
        Poll::Ready(Ok(()))
    }
}
