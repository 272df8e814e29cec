//! The command line. `docs/command-line.md` describes it.

mod cli;

fn main() {
    #[cfg(unix)]
    {
        use dsh_supervisor::permissions::{sandbox, shell};
        dsh_supervisor::process::keep_if_asked(sandbox::confine_agent, sandbox::tracked::recover);
        shell::stand_in_if_asked();
        sandbox::exec_if_asked();
    }
    // Not a return: a thread may still be blocked on stdin.
    std::process::exit(cli::run() as i32)
}
