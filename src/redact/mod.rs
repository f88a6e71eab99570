//! Masks secrets without moving a line.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

static TOKENS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\b(sk-[A-Za-z0-9_-]{20,}|gh[pousr]_[A-Za-z0-9]{30,})").ok());

/// The text of a file with its secrets masked. It is borrowed where there are none.
pub fn redact_file<'a>(_path: &str, text: &'a str) -> Cow<'a, str> {
    redact(text)
}

/// Any other text, such as an error from a server, with its secrets masked.
pub fn redact(text: &str) -> Cow<'_, str> {
    TOKENS.as_ref().map_or(Cow::Borrowed(text), |tokens| {
        tokens.replace_all(text, "[REDACTED]")
    })
}
