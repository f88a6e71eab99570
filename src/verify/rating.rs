//! From a claim about one criterion, or a stored rating, to a verified rating.
//!
//! There are two steps: the evidence is checked here, and then the rubric's rules are applied to
//! what holds (`rules.rs`). Both go on after a fault, so that a claimant hears of all at once.

use super::Verifier;
use super::remarks::{Adjustment, Place, Refusal, Remarks};
use crate::card::{
    Assessment, Evidence, Mechanism, OptIn, ParameterRating, Rating, Revision, Status,
};
use crate::claim::{MechanismClaim, ParameterClaim, RatingClaim};
use crate::rubric::{CriterionId, Level, Param, PerParam};
use crate::score::Availability;
use crate::snapshot::Pin;
use crate::text::counted;

/// A rating whose evidence holds and whose levels keep the rules. The counts of its searches are
/// those of the redacted text, so it can be shown to the claimant.
#[derive(Debug, Clone, PartialEq)]
pub struct VerifiedRating {
    criterion: CriterionId,
    pin: Pin,
    rating: Rating,
    adjustments: Vec<Adjustment>,
}

impl VerifiedRating {
    pub fn rating(&self) -> &Rating {
        &self.rating
    }

    /// Where the rating differs from the claim.
    pub fn adjustments(&self) -> &[Adjustment] {
        &self.adjustments
    }

    /// The levels that the verifier lowered. Assembling a card adds them to its re-audit log.
    pub fn revisions(&self) -> impl Iterator<Item = &Revision> {
        (self.adjustments.iter()).filter_map(|adjustment| adjustment.revision.as_ref())
    }

    /// Whether it was verified as this criterion of this content, and not of another.
    pub(super) fn is_for(&self, criterion: CriterionId, pin: &Pin) -> bool {
        self.criterion == criterion && self.pin == *pin
    }
}

/// What becomes of a piece of evidence that does not hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum BadEvidence {
    Refuse,
    /// Where the parameter has another piece that does.
    Drop,
}

impl Verifier<'_> {
    /// Verifies a claim, or gives every reason why not.
    pub fn rating(
        &self,
        criterion: CriterionId,
        claim: &RatingClaim,
    ) -> Result<VerifiedRating, Vec<Refusal>> {
        self.claimed(criterion, claim, BadEvidence::Refuse)
    }

    /// Keeps what can be kept of a claim that nobody will mend. A parameter that loses some of its
    /// evidence becomes inferred, and an opt-in mechanism that is refused is left out.
    pub fn salvage(
        &self,
        criterion: CriterionId,
        claim: &RatingClaim,
    ) -> Result<VerifiedRating, Vec<Refusal>> {
        let refusals = match self.claimed(criterion, claim, BadEvidence::Drop) {
            Err(refusals) if refusals.iter().all(|refusal| refusal.place.is_in_opt_in()) => {
                refusals
            }
            outcome => return outcome,
        };
        let default_only = RatingClaim {
            opt_in: None,
            ..claim.clone()
        };
        let mut verified = self
            .claimed(criterion, &default_only, BadEvidence::Drop)
            .map_err(|_| refusals)?;
        let sentence =
            "An opt-in mechanism was claimed and left out, because it could not be verified.";
        add_note(&mut verified.rating.notes, sentence);
        verified.adjustments.push(Adjustment {
            place: Place::OptInLabel,
            sentence: sentence.to_owned(),
            revision: None,
        });
        Ok(verified)
    }

    /// Verifies a rating from a stored card again, perhaps edited or at another commit. Citations
    /// follow their quotes; a search whose count has changed is refused.
    pub fn recheck(
        &self,
        criterion: CriterionId,
        stored: &Rating,
    ) -> Result<VerifiedRating, Vec<Refusal>> {
        let mut remarks = Remarks::default();
        let mut rating = stored.clone();
        for (place, evidence) in evidence_lists(&mut rating) {
            *evidence = self.checker.stored_evidence(place, evidence, &mut remarks);
        }
        self.conclude(criterion, rating, remarks)
    }

    fn claimed(
        &self,
        criterion: CriterionId,
        claim: &RatingClaim,
        bad: BadEvidence,
    ) -> Result<VerifiedRating, Vec<Refusal>> {
        let mut remarks = Remarks::default();
        let mut notes = claim.notes.clone();
        let opt_in = (claim.opt_in.as_ref())
            .filter(|opt_in| has_levels(&opt_in.mechanism) || !opt_in.label.trim().is_empty());
        let assessment = if claim.absent.is_empty() {
            let mut mechanism = |availability, claim| {
                self.mechanism(availability, claim, bad, &mut notes, &mut remarks)
            };
            Assessment::Present {
                default: Box::new(mechanism(Availability::Default, &claim.default)),
                opt_in: opt_in.map(|opt_in| {
                    Box::new(OptIn {
                        label: opt_in.label.clone(),
                        mechanism: mechanism(Availability::OptIn, &opt_in.mechanism),
                    })
                }),
            }
        } else {
            let has_a_level = (claim.default.parameters().iter()).any(|(_, parameter)| {
                parameter.is_some_and(|parameter| parameter.level.level().is_some())
            });
            let has_a_cap = claim.default.caps.iter().flatten().next().is_some();
            if has_a_level || has_a_cap || opt_in.is_some() {
                remarks.refuse(Place::Absence, "a risk that is absent has no levels, caps or opt-in mechanism; send either absent or S, C, D and B");
            }
            let evidence =
                self.checker
                    .claimed_evidence(Place::Absence, &claim.absent, &mut remarks);
            Assessment::Absent { evidence }
        };
        let rating = Rating {
            summary: claim.summary.clone(),
            assessment,
            notes,
        };
        self.conclude(criterion, rating, remarks)
    }

    fn mechanism(
        &self,
        availability: Availability,
        claim: &MechanismClaim,
        bad: BadEvidence,
        notes: &mut Option<String>,
        remarks: &mut Remarks,
    ) -> Mechanism {
        let parameters = PerParam::from_fn(|param| {
            let place = Place::Parameter(availability, param);
            let Some(claim) = claim.parameters()[param] else {
                remarks.refuse(
                    place,
                    "it is missing; give its level, finding, evidence and gap",
                );
                return stand_in();
            };
            let mut own = Remarks::default();
            let mut rating = self.parameter(place, claim, &mut own);
            remarks.adjustments.append(&mut own.adjustments);
            if bad == BadEvidence::Drop && !own.refusals.is_empty() && !rating.evidence.is_empty() {
                rating.status = Status::Inferred;
                let sentence = format!(
                    "{} is marked as inferred, because {} of evidence did not hold.",
                    named(availability, param),
                    counted(own.refusals.len(), "piece", "pieces"),
                );
                add_note(notes, &sentence);
                remarks.adjust(place, sentence);
            } else {
                remarks.refusals.append(&mut own.refusals);
            }
            rating
        });
        Mechanism {
            parameters,
            caps: claim.caps.clone().unwrap_or_default(),
        }
    }

    fn parameter(
        &self,
        place: Place,
        claim: &ParameterClaim,
        remarks: &mut Remarks,
    ) -> ParameterRating {
        ParameterRating {
            grade: claim.level,
            status: if claim.inferred {
                Status::Inferred
            } else {
                Status::Verified
            },
            finding: claim.finding.clone(),
            evidence: self
                .checker
                .claimed_evidence(place, &claim.evidence, remarks),
            gap: claim.gap.clone(),
        }
    }

    fn conclude(
        &self,
        criterion: CriterionId,
        mut rating: Rating,
        mut remarks: Remarks,
    ) -> Result<VerifiedRating, Vec<Refusal>> {
        self.apply_rules(criterion, &mut rating, &mut remarks);
        Ok(VerifiedRating {
            criterion,
            pin: self.checker.snapshot.subject().pin.clone(),
            rating,
            adjustments: remarks.verdict()?,
        })
    }
}

fn has_levels(claim: &MechanismClaim) -> bool {
    claim
        .parameters()
        .iter()
        .any(|(_, parameter)| parameter.is_some())
}

/// Takes the place of a parameter that was refused as missing, so that the others are still
/// checked. It binds none of them and draws no second refusal, and it never leaves the verifier.
fn stand_in() -> ParameterRating {
    ParameterRating {
        grade: Level::L4.into(),
        status: Status::Verified,
        finding: "missing".to_owned(),
        evidence: Vec::new(),
        gap: None,
    }
}

/// A parameter as a reader of the card knows it.
pub fn named(availability: Availability, param: Param) -> String {
    match availability {
        Availability::Default => param.to_string(),
        Availability::OptIn => format!("The opt-in mechanism's {param}"),
    }
}

pub fn add_note(notes: &mut Option<String>, sentence: &str) {
    let notes = notes.get_or_insert_default();
    *notes = format!("{notes} {sentence}").trim().to_owned();
}

/// The default mechanism, then the opt-in one if there is one.
pub fn mechanisms(assessment: &mut Assessment) -> Vec<(Availability, &mut Mechanism)> {
    match assessment {
        Assessment::Absent { .. } => Vec::new(),
        Assessment::Present { default, opt_in } => {
            let opt_in = opt_in
                .as_mut()
                .map(|opt_in| (Availability::OptIn, &mut opt_in.mechanism));
            [(Availability::Default, default.as_mut())]
                .into_iter()
                .chain(opt_in)
                .collect()
        }
    }
}

/// Every list of evidence in a rating, with its place.
pub fn evidence_lists(rating: &mut Rating) -> Vec<(Place, &mut Vec<Evidence>)> {
    match &mut rating.assessment {
        Assessment::Absent { evidence } => vec![(Place::Absence, evidence)],
        present => (mechanisms(present).into_iter())
            .flat_map(|(availability, mechanism)| {
                let PerParam { s, c, d, b } = &mut mechanism.parameters;
                (Param::ALL.into_iter().zip([s, c, d, b])).map(move |(param, rating)| {
                    (Place::Parameter(availability, param), &mut rating.evidence)
                })
            })
            .collect(),
    }
}
