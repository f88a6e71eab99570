//! The edits that move a score: levels, caps and whole ratings.

use super::Editor;
use crate::card::{self, Cap, Revision, Status};
use crate::claim::RatingClaim;
use crate::review::Refusal;
use crate::review::item::{self, Item};
use crate::rubric::{CriterionId, Grade, Param};
use crate::score::Availability;
use crate::text::one_line;

impl Editor<'_> {
    pub(super) fn set_level(
        &mut self,
        item: Item,
        to: Grade,
        inferred: bool,
        reason: &str,
    ) -> Result<(), Refusal> {
        let (Item::Parameter(criterion, availability, parameter), Some(rating)) =
            (item, item.parameter(&mut self.card))
        else {
            return Err(Refusal::because("Only S, C, D and B have levels."));
        };
        let status = if inferred {
            Status::Inferred
        } else {
            Status::Verified
        };
        let from = std::mem::replace(&mut rating.grade, to);
        let is_new_status = std::mem::replace(&mut rating.status, status) != status;
        if from != to || is_new_status {
            let mut reason = required(reason)?;
            if is_new_status {
                reason = format!(
                    "No longer {}. {reason}",
                    if inferred {
                        Status::Verified
                    } else {
                        Status::Inferred
                    }
                );
            }
            if availability == Availability::OptIn {
                reason = format!("In the opt-in mechanism: {reason}");
            }
            self.log_level(Revision {
                criterion,
                parameter,
                from,
                to,
                reason,
                reviewer: None,
            });
        }
        Ok(())
    }

    pub(super) fn set_caps(
        &mut self,
        criterion: CriterionId,
        opt_in: bool,
        caps: Vec<Cap>,
    ) -> Result<(), Refusal> {
        let availability = if opt_in {
            Availability::OptIn
        } else {
            Availability::Default
        };
        let mechanism = item::mechanism(&mut self.card, criterion, availability)
            .ok_or(Refusal::Missing("such mechanism"))?;
        let earlier = std::mem::replace(&mut mechanism.caps, caps.clone());
        let place = format!("{criterion}{}", if opt_in { " opt-in" } else { "" });
        for cap in caps.iter().filter(|cap| !earlier.contains(cap)) {
            let verb = if earlier.iter().any(|old| old.id == cap.id) {
                "Reworded"
            } else {
                "Set"
            };
            self.log(format!("{verb} the cap {} on {place}.", cap.id));
        }
        for cap in earlier
            .iter()
            .filter(|old| caps.iter().all(|cap| cap.id != old.id))
        {
            self.log(format!("Took the cap {} off {place}.", cap.id));
            // A gap that was built from the cap goes with it, even where the criterion keeps another.
            (self.card.closing.critical_gaps)
                .retain(|gap| gap.criterion != criterion || gap.summary != cap.reason);
        }
        Ok(())
    }

    pub(super) fn rate(
        &mut self,
        criterion: CriterionId,
        claim: &RatingClaim,
        reason: &str,
    ) -> Result<(), Refusal> {
        if self.card.profile.is_none() {
            return Err(Refusal::because(
                "The audit stopped before it knew what the project is. Run it again first.",
            ));
        }
        let verified = (self.verifier.rating(criterion, claim)).map_err(|refusals| {
            Refusal::Rules(refusals.iter().map(ToString::to_string).collect())
        })?;
        let lowered: Vec<_> = (verified.adjustments().iter())
            .filter(|adjustment| adjustment.revision.is_some())
            .map(|adjustment| format!("{}: it would be {}", adjustment.place, adjustment.sentence))
            .collect();
        if !lowered.is_empty() {
            return Err(Refusal::Rules(lowered));
        }
        let grades = |rating: &card::Rating| {
            let default = rating.mechanism(Availability::Default);
            Param::ALL
                .map(|param| default.map_or(Grade::Absent, |each| each.parameters[param].grade))
        };
        self.card.unrated.remove(&criterion);
        let Some(earlier) = self
            .card
            .ratings
            .insert(criterion, verified.rating().clone())
        else {
            self.log(format!(
                "Rated {criterion}, which the audit had left unrated."
            ));
            return Ok(());
        };
        self.log(format!("Rated {criterion} afresh."));
        let changes = grades(&earlier).into_iter().zip(grades(verified.rating()));
        for (parameter, (from, to)) in Param::ALL
            .into_iter()
            .zip(changes)
            .filter(|(_, (from, to))| from != to)
        {
            self.log_level(Revision {
                criterion,
                parameter,
                from,
                to,
                reason: required(reason)?,
                reviewer: None,
            });
        }
        Ok(())
    }
}

fn required(reason: &str) -> Result<String, Refusal> {
    Some(one_line(reason))
        .filter(|reason| !reason.is_empty())
        .ok_or_else(|| Refusal::because("Give a reason. It goes in the re-audit log."))
}
