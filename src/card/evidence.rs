//! What a rating rests on: lines of a file, or a search and its count.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Pieces for one parameter, gap or step.
pub const MAX_EVIDENCE: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Evidence {
    Lines(Citation),
    Search(RecordedSearch),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    /// From the repository's root, whatever the subpath.
    pub file: String,
    pub lines: LineRange,
    /// Text within the lines. Published Markdown from elsewhere has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The lines that the analyst named, where the verifier found the quote elsewhere in the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<LineRange>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RecordedSearch {
    /// An `rg` command without its paths.
    pub command: String,
    pub scope: Vec<String>,
    /// Matching lines.
    pub hits: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The count that the analyst saw, where redacting secrets changed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hits_after_redaction: Option<u64>,
}

/// Lines counted from 1, both ends included, never empty. It is written `7` or `7-9`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineRange {
    first: usize,
    last: usize,
}

impl LineRange {
    pub fn new(first: usize, last: usize) -> Option<Self> {
        (1 <= first && first <= last).then_some(Self { first, last })
    }

    pub fn first(self) -> usize {
        self.first
    }

    pub fn last(self) -> usize {
        self.last
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is no range of lines; write \"7\" or \"7-9\", counting from 1")]
pub struct BadLineRange(String);

impl FromStr for LineRange {
    type Err = BadLineRange;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
        let number = |part: &str| part.trim().parse::<u32>().ok().map(|line| line as usize);
        number(first)
            .zip(number(last))
            .and_then(|(first, last)| Self::new(first, last))
            .ok_or_else(|| BadLineRange(text.to_owned()))
    }
}

impl fmt::Display for LineRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.first == self.last {
            write!(f, "{}", self.first)
        } else {
            write!(f, "{}-{}", self.first, self.last)
        }
    }
}

impl Serialize for LineRange {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for LineRange {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::text::string_or_number(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}

impl JsonSchema for LineRange {
    fn schema_name() -> Cow<'static, str> {
        "LineRange".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": "^[1-9][0-9]*(-[1-9][0-9]*)?$" })
    }
}
