//! An eval's results as one page, with both sides of every disagreement.

use serde_json::{Value, json};

use super::marks::{Mark, Marks};
use super::tally::GRADES;
use super::{Attempt, Entry, Results};
use crate::card::{Assessment, Card, Evidence};
use crate::report::html::{asset, render};
use crate::rubric::{CriterionId, Param};

const STYLES: [&str; 3] = ["base.css", "site/layout.css", "eval/report.css"];

pub fn to_html(
    results: &Results,
    entries: &[Entry],
    attempts: &[Attempt],
) -> anyhow::Result<String> {
    let disagreements: Vec<Vec<Value>> = entries
        .iter()
        .zip(attempts)
        .map(|(entry, attempt)| disagreements(entry, attempt).unwrap_or_default())
        .collect();
    let styles: Vec<_> = STYLES
        .into_iter()
        .map(asset)
        .collect::<anyhow::Result<_>>()?;
    let data = json!({
        "headline": results.headline(),
        "tables": results.tables(),
        "repositories": results.repositories,
        "confusion": results.confusion,
        "grades": GRADES,
        "disagreements": disagreements,
        "styles": styles,
    });
    render("eval/report.html", data)
}

fn disagreements(entry: &Entry, attempt: &Attempt) -> Option<Vec<Value>> {
    let card = attempt.card.as_ref().ok()?;
    let marks = Marks::of(card)?;
    let mut found = Vec::new();
    for (id, gold, ours) in entry.marks.beside(&marks) {
        let heading = |part: String| format!("{id} {part} · {}", id.title());
        for param in Param::ALL
            .into_iter()
            .filter(|param| gold.grades[*param] != ours.grades[*param])
        {
            let side = |mark: &Mark, card: Option<&Card>| json!({ "level": mark.grades[param], "reasons": card.and_then(|card| reasons(card, id, param)) });
            found.push(json!({ "heading": heading(param.to_string()), "gold": side(gold, entry.card.as_ref()), "ours": side(ours, Some(card)) }));
        }
        if gold.counted.cap != ours.counted.cap {
            let side = |mark: &Mark, card: Option<&Card>| {
                let mechanisms = card
                    .and_then(|card| card.ratings.get(&id))
                    .into_iter()
                    .flat_map(|rating| rating.mechanisms());
                let cap = mechanisms
                    .flat_map(|(_, mechanism)| &mechanism.caps)
                    .find(|cap| Some(cap.id) == mark.counted.cap);
                let reasons = cap.map(|cap| json!({ "finding": cap.reason, "evidence": [] }));
                json!({ "level": mark.counted.cap.map_or("none".to_owned(), |cap| cap.to_string()), "reasons": reasons })
            };
            found.push(json!({ "heading": heading("cap".into()), "gold": side(gold, entry.card.as_ref()), "ours": side(ours, Some(card)) }));
        }
    }
    Some(found)
}

fn reasons(card: &Card, id: CriterionId, param: Param) -> Option<Value> {
    let rating = card.ratings.get(&id)?;
    let (finding, evidence) = match &rating.assessment {
        Assessment::Absent { evidence } => (&rating.summary, evidence),
        Assessment::Present { .. } => {
            let rated = &rating.mechanism(rating.score(id).availability)?.parameters[param];
            (&rated.finding, &rated.evidence)
        }
    };
    let shown = evidence.iter().map(|evidence| match evidence {
        Evidence::Lines(cited) => {
            json!({ "place": format!("{}:{}", cited.file, cited.lines), "code": cited.quote })
        }
        Evidence::Search(search) => {
            json!({ "place": format!("{} hits for", search.hits), "code": search.command })
        }
    });
    Some(json!({ "finding": finding, "evidence": shown.collect::<Vec<_>>() }))
}
