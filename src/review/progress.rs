//! `review.json`: what has been accepted, and how to undo. It holds earlier versions of the card,
//! and so the details that have left it: it is as private as the notes.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::private::Detail;
use crate::card::Card;
use crate::decode;
use crate::store::{self, Audience, write_atomically};
use crate::text::digest;

const FORMAT: &str = "depthscore-review";
const VERSION: u64 = 1;
const MAX_MEGABYTES: u64 = 512;
const MAX_STEPS: usize = 200;
/// Each of these holds a whole card.
const MAX_EDITS: usize = 40;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub marks: Marks,
    steps: Vec<Step>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Marks {
    /// The digest that each item had when it was accepted.
    pub accepted: BTreeMap<String, String>,
    pub private: Vec<Detail>,
}

/// One thing that was done, and what it takes to undo it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    pub summary: String,
    /// Where the reviewer was.
    pub item: String,
    pub undo: Undo,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Undo {
    Acceptance {
        earlier: Option<String>,
    },
    Edit {
        before: Box<Card>,
        /// The fingerprint of the card that the edit made.
        after: String,
        /// What it added to the private notes, along with the last of the private details.
        note: Option<String>,
    },
}

impl Progress {
    /// The progress as it bears on `card`.
    pub fn read(path: &Path, card: &Card) -> anyhow::Result<Self> {
        let Some(bytes) = store::read_if_there(path, MAX_MEGABYTES)? else {
            return Ok(Self::default());
        };
        let mut progress =
            parse(&bytes).with_context(|| format!("cannot use {}", path.display()))?;
        progress.fit(card);
        Ok(progress)
    }

    pub fn write(&self, path: &Path) -> anyhow::Result<()> {
        let document = json!({ "format": FORMAT, "version": VERSION, "progress": self });
        write_atomically(path, format!("{document}\n").as_bytes(), Audience::Private)
    }

    pub fn last(&self) -> Option<&Step> {
        self.steps.last()
    }

    pub fn push(&mut self, step: Step) {
        self.steps.push(step);
        let edits = |steps: &[Step]| {
            steps
                .iter()
                .filter(|step| matches!(step.undo, Undo::Edit { .. }))
                .count()
        };
        while self.steps.len() > MAX_STEPS || edits(&self.steps) > MAX_EDITS {
            self.steps.remove(0);
        }
    }

    /// Takes the last step back, as far as the marks go. The card and the notes are the caller's.
    pub fn pop(&mut self) -> Option<Step> {
        let step = self.steps.pop()?;
        match &step.undo {
            Undo::Acceptance { earlier } => drop(self.marks.set(&step.item, earlier.clone())),
            Undo::Edit { note: Some(_), .. } => drop(self.marks.private.pop()),
            Undo::Edit { .. } => {}
        }
        Some(step)
    }

    /// The state is written before the card, so a crash between the two leaves a last step that
    /// never happened. If the card was changed in any other way, undoing would discard that change.
    fn fit(&mut self, card: &Card) {
        if matches!(self.last(), Some(Step { undo: Undo::Edit { before, .. }, .. }) if **before == *card)
        {
            self.pop();
        }
        let expected = self.steps.iter().rev().find_map(|step| match &step.undo {
            Undo::Edit { after, .. } => Some(after),
            Undo::Acceptance { .. } => None,
        });
        if expected.is_some_and(|expected| *expected != fingerprint(card)) {
            self.steps.clear();
        }
    }
}

impl Marks {
    /// Accepts an item at a digest or takes that back, and returns what stood before.
    pub fn set(&mut self, item: &str, digest: Option<String>) -> Option<String> {
        match digest {
            Some(digest) => self.accepted.insert(item.to_owned(), digest),
            None => self.accepted.remove(item),
        }
    }
}

pub fn fingerprint(card: &Card) -> String {
    digest([json!(card).to_string()])
}

fn parse(bytes: &[u8]) -> anyhow::Result<Progress> {
    const WAY_OUT: &str = "it is damaged; move it away, which loses what was accepted and the undo history, and nothing of the card";
    decode::check_parts(bytes).context(WAY_OUT)?;
    let document: Value = serde_json::from_slice(bytes).context(WAY_OUT)?;
    match (document["format"].as_str(), document["version"].as_u64()) {
        (Some(FORMAT), Some(VERSION)) => {
            Progress::deserialize(&document["progress"]).context(WAY_OUT)
        }
        (Some(FORMAT), Some(newer)) if newer > VERSION => {
            bail!(
                "it has format version {newer}, and this depthscore reads up to {VERSION}; upgrade depthscore"
            )
        }
        _ => bail!(WAY_OUT),
    }
}
