//! A rubric's survey queries, compiled.
//!
//! Compiling takes longer than surveying a small repository, and a batch surveys thousands by one
//! rubric. So the queries of the last rubric are kept.

use std::sync::{Arc, Mutex, PoisonError};

use super::prefilter::Prefilter;
use super::signal::{self, Settings, Signal, read_versioned};
use crate::rubric::Rubric;

static LAST: Mutex<Option<(String, Arc<Queries>)>> = Mutex::new(None);

pub struct Queries {
    /// In the order of their ids.
    pub signals: Vec<Signal>,
    pub settings: Settings,
    pub prefilter: Prefilter,
}

impl Queries {
    pub fn of(rubric: &Rubric) -> anyhow::Result<Arc<Self>> {
        let digest = rubric.digest();
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, queries)) = last.as_ref().filter(|(known, _)| *known == digest) {
            return Ok(Arc::clone(queries));
        }
        let signals = signal::load(rubric.assets())?;
        let queries = Arc::new(Self {
            prefilter: Prefilter::new(&signals)?,
            settings: read_versioned(rubric.assets(), "survey/survey.toml")?,
            signals,
        });
        *last = Some((digest, Arc::clone(&queries)));
        Ok(queries)
    }
}
