//! One limit on requests and tokens a minute for all audits, which learns from the provider's 429s.
//!
//! What the provider accepted in the last minute is the best evidence of what it allows. So repeated
//! 429s set the limit a little below that, and each answer after them raises it, slowly at first.
//! Halving on each 429 would grind to a halt on a provider that turns requests away at random.

use std::collections::VecDeque;
use std::num::NonZeroU64;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use crate::budget::{Charge, Closed, Gate};
use crate::endpoint::{EndpointError, ErrorKind};

const MINUTE: Duration = Duration::from_secs(60);
/// Fewer in a minute are taken for chance.
const REFUSALS_TO_LEARN_FROM: usize = 3;
const SHARE_OF_ACCEPTED: f64 = 0.9;
/// The nth answer in a row raises the limit by n times this.
const GROWTH: f64 = 0.003;
/// By now the limit has grown a millionfold.
const ANSWERS_TO_FORGET: u32 = 100;

/// For a minute.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Rates {
    pub requests: Option<NonZeroU64>,
    pub tokens: Option<NonZeroU64>,
}

pub struct RateLimit {
    meter: Mutex<Meter>,
    origin: Instant,
    /// First come, first served: small requests cannot starve a large one.
    queue: tokio::sync::Mutex<()>,
    settled: Notify,
}

/// Its times count from an origin that all its users agree on.
#[derive(Default, Serialize, Deserialize)]
pub struct Meter {
    given: Rates,
    learnt: Option<Learnt>,
    last_minute: VecDeque<Sent>,
    held_until: Option<Duration>,
}

#[derive(Serialize, Deserialize)]
struct Learnt {
    requests: f64,
    tokens: f64,
    answers: u32,
}

#[derive(Serialize, Deserialize)]
struct Sent {
    at: Duration,
    /// The most that it could use, until it is settled.
    tokens: u64,
    fate: Option<Fate>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Answered,
    Refused { retry_after: Option<Duration> },
    Other,
}

impl RateLimit {
    pub fn new(given: Rates) -> Self {
        Self {
            meter: Mutex::new(Meter::new(given)),
            origin: Instant::now(),
            queue: tokio::sync::Mutex::default(),
            settled: Notify::new(),
        }
    }

    fn meter(&self) -> MutexGuard<'_, Meter> {
        self.meter.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Gate for RateLimit {
    fn admit(&self, most: Charge) -> BoxFuture<'_, Result<(), Closed>> {
        Box::pin(async move {
            let _turn = self.queue.lock().await;
            loop {
                let settled = self.settled.notified();
                let Err(until) = self.meter().admit(most.tokens, self.origin.elapsed()) else {
                    return Ok(());
                };
                let _ = tokio::time::timeout(until.saturating_sub(self.origin.elapsed()), settled)
                    .await;
            }
        })
    }

    fn settle(&self, most: Charge, actual: Charge, error: Option<&EndpointError>) {
        self.meter().settle(
            most.tokens,
            actual.tokens,
            Fate::of(error),
            self.origin.elapsed(),
        );
        self.settled.notify_waiters();
    }
}

impl Fate {
    pub fn of(error: Option<&EndpointError>) -> Self {
        match error {
            None => Self::Answered,
            Some(error) if error.kind == ErrorKind::RateLimited => Self::Refused {
                retry_after: error.retry_after().filter(|_| !error.stops_everything()),
            },
            Some(_) => Self::Other,
        }
    }
}

impl Meter {
    pub fn new(given: Rates) -> Self {
        Self {
            given,
            ..Self::default()
        }
    }

    /// Counts the request, or says when to ask again.
    pub fn admit(&mut self, tokens: u64, now: Duration) -> Result<(), Duration> {
        self.forget_before(now);
        let lower = |given: Option<NonZeroU64>, learnt: Option<f64>| {
            given
                .map_or(f64::INFINITY, |given| given.get() as f64)
                .min(learnt.unwrap_or(f64::INFINITY))
        };
        let most_requests = lower(
            self.given.requests,
            self.learnt.as_ref().map(|learnt| learnt.requests),
        );
        let most_tokens = lower(
            self.given.tokens,
            self.learnt.as_ref().map(|learnt| learnt.tokens),
        );
        // Providers enforce a minute's requests over much shorter spans, so those are spaced evenly.
        let spaced = self
            .last_minute
            .back()
            .map(|last| last.at + MINUTE.div_f64(most_requests.max(1.0)));
        // A request that is larger than the whole limit goes alone.
        let used: f64 = self.last_minute.iter().map(|sent| sent.tokens as f64).sum();
        let room = self
            .last_minute
            .front()
            .filter(|_| used + tokens as f64 > most_tokens)
            .map(|first| first.at + MINUTE);
        match spaced.max(room).max(self.held_until) {
            Some(until) if until > now => Err(until),
            _ => {
                self.last_minute.push_back(Sent {
                    at: now,
                    tokens,
                    fate: None,
                });
                Ok(())
            }
        }
    }

    pub fn settle(&mut self, most: u64, actual: u64, fate: Fate, now: Duration) {
        self.forget_before(now);
        // Requests of one size are interchangeable here.
        if let Some(sent) = self
            .last_minute
            .iter_mut()
            .find(|sent| sent.fate.is_none() && sent.tokens == most)
        {
            (sent.tokens, sent.fate) = (actual, Some(fate));
        }
        match fate {
            Fate::Answered => self.learnt = self.learnt.take().and_then(Learnt::raised),
            Fate::Refused { retry_after } => {
                self.held_until = self
                    .held_until
                    .max(retry_after.and_then(|pause| now.checked_add(pause)));
                self.learn(now);
            }
            Fate::Other => {}
        }
    }

    fn learn(&mut self, now: Duration) {
        let (refused, accepted): (Vec<_>, Vec<_>) = self
            .last_minute
            .iter()
            .partition(|sent| matches!(sent.fate, Some(Fate::Refused { .. })));
        let was_answered = accepted
            .iter()
            .any(|sent| sent.fate == Some(Fate::Answered));
        let Some(first) = accepted
            .first()
            .filter(|_| was_answered && refused.len() >= REFUSALS_TO_LEARN_FROM)
        else {
            return;
        };
        let span = now.saturating_sub(first.at).max(Duration::from_secs(1));
        let scale = SHARE_OF_ACCEPTED * MINUTE.div_duration_f64(span);
        let tokens: f64 = accepted.iter().map(|sent| sent.tokens as f64).sum();
        let learnt = Learnt {
            requests: accepted.len() as f64 * scale,
            tokens: tokens * scale,
            answers: 0,
        };
        tracing::info!(
            "slowing to {:.0} requests and {:.0} tokens a minute",
            learnt.requests,
            learnt.tokens
        );
        self.learnt = Some(learnt);
    }

    fn forget_before(&mut self, now: Duration) {
        while self
            .last_minute
            .pop_front_if(|sent| sent.at + MINUTE <= now)
            .is_some()
        {}
    }
}

impl Learnt {
    fn raised(self) -> Option<Self> {
        let answers = self.answers + 1;
        let factor = 1.0 + GROWTH * f64::from(answers);
        (answers < ANSWERS_TO_FORGET).then_some(Self {
            requests: self.requests * factor,
            tokens: self.tokens * factor,
            answers,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REFUSED: Fate = Fate::Refused { retry_after: None };

    fn meter(requests: u64, tokens: u64) -> Meter {
        Meter::new(Rates {
            requests: NonZeroU64::new(requests),
            tokens: NonZeroU64::new(tokens),
        })
    }

    /// Wants ten requests a second for ten simulated minutes, and counts those answered and refused.
    fn simulate(mut meter: Meter, mut accepts: impl FnMut(Duration) -> bool) -> (u32, u32) {
        let (mut now, mut answered, mut refused) = (Duration::ZERO, 0, 0);
        while now < 10 * MINUTE {
            if let Err(until) = meter.admit(1000, now) {
                now = until;
                continue;
            }
            if accepts(now) {
                answered += 1;
                meter.settle(1000, 500, Fate::Answered, now);
            } else {
                refused += 1;
                meter.settle(1000, 0, REFUSED, now);
            }
            now += Duration::from_millis(100);
        }
        (answered, refused)
    }

    #[test]
    fn given_limits_hold_and_are_used() {
        assert_eq!(simulate(meter(30, 0), |_| true), (300, 0));
        // Each reserves 1,000 and uses 500, so the twentieth of a minute has no room.
        assert_eq!(simulate(meter(0, 10_000), |_| true), (190, 0));
        assert_eq!(simulate(meter(0, 10), |_| true), (10, 0));
    }

    #[test]
    fn a_limit_that_nobody_stated_is_learnt() {
        let (mut allowance, mut last) = (10.0, Duration::ZERO);
        let one_a_second = |at: Duration| {
            allowance = f64::min(10.0, allowance + (at - last).as_secs_f64());
            last = at;
            let accepted = allowance >= 1.0;
            allowance -= f64::from(accepted);
            accepted
        };
        let (answered, refused) = simulate(meter(0, 0), one_a_second);
        assert!(
            answered > 500 && refused < 120,
            "{answered} answered, {refused} refused"
        );
    }

    #[test]
    fn the_pace_returns_after_a_bad_spell() {
        let mut random = fastrand::Rng::with_seed(5);
        let (answered, _) = simulate(meter(0, 0), |at| at > MINUTE || random.bool());
        assert!(answered > 4500, "{answered}");
    }

    #[test]
    fn a_pause_that_the_server_asks_for_holds_everyone() {
        let (mut meter, now, pause) = (meter(0, 0), MINUTE, Duration::from_secs(20));
        meter.admit(1, now).unwrap();
        meter.settle(
            1,
            0,
            Fate::Refused {
                retry_after: Some(pause),
            },
            now,
        );
        assert_eq!(meter.admit(1, now), Err(now + pause));
        assert_eq!(meter.admit(1, now + pause), Ok(()));
    }
}
