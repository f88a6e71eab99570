//! The rubric's rules, applied to a rating whose evidence has been checked.
//!
//! Where the rubric gives a ceiling, the level is lowered and the card says so. Where only the
//! claimant can supply what is lacking, the part is refused.

use super::Verifier;
use super::backing::Backing;
use super::limits::{Limit, overall_backing};
use super::rating::{add_note, mechanisms, named};
use super::remarks::{Adjustment, Place, Remarks};
use crate::card::{
    Assessment, Cap, Evidence, Mechanism, ParameterRating, Rating, Revision, Status,
};
use crate::rubric::{CapId, CriterionId, Grade, Level, Param};
use crate::score::{self, Availability};

/// One parameter of one mechanism of one criterion.
#[derive(Clone, Copy)]
struct Cell {
    criterion: CriterionId,
    availability: Availability,
    param: Param,
}

impl Cell {
    fn place(self) -> Place {
        Place::Parameter(self.availability, self.param)
    }
}

impl Verifier<'_> {
    pub(super) fn apply_rules(
        &self,
        criterion: CriterionId,
        rating: &mut Rating,
        remarks: &mut Remarks,
    ) {
        let checker = &self.checker;
        checker.require_prose(
            Place::Summary,
            "the summary, a paragraph in plain words,",
            &mut rating.summary,
            remarks,
        );
        checker.check_optional_prose(Place::Notes, &mut rating.notes, remarks);
        match &mut rating.assessment {
            Assessment::Absent { evidence } => {
                self.check_absence(criterion, Place::Absence, evidence, remarks)
            }
            Assessment::Present {
                opt_in: Some(opt_in),
                ..
            } => {
                checker.require_prose(
                    Place::OptInLabel,
                    "a label that names the mechanism and its switch",
                    &mut opt_in.label,
                    remarks,
                );
            }
            Assessment::Present { .. } => {}
        }
        for (availability, mechanism) in mechanisms(&mut rating.assessment) {
            // S comes first, so C and D are bound by its level after any lowering.
            for param in Param::ALL {
                let strength = mechanism.parameters.s.grade;
                let cell = Cell {
                    criterion,
                    availability,
                    param,
                };
                self.check_parameter(cell, strength, &mut mechanism.parameters[param], remarks);
            }
            self.check_caps(
                criterion,
                availability,
                mechanism,
                &mut rating.notes,
                remarks,
            );
        }
    }

    fn check_parameter(
        &self,
        cell: Cell,
        strength: Grade,
        rating: &mut ParameterRating,
        remarks: &mut Remarks,
    ) {
        let place = cell.place();
        // Evidence that is about to be mended is not judged by what is left of it.
        let evidence_holds = !remarks.has_refused(place);
        // An inferred SA becomes a level, and so comes under the rules for levels below.
        if (rating.grade, rating.status) == (Grade::Absent, Status::Inferred) {
            lower(cell, rating, Limit::Inferred, remarks);
        }
        if rating.grade == Grade::Absent {
            self.check_absence(cell.criterion, place, &mut rating.evidence, remarks);
        }
        let backing = (evidence_holds && rating.grade != Grade::Absent)
            .then(|| self.check_backing(cell, rating, remarks))
            .flatten();
        if let Some(limit) =
            Limit::exceeded(cell.param, rating.grade, rating.status, backing, strength).first()
        {
            lower(cell, rating, *limit, remarks);
        }
        self.checker
            .require_prose(place, "the finding", &mut rating.finding, remarks);
        if rating.grade.counted() == Level::L4 {
            rating.gap = None;
        } else {
            let gap = rating.gap.get_or_insert_default();
            self.checker.require_prose(
                place,
                "the gap, which says what the next rung lacks,",
                gap,
                remarks,
            );
        }
    }

    fn check_backing(
        &self,
        cell: Cell,
        rating: &mut ParameterRating,
        remarks: &mut Remarks,
    ) -> Option<Backing> {
        let pieces: Vec<_> = (rating.evidence.iter())
            .map(|evidence| self.checker.backing(evidence))
            .collect();
        let backing = overall_backing(cell.param, &pieces);
        let is_credit = rating.grade != Grade::At(Level::L0);
        let unshown = match backing {
            None => {
                remarks.refuse(cell.place(), "every level needs evidence, L0 too: cite lines with a quote, or give a search that shows what is missing");
                None
            }
            Some(Backing::Unshipped) if is_credit => {
                remarks.refuse(cell.place(), "the evidence is only tests, examples or vendored code, which cannot earn credit; cite the code that ships");
                None
            }
            Some(Backing::Unshipped) => {
                Some("its evidence is only tests, examples or vendored code")
            }
            Some(Backing::NoHits) if is_credit && cell.param == Param::S => {
                Some("a search that finds nothing shows no mechanism")
            }
            Some(_) => None,
        };
        if let Some(why) = unshown.filter(|_| rating.status == Status::Verified) {
            rating.status = Status::Inferred;
            remarks.adjust(cell.place(), format!("marked as inferred: {why}"));
        }
        backing
    }

    fn check_absence(
        &self,
        criterion: CriterionId,
        place: Place,
        evidence: &mut [Evidence],
        remarks: &mut Remarks,
    ) {
        if !criterion.can_be_absent(self.kind) {
            remarks.refuse(
                place,
                format!("{criterion} is never SA for a {}; give levels", self.kind),
            );
        } else if !remarks.has_refused(place) {
            if self.checker.widen_a_search(evidence) {
                remarks.adjust(place, "the searches were widened to all the rated code, and their counts stayed the same");
            }
            for fault in self.checker.absence_faults(evidence) {
                remarks.refuse(place, fault);
            }
        }
    }

    fn check_caps(
        &self,
        criterion: CriterionId,
        availability: Availability,
        mechanism: &mut Mechanism,
        notes: &mut Option<String>,
        remarks: &mut Remarks,
    ) {
        let place = Place::Caps(availability);
        let implied = score::caps_in_force(criterion, availability, mechanism.grades(), []);
        let mut kept: Vec<Cap> = Vec::new();
        for mut cap in std::mem::take(&mut mechanism.caps) {
            let id = cap.id;
            // C5-WORSTCASE comes last among equal caps, which it does when it is not named.
            let needs_no_naming =
                implied.contains(&id) && (id == CapId::WorstCase || cap.reason.trim().is_empty());
            if needs_no_naming || kept.iter().any(|earlier| earlier.id == id) {
                continue;
            }
            if let Some(why) = misplaced(id, criterion, &implied) {
                let sentence = format!("The cap {id} was named and left out: {why}.");
                add_note(notes, &sentence);
                remarks.adjust(place, sentence);
                continue;
            }
            self.checker.require_prose(
                place,
                &format!("the reason for {id}"),
                &mut cap.reason,
                remarks,
            );
            kept.push(cap);
        }
        mechanism.caps = kept;
    }
}

/// Why a mechanism cannot have this cap, given those that the arithmetic implies for it.
pub fn misplaced(cap: CapId, criterion: CriterionId, implied: &[CapId]) -> Option<String> {
    match cap.criterion() {
        Some(own) if !cap.applies_to(criterion) => Some(format!("it belongs to {own}")),
        _ if cap == CapId::WorstCase && !implied.contains(&cap) => {
            Some("it follows only from a default B of L0".to_owned())
        }
        _ => None,
    }
}

fn lower(cell: Cell, rating: &mut ParameterRating, limit: Limit, remarks: &mut Remarks) {
    let (from, to) = (rating.grade, limit.ceiling().into());
    rating.grade = to;
    rating.gap = Some(limit.gap());
    let reason = format!(
        "{} was lowered by the verifier: {}.",
        named(cell.availability, cell.param),
        limit.rule()
    );
    remarks.adjustments.push(Adjustment {
        place: cell.place(),
        sentence: format!("lowered from {from} to {to}: {}", limit.rule()),
        revision: Some(Revision {
            criterion: cell.criterion,
            parameter: cell.param,
            from,
            to,
            reason,
            reviewer: None,
        }),
    });
}
