use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use serde_json::Value;

use super::{shape, standing};
use crate::card::format::{Format, json_text, scope};
use crate::card::{
    Assessment, Cap, Card, Citation, Closing, CriticalGap, Evidence, Improvement, Mechanism, OptIn,
    ParameterRating, Profile, Rating, RecordedSearch, Revision, SafeSetup, SetupStep, StatedCard,
};
use crate::rubric::{CriterionId, Grade, PerParam};
use crate::snapshot::{Pin, Subject};

pub fn read(document: &Value) -> anyhow::Result<StatedCard> {
    let mut file: shape::Card = json_text::typed(document, "")?;
    let provenance = file
        .limitations
        .first()
        .and_then(|first| standing::read(first));
    if provenance.is_some() {
        file.limitations.remove(0);
    }
    let card = Card {
        subject: Subject {
            id: file.id,
            name: file.name,
            repo_url: Some(file.repo_url),
            subpath: file.subpath,
            pin: Pin::Commit(file.pinned_commit),
            version: file.version,
        },
        scored_date: file.scored_date,
        provenance: provenance.unwrap_or_default(),
        profile: Some(Profile {
            kind: None,
            description: file.description,
            category: file.category,
            configuration: file.scored_configuration,
            surface: file.capability_profile,
        }),
        ratings: ratings(file.criteria)?,
        unrated: BTreeMap::new(),
        reaudit_log: file.reaudit_log.into_iter().map(revision).collect(),
        edits: Vec::new(),
        closing: Closing {
            headline: file.headline,
            critical_gaps: file
                .critical_findings
                .into_iter()
                .map(critical_gap)
                .collect(),
            no_gaps_remark: None,
            rule_of_two: Some(file.rule_of_two),
            improvements: file.fixes.into_iter().map(improvement).collect(),
            safe_setup: file.safe_setup.map(safe_setup),
            limitations: file.limitations,
        },
    };
    Ok(StatedCard {
        card,
        format: Format::SafetyCard,
        misstatements: Vec::new(),
    })
}

fn ratings(criteria: Vec<shape::Criterion>) -> anyhow::Result<BTreeMap<CriterionId, Rating>> {
    let mut ratings = BTreeMap::new();
    for (index, criterion) in criteria.into_iter().enumerate() {
        let id = criterion.id;
        let rating = rating(criterion).with_context(|| format!("at criteria[{index}]"))?;
        ensure!(
            ratings.insert(id, rating).is_none(),
            "at criteria[{index}]: {id} is rated twice; remove one"
        );
    }
    if let Some(missing) = CriterionId::ALL.iter().find(|id| !ratings.contains_key(id)) {
        bail!("at criteria: {missing} is missing; this format needs all ten");
    }
    Ok(ratings)
}

fn rating(criterion: shape::Criterion) -> anyhow::Result<Rating> {
    let caps = criterion.caps.unwrap_or_default();
    let of_absence = criterion.absence_evidence.unwrap_or_default();
    let assessment = match (criterion.structural_absence, criterion.parameters) {
        (Some(true), None) if caps.is_empty() && criterion.alt.is_none() => Assessment::Absent {
            evidence: evidence(&of_absence),
        },
        (None | Some(false), Some(parameters)) if of_absence.is_empty() => Assessment::Present {
            default: Box::new(mechanism(&parameters, caps)),
            opt_in: criterion.alt.map(|alt| {
                Box::new(OptIn {
                    label: alt.label,
                    mechanism: mechanism(&alt.parameters, alt.caps),
                })
            }),
        },
        _ => bail!(
            "give either \"structural_absence\": true with \"absence_evidence\", or \"parameters\" \
             with \"caps\""
        ),
    };
    Ok(Rating {
        summary: criterion.summary,
        assessment,
        notes: criterion.notes,
    })
}

fn mechanism(parameters: &PerParam<shape::Parameter>, caps: Vec<Cap>) -> Mechanism {
    let parameters = parameters.map(|parameter| ParameterRating {
        grade: match parameter.structural_absence {
            Some(true) => Grade::Absent,
            _ => parameter.level,
        },
        status: parameter.status,
        finding: parameter.finding.clone(),
        evidence: evidence(&parameter.evidence),
        gap: parameter.gap.clone(),
    });
    Mechanism { parameters, caps }
}

fn evidence(items: &[shape::Evidence]) -> Vec<Evidence> {
    items.iter().map(|item| item.0.clone()).collect()
}

impl TryFrom<shape::EvidenceKeys> for shape::Evidence {
    type Error = &'static str;

    fn try_from(keys: shape::EvidenceKeys) -> Result<Self, Self::Error> {
        let shape::EvidenceKeys {
            file,
            lines,
            contains: quote,
            search,
            scope,
            hits,
            note,
        } = keys;
        Ok(Self(match (file, lines, search, scope, hits) {
            (Some(file), Some(lines), None, None, None) => Evidence::Lines(Citation {
                file,
                lines,
                quote,
                note,
                moved_from: None,
            }),
            (None, None, Some(command), Some(scope), Some(hits)) if quote.is_none() => {
                Evidence::Search(RecordedSearch {
                    command,
                    scope: scope::split(&scope),
                    hits,
                    note,
                    hits_after_redaction: None,
                })
            }
            _ => {
                return Err(
                    "evidence has either `file` and `lines`, or `search`, `scope` and `hits`",
                );
            }
        }))
    }
}

fn critical_gap(finding: shape::CriticalFinding) -> CriticalGap {
    CriticalGap {
        summary: finding.summary,
        criterion: finding.criterion,
        owasp: finding.owasp,
        evidence: evidence(&finding.evidence),
    }
}

fn improvement(fix: shape::Fix) -> Improvement {
    let shape::Fix {
        summary,
        criterion,
        parameter,
        from_level: from,
        to_level: to,
        playbook,
    } = fix;
    Improvement {
        summary,
        criterion,
        parameter,
        from,
        to,
        playbook,
    }
}

fn revision(entry: shape::Revision) -> Revision {
    let shape::Revision {
        criterion,
        parameter,
        from_level: from,
        to_level: to,
        reason,
    } = entry;
    Revision {
        criterion,
        parameter,
        from,
        to,
        reason,
        reviewer: None,
    }
}

fn safe_setup(setup: shape::SafeSetup) -> SafeSetup {
    let step = |step: shape::SetupStep| SetupStep {
        setup: step.setup,
        how: step.how,
        gives_you: step.gives_you,
        criterion: step.criterion,
        source: step.source,
        evidence: evidence(&step.evidence),
    };
    SafeSetup {
        intro: setup.intro,
        steps: setup.steps.into_iter().map(step).collect(),
        approving: setup.approving,
        handling: setup.handling,
    }
}
