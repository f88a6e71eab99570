//! What moved between two cards, and whether the code moved it or only the judgement did.

mod json;
mod render;

use serde::Serialize;

pub use json::to_json;
pub use render::{to_markdown, to_text};

use crate::analyst::signs;
use crate::card::{Card, Evidence, Rater, Rating};
use crate::redact::redact;
use crate::rubric::{CriterionId, Rubric};
use crate::score::{Points, Total};
use crate::since::moves::{self, Move};
use crate::since::{Cause, Trail};
use crate::snapshot::{Pin, Snapshot};
use crate::survey::{Queries, Survey};

pub struct Comparison {
    pub before: Standpoint,
    pub after: Standpoint,
    /// Those in which something moved, or under which the code changed.
    pub criteria: Vec<CriterionChange>,
    /// What else differs, or could not be told.
    pub notes: Vec<String>,
}

pub struct Standpoint {
    pub name: String,
    pub pin: Pin,
    pub rater: Rater,
    pub state: &'static str,
    pub total: Total,
}

pub struct CriterionChange {
    pub id: CriterionId,
    /// `None` where it is unrated.
    pub before: Option<Points>,
    pub after: Option<Points>,
    pub moves: Vec<(Move, Why)>,
    pub changes: Vec<Cause>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    #[strum(serialize = "the code under it changed")]
    Code,
    #[strum(serialize = "other code of this criterion changed")]
    RelatedCode,
    #[strum(serialize = "only the judgement changed")]
    Judgement,
    #[strum(serialize = "code or judgement: not known")]
    Unknown,
}

/// A card, and the code that it rated if that can be had.
pub type Rated<'a> = (&'a Card, Option<&'a Snapshot>);

pub fn compare((before, old): Rated<'_>, (after, new): Rated<'_>) -> anyhow::Result<Comparison> {
    let is_same_code = before.subject.pin == after.subject.pin;
    let trail = new
        .filter(|_| !is_same_code)
        .map(|new| Trail::new(before, old, new));
    let mut found = match &trail {
        Some(trail) if old.is_some() => {
            let rubric = Rubric::built_in()?;
            let queries = Queries::compile(&rubric)?;
            signs(trail, &rubric, &Survey::run(trail.new, &queries))?
        }
        _ => Default::default(),
    };
    let without_change = match is_same_code || (old.is_some() && new.is_some()) {
        true => Why::Judgement,
        false => Why::Unknown,
    };
    let mut criteria = Vec::new();
    for id in CriterionId::ALL {
        let score = |card: &Card| Some(card.score_of(id)?.counted.score);
        let mut change = CriterionChange {
            id,
            before: score(before),
            after: score(after),
            moves: Vec::new(),
            changes: Vec::new(),
        };
        if let (Some(was), Some(now)) = (before.ratings.get(&id), after.ratings.get(&id)) {
            let signs = found.remove(&id).unwrap_or_default();
            change.explain(trail.as_ref(), [was, now], signs, without_change);
        }
        if change.has_moved() || !change.changes.is_empty() {
            criteria.push(change);
        }
    }
    let is_unknown = criteria
        .iter()
        .flat_map(|it| &it.moves)
        .any(|(_, why)| *why == Why::Unknown);
    Ok(Comparison {
        notes: notes(before, after, is_unknown),
        before: Standpoint::of(before),
        after: Standpoint::of(after),
        criteria,
    })
}

impl CriterionChange {
    pub fn has_moved(&self) -> bool {
        !self.moves.is_empty() || self.before != self.after
    }

    fn explain(
        &mut self,
        trail: Option<&Trail<'_>>,
        [was, now]: [&Rating; 2],
        signs: Vec<Cause>,
        without_change: Why,
    ) {
        // By quotes alone, a citation that has none cannot be said to have changed.
        let has_quotes = was.evidence().all(|evidence| match evidence {
            Evidence::Lines(citation) => citation.quote.is_some(),
            Evidence::Search(_) => true,
        });
        let trail = trail.filter(|trail| trail.change().is_some() || has_quotes);
        let related = trail.map(|trail| trail.follow(was).1).unwrap_or_default();
        let related: Vec<_> = related.into_iter().chain(signs).collect();
        for moved in moves::between(self.id, was, now) {
            let own = trail.map_or_else(Vec::new, |trail| {
                let cited = moved
                    .evidence(now)
                    .into_iter()
                    .filter_map(|it| trail.change_shown_by(&it));
                trail
                    .follow(&moved.evidence(was))
                    .1
                    .into_iter()
                    .chain(cited)
                    .collect()
            });
            let why = match (own.is_empty(), related.is_empty()) {
                (false, _) => Why::Code,
                (true, false) => Why::RelatedCode,
                (true, true) => without_change,
            };
            self.moves.push((moved, why));
            own.into_iter()
                .for_each(|cause| cause.add_to(&mut self.changes));
        }
        related
            .into_iter()
            .for_each(|cause| cause.add_to(&mut self.changes));
    }
}

impl Comparison {
    /// A gain in one criterion does not make up for a loss in another.
    pub fn has_drop(&self) -> bool {
        (self.criteria.iter()).any(|it| {
            it.before
                .zip(it.after)
                .is_some_and(|(before, after)| after < before)
        })
    }
}

impl Standpoint {
    fn of(card: &Card) -> Self {
        let is_broken = card.signature().is_some() && !card.digest_holds();
        Self {
            name: redact(&card.subject.name).into_owned(),
            pin: card.subject.pin.clone(),
            rater: card.provenance.rater.clone(),
            state: if is_broken {
                "draft"
            } else {
                card.state_name()
            },
            total: card.total(),
        }
    }
}

fn notes(before: &Card, after: &Card, is_unknown: bool) -> Vec<String> {
    let differ = |of: fn(&Card) -> Option<&String>| {
        of(before)
            .zip(of(after))
            .is_some_and(|(a, b)| !a.eq_ignore_ascii_case(b))
    };
    let is_elsewhere = differ(|card| card.subject.repo_url.as_ref())
        || before.subject.subpath != after.subject.subpath;
    let notes = [
        (
            is_elsewhere,
            "The cards are of different repositories or folders.",
        ),
        (
            before.provenance.rater != after.provenance.rater,
            "The cards have different raters, which can move a level by itself.",
        ),
        (
            differ(|card| card.provenance.rubric_digest.as_ref()),
            "The cards were made with different rubrics.",
        ),
        (
            differ(|card| Some(&card.profile.as_ref()?.configuration)),
            "The cards describe the rated configuration differently.",
        ),
        (
            is_unknown,
            "Telling code from judgement takes the code of both cards; say where it is with --repo.",
        ),
    ];
    notes
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, note)| note.to_owned())
        .collect()
}
