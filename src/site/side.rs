//! One side of the compare page. It is a script, as a page opened from `file://` can fetch no JSON.

use serde_json::{Value, json};

use crate::card::Card;
use crate::report::html::{Overview, make_showable};
use crate::rubric::CriterionId;

/// `Side` in `web/site/compare.js` is the type of what this hands over.
pub fn script(slug: &str, card: &Card, overview: &Overview) -> anyhow::Result<String> {
    let mut side = json!({
        "slug": slug,
        "overview": overview,
        "configuration": card.profile.as_ref().map(|profile| &profile.configuration),
        "headline": card.closing.headline,
        "gaps": card.closing.critical_gaps.iter().map(|gap| &gap.summary).collect::<Vec<_>>(),
        "criteria": CriterionId::ALL.map(|id| words(card, id)),
    });
    make_showable(&mut side);
    let detail = serde_json::to_string(&side)?.replace('<', "\\u003c");
    Ok(format!(
        "document.dispatchEvent(new CustomEvent(\"depthscore-side\", {{ detail: {detail} }}));\n"
    ))
}

fn words(card: &Card, id: CriterionId) -> Value {
    let Some(rating) = card.ratings.get(&id) else {
        return json!({ "summary": card.unrated.get(&id), "findings": [] });
    };
    let counted = rating.mechanism(rating.score(id).availability);
    let parameters = counted
        .iter()
        .flat_map(|mechanism| mechanism.parameters.iter());
    let findings: Vec<_> = parameters
        .map(
            |(param, rated)| json!({ "param": param, "grade": rated.grade, "text": rated.finding }),
        )
        .collect();
    json!({ "summary": rating.summary, "findings": findings })
}
