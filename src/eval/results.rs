//! An eval's results. They serialise as its JSON, which scripts rely on.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::IntoEnumIterator;

use super::bootstrap;
use super::gold::{Closeness, Entry};
use super::marks::Marks;
use super::metric::Metric;
use super::pairing::{Attempt, Effort};
use super::statistics::median;
use super::suite;
use super::tally::{Tallies, Tally};
use crate::card::State;
use crate::rubric::CriterionId;
use crate::score::Band;

pub type Figures = BTreeMap<Metric, Figure>;

#[derive(Debug, Serialize)]
pub struct Results {
    format: &'static str,
    version: u32,
    /// Null where no card could be compared.
    pub exact_agreement: Option<f64>,
    pub entries: Counts,
    pub overall: Figures,
    pub by_source: BTreeMap<Closeness, Group>,
    pub by_criterion: BTreeMap<CriterionId, Figures>,
    /// Every entry of the gold, compared or not.
    pub repositories: Vec<Repository>,
    /// Rows are gold's L0 to L4 and SA, and columns ours.
    pub confusion: [[u32; 6]; 6],
    /// Of the compared audits that have a transcript.
    pub median_effort: Option<Effort>,
    pub against: Option<Against>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Counts {
    pub total: usize,
    pub compared: usize,
    pub incomplete: usize,
    pub missing: usize,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Figure {
    pub value: Option<f64>,
    /// 95%, by bootstrap over repositories.
    pub interval: Option<[f64; 2]>,
    /// What guessing gets on the same repositories.
    pub baseline: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Group {
    pub repositories: usize,
    pub figures: Figures,
}

#[derive(Debug, Serialize)]
pub struct Repository {
    pub name: String,
    pub source: Closeness,
    pub state: Standing,
    /// Why it was not compared.
    pub reason: Option<String>,
    pub gold_total: f64,
    pub total: Option<f64>,
    pub figures: Option<Figures>,
    pub effort: Option<Effort>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Standing {
    Compared,
    Incomplete,
    Missing,
}

/// This run beside another, on the repositories for which both have a complete card.
#[derive(Debug, Serialize)]
pub struct Against {
    pub repositories: usize,
    pub figures: BTreeMap<Metric, Difference>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Difference {
    pub this_run: Option<f64>,
    pub other_run: Option<f64>,
    pub difference: Option<f64>,
    /// 95%, with each repository drawn for both runs at once.
    pub interval: Option<[f64; 2]>,
}

/// One repository, as we rated it and as guessing would.
struct Compared {
    closeness: Closeness,
    total: f64,
    ours: Tallies,
    guessed: Tallies,
    effort: Option<Effort>,
}

/// Always the commonest level of the public gold, and its median total.
struct Guess {
    marks: Marks,
    total: (f64, Band),
}

impl Results {
    /// `attempts` and `other_run` have one item for each entry, in the same order.
    pub fn of(
        entries: &[Entry],
        attempts: &[Attempt],
        other_run: Option<&[Attempt]>,
    ) -> anyhow::Result<Self> {
        let guess = Guess::from_public_gold()?;
        let compare_all = |attempts: &[Attempt]| -> Vec<_> {
            entries
                .iter()
                .zip(attempts)
                .map(|(entry, attempt)| compare(entry, attempt, &guess))
                .collect()
        };
        let each = compare_all(attempts);
        let compared: Vec<&Compared> = each.iter().flatten().collect();
        let repositories: Vec<_> = (entries.iter().zip(attempts).zip(&each))
            .map(|((entry, attempt), compared)| repository(entry, attempt, compared.as_ref()))
            .collect();
        let count = |state| {
            repositories
                .iter()
                .filter(|repository| repository.state == state)
                .count()
        };
        let overall = figures(&compared, None);
        let group = |closeness| {
            let members: Vec<_> = compared
                .iter()
                .copied()
                .filter(|one| one.closeness == closeness)
                .collect();
            (
                closeness,
                Group {
                    repositories: members.len(),
                    figures: figures(&members, None),
                },
            )
        };
        let mut by_source: BTreeMap<_, _> = [Closeness::Exact, Closeness::Near, Closeness::Unknown]
            .map(group)
            .into();
        by_source.retain(|_, group| group.repositories > 0);
        Ok(Self {
            format: "depthscore-eval",
            version: 1,
            exact_agreement: overall
                .get(&Metric::ExactAgreement)
                .and_then(|figure| figure.value),
            entries: Counts {
                total: entries.len(),
                compared: compared.len(),
                incomplete: count(Standing::Incomplete),
                missing: count(Standing::Missing),
            },
            overall,
            by_source,
            by_criterion: CriterionId::ALL
                .map(|id| (id, figures(&compared, Some(id))))
                .into(),
            repositories,
            confusion: Tally::sum(compared.iter().map(|one| &one.ours.whole)).confusion,
            median_effort: median_effort(&compared),
            against: other_run.map(|other| against(&each, &compare_all(other))),
        })
    }

    pub fn value(&self, metric: Metric) -> Option<f64> {
        self.overall.get(&metric)?.value
    }
}

impl Guess {
    fn from_public_gold() -> anyhow::Result<Self> {
        let public = suite::public()?;
        let marks: Vec<_> = public.iter().map(|entry| &entry.marks).collect();
        let total =
            median(marks.iter().map(|marks| marks.total().as_f64()).collect()).unwrap_or_default();
        let band = Band::ALL
            .into_iter()
            .rfind(|band| band.floor().as_f64() <= total)
            .unwrap_or(Band::Minimal);
        Ok(Self {
            marks: Marks::commonest(&marks),
            total: (total, band),
        })
    }
}

fn compare(entry: &Entry, attempt: &Attempt, guess: &Guess) -> Option<Compared> {
    let card = attempt.card.as_ref().ok()?;
    let marks = Marks::of(card)?;
    let total = (marks.total().as_f64(), marks.total().band());
    let is_other_commit = entry
        .card
        .as_ref()
        .is_some_and(|gold| gold.subject.pin != card.subject.pin);
    Some(Compared {
        closeness: if is_other_commit {
            Closeness::Near
        } else {
            entry.closeness
        },
        total: total.0,
        ours: Tallies::of(
            &entry.marks,
            &marks,
            total,
            entry.card.as_ref().map(|gold| (gold, card)),
        ),
        guessed: Tallies::of(&entry.marks, &guess.marks, guess.total, None),
        effort: attempt.effort,
    })
}

fn repository(entry: &Entry, attempt: &Attempt, compared: Option<&Compared>) -> Repository {
    let (state, reason) = match (&attempt.card, compared) {
        (_, Some(_)) => (Standing::Compared, None),
        (Err(reason), None) => (Standing::Missing, Some(reason.clone())),
        (Ok(card), None) => match &card.provenance.state {
            State::Incomplete { reason } => (Standing::Incomplete, Some(reason.clone())),
            _ => (
                Standing::Incomplete,
                Some("some criteria are unrated".to_owned()),
            ),
        },
    };
    Repository {
        name: entry.name(),
        source: compared.map_or(entry.closeness, |compared| compared.closeness),
        state,
        reason,
        gold_total: entry.marks.total().as_f64(),
        total: compared.map(|compared| compared.total),
        figures: compared.map(|compared| figures(&[compared], None)),
        effort: attempt.effort,
    }
}

fn values<'a>(tallies: impl IntoIterator<Item = &'a Tally>) -> Vec<Option<f64>> {
    let sum = Tally::sum(tallies);
    Metric::iter().map(|metric| metric.of(&sum)).collect()
}

/// Of one criterion, or of whole cards.
fn figures(compared: &[&Compared], criterion: Option<CriterionId>) -> Figures {
    let part = |side: fn(&Compared) -> &Tallies| -> Vec<&Tally> {
        let tallies = compared.iter().map(|one| side(one));
        tallies
            .filter_map(|tallies| {
                criterion.map_or(Some(&tallies.whole), |id| tallies.criteria.get(&id))
            })
            .collect()
    };
    let (ours, guessed) = (part(|one| &one.ours), part(|one| &one.guessed));
    let intervals = bootstrap::intervals(&ours, |draw| values(draw.iter().copied()));
    let rows = values(ours).into_iter().zip(intervals).zip(values(guessed));
    Metric::iter()
        .zip(rows.map(|((value, interval), baseline)| Figure {
            value,
            interval,
            baseline,
        }))
        .collect()
}

fn against(this_run: &[Option<Compared>], other_run: &[Option<Compared>]) -> Against {
    let pairs: Vec<(&Tally, &Tally)> = (this_run.iter().zip(other_run))
        .filter_map(|(this, other)| Some((&this.as_ref()?.ours.whole, &other.as_ref()?.ours.whole)))
        .collect();
    let both = |pairs: &[(&Tally, &Tally)]| -> Vec<_> {
        values(pairs.iter().map(|pair| pair.0))
            .into_iter()
            .zip(values(pairs.iter().map(|pair| pair.1)))
            .collect()
    };
    let difference = |(this, other): (Option<f64>, Option<f64>)| Some(this? - other?);
    let intervals = bootstrap::intervals(&pairs, |draw| {
        both(draw).into_iter().map(difference).collect()
    });
    let rows = both(&pairs)
        .into_iter()
        .zip(intervals)
        .map(|((this_run, other_run), interval)| Difference {
            this_run,
            other_run,
            difference: difference((this_run, other_run)),
            interval,
        });
    Against {
        repositories: pairs.len(),
        figures: Metric::iter().zip(rows).collect(),
    }
}

fn median_effort(compared: &[&Compared]) -> Option<Effort> {
    let of = |part: fn(&Effort) -> f64| {
        median(
            compared
                .iter()
                .filter_map(|one| one.effort.as_ref())
                .map(part)
                .collect(),
        )
    };
    Some(Effort {
        requests: of(|effort| effort.requests)?,
        input_tokens: of(|effort| effort.input_tokens)?,
        uncached_input_tokens: of(|effort| effort.uncached_input_tokens)?,
        output_tokens: of(|effort| effort.output_tokens)?,
        cost_usd: of(|effort| effort.cost_usd)?,
        seconds: of(|effort| effort.seconds)?,
        refusals: of(|effort| effort.refusals)?,
    })
}
