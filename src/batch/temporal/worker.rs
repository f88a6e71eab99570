//! A worker: it takes rows of any batch on its task queue, and audits them with its own settings.
//!
//! A batch names no server and brings no prompt. It can only ask for what the worker would do anyway.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::RuntimeOptions;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, WorkerOptions};
use tokio_util::sync::CancellationToken;

use super::attempt::Attempt;
use super::run::{self, Manifest, PULSE};
use super::scratch::Scratch;
use super::shared::{Shared, TooNew};
use super::shift::Shift;
use super::workflow::{Batch, Call, Halt, Page, Verdict};
use super::{Cluster, ledger};
use crate::audit::{Analyst, Auditor};
use crate::batch::Report;
use crate::batch::summary::Problem;
use crate::budget::Limits;
use crate::redact::redact;
use crate::text::printable;

/// With Temporal's pauses between them, these take about three minutes.
const MOST_FAILED_ATTEMPTS: u32 = 9;
/// A run that has sent no row for this long is forgotten.
const MEMORY: Duration = Duration::from_secs(60 * 60);

pub enum Event<'a> {
    Ready(&'a str),
    Ended(&'a Report),
    Leaving,
}

pub type Watcher = fn(Event<'_>);

pub struct Worker {
    pub auditor: Arc<Auditor>,
    pub scratch: Arc<Scratch>,
    pub watcher: Watcher,
    store: Shared,
    ceiling: Limits,
    identity: String,
    leaving: CancellationToken,
    shifts: tokio::sync::Mutex<HashMap<String, (Arc<Shift>, Instant)>>,
}

/// Runs `jobs` audits at a time until `leaving`, and then hands them over. No audit passes `ceiling`.
pub async fn run(
    cluster: Cluster,
    auditor: Auditor,
    jobs: usize,
    ceiling: Limits,
    watcher: Watcher,
    leaving: CancellationToken,
) -> anyhow::Result<()> {
    let Cluster { server, store } = cluster;
    let runtime = RuntimeOptions::builder()
        .disable_environment_info(true)
        .build()
        .map_err(|error| anyhow!(error))?;
    let runtime = Runtime::from_current_tokio(runtime)?;
    let ready = format!(
        "the task queue {} of {server}, with the store {store}",
        server.task_queue
    );
    let scratch = Arc::new(Scratch::new()?);
    let identity = format!(
        "{}@{}",
        std::process::id(),
        gethostname::gethostname().to_string_lossy()
    );
    let slots = FixedSizeSlotSupplier::new;
    let tuner = TunerHolder::builder()
        .activity_task_slot_supplier(slots(jobs))
        .workflow_task_slot_supplier(slots(run::OPEN_PAGES))
        .local_activity_task_slot_supplier(slots(1))
        .nexus_task_slot_supplier(slots(1));
    let options = WorkerOptions::new(server.task_queue)
        .tuner(tuner.build())
        // By default it would read and digest the whole binary.
        .deployment_options(WorkerDeploymentOptions::from_build_id(
            env!("CARGO_PKG_VERSION").to_owned(),
        ))
        .client_identity_override(identity.clone())
        .max_cached_workflows(5 * run::OPEN_PAGES)
        .max_heartbeat_throttle_interval(PULSE)
        .sticky_queue_schedule_to_start_timeout(PULSE)
        .register_workflow::<Batch>()?
        .register_workflow::<Page>()?
        .register_activities(Worker {
            auditor: Arc::new(auditor),
            scratch: Arc::clone(&scratch),
            watcher,
            store,
            ceiling,
            identity,
            leaving: leaving.clone(),
            shifts: tokio::sync::Mutex::default(),
        });
    let mut worker = temporalio_sdk::Worker::new(&runtime, server.client, options.build())?;
    let stop_polling = worker.shutdown_handle();
    watcher(Event::Ready(&ready));
    let leave = async {
        leaving.cancelled().await;
        watcher(Event::Leaving);
        stop_polling();
        std::future::pending().await
    };
    let ended = tokio::select! {
        ended = worker.run() => ended,
        never = leave => never,
    };
    scratch.remove();
    ended.context("the worker cannot go on")
}

#[activities]
impl Worker {
    /// What goes wrong is logged here and told through the store. Temporal learns only that it did.
    #[activity(name = "depthscore-audit")]
    pub async fn audit(
        self: Arc<Self>,
        ctx: ActivityContext,
        call: Call,
    ) -> Result<Verdict, ActivityError> {
        let (leave, number) = (self.leaving.child_token(), ctx.info().attempt);
        let beat = async {
            loop {
                let _ = ctx.record_heartbeat(()).await;
                if ctx.is_cancelled() {
                    leave.cancel();
                }
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        };
        let verdict = tokio::select! {
            verdict = self.take(&call, number, &leave) => verdict,
            never = beat => never,
        };
        match verdict {
            Ok(verdict) => Ok(verdict),
            Err(error) => match self.give_up(&call, number, &error).await {
                Some(halt) => Ok(Verdict::Halted(halt)),
                None => Err(anyhow!("the worker's log says what went wrong").into()),
            },
        }
    }
}

impl Worker {
    async fn take(
        &self,
        call: &Call,
        number: u32,
        leave: &CancellationToken,
    ) -> anyhow::Result<Verdict> {
        let Some(shift) = self.shift(&call.run).await? else {
            tracing::warn!(
                "the batch {} is not in the store {}; give this worker the batch's --store",
                call.run,
                self.store
            );
            return Ok(Verdict::Halted(Halt::StoreUnseen));
        };
        Attempt {
            worker: self,
            shift,
            call,
            number,
            leave,
        }
        .make()
        .await
    }

    /// `None` if the store has no such run.
    async fn shift(&self, run: &str) -> anyhow::Result<Option<Arc<Shift>>> {
        let mut shifts = self.shifts.lock().await;
        shifts.retain(|_, (shift, used)| used.elapsed() < MEMORY || Arc::strong_count(shift) > 1);
        if let Some((shift, used)) = shifts.get_mut(run) {
            *used = Instant::now();
            return Ok(Some(Arc::clone(shift)));
        }
        let part = run::part_of(&self.store, run)?;
        let Some(manifest) = part.get(run::MANIFEST).await? else {
            return Ok(None);
        };
        let objection = self.objection(&manifest);
        let shift = Shift::begin(part, manifest, self.ceiling)?;
        if let Some(objection) = objection {
            let detail = format!(
                "the worker {} {objection}; restart it with the batch's settings, or give each its own --task-queue",
                self.identity
            );
            tracing::warn!("a batch pauses, because {}", printable(&detail));
            shift.pause.begin(Problem::new(
                "a worker has other settings than the batch",
                &detail,
            ));
        }
        shifts.insert(run.to_owned(), (Arc::clone(&shift), Instant::now()));
        Ok(Some(shift))
    }

    /// Why this worker would not make the batch's cards, or not keep to its limits.
    fn objection(
        &self,
        Manifest {
            recipe, options, ..
        }: &Manifest,
    ) -> Option<String> {
        let own = self.auditor.recipe(None);
        let (ours, theirs) = (&own.analyst, &recipe.analyst);
        let differs = |field: &str| ours[field] != theirs[field];
        let name = |analyst: &serde_json::Value| match &analyst["model"] {
            serde_json::Value::Null => "the offline rules".to_owned(),
            model => format!("the model {model}"),
        };
        let counts_dollars = options.each.cost.or(options.total.cost).is_some();
        Some(match &self.auditor.analyst {
            _ if own.rubric_digest != recipe.rubric_digest => "has another rubric".to_owned(),
            _ if differs("model") => format!("has {}, and the batch {}", name(ours), name(theirs)),
            _ if differs("samples") => format!(
                "has --samples {}, and the batch {}",
                ours["samples"], theirs["samples"]
            ),
            _ if own != *recipe => "has other prompts".to_owned(),
            Analyst::Model(model) if counts_dollars && model.settings.prices.is_none() => {
                "has no --input-price and --output-price, which a limit in dollars needs".to_owned()
            }
            _ => return None,
        })
    }

    /// Whether to halt the run, since more attempts would fail as this one did.
    async fn give_up(&self, call: &Call, number: u32, error: &anyhow::Error) -> Option<Halt> {
        let said = redact(&format!("{error:#}")).into_owned();
        tracing::warn!(
            "row {} of the batch {}: {}",
            call.row,
            printable(&call.run),
            printable(&said)
        );
        if error.is::<TooNew>() {
            return Some(Halt::WorkerOutdated);
        }
        if number < MOST_FAILED_ATTEMPTS {
            return None;
        }
        let detail = format!("the worker {} keeps failing: {said}", self.identity);
        if let Ok(run) = run::part_of(&self.store, &call.run) {
            let _ = ledger::pause(&run, &Problem::new("a worker keeps failing", &detail)).await;
        }
        Some(Halt::WorkerFailing)
    }
}
