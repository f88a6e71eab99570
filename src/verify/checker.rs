//! What every check needs: the snapshot, and the comments of the files that are cited.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::snapshot::{Snapshot, SourceFile, View};
use crate::source::Prose;

pub struct Checker<'s> {
    pub snapshot: &'s Snapshot,
    comments: Mutex<HashMap<&'s str, Arc<OnceLock<Prose>>>>,
}

impl<'s> Checker<'s> {
    pub fn new(snapshot: &'s Snapshot) -> Self {
        Self {
            snapshot,
            comments: Mutex::default(),
        }
    }

    /// Asks about the comments in a file's redacted text. The file is parsed on first use only.
    pub fn comments<T>(&self, file: &'s SourceFile, ask: impl FnOnce(&Prose) -> T) -> T {
        let mut parsed = self.comments.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(parsed.entry(file.path()).or_default());
        drop(parsed);
        ask(slot.get_or_init(|| Prose::of(file, View::Redacted)))
    }
}
