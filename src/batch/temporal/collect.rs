//! Bringing audits from the store into the batch's folder, by the rules of an audit that ran there:
//! nothing that was paid for is lost, and nothing that a person wrote is replaced.

use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::journal::Files;
use super::shared::MAX_MEGABYTES;
use crate::audit::{EARLIER, Folder, PRIVATE_NOTES_FILE};
use crate::batch::holdings::{Holdings, folders_in};
use crate::budget::Charge;
use crate::card::{JSON_FILE, MARKDOWN_FILE};
use crate::store::{self, Audience, write_atomically};
use crate::text::digest;
use crate::transcript::{self, Recipe, Stored};

pub struct Installed {
    pub holdings: Holdings,
    /// What the folder's audits are charged beyond what they were.
    pub charged: Charge,
    pub warnings: Vec<String>,
}

/// The transcripts in a row's folder that an audit by `recipe` could go on from.
pub fn inheritance(folder: &Path, recipe: &Recipe, with_current: bool) -> Vec<String> {
    let mut places = folders_in(&folder.join(EARLIER));
    // A numbered shelf holds a second copy, which no audit takes back.
    places.retain(|shelf| shelf.extension().is_none());
    places.extend(with_current.then(|| folder.to_owned()));
    let texts = places.iter().map(|place| whole_lines(place));
    texts
        .filter(|text| {
            transcript::parse(text.as_bytes()).is_ok_and(|it| it.header.identity.recipe == *recipe)
        })
        .collect()
}

/// `files` go with the last of the transcripts. Doing it again changes nothing.
pub fn install(path: &Path, transcripts: &[String], files: &Files) -> anyhow::Result<Installed> {
    let (mut charged, mut warnings) = (Charge::default(), Vec::new());
    if !transcripts.is_empty() {
        let folder = Folder::claim(path)?;
        for (count, text) in (1..).zip(transcripts) {
            let incoming = transcript::parse(text.as_bytes())?;
            let place = make_room(&folder, &incoming, text, &mut warnings)?;
            let known = whole_lines(&place);
            if known.len() > text.len() {
                continue;
            }
            if known != *text {
                let before =
                    transcript::parse(known.as_bytes()).map(|it| it.history().spend().charged);
                write_atomically(
                    &place.join(transcript::FILE),
                    text.as_bytes(),
                    Audience::Private,
                )?;
                charged += incoming
                    .history()
                    .spend()
                    .charged
                    .minus(before.unwrap_or_default());
            }
            if count == transcripts.len() {
                write_files(&folder, &place, &incoming, files)?;
            }
        }
    }
    Ok(Installed {
        holdings: Holdings::of(path)?,
        charged,
        warnings,
    })
}

/// Gives the place for the audit: the folder, or a shelf if the folder's card is a person's. What
/// transcript is there is then a shorter or a longer form of this one.
fn make_room(
    folder: &Folder,
    incoming: &Stored,
    text: &str,
    warnings: &mut Vec<String>,
) -> anyhow::Result<PathBuf> {
    let is_related = |place: &Path| {
        let known = whole_lines(place);
        text.starts_with(&known) || known.starts_with(text)
    };
    let (identity, occupant) = (&incoming.header.identity, folder.transcript()?);
    let is_there = occupant.is_some() && is_related(folder.path());
    let history = occupant.as_ref().map(Stored::history).unwrap_or_default();
    if [JSON_FILE, MARKDOWN_FILE]
        .iter()
        .any(|name| folder.is_edited(name, &history))
    {
        warnings.push(
            "its card was edited or signed while a worker had the row, and is left as it is"
                .to_owned(),
        );
        let shelf = folder.shelf(identity);
        let numbered = (2..).map(|number| shelf.with_extension(number.to_string()));
        let shelf = std::iter::once(shelf.clone())
            .chain(numbered)
            .find(|place| is_related(place));
        return Ok(shelf
            .filter(|_| !is_there)
            .unwrap_or_else(|| folder.path().to_owned()));
    }
    if !is_there {
        let restores = is_related(&folder.shelf(identity))
            && occupant
                .as_ref()
                .is_none_or(|it| it.header.identity != *identity);
        if let Some(shelf) = folder.vacate(occupant.as_ref(), false)? {
            warnings.push(format!(
                "{} held an audit of other code or with other settings, which is now in {}",
                folder.path().display(),
                shelf.display()
            ));
        }
        if restores {
            folder.restore(identity)?;
        }
    }
    Ok(folder.path().to_owned())
}

fn write_files(folder: &Folder, place: &Path, audit: &Stored, files: &Files) -> anyhow::Result<()> {
    let history = audit.history();
    let is_edited = |name| place == folder.path() && folder.is_edited(name, &history);
    if is_edited(JSON_FILE) || is_edited(MARKDOWN_FILE) {
        return Ok(());
    }
    for (name, content, audience) in [
        (PRIVATE_NOTES_FILE, &files.private_notes, Audience::Private),
        (MARKDOWN_FILE, &files.markdown, Audience::Public),
        (JSON_FILE, &files.json, Audience::Public),
    ] {
        if let Some(content) = content.as_ref().filter(|_| !is_edited(name)) {
            ensure!(
                history.has_published(&digest([content])),
                "the store's {name} is not the one that its audit wrote"
            );
            write_atomically(&place.join(name), content.as_bytes(), audience)?;
        }
    }
    Ok(())
}

/// The transcript in `place` without a last line that was cut short, or nothing.
fn whole_lines(place: &Path) -> String {
    let mut bytes = store::read(&place.join(transcript::FILE), MAX_MEGABYTES).unwrap_or_default();
    bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1));
    String::from_utf8_lossy(&bytes).into_owned()
}
