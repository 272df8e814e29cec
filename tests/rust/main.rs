//! The integration tests, as one binary.

mod actors;
mod delegation;
#[cfg(target_os = "linux")]
mod keeper;
mod protocols;
