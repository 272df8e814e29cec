//! Windows: each CLI runs in a Job object, which does a keeper's job.

mod command_line;
mod job;

use std::any::Any;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::OwnedHandle;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::oneshot;
use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_DELETE_ON_CLOSE;

use self::job::Job;
use super::spec::{SpawnSpec, cannot_start, not_started};
use super::{Command, Member, ProcessTree, Spawned, Spawner};
use crate::common::failure::{Cause, Exit, Failure};

const SHELLS: [&str; 4] = ["powershell.exe", "pwsh.exe", "bash.exe", "sh.exe"];

pub struct Keeper(());

impl Keeper {
    /// Windows needs no keeper process, so `binary` is not used.
    pub fn new(_binary: PathBuf) -> Self {
        Self(())
    }
}

impl Spawner for Keeper {
    fn spawn(&self, command: &Command) -> Result<Spawned, Failure> {
        let mut spec = SpawnSpec::new(command)?;
        let line = command_line::settle(&mut spec)?;
        start(&spec, &line).map_err(|error| {
            _ = fs::remove_dir_all(&spec.files_dir);
            not_started(Cause::Missing, cannot_start(&spec.program, &error))
        })
    }

    fn census(&self, trees: &[Arc<dyn ProcessTree>]) -> Vec<Vec<Member>> {
        let jobs = trees.iter().map(|tree| (&**tree as &dyn Any).downcast_ref::<JobTree>().map(|tree| &tree.0));
        let pids = jobs.map(|job| job.into_iter().flat_map(|job| job.pids()).map(Pid::from_u32).collect());
        let pids: Vec<Vec<Pid>> = pids.collect();
        let Ok(mut system) = System::new() else { return vec![Vec::new(); trees.len()] };
        let wanted = ProcessRefreshKind::nothing().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids.concat()), true, wanted);

        let member = |process: &Process, cli: Option<u32>| Member {
            pid: process.pid().as_u32(),
            name: process.name().to_string_lossy().into_owned(),
            memory_bytes: process.memory(),
            age: Duration::from_secs(process.run_time()),
            from_tool: is_from_tool(&system, process, cli),
        };
        let members = |(tree, pids): (&Arc<dyn ProcessTree>, &Vec<Pid>)| {
            let processes = pids.iter().filter_map(|pid| system.process(*pid));
            processes.filter(|process| process.name() != "conhost.exe").map(|it| member(it, tree.pid())).collect()
        };
        trees.iter().zip(&pids).map(members).collect()
    }
}

/// Windows has no sessions to go by, so a tool's process is one below a shell, or one whose parent has gone.
fn is_from_tool(system: &System, process: &Process, cli: Option<u32>) -> bool {
    let lineage = std::iter::successors(Some(process), |process| system.process(process.parent()?));
    let mut lineage = lineage.take(system.processes().len());
    let is_cli = |process: &Process| Some(process.pid().as_u32()) == cli;
    let is_shell = |process: &Process| SHELLS.iter().any(|shell| process.name().eq_ignore_ascii_case(shell));
    !lineage.find(|process| is_cli(process) || is_shell(process)).is_some_and(is_cli)
}

fn start(spec: &SpawnSpec, command_line: &str) -> io::Result<Spawned> {
    let files = write_files(spec)?;
    let (their_stdin, stdin) = io::pipe()?;
    let (stdout, their_stdout) = io::pipe()?;
    let (stderr, their_stderr) = io::pipe()?;
    let stdin = Box::new(ChildStdin::from_std(OwnedHandle::from(stdin).into())?);
    let stdout = Box::new(ChildStdout::from_std(OwnedHandle::from(stdout).into())?);
    let stderr = Box::new(ChildStderr::from_std(OwnedHandle::from(stderr).into())?);
    let job =
        Arc::new(Job::start(spec, command_line, &[their_stdin.into(), their_stdout.into(), their_stderr.into()])?);

    let (exit, exited) = oneshot::channel();
    let (end, gone) = oneshot::channel();
    let (watched, grace, files_dir) = (job.clone(), spec.grace, spec.files_dir.clone());
    std::thread::Builder::new().name("agent-keeper".into()).spawn(move || {
        _ = exit.send(Exit::Code(watched.exit_code(grace).cast_signed()));
        while !watched.pids().is_empty() {
            watched.kill();
            std::thread::sleep(Duration::from_millis(5));
        }
        drop(files);
        _ = fs::remove_dir_all(files_dir);
        _ = end.send(());
    })?;
    let exited = Box::pin(async { Ok(exited.await.unwrap_or(Exit::Unknown)) });
    let gone = Box::pin(async { _ = gone.await });
    Ok(Spawned { stdin, stdout, stderr, exited, gone, tree: Arc::new(JobTree(job)) })
}

/// Windows deletes each file when its handle closes, also if the host is killed.
fn write_files(spec: &SpawnSpec) -> io::Result<Vec<File>> {
    let write = |(name, content): &(String, String)| {
        fs::create_dir_all(&spec.files_dir)?;
        let mut options = File::options();
        options.write(true).create_new(true).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
        let mut file = options.open(spec.files_dir.join(name))?;
        file.write_all(content.as_bytes()).map(|()| file)
    };
    spec.files.iter().map(write).collect()
}

struct JobTree(Arc<Job>);

impl ProcessTree for JobTree {
    fn pid(&self) -> Option<u32> {
        Some(self.0.pid)
    }

    /// Windows has no SIGTERM. The CLI gets the grace period to act on the end of its stdin.
    fn terminate(&self) {
        self.0.begin_grace();
    }

    fn kill(&self) {
        self.0.kill();
    }
}

impl Drop for JobTree {
    fn drop(&mut self) {
        self.terminate();
    }
}
