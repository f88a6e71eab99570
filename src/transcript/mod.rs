//! The record of an audit, which is also its checkpoint.
//!
//! There is no other saved state. To resume, the audit runs again from its start and takes each
//! reply from here for as long as there is one. So stored claims pass the verifier again, and a
//! resumed audit cannot differ from an undisturbed one. The file is only appended to, and each event
//! is on disk before anything acts on it.

mod history;
mod record;

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Context;
use serde_json::json;

#[cfg(any(test, feature = "temporal"))]
pub use history::parse;
pub use history::{History, Stored, read};
pub use record::{Claim, Event, Header, Identity, Origin, Recipe, Turn};

use crate::budget::Charge;
use crate::endpoint::Message;
use crate::store::{Audience, write_atomically};

pub const FILE: &str = "transcript.jsonl";

/// A transcript that is open for appending. The caller keeps other processes out of its folder.
pub struct Transcript {
    path: PathBuf,
    header: Header,
    open: Mutex<Open>,
}

struct Open {
    file: File,
    length: u64,
    history: History,
    mirror: Option<Box<Mirror>>,
}

type Mirror = dyn Fn(&str) -> anyhow::Result<()> + Send;

impl Transcript {
    pub fn create(path: &Path, header: Header) -> anyhow::Result<Self> {
        let first =
            json!({ "format": record::FORMAT, "version": record::VERSION, "audit": header });
        let line = format!("{first}\n");
        write_atomically(path, line.as_bytes(), Audience::Private)?;
        Self::resume(
            path,
            Stored {
                header,
                events: Vec::new(),
                whole_bytes: line.len() as u64,
            },
        )
    }

    pub fn resume(path: &Path, stored: Stored) -> anyhow::Result<Self> {
        let file = OpenOptions::new()
            .append(true)
            .open(path)
            .with_context(|| {
                format!("cannot write to {}; check its permissions", path.display())
            })?;
        let open = Open {
            file,
            length: stored.whole_bytes,
            history: stored.history(),
            mirror: None,
        };
        Ok(Self {
            path: path.to_owned(),
            header: stored.header,
            open: Mutex::new(open),
        })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// From now on each line is given to `mirror` first, and an event that it refuses has not happened.
    #[cfg(feature = "temporal")]
    pub fn mirror(&self, mirror: impl Fn(&str) -> anyhow::Result<()> + Send + 'static) {
        self.open().mirror = Some(Box::new(mirror));
    }

    pub fn recall<T>(&self, look: impl FnOnce(&History) -> T) -> T {
        look(&self.open().history)
    }

    pub fn append(&self, event: &Event) -> anyhow::Result<()> {
        self.write(&mut self.open(), event)
    }

    /// Records that a request is about to leave, and gives it its number.
    pub fn announce(&self, at: &Turn, reserved: Charge, news: &[Message]) -> anyhow::Result<u64> {
        let mut open = self.open();
        let request = open.history.next_request();
        let messages = if open.history.was_sent(at) {
            Vec::new()
        } else {
            news.to_vec()
        };
        self.write(
            &mut open,
            &Event::Sent {
                request,
                at: at.clone(),
                reserved,
                messages,
            },
        )?;
        Ok(request)
    }

    fn open(&self) -> MutexGuard<'_, Open> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self, open: &mut Open, event: &Event) -> anyhow::Result<()> {
        let time = jiff::Timestamp::now();
        let line = serde_json::to_string(&record::Line { event, time })? + "\n";
        if let Some(mirror) = &open.mirror {
            mirror(&line)?;
        }
        let mut append = || {
            // A kill or a full disk may have left half a line.
            if open.file.metadata()?.len() > open.length {
                OpenOptions::new()
                    .write(true)
                    .open(&self.path)?
                    .set_len(open.length)?;
            }
            open.file.write_all(line.as_bytes())?;
            open.file.sync_data()
        };
        append().with_context(|| {
            format!(
                "cannot write to {}; check the free space",
                self.path.display()
            )
        })?;
        open.length += line.len() as u64;
        open.history.learn(event);
        Ok(())
    }
}
