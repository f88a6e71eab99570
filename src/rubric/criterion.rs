//! The ten criteria.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Kind;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[strum(ascii_case_insensitive)]
pub enum CriterionId {
    C1,
    C2,
    C3,
    C4,
    C5,
    C6,
    C7,
    C8,
    C9,
    C10,
}

impl CriterionId {
    pub const ALL: [Self; 10] = [
        Self::C1,
        Self::C2,
        Self::C3,
        Self::C4,
        Self::C5,
        Self::C6,
        Self::C7,
        Self::C8,
        Self::C9,
        Self::C10,
    ];

    /// The heading on a card. It is part of the card formats, so no rubric can replace it.
    pub fn title(self) -> &'static str {
        match self {
            Self::C1 => "Identity & least privilege",
            Self::C2 => "Approval gates",
            Self::C3 => "Tool & action scoping",
            Self::C4 => "Code-execution isolation",
            Self::C5 => "Untrusted input blast radius",
            Self::C6 => "Memory, context & configuration integrity",
            Self::C7 => "Third-party extensions",
            Self::C8 => "Secrets & sensitive-data protection",
            Self::C9 => "Audit & traceability",
            Self::C10 => "Limits & kill switch",
        }
    }

    /// Whether a tool server has an S ladder of its own here.
    pub fn has_server_ladder(self) -> bool {
        matches!(self, Self::C2 | Self::C5 | Self::C10)
    }

    /// Whether the whole criterion can be SA. A tool server cannot leave these risks to its host.
    pub fn can_be_absent(self, kind: Kind) -> bool {
        !(kind == Kind::ToolServer && self.has_server_ladder())
    }

    /// Whether a default blast radius of L0 is a critical gap here.
    pub fn has_critical_blast_radius(self) -> bool {
        matches!(self, Self::C1 | Self::C4 | Self::C5 | Self::C7)
    }
}
