//! The decisions that the actors carry out. Pure: time comes in as an argument.

pub mod admission;
pub mod placement;
pub mod pools;
pub mod restart;
