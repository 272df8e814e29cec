//! Runs a program of our own choosing in the sandbox, and waits for it.

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::Policy;
use super::enter::CONFINE;

/// Lacks the program and its arguments. `folder` is in the private folder.
pub fn command(binary: &Path, folder: &Path, policy: &Policy) -> io::Result<Command> {
    let mut command = Command::new(binary);
    command.arg(CONFINE).arg(folder).arg(serde_json::to_string(policy)?);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    Ok(command)
}

/// How the child ended, and its stderr. It is killed if that takes longer than `patience`.
pub fn finish(mut child: Child, patience: Duration) -> io::Result<(ExitStatus, String)> {
    let (deadline, mut said, mut chunk) = (Instant::now() + patience, Vec::new(), [0; 4096]);
    let mut stderr = child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
    loop {
        let left =
            PollTimeout::try_from(deadline.saturating_duration_since(Instant::now())).unwrap_or(PollTimeout::MAX);
        match poll(&mut [PollFd::new(stderr.as_fd(), PollFlags::POLLIN)], left) {
            Err(Errno::EINTR) => {}
            Ok(1..) if Instant::now() < deadline => match stderr.read(&mut chunk) {
                Ok(count @ 1..) => said.extend_from_slice(&chunk[..count]),
                _ => return Ok((child.wait()?, String::from_utf8_lossy(&said).into_owned())),
            },
            _ => {
                _ = (child.kill(), child.wait());
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
    }
}
