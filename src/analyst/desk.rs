//! Where an analyst hands in claims, and hears the verifier's answer.
//!
//! A desk keeps what it has been sent, so that after a refusal only the refused parts need come again.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::draft::Draft;
use super::{Findings, PrivateNote, Ratings, revisions};
use crate::claim::{ClosingClaim, ProfileClaim, RatingClaim};
use crate::redact::redact;
use crate::rubric::CriterionId;
use crate::snapshot::Snapshot;
use crate::text::clipped;
use crate::tools::schema_of;
use crate::verify::{self, Refusal, VerifiedClosing, VerifiedProfile, VerifiedRating, Verifier};

const MAX_BRIEFING_CHARS: usize = 5000;
const PRIVATE_NOTE: &str = "private_note";

/// The tools through which claims are handed in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", prefix = "submit_")]
pub enum Submission {
    Profile,
    Rating,
    SecondPass,
    Closing,
}

impl Submission {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn schema(self) -> Value {
        match self {
            Self::Profile => schema_of::<ProfileForm>(),
            Self::Rating => schema_of::<RatingForm>(),
            Self::SecondPass => schema_of::<SecondPassForm<RevisionForm>>(),
            Self::Closing => schema_of::<ClosingClaim>(),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct ProfileForm {
    #[serde(flatten)]
    claim: ProfileClaim,
    /// For those who rate the criteria. It is not published.
    #[serde(default)]
    briefing: String,
}

#[derive(JsonSchema)]
#[expect(
    dead_code,
    reason = "only its schema is used: a draft is parsed part by part"
)]
struct RatingForm {
    #[serde(flatten)]
    claim: RatingClaim,
    /// An undisclosed exploitable defect, with file and line. It is not published.
    #[serde(default)]
    private_note: String,
}

#[derive(Deserialize, JsonSchema)]
struct SecondPassForm<R> {
    /// Empty if every rating stands.
    revisions: Vec<R>,
}

#[derive(JsonSchema)]
#[expect(
    dead_code,
    reason = "only its schema is used: a draft is parsed part by part"
)]
struct RevisionForm {
    criterion: CriterionId,
    /// Why, in one sentence for the card's re-audit log.
    reason: String,
    #[serde(flatten)]
    rating: RatingForm,
}

pub trait Desk {
    type Accepted;
    const SUBMISSION: Submission;

    /// Accepts the claim as it now stands, or says what is wrong with each part that is refused.
    fn submit(&mut self, sent: Map<String, Value>) -> Result<Self::Accepted, Vec<String>>;

    /// What can be kept when the analyst will send no more.
    fn salvage(&self) -> Option<Self::Accepted>;
}

fn sentences(refusals: Vec<Refusal>) -> Vec<String> {
    refusals.iter().map(Refusal::to_string).collect()
}

pub struct ProfileDesk<'a> {
    snapshot: &'a Snapshot,
    configuration: Option<&'a str>,
    draft: Draft,
}

pub struct Profiled {
    pub profile: VerifiedProfile,
    /// Where things are, in the analyst's own unchecked words.
    pub briefing: String,
}

impl<'a> ProfileDesk<'a> {
    /// The card states `configuration`, where there is one, in place of the analyst's words for it.
    pub fn new(snapshot: &'a Snapshot, configuration: Option<&'a str>) -> Self {
        Self {
            snapshot,
            configuration,
            draft: Draft::default(),
        }
    }
}

impl Desk for ProfileDesk<'_> {
    type Accepted = Profiled;
    const SUBMISSION: Submission = Submission::Profile;

    fn submit(&mut self, sent: Map<String, Value>) -> Result<Profiled, Vec<String>> {
        self.draft.amend(sent);
        let ProfileForm { claim, briefing } = self.draft.parse().map_err(|fault| vec![fault])?;
        let as_asked = self.configuration.and_then(|asked| {
            verify::profile(
                self.snapshot,
                &ProfileClaim {
                    configuration: asked.to_owned(),
                    ..claim.clone()
                },
            )
            .ok()
        });
        let profile = as_asked
            .map_or_else(|| verify::profile(self.snapshot, &claim), Ok)
            .map_err(sentences)?;
        Ok(Profiled {
            profile,
            briefing: clipped(&redact(&briefing), MAX_BRIEFING_CHARS).into_owned(),
        })
    }

    fn salvage(&self) -> Option<Profiled> {
        None
    }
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

pub struct SecondPassDesk<'a, 's> {
    verifier: &'a Verifier<'s>,
    first: &'a BTreeMap<CriterionId, Rated>,
    desks: BTreeMap<CriterionId, (RatingDesk<'a, 's>, String)>,
    outcome: SecondPass,
}

#[derive(Clone, Default)]
pub struct SecondPass {
    /// Each with the reason for the change.
    pub revised: BTreeMap<CriterionId, (Rated, String)>,
    /// Criteria for which a change was proposed, and its evidence did not hold.
    pub doubted: Vec<CriterionId>,
}

impl SecondPass {
    /// Puts the revised ratings in place, and logs what moved.
    pub fn apply(self, findings: &mut Findings) {
        for (criterion, (rated, reason)) in self.revised {
            if let Some(before) = findings.ratings.insert(criterion, rated.rating.clone()) {
                findings.reaudit_log.extend(revisions::between(
                    criterion,
                    before.rating(),
                    rated.rating.rating(),
                    &reason,
                ));
            }
            findings.private_notes.extend(rated.private_note);
        }
        findings.limitations.extend(self.doubted.iter().map(|criterion| {
            format!("The second pass proposed a change to {criterion} that the verifier refused, so the earlier rating stands.")
        }));
    }
}

impl<'a, 's> SecondPassDesk<'a, 's> {
    pub fn new(verifier: &'a Verifier<'s>, first: &'a BTreeMap<CriterionId, Rated>) -> Self {
        Self {
            verifier,
            first,
            desks: BTreeMap::new(),
            outcome: SecondPass::default(),
        }
    }

    fn revise(&mut self, sent: Map<String, Value>) -> Result<(), Vec<String>> {
        let named = sent
            .get("criterion")
            .and_then(Value::as_str)
            .and_then(|name| name.trim().parse().ok());
        let Some((&criterion, first)) =
            named.and_then(|criterion| self.first.get_key_value(&criterion))
        else {
            return Err(vec![
                "revisions: each needs a criterion that was rated, from C1 to C10".to_owned(),
            ]);
        };
        let (desk, reason) = (self.desks.entry(criterion)).or_insert_with(|| {
            (
                RatingDesk::amending(self.verifier, criterion, first),
                String::new(),
            )
        });
        if let Some(given) = sent.get("reason").and_then(Value::as_str) {
            given.trim().clone_into(reason);
        }
        let verdict = desk.submit(sent).and_then(|rated| match reason.is_empty() {
            true => Err(vec!["reason: say why the rating changes".to_owned()]),
            false => Ok(rated),
        });
        self.outcome.doubted.retain(|doubted| *doubted != criterion);
        match verdict {
            Ok(rated) => {
                self.outcome
                    .revised
                    .insert(criterion, (rated, reason.clone()));
                Ok(())
            }
            Err(faults) => {
                self.outcome.doubted.push(criterion);
                Err(faults
                    .iter()
                    .map(|fault| format!("{criterion} {fault}"))
                    .collect())
            }
        }
    }
}

impl Desk for SecondPassDesk<'_, '_> {
    type Accepted = SecondPass;
    const SUBMISSION: Submission = Submission::SecondPass;

    fn submit(&mut self, sent: Map<String, Value>) -> Result<SecondPass, Vec<String>> {
        let mut draft = Draft::default();
        draft.amend(sent);
        let form: SecondPassForm<Map<String, Value>> =
            draft.parse().map_err(|fault| vec![fault])?;
        let faults: Vec<String> = form
            .revisions
            .into_iter()
            .filter_map(|sent| self.revise(sent).err())
            .flatten()
            .collect();
        if faults.is_empty() {
            Ok(self.outcome.clone())
        } else {
            Err(faults)
        }
    }

    fn salvage(&self) -> Option<SecondPass> {
        (!self.desks.is_empty()).then(|| self.outcome.clone())
    }
}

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
