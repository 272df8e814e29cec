//! The parts of an agent's state. Each keeps its own rules; the handlers in the folder above combine them.

mod approvals;
mod failover;
mod job;
mod launch;
mod life;
mod notices;
mod open_turns;
mod own_turns;
mod process;
mod queue;
mod record;
mod registration;
mod shell;
mod timer;
mod turn;

pub use approvals::PassedUp;
pub use failover::{Candidate, Failover, Orders, Transit};
pub use job::{Job, check_images, check_prompt};
pub use launch::PreparedLaunch;
pub use life::Life;
pub use notices::PendingNotices;
pub use open_turns::OpenTurns;
pub use own_turns::{MAX_UNPROMPTED_BYTES, OwnTurns};
pub use process::{Phase, Process, ProcessDeadline};
pub use queue::{MAX_WAITING_TURNS, TurnQueue};
pub use record::ResumeRecord;
pub use registration::Registration;
pub use shell::Shell;
pub use timer::Timer;
pub use turn::{OpenTurn, Progress, TurnDeadline};
