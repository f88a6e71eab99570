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
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub complete: usize,
    pub troubled: usize,
    pub running: usize,
    pub pending: usize,
    pub charged: Charge,
    jobs: usize,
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
        for report in reports {
            let (count, effort) = match report.state {
                State::Complete => (&mut tally.complete, Some(&mut tally.sample)),
                State::Running => (&mut tally.running, Some(&mut tally.head_start)),
                State::Pending => (&mut tally.pending, Some(&mut tally.head_start)),
                State::Incomplete | State::Failed => (&mut tally.troubled, None),
            };
            *count += 1;
            if let Some(effort) = effort {
                effort.seconds += report.seconds;
                effort.charge += report.spend.charged;
            }
        }
        tally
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
        let (audits, complete) = (audits as u64, self.complete as u64);
        let Charge { tokens, cost } = self.sample.charge;
        let tokens = tokens.saturating_mul(audits).checked_div(complete)?;
        Some(Charge {
            tokens,
            cost: cost.scaled(audits, complete),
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
