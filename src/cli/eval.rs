//! `depthscore eval`

use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::auditor_args::{AuditorArgs, up_to};
use super::batch::ScheduleArgs;
use super::{Exit, output};
use crate::batch::Row;
use crate::eval::{self, Attempt, Entry, Gold, Metric, Results};
use crate::snapshot::slug;
use crate::store::{Audience, write_atomically};
use crate::text::counted;

const PAGE_FILE: &str = "eval.html";

#[derive(clap::Args)]
pub struct Args {
    /// A suite or another table of levels, or a folder of cards
    gold: PathBuf,

    /// Audit nothing, and compare the cards in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "out")]
    cards: Option<PathBuf>,

    /// The folder for the audits [default: ./depthscore/eval-GOLD]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Use only the entries that a suite puts in this set
    #[arg(long, value_name = "NAME")]
    set: Option<String>,

    /// Compare with the cards of another run, repository by repository
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,

    /// Write the page here [default: eval.html in the audits' folder; none with --cards]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Exit with 1 if the share of equal levels, from 0 to 1, is below this
    #[arg(long, value_name = "SHARE", value_parser = up_to(1.0), help_heading = "Thresholds")]
    min_agreement: Option<f64>,

    /// Exit with 1 if the mean error of the total is above this
    #[arg(long, value_name = "POINTS", value_parser = up_to(10.0), help_heading = "Thresholds")]
    max_error: Option<f64>,

    /// Exit with 1 if the share of gold's critical gaps that were found is below this
    #[arg(long, value_name = "SHARE", value_parser = up_to(1.0), help_heading = "Thresholds")]
    min_gap_recall: Option<f64>,

    #[command(flatten)]
    auditor: AuditorArgs,

    #[command(flatten)]
    schedule: ScheduleArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Exit> {
        let mut gold = Gold::read(&self.gold)?;
        if let Some(set) = &self.set {
            gold.keep_set(set)?;
        }
        let entries = &gold.entries;
        let other_run = self
            .against
            .as_deref()
            .map(|dir| cards_in(dir, entries))
            .transpose()?;
        let out = self.out.clone().unwrap_or_else(|| {
            let name = slug(&self.gold.file_stem().unwrap_or_default().to_string_lossy());
            Path::new("depthscore").join(format!("eval-{name}"))
        });
        let (attempts, is_finished) = match &self.cards {
            Some(dir) => (cards_in(dir, entries)?, true),
            None => self.audit(entries, &out)?,
        };

        let results = Results::of(entries, &attempts, other_run.as_deref())?;
        match self.json {
            true => output::json(&results)?,
            false => output::result(&eval::terminal::report(&results))?,
        }
        if let Some(page) = self
            .html
            .clone()
            .or(self.cards.is_none().then(|| out.join(PAGE_FILE)))
        {
            write_atomically(
                &page,
                eval::page::to_html(&results, entries, &attempts)?.as_bytes(),
                Audience::Public,
            )?;
            output::note(&format!("Every disagreement is in {}", page.display()));
        }
        if !is_finished {
            output::note("Some audits did not finish. The same command resumes them.");
            return Ok(Exit::Incomplete);
        }
        let shortfalls = self.shortfalls(&results, entries, &attempts);
        shortfalls
            .iter()
            .for_each(|shortfall| output::note(shortfall));
        Ok(if shortfalls.is_empty() {
            Exit::Done
        } else {
            Exit::CheckFailed
        })
    }

    /// An attempt for each entry, and whether every entry with source has a complete card.
    fn audit(&self, entries: &[Entry], out: &Path) -> anyhow::Result<(Vec<Attempt>, bool)> {
        let rows: Vec<Row> = (1..)
            .zip(entries)
            .filter_map(|(line, entry)| row(line, entry))
            .collect();
        ensure!(
            !rows.is_empty(),
            "no entry of {} has source to audit; compare cards that you have with --cards",
            self.gold.display()
        );
        let summary = self.schedule.run(&self.auditor, &rows, out)?;
        if let Some(reason) = &summary.paused {
            output::warning(&format!("the audits paused: {}", reason.detail));
        }
        let attempt = |(line, entry): (usize, &Entry)| {
            let Some(report) = summary
                .rows
                .iter()
                .find(|report| report.lines.contains(&line))
            else {
                return Attempt::missing(entry.source.clone().err().unwrap_or_default());
            };
            // A row that failed may have a folder with the card of an earlier run, made another way.
            match (&report.folder, &report.problem) {
                (Some(folder), _) if report.score.is_some() => Attempt::read(&out.join(folder)),
                (_, Some(problem)) => Attempt::missing(&problem.detail),
                _ => Attempt::missing("its audit has not run"),
            }
        };
        Ok((
            (1..).zip(entries).map(attempt).collect(),
            summary.is_complete(),
        ))
    }

    /// A threshold is met only by all the entries: leaving out the hard ones would be a way to pass.
    fn shortfalls(
        &self,
        results: &Results,
        entries: &[Entry],
        attempts: &[Attempt],
    ) -> Vec<String> {
        let thresholds = [
            (
                Metric::ExactAgreement,
                "--min-agreement",
                self.min_agreement,
                f64::ge as fn(&f64, &f64) -> bool,
            ),
            (Metric::MeanError, "--max-error", self.max_error, f64::le),
            (
                Metric::GapRecall,
                "--min-gap-recall",
                self.min_gap_recall,
                f64::ge,
            ),
        ];
        let mut shortfalls = Vec::new();
        for (metric, flag, threshold, meets) in thresholds {
            let (Some(threshold), value) = (threshold, results.value(metric)) else {
                continue;
            };
            if !value.is_some_and(|value| meets(&value, &threshold)) {
                shortfalls.push(format!(
                    "{metric}: {} does not meet {flag} {threshold}.",
                    metric.shown(value)
                ));
            }
        }
        let possible = entries
            .iter()
            .zip(attempts)
            .filter(|(entry, attempt)| entry.source.is_ok() || attempt.card.is_ok());
        let left_out = possible.count().saturating_sub(results.entries.compared);
        if left_out > 0
            && thresholds
                .iter()
                .any(|(_, _, threshold, _)| threshold.is_some())
        {
            shortfalls.push(format!(
                "No threshold is met while {} no complete card.",
                counted(left_out, "entry has", "entries have")
            ));
        }
        shortfalls
    }
}

fn row(line: usize, entry: &Entry) -> Option<Row> {
    let source = entry.source.as_ref().ok()?;
    Some(Row {
        line,
        target: source.target.clone(),
        rev: source.rev.clone(),
        subpath: entry.subpath.clone(),
        configuration: entry.configuration.clone(),
        name: Some(entry.short_name()),
        ..Row::default()
    })
}

fn cards_in(dir: &Path, entries: &[Entry]) -> anyhow::Result<Vec<Attempt>> {
    let (attempts, unused) = eval::attempts_in(dir, entries)?;
    unused.iter().for_each(|remark| output::warning(remark));
    ensure!(
        attempts.iter().any(|attempt| attempt.card.is_ok()),
        "no card in {} is of a repository and subpath in the gold; check both paths",
        dir.display()
    );
    Ok(attempts)
}
