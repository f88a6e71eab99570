//! What a reviewer has to check, with what most needs a person first.

use serde::Serialize;
use serde_json::json;

use super::item::Item;
use super::private::{Detail, is_named_in};
use super::progress::Marks;
use crate::card::{Card, Evidence, GapCause, Status};
use crate::rubric::{Grade, Level};
use crate::score::Availability;
use crate::text::digest;

/// Why an item needs a closer look, the most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Flag {
    Missing,
    /// It resembles a detail that was made private, or cites lines that the private notes name.
    Echo,
    Absent,
    High,
    Cap,
    /// Independent samples disagreed on it.
    Disputed,
    Inferred,
    Moved,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    #[serde(rename = "id")]
    pub item: Item,
    pub flags: Vec<Flag>,
    pub texts: Vec<(String, String)>,
    /// `None` where the item takes none.
    pub evidence: Option<Vec<Evidence>>,
    /// Of all that accepting the item vouches for. When it changes, the item is due again.
    pub digest: String,
    pub accepted: bool,
}

/// Flagged items come first. Those of one criterion stay together, since they share their code.
pub fn queue(card: &Card, marks: &Marks, notes: &str) -> Vec<Entry> {
    let mut scratch = card.clone();
    let mut entries: Vec<Entry> = (Item::all(card).into_iter())
        .map(|item| entry(item, &mut scratch, marks, notes))
        .collect();
    let group = |item: Item| item.criterion(card);
    let flagged: Vec<_> = (entries.iter())
        .filter_map(|entry| Some((group(entry.item), *entry.flags.first()?)))
        .collect();
    entries.sort_by_cached_key(|entry| {
        let in_group = flagged
            .iter()
            .filter(|(other, _)| *other == group(entry.item));
        let urgency = in_group.map(|(_, flag)| *flag).min();
        let place = (group(entry.item).is_none(), urgency, group(entry.item));
        (entry.flags.is_empty(), entry.flags.first().map(|_| place))
    });
    entries
}

fn entry(item: Item, card: &mut Card, marks: &Marks, notes: &str) -> Entry {
    let texts: Vec<_> = (item.texts(card).iter())
        .map(|text| (text.label.clone(), text.get().to_owned()))
        .collect();
    let evidence = item.evidence(card).cloned();
    let mut flags = flags(item, card);
    let echoes = |detail: &Detail| texts.iter().any(|(_, text)| detail.is_echoed_in(text));
    let is_echo = marks.private.iter().any(echoes)
        || evidence
            .iter()
            .flatten()
            .any(|each| is_named_in(each, notes));
    let is_moved = |each: &Evidence| matches!(each, Evidence::Lines(citation) if citation.moved_from.is_some());
    flags.extend(is_echo.then_some(Flag::Echo));
    flags.extend(
        evidence
            .iter()
            .flatten()
            .any(is_moved)
            .then_some(Flag::Moved),
    );
    flags.sort();
    let premises = premises(item, card);
    let digest = format!(
        "{:.16}",
        digest([json!([card.subject.pin, texts, evidence, is_echo, premises]).to_string()])
    );
    let accepted = marks.accepted.get(&item.to_string()) == Some(&digest);
    Entry {
        item,
        flags,
        texts,
        evidence,
        digest,
        accepted,
    }
}

fn is_disputed(item: Item, card: &Card) -> bool {
    let samples = |criterion| card.provenance.samples.as_ref()?.disputed.get(&criterion);
    match item {
        Item::Criterion(criterion) => samples(criterion).is_some(),
        Item::Parameter(criterion, _, param) => samples(criterion).is_some_and(|levels| {
            levels
                .windows(2)
                .any(|pair| pair[0][param] != pair[1][param])
        }),
        _ => false,
    }
}

fn flags(item: Item, card: &mut Card) -> Vec<Flag> {
    let disputed = (Flag::Disputed, is_disputed(item, card));
    let flags = match item {
        Item::Parameter(..) => item.parameter(card).map_or_else(Vec::new, |rating| {
            vec![
                (Flag::Absent, rating.grade == Grade::Absent),
                (Flag::High, rating.grade.level() >= Some(Level::L3)),
                (Flag::Inferred, rating.status == Status::Inferred),
            ]
        }),
        Item::Criterion(criterion) => match card.ratings.get(&criterion) {
            None => vec![(Flag::Missing, true)],
            Some(rating) => {
                // Other caps are flagged at their gap, or are no judgement: G1 on an opt-in mechanism.
                let is_capped = rating.mechanisms().any(|(availability, mechanism)| {
                    let caps = mechanism.caps_in_force(criterion, availability);
                    caps.iter()
                        .any(|cap| cap.is_critical() == (availability == Availability::OptIn))
                });
                vec![(Flag::Absent, rating.is_absent()), (Flag::Cap, is_capped)]
            }
        },
        // A cap has no evidence of its own. Its gap has.
        Item::Gap(_) => {
            let causes = item
                .criterion(card)
                .and_then(|id| Some(card.ratings.get(&id)?.gap_causes(id)));
            vec![(
                Flag::Cap,
                causes
                    .iter()
                    .flatten()
                    .any(|cause| matches!(cause, GapCause::Cap(_))),
            )]
        }
        Item::Headline => vec![(Flag::Missing, card.closing.headline.is_empty())],
        Item::RuleOfTwo => vec![(Flag::Missing, card.closing.rule_of_two.is_none())],
        _ => Vec::new(),
    };
    flags
        .into_iter()
        .chain([disputed])
        .filter_map(|(flag, is_set)| is_set.then_some(flag))
        .collect()
}

/// What an item's words rest on, beside its evidence: a summary is due again when a level changes.
fn premises(item: Item, card: &mut Card) -> serde_json::Value {
    let causes = |card: &Card, id| {
        card.ratings
            .get(&id)
            .map(|rating| format!("{:?}", rating.gap_causes(id)))
    };
    match item {
        Item::Parameter(..) => json!(item.parameter(card)),
        Item::Criterion(id) => json!(card.ratings.get(&id).map(|rating| {
            rating
                .mechanisms()
                .map(|(_, mechanism)| mechanism.grades())
                .collect::<Vec<_>>()
        })),
        Item::Gap(_) => json!(item.criterion(card).map(|id| causes(card, id))),
        Item::Headline => json!(
            card.ratings
                .keys()
                .map(|id| causes(card, *id))
                .collect::<Vec<_>>()
        ),
        Item::RuleOfTwo => json!(card.closing.rule_of_two),
        Item::Improvements => json!(card.closing.improvements),
        Item::Profile => json!(card.profile),
        Item::Setup | Item::Step(_) | Item::Limitations | Item::Log => json!(null),
    }
}
