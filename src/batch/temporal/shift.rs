//! One worker's part in one run: the limits that its audits share, and the word that it is alive.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use super::ledger::out_of_time;
use super::purse::Purse;
use super::run::{self, Headway, Manifest, PULSE, Presence};
use super::shared::Shared;
use super::{fresh_id, now};
use crate::analyst::{Controls, Progress};
use crate::batch::Rates;
use crate::batch::pause::Pause;
use crate::batch::rate::RateLimit;
use crate::budget::{Charge, Limits};

/// The store may be away this long before the audits that wait for it give up.
const PATIENCE: Duration = Duration::from_secs(5 * 60);

pub struct Shift {
    pub id: String,
    pub run: Shared,
    pub manifest: Manifest,
    pub pause: Arc<Pause>,
    purse: Purse,
    controls: Controls,
    rows: Mutex<BTreeMap<usize, Headway>>,
}

/// An audit's place among those that run. It is given up when this is dropped.
pub struct Seat {
    pub shift: Arc<Shift>,
    row: Option<usize>,
    /// Its charge, once it has a complete card.
    pub complete: Option<Charge>,
}

impl Shift {
    /// `ceiling` is the worker's own limit on each audit.
    pub fn begin(run: Shared, manifest: Manifest, ceiling: Limits) -> anyhow::Result<Arc<Self>> {
        let (pause, purse, each) = (
            Arc::<Pause>::default(),
            Purse::default(),
            manifest.options.each,
        );
        let controls = Controls {
            limits: Limits {
                cost: each.cost.into_iter().chain(ceiling.cost).min(),
                tokens: each.tokens.into_iter().chain(ceiling.tokens).min(),
                time: each.time.into_iter().chain(ceiling.time).min(),
            },
            shared_gates: vec![
                pause.guard(RateLimit::new(Rates::default())),
                pause.guard(purse.clone()),
            ],
            ..Controls::default()
        };
        let shift = Arc::new(Self {
            id: fresh_id()?,
            run,
            manifest,
            pause,
            purse: purse.clone(),
            controls,
            rows: Mutex::default(),
        });
        tokio::spawn(keep_books(Arc::downgrade(&shift), purse));
        tokio::spawn(keep_presence(Arc::downgrade(&shift)));
        Ok(shift)
    }

    /// `None` while the batch is paused, or its budget has no room for another audit.
    pub async fn seat(self: &Arc<Self>) -> anyhow::Result<Option<Seat>> {
        Ok(self.report(true).await?.then(|| Seat {
            shift: Arc::clone(self),
            row: None,
            complete: None,
        }))
    }

    pub async fn report(&self, wants_to_begin: bool) -> anyhow::Result<bool> {
        (self.purse)
            .report(
                &self.run,
                &self.manifest,
                &self.id,
                &self.pause,
                wants_to_begin,
            )
            .await
    }

    fn rows(&self) -> MutexGuard<'_, BTreeMap<usize, Headway>> {
        self.rows.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Seat {
    /// Tells the other machines that the row is being worked on, and gives the audit's controls.
    pub fn take_up(&mut self, row: usize) -> Controls {
        self.row = Some(row);
        self.shift.rows().insert(row, Headway::default());
        let shift = Arc::clone(&self.shift);
        let observe = move |progress| match (progress, shift.rows().get_mut(&row)) {
            (Progress::Done { .. } | Progress::Failed { .. }, Some(headway)) => {
                headway.stages_done += 1
            }
            (Progress::Spent(spend), Some(headway)) => headway.spend = spend,
            _ => {}
        };
        Controls {
            interrupt: self.shift.controls.interrupt.child_token(),
            observer: Some(Arc::new(observe)),
            ..self.shift.controls.clone()
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        if let Some(row) = &self.row {
            self.shift.rows().remove(row);
        }
        self.shift.purse.end_audit(self.complete);
    }
}

async fn keep_books(shift: Weak<Shift>, purse: Purse) {
    let mut last_heard = Instant::now();
    loop {
        purse.due().await;
        let Some(shift) = shift.upgrade() else { return };
        if shift.rows().is_empty() {
            last_heard = Instant::now();
            continue;
        }
        if let Some(reason) = out_of_time(&shift.manifest, now()) {
            shift.pause.begin(reason);
            shift.controls.interrupt.cancel();
        }
        match shift.report(false).await {
            Ok(_) => last_heard = Instant::now(),
            Err(error) if last_heard.elapsed() > PATIENCE => shift.pause.because(&error.into()),
            Err(error) => {
                tracing::warn!("no request is sent until the store answers: {error:#}");
                tokio::time::sleep(PULSE).await;
            }
        }
    }
}

async fn keep_presence(shift: Weak<Shift>) {
    let mut told = Presence {
        seen: now(),
        rows: BTreeMap::new(),
    };
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let Some(shift) = shift.upgrade() else { return };
        let present = Presence {
            seen: now(),
            rows: shift.rows().clone(),
        };
        let is_due = !present.rows.is_empty() && present.seen >= told.seen + PULSE;
        if (is_due || present.rows != told.rows)
            && shift
                .run
                .put(&run::presence(&shift.id), &present)
                .await
                .is_ok()
        {
            told = present;
        }
    }
}
