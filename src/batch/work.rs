//! The two things that are done for a row, each on a thread of its own: fetching, then auditing.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use tokio::runtime::Handle;

use super::State;
use super::entry::Entry;
use super::holdings::Holdings;
use super::plan::Step;
use super::state::Record;
use crate::analyst::{Controls, Stop};
use crate::audit::{Audit, Auditor};
use crate::snapshot::{self, Pin, SnapshotError};
use crate::{card, verify};

pub struct Order {
    pub entry: Entry,
    pub folder: PathBuf,
    pub pin: Option<Pin>,
    pub step: Step,
    pub update_pin: bool,
}

pub enum Fetched {
    Ready(Box<Audit>),
    /// The card is complete, and the branch has not moved.
    Unmoved,
    /// A person's card, which holds for the code that it names.
    Kept {
        pin: Pin,
        warning: Option<String>,
    },
}

pub struct Audited {
    pub stop: anyhow::Result<Option<Stop>>,
    /// Read after a failure too, since it may have come after spending.
    pub holdings: Option<Holdings>,
    pub took: Duration,
}

impl Order {
    pub fn new(
        entry: Entry,
        record: &Record,
        step: Step,
        folder: PathBuf,
        update_pins: bool,
    ) -> Self {
        Self {
            entry,
            folder,
            pin: record.report.pin.clone(),
            step,
            // A second try goes on with the audit that the first one began.
            update_pin: update_pins && record.report.state != State::Incomplete,
        }
    }

    pub fn fetch(self, auditor: &Auditor) -> anyhow::Result<Fetched> {
        // A person may have taken up the card in the hours since the plan was made.
        let holdings = Holdings::of(&self.folder)?;
        if holdings.edited && !self.is_overtaken()? {
            return self.verify_edited(auditor, &holdings);
        }
        // An unfinished update keeps its commit, as its replies are paid for.
        let is_under_way = self.entry.since.is_some() && self.step == Step::Resume;
        let pin = match self.update_pin && !is_under_way {
            true => Some(snapshot::resolve(
                &self.entry.target,
                self.entry.options.rev.as_deref(),
            )?),
            false => self.pin.clone(),
        };
        if self.step == Step::Done && pin == self.pin {
            return Ok(Fetched::Unmoved);
        }
        let start = |pin: Option<&Pin>| {
            let job = self.entry.job(pin.map(Pin::hex), self.folder.clone());
            match self.entry.earlier(&self.folder)? {
                Some(earlier) => auditor.start_since(&job, earlier),
                None => auditor.start(&job),
            }
        };
        let audit = match start(pin.as_ref()) {
            Err(error)
                if pin.is_some()
                    && matches!(
                        error.downcast_ref(),
                        Some(SnapshotError::UnknownRev { .. } | SnapshotError::FolderChanged(_))
                    ) =>
            {
                let mut audit = start(None)?;
                audit.warnings.push(
                    "the code that was pinned is gone, so the pin moves to what is there now"
                        .to_owned(),
                );
                audit
            }
            started => started?,
        };
        Ok(Fetched::Ready(Box::new(audit)))
    }

    /// Whether the folder's own card is to be updated, and the code has moved on from it. A person's
    /// edits then carry over, and their card is kept among the earlier audits.
    fn is_overtaken(&self) -> anyhow::Result<bool> {
        if !self.update_pin
            || !self
                .entry
                .earlier(&self.folder)?
                .is_some_and(|it| it.is_in_out)
        {
            return Ok(false);
        }
        let now = snapshot::resolve(&self.entry.target, self.entry.options.rev.as_deref())?;
        Ok(now != card::read(&self.folder)?.card().subject.pin)
    }

    fn verify_edited(&self, auditor: &Auditor, holdings: &Holdings) -> anyhow::Result<Fetched> {
        let shown = self.folder.display();
        let way_out = || {
            format!(
                "the card in {shown} has been edited, and is left as it is; run `depthscore verify {shown}` to see what is wrong"
            )
        };
        let stated = card::read(&self.folder).with_context(way_out)?;
        let pin = stated.card().subject.pin.clone();
        let job = self.entry.job(Some(pin.hex()), self.folder.clone());
        let snapshot = snapshot::open(&job.target, &job.options)?.snapshot;
        ensure!(verify::check_card(&stated, &snapshot).passed(), way_out());

        let recipe = auditor.recipe(self.entry.configuration.clone());
        let has_moved = self.update_pin
            && snapshot::resolve(&job.target, self.entry.options.rev.as_deref())? != pin;
        let is_outdated = has_moved
            || holdings
                .header
                .as_ref()
                .is_some_and(|header| !self.entry.is_met_by(header, &recipe, &self.folder));
        let warning = is_outdated.then(|| format!("its card is of other code or settings, and stays because a person has edited or signed it; move {shown} out of the batch for a new audit"));
        Ok(Fetched::Kept { pin, warning })
    }
}

/// Blocks. The audit parses and syncs between its requests, which would hold up any task that shared its thread.
pub fn audit(auditor: &Auditor, audit: Audit, controls: &Controls) -> Audited {
    let (folder, began) = (audit.folder().to_owned(), Instant::now());
    let stop = contained(|| {
        Ok(Handle::current()
            .block_on(auditor.finish(audit, controls))?
            .stop)
    });
    Audited {
        stop,
        holdings: Holdings::of(&folder).ok(),
        took: began.elapsed(),
    }
}

/// A fault in our own code that one repository brings out must not end the others.
pub fn contained<T>(work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(anyhow::anyhow!(
            "depthscore itself failed on this repository; please report it"
        ))
    })
}
