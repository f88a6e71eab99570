//! The scheduler that runs a batch in this process.
//!
//! One loop hands out the work and alone touches the state. A few rows are fetched ahead, so that a
//! free slot never waits for the network, and no more than a few, so that memory stays flat.

mod outcome;
mod pause;
mod rate;
mod work;

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

pub use rate::Rates;

use super::plan::{Item, Plan, Step};
use super::progress::{Event, Tally, Watcher};
use super::state::{Run, Store, summarise};
use super::summary::Problem;
use super::{Row, State, Summary};
use crate::analyst::{Controls, Stop};
use crate::audit::{Audit, Auditor};
use crate::budget::{Budget, Limits};
use pause::Pause;
use rate::RateLimit;
use work::{Audited, Fetched, Order, contained};

/// Each holds a repository in memory, and hosts dislike many clones at once.
const MOST_FETCHED_AHEAD: usize = 8;

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Audits at a time.
    pub jobs: usize,
    /// For each audit.
    pub each: Limits,
    /// For the whole folder.
    pub total: Limits,
    pub rates: Rates,
    /// Look again at where each branch is.
    pub update_pins: bool,
}

struct Scheduler<'a> {
    auditor: Arc<Auditor>,
    dir: &'a Path,
    options: Options,
    watcher: Watcher,
    controls: Controls,
    pause: Arc<Pause>,
    store: Store,
    run: Run,
    items: Vec<Item>,
    /// The row that has each job.
    owners: HashMap<String, usize>,
    queue: VecDeque<usize>,
    /// Rows that are being fetched, by their repository's name.
    fetching: HashMap<usize, String>,
    ready: VecDeque<(usize, Box<Audit>)>,
    running: HashMap<usize, Instant>,
    tasks: JoinSet<(usize, Done)>,
    /// Rows that get one more try when the others have had theirs. `None` during that try.
    second_tries: Option<Vec<usize>>,
    unsaved: HashSet<usize>,
}

enum Done {
    Fetching(anyhow::Result<Fetched>),
    Auditing(Box<Audited>),
}

/// Audits the rows into `dir` as far as it can. An `Err` means that it could not begin.
///
/// It needs a runtime with worker threads.
pub async fn run(
    auditor: Arc<Auditor>,
    rows: &[Row],
    dir: &Path,
    options: Options,
    watcher: Watcher,
    interrupt: &CancellationToken,
) -> anyhow::Result<Summary> {
    let deadline = tokio::time::sleep(options.total.time.unwrap_or(Duration::MAX));
    let store = Store::claim(dir)?;
    let Plan { items, charged } = Plan::make(&auditor, rows, dir, store.records()?);
    let pause = Arc::<Pause>::default();
    let controls = Controls {
        limits: options.each,
        shared_gates: vec![
            pause.guard(Budget::of_batch(options.total, charged)),
            pause.guard(RateLimit::new(options.rates)),
        ],
        interrupt: interrupt.child_token(),
        ..Controls::default()
    };
    let mut scheduler = Scheduler {
        auditor,
        dir,
        options,
        watcher,
        controls,
        pause,
        store,
        run: Run {
            jobs: options.jobs,
            charged,
            paused: None,
        },
        items,
        owners: HashMap::new(),
        queue: VecDeque::new(),
        fetching: HashMap::new(),
        ready: VecDeque::new(),
        running: HashMap::new(),
        tasks: JoinSet::new(),
        second_tries: Some(Vec::new()),
        unsaved: HashSet::new(),
    };
    scheduler.begin()?;
    tokio::pin!(deadline);
    while scheduler.hand_out() {
        let may_be_cut_off = !scheduler.controls.interrupt.is_cancelled();
        tokio::select! {
            biased;
            () = interrupt.cancelled(), if scheduler.pause.reason().is_none() => scheduler.pause.because(&Stop::Interrupted),
            () = &mut deadline, if may_be_cut_off => {
                scheduler.pause.because(&Stop::OutOfTime(options.total.time.unwrap_or_default()));
                scheduler.controls.interrupt.cancel();
            }
            joined = scheduler.tasks.join_next() => match joined.transpose()? {
                Some((row, Done::Fetching(fetched))) => scheduler.take_fetched(row, fetched),
                Some((row, Done::Auditing(audited))) => scheduler.take_audited(row, *audited),
                None => break,
            },
        }
    }
    Ok(scheduler.end())
}

impl Scheduler<'_> {
    fn begin(&mut self) -> anyhow::Result<()> {
        for (row, Item { record, .. }) in self.items.iter_mut().enumerate() {
            // Whether a row still repeats another is found out afresh.
            if record.same_as.take().is_some() {
                record.job = None;
            }
            self.owners.extend(record.job.clone().map(|job| (job, row)));
        }
        let last = if self.options.update_pins {
            Step::Done
        } else {
            Step::Keep
        };
        let mut queue: Vec<_> = self
            .items
            .iter()
            .enumerate()
            .map(|(row, item)| (item.step, row))
            .filter(|(step, _)| *step <= last)
            .collect();
        queue.sort_unstable();
        self.queue = queue.into_iter().map(|(_, row)| row).collect();
        self.store
            .begin(self.items.iter().map(|item| &item.record), &self.run)?;
        // If the batch is killed, no summary of an earlier run may pass for this one's.
        self.summary().write(self.dir)?;
        (self.watcher)(Event::Began(self.tally()));
        Ok(())
    }

    /// Fills every free slot, and says whether there is anything to wait for.
    fn hand_out(&mut self) -> bool {
        if self.pause.reason().is_none() {
            while self.has_room()
                && let Some((row, audit)) = self.ready.pop_front()
            {
                self.start_audit(row, *audit);
            }
            if self.queue.is_empty() && self.tasks.is_empty() {
                self.queue_second_tries();
            }
            while self.fetching.len() + self.ready.len()
                < self.options.jobs.clamp(2, MOST_FETCHED_AHEAD)
                && self.start_fetch().is_some()
            {}
        }
        self.save();
        // A fetch has cost nothing, so a paused batch does not wait for it.
        !self.running.is_empty() || (!self.fetching.is_empty() && self.pause.reason().is_none())
    }

    /// Near the end of the budget fewer audits run, so that it buys whole cards and not many halves.
    fn has_room(&self) -> bool {
        let Limits { cost, tokens, .. } = self.options.total;
        let is_affordable = || {
            self.tally()
                .usual_charge(self.running.len() + 1)
                .is_none_or(|usual| {
                    let expected = self.run.charged.plus(usual);
                    cost.is_none_or(|limit| expected.cost <= limit)
                        && tokens.is_none_or(|limit| expected.tokens <= limit)
                })
        };
        self.running.is_empty() || (self.running.len() < self.options.jobs && is_affordable())
    }

    /// Rows that may turn out to be one job are fetched in turn, so that the earlier always gets it.
    fn start_fetch(&mut self) -> Option<()> {
        let name_of = |row: &usize| Some(self.items[*row].entry.as_ref()?.default_name());
        let is_free = |row: &usize| {
            name_of(row).is_some_and(|name| self.fetching.values().all(|busy| *busy != name))
        };
        let place = self
            .queue
            .iter()
            .take(4 * MOST_FETCHED_AHEAD)
            .position(is_free)?;
        let row = self.queue.remove(place)?;
        let Item {
            entry,
            record,
            step,
        } = &self.items[row];
        let order = Order {
            entry: entry.clone()?,
            folder: record.report.path_in(self.dir)?,
            pin: record.report.pin.clone(),
            step: *step,
            // A second try goes on with the audit that the first one began.
            update_pin: self.options.update_pins && record.report.state != State::Incomplete,
        };
        self.fetching.insert(row, order.entry.default_name());
        let auditor = Arc::clone(&self.auditor);
        self.tasks
            .spawn_blocking(move || (row, Done::Fetching(contained(|| order.fetch(&auditor)))));
        Some(())
    }

    fn start_audit(&mut self, row: usize, audit: Audit) {
        let report = &mut self.items[row].record.report;
        report.state = State::Running;
        (self.watcher)(Event::Started { row, report });
        self.unsaved.insert(row);
        self.running.insert(row, Instant::now());

        let (auditor, watcher, pause) = (
            Arc::clone(&self.auditor),
            Arc::clone(&self.watcher),
            Arc::clone(&self.pause),
        );
        let controls = Controls {
            observer: Some(Arc::new(move |progress| {
                watcher(Event::Working { row, progress })
            })),
            ..self.controls.clone()
        };
        self.tasks.spawn_blocking(move || {
            (
                row,
                Done::Auditing(Box::new(work::audit(&auditor, audit, &controls, &pause))),
            )
        });
    }

    fn save(&mut self) {
        if self.unsaved.is_empty() {
            return;
        }
        match self.store.save(
            self.unsaved.iter().map(|row| &self.items[*row].record),
            &self.run,
        ) {
            Ok(()) => self.unsaved.clear(),
            Err(error) => self.pause.because(&error.into()),
        }
    }

    fn tally(&self) -> Tally {
        let records = self
            .items
            .iter()
            .map(|item| &item.record)
            .filter(|record| record.same_as.is_none());
        Tally::of(
            records.map(|record| &record.report),
            self.run.charged,
            self.options.jobs,
        )
    }

    fn summary(&self) -> Summary {
        summarise(self.items.iter().map(|item| &item.record), &self.run)
    }

    fn end(mut self) -> Summary {
        self.ready.drain(..).for_each(|(_, audit)| audit.abandon());
        self.run.paused = self.pause.reason().cloned();
        let unsaved = self.unsaved.iter().map(|row| &self.items[*row].record);
        let saved = self.store.save(unsaved, &self.run);
        let mut summary = self.summary();
        if let Err(error) = saved.and(summary.write(self.dir)) {
            summary
                .paused
                .get_or_insert(Problem::new("the batch's results cannot be saved", &error));
        }
        summary
    }
}
