//! What there is to do, going by the list, the state and the folders. Planning writes and fetches nothing.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::entry::{self, Checked, Entry};
use super::holdings::{Holdings, charged_elsewhere};
use super::state::Record;
use super::summary::{Problem, Report, State};
use super::{Row, layout};
use crate::audit::Auditor;
use crate::budget::Charge;
use crate::transcript::Recipe;

pub struct Plan {
    /// One for each distinct row, in the order of the list.
    pub items: Vec<Item>,
    /// By every audit that the folder holds, listed or not.
    pub charged: Charge,
}

pub struct Item {
    pub(super) entry: Option<Entry>,
    pub record: Record,
    pub step: Step,
}

impl Item {
    pub fn is_update(&self) -> bool {
        self.entry
            .as_ref()
            .is_some_and(|entry| entry.since.is_some())
    }
}

/// What a row needs. Rows are taken up in this order, so that paid work is finished first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Resume,
    Audit,
    /// The folder holds an audit of other code or with other settings.
    Replace,
    /// It met a fault of its own last time, and must not hold up the others again.
    Retry,
    /// A person has edited or signed the card, so it is only verified.
    Keep,
    Done,
    Unusable,
}

impl Plan {
    /// `earlier` is what the state holds.
    pub fn make(auditor: &Auditor, rows: &[Row], dir: &Path, earlier: Vec<Record>) -> Self {
        let mut checked = entry::check(rows);
        let known = earlier
            .iter()
            .filter_map(|record| Some((record.key.clone(), record.report.folder.clone()?)))
            .collect();
        let entries: Vec<_> = checked
            .iter()
            .filter_map(|row| row.entry.as_ref())
            .collect();
        let folders = layout::assign(dir, &entries, &known);
        let listed = folders.iter().map(|folder| dir.join(folder)).collect();
        for (Checked { report, .. }, folder) in checked
            .iter_mut()
            .filter(|row| row.entry.is_some())
            .zip(folders)
        {
            if report.name.is_empty() {
                report.name.clone_from(&folder);
            }
            report.folder = Some(folder);
        }

        let earlier: HashMap<_, _> = earlier.iter().map(|record| (&record.key, record)).collect();
        let recipe = auditor.recipe(None);
        let item = |(position, Checked { entry, report })| match entry {
            None => Item {
                entry,
                record: Record::new(format!("unusable {position}"), report),
                step: Step::Unusable,
            },
            Some(entry) => {
                let mut record = Record::new(entry.key.clone(), report);
                let recipe = Recipe {
                    configuration: entry.configuration.clone(),
                    ..recipe.clone()
                };
                let step = assess(
                    &entry,
                    &mut record,
                    earlier.get(&entry.key).copied(),
                    &recipe,
                    dir,
                );
                Item {
                    entry: Some(entry),
                    record,
                    step,
                }
            }
        };
        let items: Vec<_> = checked.into_par_iter().enumerate().map(item).collect();
        let charges = items.iter().map(|item| item.record.report.spend.charged);
        Self {
            charged: charges.fold(charged_elsewhere(dir, &listed), Charge::plus),
            items,
        }
    }

    /// The rows that need work, in the order in which to take them up.
    pub(super) fn queue(&mut self, update_pins: bool) -> Vec<usize> {
        for Item { record, .. } in &mut self.items {
            // Whether a row still repeats another is found out afresh.
            if record.same_as.take().is_some() {
                record.job = None;
            }
        }
        let last = if update_pins { Step::Done } else { Step::Keep };
        let mut queue: Vec<_> = (0..self.items.len())
            .filter(|row| self.items[*row].step <= last)
            .collect();
        queue.sort_by_key(|row| self.items[*row].step);
        queue
    }
}

fn assess(
    entry: &Entry,
    record: &mut Record,
    earlier: Option<&Record>,
    recipe: &Recipe,
    dir: &Path,
) -> Step {
    let report = &mut record.report;
    if let Some(earlier) = earlier {
        record.job.clone_from(&earlier.job);
        record.same_as.clone_from(&earlier.same_as);
        report.pin.clone_from(&earlier.report.pin);
        report.seconds = earlier.report.seconds;
        // It stands only if the transcript has become unreadable.
        report.spend = earlier.report.spend;
    }
    let folder = report.path_in(dir).unwrap_or_default();
    let holdings = match Holdings::of(&folder) {
        Ok(holdings) => holdings,
        Err(error) => {
            report.fail(Problem::new("its folder cannot be used", &error));
            return Step::Unusable;
        }
    };
    holdings.enter_in(report);
    if let Some(header) = holdings
        .header
        .as_ref()
        .filter(|header| report.pin.is_none() && entry.asked_for(header))
    {
        report.pin = Some(header.identity.pin.clone());
    }
    let is_current = holdings.header.as_ref().is_some_and(|header| {
        Some(&header.identity.pin) == report.pin.as_ref()
            && entry.is_met_by(header, recipe, &folder)
    });
    if holdings.edited {
        Step::Keep
    } else if is_current && holdings.finished {
        report.state = State::Complete;
        Step::Done
    } else if !is_current && (report.score.is_some() || report.spend.requests > 0) {
        // That card is not this row's result.
        *report = Report {
            score: None,
            seconds: 0.0,
            refusals: 0,
            ..std::mem::take(report)
        };
        Step::Replace
    } else if earlier.is_some_and(|earlier| earlier.at_fault) {
        record.at_fault = true;
        Step::Retry
    } else if report.spend.requests > 0 {
        Step::Resume
    } else {
        Step::Audit
    }
}
