//! Masks secrets without moving a line.

use std::borrow::Cow;
use std::sync::{LazyLock, PoisonError, RwLock};

use regex::Regex;

static TOKENS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\b(sk-[A-Za-z0-9_-]{20,}|gh[pousr]_[A-Za-z0-9]{30,})").ok());

/// The text of a file with its secrets masked. It is borrowed where there are none.
pub fn redact_file<'a>(_path: &str, text: &'a str) -> Cow<'a, str> {
    redact(text)
}

/// Any other text, such as an error from a server, with its secrets masked.
pub fn redact(text: &str) -> Cow<'_, str> {
    let masked = TOKENS.as_ref().map_or(Cow::Borrowed(text), |tokens| {
        tokens.replace_all(text, "[REDACTED]")
    });
    let protected = PROTECTED.read().unwrap_or_else(PoisonError::into_inner);
    protected.iter().fold(masked, |text, secret| {
        if text.contains(secret) {
            text.replace(secret, "[REDACTED]").into()
        } else {
            text
        }
    })
}

static PROTECTED: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Has one of our own secrets masked wherever it appears, from now on.
pub fn protect(secret: &str) {
    if secret.len() >= 8 {
        PROTECTED
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .push(secret.to_owned());
    }
}
