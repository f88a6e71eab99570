//! The claim for one criterion.

use schemars::JsonSchema;
use serde_json::{Map, Value};

use super::draft::Draft;
use super::{Desk, Submission, sentences};
use crate::analyst::PrivateNote;
use crate::claim::RatingClaim;
use crate::redact::redact;
use crate::rubric::CriterionId;
use crate::verify::{VerifiedRating, Verifier};

const PRIVATE_NOTE: &str = "private_note";

#[derive(JsonSchema)]
#[expect(
    dead_code,
    reason = "only its schema is used: a draft is parsed part by part"
)]
pub struct RatingForm {
    #[serde(flatten)]
    claim: RatingClaim,
    /// An undisclosed exploitable defect, with file and line. It is not published.
    #[serde(default)]
    private_note: String,
}

#[derive(Clone)]
pub struct RatingDesk<'a, 's> {
    verifier: &'a Verifier<'s>,
    criterion: CriterionId,
    draft: Draft,
}

#[derive(Clone)]
pub struct Rated {
    pub rating: VerifiedRating,
    pub private_note: Option<PrivateNote>,
    /// What was sent, for a later desk to amend.
    draft: Draft,
}

impl<'a, 's> RatingDesk<'a, 's> {
    pub fn new(verifier: &'a Verifier<'s>, criterion: CriterionId) -> Self {
        Self {
            verifier,
            criterion,
            draft: Draft::default(),
        }
    }

    /// A desk at which only the parts that differ from `earlier` need be sent.
    pub fn amending(verifier: &'a Verifier<'s>, criterion: CriterionId, earlier: &Rated) -> Self {
        Self {
            verifier,
            criterion,
            draft: earlier.draft.clone(),
        }
    }

    fn rated(&self, rating: VerifiedRating) -> Rated {
        let private_note = self.draft.text(PRIVATE_NOTE).map(|text| PrivateNote {
            criterion: self.criterion,
            text: redact(text).into_owned(),
        });
        Rated {
            rating,
            private_note,
            draft: self.draft.clone(),
        }
    }
}

impl Desk for RatingDesk<'_, '_> {
    type Accepted = Rated;
    const SUBMISSION: Submission = Submission::Rating;

    fn submit(&mut self, sent: Map<String, Value>) -> Result<Rated, Vec<String>> {
        self.draft.amend_rating(sent);
        let rating = self
            .verifier
            .rating(self.criterion, &self.draft.rating()?)
            .map_err(sentences)?;
        Ok(self.rated(rating))
    }

    fn salvage(&self) -> Option<Rated> {
        let rating = self
            .verifier
            .salvage(self.criterion, &self.draft.rating().ok()?)
            .ok()?;
        Some(self.rated(rating))
    }
}
