//! Talking to a model behind any OpenAI-compatible server.
//!
//! "Compatible" servers differ in what they refuse, what they leave out and what they need back.
//! All of that ends here: callers see one form of conversation and one list of failures. A call is
//! a single try, because the caller reserves each try against its budget; [`RetryPolicy`] says
//! whether and when to make another.

mod address;
mod chat;
mod client;
mod dialect;
mod error;
mod message;
mod model;
mod money;
mod probe;
mod refusal;
mod repair;
mod responses;
mod retry;
mod schema;
mod secrets;
#[cfg(test)]
mod tests;
mod transport;
mod usage;

pub use address::BaseUrl;
pub use client::Endpoint;
pub use error::{EndpointError, ErrorKind};
pub use message::{Finish, Message, Reply, Request, ToolCall, ToolSpec};
pub use model::{Api, ModelSettings};
pub use money::Usd;
pub use probe::{Probe, Problem};
pub use retry::RetryPolicy;
#[cfg(test)]
pub use tests::replies_in;
pub use usage::{Prices, Usage};
