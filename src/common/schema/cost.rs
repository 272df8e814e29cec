//! Bounds the validator's work. It runs in the host's process, on a schema and an answer that models wrote.

use serde_json::Value;

use super::{BadSchema, MAX_CHAIN, MAX_DEPTH, MAX_REFERENCES, MAX_SCHEMA_BYTES};

/// To list problems, the validator follows every path through the schema and keeps an error for each.
const MAX_PATHS: usize = 100_000;

pub fn check_size(schema: &Value) -> Result<(), BadSchema> {
    let (mut open, mut objects) = (vec![(schema, 1)], Vec::new());
    while let Some((value, depth)) = open.pop() {
        if depth > MAX_DEPTH {
            return Err(BadSchema::TooDeep);
        }
        objects.extend(value.is_object().then_some(value));
        open.extend(children(value).map(|child| (child, depth + 1)));
    }
    let bytes = schema.to_string().len();
    if bytes > MAX_SCHEMA_BYTES {
        return Err(BadSchema::TooLarge(bytes));
    }
    if objects.iter().filter(|object| is_reference(object)).count() > MAX_REFERENCES {
        return Err(BadSchema::TooManyReferences);
    }
    // Each round keeps the parts that are one more link down a chain.
    for _ in 0..MAX_CHAIN {
        objects = objects.into_iter().flat_map(|part| for_same_value(schema, part)).collect();
        objects.sort_by_key(|part| std::ptr::from_ref(*part));
        objects.dedup_by_key(|part| std::ptr::from_ref(*part));
    }
    if objects.is_empty() { Ok(()) } else { Err(BadSchema::LongChain) }
}

/// Whether the problems of `value` can be listed in little time and memory. Telling whether it fits is always cheap.
pub fn can_list_problems(schema: &Value, value: &Value) -> bool {
    let (mut open, mut paths) = (vec![(schema, value)], 0);
    while let Some((part, value)) = open.pop() {
        if is_reference(part) && target(schema, part).is_none() {
            return false;
        }
        let named = part["properties"].as_object().into_iter().flatten();
        let named = named.filter_map(|(name, part)| Some((part, value.get(name)?)));
        let for_any = [
            "items",
            "additionalItems",
            "contains",
            "additionalProperties",
            "unevaluatedItems",
            "unevaluatedProperties",
        ];
        let listed = children(&part["prefixItems"]).chain(children(&part["patternProperties"]));
        let for_any = for_any.into_iter().flat_map(|keyword| one_or_many(&part[keyword])).chain(listed);
        let inner = for_any.flat_map(|part| children(value).map(move |child| (part, child)));
        let before = open.len();
        open.extend(
            for_same_value(schema, part).map(|part| (part, value)).chain(named).chain(inner).take(MAX_PATHS + 1),
        );
        paths += open.len() - before;
        if paths > MAX_PATHS {
            return false;
        }
    }
    true
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|fields| fields.values()))
}

fn one_or_many(parts: &Value) -> &[Value] {
    match parts {
        Value::Array(parts) => parts,
        Value::Object(_) => std::slice::from_ref(parts),
        _ => &[],
    }
}

fn is_reference(part: &Value) -> bool {
    ["$ref", "$dynamicRef", "$recursiveRef"].into_iter().any(|keyword| part[keyword].is_string())
}

/// What a reference points to, if it is a JSON pointer.
fn target<'a>(schema: &'a Value, part: &Value) -> Option<&'a Value> {
    schema.pointer(&percent_encoding::percent_decode_str(part["$ref"].as_str()?.strip_prefix('#')?).decode_utf8().ok()?)
}

/// The parts that `part` applies to the very value that it is applied to.
fn for_same_value<'a>(schema: &'a Value, part: &'a Value) -> impl Iterator<Item = &'a Value> {
    let combined = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"].into_iter();
    let dependent = children(&part["dependentSchemas"]).chain(children(&part["dependencies"]));
    combined.flat_map(|keyword| one_or_many(&part[keyword])).chain(dependent).chain(target(schema, part))
}
