//! The last claim: the sections that sum up the ten ratings.

use serde_json::{Map, Value};

use super::draft::Draft;
use super::{Desk, Submission, sentences};
use crate::analyst::Ratings;
use crate::claim::ClosingClaim;
use crate::verify::{VerifiedClosing, Verifier};

pub struct ClosingDesk<'a, 's> {
    verifier: &'a Verifier<'s>,
    ratings: &'a Ratings,
    draft: Draft,
}

impl<'a, 's> ClosingDesk<'a, 's> {
    pub fn new(verifier: &'a Verifier<'s>, ratings: &'a Ratings) -> Self {
        Self {
            verifier,
            ratings,
            draft: Draft::default(),
        }
    }
}

impl Desk for ClosingDesk<'_, '_> {
    type Accepted = VerifiedClosing;
    const SUBMISSION: Submission = Submission::Closing;

    fn submit(&mut self, sent: Map<String, Value>) -> Result<VerifiedClosing, Vec<String>> {
        self.draft.amend(sent);
        let claim = self.draft.parse().map_err(|fault| vec![fault])?;
        self.verifier
            .closing(self.ratings, &claim)
            .map_err(sentences)
    }

    fn salvage(&self) -> Option<VerifiedClosing> {
        let claim: ClosingClaim = self.draft.parse().ok()?;
        let is_written = !claim.headline.trim().is_empty() && claim.rule_of_two.is_some();
        is_written.then(|| self.verifier.salvage_closing(self.ratings, &claim))
    }
}
