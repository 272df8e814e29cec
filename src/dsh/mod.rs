//! The logic of the dsh front end. `plugin/` makes the calls to dsh, and asks here what to make of them.

pub mod card;
pub mod chunks;
pub mod dialog;
mod feed;
pub mod playback;
pub mod player;
#[cfg(test)]
mod tests;
pub mod tool_request;
