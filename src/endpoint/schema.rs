//! Tool schemas for servers that take only part of JSON Schema. Arguments are checked by whoever
//! runs the tool, so a looser schema loses guidance and no safety.

use serde_json::{Map, Value, json};

/// Ends the inlining of a schema that refers to itself.
const DEEPEST: usize = 16;

pub(super) fn without_header(schema: &Value) -> Value {
    let mut schema = schema.clone();
    if let Some(fields) = schema.as_object_mut() {
        fields.shift_remove("$schema");
    }
    schema
}

/// The subset that Gemini documents: one type to a value, and no references, unions or constants.
pub(super) fn plain(schema: &Value) -> Value {
    simplify(schema, schema, 0).into()
}

fn simplify(schema: &Value, root: &Value, depth: usize) -> Map<String, Value> {
    let mut plain = Map::new();
    let Some(fields) = schema.as_object().filter(|_| depth < DEEPEST) else {
        return plain;
    };
    let inner = |schema: &Value| simplify(schema, root, depth + 1);
    let target = schema["$ref"]
        .as_str()
        .and_then(|at| root.pointer(at.strip_prefix('#')?));
    let parts = schema["allOf"].as_array().into_iter().flatten();
    for part in target.into_iter().chain(parts) {
        merge(&mut plain, inner(part));
    }
    let choices = ["anyOf", "oneOf"]
        .into_iter()
        .filter_map(|key| schema[key].as_array());
    for choice in choices.flatten().filter(|choice| choice["type"] != "null") {
        widen(&mut plain, inner(choice));
    }
    for (key, value) in fields {
        let (key, value) = match (key.as_str(), value) {
            ("type", Value::Array(types)) => {
                ("type", json!(types.iter().find(|name| *name != "null")))
            }
            ("const", Value::String(_)) => ("enum", json!([value])),
            // Only strings may be listed.
            ("enum", Value::Array(values)) if values.iter().any(Value::is_string) => (
                "enum",
                values
                    .iter()
                    .filter(|value| value.is_string())
                    .cloned()
                    .collect(),
            ),
            ("items", _) => ("items", inner(value).into()),
            ("properties", Value::Object(properties)) => {
                let properties = properties.iter();
                (
                    "properties",
                    properties
                        .map(|(name, schema)| (name.clone(), inner(schema)))
                        .collect(),
                )
            }
            (key @ ("type" | "description" | "required" | "minimum" | "maximum"), _) => {
                (key, value.clone())
            }
            _ => continue,
        };
        merge(&mut plain, Map::from_iter([(key.to_owned(), value)]));
    }
    plain
}

/// Adds a schema that holds as well.
fn merge(into: &mut Map<String, Value>, other: Map<String, Value>) {
    for (key, value) in other {
        match (into.get_mut(&key), value) {
            (Some(Value::Object(ours)), Value::Object(theirs)) => merge(ours, theirs),
            (Some(Value::Array(ours)), Value::Array(mut theirs)) => {
                theirs.retain(|value| !ours.contains(value));
                ours.append(&mut theirs);
            }
            (_, value) => {
                into.insert(key, value);
            }
        }
    }
}

/// Adds a schema that may hold instead. Of choices with different types, the first is kept.
fn widen(into: &mut Map<String, Value>, mut choice: Map<String, Value>) {
    if into.is_empty() {
        *into = choice;
    } else if into.get("type") == choice.get("type") {
        let also_required = choice.shift_remove("required").unwrap_or_default();
        if let Some(Value::Array(required)) = into.get_mut("required") {
            required.retain(|name| {
                also_required
                    .as_array()
                    .is_some_and(|also| also.contains(name))
            });
        }
        // What one choice says of itself would be read as said of them all.
        into.shift_remove("description");
        choice.shift_remove("description");
        merge(into, choice);
    }
}
