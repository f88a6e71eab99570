//! An SVG badge. It holds figures and our own words, and no text of the card.

use serde_json::json;

use super::{Standing, html};
use crate::card::Card;
use crate::score::Band;

const LABEL: &str = "depthscore";
const GREY: &str = "#66706e";

pub fn to_badge(card: &Card) -> anyhow::Result<String> {
    let (message, colour) = match (card.total().complete(), Standing::of(card)) {
        (None, _) => ("incomplete draft".to_owned(), GREY),
        (Some(total), Standing::Signed) => {
            (format!("{total}/10 {}", total.band()), colour(total.band()))
        }
        (Some(total), Standing::OfflineDraft) => (format!("{total}/10 offline draft"), GREY),
        (Some(total), _) => (format!("{total}/10 draft"), GREY),
    };
    let data = json!({
        "label": LABEL,
        "label_width": width(LABEL),
        "message": message,
        "message_width": width(&message),
        "colour": colour,
    });
    html::render("badge.svg.j2", data)
}

fn colour(band: Band) -> &'static str {
    match band {
        Band::Minimal => "#a8321f",
        Band::Moderate => "#8f6100",
        Band::Strong => "#2a8076",
        Band::Hardened => "#0d504d",
    }
}

/// About right for 11 px Verdana. The text is fitted to this width, so any font stays inside.
fn width(text: &str) -> usize {
    let of = |c: char| match c {
        'i' | 'l' => 3,
        ' ' | '.' | 'f' | 't' => 4,
        '/' | 'r' => 5,
        'c' | 's' => 6,
        'm' | 'M' => 10,
        _ => 7,
    };
    text.chars().map(of).sum()
}
