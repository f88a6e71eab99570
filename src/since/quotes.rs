//! Following citations by their quotes alone, and giving quotes to citations that have none.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::trail::{citations, spot_of};
use crate::card::{Card, Citation, LineRange};
use crate::change::{Followed, Spot};
use crate::snapshot::{Snapshot, SourceFile, View};
use crate::source::{Prose, Role};
use crate::text::{is_deceptive, one_line};
use crate::verify::{Haystack, has_substance};

/// Under another name, a file is known by its quotes only if they come to this many characters.
const TELLING_CHARS: usize = 30;

#[derive(Default)]
pub struct Quotes {
    pub renames: BTreeMap<String, String>,
    /// By the old place and the quote.
    places: HashMap<(Spot, Option<String>), Option<Spot>>,
}

impl Quotes {
    pub fn find(card: &Card, new: &Snapshot) -> Self {
        let mut by_file: BTreeMap<String, Vec<&Citation>> = BTreeMap::new();
        for citation in citations(card) {
            by_file
                .entry(spot_of(citation).file)
                .or_default()
                .push(citation);
        }
        let mut quotes = Self::default();
        for (path, cited) in &by_file {
            let file = new.file(path).or_else(|| {
                let file =
                    successor(new, path, cited).filter(|it| !by_file.contains_key(it.path()))?;
                quotes.renames.insert(path.clone(), file.path().to_owned());
                Some(file)
            });
            let found = file.map(|file| locate(file, cited)).unwrap_or_default();
            for (index, citation) in cited.iter().enumerate() {
                let place = found.get(index).cloned().flatten();
                quotes
                    .places
                    .insert((spot_of(citation), citation.quote.clone()), place);
            }
        }
        quotes
    }

    pub fn are_mostly_found(&self) -> bool {
        2 * self.places.values().flatten().count() > self.places.len()
    }

    pub fn citation(&self, citation: &Citation) -> Followed {
        let now = self
            .places
            .get(&(spot_of(citation), citation.quote.clone()))
            .cloned()
            .flatten();
        Followed {
            is_intact: now.is_some(),
            now,
        }
    }

    /// Lines with no quote can be placed only by a citation of the very same lines, or by one round
    /// them that has not moved.
    pub fn lines(&self, was: &Spot) -> Option<Spot> {
        let places = self
            .places
            .iter()
            .filter(|((cited, _), _)| cited.file == was.file);
        let found = places.filter_map(|((cited, _), now)| {
            let now = now.as_ref()?;
            let is_round =
                cited.lines.first() <= was.lines.first() && was.lines.last() <= cited.lines.last();
            match now.lines == cited.lines {
                true => is_round.then(|| Spot {
                    lines: was.lines,
                    ..now.clone()
                }),
                false => (cited.lines == was.lines).then(|| now.clone()),
            }
        });
        found.min_by_key(|now| now.lines)
    }
}

/// The one file that has every quote of a file that is gone.
fn successor<'s>(new: &'s Snapshot, path: &str, cited: &[&Citation]) -> Option<&'s SourceFile> {
    let quotes: BTreeSet<&str> = cited.iter().filter_map(|it| it.quote.as_deref()).collect();
    let is_telling = quotes.iter().map(|quote| quote.len()).sum::<usize>() >= TELLING_CHARS;
    let (namesakes, others): (Vec<_>, Vec<_>) = (new.files().iter())
        .filter(|file| !quotes.is_empty() && Role::of(file.path()) == Role::of(path))
        .filter(|file| {
            quotes
                .iter()
                .all(|quote| file.text(View::Redacted).contains(quote))
        })
        .partition(|file| file.path().rsplit('/').next() == path.rsplit('/').next());
    match (namesakes.as_slice(), others.as_slice()) {
        ([only], _) => Some(only),
        ([], [only]) if is_telling => Some(only),
        _ => None,
    }
}

/// A quote that occurs several times is placed by how far the nearest unique one has shifted.
fn locate(file: &SourceFile, cited: &[&Citation]) -> Vec<Option<Spot>> {
    let haystack = Haystack::new(file.text(View::Redacted));
    let occurrences = |citation: &Citation| -> Vec<LineRange> {
        let found = citation.quote.iter().flat_map(|quote| haystack.find(quote));
        let mut lines: Vec<_> = found.map(|occurrence| occurrence.lines).collect();
        lines.dedup();
        lines
    };
    let landmarks: Vec<(usize, usize)> = (cited.iter())
        .filter(|citation| citation.lines.first() == citation.lines.last())
        .filter_map(|citation| match occurrences(citation).as_slice() {
            [only] => Some((citation.lines.first(), only.first())),
            _ => None,
        })
        .collect();
    let place = |citation: &&Citation| {
        let (lines, found) = (citation.lines, occurrences(citation));
        let nearest = landmarks
            .iter()
            .min_by_key(|(was, _)| was.abs_diff(lines.first()));
        let (was, now) = nearest.copied().unwrap_or_default();
        let shifted = |line: usize| (line + now).saturating_sub(was);
        let expected = LineRange::new(
            shifted(lines.first()),
            shifted(lines.last()).min(file.line_count()),
        )
        .filter(|range| {
            found
                .iter()
                .any(|it| range.first() <= it.first() && it.last() <= range.last())
        });
        let lines = expected.or(found.first().copied().filter(|_| found.len() == 1))?;
        Spot::new(file.path(), lines.first(), lines.last())
    };
    cited.iter().map(place).collect()
}

/// A quote for lines that were cited without one: their longest line, and code before comments.
pub fn quote_from(old: &Snapshot, was: &Spot) -> Option<String> {
    let file = old.file(&was.file)?;
    let prose = Prose::of(file, View::Redacted);
    (file.lines(View::Redacted, was.lines.first(), was.lines.last()))
        .map(|(number, line)| (number, one_line(line)))
        .filter(|(_, line)| has_substance(line) && !line.contains(is_deceptive))
        .max_by_key(|(number, line)| (!prose.is_prose_only(*number, *number), line.len()))
        .map(|(_, line)| line)
}
