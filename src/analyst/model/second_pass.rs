//! The last conversation: it challenges the ten ratings, and then writes what sums them up.

use std::collections::BTreeMap;

use super::conversation::Conversation;
use super::{Project, Session};
use crate::analyst::desk::{ClosingDesk, Rated, SecondPassDesk, Submission};
use crate::analyst::prompts::Template;
use crate::analyst::{Findings, Stage, Stop, view};
use crate::rubric::CriterionId;

impl Session<'_> {
    pub(super) async fn review(
        &self,
        project: &Project<'_>,
        first: &BTreeMap<CriterionId, Rated>,
        findings: &mut Findings,
    ) -> Result<(), Stop> {
        let kind = project.profiled.profile.kind();
        let submissions = [Submission::SecondPass, Submission::Closing];
        let mut conversation =
            self.briefed(project, "second-pass", Stage::SecondPass, &submissions)?;
        let ratings = first.iter().map(|(id, rated)| (*id, rated.rating.rating()));
        conversation.say(
            Template::SecondPass,
            view::second_pass(self.case, kind, ratings),
        )?;
        let outcome = conversation
            .obtain(&mut SecondPassDesk::new(&project.verifier, first))
            .await;
        self.reporting(Stage::SecondPass, outcome, |_| None)?
            .apply(findings);
        self.close(conversation, project, findings).await
    }

    pub(super) async fn close(
        &self,
        mut conversation: Conversation<'_>,
        project: &Project<'_>,
        findings: &mut Findings,
    ) -> Result<(), Stop> {
        let ratings = (findings.ratings.iter()).map(|(id, verified)| (*id, verified.rating()));
        conversation.move_on_to(Stage::Closing);
        conversation.say(Template::Closing, view::closing(self.case, ratings))?;
        let outcome = conversation
            .obtain(&mut ClosingDesk::new(&project.verifier, &findings.ratings))
            .await;
        findings.closing = Some(self.reporting(Stage::Closing, outcome, |_| None)?);
        Ok(())
    }
}
