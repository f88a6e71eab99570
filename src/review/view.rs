//! A desk as the page gets it. `web/review/types.js` describes the same shapes for the page, which
//! computes no figure itself.

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::desk::Desk;
use super::edit::lacking;
use super::queue::Entry;
use crate::card::{Card, Rating};
use crate::report::Standing;
use crate::rubric::{CapId, CriterionId, Kind, PerParam, Rubric};
use crate::score::{Availability, Total};

pub fn audit(desk: &Desk, rubric: &Rubric) -> Value {
    let (card, queue) = (desk.card(), desk.queue());
    let has_other_rubric =
        (card.provenance.rubric_digest.as_ref()).is_some_and(|digest| *digest != rubric.digest());
    json!({
        "revision": desk.revision(),
        "summary": summary(desk, &queue),
        "card": card,
        "incomplete": card.incomplete_reason(),
        "lacking": lacking(card),
        "has_other_rubric": has_other_rubric,
        "criteria": CriterionId::ALL.map(|id| criterion(id, card, rubric)),
        "parameters": rubric.method().parameters,
        "queue": queue,
        "undo": desk.progress.last().map(|step| &step.summary),
    })
}

pub fn summary(desk: &Desk, queue: &[Entry]) -> Value {
    let card = desk.card();
    let (score, band) = match card.total() {
        Total::Complete(total) => (total.to_string(), Some(total.band())),
        Total::Incomplete { low, high } => (format!("{low}–{high}"), None),
    };
    json!({
        "title": card.subject.name,
        "standing": Standing::of(card),
        "score": score,
        "band": band,
        "items": queue.len(),
        "accepted": queue.iter().filter(|entry| entry.accepted).count(),
        "flagged": queue.iter().filter(|entry| !entry.accepted && !entry.flags.is_empty()).count(),
    })
}

fn criterion(id: CriterionId, card: &Card, rubric: &Rubric) -> Value {
    let kind = card
        .profile
        .as_ref()
        .and_then(|profile| profile.kind)
        .unwrap_or(Kind::Agent);
    let (wording, figures) = (rubric.criterion(id), card.score_of(id));
    let caps = CapId::iter().filter(|cap| cap.applies_to(id) && *cap != CapId::WorstCase);
    let in_force = |rating: &Rating| -> Vec<_> {
        let of_each = rating.mechanisms().flat_map(|(availability, mechanism)| {
            mechanism
                .caps_in_force(id, availability)
                .into_iter()
                .map(move |cap| (availability, cap))
        });
        of_each.map(|(availability, cap)| json!({ "opt_in": availability == Availability::OptIn, "rule": rubric.cap(cap) })).collect()
    };
    json!({
        "id": id,
        "title": id.title(),
        "question": wording.question,
        "absent": wording.absent.as_ref().unwrap_or(&rubric.method().absent),
        "advice": wording.notes.iter().chain(&wording.close_calls).collect::<Vec<_>>(),
        "ladders": PerParam::from_fn(|param| rubric.ladder(id, param, kind)),
        "caps": caps.map(|cap| rubric.cap(cap)).collect::<Vec<_>>(),
        "caps_in_force": card.ratings.get(&id).map(in_force).unwrap_or_default(),
        "score": figures.map(|figures| figures.counted.score.to_string()),
        "opt_in_counts": figures.is_some_and(|figures| figures.availability == Availability::OptIn),
    })
}
