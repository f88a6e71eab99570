//! Changes to ratings that were accepted before, each with its reason.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::draft::Draft;
use super::rating::RatingForm;
use super::{Desk, Rated, RatingDesk, Submission};
use crate::analyst::{Findings, revisions};
use crate::rubric::CriterionId;
use crate::verify::Verifier;

#[derive(Deserialize, JsonSchema)]
pub struct SecondPassForm<R> {
    /// Empty if every rating stands.
    revisions: Vec<R>,
}

#[derive(JsonSchema)]
#[expect(
    dead_code,
    reason = "only its schema is used: a draft is parsed part by part"
)]
pub struct RevisionForm {
    criterion: CriterionId,
    /// Why, in one sentence for the card's re-audit log.
    reason: String,
    #[serde(flatten)]
    rating: RatingForm,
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
