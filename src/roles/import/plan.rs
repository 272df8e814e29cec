//! Decides which roles go into the settings, and reports on it.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Found;
use crate::roles::{Role, Roster, listed};

/// What an import does only when asked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "commands.ts")]
pub struct Permits {
    /// Replace a role that has the same id.
    pub overwrite: bool,
    /// Take a file without the restrictions that a role cannot hold.
    pub widen: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[ts(export, export_to = "commands.ts")]
pub struct Additions {
    /// To be written to the settings.
    pub roles: IndexMap<String, Role>,
    /// Ids that are taken already.
    pub skipped: Vec<String>,
    pub warnings: Vec<String>,
    /// All of the above, for a person.
    pub text: String,
}

impl Additions {
    pub(in crate::roles) fn to(roster: &Roster) -> Result<Self, String> {
        // The roster then lacks roles that the file has, and writing might replace one.
        match roster.report() {
            Some(report) => Err(format!("{report}\nNo role was added; correct the settings first.")),
            None => Ok(Self::default()),
        }
    }

    /// Whether the role was taken. A new id must not capture the calls that name another role by its display name.
    pub(in crate::roles) fn offer(&mut self, roster: &Roster, id: &str, role: &Role, overwrite: bool) -> bool {
        let free = roster.find(id, &mut Vec::new()).map_or(true, |(holder, _)| overwrite && holder == id);
        if free {
            self.roles.insert(id.to_owned(), role.clone());
        } else {
            self.skipped.push(id.to_owned());
        }
        free
    }

    pub(in crate::roles) fn reported(mut self) -> Self {
        let mut lines = vec![match self.roles.len() {
            0 => "No role was added.".to_owned(),
            1 => format!("Added 1 role: {}.", listed(self.roles.keys())),
            count => format!("Added {count} roles: {}.", listed(self.roles.keys())),
        }];
        if !self.skipped.is_empty() {
            lines.push(format!("Left as they are, since you have roles of these names: {}.", listed(&self.skipped)));
        }
        lines.extend(self.warnings.iter().map(|warning| format!("- {warning}")));
        self.text = lines.join("\n");
        self
    }
}

impl Found {
    pub fn additions(&self, roster: &Roster, permits: Permits) -> Result<Additions, String> {
        let mut additions = Additions::to(roster)?;
        let mut first_with_id = HashMap::new();
        for (path, file) in &self.files {
            let remarks = match file {
                Err(why) => vec![format!("not imported: {why}")],
                Ok(file) => {
                    let first = *first_with_id.entry(&file.id).or_insert(path);
                    let lost = file.lost_restrictions.join(", ");
                    let held = !lost.is_empty() && !permits.widen;
                    if first != path {
                        vec![format!("not imported: {} has the same name, {}", first.display(), file.id)]
                    } else if held && (permits.overwrite || !roster.settings().roles.contains_key(&file.id)) {
                        let hint = "`/roles import widen` imports it without";
                        vec![format!("not imported: a role cannot enforce {lost}. {hint} that")]
                    } else if additions.offer(roster, &file.id, &file.role, permits.overwrite) {
                        let widened = (!lost.is_empty()).then(|| format!("imported without {lost}"));
                        widened.into_iter().chain(file.notes.iter().cloned()).collect()
                    } else {
                        Vec::new()
                    }
                }
            };
            if !remarks.is_empty() {
                additions.warnings.push(format!("{}: {}.", path.display(), remarks.join("; ")));
            }
        }
        if self.files.is_empty() {
            let folders: Vec<_> = self.folders.iter().map(|folder| folder.display().to_string()).collect();
            additions.warnings.push(format!("There are no agent files in {}.", listed(&folders)));
        }
        Ok(additions.reported())
    }
}
