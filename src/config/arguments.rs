//! Makes sense of the arguments that a user gives a preset's CLI.

use std::path::Path;

use super::preset::{Form, Preset};

/// `--flag=value` as its two halves.
fn split(arg: &str) -> (&str, Option<&str>) {
    match arg.split_once('=') {
        Some((flag, value)) if flag.starts_with('-') => (flag, Some(value)),
        _ => (arg, None),
    }
}

pub fn has_flag(args: &[String], wanted: &str) -> bool {
    args.iter().any(|arg| split(arg).0 == wanted)
}

/// Whether `args` hold one that only this form takes.
pub fn are_marked(args: &[String], form: &Form) -> bool {
    form.marks.iter().any(|mark| has_flag(args, mark))
}

fn is_cli(word: &str, preset: &Preset) -> bool {
    let name = Path::new(word).file_stem().unwrap_or_default().to_string_lossy();
    let name = name.split('@').next().unwrap_or_default();
    name == preset.id || preset.program.as_deref() == Some(name)
}

/// Whether `command` says where the CLI is, and nothing about how to run it, so that its route keeps the preset of its name.
pub fn only_locates(command: &[String], preset: &Preset) -> bool {
    !preset.yields_name && (command.len() == 1 || command.last().is_some_and(|last| is_cli(last, preset)))
}

/// Takes the CLI's own arguments off `command`, and leaves those of a wrapper before it, as in `npx -y codex`.
pub fn take_tail(command: &mut Vec<String>, preset: &Preset) -> Vec<String> {
    let is_subcommand = |word: &String| {
        !word.starts_with('-')
            && [&preset.resident, &preset.one_shot].iter().any(|form| form.args.first() == Some(word))
    };
    let after_cli = command.iter().position(|word| is_cli(word, preset)).map(|at| at + 1);
    let tail = after_cli.or_else(|| command.iter().skip(1).position(is_subcommand).map(|at| at + 1));
    command.split_off(tail.unwrap_or(command.len()))
}

/// Takes out the flags that choose a permission mode, so that read-only can still cap it. Gives the last one's mode.
pub fn take_mode(args: &mut Vec<String>, preset: &Preset) -> Option<String> {
    let mut mode = None;
    let mut rest = std::mem::take(args).into_iter();
    while let Some(arg) = rest.next() {
        let (flag, value) = split(&arg);
        match preset.mode_flags.get(flag) {
            Some(Some(_)) if value == Some("false") => {}
            Some(Some(named)) => mode = Some(named.clone()),
            Some(None) => mode = Some(value.map(str::to_owned).or_else(|| rest.next()).unwrap_or_default()),
            None => args.push(arg),
        }
    }
    mode
}

/// Takes out a flag that has one value, and gives the last value.
pub fn take_value(args: &mut Vec<String>, flag: &str) -> Option<String> {
    let mut last = None;
    while let Some(at) = args.iter().position(|arg| split(arg).0 == flag) {
        let arg = args.remove(at);
        last = split(&arg).1.map(str::to_owned).or_else(|| (at < args.len()).then(|| args.remove(at)));
    }
    last
}

/// The values of each of `flags`.
pub fn values(args: &[String], flags: &[String]) -> Vec<String> {
    let mut taking = false;
    let value = |arg: &String| {
        let (flag, value) = if arg.starts_with('-') { split(arg) } else { return taking.then(|| arg.clone()) };
        taking = flags.iter().any(|wanted| wanted == flag);
        value.filter(|_| taking).map(str::to_owned)
    };
    args.iter().filter_map(value).collect()
}

/// Takes out each of `flags` with all its values.
pub fn drop_flags(args: &mut Vec<String>, flags: &[String]) {
    let mut dropping = false;
    args.retain(|arg| {
        if arg.starts_with('-') {
            dropping = flags.iter().any(|flag| flag == split(arg).0);
        }
        !dropping
    });
}

/// Takes off the end what must stay next to the prompt: `-`, `--`, or the flag whose value the prompt is.
pub fn take_ending(args: &mut Vec<String>, prompt_flags: &[String]) -> Vec<String> {
    let ends = |arg: &String| matches!(arg.as_str(), "-" | "--" | "--prompt") || prompt_flags.contains(arg);
    args.split_off(args.iter().rposition(|arg| !ends(arg)).map_or(0, |at| at + 1))
}

/// `more` without the flags that `args` already have, which a CLI may refuse to take twice.
pub fn without_repeats(more: &[String], args: &[String]) -> Vec<String> {
    let repeated: Vec<_> = more.iter().filter(|arg| arg.starts_with("--") && has_flag(args, arg)).cloned().collect();
    let mut more = more.to_vec();
    drop_flags(&mut more, &repeated);
    more
}
