//! What one run of a batch keeps in the store, and under which names.
//!
//! ```text
//! RUN/manifest                   how to audit
//! RUN/ledger                     what all workers have spent, and whether they must pause
//! RUN/pages/PAGE                 the rows
//! RUN/journals/PAGE/ROW/ENTRY    each row's checkpoints, and then its result
//! RUN/ended/PAGE/ROW-ENTRY       points at a result
//! RUN/jobs/DIGEST                the row whose card stands for a commit
//! RUN/workers/ID                 what a worker is at
//! ```

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::ensure;
use serde::{Deserialize, Serialize};

use super::now;
use super::shared::Shared;
use crate::batch::plan::Step;
use crate::batch::state::Record;
use crate::batch::{Options, Row};
use crate::budget::{Charge, Spend};
use crate::snapshot::Pin;
use crate::transcript::Recipe;

pub const MANIFEST: &str = "manifest";
pub const WORKERS: &str = "workers";
pub const ROWS_A_PAGE: usize = 100;
/// Pages that are handed out at a time.
pub const OPEN_PAGES: usize = 20;
/// A worker at work says so at least this often.
pub const PULSE: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub recipe: Recipe,
    pub options: Options,
    /// By the audits that the batch's folder held when the run began.
    pub charged: Charge,
    /// By one of its complete audits, on average.
    pub usual_charge: Option<Charge>,
    pub began: Duration,
}

/// A row as a worker needs it.
#[derive(Serialize, Deserialize)]
pub struct Task {
    /// Its target has no credentials, and means the same in any working directory.
    pub row: Row,
    pub record: Record,
    pub step: Step,
    /// Earlier rows that differ from it only in their revision.
    pub rivals: Vec<Rival>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rival {
    pub key: String,
    pub rev: Option<String>,
    pub pin: Option<Pin>,
}

/// The rows that a worker is at.
#[derive(Serialize, Deserialize)]
pub struct Presence {
    pub seen: Duration,
    pub rows: BTreeMap<usize, Headway>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Headway {
    pub stages_done: usize,
    pub spend: Spend,
}

/// Whether a worker that was last heard of then is taken to be alive.
pub fn is_recent(seen: Duration) -> bool {
    now().saturating_sub(seen) < 3 * PULSE
}

/// The part of the store that is the run's.
pub fn part_of(store: &Shared, run: &str) -> anyhow::Result<Shared> {
    ensure!(
        !run.is_empty() && run.bytes().all(|byte| byte.is_ascii_hexdigit()),
        "the run's id is not one that depthscore made"
    );
    Ok(store.within(run))
}

pub fn page(page: usize) -> String {
    format!("pages/{page}")
}

pub fn journals(page: usize) -> String {
    format!("journals/{page}")
}

pub fn entry(row: usize, entry: usize) -> String {
    format!("{}/{row}/{entry}", journals(row / ROWS_A_PAGE))
}

pub fn ended(page: usize) -> String {
    format!("ended/{page}")
}

pub fn pointer(row: usize, entry: usize) -> String {
    format!("{}/{row}-{entry}", ended(row / ROWS_A_PAGE))
}

/// The row and the entry that a pointer's last name stands for.
pub fn pointed_at(name: &str) -> Option<(usize, usize)> {
    let (row, entry) = name.split_once('-')?;
    Some((row.parse().ok()?, entry.parse().ok()?))
}

pub fn job(digest: &str) -> String {
    format!("jobs/{digest}")
}

pub fn presence(worker: &str) -> String {
    format!("{WORKERS}/{worker}")
}
