//! Who made a card, with what, and how far it can be relied on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    pub rater: Rater,
    pub state: State,
    /// How far the rater can be trusted, shown at the top of the card.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
    /// The version of depthscore that made the card.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rubric_digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompts_digest: Option<String>,
    #[serde(default)]
    pub not_examined: Vec<NotExamined>,
}

/// Who first rated the card. Signing does not change it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Rater {
    Model {
        name: String,
    },
    /// An outside agent, through the MCP server.
    Agent {
        name: String,
    },
    OfflineRules,
    /// A card from elsewhere that does not say.
    #[default]
    Unstated,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum State {
    Incomplete {
        reason: String,
    },
    Draft,
    Signed(Signature),
    /// A card from elsewhere that does not say.
    #[default]
    Unstated,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Signature {
    pub reviewer: String,
    #[schemars(with = "String")]
    pub signed_at: jiff::Timestamp,
    /// Of the whole card, with the reviewer and the time.
    pub digest: String,
    /// An armoured SSH signature.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ssh: Option<String>,
}

/// Files that were left unread for one reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NotExamined {
    pub reason: String,
    pub count: usize,
    /// The first of them; `count` says how many there are in all.
    pub paths: Vec<String>,
}
