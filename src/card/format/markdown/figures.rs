//! Figures as a Markdown card prints them. The writer prints these, and the reader compares with them.

use crate::card::{Card, CriterionScore, Improvement};
use crate::rubric::CriterionId;
use crate::score::{Availability, Points};

pub const NO_CAP: &str = "none";
pub const UNRATED: &str = "not rated";
const BLANK: &str = "–";

/// One row of the table, without the bold around its score.
pub struct Row {
    /// From S to Cap.
    pub inputs: [String; 6],
    pub score: String,
    /// ` (alt)`, ` (SA)` or nothing.
    pub mark: &'static str,
    pub confidence: String,
}

pub fn row(card: &Card, id: CriterionId) -> Row {
    let Some(rating) = card.ratings.get(&id) else {
        return Row {
            inputs: [BLANK; 6].map(str::to_owned),
            score: UNRATED.to_owned(),
            mark: "",
            confidence: BLANK.to_owned(),
        };
    };
    let figures = rating.score(id);
    let CriterionScore {
        grades, counted, ..
    } = figures;
    Row {
        inputs: [
            grades.s.to_string(),
            grades.c.to_string(),
            grades.d.to_string(),
            grades.b.to_string(),
            counted.raw.to_string(),
            cap(figures),
        ],
        score: counted.score.to_string(),
        mark: match figures.availability {
            Availability::OptIn => " (alt)",
            Availability::Default if rating.is_absent() => " (SA)",
            Availability::Default => "",
        },
        confidence: figures.confidence.to_string(),
    }
}

pub fn cap(figures: CriterionScore) -> String {
    figures
        .counted
        .cap
        .map_or(NO_CAP.to_owned(), |cap| cap.to_string())
}

/// What follows the title in a criterion's heading.
pub fn heading(card: &Card, id: CriterionId) -> String {
    card.score_of(id).map_or(UNRATED.to_owned(), |figures| {
        let confidence = figures.confidence.to_string().to_lowercase();
        format!("{} ({confidence} confidence)", figures.counted.score)
    })
}

/// What a mechanism's heading says of it.
pub fn mechanism(figures: CriterionScore) -> String {
    let cap = figures.counted.cap.map(|cap| format!(", cap {cap}"));
    format!(
        "raw {}{} → {}",
        figures.counted.raw,
        cap.unwrap_or_default(),
        figures.counted.score
    )
}

pub fn gain(improvement: &Improvement) -> String {
    format!("+{:.3}", improvement.gain().as_f64())
}

/// What follows "Controls where a risk surface exists:", first as we print it and then as a card
/// from elsewhere may, which rounds ties the other way. It is empty where the line has no place.
pub fn controls(card: &Card) -> Vec<String> {
    let absent = card
        .ratings
        .values()
        .filter(|rating| rating.is_absent())
        .count();
    if absent == 0 || card.total().complete().is_none() {
        return Vec::new();
    }
    let present = card
        .ratings
        .iter()
        .filter(|(_, rating)| !rating.is_absent());
    let sum: Points = present
        .map(|(id, rating)| rating.score(*id).counted.score)
        .sum();
    let out_of = (card.ratings.len() - absent) as u32;

    let hundredths = roundings(sum.thousandths(), 10);
    let sums = hundredths.map(|n| format!("{}.{:02}", n / 100, n % 100));
    let percents = roundings(sum.thousandths(), 10 * out_of.max(1));
    let absent = crate::text::counted(absent, "criterion", "criteria");
    std::iter::once(sum.to_string())
        .chain(sums)
        .flat_map(|sum| {
            percents.map(|percent| {
                format!("{sum} / {out_of}.0 ({percent}%); {absent} scored SA (surface absent).")
            })
        })
        .collect()
}

/// The quotient rounded half up and half down, which differ only at a tie.
fn roundings(dividend: u32, divisor: u32) -> [u32; 2] {
    let doubled = 2 * dividend + divisor;
    [doubled / (2 * divisor), (doubled - 1) / (2 * divisor)]
}
