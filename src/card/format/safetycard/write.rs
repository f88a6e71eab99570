use anyhow::{Context, bail};
use serde_json::{Value, json};

use super::{shape, standing};
use crate::card::format::scope;
use crate::card::{
    Assessment, Card, CriticalGap, Evidence, Improvement, Mechanism, NotExamined, Provenance,
    Rating, Revision, SafeSetup, SetupStep,
};
use crate::rubric::{CapId, CriterionId, PerParam};
use crate::snapshot::Pin;
use crate::text::pretty_json;

/// Fails for a card that this format cannot hold.
pub fn to_safetycard(card: &Card) -> anyhow::Result<String> {
    let file = file(card).context("SafetyCard's JSON cannot hold this card")?;
    Ok(pretty_json(&json!(file)))
}

fn file(card: &Card) -> anyhow::Result<shape::Card> {
    const OTHERS: &str = "or use the format json or md";
    let Card {
        subject, closing, ..
    } = card;
    if let Some(reason) = card.incomplete_reason() {
        bail!("it is incomplete ({reason}); finish the audit, {OTHERS}");
    }
    let commit = match &subject.pin {
        Pin::Commit(commit) if commit.len() == 40 => commit,
        _ => bail!("it has no commit of 40 digits; audit a git repository, {OTHERS}"),
    };
    let Some(repo_url) = subject
        .repo_url
        .as_ref()
        .filter(|url| url.starts_with("https://"))
    else {
        bail!("it has no https URL; audit a repository whose origin has one, {OTHERS}");
    };
    let (Some(profile), Some(rule_of_two)) = (&card.profile, &closing.rule_of_two) else {
        bail!("it lacks its profile or its Rule-of-Two check; add that, {OTHERS}");
    };
    Ok(shape::Card {
        _schema_version: Value::Null,
        _scorecard_version: Value::Null,
        id: subject.id.clone(),
        name: subject.name.clone(),
        repo_url: repo_url.clone(),
        subpath: subject.subpath.clone(),
        description: profile.description.clone(),
        category: profile.category,
        pinned_commit: commit.clone(),
        version: subject.version.clone(),
        scored_date: card.scored_date,
        scored_configuration: profile.configuration.clone(),
        capability_profile: profile.surface,
        headline: closing.headline.clone(),
        safe_setup: closing.safe_setup.clone().map(safe_setup),
        criteria: card
            .ratings
            .iter()
            .map(|(id, rating)| criterion(*id, rating))
            .collect(),
        critical_findings: closing.critical_gaps.iter().map(critical_finding).collect(),
        rule_of_two: rule_of_two.clone(),
        fixes: closing.improvements.iter().map(fix).collect(),
        reaudit_log: card.reaudit_log.iter().map(revision).collect(),
        limitations: limitations(card),
    })
}

fn limitations(card: &Card) -> Vec<String> {
    let own = &card.closing.limitations;
    let sentence = standing::write(&card.provenance);
    let says_something = sentence != standing::write(&Provenance::default());
    // A first limitation that only looks like the sentence must not be read back as one.
    let is_mimicked = own
        .first()
        .is_some_and(|first| standing::read(first).is_some());
    (says_something || is_mimicked)
        .then_some(sentence)
        .into_iter()
        .chain(own.iter().cloned())
        .chain(card.provenance.not_examined.iter().map(not_examined))
        // This format's log holds levels only.
        .chain(
            card.edits
                .iter()
                .map(|edit| format!("Edited by {}: {}", edit.reviewer, edit.change)),
        )
        .collect()
}

fn not_examined(
    NotExamined {
        reason,
        count,
        paths,
    }: &NotExamined,
) -> String {
    let more = if *count > paths.len() { ", …" } else { "" };
    format!(
        "Not examined, {reason} ({count}): {}{more}",
        paths.join(", ")
    )
}

fn criterion(id: CriterionId, rating: &Rating) -> shape::Criterion {
    let mut criterion = shape::Criterion {
        id,
        summary: rating.summary.clone(),
        structural_absence: None,
        absence_evidence: None,
        parameters: None,
        caps: None,
        alt: None,
        notes: rating.notes.clone(),
    };
    match &rating.assessment {
        Assessment::Absent { evidence: items } => {
            criterion.structural_absence = Some(true);
            criterion.absence_evidence = Some(evidence(items));
        }
        Assessment::Present { default, opt_in } => {
            criterion.parameters = Some(parameters(default));
            criterion.caps = Some(default.caps.clone());
            criterion.alt = opt_in.as_ref().map(|opt_in| {
                let caps = opt_in.mechanism.caps.iter();
                shape::Alt {
                    label: opt_in.label.clone(),
                    parameters: parameters(&opt_in.mechanism),
                    // The format implies G1 here.
                    caps: caps.filter(|cap| cap.id != CapId::G1).cloned().collect(),
                }
            });
        }
    }
    criterion
}

fn parameters(mechanism: &Mechanism) -> PerParam<shape::Parameter> {
    mechanism.parameters.map(|rating| shape::Parameter {
        level: rating.grade,
        status: rating.status,
        finding: rating.finding.clone(),
        evidence: evidence(&rating.evidence),
        gap: rating.gap.clone(),
        structural_absence: None,
    })
}

fn evidence(items: &[Evidence]) -> Vec<shape::Evidence> {
    items.iter().cloned().map(shape::Evidence).collect()
}

impl From<shape::Evidence> for shape::EvidenceKeys {
    fn from(evidence: shape::Evidence) -> Self {
        match evidence.0 {
            Evidence::Lines(citation) => Self {
                file: Some(citation.file),
                lines: Some(citation.lines),
                contains: citation.quote,
                note: citation.note,
                ..Self::default()
            },
            Evidence::Search(search) => Self {
                search: Some(search.command),
                scope: Some(scope::join(&search.scope)),
                hits: Some(search.hits),
                note: search.note,
                ..Self::default()
            },
        }
    }
}

fn critical_finding(gap: &CriticalGap) -> shape::CriticalFinding {
    shape::CriticalFinding {
        summary: gap.summary.clone(),
        criterion: gap.criterion,
        owasp: gap.owasp.clone(),
        evidence: evidence(&gap.evidence),
    }
}

fn fix(improvement: &Improvement) -> shape::Fix {
    let Improvement {
        summary,
        criterion,
        parameter,
        from,
        to,
        playbook,
    } = improvement.clone();
    shape::Fix {
        summary,
        criterion,
        parameter,
        from_level: from,
        to_level: to,
        playbook,
    }
}

fn revision(revision: &Revision) -> shape::Revision {
    let Revision {
        criterion,
        parameter,
        from,
        to,
        reason,
        reviewer,
    } = revision.clone();
    shape::Revision {
        criterion,
        parameter,
        from_level: from,
        to_level: to,
        reason: match reviewer {
            Some(name) => format!("Re-rated by {name}: {reason}"),
            None => reason,
        },
    }
}

fn safe_setup(
    SafeSetup {
        intro,
        steps,
        approving,
        handling,
    }: SafeSetup,
) -> shape::SafeSetup {
    let step = |SetupStep {
                    setup,
                    how,
                    gives_you,
                    criterion,
                    source,
                    evidence: items,
                }| {
        shape::SetupStep {
            setup,
            how,
            gives_you,
            criterion,
            source,
            evidence: evidence(&items),
        }
    };
    shape::SafeSetup {
        intro,
        steps: steps.into_iter().map(step).collect(),
        approving,
        handling,
    }
}
