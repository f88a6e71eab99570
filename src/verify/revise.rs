//! A reviewer's change to a stored card.
//!
//! Only what differs is checked, so that a card with two faults can be mended one at a time. Where
//! an analyst's level would be lowered, a reviewer's is refused: they are there to be told.

use super::assemble::count_in_raw_text;
use super::checker::Checker;
use super::remarks::{Place, Refusal, Remarks};
use super::{Verifier, closing, rating};
use crate::card::{Card, Rating, Revision};
use crate::rubric::{CriterionId, Param};
use crate::score::Availability;

/// A card whose changed parts hold.
#[derive(Debug)]
pub struct Revised {
    pub card: Card,
    /// Levels that had to follow the change, as C and D follow S. They are not in the log yet.
    pub lowered: Vec<Revision>,
    /// What else the verifier did, for the reviewer to know.
    pub notices: Vec<String>,
}

impl Verifier<'_> {
    /// Checks what `edited` has that `before` did not, or gives every reason why it cannot stand.
    pub fn revise(&self, before: &Card, edited: Card) -> Result<Revised, Vec<String>> {
        let mut revised = Revised {
            card: edited,
            lowered: Vec::new(),
            notices: Vec::new(),
        };
        let mut refusals = Vec::new();
        for criterion in CriterionId::ALL {
            refusals.extend(
                self.revise_rating(criterion, before, &mut revised)
                    .err()
                    .into_iter()
                    .flatten(),
            );
        }
        refusals.extend(revise_closing(&self.checker, before, &mut revised));
        refusals.extend(revise_other_prose(&self.checker, before, &mut revised.card));
        if refusals.is_empty() {
            Ok(revised)
        } else {
            Err(refusals)
        }
    }

    fn revise_rating(
        &self,
        criterion: CriterionId,
        before: &Card,
        revised: &mut Revised,
    ) -> Result<(), Vec<String>> {
        let earlier = before.ratings.get(&criterion);
        let Some(edited) =
            (revised.card.ratings.get_mut(&criterion)).filter(|edited| Some(&**edited) != earlier)
        else {
            return Ok(());
        };
        let verified = self.recheck(criterion, edited).map_err(|refusals| {
            refusals
                .iter()
                .map(|refusal| format!("{criterion} {refusal}"))
                .collect::<Vec<_>>()
        })?;
        let mut refusals = Vec::new();
        for adjustment in verified.adjustments() {
            match (adjustment.place, &adjustment.revision) {
                (Place::Parameter(availability, param), Some(_))
                    if was_changed(earlier, edited, availability, param) =>
                {
                    refusals.push(format!(
                        "{criterion} {}: it would be {}",
                        adjustment.place, adjustment.sentence
                    ));
                }
                (Place::Caps(_), _) => refusals.push(format!("{criterion} {adjustment}")),
                (_, revision) => {
                    revised.lowered.extend(revision.clone());
                    revised.notices.push(format!("{criterion} {adjustment}"));
                }
            }
        }
        *edited = verified.rating().clone();
        count_in_raw_text(&self.checker, rating::evidence_lists(edited));
        if refusals.is_empty() {
            Ok(())
        } else {
            Err(refusals)
        }
    }
}

fn was_changed(
    earlier: Option<&Rating>,
    edited: &Rating,
    availability: Availability,
    param: Param,
) -> bool {
    let [earlier, edited] = [earlier, Some(edited)]
        .map(|rating| Some(&rating?.mechanism(availability)?.parameters[param]));
    earlier != edited
}

/// The closing is fitted to the new ratings. Only faults that the reviewer brought in are refused.
fn revise_closing(checker: &Checker<'_>, before: &Card, revised: &mut Revised) -> Vec<String> {
    let card = &mut revised.card;
    let ratings = card
        .ratings
        .iter()
        .map(|(id, rating)| (*id, rating))
        .collect();
    let (mut fitted, remarks) = checker.stored_closing(&ratings, &card.closing);
    let inherited = if card.closing == before.closing {
        remarks.refusals.clone()
    } else {
        checker.stored_closing(&ratings, &before.closing).1.refusals
    };
    count_in_raw_text(checker, closing::evidence_lists(&mut fitted));
    if fitted != card.closing {
        revised
            .notices
            .extend(remarks.adjustments.iter().map(ToString::to_string));
    }
    if fitted.critical_gaps.iter().any(|gap| {
        !card
            .closing
            .critical_gaps
            .iter()
            .any(|given| given.summary == gap.summary)
    }) {
        revised
            .notices
            .push("A critical gap was added, in the rating's own words.".to_owned());
    }
    card.closing = fitted;
    (remarks.refusals.iter())
        .filter(|refusal| !inherited.contains(refusal))
        .map(Refusal::to_string)
        .collect()
}

fn revise_other_prose(checker: &Checker<'_>, before: &Card, card: &mut Card) -> Vec<String> {
    let mut remarks = Remarks::default();
    if card.profile != before.profile
        && let Some(profile) = &mut card.profile
    {
        checker.profile_prose(profile, &mut remarks);
    }
    for revision in &mut card.reaudit_log {
        if !before.reaudit_log.contains(revision) {
            checker.require_prose(Place::Log, "the reason", &mut revision.reason, &mut remarks);
        }
    }
    for (criterion, reason) in &mut card.unrated {
        if before.unrated.get(criterion) != Some(reason) {
            checker.require_prose(
                Place::Summary,
                "the reason why it is unrated",
                reason,
                &mut remarks,
            );
        }
    }
    remarks.refusals.iter().map(Refusal::to_string).collect()
}
