//! The script in which each CLI wraps a command.

use std::path::{Path, PathBuf};

use super::Cli;

const CLAUDE_COMMAND: &str = " && eval ";
const CLAUDE_FOLDER: &str = " && pwd -P >| ";
const GEMINI_START: &str = "shopt -u promptvars";
const GEMINI_JOBS: &str = "trap 'jobs -p > \"$_bgpids_file\"' EXIT\n";
/// Qwen Code adds these to the end of a commit's message and of a pull request's text.
const QWEN_CREDITS: [&str; 2] = ["\n\nCo-authored-by: ", "\n\nGenerated with Qwen Code"];

/// The command in `script`, if that has the form that the CLI is known to give it.
pub fn command(cli: Cli, script: &str) -> Option<String> {
    match cli {
        // With CLAUDE_CODE_SHELL_PREFIX, the usual script is the last argument of that program.
        Cli::Claude => evaluated(script).or_else(|| evaluated(&shlex::split(script)?.pop()?)),
        Cli::Gemini => {
            let (_, rest) = script.strip_prefix(GEMINI_START)?.split_once("(\n")?;
            let (command, _) = rest.rsplit_once("\n)")?;
            Some(command.trim_start().strip_prefix(GEMINI_JOBS).unwrap_or(command).to_owned())
        }
        Cli::Codex => match codex_start(script) {
            Some(start) => shlex::split(&script[start..])?.pop(),
            None => Some(script.to_owned()),
        },
        Cli::Vibe => Some(without_vibe_snapshot(script).to_owned()),
        Cli::Qwen | Cli::Opencode | Cli::Copilot => Some(script.to_owned()),
    }
}

fn evaluated(script: &str) -> Option<String> {
    let (quoted, folder) = script.split_once(CLAUDE_COMMAND)?.1.rsplit_once(CLAUDE_FOLDER)?;
    let [_] = shlex::split(folder)?[..] else { return None };
    let [command] = shlex::split(quoted.strip_suffix(" < /dev/null").unwrap_or(quoted))?.try_into().ok()?;
    Some(command)
}

/// Where the command begins in a script that first loads Codex's snapshot of the user's shell.
fn codex_start(script: &str) -> Option<usize> {
    Some(script.find("\nexec '").filter(|_| script.starts_with("__CODEX_") || script.starts_with("if . '"))? + 1)
}

/// Codex's script, in which those of `names` that are set keep their values across the snapshot. The shell may be any `sh`.
pub fn keeping_variables<'a>(script: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let (snapshot, command) = script.split_at(codex_start(script)?);
    let lines = |name| {
        let kept = format!("__kept_{name}");
        (format!("{kept}=${{{name}-}}\n"), format!("[ -z \"${kept}\" ] || export {name}=\"${kept}\"\n"))
    };
    let (keep, restore): (String, String) = names.map(lines).unzip();
    Some([&keep, snapshot, &restore, command].concat())
}

/// Mistral Vibe's script may begin with a line that loads the functions of the user's profile from a temporary file.
pub fn without_vibe_snapshot(script: &str) -> &str {
    let is_snapshot = |line: &str| line.starts_with("{ [ -r '") && line.ends_with("; } 2>&-");
    script.split_once('\n').filter(|(line, _)| is_snapshot(line)).map_or(script, |(_, command)| command)
}

/// Whether the CLI makes `command` of `approved`. For Qwen Code it errs towards yes, so `approved` is what must then be run.
pub fn comes_from(cli: Cli, command: &str, approved: &str) -> bool {
    let (command, approved) = (command.trim(), approved.trim());
    match cli {
        _ if command == approved => true,
        // It takes off a `bash -c`.
        Cli::Gemini => matches!(shlex::split(approved).as_deref(), Some([shell, flag, inner])
            if shell.ends_with("sh") && flag == "-c" && inner.trim() == command),
        Cli::Qwen => {
            let plain = |text: &str| {
                let text = QWEN_CREDITS.iter().fold(text.to_owned(), |text, credit| without(&text, credit));
                text.trim_end_matches(['&', ' ']).to_owned()
            };
            plain(command) == plain(approved)
        }
        Cli::Claude | Cli::Codex | Cli::Opencode | Cli::Copilot | Cli::Vibe => false,
    }
}

/// `text` without what lies from each `start` to the next quote.
fn without(text: &str, start: &str) -> String {
    let mut parts = text.split(start);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |kept, part| kept + part.find(['"', '\'']).map_or(part, |quote| &part[quote..]))
}

/// Whether this is Claude Code's record of the user's shell, which it keeps in its own folder.
pub fn is_claude_snapshot(script: &str) -> bool {
    let before_any_command = script.split("eval ").next().unwrap_or_default();
    before_any_command.lines().take(4).any(|line| line.trim_start().starts_with("SNAPSHOT_FILE="))
}

pub fn is_gemini_command(script: &str) -> bool {
    script.starts_with(GEMINI_START)
}

/// Gemini CLI's script lists its background jobs in a file that may not be writable, under ids that hold only in the sandbox.
pub fn without_job_list(script: &str) -> String {
    match script.split_once(GEMINI_JOBS) {
        Some((start, rest)) => format!("{start}{rest}"),
        None => script.replace("; pgrep -g 0 >", "; : pgrep -g 0 "),
    }
}

/// Claude Code's script ends by noting its folder in a file. Gives one that notes it in `instead`, and the file that was meant.
pub fn noting_folder_in(script: &str, instead: &Path) -> Option<(String, PathBuf)> {
    let (start, end) = script.rsplit_once(CLAUDE_FOLDER)?;
    let (file, closing) = if shlex::split(end).is_some() { (end, "") } else { (end.strip_suffix('\'')?, "'") };
    let [meant] = shlex::split(file)?.try_into().ok()?;
    let instead = shlex::try_quote(instead.to_str()?).ok()?;
    Some((format!("{start}{CLAUDE_FOLDER}{instead}{closing}"), meant.into()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn quoted(text: &str) -> String {
        format!("'{}'", text.replace('\'', r#"'"'"'"#))
    }

    #[test]
    fn variables_outlast_the_snapshot_of_codex_in_a_plain_sh() {
        let script = "__CODEX_X=1; export A=users B=users\nexec 'printenv' A B";
        let script = keeping_variables(script, ["A", "B"].into_iter()).unwrap();
        let ran = std::process::Command::new("sh")
            .args(["-c", &script])
            .env("A", "it's $ours")
            .env_remove("B")
            .output()
            .unwrap();
        assert_eq!((&ran.stdout[..], &ran.stderr[..]), (&b"it's $ours\nusers\n"[..], &b""[..]));
    }

    fn claude(command: &str) -> String {
        format!("source s || true && {{ 'eval' 'x'; }} && eval {} < /dev/null && pwd -P >| /t/cwd", quoted(command))
    }

    /// Commands made of the pieces of the CLIs' own scripts.
    fn commands() -> impl Strategy<Value = String> {
        let pieces = [
            CLAUDE_COMMAND,
            CLAUDE_FOLDER,
            GEMINI_JOBS,
            "\nexec '",
            "\nSNAPSHOT_FILE=",
            "(\n",
            "\n)",
            "'",
            "\"",
            "\\",
            "a",
        ];
        prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..8).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_command_passes_for_another_or_for_housekeeping(text in commands()) {
            let gemini = format!("{GEMINI_START} extglob; _bgpids_file=/t\n(\n  {GEMINI_JOBS}{text}\n)\n__code=$?\nexit $__code");
            let codex = format!("__CODEX_A=1\n\nexec '/bin/bash' -c {}", quoted(&text));
            for (cli, script) in [(Cli::Claude, claude(&text)), (Cli::Gemini, gemini), (Cli::Codex, codex)] {
                prop_assert_eq!(command(cli, &script), Some(text.clone()));
            }
            prop_assert!(!is_claude_snapshot(&claude(&text)));
            let (script, meant) = noting_folder_in(&claude(&text), Path::new("/in side")).expect("a folder is noted");
            prop_assert_eq!((command(Cli::Claude, &script), meant), (Some(text), "/t/cwd".into()));
        }
    }

    #[test]
    fn a_command_is_known_through_what_its_cli_does_to_it() {
        assert_eq!(
            command(Cli::Claude, &format!("'/my/prefix' {}", quoted(&claude("ls 'a'")))).as_deref(),
            Some("ls 'a'")
        );
        assert!(comes_from(Cli::Gemini, "touch a", "bash -c 'touch a'"));
        assert!(comes_from(Cli::Qwen, "git commit -m \"a\n\nCo-authored-by: Q <q@a>\"", "git commit -m \"a\""));
        assert!(comes_from(Cli::Qwen, "serve", "serve &"));
        for cli in [Cli::Claude, Cli::Codex, Cli::Gemini, Cli::Qwen, Cli::Opencode] {
            assert!(!comes_from(cli, "touch a; touch b", "touch a") && !comes_from(cli, "touch a", "touch a b"));
        }
    }
}
