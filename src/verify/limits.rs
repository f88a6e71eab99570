//! The rubric's bounds on a level. An audit lowers to them, and `verify` holds a card to them.

use super::backing::Backing;
use crate::card::Status;
use crate::rubric::{Grade, Level, Param};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    OnlyProse,
    Inferred,
    /// With the level of S.
    Strength(Level),
}

impl Limit {
    /// The limits that a parameter exceeds, the tightest first. `strength` is its mechanism's S.
    pub fn exceeded(
        param: Param,
        grade: Grade,
        status: Status,
        backing: Option<Backing>,
        strength: Grade,
    ) -> Vec<Self> {
        let is_a_level = grade != Grade::Absent;
        let mut limits: Vec<Self> = [
            (is_a_level && backing == Some(Backing::Prose)).then_some(Self::OnlyProse),
            (status == Status::Inferred).then_some(Self::Inferred),
            (is_a_level && matches!(param, Param::C | Param::D))
                .then_some(Self::Strength(strength.counted())),
        ]
        .into_iter()
        .flatten()
        .filter(|limit| grade.counted() > limit.ceiling())
        .collect();
        limits.sort_by_key(|limit| limit.ceiling());
        limits
    }

    pub fn ceiling(self) -> Level {
        match self {
            Self::OnlyProse => Level::L1,
            Self::Inferred => Level::L2,
            Self::Strength(strength) => strength.next().unwrap_or(Level::L4),
        }
    }

    /// The rule, as a clause.
    pub fn rule(self) -> String {
        match self {
            Self::OnlyProse => {
                "a rating that rests only on comments, docstrings or docs is at most L1".to_owned()
            }
            Self::Inferred => "an inferred rating is at most L2".to_owned(),
            Self::Strength(strength) => {
                format!("C and D stand at most one level above S, which is {strength}")
            }
        }
    }

    /// What the next rung lacks once this limit binds.
    pub fn gap(self) -> String {
        let needed = match self {
            Self::OnlyProse => "Evidence in code",
            Self::Inferred => "Evidence that shows the control at work",
            Self::Strength(_) => "A stronger mechanism",
        };
        format!("{needed}: {}.", self.rule())
    }
}

/// The best of what backs a parameter. A search that finds nothing cannot show how strong a
/// mechanism is, so for S it does not outweigh other evidence.
pub fn overall_backing(param: Param, pieces: &[Backing]) -> Option<Backing> {
    let counts = |backing: &Backing| param != Param::S || *backing != Backing::NoHits;
    (pieces.iter().copied().filter(counts).max()).or(pieces.first().copied())
}
