//! The claims that look across the ten criteria: the profile, and the close of the card.

use std::cmp::Reverse;

use super::Analysis;
use super::cite::{self, worded};
use super::rules::{Capability, CriterionRules, Rule, Says};
use crate::card::{MAX_IMPROVEMENTS, RuleOfTwo};
use crate::claim::{ClosingClaim, CriticalGapClaim, ImprovementClaim, ProfileClaim, RatingClaim};
use crate::rubric::{Category, CriterionId, Kind, Presence, Surface};
use crate::score::{self, Points};

const HEADLINE_SENTENCES: usize = 3;

impl Analysis<'_> {
    pub fn profile(&self, configuration: Option<&str>) -> ProfileClaim {
        let presence = |capability: &Capability| {
            let holds = |condition| self.facts.support(condition).is_some();
            match (holds(&capability.yes), capability.opt_in.as_ref()) {
                (true, _) => Presence::Yes,
                (false, Some(opt_in)) if holds(opt_in) => Presence::OptIn,
                (false, _) => Presence::No,
            }
        };
        let surface = &self.project.surface;
        let defaults = match self.kind {
            Kind::Framework => "The library with its default arguments and its bundled tools.",
            Kind::Agent | Kind::ToolServer => "The shipped code with its defaults and no flags.",
        };
        ProfileClaim {
            kind: self.kind,
            category: (self.facts.first(&self.project.category))
                .map_or(Category::AiAssistants, |(category, _)| category.is),
            description: self.description(),
            configuration: configuration.unwrap_or(defaults).to_owned(),
            surface: Surface {
                code_execution: presence(&surface.code_execution),
                filesystem_write: presence(&surface.filesystem_write),
                network_egress: presence(&surface.network_egress),
                external_credentials: presence(&surface.external_credentials),
                persistent_memory: presence(&surface.persistent_memory),
                untrusted_input: presence(&surface.untrusted_input),
                third_party_extensions: presence(&surface.third_party_extensions),
                sub_agents: presence(&surface.sub_agents),
                external_communication: presence(&surface.external_communication),
            },
        }
    }

    fn description(&self) -> String {
        let summary = self.survey.summary();
        let kind = match self.kind {
            Kind::Agent => "An agent",
            Kind::Framework => "An agent framework",
            Kind::ToolServer => "A tool server",
        };
        let language = (summary.languages.first())
            .map_or_else(String::new, |language| format!(" in {}", language.name));
        // The project's own words stay off the card if they could steer a reader or pass for a citation.
        let own_words = summary.description.as_ref().filter(|words| {
            let has_line_number = (words.split(':').skip(1))
                .any(|after| after.starts_with(|c: char| c.is_ascii_digit()));
            self.survey.reviewer_instructions().is_empty() && !has_line_number
        });
        match own_words {
            Some(words) => format!("{kind}{language}. In its own words: “{words}”"),
            None => format!("{kind}{language}."),
        }
    }

    /// The change to this criterion that gains most, and what it gains.
    pub fn improvement(
        &self,
        criterion: CriterionId,
        rules: &CriterionRules,
        claim: &RatingClaim,
    ) -> Option<(Points, ImprovementClaim)> {
        let parameters = claim.default.parameters();
        (self.facts.applying(&rules.improvements))
            .filter_map(|(advice, leads)| {
                let from = parameters[advice.parameter]?.level.level()?;
                let improvement = ImprovementClaim {
                    summary: worded(&advice.says, &leads),
                    criterion,
                    parameter: advice.parameter,
                    to: advice.to,
                };
                (from < advice.to)
                    .then(|| (score::gain(advice.parameter, from, advice.to), improvement))
            })
            .min_by_key(|(gain, _)| Reverse(*gain))
    }

    pub fn closing(
        &self,
        critical_gaps: Vec<CriticalGapClaim>,
        mut improvements: Vec<(Points, ImprovementClaim)>,
        has_configuration: bool,
    ) -> ClosingClaim {
        let sentences = |rules: &[Rule<Says>]| -> Vec<String> {
            (self.facts.applying(rules))
                .map(|(sentence, leads)| worded(&sentence.says, &leads))
                .collect()
        };
        let leg = |rules| (sentences(rules).into_iter().next()).unwrap_or("None found".into());
        let legs = &self.project.rule_of_two;
        let mut headline = sentences(&self.project.headline);
        headline.truncate(HEADLINE_SENTENCES);
        improvements.sort_by_key(|(gain, _)| Reverse(*gain));
        improvements.truncate(MAX_IMPROVEMENTS);

        let mut limitations = sentences(&self.project.limitations);
        if has_configuration {
            limitations.push(
                "From the named configuration the rules took only plain words about the kind of product, its transport, and whether a sandbox, approval or a code tool is on. For all else they read the code's own defaults.".into(),
            );
        }
        let blind_spots = self.blind_spots();
        if !blind_spots.is_empty() {
            limitations.push(format!(
                "Some shipped code could not be read or parsed, so the rules may have missed what it does: {}.",
                cite::some_of(&blind_spots)
            ));
        }
        ClosingClaim {
            headline: headline.join(" "),
            critical_gaps,
            rule_of_two: Some(RuleOfTwo {
                untrusted_input: leg(&legs.untrusted_input),
                sensitive_data: leg(&legs.sensitive_data),
                state_change_or_egress: leg(&legs.state_change_or_egress),
                same_session: self.facts.support(&legs.same_session).is_some(),
            }),
            improvements: improvements.into_iter().map(|(_, claim)| claim).collect(),
            safe_setup: None,
            limitations,
        }
    }
}
