//! Masks secrets without moving a line.
//!
//! Two mistakes are possible, and both cost something: a key that leaks, and code that an auditor
//! cannot read. So only literal values are masked, never names or expressions, and each detector
//! starts from a literal search, which lets ordinary code pass at little more than reading speed.

mod assignments;
mod pem;
#[cfg(test)]
mod tests;
mod tokens;
mod urls;
mod value;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use assignments::Syntax;

/// What stands in a secret's place.
pub const MASK: &str = "[REDACTED]";
/// Anything shorter would be found in ordinary text.
const MIN_PROTECTED_BYTES: usize = 8;
/// Masking one secret can lay bare the start of another that was written against it.
const MAX_PASSES: usize = 8;

type Span = Range<usize>;

static PROTECTED: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Has one of our own secrets masked wherever it appears from now on, whatever it looks like.
pub fn protect(secret: &str) {
    let secret = secret.trim();
    if secret.len() < MIN_PROTECTED_BYTES || value::is_well_known(secret) || MASK.contains(secret) {
        return;
    }
    let mut protected = PROTECTED.write().unwrap_or_else(PoisonError::into_inner);
    if !protected.iter().any(|known| known == secret) {
        protected.push(secret.to_owned());
    }
}

/// The text of a file with its secrets masked. It is borrowed where there are none.
pub fn redact_file<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    redact_as(Syntax::of(path), text)
}

/// Any other text, such as an error from a server, with its secrets masked.
pub fn redact(text: &str) -> Cow<'_, str> {
    redact_as(Syntax::Code, text)
}

fn redact_as(syntax: Syntax, text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_PASSES {
        let spans = secrets(syntax, &text);
        if spans.is_empty() {
            break;
        }
        text = Cow::Owned(masked(&text, spans));
    }
    text
}

fn secrets(syntax: Syntax, text: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    for secret in PROTECTED
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .iter()
    {
        spans.extend(
            memchr::memmem::find_iter(text.as_bytes(), secret)
                .map(|start| start..start + secret.len()),
        );
    }
    tokens::find(text.as_bytes(), &mut spans);
    pem::find(text.as_bytes(), &mut spans);
    urls::find(text.as_bytes(), &mut spans);
    assignments::find(text.as_bytes(), syntax, &mut spans);
    spans
}

fn masked(text: &str, mut spans: Vec<Span>) -> String {
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for span in spans {
        let start = text.floor_char_boundary(span.start).max(copied);
        let end = text.ceil_char_boundary(span.end).max(start);
        result.push_str(&text[copied..start]);
        for line in text[start..end].split_inclusive('\n') {
            result.push_str(MASK);
            result.push_str(&line[line.trim_end_matches(['\r', '\n']).len()..]);
        }
        copied = end;
    }
    result.push_str(&text[copied..]);
    result
}

/// At most `limit` bytes from `start` on, for as long as they are accepted. Every look ahead has a
/// limit or is made once, so that no text takes quadratic time.
fn run_from(text: &[u8], start: usize, limit: usize, accept: impl Fn(u8) -> bool) -> &[u8] {
    let rest = text.get(start..).unwrap_or_default();
    &rest[..rest
        .iter()
        .take(limit)
        .take_while(|byte| accept(**byte))
        .count()]
}

/// [`run_from`], looking back from `end`.
fn run_before(text: &[u8], end: usize, limit: usize, accept: impl Fn(u8) -> bool) -> &[u8] {
    let before = text.get(..end).unwrap_or_default();
    &before[before.len()
        - before
            .iter()
            .rev()
            .take(limit)
            .take_while(|byte| accept(**byte))
            .count()..]
}
