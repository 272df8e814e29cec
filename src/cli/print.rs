//! Prints a turn: the reply on stdout and the rest on stderr, or every event as JSON.

use std::io::{self, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};
use dsh_supervisor::common::events::{Event, Finish, Notice, NoticeKind, Refusal, TodoStatus, Tool, ToolStatus, Usage};

use dsh_supervisor::common::describe::harmless;

use super::summary::LastEvent;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const ERROR: Style = AnsiColor::Red.on_default();

/// Writes to stderr, in `style` where that can be shown. A closed stderr stops nothing.
pub fn aside(style: Style, text: &str) {
    _ = write!(anstream::stderr(), "{style}{}{style:#}", harmless(text));
}

/// What the cursor stands at the end of.
#[derive(Clone, Copy, PartialEq)]
enum OpenLine {
    None,
    Reply,
    Aside,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// The reply as it comes, with the tools on stderr.
    Stream,
    /// Only the final answer.
    Answer,
    Json,
}

pub struct Printer {
    pub format: Format,
    stdout_is_terminal: bool,
    /// Reasoning and usage are for a person who is watching.
    is_watched: bool,
    open: OpenLine,
    usage: Usage,
    unwritten: Vec<u8>,
}

impl Printer {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            stdout_is_terminal: io::stdout().is_terminal(),
            is_watched: io::stderr().is_terminal() && format == Format::Stream,
            open: OpenLine::None,
            usage: Usage::default(),
            unwritten: Vec::new(),
        }
    }

    /// Blocks until stdout has taken it all, which is what slows an agent down to its reader. A turn's end is left to
    /// [`Self::finish`].
    pub fn print(&mut self, events: &[Event]) -> io::Result<()> {
        for event in events.iter().filter(|event| !matches!(event, Event::Finish(_))) {
            if self.format == Format::Json { self.json(event) } else { self.describe(event) }?;
        }
        self.flush()
    }

    pub fn finish(&mut self, last: &LastEvent) -> io::Result<()> {
        if self.format == Format::Json { self.json(last) } else { self.describe_end(last.finish) }?;
        self.flush()?;
        if let Finish::Failed { failure } = last.finish {
            aside(ERROR, &format!("{failure}\n"));
        }
        Ok(())
    }

    /// Prints the final answer, unless it was printed as it came.
    pub fn answer(&mut self, answer: &str) -> io::Result<()> {
        if self.format == Format::Answer && !answer.is_empty() {
            self.reply(answer)?;
        }
        self.end_line()
    }

    fn json(&mut self, event: &impl serde::Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.unwritten, event)?;
        self.unwritten.push(b'\n');
        Ok(())
    }

    fn reply(&mut self, text: &str) -> io::Result<()> {
        self.continue_line(OpenLine::Reply, text)?;
        let text = if self.stdout_is_terminal { harmless(text) } else { text.into() };
        self.unwritten.extend_from_slice(text.as_bytes());
        Ok(())
    }

    /// Shows a question, and leaves the cursor after it.
    pub fn ask(&mut self, question: &str) -> io::Result<()> {
        self.end_line()?;
        aside(STRONG, question);
        Ok(())
    }

    /// Writes a line of its own to stderr.
    pub fn tell(&mut self, style: Style, text: &str) -> io::Result<()> {
        self.end_line()?;
        aside(style, &format!("{text}\n"));
        Ok(())
    }

    fn describe(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::Text { .. } if self.format == Format::Answer => {}
            Event::Tool(tool) if self.format == Format::Answer && tool.refused.is_none() => {}
            Event::Text { text } => self.reply(text)?,
            Event::Reasoning { text } if self.is_watched && self.stdout_is_terminal => {
                self.continue_line(OpenLine::Aside, text)?;
                self.flush()?;
                aside(FAINT, text);
            }
            Event::Tool(tool) => self.describe_tool(tool)?,
            Event::Usage(usage) => self.usage += *usage,
            Event::Route(on) => self.tell(FAINT, &format!("[{} answers]", on.route))?,
            Event::Notice(Notice { kind: NoticeKind::Denied, text, .. }) => {
                self.tell(WARNING, &format!("{}\nHere, --access and --plan set the session's permissions.", text.en))?;
            }
            Event::Notice(notice) => self.tell(WARNING, &notice.text.en)?,
            Event::Reasoning { .. }
            | Event::Structured { .. }
            | Event::Request(_)
            | Event::Withdrawn { .. }
            | Event::Finish(_) => {}
        }
        Ok(())
    }

    fn describe_tool(&mut self, tool: &Tool) -> io::Result<()> {
        let title = tool.title.lines().next().unwrap_or(&tool.name);
        if let Some(refusal) = tool.refused {
            let word = if refusal == Refusal::Rejected { "rejected" } else { "denied" };
            return self.tell(WARNING, &format!("[{word}] {title}"));
        }
        match (tool.status, tool.exit_code) {
            (ToolStatus::Running, _) => self.tell(FAINT, &format!("[tool] {title}")),
            (ToolStatus::Done, _) => tool.todos.iter().flatten().try_for_each(|todo| {
                let mark = match todo.status {
                    TodoStatus::Pending => ' ',
                    TodoStatus::InProgress => '>',
                    TodoStatus::Completed => 'x',
                    TodoStatus::Cancelled => '-',
                };
                self.tell(FAINT, &format!("  [{mark}] {}", todo.text))
            }),
            (ToolStatus::Failed, None) => self.tell(WARNING, &format!("[failed] {title}")),
            (ToolStatus::Failed, Some(code)) => self.tell(WARNING, &format!("[exit code {code}] {title}")),
        }
    }

    fn describe_end(&mut self, finish: &Finish) -> io::Result<()> {
        self.end_line()?;
        let usage = std::mem::take(&mut self.usage);
        match finish {
            Finish::MaxTokens => self.tell(WARNING, "The model reached its output limit, so the reply is cut short."),
            Finish::Cancelled => self.tell(WARNING, "Cancelled."),
            Finish::Done if self.is_watched && usage.total() > 0 => {
                let (input, output) = (usage.total() - usage.output_tokens, usage.output_tokens);
                let cost = usage.cost_usd.map_or_else(String::new, |cost| format!(", ${cost:.4}"));
                self.tell(FAINT, &format!("[{input} tokens in, {output} out{cost}]"))
            }
            Finish::Done | Finish::Failed { .. } => Ok(()),
        }
    }

    fn continue_line(&mut self, kind: OpenLine, text: &str) -> io::Result<()> {
        if self.open != kind {
            self.end_line()?;
        }
        self.open = if text.ends_with('\n') { OpenLine::None } else { kind };
        Ok(())
    }

    fn end_line(&mut self) -> io::Result<()> {
        match std::mem::replace(&mut self.open, OpenLine::None) {
            OpenLine::Reply => self.unwritten.push(b'\n'),
            OpenLine::Aside => aside(PLAIN, "\n"),
            OpenLine::None => {}
        }
        self.flush()
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        let written = stdout.write_all(&self.unwritten).and_then(|()| stdout.flush());
        self.unwritten.clear();
        written
    }
}
