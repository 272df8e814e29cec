//! The integration tests, as one binary.

#[cfg(target_os = "linux")]
mod keeper;
mod protocols;
