//! The model providers and transports that dsh has.

use serde::Deserialize;
use ts_rs::TS;

use super::listed_words;
use crate::common::words::{Words, words};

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

    pub(super) fn no_provider(&self, id: &str) -> Words {
        let providers = listed_words(self.providers.iter().map(|provider| &provider.id));
        let mix_up = named(&self.transports, id, String::as_str).map_or_else(Words::default, |_| {
            words!(
                " That is a transport, which belongs in the row's subagentProvider.",
                "这是传输方式，应写在该行的 subagentProvider 中。"
            )
        });
        words!(
            "There is no model provider \"{id}\".{mix_up} The providers are: {providers}.",
            "没有名为“{id}”的模型提供方。{mix_up}现有的提供方：{providers}。",
            mix_up,
            providers
        )
    }

    /// The transport as dsh spells it, or why there is none.
    pub fn transport(&self, name: &str) -> Result<&String, Words> {
        named(&self.transports, name, String::as_str).ok_or_else(|| {
            let mix_up = self.provider(name).map_or_else(Words::default, |_| {
                words!(
                    " That is a model provider, which belongs in defaultProvider or a role's provider in the settings.",
                    "这是模型提供方，应写在设置的 defaultProvider 或角色的 provider 中。"
                )
            });
            let transports = listed_words(&self.transports);
            words!(
                "subagentProvider: there is no transport \"{name}\".{mix_up} The transports are: {transports}.",
                "subagentProvider：没有名为“{name}”的传输方式。{mix_up}现有的传输方式：{transports}。",
                mix_up,
                transports
            )
        })
    }
}
