//! The part of a schema that the CLIs' own means take. They and their model APIs each refuse some valid schemas, so only
//! what all are known to take is passed on. The prompt and the check always have the whole schema.

use serde_json::{Map, Value};

use super::Schema;

/// OpenAI's strict mode allows 10 levels, and has further rules for longer enums.
const MAX_LEVELS: usize = 10;
const MAX_ENUM_VALUES: usize = 250;

const KEPT: &[&str] = &["type", "required", "enum", "description", "minimum", "maximum", "minItems", "maxItems"];
/// Without one of these a schema takes more answers, but none of another shape.
const LEFT_OUT: &[&str] = &[
    "$schema",
    "$comment",
    "title",
    "default",
    "examples",
    "format",
    "pattern",
    "minLength",
    "maxLength",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "uniqueItems",
    "minProperties",
    "maxProperties",
];

/// A schema for an object, in keywords that mean the same in every draft.
#[derive(Debug, Clone, PartialEq)]
pub struct Portable {
    pub schema: Value,
    /// OpenAI's strict mode takes it too: everything has a type, and each object requires all its properties and no others.
    pub is_strict: bool,
}

impl Schema {
    pub fn portable(&self) -> Option<Portable> {
        // It becomes the parameters of a tool, which model APIs want to be an object with plain names.
        let is_plain = |name: &String| {
            (1..=64).contains(&name.len()) && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.-".contains(&it))
        };
        let root = self.0.as_object()?;
        let is_object = root.get("type")? == "object" && root.get("properties")?.as_object()?.keys().all(is_plain);
        if !is_object || ["anyOf", "enum", "const"].iter().any(|keyword| root.contains_key(*keyword)) {
            return None;
        }
        let mut copier = Copier { is_strict: true, enum_values: 0 };
        let schema = copier.copy(&self.0, 1)?;
        Some(Portable { schema, is_strict: copier.is_strict && copier.enum_values <= MAX_ENUM_VALUES })
    }
}

struct Copier {
    is_strict: bool,
    enum_values: usize,
}

impl Copier {
    /// `None` if it has a keyword that can be neither kept nor left out.
    fn copy(&mut self, schema: &Value, level: usize) -> Option<Value> {
        let mut copy = Map::new();
        for (keyword, value) in schema.as_object()? {
            let value = match keyword.as_str() {
                "properties" | "$defs" | "definitions" => {
                    let copy_named = |(name, schema): (&String, _)| Some((name.clone(), self.copy(schema, level + 1)?));
                    value.as_object()?.iter().map(copy_named).collect::<Option<Map<_, _>>>()?.into()
                }
                "anyOf" => value.as_array()?.iter().map(|it| self.copy(it, level + 1)).collect::<Option<_>>()?,
                "additionalProperties" if value.is_boolean() => value.clone(),
                "additionalProperties" | "items" => self.copy(value, level + 1)?,
                "$ref" if level > 1 && names_definition(value.as_str()?) => value.clone(),
                "const" => value.clone(),
                keyword if KEPT.contains(&keyword) => value.clone(),
                keyword if LEFT_OUT.contains(&keyword) => continue,
                _ => return None,
            };
            copy.insert(keyword.clone(), value);
        }
        // Draft 7 ignores what stands beside a reference, and later drafts do not.
        if copy.contains_key("$ref") {
            copy.retain(|keyword, _| keyword == "$ref");
        }
        let copy = Value::from(copy);
        self.enum_values += copy["enum"].as_array().map_or(0, Vec::len);
        self.is_strict &= level <= MAX_LEVELS && is_strict(&copy);
        Some(copy)
    }
}

fn names_definition(reference: &str) -> bool {
    let name = reference.strip_prefix("#/$defs/").or_else(|| reference.strip_prefix("#/definitions/"));
    name.is_some_and(|name| !name.contains('/'))
}

/// For one level of a schema.
fn is_strict(schema: &Value) -> bool {
    let lists =
        |keyword: &str, name: &str| schema[keyword].as_array().is_some_and(|all| all.iter().any(|it| it == name));
    let may_be = |kind| schema["type"] == kind || lists("type", kind);
    let is_closed = schema["properties"].as_object().is_some_and(|properties| {
        schema["additionalProperties"] == false
            && schema["required"].as_array().map(Vec::len) == Some(properties.len())
            && properties.keys().all(|name| lists("required", name))
    });
    let is_typed = ["type", "anyOf", "$ref"].iter().filter(|keyword| schema.get(keyword).is_some()).count() == 1;
    is_typed && (!may_be("object") || is_closed) && (!may_be("array") || schema.get("items").is_some())
}
