//! The figures, each with its definition.

use serde::Serialize;

use super::statistics::{mean, rank_correlation, ratio, weighted_kappa};
use super::tally::{Found, Tally};
use crate::rubric::Grade;

/// It serialises as its key in the JSON, and displays as its label.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    #[strum(serialize = "Equal levels")]
    ExactAgreement,
    #[strum(serialize = "Within one level")]
    WithinOne,
    #[strum(serialize = "Weighted kappa")]
    WeightedKappa,
    #[strum(serialize = "Mean error")]
    MeanError,
    #[strum(serialize = "Bias")]
    Bias,
    #[strum(serialize = "Same band")]
    SameBand,
    #[strum(serialize = "Rank correlation")]
    RankCorrelation,
    #[strum(serialize = "Caps, precision")]
    CapPrecision,
    #[strum(serialize = "Caps, recall")]
    CapRecall,
    #[strum(serialize = "SA, precision")]
    SaPrecision,
    #[strum(serialize = "SA, recall")]
    SaRecall,
    #[strum(serialize = "Critical gaps, precision")]
    GapPrecision,
    #[strum(serialize = "Critical gaps, recall")]
    GapRecall,
    #[strum(serialize = "Gold's lines cited")]
    CitationOverlap,
}

impl Metric {
    /// SA equals only SA, and counts as L4 where a distance is needed.
    pub(super) fn of(self, tally: &Tally) -> Option<f64> {
        let rank = |grade: Grade| f64::from(grade.counted().rank());
        let share = |holds: &dyn Fn(Grade, Grade) -> bool| {
            let held = tally.cells().filter(|(gold, ours, _)| holds(*gold, *ours));
            ratio(
                held.map(|(.., count)| count).sum(),
                tally.cells().map(|(.., count)| count).sum(),
            )
        };
        let errors = tally.scores.iter().map(|(gold, ours)| ours - gold);
        let precision = |found: Found| ratio(found.both.into(), found.ours.into());
        let recall = |found: Found| ratio(found.both.into(), found.gold.into());
        let figure = match self {
            Self::ExactAgreement => share(&|gold, ours| gold == ours),
            Self::WithinOne => share(&|gold, ours| (rank(gold) - rank(ours)).abs() <= 1.0),
            Self::WeightedKappa => weighted_kappa(
                &tally
                    .cells()
                    .map(|(gold, ours, count)| (rank(gold), rank(ours), count))
                    .collect::<Vec<_>>(),
            ),
            Self::MeanError => mean(errors.map(f64::abs)),
            Self::Bias => mean(errors),
            Self::SameBand => mean(tally.bands.iter().map(|same| f64::from(*same))),
            Self::RankCorrelation => rank_correlation(&tally.scores),
            Self::CapPrecision => precision(tally.caps),
            Self::CapRecall => recall(tally.caps),
            Self::SaPrecision => precision(tally.absences),
            Self::SaRecall => recall(tally.absences),
            Self::GapPrecision => precision(tally.gaps),
            Self::GapRecall => recall(tally.gaps),
            Self::CitationOverlap => recall(tally.citations),
        };
        // Without the noise of binary fractions, a figure that meets a threshold exactly passes it.
        figure.map(|figure| (figure * 1e9).round() / 1e9 + 0.0)
    }

    /// A figure as people read it.
    pub fn shown(self, figure: Option<f64>) -> String {
        match (figure, self) {
            (None, _) => "-".to_owned(),
            (Some(figure), Self::Bias) => format!("{figure:+.2}"),
            (Some(figure), Self::WeightedKappa | Self::MeanError | Self::RankCorrelation) => {
                format!("{figure:.2}")
            }
            (Some(figure), _) => format!("{:.1}%", figure * 100.0),
        }
    }
}
