//! Ties this process to the npm package's Node launcher, which cannot pass SIGKILL on.

use std::fs::File;
use std::io;
use std::os::fd::FromRawFd;

use super::Code;

/// Exits when the pipe that the launcher holds as descriptor 3 closes. The keepers then end the agents.
pub fn follow() {
    if std::env::var_os("DSH_SUPERVISOR_LAUNCHED").is_some() {
        // SAFETY: the launcher sets the variable only with that descriptor open, and nothing else here uses it.
        let mut lifeline = unsafe { File::from_raw_fd(3) };
        std::thread::spawn(move || {
            let _ = io::copy(&mut lifeline, &mut io::sink());
            std::process::exit(Code::Interrupted as i32)
        });
    }
}
