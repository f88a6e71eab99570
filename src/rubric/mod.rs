//! The rubric: the vocabulary that every stage shares, and the ladders that give it meaning.
//!
//! The vocabulary is code, because cards and scores are made of it. The wording is data in
//! `rubric/`, which prompts, reports and `docs/rubric.md` all draw on.

mod brief;
mod cap;
mod criterion;
mod ladders;
mod level;
mod load;
mod method;
mod parameter;
mod profile;
#[cfg(test)]
mod tests;

pub use cap::CapId;
pub use criterion::CriterionId;
pub use ladders::{CapRule, Criterion, Ladder, Wording};
pub use level::{Grade, Level};
pub use load::read_versioned;
pub use method::Method;
pub use parameter::{Param, PerParam};
pub use profile::{Category, Kind, Presence, Surface};

use crate::assets::Assets;

/// A whole rubric. Loading refuses one with a part missing, so no look-up can fail.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Rubric {
    #[serde(skip)]
    assets: Assets,
    method: Method,
    /// In the order of [`CriterionId`].
    criteria: Vec<Criterion>,
    /// In the order of [`CapId`].
    caps: Vec<CapRule>,
}

impl Rubric {
    /// Every file of the rubric, the survey's queries and the offline rules among them.
    pub fn assets(&self) -> &Assets {
        &self.assets
    }

    pub fn digest(&self) -> String {
        self.assets.digest()
    }

    pub fn method(&self) -> &Method {
        &self.method
    }

    pub fn criterion(&self, id: CriterionId) -> &Criterion {
        &self.criteria[id as usize]
    }

    pub fn cap(&self, id: CapId) -> &CapRule {
        &self.caps[id as usize]
    }

    pub fn ladder(&self, id: CriterionId, param: Param, kind: Kind) -> &Ladder {
        let criterion = self.criterion(id);
        match (kind, param, &criterion.server_strength) {
            (Kind::ToolServer, Param::S, Some(server)) => server,
            _ => &criterion.ladders[param],
        }
    }
}
