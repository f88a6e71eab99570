//! Measuring cards against gold.
//!
//! Gold and our cards are both reduced to their [`marks`], so that a table of levels and a whole
//! card can stand on either side. Every figure is a function of a set of compared repositories, which
//! lets one bootstrap give the interval of any of them.

mod bootstrap;
mod gold;
mod marks;
mod metric;
pub mod page;
mod pairing;
mod results;
mod statistics;
mod suite;
mod tables;
mod tally;
pub mod terminal;
#[cfg(test)]
mod tests;

pub use gold::{Entry, Gold};
pub use metric::Metric;
pub use pairing::{Attempt, attempts_in};
pub use results::Results;
#[cfg(test)]
pub use suite::parse as parse_suite;
