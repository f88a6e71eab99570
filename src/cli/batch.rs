//! `depthscore batch`

mod display;
mod dry_run;
#[cfg(feature = "temporal")]
mod remote;
mod report;
pub mod temporal;

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use tokio_util::sync::CancellationToken;

use super::auditor_args::{AuditorArgs, duration};
use super::{Exit, interrupt, output};
use crate::audit::{Analyst, Auditor};
use crate::batch::progress::{Event, Watcher};
use crate::batch::{Options, Rates, Row, Summary, embedded, list, since, state};
use crate::budget::Limits;
use crate::endpoint::Usd;
use crate::text::counted;
use display::Display;
#[cfg(feature = "temporal")]
pub use report::result;
use temporal::TemporalArgs;

const DEFAULT_JOBS: u16 = 4;

#[derive(clap::Args)]
pub struct Args {
    /// One target a line; CSV or TSV with a header; JSON Lines; or - for standard input
    #[arg(required_unless_present_any = ["status", "stop"])]
    list: Option<PathBuf>,

    /// The batch's folder, which gets a folder for each target
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Update the cards of this earlier batch, which may be the one in --out
    #[arg(long, value_name = "DIR")]
    since: Option<PathBuf>,

    /// Say what would be done and about what it would cost; fetch, spend and write nothing
    #[arg(long)]
    dry_run: bool,

    /// Say how far the batch in DIR has come, while it runs or afterwards
    #[arg(long, conflicts_with = "dry_run")]
    status: bool,

    /// Print the summary as JSON
    #[arg(long, conflicts_with = "dry_run")]
    json: bool,

    #[command(flatten)]
    schedule: ScheduleArgs,

    #[command(flatten)]
    auditor: AuditorArgs,

    /// Hand the audits to `depthscore worker`s through this Temporal server [default: TEMPORAL_ADDRESS,
    /// or localhost:7233]
    #[arg(long, value_name = "ADDRESS", help_heading = "Temporal")]
    temporal: Option<Option<String>>,

    /// Stop the batch that is on Temporal, and gather what it has done
    #[arg(long, requires = "temporal", conflicts_with_all = ["status", "dry_run"], help_heading = "Temporal")]
    stop: bool,

    #[command(flatten)]
    cluster: TemporalArgs,
}

/// The flags for a batch as a whole, shared by every command that runs one.
#[derive(clap::Args)]
#[command(next_help_heading = "Whole batch")]
pub struct ScheduleArgs {
    /// Audits to run at a time [default: 4]
    #[arg(long, short, value_name = "N", value_parser = jobs())]
    jobs: Option<u16>,

    /// The most that all audits together may cost in dollars, over all runs
    #[arg(long, value_name = "USD")]
    max_total_cost: Option<Usd>,

    /// The most tokens that all audits together may use, over all runs
    #[arg(long, value_name = "N")]
    max_total_tokens: Option<u64>,

    /// Stop the batch after this long, such as 8h
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    max_total_time: Option<Duration>,

    /// The most requests a minute [default: learnt from the provider's 429s]
    #[arg(long, value_name = "N")]
    requests_per_minute: Option<NonZeroU64>,

    /// The most tokens a minute [default: learnt from the provider's 429s]
    #[arg(long, value_name = "N")]
    tokens_per_minute: Option<NonZeroU64>,

    /// Move each pin to where its branch is now, and audit again what has changed
    #[arg(long)]
    update_pins: bool,
}

pub fn jobs() -> clap::builder::RangedI64ValueParser<u16> {
    clap::value_parser!(u16).range(1..=256)
}

impl Args {
    pub fn run(mut self) -> anyhow::Result<Exit> {
        if self.status {
            let status = state::status(&self.out)?;
            match self.json {
                true => output::json(&status.summary)?,
                false => output::result(&report::status(&status))?,
            }
            return Ok(Exit::Done);
        }
        if let Some(address) = self.temporal.take() {
            return self.run_on_temporal(address);
        }
        ensure!(
            !self.cluster.is_given(),
            "--namespace, --task-queue and --store need --temporal"
        );
        let rows = self.rows()?;
        if self.dry_run {
            let auditor = self.schedule.auditor(&self.auditor)?;
            let (options, jobs) = (self.schedule.options(&self.auditor), self.schedule.jobs());
            output::result(&dry_run::describe(
                &auditor, &rows, &self.out, &options, jobs,
            )?)?;
            return Ok(Exit::Done);
        }
        self.conclude(&self.schedule.run(&self.auditor, &rows, &self.out)?)
    }

    #[cfg(not(feature = "temporal"))]
    fn run_on_temporal(self, _: Option<String>) -> anyhow::Result<Exit> {
        Err(temporal::missing())
    }

    fn rows(&mut self) -> anyhow::Result<Vec<Row>> {
        let path = self.list.as_deref().context("name a list of targets")?;
        let mut list = list::read(path)?;
        list.warnings
            .iter()
            .for_each(|warning| output::warning(warning));
        if let Some(earlier) = &self.since {
            let matched = since::attach(&mut list.rows, earlier, &self.out)?;
            self.schedule.update_pins |= matched.is_in_place;
            if let Some(first) = matched.new_rows.first() {
                output::note(&format!(
                    "{} no card to start from, and will be audited in full. The first is on line {first}.",
                    counted(matched.new_rows.len(), "row has", "rows have")
                ));
            }
        }
        Ok(list.rows)
    }

    fn print(&self, summary: &Summary) -> anyhow::Result<()> {
        match self.json {
            true => output::json(summary),
            false => output::result(&report::ending(summary, &self.out)),
        }
    }

    fn conclude(&self, summary: &Summary) -> anyhow::Result<Exit> {
        self.print(summary)?;
        if let Some(reason) = &summary.paused {
            output::error(&anyhow::anyhow!("the batch paused: {}", reason.detail));
        }
        Ok(if summary.is_complete() {
            Exit::Done
        } else {
            Exit::Incomplete
        })
    }
}

impl ScheduleArgs {
    /// Audits the rows into `dir`, with progress on stderr, until they end or Ctrl-C stops them.
    pub fn run(&self, args: &AuditorArgs, rows: &[Row], dir: &Path) -> anyhow::Result<Summary> {
        let (auditor, options) = (Arc::new(self.auditor(args)?), self.options(args));
        self.note_whose_cost(args);
        watched(async |watcher, interrupt| {
            embedded::run(auditor, rows, dir, options, self.jobs(), watcher, interrupt).await
        })
    }

    fn note_whose_cost(&self, args: &AuditorArgs) {
        if args.max_cost.is_some() && self.max_total_cost.is_none() {
            output::note(
                "--max-cost holds for each repository. For the whole batch there is --max-total-cost.",
            );
        }
    }

    fn auditor(&self, args: &AuditorArgs) -> anyhow::Result<Auditor> {
        let auditor = args.auditor()?;
        if let Analyst::Model(model) = &auditor.analyst {
            ensure!(
                self.max_total_cost.is_none() || model.settings.prices.is_some(),
                "--max-total-cost needs the prices of {}, which are not known; give --input-price and --output-price, or use --max-total-tokens",
                model.settings.name
            );
        }
        Ok(auditor)
    }

    fn jobs(&self) -> usize {
        self.jobs.unwrap_or(DEFAULT_JOBS).into()
    }

    fn options(&self, args: &AuditorArgs) -> Options {
        Options {
            each: args.limits(),
            total: Limits {
                cost: self.max_total_cost,
                tokens: self.max_total_tokens,
                time: self.max_total_time,
            },
            rates: Rates {
                requests: self.requests_per_minute,
                tokens: self.tokens_per_minute,
            },
            update_pins: self.update_pins,
        }
    }
}

/// Runs a batch with its progress on stderr.
fn watched<T>(
    work: impl AsyncFnOnce(Watcher, &CancellationToken) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let display = Arc::new(Display::new());
    let shown = Arc::clone(&display);
    let watcher = Arc::new(move |event: Event<'_>| shown.show(event));
    let outcome = interrupt::run(async |interrupt| work(watcher, &interrupt).await);
    display.clear();
    outcome
}
