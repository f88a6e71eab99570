//! Who rated each criterion of an updated card, and at which commit.
//!
//! It stands on the card as sentences, which every format keeps, and the next update reads them
//! back. So the credit survives any number of updates. Stored cards hold these words: do not change them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use super::Update;
use crate::card::{Card, Provenance, Rater};
use crate::rubric::CriterionId;
use crate::snapshot::Pin;

const UPDATED: &str = "Updated from the card of ";
const BY_QUOTES: &str = "Citations were followed by their quotes alone from ";
const OFFLINE: &str = "offline rules";
const UNSTATED: &str = "an unstated rater";

static CREDIT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let rater = format!(
        r#"the model (?<model>".*")|the outside agent (?<agent>".*")|(?<offline>{OFFLINE})|{UNSTATED}"#
    );
    let at = "(?:commit|content) [0-9a-fA-F]+";
    Regex::new(&format!(
        r"^Rated at (?<at>{at}) by (?:{rater}): (?<criteria>C\d+(?:, C\d+)*)\.$"
    ))
    .ok()
});

#[derive(Debug, Clone, PartialEq)]
struct Credit {
    rater: Rater,
    at: String,
}

pub struct Lineage<'a, 's> {
    update: &'a Update<'s>,
    credits: BTreeMap<CriterionId, Credit>,
    rerated: Vec<CriterionId>,
}

impl<'a, 's> Lineage<'a, 's> {
    /// `rerated` are the criteria that `rater` has now given a rating.
    pub fn of(update: &'a Update<'s>, rater: &Rater, rerated: Vec<CriterionId>) -> Self {
        let mut credits = credits_of(update.earlier);
        credits.retain(|id, _| update.carried.contains_key(id));
        let now = Credit {
            rater: rater.clone(),
            at: revision_in_words(&update.trail.new.subject().pin),
        };
        credits.extend(rerated.iter().map(|id| (*id, now.clone())));
        Self {
            update,
            credits,
            rerated,
        }
    }

    /// Whether an update wrote this limitation, and will write its own in place of it.
    pub fn wrote(limitation: &str) -> bool {
        limitation.starts_with(BY_QUOTES) || read_credit(limitation).is_some()
    }

    pub fn limitations(&self) -> Vec<String> {
        let mut sentences: Vec<_> = (grouped(&self.credits, Clone::clone).iter())
            .map(|(credit, ids)| {
                format!(
                    "Rated at {} by {}: {}.",
                    credit.at,
                    rater_in_words(&credit.rater),
                    listed(ids)
                )
            })
            .collect();
        if self.update.carried.is_empty() {
            return sentences;
        }
        let earlier = self.update.earlier;
        sentences.extend(
            earlier
                .closing
                .limitations
                .iter()
                .filter(|it| it.starts_with(BY_QUOTES))
                .cloned(),
        );
        if self.update.trail.change().is_none() {
            sentences.push(format!(
                "{BY_QUOTES}{}, whose code could not be had. Changes round the quoted lines, and new code that no \
                 recorded search finds, went unnoticed.",
                revision_in_words(&earlier.subject.pin)
            ));
        }
        sentences
    }

    /// A card has one rater. Where rules gave any level it is they, so that no rule's guess passes
    /// for a model's reading; otherwise it is whoever rated most.
    pub fn provenance(&self, current: Provenance, offline_caveat: Option<String>) -> Provenance {
        let raters = grouped(&self.credits, |credit| credit.rater.clone());
        let rater = (raters.iter())
            .max_by_key(|(rater, ids)| (*rater == Rater::OfflineRules, ids.len()))
            .map_or(current.rater.clone(), |(rater, _)| rater.clone());
        let mut caveat = self.summary();
        if raters.len() > 1 {
            let shares = raters
                .iter()
                .map(|(rater, ids)| format!("{} by {}", listed(ids), rater_in_words(rater)));
            caveat.push(format!(
                "It has several raters: {}.",
                shares.collect::<Vec<_>>().join("; ")
            ));
        }
        caveat.extend(offline_caveat.filter(|_| rater == Rater::OfflineRules));
        let earlier_prompts = self.update.earlier.provenance.prompts_digest.clone();
        Provenance {
            prompts_digest: (current.prompts_digest.clone())
                .filter(|_| !self.rerated.is_empty())
                .or(earlier_prompts),
            rater,
            caveat: Some(caveat.join(" ")),
            ..current
        }
    }

    fn summary(&self) -> Vec<String> {
        let Update {
            earlier,
            trail,
            carried,
            ..
        } = self.update;
        let standing = match earlier.signature().filter(|_| earlier.digest_holds()) {
            _ if earlier.incomplete_reason().is_some() => ", which was incomplete".to_owned(),
            Some(signature) => format!(", which {} signed", json!(signature.reviewer)),
            None => String::new(),
        };
        let how = if trail.change().is_some() {
            ""
        } else {
            " by their quotes alone"
        };
        let carried: Vec<_> = carried.keys().copied().collect();
        let mut sentences = vec![
            format!(
                "{UPDATED}{}{standing}.",
                revision_in_words(&earlier.subject.pin)
            ),
            format!(
                "Carried over{how} and verified again: {}.",
                listed(&carried)
            ),
        ];
        if !self.rerated.is_empty() {
            sentences.push(format!(
                "Rated again, with no second pass: {}.",
                listed(&self.rerated)
            ));
        }
        sentences
    }
}

pub fn revision_in_words(pin: &Pin) -> String {
    match pin {
        Pin::Commit(hex) => format!("commit {hex:.12}"),
        Pin::ContentDigest(hex) => format!("content {hex:.12}"),
    }
}

/// Names are quoted as JSON strings, so that none can pass for the rest of a sentence.
pub fn rater_in_words(rater: &Rater) -> String {
    match rater {
        Rater::Model { name } => format!("the model {}", json!(name)),
        Rater::Agent { name } => format!("the outside agent {}", json!(name)),
        Rater::OfflineRules => OFFLINE.to_owned(),
        Rater::Unstated => UNSTATED.to_owned(),
    }
}

fn credits_of(card: &Card) -> BTreeMap<CriterionId, Credit> {
    let own = Credit {
        rater: card.provenance.rater.clone(),
        at: revision_in_words(&card.subject.pin),
    };
    let mut credits: BTreeMap<_, _> = card.ratings.keys().map(|id| (*id, own.clone())).collect();
    // A model writes limitations too. It does not write the caveat.
    if card
        .provenance
        .caveat
        .as_ref()
        .is_some_and(|caveat| caveat.starts_with(UPDATED))
    {
        for (credit, ids) in card
            .closing
            .limitations
            .iter()
            .filter_map(|it| read_credit(it))
        {
            credits.extend(ids.into_iter().map(|id| (id, credit.clone())));
        }
    }
    credits
}

fn read_credit(limitation: &str) -> Option<(Credit, Vec<CriterionId>)> {
    let found = CREDIT.as_ref()?.captures(limitation)?;
    let name = |group| serde_json::from_str::<String>(found.name(group)?.as_str()).ok();
    let rater = (name("model").map(|name| Rater::Model { name }))
        .or(name("agent").map(|name| Rater::Agent { name }))
        .or(found.name("offline").map(|_| Rater::OfflineRules));
    let credit = Credit {
        rater: rater.unwrap_or_default(),
        at: found.name("at")?.as_str().to_owned(),
    };
    let ids = found.name("criteria")?.as_str().split(", ");
    Some((credit, ids.filter_map(|id| id.parse().ok()).collect()))
}

/// In the order of each group's first criterion.
fn grouped<K: PartialEq>(
    credits: &BTreeMap<CriterionId, Credit>,
    key: impl Fn(&Credit) -> K,
) -> Vec<(K, Vec<CriterionId>)> {
    let mut groups: Vec<(K, Vec<CriterionId>)> = Vec::new();
    for (id, credit) in credits {
        let key = key(credit);
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, ids)) => ids.push(*id),
            None => groups.push((key, vec![*id])),
        }
    }
    groups
}

fn listed(ids: &[CriterionId]) -> String {
    match ids {
        [] => "none".to_owned(),
        ids => ids
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(", "),
    }
}
