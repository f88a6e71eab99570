//! Writing a card. Every piece of its text passes through `escape`.

mod closing;
mod details;
mod evidence;
mod header;

use super::escape::{LINE, prose};
use super::{figures, wording};
use crate::card::Card;
use crate::rubric::CriterionId;

pub fn to_markdown(card: &Card) -> String {
    let blocks = [
        header::top(card),
        score(card),
        closing::before_details(card),
        details::all(card),
        closing::after_details(card),
        header::about(card),
    ];
    blocks.concat().join("\n\n") + "\n"
}

fn score(card: &Card) -> Vec<String> {
    let mut blocks = vec![format!("## Score: {}", card.total())];
    if card.total().complete().is_none() {
        blocks.push(wording::NO_TOTAL.to_owned());
    }
    let rows = CriterionId::ALL.map(|id| {
        let row = figures::row(card, id);
        let inputs = row.inputs.join(" | ");
        format!(
            "{id} | {} | {inputs} | **{}**{} | {}",
            id.title(),
            row.score,
            row.mark,
            row.confidence
        )
    });
    blocks.push(table(&wording::COLUMNS, rows));
    if let Some(controls) = figures::controls(card).first() {
        blocks.push(format!("{} {controls}", wording::CONTROLS));
    }
    blocks.extend(paragraph(&card.closing.headline));
    blocks
}

fn paragraph(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| prose(text, LINE))
}

fn table(columns: &[&str], rows: impl IntoIterator<Item = String>) -> String {
    let head = format!(
        "| {} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
    rows.into_iter()
        .fold(head, |table, row| format!("{table}\n| {row} |"))
}

fn bullets(items: impl IntoIterator<Item = String>) -> Vec<String> {
    items.into_iter().map(|item| format!("- {item}")).collect()
}

/// A heading over its lines, or over `empty` if there are none.
fn section(title: &str, lines: Vec<String>, empty: &str) -> String {
    let body = if lines.is_empty() {
        empty.to_owned()
    } else {
        lines.join("\n")
    };
    format!("## {title}\n{body}")
}
