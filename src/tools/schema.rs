//! JSON Schemas in the plain dialect that every provider accepts.

use schemars::JsonSchema;
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Map, Value, json};

use crate::text::one_line;

/// The schema of a type that is not recursive, with no `$ref`, union, `const` or list of types. An
/// optional field is one that is not required, and is never said to be nullable.
pub fn schema_of<T: JsonSchema>() -> Value {
    let mut schema = SchemaSettings::draft2020_12()
        .with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        })
        .with_transform(RecursiveTransform(simplify))
        .into_generator()
        .into_root_schema_for::<T>();
    // The tool's own description says what the whole is.
    schema.remove("description");
    schema.to_value()
}

fn simplify(schema: &mut Schema) {
    if let Some(object) = schema.as_object_mut() {
        simplify_object(object);
    }
}

fn simplify_object(schema: &mut Map<String, Value>) {
    for union in ["anyOf", "oneOf", "allOf"] {
        if let Some(Value::Array(branches)) = schema.shift_remove(union) {
            merge(schema, branches);
        }
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        let first = types.iter().find(|name| *name != "null").cloned();
        schema.insert("type".into(), first.unwrap_or_else(|| json!("string")));
    }
    if let Some(only) = schema.shift_remove("const") {
        schema.insert("enum".into(), json!([only]));
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = one_line(description);
    }
    for noise in [
        "title",
        "default",
        "format",
        "additionalProperties",
        "unevaluatedProperties",
    ] {
        schema.shift_remove(noise);
    }
}

/// Joins the choices and the properties of a union's branches. In all else the first one wins.
fn merge(schema: &mut Map<String, Value>, branches: Vec<Value>) {
    let branches: Vec<_> = branches
        .into_iter()
        .filter(|branch| branch.get("type").is_none_or(|name| name != "null"))
        .collect();
    let is_alone = branches.len() == 1;
    for branch in branches {
        let Value::Object(mut branch) = branch else {
            continue;
        };
        simplify_object(&mut branch);
        for (keyword, value) in branch {
            match (keyword.as_str(), schema.get_mut(&keyword), value) {
                ("description" | "required", _, _) if !is_alone => {}
                ("enum" | "required", Some(Value::Array(known)), Value::Array(more)) => {
                    known.extend(more)
                }
                ("properties", Some(Value::Object(known)), Value::Object(more)) => {
                    known.extend(more)
                }
                (_, None, value) => drop(schema.insert(keyword, value)),
                _ => {}
            }
        }
    }
}
