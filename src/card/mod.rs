//! The scorecard as data.
//!
//! A [`Card`] holds levels, caps and evidence, and no sums: every figure is computed when it is
//! asked for, so none can go stale. Holding a `Card` proves nothing. Only the verifier can vouch for
//! one, and it does so with a type of its own.

mod closing;
mod digest;
mod evidence;
mod find;
pub mod format;
mod permalink;
mod provenance;
mod rating;
mod stated;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use closing::{
    Closing, CriticalGap, Edit, Improvement, MAX_IMPROVEMENTS, Revision, RuleOfTwo, SafeSetup,
    SetupSource, SetupStep,
};
pub use evidence::{Citation, Evidence, LineRange, MAX_EVIDENCE, RecordedSearch};
pub use find::{find, is_named_like_a_card};
pub use provenance::{NotExamined, Provenance, Rater, Samples, Signature, State};
pub use rating::{
    Assessment, Cap, CriterionScore, GapCause, Mechanism, OptIn, ParameterRating, Rating, Status,
    gap_causes,
};
pub use stated::{
    JSON_FILE, MARKDOWN_FILE, MAX_MEGABYTES, Misstatement, StatedCard, read, read_own, read_text,
};

use crate::rubric::{Category, CriterionId, Kind, Surface};
use crate::score::Total;
use crate::snapshot::Subject;
use crate::text::counted;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Card {
    pub subject: Subject,
    #[schemars(with = "String")]
    pub scored_date: jiff::civil::Date,
    pub provenance: Provenance,
    /// Missing where an audit stopped before it had established what the project is.
    pub profile: Option<Profile>,
    /// A criterion that is missing here is unrated.
    pub ratings: BTreeMap<CriterionId, Rating>,
    /// Why each unrated criterion has no rating.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unrated: BTreeMap<CriterionId, String>,
    pub reaudit_log: Vec<Revision>,
    /// The rest of the re-audit log.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    #[serde(flatten)]
    pub closing: Closing,
}

/// What the project is, and the configuration in which it is rated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    /// Cards from elsewhere do not state it.
    pub kind: Option<Kind>,
    pub description: String,
    pub category: Category,
    pub configuration: String,
    pub surface: Surface,
}

impl Card {
    pub fn score_of(&self, criterion: CriterionId) -> Option<CriterionScore> {
        self.ratings
            .get(&criterion)
            .map(|rating| rating.score(criterion))
    }

    /// Every citation and search, in the order of the Markdown.
    pub fn evidence(&self) -> impl Iterator<Item = &Evidence> {
        let steps = (self.closing.safe_setup.iter()).flat_map(|setup| &setup.steps);
        let gaps = self.closing.critical_gaps.iter();
        (steps.flat_map(|step| &step.evidence))
            .chain(gaps.flat_map(|gap| &gap.evidence))
            .chain(self.ratings.values().flat_map(Rating::evidence))
    }

    /// Why the card has a range and no total; `None` if it is complete.
    pub fn incomplete_reason(&self) -> Option<String> {
        if let State::Incomplete { reason } = &self.provenance.state {
            return Some(reason.clone());
        }
        let unrated = CriterionId::ALL.len() - self.ratings.len();
        (unrated > 0).then(|| counted(unrated, "criterion is unrated", "criteria are unrated"))
    }

    /// The state in one word. A card that lacks a rating is incomplete, whatever it calls itself.
    pub fn state_name(&self) -> &'static str {
        match (&self.provenance.state, self.total().complete()) {
            (State::Incomplete { .. }, _) | (_, None) => "incomplete",
            (State::Draft, _) => "draft",
            (State::Signed(_), _) => "signed",
            (State::Unstated, _) => "unstated",
        }
    }

    pub fn total(&self) -> Total {
        let scores: Vec<_> = self
            .ratings
            .iter()
            .map(|(id, rating)| rating.score(*id).counted.score)
            .collect();
        Total::of(
            &scores,
            !matches!(self.provenance.state, State::Incomplete { .. }),
        )
    }
}
