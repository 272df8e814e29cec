//! The signals that end the command line.

use std::io;

pub use signal_hook::consts::SIGINT;
use signal_hook::consts::SIGTERM;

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
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    let latest = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, latest.clone(), signal as usize)?;
    }
    std::thread::spawn(move || {
        loop {
            match latest.swap(0, Ordering::SeqCst) {
                0 => std::thread::sleep(std::time::Duration::from_millis(50)),
                signal => handle(signal as i32),
            }
        }
    });
    Ok(())
}
