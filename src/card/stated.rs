//! A card as a file states it.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::Serialize;

use super::Card;
use super::format::{self, Format};
use crate::decode;
use crate::text::printable;

/// The two cards in an audit's folder.
pub const JSON_FILE: &str = "scorecard.json";
pub const MARKDOWN_FILE: &str = "scorecard.md";

pub const MAX_MEGABYTES: u64 = 8;

/// A card read from disk. It proves nothing until it is verified again.
#[derive(Debug, Clone, PartialEq)]
pub struct StatedCard {
    pub(super) card: Card,
    pub(super) format: Format,
    pub(super) misstatements: Vec<Misstatement>,
}

/// A figure or link in the file that does not follow from the rest of the card.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Misstatement {
    /// Such as `line 14, C2 score` or `criteria[1].score`.
    pub place: String,
    pub stated: String,
    pub actual: String,
}

impl StatedCard {
    pub fn card(&self) -> &Card {
        &self.card
    }

    pub fn into_card(self) -> Card {
        self.card
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn misstatements(&self) -> Vec<Misstatement> {
        self.misstatements.clone()
    }
}

impl fmt::Display for Misstatement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            place,
            stated,
            actual,
        } = self;
        let sentence = format!("{place}: the card says {stated}, but its details give {actual}");
        f.write_str(&printable(&sentence))
    }
}

/// Reads a card in any format, told by its content, or the card in an audit's folder.
pub fn read(path: &Path) -> anyhow::Result<StatedCard> {
    if !path.is_dir() {
        return parse(path, decode::read_text(path, MAX_MEGABYTES));
    }
    let file = card_file(path)?;
    parse(&file, read_text(&file))
}

fn parse(file: &Path, text: anyhow::Result<String>) -> anyhow::Result<StatedCard> {
    text.and_then(|text| format::parse(&text))
        .with_context(|| format!("cannot read the card {}", file.display()))
}

/// The card that depthscore wrote to an audit's folder, which is the only kind that it changes.
pub fn read_own(folder: &Path) -> anyhow::Result<StatedCard> {
    let file = folder.join(JSON_FILE);
    ensure!(
        file.exists(),
        "{} holds no {JSON_FILE}; name one audit's folder",
        folder.display()
    );
    let stated = read(folder)?;
    ensure!(
        stated.format == Format::Json,
        "{} is not in depthscore's JSON; convert it with `depthscore render --format json`",
        file.display()
    );
    Ok(stated)
}

/// The text of a card in an audit's folder.
pub fn read_text(file: &Path) -> anyhow::Result<String> {
    decode::read_found(file, MAX_MEGABYTES)
}

fn card_file(path: &Path) -> anyhow::Result<PathBuf> {
    let mut files = [JSON_FILE, MARKDOWN_FILE]
        .into_iter()
        .map(|name| path.join(name));
    match files.find(|file| file.exists()) {
        Some(file) => Ok(file),
        None => bail!(
            "{} holds no {JSON_FILE} or {MARKDOWN_FILE}; name one audit's folder, or a card's file",
            path.display()
        ),
    }
}
