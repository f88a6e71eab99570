//! Bringing an earlier card up to date: the reopened criteria, and then whatever sums them up.

use serde_json::{Value, json};

use super::{Project, Session};
use crate::analyst::desk::{ProfileDesk, Profiled, Rated, Submission};
use crate::analyst::prompts::Template;
use crate::analyst::update::Checked;
use crate::analyst::{Findings, Progress, Stage, Stop, view};
use crate::card::Rating;
use crate::redact::redact;
use crate::rubric::{CriterionId, Kind};
use crate::since::{self, Update, moves};
use crate::verify::Verifier;

/// The model can read the rest for itself.
const MAX_CAUSES_SHOWN: usize = 10;

impl Session<'_> {
    pub(super) async fn update(
        &self,
        update: &Update<'_>,
        findings: &mut Findings,
    ) -> Result<(), Stop> {
        let profiled = Profiled {
            profile: update.profile.clone(),
            briefing: String::new(),
        };
        let project = Project {
            profiled: &profiled,
            verifier: Verifier::new(self.case.snapshot, update.profile.kind()),
        };
        let rated = self.rate_all(&project, Some(update), findings).await;
        findings.log_moves(update);
        rated?;

        let is_reworded = |id: &CriterionId| {
            let summary = findings
                .ratings
                .get(id)
                .map(|rated| &rated.rating().summary);
            summary != update.earlier_rating(*id).map(|earlier| &earlier.summary)
        };
        let has_moved = !update.moved(&findings.ratings).is_empty();
        let stands =
            !has_moved && update.closing_is_intact && !update.reopened.keys().any(is_reworded);
        match &update.closing {
            Some(closing) if stands => {
                findings.closing =
                    Some(project.verifier.recheck_closing(&findings.ratings, closing));
                Ok(())
            }
            _ => {
                self.close_again(&project, update, has_moved, findings)
                    .await
            }
        }
    }

    async fn close_again(
        &self,
        project: &Project<'_>,
        update: &Update<'_>,
        has_moved: bool,
        findings: &mut Findings,
    ) -> Result<(), Stop> {
        let kind = update.profile.kind();
        let submissions = [Submission::Profile, Submission::Closing];
        let mut conversation = self.briefed(project, "closing", Stage::Closing, &submissions)?;
        let ratings = (findings.ratings.iter())
            .map(|(id, rated)| view::rating(self.case, *id, kind, rated.rating()));
        let closing = update
            .closing
            .as_ref()
            .map(|closing| redacted(json!(closing)).to_string());
        conversation.say(
            Template::Reclose,
            json!({
                "ratings": ratings.collect::<Vec<_>>(),
                "reopened": update.reopened.keys().collect::<Vec<_>>(),
                "closing": closing,
                "with_profile": has_moved,
            }),
        )?;
        if has_moved {
            let keeps_kind = |profiled: &Profiled| match profiled.profile.kind() == kind {
                true => Vec::new(),
                false => vec![format!(
                    "kind: the ratings stand on the kind {kind}, so it cannot change"
                )],
            };
            let mut desk = Checked::new(
                ProfileDesk::new(self.case.snapshot, self.case.configuration),
                keeps_kind,
            )
            .starting_from(since::profile_claim(update.profile.profile(), kind));
            findings.profile = Some(conversation.obtain(&mut desk).await?.profile);
            self.controls.report(Progress::Done {
                stage: Stage::Profile,
                score: None,
            });
        }
        self.close(conversation, project, findings).await
    }

    /// What `prompts/rerate.md` is given: all that a first rating is, the earlier one, and what changed.
    pub(super) fn rerating(
        &self,
        update: &Update<'_>,
        criterion: CriterionId,
        kind: Kind,
        earlier: &Rating,
    ) -> Value {
        let causes = (update.reopened.get(&criterion)).map_or(&[][..], |reopened| &reopened.causes);
        let mut values = view::criterion(self.case, criterion, kind);
        values["rating"] = redacted(view::rating(self.case, criterion, kind, earlier));
        values["causes"] = json!(causes.iter().take(MAX_CAUSES_SHOWN).collect::<Vec<_>>());
        values["more_causes"] = json!(causes.len().saturating_sub(MAX_CAUSES_SHOWN));
        values["has_diff"] = json!(update.trail.change().is_some());
        values
    }
}

/// Refuses a level that has moved without citing the change. A first rating has nothing to move from.
pub fn cites_the_change(
    update: Option<&Update<'_>>,
    criterion: CriterionId,
    rated: &Rated,
) -> Vec<String> {
    (update.and_then(|update| Some((update, update.earlier_rating(criterion)?))))
        .map(|(update, earlier)| {
            moves::uncited(&update.trail, criterion, earlier, rated.rating.rating())
        })
        .unwrap_or_default()
}

/// A card from elsewhere may quote a secret, and this one has not been through the verifier.
fn redacted(value: Value) -> Value {
    match value {
        Value::String(text) => redact(&text).into(),
        Value::Array(items) => items.into_iter().map(redacted).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(name, field)| (name, redacted(field)))
            .collect(),
        other => other,
    }
}
