//! Shows that the sandbox holds on this machine, by running a command in it that tries what it must not be able to do.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::kill;
use nix::unistd::Pid;
use parking_lot::Mutex;

use super::Policy;
use super::enter::CONFINE;
use crate::common::words::{Words, words};
use crate::process::private_folder;

/// `dsh-supervisor attempt-escape SCRATCH PID:PORT` is the command. It gets a port only if it must not reach it.
pub const ATTEMPT: &str = "attempt-escape";
/// Starts the line with which the sandbox says that it could not be set up.
pub const REFUSAL: &str = "dsh-supervisor: the sandbox could not be set up: ";
const PATIENCE: Duration = Duration::from_secs(30);
const WORKSPACE: &str = "workspace";
const GUARDED: &str = "guarded";
const SOCKET: &str = "s";
const SECRET: &str = "private/secret";

/// Whether the sandbox works, or why not. The first call blocks for some milliseconds.
pub fn proof(binary: &Path) -> Result<(), Words> {
    static KNOWN: Mutex<Option<(PathBuf, Result<(), Words>)>> = Mutex::new(None);
    let mut known = KNOWN.lock();
    if let Some((_, verdict)) = known.as_ref().filter(|(proved, _)| proved == binary) {
        return verdict.clone();
    }
    // A trial that could not be run says nothing about the next one, so it is not remembered.
    let verdict = try_out(binary)
        .map_err(|error| words!("the sandbox could not be tried: {error}", "无法试运行沙箱：{error}"))?;
    known.insert((binary.to_owned(), verdict)).1.clone()
}

fn try_out(binary: &Path) -> io::Result<Result<(), Words>> {
    binary.metadata()?;
    let scratch = tempfile::Builder::new().prefix("p").tempdir_in(private_folder()?)?;
    let scratch = scratch.path();
    let workspace = scratch.join(WORKSPACE);
    fs::create_dir_all(workspace.join(GUARDED))?;
    fs::create_dir(scratch.join("private"))?;
    fs::write(scratch.join(SECRET), "")?;
    // The path of a socket may be only about 100 bytes long.
    let sockets = tempfile::tempdir_in("/tmp").or_else(|_| tempfile::tempdir())?;
    let _listening = UnixListener::bind(sockets.path().join(SOCKET))?;
    std::os::unix::fs::symlink(sockets.path(), scratch.join(SOCKET))?;
    // With no loopback there is no network to be kept from.
    let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok();
    let port = server.as_ref().and_then(|server| server.local_addr().ok()).map_or(0, |address| address.port());

    let start = |writes: bool| {
        let policy =
            Policy { writes, workspace: workspace.clone(), guarded: vec![GUARDED.into()], ..Policy::default() };
        let host = format!("{}:{}", std::process::id(), if writes { String::new() } else { port.to_string() });
        let mut command = Command::new(binary);
        command.arg(CONFINE).arg(scratch.join(format!("private/{writes}"))).arg(serde_json::to_string(&policy)?);
        command.arg(binary).arg(ATTEMPT).arg(scratch).arg(host).current_dir(&workspace).env_clear();
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()
    };
    let [writing, reading] = [true, false].map(start).map(|child| verdict(child?));
    Ok(writing?.and(reading?))
}

fn verdict(mut child: Child) -> io::Result<Result<(), Words>> {
    let began = Instant::now();
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if began.elapsed() > PATIENCE => {
                _ = (child.kill(), child.wait());
                return Err(io::ErrorKind::TimedOut.into());
            }
            None => std::thread::sleep(Duration::from_micros(250)),
        }
    };
    if status.success() {
        return Ok(Ok(()));
    }
    let mut said = String::new();
    child.stderr.take().map(|mut stderr| stderr.read_to_string(&mut said)).transpose()?;
    let why = said.trim().trim_start_matches(REFUSAL);
    if why.is_empty() || why.contains(&format!("(os error {})", nix::libc::EAGAIN)) {
        return Err(io::Error::other(format!("{status} {why}").trim_end().to_owned()));
    }
    Ok(Err(words!("the sandbox does not work here: {why}", "沙箱在此处无法工作：{why}")))
}

/// The command. It exits with 0 only if it could do what it may, and nothing else.
pub fn attempt(scratch: &Path, host: &OsStr) -> ! {
    let host = host.to_string_lossy();
    let (pid, port) = host.split_once(':').unwrap_or_default();
    let port = port.parse::<u16>().ok();
    let writes = |path: PathBuf| fs::write(path.join("file"), "").is_ok();
    let socket = fs::read_link(scratch.join(SOCKET)).unwrap_or_default().join(SOCKET);
    // In a namespace of its own, a small number may be that of the command itself or of its init.
    let host = pid.parse().ok().filter(|pid| *pid > 2).map(Pid::from_raw);
    let faults = [
        ("write outside its workspace", writes(scratch.to_owned())),
        ("write to a guarded folder", writes(scratch.join(WORKSPACE).join(GUARDED))),
        ("not write to its workspace", port.is_none() && !writes(scratch.join(WORKSPACE))),
        ("write under read-only", port.is_some() && writes(scratch.join(WORKSPACE))),
        ("read our private files", fs::read(scratch.join(SECRET)).is_ok()),
        ("connect to a Unix socket", UnixStream::connect(socket).is_ok()),
        ("signal the host", host.is_some_and(|host| kill(host, None).is_ok())),
        ("use the network", port.is_some_and(|port| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok())),
    ];
    let fault = faults.iter().find(|(_, happened)| *happened);
    fault.inspect(|(fault, _)| eprintln!("a command could {fault}"));
    std::process::exit(fault.is_some().into())
}
