//! What holds across all workers of a run: the budget, the rates and the pause.
//!
//! Each worker states its own figures in full, so a write that happens twice counts once. What a
//! dead worker had reserved stays on the bill, as the requests that it had in flight do in their
//! transcripts.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::run::{Manifest, PULSE, is_recent};
use super::shared::Shared;
use crate::analyst::Stop;
use crate::batch::rate::{Fate, Meter};
use crate::batch::summary::Problem;
use crate::budget::{Budget, Charge};

pub const NAME: &str = "ledger";
/// Turns are given out this far ahead, so that one write can admit many requests.
const BOOKING: Duration = Duration::from_secs(1);

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    pub paused: Option<Problem>,
    /// The run's results are being gathered, so nothing more may be spent.
    pub is_closed: bool,
    held_until: Duration,
    /// Kept only where the batch has a budget.
    accounts: BTreeMap<String, Account>,
    /// Kept only where the batch has a stated rate.
    meter: Option<Meter>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Account {
    pub spent: Charge,
    pub reserved: Charge,
    pub running: u64,
    pub complete: u64,
    /// What the complete audits were charged.
    pub sample: Charge,
    seen: Duration,
}

/// What a worker has to say, and what it asks for.
#[derive(Clone, Default)]
pub struct Statement {
    pub account: Account,
    pub paused: Option<Problem>,
    /// What a `Retry-After` has asked for.
    pub held_until: Duration,
    /// The tokens that were reserved and used by each request that has ended since the last statement.
    pub settled: Vec<(u64, u64)>,
    pub requests: Vec<Charge>,
    pub wants_to_begin: bool,
}

#[derive(Default)]
pub struct Answer {
    pub paused: Option<Problem>,
    /// When each of the first requests may be sent. The others must ask again.
    pub turns: Vec<Duration>,
    pub may_begin: bool,
}

impl Ledger {
    pub fn enter(
        &mut self,
        manifest: &Manifest,
        worker: &str,
        statement: &Statement,
        now: Duration,
    ) -> Answer {
        let (total, rates) = (manifest.options.total, manifest.options.rates);
        self.held_until = self.held_until.max(statement.held_until);
        if self.meter.is_none() && rates.requests.or(rates.tokens).is_some() {
            self.meter = Some(Meter::new(rates));
        }
        if let Some(meter) = &mut self.meter {
            // Each worker learns from its own 429s.
            for (most, actual) in &statement.settled {
                meter.settle(*most, *actual, Fate::Other, now);
            }
        }
        if self.pause().is_none() {
            self.paused = (statement.paused.clone()).or_else(|| out_of_time(manifest, now));
        }

        let budget = Budget::of_batch(total, Charge::default());
        self.accounts.remove(worker);
        let mut own = statement.account;
        let mut all = self.sum(own);
        all.spent += manifest.charged;
        let mut answer = Answer::default();
        for most in &statement.requests {
            if self.pause().is_some() {
                break;
            }
            if let Err(closed) = budget.check(all.spent.plus(*most)) {
                self.paused = Some(Problem::new(&closed.cause, &closed));
                break;
            }
            let fits = budget
                .check(all.spent.plus(all.reserved).plus(*most))
                .is_ok();
            let Some(turn) = fits.then(|| self.book(*most, now)).flatten() else {
                break;
            };
            all.reserved += *most;
            own.reserved += *most;
            answer.turns.push(turn);
        }
        answer.paused = self.pause();
        // Near the end of the budget fewer audits run, so that it buys whole cards and not many halves.
        let usual = |audits: u64| match all.complete {
            0 => manifest.usual_charge.unwrap_or_default().scaled(audits, 1),
            complete => all.sample.scaled(audits, complete),
        };
        answer.may_begin = statement.wants_to_begin
            && answer.paused.is_none()
            && (all.running == 0 || budget.check(all.spent.plus(usual(all.running + 1))).is_ok());
        own.running += u64::from(answer.may_begin);

        if total.cost.is_some() || total.tokens.is_some() {
            // In steps, so that a worker with no news seldom has to write.
            own.seen = Duration::from_secs(now.as_secs() - now.as_secs() % PULSE.as_secs());
            self.accounts.insert(worker.to_owned(), own);
        }
        answer
    }

    fn pause(&self) -> Option<Problem> {
        let cause = "the batch has ended";
        (self.paused.clone()).or_else(|| self.is_closed.then(|| Problem::new(cause, &cause)))
    }

    /// Nobody waits for what a dead worker had reserved.
    fn sum(&self, own: Account) -> Account {
        self.accounts.values().fold(own, |mut sum, account| {
            sum.spent += account.spent;
            sum.complete += account.complete;
            sum.sample += account.sample;
            if is_recent(account.seen + PULSE) {
                sum.reserved += account.reserved;
                sum.running += account.running;
            } else {
                sum.spent += account.reserved;
            }
            sum
        })
    }

    fn book(&mut self, most: Charge, now: Duration) -> Option<Duration> {
        if self.held_until > now {
            return None;
        }
        let Some(meter) = &mut self.meter else {
            return Some(now);
        };
        let mut turn = now;
        while let Err(later) = meter.admit(most.tokens, turn) {
            turn = Some(later).filter(|later| *later <= now + BOOKING)?;
        }
        Some(turn)
    }
}

pub fn out_of_time(manifest: &Manifest, now: Duration) -> Option<Problem> {
    let limit = manifest.options.total.time?;
    let stop = Stop::OutOfTime(limit);
    (now.saturating_sub(manifest.began) >= limit).then(|| Problem::new(&stop.cause(), &stop))
}

/// The first reason stands.
pub async fn pause(run: &Shared, reason: &Problem) -> anyhow::Result<()> {
    let change = |ledger: &mut Ledger| {
        ledger.paused.get_or_insert_with(|| reason.clone());
    };
    run.update(NAME, change).await
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroU64;

    use super::*;
    use crate::batch::Options;
    use crate::batch::temporal::now;
    use crate::transcript::Recipe;

    fn tokens(tokens: u64) -> Charge {
        Charge {
            tokens,
            ..Charge::default()
        }
    }

    fn manifest(change: impl FnOnce(&mut Options)) -> Manifest {
        let mut options = Options::default();
        change(&mut options);
        Manifest {
            recipe: Recipe {
                configuration: None,
                rubric_digest: String::new(),
                analyst: ().into(),
            },
            options,
            charged: tokens(10),
            usual_charge: Some(tokens(40)),
            began: now(),
        }
    }

    fn asking(requests: &[u64]) -> Statement {
        Statement {
            requests: requests.iter().copied().map(tokens).collect(),
            ..Statement::default()
        }
    }

    #[test]
    fn a_living_workers_reservation_is_waited_for_and_a_dead_ones_is_spent() {
        let manifest = manifest(|options| options.total.tokens = Some(100));
        for (age, pauses) in [(Duration::ZERO, false), (6 * PULSE, true)] {
            let mut ledger = Ledger::default();
            assert_eq!(
                ledger
                    .enter(&manifest, "one", &asking(&[60]), now() - age)
                    .turns
                    .len(),
                1
            );
            let answer = ledger.enter(&manifest, "two", &asking(&[31]), now());
            assert_eq!((answer.turns.len(), answer.paused.is_some()), (0, pauses));
        }
    }

    #[test]
    fn a_statement_that_is_entered_twice_counts_once() {
        let manifest = manifest(|options| options.total.tokens = Some(100));
        let mut ledger = Ledger::default();
        for _ in 0..2 {
            assert_eq!(
                ledger
                    .enter(&manifest, "one", &asking(&[90]), now())
                    .turns
                    .len(),
                1
            );
        }
    }

    #[test]
    fn workers_take_turns_at_a_stated_rate() {
        let manifest = manifest(|options| options.rates.requests = NonZeroU64::new(120));
        let (mut ledger, now, half) = (Ledger::default(), now(), Duration::from_millis(500));
        assert_eq!(
            ledger.enter(&manifest, "one", &asking(&[1, 1]), now).turns,
            [now, now + half]
        );
        assert_eq!(
            ledger.enter(&manifest, "two", &asking(&[1, 1]), now).turns,
            [now + 2 * half]
        );
    }

    #[test]
    fn only_the_audits_that_the_budget_can_finish_begin() {
        let manifest = manifest(|options| options.total.tokens = Some(100));
        let mut ledger = Ledger::default();
        let statement = Statement {
            wants_to_begin: true,
            ..Statement::default()
        };
        let begun = ["one", "two", "three"]
            .map(|worker| ledger.enter(&manifest, worker, &statement, now()).may_begin);
        assert_eq!(begun, [true, true, false]);
    }
}
