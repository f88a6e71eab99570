//! The scheduler that runs a batch on other machines, through Temporal.
//!
//! Temporal says which worker takes which row, and knows a row only by its number. All else goes
//! through a store that every machine reaches: the rows, each audit's checkpoints, the cards, and
//! the ledger of what the batch has spent. Between runs the batch's own folder is the truth. A run
//! is planned from it as an embedded one is, and ends when its results are back in it.

mod attempt;
mod collect;
mod follow;
mod journal;
mod ledger;
mod purse;
mod run;
mod scratch;
mod server;
mod shared;
mod shift;
mod submit;
mod ticket;
mod upload;
pub mod worker;
mod workflow;

use std::time::{Duration, SystemTime};

pub use submit::{Followed, stop, submit};

use server::Server;
use shared::Shared;

/// What the user said of where Temporal and the store are. The environment has the rest.
pub struct Settings {
    pub address: Option<String>,
    pub namespace: Option<String>,
    pub task_queue: Option<String>,
    pub store: Option<String>,
}

/// A Temporal server and a store, both of which have answered.
pub struct Cluster {
    server: Server,
    store: Shared,
}

impl Cluster {
    pub async fn reach(settings: &Settings) -> anyhow::Result<Self> {
        let server = Server::connect(settings).await?;
        let store = Shared::open(given(&settings.store, "DEPTHSCORE_STORE").as_deref())?;
        store.probe().await?;
        Ok(Self { server, store })
    }
}

/// A flag, or else a variable. An empty variable is an unset one.
fn given(flag: &Option<String>, variable: &str) -> Option<String> {
    (flag.clone()).or_else(|| std::env::var(variable).ok().filter(|text| !text.is_empty()))
}

/// The time as all machines have it. A wrong clock upsets the rates, and never the budget.
fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn fresh_id() -> anyhow::Result<String> {
    let random = getrandom::u64().map_err(|error| anyhow::anyhow!("no random numbers: {error}"))?;
    Ok(format!("{random:016x}"))
}
