//! Whether an agent has a process.

use super::Process;

pub enum Life {
    Parked,
    /// A slot has been asked for.
    Queued,
    Live(Box<Process>),
}

impl Life {
    pub fn process(&self) -> Option<&Process> {
        if let Self::Live(process) = self { Some(process) } else { None }
    }

    pub fn process_mut(&mut self) -> Option<&mut Process> {
        if let Self::Live(process) = self { Some(process) } else { None }
    }

    /// The process, unless it is being stopped.
    pub fn usable_process(&self) -> Option<&Process> {
        self.process().filter(|process| !process.is_stopping())
    }
}
