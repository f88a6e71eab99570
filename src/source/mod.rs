//! What a file is and what is in it: its language and role, its comments, symbols and defaults.
//!
//! The survey, the verifier and the tools all ask here, so that they cannot disagree on what counts
//! as a comment or as a test. Everything is a function of paths and text, and nothing recurses over
//! a syntax tree, whose depth is the audited repository's to choose.

mod abridge;
mod defaults;
mod language;
mod outline;
mod parse;
mod prose;
mod role;
mod syntax;

pub use abridge::{Statement, parse_abridged};
pub use defaults::{DefaultKind, NamedDefault, config_defaults, defaults};
pub use language::{Content, Language, file_name};
pub use outline::{Outline, Symbol, SymbolKind, outline};
pub use parse::{Parsed, parse, parse_view};
pub use prose::{Prose, lines_with_offsets};
pub use role::Role;
