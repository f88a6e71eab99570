//! The sentences of a card: made safe to print, and with each `path:line` in them checked.

use super::checker::Checker;
use super::citation::length_of;
use super::path;
use super::reference::{Reference, references};
use super::remarks::{Place, Remarks, some_of};
use crate::card::LineRange;
use crate::redact::redact;
use crate::search::readings;
use crate::snapshot::SourceFile;
use crate::source::{Content, file_name};
use crate::text::{one_line, printable};

/// Stands where a reference did not hold and nobody is left to mend it.
const REMOVED: &str = "(unverified reference removed)";

/// One line without secrets or control characters.
pub fn cleaned(text: &str) -> String {
    // Before the lines are joined, for a key that spans several; after, for one that joining forms.
    printable(&redact(&one_line(&redact(text)))).into_owned()
}

impl<'s> Checker<'s> {
    /// The text as a card may hold it, with paths in full, and the fault of each reference that
    /// had to be removed.
    pub fn prose(&self, text: &str) -> (String, Vec<String>) {
        let text = cleaned(text);
        let (mut checked, mut faults, mut done) = (String::new(), Vec::new(), 0);
        for reference in references(&text) {
            let before = text.get(done..reference.colon).unwrap_or_default();
            let Some((length, file)) = self.named_file(before, &reference) else {
                continue;
            };
            let (sentence, name) = before.split_at(before.len() - length);
            let ranges = reference.ranges;
            checked += sentence;
            match file.and_then(|file| has_lines(file, ranges)) {
                Ok(file) => checked += &format!("{}:{ranges}", printable(file.path())),
                Err(fault) => {
                    faults.push(format!(
                        "the reference {name}:{ranges} does not hold: {fault}"
                    ));
                    checked += REMOVED;
                }
            }
            done = reference.end();
        }
        (checked + text.get(done..).unwrap_or_default(), faults)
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

    /// The file that `before` ends by naming, and the length of that name. `None` if the word
    /// before the colon is no path.
    fn named_file(
        &self,
        before: &str,
        reference: &Reference<'_>,
    ) -> Option<(usize, Result<&'s SourceFile, String>)> {
        let (word, is_bare_word) = (reference.word, reference.is_bare_word());
        if word.starts_with("//") || (is_bare_word && Content::of(word) == Content::Unknown) {
            return None;
        }
        let paths = self.snapshot.files().iter().map(SourceFile::path);
        if let Some(path) = reference.whole_path(before, paths) {
            return Some((path.len(), Ok(self.snapshot.file(path)?)));
        }
        let suffix = reference.ending();
        let under_subpath =
            (readings(self.snapshot, suffix).iter()).find_map(|path| self.snapshot.file(path));
        let fitting =
            under_subpath.map_or_else(|| path::ending_in(self.snapshot, suffix), |file| vec![file]);
        let file = match fitting.as_slice() {
            [] if is_bare_word || !looks_like_path(word, reference.ranges) => return None,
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
