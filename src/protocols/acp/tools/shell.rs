//! Gemini CLI's words for how a command ended, which is all that it gives of an exit code.

pub struct CommandResult {
    pub output: String,
    /// Absent if a signal ended it.
    pub exit_code: Option<i32>,
}

/// `None` for any other text.
pub fn report(text: &str) -> Option<CommandResult> {
    // Without `--debug`, Gemini CLI names the exit code only of a command that printed nothing.
    if let Some(code) = text.strip_prefix("Command exited with code: ") {
        return Some(CommandResult { output: String::new(), exit_code: Some(code.parse().ok()?) });
    }
    let mut rest = text.strip_prefix("Output: ")?;
    let mut last_line = |label: &str| {
        let (before, line) = rest.rsplit_once('\n')?;
        line.strip_prefix(label).inspect(|_| rest = before)
    };
    last_line("Process Group PGID: ")?;
    last_line("Background PIDs: ");
    let (signal, code) = (last_line("Signal: "), last_line("Exit Code: "));
    let output = if rest == "(empty)" { "" } else { rest };
    Some(match signal {
        Some(signal) => {
            CommandResult { output: format!("{output}\nSignal: {signal}").trim_start().to_owned(), exit_code: None }
        }
        None => CommandResult { output: output.to_owned(), exit_code: code.map_or(Some(0), |code| code.parse().ok()) },
    })
}
