//! Carries the lines of MCP between a remote agent's relay and the server at home.

use std::sync::Arc;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream, split};

use super::copy::{HomeCopy, Trouble};
use super::paths::Paths;
use crate::common::events::NoticeKind;
use crate::machines::Channel;
use crate::protocols::framing::MAX_LINE_BYTES;

/// Subagents start from the folder here and merge into it. So the lead's work comes home ahead of each call, and
/// theirs goes there ahead of each result.
pub async fn serve(server: DuplexStream, channel: Channel, copy: Option<Arc<HomeCopy>>, paths: Paths) {
    let (copy, paths) = (copy.as_deref(), &paths);
    let message = |line: &[u8]| serde_json::from_slice::<Value>(line).unwrap_or_default();
    let to_lead = move |line: Vec<u8>| async move {
        if let Some(copy) = copy.filter(|_| message(&line)["result"]["content"].is_array()) {
            tell(copy, copy.send().await.map(drop)).await;
        }
        paths.there(&String::from_utf8_lossy(&line)).into_owned().into_bytes()
    };
    let from_lead = move |line: Vec<u8>| async move {
        if let Some(copy) = copy.filter(|_| message(&line)["method"] == "tools/call") {
            tell(copy, copy.merge().await).await;
        }
        paths.here(&String::from_utf8_lossy(&line)).into_owned().into_bytes()
    };
    carry(server, channel, to_lead, from_lead).await;
}

async fn tell(copy: &HomeCopy, outcome: Result<(), Trouble>) {
    if let Err(Trouble::Failed(failure)) = outcome {
        copy.bridge.notify(NoticeKind::Other, failure.message).await;
    }
}

/// Passes lines both ways until either side ends. Each goes through the step for its direction.
pub async fn carry<Out: Future<Output = Vec<u8>>, In: Future<Output = Vec<u8>>>(
    stream: impl AsyncRead + AsyncWrite,
    (mut sender, mut receiver): Channel,
    outgoing: impl Fn(Vec<u8>) -> Out,
    incoming: impl Fn(Vec<u8>) -> In,
) {
    let (input, mut output) = split(stream);
    let mut input = BufReader::new(input);
    let send = async {
        loop {
            let mut line = Vec::new();
            let read = (&mut input).take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line).await;
            if !read.is_ok_and(|count| count > 0) || sender.send_bytes(&outgoing(line).await).await.is_err() {
                return;
            }
        }
    };
    let receive = async {
        while let Ok(line) = receiver.receive_bytes(2 * MAX_LINE_BYTES).await
            && output.write_all(&incoming(line).await).await.is_ok()
        {}
    };
    tokio::select! {
        () = send => {}
        () = receive => {}
    }
}
