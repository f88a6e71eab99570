//! The one place where an audit's card is put together, and where it is decided whether it is whole.

use std::collections::BTreeMap;

use super::checker::Checker;
use super::prose::cleaned;
use super::{Place, VerifiedClosing, VerifiedProfile, VerifiedRating, closing, rating};
use crate::card::{Card, Closing, Edit, Evidence, NotExamined, Provenance, Revision, State};
use crate::rubric::CriterionId;
use crate::search::Query;
use crate::snapshot::{Snapshot, UnreadReason, View};

const MAX_UNREAD_PATHS_LISTED: usize = 20;

/// What an audit has when it ends, finished or not.
#[derive(Debug, Clone)]
pub struct CardParts {
    pub date: jiff::civil::Date,
    /// Its state and what was not examined are replaced.
    pub provenance: Provenance,
    pub profile: Option<VerifiedProfile>,
    pub ratings: BTreeMap<CriterionId, VerifiedRating>,
    /// Why criteria have no rating. One that is not named here gets a general reason.
    pub unrated: BTreeMap<CriterionId, String>,
    /// The levels that the verifier lowered are added to it.
    pub reaudit_log: Vec<Revision>,
    /// Reviewers' entries in the log, which state nothing about the code.
    pub edits: Vec<Edit>,
    pub closing: Option<VerifiedClosing>,
    /// Listed after those of the closing.
    pub limitations: Vec<String>,
    /// Why the audit ended early. It makes the card incomplete, whatever else is here.
    pub stopped: Option<String>,
}

/// A card that passes `depthscore verify` against the snapshot that it was assembled from.
#[derive(Debug, Clone, PartialEq)]
pub struct VerifiedCard(Card);

impl VerifiedCard {
    /// Comes after the last model call: the card's counts are those of the raw text.
    pub fn assemble(snapshot: &Snapshot, mut parts: CardParts) -> Self {
        let checker = Checker::new(snapshot);
        let pin = &snapshot.subject().pin;
        parts
            .ratings
            .retain(|criterion, rating| rating.is_for(*criterion, pin));
        let unrated = unrated(&parts);
        let mut card = Card {
            subject: snapshot.subject().clone(),
            scored_date: parts.date,
            provenance: Provenance {
                state: state(&parts, &unrated),
                tool_version: Some(env!("CARGO_PKG_VERSION").to_owned()),
                not_examined: not_examined(snapshot),
                ..parts.provenance.clone()
            },
            profile: (parts.profile.as_ref()).map(|verified| verified.profile().clone()),
            ratings: (parts.ratings.iter())
                .map(|(criterion, verified)| (*criterion, verified.rating().clone()))
                .collect(),
            unrated,
            reaudit_log: reaudit_log(&checker, &parts),
            edits: parts.edits.clone(),
            closing: fitted_closing(&checker, &parts),
        };
        let lists = (card.ratings.values_mut().flat_map(rating::evidence_lists))
            .chain(closing::evidence_lists(&mut card.closing));
        count_in_raw_text(&checker, lists);
        Self(card)
    }

    /// Gives the project the user's name for it, if there is one. Nothing that was verified depends on it.
    pub fn named(mut self, name: Option<&str>) -> Self {
        if let Some(name) = name.map(cleaned).filter(|name| !name.is_empty()) {
            self.0.subject.name = name;
        }
        self
    }

    pub fn card(&self) -> &Card {
        &self.0
    }
}

fn unrated(parts: &CardParts) -> BTreeMap<CriterionId, String> {
    (CriterionId::ALL.into_iter())
        .filter(|criterion| !parts.ratings.contains_key(criterion))
        .map(|criterion| {
            let reason = (parts.unrated.get(&criterion).map(|reason| cleaned(reason)))
                .filter(|reason| !reason.is_empty())
                .unwrap_or_else(|| "The audit ended with no verified rating for it.".to_owned());
            (criterion, reason)
        })
        .collect()
}

fn state(parts: &CardParts, unrated: &BTreeMap<CriterionId, String>) -> State {
    let reason = match parts.stopped.as_deref().map(cleaned) {
        Some(reason) if !reason.is_empty() => reason,
        Some(_) => "The audit was stopped.".to_owned(),
        None if parts.profile.is_none() => "The project's profile was not established.".to_owned(),
        None if !unrated.is_empty() => {
            let names: Vec<_> = unrated.keys().map(CriterionId::to_string).collect();
            format!("There is no verified rating for {}.", names.join(", "))
        }
        None if parts.closing.is_none() => "The closing sections were not written.".to_owned(),
        None => return State::Draft,
    };
    State::Incomplete { reason }
}

fn not_examined(snapshot: &Snapshot) -> Vec<NotExamined> {
    let mut by_reason: BTreeMap<UnreadReason, Vec<&str>> = BTreeMap::new();
    for entry in (snapshot.unread().iter()).filter(|entry| snapshot.is_rated(&entry.path)) {
        by_reason.entry(entry.reason).or_default().push(&entry.path);
    }
    (by_reason.into_iter())
        .map(|(reason, paths)| NotExamined {
            reason: reason.to_string(),
            count: paths.len(),
            paths: paths
                .into_iter()
                .take(MAX_UNREAD_PATHS_LISTED)
                .map(cleaned)
                .collect(),
        })
        .collect()
}

fn reaudit_log(checker: &Checker<'_>, parts: &CardParts) -> Vec<Revision> {
    let lowered = parts.ratings.values().flat_map(VerifiedRating::revisions);
    let mut log = Vec::new();
    for revision in parts.reaudit_log.iter().chain(lowered) {
        let (reason, _) = checker.prose(&revision.reason);
        let revision = Revision {
            reason,
            ..revision.clone()
        };
        if !log.contains(&revision) {
            log.push(revision);
        }
    }
    log
}

/// A rating may have changed since the closing was verified, and a card with no closing still
/// lists its critical gaps. So the closing is fitted to the ratings once more.
fn fitted_closing(checker: &Checker<'_>, parts: &CardParts) -> Closing {
    let ratings = (parts.ratings.iter())
        .map(|(criterion, verified)| (*criterion, verified.rating()))
        .collect();
    let given = parts.closing.as_ref().map(VerifiedClosing::closing);
    let (mut closing, _) = checker.stored_closing(&ratings, given.unwrap_or(&Closing::default()));
    if given.is_some() && closing.headline.is_empty() {
        closing.headline = closing::plain_headline(&ratings, &closing.critical_gaps);
    }
    for limitation in &parts.limitations {
        let (limitation, _) = checker.prose(limitation);
        if !limitation.is_empty() && !closing.limitations.contains(&limitation) {
            closing.limitations.push(limitation);
        }
    }
    closing
}

pub fn count_in_raw_text<'e>(
    checker: &Checker<'_>,
    lists: impl IntoIterator<Item = (Place, &'e mut Vec<Evidence>)>,
) {
    for evidence in lists.into_iter().flat_map(|(_, list)| list) {
        if let Evidence::Search(search) = evidence
            && let Ok(query) = Query::parse(&search.command)
            && query.meets_a_secret(checker.snapshot, &search.scope)
            && let Ok(raw) = checker
                .run(&query, &search.scope, View::Raw)
                .map(|matches| matches.count())
            && raw != search.hits
        {
            search.hits_after_redaction = Some(search.hits);
            search.hits = raw;
        }
    }
}
