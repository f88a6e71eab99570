//! What independent ratings of the same code say about how far one of them can be trusted.

use std::collections::BTreeMap;

use crate::card::{Mechanism, Rating, Samples};
use crate::rubric::{CapId, CriterionId, Grade, PerParam};
use crate::score::Points;

/// Whether the ratings are the same but for their words and evidence.
pub fn agree(criterion: CriterionId, ratings: &[Rating]) -> bool {
    let verdict = |rating: &Rating| -> Vec<(PerParam<Grade>, Vec<CapId>)> {
        let of_mechanism = |(availability, mechanism): (_, &Mechanism)| {
            let mut caps = mechanism.caps_in_force(criterion, availability);
            caps.sort();
            (mechanism.grades(), caps)
        };
        rating.mechanisms().map(of_mechanism).collect()
    };
    ratings
        .windows(2)
        .all(|pair| verdict(&pair[0]) == verdict(&pair[1]))
}

/// The record for the card and a sentence on each dispute, or `None` for a single sample.
pub fn compare(ratings: &BTreeMap<CriterionId, Vec<Rating>>) -> Option<(Samples, Vec<String>)> {
    let count = ratings
        .values()
        .map(Vec::len)
        .min()
        .filter(|count| *count > 1)?;
    let total = |sample: usize| {
        let scores = ratings
            .iter()
            .map(|(id, ratings)| ratings[sample].score(*id).counted.score);
        scores.sum::<Points>().rounded().as_f64()
    };
    let disputed = ratings.iter().filter(|(id, ratings)| !agree(**id, ratings));
    let sentences = disputed.clone().map(|(&id, ratings)| {
        let verdicts: Vec<_> = ratings.iter().map(|rating| in_short(id, rating)).collect();
        format!(
            "The independent ratings of {id} differed: {}.",
            verdicts.join("; ")
        )
    });
    let levels = |(&id, ratings): (&CriterionId, &Vec<Rating>)| {
        (
            id,
            ratings
                .iter()
                .map(|rating| rating.score(id).grades)
                .collect(),
        )
    };
    let samples = Samples {
        totals: (0..count).map(total).collect(),
        disputed: disputed.map(levels).collect(),
    };
    Some((samples, sentences.collect()))
}

fn in_short(id: CriterionId, rating: &Rating) -> String {
    let mechanisms: Vec<String> = (rating.mechanisms())
        .map(|(availability, mechanism)| {
            let levels = mechanism
                .parameters
                .iter()
                .map(|(_, rated)| rated.grade.to_string());
            let caps = mechanism
                .caps_in_force(id, availability)
                .into_iter()
                .map(|cap| cap.to_string());
            levels.chain(caps).collect::<Vec<_>>().join(" ")
        })
        .collect();
    if mechanisms.is_empty() {
        "SA".to_owned()
    } else {
        mechanisms.join(" with opt-in ")
    }
}
