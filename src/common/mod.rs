//! The types that every other folder shares. Nothing here imports from another folder.

pub mod access;
pub mod commands;
pub mod delegation_tool;
pub mod describe;
pub mod events;
pub mod failure;
pub mod flat_words;
pub mod isolation;
pub mod quota;
pub mod reason;
pub mod schema;
pub mod secrets;
pub mod status;
pub mod turn;
pub mod words;
