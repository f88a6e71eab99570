//! Who made a card, with what, and how far it can be relied on.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rubric::{CriterionId, Grade, PerParam};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    pub rater: Rater,
    pub state: State,
    /// How far the rater can be trusted, shown at the top of the card.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
    /// Present where each criterion was rated more than once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<Samples>,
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

/// What the independent ratings gave, before they were reconciled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Samples {
    /// One for each sample.
    pub totals: Vec<f64>,
    /// Where they differed in a level or a cap: the levels that count in each sample.
    pub disputed: BTreeMap<CriterionId, Vec<PerParam<Grade>>>,
}

impl Samples {
    pub fn sentence(&self) -> String {
        let low = self.totals.iter().copied().fold(f64::INFINITY, f64::min);
        let high = self.totals.iter().copied().fold(0.0, f64::max);
        let disputed: Vec<_> = self.disputed.keys().map(ToString::to_string).collect();
        let outcome = match disputed.is_empty() {
            true => "agreed on every level".to_owned(),
            false => format!("differed on {}", disputed.join(", ")),
        };
        format!(
            "{} independent ratings gave totals from {low:.1} to {high:.1}, and {outcome}.",
            self.totals.len()
        )
    }
}
