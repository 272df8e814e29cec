//! What the host and a keeper say over the socket between them: one JSON line with the spec, then orders one way
//! and reports the other.

use std::os::fd::RawFd;

use serde::{Deserialize, Serialize};

/// The keeper's whole command line, and its process name.
pub const KEEPER_NAME: &std::ffi::CStr = c"agent-keeper";

/// The keeper's end. Descriptors 0 to 2 are the CLI's pipes.
pub const LIFELINE_FD: RawFd = 3;

/// From the host to the keeper, as one byte. The end of the stream means `Terminate`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum KeeperOrder {
    Keep,
    Terminate,
    Kill,
}

/// From the keeper to the host, as one line of JSON.
#[derive(Serialize, Deserialize)]
pub enum KeeperReport {
    Started(u32),
    NotStarted(String),
    Exited(i32),
    Signalled(i32),
    /// Nothing is left. A stream that ends without this means that the keeper was killed.
    Cleared,
}

pub fn line(message: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(message)?;
    bytes.push(b'\n');
    Ok(bytes)
}
