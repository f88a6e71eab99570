//! A worker's side of the ledger. All its audits' requests are put to the ledger together, so the
//! writes grow with the workers and not with the requests.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::future::BoxFuture;
use tokio::sync::{Notify, oneshot};

use super::ledger::{self, Account, Ledger, Statement};
use super::now;
use super::run::Manifest;
use super::shared::Shared;
use crate::batch::pause::Pause;
use crate::batch::rate::Fate;
use crate::budget::{Charge, Closed, Gate};
use crate::endpoint::EndpointError;

/// The gate that stands for the ledger. It never closes: the pause that guards it does.
#[derive(Clone, Default)]
pub struct Purse(Arc<Inner>);

#[derive(Default)]
struct Inner {
    books: Mutex<Books>,
    /// One statement at a time, or an older could overwrite a newer.
    reporting: tokio::sync::Mutex<()>,
    news: Notify,
}

#[derive(Default)]
struct Books {
    account: Account,
    held_until: Duration,
    settled: Vec<(u64, u64)>,
    waiting: VecDeque<(Charge, oneshot::Sender<Grant>)>,
}

/// A reservation, which is given back unless its request takes it.
struct Grant {
    purse: Option<Purse>,
    most: Charge,
    turn: Duration,
}

impl Drop for Grant {
    fn drop(&mut self) {
        if let Some(purse) = &self.purse {
            purse.settle(self.most, Charge::default(), None);
        }
    }
}

impl Purse {
    fn books(&self) -> MutexGuard<'_, Books> {
        self.0.books.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends when there is something to report, or it is time to ask again.
    pub async fn due(&self) {
        let is_waiting = !self.books().waiting.is_empty();
        let rest = Duration::from_millis(if is_waiting { 250 } else { 1000 });
        let _ = tokio::time::timeout(rest, self.0.news.notified()).await;
    }

    /// Squares the books and the pause with the ledger. Says whether an audit that wants to may begin.
    pub async fn report(
        &self,
        run: &Shared,
        manifest: &Manifest,
        worker: &str,
        pause: &Pause,
        wants_to_begin: bool,
    ) -> anyhow::Result<bool> {
        let _turn = self.0.reporting.lock().await;
        let statement = {
            let mut books = self.books();
            books.waiting.retain(|(_, waiter)| !waiter.is_closed());
            Statement {
                account: books.account,
                paused: pause.reason().cloned(),
                held_until: books.held_until,
                settled: books.settled.clone(),
                requests: books.waiting.iter().map(|(most, _)| *most).collect(),
                wants_to_begin,
            }
        };
        let enter = |ledger: &mut Ledger| ledger.enter(manifest, worker, &statement, now());
        let answer = run.update(ledger::NAME, enter).await?;

        let mut books = self.books();
        books.settled.drain(..statement.settled.len());
        books.account.running += u64::from(answer.may_begin);
        let granted: Vec<_> = books.waiting.drain(..answer.turns.len()).collect();
        granted
            .iter()
            .for_each(|(most, _)| books.account.reserved += *most);
        drop(books);
        for ((most, waiter), turn) in granted.into_iter().zip(answer.turns) {
            let purse = Some(self.clone());
            drop(waiter.send(Grant { purse, most, turn }));
        }
        if let Some(reason) = answer.paused {
            pause.begin(reason);
        }
        Ok(answer.may_begin)
    }

    /// Ends an audit that was let begin. `complete` is its charge, if it made a complete card.
    pub fn end_audit(&self, complete: Option<Charge>) {
        let account = &mut self.books().account;
        account.running = account.running.saturating_sub(1);
        account.complete += u64::from(complete.is_some());
        account.sample += complete.unwrap_or_default();
        self.0.news.notify_one();
    }
}

impl Gate for Purse {
    fn admit(&self, most: Charge) -> BoxFuture<'_, Result<(), Closed>> {
        Box::pin(async move {
            let (waiter, granted) = oneshot::channel();
            self.books().waiting.push_back((most, waiter));
            self.0.news.notify_one();
            let Ok(mut grant) = granted.await else {
                return std::future::pending().await;
            };
            tokio::time::sleep(grant.turn.saturating_sub(now())).await;
            grant.purse = None;
            Ok(())
        })
    }

    fn settle(&self, most: Charge, actual: Charge, error: Option<&EndpointError>) {
        let mut books = self.books();
        books.account.reserved = books.account.reserved.minus(most);
        books.account.spent += actual;
        books.settled.push((most.tokens, actual.tokens));
        if let Fate::Refused {
            retry_after: Some(rest),
        } = Fate::of(error)
        {
            books.held_until = books.held_until.max(now().saturating_add(rest));
        }
        self.0.news.notify_one();
    }
}
