//! Finds the lines that matter to each criterion, before any analyst starts.
//!
//! The queries are data: each [`signal::Signal`] names one thing that code can do. Parsing is the
//! main cost, so it comes last and is lazy. A literal prefilter finds the files where a signal may
//! hold, and their paths rank them. They are parsed in that order, only when someone asks about the
//! signal, and only until the question is answered.
//!
//! A lead is a hint. It shows that a line is live, shipped code of a certain shape, and says nothing
//! of whether the model can reach it.

mod candidate;
mod examine;
mod names;
mod overview;
mod pattern;
mod prefilter;
mod queries;
mod reviewer;
mod signal;
#[cfg(test)]
pub mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use rayon::prelude::*;
use serde::Serialize;

pub use overview::{Overview, Summary};
pub use pattern::Pattern;
pub use queries::Queries;
pub use reviewer::ReviewerInstruction;

use crate::rubric::CriterionId;
use crate::snapshot::{Snapshot, SourceFile, View};
use crate::text::clipped;
use candidate::{Candidate, candidates};
use examine::{examine_part, examine_whole};
use prefilter::Sites;
use signal::Listing;

const MAX_SHOWN_CHARS: usize = 160;
/// Among equals these come last: they name everything, and cost most to parse.
const LARGE_FILE_BYTES: usize = 40_000;

// A lead's worth, in the points of `[[rank]]`.
const POINTS_PER_WEIGHT: i32 = 4;
const SIGNAL_SEEN_BEFORE: i32 = -12;
const FILE_SEEN_BEFORE: i32 = -2;

pub struct Survey<'s> {
    queries: &'s Queries,
    files: Vec<Candidate<'s>>,
    /// For each signal, best first.
    prospects: Vec<OnceLock<Vec<Prospect>>>,
    summary: Summary,
    reviewer_instructions: Vec<ReviewerInstruction>,
}

/// A file in which a signal may hold.
struct Prospect {
    file: usize,
    /// `None` inside where the whole file has to be parsed for them.
    leads: OnceLock<Option<Vec<Lead>>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Lead {
    pub signal: String,
    pub title: String,
    pub file: String,
    pub line: usize,
    /// Where the call or the setting ends.
    pub last_line: usize,
    /// The first line, redacted and cut short.
    pub text: String,
    /// The function round it.
    pub function: Option<String>,
    /// Whether it lies in a build script or the like.
    pub upkeep: bool,
    #[serde(skip)]
    points: i32,
}

impl<'s> Survey<'s> {
    pub fn run(snapshot: &'s Snapshot, queries: &'s Queries) -> Self {
        Self::with_sites(snapshot, queries, |file| {
            queries.prefilter.sites(&queries.signals, file)
        })
    }

    /// A survey of other code by the same queries.
    pub fn of_other<'o>(&'o self, snapshot: &'o Snapshot) -> Survey<'o> {
        Survey::run(snapshot, self.queries)
    }

    fn with_sites(
        snapshot: &'s Snapshot,
        queries: &'s Queries,
        sites: impl Fn(&Candidate<'_>) -> Sites + Sync,
    ) -> Self {
        let mut files = candidates(snapshot, &queries.settings);
        (files.par_iter_mut()).for_each(|file| file.sites = sites(file));
        Self {
            summary: Summary::of(snapshot, &files),
            reviewer_instructions: queries.orders.find(snapshot),
            prospects: queries.signals.iter().map(|_| OnceLock::new()).collect(),
            queries,
            files,
        }
    }

    /// Best first, and varied: a signal or a file that has been named already gives way to others.
    pub fn leads(&self, criterion: CriterionId) -> Vec<&Lead> {
        let mut waiting: Vec<(i32, &Lead)> = (self.queries.signals.par_iter().enumerate())
            .filter_map(|(index, signal)| Some((index, *signal.leads.get(&criterion)?)))
            .flat_map_iter(|(index, weight)| {
                let worth = i32::from(weight) * POINTS_PER_WEIGHT;
                (self.by_file(index).flatten()).map(move |lead| (worth + lead.points, lead))
            })
            .collect();
        let mut ranked = Vec::new();
        while let Some(&(_, best)) = waiting.iter().min_by_key(|(points, _)| Reverse(*points)) {
            waiting.retain(|(_, lead)| (&lead.file, lead.line) != (&best.file, best.line));
            for (points, lead) in &mut waiting {
                *points += i32::from(lead.signal == best.signal) * SIGNAL_SEEN_BEFORE
                    + i32::from(lead.file == best.file) * FILE_SEEN_BEFORE;
            }
            ranked.push(best);
        }
        ranked
    }

    pub fn signal_ids(&self) -> impl Iterator<Item = &str> {
        self.queries.signals.iter().map(|signal| signal.id.as_str())
    }

    /// A signal's first lead in each file outside upkeep, best first. Each step may parse files.
    pub fn witnesses(&self, id: &str) -> impl Iterator<Item = &Lead> {
        let index = self
            .queries
            .signals
            .iter()
            .position(|signal| signal.id == id);
        (index.into_iter().flat_map(|index| self.by_file(index)))
            .filter_map(<[Lead]>::first)
            .filter(|lead| !lead.upkeep)
    }

    /// For each signal that holds outside upkeep, in how many files, as far as they are kept.
    pub fn file_counts(&self) -> BTreeMap<&str, usize> {
        (self.signal_ids().map(|id| (id, self.witnesses(id).count())))
            .filter(|(_, files)| *files > 0)
            .collect()
    }

    /// The part of the overview that needs no parsing.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub fn overview(&self) -> Overview<'_> {
        let listed = |listing| {
            (self.queries.signals.iter())
                .filter(move |signal| signal.overview == Some(listing))
                .map(|signal| self.witnesses(&signal.id))
        };
        Overview {
            summary: &self.summary,
            libraries: listed(Listing::Library)
                .filter_map(|mut leads| Some(leads.next()?.title.as_str()))
                .collect(),
            manifests: overview::manifests(&self.files, &self.queries.settings),
            entry_points: listed(Listing::EntryPoint).flatten().collect(),
        }
    }

    /// From every rated file, whatever its role, and from files such as a README above the subpath.
    pub fn reviewer_instructions(&self) -> &[ReviewerInstruction] {
        &self.reviewer_instructions
    }

    /// Shipped source with no parser, and files on which a parser has failed so far. A lack of
    /// leads says little about these, so ask after the leads.
    pub fn unparsed(&self) -> impl Iterator<Item = &'s str> {
        (self.files.iter().filter(|file| file.is_unparsed_code())).map(|file| file.source.path())
    }

    /// A signal's leads in each of its best files.
    fn by_file(&self, index: usize) -> impl Iterator<Item = &[Lead]> {
        (self.prospects[index]
            .get_or_init(|| self.ranked_prospects(index))
            .iter())
        .filter_map(move |prospect| {
            let file = &self.files[prospect.file];
            let in_part = (prospect.leads).get_or_init(|| examine_part(file, index, self.queries));
            in_part.as_ref().or_else(|| {
                let whole = (file.examined).get_or_init(|| examine_whole(file, self.queries));
                whole.leads.get(&index)
            })
        })
        .map(Vec::as_slice)
        .filter(|leads| !leads.is_empty())
        .take(self.queries.settings.files_per_signal)
    }

    fn ranked_prospects(&self, index: usize) -> Vec<Prospect> {
        let mut ranked: Vec<_> = (self.files.iter().enumerate())
            .filter(|(_, file)| file.sites_of(index).next().is_some())
            .collect();
        ranked.sort_by_cached_key(|(_, file)| {
            (
                Reverse(file.points_for(&self.queries.signals[index])),
                file.source.text(View::Raw).len() > LARGE_FILE_BYTES,
                file.relative.matches('/').count(),
            )
        });
        (ranked.into_iter())
            .map(|(file, _)| Prospect {
                file,
                leads: OnceLock::new(),
            })
            .collect()
    }
}

fn line_number(text: &str, offset: usize) -> usize {
    let before = text.as_bytes().get(..offset).unwrap_or_default();
    memchr::memchr_iter(b'\n', before).count() + 1
}

fn shown_line(file: &SourceFile, line: usize) -> String {
    let text = file.lines(View::Redacted, line, line).next();
    clipped(text.map_or("", |(_, text)| text.trim()), MAX_SHOWN_CHARS).into_owned()
}
