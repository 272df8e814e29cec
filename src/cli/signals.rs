//! The signals that end the command line.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dsh_supervisor::actors::Supervisor;
use signal_hook::consts::{SIGINT, SIGTERM};
use tokio::sync::watch;

use super::Code;

/// After a signal has ended the agent, how long stdout gets to take the last events.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// Ends the agent and then this process, even if the main thread is blocked on stdin or stdout.
pub fn end_conversation(
    supervisor: &Supervisor,
    session: &str,
    survives_ctrl_c: &Arc<AtomicBool>,
) -> io::Result<watch::Receiver<bool>> {
    let (interrupt, interrupted) = watch::channel(false);
    let (supervisor, session, survives_ctrl_c) = (supervisor.clone(), session.to_owned(), survives_ctrl_c.clone());
    let runtime = tokio::runtime::Handle::current();
    listen(move |signal| {
        if signal == SIGINT && survives_ctrl_c.swap(false, Ordering::SeqCst) {
            return supervisor.stop(&session);
        }
        // A second signal does not wait: the keeper finishes the job.
        if interrupt.send_replace(true) {
            std::process::exit(Code::Interrupted as i32);
        }
        let last_words = if supervisor.holds(&session) { LAST_WORDS } else { Duration::ZERO };
        let supervisor = supervisor.clone();
        runtime.spawn(async move {
            supervisor.shutdown().await;
            tokio::time::sleep(last_words).await;
            std::process::exit(Code::Interrupted as i32)
        });
    })?;
    Ok(interrupted)
}

/// Calls `handle` for each signal, on a thread of its own.
#[cfg(unix)]
pub fn listen(mut handle: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    use signal_hook::consts::SIGHUP;

    // SAFETY: a null action only asks, and all zeroes is a valid `sigaction`.
    let is_under_nohup = unsafe {
        let mut action: nix::libc::sigaction = std::mem::zeroed();
        nix::libc::sigaction(SIGHUP, std::ptr::null(), &raw mut action);
        action.sa_sigaction == nix::libc::SIG_IGN
    };
    let wanted = [SIGINT, SIGTERM].into_iter().chain((!is_under_nohup).then_some(SIGHUP));
    let mut signals = signal_hook::iterator::Signals::new(wanted)?;
    std::thread::spawn(move || signals.forever().for_each(&mut handle));
    Ok(())
}

/// On Windows, signal-hook can only set a flag.
#[cfg(windows)]
pub fn listen(mut handle: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    use std::sync::atomic::AtomicUsize;

    let latest = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, latest.clone(), signal as usize)?;
    }
    std::thread::spawn(move || {
        loop {
            match latest.swap(0, Ordering::SeqCst) {
                0 => std::thread::sleep(Duration::from_millis(50)),
                signal => handle(signal as i32),
            }
        }
    });
    Ok(())
}
