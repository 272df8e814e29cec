//! Reads the `.cmd` files that npm, pnpm and Yarn write on Windows, to start their program without `cmd`.

use std::path::{MAIN_SEPARATOR, Path};

use super::Env;

/// What npm puts ahead of the program, to keep `cmd` from asking "Terminate batch job?".
const NPM_PRELUDE: &str = "endlocal & goto #_undefined_# 2>nul || title %comspec% & ";

#[derive(Debug, PartialEq)]
pub struct Shim {
    /// The program, and the arguments that go ahead of the caller's.
    pub words: Vec<String>,
    pub env: Env,
}

/// What `script` in `folder` would start, or nothing if it does more than a shim does.
pub fn read(script: &str, folder: &Path, env: &Env) -> Option<Shim> {
    let folder = format!("{}{MAIN_SEPARATOR}", folder.to_str()?);
    let mut scope = Scope { folder, env: env.clone() };
    let mut skipping: Option<bool> = None;
    let mut words = None;
    for line in script.trim_start_matches('\u{feff}').lines() {
        let line = line.trim().trim_start_matches('@');
        let lower = line.to_ascii_lowercase();
        let after = |prefix: &str| lower.starts_with(prefix).then(|| &line[prefix.len()..]);
        match lower.as_str() {
            ")" => skipping = None,
            ") else (" => skipping = Some(!skipping?),
            _ if skipping == Some(true) => {}
            "" | "echo off" | "setlocal" | "goto start" | "exit /b" | "call :find_dp0" => {}
            _ if lower.starts_with(':') || lower.starts_with("rem ") || lower.starts_with("set pathext=%") => {}
            _ if words.is_some() => return None,
            _ if let Some(assignment) = after("set ") => scope.assign(assignment)?,
            _ if let Some(condition) = after("if ").filter(|_| skipping.is_none()) => {
                skipping = Some(!scope.holds(condition.strip_suffix(" (")?)?);
            }
            _ => words = Some(scope.words(after(NPM_PRELUDE).map_or(Some(line), |rest| rest.rsplit(" & ").next())?)?),
        }
    }
    scope.env.retain(|name, _| name != "dp0" && name != "_prog");
    Some(Shim { words: words?, env: scope.env })
}

struct Scope {
    folder: String,
    env: Env,
}

impl Scope {
    fn value(&self, name: &str) -> Option<&str> {
        self.env.iter().find_map(|(other, value)| other.eq_ignore_ascii_case(name).then_some(value.as_str()))
    }

    fn assign(&mut self, assignment: &str) -> Option<()> {
        let (name, value) = assignment.trim_matches('"').split_once('=').filter(|(name, _)| !name.starts_with('/'))?;
        let value = self.expand(value)?;
        self.env.retain(|other, _| !other.eq_ignore_ascii_case(name));
        self.env.insert(name.to_owned(), value);
        Some(())
    }

    fn holds(&self, condition: &str) -> Option<bool> {
        let (test, rest) = condition.split_once(' ')?;
        match test.to_ascii_lowercase().as_str() {
            "not" => self.holds(rest).map(|holds| !holds),
            "defined" => Some(self.value(rest).is_some()),
            "exist" => Some(Path::new(&self.expand(rest.trim_matches('"'))?).exists()),
            _ => None,
        }
    }

    fn expand(&self, text: &str) -> Option<String> {
        let Some((before, rest)) = text.split_once('%') else { return Some(text.to_owned()) };
        let (value, rest) = match rest.strip_prefix("~dp0") {
            Some(rest) => (self.folder.as_str(), rest),
            None => {
                let (name, rest) = rest.split_once('%')?;
                let is_plain =
                    name.starts_with(|first: char| first.is_alphabetic() || first == '_') && !name.contains(':');
                (is_plain.then(|| self.value(name).unwrap_or_default())?, rest)
            }
        };
        Some([before, value, &self.expand(rest)?].concat())
    }

    fn words(&self, line: &str) -> Option<Vec<String>> {
        let mut words = Vec::new();
        let mut rest = line.strip_suffix("%*")?.trim();
        while !rest.is_empty() {
            let (word, tail) = match rest.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"').filter(|(_, tail)| tail.is_empty() || tail.starts_with(' '))?,
                None => Some(rest.split_once(' ').unwrap_or((rest, "")))
                    .filter(|(word, _)| !word.contains(['"', '&', '|', '<', '>', '^']))?,
            };
            words.push(self.expand(word)?);
            rest = tail.trim_start();
        }
        Some(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NPM: &str = include_str!("../../tests/windows/npm-shim.cmd");
    const PNPM: &str = "@SETLOCAL\r\n@IF NOT DEFINED NODE_PATH (\r\n  @SET \"NODE_PATH=C:\\a\"\r\n) ELSE (\r\n  \
                        @SET \"NODE_PATH=C:\\a;%NODE_PATH%\"\r\n)\r\n@IF EXIST \"%~dp0\\node.exe\" (\r\n  \
                        \"%~dp0\\node.exe\"  \"%~dp0\\..\\cli.js\" %*\r\n) ELSE (\r\n  \
                        @SET PATHEXT=%PATHEXT:;.JS;=;%\r\n  node  \"%~dp0\\..\\cli.js\" %*\r\n)\r\n";

    fn in_folder(rest: &str) -> String {
        format!("R & D 100%{MAIN_SEPARATOR}{rest}")
    }

    fn shim(script: &str, env: &[(&str, &str)]) -> Option<Shim> {
        let env = env.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect();
        read(script, Path::new("R & D 100%"), &env)
    }

    #[test]
    fn an_npm_shim_gives_its_interpreter_and_script() {
        let words = vec!["node".into(), in_folder("\\node_modules\\agent\\cli.js")];
        assert_eq!(shim(NPM, &[]), Some(Shim { words, env: Env::new() }));
    }

    #[test]
    fn a_pnpm_shim_also_sets_its_variables() {
        let found = shim(PNPM, &[("Node_Path", "D:\\b")]).unwrap();
        assert_eq!(found.words, ["node".into(), in_folder("\\..\\cli.js")]);
        assert_eq!(found.env, Env::from([("NODE_PATH".into(), "C:\\a;D:\\b".into())]));
        assert_eq!(shim(PNPM, &[]).unwrap().env["NODE_PATH"], "C:\\a");
    }

    #[test]
    fn a_one_line_shim_gives_its_program() {
        assert_eq!(shim("@\"%~dp0a.exe\" --acp   %*", &[]).unwrap().words, [in_folder("a.exe"), "--acp".into()]);
    }

    #[test]
    fn a_script_that_does_more_is_no_shim() {
        for script in
            ["", "cd x\r\nagent %*", "agent %1 %2 %*", "login && agent %*", "agent %*\r\nlogout", "set /p A=\r\nb %*"]
        {
            assert_eq!(shim(script, &[]), None, "{script}");
        }
    }
}
