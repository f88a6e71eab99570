//! What is compared of a card: for each criterion, the levels and cap of the mechanism that counts.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use anyhow::{Context, bail};

use crate::card::{Card, GapCause, gap_causes};
use crate::rubric::{CapId, CriterionId, Grade, Param, PerParam};
use crate::score::{self, Availability, MechanismScore, Points, Tenths};

/// A mark for each of the ten criteria.
#[derive(Debug, Clone, PartialEq)]
pub struct Marks(BTreeMap<CriterionId, Mark>);

#[derive(Debug, Clone, PartialEq)]
pub struct Mark {
    pub grades: PerParam<Grade>,
    pub counted: MechanismScore,
    /// They follow from the default mechanism, so a table's cell of an opt-in one cannot tell them.
    pub gaps: Option<BTreeSet<GapCause>>,
}

impl Marks {
    pub fn new(mut mark: impl FnMut(CriterionId) -> anyhow::Result<Mark>) -> anyhow::Result<Self> {
        let marks = CriterionId::ALL.into_iter().map(|id| Ok((id, mark(id)?)));
        marks.collect::<anyhow::Result<_>>().map(Self)
    }

    /// `None` for an incomplete card.
    pub fn of(card: &Card) -> Option<Self> {
        card.total().complete()?;
        let marks = card.ratings.iter().map(|(&id, rating)| {
            let figures = rating.score(id);
            let gaps = Some(rating.gap_causes(id).into_iter().collect());
            (
                id,
                Mark {
                    grades: figures.grades,
                    counted: figures.counted,
                    gaps,
                },
            )
        });
        Some(Self(marks.collect()))
    }

    pub fn total(&self) -> Tenths {
        self.0
            .values()
            .map(|mark| mark.counted.score)
            .sum::<Points>()
            .rounded()
    }

    /// Each criterion with its mark here and in `other`.
    pub fn beside<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (CriterionId, &'a Mark, &'a Mark)> {
        self.0
            .iter()
            .zip(other.0.values())
            .map(|((id, mine), theirs)| (*id, mine, theirs))
    }

    /// For each of the 40 levels the commonest among `all`, the lowest at a tie, and no named cap.
    pub fn commonest(all: &[&Self]) -> Self {
        let mark = |id: CriterionId| {
            let grades = PerParam::from_fn(|param| {
                let mut counts = BTreeMap::new();
                for mark in all.iter().filter_map(|marks| marks.0.get(&id)) {
                    *counts.entry(mark.grades[param]).or_insert(0) += 1;
                }
                let commonest = counts.into_iter().rev().max_by_key(|(_, count)| *count);
                commonest.map_or(Grade::Absent, |(grade, _)| grade)
            });
            (id, Mark::new(id, Availability::Default, grades, None))
        };
        Self(CriterionId::ALL.map(mark).into())
    }
}

impl Mark {
    fn new(
        id: CriterionId,
        availability: Availability,
        grades: PerParam<Grade>,
        cap: Option<CapId>,
    ) -> Self {
        let caps = score::caps_in_force(id, availability, grades, cap);
        let gaps = (availability == Availability::Default)
            .then(|| gap_causes(id, grades.b, &caps).into_iter().collect());
        Self {
            grades,
            counted: MechanismScore::of(grades, &caps),
            gaps,
        }
    }

    /// Reads a table's cell, such as `2123|none|0.47|0.47|-|High`. Its sums are computed afresh.
    pub fn parse(id: CriterionId, cell: &str) -> anyhow::Result<Self> {
        let fields: Vec<&str> = cell.split('|').map(str::trim).collect();
        let field = |index: usize| fields.get(index).copied().unwrap_or_default();
        let mut digits = field(0).chars().map(|digit| match digit {
            'A' | 'a' => Some(Grade::Absent),
            digit => Grade::from_str(&digit.to_string()).ok(),
        });
        let grades = PerParam::from_fn(|_: Param| digits.next().flatten()).transpose();
        let (Some(grades), None) = (grades, digits.next()) else {
            bail!(
                "{cell:?} does not start with four levels; write S, C, D and B as 0 to 4 or A, such as 2123"
            );
        };
        let cap = match field(1) {
            "" | "none" | "-" | "—" => None,
            cap => Some(cap.parse().ok().with_context(|| {
                format!("{cap:?} is no cap; write none or a cap's id, such as G1")
            })?),
        };
        let availability = if field(4) == "alt" {
            Availability::OptIn
        } else {
            Availability::Default
        };
        Ok(Self::new(id, availability, grades, cap))
    }

    pub fn is_absent(&self) -> bool {
        self.grades.iter().all(|(_, grade)| *grade == Grade::Absent)
    }
}
