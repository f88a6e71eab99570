//! The note in a batch's folder that says which run on Temporal still owes it results.

use std::fs;

use std::path::Path;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::shared::{MAX_MEGABYTES, decode, encode};
use crate::batch::state::TICKET_FILE;
use crate::store::{Audience, read_if_there, write_atomically};

#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub run: String,
    /// For messages only. Whoever wrote the folder does not get to say where credentials go.
    pub server: String,
    pub store: String,
    pub task_queue: String,
    /// A digest of the list and the settings.
    pub request: String,
    /// The key of each row that was handed out, by its number in the run.
    pub rows: Vec<String>,
}

impl Ticket {
    pub fn read(dir: &Path) -> anyhow::Result<Option<Self>> {
        let path = dir.join(TICKET_FILE);
        let ticket = read_if_there(&path, MAX_MEGABYTES)?.map(|bytes| decode(&bytes));
        ticket
            .transpose()
            .with_context(|| format!("cannot use {}", path.display()))
    }

    pub fn write(&self, dir: &Path) -> anyhow::Result<()> {
        write_atomically(&dir.join(TICKET_FILE), &encode(self)?, Audience::Private)
    }

    pub fn remove(dir: &Path) -> anyhow::Result<()> {
        let path = dir.join(TICKET_FILE);
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
    }
}
