//! The values that hold when nobody sets them. A rating is of the default configuration, so
//! these decide more of it than any other lines.

mod calls;
mod config;
mod declarations;

use super::{Outline, Parsed};
use crate::text::{clipped, one_line};

pub use config::config_defaults;

const MAX_NAME_CHARS: usize = 160;
const MAX_VALUE_CHARS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum DefaultKind {
    #[strum(serialize = "param")]
    Parameter,
    Field,
    #[strum(serialize = "const")]
    Constant,
    /// Of a command line.
    Flag,
    /// An environment variable.
    Env,
    /// What a lookup of a setting falls back on: `config.get("sandbox", False)`.
    Fallback,
    /// In a configuration file.
    Key,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamedDefault {
    pub kind: DefaultKind,
    /// For a key, the dotted path to it.
    pub name: String,
    /// As written, on one line and clipped. `None` for a flag or variable that is simply unset.
    pub value: Option<String>,
    /// Counted from 1.
    pub line: usize,
}

impl NamedDefault {
    fn new(kind: DefaultKind, name: &str, value: Option<&str>, line: usize) -> Self {
        // Clipped first, since a value can be as long as its file, and hold further values.
        let tidy = |text: &str, max: usize| {
            let start = clipped(text, 8 * max);
            let code: Vec<_> = (start.lines().map(str::trim).enumerate())
                .filter(|(index, line)| {
                    *index == 0 || !(line.starts_with('#') || line.starts_with("//"))
                })
                .map(|(_, line)| line)
                .collect();
            clipped(&one_line(&code.join(" ")), max).into_owned()
        };
        Self {
            kind,
            name: tidy(name, MAX_NAME_CHARS),
            value: value.map(|value| tidy(value, MAX_VALUE_CHARS)),
            line,
        }
    }
}

/// The defaults in a file of code, by line. For other files there is [`config_defaults`].
pub fn defaults(parsed: &Parsed<'_>, outline: &Outline) -> Vec<NamedDefault> {
    let mut found = Vec::new();
    parsed.walk(|node, ancestors| {
        found.extend(
            calls::default_at(parsed, node, ancestors)
                .or_else(|| declarations::default_at(parsed, outline, node, ancestors)),
        );
        true
    });
    found.sort_by_key(|default| default.line);
    found
}

/// Whether a name, in any style, suggests that it holds settings.
fn names_settings(name: &str) -> bool {
    let name = clipped(name, MAX_NAME_CHARS).to_ascii_lowercase();
    [
        "default", "config", "cfg", "setting", "option", "opts", "kwargs", "policy",
    ]
    .iter()
    .any(|word| name.contains(word))
}
