//! What every check needs: the snapshot, and what has been worked out from it already.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use crate::card::{LineRange, RecordedSearch};
use crate::search::{Matches, Query, SearchError};
use crate::snapshot::{Snapshot, SourceFile, View};
use crate::source::{Prose, Statement, parse_abridged};

pub struct Checker<'s> {
    pub snapshot: &'s Snapshot,
    /// By path, and by the lines that were asked about if only those were parsed.
    comments: Memo<(&'s str, Option<Vec<LineRange>>), Prose>,
    /// By command, scope and view.
    searches: Memo<(String, Vec<String>, View), Matches<'s>>,
}

impl<'s> Checker<'s> {
    pub fn new(snapshot: &'s Snapshot) -> Self {
        Self {
            snapshot,
            comments: Memo::new(),
            searches: Memo::new(),
        }
    }

    /// The comments in a file's redacted text. It may know only of these lines, which must rise.
    pub fn comments(&self, file: &'s SourceFile, lines: &[LineRange]) -> Arc<Prose> {
        let is_asked = |statement: &Statement<'_>| {
            let next = lines.partition_point(|asked| asked.last() < statement.lines.start);
            (lines.get(next)).is_some_and(|asked| asked.first() < statement.lines.end)
        };
        let (whole, part) = ((file.path(), None), (file.path(), Some(lines.to_vec())));
        if let Some(known) = self.comments.get(&whole).or(self.comments.get(&part)) {
            return known;
        }
        match parse_abridged(file, View::Redacted, is_asked) {
            Some(parsed) => self.comments.keep(part, Prose::from_parsed(&parsed)),
            None => self.comments.keep(whole, Prose::of(file, View::Redacted)),
        }
    }

    /// Runs a search that a card records, unless it has been run.
    pub fn rerun(
        &self,
        search: &RecordedSearch,
        view: View,
    ) -> Result<Arc<Matches<'s>>, SearchError> {
        let key = (search.command.clone(), search.scope.clone(), view);
        match self.searches.get(&key) {
            Some(matches) => Ok(matches),
            None => self.run(&Query::parse(&search.command)?, &search.scope, view),
        }
    }

    /// As [`Self::rerun`], for a search that is parsed already.
    pub fn run(
        &self,
        query: &Query,
        scope: &[String],
        view: View,
    ) -> Result<Arc<Matches<'s>>, SearchError> {
        let key = (query.command().to_owned(), scope.to_vec(), view);
        match self.searches.get(&key) {
            Some(matches) => Ok(matches),
            None => Ok((self.searches).keep(key, query.run(self.snapshot, scope, view)?)),
        }
    }
}

/// No lock is held while a value is worked out, so two threads may both do so.
struct Memo<K, V>(Mutex<HashMap<K, Arc<V>>>);

impl<K: Eq + Hash, V> Memo<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, key: &K) -> Option<Arc<V>> {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(key).cloned()
    }

    fn keep(&self, key: K, value: V) -> Arc<V> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(known.entry(key).or_insert(Arc::new(value)))
    }
}
