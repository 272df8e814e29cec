//! Parses the arguments, calls the library, prints.

mod arguments;
mod ask;
mod changes;
mod commands;
mod compare;
mod conversation;
mod demo;
mod doctor;
mod history;
mod input;
#[cfg(unix)]
mod launcher;
mod limits;
mod mcp;
mod print;
mod prompt;
mod serve;
mod setup;
mod signals;
mod start;
mod summary;
mod table;
mod target;
mod terminal;
mod work;

use clap::{CommandFactory, Parser};
use dsh_supervisor::common::failure::{Cause, Failure, Stage};

use self::arguments::Arguments;
use self::conversation::Conversation;
use self::setup::Setup;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Denied = 3,
    Timeout = 124,
    Interrupted = 130,
}

impl From<&Failure> for Code {
    fn from(failure: &Failure) -> Self {
        match (failure.cause, failure.stage) {
            (Cause::Timeout, _) => Self::Timeout,
            (Cause::Invalid, _) | (_, Stage::Config) => Self::Usage,
            _ => Self::Failed,
        }
    }
}

pub fn run() -> Code {
    #[cfg(unix)]
    launcher::follow();
    let arguments = Arguments::parse();
    dsh_supervisor::runtime::log::init();
    dispatch(arguments).unwrap_or_else(|failure| {
        let hint = failure.hint.as_ref().map_or_else(String::new, |hint| format!("\n{}", hint.en));
        print::aside(print::ERROR, &format!("dsh-supervisor: {failure}{hint}\n"));
        Code::from(&failure)
    })
}

fn dispatch(arguments: Arguments) -> Result<Code, Failure> {
    match arguments {
        Arguments::Run { turn, prompt, wait_for_stdin } => block_on(Conversation::run(turn, prompt, wait_for_stdin)),
        Arguments::Chat { turn } => block_on(Conversation::chat(turn)),
        Arguments::Commands(options) => block_on(commands::list(options)),
        Arguments::Terminal(options) => block_on(terminal::open(options)),
        Arguments::Sessions(options) => block_on(terminal::list(options)),
        Arguments::Doctor { config } => block_on(doctor::examine_all(config.file.as_deref())),
        Arguments::Mcp { config, access } => block_on(mcp::serve(config.file.as_deref(), access)),
        Arguments::Serve => block_on(serve::serve()),
        Arguments::Compare(options) => block_on(compare::run(options)),
        Arguments::Work(command) => block_on(work::run(command)),
        Arguments::History(options) => history::show(&options),
        Arguments::Relay { socket } => block_on(mcp::relay(&socket)),
        Arguments::StartServer => dsh_supervisor::process::server::start().map(|()| Code::Done).map_err(fault),
        Arguments::Completions { shell } => {
            let mut script = Vec::new();
            // The generators would offer the hidden commands too.
            let all = Arguments::command();
            let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
            let mut command =
                clap::Command::new("dsh-supervisor").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
            clap_complete::generate(shell, &mut command, "dsh-supervisor", &mut script);
            std::io::Write::write_all(&mut std::io::stdout(), &script).map(|()| Code::Done).map_err(fault)
        }
        Arguments::DemoAgent => {
            demo::serve();
            Ok(Code::Done)
        }
    }
}

/// The actors get a thread of their own, so that timeouts and signals still work while this one waits for stdout.
fn block_on(command: impl Future<Output = Result<Code, Failure>>) -> Result<Code, Failure> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().map_err(fault)?;
    let outcome = runtime.block_on(command);
    runtime.shutdown_background();
    outcome
}

fn bad_usage(message: impl Into<String>) -> Failure {
    Failure::new(Stage::Config, Cause::Invalid, message)
}

fn fault(error: std::io::Error) -> Failure {
    Failure::new(Stage::Turn, Cause::Internal, error.to_string())
}
