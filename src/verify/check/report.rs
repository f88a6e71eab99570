//! What checking a card found. Its JSON is what `depthscore verify --json` prints.

use serde::Serialize;

use crate::verify::remarks::safe_to_show;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Report {
    pub source: SourceCheck,
    pub citations: usize,
    /// Citations with no quote, of which no more can be checked than that their lines exist.
    pub citations_without_quote: usize,
    pub searches: usize,
    pub failures: Vec<Finding>,
    pub warnings: Vec<Finding>,
}

/// Whether the code that was read is the code that the card names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceCheck {
    SameCommit,
    SameContent,
    /// One of the two has a commit and the other a digest of its content.
    NotChecked,
    Differs,
}

/// It is safe to print: it holds no secret and no control character but line breaks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub check: Check,
    /// Such as `C4 opt-in S, evidence 2`.
    pub place: String,
    pub message: String,
}

/// The kind of a finding, for scripts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    Source,
    State,
    Arithmetic,
    File,
    Range,
    Quote,
    Search,
    Absence,
    Backing,
    Level,
    Cap,
    CriticalGap,
    Improvement,
    Reference,
    Markdown,
    Signature,
}

impl Report {
    pub(super) fn new(source: SourceCheck) -> Self {
        Self {
            source,
            citations: 0,
            citations_without_quote: 0,
            searches: 0,
            failures: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    pub fn fail(&mut self, check: Check, place: &str, message: impl AsRef<str>) {
        self.failures
            .push(Finding::new(check, place, message.as_ref()));
    }

    pub fn warn(&mut self, check: Check, place: &str, message: impl AsRef<str>) {
        self.warnings
            .push(Finding::new(check, place, message.as_ref()));
    }
}

impl Finding {
    fn new(check: Check, place: &str, message: &str) -> Self {
        Self {
            check,
            place: safe_to_show(place),
            message: safe_to_show(message),
        }
    }
}
