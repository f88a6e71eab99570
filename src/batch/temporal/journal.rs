//! A row's checkpoints in the store: numbered entries, each written once.
//!
//! A worker takes a row over by writing the next entry. One that was only presumed dead then finds
//! its own next number taken, and since it records a request before it sends it, it sends no more.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::run;
use super::shared::Shared;
use crate::batch::state::Record;

/// How long a worker holds on to a paid reply while the store does not answer.
const PATIENCE: Duration = Duration::from_secs(5 * 60);

#[derive(Serialize, Deserialize)]
pub struct Signed {
    /// No two writers' entries are equal, so each can tell whether a write was its own.
    pub writer: String,
    pub entry: Entry,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// The transcripts in the batch's folder that the row may go on from.
    Inherited(Vec<String>),
    Claimed {
        worker: String,
    },
    /// The transcript as it was when the audit had its code.
    Began(String),
    Appended(String),
    Ended(Box<Ending>),
}

/// All that the batch's folder needs of a try, so that one read brings it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ending {
    pub is_second_try: bool,
    pub earns_second_try: bool,
    /// The card in the batch's folder stands, since its branch has not moved.
    pub is_unmoved: bool,
    pub record: Record,
    pub warnings: Vec<String>,
    /// The last is the row's audit. Any other was displaced on the way.
    pub transcripts: Vec<String>,
    pub files: Files,
}

/// The store names no file, so nothing in it can lead out of the batch's folder.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Files {
    pub private_notes: Option<String>,
    pub markdown: Option<String>,
    pub json: Option<String>,
}

/// What a row's entries add up to.
pub struct Journal {
    run: Shared,
    row: usize,
    writer: String,
    next: usize,
    pub inherited: Vec<String>,
    /// Of the audits that this run has worked on, the latest last.
    pub transcripts: Vec<String>,
    /// The worker that has the row, or died with it.
    pub holder: Option<String>,
    /// Since the last reply or request that was recorded.
    pub fruitless_claims: u32,
    /// The latest, with its entry's number.
    pub ending: Option<(usize, Box<Ending>)>,
    /// A write has failed, so this writer may not go on.
    pub is_broken: bool,
}

impl Journal {
    pub fn new(run: &Shared, row: usize) -> anyhow::Result<Self> {
        Ok(Self {
            run: run.clone(),
            row,
            writer: super::fresh_id()?,
            next: 0,
            inherited: Vec::new(),
            transcripts: Vec::new(),
            holder: None,
            fruitless_claims: 0,
            ending: None,
            is_broken: false,
        })
    }

    pub async fn catch_up(&mut self) -> anyhow::Result<()> {
        while let Some(Signed { entry, .. }) =
            self.run.get(&run::entry(self.row, self.next)).await?
        {
            self.learn(entry);
        }
        Ok(())
    }

    /// Whether the entry is in, which it is not if another writer was quicker.
    pub async fn offer(&mut self, entry: Entry) -> anyhow::Result<bool> {
        let signed = Signed {
            writer: self.writer.clone(),
            entry,
        };
        let (name, began) = (run::entry(self.row, self.next), Instant::now());
        // Only what has been paid for is worth the wait.
        let may_wait = matches!(signed.entry, Entry::Appended(_));
        let is_ours = loop {
            match self.run.create(&name, &signed).await {
                Err(error) if may_wait && began.elapsed() < PATIENCE => {
                    tracing::warn!("cannot write to the store, and will try again: {error:#}");
                    tokio::time::sleep(run::PULSE).await;
                }
                created => break created.context("cannot write to the store")?,
            }
        };
        if is_ours {
            self.learn(signed.entry);
        }
        Ok(is_ours)
    }

    pub async fn append(&mut self, entry: Entry) -> anyhow::Result<()> {
        ensure!(!self.is_broken, "the audit's checkpoints cannot be stored");
        self.is_broken = true;
        ensure!(
            self.offer(entry).await?,
            "another worker has taken the row over"
        );
        self.is_broken = false;
        Ok(())
    }

    fn learn(&mut self, entry: Entry) {
        match entry {
            Entry::Inherited(transcripts) => self.inherited = transcripts,
            Entry::Claimed { worker } => {
                self.holder = Some(worker);
                self.fruitless_claims += 1;
            }
            Entry::Began(text) => {
                let header = text.lines().next();
                self.transcripts
                    .retain(|known| known.lines().next() != header);
                self.transcripts.push(text);
            }
            Entry::Appended(line) => {
                self.fruitless_claims = 0;
                if let Some(text) = self.transcripts.last_mut() {
                    text.push_str(&line);
                }
            }
            Entry::Ended(ending) => {
                (self.holder, self.fruitless_claims) = (None, 0);
                self.ending = Some((self.next, ending));
            }
        }
        self.next += 1;
    }
}
