//! Limits on what an audit may spend.
//!
//! The most that a request could cost is reserved before it is sent, and exchanged for its real cost
//! afterwards. So a limit is never overshot, however many requests are in flight, and a request
//! whose answer never comes stays on the bill.

use std::iter::Sum;
use std::ops::AddAssign;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use crate::endpoint::{EndpointError, Prices, Usage, Usd};

/// Several times what the audit of a large repository takes.
pub const DEFAULT_MAX_TOKENS: u64 = 4_000_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Over all runs of the audit.
    pub cost: Option<Usd>,
    /// Input and output, cached or not, over all runs of the audit.
    pub tokens: Option<u64>,
    /// For one run.
    pub time: Option<Duration>,
}

/// What one request costs, or could cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Charge {
    pub tokens: u64,
    /// Zero where the model has no known price.
    pub cost: Usd,
}

impl Charge {
    pub fn of(usage: &Usage, prices: Option<&Prices>) -> Self {
        let cost = prices.map(|prices| prices.cost(usage)).or(usage.charged);
        Self {
            tokens: usage.total(),
            cost: cost.unwrap_or(Usd::ZERO),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.saturating_add(other.tokens),
            cost: self.cost + other.cost,
        }
    }

    /// `numerator / denominator` of it. The denominator is not zero.
    pub fn scaled(self, numerator: u64, denominator: u64) -> Self {
        Self {
            tokens: self.tokens.saturating_mul(numerator) / denominator,
            cost: self.cost.scaled(numerator, denominator),
        }
    }

    pub fn minus(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.saturating_sub(other.tokens),
            cost: self.cost.saturating_sub(other.cost),
        }
    }
}

impl AddAssign for Charge {
    fn add_assign(&mut self, other: Self) {
        *self = self.plus(other);
    }
}

/// What an audit has used so far.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spend {
    /// Requests that were answered.
    pub requests: u64,
    /// Of the answered requests.
    pub usage: Usage,
    /// Requests that got no answer, but may have been billed.
    pub lost_requests: u64,
    /// What counts against the limits: the answered requests, and the lost ones as they were reserved.
    pub charged: Charge,
}

impl Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(spends: I) -> Self {
        spends.fold(Self::default(), |sum, spend| Self {
            requests: sum.requests.saturating_add(spend.requests),
            usage: sum.usage + spend.usage,
            lost_requests: sum.lost_requests.saturating_add(spend.lost_requests),
            charged: sum.charged.plus(spend.charged),
        })
    }
}

/// Why a gate lets no more requests through.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}. {way_out}")]
pub struct Closed {
    /// Fit to stand on a published card.
    pub cause: String,
    pub way_out: String,
}

/// Something that every request has to pass: a budget, or a rate limit shared with other audits.
pub trait Gate: Send + Sync {
    /// Waits until a request that costs at most `most` may be sent.
    fn admit(&self, most: Charge) -> BoxFuture<'_, Result<(), Closed>>;

    /// Called once for each admitted request, however it ended.
    fn settle(&self, most: Charge, actual: Charge, error: Option<&EndpointError>);
}

pub struct Budget {
    limits: Limits,
    is_of_batch: bool,
    ledger: Mutex<Ledger>,
    settled: Notify,
}

struct Ledger {
    spent: Charge,
    reserved: Charge,
}

impl Budget {
    pub fn new(limits: Limits, spent: Charge) -> Self {
        let ledger = Ledger {
            spent,
            reserved: Charge::default(),
        };
        Self {
            limits,
            is_of_batch: false,
            ledger: Mutex::new(ledger),
            settled: Notify::new(),
        }
    }

    pub fn of_batch(limits: Limits, spent: Charge) -> Self {
        Self {
            is_of_batch: true,
            ..Self::new(limits, spent)
        }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether so much in all is within the limits.
    pub fn check(&self, total: Charge) -> Result<(), Closed> {
        let (whose, cost_flag, tokens_flag) = match self.is_of_batch {
            true => ("the batch's", "--max-total-cost", "--max-total-tokens"),
            false => ("the", "--max-cost", "--max-tokens"),
        };
        let closed = |limit: String, flag: &str, needed: String| Closed {
            cause: format!("the next request could pass {whose} limit of {limit}"),
            way_out: format!(
                "Run the command again with {flag} well above {needed}; nothing is asked twice."
            ),
        };
        match (self.limits.cost, self.limits.tokens) {
            (Some(limit), _) if total.cost > limit => {
                Err(closed(limit.to_string(), cost_flag, total.cost.to_string()))
            }
            (_, Some(limit)) if total.tokens > limit => Err(closed(
                format!("{limit} tokens"),
                tokens_flag,
                total.tokens.to_string(),
            )),
            _ => Ok(()),
        }
    }

    /// `Ok(false)` means that it could fit once the requests in flight have cost less than their most.
    fn try_reserve(&self, most: Charge) -> Result<bool, Closed> {
        let mut ledger = self.ledger();
        self.check(ledger.spent.plus(most))?;
        let fits = self
            .check(ledger.spent.plus(ledger.reserved).plus(most))
            .is_ok();
        if fits {
            ledger.reserved += most;
        }
        Ok(fits)
    }
}

impl Gate for Budget {
    fn admit(&self, most: Charge) -> BoxFuture<'_, Result<(), Closed>> {
        Box::pin(async move {
            loop {
                let settled = self.settled.notified();
                if self.try_reserve(most)? {
                    return Ok(());
                }
                settled.await;
            }
        })
    }

    fn settle(&self, most: Charge, actual: Charge, _: Option<&EndpointError>) {
        let mut ledger = self.ledger();
        ledger.reserved = ledger.reserved.minus(most);
        ledger.spent += actual;
        self.settled.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn tokens(tokens: u64) -> Charge {
        Charge {
            tokens,
            cost: Usd::ZERO,
        }
    }

    fn budget(limit: u64, spent: u64) -> Budget {
        Budget::new(
            Limits {
                tokens: Some(limit),
                ..Limits::default()
            },
            tokens(spent),
        )
    }

    #[test]
    fn a_request_waits_for_room_that_another_may_give_back() {
        let budget = budget(100, 0);
        assert_eq!(budget.admit(tokens(70)).now_or_never(), Some(Ok(())));
        let mut second = budget.admit(tokens(70));
        assert_eq!((&mut second).now_or_never(), None);
        budget.settle(tokens(70), tokens(30), None);
        assert_eq!(second.now_or_never(), Some(Ok(())));
    }

    #[test]
    fn earlier_runs_count() {
        let refused = budget(100, 40)
            .admit(tokens(61))
            .now_or_never()
            .unwrap()
            .unwrap_err();
        assert!(
            refused.way_out.contains("--max-tokens well above 101"),
            "{refused}"
        );
    }
}
