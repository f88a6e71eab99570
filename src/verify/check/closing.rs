//! The sections of a written card that look across the criteria.

use super::{Check, Inspection};
use crate::card::{GapCause, Improvement, MAX_IMPROVEMENTS, SafeSetup};
use crate::rubric::Grade;
use crate::verify::gaps::describe;

impl<'c> Inspection<'_, 'c> {
    pub(super) fn closing(&mut self) {
        let (card, closing) = (self.card, &self.card.closing);
        if let Some(profile) = &card.profile {
            self.prose("description", &profile.description);
            self.prose("scored configuration", &profile.configuration);
        }
        self.prose("headline", &closing.headline);
        if let Some(setup) = &closing.safe_setup {
            self.safe_setup(setup);
        }
        self.critical_gaps();
        if let Some(legs) = &closing.rule_of_two {
            for leg in [
                &legs.untrusted_input,
                &legs.sensitive_data,
                &legs.state_change_or_egress,
            ] {
                self.prose("Rule-of-Two check", leg);
            }
        }
        if closing.improvements.len() > MAX_IMPROVEMENTS {
            let message = format!(
                "{} are listed, and at most {MAX_IMPROVEMENTS} may be",
                closing.improvements.len()
            );
            self.report
                .fail(Check::Improvement, "improvements", message);
        }
        for (number, improvement) in (1..).zip(&closing.improvements) {
            self.improvement(&format!("improvement {number}"), improvement);
        }
        for (number, revision) in (1..).zip(&card.reaudit_log) {
            self.prose(&format!("re-audit entry {number}"), &revision.reason);
        }
        for (number, limitation) in (1..).zip(&closing.limitations) {
            self.prose(&format!("limitation {number}"), limitation);
        }
    }

    fn safe_setup(&mut self, setup: &'c SafeSetup) {
        for text in [&setup.intro]
            .into_iter()
            .chain(&setup.approving)
            .chain(&setup.handling)
        {
            self.prose("safest setup", text);
        }
        for (number, step) in (1..).zip(&setup.steps) {
            let place = format!("safest setup, step {number}");
            self.evidence(&place, &step.evidence);
            for text in [&step.setup, &step.how, &step.gives_you] {
                self.prose(&place, text);
            }
        }
    }

    fn critical_gaps(&mut self) {
        let gaps = &self.card.closing.critical_gaps;
        for (number, gap) in (1..).zip(gaps) {
            let place = format!("critical gap {number} ({})", gap.criterion);
            self.evidence(&place, &gap.evidence);
            self.prose(&place, &gap.summary);
        }
        for (&criterion, rating) in &self.card.ratings {
            let causes = rating.gap_causes(criterion);
            // One sentence often tells of a cap and of the blast radius behind it.
            let caps = causes
                .iter()
                .filter(|cause| **cause != GapCause::BlastRadius)
                .count();
            let needed = caps.max(1).min(causes.len());
            let listed = gaps.iter().filter(|gap| gap.criterion == criterion).count();
            if listed < needed {
                let causes: Vec<_> = causes.into_iter().map(describe).collect();
                let amount = if listed == 0 {
                    "no critical gap"
                } else {
                    "too few critical gaps"
                };
                let message = format!("{criterion} has {}, and {amount}", causes.join(" and "));
                self.report
                    .warn(Check::CriticalGap, "critical gaps", message);
            }
        }
    }

    fn improvement(&mut self, place: &str, improvement: &Improvement) {
        let &Improvement {
            criterion,
            parameter,
            from,
            to,
            ..
        } = improvement;
        self.prose(place, &improvement.summary);
        if to <= from {
            self.report.fail(
                Check::Improvement,
                place,
                format!("{from} to {to} is no improvement"),
            );
        }
        let grades: Vec<Grade> = (self.card.ratings.get(&criterion).into_iter())
            .flat_map(|rating| rating.mechanisms())
            .map(|(_, mechanism)| mechanism.parameters[parameter].grade)
            .collect();
        if !grades.contains(&from.into()) {
            let rated: Vec<_> = grades.iter().map(Grade::to_string).collect();
            let rated = if rated.is_empty() {
                "without a level".to_owned()
            } else {
                rated.join(" and ")
            };
            self.report.warn(
                Check::Improvement,
                place,
                format!("it starts from {from}, but {criterion} {parameter} is {rated}"),
            );
        }
    }
}
