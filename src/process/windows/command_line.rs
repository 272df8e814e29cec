//! Turns a spec into the one string that Windows starts a program with, keeping `cmd` away from its text.

use std::path::Path;

use crate::common::failure::{Cause, Failure};
use crate::process::spec::{SpawnSpec, find, refusal, too_long};
use crate::process::{shim, variable};

const LIMIT: usize = 32_766;
const CMD_LIMIT: usize = 8_191;
const CMD_OPERATORS: [&str; 8] = ["&", "&&", "|", "||", "<", ">", ">>", "2>&1"];
const CMD_SYNTAX: [char; 10] = ['\n', '\r', '"', '%', '!', '^', '&', '|', '<', '>'];
/// Yarn's shims call other shims.
const NESTED_SHIMS: usize = 4;

/// Changes `spec` to the program that is really to run, and gives its command line.
pub fn settle(spec: &mut SpawnSpec) -> Result<String, Failure> {
    for _ in 0..NESTED_SHIMS {
        if skip_cmd(spec).or_else(|| skip_shim(spec)).is_none() {
            break;
        }
    }
    let program = quoted(&spec.program.to_string_lossy(), true);
    let (line, limit) = if is_batch(&spec.program) {
        let args = through_cmd(&spec.program, &spec.args)?;
        spec.program = Path::new(variable(&spec.env, "SystemRoot").unwrap_or(r"C:\Windows")).join(r"System32\cmd.exe");
        (format!("cmd /d /s /c \"{program}{args}\""), CMD_LIMIT)
    } else if let Some([script, args @ ..]) = after_cmd_flags(spec) {
        // The word after /c is the user's own script.
        (format!("cmd /d /s /c \"{script}{}\"", through_cmd(&spec.program, args)?), CMD_LIMIT)
    } else {
        (spec.args.iter().fold(program, |line, arg| line + " " + &quoted(arg, false)), LIMIT)
    };
    match line.encode_utf16().count() {
        size if size > limit => Err(too_long("the command line", size, limit, "characters")),
        _ => Ok(line),
    }
}

fn is_batch(program: &Path) -> bool {
    program.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("cmd") || ending.eq_ignore_ascii_case("bat"))
}

/// What follows `cmd /c`.
fn after_cmd_flags(spec: &SpawnSpec) -> Option<&[String]> {
    spec.program.file_stem().filter(|name| name.eq_ignore_ascii_case("cmd"))?;
    let flag = spec.args.iter().position(|arg| arg.eq_ignore_ascii_case("/c"))?;
    Some(&spec.args[flag + 1..])
}

/// The last argument may be a prompt, so it never counts.
fn is_operator(args: &[String], index: usize) -> bool {
    index + 1 < args.len() && CMD_OPERATORS.contains(&args[index].as_str())
}

/// `cmd /c agent ...` needs no `cmd`.
fn skip_cmd(spec: &mut SpawnSpec) -> Option<()> {
    let (program, args) = after_cmd_flags(spec)?.split_first()?;
    if (0..args.len()).any(|index| is_operator(args, index)) {
        return None;
    }
    (spec.program, spec.args) = (find(program, &spec.env, &spec.cwd)?, args.to_vec());
    Some(())
}

fn skip_shim(spec: &mut SpawnSpec) -> Option<()> {
    let script = std::fs::read_to_string(is_batch(&spec.program).then_some(&spec.program)?).ok()?;
    let shim = shim::read(&script, spec.program.parent()?, &spec.env)?;
    let (program, args) = shim.words.split_first()?;
    spec.program = find(program, &shim.env, &spec.cwd)?;
    spec.args.splice(..0, args.iter().cloned());
    spec.env = shim.env;
    Some(())
}

/// The arguments, each after a space, if `cmd` would take them as plain text.
fn through_cmd(program: &Path, args: &[String]) -> Result<String, Failure> {
    let word = |(index, arg): (usize, &String)| {
        if is_operator(args, index) && !is_batch(program) {
            Ok(format!(" {arg}"))
        } else if let Some(syntax) = arg.chars().find(|it| CMD_SYNTAX.contains(it)) {
            let message =
                format!("`{}` needs cmd, which would act on the {syntax:?} in an argument", program.display());
            Err(refusal(Cause::Invalid, message)
                .hint("Set `command` to the program that the script starts, or set `promptVia: stdin`."))
        } else {
            Ok(format!(" {}", quoted(arg, arg.contains(['(', ')', ',', ';', '=']))))
        }
    };
    args.iter().enumerate().map(word).collect()
}

/// By the rules of `CommandLineToArgvW`: backslashes are doubled only ahead of a quote.
fn quoted(arg: &str, always: bool) -> String {
    if !always && !arg.is_empty() && !arg.contains(|it: char| it.is_whitespace() || it == '"') {
        return arg.to_owned();
    }
    let escaped = arg.split('"').map(|piece| [piece, &piece[piece.trim_end_matches('\\').len()..]].concat());
    format!("\"{}\"", escaped.collect::<Vec<_>>().join("\\\""))
}
