//! The counts from which every figure is computed. Those of several repositories add up.

use std::collections::{BTreeMap, BTreeSet};

use super::marks::{Mark, Marks};
use crate::card::{Card, Citation, Evidence, Rating};
use crate::rubric::{CriterionId, Grade, Level};
use crate::score::Band;

/// The rows and columns of the confusion matrix.
pub const GRADES: [Grade; 6] = [
    Grade::At(Level::L0),
    Grade::At(Level::L1),
    Grade::At(Level::L2),
    Grade::At(Level::L3),
    Grade::At(Level::L4),
    Grade::Absent,
];

#[derive(Debug, Clone, Default)]
pub struct Tally {
    /// How often gold gave the row's grade, and we the column's.
    pub confusion: [[u32; 6]; 6],
    /// Gold's and ours: totals, or the scores of one criterion.
    pub scores: Vec<(f64, f64)>,
    /// Whether the bands are the same. Only a whole card has one.
    pub bands: Vec<bool>,
    pub caps: Found,
    pub absences: Found,
    pub gaps: Found,
    /// Ranges of lines that gold cites. `both` are those that we cite part of, under the same criterion.
    pub citations: Found,
}

/// How many things gold has, how many we have, and how many of them are the same.
#[derive(Debug, Clone, Copy, Default)]
pub struct Found {
    pub gold: u32,
    pub ours: u32,
    pub both: u32,
}

/// One repository's tallies.
#[derive(Debug, Clone, Default)]
pub struct Tallies {
    pub whole: Tally,
    pub criteria: BTreeMap<CriterionId, Tally>,
}

impl Tallies {
    /// `total` is ours. It is given apart, since the baseline's is not the sum of its levels.
    pub fn of(
        gold: &Marks,
        ours: &Marks,
        total: (f64, Band),
        cards: Option<(&Card, &Card)>,
    ) -> Self {
        let criteria: BTreeMap<_, _> = (gold.beside(ours))
            .map(|(id, gold, ours)| {
                let ratings =
                    cards.and_then(|(gold, ours)| gold.ratings.get(&id).zip(ours.ratings.get(&id)));
                let citations = ratings
                    .map(|(gold, ours)| overlap(gold, ours))
                    .unwrap_or_default();
                (
                    id,
                    Tally {
                        citations,
                        ..Tally::of(gold, ours)
                    },
                )
            })
            .collect();
        let whole = Tally {
            scores: vec![(gold.total().as_f64(), total.0)],
            bands: vec![gold.total().band() == total.1],
            ..Tally::sum(criteria.values())
        };
        Self { whole, criteria }
    }
}

impl Tally {
    fn of(gold: &Mark, ours: &Mark) -> Self {
        let index = |grade: Grade| {
            grade
                .level()
                .map_or(GRADES.len() - 1, |level| level.rank() as usize)
        };
        let mut confusion = [[0; 6]; 6];
        for (param, grade) in gold.grades.iter() {
            confusion[index(*grade)][index(ours.grades[param])] += 1;
        }
        let absence = |mark: &Mark| mark.is_absent().then_some(());
        Self {
            confusion,
            scores: vec![(gold.counted.score.as_f64(), ours.counted.score.as_f64())],
            caps: Found::among(gold.counted.cap, ours.counted.cap),
            absences: Found::among(absence(gold), absence(ours)),
            gaps: gold
                .gaps
                .as_ref()
                .map(|gaps| Found::among(gaps, ours.gaps.iter().flatten()))
                .unwrap_or_default(),
            ..Self::default()
        }
    }

    pub fn sum<'a>(tallies: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for tally in tallies {
            let cells = sum
                .confusion
                .as_flattened_mut()
                .iter_mut()
                .zip(tally.confusion.as_flattened());
            cells.for_each(|(sum, count)| *sum += count);
            sum.scores.extend(&tally.scores);
            sum.bands.extend(&tally.bands);
            sum.caps.add(tally.caps);
            sum.absences.add(tally.absences);
            sum.gaps.add(tally.gaps);
            sum.citations.add(tally.citations);
        }
        sum
    }

    /// Gold's grade, ours, and how often they met.
    pub fn cells(&self) -> impl Iterator<Item = (Grade, Grade, f64)> {
        let rows = GRADES.into_iter().zip(self.confusion);
        rows.flat_map(|(gold, row)| {
            GRADES
                .into_iter()
                .zip(row)
                .map(move |(ours, count)| (gold, ours, count.into()))
        })
    }
}

impl Found {
    fn among<T: Ord>(gold: impl IntoIterator<Item = T>, ours: impl IntoIterator<Item = T>) -> Self {
        let (gold, ours): (BTreeSet<T>, BTreeSet<T>) =
            (gold.into_iter().collect(), ours.into_iter().collect());
        Self {
            gold: gold.len() as u32,
            ours: ours.len() as u32,
            both: gold.intersection(&ours).count() as u32,
        }
    }

    fn add(&mut self, other: Self) {
        *self = Self {
            gold: self.gold + other.gold,
            ours: self.ours + other.ours,
            both: self.both + other.both,
        };
    }
}

fn overlap(gold: &Rating, ours: &Rating) -> Found {
    let cited = |rating: &Rating| -> BTreeSet<_> {
        let places = rating.evidence().filter_map(|evidence| match evidence {
            Evidence::Lines(Citation { file, lines, .. }) => Some((file.clone(), *lines)),
            Evidence::Search(_) => None,
        });
        places.collect()
    };
    let (gold, ours) = (cited(gold), cited(ours));
    let shared = gold.iter().filter(|(file, lines)| {
        ours.iter()
            .any(|ours| ours.0 == *file && ours.1.overlaps(*lines))
    });
    Found {
        gold: gold.len() as u32,
        ours: ours.len() as u32,
        both: shared.count() as u32,
    }
}
