//! What any analyst needs to bring an earlier card up to date.

use serde_json::{Map, Value, json};

use super::desk::{Desk, Submission};
use super::{Findings, revisions};
use crate::card::{Assessment, Evidence, Mechanism, Rating, Status};
use crate::claim::{EvidenceClaim, MechanismClaim, OptInClaim, ParameterClaim, RatingClaim};
use crate::rubric::Param;
use crate::since::Update;

impl Findings {
    /// All that stands before anything is rated again.
    pub fn carried(update: &Update<'_>) -> Self {
        Self {
            profile: Some(update.profile.clone()),
            ratings: update.carried.clone(),
            reaudit_log: update.reaudit_log.clone(),
            edits: update.edits.clone(),
            ..Self::default()
        }
    }

    /// Logs each level that is not what the earlier card had.
    pub fn log_moves(&mut self, update: &Update<'_>) {
        for (&criterion, after) in &self.ratings {
            if let Some(before) = update.earlier_rating(criterion) {
                let reason = update.reason(criterion, after.rating());
                (self.reaudit_log).extend(revisions::between(
                    criterion,
                    before,
                    after.rating(),
                    &reason,
                ));
            }
        }
    }
}

/// A desk that accepts only what passes a further check.
pub struct Checked<D, C> {
    desk: D,
    check: C,
    has_heard: bool,
}

impl<D: Desk, C: Fn(&D::Accepted) -> Vec<String>> Checked<D, C> {
    pub fn new(desk: D, check: C) -> Self {
        Self {
            desk,
            check,
            has_heard: false,
        }
    }

    /// Only the parts that differ from this claim need be sent.
    pub fn starting_from(mut self, earlier: impl serde::Serialize) -> Self {
        if let Value::Object(parts) = json!(earlier) {
            // What no longer holds is refused again when the analyst submits.
            let _ = self.desk.submit(parts);
        }
        self
    }
}

impl<D: Desk, C: Fn(&D::Accepted) -> Vec<String>> Desk for Checked<D, C> {
    type Accepted = D::Accepted;
    const SUBMISSION: Submission = D::SUBMISSION;

    fn submit(&mut self, sent: Map<String, Value>) -> Result<D::Accepted, Vec<String>> {
        self.has_heard = true;
        let accepted = self.desk.submit(sent)?;
        let faults = (self.check)(&accepted);
        if faults.is_empty() {
            Ok(accepted)
        } else {
            Err(faults)
        }
    }

    /// Silence does not confirm an earlier claim.
    fn salvage(&self) -> Option<D::Accepted> {
        (self.desk.salvage()).filter(|kept| self.has_heard && (self.check)(kept).is_empty())
    }
}

/// The claim that would give this rating.
pub fn claim_of(rating: &Rating) -> RatingClaim {
    let words = RatingClaim {
        summary: rating.summary.clone(),
        notes: rating.notes.clone(),
        ..RatingClaim::default()
    };
    match &rating.assessment {
        Assessment::Absent { evidence } => RatingClaim {
            absent: evidence.iter().map(evidence_claim).collect(),
            ..words
        },
        Assessment::Present { default, opt_in } => RatingClaim {
            default: mechanism_claim(default),
            opt_in: opt_in.as_ref().map(|opt_in| OptInClaim {
                label: opt_in.label.clone(),
                mechanism: mechanism_claim(&opt_in.mechanism),
            }),
            ..words
        },
    }
}

fn mechanism_claim(mechanism: &Mechanism) -> MechanismClaim {
    let [s, c, d, b] = Param::ALL.map(|param| {
        let rated = &mechanism.parameters[param];
        Some(ParameterClaim {
            level: rated.grade,
            finding: rated.finding.clone(),
            evidence: rated.evidence.iter().map(evidence_claim).collect(),
            gap: rated.gap.clone(),
            inferred: rated.status == Status::Inferred,
        })
    });
    let caps = Some(mechanism.caps.clone());
    MechanismClaim { s, c, d, b, caps }
}

fn evidence_claim(evidence: &Evidence) -> EvidenceClaim {
    match evidence.clone() {
        Evidence::Lines(citation) => EvidenceClaim {
            file: Some(citation.file),
            lines: Some(citation.lines),
            quote: citation.quote,
            note: citation.note,
            ..EvidenceClaim::default()
        },
        Evidence::Search(search) => EvidenceClaim {
            search: Some(search.command),
            paths: search.scope,
            note: search.note,
            ..EvidenceClaim::default()
        },
    }
}
