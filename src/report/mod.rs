//! The forms that a card is shown in and never read back from.

pub mod html;
mod standing;
pub mod terminal;

pub use standing::Standing;
