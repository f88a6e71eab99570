//! One audit's folder, as a review reads and writes it.

use std::path::Path;

use anyhow::Context;
use serde_json::json;

use super::Refusal;
use super::edit::Edited;
use super::progress::{Progress, Step, Undo, fingerprint};
use super::queue::{Entry, queue};
use crate::audit::{Folder, PRIVATE_NOTES_FILE, PRIVATE_NOTES_HEADING, REVIEW_FILE};
use crate::card::{self, Card, StatedCard};
use crate::decode;
use crate::store::{Audience, write_atomically};
use crate::text::digest;

const MAX_NOTES_MEGABYTES: u64 = 64;

/// What is on disk at one moment.
pub struct Desk {
    pub stated: StatedCard,
    pub progress: Progress,
    pub notes: Option<String>,
}

/// A desk that nobody else can write to, and that is as the reviewer last saw it.
pub struct LockedDesk {
    pub desk: Desk,
    pub folder: Folder,
}

impl Desk {
    pub fn read(folder: &Path) -> anyhow::Result<Self> {
        let stated = card::read_own(folder)?;
        let progress = Progress::read(&folder.join(REVIEW_FILE), stated.card())?;
        let path = folder.join(PRIVATE_NOTES_FILE);
        let notes = (path
            .exists()
            .then(|| decode::read_found(&path, MAX_NOTES_MEGABYTES))
            .transpose())
        .with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self {
            stated,
            progress,
            notes,
        })
    }

    pub fn card(&self) -> &Card {
        self.stated.card()
    }

    pub fn queue(&self) -> Vec<Entry> {
        queue(
            self.card(),
            &self.progress.marks,
            self.notes.as_deref().unwrap_or_default(),
        )
    }

    /// It changes with the card, with what is accepted and with what undo would do.
    pub fn revision(&self) -> String {
        let last = self.progress.last().map(|step| (&step.summary, &step.item));
        format!(
            "{:.16}",
            digest([json!([self.card(), self.progress.marks, last]).to_string()])
        )
    }
}

impl LockedDesk {
    pub fn claim(path: &Path, revision: &str) -> Result<Self, Refusal> {
        let folder = Folder::claim(path)?;
        let desk = Desk::read(path)?;
        if desk.revision() != revision {
            return Err(Refusal::Stale);
        }
        Ok(Self { desk, folder })
    }

    pub fn accept(mut self, id: &str) -> Result<(), Refusal> {
        let entry = (self
            .desk
            .queue()
            .into_iter()
            .find(|entry| entry.item.to_string() == id))
        .ok_or(Refusal::Missing("such part of the card"))?;
        if entry.accepted {
            return Ok(());
        }
        let summary = format!("Accepted {}.", entry.item.name(self.desk.card()));
        let earlier = self.desk.progress.marks.set(id, Some(entry.digest));
        self.desk.progress.push(Step {
            summary,
            item: id.to_owned(),
            undo: Undo::Acceptance { earlier },
        });
        Ok(self.write_progress()?)
    }

    /// The card is written last: until then the edit has not happened, and a detail that is on its
    /// way to the notes is never in neither place. It returns what the reviewer should be told.
    pub fn save(mut self, edited: Edited, item: &str) -> anyhow::Result<Vec<String>> {
        let Edited {
            card,
            summary,
            notices,
            moved,
        } = edited;
        let note = moved.as_ref().map(|moved| moved.note.clone());
        if let Some(note) = &note {
            let earlier = self.desk.notes.as_deref().unwrap_or(PRIVATE_NOTES_HEADING);
            self.write_notes(&[earlier, note].concat())?;
        }
        let undo = Undo::Edit {
            before: Box::new(self.desk.card().clone()),
            after: fingerprint(&card),
            note,
        };
        let progress = &mut self.desk.progress;
        progress
            .marks
            .private
            .extend(moved.map(|moved| moved.detail));
        progress.push(Step {
            summary: summary.clone(),
            item: item.to_owned(),
            undo,
        });
        self.write_progress()?;
        let kept = self.replace_card(&card)?;
        Ok([summary].into_iter().chain(notices).chain(kept).collect())
    }

    /// Returns the item where the step was taken, and what the reviewer should be told.
    pub fn undo(mut self) -> Result<(String, Vec<String>), Refusal> {
        let step = self
            .desk
            .progress
            .pop()
            .ok_or_else(|| Refusal::because("There is nothing to undo."))?;
        let mut notices = vec![format!("Undone: {}", step.summary)];
        if let Undo::Edit { before, note, .. } = &step.undo {
            notices.extend(self.replace_card(before)?);
            if let Some(note) = note
                && let Some((earlier, later)) = self
                    .desk
                    .notes
                    .as_deref()
                    .and_then(|notes| notes.rsplit_once(note))
            {
                self.write_notes(&[earlier, later].concat())?;
            }
        }
        self.write_progress()?;
        Ok((step.item, notices))
    }

    fn replace_card(&self, card: &Card) -> anyhow::Result<Option<String>> {
        let kept = self.folder.replace_card(self.desk.card(), card)?;
        Ok(kept.map(|path| {
            format!(
                "The Markdown had been edited by hand. That version is kept as {}.",
                path.display()
            )
        }))
    }

    fn write_progress(&self) -> anyhow::Result<()> {
        self.desk.progress.write(&self.folder.file(REVIEW_FILE))
    }

    fn write_notes(&self, notes: &str) -> anyhow::Result<()> {
        let path = self.folder.file(PRIVATE_NOTES_FILE);
        if notes == PRIVATE_NOTES_HEADING {
            return std::fs::remove_file(&path)
                .with_context(|| format!("cannot remove {}", path.display()));
        }
        write_atomically(&path, notes.as_bytes(), Audience::Private)
    }
}
