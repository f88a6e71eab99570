//! SafetyCard's authored `scorecard.json`. It states no figures, so it can misstate none.

mod read;
mod shape;
mod standing;
mod write;

pub(super) use read::read;
pub use write::to_safetycard;
