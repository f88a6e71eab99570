//! What was audited, exactly enough to find it again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    /// A lowercase slug, safe as a folder's name.
    pub id: String,
    pub name: String,
    /// Never holds credentials.
    pub repo_url: Option<String>,
    pub subpath: Option<String>,
    pub pin: Pin,
    pub version: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pin {
    /// A git commit, in full.
    Commit(String),
    /// The SHA-256 of a plain folder's content.
    ContentDigest(String),
}

impl Pin {
    pub fn hex(&self) -> &str {
        match self {
            Self::Commit(hex) | Self::ContentDigest(hex) => hex,
        }
    }
}
