//! Many audits into one folder.
//!
//! The list, the folder's layout, the plan, progress and the summary know nothing of who runs the
//! audits. [`embedded`] runs them in this process.

pub mod embedded;
mod entry;
mod holdings;
mod layout;
pub mod list;
pub mod plan;
pub mod progress;
pub mod since;
pub mod state;
pub mod summary;

pub use list::Row;
pub use summary::{Report, State, Summary};
