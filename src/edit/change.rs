//! Applies a form's changes to a section that may have changed since the form was opened.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::section::{Section, Shape, is_agent_setting};
use super::yaml::{Deleted, Rename};
use crate::common::words::{Words, words};
use crate::config::Problem;

/// The key of a mapping that dsh runs as JavaScript: it is what `!!js` is read as.
const EXPRESSION: &str = "__jsExpr";

/// One field's change, in the terms of [`Section::view`]. A null or absent value is a field that is not set.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(tag = "op", rename_all = "camelCase")]
#[ts(export, export_to = "edit.ts", rename = "SettingsChange")]
pub enum Change {
    /// `before` is what the form showed.
    Set {
        path: Vec<String>,
        #[serde(default)]
        #[ts(type = "unknown")]
        before: Value,
        #[serde(default)]
        #[ts(type = "unknown")]
        after: Value,
    },
    /// Gives the entry at `path` another key, in the same place. With the same key, it only has to exist.
    Rename { path: Vec<String>, to: String },
}

/// Why a save was refused. It went through if both lists are empty.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "edit.ts")]
pub struct EditOutcome {
    /// The paths that were changed elsewhere in the meantime.
    pub conflicts: Vec<String>,
    pub problems: Vec<Problem>,
}

impl From<Problem> for EditOutcome {
    fn from(problem: Problem) -> Self {
        Self { conflicts: Vec::new(), problems: vec![problem] }
    }
}

/// A section as the file has it, while it is being changed.
pub(super) struct Draft<'a> {
    pub section: Section,
    pub value: Value,
    /// The ids of the agents.
    pub routes: &'a [String],
    pub deleted: &'a [Deleted],
    pub renames: Vec<Rename>,
    pub outcome: EditOutcome,
}

/// Where a path of the view leads in the file.
struct Found {
    /// As the file spells it, which may be `tool_filter` for `toolFilter`.
    path: Vec<String>,
    shape: Shape,
    /// What the page would show there now.
    shown: Value,
}

impl Draft<'_> {
    pub fn apply(&mut self, change: Change) {
        let (Change::Set { path, .. } | Change::Rename { path, .. }) = &change;
        let name = path.join(".");
        let applied = match &change {
            Change::Set { path, before, after } => self.set(path, before, after),
            Change::Rename { path, to } => self.rename(path, to),
        };
        if let Err(why) = applied {
            self.outcome.problems.push(Problem::new(name, why));
        }
    }

    fn set(&mut self, path: &[String], before: &Value, after: &Value) -> Result<(), Words> {
        let found = self.find(path)?;
        let one_field = matches!(path, [_, _, field] if is_agent_setting(field, after) || after.is_null());
        if holds_expression(after) || (self.section == Section::Agents && !one_field) {
            return Err(not_settable());
        }
        if found.shown == *before {
            // Undo sends a role as it was shown, and the file may have spelt it otherwise.
            let is_it = |known: &&Deleted| {
                before.is_null()
                    && found.path.last() == Some(&known.key)
                    && found.shape.read(&known.value, self.routes) == *after
            };
            let value = self.deleted.iter().rfind(is_it).map_or(after, |known| &known.value);
            write(&mut self.value, &found.path, (!after.is_null()).then(|| value.clone()));
        } else if holds_expression(&found.shown) {
            return Err(computed(&path.join(".")));
        } else if found.shown != *after {
            self.outcome.conflicts.push(path.join("."));
        }
        Ok(())
    }

    fn rename(&mut self, path: &[String], to: &str) -> Result<(), Words> {
        let ([parent, from], Section::Roles) = (path, self.section) else { return Err(not_settable()) };
        let target = [parent.clone(), to.to_owned()];
        let (found, taken) = (self.find(path)?, !self.find(&target)?.shown.is_null());
        if found.shown.is_null() || (from != to && taken) {
            self.outcome.conflicts.push(if found.shown.is_null() { path } else { &target }.join("."));
        } else if from != to
            && let [parent, from] = found.path.as_slice()
            && let Some(entries) = self.value[parent].as_object_mut()
        {
            let renamed = |(key, value): (String, Value)| (if key == *from { to.to_owned() } else { key }, value);
            *entries = std::mem::take(entries).into_iter().map(renamed).collect();
            self.renames.push(Rename { parent: vec![parent.clone()], from: from.clone(), to: to.to_owned() });
        }
        Ok(())
    }

    /// Refuses a path that is none of the section's, or that writing to would destroy what the file has on the way.
    fn find(&self, path: &[String]) -> Result<Found, Words> {
        let (mut shape, mut value, mut spelt) = (Shape::Form(self.section.keys()), Some(&self.value), Vec::new());
        for (depth, name) in path.iter().enumerate() {
            match shape {
                Shape::Form(fields) if fields.contains(&name.as_str()) => {}
                Shape::Entries(_) if ![EXPRESSION, "__proto__", ""].contains(&name.as_str()) => {}
                _ => return Err(not_settable()),
            }
            let above = if depth == 0 { self.section.id().to_owned() } else { path[..depth].join(".") };
            let map = match value {
                Some(Value::Object(map)) if map.contains_key(EXPRESSION) => return Err(computed(&above)),
                Some(Value::Object(map)) => Some(map),
                None | Some(Value::Null) => None,
                Some(_) => {
                    return Err(words!(
                        "was not saved: {above} is not a mapping in the file, and saving would erase it. Correct it there",
                        "未保存：文件中的 {above} 不是映射，保存会将其抹掉。请先在文件中修正"
                    ));
                }
            };
            let mut named = map.into_iter().flatten().filter(|(key, _)| shape.name_of(key, self.routes) == name);
            let entry = named.next();
            if named.next().is_some() {
                return Err(words!(
                    "was not saved: the file gives {name} twice under {above}. Correct it there",
                    "未保存：文件中 {above} 之下的 {name} 出现了两次。请先在文件中修正"
                ));
            }
            spelt.push(entry.map_or(name, |(key, _)| key).clone());
            (shape, value) = (shape.below(name), entry.map(|(_, value)| value));
        }
        let shown = match value {
            _ if path.is_empty() => return Err(not_settable()),
            // The view names the default role by its id, and leaves out what an agent's form cannot show.
            _ if path.len() == 1 || self.section == Section::Agents => {
                path.iter().fold(&self.section.view(&self.value, self.routes), |view, name| &view[name]).clone()
            }
            Some(value) if path.len() == 2 || !value.is_null() => shape.read(value, self.routes),
            _ => Value::Null,
        };
        Ok(Found { path: spelt, shape, shown })
    }
}

fn not_settable() -> Words {
    words!("cannot be set from the page", "不能在页面中设置")
}

fn computed(path: &str) -> Words {
    words!(
        "was not saved: {path} holds a `!!js` expression, which only the file can change",
        "未保存：{path} 含有 `!!js` 表达式，只能在文件中修改"
    )
}

fn holds_expression(value: &Value) -> bool {
    match value {
        Value::Object(map) => map.contains_key(EXPRESSION) || map.values().any(holds_expression),
        Value::Array(items) => items.iter().any(holds_expression),
        _ => false,
    }
}

/// With no `value`, the entry is taken away. Everything on the way is a mapping or null.
fn write(target: &mut Value, path: &[String], value: Option<Value>) {
    match (path, value) {
        ([], value) => *target = value.unwrap_or_default(),
        ([key], None) => drop(target.as_object_mut().map(|map| map.shift_remove(key))),
        ([key, ..], None) if !target[key].is_object() => {}
        ([key, rest @ ..], value) => write(&mut target[key], rest, value),
    }
}
