//! Analysts make claims about a snapshot: a model with read-only tools, or rules that need none.
//!
//! Whoever makes them, claims pass the same verifier, and [`Findings`] holds only what it accepted.

pub mod desk;
pub mod model;
pub mod offline;
pub mod prompts;
pub mod revisions;
mod signs;
mod stop;
mod update;
pub mod view;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

pub use signs::signs;
pub use stop::Stop;

use crate::budget::{Gate, Limits, Spend};
use crate::card::{Edit, Revision, Samples};
use crate::rubric::{CriterionId, Rubric};
use crate::score::Points;
use crate::snapshot::Snapshot;
use crate::survey::Survey;
use crate::verify::{VerifiedClosing, VerifiedProfile, VerifiedRating};

pub type Ratings = BTreeMap<CriterionId, VerifiedRating>;

/// What an analyst is given.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub snapshot: &'a Arc<Snapshot>,
    pub survey: &'a Survey<'a>,
    pub rubric: &'a Rubric,
    /// The configuration to rate, where the user has named one.
    pub configuration: Option<&'a str>,
}

/// What an analyst has at the end, whether or not it finished.
#[derive(Debug, Default)]
pub struct Findings {
    pub profile: Option<VerifiedProfile>,
    pub ratings: Ratings,
    pub unrated: BTreeMap<CriterionId, String>,
    pub reaudit_log: Vec<Revision>,
    /// The reviewers' entries in an earlier card's log.
    pub edits: Vec<Edit>,
    pub closing: Option<VerifiedClosing>,
    pub limitations: Vec<String>,
    pub samples: Option<Samples>,
    /// For the person who runs the audit. No later prompt and no card sees them.
    pub private_notes: Vec<PrivateNote>,
    /// How many parts of claims the verifier refused on the way.
    pub refusals: u64,
    pub stop: Option<Stop>,
}

/// An exploitable defect that seems not to have been disclosed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PrivateNote {
    pub criterion: CriterionId,
    pub text: String,
}

/// How the caller bounds, stops and watches an audit. None of it changes an answer.
#[derive(Clone, Default)]
pub struct Controls {
    pub limits: Limits,
    /// Limits that this audit shares with others.
    pub shared_gates: Vec<Arc<dyn Gate>>,
    pub interrupt: CancellationToken,
    pub observer: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

impl Controls {
    fn report(&self, progress: Progress) {
        if let Some(observer) = &self.observer {
            observer(progress);
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Profile,
    Criterion(CriterionId),
    SecondPass,
    Closing,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    Working {
        stage: Stage,
        turn: u32,
    },
    /// A criterion's score is that before the second pass.
    Done {
        stage: Stage,
        score: Option<Points>,
    },
    Failed {
        stage: Stage,
        cause: String,
    },
    Retrying {
        cause: &'static str,
        pause: Duration,
    },
    Spent(Spend),
}
