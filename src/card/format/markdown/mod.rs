//! The Markdown card: two dialects are read, and the newer is written.
//!
//! What we write reads back to an equal card. Nothing is stored twice: the few fields that ride in
//! HTML comments have no visible counterpart, so an edit to what is visible cannot go unnoticed.

mod escape;
mod figures;
mod read;
mod span;
mod wording;
mod write;

pub(super) use read::read;
pub use write::to_markdown;
