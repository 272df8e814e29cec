//! Checks a command and settles all that the operating system needs to start it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Command, Env, FILES_DIR, private_folder, variable};
use crate::causes::ReportedError;
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::reason::Reason;
use crate::common::words::{Words, words};

pub const MARKER_PREFIX: &str = "AGENT_KEEPER_";

#[derive(Serialize, Deserialize)]
pub struct SpawnSpec {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub env: Env,
    pub cwd: PathBuf,
    pub files: Vec<(String, String)>,
    pub links: Vec<(String, PathBuf)>,
    /// Made only if there are files or a sandbox.
    pub files_dir: PathBuf,
    pub sandbox: Option<String>,
    pub lock: Option<PathBuf>,
    pub grace: Duration,
    /// A variable of `env` whose name no other tree has. Descendants inherit it.
    pub marker: String,
}

/// Where `program` is, by the `PATH` of `env`. A relative path counts from `cwd`.
pub fn find(program: &str, env: &Env, cwd: &Path) -> Option<PathBuf> {
    let path = variable(env, "PATH");
    // A relative entry would let a repository supply the agent's program.
    let folders = path.into_iter().flat_map(std::env::split_paths).filter(|folder| folder.is_absolute());
    which::which_in(program, std::env::join_paths(folders).ok().filter(|path| !path.is_empty()), cwd).ok()
}

/// The whole paths of the program and of the working directory.
pub fn locate(command: &Command) -> Result<(PathBuf, PathBuf), Failure> {
    let cwd = std::path::absolute(&command.cwd).ok().filter(|cwd| cwd.is_dir()).ok_or_else(|| {
        let cwd = command.cwd.display();
        refusal(
            Cause::Invalid,
            words!(
                "the working directory `{cwd}` does not exist or is not a folder",
                "工作目录 `{cwd}` 不存在或不是文件夹"
            ),
        )
    })?;
    let program = find(&command.program, &command.env, &cwd).ok_or_else(|| {
        let program = &command.program;
        refusal(
            Cause::Missing,
            words!(
                "the command `{program}` was not found, or is not executable",
                "找不到命令 `{program}`，或它不可执行"
            ),
        )
    })?;
    Ok((program, cwd))
}

impl SpawnSpec {
    pub fn new(command: &Command) -> Result<Self, Failure> {
        let (program, cwd) = locate(command)?;
        let id = uuid::Uuid::new_v4().simple();
        // The keeper tells of a temporary folder that cannot be written, if it needs one.
        let files_dir = private_folder()
            .unwrap_or_else(|_| std::env::temp_dir().join("dsh-supervisor"))
            .join(format!("agent-files-{id}"));
        // The folder's path may be put inside JSON, where a backslash would need escaping.
        let folder = files_dir.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let filled = |text: &str| Some(text.replace(FILES_DIR, &folder)).filter(|text| !text.contains('\0'));
        let holds_nul = |what| refusal(Cause::Invalid, format!("{what} holds a NUL character, which cannot be passed"));

        let mut args = Vec::with_capacity(command.args.len());
        for (index, arg) in command.args.iter().enumerate() {
            args.push(filled(arg).ok_or_else(|| holds_nul(format!("argument {}", index + 1)))?);
        }
        let marker = format!("{MARKER_PREFIX}{id:X}");
        let mut env = Env::from([(marker.clone(), "1".to_owned())]);
        for (name, value) in &command.env {
            env.insert(name.clone(), filled(value).ok_or_else(|| holds_nul(format!("the variable {name}")))?);
        }
        let files = command.files.iter().map(|(name, text)| (name.clone(), text.replace(FILES_DIR, &folder))).collect();
        let (links, sandbox, lock) = (command.links.clone(), command.sandbox.clone(), command.lock.clone());
        Ok(Self { program, args, env, cwd, files, links, files_dir, sandbox, lock, grace: command.grace, marker })
    }
}

pub fn refusal(cause: Cause, message: impl Into<Words>) -> Failure {
    Failure::new(Stage::Spawn, cause, message)
}

/// A start that the system refused. `cause` holds unless the machine was short of something.
pub fn not_started(cause: Cause, why: String) -> Failure {
    match ReportedError::worded(&why).reason() {
        Some(Reason::Resources) => refusal(cause, why).because(Reason::Resources),
        _ => refusal(cause, why),
    }
}

/// `what` is `size` long where the system takes `limit`, both in `unit`.
pub fn too_long(what: &str, size: usize, limit: usize, unit: &str) -> Failure {
    refusal(Cause::Limit, format!("{what} is {size} {unit} long, over this system's limit of {limit} {unit}"))
        .because(Reason::TooLong)
        .hint("If the command can read its prompt from stdin, set `promptVia: stdin` on the route.")
}

pub fn cannot_start(program: &Path, error: &io::Error) -> String {
    // The program was found a moment ago, so what is missing is its interpreter.
    let why = if error.kind() == io::ErrorKind::NotFound { "; is its interpreter installed?" } else { "" };
    format!("`{}` could not be started: {error}{why}", program.display())
}
