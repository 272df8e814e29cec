//! The logic of the dsh front end. `plugin/` makes the calls to dsh, and asks here what to make of them.

pub mod card;
pub mod changes;
pub mod chunks;
pub mod detour;
pub mod dialog;
pub mod elsewhere;
mod feed;
pub mod history;
pub mod live;
pub mod model_lists;
pub mod notices;
pub mod patches;
pub mod playback;
pub mod player;
pub mod roles;
pub mod settings;
#[cfg(test)]
mod tests;
pub mod tool_request;
