//! What a task changed, and where that work is now.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::ToolResult;
use crate::common::words::{Words, listed};
use crate::worktrees::{self, ChangeKind, FileChange, Range};

const MAX_FILES: usize = 1000;
/// The text is for a model, which can ask git for the rest.
const MAX_FILES_IN_TEXT: usize = 30;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export, export_to = "subagent.ts")]
pub enum ChangeState {
    #[default]
    Unchanged,
    InPlace,
    Merged,
    Pending,
    Conflict,
    Kept,
    Discarded,
}

/// A sentence about changes. A model gets it in English, so only that is serialised; the page gets [`Remarks`].
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "String")]
pub struct Remark(pub Words);

impl<T: Into<Words>> From<T> for Remark {
    fn from(words: T) -> Self {
        Self(words.into())
    }
}

impl Serialize for Remark {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.en)
    }
}

/// The `reason` and the `notes` of [`Changes`], in both languages.
#[derive(Debug, Serialize, Deserialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct Remarks {
    pub reason: Option<Words>,
    pub notes: Vec<Words>,
}

// Users have these stored, so a field keeps its name and a new one has a default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(default)]
#[ts(export, export_to = "subagent.ts", optional_fields)]
pub struct Changes {
    pub state: ChangeState,
    /// Their paths count from the top of the checkout.
    pub files: Vec<FileChange>,
    /// How many changed files are not listed.
    pub more_files: usize,
    /// The branch that holds work which is not merged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    pub conflicts: Vec<String>,
    /// The files that kept the work from being merged, because no person approved their change.
    pub guarded: Vec<String>,
    /// Why the work is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    #[ts(as = "Option<String>")]
    pub reason: Option<Remark>,
    /// Such as new ignored files, and where they are kept.
    #[schemars(with = "Vec<String>")]
    #[ts(as = "Vec<String>")]
    pub notes: Vec<Remark>,
    /// Where git has the diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub range: Option<Range>,
}

impl Changes {
    pub fn new(state: ChangeState, worktrees::Changes { mut files, range }: worktrees::Changes) -> Self {
        let more_files = files.len().saturating_sub(MAX_FILES);
        files.truncate(MAX_FILES);
        Self { state, range: (!files.is_empty()).then_some(range), files, more_files, ..Self::default() }
    }

    /// `reason` follows the word "because".
    #[must_use]
    pub fn kept(self, reason: impl Into<Remark>) -> Self {
        Self { state: ChangeState::Kept, reason: Some(reason.into()), ..self }
    }

    pub fn note(&mut self, notes: impl IntoIterator<Item = Words>) {
        self.notes.extend(notes.into_iter().map(Remark));
    }

    pub fn remarks(&self) -> Remarks {
        let words = |remark: &Remark| remark.0.clone();
        Remarks { reason: self.reason.as_ref().map(words), notes: self.notes.iter().map(words).collect() }
    }

    /// As they are stored for the page, which needs their remarks in both languages.
    pub fn to_fact(&self) -> serde_json::Value {
        let mut fact = serde_json::json!(self);
        fact["remarks"] = serde_json::json!(self.remarks());
        fact
    }

    pub fn from_fact(fact: &serde_json::Value) -> Option<Self> {
        let mut changes = Self::deserialize(fact).ok()?;
        if let Ok(Remarks { reason, notes }) = Remarks::deserialize(&fact["remarks"]) {
            (changes.reason, changes.notes) = (reason.map(Remark), notes.into_iter().map(Remark).collect());
        }
        Some(changes)
    }

    pub fn is_unmerged(&self) -> bool {
        matches!(self.state, ChangeState::Pending | ChangeState::Conflict | ChangeState::Kept)
    }

    /// Whether they tell of any work, wherever that is.
    pub fn has_work(&self) -> bool {
        !self.files.is_empty() || !matches!(self.state, ChangeState::Unchanged | ChangeState::InPlace)
    }

    fn heading(&self) -> Option<String> {
        let branch = self.branch.as_deref().unwrap_or_default();
        Some(match self.state {
            ChangeState::Unchanged => return None,
            ChangeState::InPlace if self.files.is_empty() => return None,
            ChangeState::InPlace => "Changed in your folder while it worked:".into(),
            ChangeState::Merged if self.files.is_empty() => "Merged: your folder had its changes already.".into(),
            ChangeState::Merged => "Merged into your folder:".into(),
            ChangeState::Discarded => "Its changes were discarded.".into(),
            ChangeState::Pending => format!(
                "Pending: its changes are not in your folder yet, because another subagent is writing there. They are \
                 on the branch {branch}, and are merged when that one has finished. You will be told, and that news replaces this."
            ),
            ChangeState::Conflict => format!(
                "Conflict in {}: none of its changes were merged. They are on the branch {branch}. Ask it with \
                 send_message to resolve the conflict; it is given your version and told how.",
                listed(&self.conflicts)
            ),
            ChangeState::Kept => {
                let because = self.reason.as_ref().map(|it| format!(", because {}", it.0.en)).unwrap_or_default();
                let way = self.branch.as_ref().map(|branch| {
                    format!(" They are on the branch {branch}, for merge_subagent or the user's `dsh-supervisor work`.")
                });
                format!("Kept: its changes are not in your folder{because}.{}", way.unwrap_or_default())
            }
        })
    }
}

fn line(file: &FileChange) -> String {
    let kind = match (file.kind, &file.from) {
        (ChangeKind::Added, _) => "new, ".into(),
        (ChangeKind::Deleted, _) => "deleted, ".into(),
        (_, Some(from)) => format!("renamed from {}, ", name(from)),
        (_, None) => String::new(),
    };
    let size = file.added.zip(file.removed).map_or("binary".into(), |(added, removed)| format!("+{added} -{removed}"));
    let mode = file.executable.map_or("", |is| if is { "executable, " } else { "no longer executable, " });
    format!("- {} ({kind}{mode}{size})", name(&file.path))
}

/// A subagent chooses the names, and a line break in one must not pass for a line of ours.
fn name(path: &str) -> String {
    if path.contains(char::is_control) { format!("{path:?}") } else { path.into() }
}

/// The paragraph for the caller's model. It is empty if there is nothing to tell.
impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files = self.files.iter().take(MAX_FILES_IN_TEXT).map(line);
        let more = self.files.len().saturating_sub(MAX_FILES_IN_TEXT) + self.more_files;
        let more = (more > 0).then(|| format!("- and {more} more"));
        let notes = self.notes.iter().map(|note| note.0.en.clone());
        let lines: Vec<_> = self.heading().into_iter().chain(files).chain(more).chain(notes).collect();
        f.write_str(&lines.join("\n"))
    }
}

/// A subagent's work, told apart from the result of its task.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct SubagentChanges {
    pub subagent_id: String,
    pub changes: Changes,
}

impl SubagentChanges {
    /// As the result of a merge.
    pub fn is_error(&self) -> bool {
        matches!(self.changes.state, ChangeState::Conflict | ChangeState::Kept)
    }
}

impl fmt::Display for SubagentChanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The work of subagent {}:\n{}", self.subagent_id, self.changes)
    }
}

impl From<SubagentChanges> for ToolResult {
    fn from(merge: SubagentChanges) -> Self {
        Self { is_error: merge.is_error(), ..Self::of(&merge) }
    }
}
