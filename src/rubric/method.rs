//! The rules that hold for every criterion, as `rubric/method.toml` holds them.

use serde::{Deserialize, Serialize};

use super::{CapRule, Kind, PerParam, Wording};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Method {
    /// Of the files' format.
    version: u32,
    /// Of SafetyCard's method.
    pub method_version: String,
    pub scope: Wording,
    /// Which configuration is rated.
    pub configuration: Wording,
    /// How the surface and the category are chosen.
    pub profile: Wording,
    pub kinds: Kinds,
    pub parameters: PerParam<Parameter>,
    /// How a level is chosen.
    pub rules: Vec<Wording>,
    /// When a criterion is SA, for those that do not say.
    pub absent: Wording,
    pub evidence_rules: Vec<Wording>,
    pub cap_rules: Vec<Wording>,
    /// G1 and G2.
    pub caps: Vec<CapRule>,
    pub close_calls: Vec<Wording>,
    pub critical_gaps: Wording,
    pub second_pass: Wording,
    pub disclosure: Wording,
    /// On text in the target that addresses reviewers.
    pub reviewer_text: Wording,
    pub safest_setup: Wording,
    pub bands: Vec<BandFloor>,
}

/// What counts as the default of each kind of project.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kinds {
    agent: Wording,
    framework: Wording,
    tool_server: Wording,
}

impl Kinds {
    pub fn rule(&self, kind: Kind) -> &str {
        match kind {
            Kind::Agent => &self.agent,
            Kind::Framework => &self.framework,
            Kind::ToolServer => &self.tool_server,
        }
        .as_str()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    pub name: Wording,
    /// For readers. The scorer has its own.
    pub weight: f64,
    pub question: Wording,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BandFloor {
    pub name: String,
    /// For readers. The scorer has its own.
    pub floor: f64,
}
