//! Whether a search matches the lines that it did. An equal count is not enough: one hit may have
//! gone and another come.

use std::collections::HashMap;

use super::{Cause, CauseKind, Trail};
use crate::card::RecordedSearch;
use crate::change::{Change, Spot};
use crate::search::{Matches, Query, SearchError};
use crate::snapshot::{Snapshot, View};
use crate::source::Role;
use crate::text::{clipped, counted};

/// A matching line: whether it ships, and its text.
type Hit<'s> = (bool, &'s str);

impl Trail<'_> {
    /// Moves its scope, and says how its matches differ. The count stays, for the verifier to check.
    pub(super) fn follow_search(&self, search: &mut RecordedSearch) -> Option<Cause> {
        let before = search.clone();
        for path in &mut search.scope {
            *path = self.renamed(path).unwrap_or_else(|| path.clone());
        }
        let now = match run(search, self.new) {
            Ok(now) => now,
            Err(error) => return Some(cause(search, &format!("cannot be run: {error}"))),
        };
        // The card's count is of raw text. One from elsewhere does not say what redaction makes of it.
        let raw =
            Query::parse(&search.command).and_then(|it| it.run(self.new, &search.scope, View::Raw));
        if raw.is_ok_and(|raw| raw.count() == search.hits) {
            search.hits_after_redaction = Some(now.count()).filter(|seen| *seen != search.hits);
        }
        match self
            .change()
            .and_then(|change| Some((change, run(&before, change.old).ok()?)))
        {
            Some((change, then)) => difference(change, search, &then, &now),
            None => {
                let count = search.hits_after_redaction.unwrap_or(search.hits);
                let hits = counted(now.count() as usize, "hit", "hits");
                (now.count() != count)
                    .then(|| cause(search, &format!("has {hits}, and had {count}")))
            }
        }
    }

    /// For a search of the new code. Where its scope is new, all that it finds is.
    pub(super) fn change_in_matches(&self, search: &RecordedSearch) -> Option<Cause> {
        let change = self.change()?;
        let everywhere = RecordedSearch {
            scope: Vec::new(),
            ..search.clone()
        };
        let runs = |search: &RecordedSearch| {
            run(search, change.old)
                .ok()
                .zip(run(search, change.new).ok())
        };
        let (then, now) = runs(search).or_else(|| runs(&everywhere))?;
        difference(change, search, &then, &now)
    }
}

/// On redacted text, since a model hears the answer.
fn run<'s>(search: &RecordedSearch, snapshot: &'s Snapshot) -> Result<Matches<'s>, SearchError> {
    Query::parse(&search.command)?.run(snapshot, &search.scope, View::Redacted)
}

fn difference(
    change: &Change<'_>,
    search: &RecordedSearch,
    then: &Matches<'_>,
    now: &Matches<'_>,
) -> Option<Cause> {
    let (then, now) = (hits(change.old, then), hits(change.new, now));
    let (gone, new) = (lacking(&then, &now), lacking(&now, &then));
    // Of lines with the same text, the one that the diff has too.
    let patch = (new.iter().filter(|spot| change.touches(spot)).chain(&new))
        .find_map(|spot| change.patch_to(spot))
        .or_else(|| gone.iter().find_map(|spot| change.patch_from(spot)));
    let place = match &patch {
        _ if gone.is_empty() && new.is_empty() => return None,
        Some(patch) => patch.line.map_or_else(
            || format!(", as in {}", patch.file),
            |line| format!(", as at {}:{line}", patch.file),
        ),
        None => String::new(),
    };
    Some(Cause {
        patch,
        ..cause(search, &format!("matches other lines{place}"))
    })
}

fn hits<'s>(snapshot: &Snapshot, matches: &Matches<'s>) -> HashMap<Hit<'s>, Vec<Spot>> {
    let mut hits: HashMap<_, Vec<_>> = HashMap::new();
    for found in &matches.files {
        let path = found.file.path();
        let ships = Role::in_snapshot(snapshot, path) == Role::Shipped;
        for (line, text) in found.shown() {
            hits.entry((ships, text.trim()))
                .or_default()
                .extend(Spot::new(path, line, line));
        }
    }
    hits
}

/// The places of the lines that `other` has less often, in order.
fn lacking<'s>(
    these: &HashMap<Hit<'s>, Vec<Spot>>,
    other: &HashMap<Hit<'s>, Vec<Spot>>,
) -> Vec<Spot> {
    let mut spots: Vec<Spot> = (these.iter())
        .filter(|(hit, spots)| other.get(hit).map_or(0, Vec::len) < spots.len())
        .flat_map(|(_, spots)| spots.iter().cloned())
        .collect();
    spots.sort_by(|a, b| (&a.file, a.lines).cmp(&(&b.file, b.lines)));
    spots
}

fn cause(search: &RecordedSearch, what: &str) -> Cause {
    let words = shlex::split(&search.command).unwrap_or_default();
    let pattern = crate::redact::redact(words.last().unwrap_or(&search.command));
    let sentence = format!("the search for `{}` {what}", clipped(&pattern, 40));
    Cause::new(CauseKind::Search, &sentence, None)
}
