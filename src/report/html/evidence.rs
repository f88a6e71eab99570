//! A card's evidence, laid beside the source where there is one.

use std::collections::HashSet;

use serde::Serialize;

use super::{Excerpt, Extent};
use crate::card::{Citation, Evidence, LineRange, RecordedSearch};
use crate::snapshot::{Snapshot, Subject};

const EXTENT: Extent = Extent {
    context: 2,
    max_cited: 12,
};

/// A part of the card, with its evidence under `exhibits`.
#[derive(Serialize)]
pub struct Backed<'a, T> {
    #[serde(flatten)]
    part: &'a T,
    exhibits: Vec<Exhibit<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Exhibit<'a> {
    Cited {
        citation: &'a Citation,
        permalink: Option<String>,
        excerpt: Option<Excerpt>,
        mismatch: Option<String>,
        unfolded: bool,
    },
    Search(&'a RecordedSearch),
}

pub struct Exhibitor<'a> {
    subject: &'a Subject,
    source: Option<&'a Snapshot>,
    unfolded: HashSet<(&'a str, LineRange)>,
    mismatches: HashSet<(&'a str, LineRange)>,
}

impl<'a> Exhibitor<'a> {
    pub fn new(subject: &'a Subject, source: Option<&'a Snapshot>) -> Self {
        Self {
            subject,
            source,
            unfolded: HashSet::new(),
            mismatches: HashSet::new(),
        }
    }

    /// Cited places so far that the source does not bear out.
    pub fn mismatches(&self) -> usize {
        self.mismatches.len()
    }

    pub fn folded<T>(&mut self, part: &'a T, evidence: &'a [Evidence]) -> Backed<'a, T> {
        let exhibits = self.exhibits(evidence);
        Backed { part, exhibits }
    }

    /// Readers jump to a criterion, so lines shown under an earlier one count as unseen.
    pub fn start_criterion(&mut self) {
        self.unfolded.clear();
    }

    /// Unfolds the first citation, unless this criterion already shows those lines.
    pub fn leading<T>(&mut self, part: &'a T, evidence: &'a [Evidence]) -> Backed<'a, T> {
        let mut backed = self.folded(part, evidence);
        if let Some(Exhibit::Cited {
            citation, unfolded, ..
        }) = backed.exhibits.first_mut()
        {
            *unfolded = self.unfolded.insert((&citation.file, citation.lines));
        }
        backed
    }

    pub fn exhibits(&mut self, evidence: &'a [Evidence]) -> Vec<Exhibit<'a>> {
        let exhibit = |item: &'a Evidence| match item {
            Evidence::Lines(citation) => self.cited(citation),
            Evidence::Search(search) => Exhibit::Search(search),
        };
        evidence.iter().map(exhibit).collect()
    }

    fn cited(&mut self, citation: &'a Citation) -> Exhibit<'a> {
        let found = self
            .source
            .map(|source| Excerpt::of(source, citation, EXTENT));
        let (excerpt, mismatch) = match found.transpose() {
            Ok(excerpt) => (excerpt, None),
            Err(mismatch) => {
                self.mismatches.insert((&citation.file, citation.lines));
                (None, Some(mismatch.to_string()))
            }
        };
        Exhibit::Cited {
            citation,
            permalink: citation.permalink(self.subject),
            excerpt,
            mismatch,
            unfolded: false,
        }
    }
}
