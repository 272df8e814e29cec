//! The local socket between an agent's relay and the supervisor: a Unix socket, or a named pipe on Windows.

use std::io;

use crate::actors::guest::Stream;

/// On Linux it is an abstract name, so that a killed host leaves no file. `TMPDIR` is not used, since a CLI may hide it
/// from its servers, and on macOS it is too long for a socket.
fn address(name: &str) -> String {
    let place = match () {
        () if cfg!(windows) => r"\\.\pipe\",
        () if cfg!(target_os = "linux") => "\0",
        () => "/tmp/",
    };
    format!("{place}dsh-supervisor-{name}")
}

#[cfg(unix)]
pub struct Listener {
    socket: tokio::net::UnixListener,
}

#[cfg(unix)]
impl Listener {
    pub fn bind(name: &str) -> io::Result<Self> {
        Ok(Self { socket: tokio::net::UnixListener::bind(address(name))? })
    }

    /// The next connection, and the process that made it.
    pub async fn accept(&mut self) -> io::Result<(impl Stream + use<>, Option<u32>)> {
        let (stream, _) = self.socket.accept().await?;
        let pid = stream.peer_cred().ok().and_then(|peer| peer.pid()?.try_into().ok());
        Ok((stream, pid))
    }
}

#[cfg(unix)]
impl Drop for Listener {
    fn drop(&mut self) {
        if let Some(file) = self.socket.local_addr().ok().as_ref().and_then(|address| address.as_pathname()) {
            _ = std::fs::remove_file(file);
        }
    }
}

#[cfg(unix)]
pub async fn connect(name: &str) -> io::Result<impl Stream + use<>> {
    tokio::net::UnixStream::connect(address(name)).await
}

#[cfg(windows)]
pub struct Listener {
    address: String,
    /// An instance of a pipe serves one client, so the next one is made before each is handed out.
    next: tokio::net::windows::named_pipe::NamedPipeServer,
}

#[cfg(windows)]
impl Listener {
    pub fn bind(name: &str) -> io::Result<Self> {
        let address = address(name);
        let next = tokio::net::windows::named_pipe::ServerOptions::new().first_pipe_instance(true).create(&address)?;
        Ok(Self { address, next })
    }

    /// The next connection, and the process that made it.
    pub async fn accept(&mut self) -> io::Result<(impl Stream + use<>, Option<u32>)> {
        use std::os::windows::io::AsRawHandle;

        self.next.connect().await?;
        let next = tokio::net::windows::named_pipe::ServerOptions::new().create(&self.address)?;
        let (stream, mut pid) = (std::mem::replace(&mut self.next, next), 0);
        // SAFETY: the handle is open for as long as `stream` lives, and `pid` is a place for the answer.
        let is_known = unsafe {
            windows_sys::Win32::System::Pipes::GetNamedPipeClientProcessId(stream.as_raw_handle(), &raw mut pid)
        };
        Ok((stream, (is_known != 0).then_some(pid)))
    }
}

/// A pipe is busy between one client's connection and the making of the next instance.
#[cfg(windows)]
pub async fn connect(name: &str) -> io::Result<impl Stream + use<>> {
    const BUSY: i32 = windows_sys::Win32::Foundation::ERROR_PIPE_BUSY as i32;
    loop {
        match tokio::net::windows::named_pipe::ClientOptions::new().open(address(name)) {
            Err(error) if error.raw_os_error() == Some(BUSY) => {
                tokio::time::sleep(std::time::Duration::from_millis(5)).await;
            }
            opened => return opened,
        }
    }
}
