//! One worker's attempt at one row: take it over, go on from its checkpoints, and store its result.

use std::fs;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use futures::future::BoxFuture;
use tokio::runtime::Handle;
use tokio::sync::{Mutex, watch};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::journal::{Ending, Entry, Files, Journal};
use super::run::{self, Presence, ROWS_A_PAGE, Task};
use super::shift::{Seat, Shift};
use super::worker::{Event, Worker};
use super::workflow::{Call, Halt, Verdict};
use crate::analyst::{Controls, Stop};
use crate::audit::{Audit, Folder, PRIVATE_NOTES_FILE};
use crate::batch::plan::Step;
use crate::batch::work::{self, Audited, Fetched, Order, contained};
use crate::batch::{State, entry};
use crate::budget::{Charge, Closed, Gate};
use crate::card::{JSON_FILE, MARKDOWN_FILE};
use crate::endpoint::EndpointError;
use crate::store::{Audience, write_atomically};
use crate::{snapshot, transcript};

/// A row that so many workers took up in vain is what kills them, as by using all their memory.
const MOST_DEATHS: u32 = 4;

pub struct Attempt<'a> {
    pub worker: &'a Worker,
    pub shift: Arc<Shift>,
    pub call: &'a Call,
    /// As Temporal counts them, from 1.
    pub number: u32,
    /// The worker is leaving, or Temporal wants the row back.
    pub leave: &'a CancellationToken,
}

impl Attempt<'_> {
    pub async fn make(self) -> anyhow::Result<Verdict> {
        let mut journal = Journal::new(&self.shift.run, self.call.row)?;
        let seat = self.claim(&mut journal).await?;
        let journal = Arc::new(Mutex::new(journal));
        if let Some(mut seat) = seat
            && let Some(mut ending) = self.work(&mut seat, &journal).await?
        {
            let report = &ending.record.report;
            seat.complete = (report.state == State::Complete && !ending.is_unmoved)
                .then_some(report.spend.charged);
            if ending.record.same_as.is_none() {
                (self.worker.watcher)(Event::Ended(report));
            }
            let mut journal = journal.lock().await;
            ending.transcripts.clone_from(&journal.transcripts);
            journal.append(Entry::Ended(Box::new(ending))).await?;
        }

        let journal = journal.lock().await;
        let ending = self.ending_in(&journal);
        if let Some((entry, _)) = ending {
            self.shift
                .run
                .put(&run::pointer(self.call.row, *entry), &())
                .await?;
        }
        self.shift.report(false).await?;
        Ok(match ending {
            _ if self.shift.pause.reason().is_some() => Verdict::Halted(Halt::Paused),
            Some((_, ending)) if ending.earns_second_try => Verdict::EarnedSecondTry,
            Some(_) => Verdict::Ended,
            None => Verdict::HandedOver,
        })
    }

    /// The result of this try, which an attempt that died before it told Temporal may have stored.
    fn ending_in<'j>(&self, journal: &'j Journal) -> Option<&'j (usize, Box<Ending>)> {
        (journal.ending.as_ref())
            .filter(|(_, ending)| ending.is_second_try >= self.call.is_second_try)
    }

    /// Waits until the row is this attempt's. `None` means that there is nothing for it to do.
    async fn claim(&self, journal: &mut Journal) -> anyhow::Result<Option<Seat>> {
        loop {
            journal.catch_up().await?;
            if self.ending_in(journal).is_some() || self.leave.is_cancelled() {
                return Ok(None);
            }
            if !self.is_held(journal).await?
                && let Some(seat) = self.shift.seat().await?
                && journal
                    .offer(Entry::Claimed {
                        worker: self.shift.id.clone(),
                    })
                    .await?
            {
                return Ok(Some(seat));
            }
            if self.shift.pause.reason().is_some() {
                return Ok(None);
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    /// Temporal gives up on a worker when it was the server that was away. That worker's requests
    /// in flight are paid for, so it is left to store their replies.
    async fn is_held(&self, journal: &Journal) -> anyhow::Result<bool> {
        let Some(holder) = &journal.holder else {
            return Ok(false);
        };
        let presence = self
            .shift
            .run
            .get::<Presence>(&run::presence(holder))
            .await?;
        Ok(presence
            .is_some_and(|it| run::is_recent(it.seen) && it.rows.contains_key(&self.call.row)))
    }

    /// `None` if the audit was broken off, for another worker to go on with.
    async fn work(
        &self,
        seat: &mut Seat,
        journal: &Arc<Mutex<Journal>>,
    ) -> anyhow::Result<Option<Ending>> {
        let (row, pause) = (self.call.row, &self.shift.pause);
        let controls = seat.take_up(row);
        let page: Vec<Task> = self
            .shift
            .run
            .require(&run::page(row / ROWS_A_PAGE))
            .await?;
        let task = page
            .into_iter()
            .nth(row % ROWS_A_PAGE)
            .context("the batch has no such row")?;
        let scratch = self.worker.scratch.folder()?;

        let known = journal.lock().await;
        let record = known
            .ending
            .as_ref()
            .map_or(&task.record, |(_, first)| &first.record);
        let mut ending = Ending {
            is_second_try: self.call.is_second_try,
            earns_second_try: false,
            is_unmoved: false,
            record: record.clone(),
            warnings: Vec::new(),
            transcripts: Vec::new(),
            files: Files::default(),
        };
        if known.fruitless_claims.min(self.number) > MOST_DEATHS {
            let error = anyhow!(
                "{MOST_DEATHS} workers in a row died or failed on it; read their logs, and check their memory"
            );
            ending.record.fail("its workers died", &error, pause);
            return Ok(Some(ending));
        }
        let entry = match entry::Entry::of(&task.row) {
            Ok(entry) => entry,
            Err(error) => {
                let error =
                    error.context("a local target must be at the same path on every worker");
                ending
                    .record
                    .fail("the target cannot be read", &error, pause);
                return Ok(Some(ending));
            }
        };
        let update_pins = self.shift.manifest.options.update_pins;
        let mut order = Order::new(
            entry.clone(),
            &ending.record,
            task.step,
            scratch.path().to_owned(),
            update_pins,
        );
        restore(&known, &mut order)?;
        drop(known);

        let auditor = Arc::clone(&self.worker.auditor);
        let fetching = spawn_blocking(move || contained(|| order.fetch(&auditor)));
        // A fetch has cost nothing, so it is not waited for.
        let Some(fetched) = self.leave.run_until_cancelled(fetching).await else {
            return Ok(None);
        };
        let may_pass = match fetched? {
            Ok(Fetched::Ready(audit)) => {
                let job = ending.record.take_ready(&entry, &audit);
                let owner = self.owner(&job, &task, &entry, &audit).await?;
                if owner != task.record.key && audit.is_blank() {
                    ending.record.same_as = Some(owner);
                    return Ok(Some(ending));
                }
                ending.warnings.clone_from(&audit.warnings);
                let audited = self.audit(*audit, controls, journal).await?;
                if matches!(audited.stop, Ok(Some(Stop::Interrupted))) && pause.reason().is_none() {
                    return Ok(None);
                }
                ending.files = files_in(scratch.path());
                ending.record.take_audited(audited, pause)
            }
            Ok(Fetched::Unmoved | Fetched::Kept { .. }) => {
                ending.is_unmoved = true;
                ending.record.judge_card(None);
                false
            }
            Err(error) => ending.record.take_failed_fetch(&error, pause),
        };
        ending.earns_second_try = may_pass && !self.call.is_second_try;
        Ok(Some(ending))
    }

    /// The key of the row whose card stands for the job: the earliest that comes to it.
    async fn owner(
        &self,
        job: &str,
        task: &Task,
        entry: &entry::Entry,
        audit: &Audit,
    ) -> anyhow::Result<String> {
        let (rivals, target, pin) = (
            task.rivals.clone(),
            entry.target.clone(),
            audit.snapshot.subject().pin.clone(),
        );
        let rival = spawn_blocking(move || {
            rivals.into_iter().find(|rival| {
                let resolved = || snapshot::resolve(&target, rival.rev.as_deref()).ok();
                rival.pin.clone().or_else(resolved).as_ref() == Some(&pin)
            })
        });
        let key = rival
            .await?
            .map_or_else(|| task.record.key.clone(), |rival| rival.key);
        match self.shift.run.create(&run::job(job), &key).await? {
            true => Ok(key),
            false => self.shift.run.require(&run::job(job)).await,
        }
    }

    /// Runs the audit, with every line of its transcript in the store before anything acts on it.
    async fn audit(
        &self,
        audit: Audit,
        mut controls: Controls,
        journal: &Arc<Mutex<Journal>>,
    ) -> anyhow::Result<Audited> {
        let so_far = fs::read_to_string(audit.folder().join(transcript::FILE))?;
        journal.lock().await.append(Entry::Began(so_far)).await?;
        let (runtime, mirror) = (Handle::current(), Arc::clone(journal));
        audit.transcript().mirror(move |line| {
            // The audit's own thread is inside the runtime, and cannot drive a second future.
            let (journal, entry, (done, stored)) = (
                Arc::clone(&mirror),
                Entry::Appended(line.to_owned()),
                mpsc::channel(),
            );
            runtime.spawn(async move { done.send(journal.lock().await.append(entry).await) });
            stored.recv()?
        });

        let door = Arc::new(Door {
            leave: self.leave.clone(),
            in_flight: watch::Sender::new(0),
        });
        controls.shared_gates.push(door.clone());
        let (auditor, interrupt) = (Arc::clone(&self.worker.auditor), controls.interrupt.clone());
        let mut auditing = spawn_blocking(move || work::audit(&auditor, audit, &controls));
        let audited = tokio::select! {
            audited = &mut auditing => audited?,
            () = door.shut() => {
                interrupt.cancel();
                auditing.await?
            }
        };
        ensure!(
            !journal.lock().await.is_broken,
            "the audit stopped, as another worker has taken it over or the store is away"
        );
        Ok(audited)
    }
}

/// Shelves each known transcript in the order's folder, where the audit that it belongs to finds it.
fn restore(journal: &Journal, order: &mut Order) -> anyhow::Result<()> {
    let folder = Folder::claim(&order.folder)?;
    let mut latest = None;
    for text in journal.inherited.iter().chain(&journal.transcripts) {
        let identity = transcript::parse(text.as_bytes())?.header.identity;
        let path = folder.shelf(&identity).join(transcript::FILE);
        write_atomically(&path, text.as_bytes(), Audience::Private)?;
        latest = Some(identity.pin);
    }
    if !journal.transcripts.is_empty() {
        (order.pin, order.update_pin, order.step) = (latest, false, Step::Resume);
    }
    Ok(())
}

fn files_in(folder: &Path) -> Files {
    let read = |name| fs::read_to_string(folder.join(name)).ok();
    Files {
        private_notes: read(PRIVATE_NOTES_FILE),
        markdown: read(MARKDOWN_FILE),
        json: read(JSON_FILE),
    }
}

/// The last gate. Once the worker is to leave it lets nothing out, and waits for what is out already.
struct Door {
    leave: CancellationToken,
    in_flight: watch::Sender<usize>,
}

impl Door {
    async fn shut(&self) {
        self.leave.cancelled().await;
        let _ = self
            .in_flight
            .subscribe()
            .wait_for(|count| *count == 0)
            .await;
    }
}

impl Gate for Door {
    fn admit(&self, _: Charge) -> BoxFuture<'_, Result<(), Closed>> {
        Box::pin(async move {
            let is_open = self.in_flight.send_if_modified(|count| {
                let is_open = !self.leave.is_cancelled();
                *count += usize::from(is_open);
                is_open
            });
            match is_open {
                true => Ok(()),
                false => std::future::pending().await,
            }
        })
    }

    fn settle(&self, _: Charge, _: Charge, _: Option<&EndpointError>) {
        self.in_flight.send_modify(|count| *count -= 1);
    }
}
