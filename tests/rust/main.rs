//! The integration tests, as one binary.

mod actors;
#[cfg(target_os = "linux")]
mod keeper;
mod protocols;
