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

/// Lowercase letters, digits and single hyphens: never empty, and short enough for a folder's name.
pub fn slug(name: &str) -> String {
    const MAX_BYTES: usize = 80;
    let words: Vec<_> = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let mut slug = words.join("-").to_ascii_lowercase();
    // Where letters are lost, a digest keeps two names from sharing a folder.
    if slug.is_empty() || slug.len() > MAX_BYTES || !name.is_ascii() {
        slug.truncate(MAX_BYTES - 9);
        slug = format!(
            "{}-{:.8}",
            slug.trim_end_matches('-'),
            crate::text::digest([name])
        );
    }
    slug.trim_start_matches('-').to_owned()
}
