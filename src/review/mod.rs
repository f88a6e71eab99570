//! Reviewing a draft in the browser.
//!
//! The server keeps nothing of a card in memory. Each request reads the audit's folder, and each
//! change names the revision that it was made against. So a restart loses nothing, and a second
//! tab, a second server and a text editor are all the same case.

mod calls;
mod desk;
mod edit;
mod item;
mod private;
mod progress;
mod queue;
mod refusal;
mod server;
mod source;
mod view;
mod workspace;

use refusal::Refusal;

pub use server::Server;
pub use workspace::{Options, Workspace};
