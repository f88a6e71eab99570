//! The sentences of a card: made safe to print, and with each `path:line` in them checked.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::checker::Checker;
use super::citation::length_of;
use super::path::{self, file_name};
use super::remarks::{Place, Remarks, some_of};
use crate::card::LineRange;
use crate::redact::redact;
use crate::snapshot::SourceFile;
use crate::source::Content;
use crate::text::{one_line, printable};

/// Stands where a reference did not hold and nobody is left to mend it.
const REMOVED: &str = "(unverified reference removed)";

/// A `path:7` or `path:7-9,12` in a text.
struct Reference<'s, 't> {
    span: Range<usize>,
    lines: &'t str,
    file: Result<&'s SourceFile, String>,
}

/// One line without secrets or control characters.
pub fn cleaned(text: &str) -> String {
    // Before the lines are joined, for a key that spans several; after, for one that joining forms.
    printable(&redact(&one_line(&redact(text)))).into_owned()
}

impl<'s> Checker<'s> {
    /// The text as a card may hold it, with paths in full, and the fault of each reference that
    /// had to be removed.
    pub fn prose(&self, text: &str) -> (String, Vec<String>) {
        let mut text = cleaned(text);
        let mut faults = Vec::new();
        let edits: Vec<_> = (self.references(&text).into_iter())
            .map(|Reference { span, lines, file }| match file {
                Ok(file) => (span, format!("{}:{lines}", printable(file.path()))),
                Err(fault) => {
                    faults.push(fault);
                    (span, REMOVED.to_owned())
                }
            })
            .collect();
        for (span, replacement) in edits.into_iter().rev() {
            text.replace_range(span, &replacement);
        }
        (text, faults)
    }

    /// Cleans a text in place, and refuses each false reference.
    pub fn check_prose(&self, place: Place, text: &mut String, remarks: &mut Remarks) {
        let faults;
        (*text, faults) = self.prose(text);
        for fault in faults {
            remarks.refuse(place, fault);
        }
    }

    /// As [`Self::check_prose`], for a text that must be there. `what` names it for the claimant.
    pub fn require_prose(
        &self,
        place: Place,
        what: &str,
        text: &mut String,
        remarks: &mut Remarks,
    ) {
        self.check_prose(place, text, remarks);
        if text.is_empty() {
            remarks.refuse(place, format!("{what} is missing"));
        }
    }

    pub fn check_optional_prose(
        &self,
        place: Place,
        text: &mut Option<String>,
        remarks: &mut Remarks,
    ) {
        if let Some(text) = text {
            self.check_prose(place, text, remarks);
        }
        text.take_if(|text| text.is_empty());
    }

    /// In order, and never overlapping.
    fn references<'t>(&self, text: &'t str) -> Vec<Reference<'s, 't>> {
        static CANDIDATE: LazyLock<Option<Regex>> = LazyLock::new(|| {
            Regex::new(r"([A-Za-z0-9_@+./-]*[A-Za-z0-9_]):([0-9]+(?:[-–][0-9]+)?(?:,[0-9]+(?:[-–][0-9]+)?)*)").ok()
        });
        let mut references: Vec<Reference<'s, 't>> = Vec::new();
        for found in CANDIDATE.iter().flat_map(|regex| regex.captures_iter(text)) {
            let (Some(name), Some(lines)) = (found.get(1), found.get(2)) else {
                continue;
            };
            let free_from = references.last().map_or(0, |earlier| earlier.span.end);
            let before = text.get(free_from..name.end()).unwrap_or_default();
            let Some((length, file)) = self.named_file(before, name.as_str(), lines.as_str())
            else {
                continue;
            };
            let span = name.end() - length..lines.end();
            let file = file
                .and_then(|file| has_lines(file, lines.as_str()))
                .map_err(|fault| {
                    format!(
                        "the reference {} does not hold: {fault}",
                        text.get(span.clone()).unwrap_or_default()
                    )
                });
            references.push(Reference {
                span,
                lines: lines.as_str(),
                file,
            });
        }
        references
    }

    /// The file that `before` ends by naming, and the length of that name. `None` if the word
    /// before the colon is no path.
    fn named_file(
        &self,
        before: &str,
        word: &str,
        lines: &str,
    ) -> Option<(usize, Result<&'s SourceFile, String>)> {
        let is_bare_word = !word.contains(['/', '.']);
        if word.starts_with("//") || (is_bare_word && Content::of(word) == Content::Unknown) {
            return None;
        }
        // A whole path can hold spaces and brackets, which end a word.
        let in_full = (self.snapshot.files().iter())
            .filter(|file| file.path().len() >= word.len() && before.ends_with(file.path()))
            .max_by_key(|file| file.path().len());
        if let Some(file) = in_full {
            return Some((file.path().len(), Ok(file)));
        }
        let suffix = word
            .trim_start_matches(".../")
            .trim_start_matches("./")
            .trim_start_matches('/');
        let under_subpath = (path::readings(self.snapshot, suffix).iter())
            .find_map(|path| self.snapshot.file(path));
        let fitting =
            under_subpath.map_or_else(|| path::ending_in(self.snapshot, suffix), |file| vec![file]);
        let file = match fitting.as_slice() {
            [] if is_bare_word || !looks_like_path(word, lines) => return None,
            [] => Err(path::why_missing(self.snapshot, suffix)),
            [only] => Ok(*only),
            several => {
                let paths: Vec<_> = several.iter().map(|file| file.path()).collect();
                Err(format!(
                    "it fits {} files, so the whole path is needed: {}",
                    paths.len(),
                    some_of(&paths)
                ))
            }
        };
        Some((word.len(), file))
    }
}

fn has_lines<'s>(file: &'s SourceFile, ranges: &str) -> Result<&'s SourceFile, String> {
    let is_in_file = |range: &str| {
        (range.parse::<LineRange>()).is_ok_and(|lines| lines.last() <= file.line_count())
    };
    if ranges.split(',').all(is_in_file) {
        Ok(file)
    } else {
        Err(length_of(file))
    }
}

/// Tells a file that does not exist from a `host:port` or an `image:tag`.
fn looks_like_path(word: &str, number: &str) -> bool {
    const RATHER_DOMAINS: [&str; 6] = ["org", "in", "db", "service", "work", "cc"];
    const ALSO_DOMAINS: [&str; 6] = ["sh", "rs", "md", "pl", "ml", "py"];
    const PORTS: [&str; 4] = ["80", "443", "8080", "8443"];
    let extension = file_name(word)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    let is_host = !word.contains('/')
        && (RATHER_DOMAINS.contains(&extension)
            || (ALSO_DOMAINS.contains(&extension) && PORTS.contains(&number)));
    !is_host && Content::of(word) != Content::Unknown
}
