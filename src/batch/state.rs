//! The batch's own memory, in SQLite: each row's folder and pin, and how it stood when last seen.
//!
//! What was paid for is in the transcripts, so a batch that loses this file loses no reply.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use rusqlite::{Connection, ErrorCode, OpenFlags, params};
use serde::{Deserialize, Serialize};

use super::holdings::Holdings;
use super::summary::{self, Problem, Report, State, Summary};
use crate::audit::lock_with_gitignore;
use crate::budget::Charge;
use crate::store::{Audience, write_atomically};

const FILE: &str = "batch.sqlite";
/// It is there from when a run is handed to Temporal until its results are in the folder.
pub const TICKET_FILE: &str = "temporal.json";
const PRIVATE_ENTRIES: [&str; 5] = [
    "/batch.sqlite*",
    "/temporal.json",
    "/summary.json",
    "/summary.csv",
    ".tmp*",
];
const VERSION: i64 = 1;
/// "dpth"
const APPLICATION_ID: i64 = 0x6470_7468;
const SCHEMA: &str = "
    CREATE TABLE rows (key TEXT PRIMARY KEY, folder TEXT UNIQUE, position INTEGER, record TEXT NOT NULL) STRICT;
    CREATE TABLE run (id INTEGER PRIMARY KEY CHECK (id = 1), record TEXT NOT NULL) STRICT;";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub key: String,
    /// A digest of the repository, commit, subpath and configuration that the row came to.
    pub job: Option<String>,
    /// The key of the row that had come to the same job before.
    pub same_as: Option<String>,
    /// It stopped for a reason of its own, not because the whole batch did.
    pub at_fault: bool,
    /// On Temporal: its last result of this run is in the folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_collected: bool,
    pub report: Report,
}

/// What holds for the batch as a whole.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Run {
    pub jobs: usize,
    pub charged: Charge,
    pub paused: Option<Problem>,
}

pub struct Store {
    connection: Connection,
    path: PathBuf,
    _lock: Option<File>,
}

/// A batch as another process sees it.
pub struct Status {
    pub summary: Summary,
    pub is_running: bool,
    pub is_on_temporal: bool,
    pub jobs: usize,
}

impl Record {
    pub fn new(key: String, report: Report) -> Self {
        Self {
            key,
            job: None,
            same_as: None,
            at_fault: false,
            is_collected: false,
            report,
        }
    }
}

impl Store {
    /// Opens the state for writing, and keeps every other batch out of the folder.
    pub fn claim(dir: &Path) -> anyhow::Result<Self> {
        let lock = lock_with_gitignore(dir, &PRIVATE_ENTRIES)?;
        let path = dir.join(FILE);
        if !path.exists() {
            // SQLite gives its journal the mode of this file.
            write_atomically(&path, b"", Audience::Private)?;
        }
        let (store, is_blank) = Self::open(path, Some(lock))?;
        if is_blank {
            store.with(|connection| {
                let marks = format!(
                    "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};"
                );
                Ok(connection.execute_batch(&format!("BEGIN; {SCHEMA} {marks} COMMIT;"))?)
            })?;
        }
        Ok(store)
    }

    /// Opens the state for reading, if there is any.
    pub fn peek(dir: &Path) -> anyhow::Result<Option<Self>> {
        let path = dir.join(FILE);
        let opened = path.exists().then(|| Self::open(path, None)).transpose()?;
        Ok(opened.and_then(|(store, is_blank)| (!is_blank).then_some(store)))
    }

    fn open(path: PathBuf, lock: Option<File>) -> anyhow::Result<(Self, bool)> {
        // A reader too may have to roll back what a killed batch left half written.
        let connection = Connection::open_with_flags(
            std::path::absolute(&path)?,
            OpenFlags::SQLITE_OPEN_READ_WRITE,
        );
        let store = Self {
            connection: connection.map_err(|error| explained(error.into(), &path))?,
            path,
            _lock: lock,
        };
        let marks = store.with(|connection| {
            connection.busy_timeout(Duration::from_secs(30))?;
            let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
            Ok(connection.query_row(query, [], |row| <(i64, i64, i64)>::try_from(row))?)
        })?;
        let shown = store.path.display();
        match marks {
            (0, 0, 0) => Ok((store, true)),
            (APPLICATION_ID, VERSION, _) => Ok((store, false)),
            (APPLICATION_ID, newer, _) if newer > VERSION => {
                bail!(
                    "{shown} has format version {newer}, and this depthscore reads up to {VERSION}; upgrade depthscore"
                )
            }
            _ => bail!(
                "{shown} is not the state of a depthscore batch; move it away, or name another folder"
            ),
        }
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> anyhow::Result<T>) -> anyhow::Result<T> {
        work(&self.connection).map_err(|error| explained(error, &self.path))
    }

    /// Also those of rows that have left the list, which find their folder and pin again if they return.
    pub fn records(&self) -> anyhow::Result<Vec<Record>> {
        self.with(|connection| select(connection, "SELECT record FROM rows"))
    }

    /// The rows of the last run in the order of its list, and the run, as of one moment.
    pub fn listed(&self) -> anyhow::Result<(Vec<Record>, Run)> {
        self.with(|connection| {
            let _one_moment = connection.unchecked_transaction()?;
            let records = select(
                connection,
                "SELECT record FROM rows WHERE position IS NOT NULL ORDER BY position",
            )?;
            let run = select(connection, "SELECT record FROM run")?.pop();
            Ok((records, run.unwrap_or_default()))
        })
    }

    /// Makes these the batch's rows.
    pub fn begin<'a>(
        &self,
        records: impl Iterator<Item = &'a Record>,
        run: &Run,
    ) -> anyhow::Result<()> {
        self.with(|connection| {
            let transaction = connection.unchecked_transaction()?;
            connection.execute_batch(
                "DELETE FROM rows WHERE folder IS NULL; UPDATE rows SET position = NULL;",
            )?;
            let mut insert =
                connection.prepare("INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?)")?;
            for (position, record) in (0_i64..).zip(records) {
                insert.execute(params![
                    record.key,
                    record.report.folder,
                    position,
                    serde_json::to_string(record)?
                ])?;
            }
            save_run(connection, run)?;
            Ok(transaction.commit()?)
        })
    }

    pub fn save<'a>(
        &self,
        records: impl Iterator<Item = &'a Record>,
        run: &Run,
    ) -> anyhow::Result<()> {
        self.with(|connection| {
            let transaction = connection.unchecked_transaction()?;
            for record in records {
                connection.execute(
                    "UPDATE rows SET record = ? WHERE key = ?",
                    params![serde_json::to_string(record)?, record.key],
                )?;
            }
            save_run(connection, run)?;
            Ok(transaction.commit()?)
        })
    }
}

fn save_run(connection: &Connection, run: &Run) -> anyhow::Result<()> {
    connection.execute(
        "INSERT OR REPLACE INTO run VALUES (1, ?)",
        [serde_json::to_string(run)?],
    )?;
    Ok(())
}

fn select<T: serde::de::DeserializeOwned>(
    connection: &Connection,
    query: &str,
) -> anyhow::Result<Vec<T>> {
    let mut statement = connection.prepare(query)?;
    let texts = statement.query_map([], |row| row.get::<_, String>(0))?;
    texts
        .map(|text| Ok(serde_json::from_str(&text?)?))
        .collect()
}

fn explained(error: anyhow::Error, path: &Path) -> anyhow::Error {
    let way_out = match error
        .downcast_ref()
        .and_then(rusqlite::Error::sqlite_error_code)
    {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            "close the other program that has it open"
        }
        Some(
            ErrorCode::DiskFull
            | ErrorCode::SystemIoFailure
            | ErrorCode::CannotOpen
            | ErrorCode::ReadOnly
            | ErrorCode::PermissionDenied,
        ) => "check the folder's permissions and free space",
        _ => "if it is damaged, remove it, and the batch finds its audits again in their folders",
    };
    anyhow::anyhow!("cannot use {} ({error}); {way_out}", path.display())
}

/// The summary of these rows. One that came to another's job is folded into that one.
pub fn summarise<'a>(records: impl Iterator<Item = &'a Record> + Clone, run: &Run) -> Summary {
    let mut repeats = std::collections::HashMap::<_, Vec<usize>>::new();
    for record in records.clone() {
        if let Some(first) = &record.same_as {
            repeats
                .entry(first)
                .or_default()
                .extend(&record.report.lines);
        }
    }
    let reports = records
        .filter(|record| record.same_as.is_none())
        .map(|record| {
            let mut report = record.report.clone();
            report
                .lines
                .extend(repeats.remove(&record.key).unwrap_or_default());
            report
        });
    summary::of(reports.collect(), run.charged, run.paused.clone())
}

/// Whether a command is at work in the folder.
pub fn is_held(dir: &Path) -> bool {
    File::open(dir.join(".gitignore"))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub fn is_on_temporal(dir: &Path) -> bool {
    dir.join(TICKET_FILE).exists()
}

pub fn status(dir: &Path) -> anyhow::Result<Status> {
    let store = Store::peek(dir)?.with_context(|| {
        format!(
            "{} holds no batch; name the folder that was given to --out",
            dir.display()
        )
    })?;
    let (mut records, mut run) = store.listed()?;
    let is_running = is_held(dir);
    for Record { report, .. } in records
        .iter_mut()
        .filter(|record| record.report.state == State::Running)
    {
        if let Some(Ok(holdings)) = report.path_in(dir).map(|folder| Holdings::of(&folder)) {
            run.charged += holdings.spend.charged.minus(report.spend.charged);
            report.spend = holdings.spend;
        }
        if !is_running {
            report.state = State::Pending;
        }
    }
    Ok(Status {
        summary: summarise(records.iter(), &run),
        is_running,
        is_on_temporal: is_on_temporal(dir),
        jobs: run.jobs,
    })
}
