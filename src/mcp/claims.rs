//! How far an agent's audit has come: a function of the claims that it has sent, in order.
//!
//! A live claim and one from the transcript take the same way through [`Claims::submit`], so a
//! resumed audit cannot differ from an undisturbed one.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::Arguments;
use super::catalog::CRITERION;
use crate::analyst::desk::{
    ClosingDesk, Desk, ProfileDesk, Profiled, Rated, RatingDesk, SecondPass, SecondPassDesk,
    Submission,
};
use crate::analyst::{Findings, Stage, Stop};
use crate::audit::Audit;
use crate::rubric::CriterionId;
use crate::verify::{VerifiedClosing, Verifier};

/// What has to happen next.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Step {
    Profile,
    Criteria { unrated: Vec<CriterionId> },
    SecondPass,
    Closing,
    Finish,
}

pub enum Verdict {
    /// With the changes that the verifier made.
    Accepted(Vec<String>),
    Refused(Vec<String>),
    /// It was not looked at, and nothing of it is kept.
    OutOfTurn,
}

#[derive(Clone, Default)]
pub struct Claims {
    /// What each open desk has been sent. A desk borrows, so each call seats a new one and shows it these.
    sent: BTreeMap<Stage, Vec<Arguments>>,
    profiled: Option<Arc<Profiled>>,
    first: BTreeMap<CriterionId, Rated>,
    passes: Vec<SecondPass>,
    closing: Option<VerifiedClosing>,
    refusals: u64,
}

impl Claims {
    pub fn profiled(&self) -> Option<&Profiled> {
        self.profiled.as_deref()
    }

    pub fn next(&self) -> Step {
        let unrated: Vec<_> = (CriterionId::ALL.into_iter())
            .filter(|id| !self.first.contains_key(id))
            .collect();
        if self.profiled.is_none() {
            Step::Profile
        } else if !unrated.is_empty() {
            Step::Criteria { unrated }
        } else if self.passes.is_empty() || self.sent.contains_key(&Stage::SecondPass) {
            Step::SecondPass
        } else if self.closing.is_none() {
            Step::Closing
        } else {
            Step::Finish
        }
    }

    pub fn submit(&mut self, audit: &Audit, submission: Submission, sent: Arguments) -> Verdict {
        let verifier = (self.profiled())
            .map(|profiled| Verifier::new(&audit.snapshot, profiled.profile.kind()));
        // From then on a rating changes only with a reason for the log.
        let second_pass_began =
            !self.passes.is_empty() || self.sent.contains_key(&Stage::SecondPass);
        let outcome = match (submission, &verifier, self.next()) {
            // Ratings rest on the profile's kind and configuration.
            (Submission::Profile, ..) if self.first.is_empty() => self.profile(audit, sent),
            (Submission::Rating, Some(verifier), _) if !second_pass_began => {
                self.rate(verifier, sent)
            }
            (
                Submission::SecondPass,
                Some(verifier),
                Step::SecondPass | Step::Closing | Step::Finish,
            ) => self.revise(verifier, sent),
            (Submission::Closing, Some(verifier), Step::Closing | Step::Finish) => {
                self.close(verifier, sent)
            }
            _ => return Verdict::OutOfTurn,
        };
        outcome.map_or_else(
            |faults| {
                self.refusals += faults.len() as u64;
                Verdict::Refused(faults)
            },
            Verdict::Accepted,
        )
    }

    fn profile(&mut self, audit: &Audit, sent: Arguments) -> Result<Vec<String>, Vec<String>> {
        let desk = ProfileDesk::new(&audit.snapshot, configuration(audit));
        self.profiled = Some(Arc::new(self.hand_in(Stage::Profile, desk, sent)?));
        Ok(Vec::new())
    }

    fn rate(
        &mut self,
        verifier: &Verifier<'_>,
        sent: Arguments,
    ) -> Result<Vec<String>, Vec<String>> {
        let id = criterion_in(&sent).map_err(|fault| vec![fault])?;
        let rated = self.hand_in(Stage::Criterion(id), RatingDesk::new(verifier, id), sent)?;
        let adjustments = adjustments(id, &rated).collect();
        self.first.insert(id, rated);
        Ok(adjustments)
    }

    fn revise(
        &mut self,
        verifier: &Verifier<'_>,
        sent: Arguments,
    ) -> Result<Vec<String>, Vec<String>> {
        let mut standing = self.first.clone();
        for (id, (rated, _)) in self.passes.iter().flat_map(|pass| &pass.revised) {
            standing.insert(*id, rated.clone());
        }
        let desk = SecondPassDesk::new(verifier, &standing);
        let pass = self.hand_in(Stage::SecondPass, desk, sent)?;
        self.sent.remove(&Stage::SecondPass);
        if !pass.revised.is_empty() {
            self.closing = None;
        }
        for earlier in &mut self.passes {
            earlier.doubted.retain(|id| !pass.revised.contains_key(id));
        }
        let adjustments = (pass.revised.iter())
            .flat_map(|(id, (rated, _))| adjustments(*id, rated))
            .collect();
        self.passes.push(pass);
        Ok(adjustments)
    }

    fn close(
        &mut self,
        verifier: &Verifier<'_>,
        sent: Arguments,
    ) -> Result<Vec<String>, Vec<String>> {
        let ratings = self.findings().ratings;
        let desk = ClosingDesk::new(verifier, &ratings);
        let closing = self.hand_in(Stage::Closing, desk, sent)?;
        let adjustments = self.closing.insert(closing).adjustments();
        Ok(adjustments.iter().map(ToString::to_string).collect())
    }

    fn hand_in<D: Desk>(
        &mut self,
        stage: Stage,
        mut desk: D,
        sent: Arguments,
    ) -> Result<D::Accepted, Vec<String>> {
        let all = self.sent.entry(stage).or_default();
        for earlier in all.iter() {
            let _ = desk.submit(earlier.clone());
        }
        all.push(sent.clone());
        desk.submit(sent)
    }

    /// What would be on the card if the agent stopped now.
    pub fn findings(&self) -> Findings {
        let undone = match self.next() {
            Step::Profile => Some("describing the project"),
            Step::Criteria { .. } => Some("rating every criterion"),
            Step::SecondPass => Some("completing the second pass"),
            Step::Closing => Some("writing the closing sections"),
            Step::Finish => None,
        };
        let mut findings = Findings {
            profile: self.profiled().map(|profiled| profiled.profile.clone()),
            closing: self.closing.clone(),
            refusals: self.refusals,
            stop: undone.map(|step| Stop::Unable(format!("the agent stopped before {step}"))),
            ..Findings::default()
        };
        for (id, rated) in &self.first {
            findings.ratings.insert(*id, rated.rating.clone());
            findings.private_notes.extend(rated.private_note.clone());
        }
        for pass in &self.passes {
            pass.clone().apply(&mut findings);
        }
        findings
    }
}

pub fn configuration(audit: &Audit) -> Option<&str> {
    let recipe = &audit.transcript().header().identity.recipe;
    recipe.configuration.as_deref()
}

pub fn criterion_in(arguments: &Arguments) -> Result<CriterionId, String> {
    (arguments.get(CRITERION).and_then(Value::as_str))
        .and_then(|name| name.trim().parse().ok())
        .ok_or_else(|| format!("{CRITERION}: name one, from \"C1\" to \"C10\""))
}

fn adjustments(id: CriterionId, rated: &Rated) -> impl Iterator<Item = String> {
    (rated.rating.adjustments().iter()).map(move |adjustment| format!("{id} {adjustment}"))
}
