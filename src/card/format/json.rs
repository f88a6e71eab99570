//! Our own JSON: the card, and beside it the figures that a script would otherwise have to compute.

use anyhow::{bail, ensure};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Format, VERSION, check_version, json_text};
use crate::card::{Card, Closing, Mechanism, Misstatement, StatedCard};
use crate::rubric::{CapId, CriterionId, Grade, PerParam};
use crate::score::{Availability, Band, Confidence, Tenths, Total};
use crate::text::pretty_json;

const FORMAT: &str = "depthscore-scorecard";

/// A depthscore scorecard. Every figure follows from `card`, and is checked when the file is read.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "depthscore scorecard")]
pub(super) struct Document<'a> {
    #[schemars(extend("const" = FORMAT))]
    format: &'static str,
    #[schemars(extend("const" = VERSION))]
    version: u64,
    #[schemars(extend("enum" = ["incomplete", "draft", "signed", "unstated"]))]
    state: &'static str,
    /// Why the card is incomplete; null if it is complete.
    incomplete_reason: Option<String>,
    /// From 0 to 10, with one decimal; null if the card is incomplete.
    total: Option<f64>,
    /// Where the total could lie; null if the card is complete.
    range: Option<Range>,
    /// Null if the card is incomplete.
    band: Option<Band>,
    /// Always all ten, in order.
    criteria: Vec<Row>,
    card: &'a Card,
}

#[derive(Serialize, JsonSchema)]
struct Range {
    low: f64,
    high: f64,
}

/// The figures of a criterion's counted mechanism. They are null if it is unrated.
#[derive(Serialize, JsonSchema)]
struct Row {
    id: CriterionId,
    title: &'static str,
    levels: Option<PerParam<Grade>>,
    /// From 0 to 1, before caps, not rounded.
    raw: Option<f64>,
    /// The lowest cap in force, if there is one.
    cap: Option<CapId>,
    /// From 0 to 1, not rounded.
    score: Option<f64>,
    /// Whether the opt-in mechanism is the one that counts.
    alt: Option<bool>,
    confidence: Option<Confidence>,
}

impl<'a> Document<'a> {
    fn of(card: &'a Card) -> Self {
        let total = card.total();
        let row = |id: CriterionId| {
            let figures = card.score_of(id);
            Row {
                id,
                title: id.title(),
                levels: figures.map(|row| row.grades),
                raw: figures.map(|row| row.counted.raw.as_f64()),
                cap: figures.and_then(|row| row.counted.cap),
                score: figures.map(|row| row.counted.score.as_f64()),
                alt: figures.map(|row| row.availability == Availability::OptIn),
                confidence: figures.map(|row| row.confidence),
            }
        };
        Self {
            format: FORMAT,
            version: VERSION,
            state: card.state_name(),
            incomplete_reason: card.incomplete_reason(),
            total: total.complete().map(Tenths::as_f64),
            range: match total {
                Total::Complete(_) => None,
                Total::Incomplete { low, high } => Some(Range {
                    low: low.as_f64(),
                    high: high.as_f64(),
                }),
            },
            band: total.complete().map(Tenths::band),
            criteria: CriterionId::ALL.map(row).into(),
            card,
        }
    }
}

pub fn to_json(card: &Card) -> String {
    pretty_json(&json!(Document::of(card)))
}

pub(super) fn read(document: &Value) -> anyhow::Result<StatedCard> {
    ensure!(
        document["format"] == FORMAT,
        "its format is {}, not \"{FORMAT}\"; name an audit's scorecard.json",
        document["format"]
    );
    check_version(document["version"].as_u64())?;
    let card = json_text::typed::<Card>(&document["card"], "card")
        .map_err(|error| locate_fault(&document["card"]).err().unwrap_or(error))?;
    if let Some(id) = (card.unrated.keys()).find(|id| card.ratings.contains_key(id)) {
        bail!("at card.unrated.{id}: the criterion has a rating too; remove one of the two");
    }

    let actual = json!(Document::of(&card));
    refuse_unknown_keys(document, &actual, "")?;
    let mut misstatements = Vec::new();
    for (key, stated) in document.as_object().into_iter().flatten() {
        if !matches!(key.as_str(), "card" | "version") {
            compare(stated, &actual[key], key, &mut misstatements);
        }
    }
    Ok(StatedCard {
        card,
        format: Format::Json,
        misstatements,
    })
}

/// Serde loses the path inside a flattened field, so those parts are read again on their own.
fn locate_fault(card: &Value) -> anyhow::Result<()> {
    for (id, rating) in card["ratings"].as_object().into_iter().flatten() {
        for key in ["default", "opt_in"] {
            if rating[key].is_object() {
                json_text::typed::<Mechanism>(&rating[key], &format!("card.ratings.{id}.{key}"))?;
            }
        }
    }
    json_text::typed::<Closing>(card, "card").map(drop)
}

/// A misspelt key would otherwise drop a quote or a cap without a word.
fn refuse_unknown_keys(stated: &Value, known: &Value, at: &str) -> anyhow::Result<()> {
    match (stated, known) {
        (Value::Object(fields), Value::Object(known)) => {
            for (key, value) in fields {
                let path = format!("{at}.{key}");
                match known.get(key) {
                    Some(known) => refuse_unknown_keys(value, known, &path)?,
                    None if value.is_null() || *value == json!({}) => {}
                    None => bail!(
                        "at {}: version {VERSION} has no such key; correct or remove it",
                        path.trim_start_matches('.')
                    ),
                }
            }
        }
        (Value::Array(items), Value::Array(known)) => {
            for (index, (item, known)) in items.iter().zip(known).enumerate() {
                refuse_unknown_keys(item, known, &format!("{at}[{index}]"))?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// A figure that is left out states nothing, so a card can be edited without redoing its sums.
fn compare(stated: &Value, actual: &Value, at: &str, found: &mut Vec<Misstatement>) {
    match (stated, actual) {
        (Value::Object(fields), Value::Object(_)) => {
            for (key, value) in fields {
                compare(value, &actual[key], &format!("{at}.{key}"), found);
            }
        }
        (Value::Array(items), Value::Array(_)) => {
            for (index, item) in items.iter().enumerate() {
                compare(item, &actual[index], &format!("{at}[{index}]"), found);
            }
        }
        // Tools such as jq write 4.0 as 4.
        (Value::Number(a), Value::Number(b)) if a.as_f64() == b.as_f64() => {}
        _ if stated == actual => {}
        _ => found.push(Misstatement {
            place: at.to_owned(),
            stated: stated.to_string(),
            actual: actual.to_string(),
        }),
    }
}
