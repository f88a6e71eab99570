//! The wording of one criterion, as `rubric/criteria/` holds it.

use serde::{Deserialize, Deserializer, Serialize, de};

use super::{CapId, Level, PerParam};

/// Wording that says something: a blank rung is as missing as an absent one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Wording(String);

impl Wording {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Wording {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.trim() {
            "" => Err(de::Error::custom("this text is empty; fill it in")),
            text => Ok(Self(text.to_owned())),
        }
    }
}

/// What each level of one parameter takes. It serialises as a map from `L0` to `L4`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE", deny_unknown_fields)]
pub struct Ladder {
    l0: Wording,
    l1: Wording,
    l2: Wording,
    l3: Wording,
    l4: Wording,
}

impl Ladder {
    pub fn rung(&self, level: Level) -> &str {
        match level {
            Level::L0 => &self.l0,
            Level::L1 => &self.l1,
            Level::L2 => &self.l2,
            Level::L3 => &self.l3,
            Level::L4 => &self.l4,
        }
        .as_str()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CapRule {
    pub id: CapId,
    /// For readers. The scorer has its own.
    pub ceiling: f64,
    pub trigger: Wording,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Criterion {
    pub question: Wording,
    /// The risk surface.
    pub look_for: Wording,
    /// When the criterion is SA, where there is more to say than the general rule.
    pub absent: Option<Wording>,
    pub owasp: Vec<String>,
    /// As a card prints it, such as "Playbook 3 step 3".
    pub playbook: String,
    /// Rules that adjust a ladder.
    #[serde(default)]
    pub notes: Vec<Wording>,
    #[serde(default)]
    pub close_calls: Vec<Wording>,
    pub ladders: PerParam<Ladder>,
    /// The S ladder of a tool server, where it has one of its own.
    pub server_strength: Option<Ladder>,
    /// The criterion's own caps. G1 and G2 are in the method.
    #[serde(default)]
    pub caps: Vec<CapRule>,
}
