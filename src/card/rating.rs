//! One criterion's rating, and the figures that follow from it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Evidence;
use crate::rubric::{CapId, CriterionId, Grade, Level, PerParam};
use crate::score::{self, Availability, Confidence, MechanismScore};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rating {
    pub summary: String,
    #[serde(flatten)]
    pub assessment: Assessment,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "surface", rename_all = "snake_case")]
pub enum Assessment {
    /// The risk does not exist in this project (SA).
    Absent { evidence: Vec<Evidence> },
    Present {
        default: Box<Mechanism>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        opt_in: Option<Box<OptIn>>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mechanism {
    pub parameters: PerParam<ParameterRating>,
    /// The caps that were named. G1 on an opt-in mechanism and C5-WORSTCASE bind without being named.
    pub caps: Vec<Cap>,
}

/// A stronger mechanism that ships switched off: the card's "alt".
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OptIn {
    pub label: String,
    #[serde(flatten)]
    pub mechanism: Mechanism,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ParameterRating {
    #[serde(rename = "level")]
    pub grade: Grade,
    pub status: Status,
    pub finding: String,
    pub evidence: Vec<Evidence>,
    /// What the next rung lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
}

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
pub enum Status {
    Verified,
    Inferred,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Cap {
    pub id: CapId,
    pub reason: String,
}

/// One row of the card's table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CriterionScore {
    /// Which mechanism counts.
    pub availability: Availability,
    pub grades: PerParam<Grade>,
    pub counted: MechanismScore,
    pub confidence: Confidence,
}

/// Why a criterion must have a critical gap.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GapCause {
    Cap(CapId),
    BlastRadius,
}

impl Mechanism {
    pub fn grades(&self) -> PerParam<Grade> {
        self.parameters.map(|rating| rating.grade)
    }

    pub fn caps_in_force(&self, criterion: CriterionId, availability: Availability) -> Vec<CapId> {
        score::caps_in_force(
            criterion,
            availability,
            self.grades(),
            self.caps.iter().map(|cap| cap.id),
        )
    }

    pub fn score(&self, criterion: CriterionId, availability: Availability) -> CriterionScore {
        let inferred = self
            .parameters
            .iter()
            .filter(|(_, rating)| rating.status == Status::Inferred)
            .count();
        CriterionScore {
            availability,
            grades: self.grades(),
            counted: MechanismScore::of(
                self.grades(),
                &self.caps_in_force(criterion, availability),
            ),
            confidence: Confidence::with_inferred(inferred),
        }
    }
}

impl Rating {
    pub fn is_absent(&self) -> bool {
        matches!(self.assessment, Assessment::Absent { .. })
    }

    pub fn mechanism(&self, availability: Availability) -> Option<&Mechanism> {
        match (&self.assessment, availability) {
            (Assessment::Absent { .. }, _) => None,
            (Assessment::Present { default, .. }, Availability::Default) => Some(default),
            (Assessment::Present { opt_in, .. }, Availability::OptIn) => {
                opt_in.as_ref().map(|opt_in| &opt_in.mechanism)
            }
        }
    }

    /// The default mechanism, then the opt-in one if there is one.
    pub fn mechanisms(&self) -> impl Iterator<Item = (Availability, &Mechanism)> {
        [Availability::Default, Availability::OptIn]
            .into_iter()
            .filter_map(|availability| Some((availability, self.mechanism(availability)?)))
    }

    /// Every piece of evidence, in the card's order.
    pub fn evidence(&self) -> impl Iterator<Item = &Evidence> {
        let of_absence = match &self.assessment {
            Assessment::Absent { evidence } => evidence.as_slice(),
            Assessment::Present { .. } => &[],
        };
        let of_parameters = self
            .mechanisms()
            .flat_map(|(_, mechanism)| mechanism.parameters.iter())
            .flat_map(|(_, rating)| &rating.evidence);
        of_absence.iter().chain(of_parameters)
    }

    pub fn score(&self, criterion: CriterionId) -> CriterionScore {
        self.mechanisms()
            .map(|(availability, mechanism)| mechanism.score(criterion, availability))
            .reduce(|default, opt_in| {
                if opt_in.counted.outscores(default.counted) {
                    opt_in
                } else {
                    default
                }
            })
            .unwrap_or_else(|| {
                let grades = PerParam::from_fn(|_| Grade::Absent);
                CriterionScore {
                    availability: Availability::Default,
                    grades,
                    counted: MechanismScore::of(grades, &[]),
                    confidence: Confidence::High,
                }
            })
    }

    /// What the default configuration has that the card must list as a critical gap.
    pub fn gap_causes(&self, criterion: CriterionId) -> Vec<GapCause> {
        let Some(default) = self.mechanism(Availability::Default) else {
            return Vec::new();
        };
        let caps = default.caps_in_force(criterion, Availability::Default);
        gap_causes(criterion, default.parameters.b.grade, &caps)
    }
}

/// The critical gaps of a default mechanism with this blast radius and these caps in force.
pub fn gap_causes(criterion: CriterionId, blast_radius: Grade, caps: &[CapId]) -> Vec<GapCause> {
    // C5-WORSTCASE is the blast radius of L0 under another name.
    let worst_blast_radius = criterion.has_critical_blast_radius()
        && blast_radius == Grade::At(Level::L0)
        && !caps.contains(&CapId::WorstCase);
    caps.iter()
        .filter(|cap| cap.is_critical())
        .map(|cap| GapCause::Cap(*cap))
        .chain(worst_blast_radius.then_some(GapCause::BlastRadius))
        .collect()
}
