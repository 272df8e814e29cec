//! The model providers and transports that dsh has.

use serde::Deserialize;
use ts_rs::TS;

use super::listed;

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[ts(export, export_to = "roles.ts")]
pub struct Catalog {
    pub providers: Vec<ProviderInfo>,
    /// Such as `spawn` and `fork`.
    pub transports: Vec<String>,
}

#[derive(Debug, Clone, Deserialize, TS)]
#[ts(export, export_to = "roles.ts")]
pub struct ProviderInfo {
    pub id: String,
    /// Advisory: a provider may serve others too.
    pub models: Vec<String>,
    /// An agent CLI.
    pub external: bool,
}

/// The item with exactly this name, else the one that differs only in letter case.
pub(super) fn named<'a, T>(items: &'a [T], name: &str, name_of: impl Fn(&T) -> &str) -> Option<&'a T> {
    let exact = items.iter().find(|item| name_of(item) == name);
    exact.or_else(|| items.iter().find(|item| name_of(item).eq_ignore_ascii_case(name)))
}

impl ProviderInfo {
    /// The model's id as the provider spells it.
    pub fn lists(&self, model: &str) -> Option<&String> {
        named(&self.models, model, String::as_str)
    }
}

impl Catalog {
    pub fn provider(&self, id: &str) -> Option<&ProviderInfo> {
        named(&self.providers, id, |provider| &provider.id)
    }

    pub(super) fn no_provider(&self, id: &str) -> String {
        let providers = listed(self.providers.iter().map(|provider| &provider.id));
        let mix_up = if named(&self.transports, id, String::as_str).is_some() {
            " That is a transport, which belongs in the row's subagentProvider."
        } else {
            ""
        };
        format!("There is no model provider \"{id}\".{mix_up} The providers are: {providers}.")
    }

    /// The transport as dsh spells it, or why there is none.
    pub fn transport(&self, name: &str) -> Result<&String, String> {
        named(&self.transports, name, String::as_str).ok_or_else(|| {
            let mix_up = if self.provider(name).is_some() {
                " That is a model provider, which belongs in defaultProvider or a role's provider in the settings."
            } else {
                ""
            };
            let transports = listed(&self.transports);
            format!("subagentProvider: there is no transport \"{name}\".{mix_up} The transports are: {transports}.")
        })
    }
}
