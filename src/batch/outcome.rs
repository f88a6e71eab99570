//! What a row's record makes of work that has ended. A fault that may pass, such as a server's,
//! earns the row a second try.

use std::io;
use std::path::Path;

use super::State;
use super::entry::Entry;
use super::holdings::Holdings;
use super::pause::Pause;
use super::state::Record;
use super::summary::Problem;
use super::work::Audited;
use crate::analyst::Stop;
use crate::audit::Audit;
use crate::endpoint::ErrorKind;
use crate::snapshot::{Pin, SnapshotError};
use crate::text::digest;

impl Record {
    /// Says whether the fault may pass.
    pub(super) fn take_failed_fetch(&mut self, error: &anyhow::Error, pause: &Pause) -> bool {
        let (cause, may_pass) = match error.downcast_ref() {
            Some(SnapshotError::Fetch { .. }) => ("the repository cannot be fetched", true),
            Some(SnapshotError::NoSource { .. }) => ("the target holds no source code", false),
            Some(SnapshotError::UnknownRev { .. }) => {
                ("the repository has no such revision", false)
            }
            Some(SnapshotError::UnknownSubpath { .. }) => ("the target has no such folder", false),
            Some(_) => ("the target cannot be read", false),
            None if self.report.edited => ("its card was edited, and fails verification", false),
            None => ("its folder cannot be used", false),
        };
        self.fail(cause, error, pause);
        may_pass
    }

    /// Gives the job that the row has come to.
    pub(super) fn take_ready(&mut self, entry: &Entry, audit: &Audit) -> String {
        let (subject, report) = (audit.snapshot.subject(), &mut self.report);
        if report
            .pin
            .replace(subject.pin.clone())
            .is_some_and(|old| old != subject.pin)
        {
            report.seconds = 0.0;
        }
        (report.state, report.problem, report.score, report.spend) =
            (State::Pending, None, None, audit.spend());

        let parts = [
            subject
                .repo_url
                .clone()
                .or_else(|| Some(entry.target.key())),
            Some(subject.pin.hex().to_owned()),
            subject.subpath.clone(),
            report.configuration.clone(),
        ];
        self.job
            .insert(digest(parts.map(Option::unwrap_or_default)))
            .clone()
    }

    pub(super) fn take_kept(&mut self, dir: &Path, pin: Pin) {
        let report = &mut self.report;
        if let Some(Ok(holdings)) = report.path_in(dir).map(|folder| Holdings::of(&folder)) {
            holdings.enter_in(report);
        }
        report.pin = Some(pin);
        self.judge_card(None);
    }

    /// Says whether it met a fault that may pass.
    pub(super) fn take_audited(
        &mut self,
        Audited {
            stop,
            holdings,
            took,
        }: Audited,
        pause: &Pause,
    ) -> bool {
        let report = &mut self.report;
        report.seconds = (report.seconds * 1000.0 + took.as_millis() as f64).round() / 1000.0;
        if let Some(holdings) = holdings {
            holdings.enter_in(report);
        }
        match &stop {
            Ok(stop) => {
                stop.iter().for_each(|stop| pause.consider(stop));
                self.judge_card(stop.as_ref());
            }
            Err(error) => self.fail("its audit failed", error, pause),
        }
        matches!(&stop, Ok(Some(Stop::Provider(error))) if matches!(error.kind, ErrorKind::Transient | ErrorKind::RateLimited))
    }

    /// Only the card on disk can make a row complete.
    pub(super) fn judge_card(&mut self, stop: Option<&Stop>) {
        let report = &mut self.report;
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
        self.at_fault = match stop {
            Some(Stop::Provider(error)) => !error.stops_everything(),
            other => matches!(other, Some(Stop::Unable(_) | Stop::BeyondRules(_))),
        };
    }

    pub(super) fn fail(&mut self, cause: &str, error: &anyhow::Error, pause: &Pause) {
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
            pause.because(&Stop::Local(format!("{error:#}")));
        }
        self.at_fault = !is_general;
        self.report.fail(Problem::new(cause, error));
    }
}
