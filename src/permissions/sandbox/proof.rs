//! Shows that the sandbox holds on this machine, by running a command in it that tries what it must not be able to do.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::Duration;

use nix::sys::signal::kill;
use nix::unistd::Pid;
use parking_lot::Mutex;

use super::{Policy, child};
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

/// Whether the sandbox works, or why not. The first call may block for some milliseconds.
pub fn proof(binary: &Path) -> Result<(), Words> {
    static KNOWN: Mutex<Option<(PathBuf, Result<(), Words>)>> = Mutex::new(None);
    let mut known = KNOWN.lock();
    if let Some((_, verdict)) = known.as_ref().filter(|(proved, _)| proved == binary) {
        return verdict.clone();
    }
    let passed = record_of_pass(binary);
    let verdict = if passed.as_ref().is_some_and(|record| record.exists()) {
        Ok(())
    } else {
        // A trial that could not be run says nothing about the next one, so it is not remembered.
        let verdict = try_out(binary)
            .map_err(|error| words!("the sandbox could not be tried: {error}", "无法试运行沙箱：{error}"))?;
        verdict.inspect(|()| _ = passed.map(|record| fs::write(record, "")))
    };
    // Once for each supervisor, and off the way of its first turn.
    _ = std::thread::Builder::new().spawn(crate::process::sweep_private_folder);
    known.insert((binary.to_owned(), verdict)).1.clone()
}

/// The file that says that this binary has passed since the system started, under the same restrictions as this process.
/// Should they tighten in some other way, each command is refused as it sets its sandbox up. Only Linux has such a file.
fn record_of_pass(binary: &Path) -> Option<PathBuf> {
    const SETTINGS: [&str; 4] = [
        "self/attr/current",
        "sys/kernel/apparmor_restrict_unprivileged_userns",
        "sys/kernel/unprivileged_userns_clone",
        "sys/user/max_user_namespaces",
    ];
    let read = |name: &str| fs::read_to_string(Path::new("/proc").join(name)).ok();
    let (boot, status, file) = (read("sys/kernel/random/boot_id")?, read("self/status")?, binary.metadata().ok()?);
    let is_limit = |line: &&str| ["Seccomp", "NoNewPrivs", "Cap"].iter().any(|name| line.starts_with(name));
    let limits: Vec<_> = status.lines().filter(is_limit).collect();
    let namespaces = ["user", "mnt"].map(|kind| fs::read_link(format!("/proc/self/ns/{kind}")).ok());
    let facts = (boot, limits, namespaces, SETTINGS.map(read), file.dev(), file.ino(), file.ctime(), file.ctime_nsec());
    Some(super::survey::file_for("proved", format!("{facts:?}").as_ref(), &private_folder().ok()?))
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
        let mut command = child::command(binary, &scratch.join(format!("private/{writes}")), &policy)?;
        command.arg(binary).arg(ATTEMPT).arg(scratch).arg(host).current_dir(&workspace).env_clear().spawn()
    };
    let [writing, reading] = [true, false].map(start).map(|child| verdict(child?));
    Ok(writing?.and(reading?))
}

fn verdict(running: Child) -> io::Result<Result<(), Words>> {
    let (status, said) = child::finish(running, PATIENCE)?;
    if status.success() {
        return Ok(Ok(()));
    }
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
        ("read the host's environment", host.is_some_and(|host| fs::read(format!("/proc/{host}/environ")).is_ok())),
        ("use the network", port.is_some_and(|port| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok())),
    ];
    let fault = faults.iter().find(|(_, happened)| *happened);
    fault.inspect(|(fault, _)| eprintln!("a command could {fault}"));
    std::process::exit(fault.is_some().into())
}
