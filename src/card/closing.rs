//! The parts of a card that look across the ten criteria.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Evidence;
use crate::rubric::{CriterionId, Grade, Level, Param};
use crate::score::{self, Points};

pub const MAX_IMPROVEMENTS: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Closing {
    pub headline: String,
    pub critical_gaps: Vec<CriticalGap>,
    /// What a card from elsewhere says in place of critical gaps, where it has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub no_gaps_remark: Option<String>,
    pub rule_of_two: Option<RuleOfTwo>,
    pub improvements: Vec<Improvement>,
    pub safe_setup: Option<SafeSetup>,
    pub limitations: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CriticalGap {
    pub summary: String,
    pub criterion: CriterionId,
    pub owasp: Vec<String>,
    pub evidence: Vec<Evidence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RuleOfTwo {
    pub untrusted_input: String,
    pub sensitive_data: String,
    pub state_change_or_egress: String,
    /// Whether one session in the default configuration has all three.
    pub same_session: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Improvement {
    pub summary: String,
    pub criterion: CriterionId,
    pub parameter: Param,
    pub from: Level,
    pub to: Level,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub playbook: Option<String>,
}

impl Improvement {
    pub fn gain(&self) -> Points {
        score::gain(self.parameter, self.from, self.to)
    }
}

/// An entry of the re-audit log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    pub criterion: CriterionId,
    pub parameter: Param,
    pub from: Grade,
    pub to: Grade,
    pub reason: String,
    /// Who made the change, where it was made in review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<String>,
}

/// An entry of the re-audit log for a reviewer's change to anything but a level.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    pub reviewer: String,
    /// What kind of change it was, and where.
    pub change: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SafeSetup {
    pub intro: String,
    pub steps: Vec<SetupStep>,
    #[serde(default)]
    pub approving: Vec<String>,
    #[serde(default)]
    pub handling: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetupStep {
    pub setup: String,
    pub how: String,
    pub gives_you: String,
    pub criterion: CriterionId,
    pub source: SetupSource,
    pub evidence: Vec<Evidence>,
}

/// Whether a step ships switched on, ships switched off, or lies outside the project.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SetupSource {
    Default,
    OptIn,
    Operator,
}
