//! What changed between two ratings of a criterion, as entries for the re-audit log.

use crate::card::{Mechanism, Rating, Revision};
use crate::rubric::{CapId, CriterionId, Grade, Param, PerParam};
use crate::score::Availability;

/// Empty where only the words changed.
pub fn between(
    criterion: CriterionId,
    before: &Rating,
    after: &Rating,
    reason: &str,
) -> Vec<Revision> {
    let moved = |from: PerParam<Grade>, to: PerParam<Grade>, reason: String| -> Vec<Revision> {
        let changed = Param::ALL
            .into_iter()
            .filter(|param| from[*param] != to[*param]);
        changed
            .map(|parameter| Revision {
                criterion,
                parameter,
                from: from[parameter],
                to: to[parameter],
                reason: reason.clone(),
                reviewer: None,
            })
            .collect()
    };
    let mut log = moved(
        default_grades(before),
        default_grades(after),
        reason.to_owned(),
    );
    let opt_in = |rating: &Rating| rating.mechanism(Availability::OptIn).map(Mechanism::grades);
    let mut others = cap_changes(before, after);
    match (opt_in(before), opt_in(after)) {
        (Some(from), Some(to)) => {
            log.extend(moved(from, to, format!("Opt-in mechanism: {reason}")))
        }
        (None, Some(_)) => others.push("Opt-in mechanism added".to_owned()),
        (Some(_), None) => others.push("Opt-in mechanism withdrawn".to_owned()),
        (None, None) => {}
    }
    // The log has a line only for a level, so any other change is told on the line of S.
    if !others.is_empty() {
        let (from, to) = (
            before.score(criterion).grades.s,
            after.score(criterion).grades.s,
        );
        let reason = format!("{}. {reason}", others.join(". "));
        log.push(Revision {
            criterion,
            parameter: Param::S,
            from,
            to,
            reason,
            reviewer: None,
        });
    }
    log
}

fn default_grades(rating: &Rating) -> PerParam<Grade> {
    rating
        .mechanism(Availability::Default)
        .map_or(PerParam::from_fn(|_| Grade::Absent), Mechanism::grades)
}

fn cap_changes(before: &Rating, after: &Rating) -> Vec<String> {
    let named = |rating: &Rating| -> Vec<CapId> {
        let caps = rating.mechanisms().flat_map(|(availability, mechanism)| {
            mechanism.caps.iter().map(move |cap| (availability, cap.id))
        });
        let implied = |availability, cap| {
            cap == CapId::WorstCase || (availability, cap) == (Availability::OptIn, CapId::G1)
        };
        caps.filter(|(availability, cap)| !implied(*availability, *cap))
            .map(|(_, cap)| cap)
            .collect()
    };
    let (before, after) = (named(before), named(after));
    let added = after
        .iter()
        .filter(|cap| !before.contains(cap))
        .map(|cap| format!("Cap {cap} added"));
    let lifted = before
        .iter()
        .filter(|cap| !after.contains(cap))
        .map(|cap| format!("Cap {cap} lifted"));
    added.chain(lifted).collect()
}
