//! The scheduler that runs a batch in this process.
//!
//! One loop hands out the work and alone touches the state. A few rows are fetched ahead, so that a
//! free slot never waits for the network, and no more than a few, so that memory stays flat.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::entry::Entry;
use super::pause::Pause;
use super::plan::{Plan, Step};
use super::progress::{Event, Watcher};
use super::rate::RateLimit;
use super::roster::Roster;
use super::state::{self, Run, Store};
use super::work::{self, Audited, Fetched, Order, contained};
use super::{Options, Row, Summary};
use crate::analyst::{Controls, Stop};
use crate::audit::{Audit, Auditor};
use crate::budget::{Budget, Limits};

/// Each holds a repository in memory, and hosts dislike many clones at once.
const MOST_FETCHED_AHEAD: usize = 8;

struct Scheduler<'a> {
    auditor: Arc<Auditor>,
    options: Options,
    controls: Controls,
    pause: Arc<Pause>,
    roster: Roster<'a>,
    /// What each row of the roster is, and needs.
    needs: Vec<(Option<Entry>, Step)>,
    /// The row that has each job.
    owners: HashMap<String, usize>,
    queue: VecDeque<usize>,
    /// Rows that are being fetched, by their repository's name.
    fetching: HashMap<usize, String>,
    ready: VecDeque<(usize, Box<Audit>)>,
    running: usize,
    tasks: JoinSet<(usize, Done)>,
    /// Rows that get one more try when the others have had theirs. `None` during that try.
    second_tries: Option<Vec<usize>>,
}

enum Done {
    Fetching(anyhow::Result<Fetched>),
    Auditing(Box<Audited>),
}

/// Audits the rows into `dir`, `jobs` at a time, as far as it can. An `Err` means that it could not begin.
///
/// It needs a runtime with worker threads.
pub async fn run(
    auditor: Arc<Auditor>,
    rows: &[Row],
    dir: &Path,
    options: Options,
    jobs: usize,
    watcher: Watcher,
    interrupt: &CancellationToken,
) -> anyhow::Result<Summary> {
    let deadline = tokio::time::sleep(options.total.time.unwrap_or(Duration::MAX));
    let store = Store::claim(dir)?;
    anyhow::ensure!(
        !state::is_on_temporal(dir),
        "the batch in {} is on Temporal; attach to it with --temporal, or stop it with --temporal and --stop",
        dir.display()
    );
    let mut plan = Plan::make(&auditor, rows, dir, store.records()?);
    let queue = plan.queue(options.update_pins).into();
    let (records, needs): (Vec<_>, _) = (plan.items.into_iter())
        .map(|item| (item.record, (item.entry, item.step)))
        .unzip();
    let owners = (records.iter().enumerate())
        .filter_map(|(row, record)| Some((record.job.clone()?, row)))
        .collect();
    let run = Run {
        jobs,
        charged: plan.charged,
        paused: None,
    };
    let pause = Arc::<Pause>::default();
    let controls = Controls {
        limits: options.each,
        shared_gates: vec![
            pause.guard(Budget::of_batch(options.total, plan.charged)),
            pause.guard(RateLimit::new(options.rates)),
        ],
        interrupt: interrupt.child_token(),
        ..Controls::default()
    };
    let mut scheduler = Scheduler {
        auditor,
        options,
        controls,
        pause,
        roster: Roster::begin(dir, &store, records, run, watcher)?,
        needs,
        owners,
        queue,
        fetching: HashMap::new(),
        ready: VecDeque::new(),
        running: 0,
        tasks: JoinSet::new(),
        second_tries: Some(Vec::new()),
    };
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
    scheduler
        .ready
        .drain(..)
        .for_each(|(_, audit)| audit.abandon());
    Ok(scheduler.roster.end(scheduler.pause.reason().cloned()))
}

impl Scheduler<'_> {
    /// Fills every free slot, and says whether there is anything to wait for.
    fn hand_out(&mut self) -> bool {
        if self.pause.reason().is_none() {
            while self.has_room()
                && let Some((row, audit)) = self.ready.pop_front()
            {
                self.start_audit(row, *audit);
            }
            if self.queue.is_empty() && self.tasks.is_empty() {
                self.queue
                    .extend(self.second_tries.take().unwrap_or_default());
                self.queue.extend(self.roster.unfold_orphans());
            }
            while self.fetching.len() + self.ready.len()
                < self.roster.run.jobs.clamp(2, MOST_FETCHED_AHEAD)
                && self.start_fetch().is_some()
            {}
        }
        if let Err(error) = self.roster.save() {
            self.pause.because(&error.into());
        }
        // A fetch has cost nothing, so a paused batch does not wait for it.
        self.running > 0 || (!self.fetching.is_empty() && self.pause.reason().is_none())
    }

    /// Near the end of the budget fewer audits run, so that it buys whole cards and not many halves.
    fn has_room(&self) -> bool {
        let Limits { cost, tokens, .. } = self.options.total;
        let is_affordable = || {
            self.roster
                .tally()
                .usual_charge(self.running + 1)
                .is_none_or(|usual| {
                    let expected = self.roster.run.charged.plus(usual);
                    cost.is_none_or(|limit| expected.cost <= limit)
                        && tokens.is_none_or(|limit| expected.tokens <= limit)
                })
        };
        self.running == 0 || (self.running < self.roster.run.jobs && is_affordable())
    }

    /// Rows that may turn out to be one job are fetched in turn, so that the earlier always gets it.
    fn start_fetch(&mut self) -> Option<()> {
        let name_of = |row: &usize| Some(self.needs[*row].0.as_ref()?.default_name());
        let is_free = |row: &usize| {
            name_of(row).is_some_and(|name| self.fetching.values().all(|busy| *busy != name))
        };
        let place = self
            .queue
            .iter()
            .take(4 * MOST_FETCHED_AHEAD)
            .position(is_free)?;
        let row = self.queue.remove(place)?;
        let ((entry, step), record) = (&self.needs[row], &self.roster.records()[row]);
        let folder = record.report.path_in(self.roster.dir)?;
        let order = Order::new(
            entry.clone()?,
            record,
            *step,
            folder,
            self.options.update_pins,
        );
        self.fetching.insert(row, order.entry.default_name());
        let auditor = Arc::clone(&self.auditor);
        self.tasks
            .spawn_blocking(move || (row, Done::Fetching(contained(|| order.fetch(&auditor)))));
        Some(())
    }

    fn take_fetched(&mut self, row: usize, fetched: anyhow::Result<Fetched>) {
        self.fetching.remove(&row);
        match fetched {
            Ok(Fetched::Ready(audit)) => self.take_ready(row, audit),
            Ok(Fetched::Unmoved) => self.roster.change(row, |record| record.judge_card(None)),
            Ok(Fetched::Kept { pin, warning }) => self.roster.keep(row, pin, warning),
            Err(error) => {
                let may_pass = (self.roster)
                    .change(row, |record| record.take_failed_fetch(&error, &self.pause));
                self.conclude(row, may_pass);
            }
        }
    }

    fn take_ready(&mut self, row: usize, audit: Box<Audit>) {
        let (Some(entry), step) = &mut self.needs[row] else {
            return;
        };
        *step = Step::Resume;
        if let Some(old) = &self.roster.records()[row].job
            && self.owners.get(old) == Some(&row)
        {
            self.owners.remove(old);
        }
        let job = self
            .roster
            .change(row, |record| record.take_ready(entry, &audit));
        let owner = *self.owners.entry(job).or_insert(row);
        if owner != row && audit.is_blank() {
            audit.abandon();
            return self.roster.fold(row, owner);
        }
        for warning in &audit.warnings {
            self.roster.warn(row, warning);
        }
        self.ready.push_back((row, audit));
    }

    fn start_audit(&mut self, row: usize, audit: Audit) {
        self.roster.start(row);
        self.running += 1;
        let (auditor, watcher) = (Arc::clone(&self.auditor), Arc::clone(&self.roster.watcher));
        let controls = Controls {
            observer: Some(Arc::new(move |progress| {
                watcher(Event::Working { row, progress })
            })),
            ..self.controls.clone()
        };
        self.tasks.spawn_blocking(move || {
            let audited = work::audit(&auditor, audit, &controls);
            (row, Done::Auditing(Box::new(audited)))
        });
    }

    fn take_audited(&mut self, row: usize, audited: Audited) {
        self.running -= 1;
        let charged = |roster: &Roster<'_>| roster.records()[row].report.spend.charged;
        let before = charged(&self.roster);
        let may_pass =
            (self.roster).change(row, |record| record.take_audited(audited, &self.pause));
        let after = charged(&self.roster);
        self.roster.run.charged += after.minus(before);
        self.conclude(row, may_pass);
    }

    fn conclude(&mut self, row: usize, may_pass: bool) {
        if let Some(second_tries) = self.second_tries.as_mut().filter(|_| may_pass) {
            second_tries.push(row);
        }
        self.roster.conclude(row);
    }
}
