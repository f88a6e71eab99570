//! A rubric's survey queries, compiled.

use super::prefilter::{MatcherId, Prefilter};
use super::reviewer::Orders;
use super::signal::{self, Matcher, Settings, Signal};
use crate::rubric::{Rubric, read_versioned};

/// Compiling takes longer than surveying a small repository, so one serves any number of surveys.
pub struct Queries {
    /// In the order of their ids.
    pub(super) signals: Vec<Signal>,
    pub(super) settings: Settings,
    pub(super) prefilter: Prefilter,
    pub(super) orders: Orders,
}

impl Queries {
    pub fn compile(rubric: &Rubric) -> anyhow::Result<Self> {
        let signals = signal::load(rubric.assets())?;
        Ok(Self {
            prefilter: Prefilter::new(&signals)?,
            settings: read_versioned(rubric.assets(), "survey/survey.toml")?,
            orders: Orders::read(rubric.assets())?,
            signals,
        })
    }

    pub(super) fn matcher(&self, (signal, position): MatcherId) -> &Matcher {
        &self.signals[signal].matchers[position]
    }
}
