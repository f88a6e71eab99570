//! An audit that starts from an earlier card, and rates only what the change has reopened.

use std::collections::BTreeMap;

use super::earlier::Basis;
use super::{Analyst, Audit, Auditor, Outcome, instructions, offline};
use crate::analyst::{self, Case, Controls, Findings, Stop};
use crate::card::{Card, Closing, Rater};
use crate::rubric::{CriterionId, Kind};
use crate::since::{Cause, Lineage, Trail, Update, moves, profile_claim};
use crate::verify::{self, Verifier};

/// Why each reopened criterion was.
pub type Reasons = BTreeMap<CriterionId, Vec<Cause>>;

impl Auditor {
    /// `None` if the card turns out to have nothing that an update could stand on.
    pub(super) async fn update(
        &self,
        audit: &Audit,
        basis: &Basis,
        case: Case<'_>,
        controls: &Controls,
    ) -> anyhow::Result<Option<Outcome>> {
        let trail = Trail::new(&basis.card, basis.source.as_deref(), case.snapshot);
        let signs = analyst::signs(&trail, case.rubric, case.survey)?;
        let Some(mut update) = Update::plan(trail, signs, kind_of(&basis.card, case)?) else {
            tracing::warn!(
                "the verifier refuses the earlier card's profile, so this is a full audit"
            );
            return Ok(None);
        };
        if let Some(closing) = &mut update.closing {
            (closing.limitations)
                .retain(|it| !Lineage::wrote(it) && !instructions::is_sentence(it));
        }
        let mut findings = match &self.analyst {
            Analyst::Model(model) if !update.is_settled() => {
                model
                    .analyse(case, Some(&update), &audit.transcript, controls)
                    .await
            }
            _ => by_rules(case, &update)?,
        };
        let current = self.provenance();
        let rerated = update
            .reopened
            .keys()
            .filter(|id| findings.ratings.contains_key(id));
        let lineage = Lineage::of(&update, &current.rater, rerated.copied().collect());
        findings.limitations.extend(lineage.limitations());
        let provenance = lineage.provenance(current, offline::caveat(&self.rubric));
        let outcome = audit.conclude(findings, case.survey, provenance)?;
        let reasons = update
            .reopened
            .into_iter()
            .map(|(id, reopened)| (id, reopened.causes));
        Ok(Some(Outcome {
            reopened: reasons.collect(),
            ..outcome
        }))
    }
}

/// A card from elsewhere does not state it. The rules' guess is taken, unless the card has an
/// absence that a project of that kind cannot have.
fn kind_of(card: &Card, case: Case<'_>) -> anyhow::Result<Kind> {
    if let Some(kind) = card.profile.as_ref().and_then(|profile| profile.kind) {
        return Ok(kind);
    }
    let guess = analyst::offline::analyse(case.snapshot, case.survey, case.rubric, None)?
        .profile
        .kind;
    let fits = |kind: &Kind| {
        (card.ratings.iter()).all(|(id, rating)| !rating.is_absent() || id.can_be_absent(*kind))
    };
    Ok([guess, Kind::Agent, Kind::ToolServer]
        .into_iter()
        .find(fits)
        .unwrap_or(guess))
}

/// The rules cannot weigh an earlier rating, so theirs takes its place, and the log names the change.
/// With nothing reopened they are not run.
fn by_rules(case: Case<'_>, update: &Update<'_>) -> anyhow::Result<Findings> {
    let mut findings = Findings::carried(update);
    let verifier = Verifier::new(case.snapshot, update.profile.kind());
    let fresh = match update.is_settled() {
        true => Findings::default(),
        false => offline::findings(case)?,
    };
    for &id in update.reopened.keys() {
        // The rules may take the project for another kind than the card does.
        match fresh
            .ratings
            .get(&id)
            .and_then(|rated| verifier.recheck(id, rated.rating()).ok())
        {
            Some(rating) => drop(findings.ratings.insert(id, rating)),
            None => {
                let reason = (fresh.unrated.get(&id).cloned()).unwrap_or_else(|| {
                    "The offline rules cannot rate it for this kind of project; name a model."
                        .to_owned()
                });
                findings
                    .stop
                    .get_or_insert_with(|| Stop::BeyondRules(reason.clone()));
                findings.unrated.insert(id, reason);
            }
        }
    }
    findings.refusals = fresh.refusals;
    findings.log_moves(update);

    let moved = update.moved(&findings.ratings);
    let rules_agree = findings.ratings.iter().all(|(id, rated)| {
        (fresh.ratings.get(id))
            .is_some_and(|theirs| moves::between(*id, rated.rating(), theirs.rating()).is_empty())
    });
    let theirs = fresh
        .closing
        .as_ref()
        .map(|closing| closing.closing().clone());
    let closing = match (update.closing.clone(), theirs) {
        (Some(earlier), _) if moved.is_empty() => earlier,
        (_, Some(theirs)) if rules_agree => theirs,
        (earlier, theirs) => without(earlier.or(theirs).unwrap_or_default(), &moved),
    };
    findings.closing = Some(verifier.recheck_closing(&findings.ratings, &closing));

    if !moved.is_empty()
        && update.earlier.provenance.rater == Rater::OfflineRules
        && let Some(theirs) = &fresh.profile
    {
        let mut claim = profile_claim(update.profile.profile(), update.profile.kind());
        claim.surface = theirs.profile().surface;
        findings.profile = verify::profile(case.snapshot, &claim)
            .ok()
            .or(findings.profile);
    }
    Ok(findings)
}

/// Less all that speaks of levels which have moved. The verifier puts the ratings' own words there.
fn without(mut closing: Closing, moved: &[CriterionId]) -> Closing {
    closing.headline.clear();
    closing
        .critical_gaps
        .retain(|gap| !moved.contains(&gap.criterion));
    closing
        .improvements
        .retain(|it| !moved.contains(&it.criterion));
    if let Some(setup) = &mut closing.safe_setup {
        setup.intro.clear();
        setup.steps.retain(|step| !moved.contains(&step.criterion));
    }
    closing
}
