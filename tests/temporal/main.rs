//! Tests of batches on Temporal, as users run them. Each starts servers of its own on loopback, from
//! `temporal` and `weed` on `PATH`.

#![allow(clippy::unwrap_used, clippy::panic)]

mod attaching;
mod cards;
mod failures;
mod fleet;
mod history;
mod limits;
mod process;
mod refusals;
mod servers;
mod stored;
#[allow(dead_code)]
#[path = "../cli/support/mod.rs"]
mod support;
