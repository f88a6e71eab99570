//! What an audit's folder holds. This, and not the batch's state, says what is done and what was spent.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::summary::{Report, Score};
use crate::audit::{EARLIER, PRIVATE_NOTES_FILE};
use crate::budget::{Charge, Spend};
use crate::card::{self, JSON_FILE, MARKDOWN_FILE};
use crate::text::digest;
use crate::transcript::{self, Event, Header, Stored};

pub struct Holdings {
    pub header: Option<Header>,
    pub spend: Spend,
    /// A card is there that the audit did not write.
    pub edited: bool,
    /// Both cards are there as the audit last wrote them, and they are complete.
    pub finished: bool,
    score: Option<Score>,
    refusals: u64,
    has_private_notes: bool,
}

impl Holdings {
    /// Reads, and changes nothing. A folder that is not there holds nothing.
    pub fn of(folder: &Path) -> anyhow::Result<Self> {
        let stored = transcript::read(&folder.join(transcript::FILE))?;
        let history = stored.as_ref().map(Stored::history).unwrap_or_default();
        let mut events = stored.iter().flat_map(|stored| &stored.events);
        let (refusals, latest) =
            match events.rfind(|event| matches!(event, Event::Published { .. })) {
                Some(Event::Published {
                    refusals, digests, ..
                }) => (*refusals, digests.as_slice()),
                _ => (0, &[][..]),
            };
        let cards = [JSON_FILE, MARKDOWN_FILE].map(|name| {
            crate::store::read(&folder.join(name), card::MAX_MEGABYTES)
                .ok()
                .map(|content| digest([content]))
        });
        let score = card::read(folder)
            .ok()
            .map(|stated| Score::of(stated.card()));
        Ok(Self {
            spend: history.spend(),
            edited: cards
                .iter()
                .flatten()
                .any(|card| !history.has_published(card)),
            // A kill can come between the record of a card and its files.
            finished: history.is_complete()
                && score.is_some()
                && cards
                    .iter()
                    .all(|card| card.as_ref().is_some_and(|card| latest.contains(card))),
            score,
            refusals,
            has_private_notes: folder.join(PRIVATE_NOTES_FILE).exists(),
            header: stored.map(|stored| stored.header),
        })
    }

    pub fn enter_in(&self, report: &mut Report) {
        report.spend = self.spend;
        report.edited = self.edited;
        report.score = self.score.clone();
        report.refusals = self.refusals;
        report.has_private_notes = self.has_private_notes;
    }
}

/// What was charged for displaced audits, and for those in any folder but the `listed` ones.
pub fn charged_elsewhere(dir: &Path, listed: &HashSet<PathBuf>) -> Charge {
    let mut folders = folders_in(dir);
    let shelves: Vec<_> = folders
        .iter()
        .flat_map(|folder| folders_in(&folder.join(EARLIER)))
        .collect();
    folders.retain(|folder| !listed.contains(folder));
    let charged = |folder: PathBuf| match transcript::read(&folder.join(transcript::FILE)) {
        Ok(stored) => Some(stored?.history().spend().charged),
        Err(error) => {
            tracing::warn!("what an audit spent is left out of the batch's total: {error:#}");
            None
        }
    };
    folders
        .into_par_iter()
        .chain(shelves)
        .filter_map(charged)
        .reduce(Charge::default, Charge::plus)
}

pub fn folders_in(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .collect()
}
