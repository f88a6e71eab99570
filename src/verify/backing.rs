//! What a piece of evidence really rests on: code that ships, or something less.

use super::checker::Checker;
use super::citation::contains;
use super::quote::{Haystack, MAX_OCCURRENCES_WEIGHED};
use crate::card::{Citation, Evidence, LineRange};
use crate::search::Matches;
use crate::snapshot::{SourceFile, View};
use crate::source::{Content, Role};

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
        let haystack = Haystack::new(file.text(View::Redacted));
        (citation.quote.iter())
            .flat_map(|quote| haystack.find(quote))
            .filter(|occurrence| contains(citation.lines, occurrence.lines))
            .take(MAX_OCCURRENCES_WEIGHED)
            .flat_map(|occurrence| haystack.excerpts(&occurrence))
            .map(|(offset, _)| self.backing_at(file, offset))
            .max()
            .unwrap_or_else(|| self.backing_of_lines(file, citation.lines))
    }

    pub fn search_backing(&self, matches: &Matches<'s>) -> Backing {
        if matches.files.is_empty() {
            let searched = matches
                .searched
                .iter()
                .map(|file| self.backing_of_file(file));
            return best(searched).min(Backing::NoHits);
        }
        best(matches.files.iter().flat_map(|found| {
            (found.lines.iter())
                .filter_map(|line| LineRange::new(*line, *line))
                .map(|line| self.backing_of_lines(found.file, line))
        }))
    }

    /// For the text at an offset of the redacted view.
    pub fn backing_at(&self, file: &'s SourceFile, offset: usize) -> Backing {
        match self.backing_of_file(file) {
            Backing::Code => self.comments(file, |comments| {
                within_file(comments.is_in_test(offset), comments.contains(offset))
            }),
            lesser => lesser,
        }
    }

    fn backing_of_lines(&self, file: &'s SourceFile, lines: LineRange) -> Backing {
        let (first, last) = (lines.first(), lines.last());
        match self.backing_of_file(file) {
            Backing::Code => self.comments(file, |comments| {
                within_file(
                    comments.is_test_only(first, last),
                    comments.is_prose_only(first, last),
                )
            }),
            lesser => lesser,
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
