//! Watching a run, and gathering its results as they come. The run does not need this to go on.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use anyhow::Context;
use futures::{StreamExt, TryStreamExt, stream};

use super::collect::{self, Installed};
use super::journal::{Ending, Entry, Files, Journal, Signed};
use super::ledger::{self, Ledger};
use super::now;
use super::run::{self, Headway, Manifest, OPEN_PAGES, Presence, ROWS_A_PAGE};
use super::server::Server;
use super::shared::Shared;
use super::ticket::Ticket;
use super::workflow::Halt;
use crate::analyst::{Progress, Stage};
use crate::batch::State;
use crate::batch::progress::{Event, Watcher};
use crate::batch::roster::Roster;
use crate::batch::state::Record;
use crate::batch::summary::Problem;
use crate::rubric::CriterionId;

const GLANCE: Duration = Duration::from_millis(500);
const RESULTS_AT_A_TIME: usize = 16;

pub struct Follower<'a, 'b> {
    roster: &'a mut Roster<'b>,
    run: &'a Shared,
    /// Where the roster has each key, and each of the run's rows.
    by_key: HashMap<String, usize>,
    places: Vec<usize>,
    /// How many rows of each page have yet to end for good.
    open: BTreeMap<usize, usize>,
    /// Results that were followed by a second try, or are to be.
    first_tries: HashSet<(usize, usize)>,
    /// Rows whose results cannot be put in their folders for now.
    blocked: HashSet<usize>,
    shown: HashMap<usize, Headway>,
}

impl<'a, 'b> Follower<'a, 'b> {
    pub fn new(
        roster: &'a mut Roster<'b>,
        run: &'a Shared,
        ticket: &Ticket,
    ) -> anyhow::Result<Self> {
        let keys = roster.records().iter().map(|record| record.key.clone());
        let by_key: HashMap<_, _> = keys.zip(0..).collect();
        let places = ticket.rows.iter().map(|key| by_key.get(key).copied());
        let places: Vec<_> = places
            .collect::<Option<_>>()
            .context("the store does not have the batch's rows")?;
        let mut open = BTreeMap::new();
        for (row, place) in places.iter().enumerate() {
            if !roster.records()[*place].is_collected {
                *open.entry(row / ROWS_A_PAGE).or_default() += 1;
            }
        }
        Ok(Self {
            roster,
            run,
            by_key,
            places,
            open,
            first_tries: HashSet::new(),
            blocked: HashSet::new(),
            shown: HashMap::new(),
        })
    }

    /// Follows the run to its end, and says why it paused. After an `Err` the run is still owed.
    pub async fn follow(
        &mut self,
        server: &Server,
        ticket: &Ticket,
        manifest: &Manifest,
    ) -> anyhow::Result<Option<Problem>> {
        let (watcher, run) = (self.roster.watcher.clone(), self.run);
        let halt = tokio::select! {
            halt = watch_over(server, run, ticket, manifest, &watcher) => halt,
            never = self.keep_up() => never,
        };
        let close = |ledger: &mut Ledger| {
            ledger.is_closed = true;
            ledger.paused.clone()
        };
        let paused = self.run.update(ledger::NAME, close).await?;
        self.blocked.clear();
        self.glance().await?;
        // A workflow that was terminated has not waited for the replies that were in flight.
        while !self.shown.is_empty() {
            tokio::time::sleep(GLANCE).await;
            self.glance().await?;
        }
        self.salvage().await?;
        if let Some(row) = self.blocked.iter().min() {
            anyhow::bail!(
                "the result for {} cannot be put in its folder",
                self.record(*row).report.name
            );
        }
        self.roster.save()?;
        Ok(paused.or_else(|| {
            halt.filter(|_| !self.open.is_empty())
                .map(|halt| explain(halt, self.run))
        }))
    }

    async fn keep_up(&mut self) -> Option<Halt> {
        let mut complaint = Complaint::default();
        loop {
            let trouble = self
                .glance()
                .await
                .err()
                .map(|error| format!("Results cannot be gathered for now: {error:#}"));
            complaint.tell(trouble, &self.roster.watcher);
            tokio::time::sleep(GLANCE).await;
        }
    }

    async fn glance(&mut self) -> anyhow::Result<()> {
        self.gather().await?;
        self.show_headway().await?;
        self.roster.save()
    }

    /// Pages are handed out in order, so only the first few that are not done can have news.
    fn open_pages(&self) -> Vec<usize> {
        let stuck = self.blocked.len();
        self.open.keys().copied().take(OPEN_PAGES + stuck).collect()
    }

    async fn gather(&mut self) -> anyhow::Result<()> {
        loop {
            let (run, pages) = (self.run, self.open_pages());
            let listing =
                stream::iter(&pages).map(|page| async move { run.list(&run::ended(*page)).await });
            let lists: Vec<_> = listing.buffered(OPEN_PAGES).try_collect().await?;
            let mut news: Vec<_> = (lists.iter().flat_map(|list| &list.objects))
                .filter_map(|object| run::pointed_at(object.location.filename()?))
                .filter(|pointer| {
                    self.is_awaited(pointer.0)
                        && !self.blocked.contains(&pointer.0)
                        && !self.first_tries.contains(pointer)
                })
                .collect();
            news.sort_unstable();
            let read = |(row, entry)| async move {
                anyhow::Ok((
                    row,
                    entry,
                    run.require::<Signed>(&run::entry(row, entry)).await?,
                ))
            };
            let mut results = stream::iter(news).map(read).buffered(RESULTS_AT_A_TIME);
            while let Some((row, entry, signed)) = results.try_next().await? {
                if let Entry::Ended(ending) = signed.entry {
                    self.take(row, entry, *ending);
                }
            }
            if self.open_pages() == pages {
                return Ok(());
            }
            self.roster.save()?;
        }
    }

    /// Brings home what was paid for in audits that have no result, as when their worker died.
    async fn salvage(&mut self) -> anyhow::Result<()> {
        for page in self.open_pages() {
            let folders = self.run.list(&run::journals(page)).await?.common_prefixes;
            for row in folders
                .iter()
                .filter_map(|folder| folder.filename()?.parse().ok())
            {
                if !self.is_awaited(row) || self.blocked.contains(&row) {
                    continue;
                }
                let mut journal = Journal::new(self.run, row)?;
                journal.catch_up().await?;
                if let Some((entry, ending)) = journal
                    .ending
                    .filter(|(entry, _)| !self.first_tries.contains(&(row, *entry)))
                {
                    self.take(row, entry, *ending);
                }
                if self.is_awaited(row)
                    && !journal.transcripts.is_empty()
                    && let Some(Installed { holdings, .. }) =
                        self.install(row, &journal.transcripts, &Files::default())
                {
                    self.roster
                        .change(self.places[row], |Record { report, .. }| {
                            holdings.enter_in(report);
                            report.pin = holdings.header.map(|header| header.identity.pin);
                        });
                }
            }
        }
        Ok(())
    }

    fn take(&mut self, row: usize, entry: usize, ending: Ending) {
        let Ending {
            record: told,
            transcripts,
            files,
            earns_second_try,
            ..
        } = ending;
        let has_audit = !transcripts.is_empty();
        let Some(Installed {
            holdings, warnings, ..
        }) = self.install(row, &transcripts, &files)
        else {
            return;
        };
        let place = self.places[row];
        self.roster.change(place, |record| {
            (record.job, record.at_fault, record.is_collected) =
                (told.job, told.at_fault, !earns_second_try);
            let (report, told) = (&mut record.report, told.report);
            (report.state, report.problem, report.pin, report.seconds) =
                (told.state, told.problem, told.pin, told.seconds);
            if has_audit {
                holdings.enter_in(report);
            }
            if report.state == State::Complete && !holdings.finished {
                // Only the card on disk can make a row complete, and a person's has yet to be verified.
                let cause = "its folder changed while a worker had the row";
                report.fail(Problem::new(
                    cause,
                    &format!("{cause}; the same command looks at it again"),
                ));
            }
        });
        self.shown.remove(&row);
        if earns_second_try {
            self.first_tries.insert((row, entry));
        } else if let Some(left) = self.open.get_mut(&(row / ROWS_A_PAGE)) {
            *left -= 1;
            if *left == 0 {
                self.open.remove(&(row / ROWS_A_PAGE));
            }
        }
        for warning in ending.warnings.iter().chain(&warnings) {
            self.roster.warn(place, warning);
        }
        match told.same_as.and_then(|key| self.by_key.get(&key)) {
            Some(owner) => {
                self.roster.put_back(place);
                self.roster.fold(place, *owner);
            }
            None if ending.is_unmoved => self.roster.put_back(place),
            None => self.roster.conclude(place),
        }
    }

    fn install(&mut self, row: usize, transcripts: &[String], files: &Files) -> Option<Installed> {
        let folder = self.record(row).report.path_in(self.roster.dir);
        let installing = || {
            collect::install(
                &folder.context("its folder has no safe name")?,
                transcripts,
                files,
            )
        };
        match tokio::task::block_in_place(installing) {
            Ok(installed) => {
                self.roster.run.charged += installed.charged;
                Some(installed)
            }
            Err(error) => {
                self.roster.warn(
                    self.places[row],
                    &format!("its result stays in the store for now: {error:#}"),
                );
                self.blocked.insert(row);
                None
            }
        }
    }

    async fn show_headway(&mut self) -> anyhow::Result<()> {
        let (run, workers) = (self.run, self.run.list(run::WORKERS).await?.objects);
        let living = (workers.iter())
            .filter(|object| {
                run::is_recent(Duration::from_secs(
                    object.last_modified.timestamp().unsigned_abs(),
                ))
            })
            .filter_map(|object| object.location.filename().map(run::presence));
        let reading =
            stream::iter(living).map(|name| async move { run.get::<Presence>(&name).await });
        let present: Vec<_> = reading.buffered(RESULTS_AT_A_TIME).try_collect().await?;
        let mut rows: BTreeMap<_, _> = present
            .into_iter()
            .flatten()
            .flat_map(|it| it.rows)
            .collect();
        self.roster.run.jobs = self.roster.run.jobs.max(rows.len());
        rows.retain(|row, _| self.is_awaited(*row));

        for (row, _) in self.shown.extract_if(|row, _| !rows.contains_key(row)) {
            self.roster.put_back(self.places[row]);
        }
        for (row, headway) in rows {
            let place = self.places[row];
            let before = self.shown.insert(row, headway);
            if before.is_none() {
                self.roster.start(place);
            }
            let report = |progress| {
                (self.roster.watcher)(Event::Working {
                    row: place,
                    progress,
                })
            };
            for done in before.unwrap_or_default().stages_done
                ..headway.stages_done.min(2 * CriterionId::ALL.len())
            {
                report(Progress::Done {
                    stage: stage_after(done),
                    score: None,
                });
            }
            report(Progress::Working {
                stage: stage_after(headway.stages_done),
                turn: 0,
            });
            report(Progress::Spent(headway.spend));
        }
        Ok(())
    }

    fn is_awaited(&self, row: usize) -> bool {
        row < self.places.len() && !self.record(row).is_collected
    }

    fn record(&self, row: usize) -> &Record {
        &self.roster.records()[self.places[row]]
    }
}

fn stage_after(stages_done: usize) -> Stage {
    let criteria = CriterionId::ALL.map(Stage::Criterion);
    let mut stages = [Stage::Profile]
        .into_iter()
        .chain(criteria)
        .chain([Stage::SecondPass]);
    stages.nth(stages_done).unwrap_or(Stage::Closing)
}

/// Waits for the workflow to end, however long the server is away, and says when nobody works on it.
async fn watch_over(
    server: &Server,
    run: &Shared,
    ticket: &Ticket,
    manifest: &Manifest,
    watcher: &Watcher,
) -> Option<Halt> {
    let ending = async {
        loop {
            match server.outcome(&ticket.run).await {
                Ok(halt) => return halt,
                Err(error) => tracing::info!("{error:#}"),
            }
            tokio::time::sleep(GLANCE).await;
        }
    };
    let minding = async {
        let mut complaint = Complaint::default();
        loop {
            tokio::time::sleep(run::PULSE).await;
            let has_workers = server.has_workers(&ticket.task_queue).await;
            if let (Ok(false), Some(reason)) = (&has_workers, ledger::out_of_time(manifest, now()))
            {
                let _ = ledger::pause(run, &reason).await;
            }
            // A paused run needs a worker only to wind it up.
            if matches!(has_workers, Ok(false))
                && run
                    .require(ledger::NAME)
                    .await
                    .is_ok_and(|it: Ledger| it.paused.is_some())
            {
                let _ = server.stop(&ticket.run, false).await;
                continue;
            }
            let trouble = match has_workers {
                Ok(true) => None,
                Ok(false) => Some(format!(
                    "No worker is polling the task queue {} of {server}. The batch waits until you start one with `depthscore worker`.",
                    ticket.task_queue
                )),
                Err(_) => Some(format!(
                    "{server} does not answer. The batch goes on when it does."
                )),
            };
            complaint.tell(trouble, watcher);
        }
    };
    tokio::select! {
        halt = ending => halt,
        never = minding => never,
    }
}

/// A trouble is told once, and again only if it went away in between.
#[derive(Default)]
struct Complaint {
    is_told: bool,
}

impl Complaint {
    fn tell(&mut self, trouble: Option<String>, watcher: &Watcher) {
        if let Some(text) = trouble.as_ref().filter(|_| !self.is_told) {
            watcher(Event::Note(text));
        }
        self.is_told = trouble.is_some();
    }
}

fn explain(halt: Halt, store: &Shared) -> Problem {
    let (cause, way_out) = match halt {
        Halt::StoreUnseen => (
            "a worker cannot see the batch in its store",
            format!(
                "Give every worker --store {store}, which for a folder must be one that they share."
            ),
        ),
        Halt::WorkerOutdated => (
            "a worker's depthscore is too old for the batch",
            "Upgrade every worker.".to_owned(),
        ),
        Halt::WorkerFailing => ("a worker keeps failing", "Its log says why.".to_owned()),
        Halt::Paused | Halt::Stopped => (
            "its workflow was cancelled, terminated or lost on Temporal",
            "The same command goes on.".to_owned(),
        ),
    };
    Problem::new(cause, &format!("{cause}. {way_out}"))
}
