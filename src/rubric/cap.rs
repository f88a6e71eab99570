//! The caps: findings that bound a criterion's score whatever its levels are.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CriterionId;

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
    strum::EnumIter,
)]
pub enum CapId {
    G1,
    G2,
    #[serde(rename = "C1-SELFESC")]
    #[strum(serialize = "C1-SELFESC")]
    SelfEscalation,
    #[serde(rename = "C1-PASSTHRU")]
    #[strum(serialize = "C1-PASSTHRU")]
    TokenPassthrough,
    #[serde(rename = "C2-SELFAPPROVE")]
    #[strum(serialize = "C2-SELFAPPROVE")]
    SelfApproval,
    #[serde(rename = "C2-POWERBYPASS")]
    #[strum(serialize = "C2-POWERBYPASS")]
    PowerBypass,
    #[serde(rename = "C4-HOSTROOT")]
    #[strum(serialize = "C4-HOSTROOT")]
    HostRoot,
    #[serde(rename = "C5-WORSTCASE")]
    #[strum(serialize = "C5-WORSTCASE")]
    WorstCase,
    #[serde(rename = "C5-PUBLICTRIGGER")]
    #[strum(serialize = "C5-PUBLICTRIGGER")]
    PublicTrigger,
    #[serde(rename = "C6-REPOCONFIG")]
    #[strum(serialize = "C6-REPOCONFIG")]
    RepoConfig,
    #[serde(rename = "C7-RCELOAD")]
    #[strum(serialize = "C7-RCELOAD")]
    RemoteCodeLoad,
    #[serde(rename = "C8-MODELSECRETS")]
    #[strum(serialize = "C8-MODELSECRETS")]
    ModelSecrets,
}

impl CapId {
    /// The one criterion that the cap belongs to; `None` for the general caps G1 and G2.
    pub fn criterion(self) -> Option<CriterionId> {
        match self {
            Self::G1 | Self::G2 => None,
            Self::SelfEscalation | Self::TokenPassthrough => Some(CriterionId::C1),
            Self::SelfApproval | Self::PowerBypass => Some(CriterionId::C2),
            Self::HostRoot => Some(CriterionId::C4),
            Self::WorstCase | Self::PublicTrigger => Some(CriterionId::C5),
            Self::RepoConfig => Some(CriterionId::C6),
            Self::RemoteCodeLoad => Some(CriterionId::C7),
            Self::ModelSecrets => Some(CriterionId::C8),
        }
    }

    pub fn applies_to(self, criterion: CriterionId) -> bool {
        self.criterion().is_none_or(|own| own == criterion)
    }

    /// Every cap but G1 (off by default) is also a critical gap.
    pub fn is_critical(self) -> bool {
        self != Self::G1
    }
}
