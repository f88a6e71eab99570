//! Reads arguments as models really send them. A call that is refused for its form costs a whole
//! request, so whatever has only one meaning is accepted.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::page::echo;
use super::schema_of;

/// A rating takes about three.
const MAX_KILOBYTES: usize = 64;

/// Other tools' names for our arguments. One counts only where the tool lacks it and has ours.
const ALIASES: [(&str, &[&str]); 9] = [
    (
        "path",
        &[
            "file",
            "file_path",
            "filepath",
            "filename",
            "folder",
            "directory",
            "dir",
            "paths",
        ],
    ),
    (
        "paths",
        &[
            "path",
            "file",
            "files",
            "folder",
            "directory",
            "dir",
            "scope",
        ],
    ),
    ("pattern", &["search", "query", "regex", "filter", "name"]),
    ("globs", &["glob", "include", "pattern"]),
    (
        "symbol",
        &["name", "function", "identifier", "query", "pattern"],
    ),
    ("lines", &["line", "range", "line_range", "view_range"]),
    ("ignore_case", &["case_insensitive", "ignorecase", "-i"]),
    ("context", &["context_lines", "-C"]),
    ("include_comments", &["comments"]),
];

/// For the call of any tool, those that take claims too.
pub fn check_size(arguments: &Map<String, Value>) -> Result<(), String> {
    if serde_json::to_vec(arguments).is_ok_and(|text| text.len() <= MAX_KILOBYTES << 10) {
        return Ok(());
    }
    Err(format!(
        "The arguments are longer than {MAX_KILOBYTES} KB, so nothing was done. Send less."
    ))
}

/// The arguments, and the names of any that the tool does not have.
pub fn read<T: DeserializeOwned + JsonSchema>(
    arguments: &Value,
) -> Result<(T, Vec<String>), String> {
    let schema = schema_of::<T>();
    let known = schema
        .get("properties")
        .and_then(Value::as_object)
        .cloned()
        .unwrap_or_default();
    let advice = || {
        format!(
            "The arguments are: {}.",
            known.keys().cloned().collect::<Vec<_>>().join(", ")
        )
    };
    let mut given = as_object(arguments)
        .ok_or_else(|| format!("Send the arguments as one JSON object. {}", advice()))?;
    given.retain(|_, value| !value.is_null() && *value != "" && *value != json!([]));
    if known.contains_key("lines") {
        join_line_numbers(&mut given);
    }
    let (mut mended, mut ignored) = (Map::new(), Vec::new());
    for (name, value) in &given {
        let is_meant = |(ours, aliases): &&(&str, &[&str])| {
            aliases.contains(&name.as_str())
                && known.contains_key(*ours)
                && !given.contains_key(*ours)
        };
        let ours = if known.contains_key(name) {
            Some(name.as_str())
        } else {
            ALIASES.iter().find(is_meant).map(|(ours, _)| *ours)
        };
        match ours.and_then(|ours| known.get_key_value(ours)) {
            Some((ours, schema)) => drop(mended.insert(ours.clone(), coerce(value, schema))),
            None => ignored.push(echo(name)),
        }
    }
    let parsed = serde_path_to_error::deserialize(Value::Object(mended))
        .map_err(|error| format!("Bad arguments: {}. {}", echo(&error.to_string()), advice()))?;
    Ok((parsed, ignored))
}

fn as_object(arguments: &Value) -> Option<Map<String, Value>> {
    match arguments {
        Value::Object(object) => Some(object.clone()),
        Value::Null => Some(Map::new()),
        Value::String(text) if text.trim().is_empty() => Some(Map::new()),
        Value::String(text) => serde_json::from_str(text).ok(),
        _ => None,
    }
}

/// Turns `start_line` and `end_line`, `offset` and `limit`, or `[7, 9]` into `lines`.
fn join_line_numbers(given: &mut Map<String, Value>) {
    for value in given.values_mut() {
        if let Some([first, last]) = value.as_array().map(Vec::as_slice)
            && let (Some(first), Some(last)) = (first.as_u64(), last.as_i64())
        {
            *value = json!(if last < 0 {
                format!("{first}-")
            } else {
                format!("{first}-{last}")
            });
        }
    }
    if given.contains_key("lines") {
        return;
    }
    let mut take = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| whole_number(&given.shift_remove(*name)?))
    };
    let first = take(&[
        "start_line",
        "start",
        "first_line",
        "first",
        "from",
        "line_start",
        "offset",
    ]);
    let last = take(&["end_line", "end", "last_line", "last", "to", "line_end"])
        .or_else(|| Some(first.unwrap_or(1).max(1).saturating_add(take(&["limit"])?) - 1));
    if first.is_some() || last.is_some() {
        let last = last.map(|last| last.to_string()).unwrap_or_default();
        given.insert(
            "lines".into(),
            json!(format!("{}-{last}", first.unwrap_or(1))),
        );
    }
}

fn whole_number(value: &Value) -> Option<u64> {
    let number = value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}

/// The value in the schema's type if it can be read so, and else unchanged, for serde to refuse.
fn coerce(value: &Value, schema: &Value) -> Value {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let coerced = match (schema.get("type").and_then(Value::as_str), value) {
        (Some("integer"), _) => whole_number(value).map(Value::from),
        (Some("boolean"), _) => match text(value).to_ascii_lowercase().as_str() {
            "true" | "yes" | "1" => Some(json!(true)),
            "false" | "no" | "0" => Some(json!(false)),
            _ => None,
        },
        (Some("string"), Value::Number(_)) => Some(json!(text(value))),
        (Some("string"), Value::Array(items)) if items.len() == 1 => {
            items.first().map(|only| json!(text(only)))
        }
        (Some("array"), Value::String(one)) => Some(json!(
            serde_json::from_str::<Vec<String>>(one).unwrap_or_else(|_| vec![one.clone()])
        )),
        _ => None,
    };
    coerced.unwrap_or_else(|| value.clone())
}
