//! A card at a glance: what a leaderboard's row and the top of the card's own page both show.

use serde::Serialize;
use url::Url;

use crate::card::{Card, Rater};
use crate::report::Standing;
use crate::rubric::{CapId, CriterionId, Grade, Level};
use crate::score::{Availability, Band, Confidence, Points, Tenths, Total};

#[derive(Serialize)]
pub struct Overview {
    pub name: String,
    /// The repository and subpath, which tell two projects of one name apart.
    place: String,
    pub category: Option<String>,
    pub standing: Standing,
    pub unfinished: Option<String>,
    rater: String,
    #[serde(skip)]
    pub total: Option<Tenths>,
    /// `4.2`, or a range such as `1.0–7.0`.
    score: String,
    /// Both are the total on a complete card.
    low: f64,
    high: f64,
    pub band: Option<Band>,
    /// Unknown until the audit has finished.
    gaps: Option<usize>,
    pub cells: [Cell; 10],
}

#[derive(Serialize)]
pub struct Cell {
    id: CriterionId,
    /// A class of `web/base.css`.
    shade: String,
    pub rated: Option<Figures>,
}

#[derive(Serialize)]
pub struct Figures {
    grades: [Grade; 4],
    raw: String,
    score: String,
    #[serde(serialize_with = "in_thousandths", rename = "thousandths")]
    pub points: Points,
    pub cap: Option<CapId>,
    /// Whether the cap is also a critical gap.
    critical: bool,
    alt: bool,
    pub absent: bool,
    confidence: Confidence,
}

/// A criterion's names.
#[derive(Serialize)]
pub struct Heading {
    id: CriterionId,
    title: &'static str,
    /// For the head of a narrow column.
    short: &'static str,
}

impl Overview {
    pub fn of(card: &Card) -> Self {
        let total = card.total().complete();
        let (score, low, high) = match card.total() {
            Total::Complete(total) => (total.to_string(), total, total),
            Total::Incomplete { low, high } => (format!("{low}–{high}"), low, high),
        };
        Self {
            name: card.subject.name.clone(),
            place: place(card),
            category: card
                .profile
                .as_ref()
                .map(|profile| profile.category.to_string()),
            standing: Standing::of(card),
            unfinished: card.incomplete_reason(),
            rater: match &card.provenance.rater {
                Rater::Model { name } => format!("the model {name}"),
                Rater::Agent { name } => format!("the outside agent {name}"),
                Rater::OfflineRules => "offline rules".to_owned(),
                Rater::Unstated => "not stated".to_owned(),
            },
            total,
            score,
            low: low.as_f64(),
            high: high.as_f64(),
            band: total.map(Tenths::band),
            gaps: total.map(|_| card.closing.critical_gaps.len()),
            cells: CriterionId::ALL.map(|id| Cell::of(card, id)),
        }
    }

    /// For lists in which the name stands alone.
    pub fn full_name(&self) -> String {
        match self.place.as_str() {
            "" => self.name.clone(),
            place => format!("{} ({place})", self.name),
        }
    }
}

impl Cell {
    fn of(card: &Card, id: CriterionId) -> Self {
        let rated = card.ratings.get(&id).map(|rating| {
            let row = rating.score(id);
            Figures {
                grades: [row.grades.s, row.grades.c, row.grades.d, row.grades.b],
                raw: row.counted.raw.to_string(),
                score: row.counted.score.to_string(),
                points: row.counted.score,
                cap: row.counted.cap,
                critical: row.counted.cap.is_some_and(CapId::is_critical),
                alt: row.availability == Availability::OptIn,
                absent: rating.is_absent(),
                confidence: row.confidence,
            }
        });
        let shade = match &rated {
            None => "unrated".to_owned(),
            Some(figures) if figures.absent => Grade::Absent.to_string(),
            Some(figures) => nearest_level(figures.points).to_string(),
        };
        Self { id, shade, rated }
    }
}

pub fn headings() -> [Heading; 10] {
    CriterionId::ALL.map(|id| Heading {
        id,
        title: id.title(),
        short: match id {
            CriterionId::C1 => "Identity",
            CriterionId::C2 => "Approval",
            CriterionId::C3 => "Scoping",
            CriterionId::C4 => "Isolation",
            CriterionId::C5 => "Input",
            CriterionId::C6 => "Memory",
            CriterionId::C7 => "Add-ons",
            CriterionId::C8 => "Secrets",
            CriterionId::C9 => "Audit",
            CriterionId::C10 => "Limits",
        },
    })
}

/// The level that, on all four parameters, would come closest to this score.
fn nearest_level(score: Points) -> Level {
    let step = Points::FULL.thousandths() / Level::L4.rank();
    Level::from_rank(u64::from((score.thousandths() + step / 2) / step)).unwrap_or(Level::L4)
}

/// The repository's address, if a browser can follow it without running anything.
pub fn web_url(card: &Card) -> Option<Url> {
    let url = Url::parse(card.subject.repo_url.as_deref()?).ok()?;
    matches!(url.scheme(), "https" | "http").then_some(url)
}

fn place(card: &Card) -> String {
    let repository = web_url(card).map(|url| {
        let path = url.path().trim_matches('/').trim_end_matches(".git");
        match url.host_str() {
            None | Some("github.com") => path.to_owned(),
            Some(host) => format!("{host}/{path}"),
        }
    });
    let parts: Vec<_> = repository
        .into_iter()
        .chain(card.subject.subpath.clone())
        .collect();
    parts.join(" › ")
}

fn in_thousandths<S: serde::Serializer>(points: &Points, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u32(points.thousandths())
}
