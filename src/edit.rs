//! Applies a form's changes to a settings section that may have changed since the form was opened.

use serde::Deserialize;
use serde_json::{Map, Value};
use ts_rs::TS;

use crate::roles::form::folded;

/// One field's change. A null or absent value is a field that is not set.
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

/// The section with `changes` applied in order, or the paths that were changed elsewhere in the meantime.
pub fn apply(mut section: Value, changes: Vec<Change>) -> Result<Value, Vec<String>> {
    let mut conflicts = Vec::new();
    for change in changes {
        match change {
            Change::Set { path, before, after } => {
                let path = as_spelt(&section, path);
                let current = read(&section, &path);
                if *current == before {
                    write(&mut section, &path, after);
                } else if *current != after {
                    conflicts.push(path.join("."));
                }
            }
            Change::Rename { path, to } => {
                let path = as_spelt(&section, path);
                conflicts.extend(rename(&mut section, &path, to).err());
            }
        }
    }
    if conflicts.is_empty() { Ok(section) } else { Err(conflicts) }
}

/// `path` as the file spells it, which may be `tool_filter` for `toolFilter`. The second step is an id, and exact.
fn as_spelt(section: &Value, mut path: Vec<String>) -> Vec<String> {
    for step in (0..path.len()).filter(|step| *step != 1) {
        let mut keys = read(section, &path[..step]).as_object().into_iter().flat_map(Map::keys);
        if let Some(key) = keys.find(|key| folded(key) == folded(&path[step])) {
            path[step] = key.clone();
        }
    }
    path
}

fn read<'a>(section: &'a Value, path: &[String]) -> &'a Value {
    path.iter().fold(section, |value, key| &value[key])
}

fn write(target: &mut Value, path: &[String], value: Value) {
    let Some((key, rest)) = path.split_first() else {
        *target = value;
        return;
    };
    if !target.is_object() {
        if value.is_null() {
            return;
        }
        *target = Value::Object(Map::new());
    }
    write(&mut target[key], rest, value);
    if let Value::Object(map) = target
        && map[key].is_null()
    {
        map.shift_remove(key);
    }
}

fn rename(section: &mut Value, path: &[String], to: String) -> Result<(), String> {
    let missing = || path.join(".");
    let (from, parent) = path.split_last().ok_or_else(missing)?;
    let entries = read(section, parent).as_object().filter(|map| map.contains_key(from)).ok_or_else(missing)?;
    if *from != to && entries.contains_key(&to) {
        return Err([parent, &[to]].concat().join("."));
    }
    let renamed = entries.iter().map(|(key, value)| (if key == from { &to } else { key }.clone(), value.clone()));
    let renamed = Value::Object(renamed.collect());
    write(section, parent, renamed);
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edit(section: Value, changes: Value) -> Result<String, Vec<String>> {
        apply(section, serde_json::from_value(changes).expect("changes")).map(|section| section.to_string())
    }

    #[test]
    fn untouched_fields_stay_even_if_changed_elsewhere() {
        let section = json!({"roles": {"a": {"model": "x", "persona": "newer", "mine": 1, "provider": "p"}}});
        let changes = json!([
            {"op": "set", "path": ["roles", "a", "model"], "before": "x", "after": "y"},
            {"op": "set", "path": ["roles", "a", "provider"], "before": "p"},
            {"op": "set", "path": ["roles", "a", "toolFilter", "deny"], "after": ["bash"]},
        ]);
        let expected =
            json!({"roles": {"a": {"model": "y", "persona": "newer", "mine": 1, "toolFilter": {"deny": ["bash"]}}}});
        assert_eq!(edit(section, changes), Ok(expected.to_string()));
    }

    #[test]
    fn a_field_changed_elsewhere_is_a_conflict_unless_both_agree() {
        let changes = json!([
            {"op": "set", "path": ["a"], "before": "old", "after": "mine"},
            {"op": "set", "path": ["b"], "before": "old", "after": "same"},
            {"op": "set", "path": ["c"], "after": "mine"},
        ]);
        assert_eq!(
            edit(json!({"a": "theirs", "b": "same", "c": "theirs"}), changes),
            Err(vec!["a".into(), "c".into()])
        );
    }

    #[test]
    fn a_rename_keeps_the_place_and_never_replaces_or_revives_an_entry() {
        let section = || json!({"roles": {"a": {"x": 1}, "b": {}}});
        let rename = |from: &str, to: &str| json!([{"op": "rename", "path": ["roles", from], "to": to}]);
        assert_eq!(edit(section(), rename("a", "c")), Ok(json!({"roles": {"c": {"x": 1}, "b": {}}}).to_string()));
        assert_eq!(edit(section(), rename("a", "a")), Ok(section().to_string()));
        assert_eq!(edit(section(), rename("a", "b")), Err(vec!["roles.b".into()]));
        assert_eq!(edit(section(), rename("gone", "gone")), Err(vec!["roles.gone".into()]));
    }

    #[test]
    fn a_field_keeps_the_spelling_of_the_file_but_an_id_is_exact() {
        let section = json!({"Roles": {"a-b": {"Tool_Filter": {"deny": "x"}}}});
        let changes = json!([
            {"op": "set", "path": ["roles", "a-b", "toolFilter", "deny"], "before": "x", "after": "y"},
            {"op": "set", "path": ["roles", "ab"], "after": {}},
        ]);
        let expected = json!({"Roles": {"a-b": {"Tool_Filter": {"deny": "y"}}, "ab": {}}});
        assert_eq!(edit(section, changes), Ok(expected.to_string()));
    }

    #[test]
    fn unsetting_what_is_not_there_creates_nothing() {
        assert_eq!(edit(json!({}), json!([{"op": "set", "path": ["agents", "a", "enabled"]}])), Ok("{}".into()));
    }
}
