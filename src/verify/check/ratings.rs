//! The ten criteria of a written card.

use super::{Check, Inspection};
use crate::card::format::Format;
use crate::card::{Assessment, Evidence, Mechanism, ParameterRating, Rating, Status};
use crate::rubric::{CriterionId, Grade, Level, Param};
use crate::score::{self, Availability};
use crate::verify::backing::Backing;
use crate::verify::limits::{Limit, overall_backing};
use crate::verify::rules::misplaced;

impl<'c> Inspection<'_, 'c> {
    pub(super) fn rating(&mut self, criterion: CriterionId, rating: &'c Rating) {
        self.prose(&format!("{criterion} summary"), &rating.summary);
        match &rating.assessment {
            Assessment::Absent { evidence } => {
                self.absence(criterion, &format!("{criterion} SA"), evidence)
            }
            Assessment::Present {
                opt_in: Some(opt_in),
                ..
            } => self.prose(&format!("{criterion} opt-in"), &opt_in.label),
            Assessment::Present { .. } => {}
        }
        for (availability, mechanism) in rating.mechanisms() {
            let name = match availability {
                Availability::Default => criterion.to_string(),
                Availability::OptIn => format!("{criterion} opt-in"),
            };
            for (param, parameter) in mechanism.parameters.iter() {
                let place = format!("{name} {param}");
                let backing = if parameter.grade == Grade::Absent {
                    self.absence(criterion, &place, &parameter.evidence);
                    None
                } else {
                    self.parameter_backing(&place, param, parameter)
                };
                self.level(&place, param, mechanism, backing);
                self.prose(&place, &parameter.finding);
                self.prose(&place, parameter.gap.as_deref().unwrap_or_default());
            }
            self.caps(&format!("{name} caps"), criterion, rating, availability);
        }
        self.prose(
            &format!("{criterion} notes"),
            rating.notes.as_deref().unwrap_or_default(),
        );
    }

    fn absence(&mut self, criterion: CriterionId, place: &str, evidence: &'c [Evidence]) {
        let kind = self.card.profile.as_ref().and_then(|profile| profile.kind);
        if let Some(kind) = kind.filter(|kind| !criterion.can_be_absent(*kind)) {
            self.report.fail(
                Check::Absence,
                place,
                format!("{criterion} is never SA for a {kind}"),
            );
        }
        if self.evidence(place, evidence).is_some() {
            for fault in self.checker.absence_faults(evidence) {
                self.report.warn(Check::Absence, place, fault);
            }
        }
    }

    /// Checks the evidence, and says what backs it where that could matter.
    fn parameter_backing(
        &mut self,
        place: &str,
        param: Param,
        parameter: &'c ParameterRating,
    ) -> Option<Backing> {
        let held = self.evidence(place, &parameter.evidence)?;
        match (held.is_empty(), parameter.status) {
            (true, Status::Verified) => self.report.fail(
                Check::Backing,
                place,
                "it is called verified, and has no evidence",
            ),
            (true, Status::Inferred) => {
                self.report
                    .warn(Check::Backing, place, "it has no evidence")
            }
            (false, _) => {}
        }
        if parameter.grade == Grade::At(Level::L0) {
            return None;
        }
        let mut pieces = Vec::new();
        for piece in &held {
            pieces.push(self.backing(piece));
            if pieces.contains(&Backing::Code) {
                break;
            }
        }
        overall_backing(param, &pieces)
    }

    fn level(
        &mut self,
        place: &str,
        param: Param,
        mechanism: &Mechanism,
        backing: Option<Backing>,
    ) {
        let ParameterRating { grade, status, .. } = mechanism.parameters[param];
        if backing == Some(Backing::Unshipped) {
            let message = format!(
                "{grade} rests only on tests, examples or vendored code, which cannot earn credit"
            );
            self.report.warn(Check::Backing, place, message);
        }
        for limit in Limit::exceeded(param, grade, status, backing, mechanism.parameters.s.grade) {
            let message = format!("it is {grade}, but {}", limit.rule());
            match limit {
                Limit::OnlyProse => self.report.warn(Check::Backing, place, message),
                Limit::Inferred | Limit::Strength(_) => {
                    self.report.fail(Check::Level, place, message)
                }
            }
        }
    }

    fn caps(
        &mut self,
        place: &str,
        criterion: CriterionId,
        rating: &Rating,
        availability: Availability,
    ) {
        let Some(mechanism) = rating.mechanism(availability) else {
            return;
        };
        let implied = score::caps_in_force(criterion, availability, mechanism.grades(), []);
        // Published Markdown gives reasons only for the mechanism that counts.
        let shows_reasons =
            self.format != Format::Markdown || rating.score(criterion).availability == availability;
        for cap in &mechanism.caps {
            if let Some(why) = misplaced(cap.id, criterion, &implied) {
                self.report.fail(
                    Check::Cap,
                    place,
                    format!("{} cannot stand here: {why}", cap.id),
                );
            } else if shows_reasons && cap.reason.trim().is_empty() && !implied.contains(&cap.id) {
                self.report
                    .fail(Check::Cap, place, format!("{} has no reason", cap.id));
            }
            self.prose(place, &cap.reason);
        }
    }
}
