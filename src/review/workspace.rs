//! The audits that one run of `review` serves.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::desk::{Desk, LockedDesk};
use super::edit::{self, Edit};
use super::{Refusal, view};
use crate::audit;
use crate::card::{Card, JSON_FILE};
use crate::rubric::Rubric;
use crate::sign::{self, Reviewer};
use crate::snapshot::{Snapshot, Subject, Target};

pub struct Options {
    /// Where the code is, if not where the audit found it.
    pub repo: Option<Target>,
    pub reviewer: Option<Reviewer>,
    pub key: Option<PathBuf>,
    pub rubric: Rubric,
}

pub struct Workspace {
    pub(super) options: Options,
    /// Each audit's folder under the name that addresses it, so that no request can name a path.
    audits: Vec<(String, PathBuf)>,
    /// Only the code that was last asked for is held, however long the batch.
    source: Mutex<Option<(Subject, Arc<Snapshot>)>>,
    /// The folder's lock turns a second writer away. Our own wait their turn here.
    writing: Mutex<()>,
}

#[derive(Deserialize)]
pub(super) struct Change {
    /// Of the desk that the reviewer was looking at.
    revision: String,
    /// Where they were.
    item: String,
    action: Action,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Action {
    Accept,
    Undo,
    Edit { reviewer: Reviewer, edit: Edit },
    Sign { reviewer: Reviewer },
}

impl Workspace {
    /// `folder` is one audit's, or holds those of a batch. One audit is read at once, with its code,
    /// so that what is wrong with it shows in the terminal.
    pub fn open(folder: &Path, options: Options) -> anyhow::Result<Self> {
        let workspace = Self {
            audits: audits_in(folder)?,
            options,
            source: Mutex::default(),
            writing: Mutex::default(),
        };
        if let [(_, only)] = workspace.audits.as_slice() {
            workspace.source(only, Desk::read(only)?.card())?;
        } else {
            ensure!(
                workspace.options.repo.is_none(),
                "--repo names the code of one audit, and {} holds several; name one audit's folder",
                folder.display()
            );
        }
        Ok(workspace)
    }

    pub fn audit_count(&self) -> usize {
        self.audits.len()
    }

    pub(super) fn folder(&self, name: &str) -> Result<&Path, Refusal> {
        let found = self.audits.iter().find(|(known, _)| known == name);
        found
            .map(|(_, folder)| folder.as_path())
            .ok_or(Refusal::Missing("such audit"))
    }

    /// The code that the card is of.
    pub(super) fn source(&self, folder: &Path, card: &Card) -> anyhow::Result<Arc<Snapshot>> {
        let mut held = self.source.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, snapshot)) = held.take().filter(|(subject, _)| *subject == card.subject) {
            *held = Some((card.subject.clone(), Arc::clone(&snapshot)));
            return Ok(snapshot);
        }
        let snapshot = Arc::new(audit::source_for(
            folder,
            &card.subject,
            self.options.repo.as_ref(),
        )?);
        *held = Some((card.subject.clone(), Arc::clone(&snapshot)));
        Ok(snapshot)
    }

    /// An audit that cannot be read is listed with the reason, and keeps no other from being reviewed.
    pub(super) fn overview(&self) -> Value {
        let row = |(name, folder): &(String, PathBuf)| match Desk::read(folder) {
            Ok(desk) => json!({ "name": name, "summary": view::summary(&desk, &desk.queue()) }),
            Err(error) => json!({ "name": name, "error": format!("{error:#}") }),
        };
        json!({
            "audits": self.audits.iter().map(row).collect::<Vec<_>>(),
            "reviewer": self.options.reviewer,
            "has_key": self.options.key.is_some(),
        })
    }

    /// The answer is read back from the disk, so nothing is shown as saved that is not.
    pub(super) fn change(&self, name: &str, change: Change) -> Result<Value, Refusal> {
        let folder = self.folder(name)?;
        let _turn = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        let locked = LockedDesk::claim(folder, &change.revision)?;
        let (card, mut item) = (locked.desk.card(), change.item);
        let notices = match change.action {
            Action::Accept => locked.accept(&item).map(|()| Vec::new())?,
            Action::Undo => {
                let notices;
                (item, notices) = locked.undo()?;
                notices
            }
            Action::Edit { reviewer, edit } => {
                let private = &locked.desk.progress.marks.private;
                let edited =
                    edit::apply(card, edit, &reviewer, &*self.source(folder, card)?, private)?;
                locked.save(edited, &item)?
            }
            Action::Sign { reviewer } => {
                sign::sign(
                    &locked.folder,
                    &*self.source(folder, card)?,
                    &reviewer,
                    self.options.key.as_deref(),
                )?;
                vec![format!("Signed by {reviewer}.")]
            }
        };
        Ok(
            json!({ "audit": view::audit(&Desk::read(folder)?, &self.options.rubric), "item": item, "notices": notices }),
        )
    }
}

fn audits_in(folder: &Path) -> anyhow::Result<Vec<(String, PathBuf)>> {
    if folder.join(JSON_FILE).exists() {
        return Ok(vec![("audit".to_owned(), folder.to_owned())]);
    }
    let entries = std::fs::read_dir(folder).with_context(|| {
        format!(
            "cannot read the folder {}; name the folder of an audit or a batch",
            folder.display()
        )
    })?;
    let mut audits: Vec<_> = (entries.flatten())
        .filter(|entry| entry.path().join(JSON_FILE).exists())
        .map(|entry| {
            (
                entry.file_name().to_string_lossy().into_owned(),
                entry.path(),
            )
        })
        .collect();
    audits.sort();
    ensure!(
        !audits.is_empty(),
        "{} holds no {JSON_FILE}, and nor does a folder in it; name the --out of an audit or a batch",
        folder.display()
    );
    Ok(audits)
}
