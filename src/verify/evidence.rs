//! One piece of evidence, as a claim gives it or as a card stored it.

use super::checker::Checker;
use super::citation::shown_quote;
use super::path;
use super::remarks::{Place, Remarks};
use crate::card::{Citation, Evidence, LineRange, MAX_EVIDENCE, RecordedSearch};
use crate::claim::EvidenceClaim;
use crate::redact::redact;
use crate::search::{Located, Query, locate, rated_root, tidy_scope};
use crate::snapshot::View;

impl<'s> Checker<'s> {
    /// The pieces that hold. Each of the others is refused.
    pub fn claimed_evidence(
        &self,
        place: Place,
        claims: &[EvidenceClaim],
        remarks: &mut Remarks,
    ) -> Vec<Evidence> {
        if claims.len() > MAX_EVIDENCE {
            remarks.refuse(
                place,
                format!("give at most {MAX_EVIDENCE} pieces of evidence"),
            );
        }
        let checked = (claims.iter().take(MAX_EVIDENCE)).map(|claim| self.claimed(claim));
        self.sift(place, checked, remarks)
    }

    /// As [`Self::claimed_evidence`], for evidence that held once, perhaps at another commit.
    pub fn stored_evidence(
        &self,
        place: Place,
        stored: &[Evidence],
        remarks: &mut Remarks,
    ) -> Vec<Evidence> {
        let checked = stored.iter().map(|evidence| match evidence {
            Evidence::Lines(citation) => self.stored_citation(citation),
            Evidence::Search(search) => self.stored_search(search),
        });
        self.sift(place, checked, remarks)
    }

    fn sift(
        &self,
        place: Place,
        checked: impl Iterator<Item = Result<Evidence, String>>,
        remarks: &mut Remarks,
    ) -> Vec<Evidence> {
        let mut kept = Vec::new();
        for (number, outcome) in (1..).zip(checked) {
            match outcome.and_then(|evidence| self.with_clean_note(evidence)) {
                Ok(evidence) if kept.contains(&evidence) => {}
                Ok(evidence) => {
                    if let Evidence::Lines(Citation {
                        file,
                        lines,
                        moved_from: Some(named),
                        ..
                    }) = &evidence
                    {
                        remarks.adjust(place, format!("the citation {file}:{named} was moved to {lines}, where its quote is"));
                    }
                    kept.push(evidence);
                }
                Err(reason) => remarks.refuse(place, format!("evidence {number}: {reason}")),
            }
        }
        kept
    }

    fn with_clean_note(&self, mut evidence: Evidence) -> Result<Evidence, String> {
        let (Evidence::Lines(Citation { note, .. })
        | Evidence::Search(RecordedSearch { note, .. })) = &mut evidence;
        if let Some(text) = note.take() {
            let (text, faults) = self.prose(&text);
            if !faults.is_empty() {
                return Err(format!("in its note, {}", faults.join("; ")));
            }
            *note = Some(text).filter(|text| !text.is_empty());
        }
        Ok(evidence)
    }

    fn claimed(&self, claim: &EvidenceClaim) -> Result<Evidence, String> {
        let note = claim.note.clone();
        match (
            given(&claim.file),
            given(&claim.quote),
            given(&claim.search),
        ) {
            (file, quote, Some(pattern)) if file.is_none() || quote.is_none() => {
                let search = self.claimed_search(pattern, claim)?;
                Ok(Evidence::Search(RecordedSearch { note, ..search }))
            }
            (Some(file), quote, _) => {
                let (path, lines) = split_lines(file);
                let citation = self.citation(path, claim.lines.or(lines), quote)?;
                Ok(Evidence::Lines(Citation { note, ..citation }))
            }
            _ => Err("give either file, lines and quote, or search".to_owned()),
        }
    }

    fn claimed_search(
        &self,
        pattern: &str,
        claim: &EvidenceClaim,
    ) -> Result<RecordedSearch, String> {
        let cannot_run =
            |error| format!("the search {} cannot be run: {error}", shown_quote(pattern));
        // Taken as a pattern, a pasted command would match nothing and so "prove" an absence.
        let query = if pattern.starts_with("rg ") {
            Query::parse(pattern).and_then(Query::seeing_every_file)
        } else {
            Query::ours(pattern, claim.ignore_case, &claim.globs)
        };
        let query = query.map_err(cannot_run)?;
        if redact(query.command()) != query.command() {
            return Err(
                "the search holds what looks like a secret; search for its name".to_owned(),
            );
        }
        let scope = if query.paths().is_empty() {
            self.scope(claim)
        } else {
            query.paths().to_vec()
        };
        let hits = self
            .run(&query, &scope, View::Redacted)
            .map_err(cannot_run)?
            .count();
        if hits == 0 && has_only_grep_alternation(pattern) {
            return Err(format!(
                r"in the search {}, \| matches a literal bar; write | between alternatives",
                shown_quote(pattern)
            ));
        }
        Ok(RecordedSearch {
            command: query.command().to_owned(),
            scope,
            hits,
            note: None,
            hits_after_redaction: None,
        })
    }

    fn scope(&self, claim: &EvidenceClaim) -> Vec<String> {
        let named: Vec<String> = (claim.paths.iter().chain(&claim.file))
            .filter(|path| !path.trim().is_empty())
            .map(|named| match locate(self.snapshot, named) {
                Located::At(path) => path,
                // Running the search says what is wrong with it.
                Located::Within(_) | Located::Unclear(_) => named.clone(),
            })
            .collect();
        if named.is_empty() {
            vec![rated_root(self.snapshot)]
        } else {
            tidy_scope(&named)
        }
    }

    fn stored_citation(&self, stored: &Citation) -> Result<Evidence, String> {
        // A file that has gone is not to be replaced by a namesake.
        if self.snapshot.file(&stored.file).is_none() {
            return Err(path::why_missing(self.snapshot, &stored.file));
        }
        let citation = self.citation(&stored.file, Some(stored.lines), given(&stored.quote))?;
        Ok(Evidence::Lines(Citation {
            note: stored.note.clone(),
            moved_from: citation.moved_from.or(stored.moved_from),
            ..citation
        }))
    }

    /// The rating was reasoned from the stored count, so another count refuses it.
    fn stored_search(&self, stored: &RecordedSearch) -> Result<Evidence, String> {
        let shown = shown_quote(&stored.command);
        let matches = self.rerun(stored, View::Redacted);
        let hits = matches
            .map_err(|error| format!("the search {shown} cannot be rerun: {error}"))?
            .count();
        let recorded = stored.hits_after_redaction.unwrap_or(stored.hits);
        if hits != recorded {
            return Err(format!(
                "the count of the search {shown} is now {hits}, not {recorded}"
            ));
        }
        Ok(Evidence::Search(RecordedSearch {
            hits,
            hits_after_redaction: None,
            ..stored.clone()
        }))
    }
}

/// Small models fill the fields that they do not need with empty strings.
fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|text| !text.trim().is_empty())
}

/// For a file that is given as `path:7-9`.
fn split_lines(file: &str) -> (&str, Option<LineRange>) {
    file.rsplit_once(':')
        .and_then(|(path, lines)| Some((path, Some(lines.parse().ok()?))))
        .unwrap_or((file, None))
}

/// Whether a pattern is `one\|two`, which to ripgrep is no choice between words.
fn has_only_grep_alternation(pattern: &str) -> bool {
    let is_between_words = |(at, bar): (usize, &str)| {
        let (before, after) = pattern.split_at(at);
        let after = after.strip_prefix(bar).unwrap_or(after);
        before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)
    };
    pattern.match_indices(r"\|").any(is_between_words) && !pattern.replace(r"\|", "").contains('|')
}
