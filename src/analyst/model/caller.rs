//! One paid request: admitted by every gate, recorded, sent, recorded again, and retried if that helps.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Model;
use crate::analyst::{Controls, Progress, Stop};
use crate::budget::{Budget, Charge, DEFAULT_MAX_TOKENS, Gate, Limits};
use crate::endpoint::{EndpointError, Message, Reply, Request, Usage};
use crate::transcript::{Event, Transcript, Turn};

pub struct Caller<'a> {
    model: &'a Model,
    transcript: &'a Transcript,
    controls: &'a Controls,
    gates: Vec<Arc<dyn Gate>>,
    started: Instant,
    /// Once it is set no request starts. Those in flight are paid for, so they may finish.
    halt: OnceLock<Stop>,
    halted: CancellationToken,
}

impl<'a> Caller<'a> {
    pub fn new(model: &'a Model, transcript: &'a Transcript, controls: &'a Controls) -> Self {
        let ceiling = DEFAULT_MAX_TOKENS.saturating_mul(model.samples.get().into());
        let limits = Limits {
            tokens: controls.limits.tokens.or(Some(ceiling)),
            ..controls.limits
        };
        let spent = transcript.recall(|history| history.spend().charged);
        let own: Arc<dyn Gate> = Arc::new(Budget::new(limits, spent));
        Self {
            model,
            transcript,
            controls,
            gates: std::iter::once(own)
                .chain(controls.shared_gates.iter().cloned())
                .collect(),
            started: Instant::now(),
            halt: OnceLock::new(),
            halted: CancellationToken::new(),
        }
    }

    /// What ended the whole audit, if anything has.
    pub fn halt(&self) -> Option<&Stop> {
        self.halt.get()
    }

    /// `news` is the part of the request that follows the last reply.
    pub async fn ask(
        &self,
        at: &Turn,
        request: &Request<'_>,
        news: &[Message],
    ) -> Result<Reply, Stop> {
        let outcome = tokio::select! {
            biased;
            stop = self.cut_off() => Err(stop),
            outcome = self.with_retries(at, request, news) => outcome,
        };
        if let Err(stop) = &outcome
            && stop.ends_the_audit()
        {
            self.halt.get_or_init(|| stop.clone());
            self.halted.cancel();
        }
        outcome
    }

    /// Ends when not even a request in flight is waited for.
    async fn cut_off(&self) -> Stop {
        let limit = self.controls.limits.time.unwrap_or(Duration::MAX);
        let left = limit.saturating_sub(self.started.elapsed());
        if left.is_zero() {
            return Stop::OutOfTime(limit);
        }
        tokio::select! {
            biased;
            () = self.controls.interrupt.cancelled() => Stop::Interrupted,
            () = tokio::time::sleep(left) => Stop::OutOfTime(limit),
        }
    }

    async fn unless_halted<T>(&self, waiting: impl Future<Output = T>) -> Result<T, Stop> {
        tokio::select! {
            biased;
            () = self.halted.cancelled() => Err(self.halt().cloned().unwrap_or(Stop::Interrupted)),
            done = waiting => Ok(done),
        }
    }

    async fn with_retries(
        &self,
        at: &Turn,
        request: &Request<'_>,
        news: &[Message],
    ) -> Result<Reply, Stop> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            let error = match self.attempt(at, request, news).await {
                Err(Stop::Provider(error)) => error,
                outcome => return outcome,
            };
            let Some(pause) = self.model.settings.retry.delay(attempts, &error) else {
                return Err(error.into());
            };
            tracing::info!("{}: {error}", at.conversation);
            self.controls.report(Progress::Retrying {
                cause: error.kind.cause(),
                pause,
            });
            self.unless_halted(tokio::time::sleep(pause)).await?;
        }
    }

    async fn attempt(
        &self,
        at: &Turn,
        request: &Request<'_>,
        news: &[Message],
    ) -> Result<Reply, Stop> {
        let prices = self.model.settings.prices.as_ref();
        let most = most_that_it_costs(request, self.model);
        let mut ticket = Ticket {
            gates: Vec::new(),
            most,
            actual: Charge::default(),
            error: None,
        };
        for gate in &self.gates {
            self.unless_halted(gate.admit(most)).await??;
            ticket.gates.push(gate.as_ref());
        }
        let number = self.transcript.announce(at, most, news)?;
        ticket.actual = most;
        tracing::debug!("request {number}: {} turn {}", at.conversation, at.turn);
        match self.model.endpoint.attempt(request).await {
            Ok(reply) => {
                ticket.actual = Charge::of(&reply.usage, prices);
                self.transcript.append(&Event::Replied {
                    request: number,
                    at: at.clone(),
                    charged: ticket.actual,
                    reply: reply.clone(),
                })?;
                self.controls.report(Progress::Spent(
                    self.transcript.recall(|history| history.spend()),
                ));
                Ok(reply)
            }
            Err(error) => {
                let may_have_been_billed = error.may_have_been_billed();
                if !may_have_been_billed {
                    ticket.actual = Charge::default();
                }
                ticket.error = Some(error.clone());
                self.transcript.append(&Event::Failed {
                    request: number,
                    may_have_been_billed,
                    error: error.to_string(),
                })?;
                Err(error.into())
            }
        }
    }
}

/// All of the input at its dearest price, and all of the output that is allowed.
fn most_that_it_costs(request: &Request<'_>, model: &Model) -> Charge {
    let input = request.estimated_input_tokens();
    let plain = Usage {
        input,
        output: request.max_output_tokens,
        ..Usage::default()
    };
    let written_to_cache = Usage {
        cache_write: input,
        ..plain
    };
    let [plain, written] =
        [plain, written_to_cache].map(|usage| Charge::of(&usage, model.settings.prices.as_ref()));
    if written.cost > plain.cost {
        written
    } else {
        plain
    }
}

/// Settles with the gates when it is dropped, so that a cancelled request is settled too.
struct Ticket<'a> {
    gates: Vec<&'a dyn Gate>,
    most: Charge,
    actual: Charge,
    error: Option<EndpointError>,
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        for gate in &self.gates {
            gate.settle(self.most, self.actual, self.error.as_ref());
        }
    }
}
