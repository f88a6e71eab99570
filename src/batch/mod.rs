//! Many audits into one folder.
//!
//! [`embedded`] runs them in this process, and `temporal` on other machines. All else is common to
//! both, and knows nothing of who runs the audits.

pub mod embedded;
mod entry;
mod holdings;
mod layout;
pub mod list;
mod outcome;
mod pause;
pub mod plan;
pub mod progress;
mod rate;
mod roster;
pub mod since;
pub mod state;
pub mod summary;
#[cfg(feature = "temporal")]
pub mod temporal;
mod work;

use serde::{Deserialize, Serialize};

pub use list::Row;
pub use rate::Rates;
pub use summary::{Report, State, Summary};

use crate::budget::Limits;

/// What a batch may spend, and how fast.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Options {
    /// For each audit.
    pub each: Limits,
    /// For the whole folder.
    pub total: Limits,
    pub rates: Rates,
    /// Look again at where each branch is.
    pub update_pins: bool,
}
