//! Roles: the settings, the row, and which route a subagent runs on.

mod catalog;
mod form;
pub mod guidance;
mod host_filter;
pub mod import;
pub mod listing;
pub mod orchestrate;
mod resolve;
mod row;
mod settings;
pub mod starter;
#[cfg(test)]
mod tests;

pub use catalog::{Catalog, ProviderInfo};
pub use host_filter::HostFilter;
pub use resolve::{Call, Choice, Delegation, Fitted, Layer, ParentRoute};
pub use row::{BackgroundMode, Row};
pub use settings::{FallbackRoute, Findings, Role, Roster, Settings};

/// Names for an error message.
fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let names: Vec<&str> = names.into_iter().map(String::as_str).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
