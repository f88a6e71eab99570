//! The forms that a card is stored in. Each is both read and written.

mod bounds;
mod json;
mod json_text;
mod markdown;
mod safetycard;
mod scope;
#[cfg(test)]
mod tests;

use anyhow::{bail, ensure};
use serde::Serialize;

pub use json::to_json;
pub use markdown::to_markdown;
pub use safetycard::to_safetycard;

use super::StatedCard;
use crate::snapshot::Subject;

/// The version of our JSON and of our Markdown.
const VERSION: u64 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[strum(serialize = "depthscore's JSON")]
    Json,
    #[strum(serialize = "SafetyCard's JSON")]
    SafetyCard,
    Markdown,
}

/// Reads decoded text in whichever format it has.
pub fn parse(text: &str) -> anyhow::Result<StatedCard> {
    let stated = match text.trim_start().chars().next() {
        None => bail!("the file is empty; name a scorecard in JSON or Markdown"),
        Some('{') => {
            let value = json_text::parse(text)?;
            if value.get("format").is_some() {
                json::read(&value)?
            } else if value
                .get("pinned_commit")
                .or(value.get("criteria"))
                .is_some()
            {
                safetycard::read(&value)?
            } else {
                bail!(
                    "this JSON is no scorecard: it has neither depthscore's \"format\" nor \
                     SafetyCard's \"criteria\"; name an audit's scorecard.json"
                );
            }
        }
        Some(_) => markdown::read(text)?,
    };
    check_subject(&stated.card.subject)?;
    bounds::check(&stated.card)?;
    Ok(stated)
}

/// Other commands make folders of the id and publish the URL, so a file is held to what they expect.
fn check_subject(subject: &Subject) -> anyhow::Result<()> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    ensure!(
        subject.id.starts_with(plain) && subject.id.chars().all(|c| plain(c) || "-_.".contains(c)),
        "the id {:?} is no slug; use lowercase letters, digits and hyphens",
        subject.id
    );
    let hex = subject.pin.hex();
    ensure!(
        !hex.is_empty() && hex.chars().all(|c| c.is_ascii_hexdigit()),
        "{hex:?} is no commit or digest; give the full hash, as `git rev-parse HEAD` prints it"
    );
    let url = subject
        .repo_url
        .as_deref()
        .and_then(|url| url::Url::parse(url).ok());
    ensure!(
        !url.is_some_and(|url| url.password().is_some()
            || (url.scheme().starts_with("http") && !url.username().is_empty())),
        "the repository's URL holds credentials; remove what stands before its @"
    );
    Ok(())
}

fn check_version(version: Option<u64>) -> anyhow::Result<()> {
    match version {
        Some(1..=VERSION) => Ok(()),
        Some(newer @ 1..) => bail!(
            "the card has format version {newer}, and this depthscore reads up to version \
             {VERSION}; upgrade depthscore"
        ),
        _ => bail!("the card's format version is missing or no whole number; set it to {VERSION}"),
    }
}

/// Compiles one of the formats' own patterns, which no input can change.
fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a format's pattern is valid")
}
