//! Fetches for a protocol what its agent keeps off the wire.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::protocols::{Found, Lookup};
use crate::runtime::unblock_within;

/// How long a lookup may take. The agent's output waits for it.
const PATIENCE: Duration = Duration::from_secs(2);
const MAX_BYTES: u64 = 16 << 20;

pub async fn look_up(lookup: Lookup) -> Option<Found> {
    let found = match lookup {
        Lookup::File { path, from } => unblock_within(PATIENCE, move || read_from(&path, from)).await?,
        Lookup::Http { port, path, login } => timeout(PATIENCE, get(port, &path, &login)).await.ok()?,
    };
    found.inspect_err(|error| tracing::debug!(kind = %error.kind(), "a lookup failed")).ok()
}

pub fn free_port() -> Option<u16> {
    Some(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()?.local_addr().ok()?.port())
}

fn read_from(path: &Path, from: u64) -> io::Result<Found> {
    // Opening a named pipe would block for ever.
    if !path.is_file() {
        return Err(io::ErrorKind::NotFound.into());
    }
    let mut file = File::open(path)?;
    let offset = file.seek(SeekFrom::Start(from.min(file.metadata()?.len())))?;
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(Found { offset, bytes })
}

/// In HTTP/1.0, so that the body comes whole and ends with the connection.
async fn get(port: u16, path: &str, login: &str) -> io::Result<Found> {
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
    let login = BASE64_STANDARD.encode(login);
    let request = format!("GET {path} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\nAuthorization: Basic {login}\r\n\r\n");
    server.write_all(request.as_bytes()).await?;
    let mut response = Vec::new();
    server.take(MAX_BYTES).read_to_end(&mut response).await?;
    let head = memchr::memmem::find(&response, b"\r\n\r\n").ok_or(io::ErrorKind::InvalidData)?;
    Ok(Found { offset: 0, bytes: response.split_off(head + 4) })
}
