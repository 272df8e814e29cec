//! Tracing to stderr, switched on by `DSH_SUPERVISOR_LOG`.

use tracing::Level;

use crate::common::events::Finish;
use crate::common::secrets::Redacted;

/// The variable names a level; any other value means `info`.
pub fn init() {
    let Some(level) = std::env::var("DSH_SUPERVISOR_LOG").ok().filter(|level| !level.is_empty()) else { return };
    let level = level.parse().unwrap_or(Level::INFO);
    // A subscriber that the embedding program has set stays.
    let _ = tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr).try_init();
}

/// The only trace that quotes an agent.
pub(crate) fn turn_ended(turn: u32, finish: &Redacted<Finish>) {
    tracing::info!(turn, finish = ?**finish, "turn ended");
}
