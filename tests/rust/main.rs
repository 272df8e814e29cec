//! The integration tests, as one binary.

mod actors;
mod delegation;
mod imports;
#[cfg(target_os = "linux")]
mod keeper;
mod protocols;
mod secrets;
