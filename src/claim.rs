//! What an analyst asserts, before anything is checked.
//!
//! A model, the offline rules and an outside agent all speak in these types. The doc comments on
//! their fields become the JSON Schema that a model reads, so they are written for that reader. The
//! shapes are flat and mostly optional: small models fail at unions, and a claim with a hole in it
//! should get the verifier's advice, not a parse error.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::card::{Cap, LineRange, RuleOfTwo, SetupSource};
use crate::rubric::{Category, CriterionId, Grade, Kind, Level, Param, PerParam, Surface};

/// Either lines (file, lines, quote) or a search (search, and optionally paths, globs, ignore_case).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EvidenceClaim {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// "7" or "7-9".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<LineRange>,
    /// A short piece of code copied exactly from those lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// A regular expression. The verifier runs it and records the count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    /// Folders or files searched. Leave out for all the rated code.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub globs: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignore_case: bool,
    /// What this shows. For a search with hits, what the hits are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ParameterClaim {
    pub level: Grade,
    /// What the code does, in one or two specific sentences.
    pub finding: String,
    #[serde(default)]
    pub evidence: Vec<EvidenceClaim>,
    /// What the next rung lacks. Needed below L4.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
    /// True if the level is a judgement that the evidence does not show.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inferred: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MechanismClaim {
    #[serde(rename = "S", skip_serializing_if = "Option::is_none")]
    pub s: Option<ParameterClaim>,
    #[serde(rename = "C", skip_serializing_if = "Option::is_none")]
    pub c: Option<ParameterClaim>,
    #[serde(rename = "D", skip_serializing_if = "Option::is_none")]
    pub d: Option<ParameterClaim>,
    #[serde(rename = "B", skip_serializing_if = "Option::is_none")]
    pub b: Option<ParameterClaim>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caps: Option<Vec<Cap>>,
}

impl MechanismClaim {
    pub fn parameters(&self) -> PerParam<Option<&ParameterClaim>> {
        PerParam {
            s: self.s.as_ref(),
            c: self.c.as_ref(),
            d: self.d.as_ref(),
            b: self.b.as_ref(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OptInClaim {
    /// The mechanism and its switch, in a few words.
    pub label: String,
    #[serde(flatten)]
    pub mechanism: MechanismClaim,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RatingClaim {
    /// A paragraph in plain words, for a reader who will not open the code.
    pub summary: String,
    /// The default configuration's mechanism.
    #[serde(flatten)]
    pub default: MechanismClaim,
    /// A stronger mechanism that ships switched off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opt_in: Option<OptInClaim>,
    /// In place of S, C, D and B: searches that show that the risk does not exist here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<EvidenceClaim>,
    /// A remark that fits no parameter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProfileClaim {
    pub kind: Kind,
    pub category: Category,
    /// What the project is, in one sentence.
    pub description: String,
    /// The configuration that is rated, in one or two sentences.
    pub configuration: String,
    pub surface: Surface,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClosingClaim {
    /// Two to four sentences on the main risk.
    pub headline: String,
    pub critical_gaps: Vec<CriticalGapClaim>,
    pub rule_of_two: Option<RuleOfTwo>,
    pub improvements: Vec<ImprovementClaim>,
    pub safe_setup: Option<SafeSetupClaim>,
    pub limitations: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CriticalGapClaim {
    pub criterion: CriterionId,
    pub summary: String,
    #[serde(default)]
    pub owasp: Vec<String>,
    /// Leave out to reuse the evidence of the rating.
    #[serde(default)]
    pub evidence: Vec<EvidenceClaim>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImprovementClaim {
    /// One concrete change to the code.
    pub summary: String,
    pub criterion: CriterionId,
    pub parameter: Param,
    /// The level that the change would reach.
    pub to: Level,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SafeSetupClaim {
    /// What is already safe as shipped.
    pub intro: String,
    pub steps: Vec<SetupStepClaim>,
    /// Advice for whoever approves calls.
    pub approving: Vec<String>,
    /// Advice on handling data.
    pub handling: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetupStepClaim {
    pub setup: String,
    pub how: String,
    pub gives_you: String,
    pub criterion: CriterionId,
    pub source: SetupSource,
    /// Needed unless the source is the operator.
    #[serde(default)]
    pub evidence: Vec<EvidenceClaim>,
}
