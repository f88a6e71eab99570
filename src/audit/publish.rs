//! Writing an audit's results to its folder.

use std::fmt::Write;

use super::{Audit, PRIVATE_NOTES_FILE};
use crate::analyst::PrivateNote;
use crate::card::format::{to_json, to_markdown};
use crate::card::{JSON_FILE, MARKDOWN_FILE};
use crate::store::{self, Audience, write_atomically};
use crate::text::{digest, printable_lines};
use crate::transcript::Event;
use crate::verify::VerifiedCard;

pub const PRIVATE_NOTES_HEADING: &str = "# Private notes\n\n\
    Do not publish this file. These may be exploitable defects that nobody has disclosed. \
    Nothing has verified them: confirm each one, then tell the maintainers in private.\n";

impl Audit {
    /// Takes a [`VerifiedCard`], so that no other kind can reach an audit's folder this way. A file
    /// that is already right is not touched, and neither are notes that a person has added to.
    pub(super) fn publish(
        &self,
        verified: &VerifiedCard,
        notes: &[PrivateNote],
        refusals: u64,
    ) -> anyhow::Result<()> {
        let card = verified.card();
        let mut files = vec![
            (MARKDOWN_FILE, to_markdown(card), Audience::Public),
            (JSON_FILE, to_json(card), Audience::Public),
        ];
        if !notes.is_empty() && !self.is_edited(PRIVATE_NOTES_FILE) {
            files.insert(
                0,
                (PRIVATE_NOTES_FILE, private_notes(notes), Audience::Private),
            );
        }
        let digests = files
            .iter()
            .map(|(_, content, _)| digest([content]))
            .collect();
        files.retain(|(name, content, _)| {
            !store::holds(&self.folder.file(name), content.as_bytes())
        });
        if !files.is_empty() {
            let complete = card.total().complete().is_some();
            self.transcript.append(&Event::Published {
                complete,
                refusals,
                milliseconds: self.began.elapsed().as_millis() as u64,
                digests,
            })?;
        }
        for (name, content, audience) in files {
            write_atomically(&self.folder.file(name), content.as_bytes(), audience)?;
        }
        Ok(())
    }
}

fn private_notes(notes: &[PrivateNote]) -> String {
    let mut page = PRIVATE_NOTES_HEADING.to_owned();
    for (index, note) in notes.iter().enumerate() {
        if notes.iter().take(index).all(|earlier| earlier != note) {
            // An indented block is plain text in every Markdown viewer, whatever the model wrote.
            let text = printable_lines(&note.text).replace('\n', "\n    ");
            let _ = write!(
                page,
                "\n## {} {}\n\n    {text}\n",
                note.criterion,
                note.criterion.title()
            );
        }
    }
    page
}
