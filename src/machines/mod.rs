//! The link to a supervisor on another machine. `docs/machines.md` describes it.
//!
//! *Home* is the host that has the conversation, and the *far end* is `dsh-supervisor serve`.

mod greeting;
mod kubernetes;
mod links;
mod mux;
mod open;
mod ssh;
#[cfg(test)]
mod tests;
pub mod wire;

pub use self::links::{Connection, Links, accept};
pub use self::mux::{Channel, Closed, Receiver, Sender};
pub use self::open::Opener;
