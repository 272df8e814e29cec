//! Roles: the settings, the row, and which route a subagent runs on.

mod catalog;
pub(crate) mod form;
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
pub use resolve::{Call, Choice, ChosenBy, Delegation, Fitted, ParentRoute};
pub(crate) use row::ROW_KEYS;
pub use row::{BackgroundMode, ToolOptions};
pub(crate) use settings::{FALLBACK_KEYS, FILTER_KEYS, ROLE_KEYS, SETTINGS_KEYS};
pub use settings::{FallbackRoute, Findings, Role, RoleSet, Settings};

use crate::common::words::{Words, words};

/// Names for an error message.
fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    listed_words(names).en
}

fn listed_words<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> Words {
    Some(crate::common::words::listed(names))
        .filter(|list| !list.is_empty())
        .map_or_else(|| words!("none", "无"), Words::from)
}
