//! Whether dsh 0.2 heeds the settings in a profile's `cordis.patch.yml`. It takes a row's whole config from the last patch
//! that has one.

use serde::Deserialize;
use serde_json::Value;
use ts_rs::TS;

use super::settings::SaveTarget;
use crate::common::words::{Words, words};
use crate::edit::Section;

#[derive(Debug, Deserialize, TS)]
#[ts(export, export_to = "settings.ts")]
pub struct PatchFile {
    pub path: String,
    #[ts(type = "unknown[]")]
    pub rows: Vec<Value>,
}

/// The patches in the order in which dsh applies them.
#[derive(Debug, Deserialize, TS)]
#[ts(export, export_to = "settings.ts")]
pub struct Patches {
    /// The name of the plugin that the section's row runs.
    pub plugin: String,
    pub profile: PatchFile,
    pub home: PatchFile,
    /// The rows of `--patch`.
    #[ts(type = "unknown[]")]
    pub overlays: Vec<Value>,
}

impl Patches {
    pub fn save_target(self, section: Section) -> SaveTarget {
        let Self { plugin, profile: PatchFile { path, rows }, home, overlays } = self;
        let id = section.id();
        let has_config = |row: &&Value| row["id"] == id && row.get("config").is_some();
        let other_plugin =
            |row: &Value| row["name"].as_str().filter(|name| !name.is_empty() && *name != plugin).map(String::from);
        let sets_config = |row: &&Value| has_config(row) && other_plugin(row).is_none();
        let has_settings = |row: &Value| section.split(&row["config"]).1.as_object().is_some_and(|it| !it.is_empty());

        let place = if overlays.iter().any(|row| sets_config(&row)) {
            Some(words!("the file given with --patch", " --patch 指定的文件"))
        } else {
            let file = &home.path;
            home.rows.iter().find(sets_config).map(|_| words!("{file}", " {file} "))
        };
        let skipped = || rows.iter().filter(has_config).find_map(other_plugin).map(|name| skipped(id, &path, &name));
        let overridden = place.as_ref().map(|place| overridden(id, place)).or_else(skipped);
        let last = rows.iter().chain(&home.rows).chain(&overlays).rfind(sets_config);
        let hides = !last.is_some_and(has_settings) && rows.iter().filter(sets_config).any(has_settings);
        let place = place.unwrap_or_else(|| words!("a later row with that id", "后面同 ID 的行"));
        SaveTarget { hidden: hides.then(|| hidden(id, &path, &place)), overridden, path }
    }
}

fn overridden(id: &str, place: &Words) -> Words {
    words!(
        "The row {id} gets its config from {place}, so dsh would ignore what is saved in the profile. Edit it there, or \
         move the row to the profile's cordis.patch.yml.",
        "{id} 行的配置来自{place}，dsh 会忽略保存到配置档中的内容。请在那里修改，或把该行移到配置档的 cordis.patch.yml 中。",
        place
    )
}

/// A save could add a second row, but that would hide the skipped one's fields once its name is deleted.
fn skipped(id: &str, path: &str, name: &str) -> Words {
    words!(
        "dsh skips the row {id} of {path}, since it names another plugin. Delete the line `name: {name}` there.",
        "{path} 中的 {id} 行写的是另一个插件的名称，dsh 会跳过它。请删除其中的 `name: {name}` 一行。"
    )
}

fn hidden(id: &str, path: &str, place: &Words) -> Words {
    words!(
        "The settings of the row {id} in {path} do not apply: dsh takes the row's whole config from {place}. Put both \
         in one row.",
        "{path} 中 {id} 行的设置没有生效：dsh 只采用来自{place}的整份配置。请把两者写在同一行配置中。",
        place
    )
}
