//! Checking a card that is already written, ours or anyone's. Nothing is mended here: what does not
//! hold fails, and what only a reader can judge is a warning.

mod closing;
mod evidence;
mod markdown;
mod ratings;
mod report;

use super::checker::Checker;
use crate::card::format::Format;
use crate::card::{Card, State, StatedCard};
use crate::rubric::CriterionId;
use crate::snapshot::{Pin, Snapshot};

pub use markdown::check_markdown_twin;
pub use report::{Check, Finding, Report, SourceCheck};

/// Every failure and warning at once.
///
/// It counts in raw text, so a model that could call it with cards of its own making could read a
/// secret from the counts. Its messages show redacted text only.
pub fn check_card(stated: &StatedCard, snapshot: &Snapshot) -> Report {
    let card = stated.card();
    let source = source_check(&card.subject.pin, &snapshot.subject().pin);
    let mut inspection = Inspection {
        checker: Checker::new(snapshot),
        card,
        format: stated.format(),
        report: Report::new(source),
    };
    inspection.source();
    inspection.state();
    inspection.digest();
    for wrong in stated.misstatements() {
        let message = format!(
            "the card says {}, but its details give {}",
            wrong.stated, wrong.actual
        );
        inspection
            .report
            .fail(Check::Arithmetic, &wrong.place, message);
    }
    for (criterion, rating) in &card.ratings {
        inspection.rating(*criterion, rating);
    }
    inspection.closing();
    inspection.report
}

struct Inspection<'s, 'c> {
    checker: Checker<'s>,
    card: &'c Card,
    format: Format,
    report: Report,
}

impl Inspection<'_, '_> {
    fn source(&mut self) {
        if self.report.source != SourceCheck::Differs {
            return;
        }
        let found = self.checker.snapshot.subject().pin.hex();
        match &self.card.subject.pin {
            Pin::Commit(stated) => {
                let message = format!("the card is of commit {stated}, and the code is at {found}");
                self.report.fail(Check::Source, "commit", message);
            }
            Pin::ContentDigest(stated) => {
                let message = format!(
                    "the folder has changed since the audit: its digest is {found:.12}, and the card's is {stated:.12}"
                );
                self.report.warn(Check::Source, "content digest", message);
            }
        }
    }

    fn state(&mut self) {
        let unrated: Vec<String> = (CriterionId::ALL.iter())
            .filter(|criterion| !self.card.ratings.contains_key(criterion))
            .map(CriterionId::to_string)
            .collect();
        if !unrated.is_empty() && !matches!(self.card.provenance.state, State::Incomplete { .. }) {
            let message = format!(
                "the card does not say that it is incomplete, yet it has no rating for {}",
                unrated.join(", ")
            );
            self.report.fail(Check::State, "state", message);
        }
    }

    fn digest(&mut self) {
        if self.card.signature().is_none() {
            return;
        }
        if self.format == Format::SafetyCard {
            let message = "SafetyCard's JSON holds only part of a signed card, so its signature was not checked; verify the original";
            self.report.warn(Check::Signature, "signature", message);
        } else if !self.card.digest_holds() {
            let message = "the card has changed since it was signed; restore it, or reopen it in `depthscore review` and sign again";
            self.report.fail(Check::Signature, "signature", message);
        }
    }

    fn prose(&mut self, place: &str, text: &str) {
        let (_, faults) = self.checker.prose(text);
        for fault in faults {
            self.report.warn(Check::Reference, place, fault);
        }
    }
}

fn source_check(stated: &Pin, found: &Pin) -> SourceCheck {
    // A card from elsewhere may shorten its commit.
    let is_same = found.hex().starts_with(&stated.hex().to_ascii_lowercase());
    match (stated, found) {
        (Pin::Commit(_), Pin::Commit(_)) if is_same => SourceCheck::SameCommit,
        (Pin::ContentDigest(_), Pin::ContentDigest(_)) if is_same => SourceCheck::SameContent,
        (Pin::Commit(_), Pin::Commit(_)) | (Pin::ContentDigest(_), Pin::ContentDigest(_)) => {
            SourceCheck::Differs
        }
        _ => SourceCheck::NotChecked,
    }
}
