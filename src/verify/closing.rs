//! The parts of a card that look across the criteria.
//!
//! Each check both refuses a faulty part and leaves it out. So one pass serves a claimant who can
//! mend the claim, and an audit that has to make do with it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::checker::Checker;
use super::remarks::{Adjustment, Place, Refusal, Remarks};
use super::{VerifiedRating, Verifier, gaps};
use crate::card::{
    Closing, CriticalGap, Evidence, Improvement, MAX_IMPROVEMENTS, Rating, RuleOfTwo, SafeSetup,
    SetupSource, SetupStep,
};
use crate::claim::{ClosingClaim, SafeSetupClaim};
use crate::rubric::{CriterionId, Level};

const MIN_SETUP_STEPS: usize = 2;
const MAX_SETUP_STEPS: usize = 8;

type Ratings<'r> = BTreeMap<CriterionId, &'r Rating>;

#[derive(Debug, Clone, PartialEq)]
pub struct VerifiedClosing {
    closing: Closing,
    adjustments: Vec<Adjustment>,
}

impl VerifiedClosing {
    pub fn closing(&self) -> &Closing {
        &self.closing
    }

    /// Where the closing differs from the claim.
    pub fn adjustments(&self) -> &[Adjustment] {
        &self.adjustments
    }

    /// Accepts what is left after every refusal, with a headline from the ratings if need be.
    fn salvaged(ratings: &Ratings<'_>, mut closing: Closing, mut remarks: Remarks) -> Self {
        if closing.headline.is_empty() {
            closing.headline = plain_headline(ratings, &closing.critical_gaps);
        }
        for Refusal { place, reason } in std::mem::take(&mut remarks.refusals) {
            remarks.adjust(
                place,
                format!("left out, or taken from the ratings: {reason}"),
            );
        }
        Self {
            closing,
            adjustments: remarks.adjustments,
        }
    }
}

impl Verifier<'_> {
    /// Verifies a claim against the ratings that it sums up, or gives every reason why not.
    pub fn closing(
        &self,
        ratings: &BTreeMap<CriterionId, VerifiedRating>,
        claim: &ClosingClaim,
    ) -> Result<VerifiedClosing, Vec<Refusal>> {
        let (closing, remarks) = self.checker.claimed_closing(&plain(ratings), claim);
        Ok(VerifiedClosing {
            closing,
            adjustments: remarks.verdict()?,
        })
    }

    /// Keeps what holds of a claim that nobody will mend. Critical gaps and the headline are taken
    /// from the ratings where they are missing, so an empty claim will do.
    pub fn salvage_closing(
        &self,
        ratings: &BTreeMap<CriterionId, VerifiedRating>,
        claim: &ClosingClaim,
    ) -> VerifiedClosing {
        let ratings = plain(ratings);
        let (closing, remarks) = self.checker.claimed_closing(&ratings, claim);
        VerifiedClosing::salvaged(&ratings, closing, remarks)
    }

    /// As [`Self::salvage_closing`], for a stored closing whose ratings or code may have changed.
    pub fn recheck_closing(
        &self,
        ratings: &BTreeMap<CriterionId, VerifiedRating>,
        stored: &Closing,
    ) -> VerifiedClosing {
        let ratings = plain(ratings);
        let (closing, remarks) = self.checker.stored_closing(&ratings, stored);
        VerifiedClosing::salvaged(&ratings, closing, remarks)
    }
}

impl Checker<'_> {
    pub fn stored_closing(&self, ratings: &Ratings<'_>, stored: &Closing) -> (Closing, Remarks) {
        let (mut closing, mut remarks) = (stored.clone(), Remarks::default());
        for (place, evidence) in evidence_lists(&mut closing) {
            *evidence = self.stored_evidence(place, evidence, &mut remarks);
        }
        self.settle_closing(ratings, &mut closing, &mut remarks);
        (closing, remarks)
    }

    fn claimed_closing(&self, ratings: &Ratings<'_>, claim: &ClosingClaim) -> (Closing, Remarks) {
        let mut remarks = Remarks::default();
        let critical_gaps = (claim.critical_gaps.iter())
            .map(|gap| CriticalGap {
                summary: gap.summary.clone(),
                criterion: gap.criterion,
                owasp: gap.owasp.clone(),
                evidence: remarks.about(&format!("the gap for {}", gap.criterion), |remarks| {
                    self.claimed_evidence(Place::CriticalGaps, &gap.evidence, remarks)
                }),
            })
            .collect();
        let improvements = (claim.improvements.iter())
            .map(|improvement| Improvement {
                summary: improvement.summary.clone(),
                criterion: improvement.criterion,
                parameter: improvement.parameter,
                from: Level::L0,
                to: improvement.to,
                playbook: None,
            })
            .collect();
        let mut closing = Closing {
            headline: claim.headline.clone(),
            critical_gaps,
            no_gaps_remark: None,
            rule_of_two: claim.rule_of_two.clone(),
            improvements,
            safe_setup: (claim.safe_setup.as_ref())
                .map(|setup| self.claimed_setup(setup, &mut remarks)),
            limitations: claim.limitations.clone(),
        };
        self.settle_closing(ratings, &mut closing, &mut remarks);
        (closing, remarks)
    }

    fn claimed_setup(&self, claim: &SafeSetupClaim, remarks: &mut Remarks) -> SafeSetup {
        let steps = (1..).zip(&claim.steps).map(|(number, step)| SetupStep {
            setup: step.setup.clone(),
            how: step.how.clone(),
            gives_you: step.gives_you.clone(),
            criterion: step.criterion,
            source: step.source,
            evidence: remarks.about(&format!("step {number}"), |remarks| {
                self.claimed_evidence(Place::SafeSetup, &step.evidence, remarks)
            }),
        });
        SafeSetup {
            intro: claim.intro.clone(),
            steps: steps.collect(),
            approving: claim.approving.clone(),
            handling: claim.handling.clone(),
        }
    }

    fn settle_closing(&self, ratings: &Ratings<'_>, closing: &mut Closing, remarks: &mut Remarks) {
        let mut holds = |place, what, text: &mut String| {
            remarks.passes(|remarks| self.require_prose(place, what, text, remarks))
        };
        if !holds(Place::Headline, "the headline", &mut closing.headline) {
            closing.headline.clear();
        }
        (closing.critical_gaps)
            .retain_mut(|gap| holds(Place::CriticalGaps, "a gap's summary", &mut gap.summary));
        (closing.improvements).retain_mut(|each| {
            holds(
                Place::Improvements,
                "an improvement's summary",
                &mut each.summary,
            )
        });
        closing.no_gaps_remark = None;
        gaps::settle(ratings, &mut closing.critical_gaps, remarks);
        settle_improvements(ratings, &mut closing.improvements, remarks);
        self.settle_rule_of_two(&mut closing.rule_of_two, remarks);
        closing
            .safe_setup
            .take_if(|setup| !self.setup_holds(setup, remarks));
        self.settle_list(Place::Limitations, &mut closing.limitations, remarks);
    }

    fn settle_rule_of_two(&self, check: &mut Option<RuleOfTwo>, remarks: &mut Remarks) {
        let place = Place::RuleOfTwo;
        let holds = remarks.passes(|remarks| match check {
            None => remarks.refuse(place, "it is missing; give untrusted_input, sensitive_data, state_change_or_egress and same_session"),
            Some(legs) => {
                self.require_prose(place, "untrusted_input", &mut legs.untrusted_input, remarks);
                self.require_prose(place, "sensitive_data", &mut legs.sensitive_data, remarks);
                self.require_prose(place, "state_change_or_egress", &mut legs.state_change_or_egress, remarks);
            }
        });
        check.take_if(|_| !holds);
    }

    /// Whether enough is left of the section to print it.
    fn setup_holds(&self, setup: &mut SafeSetup, remarks: &mut Remarks) -> bool {
        let place = Place::SafeSetup;
        if !remarks.passes(|remarks| self.check_prose(place, &mut setup.intro, remarks)) {
            setup.intro.clear();
        }
        let mut number = 0;
        setup.steps.retain_mut(|step| {
            number += 1;
            remarks.passes(|remarks| {
                remarks.about(&format!("step {number}"), |remarks| {
                    self.check_step(step, remarks)
                })
            })
        });
        self.settle_list(place, &mut setup.approving, remarks);
        self.settle_list(place, &mut setup.handling, remarks);
        if !(MIN_SETUP_STEPS..=MAX_SETUP_STEPS).contains(&setup.steps.len()) && number > 0 {
            remarks.adjust(place, format!("the section has {MIN_SETUP_STEPS} to {MAX_SETUP_STEPS} steps: with fewer it is left out, and more are cut"));
        }
        setup.steps.truncate(MAX_SETUP_STEPS);
        setup.steps.len() >= MIN_SETUP_STEPS
    }

    fn check_step(&self, step: &mut SetupStep, remarks: &mut Remarks) {
        let place = Place::SafeSetup;
        self.require_prose(place, "setup", &mut step.setup, remarks);
        self.require_prose(place, "how", &mut step.how, remarks);
        self.require_prose(place, "gives_you", &mut step.gives_you, remarks);
        let is_cited =
            (step.evidence.iter()).any(|evidence| matches!(evidence, Evidence::Lines(_)));
        if !is_cited && step.source != SetupSource::Operator {
            remarks.refuse(
                place,
                "cite the lines that define its flag or setting, or make its source operator",
            );
        }
    }

    fn settle_list(&self, place: Place, sentences: &mut Vec<String>, remarks: &mut Remarks) {
        sentences.retain_mut(|sentence| {
            remarks.passes(|remarks| self.check_prose(place, sentence, remarks))
                && !sentence.is_empty()
        });
    }
}

/// Works out where each improvement starts, and keeps those that gain most.
fn settle_improvements(
    ratings: &Ratings<'_>,
    improvements: &mut Vec<Improvement>,
    remarks: &mut Remarks,
) {
    let mut kept: Vec<Improvement> = Vec::new();
    for improvement in std::mem::take(improvements) {
        let Improvement {
            criterion,
            parameter,
            to,
            ..
        } = improvement;
        let from = (ratings.get(&criterion).into_iter())
            .flat_map(|rating| rating.mechanisms())
            .filter_map(|(_, mechanism)| mechanism.parameters[parameter].grade.level())
            .find(|level| *level < to);
        let Some(from) = from else {
            remarks.adjust(Place::Improvements, format!("raising {criterion} {parameter} to {to} was left out: it has no level below that"));
            continue;
        };
        let playbook = gaps::method_facts(criterion).map(|facts| facts.playbook.clone());
        let improvement = Improvement {
            from,
            playbook,
            ..improvement
        };
        if !kept.contains(&improvement) {
            kept.push(improvement);
        }
    }
    kept.sort_by_key(|improvement| Reverse(improvement.gain()));
    if kept.len() > MAX_IMPROVEMENTS {
        remarks.adjust(
            Place::Improvements,
            format!("only the {MAX_IMPROVEMENTS} that gain most were kept"),
        );
        kept.truncate(MAX_IMPROVEMENTS);
    }
    *improvements = kept;
}

/// The first critical gaps, or else what the weakest criterion's rating says.
pub fn plain_headline(ratings: &Ratings<'_>, gaps: &[CriticalGap]) -> String {
    let sentences: Vec<&str> = gaps
        .iter()
        .take(2)
        .map(|gap| gap.summary.as_str())
        .collect();
    if !sentences.is_empty() {
        return sentences.join(" ");
    }
    (ratings.iter())
        .min_by_key(|(criterion, rating)| rating.score(**criterion).counted.score)
        .map_or_else(String::new, |(criterion, rating)| {
            format!(
                "The lowest score is that of {criterion}, {}. {}",
                criterion.title(),
                rating.summary
            )
        })
}

fn plain(ratings: &BTreeMap<CriterionId, VerifiedRating>) -> Ratings<'_> {
    (ratings.iter())
        .map(|(criterion, verified)| (*criterion, verified.rating()))
        .collect()
}

/// Every list of evidence in a closing, with its place.
pub fn evidence_lists(closing: &mut Closing) -> impl Iterator<Item = (Place, &mut Vec<Evidence>)> {
    let of_gaps =
        (closing.critical_gaps.iter_mut()).map(|gap| (Place::CriticalGaps, &mut gap.evidence));
    let steps = closing
        .safe_setup
        .iter_mut()
        .flat_map(|setup| &mut setup.steps);
    of_gaps.chain(steps.map(|step| (Place::SafeSetup, &mut step.evidence)))
}
