//! The analyst that needs no model: it makes claims from the survey's leads, by rules kept as data.
//!
//! A rule sees that a line of a certain shape exists. It cannot follow a call from the model to that
//! line, so nearly every level that it gives is marked inferred. Its claims go through the verifier
//! as any other analyst's do.

mod cite;
mod closing;
mod condition;
mod facts;
mod rating;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::Context;

use crate::claim::{ClosingClaim, EvidenceClaim, ProfileClaim, RatingClaim};
use crate::rubric::{CriterionId, Kind, Rubric, read_versioned};
use crate::snapshot::Snapshot;
use crate::survey::Survey;
use crate::verify::could_be_source;
use facts::Facts;
use rating::Rater;
use rules::{CriterionRules, PROJECT_FILE, Project};

#[derive(Debug, Clone, PartialEq)]
pub struct OfflineClaims {
    pub profile: ProfileClaim,
    /// For each of the ten criteria, a rating or the reason why there is none.
    pub ratings: BTreeMap<CriterionId, Result<RatingClaim, String>>,
    pub closing: ClosingClaim,
}

struct Analysis<'a> {
    snapshot: &'a Snapshot,
    survey: &'a Survey<'a>,
    rubric: &'a Rubric,
    project: &'a Project,
    facts: Facts<'a>,
    kind: Kind,
    /// Cited by the levels that rest on no line of their own.
    anchor: Option<EvidenceClaim>,
}

/// Fails only where the rubric's rules are faulty.
pub fn analyse(
    snapshot: &Snapshot,
    survey: &Survey<'_>,
    rubric: &Rubric,
    configuration: Option<&str>,
) -> anyhow::Result<OfflineClaims> {
    let assets = rubric.assets();
    let project: Project = read_versioned(assets, PROJECT_FILE)?;
    let subpath = snapshot.subject().subpath.as_deref();
    let facts = Facts::settle(&project, survey, subpath, configuration)
        .and_then(|facts| project.check(&facts).map(|()| facts))
        .with_context(|| assets.name(PROJECT_FILE))?;
    let analysis = Analysis {
        snapshot,
        survey,
        rubric,
        project: &project,
        kind: (facts.first(&project.kind)).map_or(Kind::Agent, |(kind, _)| kind.is),
        anchor: cite::anchor(
            snapshot,
            &facts.support(&project.anchor).unwrap_or_default(),
        ),
        facts,
    };
    let profile = analysis.profile(configuration);
    if let Some(reason) = why_unratable(survey, analysis.anchor.is_some()) {
        return Ok(OfflineClaims {
            profile,
            ratings: (CriterionId::ALL.map(|id| (id, Err(reason.clone())))).into(),
            closing: ClosingClaim {
                headline: format!("Nothing was rated. {reason}"),
                ..ClosingClaim::default()
            },
        });
    }

    let mut ratings = BTreeMap::new();
    let (mut critical_gaps, mut improvements) = (Vec::new(), Vec::new());
    for id in CriterionId::ALL {
        let rules = &CriterionRules::load(assets, id, &analysis.facts)?;
        let analysis = &analysis;
        let rated = Rater {
            analysis,
            id,
            rules,
        }
        .rate()?;
        critical_gaps.extend(rated.critical_gaps);
        improvements.extend(analysis.improvement(id, rules, &rated.claim));
        ratings.insert(id, Ok(rated.claim));
    }
    Ok(OfflineClaims {
        profile,
        ratings,
        closing: analysis.closing(critical_gaps, improvements, configuration.is_some()),
    })
}

fn why_unratable(survey: &Survey<'_>, has_line_of_code: bool) -> Option<String> {
    let languages = &survey.summary().languages;
    let files: usize = languages.iter().map(|language| language.files).sum();
    let has_parser = languages.iter().any(|language| language.parsed);
    if has_line_of_code && has_parser && files > survey.unparsed().count() {
        return None;
    }
    let names: Vec<_> = languages.iter().map(|it| it.name.as_str()).collect();
    Some(match survey.unparsed().next().is_none() {
        true => "No shipped source code was found; check the target and its subpath.".to_owned(),
        false => format!(
            "The offline rules can parse none of the shipped code ({}); name a model to rate it.",
            names.join(", ")
        ),
    })
}

impl Analysis<'_> {
    /// Shipped code that was not read or not parsed. While there is any, nothing is called absent.
    fn blind_spots(&self) -> Vec<&str> {
        let snapshot = self.snapshot;
        let unread = (snapshot.unread().iter())
            .filter(|entry| snapshot.is_rated(&entry.path) && could_be_source(snapshot, entry))
            .map(|entry| entry.path.as_str());
        self.survey.unparsed().chain(unread).collect()
    }
}
