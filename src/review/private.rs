//! Taking a detail off the card.
//!
//! A card repeats itself: a finding becomes a critical gap, the gap a headline, and the log may tell
//! of all three. So a detail is taken out of every text, not only the one where it was seen. Words
//! that say the same in another way cannot be found for certain; what looks alike is pointed out.

use std::collections::HashSet;

use regex::{NoExpand, Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Refusal;
use super::item::Item;
use crate::card::{Card, Citation, Evidence, LineRange};
use crate::redact::redact;
use crate::text::{one_line, printable_lines};

const WITHHELD: &str = "(withheld)";
/// Anything shorter is a common word, which would be struck from sentences that tell nothing.
const MIN_CHARS: usize = 8;
/// A sentence of the detail, or a quote, is sought by itself from this length.
const MIN_PIECE_CHARS: usize = 20;
const ECHO_WORDS: usize = 4;

/// What has left the card. It is kept in the review's state, so that no edit brings it back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    /// Words of the card, or a citation's quote.
    text: String,
    lines: Option<(String, LineRange)>,
}

pub struct Move {
    pub detail: Detail,
    /// For the private notes.
    pub note: String,
}

/// Puts `neutral` wherever the card has `words`, which were chosen in one text of `item`.
pub fn move_text(
    card: &mut Card,
    item: Item,
    label: &str,
    words: &str,
    neutral: &str,
) -> Result<Move, Refusal> {
    let words = one_line(words);
    let texts = item.texts(card);
    let whole = (texts.iter().find(|text| text.label == label))
        .ok_or(Refusal::Missing("such text"))?
        .get()
        .to_owned();
    if words.chars().count() < MIN_CHARS || !whole.contains(&words) {
        return Err(Refusal::because(format!(
            "Keep at least {MIN_CHARS} characters of the text, exactly as the card has them."
        )));
    }
    let note = note(
        card,
        item,
        &format!("{words}\n{label}, as it stood: {whole}"),
    );
    let detail = Detail {
        text: words,
        lines: None,
    };
    detail.strike(
        card,
        Some(one_line(neutral))
            .filter(|neutral| !neutral.is_empty())
            .as_deref()
            .unwrap_or(WITHHELD),
    );
    Ok(Move { detail, note })
}

/// Drops every citation that takes in any of these lines, and every mention of them.
pub fn move_citation(card: &mut Card, item: Item, citation: &Citation) -> Move {
    let Citation {
        file, lines, quote, ..
    } = citation;
    let detail = Detail {
        text: quote.clone().unwrap_or_default(),
        lines: Some((file.clone(), *lines)),
    };
    let remark = citation.note.as_deref().unwrap_or_default();
    let note = note(
        card,
        item,
        &format!("{file}:{lines}\n{}\n{remark}", detail.text),
    );
    for item in Item::all(card) {
        if let Some(evidence) = item.evidence(card) {
            evidence.retain(|each| !detail.is_cited_by(each));
            for each in evidence {
                if let Evidence::Lines(other) = each
                    && other.file == *file
                {
                    other.moved_from.take_if(|named| named.overlaps(*lines));
                }
            }
        }
    }
    detail.strike(card, WITHHELD);
    Move { detail, note }
}

fn note(card: &Card, item: Item, body: &str) -> String {
    // An indented block is plain text in every Markdown viewer.
    let block = printable_lines(&redact(body)).replace('\n', "\n    ");
    format!(
        "\n## Moved in review, from {}\n\n    {block}\n",
        item.name(card)
    )
}

impl Detail {
    /// The last word on every edit. It looks at the card as it is stored too, so a field that no
    /// item lists cannot hide the detail.
    pub fn check_absent(&self, card: &Card) -> Result<(), Refusal> {
        let mut scratch = card.clone();
        let holds = |item: &Item| {
            let is_in_evidence =
                |each: &Evidence| self.is_cited_by(each) || self.is_within(&json!(each));
            (item.evidence(&mut scratch))
                .is_some_and(|evidence| evidence.iter().any(is_in_evidence))
                || item
                    .texts(&mut scratch)
                    .iter()
                    .any(|text| self.is_in(text.get()))
        };
        let holders: Vec<_> = (Item::all(card).into_iter().filter(holds))
            .map(|item| item.name(card))
            .collect();
        let places = match holders.as_slice() {
            [] if !self.is_within(&json!(card)) => return Ok(()),
            [] => "the card".to_owned(),
            names => names.join(", "),
        };
        Err(Refusal::because(format!(
            "A private detail would stand in {places}. Leave it out of the words; if evidence holds it, drop that or make it private first."
        )))
    }

    /// Whether a text shares a name from the code, or a run of words, with the detail.
    pub fn is_echoed_in(&self, text: &str) -> bool {
        self.is_in(text) || !marks(&self.text).is_disjoint(&marks(text))
    }

    fn is_cited_by(&self, evidence: &Evidence) -> bool {
        matches!((evidence, &self.lines), (Evidence::Lines(citation), Some((file, lines)))
            if citation.file == *file && citation.lines.overlaps(*lines))
    }

    fn is_in(&self, text: &str) -> bool {
        self.struck(text, "") != text
    }

    /// Only for words: a line of code may stand in other places too, which are fair to cite.
    fn is_within(&self, value: &Value) -> bool {
        fn strings<'v>(value: &'v Value, found: &mut Vec<&'v str>) {
            match value {
                Value::String(text) => found.push(text),
                Value::Array(items) => items.iter().for_each(|item| strings(item, found)),
                Value::Object(fields) => fields.values().for_each(|field| strings(field, found)),
                _ => {}
            }
        }
        let mut found = Vec::new();
        strings(value, &mut found);
        self.lines.is_none() && self.is_in(&found.join("\0"))
    }

    fn strike(&self, card: &mut Card, neutral: &str) {
        for item in Item::all(card) {
            for mut text in item.texts(card) {
                text.set(self.struck(text.get(), neutral));
            }
        }
    }

    fn struck(&self, text: &str, neutral: &str) -> String {
        let mut text = text.to_owned();
        if let Some((file, lines)) = &self.lines {
            text = without_references(&text, file, *lines, neutral);
        }
        let is_long = |piece: &&str| piece.chars().count() >= MIN_PIECE_CHARS;
        let whole = Some(self.text.as_str()).filter(|whole| self.lines.is_none() || is_long(whole));
        let sentences = self
            .text
            .split(". ")
            .map(|sentence| sentence.trim_end_matches('.'))
            .filter(is_long);
        for (words, replacement) in (whole.map(|whole| (whole, neutral)).into_iter())
            .chain(sentences.map(|sentence| (sentence, WITHHELD)))
        {
            text = replaced(&text, words, replacement);
        }
        text
    }
}

/// Disregards the case of ASCII letters, since a phrase may start one sentence and end another.
fn replaced(text: &str, words: &str, replacement: &str) -> String {
    if !text
        .to_ascii_lowercase()
        .contains(&words.to_ascii_lowercase())
    {
        return text.to_owned();
    }
    match RegexBuilder::new(&regex::escape(words))
        .case_insensitive(true)
        .build()
    {
        Ok(pattern) => pattern
            .replace_all(text, NoExpand(replacement))
            .into_owned(),
        Err(_) => text.replace(words, replacement),
    }
}

/// Whether the private notes speak of the cited lines, which may then be the faulty ones.
pub fn is_named_in(evidence: &Evidence, notes: &str) -> bool {
    matches!(evidence, Evidence::Lines(citation) if without_references(notes, &citation.file, citation.lines, "") != notes)
}

/// The verifier has written each `path:line` in prose with its whole path.
fn without_references(text: &str, file: &str, lines: LineRange, replacement: &str) -> String {
    let pattern = text.contains(file).then(|| {
        Regex::new(&format!(
            r"{}:([0-9]+(?:[-–,][0-9]+)*)",
            regex::escape(file)
        ))
    });
    let Some(Ok(pattern)) = pattern else {
        return text.to_owned();
    };
    let replace = |found: &regex::Captures<'_>| {
        let (reference, [ranges]) = found.extract();
        let overlaps = |range: &str| range.parse().is_ok_and(|range| lines.overlaps(range));
        if ranges.split(',').any(overlaps) {
            replacement
        } else {
            reference
        }
        .to_owned()
    };
    pattern.replace_all(text, replace).into_owned()
}

/// Names that look like code, and every run of a few words.
fn marks(text: &str) -> HashSet<String> {
    let words: Vec<&str> = (text.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .filter(|word| !word.is_empty())
        .collect();
    let is_name = |word: &&&str| {
        let is_camel_case =
            word.chars().skip(1).any(char::is_uppercase) && word.contains(char::is_lowercase);
        word.len() >= MIN_CHARS && (word.contains('_') || is_camel_case)
    };
    let names = words.iter().filter(is_name).map(|word| word.to_lowercase());
    names
        .chain(
            words
                .windows(ECHO_WORDS)
                .map(|run| run.join(" ").to_lowercase()),
        )
        .collect()
}
