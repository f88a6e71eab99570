//! The rubric: the vocabulary that every stage shares, and the ladders that give it meaning.

mod cap;
mod criterion;
mod level;
mod parameter;
mod profile;

pub use cap::CapId;
pub use criterion::CriterionId;
pub use level::{Grade, Level};
pub use parameter::{Param, PerParam};
pub use profile::{Category, Kind, Presence, Surface};
