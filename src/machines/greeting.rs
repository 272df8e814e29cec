//! The lines that come before a link's frames. Home greets first, and the far end answers with its own version.

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const GREETING: &str = "dsh-supervisor link ";
/// How much a login script or an image's entry point may print first.
const MAX_SKIPPED_BYTES: u64 = 1 << 20;

pub async fn greet(output: &mut (impl AsyncWrite + Unpin)) {
    // A failed write shows as a missing answer.
    _ = output.write_all(format!("{GREETING}{VERSION}\n").as_bytes()).await;
    _ = output.flush().await;
}

/// The other end's version.
pub async fn hear(input: &mut (impl AsyncBufRead + Unpin)) -> Option<String> {
    line_after(GREETING, input).await
}

/// Skips to `marker`, and gives the rest of its line.
pub async fn line_after(marker: &str, input: &mut (impl AsyncBufRead + Unpin)) -> Option<String> {
    let mut input = input.take(MAX_SKIPPED_BYTES);
    loop {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).await.ok().filter(|count| *count > 0)?;
        if let Some((_, rest)) = String::from_utf8_lossy(&line).split_once(marker) {
            return Some(rest.trim_end().chars().take(80).collect());
        }
    }
}
