//! Stopping every audit of a batch at once, when going on would only repeat one failure.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use super::summary::Problem;
use crate::analyst::Stop;
use crate::budget::{Charge, Closed, Gate};
use crate::endpoint::{EndpointError, ErrorKind};

/// So many audits in a row that got no answer at all mean a dead server, not bad repositories.
const MOST_UNANSWERED_AUDITS: usize = 5;

#[derive(Default)]
pub struct Pause {
    reason: OnceLock<Problem>,
    begun: CancellationToken,
    unanswered_audits: AtomicUsize,
}

impl Pause {
    /// The first reason stands. Requests in flight are paid for, so they may finish.
    pub fn begin(&self, reason: Problem) {
        self.reason.get_or_init(|| reason);
        self.begun.cancel();
    }

    pub fn because(&self, stop: &Stop) {
        self.begin(Problem::new(&stop.cause(), stop));
    }

    pub fn reason(&self) -> Option<&Problem> {
        self.reason.get()
    }

    /// Learns from the way that an audit stopped, after its retries.
    pub fn consider(&self, stop: &Stop) {
        let is_general = match stop {
            Stop::Local(_) => true,
            Stop::Provider(error) => match error.kind {
                ErrorKind::ContentFilter | ErrorKind::ContextOverflow { .. } => false,
                _ => {
                    error.stops_everything()
                        || self.unanswered_audits.fetch_add(1, Ordering::Relaxed) + 1
                            >= MOST_UNANSWERED_AUDITS
                }
            },
            _ => false,
        };
        if is_general {
            self.because(stop);
        }
    }

    /// A gate that closes with the pause, and begins the pause when it closes.
    pub fn guard(self: &Arc<Self>, gate: impl Gate + 'static) -> Arc<dyn Gate> {
        Arc::new(Guarded {
            pause: Arc::clone(self),
            gate,
        })
    }
}

struct Guarded<G> {
    pause: Arc<Pause>,
    gate: G,
}

impl<G: Gate> Gate for Guarded<G> {
    fn admit(&self, most: Charge) -> BoxFuture<'_, Result<(), Closed>> {
        Box::pin(async move {
            tokio::select! {
                biased;
                () = self.pause.begun.cancelled() => Err(Closed {
                    cause: self.pause.reason().map(|reason| reason.cause.clone()).unwrap_or_default(),
                    way_out: "The batch paused; the same command goes on.".to_owned(),
                }),
                admitted = self.gate.admit(most) => admitted.inspect_err(|closed| self.pause.begin(Problem::new(&closed.cause, closed))),
            }
        })
    }

    fn settle(&self, most: Charge, actual: Charge, error: Option<&EndpointError>) {
        match error {
            // A server that cannot be reached may be restarting, so it gets its retries first.
            Some(error) if error.stops_everything() && error.kind != ErrorKind::Unreachable => {
                self.pause.because(&error.clone().into())
            }
            None if actual.tokens > 0 => self.pause.unanswered_audits.store(0, Ordering::Relaxed),
            _ => {}
        }
        self.gate.settle(most, actual, error);
    }
}
