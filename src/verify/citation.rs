//! From the file, lines and quote of a claim to a citation that holds.

use super::backing::{Backing, Passage};
use super::checker::Checker;
use super::path;
use super::quote::{self, Haystack, Occurrence};
use super::remarks::some_of;
use crate::card::{Citation, LineRange};
use crate::snapshot::{SourceFile, View};
use crate::text::{clipped, counted, one_line};

const MAX_LINES_SHOWN: usize = 8;

impl<'s> Checker<'s> {
    /// The citation, without a note, or why there is none.
    pub fn citation(
        &self,
        path: &str,
        lines: Option<LineRange>,
        quote: Option<&str>,
    ) -> Result<Citation, String> {
        let mut first_refusal = None;
        for file in path::candidates(self.snapshot, path) {
            match self.citation_in(file, lines, quote) {
                Ok(citation) => return Ok(citation),
                Err(reason) => first_refusal.get_or_insert(reason),
            };
        }
        Err(first_refusal.unwrap_or_else(|| {
            let elsewhere = quote.map(|quote| self.in_other_files(quote));
            path::why_missing(self.snapshot, path) + &elsewhere.unwrap_or_default()
        }))
    }

    fn citation_in(
        &self,
        file: &'s SourceFile,
        lines: Option<LineRange>,
        quote: Option<&str>,
    ) -> Result<Citation, String> {
        let there = || lines.map_or_else(String::new, |lines| what_is_at(file, lines));
        let Some(quote) = quote else {
            return Err(format!(
                "the citation of {} needs a quote copied from its lines{}",
                file.path(),
                there()
            ));
        };
        let shown = shown_quote(quote);
        let too_slight = || {
            format!(
                "the quote {shown} is only punctuation or a keyword; quote more of the line{}",
                there()
            )
        };
        if !quote::has_substance(quote) {
            return Err(too_slight());
        }
        let haystack = Haystack::new(file.text(View::Redacted));
        let mut repeated = Vec::new();
        for pieces in quote::readings(quote) {
            let found: Vec<_> = pieces.iter().map(|piece| haystack.find(piece)).collect();
            if let Some((settled, occurrences)) = settle(&found, lines, file.line_count()) {
                let passage = self.passage(file, &[settled]);
                let excerpt = best_excerpt(&passage, &haystack, &occurrences);
                return Ok(Citation {
                    file: file.path().to_owned(),
                    lines: settled,
                    quote: Some(excerpt.ok_or_else(too_slight)?.to_owned()),
                    note: None,
                    moved_from: lines.filter(|lines| *lines != settled),
                });
            }
            if let ([several], []) = (found.as_slice(), repeated.as_slice()) {
                repeated = distinct_lines(several);
            }
        }
        let path = file.path();
        Err(if repeated.is_empty() {
            format!(
                "the quote {shown} is nowhere in {path}{}{}",
                self.in_other_files(quote),
                there()
            )
        } else {
            format!(
                "the quote {shown} is in {path} at lines {}; name the one that you mean{}",
                some_of(&repeated),
                there()
            )
        })
    }

    /// Where else the quote's longest line stands, as a clause, or nothing.
    fn in_other_files(&self, quote: &str) -> String {
        let longest = quote.lines().map(str::trim).max_by_key(|line| line.len());
        let Some(needle) = longest.filter(|line| quote::has_substance(line)) else {
            return String::new();
        };
        let places: Vec<String> = (self.snapshot.files().iter())
            .filter(|file| file.text(View::Redacted).contains(needle))
            .filter_map(|file| {
                let mut lines = file.lines(View::Redacted, 1, usize::MAX);
                let (number, _) = lines.find(|(_, line)| line.contains(needle))?;
                Some(format!("{}:{number}", file.path()))
            })
            .collect();
        if places.is_empty() {
            return String::new();
        }
        format!("; {} is at {}", shown_quote(needle), some_of(&places))
    }
}

/// Code before comments, and then the longest.
fn best_excerpt<'t>(
    passage: &Passage,
    haystack: &Haystack<'t>,
    occurrences: &[&Occurrence],
) -> Option<&'t str> {
    let weighed = occurrences.iter().take(quote::MAX_OCCURRENCES_WEIGHED);
    (weighed
        .rev()
        .flat_map(|occurrence| haystack.excerpts(occurrence)))
    .max_by_key(|(offset, excerpt)| (passage.at(*offset) == Backing::Code, excerpt.len()))
    .map(|(_, excerpt)| excerpt)
}

/// The lines to cite and the occurrences in them, given where each piece of a quote stands.
fn settle(
    found: &[Vec<Occurrence>],
    named: Option<LineRange>,
    line_count: usize,
) -> Option<(LineRange, Vec<&Occurrence>)> {
    let in_file =
        named.and_then(|lines| LineRange::new(lines.first(), lines.last().min(line_count)));
    if let Some(lines) = in_file {
        let inside = |occurrence: &&Occurrence| contains(lines, occurrence.lines);
        if !found.is_empty()
            && found
                .iter()
                .all(|piece| piece.iter().any(|each| inside(&each)))
        {
            return Some((lines, found.iter().flatten().filter(inside).collect()));
        }
    }
    match found {
        [occurrences] => match distinct_lines(occurrences).as_slice() {
            [only] => Some((*only, occurrences.iter().collect())),
            // A quote of several lines, of which the claimant named only some.
            _ => (occurrences.iter())
                .find(|each| in_file.is_some_and(|lines| lines.overlaps(each.lines)))
                .map(|each| (each.lines, vec![each])),
        },
        _ => None,
    }
}

pub fn contains(outer: LineRange, inner: LineRange) -> bool {
    outer.first() <= inner.first() && inner.last() <= outer.last()
}

pub fn distinct_lines(occurrences: &[Occurrence]) -> Vec<LineRange> {
    let mut lines: Vec<_> = occurrences.iter().map(|each| each.lines).collect();
    lines.dedup();
    lines
}

pub fn shown_quote(quote: &str) -> String {
    // Redacted first: a secret that is cut short would no longer be recognised.
    format!(
        "`{}`",
        clipped(&one_line(&crate::redact::redact(quote)), 80)
    )
}

pub fn length_of(file: &SourceFile) -> String {
    format!(
        "{} has {}",
        file.path(),
        counted(file.line_count(), "line", "lines")
    )
}

/// The end of a message: what the lines really hold.
pub fn what_is_at(file: &SourceFile, lines: LineRange) -> String {
    if lines.first() > file.line_count() {
        return format!(". There is no line {}: {}", lines.first(), length_of(file));
    }
    let numbered: String = (file.lines(View::Redacted, lines.first(), lines.last()))
        .take(MAX_LINES_SHOWN)
        .map(|(number, line)| format!("\n  {number}| {}", clipped(line.trim_end(), 200)))
        .collect();
    let is_cut = lines.last().min(file.line_count()) - lines.first() >= MAX_LINES_SHOWN;
    format!(
        ". {}:{lines} reads:{numbered}{}",
        file.path(),
        if is_cut { "\n  …" } else { "" }
    )
}
