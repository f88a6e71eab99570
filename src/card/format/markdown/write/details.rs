//! The ten criteria in detail.

use super::{evidence, paragraph};
use crate::card::format::markdown::escape::{LINE, prose};
use crate::card::format::markdown::{figures, wording};
use crate::card::{Assessment, Card, Mechanism, Rating};
use crate::rubric::CriterionId;
use crate::score::Availability;
use crate::snapshot::Subject;

pub fn all(card: &Card) -> Vec<String> {
    let mut blocks = vec![format!("## {}", wording::DETAILS)];
    for id in CriterionId::ALL {
        blocks.push(format!(
            "### {id} {}: {}",
            id.title(),
            figures::heading(card, id)
        ));
        if let Some(rating) = card.ratings.get(&id) {
            blocks.extend(paragraph(&rating.summary));
            blocks.push(assessment(id, rating, &card.subject).join("\n"));
        } else {
            let reason = card.unrated.get(&id).map(|reason| prose(reason, LINE));
            blocks.push(format!(
                "- **Not rated:** {}",
                reason.as_deref().unwrap_or(wording::NO_REASON)
            ));
        }
    }
    blocks
}

fn assessment(id: CriterionId, rating: &Rating, subject: &Subject) -> Vec<String> {
    let counted = rating.score(id).availability;
    let mut lines = Vec::new();
    match &rating.assessment {
        Assessment::Absent { evidence: items } => {
            lines.push(format!(
                "- **Structural absence:** {}",
                evidence::list(items, subject, LINE)
            ));
        }
        Assessment::Present {
            default,
            opt_in: None,
        } => lines.extend(parameters(default, subject)),
        Assessment::Present {
            opt_in: Some(opt_in),
            ..
        } => {
            for (availability, mechanism) in rating.mechanisms() {
                let (label, kind) = match availability {
                    Availability::Default => (wording::DEFAULT_MECHANISM.to_owned(), "default"),
                    Availability::OptIn => (prose(&opt_in.label, LINE), "alt"),
                };
                let figures = figures::mechanism(mechanism.score(id, availability));
                let mut nested = parameters(mechanism, subject);
                if availability == counted {
                    lines.push(format!("- **{label}** ({kind}; {figures}) ← counted"));
                } else {
                    lines.push(format!("- **{label}** ({kind}; {figures})"));
                    nested.extend(caps(id, availability, mechanism));
                }
                lines.extend(nested.iter().map(|line| format!("  {line}")));
            }
        }
    }
    if let Some(mechanism) = rating.mechanism(counted) {
        let caps = caps(id, counted, mechanism);
        if caps.is_empty() {
            lines.push(format!("- **Cap:** {}", figures::NO_CAP));
        }
        lines.extend(caps);
    }
    lines.extend(
        rating
            .notes
            .iter()
            .map(|notes| format!("- **Notes:** {}", prose(notes, LINE))),
    );
    lines
}

fn parameters(mechanism: &Mechanism, subject: &Subject) -> Vec<String> {
    let mut lines = Vec::new();
    for (param, rating) in mechanism.parameters.iter() {
        lines.push(format!(
            "- **{param} {}:** {} Evidence: {} ({})",
            rating.grade,
            prose(&rating.finding, LINE),
            evidence::list(&rating.evidence, subject, LINE),
            rating.status
        ));
        let gap = rating.gap.as_ref().map(|gap| prose(gap, LINE));
        lines.extend(gap.map(|gap| format!("  - *{}* {gap}", wording::NEXT_LEVEL)));
    }
    lines
}

fn caps(id: CriterionId, availability: Availability, mechanism: &Mechanism) -> Vec<String> {
    let named = mechanism
        .caps
        .iter()
        .map(|cap| (cap.id, prose(&cap.reason, LINE)));
    let implied = mechanism
        .caps_in_force(id, availability)
        .into_iter()
        .filter(|cap| mechanism.caps.iter().all(|named| named.id != *cap))
        .map(|cap| (cap, wording::implied_reason(cap).to_owned()));
    named
        .chain(implied)
        .map(|(cap, reason)| format!("- **Cap:** {cap}: {reason}"))
        .collect()
}
