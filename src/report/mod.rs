//! The forms that a card is shown in and never read back from.

mod badge;
pub mod html;
mod sarif;
mod standing;
pub mod terminal;

pub use badge::to_badge;
pub use sarif::to_sarif;
pub use standing::Standing;
