//! The targets run the same conversations as the seeded property tests.

#[path = "../../tests/rust/protocols/exercise.rs"]
mod exercise;

pub use exercise::*;
