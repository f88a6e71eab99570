//! HTML: the templates that every page goes through, and the page of one card.

mod evidence;
mod excerpt;
mod overview;
mod page;
mod templates;

pub use excerpt::{Excerpt, Extent};
pub use overview::{Heading, Overview, headings};
pub use page::{CardPage, to_html};
pub use templates::{asset, make_showable, render};
