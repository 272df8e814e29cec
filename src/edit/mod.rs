//! Saves settings: from a form's changes to the new text of the file.
//!
//! dsh's own writers drop comments and anchors, and can leave a file that does not load. So the text is edited here, and
//! dsh's parser reads it before and after: a text is written only if it reads back as [`Save::document`].

mod carry;
mod change;
mod section;
#[cfg(test)]
mod tests;
mod yaml;

pub use carry::Carry;
use change::Draft;
pub use change::{Change, EditOutcome};
pub use section::{Section, read_agents};
use serde::Deserialize;
use serde_json::{Value, json};
use ts_rs::TS;
use yaml::{Deleted, Rewrite, Style};

use crate::roles::form::known_as;

/// How many deleted entries can be put back with their comments.
const UNDO_DEPTH: usize = 200;

/// Where in its file a section lies.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[ts(export, export_to = "edit.ts")]
pub enum Layout {
    /// `settings.yaml`: a mapping from ids to sections.
    Sections,
    /// `cordis.patch.yml`: a list of rows, in whose configs the sections stand beside the rows' own fields.
    Rows {
        /// dsh skips a row that names another plugin.
        plugin: String,
        /// The config of the layers below, which a row of this file replaces whole.
        #[ts(type = "unknown")]
        inherited: Value,
    },
}

#[derive(Debug, Clone)]
pub struct Request {
    pub section: Section,
    pub layout: Layout,
    pub text: String,
    /// What dsh's parser makes of `text`.
    pub document: Value,
    /// The ids of the agents, if the section is theirs.
    pub routes: Vec<String>,
    /// Taken over before the changes are made.
    pub carry: Option<Carry>,
    pub changes: Vec<Change>,
}

#[derive(Debug)]
pub struct Save {
    /// What the file is to hold, and the section or the row's config in it.
    pub document: Value,
    pub config: Value,
    /// Texts that should read as `document`, the most readable first.
    pub texts: Vec<String>,
}

#[derive(Default)]
pub struct Editor {
    deleted: Vec<Deleted>,
}

impl Editor {
    /// `None` if the file already has what is asked for.
    pub fn edit(&mut self, request: Request) -> Result<Option<Save>, EditOutcome> {
        let Request { section, layout, text, document: before, routes, carry, changes } = request;
        let mut document = before.clone();
        let (path, config) = layout.config_in(&mut document, section);
        let (stored, mut value) = (config.clone(), config.take());
        if let Some(carry) = carry {
            carry.merge_into(section, &mut value);
        }
        // What is wrong already does not count, or a file with two faults could not be mended one at a time.
        let problems = |config: &Value| section.problems(&section.split(config).1);
        let known = problems(&value);
        let (routes, deleted) = (&routes, &self.deleted);
        let mut draft = Draft { section, value, routes, deleted, renames: Vec::new(), outcome: EditOutcome::default() };
        changes.into_iter().for_each(|change| draft.apply(change));
        let Draft { value, mut renames, mut outcome, .. } = draft;
        if outcome == EditOutcome::default() {
            outcome.problems = problems(&value);
            outcome.problems.retain(|problem| !known.iter().any(|known| known.path == problem.path));
        }
        if outcome != EditOutcome::default() {
            return Err(outcome);
        }
        if value == stored {
            return Ok(None);
        }
        *config = value.clone();
        for rename in &mut renames {
            rename.parent.splice(..0, path.iter().cloned());
        }
        let rewrite = |style, deleted| Rewrite { before: &before, after: &document, renames: &renames, deleted, style };
        let rewrites = [rewrite(Style::Readable, deleted), rewrite(Style::Quoted, &[])];
        let (texts, gone): (Vec<_>, Vec<_>) = rewrites.iter().filter_map(|rewrite| rewrite.apply(&text)).unzip();
        self.deleted.extend(gone.into_iter().next().unwrap_or_default());
        self.deleted.drain(..self.deleted.len().saturating_sub(UNDO_DEPTH));
        Ok(Some(Save { document, config: value, texts }))
    }
}

impl Layout {
    /// The path of the section or of its row's config, and its value, which is added if the document has none.
    pub fn config_in<'a>(&self, document: &'a mut Value, section: Section) -> (Vec<String>, &'a mut Value) {
        let Self::Rows { plugin, inherited } = self else {
            let key = section_key(document, section);
            return (vec![key.clone()], &mut document[key]);
        };
        let mut rows = document.as_array_mut().map(std::mem::take).unwrap_or_default();
        let is_ours = |row: &Value| {
            row["id"] == section.id()
                && row.get("insert").is_none()
                && row.get("name").is_none_or(|name| name == plugin)
        };
        let configured = rows.iter().rposition(|row| is_ours(row) && row.get("config").is_some());
        let index = configured.unwrap_or_else(|| {
            rows.push(json!({ "id": section.id(), "config": inherited }));
            rows.len() - 1
        });
        *document = rows.into();
        (vec![index.to_string(), "config".into()], &mut document[index]["config"])
    }
}

/// The section's key as a `settings.yaml` spells it.
fn section_key(document: &Value, section: Section) -> String {
    let mut keys = document.as_object().into_iter().flat_map(|sections| sections.keys());
    let respelt =
        keys.find(|key| known_as(key, &[section.id()]).is_some()).filter(|_| document.get(section.id()).is_none());
    respelt.map_or(section.id(), String::as_str).to_owned()
}
