//! A batch's progress on stderr: bars on a terminal, and plain lines in a log.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::report::{amount, outlook, result};
use crate::analyst::{Progress, Stage};
use crate::batch::progress::{Event, Tally};
use crate::budget::Charge;
use crate::cli::output;
use crate::rubric::CriterionId;
use crate::text::{counted, printable};

/// The profile, the criteria, the second pass and the closing.
const STAGES: u64 = CriterionId::ALL.len() as u64 + 3;
const MOST_BARS: usize = 16;

pub struct Display {
    bars: MultiProgress,
    overall: ProgressBar,
    live: Mutex<Live>,
}

#[derive(Default)]
struct Live {
    tally: Tally,
    audits: HashMap<usize, Audit>,
}

struct Audit {
    bar: ProgressBar,
    /// As the tally has it.
    counted: Charge,
    charged: Charge,
}

fn bar(template: &str, length: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::hidden().with_style(style.progress_chars("━╸ "));
    bar.set_length(length);
    bar
}

impl Display {
    pub fn new() -> Self {
        let overall = bar(
            "{spinner:.cyan} {elapsed:>3} {bar:20.green} {pos}/{len} {wide_msg}",
            0,
        );
        Self {
            bars: MultiProgress::new(),
            overall,
            live: Mutex::default(),
        }
    }

    pub fn show(&self, event: Event<'_>) {
        let mut live = self.live.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Began(tally) => {
                live.tally = tally;
                let rows = counted(tally.rows(), "target", "targets");
                self.say(&format!(
                    "{rows}: {} complete already, {} to do.",
                    tally.complete,
                    tally.left()
                ));
                if !self.bars.is_hidden() {
                    self.bars
                        .add(self.overall.clone())
                        .enable_steady_tick(Duration::from_millis(120));
                }
            }
            Event::Started { row, report } => {
                let bar = bar("  {prefix:28!} {bar:13.cyan} {wide_msg:.dim}", STAGES)
                    .with_prefix(printable(&report.name).into_owned());
                if !self.bars.is_hidden()
                    && live
                        .audits
                        .values()
                        .filter(|audit| !audit.bar.is_hidden())
                        .count()
                        < MOST_BARS
                {
                    self.bars.insert_from_back(1, bar.clone()).tick();
                }
                live.audits.insert(
                    row,
                    Audit {
                        bar,
                        counted: report.spend.charged,
                        charged: report.spend.charged,
                    },
                );
            }
            Event::Working { row, progress } => live
                .audits
                .get_mut(&row)
                .into_iter()
                .for_each(|audit| audit.show(&progress)),
            Event::Ended { row, report, tally } => {
                live.tally = tally;
                self.forget(&mut live, row);
                self.refresh(&live);
                let figures = Some(live.figures())
                    .filter(|figures| self.bars.is_hidden() && !figures.is_empty());
                let figures = figures
                    .map(|figures| format!(" ({figures})"))
                    .unwrap_or_default();
                self.say(&format!(
                    "[{}/{}] {}: {}{figures}",
                    tally.ended(),
                    tally.rows(),
                    report.name,
                    result(report)
                ));
            }
            Event::Warning { report, text } => self
                .bars
                .suspend(|| output::warning(&format!("{}: {text}", report.name))),
            #[cfg(feature = "temporal")]
            Event::Left { row } => self.forget(&mut live, row),
            #[cfg(feature = "temporal")]
            Event::Note(text) => self.say(text),
        }
        self.refresh(&live);
    }

    fn forget(&self, live: &mut Live, row: usize) {
        if let Some(audit) = live.audits.remove(&row) {
            audit.bar.finish_and_clear();
            self.bars.remove(&audit.bar);
        }
    }

    fn refresh(&self, live: &Live) {
        self.overall.set_length(live.tally.rows() as u64);
        self.overall.set_position(live.tally.ended() as u64);
        self.overall.set_message(live.figures());
    }

    fn say(&self, line: &str) {
        self.bars.suspend(|| output::note(line));
    }

    pub fn clear(&self) {
        self.overall.finish_and_clear();
        let _ = self.bars.clear();
    }
}

impl Live {
    fn figures(&self) -> String {
        let uncounted = self
            .audits
            .values()
            .map(|audit| audit.charged.minus(audit.counted));
        let used = amount(uncounted.fold(self.tally.charged, Charge::plus))
            .map(|used| format!("{used} used"));
        let left = outlook(&self.tally).map(|left| format!("{left} to go"));
        used.into_iter().chain(left).collect::<Vec<_>>().join(", ")
    }
}

impl Audit {
    fn show(&mut self, progress: &Progress) {
        match progress {
            Progress::Working { stage, .. } => self.bar.set_message(match stage {
                Stage::Profile => "profile",
                Stage::Criterion(_) => "criteria",
                Stage::SecondPass => "second pass",
                Stage::Closing => "closing",
            }),
            Progress::Done { .. } | Progress::Failed { .. } => self.bar.inc(1),
            Progress::Retrying { cause, .. } => {
                self.bar.set_message(format!("trying again, since {cause}"))
            }
            Progress::Spent(spend) => self.charged = spend.charged,
        }
    }
}
