//! The citations and searches of a written card.

use std::sync::Arc;

use super::{Check, Inspection};
use crate::card::{Citation, Evidence, RecordedSearch};
use crate::search::Matches;
use crate::snapshot::{SourceFile, View};
use crate::text::{clipped, counted, one_line};
use crate::verify::backing::Backing;
use crate::verify::citation::{distinct_lines, length_of, shown_quote, what_is_at};
use crate::verify::path::why_missing;
use crate::verify::quote::{Haystack, has_substance};
use crate::verify::remarks::some_of;

/// A piece of evidence that holds. Its backing is worked out only if asked for, as that parses.
pub enum Held<'s, 'c> {
    Lines(&'s SourceFile, &'c Citation),
    Search(Arc<Matches<'s>>),
}

impl<'s, 'c> Inspection<'s, 'c> {
    /// Checks every piece, and gives them back if all hold.
    pub(super) fn evidence(
        &mut self,
        place: &str,
        evidence: &'c [Evidence],
    ) -> Option<Vec<Held<'s, 'c>>> {
        let checked: Vec<_> = (1..)
            .zip(evidence)
            .map(|(number, evidence)| {
                let place = format!("{place}, evidence {number}");
                let (held, note) = match evidence {
                    Evidence::Lines(citation) => (self.citation(&place, citation), &citation.note),
                    Evidence::Search(search) => (self.search(search), &search.note),
                };
                self.prose(&place, note.as_deref().unwrap_or_default());
                held.map_err(|(check, message)| self.report.fail(check, &place, message))
                    .ok()
            })
            .collect();
        checked.into_iter().collect()
    }

    pub(super) fn backing(&self, held: &Held<'s, 'c>) -> Backing {
        match held {
            Held::Lines(file, citation) => self.checker.citation_backing(file, citation),
            Held::Search(matches) => self.checker.search_backing(matches),
        }
    }

    fn citation(
        &mut self,
        place: &str,
        citation: &'c Citation,
    ) -> Result<Held<'s, 'c>, (Check, String)> {
        self.report.citations += 1;
        self.report.citations_without_quote += usize::from(citation.quote.is_none());
        let (snapshot, lines) = (self.checker.snapshot, citation.lines);
        let file = (snapshot.file(citation.file.trim_start_matches("./")))
            .ok_or_else(|| (Check::File, why_missing(snapshot, &citation.file)))?;
        if lines.last() > file.line_count() {
            let elsewhere = (citation.quote.as_ref()).and_then(|quote| true_lines(file, quote));
            let elsewhere = elsewhere
                .map(|at| format!("; the quote is at {at}"))
                .unwrap_or_default();
            return Err((
                Check::Range,
                format!("the card cites {lines}, but {}{elsewhere}", length_of(file)),
            ));
        }
        let Some(quote) = &citation.quote else {
            return Ok(Held::Lines(file, citation));
        };
        let is_in = |view| {
            let cited: Vec<&str> = (file.lines(view, lines.first(), lines.last()))
                .map(|(_, line)| line)
                .collect();
            one_line(&cited.join("\n")).contains(&one_line(quote))
        };
        if !has_substance(quote) {
            return Err((
                Check::Quote,
                format!(
                    "the quote {} is only punctuation or a keyword",
                    shown_quote(quote)
                ),
            ));
        }
        if !is_in(View::Redacted) {
            if !is_in(View::Raw) {
                return Err((Check::Quote, misquoted(file, citation, quote)));
            }
            self.report.warn(
                Check::Quote,
                place,
                format!(
                    "the quote of {}:{lines} holds what looks like a secret",
                    file.path()
                ),
            );
        }
        Ok(Held::Lines(file, citation))
    }

    fn search(&mut self, search: &RecordedSearch) -> Result<Held<'s, 'c>, (Check, String)> {
        self.report.searches += 1;
        let named = format!(
            "`{}` in `{}`",
            clipped(&crate::redact::redact(&search.command), 200),
            search.scope.join(" ")
        );
        let matches = (self.checker.rerun(search, View::Raw))
            .map_err(|error| (Check::Search, format!("{named} cannot be rerun: {error}")))?;
        if matches.count() == search.hits {
            return Ok(Held::Search(matches));
        }
        let places: Vec<String> = (matches.files.iter())
            .flat_map(|found| {
                found
                    .lines
                    .iter()
                    .map(|line| format!("{}:{line}", found.file.path()))
            })
            .collect();
        let mut message = format!(
            "{named} has {}, and the card says {}",
            counted(places.len(), "hit", "hits"),
            search.hits
        );
        if !places.is_empty() {
            message += &format!("\n  {}", some_of(&places));
        }
        Err((Check::Search, message))
    }
}

/// The quote itself is not repeated: it could be part of a secret.
fn misquoted(file: &SourceFile, citation: &Citation, quote: &str) -> String {
    let verdict = match true_lines(file, quote) {
        Some(lines) if lines == citation.lines.to_string() => {
            "the quote's spacing is not the file's".to_owned()
        }
        Some(lines) => format!("the quote is at {lines}, not at {}", citation.lines),
        None => "the quote is nowhere in the file".to_owned(),
    };
    verdict + &what_is_at(file, citation.lines)
}

fn true_lines(file: &SourceFile, quote: &str) -> Option<String> {
    [View::Redacted, View::Raw]
        .into_iter()
        .map(|view| distinct_lines(&Haystack::new(file.text(view)).find(quote)))
        .find(|lines| !lines.is_empty())
        .map(|lines| some_of(&lines))
}
