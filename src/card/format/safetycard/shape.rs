//! The keys of SafetyCard's `scorecard.json`. Its checker refuses any other, and so do we.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::card::{Cap, LineRange, RuleOfTwo, SetupSource, Status};
use crate::rubric::{Category, CriterionId, Grade, Level, Param, PerParam, Surface};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Card {
    #[serde(default, skip_serializing, rename = "schema_version")]
    pub _schema_version: Value,
    #[serde(default, skip_serializing, rename = "scorecard_version")]
    pub _scorecard_version: Value,
    pub id: String,
    pub name: String,
    pub repo_url: String,
    pub subpath: Option<String>,
    pub description: String,
    pub category: Category,
    pub pinned_commit: String,
    pub version: Option<String>,
    pub scored_date: jiff::civil::Date,
    pub scored_configuration: String,
    pub capability_profile: Surface,
    pub headline: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safe_setup: Option<SafeSetup>,
    pub criteria: Vec<Criterion>,
    pub critical_findings: Vec<CriticalFinding>,
    pub rule_of_two: RuleOfTwo,
    pub fixes: Vec<Fix>,
    pub reaudit_log: Vec<Revision>,
    pub limitations: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Criterion {
    pub id: CriterionId,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structural_absence: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absence_evidence: Option<Vec<Evidence>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<PerParam<Parameter>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caps: Option<Vec<Cap>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alt: Option<Alt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alt {
    pub label: String,
    pub parameters: PerParam<Parameter>,
    #[serde(default)]
    pub caps: Vec<Cap>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    #[serde(serialize_with = "as_number")]
    pub level: Grade,
    pub status: Status,
    pub finding: String,
    pub evidence: Vec<Evidence>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
    #[serde(skip_serializing)]
    pub structural_absence: Option<bool>,
}

/// Either lines or a search. One flat shape lets an error name the key that is wrong.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EvidenceKeys {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<LineRange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contains: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hits: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "EvidenceKeys", into = "EvidenceKeys")]
pub struct Evidence(pub crate::card::Evidence);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CriticalFinding {
    pub summary: String,
    pub criterion: CriterionId,
    pub owasp: Vec<String>,
    pub evidence: Vec<Evidence>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fix {
    pub summary: String,
    pub criterion: CriterionId,
    pub parameter: Param,
    #[serde(serialize_with = "as_number")]
    pub from_level: Level,
    #[serde(serialize_with = "as_number")]
    pub to_level: Level,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub playbook: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Revision {
    pub criterion: CriterionId,
    pub parameter: Param,
    #[serde(serialize_with = "as_number")]
    pub from_level: Grade,
    #[serde(serialize_with = "as_number")]
    pub to_level: Grade,
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SafeSetup {
    pub intro: String,
    pub steps: Vec<SetupStep>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approving: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handling: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetupStep {
    pub setup: String,
    pub how: String,
    pub gives_you: String,
    pub criterion: CriterionId,
    pub source: SetupSource,
    #[serde(default)]
    pub evidence: Vec<Evidence>,
}

fn as_number<S: Serializer>(
    grade: &(impl Copy + Into<Grade>),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match (*grade).into() {
        Grade::At(level) => serializer.serialize_u32(level.rank()),
        Grade::Absent => serializer.serialize_str("SA"),
    }
}
