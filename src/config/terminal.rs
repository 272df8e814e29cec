//! The command that resumes a route's session in its CLI's own interface.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::environment::{holds_no_secret, matches};
use super::route::Route;
use super::{arguments, invalid};
use crate::common::describe::harmless;
use crate::common::failure::Failure;
use crate::common::secrets::{is_secret_name, secrets_within};
use crate::common::words::words;
use crate::permissions::user_files::UserFiles;
use crate::process::Env;

/// A variable whose name ends so selects something, and is no secret.
const SELECTORS: [&str; 5] = ["_MODEL", "_REGION", "_PROFILE", "_PROJECT", "_LOCATION"];
/// Claude Code cuts the name of a project's folder here, and adds a hash.
const MAX_PROJECT_NAME: usize = 200;

/// A preset's facts about its CLI's own interface.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Terminal {
    /// The arguments that resume the session `{id}`.
    resume: Vec<String>,
    /// The program that has the interface, if that is another one beside the preset's.
    program: Option<String>,
    /// The flags among a route's own arguments that the interface takes too, each with a value.
    keeps: Vec<String>,
    /// The variables that say where its sessions are. The user's terminal may lack those of the host.
    homes: Vec<String>,
    /// The variables without which the interface refuses a session of ours.
    env: Env,
    /// Where it has a folder for each project with a file for each session, if it resumes another project's unasked.
    projects: Option<String>,
}

/// It holds secrets, so only [`Self::shown`] is for a person.
#[derive(Clone)]
pub struct TerminalCommand {
    pub cwd: PathBuf,
    /// The program and its arguments.
    pub words: Vec<String>,
    /// What to add to the user's environment.
    pub env: Env,
    /// The user's own credentials, which must not go to the route's endpoint.
    pub unset: Vec<String>,
    pub shown: Shown,
}

/// A command as the user can paste it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Shown {
    pub line: String,
    /// The variables that stand in the line for secrets, and what each must hold. It does not run until they are set.
    pub needs: Vec<(String, String)>,
    /// The route's variables that the line does not set, since they may be secrets.
    pub left_out: Vec<String>,
}

enum Word {
    Text(String),
    /// The value of this variable of the user's shell.
    Variable(String),
}

impl Route {
    pub fn has_terminal(&self) -> bool {
        self.terminal().is_ok()
    }

    pub fn check_terminal(&self) -> Result<(), Failure> {
        self.terminal().map(drop)
    }

    fn terminal(&self) -> Result<&Terminal, Failure> {
        self.check_is_here()?;
        self.preset.terminal.as_ref().filter(|_| self.keeps_session).ok_or_else(|| {
            invalid(words!(
                "it has no session that a terminal can resume. That takes a preset's CLI which keeps its own session",
                "它没有可在终端中恢复的会话。只有自行保存会话的预设 CLI 才支持此功能"
            ))
        })
    }

    /// `cwd` is the folder in which the session `id` began.
    pub fn terminal_command(&self, cwd: &Path, id: &str) -> Result<TerminalCommand, Failure> {
        let terminal = self.terminal()?;
        check_session_id(id)?;
        let mut words = self.command.clone();
        if let Some((last, program)) = words.last_mut().zip(terminal.program.as_ref()) {
            *last = Path::new(last).with_file_name(program).to_string_lossy().into_owned();
        }
        for flag in &terminal.keeps {
            let values = arguments::values(&self.args, std::slice::from_ref(flag));
            let values = values.into_iter().filter(|value| !self.preset.resident.args.contains(value));
            words.extend(values.flat_map(|value| [flag.clone(), value]));
        }
        let (own, inherited) = (&self.environment.own, &self.environment.inherited);
        let homes = inherited.iter().filter(|(name, _)| matches(&terminal.homes, name));
        let env: Env =
            homes.chain(own).chain(&terminal.env).map(|(name, value)| (name.clone(), value.clone())).collect();
        let is_foreign = |name: &&String| {
            self.environment.is_redirected && !own.contains_key(*name) && !inherited.contains_key(*name)
        };
        let credentials = self.preset.variables.credentials.iter().filter(|name| !name.ends_with('*'));
        let mut unset: Vec<_> = credentials.filter(is_foreign).cloned().collect();
        let by_prefix = self.environment.withheld.iter().filter(|name| self.is_credential(name) && is_foreign(name));
        unset.extend(by_prefix.filter(|name| !unset.contains(name)).cloned().collect::<Vec<_>>());

        let resume: Vec<_> = terminal.resume.iter().map(|word| word.replace("{id}", id)).collect();
        let shown = self.show(cwd, &words, &resume, &env, &unset)?;
        Ok(TerminalCommand { cwd: cwd.to_owned(), words: [words, resume].concat(), env, unset, shown })
    }

    fn is_credential(&self, name: &str) -> bool {
        matches(&self.preset.variables.credentials, name)
    }

    fn holds_credential(&self, text: &str) -> bool {
        *self.secrets().redact_content(text.to_owned()) != text || !secrets_within(text).is_empty()
    }

    /// A secret can have any name, so only the kinds of value that are known to be harmless are shown.
    fn may_show(&self, name: &str, value: &str) -> bool {
        let is_path = std::env::split_paths(value).any(|path| path.is_absolute() && path.exists());
        let is_endpoint = matches(&self.preset.variables.endpoints, name) && !value.contains(['@', '?']);
        let is_selector = SELECTORS.iter().any(|ending| name.ends_with(ending)) && !is_secret_name(name);
        let is_home = self.preset.terminal.as_ref().is_some_and(|terminal| matches(&terminal.homes, name));
        let is_plain = is_path || is_endpoint || is_selector || is_home;
        holds_no_secret(name, value) || (is_plain && !self.is_credential(name) && !self.holds_credential(value))
    }

    /// Inline settings can hold an MCP server's variables, headers or arguments under any name. So an assignment is shown
    /// only if it is a simple top-level setting, or if it would be shown as a variable.
    fn may_show_argument(&self, word: &str) -> bool {
        let is_plain = match word.split_once('=') {
            _ if Path::new(word).is_absolute() => true,
            _ if word.contains('{') || (word.contains(['=', ':']) && is_secret_name(word)) => false,
            Some((name, value)) => {
                let is_top_level = name.chars().all(|letter| letter.is_ascii_lowercase() || "_-".contains(letter));
                (is_top_level && !value.starts_with('[') && !value.contains(['=', '?'])) || self.may_show(name, value)
            }
            None => true,
        };
        is_plain && !self.holds_credential(word)
    }

    fn show(
        &self,
        cwd: &Path,
        words: &[String],
        resume: &[String],
        env: &Env,
        unset: &[String],
    ) -> Result<Shown, Failure> {
        let (mut shown, route) = (Shown::default(), &self.name);
        let mut variables = Vec::new();
        for (name, value) in env {
            // Left to the terminal's own value, one of these would send a key to the wrong vendor or use the wrong account.
            let is_decisive = self.is_credential(name) || matches(&self.preset.variables.endpoints, name);
            if self.may_show(name, value) {
                variables.push((name.as_str(), Word::Text(value.clone())));
            } else if is_decisive && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
                shown.needs.push((format!("ROUTE_{name}"), format!("agents.{route}.env.{name}")));
                variables.push((name, Word::Variable(format!("ROUTE_{name}"))));
            } else {
                shown.left_out.push(name.clone());
            }
        }
        let mut command = Vec::new();
        for (at, word) in words.iter().enumerate() {
            let flag = words[..at].last().filter(|before| before.starts_with('-'));
            if at > 0 && (flag.is_some_and(|flag| is_secret_name(flag)) || !self.may_show_argument(word)) {
                let variable = format!("ROUTE_ARGUMENT_{at}");
                let lead = flag
                    .filter(|flag| self.preset.terminal.as_ref().is_some_and(|it| it.keeps.contains(flag)))
                    .unwrap_or(&words[0]);
                shown.needs.push((variable.clone(), format!("agents.{route}: {lead} …")));
                command.push(Word::Variable(variable));
            } else {
                command.push(Word::Text(word.clone()));
            }
        }
        command.extend(resume.iter().cloned().map(Word::Text));
        let write = if cfg!(windows) { powershell } else { posix };
        shown.line = write(&cwd.to_string_lossy(), &variables, unset, &command);
        // A terminal acts on these as they are pasted, whatever quotes are around them.
        if harmless(&shown.line) != shown.line || shown.line.contains(['\n', '\t']) {
            return Err(invalid(words!(
                "its command or its folder has a control character, so it cannot be pasted into a terminal safely",
                "其命令或文件夹含有控制字符，无法安全地粘贴到终端"
            )));
        }
        Ok(shown)
    }

    /// Whether the CLI keeps the session `id` under another project than `cwd`. It goes by names, and opens no file.
    pub fn keeps_elsewhere(&self, cwd: &Path, id: &str) -> bool {
        let Some(projects) = self.preset.terminal.as_ref().and_then(|it| it.projects.as_ref()) else { return false };
        let (env, real) = (self.environment.with(Env::new()), cwd.canonicalize().unwrap_or_else(|_| cwd.to_owned()));
        let folders = UserFiles { env: &env, cwd }.places(projects).into_iter().flat_map(std::fs::read_dir).flatten();
        let holders = folders.flatten().filter(|folder| folder.path().join(format!("{id}.jsonl")).exists());
        let holders: Vec<_> = holders.map(|folder| project_name(&folder.file_name().to_string_lossy())).collect();
        let is_here = |folder: &Path| holders.contains(&project_name(&folder.to_string_lossy()));
        // With this variable the folder's name says nothing of the project.
        !(holders.is_empty() || is_here(cwd) || is_here(&real) || env.contains_key("CLAUDE_CODE_PROJECT_DIR_NAME"))
    }
}

fn project_name(path: &str) -> String {
    let letter = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    path.encode_utf16().map(letter).take(MAX_PROJECT_NAME).collect()
}

/// An id goes into a command and a path, so it must not pass for an option or a folder.
pub fn check_session_id(id: &str) -> Result<(), Failure> {
    let is_plain = id.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.:@+=".contains(letter));
    if is_plain && (1..=256).contains(&id.len()) && !id.starts_with(['-', '.']) {
        return Ok(());
    }
    let id: String = id.chars().take(80).collect();
    Err(invalid(words!("{id:?} is no session id", "{id:?} 不是会话 ID")))
}

fn posix(cwd: &str, variables: &[(&str, Word)], unset: &[String], command: &[Word]) -> String {
    let quote = |text: &str| shlex::Quoter::new().allow_nul(true).quote(text).unwrap_or_default().into_owned();
    let write = |word: &Word| match word {
        Word::Text(text) => quote(text),
        Word::Variable(name) => format!("\"${{{name}:?}}\""),
    };
    let mut line = vec!["cd".to_owned(), quote(cwd), "&&".to_owned()];
    line.extend((!variables.is_empty() || !unset.is_empty()).then(|| "env".to_owned()));
    line.extend(unset.iter().map(|name| format!("-u {}", quote(name))));
    line.extend(variables.iter().map(|(name, value)| format!("{}={}", quote(name), write(value))));
    line.extend(command.iter().map(write));
    line.join(" ")
}

fn powershell(cwd: &str, variables: &[(&str, Word)], unset: &[String], command: &[Word]) -> String {
    // PowerShell takes each of these for a single quote.
    let doubled = |letter| std::iter::repeat_n(letter, if "'‘’‚‛".contains(letter) { 2 } else { 1 });
    let quote = |text: &str| format!("'{}'", text.chars().flat_map(doubled).collect::<String>());
    let write = |word: &Word| match word {
        Word::Text(text) => quote(text),
        Word::Variable(name) => format!("(Get-Item Env:{name} -ErrorAction Stop).Value"),
    };
    let set = |name: &str, value: &str| format!("[Environment]::SetEnvironmentVariable({}, {value})", quote(name));
    let mut line = vec![format!("Set-Location -LiteralPath {} -ErrorAction Stop", quote(cwd))];
    line.extend(unset.iter().map(|name| set(name, "''")));
    line.extend(variables.iter().map(|(name, value)| set(name, &write(value))));
    line.push(format!("& {}", command.iter().map(write).collect::<Vec<_>>().join(" ")));
    line.join("; ")
}
