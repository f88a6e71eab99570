//! HTML: the templates that every page goes through, and the page of one card.

mod excerpt;
mod templates;

pub use excerpt::{Excerpt, Extent};
pub use templates::{asset, render, shown};
