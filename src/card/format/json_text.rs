//! JSON as text, with errors that say where, for both JSON formats.

use anyhow::anyhow;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::text::is_deceptive;

pub fn parse(text: &str) -> anyhow::Result<Value> {
    serde_json::from_str(text).map_err(|error| {
        let way_out = if error.is_eof() {
            "the file is cut short, so copy it again"
        } else {
            "correct the JSON there"
        };
        anyhow!("{error}; {way_out}")
    })
}

/// Reads the part of a document that lies at the path `at`.
pub fn typed<T: DeserializeOwned>(value: &Value, at: &str) -> anyhow::Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = format!("{at}.{}", error.path());
        let path = match path.trim_matches('.') {
            "" => "the top level",
            path => path,
        };
        anyhow!("at {path}: {}; correct the card there", error.inner())
    })
}

/// Indented, and safe on a terminal: JSON itself lets direction marks and some controls through.
pub fn pretty(value: &Value) -> String {
    escaped(&format!("{value:#}"), |c| c != '\n' && is_deceptive(c)) + "\n"
}

/// Writes the chosen characters, which must occur only inside strings, as `\u` escapes.
pub fn escaped(json: &str, is_chosen: impl Fn(char) -> bool) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if is_chosen(c) {
            let units = c.encode_utf16(&mut [0; 2]).to_vec();
            safe.extend(units.iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            safe.push(c);
        }
    }
    safe
}
