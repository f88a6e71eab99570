//! The page of one card.

use serde::Serialize;

use super::evidence::{Backed, Exhibit, Exhibitor};
use super::overview::{Heading, Overview, headings, web_url};
use super::{asset, render};
use crate::card::{
    Assessment, Card, CriticalGap, Improvement, Mechanism, ParameterRating, Rating, SetupStep,
};
use crate::rubric::{CapId, CriterionId, Param, Rubric};
use crate::score::{self, Availability, Band, Points};
use crate::snapshot::Snapshot;

#[derive(Serialize)]
pub struct CardPage<'a> {
    card: &'a Card,
    pub overview: Overview,
    headings: [Heading; 10],
    url: Option<String>,
    kind: Option<String>,
    surface: Vec<(&'static str, String)>,
    bands: [(Band, f64); 4],
    /// The score over the criteria whose risk exists, and their number, where some are SA.
    where_present: Option<(String, usize)>,
    has_source: bool,
    /// Cited places that the source does not bear out.
    pub mismatches: usize,
    gaps: Vec<Backed<'a, CriticalGap>>,
    improvements: Vec<(&'a Improvement, String)>,
    steps: Vec<Backed<'a, SetupStep>>,
    criteria: Vec<CriterionPart<'a>>,
}

#[derive(Serialize)]
struct CriterionPart<'a> {
    question: &'a str,
    why_unrated: Option<&'a String>,
    summary: Option<&'a String>,
    notes: Option<&'a String>,
    absence: Vec<Exhibit<'a>>,
    mechanisms: Vec<MechanismPart<'a>>,
}

#[derive(Serialize)]
struct MechanismPart<'a> {
    /// The label of an opt-in mechanism.
    opt_in: Option<&'a str>,
    counts: bool,
    raw: String,
    score: String,
    parameters: Vec<(Param, &'a str, Backed<'a, ParameterRating>)>,
    caps: Vec<CapPart<'a>>,
}

#[derive(Serialize)]
struct CapPart<'a> {
    id: CapId,
    critical: bool,
    ceiling: String,
    reason: &'a str,
}

impl<'a> CardPage<'a> {
    /// A source of any other commit than the card's is set aside.
    pub fn of(card: &'a Card, source: Option<&'a Snapshot>, rubric: &'a Rubric) -> Self {
        let source = source.filter(|source| source.subject().pin == card.subject.pin);
        let mut exhibitor = Exhibitor::new(&card.subject, source);
        let closing = &card.closing;
        let profile = card.profile.as_ref();
        let surface = profile
            .into_iter()
            .flat_map(|profile| profile.surface.entries());
        let steps = closing.safe_setup.iter().flat_map(|setup| &setup.steps);
        Self {
            card,
            overview: Overview::of(card),
            headings: headings(),
            url: web_url(card).map(String::from),
            kind: profile.and_then(|profile| Some(profile.kind?.to_string())),
            surface: surface
                .map(|(name, presence)| (name, presence.to_string()))
                .collect(),
            bands: Band::ALL.map(|band| (band, band.floor().as_f64())),
            where_present: where_present(card),
            has_source: source.is_some(),
            gaps: (closing.critical_gaps.iter())
                .map(|gap| exhibitor.folded(gap, &gap.evidence))
                .collect(),
            improvements: (closing.improvements.iter())
                .map(|each| (each, format!("+{:.3}", each.gain().as_f64())))
                .collect(),
            steps: steps
                .map(|step| exhibitor.folded(step, &step.evidence))
                .collect(),
            criteria: CriterionId::ALL
                .map(|id| criterion(card, id, rubric, &mut exhibitor))
                .into(),
            mismatches: exhibitor.mismatches(),
        }
    }
}

/// One file that needs no other, and has no script.
pub fn to_html(card: &Card, source: Option<&Snapshot>) -> anyhow::Result<String> {
    #[derive(Serialize)]
    struct Alone<'a> {
        page: CardPage<'a>,
        styles: [&'static str; 3],
    }

    let rubric = Rubric::built_in()?;
    let alone = Alone {
        page: CardPage::of(card, source, &rubric),
        styles: [
            asset("base.css")?,
            asset("site/layout.css")?,
            asset("site/card.css")?,
        ],
    };
    render("site/alone.html", alone)
}

fn where_present(card: &Card) -> Option<(String, usize)> {
    card.total().complete()?;
    let present: Vec<_> = (card.ratings.iter())
        .filter(|(_, rating)| !rating.is_absent())
        .map(|(id, rating)| rating.score(*id).counted.score)
        .collect();
    let sum: Points = present.iter().copied().sum();
    (present.len() < card.ratings.len()).then(|| (sum.to_string(), present.len()))
}

fn criterion<'a>(
    card: &'a Card,
    id: CriterionId,
    rubric: &'a Rubric,
    exhibitor: &mut Exhibitor<'a>,
) -> CriterionPart<'a> {
    exhibitor.start_criterion();
    let rating = card.ratings.get(&id);
    CriterionPart {
        question: rubric.criterion(id).question.as_str(),
        why_unrated: card.unrated.get(&id),
        summary: rating.map(|rating| &rating.summary),
        notes: rating.and_then(|rating| rating.notes.as_ref()),
        absence: match rating.map(|rating| &rating.assessment) {
            Some(Assessment::Absent { evidence }) => exhibitor.exhibits(evidence),
            _ => Vec::new(),
        },
        mechanisms: rating
            .map_or_else(Vec::new, |rating| mechanisms(id, rating, rubric, exhibitor)),
    }
}

fn mechanisms<'a>(
    id: CriterionId,
    rating: &'a Rating,
    rubric: &'a Rubric,
    exhibitor: &mut Exhibitor<'a>,
) -> Vec<MechanismPart<'a>> {
    let label = match &rating.assessment {
        Assessment::Present {
            opt_in: Some(opt_in),
            ..
        } => Some(opt_in.label.as_str()),
        _ => None,
    };
    let part = |(availability, mechanism): (Availability, &'a Mechanism)| {
        let figures = mechanism.score(id, availability).counted;
        let parameters = mechanism.parameters.iter().map(|(param, rated)| {
            let name = rubric.method().parameters[param].name.as_str();
            (param, name, exhibitor.leading(rated, &rated.evidence))
        });
        let caps = mechanism
            .caps_in_force(id, availability)
            .into_iter()
            .map(|cap| {
                let named = mechanism.caps.iter().find(|named| named.id == cap);
                CapPart {
                    id: cap,
                    critical: cap.is_critical(),
                    ceiling: score::ceiling(cap).to_string(),
                    reason: named.map_or(rubric.cap(cap).trigger.as_str(), |named| &named.reason),
                }
            });
        MechanismPart {
            opt_in: label.filter(|_| availability == Availability::OptIn),
            counts: availability == rating.score(id).availability,
            raw: figures.raw.to_string(),
            score: figures.score.to_string(),
            parameters: parameters.collect(),
            caps: caps.collect(),
        }
    };
    rating.mechanisms().map(part).collect()
}
