//! What a batch tells whoever watches it, and what it expects of the rest.

use std::sync::Arc;
use std::time::Duration;

use super::{Report, State};
use crate::analyst::Progress;
use crate::budget::Charge;

pub type Watcher = Arc<dyn Fn(Event<'_>) + Send + Sync>;

/// `row` is the same in all events about one audit.
pub enum Event<'a> {
    Began(Tally),
    Started {
        row: usize,
        report: &'a Report,
    },
    Working {
        row: usize,
        progress: Progress,
    },
    /// A row that gets a second try ends twice.
    Ended {
        row: usize,
        report: &'a Report,
        tally: Tally,
    },
    Warning {
        report: &'a Report,
        text: &'a str,
    },
    /// A row that was started has no result to tell of, as when its worker left.
    #[cfg(feature = "temporal")]
    Left {
        row: usize,
    },
    /// Of the batch as a whole.
    #[cfg(feature = "temporal")]
    Note(&'a str),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub complete: usize,
    pub troubled: usize,
    pub running: usize,
    pub pending: usize,
    pub charged: Charge,
    pub(super) jobs: usize,
    /// What the complete audits took together.
    sample: Effort,
    /// What the running and pending ones have taken already.
    head_start: Effort,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Effort {
    pub seconds: f64,
    pub charge: Charge,
}

impl Tally {
    pub fn of<'a>(
        reports: impl IntoIterator<Item = &'a Report>,
        charged: Charge,
        jobs: usize,
    ) -> Self {
        let mut tally = Self {
            charged,
            jobs,
            ..Self::default()
        };
        reports.into_iter().for_each(|report| tally.add(report));
        tally
    }

    pub(super) fn add(&mut self, report: &Report) {
        let (count, effort) = self.column_of(report);
        *count += 1;
        if let Some(effort) = effort {
            effort.seconds += report.seconds;
            effort.charge += report.spend.charged;
        }
    }

    pub(super) fn remove(&mut self, report: &Report) {
        let (count, effort) = self.column_of(report);
        *count = count.saturating_sub(1);
        if let Some(effort) = effort {
            effort.seconds -= report.seconds;
            effort.charge = effort.charge.minus(report.spend.charged);
        }
    }

    fn column_of(&mut self, report: &Report) -> (&mut usize, Option<&mut Effort>) {
        match report.state {
            State::Complete => (&mut self.complete, Some(&mut self.sample)),
            State::Running => (&mut self.running, Some(&mut self.head_start)),
            State::Pending => (&mut self.pending, Some(&mut self.head_start)),
            State::Incomplete | State::Failed => (&mut self.troubled, None),
        }
    }

    pub fn left(&self) -> usize {
        self.running + self.pending
    }

    pub fn ended(&self) -> usize {
        self.complete + self.troubled
    }

    pub fn rows(&self) -> usize {
        self.ended() + self.left()
    }

    /// What so many audits would be charged, going by the complete ones.
    pub fn usual_charge(&self, audits: usize) -> Option<Charge> {
        (self.complete > 0).then(|| {
            self.sample
                .charge
                .scaled(audits as u64, self.complete as u64)
        })
    }

    /// The time and the charge that are still to come.
    pub fn outlook(&self) -> Option<(Duration, Charge)> {
        let charge = self
            .usual_charge(self.left())
            .filter(|_| self.left() > 0)?
            .minus(self.head_start.charge);
        let work = self.sample.seconds / self.complete as f64 * self.left() as f64
            - self.head_start.seconds;
        let seconds = work / self.jobs.clamp(1, self.left()) as f64;
        Some((
            Duration::try_from_secs_f64(seconds).unwrap_or_default(),
            charge,
        ))
    }
}
