//! Handing a batch to the workers, attaching to it again, and stopping it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::follow::Follower;
use super::ledger;
use super::run::{self, Manifest, ROWS_A_PAGE, Task};
use super::server::workflow_id;
use super::shared::Shared;
use super::ticket::Ticket;
use super::upload::{Need, upload};
use super::{Cluster, fresh_id, now};
use crate::analyst::Stop;
use crate::audit::Auditor;
use crate::batch::entry::{self, Entry};
use crate::batch::holdings::charged_elsewhere;
use crate::batch::pause::Pause;
use crate::batch::plan::{Plan, Step};
use crate::batch::progress::{Event, Watcher};
use crate::batch::roster::Roster;
use crate::batch::state::{Record, Run, Store, TICKET_FILE, is_held, is_on_temporal};
use crate::batch::summary::Problem;
use crate::batch::work::{Fetched, Order, contained};
use crate::batch::{Options, Row, State, Summary};
use crate::text::digest;
use crate::transcript::Recipe;

pub enum Followed {
    Ended(Summary),
    /// The run goes on, and this is how it stood.
    Left(Summary),
}

/// What a command has in hand while it holds the batch's folder.
struct Desk<'a> {
    cluster: &'a Cluster,
    dir: &'a Path,
    state: &'a Store,
    watcher: Watcher,
    interrupt: &'a CancellationToken,
}

/// Attaches to the run that `dir` waits for, or else starts one. An `Err` means that it could do neither.
///
/// The auditor only says what the cards are to be made with. Nothing is sent to its model.
pub async fn submit(
    cluster: &Cluster,
    auditor: Arc<Auditor>,
    rows: &[Row],
    dir: &Path,
    options: Options,
    watcher: Watcher,
    interrupt: &CancellationToken,
) -> anyhow::Result<Followed> {
    let state = &Store::claim(dir)?;
    let desk = Desk {
        cluster,
        dir,
        state,
        watcher,
        interrupt,
    };
    let request = request_digest(rows, &auditor.recipe(None), &options)?;
    if let Some(ticket) = Ticket::read(dir)? {
        let (is_running, is_the_same) = (
            find(cluster, &ticket, dir).await?,
            ticket.request == request,
        );
        ensure!(
            is_the_same || !is_running,
            "the batch in {} is still running, with another list or other settings; attach with the command that started it, or add --stop to stop it",
            dir.display()
        );
        // A command that was meant to attach never starts to spend again.
        match desk.attach(&ticket).await? {
            Followed::Ended(_) if !is_the_same && !is_on_temporal(dir) => {}
            followed => return Ok(followed),
        }
    }
    desk.start(auditor, rows, options, request).await
}

/// Pauses the run that `dir` waits for, and gathers its results. `None` if another command is attached, and does that.
pub async fn stop(
    cluster: &Cluster,
    dir: &Path,
    watcher: Watcher,
    interrupt: &CancellationToken,
) -> anyhow::Result<Option<Followed>> {
    let ticket = Ticket::read(dir)?
        .with_context(|| format!("{} holds no batch that is on Temporal", dir.display()))?;
    if find(cluster, &ticket, dir).await? {
        let cause = "the batch was stopped";
        let reason = Problem::new(
            cause,
            &"it was stopped with --stop. The command without it goes on.",
        );
        ledger::pause(&run::part_of(&cluster.store, &ticket.run)?, &reason).await?;
        let has_workers = cluster.server.has_workers(&ticket.task_queue).await?;
        cluster.server.stop(&ticket.run, has_workers).await?;
    }
    if is_held(dir) {
        return Ok(None);
    }
    let state = &Store::claim(dir)?;
    Desk {
        cluster,
        dir,
        state,
        watcher,
        interrupt,
    }
    .attach(&ticket)
    .await
    .map(Some)
}

/// Whether the ticket's run is still running. It is an error if this is not where it was started.
async fn find(
    Cluster { server, store }: &Cluster,
    ticket: &Ticket,
    dir: &Path,
) -> anyhow::Result<bool> {
    let elsewhere = |place: &str, flags: &str| {
        format!(
            "the batch in {} was started with {place}; name that with {flags}. If it is gone for good, remove {}, and what it had not handed back is audited again",
            dir.display(),
            dir.join(TICKET_FILE).display()
        )
    };
    let manifest = run::part_of(store, &ticket.run)?
        .get::<Manifest>(run::MANIFEST)
        .await?;
    ensure!(
        manifest.is_some(),
        elsewhere(
            &format!("the store {}, and is not in {store}", ticket.store),
            "--store"
        )
    );
    match server.is_running(&ticket.run).await? {
        None if ticket.server != server.to_string() => {
            bail!(elsewhere(&ticket.server, "--temporal and --namespace"))
        }
        is_running => Ok(is_running == Some(true)),
    }
}

impl Desk<'_> {
    async fn start(
        &self,
        auditor: Arc<Auditor>,
        rows: &[Row],
        options: Options,
        request: String,
    ) -> anyhow::Result<Followed> {
        let Cluster { server, store } = self.cluster;
        let began = now();
        let mut plan = Plan::make(&auditor, rows, self.dir, self.state.records()?);
        let queue = plan.queue(options.update_pins);
        let needs = queue.into_iter().filter_map(|place| {
            let item = &plan.items[place];
            Some(Need {
                place,
                entry: item.entry.clone()?,
                step: item.step,
            })
        });
        let (kept, needs): (Vec<_>, Vec<_>) = needs.partition(|need| need.step == Step::Keep);
        let names: Vec<_> = plan
            .items
            .iter()
            .map(|item| item.entry.as_ref().map(Entry::default_name))
            .collect();
        let records = plan.items.into_iter().map(|item| item.record).collect();
        let run = Run {
            jobs: 1,
            charged: plan.charged,
            paused: None,
        };
        let mut roster = Roster::begin(self.dir, self.state, records, run, self.watcher.clone())?;

        let id = fresh_id()?;
        let part = run::part_of(store, &id)?;
        let manifest = Manifest {
            recipe: auditor.recipe(None),
            options,
            charged: plan.charged,
            usual_charge: roster.tally().usual_charge(1),
            began,
        };
        let pause = Pause::default();
        let prepare = async {
            for need in kept {
                verify_kept(&auditor, need, &options, &mut roster, &pause).await?;
            }
            roster.save()?;
            if !needs.is_empty() {
                let uploading = upload(&part, &manifest, &needs, &names, &roster);
                uploading
                    .await
                    .with_context(|| format!("cannot write the batch to the store {store}"))?;
            }
            anyhow::Ok(())
        };
        if self
            .interrupt
            .run_until_cancelled(prepare)
            .await
            .transpose()?
            .is_none()
        {
            pause.because(&Stop::Interrupted);
        }
        if needs.is_empty() || pause.reason().is_some() {
            return Ok(Followed::Ended(roster.end(pause.reason().cloned())));
        }

        let ticket = Ticket {
            run: id,
            server: server.to_string(),
            store: store.to_string(),
            task_queue: server.task_queue.clone(),
            request,
            rows: needs.into_iter().map(|need| need.entry.key).collect(),
        };
        ticket.write(self.dir)?;
        server.start(&ticket.run, ticket.rows.len()).await?;
        (self.watcher)(Event::Note(&format!(
            "The batch is the workflow {} on {server}, and goes on if this command is closed.",
            workflow_id(&ticket.run)
        )));
        self.follow(roster, &part, &ticket, &manifest).await
    }

    async fn attach(&self, ticket: &Ticket) -> anyhow::Result<Followed> {
        let part = run::part_of(&self.cluster.store, &ticket.run)?;
        let manifest = part.require(run::MANIFEST).await?;
        (self.watcher)(Event::Note(&format!(
            "Attaching to the workflow {}.",
            workflow_id(&ticket.run)
        )));
        let (mut records, mut run) = self.state.listed()?;
        // The state was lost, and the store has the rows that matter.
        if records.is_empty() {
            for page in 0..ticket.rows.len().div_ceil(ROWS_A_PAGE) {
                let tasks: Vec<Task> = part.require(&run::page(page)).await?;
                records.extend(tasks.into_iter().map(|task| task.record));
            }
        }
        for Record { report, .. } in records
            .iter_mut()
            .filter(|it| it.report.state == State::Running)
        {
            report.state = State::Pending;
        }
        (run.charged, run.paused) = (charged_elsewhere(self.dir, &HashSet::new()), None);
        let roster = Roster::begin(self.dir, self.state, records, run, self.watcher.clone())?;
        self.follow(roster, &part, ticket, &manifest).await
    }

    async fn follow(
        &self,
        mut roster: Roster<'_>,
        part: &Shared,
        ticket: &Ticket,
        manifest: &Manifest,
    ) -> anyhow::Result<Followed> {
        let mut follower = Follower::new(&mut roster, part, ticket)?;
        let following = follower.follow(&self.cluster.server, ticket, manifest);
        let Some(ended) = self.interrupt.run_until_cancelled(following).await else {
            return Ok(Followed::Left(roster.end(None)));
        };
        for place in 0..roster.records().len() {
            if roster.records()[place].report.state == State::Running {
                roster.put_back(place);
            }
        }
        let ended = ended.and_then(|paused| Ticket::remove(self.dir).map(|()| paused));
        if ended.is_ok() {
            roster.unfold_orphans();
        }
        let paused = ended.unwrap_or_else(|error| {
            let detail = format!("{error:#}. Mend that, and the same command gathers the rest.");
            Some(Problem::new("the batch's results cannot be saved", &detail))
        });
        Ok(Followed::Ended(roster.end(paused)))
    }
}

/// A person's card never leaves this machine, so it is verified here.
async fn verify_kept(
    auditor: &Arc<Auditor>,
    need: Need,
    options: &Options,
    roster: &mut Roster<'_>,
    pause: &Pause,
) -> anyhow::Result<()> {
    let Need { place, entry, step } = need;
    let record = &roster.records()[place];
    let folder = record.report.path_in(roster.dir).unwrap_or_default();
    let (order, auditor) = (
        Order::new(entry, record, step, folder, options.update_pins),
        Arc::clone(auditor),
    );
    match spawn_blocking(move || contained(|| order.fetch(&auditor))).await? {
        Ok(Fetched::Kept { pin, warning }) => roster.keep(place, pin, warning),
        // The edit has just been undone, so the row waits for the next run.
        Ok(Fetched::Ready(audit)) => audit.abandon(),
        Ok(Fetched::Unmoved) => {}
        Err(error) => {
            roster.change(place, |record| record.take_failed_fetch(&error, pause));
            roster.conclude(place);
        }
    }
    Ok(())
}

fn request_digest(rows: &[Row], recipe: &Recipe, options: &Options) -> anyhow::Result<String> {
    let checked = entry::check(rows).into_iter();
    let entries = checked
        .filter_map(|row| row.entry)
        .flat_map(|entry| [entry.key, entry.name.unwrap_or_default()]);
    Ok(digest(
        entries.chain([serde_json::to_string(&(recipe, options))?]),
    ))
}
