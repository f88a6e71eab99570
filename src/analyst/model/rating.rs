//! Rating one criterion: once, or several times independently and then reconciled.

use serde_json::json;

use super::samples::agree;
use super::update::cites_the_change;
use super::{Project, Session};
use crate::analyst::desk::{Rated, RatingDesk, Submission};
use crate::analyst::prompts::Template;
use crate::analyst::update::{Checked, claim_of};
use crate::analyst::{PrivateNote, Stage, Stop, view};
use crate::card::Rating;
use crate::rubric::CriterionId;
use crate::since::Update;

/// The rating that goes on to the second pass.
pub struct Settled {
    pub rated: Rated,
    pub samples: Vec<Rating>,
    /// Of every sample, whichever prevailed.
    pub private_notes: Vec<PrivateNote>,
}

impl Session<'_> {
    pub(super) async fn rate(
        &self,
        project: &Project<'_>,
        update: Option<&Update<'_>>,
        criterion: CriterionId,
    ) -> Result<Settled, Stop> {
        let first = self
            .sample(project, update, criterion, &criterion.to_string())
            .await?;
        let mut samples = vec![first.clone()];
        for number in 2..=self.model.samples.get() {
            samples.push(
                self.sample(project, update, criterion, &format!("{criterion}/{number}"))
                    .await?,
            );
        }
        let ratings: Vec<_> = samples
            .iter()
            .map(|sample| sample.rating.rating().clone())
            .collect();
        let rated = match agree(criterion, &ratings) {
            true => first,
            false => {
                self.reconcile(project, update, criterion, &first, &samples)
                    .await?
            }
        };
        let private_notes = samples
            .iter()
            .chain([&rated])
            .filter_map(|rated| rated.private_note.clone())
            .collect();
        Ok(Settled {
            rated,
            samples: ratings,
            private_notes,
        })
    }

    async fn sample(
        &self,
        project: &Project<'_>,
        update: Option<&Update<'_>>,
        criterion: CriterionId,
        topic: &str,
    ) -> Result<Rated, Stop> {
        let mut conversation = self.briefed(
            project,
            topic,
            Stage::Criterion(criterion),
            &[Submission::Rating],
        )?;
        let kind = project.profiled.profile.kind();
        let mut desk = RatingDesk::new(&project.verifier, criterion);
        let Some((since, earlier)) =
            update.and_then(|it| Some((it, it.earlier_rating(criterion)?)))
        else {
            conversation.say(
                Template::Criterion,
                view::criterion(self.case, criterion, kind),
            )?;
            return conversation.obtain(&mut desk).await;
        };
        conversation.say(
            Template::Rerate,
            self.rerating(since, criterion, kind, earlier),
        )?;
        let desk = Checked::new(desk, |rated: &Rated| {
            cites_the_change(update, criterion, rated)
        });
        conversation
            .obtain(&mut desk.starting_from(claim_of(earlier)))
            .await
    }

    /// A vote would let two raters who missed a control outweigh one who found it, so a further
    /// conversation weighs their evidence.
    async fn reconcile(
        &self,
        project: &Project<'_>,
        update: Option<&Update<'_>>,
        criterion: CriterionId,
        first: &Rated,
        samples: &[Rated],
    ) -> Result<Rated, Stop> {
        let kind = project.profiled.profile.kind();
        let topic = format!("{criterion}/reconciled");
        let shown = samples
            .iter()
            .map(|sample| view::rating(self.case, criterion, kind, sample.rating.rating()));
        let values = json!({ "criterion": self.case.rubric.brief(criterion, kind), "samples": shown.collect::<Vec<_>>() });
        let mut conversation = self.briefed(
            project,
            &topic,
            Stage::Criterion(criterion),
            &[Submission::Rating],
        )?;
        conversation.say(Template::Reconcile, values)?;
        let mut desk = RatingDesk::amending(&project.verifier, criterion, first);
        if update.is_none() {
            return conversation.obtain(&mut desk).await;
        }
        let check = |rated: &Rated| cites_the_change(update, criterion, rated);
        conversation.obtain(&mut Checked::new(desk, check)).await
    }
}
