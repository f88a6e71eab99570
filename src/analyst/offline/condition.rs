//! The conditions of rules: names joined by `and`, `or`, `not` and brackets.

use std::iter::Peekable;
use std::str::SplitWhitespace;

use serde::Deserialize;

/// Bounds the depth to which the parser, and whatever walks its result, recurses.
const MAX_BYTES: usize = 600;

#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Condition {
    /// A signal, mention or fact. `name>=3` asks for a signal in at least three files.
    Name {
        name: String,
        files: usize,
    },
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Default for Condition {
    /// Always holds.
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

impl Condition {
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Name { name, .. } => vec![name],
            Self::Not(inner) => inner.names(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::names).collect(),
        }
    }
}

type Words<'a> = Peekable<SplitWhitespace<'a>>;

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err("the condition is too long; give a part of it a name in [facts]".into());
        }
        let spaced = text.replace('(', " ( ").replace(')', " ) ");
        let mut words = spaced.split_whitespace().peekable();
        any(&mut words)
            .filter(|_| words.next().is_none())
            .ok_or_else(|| {
                format!("{text:?} is no condition; join names with and, or, not and ( )")
            })
    }
}

fn any(words: &mut Words<'_>) -> Option<Condition> {
    joined(words, "or", all).map(Condition::Any)
}

fn all(words: &mut Words<'_>) -> Option<Condition> {
    joined(words, "and", single).map(Condition::All)
}

fn joined(
    words: &mut Words<'_>,
    joiner: &str,
    part: fn(&mut Words<'_>) -> Option<Condition>,
) -> Option<Vec<Condition>> {
    let mut parts = vec![part(words)?];
    while words.next_if_eq(&joiner).is_some() {
        parts.push(part(words)?);
    }
    Some(parts)
}

fn single(words: &mut Words<'_>) -> Option<Condition> {
    match words.next()? {
        "not" => Some(Condition::Not(Box::new(single(words)?))),
        "(" => any(words).filter(|_| words.next() == Some(")")),
        ")" | "and" | "or" => None,
        word => {
            let (name, files) = word.split_once(">=").unwrap_or((word, "1"));
            Some(Condition::Name {
                name: name.to_owned(),
                files: files.parse().ok()?,
            })
        }
    }
}
