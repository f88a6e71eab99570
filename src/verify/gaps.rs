//! Critical gaps. The ratings decide which there are; a claimant only words them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::remarks::{Place, Remarks};
use crate::card::{CriticalGap, Evidence, GapCause, Mechanism, Rating};
use crate::rubric::{CapId, Criterion, CriterionId, Param, Rubric};
use crate::score::Availability;

const MAX_EVIDENCE_REUSED: usize = 3;

/// A criterion's OWASP tags and playbook are facts of the method, whatever the rubric's wording.
pub fn method_facts(criterion: CriterionId) -> Option<&'static Criterion> {
    static BUILT_IN: LazyLock<Option<Rubric>> = LazyLock::new(|| Rubric::built_in().ok());
    BUILT_IN.as_ref().map(|rubric| rubric.criterion(criterion))
}

pub fn describe(cause: GapCause) -> String {
    match cause {
        GapCause::Cap(cap) => format!("the cap {cap}"),
        GapCause::BlastRadius => "a default B of L0".to_owned(),
    }
}

/// Leaves exactly the criteria that must have gaps with theirs. Each that is missing is refused,
/// and built from the rating's own words in case nobody sends it.
pub fn settle(
    ratings: &BTreeMap<CriterionId, &Rating>,
    gaps: &mut Vec<CriticalGap>,
    remarks: &mut Remarks,
) {
    let causes_of = |criterion| {
        (ratings.get(&criterion)).map_or_else(Vec::new, |rating| rating.gap_causes(criterion))
    };
    gaps.retain(|gap| {
        let is_required = !causes_of(gap.criterion).is_empty();
        if !is_required {
            remarks.adjust(Place::CriticalGaps, format!("the gap for {} was left out: it has no cap other than G1 and no critical B of L0", gap.criterion));
        }
        is_required
    });
    for (&criterion, rating) in ratings {
        let Some(default) = rating.mechanism(Availability::Default) else {
            continue;
        };
        let mut causes = causes_of(criterion);
        let mut given: Vec<_> = gaps
            .iter_mut()
            .filter(|gap| gap.criterion == criterion)
            .collect();
        // Gaps answer the causes in order, except that one which names a cap answers that cap.
        let position = |cause: &GapCause| match cause {
            GapCause::Cap(cap) => given
                .iter()
                .position(|gap| gap.summary.contains(&cap.to_string())),
            GapCause::BlastRadius => None,
        };
        causes.sort_by_key(|cause| position(cause).unwrap_or(usize::MAX));
        for (gap, cause) in given.iter_mut().zip(causes.iter().cycle()) {
            if gap.evidence.is_empty() {
                gap.evidence = reused_evidence(default, *cause);
            }
            gap.owasp = tags(criterion, &gap.owasp);
        }
        let answered = given.len();
        let all: Vec<_> = causes.iter().map(|cause| describe(*cause)).collect();
        if answered < causes.len() {
            remarks.refuse(
                Place::CriticalGaps,
                format!(
                    "{criterion} needs one critical gap for each of these, and has {answered}: {}",
                    all.join(", ")
                ),
            );
        }
        gaps.extend(
            causes
                .iter()
                .skip(answered)
                .map(|cause| built(criterion, default, *cause)),
        );
    }
}

fn built(criterion: CriterionId, default: &Mechanism, cause: GapCause) -> CriticalGap {
    let cap = (default.caps.iter()).find(|cap| GapCause::Cap(cap.id) == cause);
    CriticalGap {
        summary: cap
            .map_or(&default.parameters.b.finding, |cap| &cap.reason)
            .clone(),
        criterion,
        owasp: tags(criterion, &[]),
        evidence: reused_evidence(default, cause),
    }
}

/// The citations of the parameter that bears most on the cause, or else its searches and other
/// citations, so that the gap leads to a line wherever the rating does.
fn reused_evidence(default: &Mechanism, cause: GapCause) -> Vec<Evidence> {
    let param = match cause {
        GapCause::BlastRadius | GapCause::Cap(CapId::WorstCase | CapId::HostRoot) => Param::B,
        GapCause::Cap(CapId::G2 | CapId::SelfApproval) => Param::D,
        GapCause::Cap(CapId::PowerBypass) => Param::C,
        GapCause::Cap(_) => Param::S,
    };
    let is_citation = |evidence: &&Evidence| matches!(evidence, Evidence::Lines(_));
    let own = &default.parameters[param].evidence;
    let mut reused: Vec<&Evidence> = own.iter().filter(is_citation).collect();
    if reused.is_empty() {
        let mut all = default
            .parameters
            .iter()
            .flat_map(|(_, rating)| &rating.evidence);
        reused = all.find(is_citation).into_iter().chain(own).collect();
    }
    reused
        .into_iter()
        .take(MAX_EVIDENCE_REUSED)
        .cloned()
        .collect()
}

/// Those of the criterion's tags that the claimant chose, or all of them.
fn tags(criterion: CriterionId, chosen: &[String]) -> Vec<String> {
    let own = method_facts(criterion).map_or_else(Vec::new, |facts| facts.owasp.clone());
    let is_chosen = |tag: &&String| {
        chosen
            .iter()
            .any(|each| each.trim().eq_ignore_ascii_case(tag))
    };
    let kept: Vec<String> = own.iter().filter(is_chosen).cloned().collect();
    if kept.is_empty() { own } else { kept }
}
