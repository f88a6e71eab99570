//! Finds the lines that matter to each criterion, before any analyst starts.
//!
//! The queries are data: each [`signal::Signal`] names one thing that code can do. Parsing is the
//! main cost, so it comes last and is lazy. A literal prefilter finds the files where a signal may
//! hold, their paths rank them, and they are parsed in that order until the signal has enough leads.
//!
//! A lead is a hint. It shows that a line is live, shipped code of a certain shape, and says nothing
//! of whether the model can reach it.

mod examine;
mod names;
mod overview;
mod pattern;
mod prefilter;
mod reviewer;
mod signal;
#[cfg(test)]
pub mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use rayon::prelude::*;
use serde::Serialize;

pub use overview::Overview;
pub use pattern::Pattern;
pub use reviewer::ReviewerInstruction;
pub use signal::read_versioned;

use crate::rubric::{CriterionId, Rubric};
use crate::snapshot::{Snapshot, SourceFile, View};
use crate::source::{Content, Role};
use crate::text::clipped;
use examine::{Examined, examine};
use prefilter::{Prefilter, Sites};
use signal::{Listing, Settings, Signal};

const MAX_SHOWN_CHARS: usize = 160;

// A lead's worth, in the points of `[[rank]]`.
const POINTS_PER_WEIGHT: i32 = 4;
const PREFERRED_PATH: i32 = 6;
const UPKEEP: i32 = -40;
const SIGNAL_SEEN_BEFORE: i32 = -12;
const FILE_SEEN_BEFORE: i32 = -2;

#[derive(Debug)]
pub struct Survey {
    /// In the order of their ids.
    findings: Vec<Findings>,
    overview: Overview,
    reviewer_instructions: Vec<ReviewerInstruction>,
    unparsed: Vec<String>,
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

/// One signal's leads, best first.
#[derive(Debug)]
struct Findings {
    signal: String,
    weights: BTreeMap<CriterionId, u8>,
    listing: Option<Listing>,
    leads: Vec<Lead>,
}

/// A shipped file of source or configuration.
struct Candidate<'s> {
    source: &'s SourceFile,
    /// Its path from the rated folder.
    relative: &'s str,
    content: Content,
    is_upkeep: bool,
    is_front_end: bool,
    points: i32,
    sites: Sites,
    examined: OnceLock<Examined>,
}

impl Survey {
    pub fn run(snapshot: &Snapshot, rubric: &Rubric) -> anyhow::Result<Self> {
        let signals = signal::load(rubric.assets())?;
        let prefilter = Prefilter::new(&signals)?;
        Self::with_sites(snapshot, rubric, &signals, |file| prefilter.sites(file))
    }

    fn with_sites(
        snapshot: &Snapshot,
        rubric: &Rubric,
        signals: &[Signal],
        sites: impl Fn(&Candidate<'_>) -> Sites + Sync,
    ) -> anyhow::Result<Self> {
        let settings: Settings = read_versioned(rubric.assets(), "survey/survey.toml")?;
        let mut files = candidates(snapshot, &settings);
        (files.par_iter_mut()).for_each(|file| file.sites = sites(file));
        let findings: Vec<_> = (signals.par_iter().enumerate())
            .map(|(index, signal)| Findings {
                signal: signal.id.clone(),
                weights: signal.leads.clone(),
                listing: signal.overview,
                leads: best_leads(index, signal, signals, &files, &settings),
            })
            .collect();
        let parsed = files.iter().filter(|file| file.examined.get().is_some());
        let bytes: usize = (parsed.clone().map(|file| file.source.text(View::Raw).len())).sum();
        tracing::debug!(files = parsed.count(), of = files.len(), bytes, "parsed");
        Ok(Self {
            overview: Overview::of(snapshot, &files, &settings, &findings),
            reviewer_instructions: reviewer::find(snapshot, rubric.assets())?,
            unparsed: (files.iter().filter(|file| file.is_unparsed_code()))
                .map(|file| file.source.path().to_owned())
                .collect(),
            findings,
        })
    }

    /// Best first, and varied: a signal or a file that has been named already gives way to others.
    pub fn leads(&self, criterion: CriterionId) -> Vec<&Lead> {
        let mut waiting: Vec<(i32, &Lead)> = Vec::new();
        for found in &self.findings {
            if let Some(&weight) = found.weights.get(&criterion) {
                let worth = i32::from(weight) * POINTS_PER_WEIGHT;
                waiting.extend(found.leads.iter().map(|lead| (worth + lead.points, lead)));
            }
        }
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

    /// For each signal that holds outside upkeep, in how many files, as far as they were kept.
    pub fn file_counts(&self) -> BTreeMap<&str, usize> {
        (self.findings.iter())
            .map(|found| {
                let leads = found.leads.iter().filter(|lead| !lead.upkeep);
                let files: BTreeSet<_> = leads.map(|lead| &lead.file).collect();
                (found.signal.as_str(), files.len())
            })
            .filter(|(_, files)| *files > 0)
            .collect()
    }

    /// One signal's leads, best first. `None` if the rubric has no such signal.
    pub fn signal(&self, id: &str) -> Option<&[Lead]> {
        let found = self.findings.iter().find(|found| found.signal == id)?;
        Some(&found.leads)
    }

    pub fn overview(&self) -> &Overview {
        &self.overview
    }

    /// From every rated file, whatever its role, and from files such as a README above the subpath.
    pub fn reviewer_instructions(&self) -> &[ReviewerInstruction] {
        &self.reviewer_instructions
    }

    /// Shipped source that could not be parsed, so that a lack of leads says little about it.
    pub fn unparsed(&self) -> &[String] {
        &self.unparsed
    }
}

impl Candidate<'_> {
    fn is_unparsed_code(&self) -> bool {
        match self.content {
            Content::OtherCode("Script" | "Shell" | "PowerShell" | "Batch" | "SQL") => {
                !self.is_upkeep
            }
            Content::OtherCode(_) => true,
            _ => self.examined.get().is_some_and(|file| file.parse_failed),
        }
    }
}

fn candidates<'s>(snapshot: &'s Snapshot, settings: &Settings) -> Vec<Candidate<'s>> {
    let mut files: Vec<_> = (snapshot.rated_files())
        .filter_map(|source| {
            let relative = relative(snapshot, source.path());
            let content = match Content::of(source.path()) {
                Content::Unknown if source.text(View::Raw).starts_with("#!") => {
                    Content::OtherCode("Script")
                }
                content => content,
            };
            let is_surveyed = (content.is_code() || content == Content::Config)
                && !settings.skip.is_match(relative)
                && Role::in_snapshot(snapshot, source.path()) == Role::Shipped;
            is_surveyed.then(|| Candidate {
                source,
                relative,
                content,
                is_upkeep: settings.upkeep.is_match(relative),
                is_front_end: settings.front_end.is_match(relative),
                points: (settings.rank.iter())
                    .filter(|rank| rank.path.is_match(relative))
                    .map(|rank| i32::from(rank.points))
                    .sum(),
                sites: Sites::new(),
                examined: OnceLock::new(),
            })
        })
        .collect();
    let code_bytes = |is_upkeep| -> usize {
        (files.iter())
            .filter(|file| file.content.is_code() && file.is_upkeep == is_upkeep)
            .map(|file| file.source.text(View::Raw).len())
            .sum()
    };
    // Some projects keep the product itself in `scripts/`.
    if code_bytes(true) > 2 * code_bytes(false) {
        files.iter_mut().for_each(|file| file.is_upkeep = false);
    }
    files
}

fn best_leads(
    index: usize,
    signal: &Signal,
    signals: &[Signal],
    files: &[Candidate<'_>],
    settings: &Settings,
) -> Vec<Lead> {
    let mut ranked: Vec<_> = (files.iter())
        .filter(|file| {
            file.sites
                .range((index, 0)..(index + 1, 0))
                .next()
                .is_some()
        })
        .map(|file| {
            let is_preferred =
                (signal.prefer.as_ref()).is_some_and(|it| it.is_match(file.relative));
            let points = file.points
                + i32::from(is_preferred) * PREFERRED_PATH
                + i32::from(file.is_upkeep) * UPKEEP;
            (points, file)
        })
        .collect();
    ranked.sort_by_key(|(points, file)| (Reverse(*points), file.relative.matches('/').count()));
    let wanted_files = match signal.overview {
        Some(Listing::Library) => 1,
        _ => settings.files_per_signal,
    };
    (ranked.into_iter())
        .filter_map(|(points, file)| {
            let examined = (file.examined).get_or_init(|| examine(file, signals, settings));
            Some((points, file, examined.hits.get(&index)?))
        })
        .take(wanted_files)
        .flat_map(|(points, file, hits)| {
            hits.iter().map(move |hit| Lead {
                signal: signal.id.clone(),
                title: signal.title.clone(),
                file: file.source.path().to_owned(),
                line: hit.line,
                last_line: hit.last_line,
                text: shown_line(file.source, hit.line),
                function: hit.function.clone(),
                upkeep: file.is_upkeep,
                points,
            })
        })
        .collect()
}

fn relative<'p>(snapshot: &Snapshot, path: &'p str) -> &'p str {
    (snapshot.subject().subpath.as_deref())
        .and_then(|subpath| {
            path.strip_prefix(subpath.trim_end_matches('/'))?
                .strip_prefix('/')
        })
        .unwrap_or(path)
}

fn line_number(text: &str, offset: usize) -> usize {
    let before = text.as_bytes().get(..offset).unwrap_or_default();
    memchr::memchr_iter(b'\n', before).count() + 1
}

fn shown_line(file: &SourceFile, line: usize) -> String {
    let text = file.lines(View::Redacted, line, line).next();
    clipped(text.map_or("", |(_, text)| text.trim()), MAX_SHOWN_CHARS).into_owned()
}
