//! Reading JSON, with errors that say where, for both JSON formats.

use anyhow::anyhow;
use serde::de::DeserializeOwned;
use serde_json::Value;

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
