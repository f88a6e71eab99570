//! What a piece of evidence really rests on: code that ships, or something less.

use std::sync::Arc;

use super::checker::Checker;
use super::citation::contains;
use super::quote::{Haystack, MAX_OCCURRENCES_WEIGHED};
use crate::card::{Citation, Evidence, LineRange};
use crate::search::Matches;
use crate::snapshot::{SourceFile, View};
use crate::source::{Content, Prose, Role};

/// The weakest first. A rating is as well backed as its best piece of evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backing {
    /// Tests, examples or vendored code.
    Unshipped,
    /// Comments, docstrings, docs or prompts.
    Prose,
    /// A search of shipped code that finds nothing.
    NoHits,
    Code,
}

impl<'s> Checker<'s> {
    /// For evidence that holds.
    pub fn backing(&self, evidence: &Evidence) -> Backing {
        let backing = match evidence {
            Evidence::Lines(citation) => (self.snapshot.file(&citation.file))
                .map(|file| self.citation_backing(file, citation)),
            Evidence::Search(search) => (self.rerun(search, View::Redacted).ok())
                .map(|matches| self.search_backing(&matches)),
        };
        backing.unwrap_or(Backing::Unshipped)
    }

    /// The quote decides, where there is one: a range can be widened until it takes in some code.
    pub fn citation_backing(&self, file: &'s SourceFile, citation: &Citation) -> Backing {
        let passage = self.passage(file, &[citation.lines]);
        let by_quote = citation.quote.as_ref().and_then(|quote| {
            let haystack = Haystack::new(file.text(View::Redacted));
            (haystack.find(quote).iter())
                .filter(|occurrence| contains(citation.lines, occurrence.lines))
                .take(MAX_OCCURRENCES_WEIGHED)
                .flat_map(|occurrence| haystack.excerpts(occurrence))
                .map(|(offset, _)| passage.at(offset))
                .max()
        });
        by_quote.unwrap_or_else(|| passage.of_lines(citation.lines))
    }

    pub fn search_backing(&self, matches: &Matches<'s>) -> Backing {
        if matches.files.is_empty() {
            let searched = matches
                .searched
                .iter()
                .map(|file| self.backing_of_file(file));
            return best(searched).min(Backing::NoHits);
        }
        best(matches.files.iter().map(|found| {
            let hits: Vec<_> = (found.lines.iter())
                .filter_map(|line| LineRange::new(*line, *line))
                .collect();
            let passage = self.passage(found.file, &hits);
            best(hits.iter().map(|line| passage.of_lines(*line)))
        }))
    }

    /// The lines must rise.
    pub fn passage(&self, file: &'s SourceFile, lines: &[LineRange]) -> Passage {
        match self.backing_of_file(file) {
            Backing::Code => Passage::InCode(self.comments(file, lines)),
            lesser => Passage::Throughout(lesser),
        }
    }

    /// The best that any line of the file can be.
    fn backing_of_file(&self, file: &SourceFile) -> Backing {
        match Role::in_snapshot(self.snapshot, file.path()) {
            Role::Test | Role::Example | Role::Vendored => Backing::Unshipped,
            Role::Docs => Backing::Prose,
            Role::Shipped if Content::of(file.path()) == Content::Prose => Backing::Prose,
            Role::Shipped => Backing::Code,
        }
    }
}

/// Some lines of a file, and what backs each part of them.
pub enum Passage {
    Throughout(Backing),
    InCode(Arc<Prose>),
}

impl Passage {
    /// For the text at an offset of the redacted view.
    pub fn at(&self, offset: usize) -> Backing {
        match self {
            Self::Throughout(backing) => *backing,
            Self::InCode(prose) => within_file(prose.is_in_test(offset), prose.contains(offset)),
        }
    }

    fn of_lines(&self, lines: LineRange) -> Backing {
        let (first, last) = (lines.first(), lines.last());
        match self {
            Self::Throughout(backing) => *backing,
            Self::InCode(prose) => within_file(
                prose.is_test_only(first, last),
                prose.is_prose_only(first, last),
            ),
        }
    }
}

fn within_file(is_test: bool, is_comment: bool) -> Backing {
    match (is_test, is_comment) {
        (true, _) => Backing::Unshipped,
        (_, true) => Backing::Prose,
        _ => Backing::Code,
    }
}

/// Stops at the first code, so that no more files are parsed than need be.
fn best(backings: impl Iterator<Item = Backing>) -> Backing {
    let mut best = Backing::Unshipped;
    for backing in backings {
        best = best.max(backing);
        if best == Backing::Code {
            break;
        }
    }
    best
}
