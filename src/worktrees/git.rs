//! Runs the user's git with a deadline, and with settings under which it starts no hook and asks for nothing.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use super::files::to_path;
use super::memo::Sources;
use super::{Error, Result};
use crate::process::{Env, find, nonempty_variable, with_home};

/// The first with `merge-tree --write-tree`.
pub const OLDEST: (u32, u32) = (2, 38);
/// Long enough for the first checkout of a very large repository.
pub const LIMIT: Duration = Duration::from_secs(600);

/// These say where the user's git and its settings are. Any other `GIT_` variable could point at another repository.
const INHERITED: [&str; 4] = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"];

const VARIABLES: [(&str, &str); 9] = [
    ("LC_ALL", "C"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
    // A partial clone would fetch what it lacks, by whatever program its settings name.
    ("GIT_ALLOW_PROTOCOL", "none"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_AUTHOR_NAME", "dsh-supervisor"),
    ("GIT_AUTHOR_EMAIL", "dsh-supervisor@localhost"),
    ("GIT_COMMITTER_NAME", "dsh-supervisor"),
    ("GIT_COMMITTER_EMAIL", "dsh-supervisor@localhost"),
];

const SETTINGS: [(&str, &str); 11] = [
    ("core.fsmonitor", "false"),
    ("i18n.commitEncoding", "UTF-8"),
    ("core.longpaths", "true"),
    ("core.quotePath", "false"),
    ("core.safecrlf", "false"),
    ("checkout.workers", "0"),
    // Every deletion of a ref takes this one lock, and on a busy machine the default of a second is too short.
    ("core.packedRefsTimeout", "10000"),
    // Our indexes are plain, whatever the one that they were copied from is.
    ("core.untrackedCache", "false"),
    ("core.splitIndex", "false"),
    ("index.skipHash", "true"),
    // A new file stays where it was made, even if the other side has moved its neighbours.
    ("merge.directoryRenames", "false"),
];

pub struct Git {
    program: PathBuf,
    pub lfs: Option<PathBuf>,
    pub crypt: Option<PathBuf>,
    /// Where it looks for the system's and the user's settings. Before 2.42 it does not tell.
    pub settings_files: Sources,
    env: Env,
    /// A path beneath a file. Git LFS, which installs hooks whenever it runs, can make no folder there.
    no_hooks: String,
}

impl Git {
    pub fn find(env: &Env, cwd: &Path) -> Result<Self> {
        let program = find("git", env, cwd).ok_or(Error::NoGit)?;
        let (lfs, crypt) = (find("git-lfs", env, cwd), find("git-crypt", env, cwd));
        let mut env = env.clone();
        env.retain(|name, _| !name.to_ascii_uppercase().starts_with("GIT_") || INHERITED.contains(&name.as_str()));
        let no_hooks = program.join("hooks").display().to_string();
        let mut git = Self { no_hooks, program, lfs, crypt, settings_files: None, env };
        let variables = git.run(cwd, &["var", "-l"]).start()?;
        let version = git.run(cwd, &["version"]).line()?;
        let variables = variables.bytes().unwrap_or_default();
        let files = variables.split(|byte| *byte == b'\n').filter_map(|line| {
            line.strip_prefix(b"GIT_CONFIG_SYSTEM=").or_else(|| line.strip_prefix(b"GIT_CONFIG_GLOBAL="))
        });
        git.settings_files =
            Some(Vec::from_iter(files.map(|file| cwd.join(to_path(file))))).filter(|it| !it.is_empty());
        let mut numbers = version.trim_start_matches("git version ").split('.').map_while(|part| part.parse().ok());
        if numbers.next().zip(numbers.next()) >= Some(OLDEST) { Ok(git) } else { Err(Error::OldGit(version)) }
    }

    /// The user's file of patterns for all repositories. `named` is their `core.excludesFile`.
    pub fn ignore_file(&self, named: Option<&str>) -> PathBuf {
        let usual = format!("{}/git/ignore", nonempty_variable(&self.env, "XDG_CONFIG_HOME").unwrap_or("~/.config"));
        with_home(named.unwrap_or(&usual), &self.env).into()
    }

    /// The file that a path in a setting means. `None` for the forms that only git can resolve.
    pub fn resolve(&self, path: &str, base: &Path) -> Option<PathBuf> {
        let path = with_home(path, &self.env);
        (!path.starts_with(['~', '%', ':']) && !path.contains(char::REPLACEMENT_CHARACTER)).then(|| base.join(path))
    }

    pub fn run(&self, cwd: &Path, args: &[&str]) -> Run {
        let mut command = Command::new(&self.program);
        command.args(args).current_dir(cwd).env_clear().envs(&self.env).envs(VARIABLES);
        // A Ctrl-C in the host's terminal must not stop git while it saves work.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
        );
        let name = args.first().copied().unwrap_or_default().to_owned();
        let run = Run { command, name, settings: 0, input: Vec::new(), limit: LIMIT };
        SETTINGS.into_iter().fold(run.set("core.hooksPath", &self.no_hooks), |run, (key, value)| run.set(key, value))
    }
}

#[must_use]
pub struct Run {
    command: Command,
    name: String,
    settings: usize,
    input: Vec<u8>,
    limit: Duration,
}

impl Run {
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Overrides a setting. Unlike `-c`, this takes a key that has `=` in it.
    pub fn set(mut self, key: &str, value: &str) -> Self {
        let at = self.settings;
        self.settings += 1;
        self.env(&format!("GIT_CONFIG_KEY_{at}"), key).env(&format!("GIT_CONFIG_VALUE_{at}"), value)
    }

    pub fn work_tree(mut self, top: &Path) -> Self {
        self.command.current_dir(top);
        self.env("GIT_WORK_TREE", top)
    }

    pub fn index(self, file: &Path) -> Self {
        self.env("GIT_INDEX_FILE", file)
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn within(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    /// Returns at once, so that several can run side by side.
    pub fn start(self) -> Result<Running> {
        let Self { mut command, name, settings, input, limit } = self;
        command.env("GIT_CONFIG_COUNT", settings.to_string()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() }).spawn();
        let mut process =
            Process(child.map_err(|error| Error::Git { command: name.clone(), message: error.to_string() })?);
        if let Some(mut stdin) = process.0.stdin.take() {
            // If git stops reading, its exit code says why.
            std::thread::Builder::new().spawn(move || drop(stdin.write_all(&input)))?;
        }
        let (stdout, stderr) = (read_aside(process.0.stdout.take())?, read_aside(process.0.stderr.take())?);
        Ok(Running { process, name, stdout, stderr, began: Instant::now(), limit })
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        self.start()?.bytes()
    }

    pub fn line(self) -> Result<String> {
        self.start()?.line()
    }

    pub fn done(self) -> Result<()> {
        self.bytes().map(drop)
    }
}

type Pipe = Receiver<io::Result<Vec<u8>>>;

fn read_aside(pipe: Option<impl Read + Send + 'static>) -> io::Result<Pipe> {
    let mut pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?;
    let (sender, receiver) = channel();
    std::thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        drop(sender.send(pipe.read_to_end(&mut bytes).map(|_| bytes)));
    })?;
    Ok(receiver)
}

pub struct Running {
    process: Process,
    name: String,
    stdout: Pipe,
    stderr: Pipe,
    began: Instant,
    limit: Duration,
}

impl Running {
    /// For a command whose exit code 1 means "no". Gives whether it said "yes", and its output.
    pub fn answer(self) -> Result<(bool, Vec<u8>)> {
        self.finish(1)
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        Ok(self.finish(0)?.1)
    }

    pub fn line(self) -> Result<String> {
        Ok(text(self.bytes()?.trim_ascii_end()))
    }

    fn finish(mut self, highest_code: i32) -> Result<(bool, Vec<u8>)> {
        let timeout = |_| Error::Timeout { command: self.name.clone() };
        let stdout = self.stdout.recv_timeout(self.limit.saturating_sub(self.began.elapsed())).map_err(timeout)??;
        let status = self.process.0.wait()?;
        tracing::debug!(command = self.name, took = ?self.began.elapsed(), "git");
        if status.code().is_some_and(|code| (0..=highest_code).contains(&code)) {
            return Ok((status.success(), stdout));
        }
        // A daemon that a filter started may keep this pipe open.
        let stderr = self.stderr.recv_timeout(Duration::from_secs(5)).ok().and_then(io::Result::ok).unwrap_or_default();
        let said = text(stderr[stderr.len().saturating_sub(1000)..].trim_ascii());
        Err(Error::Git { command: self.name, message: if said.is_empty() { status.to_string() } else { said } })
    }
}

/// Ends git and its filters if nobody waited for it.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        if !matches!(self.0.try_wait(), Ok(None)) {
            return;
        }
        // On SIGTERM git removes its lock files.
        #[cfg(unix)]
        {
            let group = nix::unistd::Pid::from_raw(self.0.id().cast_signed());
            let _ = nix::sys::signal::killpg(group, nix::sys::signal::SIGTERM);
            let began = Instant::now();
            while matches!(self.0.try_wait(), Ok(None)) && began.elapsed() < Duration::from_secs(1) {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The records of output that was asked for with `-z`.
pub fn records(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(0, bytes).map(move |end| &bytes[std::mem::replace(&mut start, end + 1)..end])
}

/// Input for `-z`.
pub fn terminated(records: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for record in records {
        bytes.extend_from_slice(record.as_ref());
        bytes.push(0);
    }
    bytes
}

pub fn split_at_byte(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr::memchr(separator, bytes).map(|at| (&bytes[..at], &bytes[at + 1..]))
}

pub fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
