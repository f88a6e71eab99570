//! What the scheduler makes of work that has ended.

use std::io;

use super::Scheduler;
use super::work::{Audited, Fetched};
use crate::analyst::Stop;
use crate::audit::Audit;
use crate::batch::State;
use crate::batch::holdings::Holdings;
use crate::batch::plan::{Item, Step};
use crate::batch::progress::Event;
use crate::batch::summary::Problem;
use crate::endpoint::ErrorKind;
use crate::snapshot::{Pin, SnapshotError};
use crate::text::digest;

impl Scheduler<'_> {
    pub(super) fn take_fetched(&mut self, row: usize, fetched: anyhow::Result<Fetched>) {
        self.fetching.remove(&row);
        self.unsaved.insert(row);
        match fetched {
            Ok(Fetched::Ready(audit)) => self.take_ready(row, audit),
            Ok(Fetched::Unmoved) => self.judge_card(row, None),
            Ok(Fetched::Kept { pin, warning }) => self.take_kept(row, pin, warning),
            Err(error) => {
                let (cause, may_pass) = match error.downcast_ref() {
                    Some(SnapshotError::Fetch { .. }) => ("the repository cannot be fetched", true),
                    Some(SnapshotError::NoSource { .. }) => {
                        ("the target holds no source code", false)
                    }
                    Some(SnapshotError::UnknownRev { .. }) => {
                        ("the repository has no such revision", false)
                    }
                    Some(SnapshotError::UnknownSubpath { .. }) => {
                        ("the target has no such folder", false)
                    }
                    Some(_) => ("the target cannot be read", false),
                    None if self.items[row].record.report.edited => {
                        ("its card was edited, and fails verification", false)
                    }
                    None => ("its folder cannot be used", false),
                };
                self.fail(row, cause, &error);
                self.conclude(row, may_pass);
            }
        }
    }

    fn take_ready(&mut self, row: usize, audit: Box<Audit>) {
        let Item {
            entry,
            record,
            step,
        } = &mut self.items[row];
        *step = Step::Resume;
        let (subject, report) = (audit.snapshot.subject(), &mut record.report);
        if report
            .pin
            .replace(subject.pin.clone())
            .is_some_and(|old| old != subject.pin)
        {
            report.seconds = 0.0;
        }
        (report.state, report.problem, report.score, report.spend) =
            (State::Pending, None, None, audit.spend());

        let repository = subject
            .repo_url
            .clone()
            .or_else(|| Some(entry.as_ref()?.target.key()));
        let parts = [
            repository,
            Some(subject.pin.hex().to_owned()),
            subject.subpath.clone(),
            report.configuration.clone(),
        ];
        let job = digest(parts.map(Option::unwrap_or_default));
        if let Some(old) = record
            .job
            .replace(job.clone())
            .filter(|old| self.owners.get(old) == Some(&row))
        {
            self.owners.remove(&old);
        }
        let owner = *self.owners.entry(job).or_insert(row);
        if owner != row && audit.is_blank() {
            self.items[row].record.same_as = Some(self.items[owner].record.key.clone());
            audit.abandon();
            return self.warn(
                row,
                &format!(
                    "it comes to the same commit as {}, whose card stands for both",
                    self.items[owner].record.report.name
                ),
            );
        }
        audit
            .warnings
            .iter()
            .for_each(|warning| self.warn(row, warning));
        self.ready.push_back((row, audit));
    }

    fn take_kept(&mut self, row: usize, pin: Pin, warning: Option<String>) {
        let report = &mut self.items[row].record.report;
        if let Some(Ok(holdings)) = report.path_in(self.dir).map(|folder| Holdings::of(&folder)) {
            holdings.enter_in(report);
        }
        report.pin = Some(pin);
        self.judge_card(row, None);
        warning.iter().for_each(|warning| self.warn(row, warning));
        self.conclude(row, false);
    }

    pub(super) fn take_audited(&mut self, row: usize, Audited { stop, holdings }: Audited) {
        let report = &mut self.items[row].record.report;
        let took = self
            .running
            .remove(&row)
            .map(|started| started.elapsed())
            .unwrap_or_default();
        report.seconds = (report.seconds * 1000.0 + took.as_millis() as f64).round() / 1000.0;
        if let Some(holdings) = holdings {
            self.run.charged += holdings.spend.charged.minus(report.spend.charged);
            holdings.enter_in(report);
        }
        let may_pass = matches!(&stop, Ok(Some(Stop::Provider(error))) if matches!(error.kind, ErrorKind::Transient | ErrorKind::RateLimited));
        match stop {
            Ok(stop) => self.judge_card(row, stop.as_ref()),
            Err(error) => self.fail(row, "its audit failed", &error),
        }
        self.conclude(row, may_pass);
    }

    /// Only the card on disk can make a row complete.
    fn judge_card(&mut self, row: usize, stop: Option<&Stop>) {
        let record = &mut self.items[row].record;
        let report = &mut record.report;
        (report.state, report.problem) = match (
            report.score.as_ref().and_then(|score| score.total),
            stop,
        ) {
            (Some(_), _) => (State::Complete, None),
            (None, Some(stop)) => (State::Incomplete, Some(Problem::new(&stop.cause(), stop))),
            (None, None) => {
                let detail = "its card is incomplete, and stays because a person has edited it; remove both scorecards to let the audit go on";
                (
                    State::Incomplete,
                    Some(Problem::new("its card is incomplete", &detail)),
                )
            }
        };
        record.at_fault = match stop {
            Some(Stop::Provider(error)) => !error.stops_everything(),
            other => matches!(other, Some(Stop::Unable(_) | Stop::BeyondRules(_))),
        };
    }

    fn fail(&mut self, row: usize, cause: &str, error: &anyhow::Error) {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        let is_disk_full = |error: &io::Error| {
            matches!(
                error.kind(),
                StorageFull | QuotaExceeded | FileTooLarge | ReadOnlyFilesystem
            )
        };
        let is_general = error
            .chain()
            .filter_map(|cause| cause.downcast_ref())
            .any(is_disk_full)
            || matches!(error.downcast_ref(), Some(SnapshotError::BadSetting(_)));
        if is_general {
            self.pause.because(&Stop::Local(format!("{error:#}")));
        }
        let record = &mut self.items[row].record;
        record.at_fault = !is_general;
        record.report.fail(Problem::new(cause, error));
    }

    /// A fault that may pass, such as a server's, earns a second try.
    fn conclude(&mut self, row: usize, may_pass: bool) {
        if let Some(second_tries) = self.second_tries.as_mut().filter(|_| may_pass) {
            second_tries.push(row);
        }
        self.unsaved.insert(row);
        (self.watcher)(Event::Ended {
            row,
            report: &self.items[row].record.report,
            tally: self.tally(),
        });
    }

    pub(super) fn queue_second_tries(&mut self) {
        self.queue
            .extend(self.second_tries.take().unwrap_or_default());
        // The row that another was folded into may have moved on to a newer commit since.
        for (row, Item { record, .. }) in self.items.iter_mut().enumerate() {
            if record.same_as.is_some()
                && record
                    .job
                    .as_ref()
                    .is_some_and(|job| !self.owners.contains_key(job))
            {
                record.same_as = None;
                self.queue.push_back(row);
            }
        }
    }

    fn warn(&self, row: usize, text: &str) {
        (self.watcher)(Event::Warning {
            report: &self.items[row].record.report,
            text,
        });
    }
}
