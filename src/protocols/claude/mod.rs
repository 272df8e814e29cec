//! Claude Code's stream-json.
//!
//! [`Reader`] turns what the model says and does into events, and also serves one-shot routes. `resident` adds the
//! control channel and decides which turn a line belongs to.

mod background;
mod commands;
mod memory;
mod outcome;
mod reader;
mod requests;
mod resident;
mod settings;
mod tools;
mod wire;

pub(super) use outcome::denials;
pub(super) use reader::{Reader, Seen};
pub(super) use wire::user_message;

use super::{Protocol, Resume, Setup, Tuning};

pub fn protocol(setup: &Setup, resume: Option<Resume>, tuning: &Tuning) -> Box<dyn Protocol> {
    Box::new(resident::Resident::new(setup, resume, tuning))
}
