//! Decides which roles go into the settings, and reports on it.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use super::Found;
use crate::common::words::{Words, words};
use crate::roles::form::known_as;
use crate::roles::{Role, RoleSet, Settings, listed};

/// What an import does only when asked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "commands.ts")]
pub struct Permits {
    /// Replace a role that has the same id.
    pub overwrite: bool,
    /// Take a file without the restrictions that a role cannot hold.
    pub widen: bool,
}

/// What there is to say about one file, or about the import as a whole.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "commands.ts")]
pub struct Remark {
    /// From the workspace, or from `~`.
    pub file: Option<String>,
    /// Whether the file was left out.
    pub failed: bool,
    pub text: Words,
}

impl Remark {
    fn line(&self) -> Words {
        let text = &self.text;
        match &self.file {
            Some(file) if self.failed => words!("- {file}: not imported: {text}.", "- {file}：未导入：{text}。", text),
            Some(file) => words!("- {file}: {text}.", "- {file}：{text}。", text),
            None => words!("- {text}.", "- {text}。", text),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "commands.ts")]
pub struct Additions {
    /// To be written to the settings.
    pub roles: IndexMap<String, Role>,
    /// Ids that are taken already.
    pub skipped: Vec<String>,
    pub remarks: Vec<Remark>,
    /// All of the above, for a person.
    pub text: Words,
}

impl Additions {
    pub(in crate::roles) fn to(role_set: &RoleSet) -> Result<Self, Words> {
        // With invalid settings the role set lacks roles that the file has, and writing might replace one of them.
        match role_set.report() {
            Some(report) => Err(words!(
                "{report}\nNo role was added; correct the settings first.",
                "{report}\n没有添加任何角色；请先修正设置。",
                report
            )),
            None => Ok(Self::default()),
        }
    }

    /// Whether the role was taken. A new id must not capture the calls that name another role by its display name.
    pub(in crate::roles) fn offer(&mut self, role_set: &RoleSet, id: &str, role: &Role, overwrite: bool) -> bool {
        let free = role_set.find(id, &mut Vec::new()).map_or(true, |(holder, _)| overwrite && holder == id);
        if free {
            self.roles.insert(id.to_owned(), role.clone());
        } else {
            self.skipped.push(id.to_owned());
        }
        free
    }

    pub(in crate::roles) fn reported(mut self, mut remarks: Vec<Remark>) -> Self {
        remarks.sort_by_key(|remark| !remark.failed);
        let (added, skipped) = (listed(self.roles.keys()), listed(&self.skipped));
        let mut lines = vec![match self.roles.len() {
            0 => words!("No role was added.", "没有添加任何角色。"),
            1 => words!("Added 1 role: {added}.", "已添加 1 个角色：{added}。"),
            count => words!("Added {count} roles: {added}.", "已添加 {count} 个角色：{added}。"),
        }];
        if !self.skipped.is_empty() {
            lines.push(words!(
                "Left as they are, since you have roles of these names: {skipped}.",
                "已有同名角色，未作改动：{skipped}。"
            ));
        }
        lines.extend(remarks.iter().map(Remark::line));
        self.text = Words::join(lines, "\n", "\n");
        self.remarks = remarks;
        self
    }
}

impl Found {
    /// Adds the roles whose names are free to a section of settings. Gives a line on each file that is left out.
    pub fn add_to(&self, section: &mut Value) -> Vec<String> {
        let key = section.as_object().and_then(|it| it.keys().find(|key| known_as(key, &["roles"]).is_some()).cloned());
        let own = Settings::parse(section).0;
        let Additions { roles, remarks, .. } =
            self.additions(&RoleSet::default(), Permits::default()).unwrap_or_default();
        let written = &mut section[key.as_deref().unwrap_or("roles")];
        if written.is_null() {
            *written = json!({});
        }
        if let Some(written) = written.as_object_mut() {
            for (id, role) in roles.into_iter().filter(|(id, _)| own.id_of(id).is_none()) {
                // A role with a problem is not in `own`, and no file may stand in for it.
                written.entry(id).or_insert_with(|| json!(role));
            }
        }
        remarks.iter().filter(|remark| remark.failed).map(|remark| remark.line().en).collect()
    }

    pub fn additions(&self, role_set: &RoleSet, permits: Permits) -> Result<Additions, Words> {
        let mut additions = Additions::to(role_set)?;
        let (mut first_with_id, mut remarks) = (HashMap::new(), Vec::new());
        for (path, file) in &self.files {
            let taken = file.as_ref().map_err(Words::clone).and_then(|file| {
                let first = *first_with_id.entry(&file.id).or_insert(path);
                let lost = file.lost_restrictions.join(", ");
                let held = !lost.is_empty() && !permits.widen;
                if first != path {
                    let (first, id) = (self.places.short(first), &file.id);
                    Err(words!("{first} has the same name, {id}", "{first} 的名称也是 {id}"))
                } else if held && (permits.overwrite || !role_set.settings().roles.contains_key(&file.id)) {
                    Err(words!(
                        "a role cannot enforce {lost}. `/roles import widen` imports it into dsh without that",
                        "角色无法强制执行 {lost}。`/roles import widen` 可以去掉该限制后导入 dsh"
                    ))
                } else if additions.offer(role_set, &file.id, &file.role, permits.overwrite) {
                    let widened =
                        (!lost.is_empty()).then(|| words!("imported without {lost}", "已导入，但不含 {lost}"));
                    Ok(Words::join(widened.into_iter().chain(file.notes.iter().cloned()), "; ", "；"))
                } else {
                    Ok(Words::default())
                }
            });
            let (failed, Ok(text) | Err(text)) = (taken.is_err(), taken);
            if !text.en.is_empty() {
                remarks.push(Remark { file: Some(self.places.short(path)), failed, text });
            }
        }
        let general = |text| Remark { file: None, failed: false, text };
        if self.files.is_empty() {
            let folders = listed(self.folders.iter().map(|folder| self.places.short(folder)));
            remarks.push(general(words!("There are no agent files in {folders}", "{folders} 中没有智能体文件")));
        }
        if self.places.workspace.is_none() {
            remarks.push(general(words!(
                "No workspace was searched. Open a session in one to import its agent files too",
                "没有搜索任何工作区。若要同时导入某个工作区的智能体文件，请先打开其中的会话"
            )));
        }
        Ok(additions.reported(remarks))
    }
}
