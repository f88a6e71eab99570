//! The arithmetic, a function of levels and caps alone.
//!
//! Everything is counted in whole thousandths, so that a sum never depends on the order of
//! floating-point additions. Floating point appears only where a cell is printed.

#[cfg(test)]
mod tests;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rubric::{CapId, CriterionId, Grade, Level, Param, PerParam};

/// Thousandths of a point. It displays as a cell of the card's table, with two decimals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Points(u32);

impl Points {
    /// The most that one criterion can score.
    pub const FULL: Self = Self(1000);

    pub fn thousandths(self) -> u32 {
        self.0
    }

    pub fn as_f64(self) -> f64 {
        f64::from(self.0) / 1000.0
    }

    /// Rounded half up to one decimal.
    pub fn rounded(self) -> Tenths {
        Tenths((self.0 + 50) / 100)
    }
}

impl std::iter::Sum for Points {
    fn sum<I: Iterator<Item = Self>>(points: I) -> Self {
        Self(points.map(|each| each.0).sum())
    }
}

impl fmt::Display for Points {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}", self.as_f64())
    }
}

/// A total as it is published, from 0.0 to 10.0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tenths(u32);

impl Tenths {
    pub fn as_f64(self) -> f64 {
        f64::from(self.0) / 10.0
    }

    pub fn band(self) -> Band {
        Band::ALL
            .into_iter()
            .rev()
            .find(|band| self >= band.floor())
            .unwrap_or(Band::Minimal)
    }
}

impl fmt::Display for Tenths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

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
pub enum Band {
    Minimal,
    Moderate,
    Strong,
    Hardened,
}

impl Band {
    pub const ALL: [Self; 4] = [Self::Minimal, Self::Moderate, Self::Strong, Self::Hardened];

    /// The lowest total in the band.
    pub fn floor(self) -> Tenths {
        Tenths(match self {
            Self::Minimal => 0,
            Self::Moderate => 50,
            Self::Strong => 70,
            Self::Hardened => 85,
        })
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[strum(ascii_case_insensitive)]
pub enum Confidence {
    High,
    Medium,
    Low,
}

impl Confidence {
    pub fn with_inferred(ratings: usize) -> Self {
        match ratings {
            0 => Self::High,
            1 | 2 => Self::Medium,
            _ => Self::Low,
        }
    }
}

/// What one rung of a parameter is worth.
pub fn rung_value(param: Param) -> Points {
    Points(match param {
        Param::S | Param::C => 75,
        Param::D | Param::B => 50,
    })
}

/// The most that a mechanism under this cap can score.
pub fn ceiling(cap: CapId) -> Points {
    Points(if cap == CapId::G1 { 500 } else { 250 })
}

/// What raising one parameter adds before caps.
pub fn gain(param: Param, from: Level, to: Level) -> Points {
    Points(rung_value(param).0 * to.rank().saturating_sub(from.rank()))
}

/// Whether a mechanism is the one that ships switched on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Availability {
    Default,
    OptIn,
}

/// The caps that bind a mechanism: those named, and the two that follow from the rubric itself.
pub fn caps_in_force(
    criterion: CriterionId,
    availability: Availability,
    grades: PerParam<Grade>,
    named: impl IntoIterator<Item = CapId>,
) -> Vec<CapId> {
    // C5-WORSTCASE follows from the levels alone, and comes last at a tie, whoever names it.
    let named = named.into_iter().filter(|cap| *cap != CapId::WorstCase);
    let mut caps: Vec<CapId> = named.collect();
    let implied = match availability {
        Availability::OptIn => Some(CapId::G1),
        Availability::Default => (criterion == CriterionId::C5 && grades.b == Grade::At(Level::L0))
            .then_some(CapId::WorstCase),
    };
    caps.extend(implied.filter(|cap| !caps.contains(cap)));
    caps
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MechanismScore {
    pub raw: Points,
    /// The lowest cap, the first of them at a tie. It is named even where raw lies below it.
    pub cap: Option<CapId>,
    pub score: Points,
}

impl MechanismScore {
    pub fn of(grades: PerParam<Grade>, caps_in_force: &[CapId]) -> Self {
        let raw = grades
            .iter()
            .map(|(param, grade)| gain(param, Level::L0, grade.counted()))
            .sum();
        let cap = caps_in_force
            .iter()
            .copied()
            .min_by_key(|cap| ceiling(*cap));
        let score = cap.map_or(raw, |cap| ceiling(cap).min(raw));
        Self { raw, cap, score }
    }

    /// An opt-in mechanism counts only where it scores strictly more than the default.
    pub fn outscores(self, default: Self) -> bool {
        self.score > default.score
    }
}

/// The bottom line of a card. Only a finished audit has a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Total {
    Complete(Tenths),
    Incomplete { low: Tenths, high: Tenths },
}

impl Total {
    /// The total of the criteria rated so far; each of the others could score anything.
    ///
    /// An audit that rated all ten and did not finish gets the whole points on either side, since a
    /// range of no width would read as a total.
    pub fn of(scores: &[Points], finished: bool) -> Self {
        let sum: Points = scores.iter().copied().sum();
        let unrated = CriterionId::ALL.len().saturating_sub(scores.len()) as u32;
        let low = sum.rounded();
        match (unrated, finished) {
            (0, true) => Self::Complete(low),
            (0, false) => {
                let whole = (low.0 / 10).min(9) * 10;
                Self::Incomplete {
                    low: Tenths(whole),
                    high: Tenths(whole + 10),
                }
            }
            _ => Self::Incomplete {
                low,
                high: Points(sum.0 + unrated * Points::FULL.0).rounded(),
            },
        }
    }

    pub fn complete(self) -> Option<Tenths> {
        match self {
            Self::Complete(total) => Some(total),
            Self::Incomplete { .. } => None,
        }
    }
}

impl fmt::Display for Total {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Complete(total) => write!(f, "{total} / 10.0 ({})", total.band()),
            Self::Incomplete { low, high } => write!(f, "incomplete (between {low} and {high})"),
        }
    }
}
