//! The rows of a batch while it runs. Every change goes through here, to the tally, the state and
//! whoever watches, and costs the same however long the list is.

use std::collections::HashSet;
use std::path::Path;

use super::progress::{Event, Tally, Watcher};
use super::state::{Record, Run, Store, summarise};
use super::summary::Problem;
use super::{State, Summary};
use crate::snapshot::Pin;

pub struct Roster<'a> {
    pub dir: &'a Path,
    pub run: Run,
    pub watcher: Watcher,
    store: &'a Store,
    records: Vec<Record>,
    tally: Tally,
    unsaved: HashSet<usize>,
}

impl<'a> Roster<'a> {
    /// Makes these the batch's rows.
    pub fn begin(
        dir: &'a Path,
        store: &'a Store,
        records: Vec<Record>,
        run: Run,
        watcher: Watcher,
    ) -> anyhow::Result<Self> {
        store.begin(records.iter(), &run)?;
        let distinct = records.iter().filter(|record| record.same_as.is_none());
        let roster = Self {
            tally: Tally::of(distinct.map(|record| &record.report), run.charged, run.jobs),
            dir,
            run,
            watcher,
            store,
            records,
            unsaved: HashSet::new(),
        };
        // If the batch is killed, no summary of an earlier run may pass for this one's.
        roster.summary().write(dir)?;
        (roster.watcher)(Event::Began(roster.tally()));
        Ok(roster)
    }

    pub fn records(&self) -> &[Record] {
        &self.records
    }

    pub fn change<T>(&mut self, row: usize, change: impl FnOnce(&mut Record) -> T) -> T {
        let record = &mut self.records[row];
        if record.same_as.is_none() {
            self.tally.remove(&record.report);
        }
        let changed = change(record);
        if record.same_as.is_none() {
            self.tally.add(&record.report);
        }
        self.unsaved.insert(row);
        changed
    }

    pub fn start(&mut self, row: usize) {
        self.change(row, |record| record.report.state = State::Running);
        let report = &self.records[row].report;
        (self.watcher)(Event::Started { row, report });
    }

    /// Takes back [`Self::start`].
    #[cfg(feature = "temporal")]
    pub fn put_back(&mut self, row: usize) {
        self.change(row, |Record { report, .. }| {
            if report.state == State::Running {
                report.state = State::Pending;
            }
        });
        (self.watcher)(Event::Left { row });
    }

    pub fn conclude(&self, row: usize) {
        (self.watcher)(Event::Ended {
            row,
            report: &self.records[row].report,
            tally: self.tally(),
        });
    }

    /// Concludes a row whose card is a person's.
    pub fn keep(&mut self, row: usize, pin: Pin, warning: Option<String>) {
        let dir = self.dir;
        self.change(row, |record| record.take_kept(dir, pin));
        warning.iter().for_each(|warning| self.warn(row, warning));
        self.conclude(row);
    }

    /// Lets the card of `owner` stand for a row that came to the same job.
    pub fn fold(&mut self, row: usize, owner: usize) {
        let Record { key, report, .. } = &self.records[owner];
        let text = format!(
            "it comes to the same commit as {}, whose card stands for both",
            report.name
        );
        let key = key.clone();
        self.change(row, |record| record.same_as = Some(key));
        self.warn(row, &text);
    }

    /// Gives the rows that were folded into one that has since moved on to a newer commit.
    pub fn unfold_orphans(&mut self) -> Vec<usize> {
        let owners = self
            .records
            .iter()
            .filter(|record| record.same_as.is_none());
        let jobs: HashSet<_> = owners.map(|record| &record.job).collect();
        let is_orphan = |row: &usize| !jobs.contains(&self.records[*row].job);
        let orphans: Vec<_> = (0..self.records.len()).filter(is_orphan).collect();
        for row in &orphans {
            self.change(*row, |record| (record.same_as, record.job) = (None, None));
        }
        orphans
    }

    pub fn warn(&self, row: usize, text: &str) {
        let report = &self.records[row].report;
        (self.watcher)(Event::Warning { report, text });
    }

    pub fn tally(&self) -> Tally {
        let mut tally = self.tally;
        (tally.charged, tally.jobs) = (self.run.charged, self.run.jobs);
        tally
    }

    pub fn save(&mut self) -> anyhow::Result<()> {
        match self.unsaved.is_empty() {
            true => Ok(()),
            false => self.write_state(),
        }
    }

    fn write_state(&mut self) -> anyhow::Result<()> {
        let unsaved = self.unsaved.iter().map(|row| &self.records[*row]);
        self.store.save(unsaved, &self.run)?;
        self.unsaved.clear();
        Ok(())
    }

    fn summary(&self) -> Summary {
        summarise(self.records.iter(), &self.run)
    }

    pub fn end(mut self, paused: Option<Problem>) -> Summary {
        self.run.paused = paused;
        let saved = self.write_state();
        let mut summary = self.summary();
        if let Err(error) = saved.and(summary.write(self.dir)) {
            summary
                .paused
                .get_or_insert(Problem::new("the batch's results cannot be saved", &error));
        }
        summary
    }
}
