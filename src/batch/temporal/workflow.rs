//! What Temporal runs, and all that it is told: ids, numbers and the names of fixed outcomes.
//!
//! The batch's workflow keeps a window of pages open, each a child that runs an activity for each
//! of its rows. So a slow audit holds up one page and not the batch, and no history grows with the list.
//!
//! Running batches replay this code. A change to the order of its commands needs `ctx.patched`.

use std::time::Duration;

use futures::FutureExt;
use futures::future::select_all;
use serde::{Deserialize, Serialize};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityCancellationType, ActivityOptions, ChildWorkflowOptions, ContinueAsNewOptions,
    WorkflowCancellationToken, WorkflowContext, WorkflowResult,
};

use super::run::{OPEN_PAGES, PULSE, ROWS_A_PAGE};
use super::shared::VERSION;
use super::worker::Worker;

/// A worker that is silent for this long loses its rows.
const HEARTBEAT_TIMEOUT: Duration = PULSE.saturating_mul(4);
/// An audit has limits of its own. Temporal only needs there to be one.
const LONGEST_AUDIT: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// For servers that do not say when a history has grown long.
const MOST_EVENTS: u32 = 4000;

/// Rows of a run, by number.
#[derive(Clone, Serialize, Deserialize)]
pub struct Span {
    pub version: u64,
    pub run: String,
    pub rows: std::ops::Range<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub run: String,
    pub row: usize,
    pub is_second_try: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ended,
    EarnedSecondTry,
    /// The worker is leaving, and another is to go on from the checkpoint.
    HandedOver,
    Halted(Halt),
}

/// Why a run ended before it had tried every row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    /// The ledger says why.
    Paused,
    StoreUnseen,
    WorkerOutdated,
    WorkerFailing,
    Stopped,
}

#[workflow]
#[derive(Default)]
pub struct Batch;

#[workflow_methods]
impl Batch {
    #[run(name = "depthscore-batch")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, span: Span) -> WorkflowResult<Option<Halt>> {
        if span.version > VERSION {
            return Ok(Some(Halt::WorkerOutdated));
        }
        let (mut rest, mut open, mut halt) = (span.rows.clone(), Vec::new(), None);
        let stop = ctx.cancellation_token().child_token();
        loop {
            let is_long = ctx.continue_as_new_suggested() || ctx.history_length() > MOST_EVENTS;
            let may_open = !stop.is_cancelled() && (!is_long || rest == span.rows);
            if may_open && !rest.is_empty() && open.len() < OPEN_PAGES {
                let rows = rest.start..rest.end.min(rest.start.saturating_add(ROWS_A_PAGE));
                rest.start = rows.end;
                let options = ChildWorkflowOptions::builder()
                    .workflow_id(format!(
                        "{}-{}",
                        ctx.workflow_id(),
                        rows.start / ROWS_A_PAGE
                    ))
                    .cancellation_token(stop.clone());
                let page = Span {
                    rows,
                    ..span.clone()
                };
                match ctx
                    .start_child_workflow(Page::run, page, options.build())
                    .await
                {
                    Ok(child) => open.push(child.result().boxed_local()),
                    Err(_) => halt_with(Halt::Stopped, &mut halt, &stop),
                }
            } else if open.is_empty() {
                break;
            } else {
                let ended;
                (ended, _, open) = select_all(open).await;
                if let Some(reason) = ended.unwrap_or(Some(Halt::Stopped)) {
                    halt_with(reason, &mut halt, &stop);
                }
            }
        }
        if !rest.is_empty() && !stop.is_cancelled() {
            ctx.continue_as_new(
                Span {
                    rows: rest.clone(),
                    ..span
                },
                ContinueAsNewOptions::default(),
            )?;
        }
        Ok(halt.or((!rest.is_empty()).then_some(Halt::Stopped)))
    }
}

#[workflow]
#[derive(Default)]
pub struct Page;

#[workflow_methods]
impl Page {
    #[run(name = "depthscore-page")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, span: Span) -> WorkflowResult<Option<Halt>> {
        if span.version > VERSION {
            return Ok(Some(Halt::WorkerOutdated));
        }
        let stop = ctx.cancellation_token().child_token();
        let (mut rows, mut halt): (Vec<_>, _) = (span.rows.clone().collect(), None);
        for is_second_try in [false, true] {
            let audit = |row: usize| {
                let call = Call {
                    run: span.run.clone(),
                    row,
                    is_second_try,
                };
                let verdict = ctx.execute_activity(Worker::audit, call, audit_options(&stop));
                verdict.map(move |verdict| (row, verdict)).boxed_local()
            };
            let mut open: Vec<_> = rows.drain(..).map(&audit).collect();
            while !open.is_empty() {
                let (row, verdict);
                ((row, verdict), _, open) = select_all(open).await;
                match verdict {
                    Ok(Verdict::Ended) => {}
                    Ok(Verdict::EarnedSecondTry) => rows.push(row),
                    Ok(Verdict::HandedOver) if !stop.is_cancelled() => open.push(audit(row)),
                    Ok(Verdict::Halted(reason)) => halt_with(reason, &mut halt, &stop),
                    Ok(Verdict::HandedOver) | Err(_) => halt_with(Halt::Stopped, &mut halt, &stop),
                }
            }
            if stop.is_cancelled() {
                return Ok(halt.or(Some(Halt::Stopped)));
            }
        }
        Ok(None)
    }
}

/// The first reason stands. Rows that wait are dropped, and those at work are waited for.
fn halt_with(reason: Halt, halt: &mut Option<Halt>, stop: &WorkflowCancellationToken) {
    halt.get_or_insert(reason);
    stop.cancel();
}

fn audit_options(stop: &WorkflowCancellationToken) -> ActivityOptions {
    ActivityOptions::with_start_to_close_timeout(LONGEST_AUDIT)
        .heartbeat_timeout(HEARTBEAT_TIMEOUT)
        .retry_policy(
            RetryPolicy::builder()
                .maximum_interval(Duration::from_secs(60))
                .build(),
        )
        .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
        .cancellation_token(stop.clone())
        // Otherwise a page's first rows would all go to the worker that ran the page.
        .do_not_eagerly_execute(true)
        .build()
}
